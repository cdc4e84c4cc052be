"""A box that is drawn in a clip's first frame, followed beside OpenCV's CSRT.

Held: the answer's upright box and the true one share half of their union. Aimed: its centre is in the true one.
Astray: they share under a tenth, or the object is away.
The engines take turns on each frame, each on one thread. Times are of the processor.

python benchmarks/locks.py [--folder DIR]
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import lock_clips
import numpy as np
import packs
from contenders import following
from harness import command, count, in_turns, print_machine, print_table, run, time_columns, use_one_thread
from lock_clips import Shot
from packs import Box

from mitd_ros import Tracker

Follower = Callable[[np.ndarray], Box | None]
Starters = dict[str, Callable[[np.ndarray, Box], Follower]]


def mitd(first: np.ndarray, box: Box) -> Follower:
    tracker = Tracker()
    tracker.lock_box(first, box)
    follow = following(tracker)
    return lambda image: next((cv2.boundingRect(np.int32(found.corners + 0.5)) for found in follow(image)), None)


def csrt(first: np.ndarray, box: Box) -> Follower:
    tracker = cv2.TrackerCSRT.create()
    tracker.init(first, box)

    def follow(image: np.ndarray) -> Box | None:
        is_found, found = tracker.update(image)
        return found if is_found else None

    return follow


def judge(answer: Box | None, truth: Box | None, is_hidden: bool) -> tuple[bool, bool, bool]:
    """Held, aimed and astray."""
    if answer is None or truth is None:
        return False, False, answer is not None
    (starts, sides), in_view = np.reshape([answer, truth], (2, 2, 2)).swapaxes(0, 1), not is_hidden
    shared = ((starts + sides).min(0) - starts.max(0)).clip(0).prod()
    share = shared / (sides.prod(1).sum() - shared)
    is_aimed = (np.abs(np.subtract(*(starts + sides / 2))) <= sides[1] / 2).all()
    return in_view and share > 0.5, in_view and is_aimed, share < 0.1 and (in_view or not shared)


def rows(label: str, shots: Iterable[Shot], starters: Starters) -> Iterator[dict[str, Any]]:
    shots, truths = iter(shots), []
    first = next(shots)

    def images() -> Iterator[np.ndarray]:
        for shot in shots:
            truths.append((shot.box, shot.is_hidden))
            yield shot.image

    runs = in_turns({name: start(first.image, first.box) for name, start in starters.items()}, images())
    shown = sum(box is not None and not is_hidden for box, is_hidden in truths)
    for name, one in runs.items():
        held, aimed, astray = np.sum([judge(box, *truth) for box, truth in zip(one.answers, truths, strict=True)], 0)
        counts = {"Held": f"{held} of {shown}", "Aimed": aimed, "Astray": f"{astray} of {len(truths)}"}
        yield {"Clip": label, "Engine": name, **counts, **time_columns(one.times, runs["mitd"].times)}


def main() -> None:
    use_one_thread()
    parser, events = command(__doc__), lock_clips.EVENTS
    parser.add_argument("--folder", type=Path, metavar="DIR", help=f"your own clips: {lock_clips.LAYOUT}")
    parser.add_argument("--frames", type=count, help="to follow in each clip (default: all)")
    parser.add_argument("--rows", nargs="+", choices=events, default=events, help="of rendered clips (default: all)")
    arguments = parser.parse_args()
    if arguments.folder:
        clips = lock_clips.read_folder(arguments.folder)
    else:
        clips = {
            f"{name}, {event}": lock_clips.rendered(event, mesh, 2 * events.index(event) + number)
            for event in arguments.rows
            for number, (name, mesh) in enumerate(packs.meshes().items())
        }
    print_machine()
    starters: Starters = {"mitd": mitd}
    if hasattr(cv2, "TrackerCSRT"):
        starters["csrt"] = csrt
    else:
        print("This OpenCV has no CSRT, so the lock runs alone. CSRT is in opencv-contrib-python-headless.")
    end = arguments.frames and arguments.frames + 1
    print_table(row for label, shots in clips.items() for row in rows(label, islice(shots, end), starters))


if __name__ == "__main__":
    run(main)
