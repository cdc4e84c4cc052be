import cv2
import numpy as np
import pytest

from mitd_ros import Camera, MitdError
from mitd_ros.media.calibration import read_calibration

K = np.array([[600.0, 0, 319.5], [0, 610, 239.5], [0, 0, 1]])
D = [-0.2, 0.05, 1e-05, 0, 0]
ROS = """\
image_width: 640
image_height: 480
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [600.  ,   0.  , 319.5 ,
           0.  , 610.  , 239.5 ,
           0.  ,   0.  ,   1.  ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.2, 0.05, 1e-05, 0, 0]
projection_matrix:
  rows: 3
  cols: 4
  data: [550, 0, 320, 0, 0, 560, 240, 0, 0, 0, 1, 0]
"""
ECHO = f"""\
header: {{stamp: {{sec: 1, nanosec: 0}}, frame_id: eye}}
height: 480
width: 640
distortion_model: plumb_bob
d: {D}
k: {K.ravel().tolist()}
binning_x: 0
binning_y: 0
roi: {{x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}}
---
"""


def read(folder, text, **options):
    (folder / "camera.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return read_calibration(folder / "camera.yaml", **options)


def assert_is_our_camera(camera):
    ours, expected = camera.lens((480, 640)), Camera(K, D).lens((480, 640))
    corners = np.array([[5.0, 7], [630, 470]])
    assert camera.size == (640, 480)
    assert np.allclose(ours.k, expected.k)
    assert np.allclose(ours.undistort(corners), expected.undistort(corners))


@pytest.mark.parametrize(
    "text",
    [
        ROS,
        ECHO,
        "\ufeff" + ROS.replace("\n", "\r\n"),
        ROS.replace("640", "640.0"),
        "# left\n---\n" + ROS.replace(" ", "\xa0"),
    ],
    ids=["ros", "echo", "windows", "float size", "pasted"],
)
def test_forms_of_one_calibration(tmp_path, text):
    assert_is_our_camera(read(tmp_path, text))


def test_what_opencv_writes(tmp_path):
    storage = cv2.FileStorage(str(tmp_path / "camera.yml"), cv2.FILE_STORAGE_WRITE)
    values = {"image_width": 640, "image_height": 480, "camera_matrix": K, "distortion_coefficients": np.array([D])}
    for key, value in values.items():
        storage.write(key, value)
    storage.release()
    assert_is_our_camera(read_calibration(tmp_path / "camera.yml"))


def test_rectified_frames_use_the_projection_matrix(tmp_path):
    lens = read(tmp_path, ROS, rectified=True).lens((480, 640))
    assert not lens.distorted
    assert np.allclose(lens.k, [[550, 0, 320], [0, 560, 240], [0, 0, 1]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "camera_matrix is missing"),
        ("[1, 2]", "camera_matrix is missing"),
        (ROS.replace("  rows", "\trows"), "line 5, is not valid YAML"),
        (ROS.encode("utf-16"), "not UTF-8"),
        (ROS.replace("319.5", "319,5"), "9 numbers, not 10"),
        (ROS.replace("319.5", "cx"), "camera_matrix must hold numbers"),
        (ROS.replace("319.5", "nan"), "finite"),
        (ROS.replace("0.05", "0,05"), "coefficients"),
        (ROS.replace("distortion_coefficients", "bend"), "distortion_coefficients is missing"),
        (
            ROS.replace("distortion_model", "model").replace("05, 0, 0]", "05, 0]").replace("cols: 5", "cols: 4"),
            "two lens models",
        ),
        (ROS.replace("plumb_bob", "omni"), "omni"),
        (ROS.replace("640", "640.5"), "whole number"),
        (ROS + "image_width: 320\n", "duplicate"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, text, cause):
    with pytest.raises(MitdError, match=f"(?s)camera.yaml.*{cause}"):
        read(tmp_path, text)
