"""OpenCV's feature pipelines, as someone who knows them would set them up."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from suites import Targets

from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.vision.geometry.homography import area, outline, shrink, transform, whole
from mitd_ros.vision.image.pyramid import to_grey

_LONGEST = 640  # pixels of a reference; its finer features would never be seen
_SAME_PLACE = 0.005  # metres
_RATIO, _LEAST_INLIERS, _MOST_TRIED = 0.8, 10, 5


class Peer:
    """One FLANN index of all views, Lowe's ratio test, votes, then MAGSAC and a check of the outline.

    `sift` is RootSIFT in k-d trees; `orb` is 1,000 ORB features in hash tables.
    """

    def __init__(self, kind: str, targets: Targets) -> None:
        cv2.setRNGSeed(0)
        self._is_sift = kind == "sift"
        self._extractor = cv2.SIFT.create() if self._is_sift else cv2.ORB.create(1000)
        self._views, points, codes = [], [], []
        for name, views in targets.items():
            for view in views:
                scale = min(1, _LONGEST / max(view.shape))
                small = shrink(view, *(round(length * scale) for length in view.shape[1::-1]))
                if features := _features(self._extractor, small):
                    self._views.append((name, outline(whole(small.shape))))
                    points.append(features[0])
                    codes.append(features[1])
        self._owners = np.repeat(np.arange(len(points)), [len(part) for part in points])
        self._points, self._codes = np.vstack(points), np.vstack(codes)
        trees, tables = {"algorithm": 1, "trees": 4}, {"algorithm": 6, "table_number": 6, "multi_probe_level": 1}
        tables["key_size"] = max(12, len(self._codes).bit_length())  # about one feature to a bucket
        self._index: Any = cv2.flann_Index(self._codes, trees if self._is_sift else tables)

    def __call__(self, image: np.ndarray) -> list[tuple[str, np.ndarray]]:
        if not (features := _features(self._extractor, image)):
            return []
        points, codes = features
        nearest, distances = self._index.knnSearch(codes, 2, params={"checks": 32})
        ratio = _RATIO**2 if self._is_sift else _RATIO  # FLANN squares Euclidean distances
        good = (nearest[:, 0] >= 0) & (distances[:, 0] < ratio * distances[:, 1])
        points, nearest = points[good], nearest[good, 0]
        owners, found = self._owners[nearest], {}
        votes = np.bincount(owners)
        for view in np.argsort(-votes)[:_MOST_TRIED]:
            name, edges = self._views[view]
            if votes[view] >= _LEAST_INLIERS and name not in found:
                corners = _locate(self._points[nearest[owners == view]], points[owners == view], edges)
                found |= {} if corners is None else {name: corners}
        return list(found.items())


class PnpPeer:
    """For one solid: RootSIFT of views with known depths in k-d trees, the ratio test, and RANSAC PnP."""

    def __init__(self, views: Iterable[DepthView], k: np.ndarray) -> None:
        cv2.setRNGSeed(0)
        self._extractor, self._k, points, codes = cv2.SIFT.create(), k, [], []
        for view in views:
            if features := _features(self._extractor, view.image):
                depths = view.depth[tuple(np.rint(features[0]).astype(int).T[::-1])][:, None]
                seen = np.column_stack([features[0], np.ones(len(depths))]) @ np.linalg.inv(view.k).T * depths
                points.append(((seen - view.pose[:3, 3]) @ view.pose[:3, :3])[depths[:, 0] > 0])
                codes.append(features[1][depths[:, 0] > 0])
        self._points, self._codes = np.vstack(points), np.vstack(codes)
        self._index: Any = cv2.flann_Index(self._codes, {"algorithm": 1, "trees": 4})

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        """A match is held against the nearest feature of another place, since each place is in several views."""
        if not (features := _features(self._extractor, image)):
            return []
        nearest, distances = self._index.knnSearch(features[1], 8, params={"checks": 32})
        places = self._points[nearest]
        is_other = np.linalg.norm(places - places[:, :1], axis=2) > _SAME_PLACE
        good = distances[:, 0] < _RATIO**2 * np.where(is_other, distances, np.inf).min(1)
        if good.sum() < _LEAST_INLIERS:
            return []
        solved, turn, shift, inliers = cv2.solvePnPRansac(
            places[good, 0], features[0][good], self._k, None, iterationsCount=1000, reprojectionError=3.0
        )
        is_sound = solved and len(inliers) >= _LEAST_INLIERS
        return [np.vstack([np.hstack([cv2.Rodrigues(turn)[0], shift]), (0, 0, 0, 1)])] if is_sound else []


def _features(extractor: Any, image: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    keypoints, codes = extractor.detectAndCompute(to_grey(image), None)
    if codes is None:
        return None
    if codes.dtype == np.float32:
        codes = np.sqrt(codes / (codes.sum(1, keepdims=True) + 1e-9))
    return cv2.KeyPoint.convert(keypoints), codes


def _locate(there: np.ndarray, here: np.ndarray, edges: np.ndarray) -> np.ndarray | None:
    homography, inliers = cv2.findHomography(there, here, cv2.USAC_MAGSAC, 3.0)
    if homography is None:
        return None
    distinct = min(len(np.unique(points[inliers.ravel() > 0].round(), axis=0)) for points in (there, here))
    corners = transform(homography, edges)
    is_sound = distinct >= _LEAST_INLIERS and area(corners) > 200 and cv2.isContourConvex(corners.astype(np.float32))
    return corners if is_sound else None
