"""Compiles or loads every kernel of the lock, so that no locked frame waits for that."""

from functools import cache

from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.verifier import Verifier
from mitd_ros.recognition.warm_up import noise_pattern
from mitd_ros.settings import Settings
from mitd_ros.tracking.lock.box_tracker import BoxTracker
from mitd_ros.tracking.step import Step
from mitd_ros.vision.appearance.flow import flow_between, registered
from mitd_ros.vision.appearance.window import Window
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.simd.rehearsal import rehearse

_BOX = Box(45.5, 45.5, 32.0, 32.0)


def follow_a_pattern() -> None:
    frame, settings = UndistortedFrame(noise_pattern()), Settings()
    step = Step(frame, 0, 1, False, settings, Verifier(settings.min_score), Stopwatch())
    BoxTracker(frame, _BOX.corners, "", 0, 0).update(step)


def _move_a_pattern() -> None:
    """The part that a following comes to last, for another core."""
    window = Window(noise_pattern(), _BOX)
    mask = window.grey / 255
    flow_between(window, mask, _BOX, (0.0, 0.0), window, _BOX)
    registered(window, mask, _BOX, window, _BOX)


@cache
def warm_up_lock() -> None:
    rehearse(follow_a_pattern, _move_a_pattern)
