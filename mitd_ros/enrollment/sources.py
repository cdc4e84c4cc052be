"""What a target is learnt from."""

from dataclasses import dataclass

import numpy as np

from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.photos.reconstruction import Reconstruction


@dataclass(frozen=True, eq=False)
class View:
    image: np.ndarray
    """uint8 grey, BGR or BGRA. It may be a shrunken copy of the picture that was given."""
    shape: tuple[int, int]
    """Rows and columns of the picture as it was given."""
    region: np.ndarray | None = None
    """(4, 2) in the given picture's pixels: the object's top left, top right, bottom right and bottom left."""


@dataclass(frozen=True, eq=False)
class Sources:
    """All that a model is made from. The same sources always give the same model."""

    views: tuple[View, ...]
    """None of a mesh."""
    width: float | None = None
    """In metres, like `height`: of the reference, or of the view that a reconstruction says was measured."""
    height: float | None = None
    solid: Mesh | Reconstruction | None = None
