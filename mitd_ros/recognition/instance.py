"""One physical object in one frame."""

from dataclasses import dataclass

import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.recognition.verifier import Candidate
from mitd_ros.vision.geometry.homography import overlap

_SEAM = 0.06  # of a patch's size: the gap across which two patches of an object still touch


@dataclass(frozen=True, eq=False)
class Instance:
    """The accepted candidates that show it. The first gives its outline and its pose."""

    candidates: list[Candidate]

    @property
    def lead(self) -> Candidate:
        return self.candidates[0]

    @property
    def model(self) -> ObjectModel:
        return self.lead.alignment.patch.model

    @property
    def corners(self) -> np.ndarray:
        return self.lead.alignment.corners


def _grown(corners: np.ndarray) -> np.ndarray:
    return corners + _SEAM * (corners - corners.mean(0))


def are_faces_of_one(first: Alignment, second: Alignment) -> bool:
    """Whether two different patches of one model lie as they would on one object."""
    is_pair = first.patch.model is second.patch.model and first.patch is not second.patch
    return is_pair and overlap(_grown(first.corners), _grown(second.corners)) > 0
