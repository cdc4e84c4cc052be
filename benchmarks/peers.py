"""OpenCV's feature pipelines for flat targets, as someone who knows them would set them up."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from suites import Targets

from mitd_ros import MitdError
from mitd_ros.vision.geometry.homography import area, outline, shrink, transform, whole
from mitd_ros.vision.image.pyramid import to_grey

KINDS = ("sift", "asift", "orb")
TREES = {"algorithm": 1, "trees": 4}
RATIO, LEAST_INLIERS = 0.8, 10
_LONGEST = 640  # pixels of a reference; its finer features would never be seen
_SAME_PLACE = 6  # pixels of a reference
_SAME_OUTLINE = 0.1  # of the diagonal
_MOST_TRIED = 5
_TILTS = 4  # powers of the root of 2, so up to 75 degrees
_FOLLOWED, _FEWEST_FOLLOWED = 100, 20  # corners


class _Find(NamedTuple):
    support: int
    name: str
    corners: np.ndarray


class Peer:
    """One FLANN index of all views, Lowe's ratio test, votes, then MAGSAC and a check of the outline.

    `sift` is RootSIFT in k-d trees. `asift` also learns each view from simulated tilts, and searches as `sift` does.
    `orb` is 1,000 ORB features in hash tables. Of look-alikes with one outline, that with most nearest features wins.
    """

    def __init__(self, kind: str, targets: Targets) -> None:
        cv2.setRNGSeed(0)
        is_orb = kind == "orb"
        self._extractor = cv2.ORB.create(1000) if is_orb else cv2.SIFT.create()
        learner = cv2.AffineFeature.create(self._extractor, _TILTS) if kind == "asift" else self._extractor
        self._ratio = RATIO if is_orb else RATIO**2  # FLANN squares Euclidean distances
        self._views, points, codes = [], [], []
        for name, views in targets.items():
            for view in views:
                scale = min(1, _LONGEST / max(view.shape))
                small = shrink(view, *(round(length * scale) for length in view.shape[1::-1]))
                if found := features(learner, small):
                    self._views.append((name, outline(whole(small.shape))))
                    points.append(found[0])
                    codes.append(found[1])
        if sum(map(len, points)) < LEAST_INLIERS:
            raise MitdError(f"{kind} finds too few features in the targets")
        self._owners = np.repeat(np.arange(len(points)), [len(part) for part in points])
        self._names = np.unique([name for name, _ in self._views], return_inverse=True)[1][self._owners]
        self._points, self._codes = np.vstack(points), np.vstack(codes)
        tables = {"algorithm": 6, "table_number": 6, "multi_probe_level": 1}
        tables["key_size"] = max(12, len(self._codes).bit_length())  # about one feature to a bucket
        self._index: Any = cv2.flann_Index(self._codes, tables if is_orb else TREES)
        self._neighbours = 8 if kind == "asift" else 5

    def __call__(self, image: np.ndarray) -> list[tuple[str, np.ndarray]]:
        if not (found := features(self._extractor, image)):
            return []
        queries, stored, is_nearest = self._matches(found[1])
        owners, finds = self._owners[stored], []
        votes = np.bincount(owners)
        for view in np.argsort(-votes)[: min(_MOST_TRIED, (votes >= LEAST_INLIERS).sum())]:
            (name, edges), own = self._views[view], np.flatnonzero(owners == view)
            own = own[np.unique(queries[own], return_index=True)[1]]
            if located := _locate(self._points[stored[own]], found[0][queries[own]], edges):
                finds.append(_Find(is_nearest[own][located[1]].sum(), name, located[0]))
        kept: list[_Find] = []
        for find in sorted(finds, key=lambda find: -find.support):
            kept += [] if any(_are_one(find, other) for other in kept) else [find]
        return [(find.name, find.corners) for find in kept]

    def _matches(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The frame's features, the enrolled ones, and whether each is the nearest.

        The ratio is to the nearest feature that cannot be the same spot in another view, tilt or look-alike.
        """
        nearest, distances = self._index.knnSearch(codes, self._neighbours, params={"checks": 32})
        places, names, owners = self._points[nearest], self._names[nearest], self._owners[nearest]
        is_same = np.abs(places - places[:, :1]).max(2) < _SAME_PLACE
        is_same |= (names == names[:, :1]) & (owners != owners[:, :1])
        rival = np.where(is_same, distances[:, -1:], distances).min(1, keepdims=True)
        queries, ranks = np.nonzero((nearest >= 0) & (distances < self._ratio * rival))
        return queries, nearest[queries, ranks], ranks == 0


class FlowPeer:
    """Follows what a `Peer` finds with pyramidal Lucas-Kanade flow, and searches only while it holds nothing."""

    def __init__(self, peer: Peer) -> None:
        self._peer, self._before = peer, np.empty(0)
        self._tracks: list[tuple[str, np.ndarray, np.ndarray, np.ndarray]] = []
        """The name, the outline and the points when it was found, and those points now."""

    def __call__(self, image: np.ndarray) -> list[tuple[str, np.ndarray]]:
        grey, held, found = to_grey(image), [], []
        for name, edges, first, last in self._tracks:
            now, status, _ = cv2.calcOpticalFlowPyrLK(self._before, grey, last, None)
            first, now = first[status[:, 0] > 0], now[status[:, 0] > 0]
            if len(now) >= _FEWEST_FOLLOWED and (located := _locate(first, now, edges)):
                held.append((name, edges, first[located[1]], now[located[1]]))
                found.append((name, located[0]))
        if not held:
            found = self._peer(grey)
            for name, corners in found:
                inside = cv2.fillConvexPoly(np.zeros_like(grey), np.rint(corners).astype(np.int32), 1)
                if (points := cv2.goodFeaturesToTrack(grey, _FOLLOWED, 0.01, 6, mask=inside)) is not None:
                    held.append((name, corners, points[:, 0], points[:, 0]))
        self._before, self._tracks = grey, held
        return found


def features(extractor: Any, image: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Places and descriptors; those of SIFT as RootSIFT."""
    keypoints, codes = extractor.detectAndCompute(to_grey(image), None)
    if codes is None or not len(codes):
        return None
    if codes.dtype == np.float32:
        codes = np.sqrt(codes / (codes.sum(1, keepdims=True) + 1e-9))
    return cv2.KeyPoint.convert(keypoints), codes


def _locate(there: np.ndarray, here: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The outline, and which pairs agree with it."""
    if len(here) < LEAST_INLIERS:
        return None
    homography, inliers = cv2.findHomography(there, here, cv2.USAC_MAGSAC, 3.0)
    if homography is None:
        return None
    agree, corners = inliers.ravel() > 0, transform(homography, edges)
    distinct = min(len(np.unique(points[agree].round() @ (1, 1j))) for points in (there, here))
    is_sound = distinct >= LEAST_INLIERS and area(corners) > 200 and cv2.isContourConvex(corners.astype(np.float32))
    return (corners, agree) if is_sound else None


def _are_one(find: _Find, other: _Find) -> bool:
    apart = np.linalg.norm(find.corners - other.corners, axis=1).mean()
    return find.name == other.name or apart < _SAME_OUTLINE * math.dist(*other.corners[::2])
