"""The classifiers that the experiments of Wang et al. compare, and the warps that they are tried on."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from mitd_ros import TemplateClassifier
from mitd_ros.vision.geometry.homography import shrink
from mitd_ros.vision.image.pyramid import to_grey

SIDE = 100
BORDERS = {"replicate": cv2.BORDER_REPLICATE, "black": cv2.BORDER_CONSTANT}
_CONTROL_POINTS = np.array([[0, 0], [SIDE - 1, 0], [(SIDE - 1) / 2, SIDE - 1]], np.float32)


def thumbnail(image: np.ndarray) -> np.ndarray:
    return shrink(to_grey(image), SIDE, SIDE)


def classifiers(templates: Mapping[str, np.ndarray]) -> dict[str, TemplateClassifier]:
    return {
        **{metric.upper(): TemplateClassifier(templates, metric) for metric in ("ed", "td", "itd")},
        "MITD, single start": TemplateClassifier(templates, single_start=True),
        "MITD": TemplateClassifier(templates),
    }


def warped(image: np.ndarray, sigma: float, rng: np.random.Generator, border: str = "replicate") -> np.ndarray:
    """Under the affine warp that moves three control points by Gaussian noise, after Baker and Matthews."""
    warp = cv2.getAffineTransform(_CONTROL_POINTS, (_CONTROL_POINTS + rng.normal(0, sigma, (3, 2))).astype(np.float32))
    return cv2.warpAffine(image, warp, (SIDE, SIDE), borderMode=BORDERS[border])


def rates(compared: Mapping[str, TemplateClassifier], crops: Sequence[tuple[str, np.ndarray]]) -> dict[str, float]:
    """The percentage of named crops that each classifier gets right."""
    return {
        label: 100 * sum(classifier.classify(crop).name == name for name, crop in crops) / len(crops)
        for label, classifier in compared.items()
    }
