"""Names for the TF frames of detections."""

from collections.abc import Sequence
from itertools import count

from mitd_ros.library.names import frame_name
from mitd_ros.pipeline.detection import Detection


class FrameNames:
    """PREFIX/tea for the first copy of a target, then PREFIX/tea/2 and so on.

    A track keeps its frame for as long as it keeps its id. Track ids themselves would make a poor name: nobody can
    know one in advance, and a TF listener never forgets a frame.
    """

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix.strip("/")
        self._tracks: dict[tuple[str, int], tuple[str, float]] = {}
        """The frame and last stamp of each track."""

    def assign(self, detections: Sequence[Detection], stamp: float, memory: float) -> list[str]:
        """One name a detection, empty where it has no pose. A lost track's is kept for `memory` seconds."""
        keys = [(d.name, -1 - index if d.track_id is None else d.track_id) for index, d in enumerate(detections)]
        present = set(keys)
        self._tracks = {
            key: (frame, seen)
            for key, (frame, seen) in self._tracks.items()
            if key in present or (key[1] >= 0 and 0 <= stamp - seen <= memory)
        }
        frames = []
        for key, detection in zip(keys, detections, strict=True):
            frame = self._tracks[key][0] if key in self._tracks else ""
            if detection.pose is not None:
                frame = frame or self._free(detection.name)
            if frame:
                self._tracks[key] = frame, stamp
            frames.append("" if detection.pose is None else frame)
        return frames

    def _free(self, name: str) -> str:
        first, taken = f"{self._prefix}/{frame_name(name)}", {frame for frame, _ in self._tracks.values()}
        names = (first if copy == 1 else f"{first}/{copy}" for copy in count(1))
        return next(frame for frame in names if frame not in taken)
