"""Places anywhere in a frame that could be the object, from a small copy in which it is a few pixels wide."""

import cv2
import numpy as np

from mitd_ros.tracking.lock.key_views import KeyView
from mitd_ros.vision.appearance.colours import ColourModel
from mitd_ros.vision.appearance.window import resampled
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.image.pyramid import to_grey

_OBJECT = 10  # pixels along the side of the object in the copy; more is slower and more choosy
_LARGEST = (176, 132)  # a copy that would be larger is of one part of the frame
_LEAST_ZNCC = 0.5  # of a key view, from which MITD is tried; less costs time
_SCALES = (0.6, 1.0, 1.6)


class Survey:
    """Of the whole frame or, if the object is small, of a part: in even turns that round the box, in odd another."""

    def __init__(self, image: np.ndarray, box: Box, turn: int) -> None:
        frame, self._box = np.array(image.shape[1::-1]), box
        self._step = max(min(box.side / _OBJECT, frame.max() / 64), 1)
        size = np.minimum(np.ceil(frame / self._step), _LARGEST)
        slack = np.maximum(frame - size * self._step, 0)
        across, down = (np.ceil(slack / ((size - 2 * _OBJECT).clip(1) * self._step)).astype(int) + 1).tolist()
        self.is_whole = across * down == 1
        sweep, index = divmod(turn // 2, across * down)
        self.visit = turn if self.is_whole else sweep if turn % 2 else turn // 2
        """How many earlier turns were of the same part."""
        part = np.array([index % across / max(across - 1, 1), index // across / max(down - 1, 1)])
        self._origin = slack * part if turn % 2 else np.clip(box[:2] - size * self._step / 2, 0, slack)
        x, y = (self._origin + size * self._step / 2 - 0.5).tolist()
        self._pixels = resampled(image, Box(x, y, *(size * self._step).tolist()), int(size[0]), int(size[1]))

    def by_colour(self, colours: ColourModel, avoided: list[Box], count: int) -> list[Box]:
        """Where the object's colours stand out most from what is around them, best first."""
        own = colours.look_up(self._pixels)[1]
        shape = np.sqrt(np.multiply(self._box[2:], self._box.side)) / self._step  # its proportions may have changed
        sizes = [np.maximum(shape * scale * 0.8, 1).astype(int) | 1 for scale in _SCALES]
        contrasts = [
            (cv2.blur(own, size.tolist()) - cv2.blur(own, (2 * size + 1).tolist())) * scale**0.3
            for size, scale in zip(sizes, _SCALES, strict=True)
        ]
        best, found = np.maximum.reduce(contrasts), []
        for box in avoided:
            self._strike(best, box)
        for _ in range(count):
            _, contrast, _, (x, y) = cv2.minMaxLoc(best)
            if contrast <= 0:
                break
            scale = _SCALES[int(np.argmax([one[y, x] for one in contrasts]))]
            found.append(self._in_frame(np.array([x, y]), shape * scale * self._step))
            self._strike(best, found[-1])
        return found

    def by_looks(self, view: KeyView, scale: float, avoided: list[Box]) -> Box | None:
        """Where a key view, at `scale` times its size, correlates best."""
        size = np.multiply(view.box[2:], scale)
        width, height = np.maximum(size / self._step, 3).round().astype(int).tolist()
        if width > self._pixels.shape[1] or height > self._pixels.shape[0]:
            return None
        grey = to_grey(self._pixels).astype(np.float32)
        scores = cv2.matchTemplate(grey, view.pattern(width, height), cv2.TM_CCOEFF_NORMED)
        middle = np.array([width - 1, height - 1]) / 2
        for box in avoided:
            self._strike(scores, box.moved(*-middle * self._step))
        _, score, _, place = cv2.minMaxLoc(scores)
        return self._in_frame(middle + place, size) if score > _LEAST_ZNCC else None

    def _in_frame(self, place: np.ndarray, size: np.ndarray) -> Box:
        return Box(*(self._origin + (place + 0.5) * self._step - 0.5).tolist(), *size.tolist())

    def _strike(self, scores: np.ndarray, box: Box) -> None:
        corners = (box.scaled(1.3, 1.3).corners[::2] - self._origin) / self._step
        (left, top), (right, bottom) = corners.clip(0).astype(int).tolist()
        scores[top : bottom + 1, left : right + 1] = -1
