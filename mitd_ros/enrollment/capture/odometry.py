"""A rough live pose of an object of unknown shape, from corners that optical flow carries from frame to frame.

The object is about the unit ball. Its axes are those of the camera in the first frame.
"""

import cv2
import numpy as np

from mitd_ros.enrollment.capture.window import adjust_window, in_cameras, reversed_if_better
from mitd_ros.vision.geometry.homography import SQUARE, resizing, shrink, side_lengths, transform

_WORKING_RADIUS = 140  # pixels of the object's half length; more costs time
_MOST_POINTS, _FEWEST_POINTS = 220, 10
_SPACING = 10  # pixels between new corners
_CROWDED = 6  # pixels; corners that close in so far are on a side that is turning away, and slide
_CHANGED = 4  # mean grey levels by which the surroundings of a new corner differ from the last key frame
_SPREAD = (3, 97)  # percentiles of the corners that bound the side in view
_MARGIN = 0.6  # radii round the corners that are followed, within which the next side appears
_CORNER_QUALITY = 0.004  # of the strongest; more leaves a plain side bare beside a busy background
_FLOW_WINDOW, _FLOW_LEVELS = (13, 13), 3
_ROUND_TRIP = 0.7  # pixels by which flow there and back may miss
_MOVED = 2.0  # pixels from its birth, before which a corner may be background at rest
_OUTLIER = 2.0  # pixels
_KEY_SHIFT = 0.07  # radii that the corners move between key frames: about 5 degrees
_KEY_LOSS = 0.75  # of the corners at the last key frame, below which more are needed
_WINDOW = 8  # key frames; fewer confuse a turn with relief
_REACH = 1.8  # radii from the centre, beyond which a point is the room's
_BULGE = 0.4  # radii by which the middle of a side is guessed to stand out; it settles which way the object turns
_BEHIND = 0.6  # radii from the side in view to the centre
_SLACK = 0.8  # radii by which the centre may be off before the corners pull it back


