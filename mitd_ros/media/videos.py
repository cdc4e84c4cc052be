"""Reading and writing video files, through OpenCV's FFmpeg back end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.limits import check_pixels
from mitd_ros.media.containers import is_broken
from mitd_ros.media.frame import DEFAULT_RATE, Frame, Source

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv"}
VIDEO_SUFFIXES |= {".flv", ".ogv", ".3gp", ".mjpg", ".mjpeg", ".h264", ".h265", ".hevc"}
_LOOK_AHEAD = 300  # frames after one that fails; if any of them decodes, that was not the end
_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


class Video(Source):
    """A video's frames, upright, with the stamps that it holds."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with _opened(path) as capture:
            size = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
            check_pixels(int(size[0]), int(size[1]), str(path))
            count, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        self._claimed = int(count) if count >= 1 else 0
        self.count = self._claimed or None
        self.rate = rate if 0 < rate < 1000 else DEFAULT_RATE

    def _frames(self) -> Iterator[Frame]:
        index, stamp = 0, -1 / self.rate
        with _opened(self.path) as capture:
            while (read := capture.read())[0]:
                held = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                stamp = held if held > stamp else stamp + 1 / self.rate  # bare streams hold no stamps
                yield Frame(read[1], stamp, f"{self.path}#{index}")
                index += 1
            goes_on = any(capture.grab() for _ in range(_LOOK_AHEAD))
        of_all = f" of about {self._claimed}" * (index < self._claimed)
        if goes_on or (of_all and is_broken(self.path)):
            self.problems.append(f"{self.path} is damaged or was cut off: it gave {index}{of_all} frames")
        self.count = index


class VideoWriter:
    """A context manager that writes BGR frames, all at the size of the first."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in _CODECS:
            raise MitdError(f"cannot tell a video format from the name {path}; end it in {', '.join(_CODECS)}")
        self._path, self._rate = path, round(rate, 2)  # MPEG-4 refuses a finer time base
        self._writer, self._size, self._count = cv2.VideoWriter(), (0, 0), 0

    def __enter__(self) -> "VideoWriter":
        return self

    def write(self, image: np.ndarray) -> None:
        if not self._count:
            self._size = image.shape[1], image.shape[0]
            codec = cv2.VideoWriter.fourcc(*_CODECS[self._path.suffix.lower()])
            if not self._writer.open(_file_name(self._path), cv2.CAP_FFMPEG, codec, max(self._rate, 1), self._size):
                raise MitdError(f"cannot write the video {self._path}")
        self._writer.write(image if image.shape[1::-1] == self._size else cv2.resize(image, self._size))
        self._count += 1

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self._writer.release()
        if self._count and not error_type:  # OpenCV reports no failed write
            with _opened(self._path) as capture:
                if capture.get(cv2.CAP_PROP_FRAME_COUNT) < self._count - 1:
                    raise MitdError(f"the video {self._path} was cut short; is the disk full?")


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    capture = cv2.VideoCapture(_file_name(path), cv2.CAP_FFMPEG)
    try:
        if not capture.isOpened():
            raise MitdError(f"{path} is damaged, or is not a video that OpenCV can read")
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        yield capture
    finally:
        capture.release()


def _file_name(path: Path) -> str:
    """An absolute path, which FFmpeg cannot take for a protocol as it would "12:30.mp4"."""
    name = str(path.absolute())
    if name != name.encode(errors="replace").decode():
        raise MitdError(f"OpenCV cannot open {name!r}, whose name is not UTF-8; rename it")
    return name
