"""Which features are found again in another view."""

import numpy as np

from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.simd.jit import kernel, step

ALIKE = 30_000
"""The squared distance of two descriptors beyond which a search would not pair them."""
_GRID, _SPAN = 48, 2.4  # cells along a side of the unit square and its rim, by which features are looked up


@step
def _cell(place: float) -> int:
    cell = (place / _SPAN + 0.5) * _GRID
    return int(cell) if 0 < cell < _GRID else (_GRID - 1) * (cell > 0)


@step
def _coincide(affine_frames: np.ndarray, index: int, others: np.ndarray, other: int) -> bool:
    """Whether two frames differ little, measured along the first one's axes."""
    ux, uy = affine_frames[index, 1, 0], affine_frames[index, 1, 1]
    vx, vy = affine_frames[index, 2, 0], affine_frames[index, 2, 1]
    misfit = 0.0
    for row in range(3):
        du = others[other, row, 0] - affine_frames[index, row, 0]
        dv = others[other, row, 1] - affine_frames[index, row, 1]
        along, across = du * vy - dv * vx, dv * ux - du * uy
        misfit += (along * along + across * across) * (3.0 if row else 0.5)
    return misfit < 1.5 * (ux * vy - uy * vx) * (ux * vy - uy * vx)


@kernel
def _pair(
    affine_frames: np.ndarray,
    descriptors: np.ndarray,
    others: np.ndarray,
    other_descriptors: np.ndarray,
    links: np.ndarray,
    partners: np.ndarray,
) -> None:
    """Both outputs start as -1. `links` chains the others by cell, with the chains' heads at its end."""
    for other in range(len(others)):
        head = len(others) + _cell(others[other, 0, 1]) * _GRID + _cell(others[other, 0, 0])
        links[other], links[head] = links[head], other
    for index in range(len(affine_frames)):
        own = affine_frames[index]
        reach_x = np.sqrt(3 * (own[1, 0] * own[1, 0] + own[2, 0] * own[2, 0]))
        reach_y = np.sqrt(3 * (own[1, 1] * own[1, 1] + own[2, 1] * own[2, 1]))
        for row in range(_cell(own[0, 1] - reach_y), _cell(own[0, 1] + reach_y) + 1):
            for column in range(_cell(own[0, 0] - reach_x), _cell(own[0, 0] + reach_x) + 1):
                other = links[len(others) + row * _GRID + column]
                while other >= 0:
                    if _coincide(affine_frames, index, others, other):
                        distance = 0
                        for place in range(descriptors.shape[1]):
                            difference = descriptors[index, place] - other_descriptors[other, place]
                            distance += difference * difference
                        if partners[0, index] < 0 or distance < partners[1, index]:
                            partners[0, index], partners[1, index] = other, distance
                    other = links[other]


def _plain(features: Features) -> tuple[np.ndarray, np.ndarray]:
    """Of the one type and layout that the kernel is compiled for."""
    return np.require(features.affine_frames, "f4", ("C", "W")), np.require(features.descriptors, "i1", ("C", "W"))


def correct_matches(features: Features, others: Features) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the most alike of the others that have its place, size and direction; and their distance.

    Both are in the same unit coordinates. A feature with no such partner has -1 for both.
    """
    links, partners = np.full(len(others.descriptors) + _GRID**2, -1), np.full((2, len(features.descriptors)), -1)
    _pair(*_plain(features), *_plain(others), links, partners)
    return partners[0], partners[1]