class Odometry:
    def __init__(self, grey: np.ndarray, corners: np.ndarray, k: np.ndarray) -> None:
        zoom = min(1.0, 2 * _WORKING_RADIUS / max(side_lengths(corners)))
        self._shape, self._size = grey.shape, (max(round(grey.shape[1] * zoom), 1), max(round(grey.shape[0] * zoom), 1))
        self._zoom = resizing(grey.shape, self._size[::-1])
        self._k, self._grey, corners = self._zoom @ k, self._shrunk(grey), transform(self._zoom, corners)
        pose = np.eye(4)
        pose[:3, 3] = np.linalg.solve(self._k, [*corners.mean(0), 1])
        pose[:3, 3] *= 2 * self._k[0, 0] / max(side_lengths(corners)) + _BEHIND
        self._poses = np.stack([pose, pose])
        self._pixels: np.ndarray = np.empty((2, 0, 2), np.float32)  # in the key frames and, last, in the newest frame
        self._points, self._guesses, self._rays = np.empty((3, 0, 3))
        self._births: np.ndarray = np.empty((0, 2))
        self._moved: np.ndarray = np.empty(0, bool)
        self._count_at_key = 0
        self._key_grey = self._grey
        self._add_corners(corners, np.ones(self._grey.shape, bool), pose[2, 3] - _BEHIND)

    @property
    def rotation(self) -> np.ndarray:
        """(3, 3), object to camera."""
        return self._poses[-1, :3, :3].copy()

    @property
    def direction(self) -> np.ndarray:
        """The unit vector from the object to the camera."""
        towards = -self._seen_centre() @ self.rotation
        return towards / np.linalg.norm(towards)

    @property
    def outline(self) -> np.ndarray:
        """(4, 2) in the frame: the box round the corners that are followed."""
        pixels = self._pixels[-1, self._moved] if self._moved.sum() >= _FEWEST_POINTS else self._pixels[-1]
        low, high = pixels.min(0) - _SPACING, pixels.max(0) + _SPACING
        return transform(np.linalg.inv(self._zoom), low + (SQUARE + 1) / 2 * (high - low))

    def step(self, grey: np.ndarray) -> bool:
        """Whether the object was followed into this frame. If not, the next is compared with the last that was."""
        if grey.shape != self._shape or len(self._points) < _FEWEST_POINTS:
            return False
        grey = self._shrunk(grey)
        pixels, arrived = self._flow(grey)
        is_moving = self._moved.sum() >= _FEWEST_POINTS
        if (arrived & self._moved if is_moving else arrived).sum() < _FEWEST_POINTS:
            return False
        moved = arrived & (self._moved | (np.linalg.norm(pixels - self._births, axis=1) > _MOVED))
        if moved.sum() >= _FEWEST_POINTS:
            inliers = self._locate(pixels, moved)
            if inliers is None:
                return False
            arrived[moved] = inliers
        self._grey, self._pixels[-1], self._moved = grey, pixels, moved
        self._keep(arrived)
        if self._moved.sum() >= _FEWEST_POINTS:
            self._renew()
        return len(self._points) >= _FEWEST_POINTS

    def _shrunk(self, grey: np.ndarray) -> np.ndarray:
        return shrink(grey, *self._size)

    def _normalised(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self._k[:2, 2]) / np.diag(self._k)[:2]

    def _seen_centre(self) -> np.ndarray:
        return self._poses[-1, :3, 3].copy()

    def _flow(self, grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the corners went, and which of them flow back to where they were."""
        before = np.ascontiguousarray(self._pixels[-1])
        after, found = _lucas_kanade(self._grey, grey, before)
        back, returned = _lucas_kanade(grey, self._grey, after)
        return after, found & returned & (np.linalg.norm(back - before, axis=1) < _ROUND_TRIP)

    def _locate(self, pixels: np.ndarray, used: np.ndarray) -> np.ndarray | None:
        """Adjust the window, and give the inliers among `used`. With too few, nothing changes."""
        observed = self._normalised(np.concatenate([self._pixels[:-1], pixels[None]])[:, used])
        poses = self._poses.copy()
        shift = np.median(pixels[used] - self._pixels[-1, used], axis=0)
        poses[-1, :2, 3] += shift / self._k[0, 0] * (self._seen_centre()[2] - _BEHIND)
        poses, points, errors = adjust_window(
            poses, self._points[used], observed, self._guesses[used], self._rays[used], self._k[0, 0]
        )
        inliers = (errors < _OUTLIER) & (np.linalg.norm(points, axis=1) < _REACH)
        if inliers.sum() < _FEWEST_POINTS:
            return None
        self._poses, self._points[used] = poses, points
        return inliers

    def _keep(self, chosen: np.ndarray) -> None:
        self._pixels, self._births, self._moved = self._pixels[:, chosen], self._births[chosen], self._moved[chosen]
        self._points, self._guesses, self._rays = self._points[chosen], self._guesses[chosen], self._rays[chosen]

    def _renew(self) -> None:
        """Make this a key frame if the object has moved on: drop what stayed at rest, and start new corners."""
        radius = self._k[0, 0] / max(self._seen_centre()[2] - _BEHIND, _BEHIND)
        shift = np.median(np.linalg.norm(self._pixels[-1] - self._pixels[-2], axis=1)[self._moved])
        if shift < _KEY_SHIFT * radius and self._moved.sum() > _KEY_LOSS * self._count_at_key:
            return
        at_rest = np.linalg.norm(self._pixels[-1] - self._pixels[-2], axis=1) < _ROUND_TRIP
        self._keep(self._moved & ~at_rest if shift > 2 * _MOVED else self._moved)
        self._check_relief()
        self._thin_out()
        self._count_at_key = len(self._points)
        self._poses = np.concatenate([self._poses, self._poses[-1:]])[-_WINDOW - 1 :]
        self._pixels = np.concatenate([self._pixels, self._pixels[-1:]])[-_WINDOW - 1 :]
        low, high = np.percentile(self._pixels[-1], _SPREAD, axis=0)
        depth = float(np.median(in_cameras(self._poses[-1:], self._points)[0, :, 2]))
        astray = np.append(self._normalised((low + high) / 2), 1) * (depth + _BEHIND) - self._seen_centre()
        self._move_origin(astray @ self.rotation * max(1 - _SLACK / max(float(np.linalg.norm(astray)), 1e-9), 0))
        reach = np.minimum((high - low) / 2 + _MARGIN * radius, (1 + _MARGIN) * radius)
        self._add_corners((low + high) / 2 + reach * SQUARE, self._changed(), depth)

    def _changed(self) -> np.ndarray:
        """Where this key frame differs from the last, beyond a change of exposure."""
        before, self._key_grey = self._key_grey, self._grey
        before = cv2.convertScaleAbs(before, alpha=self._grey.mean() / max(before.mean(), 1))
        changed = cv2.blur(cv2.absdiff(before, self._grey), _FLOW_WINDOW) > _CHANGED
        return cv2.erode(changed.view(np.uint8), np.ones(_FLOW_WINDOW, np.uint8)) > 0

    def _check_relief(self) -> None:
        observed, focal = self._normalised(self._pixels), self._k[0, 0]
        if better := reversed_if_better(self._poses, self._points, observed, self._rays, focal):
            centre = self._seen_centre()
            (self._poses, self._points), self._guesses = better, better[1].copy()
            self._move_origin((centre - self._seen_centre()) @ self.rotation)

    def _move_origin(self, origin: np.ndarray) -> None:
        self._poses[:, :3, 3] += self._poses[:, :3, :3] @ origin
        self._points, self._guesses = self._points - origin, self._guesses - origin

    def _thin_out(self) -> None:
        """Of corners that crowd each other, the youngest stays."""
        crowded = np.linalg.norm(self._pixels[-1, :, None] - self._pixels[-1], axis=2) < _CROWDED
        if (alone := np.triu(crowded, 1).sum(1) == 0).sum() >= 2 * _FEWEST_POINTS:
            self._keep(alone)

    def _add_corners(self, region: np.ndarray, allowed: np.ndarray, depth: float) -> None:
        """Within the region of the newest key frame, on a bulge at about this depth."""
        free = np.zeros(self._grey.shape, np.uint8)
        cv2.fillConvexPoly(free, np.rint(region).astype(np.int32), (1,))
        free &= allowed
        for x, y in np.rint(self._pixels[-1]).astype(int).tolist():
            cv2.circle(free, (x, y), _SPACING, (0,), cv2.FILLED)
        left, top, width, height = cv2.boundingRect(free)
        crop, wanted = np.s_[top : top + height, left : left + width], _MOST_POINTS - len(self._points)
        if not width or wanted < 1:
            return
        found = cv2.goodFeaturesToTrack(
            self._grey[crop], wanted, _CORNER_QUALITY, _SPACING, mask=free[crop], blockSize=5
        )
        if found is None:
            return
        pixels = found[:, 0] + np.array([left, top], np.float32)
        rays = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(self._k).T
        aside = (((pixels - region.mean(0)) * depth / self._k[0, 0]) ** 2).sum(1, keepdims=True)
        points = (rays * (depth + _BULGE * (aside.clip(0, 1) - 0.5)) - self._poses[-1, :3, 3]) @ self.rotation
        history = np.full((len(self._poses), len(pixels), 2), np.nan, np.float32)
        history[-2:] = pixels
        self._pixels, self._births = np.concatenate([self._pixels, history], 1), np.vstack([self._births, pixels])
        self._points, self._guesses = np.vstack([self._points, points]), np.vstack([self._guesses, points])
        self._rays = np.vstack([self._rays, rays / np.linalg.norm(rays, axis=1, keepdims=True) @ self.rotation])
        self._moved = np.concatenate([self._moved, np.zeros(len(pixels), bool)])


def _lucas_kanade(source: np.ndarray, target: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    moved, status, _ = cv2.calcOpticalFlowPyrLK(
        source, target, pixels, pixels.copy(), winSize=_FLOW_WINDOW, maxLevel=_FLOW_LEVELS
    )
    return moved, status.ravel() > 0
