"""`mitd enroll`."""

from __future__ import annotations

import argparse
import json
import os
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import mitd_ros
from mitd_ros.cli import options
from mitd_ros.cli.console import BAD_INPUT, announce_compiling, counted, progress, say, tell
from mitd_ros.errors import MitdError
from mitd_ros.names import check_name

if TYPE_CHECKING:
    from mitd_ros import EnrollmentReport, Library

SUMMARY = "learn a target from photos, a video or a bag"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "mitd enroll NAME SOURCE... [options]\n       mitd enroll --each DIR [options]"
    parser.add_argument("name", nargs="?", metavar="NAME", help="what to call the target")
    sources = "pictures, folders of them, videos or bags; the first view is the reference"
    parser.add_argument("sources", nargs="*", type=options.path, metavar="SOURCE", help=sources)
    each = "make a target of each picture in this folder, named after its file, as find_object_2d does"
    parser.add_argument("--each", type=options.path, metavar="DIR", help=each)
    region = (
        "where the object is: X,Y,WIDTH,HEIGHT, four corners clockwise from its top left, or `all`; once a view, in "
        "their order. In a lone video or bag it marks the first frame, and the object is followed from there"
    )
    parser.add_argument("--region", type=options.region, action="append", default=[], help=region)
    width = "the object's real width in the reference, as 0.165 (metres), 16.5cm or 165mm; a size enables poses"
    parser.add_argument("--width", type=options.length, metavar="LENGTH", help=width)
    parser.add_argument("--height", type=options.length, metavar="LENGTH", help="its height; four corners need both")
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--replace", action="store_true", help="replace a target of this name")
    existing.add_argument("--add", action="store_true", help="add the views to the target of this name")
    frame = "use this frame of a video or bag, counted from 0; once a view (default: a few sharp ones)"
    parser.add_argument("--frame", type=options.whole, action="append", default=[], metavar="N", help=frame)
    options.add_topic(parser)
    parser.add_argument("--json", action="store_true", help="print each report as one line of JSON")
    options.add_library(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.each:
        if arguments.name is not None or arguments.region or arguments.frame:
            raise MitdError("--each takes no name, source, --region or --frame: each whole picture is a target")
        return _enroll_each(arguments)
    if not arguments.sources:
        raise MitdError("give a name and its views, as in `mitd enroll tea front.jpg`, or a folder with --each")
    if "." in arguments.name and os.path.isfile(arguments.name):
        raise MitdError(f"{arguments.name} is a file; the name comes first, as in `mitd enroll tea front.jpg`")
    from mitd_ros.cli.views import gather_views

    announce_compiling()
    views, regions = gather_views(arguments.sources, arguments.region, arguments.frame, arguments.topic)
    report = _enroll(mitd_ros.Library(arguments.library), arguments.name, views, regions, arguments)
    say(json.dumps(asdict(report)) if arguments.json else str(report))
    return 0


def _enroll_each(arguments: argparse.Namespace) -> int:
    from mitd_ros.media.files import read_image
    from mitd_ros.media.sources import picture_files

    paths = picture_files(arguments.each)
    announce_compiling()
    library, enrolled = mitd_ros.Library(arguments.library), set()
    for path in progress(paths, "enrolling", "target"):
        try:
            if check_name(path.stem) in enrolled:
                raise MitdError("another picture in the folder has the same name")
            report = _enroll(library, path.stem, [read_image(path)], None, arguments)
        except MitdError as error:
            tell(f"error: {path.name} was not enrolled: {error}")
            continue
        enrolled.add(check_name(path.stem))
        confusable = f"; could be confused with {', '.join(report.confusable)}" if report.confusable else ""
        say(
            json.dumps(asdict(report))
            if arguments.json
            else f"{report.name}: {report.grade} ({report.reason}){confusable}"
        )
    tell(f"enrolled {len(enrolled)} of {counted(len(paths), 'picture')} in {library.folder}")
    return 0 if len(enrolled) == len(paths) else BAD_INPUT


def _enroll(library: Library, name: str, views: Any, regions: Any, arguments: argparse.Namespace) -> EnrollmentReport:
    choices = {key: getattr(arguments, key) for key in ("width", "height", "replace", "add")}
    return library.enroll(name, views, regions=regions, **choices)
