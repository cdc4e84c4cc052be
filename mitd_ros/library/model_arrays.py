"""A learnt object as a flat list of arrays, for the cache."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import Accuracy, Body, Keyframe, Margins, ObjectModel, Patch, Placement, Repeat
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.image.pyramid import Pyramid

MODEL_VERSION = 101
"""Raise it whenever the same views would give other arrays."""
_NONE = np.empty(0)


def _of_patch(patch: Patch) -> list[np.ndarray]:
    pose, size, margins = patch.placement or (_NONE, (0.0, 0.0), None)
    repeats = np.array([[*repeat.warp.ravel(), repeat.agreement] for repeat in patch.repeats])
    facts, colour = np.array([patch.view, patch.aspect, *size]), _NONE if patch.colour is None else patch.colour
    keyframe = [np.asarray(part) for part in patch.keyframe or [_NONE] * len(Keyframe._fields)]
    return [facts, patch.from_view, pose, *(margins or (_NONE, _NONE)), *patch.template, colour, repeats, *keyframe]


def _next_patch(arrays: Iterator[np.ndarray]) -> Patch:
    facts, from_view, pose, content, measured, pixels, levels, colour, repeats = (next(arrays) for _ in range(9))
    parallaxes, rays, key_pose, depth = (next(arrays) for _ in Keyframe._fields)
    view, aspect, width, height = facts.tolist()
    margins = Margins(content, measured) if content.size else None
    return Patch(
        view=int(view),
        template=Pyramid(pixels, levels),
        from_view=from_view,
        placement=Placement(pose, (width, height), margins) if width else None,
        aspect=aspect,
        colour=colour if colour.size else None,
        repeats=tuple(Repeat(row[:-1].reshape(math.isqrt(len(row)), -1), float(row[-1])) for row in repeats),
        keyframe=Keyframe(parallaxes, rays, key_pose, depth.item()) if depth.size else None,
    )


def to_arrays(learnt: LearntObject) -> list[np.ndarray]:
    hull, accuracy = learnt.model.body or (_NONE, None)
    arrays = [np.array([len(learnt.features)]), hull, np.array(accuracy or ())]
    for patch, features in zip(learnt.model.patches, learnt.features, strict=True):
        arrays += [*_of_patch(patch), features.affine_frames, features.descriptors]
    return arrays


def from_arrays(name: str, arrays: Sequence[np.ndarray]) -> LearntObject:
    patches, features, rest = [], [], iter(arrays)
    count, hull, accuracy = next(rest).item(), next(rest), next(rest).tolist()
    for _ in range(count):
        patches.append(_next_patch(rest))
        affine_frames, descriptors = next(rest), next(rest)
        features.append(Features(affine_frames, descriptors, np.ones(len(descriptors), np.float32)))
    return LearntObject(
        ObjectModel(name, patches, Body(hull, Accuracy(*accuracy) if accuracy else None) if hull.size else None),
        features,
    )
