"""The sides from which the object has been seen. They find it again, and keep its box from drifting."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.tracking.lock.appearance import Sighting
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.appearance.correlation import CorrelationFilter
from mitd_ros.vision.appearance.flow import registered
from mitd_ros.vision.appearance.layers import thumbnail
from mitd_ros.vision.appearance.window import SIDE, Window
from mitd_ros.vision.geometry.box import Box

_MOST = 32  # a full turn takes about 20
_THUMBNAIL = 8  # pixels a side
_KNOWN = 0.7  # the ZNCC of thumbnails from which a view adds nothing
_SIMILAR = 0.4  # and from which one is worth registering
_SENIORITY = 0.2  # of that ZNCC, by which the first view is preferred to the last, which has drifted most
_REGISTERED = 0.75  # the ZNCC of a view that tells where the box belongs


@dataclass(frozen=True, eq=False)
class KeyView:
    window: Window
    mask: np.ndarray
    """Of the window."""
    box: Box
    filter: CorrelationFilter
    """As it was then."""

    @cached_property
    def _within_box(self) -> tuple[np.ndarray, np.ndarray]:
        """The fine greys, and the mask."""
        x, y, width, height = self.window.local(self.box)
        size = max(round(2 * width), 4), max(round(2 * height), 4)
        grey = cv2.getRectSubPix(self.window.fine, size, (2 * x + SIDE - 0.5, 2 * y + SIDE - 0.5))
        mask = cv2.getRectSubPix(self.mask, (size[0] // 2, size[1] // 2), (x + (SIDE - 1) / 2, y + (SIDE - 1) / 2))
        return grey, cv2.resize(mask, size)

    @cached_property
    def patch(self) -> Patch:
        grey, mask = self._within_box
        template = make_template(grey.astype(np.uint8), (mask > 0.2).view(np.uint8) * 255)
        return ObjectModel("", [Patch(0, template, np.eye(3))]).patches[0]

    def pattern(self, width: int, height: int) -> np.ndarray:
        """float32, with the object's mean grey in place of the background."""
        grey, mask = self._within_box
        mean = np.float32(np.vdot(grey, mask) / (mask.sum() + 1e-6))
        return cv2.resize((grey - mean) * mask, (width, height), interpolation=cv2.INTER_AREA)


class KeyViews:
    def __init__(self, first: Sighting, filter: CorrelationFilter) -> None:
        self._views = [KeyView(first.window, first.segment.mask, first.box, deepcopy(filter))]
        self._thumbnails = _thumbnail(self._views[0])[None]

    @property
    def newest(self) -> KeyView:
        return self._views[-1]

    @property
    def by_promise(self) -> list[KeyView]:
        """The newest, the first, and then the others from new to old."""
        return [self.newest, *self._views[:-1][:1], *self._views[-2:0:-1]]

    def recall(self, seen: Sighting, filter: CorrelationFilter, may_keep: bool) -> Box | None:
        """The box that a key view of this side gives it. If there is none, this may become one."""
        view = KeyView(seen.window, seen.segment.mask, seen.box, filter)
        own = _thumbnail(view)
        likeness = (self._thumbnails @ own).tolist()
        best = max(range(len(likeness)), key=lambda at: likeness[at] - _SENIORITY * at / len(likeness))
        if likeness[best] > _SIMILAR:
            key = self._views[best]
            box, zncc = registered(key.window, key.mask, key.box, seen.window, seen.box)
            if zncc > _REGISTERED:
                return box
        if may_keep and max(likeness) < _KNOWN:
            self._keep(replace(view, filter=deepcopy(filter)), own)
        return None

    def _keep(self, view: KeyView, own: np.ndarray) -> None:
        """When there are too many, the one most like another goes, but never the first."""
        self._views.append(view)
        self._thumbnails = np.vstack([self._thumbnails, own])
        if len(self._views) > _MOST:
            spare = 1 + int(np.triu(self._thumbnails @ self._thumbnails.T, 1).max(1)[1:-1].argmax())
            del self._views[spare]
            self._thumbnails = np.delete(self._thumbnails, spare, axis=0)


def _thumbnail(view: KeyView) -> np.ndarray:
    return thumbnail(view.window.grey, view.mask, view.window.edges(view.box), _THUMBNAIL)
