"""The reconstruction as it grows: poses, tracks and their points."""

import numpy as np

from mitd_ros.enrollment.sfm.bundle import Bundle, Observations, adjust, squared_errors
from mitd_ros.enrollment.sfm.geometry import camera_centres, degrees_between, in_camera, project, triangulate
from mitd_ros.enrollment.sfm.patches import Patches, cut
from mitd_ros.enrollment.sfm.photos import Disc, Photo

MAX_ERROR = 1.2
"""Pixels of reprojection error in an observation that is kept. More keeps patches that slide along an outline."""
MOST_TRACKS_A_VIEW = 600
"""New ones. Time grows in proportion, and accuracy hardly."""
_MIN_PARALLAX = 3.0  # degrees; less gives points sooner, with worse depths
_BALL = 2.5  # object radii within which points are used: the table helps, and the room need not move with the object


class Model:
    """A track is a patch of the view in which it was born. Every observation aligns that patch, so none drifts."""

    def __init__(self, photos: list[Photo], k: np.ndarray, free_focal: bool) -> None:
        views, room = len(photos), len(photos) * MOST_TRACKS_A_VIEW
        self.photos, self.k, self.free_focal = photos, k, free_focal
        self.poses, self.joined = np.tile(np.eye(4), (views, 1, 1)), np.zeros(views, bool)
        self.centre, self.radius = np.zeros(3), 1.0  # of a ball that about holds the object
        self.count = 0
        self.patches = Patches(*(np.zeros((room, *a.shape[1:]), a.dtype) for a in cut(np.empty(0), np.empty((0, 2)))))
        self.births, self.points, self.placed = np.zeros(room, int), np.zeros((room, 3)), np.zeros(room, bool)
        self.warps = np.zeros((views, room, 2, 3), np.float32)  # from each patch to each view
        self.weights = np.zeros((views, room), np.float32)  # inverse variances of position; 0 where not seen
        self.pixels = self.warps[..., 2]

    def add_tracks(self, view: int, pixels: np.ndarray, patches: Patches, weight: float) -> None:
        new = slice(self.count, self.count + len(pixels))
        self.patches.samples[new], self.patches.inverse_hessians[new] = patches
        self.warps[view, new, :, :2], self.pixels[view, new] = np.eye(2), pixels
        self.births[new], self.weights[view, new], self.count = view, weight, new.stop

    def keep(self, tracks: np.ndarray) -> None:
        """Forget all other tracks, and number these anew. For use before any is placed."""
        self.count = len(tracks)
        for array in (*self.patches, self.births, self.warps.swapaxes(0, 1), self.weights.T):
            array[: self.count] = array[tracks]
        self.weights[:, self.count :] = 0

    def seen_in(self, view: int) -> np.ndarray:
        return np.flatnonzero(self.weights[view])

    def placed_in(self, view: int) -> np.ndarray:
        return np.flatnonzero((self.weights[view] > 0) & self.placed)

    def shared(self) -> np.ndarray:
        """(views, views): the number of points that both see."""
        seen = (self.weights[:, self.placed] > 0).astype(np.float32)
        return seen @ seen.T

    def disc(self, view: int) -> Disc:
        depth = max(in_camera(self.poses[view], self.centre)[2], self.radius)
        return Disc(project(self.k, self.poses[view], self.centre), self.radius * self.k[0, 0] / depth)

    def directions(self) -> np.ndarray:
        """From the object to each camera."""
        return camera_centres(self.poses) - self.centre

    def degrees_from(self, pose: np.ndarray) -> np.ndarray:
        """How far round the object each view is from a pose. Infinite for those not joined."""
        return np.where(self.joined, degrees_between(self.directions(), camera_centres(pose) - self.centre), np.inf)

    def degrees_apart(self, pose: np.ndarray, other: np.ndarray) -> float:
        """Round the object."""
        return float(degrees_between(camera_centres(pose) - self.centre, camera_centres(other) - self.centre))

    def errors(self, view: int, tracks: np.ndarray) -> np.ndarray:
        return np.linalg.norm(
            project(self.k, self.poses[view], self.points[tracks]) - self.pixels[view, tracks], axis=1
        )

    def place_points(self, view: int) -> None:
        """Triangulate the tracks of a view that have no point yet."""
        tracks = np.flatnonzero((self.weights[view] > 0) & ~self.placed)
        tracks = tracks[np.count_nonzero(self.weights[:, tracks], axis=0) > 1]
        views = np.flatnonzero(self.weights[:, tracks].any(1) & self.joined)
        pixels, seen = self.pixels[np.ix_(views, tracks)], self.weights[np.ix_(views, tracks)] > 0
        points, parallax = triangulate(self.k, self.poses[views], pixels, seen)
        errors = np.linalg.norm(project(self.k, self.poses[views, None], points) - pixels, axis=2)
        fits = ~(seen & (errors > MAX_ERROR)).any(0)
        good = fits & (parallax > _MIN_PARALLAX) & (np.linalg.norm(points - self.centre, axis=1) < _BALL * self.radius)
        self.points[tracks[good]], self.placed[tracks[good]] = points[good], True
        self._restart(tracks[~good & (parallax > _MIN_PARALLAX)])

    def bundle(self, tracks: np.ndarray) -> tuple[Bundle, Observations]:
        seen = Observations.of(self.pixels[:, tracks], self.weights[:, tracks])
        return Bundle(self.k, self.poses, self.points[tracks]), seen

    def refine(self, iterations: int, views: np.ndarray | None = None, sigmas: float = 2.0) -> None:
        """Adjust the given views and their points, or else everything."""
        free = self.joined.copy() if views is None else np.isin(np.arange(len(self.joined)), views)
        tracks = np.flatnonzero(self.placed & self.weights[free].any(0))
        free[0], free_focal = False, self.free_focal and views is None
        bundle, _ = adjust(*self.bundle(tracks), free, free_focal=free_focal, iterations=iterations, sigmas=sigmas)
        self.k, self.poses, self.points[tracks] = bundle

    def prune(self, tracks: np.ndarray | None = None, least_views: int = 2) -> None:
        """Drop the observations that do not fit, and the points that are left with too few."""
        tracks = np.flatnonzero(self.placed) if tracks is None else tracks
        bundle, seen = self.bundle(tracks)
        bad = ~(squared_errors(bundle, seen) < MAX_ERROR**2)
        self.weights[seen.views[bad], tracks[seen.points[bad]]] = 0
        self.placed[tracks[np.count_nonzero(self.weights[:, tracks], axis=0) < least_views]] = False

    def remove(self, views: np.ndarray) -> None:
        self.joined[views], self.weights[views] = False, 0
        self.prune()

    def _restart(self, tracks: np.ndarray) -> None:
        """Keep only the observation in which each was born."""
        own = self.weights[self.births[tracks], tracks]
        self.weights[:, tracks] = 0
        self.weights[self.births[tracks], tracks] = own
