"""What a given size measures, where the reference may have margins that are not the object."""

import numpy as np

from mitd_ros.recognition.alignment import TEXTURED, Alignment
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.vision.geometry.homography import SQUARE, area, transform
from mitd_ros.vision.image.pyramid import to_grey
from mitd_ros.vision.image.sampling import remapped

_WHOLE = SQUARE[::2]
_ALONG = np.linspace(-0.9, 0.9, 12)
_BEYOND = 3.0  # pixels from the outline, clear of its blur
_EDGE = (3, 8)  # a margin ends in an edge if the step there is so many times its own unevenness, and so many levels
_ABSENT_ZNCC = 0.25  # the mean of a row or column of cells that the frame does not show


def _ring(box: np.ndarray) -> np.ndarray:
    """(4, n, 2): points along the left, right, top and bottom of a box."""
    upright = np.array([np.column_stack([np.full_like(_ALONG, x), _ALONG]) for x in box[:, 0]])
    return np.concatenate([upright, [np.column_stack([_ALONG, np.full_like(_ALONG, y)]) for y in box[:, 1]]])


def _has_plain_margins(alignment: Alignment, frame: UndistortedFrame, content: np.ndarray) -> bool:
    """Whether the frame shows them as part of the object: even, and ending in an edge."""
    beyond = _WHOLE * (1 + 2 * _BEYOND / abs(area(alignment.corners)) ** 0.5)
    sides = np.abs(content - _WHOLE).T.ravel() > 1e-6
    rings = np.array([_ring((content + _WHOLE) / 2)[sides], _ring(beyond)[sides]])
    points = frame.distort(transform(alignment.warp, rings.reshape(-1, 2))).astype(np.float32)
    samples = remapped(frame.image, points[None])
    margin, ground = to_grey(samples).astype(float).reshape(rings.shape[:3])
    return bool(np.median(np.abs(margin - ground)) > _EDGE[0] * np.median(np.abs(np.diff(margin))) + _EDGE[1])


def _matched_box(alignment: Alignment) -> np.ndarray:
    """Without the rim that the frame does not show, if that is on opposite sides. Cover comes from one."""
    cells, box = alignment.cells, _WHOLE.copy()
    compared = (cells.template_contrast > TEXTURED) & (cells.frame_contrast > 0)
    for axis in (0, 1):
        shown = np.flatnonzero((cells.zncc * compared).sum(axis) >= _ABSENT_ZNCC * compared.sum(axis))
        count = compared.shape[1 - axis]
        if len(shown) and shown[0] > 0 and shown[-1] < count - 1:
            box[:, axis] = np.array([shown[0] + 0.5, shown[-1] + 0.5]) * 2 / count - 1
    return box


def other_reading(alignment: Alignment, frame: UndistortedFrame, pose: np.ndarray) -> np.ndarray | None:
    """Where the object's centre is if its size was measured without margins; None if the frame leaves no such doubt."""
    placement = alignment.patch.placement
    if placement is None or (margins := placement.margins) is None:
        return None
    box = _matched_box(alignment)
    if (margins.content != _WHOLE).any() and not _has_plain_margins(alignment, frame, margins.content):
        box = np.array([np.maximum(box[0], margins.content[0]), np.minimum(box[1], margins.content[1])])
    if (box == _WHOLE).all() or (box[1] <= box[0]).any():
        return None
    x, y = box.mean(0) * placement.size / 2
    return (pose[:3] @ [x, -y, 0, 1]) * max(2 / (box[1] - box[0])[margins.measured])
