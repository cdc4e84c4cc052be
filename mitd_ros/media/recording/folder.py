"""Which files make up a bag. Its metadata.yaml is written last, so it may be missing, empty or out of date."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from mitd_ros.errors import MitdError
from mitd_ros.media.recording.storage import Topic
from mitd_ros.media.text_files import read_text

_PART = re.compile(r"(?P<stem>[^.].*?)(_(?P<number>\d+))?(?P<storage>\.mcap|\.db3)(\.zstd)?", re.DOTALL)


class BagFiles(NamedTuple):
    files: list[Path]
    """In the order of recording. One that the metadata lists may not exist."""
    counts: Counter[Topic]
    """As the metadata lists them."""


class _Part(NamedTuple):
    """One of the files into which a recorder splits a recording, such as drive_3.mcap."""

    name: str
    recording: str
    number: int


def bag_files(path: Path) -> BagFiles:
    """Of a bag's folder, or of one of its files."""
    if not path.is_dir():
        return BagFiles([path], Counter())
    listed, counts = _metadata(path / "metadata.yaml")
    names = sorted(child.name for child in path.iterdir())
    parts = sorted(filter(None, map(_part, names)), key=lambda part: part.number)
    if not set(listed) & set(names):  # or they have been renamed
        listed = []
        if len({part.recording for part in parts}) > 1:
            shown = ", ".join(part.name for part in parts[:5]) + ", ..." * (len(parts) > 5)
            raise MitdError(f"{path} holds several recordings, and no metadata.yaml for them; name one of {shown}")
    else:
        last = _part(listed[-1])
        parts = [part for part in parts if last and part.recording == last.recording and part.number > last.number]
    files: dict[str, Path] = {}
    for name in listed + [part.name for part in parts]:
        files.setdefault(name.removesuffix(".zstd"), path / name)  # a recorder cut off while compressing leaves both
    return BagFiles(list(files.values()), counts)


def _part(name: str) -> _Part | None:
    match = _PART.fullmatch(name)
    return _Part(name, match["stem"] + match["storage"], int(match["number"] or -1)) if match else None


def _metadata(path: Path) -> tuple[list[str], Counter[Topic]]:
    try:
        metadata = YAML(typ="base").load(read_text(path))["rosbag2_bagfile_information"]
        counts: Counter[Topic] = Counter()
        for entry in metadata["topics_with_message_count"]:
            topic = entry["topic_metadata"]
            counts[Topic(topic["name"], topic["type"])] += int(entry["message_count"])
        return [Path(name).name for name in metadata["relative_file_paths"]], counts
    except (YAMLError, ValueError, LookupError, TypeError, RecursionError):  # the files say all that is needed
        return [], Counter()
