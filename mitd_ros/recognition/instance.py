"""One physical object in one frame."""

from dataclasses import dataclass

import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.vision.geometry.homography import area, overlap, transform

_SEAM = 0.06  # of a patch's size: the gap across which two faces still touch
_SAME_SURFACE = 0.2  # the overlap from which two patches show one surface from two sides
_STRETCH, _RECESSION = 0.18, 0.12  # differences from which two planes fold; less merges copies in an uneven row
_HINGE = 0.2  # by how much two faces may differ along their shared edge; more merges copies in a heap


@dataclass(frozen=True, eq=False)
class Instance:
    """The accepted candidates that show it, best first."""

    candidates: list[Candidate]

    @property
    def lead(self) -> Candidate:
        """The one that gives its outline and its pose: the best that is placed on the object, if any is."""
        for one in self.candidates:
            if one.alignment.patch.placement or one.alignment.patch.keyframe:
                return one
        return self.candidates[0]

    @property
    def model(self) -> ObjectModel:
        return self.candidates[0].alignment.patch.model

    @property
    def corners(self) -> np.ndarray:
        return self.lead.alignment.corners


def _grown(corners: np.ndarray) -> np.ndarray:
    return corners + _SEAM * (corners - corners.mean(0))


def _plane_at(alignment: Alignment, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At a frame point: the (2, 2) Jacobian from the patch's true proportions, and the gradient of its log depth."""
    warp, back = alignment.warp, np.linalg.inv(alignment.warp)
    jacobian = (warp[:2, :2] - np.outer(point, warp[2, :2])) / (warp[2] @ [*transform(back, point[None])[0], 1])
    return jacobian / (alignment.patch.aspect, 1), back[2, :2] / (back[2] @ [*point, 1])


def are_faces_of_one(first: Alignment, second: Alignment) -> bool:
    """Whether two alignments of one model meet in a fold, as the faces of a box do. Copies in a row lie in a plane."""
    if first.pose is not None and second.pose is not None:
        return False
    if first.patch.model is not second.patch.model or not overlap(_grown(first.corners), _grown(second.corners)):
        return False
    if overlap(first.corners, second.corners) > _SAME_SURFACE:
        return first.patch is not second.patch
    sizes = [abs(area(one.corners)) ** 0.5 for one in (first, second)]
    seam = np.average([first.corners.mean(0), second.corners.mean(0)], axis=0, weights=sizes[::-1])
    (one, recedes), (other, recedes_too) = _plane_at(first, seam), _plane_at(second, seam)
    longer, shorter = np.linalg.svd(np.linalg.solve(one, other), compute_uv=False)
    folds = np.log(longer / shorter) > _STRETCH or np.linalg.norm(recedes - recedes_too) * max(sizes) > _RECESSION
    if first.patch is not second.patch:
        return bool(folds)
    return bool(folds and np.linalg.svd(one - other, compute_uv=False)[1] < _HINGE * np.linalg.norm(one, 2))
