"""Choosing the views to enrol from pictures and recordings."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

import mitd_ros
from mitd_ros.cli.all_round import sharpness
from mitd_ros.cli.console import counted, progress, tell
from mitd_ros.enrollment.undistortion import undistorted
from mitd_ros.errors import MitdError
from mitd_ros.limits import MAX_VIEWS
from mitd_ros.media.frame import Frame, Source

RECORDING_VIEWS = 5  # the most that the useful-features paper trains on
Region = np.ndarray | None


def as_regions(marks: list[list[float] | None]) -> list[Region]:
    return [None if mark is None else np.reshape(mark, (4, 2) if len(mark) == 8 else 4) for mark in marks]


def is_followed(sources: list[Source], regions: list[Region], indices: list[int]) -> bool:
    """Whether one region marks the first frame of a lone recording."""
    if not sources[0].is_sequence or indices or not regions or regions[0] is None:
        return False
    if len(sources) > 1 or len(regions) > 1:
        raise MitdError("say with --frame which frame of the video or bag each --region marks")
    return True


def gather_frames(sources: list[Source], regions: list[Region], indices: list[int]) -> tuple[list[Frame], list[Region]]:
    """Views, and a region for each. `regions` belong to the first views; `indices` choose frames of a recording."""
    if indices and sum(source.is_sequence for source in sources) != 1:
        raise MitdError("--frame needs exactly one video or bag among the sources")
    count = sum(len(indices) or RECORDING_VIEWS if source.is_sequence else len(source.files) for source in sources)
    if count > MAX_VIEWS:
        raise MitdError(f"that makes {count} views, and the limit is {MAX_VIEWS}; for a target a picture, use --each")
    frames = [frame for source in sources for frame in _frames(source, indices)]
    if len(regions) > len(frames):
        raise MitdError(f"there are {len(regions)} regions for {counted(len(frames), 'view')}")
    if [frame.label for frame in frames] != [str(source.path) for source in sources]:
        tell("views: " + ", ".join(frame.label for frame in frames))
    return frames, regions + [None] * (len(frames) - len(regions))


def under_one_camera(frames: list[Frame], regions: list[Region]) -> tuple[list[Frame], list[Region]]:
    """Views of several cameras, such as a photo and a bag's frames, each lose their own lens, and then have none."""
    first = frames[0].camera
    if all(frame.camera is first or (first and frame.camera and frame.camera.is_near(first)) for frame in frames):
        return frames, regions
    views = [undistorted(frame.image, region, frame.camera) for frame, region in zip(frames, regions, strict=True)]
    frames = [replace(frame, image=image, camera=None) for frame, (image, _) in zip(frames, views, strict=True)]
    return frames, [region for _, region in views]


def _frames(source: Source, indices: list[int]) -> list[Frame]:
    frames = progress(source, source.path.name, "frame", source.count)
    if not source.is_sequence:
        chosen = list(frames)
    elif indices:
        chosen = _at(frames, indices, source.path)
    else:
        claimed = source.count or 1
        chosen = _sharpest(frames, claimed)
        if source.count and abs(source.count - claimed) > 0.1 * claimed:  # as for a trimmed video
            chosen = _sharpest(progress(source, source.path.name, "frame", source.count), source.count)
    _tell_problems(source)
    return chosen


def _tell_problems(source: Source) -> None:
    for problem in source.problems:
        tell(f"warning: {problem}")


def _at(frames: Iterable[Frame], indices: list[int], path: Path) -> list[Frame]:
    chosen = {}
    for index, frame in enumerate(frames):
        if index in indices:
            chosen[index] = frame
        if index == max(indices):
            return [chosen[index] for index in indices]
    raise MitdError(f"{path} has no frame {max(indices)}; its last is {index}")


def _sharpest(frames: Iterable[Frame], count: int) -> list[Frame]:
    """The sharpest frame of each of `RECORDING_VIEWS` equal stretches."""
    best: dict[int, tuple[float, Frame]] = {}
    for index, frame in enumerate(frames):
        stretch = min(index * RECORDING_VIEWS // count, RECORDING_VIEWS - 1)
        score = sharpness(frame.image)
        if stretch not in best or score > best[stretch][0]:
            best[stretch] = score, frame
    return [frame for _, frame in best.values()]


def follow(source: Source, region: Region) -> tuple[list[np.ndarray], list[Region]]:
    """The first frame with its region, and the views that `Capture` keeps while it follows the object from there."""
    frames = iter(progress(source, source.path.name, "frame", source.count))
    first = next(frames)
    capture, followed = mitd_ros.Capture(first.image, region, first.camera, solid=False), 0
    for frame in chain([first], frames):
        state = capture.update(frame.image, frame.stamp)
        followed += state.following
        if state.full:
            break
    _tell_problems(source)
    tell(f"followed the region through {counted(followed, 'frame')} and kept {counted(len(capture.views), 'view')}")
    return capture.views, list(capture.regions)
