"""The pose of a rendered carton from any side, beside RootSIFT with PnP, in one run and each on one thread.

python benchmarks/solids.py
"""

import tempfile
from collections.abc import Callable, Iterator
from itertools import count as count_up
from typing import Any

import cv2
import numpy as np
from harness import clocked, command, count, print_machine, print_table, run
from peers import PnpPeer

from mitd_ros import Camera, Detector, Library, Tracker
from mitd_ros.enrollment.solids.meshes.packages import carton_mesh
from mitd_ros.enrollment.solids.meshes.rendering import views_all_round
from mitd_ros.media.scenes import DEMO_K, backdrop, expose
from mitd_ros.media.solid_scenes import CARTON_SIZE, carton_faces, carton_pose, paste_carton, turned_pose
from mitd_ros.vision.geometry.pose import pose_difference

Engine = Callable[[np.ndarray], list[Any]]
_NEAR = (0.02, np.radians(10))  # metres and radians within which a pose is right


def rows(kind: str, truths: list[np.ndarray], engines: dict[str, Engine]) -> Iterator[dict[str, Any]]:
    faces, wall, rng, ours = carton_faces(), backdrop("gravel"), np.random.default_rng(0), None
    images = [expose(paste_carton(faces, truth, wall), rng) for truth in truths]
    for name, engine in engines.items():
        found, times = zip(*(clocked(engine, image) for image in images), strict=True)
        misses = [pose_difference(pose, truth) for poses, truth in zip(found, truths, strict=True) for pose in poses]
        errors = np.linalg.norm(np.reshape(misses, (-1, 2, 3)), axis=2)
        right, ours = errors[(errors < _NEAR).all(1)], ours or np.mean(times)
        yield {
            "Frames": kind,
            "Engine": name,
            "Found": f"{len(right)} of {len(truths)}",
            "Wrong": len(errors) - len(right),
            "Error degrees": float(np.degrees(np.median(right[:, 1]))) if len(right) else np.nan,
            "Mean ms": np.mean(times),
            "Times ours": np.mean(times) / ours,
        }


def any_pose(rng: np.random.Generator) -> np.ndarray:
    distance = rng.uniform(0.35, 1.2)
    position = (rng.uniform(-0.2, 0.2) * distance, rng.uniform(-0.1, 0.1) * distance, distance)
    pose = turned_pose(rng.uniform(0, 360), tip=rng.uniform(0, 60), position=position)
    pose[:3, :3] = cv2.Rodrigues(np.array([0, 0, rng.uniform(-np.pi, np.pi)]))[0] @ pose[:3, :3]
    return pose


def main() -> None:
    parser = command(__doc__)
    parser.add_argument("--frames", type=count, default=150, help="of each kind (default: %(default)s)")
    frames, camera, rng = parser.parse_args().frames, Camera(DEMO_K), np.random.default_rng(0)
    width, height, depth = CARTON_SIZE
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        library = Library(folder)
        library.enroll_carton("carton", carton_faces(), width=width, height=height, depth=depth)
        detector, tracker, numbers = Detector(library), Tracker(library), count_up()
        peer = PnpPeer(views_all_round(carton_mesh(carton_faces(), width=width, height=height, depth=depth)), camera.k)

        def search(image: np.ndarray) -> list[Any]:
            return [found.pose for found in detector.detect(image, camera)]

        def follow(image: np.ndarray) -> list[Any]:
            return [found.pose for found in tracker.update(image, next(numbers) / 30, camera)]

        stills, turn = [any_pose(rng) for _ in range(frames)], [carton_pose(index) for index in range(frames)]
        print_table(
            [
                *rows("any side", stills, {"mitd": search, "pnp": peer}),
                *rows("turning", turn, {"mitd, tracking": follow, "mitd": search, "pnp": peer}),
            ]
        )


if __name__ == "__main__":
    run(main)
