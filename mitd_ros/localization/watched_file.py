"""The file of landmarks, as it changes under a running robot."""

from pathlib import Path

from mitd_ros.errors import MitdError
from mitd_ros.localization.landmark import Landmark
from mitd_ros.localization.landmark_file import read_landmarks


class WatchedFile:
    """A file that is broken at the start raises `MitdError`. Later, the last good landmarks stay."""

    def __init__(self, path: Path) -> None:
        self.path, self.problem = path, ""
        self._version = self._stat()
        self.landmarks: list[Landmark] = read_landmarks(path) if self._version else []

    def refresh(self) -> bool:
        """Whether the landmarks have been read anew."""
        if (version := self._stat()) == self._version:
            return False
        self._version = version
        try:
            self.landmarks, self.problem = read_landmarks(self.path), ""
        except MitdError as error:
            self.problem = f"{error}; the landmarks stay as they were"
        return not self.problem

    def _stat(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except FileNotFoundError:
            return None
        except OSError as error:
            return (error.errno or 0,)  # reading it gives the reason
        return status.st_ino, status.st_size, status.st_ctime_ns
