"""How the object and its background moved between two windows, and which of the two explains each pixel."""

import math
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.appearance.layers import FROM_GROUND, FROM_OBJECT, LAYERS, WAS_COVERED, WAS_OWN, cover, pixels_of
from mitd_ros.vision.appearance.motion import best_shift, carried, fit_motion
from mitd_ros.vision.appearance.window import SIDE, Edges, Window, halved, smoothed
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.simd.jit import kernel

_SHAPE_PRIOR = 300.0  # less lets a few edges shear a motion
_JOLT = 4  # cells of two pixels by which the background may miss its expected place: a third of the object
_FAINT = 5  # grey levels added to an object's contrast


class Flow(NamedTuple):
    layers: np.ndarray
    """Of the later window; see `layers`."""
    box: Box
    """The earlier box, as the object's surface has moved and stretched it."""
    ground: tuple[float, float]
    """How far the background behind it has moved in the frame."""
    travel: float
    """By how many pixels of the window the two differ."""
    change: float
    """The object's mean difference from the background that was there, over its contrast: 0 while it is at rest."""
    mismatch: float
    """That from itself, likewise: small while it is rigid and bare."""


_UNKNOWN = np.zeros((LAYERS, SIDE, SIDE), np.float32)
_UNKNOWN[[WAS_COVERED, WAS_OWN]] = 0.5
NO_FLOW = Flow(_UNKNOWN, Box(0.0, 0.0, 1.0, 1.0), (0.0, 0.0), math.inf, 1.0, 0.0)
"""Where there is no earlier window."""


@kernel
def _within(mask: np.ndarray, edges: Edges) -> np.ndarray:
    kept, (rows, columns) = np.zeros_like(mask), pixels_of(edges, len(mask), 0)
    for y in rows:
        for x in columns:
            kept[y, x] = mask[y, x]
    return kept


@kernel
def _fit_object(
    before: np.ndarray, after: np.ndarray, weights: np.ndarray, motion: np.ndarray, shape_prior: float
) -> None:
    """On the fine greys, for a motion in the window's pixels."""
    motion[0, 2], motion[1, 2] = 2 * motion[0, 2], 2 * motion[1, 2]
    fit_motion(before, after, weights, motion, shape_prior)
    motion[0, 2], motion[1, 2] = motion[0, 2] / 2, motion[1, 2] / 2


