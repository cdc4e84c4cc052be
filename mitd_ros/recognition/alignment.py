"""A patch, aligned with a frame by MITD and compared with it. Whether that is good enough is for the verifier."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mitd_ros.recognition.model import Patch
from mitd_ros.vision.alignment.comparison import Cells, Similarity, measure_similarity
from mitd_ros.vision.alignment.mitd import AlignmentSchedule, Descent, align_coarse_to_fine
from mitd_ros.vision.geometry.homography import area, outline, shift, transform, whole
from mitd_ros.vision.image.pyramid import Pyramid

TEXTURED, BOLD = 3, 8
"""The contrast, in grey levels, from which a cell has more than noise; and from which blur does not erase it."""
OUTLIER_ZNCC = 0.4
"""A cell below this shows something else. More takes blur for occlusion; less takes chance for a match."""
FROM_NEARBY = AlignmentSchedule(100, min_agreement=(0.1, 0.1, 0.09))
"""For a start that is known to be close, and so is pursued even if most of the patch is hidden."""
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

    @cached_property
    def corners(self) -> np.ndarray:
        return outline(self.warp)

    @property
    def is_whole(self) -> bool:
        """Whether the frame shows nearly all of the patch's detail."""
        bold = self.cells.template_contrast > BOLD
        return np.count_nonzero(self.cells.zncc[bold] < _HIDDEN_ZNCC) <= _LITTLE * np.count_nonzero(bold)

    def coincides(self, other: "Alignment") -> bool:
        """Whether the two have nearly the same outline."""
        return float(np.abs(self.corners - other.corners).mean()) < _SAME_OUTLINE * abs(area(self.corners)) ** 0.5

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
    patch: Patch, pixels: Pyramid, start: np.ndarray, schedule: AlignmentSchedule, origin: tuple[int, int] = (0, 0)
) -> tuple[Alignment | None, int]:
    """The alignment, or None if MITD gave up; and the number of cells that were compared.

    `pixels` may be a crop of the frame that begins at `origin`. `start` is then a warp onto the crop.
    """
    warp = start / start.item(8)
    descent = align_coarse_to_fine(patch.template, pixels, warp, schedule)
    if not descent.converged:
        return None, descent.work
    cells, similarity = measure_similarity(patch.template, descent.level, pixels, warp)
    warp = shift(*origin).dot(warp) if any(origin) else warp
    return Alignment(patch, warp, descent, cells, similarity), descent.work + 2 * cells.zncc.size
