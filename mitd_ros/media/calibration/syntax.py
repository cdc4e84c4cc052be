"""The text of a calibration file as nested mappings, lists and text."""

import json
import re
from typing import Any
from xml.etree import ElementTree

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError

from mitd_ros.errors import MitdError

_OST_SECTION = re.compile(r"^[ \t]*\[image\][ \t]*$", re.M | re.I)


def parse(text: str) -> Any:
    """By its content: OpenCV's XML, the `ost.txt` of camera_calibration, JSON, or YAML."""
    text = text.replace("\xa0", " ")  # pasted from a web page
    try:
        if text.lstrip().startswith("<"):
            return _xml(text.lstrip())
        if _OST_SECTION.search(text):
            return _ost(text)
        try:
            return json.loads(text, object_pairs_hook=_mapping, parse_int=str)
        except json.JSONDecodeError:
            return _yaml(text)  # whose errors serve for JSON too
    except RecursionError:
        raise MitdError("it is nested too deeply") from None


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) != value:
            raise MitdError(f"the key {key} has a duplicate with another value")
    return mapping


def _yaml(text: str) -> Any:
    """The base loader leaves every value as text, and ignores OpenCV's tags."""
    text = re.sub(r"^%YAML.*", "", text, flags=re.M)  # OpenCV's is not YAML
    try:
        return next(filter(None, YAML(typ="base").load_all(text)), None)
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        raise MitdError(f"line {line}, is not valid YAML or JSON: {error.problem or error.context}") from error
    except (RecursionError, MemoryError):
        raise
    except Exception as error:  # its scanner lets several of Python's own kinds through
        raise MitdError(f"it is not valid YAML or JSON: {error}") from error


def _xml(text: str) -> Any:
    if "<!ENTITY" in text:
        raise MitdError("it declares XML entities, which no calibration needs")
    try:
        return _content(ElementTree.fromstring(text))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise MitdError(f"it is not valid XML: {error}") from error


def _content(element: ElementTree.Element) -> Any:
    if not len(element):
        return (element.text or "").strip().strip('"')
    if all(child.tag == "_" for child in element):  # OpenCV's sequence
        return [_content(child) for child in element]
    return _mapping([(child.tag, _content(child)) for child in element])


def _ost(text: str) -> dict[str, Any]:
    """Sections of keys, each on a line above its numbers. A stereo pair has one section a camera."""
    sections: dict[str, dict[str, Any]] = {}
    section: dict[str, Any] = {}
    values: list[str] = []
    for line in filter(None, (re.sub(r"[#;].*", "", line).strip() for line in text.splitlines())):
        if line.startswith("["):
            name = line.strip("[]")
            section = sections.setdefault(name, {}) if name.lower() != "image" else sections.setdefault("", {})
            if name.lower() != "image" and section:
                raise MitdError(f"the section {line} has a duplicate")
        elif line[0].isalpha() and not re.match(r"(nan|inf)\b", line, re.I):
            values = section[line] = []
        else:
            values += line.split()
    size = sections.pop("", {})
    for camera in sections.values():
        if len(camera.get("distortion", ())) == 4:  # it writes five or more for a pinhole
            camera["distortion_model"] = "equidistant"
    return size | sections
