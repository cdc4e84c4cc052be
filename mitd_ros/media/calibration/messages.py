"""Cameras from sensor_msgs/CameraInfo, of rclpy or from a bag, and which of them is a frame's."""

import math
import operator
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from mitd_ros.errors import MitdError
from mitd_ros.media.calibration.stereo import is_second_of, position_in
from mitd_ros.vision.geometry.camera import Camera

MEMORY = 3.0
"""Seconds for which a second camera counts after its last sign. Some publish their calibration once a second."""
OWN_TOPICS = "give each camera its own topics and frame_id"
_MOST_CAMERAS = 8


def camera_from_message(info: Any, *, rectified: bool, **options: Any) -> Camera:
    """The camera that a message describes. The `options` are those of `Camera.from_info`."""
    return Camera.from_info(
        k=info.k,
        d=info.d,
        p=info.p,
        model=info.distortion_model,
        width=info.width,
        height=info.height,
        binning=(info.binning_x, info.binning_y),
        roi=(info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height),
        rectified=rectified,
        **options,
    )


class _Turns:
    """Tells senders that take turns from one whose value has changed: only they come back to an earlier value."""

    def __init__(self, is_same: Callable[[Any, Any], bool]) -> None:
        self.replaced: deque[tuple[Any, float]] = deque(maxlen=_MOST_CAMERAS)
        self.returned = -math.inf
        self._is_same, self._newest = is_same, None

    def see(self, value: Any, now: float) -> None:
        if self._newest is not None and not self._is_same(value, self._newest):
            if any(now - then < MEMORY and self._is_same(value, old) for old, then in self.replaced):
                self.returned = now
            self.replaced.append((self._newest, now))
        self._newest = value

    def are_taken(self, now: float) -> bool:
        return now - self.returned < MEMORY


@dataclass
class _Sender:
    """What has come under one frame_id."""

    info: Any = None
    camera: Camera | None = None
    fault: str = ""
    turns: _Turns = field(default_factory=lambda: _Turns(Camera.is_near))


class CameraInfos:
    """The messages of one `camera_info` topic, for the images on `topic`. Times are in seconds, on any one clock.

    `info_frame` names a frame_id under which a driver stamps the calibration of images that have another.
    It is None where the user has no such setting.
    """

    def __init__(
        self,
        topic: str,
        *,
        rectified: bool,
        off_centre: bool = False,
        stereo_frame: str = "auto",
        info_frame: str | None = None,
    ) -> None:
        self._topic, self._stereo_frame, self._info_frame = topic, stereo_frame, info_frame and _plain(info_frame)
        self._options = {"rectified": rectified, "off_centre": off_centre}
        self._senders: dict[str, _Sender] = {}
        self._frames = _Turns(operator.eq)

    def add(self, info: Any, now: float) -> None:
        sender = self._senders.pop(name := _plain(info.header.frame_id), None) or _Sender()
        self._senders = dict([*self._senders.items(), (name, sender)][-_MOST_CAMERAS:])
        sender.info = info
        try:
            sender.camera, sender.fault = camera_from_message(info, **self._options), ""
            sender.turns.see(sender.camera, now)
        except MitdError as error:
            sender.camera, sender.fault = None, str(error)

    def preview(self, infos: Iterable[tuple[Any, float]]) -> None:
        """Look ahead at a recording's first messages. Each camera's first often comes just after its first frame."""
        ahead = CameraInfos(self._topic, **self._options)  # type: ignore[arg-type]
        for info, now in islice(infos, _MOST_CAMERAS):
            ahead.add(info, now)
            if (name := _plain(info.header.frame_id)) not in self._senders:
                self.add(info, now)
            turns, found = self._senders[name].turns, ahead._senders[name].turns
            if found.are_taken(now) and turns.returned < 0:
                turns.returned = now

    @property
    def is_calibrated(self) -> bool:
        """Whether any message claims to be a calibration. Drivers without one publish zeros."""
        return any(sender.info.k[0] for sender in self._senders.values())

    def has_several_cameras(self, now: float) -> bool:
        """Whether the images have lately come from more than one frame."""
        return self._frames.are_taken(now)

    def camera_for(self, frame_id: str, shape: Sequence[int], now: float, publishers: int = 1) -> Camera | None:
        """None before the first message. Raises a `MitdError` with the reason if no calibration is surely this frame's.

        `publishers` counts those of `camera_info`, where that is known.
        """
        self._frames.see(frame_id := _plain(frame_id), now)
        if not self._senders:
            return None
        sender = self._sender_of(frame_id, now)
        if sender.camera is None:
            raise MitdError(sender.fault)
        if sender.turns.are_taken(now) or (sender.turns.replaced and publishers > len(self._senders)):
            raise MitdError(f"two cameras publish their calibrations on it; {OWN_TOPICS}")
        camera, info = sender.camera, sender.info
        rectified, stereo_frame = self._options["rectified"], self._stereo_frame
        position = position_in(frame_id, self._topic, info.p, info.r, rectified=rectified, stereo_frame=stereo_frame)
        if position.any():
            camera = camera_from_message(info, position=position, **self._options)
        camera.check(shape)
        return camera

    def _sender_of(self, frame_id: str, now: float) -> _Sender:
        """An empty frame_id contradicts nothing, as long as there is only one camera that it can mean."""
        if frame_id in self._senders:
            return self._senders[frame_id]
        possible = [
            sender
            for name, sender in self._senders.items()
            # A RealSense stamps the right camera's images with its own frame, and their calibration with the left's.
            if not frame_id or name in ("", self._info_frame) or is_second_of(name, frame_id, sender.info.p)
        ]
        if not possible:
            vouching = "" if self._info_frame is None else " or, if it is that, set camera_info_frame"
            raise MitdError(
                f"it is for the frame {', '.join(map(repr, self._senders))}, and the images are of {frame_id!r}; "
                f"use this camera's camera_info{vouching}"
            )
        if len(possible) > 1 or self.has_several_cameras(now):
            raise MitdError(f"there are two cameras, and no frame_id tells whose calibration is whose; {OWN_TOPICS}")
        return possible[0]


def _plain(frame_id: str) -> str:
    return frame_id.lstrip("/")  # as tf2 does
