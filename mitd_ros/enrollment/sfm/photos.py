"""Working copies of the photos, and the sparse matches between two of them that dense matching starts from."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.sfm.patches import RADIUS, align, cut, with_gradients
from mitd_ros.vision.features.sift import Features, Sift
from mitd_ros.vision.retrieval.neighbours import MOST_COMPARED, nearest_of_all

_LONGEST_SIDE, _LONGEST_DIAGONAL = 1280, 560  # pixels of the photo and of the object; more is slower and no surer
_SMOOTHING = 0.7  # pixels; more widens the reach of an alignment and blunts fine print
_BUDGET = 2500  # keypoints a photo; fewer starve a plain object in a busy room
_RATIO = 0.9  # Lowe's; lax, since every match is then aligned
_MOST_SEEDS = 300  # more only repeat what their neighbours propagate
_SEED_SPACING, _SEED_ZNCC = 1.5, 0.8  # a seed is aligned on a wider patch, to recover tilt from a similarity
_BACKDROP_MATCHES, _BACKDROP_SHARE = 15, 0.15  # fewer may be a part of the table that happens to move alike
_UNCHANGED = 8  # grey levels that noise and compression explain
_PAUSED = 0.01  # share of the object's pixels that change; more takes a plain object that turns for one at rest
_SAME = 3.2  # mean grey levels of difference over half a patch; more masks plain parts of the object too
STILL = 1.0
"""Pixels within which a match moves with the backdrop. More drops points of the object that are near its axis."""


class Disc(NamedTuple):
    centre: np.ndarray
    radius: float

    def holds(self, pixels: np.ndarray, times: float = 1.0) -> np.ndarray:
        return np.linalg.norm(pixels - self.centre, axis=-1) < times * self.radius


class Flow(NamedTuple):
    """Affine correspondences from one photo to another."""

    sources: np.ndarray
    """(n, 2) pixels."""
    warps: np.ndarray
    """(n, 2, 3): from an offset at the source to pixels of the other photo."""

    def take(self, chosen: np.ndarray) -> "Flow":
        return Flow(self.sources[chosen], self.warps[chosen])


class Pair(NamedTuple):
    seeds: Flow
    backdrop: np.ndarray | None
    """(2, 3): the motion in the picture of what is far away or at rest, if that is seen."""

    def moves_with_backdrop(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if self.backdrop is None:
            return np.zeros(len(sources), bool)
        return np.linalg.norm(sources @ self.backdrop[:, :2].T + self.backdrop[:, 2] - targets, axis=1) < STILL


class Photo:
    def __init__(self, image: np.ndarray, size: tuple[int, int], sift: Sift) -> None:
        grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        self._bytes, self._sift = cv2.resize(grey, size, interpolation=cv2.INTER_AREA), sift

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.GaussianBlur(self._bytes.astype(np.float32), (0, 0), _SMOOTHING)

    @cached_property
    def features(self) -> Features:
        features = self._sift.extract(self._bytes, _BUDGET)
        return features.take(np.argsort(-features.strengths, kind="stable")[:MOST_COMPARED])


def working_copies(images: Sequence[np.ndarray], region: np.ndarray) -> tuple[list[Photo], np.ndarray]:
    """The photos at one bounded size, and the (3, 3) map from the first one's pixels to its copy's."""
    full, diagonal = np.array(images[0].shape[1::-1]), np.linalg.norm(np.ptp(region, axis=0))
    size = np.maximum(np.round(full * min(1, _LONGEST_SIDE / full.max(), _LONGEST_DIAGONAL / diagonal)), 1)
    (x, y), sift = size / full, Sift()
    zoom = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
    return [Photo(image, (int(size[0]), int(size[1])), sift) for image in images], zoom


def match(source: Photo, target: Photo, disc: Disc, reach: float, avoided: np.ndarray | None = None) -> Pair:
    """Seeds within `reach` radii of the object's `disc` in the source, and not at `avoided` pixels of the target."""
    candidates = target.features if avoided is None else _away_from(avoided, target)
    ours, theirs = _match_features(source.features, candidates)
    backdrop = None if _unchanged(source, target, disc) else _backdrop(ours[:, 0], theirs[:, 0], disc)
    pair = Pair(Flow(ours[:0, 0], np.empty((0, 2, 3))), backdrop)
    wanted = disc.holds(ours[:, 0], reach) & ~pair.moves_with_backdrop(ours[:, 0], theirs[:, 0])
    ours, theirs = ours[wanted][:_MOST_SEEDS], theirs[wanted][:_MOST_SEEDS]
    linear = (np.linalg.inv(ours[:, 1:]) @ theirs[:, 1:]).transpose(0, 2, 1)
    patches = cut(with_gradients(source.grey), ours[:, 0], _SEED_SPACING)
    warps, zncc = align(patches, np.arange(len(ours)), target.grey, np.dstack([linear * _SEED_SPACING, theirs[:, 0]]))
    warps[..., :2] /= _SEED_SPACING
    good = (zncc > _SEED_ZNCC) & ~pair.moves_with_backdrop(ours[:, 0], warps[..., 2])
    return Pair(Flow(ours[good, 0], warps[good]), backdrop)


