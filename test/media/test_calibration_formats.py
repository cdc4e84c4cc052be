"""One camera as the usual tools write it, and files that fuzzing has damaged."""

import json
import random

import cv2
import numpy as np
import pytest

from mitd_ros import Camera, MitdError
from mitd_ros.media.calibration import read_calibration

K = np.array([[600.0, 0, 319.5], [0, 610, 239.5], [0, 0, 1]])
D = [-0.2, 0.05, 0.001, -0.002, 0.0]
P = np.array([[550.0, 0, 320, -55], [0, 560, 240, 0], [0, 0, 1, 0]])
SIZE = (640, 480)
OURS, FISHEYE = Camera(K, D, size=SIZE), Camera(K, D[:4], "equidistant", size=SIZE)
OTHER = Camera(K * (1.1, 1, 1), D, size=SIZE)


def ost(name="narrow_stereo", k=K, d=D):
    parts = {"camera matrix": k, "distortion": [d], "rectification": np.eye(3), "projection": P}
    rows = {key: "".join(" ".join(f"{value:8f}" for value in row) + "\n" for row in m) for key, m in parts.items()}
    head = f"# oST version 5.0 parameters\n\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n[{name}]\n"
    return head + "".join(f"\n{key}\n{numbers}" for key, numbers in rows.items())


def kalibr(number=0, model="radtan", k=K):
    return (
        f"cam{number}:\n  cam_overlaps: []\n  camera_model: pinhole\n  distortion_coeffs: {D[:4]}\n"
        f"  distortion_model: {model}\n  intrinsics: {k[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()}\n"
        f"  resolution: [640, 480]\n  rostopic: /cam{number}/image_raw\n"
    )


def opencv(suffix, **entries):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for key, value in {"calibration_time": "Mon 4 Jan", "image_width": 640, "image_height": 480, **entries}.items():
        storage.write(key, np.array(value) if isinstance(value, list) else value)
    return storage.releaseAndGetString()


def script(**entries):
    return json.dumps({"camera_matrix": K.tolist(), "dist_coeffs": [D], "image_size": SIZE} | entries, indent="\t")


