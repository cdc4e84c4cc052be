"""`mitd explain`."""

from __future__ import annotations

import argparse
import json
import re
from typing import TYPE_CHECKING, Any

from mitd_ros.cli import options
from mitd_ros.cli.console import counted, say, tell
from mitd_ros.errors import MitdError

if TYPE_CHECKING:
    from mitd_ros.media.frame import Frame, Source
    from mitd_ros.recognition.explanation import Attempt, Explanation

SUMMARY = "say and draw why a target is found in a frame, or is not"
_STEM_LENGTH = 40  # letters of the name; a file name has at most 255 bytes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="an enrolled target")
    parser.add_argument("source", type=options.path, metavar="FRAME", help="a picture, or a video or bag with --frame")
    parser.add_argument("--frame", type=options.whole, metavar="N", help="the frame of a video or bag, counted from 0")
    options.add_topic(parser)
    output = "save the drawing here (default: NAME-explained.jpg)"
    parser.add_argument("--output", type=options.path, metavar="FILE", help=output)
    options.add_overwrite(parser)
    parser.add_argument("--json", action="store_true", help="print the explanation as a line of JSON")
    options.add_detector(parser)


def run(arguments: argparse.Namespace) -> int:
    from mitd_ros.cli.opening import open_as_asked
    from mitd_ros.cli.search import open_detector
    from mitd_ros.media.explanations import draw_explanation
    from mitd_ros.media.files import write_image

    source = open_as_asked(arguments.source, arguments, colour=False)
    frame = _chosen_frame(source, arguments.frame)
    explanation = open_detector(arguments).explain(arguments.name, frame.image, frame.camera, colour=frame.redecode)
    stem = re.sub(r"\W+", "_", explanation.name)[:_STEM_LENGTH]
    output = options.output_picture(arguments, f"{stem}-explained", source.files)
    write_image(output, draw_explanation(explanation))
    record = {"source": frame.label, **_record(explanation), "drawing": str(output)}
    say(json.dumps(record) if arguments.json else str(explanation))
    tell(f"saved the drawing as {output}")
    return 0


def _chosen_frame(source: Source, wanted: int | None) -> Frame:
    if not source.is_sequence and source.path.is_dir():
        raise MitdError(f"{source.path} is a folder; name one of its pictures, or use `mitd evaluate`")
    if source.is_sequence and wanted is None:
        raise MitdError(f"{source.path} is a recording; choose one of its frames with --frame N, counted from 0")
    count = 0
    for count, frame in enumerate(source, 1):
        if count > (wanted or 0):
            return frame
    raise MitdError(f"{source.path} has no frame {wanted}; it has {counted(count, 'frame')}, counted from 0")


def _record(explanation: Explanation) -> dict[str, Any]:
    from mitd_ros.cli.records import detection_record

    return {
        "name": explanation.name,
        "found": explanation.found,
        "stage": explanation.stage.name.lower(),
        "conclusion": explanation.conclusion,
        "features": explanation.features,
        "matches": explanation.matches,
        "min_score": explanation.min_score,
        "attempts": [_attempt_record(attempt) for attempt in explanation.attempts],
        "advice": explanation.advice,
        "detections": [detection_record(found) for found in explanation.detections],
    }


def _attempt_record(attempt: Attempt) -> dict[str, Any]:
    return {
        "stage": attempt.stage.name.lower(),
        "view": attempt.view,
        "inliers": attempt.inliers,
        "corners": attempt.corners.tolist(),
        "score": attempt.score,
        "reason": attempt.reason.name.lower() if attempt.reason else None,
        "objections": [objection._asdict() for objection in attempt.objections],
        "rival": attempt.rival,
        "suppressed_by": attempt.suppressed_by,
    }
