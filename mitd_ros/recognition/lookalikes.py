"""Which enrolled patches look like one another, or like a shifted or turned copy of themselves."""

from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.recognition.alignment import align
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.geometry.homography import SQUARE, outline, overlap, whole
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
_SAME_PLACE = 0.08  # unit lengths


class Lookalike(NamedTuple):
    patch: Patch
    warp: np.ndarray
    """From its unit coordinates to those of the patch that it looks like."""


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


def find_lookalikes(patch: Patch, patches: Mapping[int, Patch], index: InvertedFile) -> list[Lookalike]:
    """Search a patch's own template for all indexed patches. Only the patch itself is listed at several places."""
    image = patch.template.level(min(1, len(patch.template.levels) - 1))[1:-1, 1:-1]
    image = np.where(image, image, np.uint8(cv2.mean(image, image)[0]))
    pixels, to_unit, hypotheses = gaussian_pyramid(image), np.linalg.inv(whole(image.shape)), _hypotheses(image, index)
    found, tried, repeats = [Lookalike(patch, np.eye(3))], 0, 0
    for row in np.flatnonzero(hypotheses.inliers >= _LEAST_INLIERS).tolist():
        other, start = patches.get(int(hypotheses.templates[row])), hypotheses.warps[row]
        if other is None or tried == _MOST_TRIED:
            continue
        if other is patch:
            if repeats == _MOST_REPEATS or _is_known(patch, to_unit @ start, found):
                continue
            repeats += 1
        elif any(one.patch is other for one in found):
            continue
        aligned, tried = align(other, pixels, start, _SCHEDULE)[0], tried + 1
        if aligned and aligned.similarity.matched_detail > _LEAST_MATCHED:
            warp = to_unit @ aligned.warp
            if overlap(outline(warp), SQUARE) > 0.3 and not _is_known(other, warp, found):
                found.append(Lookalike(other, warp))
    return found[1:]
