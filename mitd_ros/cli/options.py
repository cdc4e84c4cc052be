"""Options that several commands share, and the parsers of their values."""

import argparse
import itertools
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path

import mitd_ros
from mitd_ros.errors import MitdError
from mitd_ros.media.lengths import LONGEST_BARE, parse_length
from mitd_ros.settings import Settings

_DECIMAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?")


def add_library(parser: argparse.ArgumentParser) -> None:
    help = "the folder of targets (default: $MITD_LIBRARY, else ~/.local/share/mitd_ros/targets)"
    parser.add_argument("--library", type=path, metavar="DIR", help=help)


def add_topic(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--topic", help="a bag's image topic (default: its only one)")
    info = "a bag's camera_info topic (default: the one beside the image topic, else the only one that fits it)"
    parser.add_argument("--info-topic", metavar="TOPIC", help=info)


def add_camera(parser: argparse.ArgumentParser, help: str) -> None:
    parser.add_argument("--camera", type=path, metavar="FILE", help=help)
    rectified = "whether the frames are undistorted already (default: if a bag's topic is named like image_rect)"
    parser.add_argument("--rectified", action=argparse.BooleanOptionalAction, help=rectified)


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace a picture or video that exists")


def add_search(parser: argparse.ArgumentParser) -> None:
    """The options of the commands that follow targets through their sources."""
    add_topic(parser)
    parser.add_argument("--json", action="store_true", help="print one line of JSON a frame")
    tracking = "follow targets from frame to frame (default: in videos and bags)"
    parser.add_argument("--track", action=argparse.BooleanOptionalAction, help=tracking)
    add_detector(parser)


def add_detector(parser: argparse.ArgumentParser) -> None:
    """The options of every command that looks for targets."""
    add_library(parser)
    add_camera(parser, "a calibration file, for poses (default: a bag's camera_info)")
    group = parser.add_argument_group("settings")
    for setting in fields(Settings):
        low, high = setting.metadata["range"]
        help = f"{setting.metadata['description']} From {low} to {high}; default {setting.default}.".replace("%", "%%")
        option = f"--{setting.name.replace('_', '-')}"
        group.add_argument(option, type=number, default=setting.default, metavar="N", help=help)


def existing_library(arguments: argparse.Namespace) -> "mitd_ros.Library":
    """Open the library to read it. A mistyped folder is an error, not a new library."""
    if arguments.library is not None and not arguments.library.is_dir():
        raise MitdError(f"there is no library at {arguments.library}; `mitd enroll` makes one")
    return mitd_ros.Library(arguments.library)


def settings(arguments: argparse.Namespace) -> Settings:
    return Settings(**{setting.name: getattr(arguments, setting.name) for setting in fields(Settings)})


def new_file(file: Path, overwrite: bool) -> Path:
    """Make the folder for an output file, and refuse one that exists."""
    if file.exists() and not overwrite:
        raise MitdError(f"{file} exists already; choose another name, or pass --overwrite")
    if file.parent.is_file():
        raise MitdError(f"{file.parent} is a file, not a folder")
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def output_file(arguments: argparse.Namespace, stem: str) -> Path:
    """The file that --output names, or else the first of STEM.jpg, STEM-2.jpg and so on that may be written."""
    if arguments.output:
        return new_file(arguments.output, arguments.overwrite)
    return next(file for file in map(Path, numbered(stem, ".jpg")) if arguments.overwrite or not file.exists())


def output_picture(arguments: argparse.Namespace, stem: str, sources: Iterable[Path]) -> Path:
    """As `output_file`, for a command that draws only after long work. It is never one of `sources`."""
    import cv2

    if arguments.output and not cv2.haveImageWriter(ascii(arguments.output.suffix)[1:-1]):
        raise MitdError(f"cannot tell a picture format from the name {arguments.output}; end it in .jpg or .png")
    file = output_file(arguments, stem)
    if file.exists() and any(map(file.samefile, sources)):
        raise MitdError(f"{file} is a source, and would be drawn over; choose another --output")
    return file


def numbered(stem: str, suffix: str) -> Iterator[str]:
    yield stem + suffix
    yield from (f"{stem}-{copy}{suffix}" for copy in itertools.count(2))


def path(text: str) -> Path:
    if not text:  # an unset shell variable, which `Path` would read as the current folder
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(text).expanduser() if text.startswith("~/") else Path(text)


def number(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of zero or more, such as 2 or 0.5")


def whole(text: str) -> int:
    if number(text) % 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(number(text))


def length(text: str) -> float:
    """Metres, from "0.165", "16.5cm" or "165 mm". No other numbers tell what a comma means here, so none is taken."""
    refusal = argparse.ArgumentTypeError(f"{text!r} is not a length such as 0.165 (metres), 16.5cm or 165mm")
    try:
        typed = parse_length(text)
    except MitdError:
        raise refusal from None
    number = typed.readings.get(".", 0)
    if "," in unicodedata.normalize("NFKC", text) or not 0 < (metres := typed.metres(number)) < math.inf:
        raise refusal
    if typed.unit is None and number >= LONGEST_BARE:
        raise argparse.ArgumentTypeError(f"give {number:g} a unit: {number:g}m, {number:g}cm or {number:g}mm")
    return metres


def face(text: str) -> tuple[str, Path]:
    """A side and its picture, from "front=tea.jpg"."""
    side, _, file = text.partition("=")
    if not file:
        raise argparse.ArgumentTypeError(f"{text!r} is not SIDE=FILE, such as front=tea.jpg")
    return side.strip().lower(), path(file)


def region(text: str) -> list[float] | None:
    """A box, four corners, or None for "all". Brackets may stand round them, as where they were copied from."""
    plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").strip().lower()
    if plain == "all":
        return None
    words = re.split(r"\s*[,;]\s*|\s+", re.sub(r"[][()]", " ", plain).strip().rstrip(",; "))
    numbers = [float(word) if _DECIMAL.fullmatch(word) else math.nan for word in words]
    is_two_points = len(numbers) == 4 and re.search(r"[])][\s,;]*[(\[]", plain)  # perhaps opposite corners
    if len(numbers) not in (4, 8) or not all(map(math.isfinite, numbers)) or is_two_points:
        raise argparse.ArgumentTypeError(f"{text!r} is not X,Y,WIDTH,HEIGHT, four corners X,Y,X,Y,X,Y,X,Y, or `all`")
    return numbers
