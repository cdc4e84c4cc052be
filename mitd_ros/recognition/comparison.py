"""An aligned patch beside the frame, pixel by pixel and in colour. Only the pixels under it are touched."""

import math
from functools import cached_property

import cv2
import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.lookalikes import Lookalike
from mitd_ros.vision.alignment.template import CELL
from mitd_ros.vision.difference import occlusion
from mitd_ros.vision.difference.blocks import INNER, MARGIN, blur, mean, reduce, rise
from mitd_ros.vision.difference.chroma import Chroma, compare_chroma
from mitd_ros.vision.difference.contest import Contest, contest
from mitd_ros.vision.difference.displacement import displaced
from mitd_ros.vision.difference.structure import compare_structure
from mitd_ros.vision.difference.tone import compare_tone
from mitd_ros.vision.geometry.homography import area, outline, shrink, whole

_MOST_CELLS = 300  # of the level that is compared; more reads smaller print, and takes longer
_OTHER_GROUND, _OTHER_COLOUR = (0.15, 0.5), (0.7, 1.5)  # from which a block's tone or colour is foreign to the print
_OTHER_TONE, _CLIPPED = (0.5, 1), (225, 250)  # from which its colour is not the print's own
_FOREIGN = (0.15, 0.7)  # the density of foreign blocks from which the ground is another
_PLAIN_WEIGHT = 0.3  # of a plain block beside matched detail, in fitting the white balance
_HALF = np.s_[MARGIN // 2 : -MARGIN // 2, MARGIN // 2 : -MARGIN // 2]


class Comparison:
    """Its maps have one value for each block of the template. See `vision.difference`."""

    def __init__(self, alignment: Alignment, frame: UndistortedFrame) -> None:
        self.alignment, template, level = alignment, alignment.patch.template, alignment.descent.level
        while math.prod(template.levels[level, 1:] // CELL) > _MOST_CELLS:
            level += 1
        self.level = template.level(level)[1:-1, 1:-1]
        self.frame, self._sources = frame, alignment.sources(self.level.shape, MARGIN)
        grey, in_view = frame.sample_grey(self._sources, (abs(area(alignment.corners)) / self.level.size) ** 0.5)
        self.around = grey.astype(np.float32)
        """The frame under the template and a margin."""
        self.structure = compare_structure(self.level, self.around, in_view[INNER])
        self.tone = compare_tone(self.structure, self.around[INNER])
        self.occlusion = occlusion.enclosure(self.structure)
        self.outline = occlusion.outline_edges(self.structure, self.around)
        self.displaced = displaced(self.structure, self.around)

    @cached_property
    def colours(self) -> np.ndarray | None:
        """`around` in BGR at half the size; None unless both the patch and the frame have colour."""
        if self.alignment.patch.colour is None:
            return None
        return self.frame.sample_colour(reduce(self._sources, 2))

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
        around = reduce(self.around, 2) if self.colours is None else self.colours
        inside = (self.level[2::4, 2::4] > 0).astype(np.float32)
        return occlusion.own_colours(self.structure, self.occlusion.matched, inside, around)

    def against(self, rival: Lookalike) -> Contest:
        template, shape, blocks = rival.patch.template, self.level.shape, self.structure.valid.shape
        pixels = self.level.size * abs(area(outline(rival.warp))) / 4
        level = template.level(int(np.abs(np.log(template.levels[:, 1:].prod(1) / pixels)).argmin()))[1:-1, 1:-1]
        onto = whole(shape) @ rival.warp @ np.linalg.inv(whole(level.shape))
        second = cv2.warpPerspective(level, onto, shape[::-1])
        second[cv2.warpPerspective(np.minimum(level, 1) * 255, onto, shape[::-1]) < 255] = 0
        own, colour, colours = self.alignment.patch.colour, rival.patch.colour, None
        if own is not None and colour is not None:
            onto = whole(blocks) @ rival.warp @ np.linalg.inv(whole(blocks))
            colour = cv2.warpPerspective(
                shrink(colour, *blocks[::-1]), onto, blocks[::-1], borderMode=cv2.BORDER_REPLICATE
            )
            colours = (shrink(own, *blocks[::-1]), colour)
        return contest(self.structure, self.same_ground, second, self.chroma, colours)
