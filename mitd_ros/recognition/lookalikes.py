"""Which enrolled patches look like one another, or like a shifted or turned copy of themselves."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.recognition.alignment import BOLD, Alignment, align
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.difference.blocks import blur
from mitd_ros.vision.difference.chroma import log_chroma, tolerance
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.geometry.homography import SQUARE, area, outline, overlap, whole
from mitd_ros.vision.image.pyramid import gaussian_pyramid
from mitd_ros.vision.retrieval.consensus import Hypotheses, hypothesise
from mitd_ros.vision.retrieval.inverted_file import NEIGHBOURS, InvertedFile
from mitd_ros.vision.retrieval.matches import KEPT_NEIGHBOURS

_FEATURES = 120  # of a template, as queries; more finds look-alikes that share less
_ROUNDS = 8  # of KEPT_NEIGHBOURS each, so that a large family does not hide its own members
_LEAST_INLIERS = 7  # fewer tries more chance alignments
_MOST_TRIED, _MOST_REPEATS = 48, 12  # alignments in all, and of a patch with itself; each takes about 0.2 ms
_SCHEDULE = AlignmentSchedule(56, 330, (0.2, 0.2, 0.2))
_LEAST_MATCHED = 1.0  # `Similarity.matched_detail`; less takes a shared border for a look-alike
_LEAST_OVERLAP, _RIVAL_SHARE = 0.3, 0.5  # of the smaller of the two, and of the patch's own area
_SAME_ZNCC = 0.8  # in every bold cell, for the same print; more takes one picture enrolled twice for rivals
_SAME_AREA = 0.2  # the log of a ratio
_SAME_PLACE = 0.08  # unit lengths


class Lookalike(NamedTuple):
    patch: Patch
    warp: np.ndarray
    """From its unit coordinates to those of the patch that it looks like."""
    agreement: float
    is_rival: bool
    """Whether it has to be ruled out before the other is named. A part of the other does not, nor a copy of it."""


def _hypotheses(image: np.ndarray, index: InvertedFile) -> Hypotheses:
    """As in a search, but from many more neighbours of each feature, which are dealt out as further features."""
    features = Sift().extract(image, _FEATURES)
    found = index.nearest(features.descriptors, _ROUNDS * KEPT_NEIGHBOURS)
    nearest, distances = (
        np.pad(part.reshape(-1, KEPT_NEIGHBOURS), ((0, 0), (0, NEIGHBOURS - KEPT_NEIGHBOURS)), constant_values=rest)
        for part, rest in zip(found, (-1, np.inf), strict=True)
    )
    return hypothesise(features.affine_frames.repeat(_ROUNDS, axis=0), nearest, distances, index.entries.postings)


def _is_known(patch: Patch, warp: np.ndarray, known: list[Lookalike]) -> bool:
    corners = outline(warp)
    return any(one.patch is patch and np.abs(outline(one.warp) - corners).max() < _SAME_PLACE for one in known)


def _has_same_colours(patch: Patch, other: Patch, warp: np.ndarray) -> bool:
    if patch.colour is None or other.colour is None:
        return True
    onto = whole(patch.colour.shape) @ warp @ np.linalg.inv(whole(other.colour.shape))
    second = cv2.warpPerspective(
        other.colour, onto, patch.colour.shape[1::-1], patch.colour.copy(), borderMode=cv2.BORDER_TRANSPARENT
    )
    own, theirs = (log_chroma(blur(image.astype(np.float32), 1.5)) for image in (patch.colour, second))
    return bool((np.abs(own - theirs) < tolerance(np.abs(own), np.abs(theirs))).all())


def _is_rival(patch: Patch, aligned: Alignment, warp: np.ndarray) -> bool:
    """The same print is a rival too if it is only one side of objects that differ elsewhere."""
    other, corners, cells = aligned.patch, outline(warp), aligned.cells
    if other.model is patch.model or overlap(corners, SQUARE) * min(area(corners) / 4, 1) < _RIVAL_SHARE:
        return False
    bold = (np.maximum(cells.template_contrast, cells.frame_contrast) > BOLD) & (cells.frame_contrast > 0)
    if (cells.zncc[bold] < _SAME_ZNCC).any() or not _has_same_colours(patch, other, warp):
        return True
    is_side = any(one is not one.model.patches[0] for one in (patch, other))
    return is_side and abs(math.log(area(corners) / 4)) < _SAME_AREA


def find_lookalikes(patch: Patch, patches: Mapping[int, Patch], index: InvertedFile) -> list[Lookalike]:
    """Search a patch's own template for the other objects' patches, and for itself in other places."""
    image = patch.template.level(min(1, len(patch.template.levels) - 1))[1:-1, 1:-1]
    image = np.where(image, image, np.uint8(cv2.mean(image, image)[0]))
    pixels, to_unit, hypotheses = gaussian_pyramid(image), np.linalg.inv(whole(image.shape)), _hypotheses(image, index)
    found, tried, repeats = [Lookalike(patch, np.eye(3), 1.0, False)], 0, 0
    for row in np.flatnonzero(hypotheses.inliers >= _LEAST_INLIERS).tolist():
        other, start = patches.get(int(hypotheses.templates[row])), hypotheses.warps[row]
        if other is None or tried == _MOST_TRIED:
            continue
        if other is patch:
            if repeats == _MOST_REPEATS or _is_known(patch, to_unit @ start, found):
                continue
            repeats += 1
        elif other.model is patch.model or any(one.patch is other for one in found):
            continue
        aligned, tried = align(other, pixels, start, _SCHEDULE)[0], tried + 1
        if aligned and aligned.similarity.matched_detail > _LEAST_MATCHED:
            warp = to_unit @ aligned.warp
            if overlap(outline(warp), SQUARE) > _LEAST_OVERLAP and not _is_known(other, warp, found):
                found.append(Lookalike(other, warp, aligned.descent.agreement, _is_rival(patch, aligned, warp)))
    return found[1:]
