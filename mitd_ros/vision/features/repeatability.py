"""Which features are found again in another view."""

import numpy as np

from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.simd.jit import kernel

ALIKE = 30_000
"""The squared distance of two descriptors beyond which a search would not pair them."""


@kernel
def _partners(
    affine_frames: np.ndarray,
    descriptors: np.ndarray,
    others: np.ndarray,
    other_descriptors: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
) -> np.ndarray:
    partners = np.full((len(affine_frames), 2), -1, np.int64)
    for index in range(len(affine_frames)):
        own = affine_frames[index]
        determinant = own[1, 0] * own[2, 1] - own[1, 1] * own[2, 0]
        for other in range(firsts[index], lasts[index]):
            misfit = 0.0
            for row in range(3):
                du, dv = others[other, row, 0] - own[row, 0], others[other, row, 1] - own[row, 1]
                error = (du * own[2, 1] - dv * own[2, 0]) ** 2 + (dv * own[1, 0] - du * own[1, 1]) ** 2
                misfit += error * (3 if row else 0.5)
            if misfit < 1.5 * determinant**2:
                distance = 0
                for place in range(descriptors.shape[1]):
                    distance += (descriptors[index, place] - other_descriptors[other, place]) ** 2
                if partners[index, 0] < 0 or distance < partners[index, 1]:
                    partners[index, 0], partners[index, 1] = other, distance
    return partners


def correct_matches(features: Features, others: Features) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the most alike of the others that have its place, size and direction; and their distance.

    Both are in the same coordinates. A feature with no such partner has -1 for both.
    """
    order = np.argsort(others.affine_frames[:, 0, 0])
    others, across = others.take(order), features.affine_frames[:, 0, 0]
    reach = 2 * np.hypot(features.affine_frames[:, 1, 0], features.affine_frames[:, 2, 0])
    bounds = (np.searchsorted(others.affine_frames[:, 0, 0], across + side * reach) for side in (-1, 1))
    partner, distance = _partners(
        features.affine_frames, features.descriptors, others.affine_frames, others.descriptors, *bounds
    ).T
    return np.append(order, -1)[partner], distance
