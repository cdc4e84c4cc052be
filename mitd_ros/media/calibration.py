"""Cameras from calibration files and from CameraInfo messages."""

from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from mitd_ros.errors import MitdError
from mitd_ros.media.text_files import read_text
from mitd_ros.vision.geometry.camera import Camera

_ROI = ("x_offset", "y_offset", "width", "height")


def is_rectified_topic(topic: str) -> bool:
    """Whether an image topic is named as image_proc names undistorted ones, such as `image_rect_color`."""
    return not {"rect", "rectified"}.isdisjoint(topic.removesuffix("/compressed").rpartition("/")[2].split("_"))


def sibling_info_topic(topic: str) -> str:
    """Where an image topic's calibration is by convention."""
    return topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"


def camera_from_message(info: Any, *, rectified: bool) -> Camera:
    """The camera that a sensor_msgs/CameraInfo describes, from rclpy or from a bag."""
    return Camera.from_info(
        k=info.k,
        d=info.d,
        p=info.p,
        model=info.distortion_model,
        width=info.width,
        height=info.height,
        binning=(info.binning_x, info.binning_y),
        roi=(info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height),
        rectified=rectified,
    )


def read_calibration(path: str | Path, *, rectified: bool = False) -> Camera:
    """Read the YAML of ROS's camera_calibration or of OpenCV's FileStorage, or a CameraInfo from `ros2 topic echo`."""
    # OpenCV's first line is not YAML, and text pasted from a web page has no-break spaces.
    # The base loader leaves every value as text and ignores OpenCV's tags.
    text = read_text(Path(path)).removeprefix("%YAML:1.0").replace("\xa0", " ")
    try:
        document = next(filter(None, YAML(typ="base").load_all(text)), None)
    except MarkedYAMLError as error:
        raise MitdError(f"{path}, line {error.problem_mark.line + 1}, is not valid YAML: {error.problem}") from error
    except (YAMLError, RecursionError) as error:
        raise MitdError(f"{path} is not valid YAML: {error}") from error
    try:
        return _camera(document if isinstance(document, dict) else {}, rectified)
    except MitdError as error:
        raise MitdError(f"{path}: {error}") from error


def _camera(document: dict[str, Any], rectified: bool) -> Camera:
    k = _numbers(document, ("camera_matrix", "k", "K"), 9)
    d = _numbers(document, ("distortion_coefficients", "d", "D"), optional=rectified)
    model = document.get("distortion_model") or ("plumb_bob" if len(d) <= 5 else "rational_polynomial")
    if len(d) == 4 and any(d) and not document.get("distortion_model"):
        raise MitdError("four coefficients fit two lens models; add distortion_model: plumb_bob or equidistant")
    roi = document["roi"] if isinstance(document.get("roi"), dict) else {}
    x, y, width, height = (_whole(roi, key) for key in _ROI)
    return Camera.from_info(
        k=k,
        d=d,
        p=_numbers(document, ("projection_matrix", "p", "P"), 12, optional=not rectified),
        model=str(model),
        width=_whole(document, "image_width", "width"),
        height=_whole(document, "image_height", "height"),
        binning=(_whole(document, "binning_x"), _whole(document, "binning_y")),
        roi=(x, y, width, height),
        rectified=rectified,
    )


def _numbers(document: dict[str, Any], keys: tuple[str, ...], count: int = 0, *, optional: bool = False) -> list[float]:
    """The numbers under the first of `keys` that is there: one, a list, rows, or a matrix with `data`."""
    key = next((key for key in keys if key in document), None)
    if key is None:
        if optional:
            return []
        raise MitdError(f"{keys[0]} is missing; is this a calibration file of ROS or OpenCV?")
    value = document[key].get("data") if isinstance(document[key], dict) else document[key]
    try:
        numbers = np.array(value, float).ravel()
    except (TypeError, ValueError) as error:
        raise MitdError(f"{key} must hold numbers: {error}") from error
    if not np.isfinite(numbers).all():
        raise MitdError(f"{key} must hold finite numbers")
    if isinstance(document[key], dict) and {"rows", "cols"} <= document[key].keys():
        count = count or _whole(document[key], "rows") * _whole(document[key], "cols")
    if count and numbers.size != count:
        raise MitdError(f"{key} must hold {count} numbers, not {numbers.size}")
    return [float(number) for number in numbers]


def _whole(document: dict[str, Any], *keys: str) -> int:
    (number,) = _numbers(document, keys, 1, optional=True) or [0.0]
    if number < 0 or number % 1:
        raise MitdError(f"{keys[0]} must be a whole number of pixels, not {number:g}")
    return int(number)
