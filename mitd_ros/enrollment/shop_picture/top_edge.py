"""The top edge of a body's upright faces, beneath any lid, roof or neck.

It runs between the shoulders, where the silhouette leaves the straight sides. On a cuboid it is the bottom edge
again, scaled about the horizon.
"""

import cv2
import numpy as np

from mitd_ros.enrollment.shop_picture.base_edge import BaseEdge
from mitd_ros.enrollment.shop_picture.body import Body

INSETS = (1.5, 4.5)  # pixels inside a side at which its slope is measured; less is more exact, on smooth outlines only
SHOULDER_SIGMA = 2.0  # pixels; more lets edges in the picture move the shoulders further
CUBOID_SIGMA = 2.0  # pixels; more bears more roll and bulge, and follows more print
MAX_NEARNESS = 0.55  # the object's height over its distance; more admits wider lenses, and a lid's far edges
USUAL_SCALE = 0.3  # of the top edge's kink over the bottom edge's; decides where no crease shows
FULL_EDGE = 8.0  # grey levels across a crease that count in full; less trusts fainter edges
OUTLINE_EDGE = 1.0  # worth of the outline as an edge; more finds tops at the picture's edge, and misses thin lids
EDGE_WEIGHT = 6.0  # log likelihood of a full edge; more trusts the picture over the silhouette
HIDDEN_SHOULDER = 3.5  # cost of a corner where the outline has none; less finds more roofs, and bands of print
CANDIDATES = 36  # heights tried for each vertex; more is finer and slower


def fit_top_edge(body: Body, base: BaseEdge) -> np.ndarray:
    """The row of the top edge above each vertex of `base`."""
    shoulders = _shoulder(body.mask), _shoulder(body.mask[:, ::-1])
    if base.is_round:
        return np.full(2, min(row for row, _ in shoulders))
    (left, left_cost), (right, right_cost) = _candidates(*shoulders), _candidates(*shoulders[::-1])
    steps = _steps(body)
    if len(base.x) == 2:
        cost = left_cost[:, None] + right_cost - EDGE_WEIGHT * _edge(steps, base.x, left, right)
        slant = np.maximum(np.abs(left[:, None] - right) - abs(base.y[1] - base.y[0]), 0)
        cost += 2 * np.log1p((slant / CUBOID_SIGMA) ** 2)
        i, k = np.unravel_index(cost.argmin(), cost.shape)
        return np.array([left[i], right[k]])
    reach = base.y[1] - base.y[[0, 2]].min() + CUBOID_SIGMA
    highest = max(min(left[0], right[0]) - reach, body.mask[:, base.x[1]].argmax())
    middle = np.linspace(highest, max(max(left[-1], right[-1]) + reach, highest), 2 * CANDIDATES)
    share = base.x[1] / base.x[2]
    cost = _cuboid_cost(base, *np.meshgrid(left, middle, right, indexing="ij", sparse=True))
    cost += (left_cost[:, None] - EDGE_WEIGHT * share * _edge(steps, base.x[:2], left, middle))[..., None]
    cost += right_cost - EDGE_WEIGHT * (1 - share) * _edge(steps, base.x[1:], middle, right)
    i, j, k = np.unravel_index(cost.argmin(), cost.shape)
    return np.array([left[i], middle[j], right[k]])


def _shoulder(mask: np.ndarray) -> tuple[float, float]:
    """The row at which the silhouette leaves its left side, and its uncertainty: a gentle slope is a vague one."""
    inset = np.where(mask.any(axis=1), mask.argmax(axis=1), mask.shape[1])
    near, far = (float((inset < limit).argmax()) for limit in INSETS)
    run = (near - far) * INSETS[0] / (INSETS[1] - INSETS[0])
    return near + run, SHOULDER_SIGMA + run


def _candidates(shoulder: tuple[float, float], opposite: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """Rows for the corner at `shoulder`, and their costs.

    A roof may continue a side in a straight line, so the corner may lie as low as the `opposite` shoulder.
    """
    row, sigma = shoulder
    rows = np.linspace(row - 2.5 * sigma, max(row + 2.5 * sigma, opposite[0] + 2 * opposite[1]), CANDIDATES)
    return rows, np.minimum(((rows - row) / sigma) ** 2 / 2, HIDDEN_SHOULDER)


def _steps(body: Body) -> np.ndarray:
    """The vertical gradient of each channel and, last, the mask; saturated, so that length outweighs contrast."""
    gradient = cv2.Sobel(body.image, cv2.CV_32F, 0, 1, scale=1 / (4 * FULL_EDGE))
    outline = cv2.Sobel(body.mask.astype(np.float32), cv2.CV_32F, 0, 1, scale=OUTLINE_EDGE / 4)
    return np.dstack([np.clip(gradient, -1, 1), outline])


def _edge(steps: np.ndarray, x: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """(start, end): from 0 to 1, the consistency of `steps` along the line from (x[0], start) to (x[1], end)."""
    along = np.linspace(0.05, 0.95, 24)
    rows = (start[:, None, None] * (1 - along) + end[:, None] * along).reshape(-1, len(along)).astype(np.float32)
    cols = np.tile(x[0] + (x[1] - x[0]) * along, (len(rows), 1)).astype(np.float32)
    means = cv2.reduce(cv2.remap(steps, cols, rows, cv2.INTER_LINEAR), 1, cv2.REDUCE_AVG)
    strengths = np.abs(means).reshape(len(start), len(end), -1)
    return np.maximum(strengths[..., :-1].mean(axis=2), strengths[..., -1])


def _cuboid_cost(base: BaseEdge, left: np.ndarray, middle: np.ndarray, right: np.ndarray) -> np.ndarray:
    """How far a top edge is from any copy of `base` that a camera at a usual distance could see."""
    rises = base.y[1] - base.y[[0, 2]]
    depression = np.sqrt(np.prod(np.maximum(rises, 0.5) / np.diff(base.x)))
    scale = ((middle - left) * rises[0] + (middle - right) * rises[1]) / (rises @ rises)
    scale = np.clip(scale, max(1 - MAX_NEARNESS / depression, -1.5), 1)
    error = (middle - left - scale * rises[0]) ** 2 + (middle - right - scale * rises[1]) ** 2
    return np.log1p(error / CUBOID_SIGMA**2) + (scale - USUAL_SCALE) ** 2 / 2
