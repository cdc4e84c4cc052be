"""Calibration files of camera_calibration, OpenCV, Kalibr and people's own scripts."""

import re
from pathlib import Path
from typing import Any

from mitd_ros.errors import MitdError
from mitd_ros.limits import MAX_CALIBRATION_BYTES
from mitd_ros.media.calibration.fields import DISTORTION, MATRIX, PROJECTION, RECTIFICATION, Fields
from mitd_ros.media.calibration.stereo import position_in, side_in
from mitd_ros.media.calibration.syntax import parse
from mitd_ros.media.frame import Source
from mitd_ros.media.text_files import read_text
from mitd_ros.names import some_of
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.distortion import model_named

_SIZE = ("resolution", "image_size", "img_size", "camera_resolution", "frame_size", "dim")
_COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4", "tau_x", "tau_y")
_FISHEYE_COEFFICIENTS = ("k1", "k2", "k3", "k4")
_COUNTS = (0, 1, 2, 3, 4, 5, 8, 12, 14)
_AS_JSON = "save camera_matrix, distortion_coefficients, image_width and image_height as JSON or YAML"
_NOT_TEXT = {
    (".tar.gz", ".tgz", ".tar", ".zip"): "is an archive; unpack it, and give the calibration in it, such as ost.yaml",
    (".npz", ".npy", ".pkl", ".pickle", ".p"): f"holds Python's binary data; {_AS_JSON}",
    (".mat",): f"holds MATLAB's binary data; convert it with cameraIntrinsicsToOpenCV, and {_AS_JSON}",
}


def read_calibration(path: str | Path, *, rectified: bool = False, topic: str = "", frame_id: str = "") -> Camera:
    """Read YAML, JSON, OpenCV's XML or an `ost.txt`. Of several cameras in a file, `FILE#NAME` or `topic` chooses one.

    With the `frame_id` of the images, a stereo pair's second camera gives its poses in that frame.
    """
    return Camera.from_info(**read_info(path, rectified=rectified, topic=topic, frame_id=frame_id))


def read_info(path: str | Path, *, rectified: bool = False, topic: str = "", frame_id: str = "") -> dict[str, Any]:
    """As `read_calibration`, but the arguments of `Camera.from_info`, which it has accepted."""
    file, name = Path(path), ""
    if not file.exists() and "#" in str(path):
        start, _, name = str(path).rpartition("#")
        file, name = (Path(start), name) if Path(start).is_file() else (file, "")
    text = _text(file)
    try:
        document = parse(text)
        cameras = Fields(document).cameras() if isinstance(document, dict) else {}
        info = _info(_chosen(cameras, name, topic, file), rectified, topic, frame_id)
        Camera.from_info(**info)
        return info
    except MitdError as error:
        raise MitdError(f"{file}{', ' if str(error).startswith('line') else ': '}{error}") from error


def read_calibration_for(source: Source, path: str | Path) -> Camera:
    """For the frames of `source`. A bag's have a topic and a frame."""
    topic = getattr(source, "topic", "")
    header = next(iter(source)).header if topic else None
    return read_calibration(path, rectified=source.rectified, topic=topic, frame_id=header.frame_id if header else "")


def _text(file: Path) -> str:
    try:
        return read_text(file, MAX_CALIBRATION_BYTES)
    except MitdError as error:
        for suffixes, advice in _NOT_TEXT.items():
            if file.name.lower().endswith(suffixes) and not isinstance(error.__cause__, OSError):
                raise MitdError(f"{file} {advice}") from error
        raise


def _chosen(cameras: dict[str, Fields], name: str, topic: str, file: Path) -> Fields:
    if not cameras:
        raise MitdError("camera_matrix is missing; is this a calibration file of ROS, OpenCV or Kalibr?")
    if name:
        fitting = [key for key in cameras if f"/{key}".lower().endswith(f"/{name}".lower())]
    elif len(cameras) > 1:
        base, side = topic.removesuffix("/compressed"), side_in(topic)
        topics = {key: fields.text("rostopic").removesuffix("/compressed") for key, fields in cameras.items()}
        fitting = [key for key in cameras if base and topics[key] == base]
        fitting = fitting or [key for key in cameras if side and side_in(key) == side]
    else:
        fitting = list(cameras)
    if len(fitting) != 1:
        names = sorted(filter(None, cameras))
        cure = f"its cameras are {', '.join(names)}; choose one, as in {file}#{names[0]}" if names else "it names none"
        raise MitdError(f"there is no one camera {name!r}; {cure}" if name else cure)
    return cameras[fitting[0]]


def _info(fields: Fields, rectified: bool, topic: str, frame_id: str) -> dict[str, Any]:
    model = _named_model(fields)
    k, p = _matrix(fields), fields.numbers(*PROJECTION, counts=(12,))
    d = [] if rectified and p else _distortion(fields, model)
    if rectified and not p:
        if any(d) or model_named(model) == "equidistant":
            raise MitdError("projection_matrix is missing, which rectified frames need")
        p = [*k[:3], 0, *k[3:6], 0, *k[6:], 0]
    if len(d) == 4 and any(d) and not model:
        raise MitdError("four coefficients fit two lens models; add distortion_model: plumb_bob or equidistant")
    r, stereo_frame = fields.numbers(*RECTIFICATION) if p else [], fields.text("stereo_frame") or "auto"
    width, height = _size(fields)
    return {
        "k": k,
        "d": d,
        "p": p,
        "model": model or ("plumb_bob" if len(d) <= 5 else "rational_polynomial"),
        "width": width,
        "height": height,
        "binning": (fields.whole("binning_x"), fields.whole("binning_y")),
        "roi": [fields.part("roi").whole(key) for key in ("x_offset", "y_offset", "width", "height")],
        "rectified": rectified,
        "off_centre": fields.flag("off_centre"),
        "position": position_in(frame_id, topic, p, r, rectified=rectified, stereo_frame=stereo_frame),
    }


