"""From a fit on the canvas to a detection in the frame, with its bearing and pose."""

from typing import Literal

import numpy as np

from mitd_ros.pipeline.canvas import Canvas
from mitd_ros.pipeline.confirmation import Fit
from mitd_ros.pipeline.detection import Detection
from mitd_ros.pipeline.pose_filter import PoseChooser
from mitd_ros.vision.geometry import SQUARE, warp_onto
from mitd_ros.vision.pose import planar_poses

_RESIDUAL = 6.0  # neighbouring pixels share their errors, so a fit knows less than its normal matrix claims
_FLOOR = 0.03  # pixels of error in each corner that no amount of texture averages away
_CORNER_TANGENTS = np.array(
    [[[u, v, 1, 0, 0, 0, -u * u, -u * v], [0, 0, 0, u, v, 1, -u * v, -v * v]] for u, v in SQUARE]
)


def corner_covariance(fit: Fit) -> np.ndarray:
    """(8, 8), of the corners' x and y on the canvas."""
    warp = fit.warp
    slopes = (warp[:2, :2] - fit.corners[:, :, None] * warp[2, :2]) / (SQUARE @ warp[2, :2] + warp[2, 2])[:, None, None]
    tangents = (slopes @ _CORNER_TANGENTS).reshape(8, 8)
    return _RESIDUAL * tangents @ np.linalg.solve(fit.information, tangents.T) + _FLOOR**2 * np.eye(8)


def report(
    fit: Fit,
    canvas: Canvas,
    chooser: PoseChooser | None = None,
    stamp: float = 0.0,
    track_id: int | None = None,
    state: Literal["acquired", "held"] | None = None,
) -> Detection:
    """Through a distorting lens no homography is exact; the one given takes the four corners to their places."""
    side, lens, warp, corners, centre = fit.side, canvas.lens, fit.warp, fit.corners.copy(), fit.warp[:2, 2].copy()
    bearing = pose = None
    if lens:
        bearing = lens.ray(centre)
        if side.size and (poses := planar_poses(corners, corner_covariance(fit), side.size, lens.k)):
            pose = (chooser or PoseChooser()).choose(poses, stamp)
        if lens.distorted:
            corners, centre = lens.to_frame(corners), lens.to_frame(centre[None])[0]
            warp = warp_onto(corners)
    homography = warp @ side.from_view
    return Detection(
        name=side.name,
        score=fit.score,
        distance=fit.distance,
        view=side.view,
        homography=homography / (homography[2, 2] or 1),
        corners=corners,
        centre=centre,
        track_id=track_id,
        state=state,
        bearing=bearing,
        size=side.size,
        pose=pose.matrix if pose else None,
        covariance=pose.covariance if pose else None,
    )