NAMED = {"fx": 600, "fy": 610, "cx": 319.5, "cy": 239.5, "width": 640, "height": 480}
FILES = {
    **{
        suffix: (opencv(suffix, camera_matrix=K, distortion_coefficients=D), OURS)
        for suffix in (".xml", ".yml", ".json")
    },
    "old tutorial": (opencv(".xml", Camera_Matrix=K, Distortion_Coefficients=D), OURS),
    "camel case": (opencv(".yml", cameraMatrix=K, distCoeffs=D), OURS),
    "mtx and dist": (opencv(".yml", mtx=K, dist=D), OURS),
    "tutorial's fisheye": (opencv(".xml", fisheye_model=1, camera_matrix=K, distortion_coefficients=D[:4]), FISHEYE),
    "tutorial's pinhole": (opencv(".xml", fisheye_model=0, camera_matrix=K, distortion_coefficients=D[:4]), OURS),
    "ost": (ost(), OURS),
    "ost from Windows": ("\ufeff" + ost().replace("\n", " \r\n"), OURS),
    "ost's fisheye": (ost(d=D[:4]), FISHEYE),
    "kalibr": (kalibr(), OURS),
    "kalibr's fisheye": (kalibr(model="equidistant"), FISHEYE),
    "json": (script(), OURS),
    "json's fisheye": (script(dist_coeffs=D[:4], model="fisheye"), FISHEYE),
    "json's size by name": (script(image_size={"height": 480, "width": 640}), OURS),
    "a key a number": (json.dumps(NAMED | dict(zip(("k1", "k2", "p1", "p2"), D, strict=False))), OURS),
    "a key a number, grouped": (json.dumps({"intrinsics": NAMED, "distortion": D, "resolution": SIZE}), OURS),
    "dotted keys": (
        "%YAML:1.0\nCamera.type: KannalaBrandt8\n"
        + "".join(f"Camera.{key}: {value}\n" for key, value in (NAMED | {f"k{n + 1}": D[n] for n in range(4)}).items()),
        FISHEYE,
    ),
    "parameter file": (f"/**:\n  ros__parameters:\n    camera: {script()}".replace("\t", "      "), OURS),
    "14 under cols 8": (
        script(dist_coeffs={"rows": 1, "cols": 8, "data": [*D, *[0] * 7, 0.01, 0.02]}),
        Camera(K, [*D, *[0] * 7, 0.01, 0.02], "rational_polynomial", size=SIZE),
    ),
}
PAIRS = {
    "kalibr": (kalibr(0, k=OTHER.k) + kalibr(1), "cam1", "/cam1/image_raw/compressed"),
    "ost": (ost("narrow_stereo/left", OTHER.k) + ost("narrow_stereo/right"), "right", "/stereo/right/image_raw"),
    "opencv": (opencv(".yml", M1=OTHER.k, D1=D, M2=K, D2=D), "2", None),
    "by side": (opencv(".xml", K_left=OTHER.k, D_left=D, K_right=K, D_right=D), "right", "/right/image"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="", **options):
        (tmp_path / "camera #1").write_bytes(text.encode(errors="replace"))
        return read_calibration(tmp_path / f"camera #1{name}", **options)

    return read


@pytest.mark.parametrize(("text", "camera"), FILES.values(), ids=FILES)
def test_what_the_usual_tools_write(read, text, camera):
    assert read(text) == camera


@pytest.mark.parametrize(("text", "name", "topic"), PAIRS.values(), ids=PAIRS)
def test_of_several_cameras_a_name_or_a_topic_chooses_and_nothing_is_guessed(read, text, name, topic):
    assert read(text, f"#{name}") == OURS
    assert topic is None or read(text, topic=topic) == OURS
    with pytest.raises(MitdError, match=f"its cameras are .*{name}; choose one"):
        read(text, topic="/image")
    with pytest.raises(MitdError, match="no one camera 'rear'"):
        read(text, "#rear")


def test_a_second_camera_takes_its_baseline_only_in_the_first_ones_frame(read):
    assert read(ost(), rectified=True) == read(ost(), rectified=True, frame_id="right") == Camera(P[:, :3], size=SIZE)
    assert read(ost(), rectified=True, frame_id="left_optical").position.tolist() == [0.1, 0, 0]
    with pytest.raises(MitdError, match="set stereo_frame"):
        read(script(P=P.tolist()), frame_id="head")
    assert read(script(P=P.tolist(), stereo_frame="first"), frame_id="head").position.tolist() == [0.1, 0, 0]


def test_a_right_camera_without_a_baseline_has_no_pose_in_the_left_ones_frame(read):
    right = {"topic": "/stereo/right/image_raw", "frame_id": "left_optical"}
    for text, name in ((script(), ""), (script(stereo_frame="first"), ""), (kalibr(0) + kalibr(1), "#cam1")):
        with pytest.raises(MitdError, match="no baseline"):
            read(text, name, **right)
    assert read(script(stereo_frame="own"), **right) == OURS


def test_a_file_can_say_that_its_frames_are_cropped(read):
    with pytest.raises(MitdError, match="cannot belong to 1280x960"):
        read(script(image_size=(1280, 960)))
    read(script(image_size=(1280, 960), off_centre=True)).check((960, 1280))


ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(40))
BAD = {
    "omni": (kalibr().replace("pinhole", "omni"), "'omni' is not a pinhole"),
    "fov": (kalibr(model="fov"), "'fov' is none of"),
    "decimal commas in ost": (ost().replace(".", ","), "must hold numbers"),
    "a decimal comma in a list": (kalibr().replace("0.05", "0,05"), "decimal comma"),
    "half an ost": (ost()[:120], "9 numbers"),
    "half an xml": (FILES[".xml"][0][:300], "not valid XML"),
    "half a json": (script()[:100], "line"),
    "one key twice": (script()[:-1] + ', "dist_coeffs": [0.3]}', "duplicate"),
    "one key in two spellings": (script(distCoeffs=[0.3]), "duplicate"),
    "no focal length": (json.dumps({"fx": 600, "cx": 320, "cy": 240}), "fy is missing"),
    "xml entities": ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
    "billions of numbers": (ALIASES + "camera_matrix: *a40\n", "too many"),
    "billions of mappings": (
        "a0: &a0 {b: 1}\n"
        + "".join(f"a{n + 1}: &a{n + 1} {{{', '.join(f'b{m}: *a{n}' for m in range(200))}}}\n" for n in range(5)),
        "camera_matrix is missing",
    ),
    "deep json": ("[" * 100_000, "nested too deeply"),
    "deep xml": ("<a>" * 5000 + "</a>" * 5000, "nested too deeply"),
    "a huge size": (script(image_size=(1e300, 480)), "whole number"),
    "a huge number": (script().replace("600.0", "6" * 5000), "finite"),
    "too large": (" " * 2**21, "limit of 1 MiB"),
}


