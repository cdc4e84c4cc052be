"""What a reconstruction has to pass before it is believed."""

from itertools import pairwise

import numpy as np

from mitd_ros.enrollment.sfm.bundle import adjust, deviations, squared_errors
from mitd_ros.enrollment.sfm.joining import MAX_STEP, MIN_INLIERS
from mitd_ros.enrollment.sfm.model import Model
from mitd_ros.errors import EnrollmentError

ADVICE = "take the photos in order round the object, 10 to 20 degrees apart, sharp, and with the object large in each"
_MAX_DEVIATION = 0.7  # degrees; the true error is about twice this estimate, since neighbouring patches err alike
_MAX_FOCAL_DEVIATION = 0.02  # relative; the depth of the shape errs by about as much
_FOCAL_TOLERANCE = 0.05  # relative; it turns poses by up to a degree, and less refuses focal lengths from EXIF
_MAX_RESIDUAL = 0.6  # pixels RMS; errors spread evenly up to the limit for outliers would give 0.85
_SAME_SIDE = 12.0  # degrees round the object within which two views must have points in common


class CalibrationMismatchError(EnrollmentError):
    """The photos contradict the given focal length. They may still be joined without it."""


def residual(model: Model) -> float:
    """RMS reprojection error, in pixels of the working copies."""
    return float(np.sqrt(squared_errors(*model.bundle(np.flatnonzero(model.placed))).mean()))


def uncertain_views(model: Model) -> np.ndarray:
    """Those whose rotation against the best supported view is poorly fixed, or that few points support."""
    support, free = np.diag(model.shared()), model.joined.copy()
    free[support.argmax()] = False
    degrees, _ = deviations(*model.bundle(np.flatnonzero(model.placed)), free, model.free_focal)
    return np.flatnonzero(model.joined & ((support < MIN_INLIERS) | ~(degrees < _MAX_DEVIATION)))


def meets_across_gap(model: Model, forward: np.ndarray, backward: np.ndarray) -> bool:
    """Whether the views joined backward from the first end near where those joined forward stopped.

    If not, the last photo only looked like the first.
    """
    last, first, joined = forward.max(), backward.min(), np.flatnonzero(model.joined)
    usual = np.median([model.degrees_from(model.poses[a])[b] for a, b in pairwise(joined)])
    return bool(model.degrees_from(model.poses[last])[first] < MAX_STEP + usual * max(first - last - 1, 0))


def check_model(model: Model) -> None:
    """Raise if the model as a whole cannot be trusted."""
    if not model.joined[0] or model.joined.sum() < 3:
        raise EnrollmentError(f"the photos do not fix the object's shape; start at a side with print, and {ADVICE}")
    _check_focal(model)
    if residual(model) > _MAX_RESIDUAL:
        raise EnrollmentError("the photos do not fit one rigid shape; check the calibration, and do not zoom")
    shared = model.shared()
    for view in np.flatnonzero(model.joined):
        strangers = np.flatnonzero((model.degrees_from(model.poses[view]) < _SAME_SIDE) & (shared[view] == 0))
        if len(strangers):
            raise EnrollmentError(
                f"photos {view + 1} and {strangers[0] + 1} come out on the same side but do not match; {ADVICE}"
            )


def _check_focal(model: Model) -> None:
    """A wrong focal length bends the shape and hardly raises the residual, so a given one is estimated too."""
    bundle, seen = model.bundle(np.flatnonzero(model.placed))
    free = model.joined & (np.arange(len(model.joined)) > 0)
    bundle, _ = adjust(bundle, seen, free, free_focal=True, iterations=10)
    ratio, deviation = bundle.k[0, 0] / model.k[0, 0], deviations(bundle, seen, free, True)[1]
    if model.free_focal and not deviation < _MAX_FOCAL_DEVIATION:
        raise EnrollmentError("the photos do not fix the focal length; give a calibration, or add photos from above")
    if not model.free_focal and abs(np.log(ratio)) > _FOCAL_TOLERANCE + 3 * deviation:
        raise CalibrationMismatchError(
            f"the photos show a focal length {ratio:.2f} times that of the calibration; "
            "calibrate at this zoom and image size, or give no calibration"
        )
