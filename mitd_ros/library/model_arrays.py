"""A learnt object as a flat list of arrays, for the cache."""

from collections.abc import Iterator, Sequence

import numpy as np

from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import Margins, ObjectModel, Patch, Placement, Repeat
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.image.pyramid import Pyramid

MODEL_VERSION = 4
"""Raise it whenever the same views would give other arrays."""
_NONE = np.empty(0)


def _of_patch(patch: Patch) -> list[np.ndarray]:
    pose, size, margins = patch.placement or (_NONE, (0.0, 0.0), None)
    repeats = np.array([[*repeat.warp.ravel(), repeat.agreement] for repeat in patch.repeats])
    facts, colour = np.array([patch.view, patch.aspect, *size]), _NONE if patch.colour is None else patch.colour
    return [facts, patch.from_view, pose, *(margins or (_NONE, _NONE)), *patch.template, colour, repeats]


def _next_patch(arrays: Iterator[np.ndarray]) -> Patch:
    facts, from_view, pose, content, measured, pixels, levels, colour, repeats = (next(arrays) for _ in range(9))
    view, aspect, width, height = facts.tolist()
    margins = Margins(content, measured) if content.size else None
    return Patch(
        view=int(view),
        template=Pyramid(pixels, levels),
        from_view=from_view,
        placement=Placement(pose, (width, height), margins) if width else None,
        aspect=aspect,
        colour=colour if colour.size else None,
        repeats=tuple(Repeat(row[:9].reshape(3, 3), float(row[9])) for row in repeats),
    )


def to_arrays(learnt: LearntObject) -> list[np.ndarray]:
    arrays = [np.array([len(learnt.features)])]
    for patch, features in zip(learnt.model.patches, learnt.features, strict=True):
        arrays += [*_of_patch(patch), features.affine_frames, features.descriptors]
    return arrays


def from_arrays(name: str, arrays: Sequence[np.ndarray]) -> LearntObject:
    patches, features, rest = [], [], iter(arrays)
    for _ in range(next(rest).item()):
        patches.append(_next_patch(rest))
        affine_frames, descriptors = next(rest), next(rest)
        features.append(Features(affine_frames, descriptors, np.ones(len(descriptors), np.float32)))
    return LearntObject(ObjectModel(name, patches), features)
