"""A carton made of the bundled pictures: its faces, its mesh files, and photos of it with their true poses."""

from functools import cache

import cv2
import numpy as np

from mitd_ros import Camera, Detector
from mitd_ros.enrollment.solids.meshes.packages import carton_mesh
from mitd_ros.enrollment.solids.meshes.rendering import Renderer, looking_from
from mitd_ros.media.scenes import backdrop, expose, picture

SIZES = {"width": 0.14, "height": 0.16, "depth": 0.1}
EXTENT = tuple(SIZES.values())
SHAPE = (300, 400)
CAMERA = Camera([[480.0, 0, 199.5], [0, 480, 149.5], [0, 0, 1]])
_PRINTS = {
    "front": ("astronaut", (210, 240)),
    "right": ("coffee", (150, 240)),
    "back": ("camera", (210, 240)),
    "left": ("chelsea", (150, 240)),
    "top": ("text", (210, 150)),
}


def faces(*sides):
    chosen = {side: _PRINTS[side] for side in sides or _PRINTS}
    return {
        side: cv2.resize(picture(name), size, interpolation=cv2.INTER_AREA) for side, (name, size) in chosen.items()
    }


@cache
def carton():
    return carton_mesh(faces(), **SIZES)


def pose_at(azimuth, elevation=15.0, distance=0.5):
    across, up = np.radians([azimuth, elevation])
    return looking_from(np.array([np.sin(across) * np.cos(up), np.sin(up), np.cos(across) * np.cos(up)]), distance)


def orbit(count, step=15):
    """From straight before the front, rising a little."""
    return [pose_at(step * number, min(5 * number, 20)) for number in range(count)]


def photograph(poses, mesh=None):
    """Photos before a wall at rest, and the tight box in each."""
    renderer, wall, rng = Renderer(mesh or carton()), backdrop("gravel", SHAPE), np.random.default_rng(0)
    drawn = [renderer.draw(pose, CAMERA.k, wall) for pose in poses]
    return [expose(image, rng, light=0.03) for image, _ in drawn], [cv2.boundingRect(np.uint8(d > 0)) for _, d in drawn]


def first_only(boxes):
    return [boxes[0], *[None] * (len(boxes) - 1)]


def detect(library, pose, mesh=None):
    return Detector(library).detect(photograph([pose], mesh)[0][0], CAMERA)


def error(pose, truth, origin=(0, 0, 0)):
    """Degrees and metres, of a pose whose origin is at this place in the true frame."""
    degrees = np.degrees(np.linalg.norm(cv2.Rodrigues(pose[:3, :3] @ truth[:3, :3].T)[0]))
    return degrees, np.linalg.norm(pose[:3, 3] - truth[:3] @ (*origin, 1))


def obj_files(mesh, units=1):
    """The contents of an OBJ, its MTL and its textures, by their names."""
    lines = ["mtllib tea.mtl", *("v {} {} {}".format(*point) for point in mesh.points * units)]
    lines += [f"vt {u} {1 - v}" for u, v in mesh.uv]
    files, materials = {}, ""
    for number, texture in enumerate(mesh.textures):
        files[f"print {number}.png"] = cv2.imencode(".png", texture)[1].tobytes()
        materials += f"newmtl print{number}\nmap_Kd print {number}.png\n"
        lines.append(f"usemtl print{number}")
        lines += ["f {0}/{0} {1}/{1} {2}/{2}".format(*row) for row in mesh.triangles[mesh.materials == number] + 1]
    return files | {"tea.obj": "\n".join(lines).encode(), "tea.mtl": materials.encode()}
