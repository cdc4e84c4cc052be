"""A white sheet on which pictures and text are laid out."""

import numpy as np

from mitd_ros.media.drawing import Colour
from mitd_ros.media.lettering import lettering

INK, FAINT = (40, 40, 40), (115, 115, 115)


def blank(width: int, height: int) -> np.ndarray:
    return np.full((height, width, 3), 255, np.uint8)


def write(
    sheet: np.ndarray, text: str, x: float, y: float, *, height: int = 16, colour: Colour = INK, anchor: float = 0
) -> None:
    """One line, centred on the row `y`. `x` is its left end at an `anchor` of 0, and its right end at 1."""
    ink = lettering(text, height)
    left, top = max(round(x - anchor * ink.shape[1]), 0), max(round(y - ink.shape[0] / 2), 0)
    under = sheet[top : top + ink.shape[0], left : left + ink.shape[1]]
    cover = ink[: under.shape[0], : under.shape[1], None] / np.float32(255)
    under[:] = under * (1 - cover) + cover * np.array(colour)


def wrap(text: str, width: int, height: int) -> list[str]:
    """Lines that fit into `width` pixels, as far as the words allow."""
    lines: list[str] = []
    for word in text.split():
        if lines and lettering(f"{lines[-1]} {word}", height).shape[1] <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
