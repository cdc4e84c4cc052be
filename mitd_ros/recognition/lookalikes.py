"""Which enrolled patches look like one another."""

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
from mitd_ros.vision.retrieval.consensus import hypothesise
from mitd_ros.vision.retrieval.inverted_file import NEIGHBOURS, InvertedFile
from mitd_ros.vision.retrieval.matches import KEPT_NEIGHBOURS

_FEATURES = 120  # of a template, as queries; more finds look-alikes that share less
_ROUNDS = (3, 16)  # of KEPT_NEIGHBOURS each: to see whether a patch has a family, and then to see all of it
_LEAST_INLIERS, _LEAST_VOTES = 7, 0.8  # fewer tries more chance alignments
_MOST_TRIED = 40  # each takes about 0.2 ms here, and as much in each frame that shows the patch
_SCHEDULE = AlignmentSchedule(56, 330, (0.2, 0.2, 0.2))
_LEAST_MATCHED = 1.0  # `Similarity.matched_detail`; less takes a shared border for a look-alike
_LEAST_OVERLAP, _RIVAL_SHARE = 0.3, 0.5  # of the smaller of the two, and of the patch's own area
_SAME_ZNCC = 0.8  # in every bold cell, for the same print; more takes one picture enrolled twice for rivals
_SAME_AREA = 0.2  # the log of a ratio


class Lookalike(NamedTuple):
    patch: Patch
    warp: np.ndarray
    """From its unit coordinates to those of the patch that it looks like."""
    is_rival: bool
    """Whether it has to be ruled out before the other is named. A part of the other does not, nor a copy of it."""


class TemplateAsFrame:
    """A patch's own template, to be searched for other things. Warps lead to its unit coordinates."""

    def __init__(self, patch: Patch) -> None:
        image = patch.filled_level(min(1, len(patch.template.levels) - 1))
        self._pixels, self._features = gaussian_pyramid(image), Sift().extract(image, _FEATURES)
        self._to_pixels = whole(image.shape)
        self._to_unit = np.linalg.inv(self._to_pixels)

    def hypotheses(self, index: InvertedFile, rounds: int, without: int = -1) -> list[tuple[int, np.ndarray]]:
        """Template numbers and warps, from many neighbours of each feature, which are dealt out as further features."""
        nearest, distances = index.nearest(self._features.descriptors, rounds * KEPT_NEIGHBOURS)
        distances[index.entries.owners[nearest] == without] = np.inf
        nearest, distances = (
            np.pad(part.reshape(-1, KEPT_NEIGHBOURS), ((0, 0), (0, NEIGHBOURS - KEPT_NEIGHBOURS)), constant_values=rest)
            for part, rest in ((nearest, -1), (distances, np.inf))
        )
        found = hypothesise(self._features.affine_frames.repeat(rounds, 0), nearest, distances, index.entries.postings)
        found = found.take((found.inliers >= _LEAST_INLIERS) & (found.votes > _LEAST_VOTES))
        return list(zip(found.templates.tolist(), self._to_unit @ found.warps, strict=True))

    def match(self, other: Patch, start: np.ndarray) -> tuple[Alignment, np.ndarray] | None:
        """The alignment and its warp, if the two have much print in common there."""
        aligned = align(other, self._pixels, self._to_pixels @ start, _SCHEDULE)[0]
        if aligned is None or aligned.similarity.matched_detail < _LEAST_MATCHED:
            return None
        warp = self._to_unit @ aligned.warp
        return (aligned, warp) if overlap(outline(warp), SQUARE) > _LEAST_OVERLAP else None


def _has_same_colours(patch: Patch, other: Patch, warp: np.ndarray) -> bool:
    if patch.colour is None or other.colour is None:
        return True
    onto, second = whole(patch.colour.shape) @ warp @ np.linalg.inv(whole(other.colour.shape)), patch.colour.copy()
    cv2.warpPerspective(other.colour, onto, second.shape[1::-1], second, borderMode=cv2.BORDER_TRANSPARENT)
    own, theirs = (log_chroma(blur(image.astype(np.float32), 1.5)) for image in (patch.colour, second))
    return bool((np.abs(own - theirs) < tolerance(np.abs(own), np.abs(theirs))).all())


def _is_rival(patch: Patch, aligned: Alignment, warp: np.ndarray) -> bool:
    """The same print is a rival too if it is only one side of objects that differ elsewhere."""
    other, corners, cells = aligned.patch, outline(warp), aligned.cells
    if overlap(corners, SQUARE) * min(area(corners) / 4, 1) < _RIVAL_SHARE:
        return False
    bold = (np.maximum(cells.template_contrast, cells.frame_contrast) > BOLD) & (cells.frame_contrast > 0)
    if (cells.zncc[bold] < _SAME_ZNCC).any() or not _has_same_colours(patch, other, warp):
        return True
    is_side = any(one.view for one in (patch, other))
    return is_side and abs(math.log(area(corners) / 4)) < _SAME_AREA


def find_lookalikes(patch: Patch, number: int, patches: Mapping[int, Patch], index: InvertedFile) -> list[Lookalike]:
    """Among the other objects' patches, of one that has this number in the index."""
    found, tries = dict[Patch, Lookalike](), 0
    template = TemplateAsFrame(patch)
    for rounds in _ROUNDS:
        for other_number, start in template.hypotheses(index, rounds, without=number):
            other = patches.get(other_number) if tries < _MOST_TRIED else None
            if (
                other
                and other.model is not patch.model
                and other not in found
                and not (other.keyframe and any(one.model is other.model for one in found))
            ):
                tries += 1
                if matched := template.match(other, start):
                    found[other] = Lookalike(other, matched[1], _is_rival(patch, *matched))
        if not found:
            break
    return list(found.values())
