"""`mitd targets`."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from mitd_ros.cli import options
from mitd_ros.cli.console import announce_compiling, cell_width, row, say, tell
from mitd_ros.errors import MitdError
from mitd_ros.names import check_name

if TYPE_CHECKING:
    from mitd_ros import Library
    from mitd_ros.library.library import TargetInfo

SUMMARY = "list, show or remove enrolled targets"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = "`show` prints a target's report and draws its outline and useful features, a solid's from several sides"
    parser.add_argument("action", nargs="?", default="list", choices=("list", "show", "remove"), help=actions)
    parser.add_argument("names", nargs="*", metavar="NAME", help="one target to show, or the targets to remove")
    parser.add_argument("--json", action="store_true", help="list: print one line of JSON a target")
    output = "show: where to save the drawing (default: NAME-features.jpg)"
    parser.add_argument("--output", type=options.path, metavar="FILE", help=output)
    options.add_overwrite(parser)
    options.add_library(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "list" and arguments.names:
        raise MitdError("`list` takes no name; use `mitd targets show NAME`")
    if arguments.action == "show" and len(arguments.names) != 1:
        raise MitdError("`show` takes one name; put a name with spaces in quotes")
    if arguments.action == "remove" and not arguments.names:
        raise MitdError("`remove` takes the names of the targets to remove")
    library = options.existing_library(arguments)
    {"list": _list, "show": _show, "remove": _remove}[arguments.action](library, arguments)
    return 0


def _list(library: Library, arguments: argparse.Namespace) -> None:
    rows = [("name", "views", "features", "size", "grade")]
    for target in library.targets():
        rows.append((target.name, str(target.views or "-"), str(target.features), _size(target), target.report.grade))
        if arguments.json:
            keys = ("name", "views", "features", "width", "height")
            say(json.dumps({key: getattr(target, key) for key in keys} | {"report": asdict(target.report)}))
    if len(rows) == 1:
        tell(f"the library {library.folder} has no targets")
    elif not arguments.json:
        widths = [max(map(cell_width, column)) for column in zip(*rows, strict=True)]
        say("\n".join(row(cells, widths) for cells in rows))
    for problem in library.problems:
        tell(f"warning: {problem}")


def _size(target: TargetInfo) -> str:
    if target.is_solid:
        extent = target.report.extent
        return "solid" if extent is None else "solid, {:.3g} x {:.3g} x {:.3g} m".format(*extent)
    sides = {"wide": target.width, "high": target.height}
    return ", ".join(f"{metres:g} m {side}" for side, metres in sides.items() if metres) or "-"


def _show(library: Library, arguments: argparse.Namespace) -> None:
    from mitd_ros.media.drawing import draw_features, side_by_side
    from mitd_ros.media.files import write_image

    target = library.info(arguments.names[0])
    stem = "".join(letter if letter.isalnum() else "_" for letter in target.name)[:60]
    output = options.output_file(arguments, f"{stem}-features")
    announce_compiling()
    drawings = [draw_features(side.image, side.outline, side.features) for side in library.sides(target.name)]
    write_image(output, side_by_side(drawings))
    say(str(target.report))
    tell(f"saved {output}")


def _remove(library: Library, arguments: argparse.Namespace) -> None:
    names = list(dict.fromkeys(map(check_name, arguments.names)))
    if unknown := sorted(set(names) - set(library.names())):
        raise MitdError(f"the library {library.folder} has no target {unknown[0]!r}; nothing was removed")
    for name in names:
        library.remove(name)
        say(f"removed {name}")
