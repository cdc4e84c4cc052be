"""OpenCV's pipeline for the pose of a solid: RootSIFT features with places on the object, and PnP."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from peers import LEAST_INLIERS, RATIO, TREES, features
from solid_suites import Posed, Solids

from mitd_ros import Camera, MitdError
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.meshes.rendering import views_all_round

_SAME_PLACE = 0.005  # metres
_CONTRAST = 0.02  # half of OpenCV's default, which leaves few features on a small pack
_NEIGHBOURS = 8
Cloud = Iterator[tuple[np.ndarray, np.ndarray]]
"""Each view's points in the object's frame, and their descriptors."""


class PnpPeer:
    """One forest of k-d trees, the ratio test, RANSAC PnP for each solid with votes, and a fit to its inliers."""

    def __init__(self, solids: Solids, camera: Camera) -> None:
        cv2.setRNGSeed(0)
        self._extractor, self._camera = cv2.SIFT.create(contrastThreshold=_CONTRAST), camera
        self._names, parts = list(solids), []
        for owner, solid in enumerate(solids.values()):
            cloud = self._rendered(solid) if isinstance(solid, Mesh) else self._triangulated(solid)
            parts += [(np.full(len(points), owner), points, codes) for points, codes in cloud]
        if sum(len(owners) for owners, *_ in parts) < LEAST_INLIERS:
            raise MitdError("SIFT finds too few features on the solids")
        self._owners, self._points, self._codes = map(np.concatenate, zip(*parts, strict=True))
        self._index: Any = cv2.flann_Index(self._codes, TREES)

    def __call__(self, image: np.ndarray) -> list[tuple[str, np.ndarray]]:
        """A match is held against the nearest feature of another place, since each place is in several views."""
        pixels, codes, k = self._features(image)
        if not len(pixels):
            return []
        nearest, distances = self._index.knnSearch(codes, _NEIGHBOURS, params={"checks": 32})
        places, owners = self._points[nearest], self._owners[nearest]
        is_other = (np.linalg.norm(places - places[:, :1], axis=2) > _SAME_PLACE) | (owners != owners[:, :1])
        good = distances[:, 0] < RATIO**2 * np.where(is_other, distances, np.inf).min(1)
        places, pixels, owners = places[good, 0], pixels[good], owners[good, 0]
        voted = np.flatnonzero(np.bincount(owners) >= LEAST_INLIERS)
        poses = {self._names[one]: _solve(places[owners == one], pixels[owners == one], k) for one in voted}
        return [(name, pose) for name, pose in poses.items() if pose is not None]

    def _features(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their undistorted places, their descriptors, and the camera matrix of those places."""
        lens, found = self._camera.lens(image.shape[:2]), features(self._extractor, image)
        return (lens.undistort(found[0]), found[1], lens.k) if found else (np.empty((0, 2)), np.empty(0), lens.k)

    def _rendered(self, mesh: Mesh) -> Cloud:
        for view in views_all_round(mesh):
            if found := features(self._extractor, view.image):
                depths = view.depth[tuple(np.rint(found[0]).astype(int).T[::-1])][:, None]
                seen = np.column_stack([found[0], np.ones(len(depths))]) @ np.linalg.inv(view.k).T * depths
                is_on = depths[:, 0] > 0
                yield ((seen - view.pose[:3, 3]) @ view.pose[:3, :3])[is_on], found[1][is_on]

    def _triangulated(self, views: list[Posed]) -> Cloud:
        """Each view's matches with the two that were taken nearest to it, where their rays meet within a pixel."""
        seen = [(*self._features(view.image), view.pose) for view in views]
        seen = [(pixels, codes, k @ pose[:3], pose) for pixels, codes, k, pose in seen if len(pixels) > 1]
        stations = np.array([np.linalg.inv(pose)[:3, 3] for *_, pose in seen])
        for (pixels, codes, projection, _), station in zip(seen, stations, strict=True):
            for other in np.argsort(np.linalg.norm(stations - station, axis=1))[1:3]:
                there, its_codes, its_projection, _ = seen[other]
                distances, nearest = cv2.batchDistance(codes, its_codes, cv2.CV_32F, K=2)
                points = cv2.triangulatePoints(projection, its_projection, pixels.T, there[nearest[:, 0]].T)
                again = (projection @ (points := points / points[3])).T
                good = (np.linalg.norm(again[:, :2] / again[:, 2:] - pixels, axis=1) < 1) & (again[:, 2] > 0)
                good &= distances[:, 0] < RATIO * distances[:, 1]
                good &= np.linalg.norm(there[nearest[:, 0]] - pixels, axis=1) > 2  # not the wall behind a turntable
                yield points[:3].T[good], codes[good]


def _solve(places: np.ndarray, pixels: np.ndarray, k: np.ndarray) -> np.ndarray | None:
    solved, turn, shift, inliers = cv2.solvePnPRansac(
        places, pixels, k, None, iterationsCount=1000, reprojectionError=3.0, flags=cv2.SOLVEPNP_AP3P
    )
    if not solved or len(np.unique(pixels[inliers[:, 0]].round(), axis=0)) < LEAST_INLIERS:
        return None
    agreeing = places[inliers[:, 0]], pixels[inliers[:, 0]], k, None
    _, turn, shift = cv2.solvePnP(*agreeing, flags=cv2.SOLVEPNP_SQPNP)  # which, unlike RANSAC's last fit, takes a plane
    turn, shift = cv2.solvePnPRefineLM(*agreeing, turn, shift)
    return np.vstack([np.hstack([cv2.Rodrigues(turn)[0], shift]), (0, 0, 0, 1)])
