"""The nearest-neighbour classifier of Wang et al., on any of their four distances."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.vision.alignment.relief import FLAT
from mitd_ros.vision.alignment.tangent import Residual, Steps, align_level
from mitd_ros.vision.geometry.homography import shift, shrink, whole
from mitd_ros.vision.image.pyramid import Pyramid, gaussian_pyramid
from mitd_ros.vision.image.validation import checked

_SIDE = 96  # pixels; every template and crop is resized to this square
_UNMOVED = whole((_SIDE, _SIDE))
# Each level's side, the crop's octave that `align_level` reads for it, and the rim that is left out, since it blurs
# with whatever surrounds the object in a crop.
_LEVELS = ((96, 0, 2), (48, 1, 2), (24, 2, 2), (16, 2, 1))
_AFFINE = 1e15  # a perspective_prior that allows no perspective
_PROBES = np.array([[u, v, 1] for u, v in product(np.linspace(-0.85, 0.85, 7), repeat=2)]).T
_LEAST_SHARE, _AREAS = 0.2, (0.1, 8.0)  # of a warped template: the part in view, and its area against the crop's
_SMALLEST = 4


class _Stage(NamedTuple):
    level: int
    steps: int
    survivors: float = math.inf
    """How many of the best fits go on, for every five templates."""


_PAPER: dict[str, tuple[_Stage, ...]] = {
    "ed": (),
    "td": (_Stage(0, 1),),
    "itd": (_Stage(0, 50),),
    "mitd": (_Stage(3, 30), _Stage(2, 30), _Stage(1, 30), _Stage(0, 30)),
}
_RACE = (_Stage(3, 6, 45), _Stage(3, 10, 15), _Stage(2, 15, 5), _Stage(1, 10, 2), _Stage(0, 5))
_STARTS = np.array(
    [
        _UNMOVED @ shift(x, y) @ np.vstack([cv2.getRotationMatrix2D((0, 0), angle, 0.85), [0, 0, 1]])
        for x, y, angle in product((0, -0.35, 0.35), (0, -0.35, 0.35), (0, -22, 22))
    ]
)
METRICS = tuple(_PAPER)


@dataclass(frozen=True)
class Classification:
    name: str
    distance: float
    """The root mean square difference in grey levels of 255. It is raised where part of the template is out of view."""


class TemplateClassifier:
    """Names the template that is nearest to a crop. Any number of threads may use it.

    Templates and crops are grey, BGR or BGRA arrays of any size, each showing one object about as tightly as the
    others. A template's alpha channel marks the pixels to compare. `metric` is one of:

    - `ed`, the Euclidean distance, which aligns nothing;
    - `td`, the tangent distance: one Gauss-Newton step on an affine warp;
    - `itd`, the iterative tangent distance: steps until the warp settles;
    - `mitd`, the same down a pyramid of four levels. It starts from 27 shifts and turns at the coarsest level and
      follows the best. With `single_start` it starts from the unmoved template only, as the paper does.
    """

    def __init__(
        self, templates: Mapping[str, np.ndarray], metric: str = "mitd", *, single_start: bool = False
    ) -> None:
        if metric not in METRICS:
            raise MitdError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}")
        if not isinstance(templates, Mapping) or not templates:
            raise MitdError("templates must be a dict of at least one name and its image")
        self.metric, self._names = metric, list(templates)
        self._templates = [_template(image, f"the template {name!r}") for name, image in templates.items()]
        races = metric == "mitd" and not single_start
        self._stages = _RACE if races else _PAPER[metric]
        self._starts = _STARTS if races else _UNMOVED[None]

    def classify(self, crop: np.ndarray) -> Classification:
        frame, count = _octaves(_resized(crop, "the crop")), len(self._templates)
        owners, warps = np.arange(count).repeat(len(self._starts)), np.tile(self._starts, (count, 1, 1))
        for stage in self._stages:
            best = _distinct(np.argsort(self._align(owners, warps, frame, stage), kind="stable"), owners, warps)
            best = best[: math.ceil(min(len(best), stage.survivors * max(1, count / 5)))]
            owners, warps = owners[best], warps[best]
        if self._stages:  # a fit that went astray is no nearer than the unmoved template
            owners, warps = np.append(owners, range(count)), np.vstack([warps, np.tile(_UNMOVED, (count, 1, 1))])
        squares = self._align(owners, warps, frame, _Stage(0, 0))
        return Classification(self._names[owners[squares.argmin()]], math.sqrt(squares.min()))

    def _align(self, owners: np.ndarray, warps: np.ndarray, frame: Pyramid, stage: _Stage) -> np.ndarray:
        """Improve each owner's warp in place. Gives their mean squared differences, over their shares in view."""
        steps, hessian = _steps(stage.steps), np.empty((8, 8))
        squares = [
            align_level(self._templates[owner], stage.level, frame, warp, FLAT, steps, hessian)[0]
            for owner, warp in zip(owners.tolist(), warps, strict=True)
        ]
        share = (np.abs(warps[:, :2] @ _PROBES - (_SIDE - 1) / 2).max(1) < _SIDE / 2).mean(1)
        area = (warps[:, 0, 0] * warps[:, 1, 1] - warps[:, 0, 1] * warps[:, 1, 0]) / (_SIDE / 2) ** 2
        plausible = (share > _LEAST_SHARE) & (area > _AREAS[0]) & (area < _AREAS[1])
        return np.where(plausible, np.array(squares) / np.maximum(share, _LEAST_SHARE), np.inf)


def _steps(most: int) -> Steps:
    return Steps(most, 0.05, _AFFINE, Residual.GREY)


def _distinct(order: np.ndarray, owners: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """`order` without the fits that have met an earlier one, to within a few pixels."""
    places = np.column_stack([owners, np.rint(warps[:, :2].reshape(-1, 6) / 6) + 0.0])
    firsts: dict[bytes, int] = {}
    for index in order.tolist():
        firsts.setdefault(places[index].tobytes(), index)
    return np.array(list(firsts.values()))


def _resized(image: np.ndarray, what: str) -> np.ndarray:
    image = checked(image, what)
    if min(image.shape[:2]) < _SMALLEST:
        raise MitdError(f"{what} must be at least {_SMALLEST} pixels a side, not of shape {image.shape}")
    return shrink(image, _SIDE, _SIDE)


def _octaves(image: np.ndarray) -> Pyramid:
    octaves = gaussian_pyramid(image)
    np.maximum(octaves.pixels, 1, out=octaves.pixels)  # 0 marks what is not part of a template
    return octaves


def _template(image: np.ndarray, what: str) -> Pyramid:
    """Each level is what `align_level` would read from the same image as a crop, so that the two are 0 apart."""
    image = _resized(image, what)
    octaves, template = _octaves(image), Pyramid.empty([(side + 2, side + 2) for side, _, _ in _LEVELS], np.uint8)
    template.pixels[:] = 0
    for index, (side, octave, rim) in enumerate(_LEVELS):
        back = _UNMOVED @ np.linalg.inv(whole((side, side))) / 2**octave
        level = cv2.warpAffine(
            octaves.level(octave),
            back[:2],
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        if image.shape[2:] == (4,):
            level[shrink(image[..., 3], side, side) < 128] = 0
        template.level(index)[rim:-rim, rim:-rim] = level[rim - 1 : side + 1 - rim, rim - 1 : side + 1 - rim]
    if align_level(template, 0, octaves, _UNMOVED.copy(), FLAT, _steps(0), np.empty((8, 8)))[0] == math.inf:
        raise MitdError(f"{what} is nearly all transparent; its alpha channel must mark the object")
    return template
