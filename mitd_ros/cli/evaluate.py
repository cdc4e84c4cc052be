"""`mitd evaluate`."""

from __future__ import annotations

import argparse
import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mitd_ros.cli import options
from mitd_ros.cli.console import BAD_INPUT, cell_width, progress, row, say, tell
from mitd_ros.cli.tally import Tally
from mitd_ros.errors import MitdError
from mitd_ros.names import check_name

if TYPE_CHECKING:
    from mitd_ros import Camera, Detector

SUMMARY = "count found, missed and confused targets in a folder of labelled frames"
_MIN_SCORES = (0.05, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)  # each costs one search of every frame
_NAMED = 5  # of the files that are left out
_COLUMNS = ("frames", "found", "missed", "confused", "false")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    folder = "holds the frames of each target as NAME/*.jpg; those under any other name show no target"
    parser.add_argument("folder", type=options.path, metavar="FOLDER", help=folder)
    output = "save the plot against min_score here (default: mitd-evaluation.jpg)"
    parser.add_argument("--output", type=options.path, metavar="FILE", help=output)
    options.add_overwrite(parser)
    parser.add_argument("--json", action="store_true", help="print the result as a line of JSON")
    options.add_detector(parser)


def run(arguments: argparse.Namespace) -> int:
    from mitd_ros.cli.search import open_detector
    from mitd_ros.media.calibration import read_calibration
    from mitd_ros.media.files import write_image
    from mitd_ros.media.plots import OperatingPoint, plot_min_score

    frames = _labelled_frames(arguments.folder)
    camera = read_calibration(arguments.camera, rectified=bool(arguments.rectified)) if arguments.camera else None
    detector = open_detector(arguments)
    output = options.output_picture(arguments, "mitd-evaluation", [file for file, _ in frames])
    chosen = detector.settings.min_score
    tallies, unread = _count(detector, frames, camera)
    if len(unread) == len(frames):
        raise MitdError(f"none of the frames in {arguments.folder} could be searched")
    tally, curve = tallies[chosen], [OperatingPoint(at, one.total("found"), one.wrong) for at, one in tallies.items()]
    if arguments.json:
        rest = {"curve": [point._asdict() for point in curve], "unread": list(map(str, unread)), "plot": str(output)}
        say(json.dumps({"min_score": chosen, **_record(tally), **rest}))
    else:
        _print_table(tally)
        _print_mistakes(tally)
    write_image(output, plot_min_score(curve, chosen, findable=tally.findable, frames=tally.total("frames")))
    tell(f"saved the plot as {output}")
    return BAD_INPUT if unread else 0


def _labelled_frames(folder: Path) -> list[tuple[Path, str]]:
    from mitd_ros.media.sources import labelled_pictures

    if not folder.is_dir():
        raise MitdError(f"{folder} is not a folder" if folder.exists() else f"{folder} does not exist")
    frames = [(file, _as_name(label)) for label, files in labelled_pictures(folder).items() for file in files]
    _tell_of_strays(folder, {file for file, _ in frames})
    return frames


def _tell_of_strays(folder: Path, frames: set[Path]) -> None:
    """Name what is in no count, lest the counts be taken for those of the whole folder."""
    loose = [path for path in folder.glob("[!.]*") if not path.is_dir()]
    unused = [path for path in folder.glob("[!.]*/[!.]*") if path not in frames]
    for paths, why in ((loose, f"not in any {folder}/NAME/"), (unused, "not pictures")):
        if paths:
            names = [str(path.relative_to(folder)) for path in sorted(paths)]
            more = f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
            tell(f"warning: left out, as {why}: {', '.join(names[:_NAMED])}{more}")


def _as_name(label: str) -> str:
    try:
        return check_name(label)
    except MitdError:  # no target can have it, so its frames show none
        return label


def _count(
    detector: Detector, frames: list[tuple[Path, str]], camera: Camera | None
) -> tuple[dict[float, Tally], list[Path]]:
    """A tally for each `min_score`, and the files that failed.

    The threshold steers the search, so one search at the lowest would not give what `detect` gives at the others.
    """
    from mitd_ros.media.files import read_image

    settings, names, unread = detector.settings, list(detector.library.catalogue.models), []
    tallies = {min_score: Tally(names) for min_score in sorted({*_MIN_SCORES, settings.min_score})}
    for file, label in progress(frames, "frames", "frame"):
        try:
            image, detected = read_image(file), {}
            for min_score in tallies:
                detector.settings = replace(settings, min_score=min_score)
                detected[min_score] = [found.name for found in detector.detect(image, camera)]
        except MitdError as error:
            tell(f"error: {error}" if str(file) in str(error) else f"error: {file}: {error}")
            unread.append(file)
            continue
        for min_score, tally in tallies.items():
            tally.add(file, label, detected[min_score])
    return tallies, unread


def _record(tally: Tally) -> dict[str, Any]:
    return {
        "targets": {label: vars(counts) for label, counts in tally.labels.items()},
        "total": {column: tally.total(column) for column in _COLUMNS},
        "mistakes": [mistake._asdict() | {"file": str(mistake.file)} for mistake in tally.mistakes],
    }


def _print_table(tally: Tally) -> None:
    rows: list[tuple[str, ...]] = [("target", *_COLUMNS, "confused with")]
    for label, counts in sorted(tally.labels.items(), key=lambda pair: not pair[1].enrolled):
        if counts.enrolled:
            others = ", ".join(f"{name} ({count})" for name, count in counts.confused_with.most_common())
            rows.append((label, *(str(getattr(counts, column)) for column in _COLUMNS), others))
        else:
            rows.append((f"{label} (not enrolled)", str(counts.frames), "-", "-", "-", str(counts.false), ""))
    rows.append(("total", *(str(tally.total(column)) for column in _COLUMNS), ""))
    widths = [max(map(cell_width, column)) for column in zip(*rows, strict=True)]
    for cells in rows:
        say(row(cells, widths))


def _print_mistakes(tally: Tally) -> None:
    """Each with the two arguments that `mitd explain` needs, quoted for a shell."""
    if tally.mistakes:
        say("\nPass a name and its file to `mitd explain`:")
    for kind, file, label, others in sorted(tally.mistakes, key=lambda mistake: mistake.kind):
        for name in sorted(set(others)) if kind == "false" else [label]:
            taken_for = f"  # taken for {', '.join(sorted(set(others)))}" if kind == "confused" else ""
            say(f"{kind:8}  {shlex.join([name, str(file)])}{taken_for}")
