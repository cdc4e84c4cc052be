"""Which features are found again in another view."""

import numpy as np

from mitd_ros.vision.jit import kernel
from mitd_ros.vision.sift import Features

ALIKE = 30_000
"""The squared distance of two codes beyond which a search would not pair them."""


@kernel
def _partners(
    frames: np.ndarray,
    codes: np.ndarray,
    others: np.ndarray,
    other_codes: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
) -> np.ndarray:
    partners = np.full((len(frames), 2), -1, np.int64)
    for index in range(len(frames)):
        own = frames[index]
        determinant = own[1, 0] * own[2, 1] - own[1, 1] * own[2, 0]
        for other in range(firsts[index], lasts[index]):
            misfit = 0.0
            for row in range(3):
                du, dv = others[other, row, 0] - own[row, 0], others[other, row, 1] - own[row, 1]
                error = (du * own[2, 1] - dv * own[2, 0]) ** 2 + (dv * own[1, 0] - du * own[1, 1]) ** 2
                misfit += error * (3 if row else 0.5)
            if misfit < 1.5 * determinant**2:
                distance = 0
                for place in range(codes.shape[1]):
                    distance += (codes[index, place] - other_codes[other, place]) ** 2
                if partners[index, 0] < 0 or distance < partners[index, 1]:
                    partners[index, 0], partners[index, 1] = other, distance
    return partners


def correct_matches(features: Features, others: Features) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the most alike of the others that have its place, size and direction; and how far its code is.

    Both are in the same coordinates. A feature with no such partner has -1 for both.
    """
    order = np.argsort(others.frames[:, 0, 0])
    others, across = others.take(order), features.frames[:, 0, 0]
    reach = 2 * np.hypot(features.frames[:, 1, 0], features.frames[:, 2, 0])
    bounds = (np.searchsorted(others.frames[:, 0, 0], across + side * reach) for side in (-1, 1))
    partner, distance = _partners(features.frames, features.codes, others.frames, others.codes, *bounds).T
    return np.append(order, -1)[partner], distance
