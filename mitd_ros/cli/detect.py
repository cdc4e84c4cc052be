"""`mitd detect`."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from mitd_ros.cli import locking, options
from mitd_ros.cli.console import BAD_INPUT, progress, tell
from mitd_ros.errors import MitdError

if TYPE_CHECKING:
    from mitd_ros.cli.search import Result, SearchLoop
    from mitd_ros.media.frame import Source

SUMMARY = "find targets in pictures, folders, videos and bags"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", type=options.path, metavar="SOURCE", help="a picture, folder, video or bag"
    )
    output = "save each picture annotated as NAME.jpg, and each video or bag as NAME.mp4, in this folder"
    parser.add_argument("--output", type=options.path, metavar="DIR", help=output)
    options.add_overwrite(parser)
    options.add_search(parser)
    locking.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from mitd_ros.cli.records import Table, print_json
    from mitd_ros.cli.search import SearchLoop

    search, code = SearchLoop(arguments, arguments.sources), 0
    outputs = _plan_outputs(search.sources, arguments.output, arguments.overwrite) if arguments.output else {}
    labels = [
        f"{s.path}#{s.count or 99999}" if s.is_sequence else str(path) for s in search.sources for path in s.files
    ]
    show = print_json if arguments.json else Table(labels, search.names).print
    for source in progress(search.sources, "sources", "source") if len(search.sources) > 1 else search.sources:
        try:
            _search(search, source, show, outputs)
        except MitdError as error:
            tell(f"error: {error}")
            code = BAD_INPUT
    search.summarise()
    if outputs:
        tell(f"saved the annotated files in the folder {arguments.output}")
    return code


def _search(search: SearchLoop, source: Source, show: Callable[[Result], None], outputs: dict[Path, Path]) -> None:
    from mitd_ros.media.files import write_image
    from mitd_ros.media.videos import VideoWriter

    with ExitStack() as stack:
        video = (
            stack.enter_context(VideoWriter(outputs[source.path], source.rate))
            if outputs and source.is_sequence
            else None
        )
        for result in search.results(source):
            show(result)
            if video:
                video.write(result.annotated())
            elif outputs:
                write_image(outputs[Path(result.frame.label)], result.annotated())


def _plan_outputs(sources: list[Source], folder: Path, overwrite: bool) -> dict[Path, Path]:
    """An output file for each input. No two share a name, and none is an input, even with `overwrite`."""
    inputs = {path.resolve() for source in sources for path in source.files}
    outputs: dict[Path, Path] = {}
    taken: set[str] = set()
    for source in sources:
        for path in source.files:
            stem, suffix = path.resolve().name if path.is_dir() else path.stem, ".mp4" if source.is_sequence else ".jpg"
            name = next(name for name in options.numbered(stem, suffix) if name.casefold() not in taken)
            taken.add(name.casefold())
            if (folder / name).resolve() in inputs:
                raise MitdError(f"{folder / name} is a source, and would be drawn over; choose another --output folder")
            outputs[path] = options.new_file(folder / name, overwrite)
    return outputs
