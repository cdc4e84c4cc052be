"""The metres in a recovered shape's unit, from what one region was measured to span."""

import numpy as np

from mitd_ros.enrollment.solids.photos.photo_set import Measure
from mitd_ros.enrollment.solids.photos.reference_face import ReferenceFace
from mitd_ros.errors import EnrollmentError

_MOST_DISAGREEMENT = 1.15  # between the scales from a width and from a height
_FILLED, _OVERFILLED = 0.9, 1.1  # of a tight box's side, what the recovered shape spans at least and at most


def metric_scale(face: ReferenceFace, measure: Measure) -> tuple[float, str]:
    """The scale, and the report's words for what it takes for granted."""
    given = {axis: metres for axis, metres in enumerate((measure.width, measure.height)) if metres}
    scales = np.array([metres / face.size[axis] for axis, metres in given.items()])
    if scales.max() > _MOST_DISAGREEMENT * scales.min():
        raise EnrollmentError(
            f"the object in view {measure.view} is {face.size[0] / face.size[1]:.2f} times as wide as high, not "
            f"{given[0] / given[1]:.2f}; measure what its region spans, or give only one length"
        )
    lengths = " and ".join(f"{metres:.4g} m {('wide', 'high')[axis]}" for axis, metres in given.items())
    words = f"assumes that the region of view {measure.view} is tight, and {lengths} on the object"
    if (filled := face.filled[list(given)].min()) < _FILLED:
        words += (
            f". CHECK THE SIZE: the shape spans only {filled:.0%} of it, which is right only if a plain part is missing"
        )
    elif (filled := face.filled[list(given)].max()) > _OVERFILLED:
        words += f". CHECK THE SIZE: the shape spans {filled:.0%} of the region, and the length was taken for all of it"
    return float(scales.mean()), words
