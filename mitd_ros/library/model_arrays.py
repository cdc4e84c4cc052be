"""A learnt object as a flat list of arrays, for the cache."""

from collections.abc import Sequence

import numpy as np

from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import ObjectModel, Patch, Placement
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.image.pyramid import Pyramid

MODEL_VERSION = 2
"""Raise it whenever the same views would give other arrays."""
_PER_PATCH = 7


def to_arrays(learnt: LearntObject) -> list[np.ndarray]:
    arrays: list[np.ndarray] = []
    for patch, features in zip(learnt.model.patches, learnt.features, strict=True):
        pose, size = patch.placement or (np.eye(4), (0.0, 0.0))
        arrays += [np.array([patch.view, *size]), patch.from_view, pose, *patch.template]
        arrays += [features.affine_frames, features.descriptors]
    return arrays


def from_arrays(name: str, arrays: Sequence[np.ndarray]) -> LearntObject:
    patches, features = [], []
    for first in range(0, len(arrays), _PER_PATCH):
        facts, from_view, pose, pixels, levels, affine_frames, descriptors = arrays[first : first + _PER_PATCH]
        view, width, height = facts.tolist()
        placement = Placement(pose, (width, height)) if width else None
        patches.append(Patch(int(view), Pyramid(pixels, levels), from_view, placement))
        features.append(Features(affine_frames, descriptors, np.ones(len(descriptors), np.float32)))
    return LearntObject(ObjectModel(name, patches), features)
