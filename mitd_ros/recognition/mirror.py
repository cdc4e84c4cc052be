"""Whether a patch fits the mirror image of the frame better than it fits the frame."""

from weakref import WeakKeyDictionary

import cv2
import numpy as np

from mitd_ros.recognition.alignment import Alignment, align
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.geometry.homography import area, shift, transform, whole
from mitd_ros.vision.image.pyramid import gaussian_pyramid
from mitd_ros.vision.image.sampling import pixel_grid
from mitd_ros.vision.retrieval.consensus import hypotheses_of

_BEYOND_DOUBT = (0.7, 9.0)  # agreement and significance that no mirror image reaches
_BEYOND_SYMMETRY = 2.5  # times the support of a patch on its own mirror image; those in frames were seen to reach 2
_CHANCE_SUPPORT = 0.4  # that a mirror image may give where the patch's own gave none
_AROUND = 1.7  # times the patch's size, about what matches of it, since the true outline is not the candidate's
_SIZE, _FEATURES = 200, 200  # of the picture that is searched, in pixels along the side of a square of its area
_MOST_ZOOM = 1.5
_TRIES, _LEAST_INLIERS = 2, 3  # in a frame
_OWN_TRIES, _OWN_INLIERS = 6, 2  # in the patch's own mirror image
_SCHEDULE = AlignmentSchedule(28, min_agreement=(0.15, 0.15, 0.1))
_symmetries = WeakKeyDictionary[Catalogue, WeakKeyDictionary[Patch, float]]()


def _support(alignment: Alignment) -> float:
    return alignment.descent.agreement * alignment.similarity.matched_detail


def _hypotheses(patch: Patch, image: np.ndarray, catalogue: Catalogue, least_inliers: int) -> list[np.ndarray]:
    """The patch's warps, likeliest first."""
    if (index := catalogue.index) is None:
        return []
    features = Sift().extract(image, _FEATURES)
    found = hypotheses_of(features, index)
    rows = np.flatnonzero(found.inliers >= least_inliers).tolist()
    return [found.warps[row] for row in rows if catalogue.patches.get(int(found.templates[row])) is patch]


def _aligned(patch: Patch, image: np.ndarray, starts: list[np.ndarray]) -> list[Alignment]:
    pixels = gaussian_pyramid(image)
    return [aligned for start in starts if (aligned := align(patch, pixels, start, _SCHEDULE)[0])]


def _symmetry(patch: Patch, catalogue: Catalogue) -> float:
    """The best support that a patch has on its own mirror image. It is measured when first asked for."""
    known = _symmetries.setdefault(catalogue, WeakKeyDictionary())
    if patch not in known:
        level = patch.filled_level(0)
        image = cv2.resize(level[:, ::-1], patch.shape_at(min(_SIZE, _MOST_ZOOM * level.size**0.5))[::-1])
        starts = _hypotheses(patch, image, catalogue, _OWN_INLIERS)[:_OWN_TRIES]
        starts += [whole(image.shape) @ np.diag([turn, turn, 1.0]) for turn in (1, -1)]
        known[patch] = max(map(_support, _aligned(patch, image, starts)), default=0.0)
    return known[patch]


def _may_be_mirrored(alignment: Alignment, catalogue: Catalogue) -> bool:
    """A mirror image fits a patch only as far as the patch is symmetric."""
    if alignment.descent.agreement > _BEYOND_DOUBT[0] or alignment.similarity.significance > _BEYOND_DOUBT[1]:
        return False
    needed = _support(alignment) / _BEYOND_SYMMETRY
    return needed < _CHANCE_SUPPORT or needed < _symmetry(alignment.patch, catalogue)


def _flipped(alignment: Alignment, frame: UndistortedFrame) -> np.ndarray:
    """The frame round the part that matches, seen from the front and in a mirror."""
    span = _AROUND * abs(area(alignment.corners)) ** 0.5
    size = min(_SIZE, span)
    shape = alignment.patch.shape_at(size)
    points, matched = alignment.matched_points()
    middle = transform(np.linalg.inv(alignment.warp), (matched @ points / matched.sum())[None])[0]
    flipped = alignment.warp @ shift(*middle) @ np.diag([-_AROUND, _AROUND, 1])
    sources = cv2.perspectiveTransform(pixel_grid(shape), flipped @ np.linalg.inv(whole(shape)))
    return frame.sample_grey(sources, span / size)[0]


def mirror_gain(alignment: Alignment, frame: UndistortedFrame, catalogue: Catalogue) -> float:
    """The significance that a search of the flipped pixels reaches, over that of the alignment; 0 if none is needed."""
    if not (_may_be_mirrored(alignment, catalogue) and alignment.cells.matched_detail.any()):
        return 0.0
    patch, image = alignment.patch, _flipped(alignment, frame)
    aligned = _aligned(patch, image, _hypotheses(patch, image, catalogue, _LEAST_INLIERS)[:_TRIES])
    best = max((one.similarity.significance for one in aligned), default=0.0)
    return (best + 1) / (alignment.similarity.significance + 1)
