"""Between the core's types and those of mitd_interfaces."""

import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from rclpy.logging import get_logger
from std_msgs.msg import Header

from mitd_interfaces.msg import LostTrack, Observation, Observations, Report, Timings, View, ViewUse
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.errors import MitdError
from mitd_ros.media.files import decode_image
from mitd_ros.nodes.images import decode
from mitd_ros.recognition.detection import Detection
from mitd_ros.tracking.tracker import Tracker

_STATES = {None: Observation.DETECTED, "acquired": Observation.ACQUIRED, "held": Observation.HELD}


def observations(
    header: Header,
    detections: Sequence[Detection],
    frames: Sequence[str],
    milliseconds: Mapping[str, float],
    tracker: Tracker | None,
) -> Observations:
    timings = Timings(**{stage: float(value) for stage, value in milliseconds.items()})
    message = Observations(header=header, milliseconds=timings, searched=True)
    message.observations = [_observation(*pair) for pair in zip(detections, frames, strict=True)]
    if tracker is not None:
        message.lost = [LostTrack(name=name, track_id=int(track_id)) for track_id, name in tracker.lost]
        message.locked, message.searched = tracker.locked or "", bool(tracker.searched)
    return message


def report_message(report: EnrollmentReport) -> Report:
    fields = asdict(report) | {
        "views": [ViewUse(**asdict(use)) for use in report.views],
        "confusable": [*report.confusable],
        "extent": np.array(report.extent or (0, 0, 0), float),
        "residual": float(report.residual or 0),
    }
    return Report(**fields)


class ViewImages(Sequence[np.ndarray]):
    """Decodes each view when it is asked for, so that only one large photo is in memory at a time."""

    def __init__(self, views: Sequence[View]) -> None:
        self._views = views

    def __len__(self) -> int:
        return len(self._views)

    def __getitem__(self, index: Any) -> Any:
        return view_image(self._views[index], f"view {index}")


def view_image(view: View, what: str) -> np.ndarray:
    if bool(view.image.data) == bool(view.compressed.data):
        raise MitdError(f"{what} must have either image or compressed filled, and not both")
    if view.compressed.data and ";" not in view.compressed.format:  # a file, which may need turning upright
        return decode_image(view.compressed.data.tobytes(), what)
    try:
        return decode(view.image if view.image.data else view.compressed, colour=True)
    except MitdError as error:
        raise MitdError(f"{what}: {error}") from error


def view_region(view: View, what: str) -> Any:
    if len(view.region) not in (0, 4, 8):
        raise MitdError(f"the region of {what} has {len(view.region)} numbers; give 4 for a box or 8 for corners")
    return np.reshape(view.region, (4, 2)) if len(view.region) == 8 else tuple(view.region) or None


def answering(handler: Callable[[Any, Any], str]) -> Callable[[Any, Any], Any]:
    """A service callback that puts what `handler` returns, or the error that it raises, in `message`."""

    def answer(request: Any, response: Any) -> Any:
        try:
            response.message, response.success = handler(request, response), True
        except MitdError as error:
            response.message, response.success = str(error), False
        except Exception as error:  # a fault of ours must not take the node down with it
            get_logger("mitd_ros").error(traceback.format_exc())
            response.message, response.success = f"failed with {error!r}", False
        return response

    return answer


def _observation(detection: Detection, frame: str) -> Observation:
    return Observation(
        name=detection.name,
        track_id=-1 if detection.track_id is None else int(detection.track_id),
        state=_STATES[detection.state],
        score=float(detection.score),
        distance=float(detection.distance),
        view=int(detection.view),
        corners=detection.corners.ravel(),
        centre=detection.centre,
        homography=detection.homography.ravel(),
        tf_frame=frame,
    )
