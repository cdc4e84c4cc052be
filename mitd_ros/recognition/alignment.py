"""A patch, aligned with a frame by MITD and compared with it. Whether that is good enough is for the verifier."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mitd_ros.recognition.model import Patch
from mitd_ros.vision.alignment.mitd import AlignmentSchedule, Descent, align_coarse_to_fine
from mitd_ros.vision.alignment.relief import FLAT, PARALLAX_UNIT, Relief
from mitd_ros.vision.alignment.similarity import Cells, Similarity, measure_similarity
from mitd_ros.vision.geometry.homography import area, outline, shift, transform, whole
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.image.sampling import pixel_grid

TEXTURED, BOLD = 3, 8
"""The contrast, in grey levels, from which a cell has more than noise; and from which blur does not erase it."""
OUTLIER_ZNCC = 0.4
"""A cell below this shows something else. More takes blur for occlusion; less takes chance for a match."""
_SAME_TURN = 0.25  # radians
_NEAREST = 0.05  # of the range, at which a point behind the camera is drawn
_SIGNIFICANCE = 0.03  # what a unit of it is worth in agreement
_NO_ROOM, _RANGE_DOUBT = 0.8, 0.4  # of a solid's thickness; and what a difference of range counts beside one across
FROM_NEARBY = AlignmentSchedule(100, min_agreement=(0.1, 0.1, 0.09))
"""For a start that is known to be close, and so is pursued even if most of the patch is hidden."""
_AS_WELL = 0.03  # of agreement
_SAME_OUTLINE = 0.06  # of a patch's size
_HIDDEN_ZNCC, _LITTLE = 0.3, 0.05  # a patch is whole if no more than this share of its bold cells is below that


@dataclass(frozen=True, eq=False)
class Alignment:
    patch: Patch
    warp: np.ndarray
    """(3, 3), from the patch's unit coordinates to the undistorted frame."""
    descent: Descent
    cells: Cells
    similarity: Similarity
    relief: Relief = FLAT
    pose: np.ndarray | None = None
    """Of a solid, (4, 4) from object to camera. Its `warp` is that of the plane at the keyframe's depth."""

    @cached_property
    def corners(self) -> np.ndarray:
        return outline(self.warp)

    @cached_property
    def silhouette(self) -> np.ndarray:
        """(n, 2): a solid's outermost points in the frame, and then its middle."""
        model = self.patch.model
        assert self.pose is not None and model.body
        points = (np.vstack([model.body.hull, model.middle]) @ self.pose[:3, :3].T + self.pose[:3, 3]) @ self.relief.k.T
        return points[:, :2] / np.maximum(points[:, 2:], _NEAREST * points[-1, 2])

    @property
    def merit(self) -> float:
        """For choosing between alignments of the same pixels. Each pose of a solid has an area of its own, so the
        share that agrees would favour the one that shows least."""
        return self.descent.agreement + (self.pose is not None) * _SIGNIFICANCE * self.similarity.significance

    @property
    def is_whole(self) -> bool:
        """Whether the frame shows nearly all of the patch's detail."""
        bold = self.cells.template_contrast > BOLD
        return np.count_nonzero(self.cells.zncc[bold] < _HIDDEN_ZNCC) <= _LITTLE * np.count_nonzero(bold)

    def coincides(self, other: "Alignment") -> bool:
        """Whether the two have nearly the same outline, or the same pose of one solid."""
        if self.pose is not None and other.pose is not None and self.patch.model is other.patch.model:
            return self.is_at(other) and bool(
                np.vdot(self.pose[:3, :3], other.pose[:3, :3]) > 1 + 2 * math.cos(_SAME_TURN)
            )
        return float(np.abs(self.corners - other.corners).mean()) < _SAME_OUTLINE * abs(area(self.corners)) ** 0.5

    def is_at(self, other: "Alignment") -> bool:
        """Whether two poses of one solid leave no room for two copies."""
        if self.pose is None or other.pose is None or (model := self.patch.model) is not other.patch.model:
            return False
        here, there = (pose[:3, :3] @ model.middle + pose[:3, 3] for pose in (self.pose, other.pose))
        aside, along = math.dist(here, there * here[2] / there[2]), abs(here[2] - there[2])
        return bool(max(aside, along * _RANGE_DOUBT) < _NO_ROOM * np.ptp(model.bounds, axis=0).min())

    @property
    def parallaxes(self) -> np.ndarray:
        """Of a solid, for each pixel of the level that was compared."""
        return Pyramid(self.relief.parallaxes, self.patch.template.levels).level(self.descent.level)[1:-1, 1:-1]

    def sources(self, shape: tuple[int, ...], margin: int = 0) -> np.ndarray:
        """(rows, columns, 2) float32: the frame's point for each pixel of a picture of the patch and a margin."""
        warp = self.warp.dot(cv2.invert(whole(shape))[1]).dot(shift(-margin, -margin))
        grid = pixel_grid((shape[0] + 2 * margin, shape[1] + 2 * margin))
        if self.pose is None:
            return cv2.perspectiveTransform(grid, warp)
        parallax = cv2.resize(self.parallaxes.astype(np.float32), (shape[1], shape[0]))
        parallax = cv2.copyMakeBorder(parallax, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
        mapped = cv2.transform(
            cv2.merge([grid, parallax]), np.insert(warp, 2, self.relief.epipole / PARALLAX_UNIT, axis=1)
        )
        return cv2.convertPointsFromHomogeneous(mapped.reshape(-1, 3)).reshape(grid.shape)

    def explains(self, points: np.ndarray) -> np.ndarray:
        """Which frame points lie on a part of the patch that the frame confirms."""
        column, row = np.rint(transform(self._to_cells, points).clip(-1, 1e4)).astype(int).T + 1
        rows, columns = self._inliers.shape
        return self._inliers[np.minimum(row, rows - 1), np.minimum(column, columns - 1)]

    def matched_points(self) -> tuple[np.ndarray, np.ndarray]:
        """The frame points at which detail matches, and how well each does."""
        matched = self.cells.matched_detail
        row, column = np.nonzero(matched)
        to_frame = self.warp @ np.linalg.inv(whole(matched.shape))
        return transform(to_frame, np.column_stack([column, row])), matched[row, column]

    @cached_property
    def _to_cells(self) -> np.ndarray:
        return whole(self.cells.zncc.shape) @ cv2.invert(self.warp)[1]

    @cached_property
    def _inliers(self) -> np.ndarray:
        """With a rim of False."""
        textured = (self.cells.template_contrast > TEXTURED).astype(np.float32)
        inliers = np.zeros((len(textured) + 2, textured.shape[1] + 2), bool)
        inliers[1:-1, 1:-1] = cv2.blur((self.cells.zncc - OUTLIER_ZNCC) * textured, (3, 3)) > 0
        return inliers


def align(
    patch: Patch,
    pixels: Pyramid,
    start: np.ndarray,
    schedule: AlignmentSchedule,
    origin: tuple[int, int] = (0, 0),
    relief: Relief = FLAT,
    like: Alignment | None = None,
) -> tuple[Alignment | None, int]:
    """The alignment, or None if MITD gave up; and the number of cells that were compared.

    `pixels` may be a crop of the frame that begins at `origin`. `start` is then a warp onto the crop.
    If it agrees just as well as the earlier alignment `like`, it takes over that one's cells and similarity.
    """
    warp = start / start.item(8)
    descent = align_coarse_to_fine(patch.template, pixels, warp, schedule, relief)
    if not descent.converged:
        return None, descent.work
    if like and like.descent.level == descent.level and abs(like.descent.agreement - descent.agreement) < _AS_WELL:
        cells, similarity = like.cells, like.similarity
    else:
        cells, similarity = measure_similarity(patch.template, descent.level, pixels, warp, relief)
    warp = shift(*origin).dot(warp) if any(origin) else warp
    return Alignment(patch, warp, descent, cells, similarity), descent.work + 2 * cells.zncc.size
