"""The bottom edge of a body: straight under one face, kinked under two, and an arc under a round object."""

from dataclasses import dataclass

import numpy as np

from mitd_ros.enrollment.shop_picture.body import Body

OUTLIER = 1.5  # pixels off a fitted edge; more trusts a ragged outline more
MIN_KINK = 0.08  # change of slope; less finds creases in flatter views, and in noise
MIN_DEPTH = 1.0  # pixels by which the kink lies beneath the chord; trades as `MIN_KINK` does
KINK_COST = 0.02  # mean squared pixels that a kink must save; less finds narrower sides, and false ones
FULL_SHADING = 6.0  # grey levels across a crease that count in full; less trusts fainter edges
SHADING_WEIGHT = 0.5  # mean squared pixels that a full edge is worth; more lets print pull a crease off its kink


@dataclass(frozen=True, eq=False)
class BaseEdge:
    """A polyline from the body's left side to its right; a vertex in between is the foot of a crease."""

    x: np.ndarray
    y: np.ndarray
    is_round: bool = False


def fit_base_edge(body: Body) -> BaseEdge:
    """The model that best explains the bottom of the silhouette and the vertical edges above it."""
    rows, cols = body.mask.shape
    x = np.flatnonzero(body.mask[:, 1:-1].any(axis=0)) + 1
    y = rows - 1.0 - body.mask[::-1, x].argmax(axis=0)
    ends, across = np.array([0, cols - 1]), 2 * x / (cols - 1) - 1
    kinks = np.arange(3, cols - 3)
    tents = np.minimum(x / kinks[:, None], (cols - 1 - x) / (cols - 1 - kinks[:, None]))
    (line,), (line_cost,) = _fit(across, y, np.zeros((1, len(x))))
    arcs, arc_costs = _fit(across, y, np.stack([np.sqrt(1 - across**2), 1 - across**2]))
    fits, costs = _fit(across, y, tents)
    bends = fits[:, 2] * (1 / kinks + 1 / (cols - 1 - kinks))
    costs += KINK_COST - SHADING_WEIGHT * _shading(body)[kinks]
    costs[(bends < MIN_KINK) | (fits[:, 2] < MIN_DEPTH)] = np.inf
    best, arc = costs.argmin(), arc_costs.argmin()
    if costs[best] < min(line_cost, arc_costs[arc]):
        vertices = np.array([0, kinks[best], cols - 1])
        middle, slope, depth = fits[best]
        return BaseEdge(vertices, middle + slope * (2 * vertices / (cols - 1) - 1) + (0, depth, 0))
    if arcs[arc, 2] > 2 * MIN_DEPTH and arc_costs[arc] + KINK_COST < line_cost:
        return BaseEdge(ends, np.full(2, y.max()), is_round=True)
    return BaseEdge(ends, line[0] + line[1] * np.array([-1, 1]))


def _fit(across: np.ndarray, y: np.ndarray, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each shape, (a, b, c) in y = a + b * across + c * shape and the robust cost, by reweighted least squares."""
    design = np.stack(np.broadcast_arrays(1.0, across, shapes), axis=1)
    weights = np.ones_like(shapes) / (1 + np.abs(y - np.median(y)))
    for _ in range(5):
        weighted = design * weights[:, None]
        fits = np.linalg.solve(weighted @ design.transpose(0, 2, 1) + 1e-9 * np.eye(3), weighted @ y[:, None])
        errors = (fits.transpose(0, 2, 1) @ design)[:, 0] - y
        weights = 1 / (1 + (errors / OUTLIER) ** 2) ** 2
    return fits[..., 0], (errors**2 / (1 + (errors / OUTLIER) ** 2)).mean(axis=1)


def _shading(body: Body) -> np.ndarray:
    """For each column, from 0 to 1, how consistently the brightness steps across it in every third of the body."""
    grey = body.image.mean(axis=2)[body.mask.mean(axis=1) > 0.5]
    steps = np.clip((grey[:, 2:] - grey[:, :-2]) / FULL_SHADING, -1, 1)
    thirds = [part.sum(axis=0) / max(len(part), 1) for part in np.array_split(steps, 3)]
    return np.pad(np.maximum(np.min(thirds, axis=0), -np.max(thirds, axis=0)).clip(0), 1) ** 2
