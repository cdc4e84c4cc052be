"""The YAML file of landmarks, which people type and the survey adds to."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from mitd_ros.errors import MitdError
from mitd_ros.localization.landmark import Landmark, hung
from mitd_ros.media.shapes import rotation_matrix
from mitd_ros.media.text_files import read_text
from mitd_ros.names import check_name

MAX_BYTES = 1 << 20  # some 5000 landmarks
MAX_COPIES = 64  # every sighting is tried at each place of its name
ANGLES = ("facing_deg", "tilt_deg", "roll_deg")
ERRORS = ("position_error", "angle_error_deg")
_KEYS = ("name", "position", *ANGLES, "orientation", *ERRORS)
_LARGEST = 1e8  # beyond any coordinate on Earth
_SAME_PLACE = 0.01  # metres


def read_landmarks(path: Path) -> list[Landmark]:
    """Raises `MitdError`, which names the line."""
    return parse_landmarks(read_source(path), path)


def read_source(path: Path) -> str:
    """The file's text, with plain blanks for the no-break spaces of what is pasted from a web page."""
    return read_text(path).replace("\xa0", " ")


def parse_landmarks(text: str, path: Path) -> list[Landmark]:
    if len(text.encode()) > MAX_BYTES:
        raise MitdError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB")
    try:
        return _landmarks(YAML(typ="base").compose(text))  # which leaves every value as text, so 007 stays 007
    except MarkedYAMLError as error:
        raise MitdError(f"{path}, line {error.problem_mark.line + 1}: not valid YAML: {error.problem}") from error
    except (YAMLError, RecursionError, AssertionError) as error:  # ruamel asserts that it knows the %YAML version
        raise MitdError(f"{path} is not valid YAML: {error}") from error
    except MitdError as error:
        raise MitdError(f"{path}, {error}") from error


def _landmarks(root: Node | None) -> list[Landmark]:
    entries = None if _is_empty(root) else _mapping(root, ("landmarks",), "the file").get("landmarks")
    if entries is None or _is_empty(entries):
        return []
    if not isinstance(entries, SequenceNode):
        raise _refusal(entries, "landmarks must be a list, with each entry starting as in `- name: poster`")
    landmarks: list[Landmark] = []
    places: dict[str, list[list[float]]] = {}
    for entry in entries.value:
        landmarks.append(landmark := _landmark(entry))
        copies, place = places.setdefault(landmark.name, []), landmark.pose[:3, 3].tolist()
        if any(math.dist(place, other) < _SAME_PLACE for other in copies):
            raise _refusal(entry, f"{landmark.name} is listed twice at one place; delete one entry")
        if len(copies) == MAX_COPIES:
            raise _refusal(entry, f"{landmark.name} has more than {MAX_COPIES} copies, which is the limit")
        copies.append(place)
    return landmarks


def _landmark(entry: Node) -> Landmark:
    given = _mapping(entry, _KEYS, "a landmark")
    for key in ("name", "position"):
        if key not in given:
            raise _refusal(entry, f"this landmark has no {key}")
    try:
        name = check_name(given["name"].value)
    except MitdError as error:
        raise _refusal(given["name"], str(error)) from error
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = _rotation(entry, given), _vector(given["position"], "position", "xyz")
    errors = {key: _number(given[key], key) for key in ERRORS if key in given}
    for key, value in errors.items():
        if value < 0:
            raise _refusal(given[key], f"{key} must not be negative")
    return Landmark(name, pose, **errors)


def _rotation(entry: Node, given: dict[str, Node]) -> np.ndarray:
    if "orientation" not in given:
        if "facing_deg" not in given:
            raise _refusal(entry, "this landmark needs facing_deg, the heading along which its face looks")
        return hung(*(_number(given[key], key) if key in given else 0 for key in ANGLES))
    if angles := [key for key in ANGLES if key in given]:
        raise _refusal(entry, f"this landmark has both orientation and {angles[0]}; give one")
    quaternion = _vector(given["orientation"], "orientation", "xyzw")
    if abs((length := math.hypot(*quaternion)) - 1) > 0.02:
        raise _refusal(given["orientation"], f"orientation must be a quaternion of length 1, not {length:.3g}")
    return rotation_matrix(*quaternion)


def _mapping(node: Any, keys: tuple[str, ...], what: str) -> dict[str, Node]:
    if not isinstance(node, MappingNode):
        raise _refusal(node, f"{what} must have keys, as in `{keys[0]}: ...`")
    given: dict[str, Node] = {}
    for key, value in node.value:
        if key.value not in keys:
            raise _refusal(key, f"{what} has no key {_shown(key)}; it takes {', '.join(keys)}")
        if key.value in given:
            raise _refusal(key, f"{key.value} is given twice; a new landmark starts with a dash")
        given[key.value] = value
    return given


def _vector(node: Node, what: str, axes: str) -> list[float]:
    """From a list, or from keys as `ros2 topic echo` prints them."""
    parts = node.value if isinstance(node, SequenceNode) else []
    if isinstance(node, MappingNode):
        given = _mapping(node, tuple(axes), what)
        parts = [given[axis] for axis in axes if axis in given]
    if len(parts) != len(axes):
        raise _refusal(node, f"{what} must be {len(axes)} numbers, [{', '.join(axes)}], with points for decimals")
    return [_number(part, what) for part in parts]


def _number(node: Node, what: str) -> float:
    try:
        number = float(node.value.replace("\N{MINUS SIGN}", "-")) if isinstance(node, ScalarNode) else math.nan
    except ValueError:
        number = math.nan
    if not abs(number) < _LARGEST:
        raise _refusal(node, f"{what} needs a number such as 1.5, without a unit, not {_shown(node)}")
    return number


def _is_empty(node: Node | None) -> bool:
    return node is None or node.value in ("", "~", "null")


def _shown(node: Node) -> str:
    return repr(node.value[:40]) if isinstance(node, ScalarNode) else "a list or a mapping"


def _refusal(node: Node, reason: str) -> MitdError:
    return MitdError(f"line {node.start_mark.line + 1}: {reason}")
