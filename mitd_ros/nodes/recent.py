"""The last few seconds of frames, for a box that was drawn in one of them."""

from collections import deque

from builtin_interfaces.msg import Time

from mitd_ros.errors import MitdError
from mitd_ros.nodes.images import ImageMessage, seconds

_FRAMES = 150
_BYTES = 128 << 20


class RecentFrames:
    def __init__(self) -> None:
        self._frames: deque[tuple[ImageMessage, float]] = deque()
        self._bytes = 0

    def add(self, message: ImageMessage, stamp: float) -> None:
        self._frames.append((message, stamp))
        self._bytes += len(message.data)
        while len(self._frames) > _FRAMES or (self._bytes > _BYTES and len(self._frames) > 1):
            self._bytes -= len(self._frames.popleft()[0].data)

    def since(self, stamp: Time) -> list[tuple[ImageMessage, float]]:
        """The frame with that stamp, or for zero the newest, and all after it, each with the tracker's stamp."""
        frames = list(self._frames)
        if not frames:
            raise MitdError("no frame has been processed yet")
        for index in reversed(range(len(frames))):
            if stamp in (Time(), frames[index][0].header.stamp):
                return frames[index:]
        kept = "{:.3f} to {:.3f}".format(*(seconds(frames[end][0].header.stamp) for end in (0, -1)))
        raise MitdError(f"no recent frame has the stamp {seconds(stamp):.3f} (kept: {kept}); send zero for the newest")
