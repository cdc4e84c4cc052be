"""The pixels and points behind an explanation."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.comparison import Comparison
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.difference.kernels import rise
from mitd_ros.vision.geometry.homography import area, outline, transform, whole
from mitd_ros.vision.image.sampling import pixel_grid

_VIEW_SIDE = 400  # pixels of the longer one
_INLIER_PIXELS, _INLIER_SHARE = 3.0, 0.03  # a match may be out by the first, and by the second of the patch's size
_OTHER_COLOUR = (0.5, 1.5)  # tolerances


class Matches(NamedTuple):
    """Of one patch."""

    enrolled: np.ndarray
    """(n, 2) in its unit coordinates."""
    seen: np.ndarray
    """(n, 2) in the undistorted frame."""


@dataclass(frozen=True, eq=False)
class Exhibit:
    """Pictures are BGR. Maps span `view`, and run from 0 for the same to 1 for different."""

    frame: np.ndarray
    """Undistorted; it may be grey or BGRA."""
    view: np.ndarray
    """The enrolled patch, seen from the front."""
    in_view: np.ndarray
    """(n, 2): one end of each feature match."""
    in_frame: np.ndarray
    """(n, 2): the other."""
    is_inlier: np.ndarray
    outline: np.ndarray | None = None
    """(4, 2) in `frame`."""
    aligned: np.ndarray | None = None
    """The frame's pixels on those of `view`."""
    print_difference: np.ndarray | None = None
    colour_difference: np.ndarray | None = None
    """None unless both have colour."""
    distinctive: np.ndarray | None = None
    """Where the patch differs from its rival."""


def pixels_of(frame: UndistortedFrame) -> np.ndarray:
    """A copy of all of it, in colour if it has any."""
    rows, columns = frame.shape
    colour = frame.sample_colour(pixel_grid(frame.shape))
    return frame.crop(0, 0, columns, rows).copy() if colour is None else colour


def inliers_of(matches: Matches, warp: np.ndarray) -> np.ndarray:
    """Which of them a warp explains."""
    reach = _INLIER_PIXELS + _INLIER_SHARE * abs(area(outline(warp))) ** 0.5
    return np.linalg.norm(transform(warp, matches.enrolled) - matches.seen, axis=1) < reach


def of_matches(patch: Patch, matches: Matches, pixels: np.ndarray, warp: np.ndarray | None = None) -> Exhibit:
    """`warp` is that of a hypothesis, if there is one."""
    view = _front_view(patch)
    in_view = transform(whole(view.shape), matches.enrolled)
    if warp is None:
        return Exhibit(pixels, view, in_view, matches.seen, np.zeros(len(in_view), bool))
    return Exhibit(pixels, view, in_view, matches.seen, inliers_of(matches, warp), outline(warp))


def with_comparison(exhibit: Exhibit, candidate: Candidate, frame: UndistortedFrame, catalogue: Catalogue) -> Exhibit:
    alignment = candidate.alignment
    comparison, sources = Comparison(alignment, frame), alignment.sources(exhibit.view.shape)
    step = (abs(area(alignment.corners)) / sources[..., 0].size) ** 0.5
    (grey, in_frame), colour = frame.sample_grey(sources, step), frame.sample_colour(sources)
    structure, chroma = comparison.structure, comparison.chroma
    rivals = (rival for rival in catalogue.rivals(alignment.patch) if rival.patch is candidate.rival)
    distinctive = next((comparison.against(rival).distinctive for rival in rivals), None)
    return replace(
        exhibit,
        aligned=(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR) if colour is None else colour) * in_frame[..., None],
        print_difference=structure.mismatch * structure.valid * np.maximum(structure.printed, structure.textured),
        colour_difference=rise(chroma.distance, *_OTHER_COLOUR) * structure.valid if chroma else None,
        distinctive=None if distinctive is None else distinctive.clip(0, 1),
    )


def _front_view(patch: Patch) -> np.ndarray:
    """The template's grey values in the patch's colours, at its true proportions."""
    width, height = (max(round(_VIEW_SIDE * min(ratio, 1)), 1) for ratio in (patch.aspect, 1 / patch.aspect))
    grey = cv2.resize(patch.template.level(0)[1:-1, 1:-1], (width, height))
    if patch.colour is None:
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    view = cv2.cvtColor(cv2.resize(patch.colour, (width, height)), cv2.COLOR_BGR2YCrCb)
    view[..., 0] = grey
    return cv2.cvtColor(view, cv2.COLOR_YCrCb2BGR) * (grey > 0)[..., None]
