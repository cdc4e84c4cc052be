"""An aligned patch beside the frame, pixel by pixel and in colour. Only the pixels under it are touched."""

from functools import cached_property, lru_cache

import cv2
import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.lookalikes import Lookalike
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.alignment.template import CELL
from mitd_ros.vision.difference import occlusion
from mitd_ros.vision.difference.blocks import BLOCK, INNER, MARGIN, blur, mean, reduce
from mitd_ros.vision.difference.chroma import Chroma, compare_chroma, tint_of
from mitd_ros.vision.difference.contest import Contest, contest
from mitd_ros.vision.difference.displacement import displaced
from mitd_ros.vision.difference.kernels import rise
from mitd_ros.vision.difference.structure import compare_structure
from mitd_ros.vision.difference.tone import compare_tone
from mitd_ros.vision.geometry.homography import area, outline, shrink, whole

_MOST_CELLS = 300  # of the level that is compared; more reads smaller print, and takes longer
_OTHER_GROUND, _OTHER_COLOUR = (0.15, 0.5), (0.7, 1.5)  # from which a block's tone or colour is foreign to the print
_OTHER_TONE, _CLIPPED = (0.5, 1), (225, 250)  # from which its colour is not the print's own
_FOREIGN = (0.15, 0.7)  # the density of foreign blocks from which the ground is another
_PLAIN_WEIGHT = 0.3  # of a plain block beside matched detail, in fitting the white balance
_HALF = np.s_[MARGIN // 2 : -MARGIN // 2, MARGIN // 2 : -MARGIN // 2]


def _level_to_compare(alignment: Alignment) -> np.ndarray:
    template, level = alignment.patch.template, alignment.descent.level
    while (pixels := template.level(level)[1:-1, 1:-1]).size > _MOST_CELLS * CELL**2:
        level += 1
    return pixels


@lru_cache(64)
def _overlay(
    patch: Patch, rival: Patch, warp: tuple[float, ...], shape: tuple[int, ...]
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray] | None]:
    """A rival on a patch's level of this shape, as `contest` takes it. No frame has a part in it, so it is kept."""
    template, to_patch, blocks = rival.template, np.reshape(warp, (3, 3)), (shape[0] // BLOCK, shape[1] // BLOCK)
    pixels = shape[0] * shape[1] * abs(area(outline(to_patch))) / 4
    level = template.level(int(np.abs(np.log(template.levels[:, 1:].prod(1) / pixels)).argmin()))[1:-1, 1:-1]
    onto = whole(shape) @ to_patch @ np.linalg.inv(whole(level.shape))
    second = cv2.warpPerspective(level, onto, shape[::-1])
    second[cv2.warpPerspective(np.minimum(level, 1) * 255, onto, shape[::-1]) < 255] = 0
    if patch.colour is None or rival.colour is None:
        return second, None
    own, other = (shrink(colour, *blocks[::-1]) for colour in (patch.colour, rival.colour))
    onto = whole(blocks) @ to_patch @ np.linalg.inv(whole(blocks))
    other = cv2.warpPerspective(other, onto, blocks[::-1], borderMode=cv2.BORDER_REPLICATE)
    return second, (tint_of(own), tint_of(other))


class Comparison:
    """Its maps have one value for each block of the template. See `vision.difference`."""

    def __init__(self, alignment: Alignment, frame: UndistortedFrame) -> None:
        self.alignment, self.frame, self.level = alignment, frame, _level_to_compare(alignment)
        rows, columns = self.level.shape
        self._sources = alignment.sources((rows // 2, columns // 2), MARGIN // 2)
        grey, in_view = frame.sample_grey(self._sources, (abs(area(alignment.corners)) / self.level.size) ** 0.5, 2)
        self.around = grey.astype(np.float32)
        """The frame under the template and a margin."""
        self.structure = compare_structure(self.level, self.around, in_view[INNER])
        self.tone = compare_tone(self.structure, self.around[INNER])
        self.occlusion = occlusion.enclosure(self.structure)
        self.outline = occlusion.outline_edges(self.structure, self.around)
        self._half = reduce(self.around, 2)
        self.displaced = displaced(self.structure, self._half)

    @cached_property
    def colours(self) -> np.ndarray | None:
        """`around` in BGR at half the size; None unless both the patch and the frame have colour."""
        if self.alignment.patch.colour is None:
            return None
        return self.frame.sample_colour(self._sources)

    @cached_property
    def same_print(self) -> np.ndarray:
        """Where the grey values give no reason to expect other colours."""
        tone, unspoilt = self.tone, (1 - self.structure.mismatch) * self.structure.valid
        return unspoilt * (1 - rise(np.abs(tone.mean), *_OTHER_TONE)) * (1 - rise(tone.brightness, *_CLIPPED))

    @cached_property
    def chroma(self) -> Chroma | None:
        if self.colours is None or (colour := self.alignment.patch.colour) is None:
            return None
        weights = self.same_print * (self.structure.inliers + _PLAIN_WEIGHT * self.occlusion.between) + 1e-7
        return compare_chroma(shrink(colour, *weights.shape[::-1]), reduce(self.colours[_HALF], 2), weights)

    @cached_property
    def foreign(self) -> np.ndarray:
        """Where another ground tone or colour shows another material: cover, glare, a sticker or another picture."""
        foreign = rise(self.tone.ground - mean(self.tone.ground, self.structure.inliers), *_OTHER_GROUND)
        if self.chroma:
            foreign = np.maximum(foreign, rise(self.chroma.distance, *_OTHER_COLOUR) * self.structure.valid)
        return blur(foreign, 0.8)

    @cached_property
    def same_ground(self) -> np.ndarray:
        return 1 - rise(self.foreign, *_FOREIGN)

    @cached_property
    def own_colours(self) -> np.ndarray:
        around = self._half if self.colours is None else self.colours
        inside = (self.level[2::4, 2::4] > 0).astype(np.float32)
        return occlusion.own_colours(self.structure, self.occlusion.matched, inside, around)

    def against(self, rival: Lookalike) -> Contest:
        second, tints = _overlay(self.alignment.patch, rival.patch, tuple(rival.warp.flat), self.level.shape)
        return contest(self.structure, self.same_ground, second, self.chroma, tints)
