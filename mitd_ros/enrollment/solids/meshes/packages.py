"""The meshes of a carton and of a can, from their print and their sizes.

Both have their origin at their centre, with x right, y up and z out of the front.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np

from mitd_ros.enrollment.request import required_length
from mitd_ros.enrollment.solids.meshes.mesh import Mesh, joined, part
from mitd_ros.enrollment.solids.meshes.textures import as_texture
from mitd_ros.errors import EnrollmentError
from mitd_ros.vision.image.validation import checked

# Where right and up in each face's picture point. Top and bottom are as seen when the carton is tipped from the front.
_FACES = {
    "front": ((1, 0, 0), (0, 1, 0)),
    "back": ((-1, 0, 0), (0, 1, 0)),
    "left": ((0, 0, 1), (0, 1, 0)),
    "right": ((0, 0, -1), (0, 1, 0)),
    "top": ((1, 0, 0), (0, 0, -1)),
    "bottom": ((1, 0, 0), (0, 0, 1)),
}
_SEGMENTS = 120  # round a can; they depart from the circle by a three-thousandth of its radius
_MOST_STRETCH = 1.1  # of a picture's proportions; more means a part of the print, or sizes in another order


def carton_mesh(faces: Mapping[str, np.ndarray], *, width: float, height: float, depth: float) -> Mesh:
    """`faces` maps front, back, left, right, top or bottom to a picture of that whole face, seen from outside.

    It has its eight corners even if faces are left out, so that it keeps its size.
    """
    size = np.array([required_length(*pair) for pair in ((width, "width"), (height, "height"), (depth, "depth"))])
    if not isinstance(faces, Mapping) or not faces:
        raise EnrollmentError(f"a carton needs a picture of at least one face, by its name: {', '.join(_FACES)}")
    if unknown := [side for side in faces if side not in _FACES]:
        raise EnrollmentError(f"a carton has no face {unknown[0]!r}; its faces are {', '.join(_FACES)}")
    corners = part(np.array([*product((-0.5, 0.5), repeat=3)]) * size, np.empty((0, 3)), paint=np.zeros(3))
    return joined([*(_face(side, faces[side], size) for side in _FACES if side in faces), corners])


def can_mesh(
    label: np.ndarray,
    *,
    diameter: float,
    height: float,
    top: np.ndarray | None = None,
    bottom: np.ndarray | None = None,
) -> Mesh:
    """`label` goes once round and over the full height, with its middle at the front. The lids fill their pictures."""
    radius, height = required_length(diameter, "diameter") / 2, required_length(height, "height")
    around = np.linspace(0, 1, _SEGMENTS + 1)
    rim = -radius * np.column_stack([np.sin(2 * np.pi * around), 0 * around, np.cos(2 * np.pi * around)])
    upper, lower = np.arange(_SEGMENTS), np.arange(_SEGMENTS) + _SEGMENTS + 1
    wall = part(
        np.vstack([np.add(rim, (0, y, 0)) for y in (height / 2, -height / 2)]),
        np.vstack([np.column_stack([upper, lower, lower + 1]), np.column_stack([upper, lower + 1, upper + 1])]),
        uv=np.column_stack([np.tile(around, 2), np.repeat([0, 1], len(around))]),
        paint=_print(label, "the label", 2 * np.pi * radius, height),
    )
    lids = {"top": top, "bottom": bottom}
    return joined([wall, *(_lid(side, image, radius, height) for side, image in lids.items() if image is not None)])


def _face(side: str, image: np.ndarray, size: np.ndarray) -> Mesh:
    right, up = np.array(_FACES[side])
    uv = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
    points = (np.cross(right, up) + (2 * uv - 1) @ np.array([right, -up])) * size / 2
    paint = _print(image, f"the {side} face", abs(right @ size), abs(up @ size))
    return part(points, np.array([(0, 1, 2), (0, 2, 3)]), uv=uv, paint=paint)


def _lid(side: str, image: np.ndarray, radius: float, height: float) -> Mesh:
    right, up = np.array(_FACES[side])
    angles, corners = np.linspace(0, 2 * np.pi, _SEGMENTS + 1), np.arange(1, _SEGMENTS + 1)
    disc = np.vstack([(0, 0), np.column_stack([np.cos(angles), np.sin(angles)])])
    points = np.cross(right, up) * height / 2 + radius * disc @ np.array([right, up])
    fan = np.column_stack([0 * corners, corners, corners + 1])
    return part(points, fan, uv=(1 + disc * (1, -1)) / 2, paint=_print(image, f"the {side}", 2 * radius, 2 * radius))


def _print(image: np.ndarray, what: str, width: float, height: float) -> np.ndarray:
    image = checked(image, what)
    rows, columns = image.shape[:2]
    if abs(np.log(columns / rows * height / width)) > np.log(_MOST_STRETCH):
        raise EnrollmentError(
            f"{what} measures {width:.4g} x {height:.4g} m, but its picture has {columns}x{rows} pixels; "
            "check the sizes, and that the picture is upright and shows all of it and nothing else; "
            "pad it where the print does not reach the edge"
        )
    return as_texture(image)
