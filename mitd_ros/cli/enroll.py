"""`mitd enroll`."""

import argparse
import json
import os
from dataclasses import asdict

import mitd_ros
from mitd_ros.cli import options
from mitd_ros.cli.console import announce_compiling, say
from mitd_ros.errors import MitdError

SUMMARY = "learn a target from photos, a video, a bag or a mesh"
_FORMS = (
    "NAME SOURCE...",
    "NAME MESH",
    "NAME --face SIDE=FILE... --width LENGTH --height LENGTH --depth LENGTH",
    "NAME LABEL --diameter LENGTH --height LENGTH",
    "--each DIR [--sizes FILE]",
)
_OF_ONE_SOLID = ("poses", "scale", "face", "depth", "diameter")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "\n       ".join(f"mitd enroll {form} [options]" for form in _FORMS)
    parser.add_argument("name", nargs="?", metavar="NAME", help="what to call the target")
    sources = "pictures, folders of them, videos or bags; the first view is the reference. Or one OBJ, PLY or GLB"
    parser.add_argument("sources", nargs="*", type=options.path, metavar="SOURCE", help=sources)
    each = "make a target of each picture and each subfolder in this folder; LabelMe files beside them give regions"
    parser.add_argument("--each", type=options.path, metavar="DIR", help=each)
    sizes = "with --each: a CSV table of the targets' names, widths and heights"
    parser.add_argument("--sizes", type=options.path, metavar="FILE", help=sizes)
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
    existing.add_argument(
        "--add", action="store_true", help="add the views to the target of this name, which must exist"
    )
    frame = "use this frame of a video or bag, counted from 0; once a view (default: a few sharp ones)"
    parser.add_argument("--frame", type=options.whole, action="append", default=[], metavar="N", help=frame)
    options.add_topic(parser)
    _add_solids(parser)
    parser.add_argument("--json", action="store_true", help="print each report as one line of JSON")
    options.add_library(parser)


def _add_solids(parser: argparse.ArgumentParser) -> None:
    options.add_camera(
        parser, "a calibration file (default: a bag's camera_info; for a solid then EXIF, or an estimate)"
    )
    group = parser.add_argument_group("solids")
    solid = "refuse views that do not join into one solid, or do not try (default: try 8 or more with a first --region)"
    group.add_argument("--solid", action=argparse.BooleanOptionalAction, help=solid)
    poses = "a 4x4 matrix for each view, target to camera, in metres"
    group.add_argument("--poses", type=options.path, metavar="FILE", help=poses)
    group.add_argument(
        "--scale", type=options.number, metavar="N", help="metres in a mesh's unit; 0.001 for millimetres"
    )
    face = "a picture of a carton's front, back, left, right, top or bottom, or of a can's top or bottom; once a face"
    group.add_argument("--face", type=options.face, action="append", default=[], metavar="SIDE=FILE", help=face)
    group.add_argument("--depth", type=options.length, metavar="LENGTH", help="of a carton, from front to back")
    group.add_argument("--diameter", type=options.length, metavar="LENGTH", help="of a can, whose label is the source")


def run(arguments: argparse.Namespace) -> int:
    if arguments.each:
        return _enroll_each(arguments)
    if arguments.sizes:
        raise MitdError("--sizes goes with --each; give one target's size with --width or --height")
    if arguments.name is None or not (arguments.sources or arguments.face):
        raise MitdError("give a name and its views, as in `mitd enroll tea front.jpg`, or a folder with --each")
    if "." in arguments.name and os.path.isfile(arguments.name):
        raise MitdError(f"{arguments.name} is a file; the name comes first, as in `mitd enroll tea front.jpg`")
    from mitd_ros.cli.enroll_forms import form_of
    from mitd_ros.cli.enroll_views import ViewEnroller

    announce_compiling()
    form, library = form_of(arguments), mitd_ros.Library(arguments.library)
    report = form.enroll(library, arguments) if form else ViewEnroller(library, arguments).enroll()
    say(json.dumps(asdict(report)) if arguments.json else str(report))
    return 0


def _enroll_each(arguments: argparse.Namespace) -> int:
    if arguments.name is not None or arguments.region or arguments.frame:
        raise MitdError(
            "--each takes no name, source, --region or --frame: files give the names, and LabelMe the regions"
        )
    if stray := [key for key in _OF_ONE_SOLID if getattr(arguments, key)]:
        raise MitdError(f"--each takes no --{stray[0]}; enrol such a solid on its own")
    if arguments.sizes and (arguments.width or arguments.height):
        raise MitdError("give either --sizes, or one --width or --height for all")
    from mitd_ros.cli.enroll_each import enroll_each

    return enroll_each(arguments)
