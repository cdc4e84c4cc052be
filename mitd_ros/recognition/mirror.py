"""Whether a patch fits the mirror image of the frame better than it fits the frame."""

import cv2
import numpy as np

from mitd_ros.recognition.alignment import Alignment, align
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.geometry.homography import area, shift, transform, whole
from mitd_ros.vision.image.pyramid import gaussian_pyramid
from mitd_ros.vision.image.sampling import pixel_grid
from mitd_ros.vision.retrieval.consensus import hypothesise

_BEYOND_DOUBT = (0.7, 9.0)  # agreement and significance that no mirror image reaches; more costs 1 ms more often
_AROUND = 1.7  # times the patch's size, about what matches of it, since the true outline is not the candidate's
_SIZE, _FEATURES = 200, 200  # of the picture that is searched, in pixels along the side of a square of its area
_TRIES, _LEAST_INLIERS = 2, 3
_SCHEDULE = AlignmentSchedule(28, min_agreement=(0.15, 0.15, 0.1))


def mirror_gain(alignment: Alignment, frame: UndistortedFrame, catalogue: Catalogue) -> float:
    """The significance that a search of the flipped pixels reaches, over that of the alignment."""
    patch, index = alignment.patch, catalogue.index
    is_sure = alignment.descent.agreement > _BEYOND_DOUBT[0] or alignment.similarity.significance > _BEYOND_DOUBT[1]
    if is_sure or index is None or not alignment.cells.matched_detail.any():
        return 0.0
    span = _AROUND * abs(area(alignment.corners)) ** 0.5
    size = min(_SIZE, span)
    shape = (max(round(size / patch.aspect**0.5), 16), max(round(size * patch.aspect**0.5), 16))
    points, matched = alignment.matched_points()
    middle = transform(np.linalg.inv(alignment.warp), (matched @ points / matched.sum())[None])[0]
    flipped = alignment.warp @ shift(*middle) @ np.diag([-_AROUND, _AROUND, 1])
    sources = cv2.perspectiveTransform(pixel_grid(shape), flipped @ np.linalg.inv(whole(shape)))
    image = frame.sample_grey(sources, span / size)[0]
    features = Sift().extract(image, _FEATURES)
    found = hypothesise(features.affine_frames, *index.nearest(features.descriptors), index.entries.postings)
    rows = np.flatnonzero(found.inliers >= _LEAST_INLIERS).tolist()
    starts = [found.warps[row] for row in rows if catalogue.patches.get(int(found.templates[row])) is patch][:_TRIES]
    aligned = (align(patch, gaussian_pyramid(image), start, _SCHEDULE)[0] for start in starts)
    best = max((one.similarity.significance for one in aligned if one), default=0.0)
    return (best + 1) / (alignment.similarity.significance + 1)
