"""Telling a target that is partly hidden from another object that shares a part of its print.

Both agree in one place and differ in another. But what hides a target comes from outside and covers its edge too,
while other print lies within the outline. The shares below are of the target's area.
"""

import math

import cv2
import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.vision.geometry.homography import transform
from mitd_ros.vision.image.pyramid import Pyramid

FLAT = 0.85
"""The inlier ZNCC that flat things reach, and buildings and toys seldom do."""
_PRINT = 0.9  # the inlier ZNCC from which a patch that differs is other print, rather than relief
_MARK = 0.19  # a logo or a banner covers less
_ARTWORK = 0.58  # with less in common, other print cannot be told from a cover that ends at the outline
_LABEL, _PANEL = 0.05, 0.09  # the least other print that counts: within the target, and at its edge
_SHINES_THROUGH = 0.17  # the correlation that a print keeps under glare or blur
_FEWEST_CELLS = 100  # an alignment with fewer is too coarse to be judged
_PATCH = np.ones((3, 3), np.uint8)
_ACROSS, _ALONG = np.arange(-9, 10)[:, None], np.arange(-4, 5, 2)[:, None, None]


def _edge_is_intact(seen_at: Alignment, frame: Pyramid, part: np.ndarray) -> bool:
    """Whether, along most of a long stretch that `part` reaches, the frame's sharpest step lies on the outline."""
    places, directions = [], []
    for axis, cells in enumerate((part, part.T)):
        for end, side in ((0, -1), (-1, 1)):
            along = (np.flatnonzero(cells[end]) + 0.5) / cells.shape[1] * 2 - 1
            places.append(np.roll(np.column_stack([along, np.full(len(along), side)]), axis, 1))
            directions.append(np.tile(np.roll([0.01, 0], axis), (len(along), 1)))
    unit = np.concatenate(places)
    if len(unit) < 0.75 * part.size**0.5:
        return False
    points = transform(seen_at.warp, unit)
    ahead = transform(seen_at.warp, unit + np.concatenate(directions)) - points
    ahead = (ahead / np.linalg.norm(ahead, axis=1, keepdims=True))[:, None, None]
    spots = (points[:, None, None] + ahead * _ALONG + ahead[..., ::-1] * (1, -1) * _ACROSS).astype(np.float32)
    x, y = spots.reshape(-1, len(_ACROSS), 2).transpose(2, 0, 1)
    values = cv2.remap(frame.level(0), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    profiles = values.reshape(spots.shape[:3]).mean(1)
    steps = np.abs(profiles[:, 2:] - profiles[:, :-2])
    return bool(((np.abs(steps.argmax(1) - steps.shape[1] // 2) <= 1) & (steps.max(1) > 4)).mean() > 0.55)


def _prevails(cells: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Where some cells outnumber their rivals nearby. Blank cells go with their surroundings."""
    sigma = 0.04 * math.sqrt(cells.size)
    return np.greater(cv2.GaussianBlur(np.subtract(cells, rivals, dtype=np.float32), (0, 0), sigma), 0.01)


def _other_print(seen_at: Alignment, frame: Pyramid, other: np.ndarray, differs: np.ndarray) -> bool:
    """Whether one of the patches that disagree is a label within the target, or a panel that ends at its edge."""
    model, correlation = seen_at.cells.template_contrast, seen_at.cells.zncc
    solid = cv2.morphologyEx(other.astype(np.uint8), cv2.MORPH_OPEN, _PATCH if other.size > 200 else _PATCH[:1])
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(solid, connectivity=4)
    for number, (left, top, width, height, count) in enumerate(boxes[1:], 1):
        part = parts == number
        printed = correlation[part & (model > 5)]
        if (differs & part).sum() < max(_LABEL * other.size, 10) or (
            len(printed) > count / 3 and printed.mean() > _SHINES_THROUGH
        ):
            continue
        is_label = min(left, top, other.shape[1] - left - width, other.shape[0] - top - height) > 1
        if is_label or (count > _PANEL * other.size and _edge_is_intact(seen_at, frame, part)):
            return True
    return False


def shows_other_print(seen_at: Alignment, frame: Pyramid) -> bool:
    """Whether the frame shows something else: it shares only a mark with the target, or has other print on it."""
    model, seen, correlation = seen_at.cells.template_contrast, seen_at.cells.frame_contrast, seen_at.cells.zncc
    if model.size < _FEWEST_CELLS or seen_at.similarity.inlier_zncc < FLAT:
        return False
    if not (agrees := (correlation > 0.7) & (model > 3)).any():
        return False
    seen = seen * (model[agrees].sum() / seen[agrees].sum())
    contrast = np.maximum(model, seen) * ((correlation < 0.4) & (seen > 0))
    same = ~_prevails(contrast > 7, agrees)
    if (share := np.count_nonzero(same) / same.size) < _ARTWORK:
        solid = cv2.morphologyEx(same.astype(np.uint8), cv2.MORPH_OPEN, _PATCH, borderValue=0)  # not its frame
        return np.count_nonzero(solid) < _MARK * same.size
    if share > 1 - _LABEL or seen_at.similarity.inlier_zncc < _PRINT:
        return False
    # Reflections are fainter than print, and glare is white.
    differs = (contrast > max(7, 0.4 * model[agrees].mean())) & (seen_at.cells.brightness < 235)
    return _other_print(seen_at, frame, _prevails(differs, agrees), differs)
