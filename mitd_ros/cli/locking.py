"""The options with which `detect` and `replay` follow one target, or whatever is in a box."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from mitd_ros.cli import options
from mitd_ros.errors import MitdError

if TYPE_CHECKING:
    from mitd_ros.media.frame import Frame
    from mitd_ros.tracking.tracker import Tracker


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("lock")
    group.add_argument("--lock", metavar="NAME", help="report only this target; with --lock-box, the name to report")
    box = "follow what is in this box, or within four corners, with no enrolment"
    group.add_argument("--lock-box", type=_box, metavar="X,Y,W,H", help=box)
    frame = "the frame that the box was drawn in, from 0 (default: the first)"
    group.add_argument("--lock-frame", type=options.whole, metavar="N", help=frame)


def _box(text: str) -> list[float]:
    if (numbers := options.region(text)) is None:
        raise argparse.ArgumentTypeError("a lock needs a box, X,Y,WIDTH,HEIGHT, or four corners")
    return numbers


def is_asked_for(arguments: argparse.Namespace) -> bool:
    """Also refuses options that do not go together."""
    if arguments.lock_frame is not None and arguments.lock_box is None:
        raise MitdError("--lock-frame names the frame of a box; give --lock-box too")
    is_locked = arguments.lock is not None or arguments.lock_box is not None
    if is_locked and arguments.track is False:
        raise MitdError("a lock follows its object from frame to frame, so it cannot go with --no-track")
    return is_locked


class BoxOption:
    """Locks a tracker anew in each sequence, at the frame of the box."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        numbers = arguments.lock_box
        self._box = numbers if len(numbers) == 4 else list(zip(numbers[::2], numbers[1::2], strict=True))
        self.name: str = "box" if arguments.lock is None else arguments.lock
        self.frame: int = arguments.lock_frame or 0

    def apply(self, tracker: Tracker, frame: Frame, index: int) -> None:
        if index == 0:
            tracker.unlock()
        if index == self.frame:
            tracker.lock_box(frame.in_colour(), self._box, self.name, frame.camera)
