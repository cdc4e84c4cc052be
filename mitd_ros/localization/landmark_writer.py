"""Puts a surveyed landmark in the file, and leaves the rest as it was typed."""

import io
import math
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from mitd_ros.errors import MitdError
from mitd_ros.library.disk import locked, write_atomically
from mitd_ros.localization.landmark import Landmark, hanging_angles
from mitd_ros.localization.landmark_file import ANGLES, ERRORS, parse_landmarks, read_source

_SAME_PLACE = 5  # standard deviations within which a new copy is the old one


def record_landmark(path: Path, landmark: Landmark, *, replace: bool = False, add: bool = False) -> None:
    """A name that is there needs `replace`, which moves its nearest copy, or `add`, which makes another copy.

    The file is read again under a lock, so an edit or another robot's survey is not lost. After a `MitdError` or a
    power cut it is as it was.
    """
    if replace and add:
        raise MitdError("give replace or add, not both")
    try:
        path = path.resolve()  # a link stays a link
        path.parent.mkdir(parents=True, exist_ok=True)
        with locked(path.parent):
            text, mode = (read_source(path), stat.S_IMODE(path.stat().st_mode)) if path.exists() else ("", None)
            if mode is not None and not mode & 0o222:
                raise MitdError(f"{path} is read-only")
            before = parse_landmarks(text, path)
            index = _slot(before, landmark, replace=replace, add=add)
            text = _with_entry(text, index, landmark)
            _check_others(before, parse_landmarks(text, path), index, path)
            write_atomically(path, text.encode())
            if mode is not None:
                path.chmod(mode)
    except OSError as error:
        raise MitdError(f"cannot write {path}: {error.strerror}") from error


def _slot(landmarks: Sequence[Landmark], new: Landmark, *, replace: bool, add: bool) -> int:
    """The index of the entry to write."""
    distances = {
        index: math.dist(old.pose[:3, 3], new.pose[:3, 3])
        for index, old in enumerate(landmarks)
        if old.name == new.name
    }
    if not distances:
        return len(landmarks)
    nearest = min(distances, key=distances.__getitem__)
    if replace:
        return nearest
    known = f"{new.name} is on the map already, {distances[nearest]:.2f} m from where it is seen"
    if distances[nearest] < _SAME_PLACE * (new.position_error or 0):
        raise MitdError(f"{known}, which is the same place; give replace to measure it anew")
    if not add:
        raise MitdError(f"{known}; give replace if it has moved, or add if this is another copy")
    return len(landmarks)


def _with_entry(text: str, index: int, landmark: Landmark) -> str:
    yaml, stream = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(text)
    if not document:  # its comments would go with it
        stream.writelines(f"{line}\n" for line in text.splitlines() if line.lstrip().startswith("#"))
        document = CommentedMap()
    if not document.get("landmarks"):
        document["landmarks"] = CommentedSeq()
    entries = document["landmarks"]
    if index == len(entries):
        entries.append(CommentedMap(name=DoubleQuotedScalarString(landmark.name)))
    entries[index].pop("orientation", None)
    entries[index].update(_fields(landmark))
    yaml.dump(document, stream)
    return stream.getvalue().replace("\xa0", r"\_")  # in a name in quotes, or it would be read as a blank


def _fields(landmark: Landmark) -> dict[str, Any]:
    position = CommentedSeq(round(metres, 4) + 0.0 for metres in landmark.pose[:3, 3].tolist())
    position.fa.set_flow_style()
    angles = (round(angle, 2) + 0.0 for angle in hanging_angles(landmark.pose[:3, :3]))
    errors = {key: round(error, 4) for key in ERRORS if (error := getattr(landmark, key)) is not None}
    return {"position": position, **dict(zip(ANGLES, angles, strict=True)), **errors}


def _check_others(before: Sequence[Landmark], after: Sequence[Landmark], index: int, path: Path) -> None:
    """YAML has ways to share a value between entries, and to spell a name that is written back otherwise."""
    for number, (old, new) in enumerate(zip(before, after, strict=False)):
        if old.name != new.name or (number != index and not np.array_equal(old.pose, new.pose)):
            raise MitdError(f"writing {path} would change {old.name}; put its name in quotes, and use no YAML anchors")
