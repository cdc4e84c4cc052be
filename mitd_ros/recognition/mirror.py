"""Whether the mirror image of a patch fits the frame better than the patch does."""

import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.vision.alignment.mitd import AlignmentSchedule, align_coarse_to_fine
from mitd_ros.vision.geometry.homography import shift, transform
from mitd_ros.vision.image.pyramid import Pyramid

_AXES = 12  # directions of the axis of symmetry; fewer are faster, and leave MITD too far to go
_BEYOND_DOUBT = 0.75  # agreement; more costs time, and a mirror image that has as much can be told by its print
_GLANCE = AlignmentSchedule(14, 14, (0.2, 0.2, 0.2))
_FLIP = np.diag([-1.0, 1.0, 1.0])
_REFLECTIONS = [
    np.array([[-np.cos(angle), np.sin(angle), 0], [np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    for angle in np.arange(_AXES) * 2 * np.pi / _AXES
]


def mirror_gain(alignment: Alignment, pixels: Pyramid) -> float:
    """The agreement of the flipped template over that of the alignment; 0 if it fits nowhere.

    A mirror image matches where the print is symmetric, so the axis passes through the middle of the matched detail.
    """
    if alignment.descent.agreement > _BEYOND_DOUBT or not alignment.cells.matched_detail.any():
        return 0.0
    template, (points, weights) = alignment.patch.template, alignment.matched_points()
    flipped = Pyramid(np.zeros_like(template.pixels), template.levels)
    for level in range(alignment.descent.level, len(template.levels)):
        flipped.level(level)[:] = template.level(level)[:, ::-1]
    middle = transform(np.linalg.inv(alignment.warp), (weights @ points / weights.sum())[None])[0]
    centred = np.diag([alignment.patch.aspect, 1, 1]) @ shift(*-middle)
    starts = alignment.warp @ np.linalg.inv(centred) @ _REFLECTIONS @ centred @ _FLIP
    starts /= starts[:, 2:, 2:]
    best = max(starts, key=lambda start: align_coarse_to_fine(flipped, pixels, start, _GLANCE).agreement)
    descent = align_coarse_to_fine(flipped, pixels, best, _GLANCE._replace(last_cells=alignment.cells.zncc.size))
    return descent.converged * descent.agreement / (alignment.descent.agreement + 0.02)
