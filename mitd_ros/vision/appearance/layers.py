"""Which pixels around a box are the object's: by their colour, by what they move with, and by what they were.

All pictures are of a window, and a `box` and the frame's `view` are edges in it.
"""

from typing import NamedTuple

import numpy as np

from mitd_ros.vision.appearance.window import Edges, smoothed
from mitd_ros.vision.simd.jit import kernel, step

LAYERS = 4
FROM_GROUND, FROM_OBJECT, WAS_COVERED, WAS_OWN = range(LAYERS)
"""The planes of `layers`: each pixel's difference from an earlier picture that has moved as the background did, and
as the object did; and that picture's mask, moved likewise."""
_NOISE = 4.0  # grey levels by which a pixel differs from frame to frame; less takes a shadow for the object
_ALIASING = 0.04  # and the share of its gradient by which it does
_SHARPNESS = 1.5  # a factor on all log odds
_TEXTURED = 12  # a gradient at which a pixel's rest counts in full
_CLEAR = (0.2, 0.65)  # sides of the box: the band round it in which its own motion and blur have no part
_LIVELY = 0.15  # the share of the box that has changed when it stirs for certain
_BAND = 0.3  # sides of the box: what it is compared with


class Weights(NamedTuple):
    """Log odds that a pixel is the object's."""

    colour: float
    """For a chance of 1 by its colour, against one of 0."""
    neutral: float
    """The chance that counts for nothing."""
    with_object: float
    """Where that motion explains it better."""
    with_ground: float
    stirring: float
    """Where it has changed, however the object moved."""
    turning: float
    """More for that, where the object has stayed in its place."""
    resting: float
    before: float
    """Where it was the object's."""
    permanence: float
    """From 0 to 1, how far that also holds where it has since moved away: another side may have turned into view."""
    inside: float
    outside: float
    """For each side of the box that it lies away."""


@step
def cover(low: float, high: float, at: int) -> float:
    """The share of a pixel that lies between two edges."""
    return max(min(high, at + 1) - max(low, at), 0)


@step
def pixels_of(view: Edges, side: int, rim: int) -> tuple[range, range]:
    """The rows and columns that are in view, without a rim."""
    rows = range(max(int(view[1]), 0) + rim, min(int(view[3]), side) - rim)
    return rows, range(max(int(view[0]), 0) + rim, min(int(view[2]), side) - rim)


@step
def _side(box: Edges) -> float:
    return np.sqrt((box[2] - box[0]) * (box[3] - box[1]))


@step
def _around(box: Edges, sides: float, view: Edges) -> Edges:
    """What is in view of a box with a margin."""
    margin = sides * _side(box)
    left, top = max(box[0] - margin + 0.5, view[0]), max(box[1] - margin + 0.5, view[1])
    return left, top, min(box[2] + margin + 0.5, view[2]), min(box[3] + margin + 0.5, view[3])


@step
def _outside(box: Edges, x: int, y: int) -> float:
    """Pixels; negative within the box."""
    return max(box[0] - x - 0.5, x + 0.5 - box[2], box[1] - y - 0.5, y + 0.5 - box[3])


@step
def _is_clear(layers: np.ndarray, box: Edges, x: int, y: int, side: float) -> bool:
    return _CLEAR[0] * side < _outside(box, x, y) < _CLEAR[1] * side and layers[WAS_COVERED, y, x] < 0.25


@step
def _stirring(grey: np.ndarray, layers: np.ndarray, box: Edges, view: Edges, found: np.ndarray) -> float:
    """From -1, where texture has stayed with the background, to 1, where a pixel has changed beyond that.

    Gives how far that tells the object: while the box's content stirs, and nothing round it does.
    """
    (rows, columns), side, balance = pixels_of(_around(box, _CLEAR[1], view), len(grey), 1), _side(box), 0.0
    for y in rows:
        for x in columns:
            across, down = grey[y, x + 1] - grey[y, x - 1], grey[y + 1, x] - grey[y - 1, x]
            texture = abs(across) + abs(down)
            change = min(layers[FROM_GROUND, y, x] / (_NOISE + _ALIASING * texture) - 1, 1)
            found[y, x] = change if change > 0 else change * min(texture / _TEXTURED, 1)
            if change > 0:
                balance += change * ((_outside(box, x, y) < 0) - 3 * _is_clear(layers, box, x, y, side))
    return min(max(balance / side**2 / _LIVELY, 0), 1)


