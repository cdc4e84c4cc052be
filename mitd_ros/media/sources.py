"""Pictures, folders, videos and bags behind one door."""

import re
from collections.abc import Iterator
from pathlib import Path

from mitd_ros.errors import MitdError
from mitd_ros.media.files import read_image
from mitd_ros.media.frame import Frame, Source
from mitd_ros.media.videos import VIDEO_SUFFIXES, Video

# With the formats that cannot be read, so that such a photo is named instead of being passed over as a stray file.
PICTURE_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".avif"}
PICTURE_SUFFIXES |= {".ppm", ".pgm", ".pbm", ".pnm", ".heic", ".heif", ".jxl", ".jp2"}
_BAG_SUFFIXES = {".mcap", ".db3"}


def open_source(
    path: str | Path, topic: str | None = None, *, info_topic: str | None = None, colour: bool = True
) -> Source:
    """Open a picture, a folder of pictures, a video or a rosbag2 (its folder, or one .mcap or .db3 file).

    `topic` chooses among a bag's image topics, and `info_topic` among its camera_info topics.
    With `colour=False` a bag's frames may be grey, which is faster.
    """
    path = Path(path)
    if not path.exists():
        raise MitdError(f"{path} does not exist")
    if not (path.is_file() or path.is_dir()):
        raise MitdError(f"{path} is neither a file nor a folder; for a live camera, run the detector node")
    if bag := _as_bag(path):
        from mitd_ros.media.bags import Bag  # rosbags is slow to import

        return Bag(bag, topic, info_topic=info_topic, colour=colour)
    if path.is_dir():
        return Folder(path)
    if path.suffix == ".bag":
        raise MitdError(f"{path} is a ROS 1 bag; convert it with `rosbags-convert --src OLD.bag --dst NEW`")
    return Video(path) if path.suffix.lower() in VIDEO_SUFFIXES else Picture(path)


def picture_files(folder: Path, *, may_be_empty: bool = False) -> list[Path]:
    """The pictures directly in `folder`, with 2.png before 10.png. Hidden and other files are left out."""
    if not folder.is_dir():
        raise MitdError(f"{folder} is not a folder")
    paths = [path for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES and path.name[0] != "."]
    paths = [path for path in paths if path.is_file()]
    if not paths and not may_be_empty:
        raise MitdError(f"{folder} holds no pictures (subfolders and videos in it are not read)")
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name.casefold()), path.name))


class Picture(Source):
    count = 1
    is_sequence = False

    def _frames(self) -> Iterator[Frame]:
        yield Frame(read_image(self.path), 0.0, str(self.path))


class Folder(Source):
    is_sequence = False

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.files = picture_files(path)
        self.count = len(self.files)

    def _frames(self) -> Iterator[Frame]:
        for index, path in enumerate(self.files):
            try:
                yield Frame(read_image(path), index / self.rate, str(path))
            except MitdError as error:
                self.problems.append(str(error))


def labelled_pictures(folder: Path) -> dict[str, list[Path]]:
    """The pictures of each subfolder, by its name."""
    if not (labels := sorted(filter(Path.is_dir, folder.glob("[!.]*")))):
        raise MitdError(f"there are no pictures in {folder}/NAME/; put those of each target in a folder of its name")
    return {label.name: picture_files(label) for label in labels}


def _as_bag(path: Path) -> Path | None:
    if path.is_dir():
        return path if any(child.name.endswith((".mcap", ".db3", ".zstd")) for child in path.iterdir()) else None
    if path.name == "metadata.yaml" or path.suffix == ".zstd":
        return path.parent
    return path if path.suffix in _BAG_SUFFIXES else None
