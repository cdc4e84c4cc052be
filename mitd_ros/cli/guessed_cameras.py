"""The camera of photos that come with no calibration."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from mitd_ros.cli.console import tell
from mitd_ros.enrollment.sfm import CalibrationMismatchError
from mitd_ros.media.files import exif_camera
from mitd_ros.vision.geometry.camera import Camera

T = TypeVar("T")


def common_exif_camera(pictures: Iterable[Path]) -> Camera | None:
    """If all agree on one."""
    cameras = set(map(exif_camera, pictures))
    return cameras.pop() if len(cameras) == 1 else None


def with_guessed_camera(
    enroll: Callable[[Camera | None], T], guess: Camera | None, note: Callable[[str], None] = tell
) -> T:
    if guess:
        try:
            return enroll(guess)
        except CalibrationMismatchError:
            note("the photos contradict the focal length in their EXIF data, so it is estimated instead")
    return enroll(None)
