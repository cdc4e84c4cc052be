"""A learnt object as a flat list of arrays, for the cache."""

from collections.abc import Sequence

import numpy as np

from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import Margins, ObjectModel, Patch, Placement
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.image.pyramid import Pyramid

MODEL_VERSION = 3
"""Raise it whenever the same views would give other arrays."""
_PER_PATCH = 10
_NONE = np.empty(0)


def to_arrays(learnt: LearntObject) -> list[np.ndarray]:
    arrays: list[np.ndarray] = []
    for patch, features in zip(learnt.model.patches, learnt.features, strict=True):
        pose, size, margins = patch.placement or (_NONE, (0.0, 0.0), None)
        arrays += [np.array([patch.view, patch.aspect, *size]), patch.from_view, pose, *(margins or (_NONE, _NONE))]
        arrays += [*patch.template, _NONE if patch.colour is None else patch.colour]
        arrays += [features.affine_frames, features.descriptors]
    return arrays


def from_arrays(name: str, arrays: Sequence[np.ndarray]) -> LearntObject:
    patches, features = [], []
    for first in range(0, len(arrays), _PER_PATCH):
        facts, from_view, pose, content, measured, pixels, levels, colour = arrays[first : first + _PER_PATCH - 2]
        affine_frames, descriptors = arrays[first + _PER_PATCH - 2 : first + _PER_PATCH]
        view, aspect, width, height = facts.tolist()
        placement = (
            Placement(pose, (width, height), Margins(content, measured) if content.size else None) if width else None
        )
        patches.append(
            Patch(int(view), Pyramid(pixels, levels), from_view, placement, aspect, colour if colour.size else None)
        )
        features.append(Features(affine_frames, descriptors, np.ones(len(descriptors), np.float32)))
    return LearntObject(ObjectModel(name, patches), features)
