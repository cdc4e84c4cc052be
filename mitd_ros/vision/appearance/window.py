"""The surroundings of a box, resampled to one size, so that a frame costs the same however large it is."""

import numpy as np

from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.simd.jit import kernel, step

SIDE = 64
"""Pixels of a window. Its `fine` greys have twice as many."""
Edges = tuple[float, float, float, float]
"""Left, top, right and bottom in a window, where pixel i spans from i to i + 1."""
_OWN, _AROUND = 1.3, 1.7  # a window's length in those of the box, and of a square of its area; more allows more speed


@step
def _taps(centre: float, pitch: float, length: int, taps: np.ndarray) -> None:
    """For each sample its two pixels, and the second's share of 256. Far apart samples average two of their own."""
    for at in range(len(taps)):
        place = centre + pitch * (at - (len(taps) - 1) / 2)
        first, second, share = np.floor(place), np.floor(place) + 1, 256 * (place - np.floor(place))
        if pitch > 2.5:
            first, second, share = np.rint(place - pitch / 4), np.rint(place + pitch / 4), 128
        taps[at, 0], taps[at, 1], taps[at, 2] = min(max(first, 0), length - 1), min(max(second, 0), length - 1), share


@kernel
def _resample(image: np.ndarray, x: float, y: float, width: float, height: float, out: np.ndarray) -> None:
    rows, columns = np.empty((out.shape[0], 3), np.uint32), np.empty((out.shape[1], 3), np.uint32)
    _taps(y, height / len(rows), image.shape[0], rows)
    _taps(x, width / len(columns), image.shape[1], columns)
    for row in range(len(rows)):
        upper, lower, down = image[rows[row, 0]], image[rows[row, 1]], np.int64(rows[row, 2])
        for column in range(len(columns)):
            left, right, across = columns[column, 0], columns[column, 1], np.int64(columns[column, 2])
            for channel in range(3):
                own = np.uint32(channel if image.shape[2] > 1 else 0)
                top = upper[left, own] * (256 - across) + upper[right, own] * across
                bottom = lower[left, own] * (256 - across) + lower[right, own] * across
                out[row, column, channel] = (top * (256 - down) + bottom * down + 32768) >> 16


def resampled(image: np.ndarray, box: Box, columns: int, rows: int) -> np.ndarray:
    """BGR, of a box in a grey, BGR or BGRA image. Beyond the image its border repeats."""
    pixels, out = np.ascontiguousarray(image).reshape(*image.shape[:2], -1), np.empty((rows, columns, 3), np.uint8)
    pixels.flags.writeable = False  # one kind of array, so one compiled kernel
    _resample(pixels, float(box.x), float(box.y), float(box.width), float(box.height), out)
    return out


@kernel
def halved(plane: np.ndarray) -> np.ndarray:
    half = np.empty((plane.shape[0] // 2, plane.shape[1] // 2), np.float32)
    for y in range(half.shape[0]):
        upper, lower = plane[2 * y], plane[2 * y + 1]
        for x in range(half.shape[1]):
            half[y, x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) * np.float32(0.25)
    return half


@kernel
def smoothed(plane: np.ndarray, beside: float) -> np.ndarray:
    """By three taps each way, of which the outer have the share `beside`. The border repeats."""
    out, line = np.empty_like(plane), np.empty(plane.shape[1] + 2, np.float32)
    outer, inner, last = np.float32(beside), np.float32(1 - 2 * beside), len(plane) - 1
    for y in range(last + 1):
        above, own, below = plane[max(y - 1, 0)], plane[y], plane[min(y + 1, last)]
        for x in range(len(own)):
            line[x + 1] = inner * own[x] + outer * (above[x] + below[x])
        line[0], line[-1] = line[1], line[-2]
        for x in range(len(own)):
            out[y, x] = inner * line[x + 1] + outer * (line[x] + line[x + 2])
    return out


@kernel
def _levels(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    fine, colours = np.empty(pixels.shape[:2], np.float32), np.empty((SIDE, SIDE, 3), np.uint8)
    for y in range(2 * SIDE):
        line = pixels[y].reshape(-1)
        for x in range(2 * SIDE):
            fine[y, x] = (29 * line[3 * x] + 150 * line[3 * x + 1] + 77 * line[3 * x + 2]) * np.float32(1 / 256)
    for y in range(SIDE):
        upper, lower = pixels[2 * y], pixels[2 * y + 1]
        for x in range(SIDE):
            for c in range(3):
                colours[y, x, c] = (
                    upper[2 * x, c] + upper[2 * x + 1, c] + lower[2 * x, c] + lower[2 * x + 1, c] + 2
                ) >> 2
    return fine, halved(fine), colours


class Window:
    def __init__(self, image: np.ndarray, around: Box) -> None:
        margin, (rows, columns) = _AROUND * around.side, image.shape[:2]
        self.box = Box(around.x, around.y, _OWN * around.width + margin, _OWN * around.height + margin)
        """What it shows of the frame."""
        self.across, self.down = self.box.width / SIDE, self.box.height / SIDE
        """The size of its pixels there."""
        self.fine, self.grey, self.colours = _levels(resampled(image, self.box, 2 * SIDE, 2 * SIDE))
        """The greys are float32, and the colours BGR."""
        self.in_view = self.edges(Box((columns - 1) / 2, (rows - 1) / 2, columns, rows))
        """The edges of the frame."""

    def local(self, box: Box) -> Box:
        """In its pixels, from its middle."""
        x, y = (box.x - self.box.x) / self.across, (box.y - self.box.y) / self.down
        return Box(x, y, box.width / self.across, box.height / self.down)

    def in_frame(self, local: Box) -> Box:
        """The inverse of `local`."""
        x, y = self.box.x + local.x * self.across, self.box.y + local.y * self.down
        return Box(x, y, local.width * self.across, local.height * self.down)

    def edges(self, box: Box) -> Edges:
        x, y, width, height = self.local(box)
        return (SIDE - width) / 2 + x, (SIDE - height) / 2 + y, (SIDE + width) / 2 + x, (SIDE + height) / 2 + y

    def within(self, edges: Edges) -> Box:
        """The inverse of `edges`."""
        left, top, right, bottom = edges
        return self.in_frame(Box((left + right - SIDE) / 2, (top + bottom - SIDE) / 2, right - left, bottom - top))
