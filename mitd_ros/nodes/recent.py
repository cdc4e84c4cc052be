"""The last few seconds of frames, for a box that was drawn in one of them."""

from collections import deque

from builtin_interfaces.msg import Time

from mitd_ros.errors import MitdError
from mitd_ros.nodes.images import ImageMessage, seconds

Recent = tuple[ImageMessage, float]
"""A frame and the tracker's stamp for it."""
_FRAMES = 150
_BYTES = 128 << 20


class RecentFrames:
    def __init__(self) -> None:
        self._frames: deque[Recent] = deque()
        self._bytes = 0

    def add(self, message: ImageMessage, stamp: float) -> None:
        self._frames.append((message, stamp))
        self._bytes += len(message.data)
        while len(self._frames) > _FRAMES or (self._bytes > _BYTES and len(self._frames) > 1):
            self._bytes -= len(self._frames.popleft()[0].data)

    def after(self, stamp: float) -> list[Recent]:
        return [frame for frame in self._frames if frame[1] > stamp]

    def since(self, stamp: Time) -> list[Recent]:
        """The frame with that stamp, or for zero the newest, and all after it."""
        frames = list(self._frames)
        if not frames:
            raise MitdError("no frame has been processed yet")
        for index in reversed(range(len(frames))):
            if stamp in (Time(), frames[index][0].header.stamp):
                return frames[index:]
        kept = "{:.3f} to {:.3f}".format(*(seconds(frames[end][0].header.stamp) for end in (0, -1)))
        raise MitdError(f"no recent frame has the stamp {seconds(stamp):.3f} (kept: {kept}); send zero for the newest")
