"""What a target is learnt from."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class View:
    image: np.ndarray
    """uint8 grey, BGR or BGRA. It may be a shrunken copy of the picture that was given."""
    shape: tuple[int, int]
    """Rows and columns of the picture as it was given."""
    region: np.ndarray | None = None
    """(4, 2) in the given picture's pixels: the object's top left, top right, bottom right and bottom left."""