@kernel
def _fit_ground(before: np.ndarray, after: np.ndarray, mask: np.ndarray, view: Edges, motion: np.ndarray) -> None:
    planes, near = np.zeros((2, SIDE // 2, SIDE // 2), np.float32), smoothed(halved(mask), 1 / 3)
    coarse = halved(before)
    for y in range(SIDE // 2):
        for x in range(SIDE // 2):
            is_seen = cover(view[0], view[2], 2 * x + 1) * cover(view[1], view[3], 2 * y + 1)
            planes[0, y, x], planes[1, y, x] = coarse[y, x], is_seen * max(1 - 3 * near[y, x], 0)
    expected = carried(planes, motion, 0.5)
    right, down = best_shift(expected[0], halved(after), expected[1], _JOLT)
    motion[0, 2], motion[1, 2] = motion[0, 2] + 2 * right, motion[1, 2] + 2 * down
    fit_motion(before, after, planes[1], motion, _SHAPE_PRIOR)


@kernel
def _soft(grey: np.ndarray, colours: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Grey and a chroma, blurred so that resampling changes them little; and the mask."""
    planes = np.empty((3, SIDE, SIDE), np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            planes[1, y, x] = (np.float32(colours[y, x, 2]) - np.float32(colours[y, x, 0])) / 3
    soft, tint = smoothed(grey, 0.25), smoothed(planes[1], 0.25)
    for y in range(SIDE):
        for x in range(SIDE):
            planes[0, y, x], planes[1, y, x], planes[2, y, x] = soft[y, x], tint[y, x], mask[y, x]
    return planes


@kernel
def _layers(before: np.ndarray, after: np.ndarray, still: np.ndarray, own: np.ndarray) -> np.ndarray:
    layers, moved = np.empty((LAYERS, SIDE, SIDE), np.float32), (carried(before, still, 1.0), carried(before, own, 1.0))
    then = now = np.float32(1)
    for y in range(SIDE):
        for x in range(SIDE):
            is_ground = np.float32((moved[0][2, y, x] < 0.1) & (moved[0][0, y, x] > 0))
            then, now = then + is_ground * moved[0][0, y, x], now + is_ground * after[0, y, x]
    exposure, difference = now / then, np.empty((SIDE, SIDE), np.float32)
    for kind in range(2):
        earlier = moved[kind]
        for y in range(SIDE):
            for x in range(SIDE):
                grey, tint = after[0, y, x] - exposure * earlier[0, y, x], after[1, y, x] - exposure * earlier[1, y, x]
                difference[y, x] = max(abs(grey), abs(tint))
        soft = smoothed(difference, 1 / 3)
        for y in range(SIDE):
            for x in range(SIDE):
                layers[kind, y, x], layers[WAS_COVERED + kind, y, x] = soft[y, x], earlier[2, y, x]
    return layers


@kernel
def _changes(layers: np.ndarray, grey: np.ndarray) -> tuple[float, float]:
    """The object's two mean differences, over its contrast."""
    count, ground, own, first, second = np.float32(1e-3), np.float32(0), np.float32(0), np.float32(0), np.float32(0)
    for y in range(SIDE):
        for x in range(SIDE):
            weight = np.float32(layers[WAS_OWN, y, x] > 0.5)
            count, ground = count + weight, ground + weight * layers[FROM_GROUND, y, x]
            own += weight * layers[FROM_OBJECT, y, x]
            first, second = first + weight * grey[y, x], second + weight * grey[y, x] ** 2
    contrast = abs(second / count - (first / count) ** 2) ** 0.5 + _FAINT
    return float(ground / count / contrast), float(own / count / contrast)


def _motion(before: Window, box: Box, after: Window, onto: Box) -> np.ndarray:
    """Between two windows, that takes a box of the frame onto another."""
    old, new = before.local(box), after.local(onto)
    across, down = new.width / old.width, new.height / old.height
    return np.array([[across, 0, new.x - across * old.x], [0, down, new.y - down * old.y]])


def _moved(before: Window, box: Box, after: Window, motion: np.ndarray) -> Box:
    (x, y, width, height), ((a, b, c), (d, e, f)) = before.local(box), motion.tolist()
    return after.in_frame(
        Box(a * x + b * y + c, d * x + e * y + f, width * math.hypot(a, d), height * math.hypot(b, e))
    )


def flow_between(
    before: Window, mask: np.ndarray, box: Box, ground: tuple[float, float], after: Window, near: Box
) -> Flow:
    """Of an object that had this `mask` and `box`, and is now about at `near`. `ground` is the expected one."""
    still, own = _motion(before, box, after, box.moved(*ground)), _motion(before, box, after, box.at(near))
    _fit_ground(before.grey, after.grey, mask, before.in_view, still)
    _fit_object(before.fine, after.fine, _within(mask, before.edges(box)), own, _SHAPE_PRIOR)
    layers = _layers(_soft(before.grey, before.colours, mask), _soft(after.grey, after.colours, mask), still, own)
    behind, now = _moved(before, box, after, still), _moved(before, box, after, own)
    travel = math.hypot((now.x - behind.x) / after.across, (now.y - behind.y) / after.down)
    return Flow(layers, now, (behind.x - box.x, behind.y - box.y), travel, *_changes(layers, after.grey))


@kernel
def _register(
    before: tuple[np.ndarray, np.ndarray], after: tuple[np.ndarray, np.ndarray], own: np.ndarray, motion: np.ndarray
) -> float:
    fit_motion(before[0], after[0], halved(own), motion, _SHAPE_PRIOR / 10)
    _fit_object(before[1], after[1], own, motion, _SHAPE_PRIOR / 10)
    planes = np.empty((2, SIDE, SIDE), np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            planes[0, y, x], planes[1, y, x] = before[0][y, x], own[y, x]
    moved, count, first, second, squares, second_squares, products = (
        carried(planes, motion, 1.0),
        1e-3,
        0.0,
        0.0,
        0.0,
        0.0,
        0.0,
    )
    for y in range(SIDE):
        for x in range(SIDE):
            weight, one, other = moved[1, y, x], moved[0, y, x], after[0][y, x]
            count, first, second = count + weight, first + weight * one, second + weight * other
            squares, second_squares = squares + weight * one * one, second_squares + weight * other * other
            products += weight * one * other
    spreads = max(squares - first**2 / count, 0) * max(second_squares - second**2 / count, 0)
    return (products - first * second / count) / np.sqrt(spreads + 1)


def registered(before: Window, mask: np.ndarray, box: Box, after: Window, near: Box) -> tuple[Box, float]:
    """Where the object in `box` lies in a window of any later time, starting from `near`; and the ZNCC there."""
    motion, own = _motion(before, box, after, near), _within(mask, before.edges(box))
    zncc = _register((before.grey, before.fine), (after.grey, after.fine), own, motion)
    return _moved(before, box, after, motion), zncc