def _away_from(pixels: np.ndarray, photo: Photo) -> Features:
    covered = np.zeros(photo.grey.shape, np.uint8)
    for x, y in pixels.astype(int).tolist():
        cv2.circle(covered, (x, y), 2 * RADIUS, (1,), cv2.FILLED)
    columns, rows = photo.features.affine_frames[:, 0].astype(int).T
    return photo.features.take(covered[rows, columns] == 0)


def _match_features(ours: Features, theirs: Features) -> tuple[np.ndarray, np.ndarray]:
    """The affine frames of the matches, most distinct first."""
    if not len(ours.descriptors) or len(theirs.descriptors) < 2:
        return ours.affine_frames[:0], theirs.affine_frames[:0]
    nearest, squared = nearest_of_all(ours.descriptors, theirs.descriptors, 2)
    ratios = np.sqrt((squared[:, 0] + 1) / (squared[:, 1] + 1))
    order = np.argsort(ratios, kind="stable")[: np.count_nonzero(ratios < _RATIO)]
    return ours.affine_frames[order], theirs.affine_frames[nearest[order, 0]]


def _unchanged(source: Photo, target: Photo, disc: Disc) -> bool:
    """Whether the object has paused, so that being still does not tell the backdrop from it."""
    side = max(int(disc.radius), 1)
    a, b = (cv2.getRectSubPix(photo.grey, (side, side), tuple(disc.centre.tolist())) for photo in (source, target))
    return bool(np.mean(np.abs(a - b * a.mean() / max(b.mean(), 1)) > _UNCHANGED) < _PAUSED)


def _backdrop(sources: np.ndarray, targets: np.ndarray, disc: Disc) -> np.ndarray | None:
    """The similarity that many matches share. Such motion has no parallax, so it says nothing of the object.

    Within the disc only what is at rest counts, since a face of the object moves much like a similarity too.
    """
    usable = ~disc.holds(sources) | (np.linalg.norm(sources - targets, axis=1) < STILL)
    sources, targets = sources[usable], targets[usable]
    if len(sources) < _BACKDROP_MATCHES:
        return None
    motion, inliers = cv2.estimateAffinePartial2D(sources, targets, ransacReprojThreshold=STILL, maxIters=300)
    if motion is None or inliers.sum() < max(_BACKDROP_MATCHES, _BACKDROP_SHARE * len(sources)):
        return None
    return motion


def still_mask(source: Photo, target: Photo, pair: Pair) -> np.ndarray | None:
    """Where the source shows the backdrop."""
    if pair.backdrop is None:
        return None
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    same = cv2.warpAffine(target.grey, pair.backdrop, source.grey.shape[::-1], flags=flags)
    return cv2.blur(cv2.absdiff(source.grey, same), (7, 7)) < _SAME
