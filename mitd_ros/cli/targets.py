"""`mitd targets`."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import mitd_ros
from mitd_ros import limits
from mitd_ros.cli import options
from mitd_ros.cli.console import announce_compiling, cell_width, counted, row, say, share_done, tell
from mitd_ros.errors import MitdError
from mitd_ros.names import check_name

if TYPE_CHECKING:
    from mitd_ros import Library
    from mitd_ros.library.info import TargetInfo

SUMMARY = "list, show, rename, remove, export or import enrolled targets"


class _Action(NamedTuple):
    run: Callable[[Library, argparse.Namespace], None]
    form: str
    words: range
    """How many may follow it."""
    takes: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "\n       ".join(f"mitd targets {name} {action.form}" for name, action in _ACTIONS.items())
    actions = "`show` prints a target's report and draws its outline and useful features, a solid's from several sides"
    parser.add_argument("action", nargs="?", default="list", choices=tuple(_ACTIONS), help=actions)
    names = "targets; for `import`, archives, .mitd files or other libraries' folders"
    parser.add_argument("names", nargs="*", metavar="NAME", help=names)
    parser.add_argument("--json", action="store_true", help="list: print one line of JSON a target")
    output = "where to save the drawing (default: NAME-features.jpg) or the archive (default: targets.zip)"
    parser.add_argument("--output", type=options.path, metavar="FILE", help=output)
    parser.add_argument("--overwrite", action="store_true", help="replace a drawing or an archive that exists")
    taken = parser.add_mutually_exclusive_group()
    taken.add_argument("--replace", action="store_true", help="rename, import: give up a target that has the name")
    taken.add_argument("--keep", action="store_true", help="import: keep a target that has the name, and take the rest")
    options.add_library(parser)


def run(arguments: argparse.Namespace) -> int:
    action = _ACTIONS[arguments.action]
    if len(arguments.names) not in action.words:
        raise MitdError(f"`{arguments.action}` takes {action.takes}")
    is_import = arguments.action == "import"
    action.run(mitd_ros.Library(arguments.library) if is_import else options.existing_library(arguments), arguments)
    return 0


def _list(library: Library, arguments: argparse.Namespace) -> None:
    announce_compiling()  # a grade depends on look-alikes, which kernels find
    rows = [("name", "views", "features", "size", "grade")]
    for target in library.targets():
        report = target.listed_report
        rows.append((target.name, str(target.views or "-"), str(target.features), _size(target), report.grade))
        if arguments.json:
            keys = ("name", "views", "features", "width", "height")
            say(json.dumps({key: getattr(target, key) for key in keys} | {"report": asdict(report)}))
    if len(rows) == 1:
        tell(f"the library {library.folder} has no targets")
    elif not arguments.json:
        widths = [max(map(cell_width, column)) for column in zip(*rows, strict=True)]
        say("\n".join(row(cells, widths) for cells in rows))
    if len(rows) - 1 > limits.MAX_COMPARED_TARGETS:
        tell("with so many targets, these grades leave out look-alikes; `mitd targets show NAME` has them")
    for problem in library.problems:
        tell(f"warning: {problem}")


def _size(target: TargetInfo) -> str:
    if target.is_solid:
        extent = target.listed_report.extent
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


def _rename(library: Library, arguments: argparse.Namespace) -> None:
    name, new_name = map(check_name, arguments.names)
    library.rename(name, new_name, replace=arguments.replace)
    say(f"renamed {name} to {new_name}")


def _export(library: Library, arguments: argparse.Namespace) -> None:
    if stray := [name for name in arguments.names if name.lower().endswith(".zip") and name not in library]:
        raise MitdError(f"`export` takes the names of targets; give the archive as --output {stray[0]}")
    free = (file for file in map(Path, options.numbered("targets", ".zip")) if arguments.overwrite or not file.exists())
    archive = arguments.output or next(free)
    names = library.export_targets(archive, arguments.names or None, overwrite=arguments.overwrite)
    say(f"exported {counted(len(names), 'target')} to {archive}")


def _import(library: Library, arguments: argparse.Namespace) -> None:
    if "" in arguments.names:
        raise MitdError("the path is empty")
    announce_compiling()
    with share_done("importing") as progress:
        choices = {"replace": arguments.replace, "keep": arguments.keep}
        imported = library.import_targets(*arguments.names, **choices, progress=progress)
    for outcome, names in imported._asdict().items():
        for name in names:
            say(f"{outcome} {name}")
    tell(f"imported {counted(len(imported.added + imported.replaced), 'target')} into {library.folder}")


_ANY, _QUOTES = 1 << 30, "; put a name with spaces in quotes"
_ACTIONS = {
    "list": _Action(_list, "[--json]", range(1), "no name; use `mitd targets show NAME`"),
    "show": _Action(_show, "NAME [--output FILE]", range(1, 2), f"one name{_QUOTES}"),
    "rename": _Action(_rename, "NAME NEW_NAME [--replace]", range(2, 3), f"the old name and the new one{_QUOTES}"),
    "remove": _Action(_remove, "NAME...", range(1, _ANY), "the names of the targets to remove"),
    "export": _Action(_export, "[NAME...] [--output FILE]", range(_ANY), "the names of the targets to export"),
    "import": _Action(_import, "FILE... [--replace | --keep]", range(1, _ANY), "archives, .mitd files or folders"),
}