@kernel
def layer_mask(
    grey: np.ndarray, chances: np.ndarray, layers: np.ndarray, box: Edges, view: Edges, weights: Weights
) -> np.ndarray:
    """From 0 to 1, by each pixel's `chances` by colour and by how it moved.

    Background that has just been uncovered has changed too, but only a side that turns into view goes on changing.
    """
    odds, stirring = np.full(grey.shape, -6, np.float32), np.zeros(grey.shape, np.float32)
    life, side = _stirring(grey, layers, box, view, stirring), _side(box)
    rows, columns = pixels_of(_around(box, _CLEAR[1], view), len(grey), 0)
    for y in rows:
        for x in columns:
            ground, own, before = layers[FROM_GROUND, y, x], layers[FROM_OBJECT, y, x], layers[WAS_OWN, y, x]
            motion = min(max((ground - own) / (_NOISE + 0.65 * min(ground, own)), -1), 1)
            is_lasting, outside = 1 - layers[WAS_COVERED, y, x] * (1 - before), _outside(box, x, y)
            in_place = weights.permanence * layers[WAS_COVERED, y, x]
            for_change = weights.stirring * is_lasting + weights.turning * in_place
            odds[y, x] = (
                weights.colour * (chances[y, x] - weights.neutral)
                + motion * (weights.with_object * is_lasting if motion > 0 else weights.with_ground)
                + life * stirring[y, x] * (for_change if stirring[y, x] > 0 else weights.resting)
                + weights.before * (2 * max(before, in_place) - 1)
                + (weights.inside if outside < 0 else -weights.outside * outside / side)
            )
    mask = smoothed(odds, 1 / 3)
    for y in range(len(mask)):
        for x in range(len(mask)):
            half = min(max(mask[y, x] * np.float32(_SHARPNESS / 2), -3), 3)
            mask[y, x] = 0.5 + 0.5 * half * (27 + half * half) / (27 + 9 * half * half)  # the logistic function, nearly
    return mask


@kernel
def movers(layers: np.ndarray, box: Edges, view: Edges) -> tuple[float, float]:
    """How much moves with the object, within its box and clear of it, in areas of the box."""
    (rows, columns), side, inner, outer = pixels_of(_around(box, _CLEAR[1], view), layers.shape[1], 1), _side(box), 0, 0
    for y in rows:
        for x in columns:
            if layers[FROM_GROUND, y, x] > 0.7 * _NOISE + 2 * layers[FROM_OBJECT, y, x]:
                inner += _outside(box, x, y) < 0
                outer += _is_clear(layers, box, x, y, side)
    return inner / side**2, outer / side**2


@step
def _edge(profile: np.ndarray, start: float, edge: float, limit: float, least: float) -> float:
    """Outwards from `start`, where a profile ends; the old `edge` if it runs on to `limit`."""
    direction, last = 1 if edge > start else -1, min(max(int(limit), 0), len(profile) - 1)
    total, best, end = 0.0, 0.0, int(start)
    for at in range(int(start), last + direction, direction):
        total += min(profile[at] - least, 2 * least)
        if total > best:
            best, end = total, at
    if (last - end) * direction <= 0:
        return edge
    inner, outer = profile[end], profile[end + direction]
    return end + 0.5 + direction * min(max((inner - least) / (inner - outer + 1e-6), 0.25), 1)


@kernel
def extent(mask: np.ndarray, box: Edges, reach: float, least: float) -> Edges:
    """The box round what a mask has within `reach` sides of this one, where that is `least` of its breadth."""
    found, margin, profiles = np.empty(4), reach * _side(box), np.zeros((4, len(mask)), np.float32)
    for at in range(len(mask)):
        profiles[2, at] = cover(box[1] - margin / 3, box[3] + margin / 3, at)
        profiles[3, at] = cover(box[0] - margin / 3, box[2] + margin / 3, at)
    for y in range(len(mask)):
        across, is_near = np.float32(0), profiles[2, y]
        for x in range(len(mask)):
            profiles[0, x] += mask[y, x] * is_near
            across += mask[y, x] * profiles[3, x]
        profiles[1, y] = across
    for axis in range(2):
        low, high, profile, broadest = box[axis], box[axis + 2], profiles[axis], 0.0
        for at in range(len(mask)):
            broadest = max(broadest, profile[at] * cover(low, high, at))
        middle = min(max((low + high) / 2, 0), len(mask) - 1)
        found[axis] = _edge(profile, middle, low, low - margin, least * broadest + 0.1)
        found[axis + 2] = _edge(profile, middle, high, high + margin, least * broadest + 0.1)
    return found[0], found[1], max(found[2], found[0] + 0.5), max(found[3], found[1] + 0.5)


@kernel
def box_means(values: np.ndarray, box: Edges, view: Edges) -> tuple[float, float]:
    """The mean within a box, and in a band round it, of what is in view."""
    rows, columns = pixels_of(_around(box, _BAND, view), len(values), 0)
    inner = outer = 0.0
    inner_area = outer_area = 1e-6
    for y in rows:
        for x in columns:
            share = cover(box[0], box[2], x) * cover(box[1], box[3], y)
            inner, inner_area = inner + share * values[y, x], inner_area + share
            outer, outer_area = outer + (1 - share) * values[y, x], outer_area + 1 - share
    return inner / inner_area, outer / outer_area


@kernel
def thumbnail(grey: np.ndarray, mask: np.ndarray, box: Edges, side: int) -> np.ndarray:
    """Of the object within a box: side x side numbers in a row, with a mean of 0 and a norm of 1."""
    (sums, weights), (rows, columns) = np.zeros((2, side * side), np.float32), pixels_of(box, len(grey), 0)
    for y in rows:
        for x in columns:
            row = min(max(int(side * (y + 0.5 - box[1]) / (box[3] - box[1])), 0), side - 1)
            at = row * side + min(max(int(side * (x + 0.5 - box[0]) / (box[2] - box[0])), 0), side - 1)
            sums[at], weights[at] = sums[at] + mask[y, x] * grey[y, x], weights[at] + mask[y, x]
    mean, energy = sums.sum() / (weights.sum() + 1e-6), 1e-6
    for at in range(len(sums)):
        sums[at] -= mean * weights[at]
        energy += sums[at] ** 2
    return sums * np.float32(energy**-0.5)
