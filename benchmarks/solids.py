"""The poses of a carton and a can, from any side and through a turn, beside RootSIFT with PnP.

A pose is right within 10 degrees and 5 % of the range.
The engines take turns on each frame, each on one thread. Times are of the processor.

python benchmarks/solids.py [--folder DIR]
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import packs
import solid_suites
from contenders import following
from harness import command, count, in_turns, print_machine, print_table, run, time_columns, use_one_thread
from solid_peer import PnpPeer
from solid_suites import Solids, Suite

from mitd_ros import Camera, Detection, Detector, Library, Tracker
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.media.calibration import read_calibration
from mitd_ros.media.scenes import DEMO_K
from mitd_ros.media.solid_scenes import carton_faces
from mitd_ros.vision.geometry.pose import pose_difference

Engine = Callable[[np.ndarray], list[tuple[str, np.ndarray]]]
_NEAR, _ALIGNED = 0.05, np.radians(10)


def locating(find: Callable[[np.ndarray], list[Detection]]) -> Engine:
    return lambda image: [(found.name, found.pose) for found in find(image) if found.pose is not None]


def right_errors(suite: Suite, answers: Any) -> np.ndarray:
    """(n, 2): the metres and radians of the best answer in each frame that has a right one."""
    errors = []
    for (_, truth), found in zip(suite.frames, answers, strict=True):
        misses = (pose_difference(pose, truth).reshape(2, 3) for name, pose in found if name == suite.name)
        lengths = sorted(np.linalg.norm(miss, axis=1).tolist() for miss in misses)
        errors += [one for one in lengths if one[0] < _NEAR * np.linalg.norm(truth[:3, 3]) and one[1] < _ALIGNED][:1]
    return np.reshape(errors, (-1, 2))


def rows(suite: Suite, library: Library, camera: Camera, peer: PnpPeer) -> Iterator[dict[str, Any]]:
    engines = {"mitd": locating(partial(Detector(library).detect, camera=camera)), "pnp": peer}
    in_turns(engines, [suite.frames[0].image])  # the first frame of a size allocates
    if suite.is_clip:
        engines["mitd"] = locating(following(Tracker(library), camera))
    runs = in_turns(engines, [frame.image for frame in suite.frames])
    for name, one in runs.items():
        errors = right_errors(suite, one.answers)
        metres, radians = np.median(errors, axis=0) if len(errors) else (np.nan, np.nan)
        yield {
            "Frames": f"{suite.name}, {suite.label}",
            "Engine": name,
            "Found": f"{len(errors)} of {sum(frame.pose is not None for frame in suite.frames)}",
            "Wrong": sum(map(len, one.answers)) - len(errors),
            "Error degrees": float(np.degrees(radians)),
            "Error mm": 1e3 * metres,
            **time_columns(one.times, runs["mitd"].times),
        }


def from_folder(folder: Path, library: Library) -> tuple[Solids, Camera, list[Suite]]:
    files = solid_suites.target_files(folder)
    camera = read_calibration(folder / "camera.yaml")
    solids = {name: solid_suites.read_solid(path) for name, path in files.items()}
    suites = solid_suites.read_suites(folder, solids, camera)
    for name, solid in solids.items():
        if isinstance(solid, Mesh):
            library.enroll_mesh(name, files[name])
        else:
            library.enroll(name, [view.image for view in solid], camera=camera, poses=[view.pose for view in solid])
    return solids, camera, suites


def from_packs(frames: int, library: Library) -> tuple[Solids, Camera, Iterator[Suite]]:
    library.enroll_carton("carton", carton_faces(), **packs.CARTON)
    library.enroll_can("can", packs.can_label(), **packs.CAN, **packs.can_lids())
    meshes = packs.meshes()
    return meshes, Camera(DEMO_K), solid_suites.rendered(meshes, frames)


def main() -> None:
    use_one_thread()
    parser = command(__doc__)
    parser.add_argument("--folder", type=Path, metavar="DIR", help=f"your own solids: {solid_suites.LAYOUT}")
    parser.add_argument("--frames", type=count, default=150, help="rendered of each kind (default: %(default)s)")
    arguments = parser.parse_args()
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        library, folder = Library(scratch), arguments.folder
        solids, camera, suites = from_folder(folder, library) if folder else from_packs(arguments.frames, library)
        peer = PnpPeer(solids, camera)
        print_table(row for suite in suites for row in rows(suite, library, camera, peer))


if __name__ == "__main__":
    run(main)
