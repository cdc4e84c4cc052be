"""Comparing a run with an earlier one, frame by frame."""

from collections.abc import Iterator, Sequence

import numpy as np

from mitd_ros.cli.expectations import Expected, ExpectedFrame
from mitd_ros.recognition.detection import Detection

# Well above what another CPU or OpenCV changes, and below what a wrong size, a wrong camera or a flipped pose does.
POSITION_TOLERANCE = 0.02  # of the range
ANGLE_TOLERANCE = 5.0  # degrees
_STAMP_TOLERANCE = 1e-3  # seconds


class Regression:
    """Takes the frames of a run in order. Ids may be numbered differently, as long as each track stays one track."""

    def __init__(self, expected: list[ExpectedFrame], *, tolerance: float, allow_new: bool) -> None:
        self._expected, self._tolerance, self._allow_new = expected, tolerance, allow_new
        self._new_ids: dict[int, int | None] = {}
        self._old_ids: dict[int | None, int] = {}
        self._wrong_stamp = ""
        self.frames = 0
        self.differences: dict[int, list[str]] = {}
        """By frame index, in words."""

    def add(self, stamp: float, detections: Sequence[Detection]) -> None:
        index = self.frames
        self.frames += 1
        if index >= len(self._expected) or self._wrong_stamp:
            return
        expected = self._expected[index]
        if abs(stamp - expected.stamp) > _STAMP_TOLERANCE:
            self._wrong_stamp = f"frame {index} has the stamp {stamp:.3f}, not {expected.stamp:.3f}"
        elif differences := list(self._compare(expected.detections, detections)):
            self.differences[index] = differences

    def mismatch(self) -> str:
        """Why the two runs did not see the same frames; empty if they did."""
        count = f"{self.frames} frames were read, not {len(self._expected)}" * (self.frames != len(self._expected))
        reason = count or self._wrong_stamp
        return reason and f"{reason}; is this the same bag and topic?"

    def _compare(self, expected: Sequence[Expected], found: Sequence[Detection]) -> Iterator[str]:
        pairs = [(_shift(old, new), old, new) for old in expected for new in found if old.name == new.name]
        missing, extra = list(expected), list(found)
        for shift, old, new in sorted(pairs, key=lambda pair: pair[0]):
            if old in missing and new in extra:
                missing.remove(old)
                extra.remove(new)
                if shift > self._tolerance:
                    yield f"{old.name} moved by {shift:.1f} px"
                yield from self._compare_ids(old, new)
                yield from _compare_poses(old, new)
        yield from (f"{old.name} is missing" for old in missing)
        yield from (f"{new.name} is new" for new in extra if not self._allow_new)

    def _compare_ids(self, old: Expected, new: Detection) -> Iterator[str]:
        if old.track_id is None:
            return
        if new.track_id is None:
            yield f"{old.name} has no track id"
        elif self._new_ids.get(old.track_id, new.track_id) != new.track_id:
            yield f"{old.name} changed its id from {self._new_ids[old.track_id]} to {new.track_id}"
        elif self._old_ids.get(new.track_id, old.track_id) != old.track_id:
            yield f"{old.name} took id {new.track_id}, which was another track's"
        self._new_ids[old.track_id], self._old_ids[new.track_id] = new.track_id, old.track_id


def _shift(old: Expected, new: Detection) -> float:
    return float(np.linalg.norm(old.corners - new.corners, axis=1).max())


def _compare_poses(old: Expected, new: Detection) -> Iterator[str]:
    if old.pose is None:
        return
    if new.pose is None:
        yield f"{old.name} has no pose"
        return
    moved = np.linalg.norm(new.pose[:3, 3] - old.pose[:3, 3])
    # From the chord. The trace would magnify the rounding of an edited file, and pass a matrix that is no rotation.
    turned = np.degrees(2 * np.arcsin(min(np.linalg.norm(old.pose[:3, :3] - new.pose[:3, :3]) / 8**0.5, 1.0)))
    if moved > POSITION_TOLERANCE * np.linalg.norm(old.pose[:3, 3]) or turned > ANGLE_TOLERANCE:
        yield f"the pose of {old.name} moved by {moved:.3f} m and {turned:.1f} degrees"
