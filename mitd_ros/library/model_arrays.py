"""A learnt object as a flat list of arrays, for the cache."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import Accuracy, Body, Keyframe, Margins, ObjectModel, Patch, Placement, Repeat
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.image.pyramid import Pyramid

MODEL_VERSION = 6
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


def to_arrays(learnt: LearntObject) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Those of its model, and those of its features."""
    hull, accuracy = learnt.model.body or (_NONE, None)
    arrays = [np.array([len(learnt.features)]), hull, np.array(accuracy or ())]
    arrays += [array for patch in learnt.model.patches for array in _of_patch(patch)]
    return arrays, [array for one in learnt.features for array in (one.affine_frames, one.descriptors)]


def model_from(name: str, arrays: Sequence[np.ndarray]) -> ObjectModel:
    rest = iter(arrays)
    count, hull, accuracy = next(rest).item(), next(rest), next(rest).tolist()
    body = Body(hull, Accuracy(*accuracy) if accuracy else None) if hull.size else None
    return ObjectModel(name, [_next_patch(rest) for _ in range(count)], body)


def features_from(arrays: Sequence[np.ndarray]) -> list[Features]:
    pairs = zip(arrays[::2], arrays[1::2], strict=True)
    return [Features(frames, descriptors, np.ones(len(descriptors), np.float32)) for frames, descriptors in pairs]
