"""Names for the TF frames of detections."""

from collections.abc import Collection, Sequence
from itertools import count

from mitd_ros.library.file_names import frame_name
from mitd_ros.recognition.detection import Detection


class FrameNames:
    """PREFIX/tea for the first copy of a target, then PREFIX/tea/2 and so on.

    A track keeps its frame for as long as it keeps its id and its name. Ids themselves would make a poor name:
    nobody can know one in advance, and a TF listener never forgets a frame.
    """

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix.strip("/")
        self._by_track: dict[int, str] = {}
        self._targets: dict[int, str] = {}

    def assign(self, detections: Sequence[Detection], ids: Collection[int]) -> list[str]:
        """One name a detection, empty where it has no pose. Those of the tracks in `ids` stay reserved."""
        targets = self._targets | {one.track_id: one.name for one in detections if one.track_id is not None}
        self._by_track = {
            track: frame
            for track, frame in self._by_track.items()
            if track in ids and targets[track] == self._targets[track]
        }
        self._targets = {track: name for track, name in targets.items() if track in ids}
        frames: list[str] = []
        for detection in detections:
            if detection.pose is None:
                frames.append("")
            elif detection.track_id is None:
                frames.append(self._free(detection.name, frames))
            else:
                frame = self._by_track.get(detection.track_id) or self._free(detection.name, self._by_track.values())
                frames.append(self._by_track.setdefault(detection.track_id, frame))
        return frames

    def _free(self, name: str, taken: Collection[str]) -> str:
        first = f"{self._prefix}/{frame_name(name)}"
        names = (first if copy == 1 else f"{first}/{copy}" for copy in count(1))
        return next(frame for frame in names if frame not in taken)
