"""Which features are found again in another view."""

import numpy as np

from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.simd.jit import kernel

ALIKE = 30_000
"""The squared distance of two descriptors beyond which a search would not pair them."""


@kernel
def _pair(
    affine_frames: np.ndarray,
    descriptors: np.ndarray,
    others: np.ndarray,
    other_descriptors: np.ndarray,
    spans: np.ndarray,
    partners: np.ndarray,
) -> None:
    """Among each feature's span of the others. `partners` starts as -1, and gets the index and the distance."""
    for index in range(len(affine_frames)):
        ux, uy = affine_frames[index, 1, 0], affine_frames[index, 1, 1]
        vx, vy = affine_frames[index, 2, 0], affine_frames[index, 2, 1]
        tolerance = np.float32(1.5) * (ux * vy - uy * vx) * (ux * vy - uy * vx)
        for other in range(spans[0, index], spans[1, index]):
            misfit, row = np.float32(0), 0
            while row < 3 and misfit < tolerance:
                du = others[other, row, 0] - affine_frames[index, row, 0]
                dv = others[other, row, 1] - affine_frames[index, row, 1]
                along, across = du * vy - dv * vx, dv * ux - du * uy
                misfit += (along * along + across * across) * np.float32(3.0 if row else 0.5)
                row += 1
            if misfit < tolerance:
                distance = 0
                for place in range(descriptors.shape[1]):
                    difference = descriptors[index, place] - other_descriptors[other, place]
                    distance += difference * difference
                if partners[0, index] < 0 or distance < partners[1, index]:
                    partners[0, index], partners[1, index] = other, distance


def _plain(features: Features) -> tuple[np.ndarray, np.ndarray]:
    """Of the one type and layout that the kernel is compiled for."""
    return np.require(features.affine_frames, np.float32, "CW"), np.require(features.descriptors, np.int8, "CW")


def correct_matches(features: Features, others: Features) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the most alike of the others that have its place, size and direction; and their distance.

    Both are in the same coordinates. A feature with no such partner has -1 for both.
    """
    order = np.argsort(others.affine_frames[:, 0, 0])
    others, across = others.take(order), features.affine_frames[:, 0, 0]
    reach = 2 * np.hypot(features.affine_frames[:, 1, 0], features.affine_frames[:, 2, 0])
    spans = np.searchsorted(others.affine_frames[:, 0, 0], (across - reach, across + reach))
    partners = np.full(spans.shape, -1)
    _pair(*_plain(features), *_plain(others), spans, partners)
    return np.append(order, -1)[partners[0]], partners[1]
