"""The body of a standing object: the part between its two straight sides, warped so that they are vertical."""

from dataclasses import dataclass

import cv2
import numpy as np

SIDE_TOLERANCE = 1.0  # pixels off a side's line; more bears rougher outlines, but blurs the shoulders
MIN_STRAIGHT = 0.3  # of the height, for each side; less admits squatter boxes, and round things
MAX_LEAN = 0.25  # a side's run over its rise; more admits steeper views, and the slope of a roof or a neck


@dataclass(frozen=True, eq=False)
class Body:
    """A picture warped so that the object's sides are its first and last columns."""

    image: np.ndarray
    """(rows, columns, channels), float32."""
    mask: np.ndarray
    """(rows, columns), boolean."""
    homography: np.ndarray
    """(3, 3), from these pixels to the picture's."""

    def straightness(self, top: float, bottom: float) -> float:
        """The share of the rows between `top` and `bottom` in which the silhouette reaches both sides."""
        rows = self.mask[max(int(top), 0) : max(int(bottom), 0)]
        return float((rows[:, 3] & rows[:, -4]).sum() / max(len(rows), 1))


def rectify_body(image: np.ndarray, mask: np.ndarray) -> Body | None:
    """The body of the object in `mask`, or None if it has no two straight, upright sides."""
    rows = np.flatnonzero(mask.any(axis=1))
    left = _fit_side(rows, mask[rows].argmax(axis=1))
    right = _fit_side(rows, mask.shape[1] - 1 - mask[rows, ::-1].argmax(axis=1))
    if left is None or right is None:
        return None
    top, bottom = rows[0] - 2, rows[-1] + 2
    ends = ((left, top), (right, top), (right, bottom), (left, bottom))
    corners = np.array([(np.polyval(side, y), y) for side, y in ends], np.float32)
    widths = corners[[1, 2], 0] - corners[[0, 3], 0]
    if widths.min() < 8:
        return None
    width, height = round(float(widths.mean())), int(bottom - top)
    upright = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    homography = cv2.getPerspectiveTransform(upright, corners)
    size, flags = (width + 1, height + 1), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    pixels = cv2.warpPerspective(image.astype("f4"), homography, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpPerspective(mask.astype("f4"), homography, size, flags=flags)
    return Body(np.atleast_3d(pixels), cover >= 0.5, homography)


def _fit_side(y: np.ndarray, x: np.ndarray) -> np.ndarray | None:
    """Slope and offset of the line x(y) that most of a side follows, by MSAC over evenly spaced pairs."""
    if len(y) < 16:
        return None
    first, second = np.linspace(0, len(y) - 1, 16).astype(int)[np.array(np.triu_indices(16, 3))]
    slopes = np.clip((x[second] - x[first]) / (y[second] - y[first]), -MAX_LEAN, MAX_LEAN)
    errors = np.abs(x[first, None] + slopes[:, None] * (y - y[first, None]) - x)
    inliers = errors[np.minimum(errors, 1.5 * SIDE_TOLERANCE).sum(axis=1).argmin()] <= SIDE_TOLERANCE
    return np.polyfit(y[inliers], x[inliers], 1) if inliers.mean() >= MIN_STRAIGHT else None
