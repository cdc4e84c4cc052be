import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from solid_sources import CAMERA, EXTENT, SIZES, faces, obj_files, orbit, photograph, pose_at

from mitd_ros import Library
from mitd_ros.cli.all_round import frames_all_round
from mitd_ros.enrollment.solids.meshes.packages import carton_mesh
from mitd_ros.media.files import exif_camera, read_image
from mitd_ros.media.sources import open_source
from mitd_ros.media.videos import VideoWriter


def save_photo(path, image, focal, orientation=1):
    exif = Image.Exif()
    exif[0x0112], exif[0x8769] = orientation, {0xA405: focal}
    Image.fromarray(image[..., ::-1]).save(path, exif=exif.tobytes(), quality=95)


def save_video(path, images):
    with VideoWriter(Path(path), 30) as video:
        for image in images:
            video.write(image)


def test_a_mesh_in_millimetres_is_enrolled_and_listed(mitd):
    for name, data in obj_files(carton_mesh(faces("front", "right"), **SIZES), units=1000).items():
        Path(name).write_bytes(data)
    assert mitd("enroll", "tea", "tea.obj").refused("--scale 0.001")
    (report,) = mitd("enroll", "tea", "tea.obj", "--scale", "0.001", "--json").records
    assert report["is_solid"] and report["extent"] == pytest.approx(EXTENT, abs=0.002)
    assert "solid, 0.14 x 0.16 x " in mitd("targets", "list").out


def test_posed_photos_need_a_calibration_and_are_drawn_from_several_sides(mitd):
    Path("round").mkdir()
    for number, image in enumerate(photograph(poses := orbit(8))[0]):
        save_photo(f"round/{number}.jpg", image, focal=42)
    Path("poses.json").write_text(json.dumps(np.array(poses).tolist()))
    assert mitd("enroll", "tea", "round", "front.jpg", "--poses", "poses.json").refused("9 views need 16 each")
    assert mitd("enroll", "tea", "round", "--poses", "poses.json").refused("--camera")  # EXIF would go unchecked
    calibration = {"camera_matrix": CAMERA.k.ravel().tolist(), "distortion_coefficients": [0] * 5}
    sizes = {"image_width": 400, "image_height": 300}
    Path("camera.yaml").write_text(json.dumps(sizes | {key: {"data": data} for key, data in calibration.items()}))
    assert mitd("enroll", "tea", "round", "--poses", "poses.json", "--camera", "camera.yaml").code == 0
    assert "directions covered: front, right" in mitd("targets", "show", "tea").out
    assert read_image("tea-features.jpg").shape[:2] == (1200, 2400)


def test_a_video_all_round_makes_a_solid_without_a_calibration(mitd):
    images, boxes = photograph([pose_at(12 * step, min(5 * step, 30)) for step in range(14)])
    save_video("round.avi", images)
    outcome = mitd("enroll", "tea", "round.avi", "--region", ",".join(map(str, boxes[0])), "--height", "16cm", "--json")
    (report,) = outcome.records
    assert report["extent"] == pytest.approx(EXTENT, abs=0.015) and "estimated" in report["assumed"]


def test_frames_are_spaced_by_motion_and_not_by_time(workplace):
    images = photograph(orbit(30, step=3))[0]
    save_video("pause.avi", [images[0]] * 30 + images)
    chosen = [int(frame.label.partition("#")[2]) for frame in frames_all_round(open_source("pause.avi"), 8)]
    assert chosen[0] == 0 and len(chosen) == 8 and chosen[1] > 29 and np.diff(chosen[1:]).max() < 8


def test_exif_gives_the_camera_of_the_upright_photo(workplace):
    save_photo("sideways.jpg", np.zeros((400, 300, 3), np.uint8), focal=42, orientation=6)
    assert exif_camera(Path("sideways.jpg")).k == pytest.approx(CAMERA.k, rel=0.02)
    assert exif_camera(Path("front.jpg")) is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tea.obj --height 1", "--height does not apply to a mesh"),
        ("tea.obj --add", "--add does not apply"),
        ("tea.obj front.jpg", "takes one source"),
        ("tea.stl", "not an OBJ"),
        ("--face front=front.jpg --width 1 --height 1", "needs --depth"),
        ("--face front", "SIDE=FILE"),
        ("--face top=front.jpg --face top=left.jpg --width 1 --height 1 --depth 1", "given twice"),
        ("--face front=front.jpg --width 1 --height 2 --depth 1", "front face measures 1 x 2 m"),
        ("front.jpg --diameter 7cm", "needs --height"),
        ("front.jpg --diameter 7cm --height 5cm", "the label measures"),
        ("front.jpg --diameter 7cm --height 15cm --face left=left.jpg", "no face 'left'"),
        ("front.jpg --poses camera.yaml", "only the numbers"),
        ("front.jpg --region 0,0,99,99 --solid", "at least 8 views"),
    ],
)
def test_options_that_do_not_fit_are_refused(mitd, words, cause):
    assert mitd("enroll", "tea", *words.split()).refused(cause)
    assert Library().names() == []