@pytest.mark.parametrize(("text", "cause"), BAD.values(), ids=BAD)
def test_a_bad_file_is_refused_by_name_and_cause(read, text, cause):
    with pytest.raises(MitdError, match=f"(?s)camera #1.*{cause}"):
        read(text)


SCRAPS = [
    *"[]{}<>:,-#&*!|'\"\\\n\t 0.e?%\0",
    "nan",
    "1e999",
    "1e11",
    "null",
    "data",
    "[]",
    "{}",
    "\\U",
    "&a ",
    "*a",
    "K: 1\n",
]


def damaged(text, rng):
    for _ in range(rng.choice((1, 1, 2, 4))):
        at, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        piece = rng.choice(["", rng.choice(SCRAPS), rng.choice(SCRAPS), text[other : other + 30]])
        text = text[:at] + piece + text[at + rng.choice((0, 1, 5, 30)) :]
    return text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_gives_a_usable_camera_or_a_message(read, name):
    rng, refused = random.Random(name), 0
    for _ in range(40):
        try:
            camera = read(damaged(FILES[name][0], rng), rectified=rng.random() < 0.2, frame_id="left")
            camera.check((480, 640))
        except MitdError:
            refused += 1
        else:
            assert camera.lens((480, 640)).crop(np.zeros((480, 640), np.uint8), 0, 0, 9, 9).size
    assert refused


def realsense(model, coeffs):
    named = {"width": 640, "height": 480, "fx": 600, "fy": 610, "ppx": 319.5, "ppy": 239.5}
    return json.dumps(named | {"model": model, "coeffs": coeffs})


def test_a_realsenses_coefficients_are_read_where_they_are_opencvs(read):
    assert read(realsense("brown_conrady", D)) == read(realsense("distortion.brown_conrady", D)) == OURS
    assert read(realsense("Inverse Brown Conrady", [0] * 5)) == Camera(K, [0] * 5, size=SIZE)
    for model, coeffs in (("inverse_brown_conrady", D), ("ftheta", [0] * 5)):
        with pytest.raises(MitdError, match=f"not read for the model '{model}'"):
            read(realsense(model, coeffs))


@pytest.mark.parametrize(
    ("entries", "advice"),
    [
        ({"RadialDistortion": D[:2]}, "cameraIntrinsicsToOpenCV"),
        ({"RadialDistortion": D[:2], "distortion_coefficients": []}, "cameraIntrinsicsToOpenCV"),
        ({"lens_coeffs": D}, "under 'lens_coeffs'"),
    ],
)
def test_distortion_under_another_key_is_never_to_be_discarded(read, entries, advice):
    with pytest.raises(MitdError, match=advice) as refusal:
        read(json.dumps({"K": K.tolist()} | entries))
    assert "[]" not in str(refusal.value)


@pytest.mark.parametrize("size", [10, 2 << 20])
@pytest.mark.parametrize(("name", "advice"), [("calibrationdata.tar.gz", "unpack it.*ost.yaml"), ("c.npz", "as JSON")])
def test_a_binary_file_gets_advice_for_its_kind(tmp_path, name, advice, size):
    with pytest.raises(MitdError, match="cannot read"):
        read_calibration(tmp_path / name)
    (tmp_path / name).write_bytes(b"\x8b" * size)
    with pytest.raises(MitdError, match=advice):
        read_calibration(tmp_path / name)