def _named_model(fields: Fields) -> str:
    """Empty if the file names none. Kalibr and others name the projection apart, or instead."""
    model, projection = fields.text("distortion_model", "distortion_type"), fields.text("camera_model", "type")
    if fields.key("camera_model") and projection.lower() not in ("", "pinhole") and not model_named(projection):
        raise MitdError(f"the camera model {projection!r} is not a pinhole or a fisheye; use rectified images")
    if not model and fields.key("fisheye_model", "fisheye"):
        return "equidistant" if fields.flag(fields.key("fisheye_model", "fisheye")) else "plumb_bob"
    if model_named(fields.text("model")) == "equidistant":
        return model or "equidistant"
    return model or model_named(projection) or ""


def _matrix(fields: Fields) -> list[float]:
    """Nine numbers, Kalibr's four, or each under its own key."""
    named = fields if fields.key("fx") else fields.part(*MATRIX)
    if fields.key(*MATRIX) and not named.key("fx"):
        numbers = fields.numbers(*MATRIX, counts=(9, 4) if fields.key(*MATRIX) == fields.key("intrinsics") else (9,))
    else:
        keys = ("fx",), ("fy",), ("cx", "ppx"), ("cy", "ppy")
        if missing := [names[0] for names in keys if not named.key(*names)]:
            raise MitdError(f"{missing[0]} is missing")
        numbers = [named.numbers(*names, counts=(1,))[0] for names in keys]
    if len(numbers) == 9:
        return numbers
    fx, fy, cx, cy = numbers
    return [fx, 0, cx, 0, fy, cy, 0, 0, 1]


def _distortion(fields: Fields, model: str) -> list[float]:
    """A file without any may only spell it otherwise, so it is not taken for a pinhole's."""
    named = fields.part(*DISTORTION) if fields.key(*DISTORTION) else fields
    if named.key("k1"):
        is_fisheye = model_named(model) == "equidistant" if model else named.key("k4") and not named.key("p1", "p2")
        keys = _FISHEYE_COEFFICIENTS if is_fisheye else _COEFFICIENTS[: 14 if named.key(*_COEFFICIENTS[5:]) else 5]
        return [(named.numbers(key, counts=(1,)) or [0.0])[0] for key in keys]
    d = fields.numbers(*DISTORTION) or _realsense_distortion(fields)
    if not d and (key := fields.key("radial_distortion")):
        raise MitdError(
            f"{key} is not read, since MATLAB lays out the matrix, the size and the coefficients otherwise; "
            f"convert the calibration with cameraIntrinsicsToOpenCV, and {_AS_JSON}"
        )
    if not d and not fields.key(*DISTORTION) and model.lower() != "none":
        likely = fields.keys_with("dist", "coef", "radial", "tangential", "kc")
        if likely := [key for key in likely if key != fields.key("distortion_model", "distortion_type")]:
            cure = f"if they are under {some_of(likely)}, give them that key, in OpenCV's order k1, k2, p1, p2, k3"
        else:
            cure = "add the lens's k1, k2, p1, p2 and k3, or [] only if the frames have no distortion"
        raise MitdError(f"distortion_coefficients is missing; {cure}")
    if len(d) not in _COUNTS:
        raise MitdError(f"no lens model has {len(d)} distortion coefficients")
    if model_named(model) != "equidistant" and (model or len(d) > 4) and any(abs(p) >= 1 for p in d[2:4]):
        raise MitdError(f"the distortion coefficients p1 and p2 cannot be {d[2:4]}; is there a decimal comma?")
    return d


def _realsense_distortion(fields: Fields) -> list[float]:
    """Its `coeffs` are OpenCV's under one of its models. The variants of that model agree only where all are zero."""
    if not fields.key("coeffs") or not (model := fields.text("model", "distortion_model")):
        return []
    d, letters = fields.numbers("coeffs"), re.sub(r"rs2|distortion|[\W_]", "", model.lower())
    if letters == "brownconrady" or (not any(d) and letters.endswith(("brownconrady", "none"))):
        return d
    raise MitdError(
        f"coeffs is not read for the model {model!r}; use the driver's camera_info, or calibrate the camera"
    )


def _size(fields: Fields | None) -> list[int]:
    """Zeros if the file has none."""
    if fields is None:
        return [0, 0]
    sized = fields.part(*_SIZE) if fields.part(*_SIZE).key("width") else fields
    if sized.key("image_width", "width"):
        return [sized.whole("image_width", "width"), sized.whole("image_height", "height")]
    return fields.wholes(*_SIZE, count=2) if fields.key(*_SIZE) else _size(fields.inherited)
