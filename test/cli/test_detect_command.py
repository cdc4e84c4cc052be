import shutil
from dataclasses import fields
from pathlib import Path

import cv2
import numpy as np
import pytest

from mitd_ros import Detection, Settings
from mitd_ros.media import scenes
from mitd_ros.media.files import read_image, write_image
from mitd_ros.media.sources import open_source

pytestmark = pytest.mark.usefixtures("enrolled")
TRUTH = scenes.demo_placement(scenes.demo_target()[1], 0)


def track_ids(outcome):
    return {found["track_id"] for record in outcome.records for found in record["detections"]}


def test_json_has_a_line_a_frame_with_every_field(mitd):
    scene, empty = mitd("detect", "scene.jpg", "--json", "objects/rocket.jpg").records
    assert empty == {"source": "objects/rocket.jpg", "frame": 0, "stamp": 0, "detections": []}
    (found,) = scene["detections"]
    assert list(found) == [field.name for field in fields(Detection)]
    assert (found["name"], found["track_id"], found["pose"]) == ("coffee", None, None)
    assert np.abs(found["corners"] - TRUTH.corners).max() < 1.5


def test_the_table_shows_the_range_with_a_camera(mitd):
    outcome = mitd("detect", "scene.jpg", "objects", "--json")
    assert outcome.names == [["coffee"], [], [], []]
    assert "4 frames" in outcome.err
    heading, line = mitd("detect", "scene.jpg", "--camera", "camera.yaml").out.splitlines()
    assert line[heading.index("target") :].startswith("coffee")
    assert float(line[heading.index("range") :].split()[0]) == pytest.approx(TRUTH.pose(0.15)[2, 3], rel=0.02)


@pytest.mark.parametrize("source", ["clip.mp4", "drive"])
def test_recordings_are_tracked_unless_that_is_turned_off(mitd, source):
    tracked = mitd("detect", source, "--json")
    assert tracked.names == [["coffee"]] * 45
    assert len(track_ids(tracked) - {None}) == 1
    assert (tracked.records[0]["detections"][0]["pose"] is not None) == (source == "drive")
    assert track_ids(mitd("detect", source, "--json", "--no-track")) == {None}


def test_pictures_are_tracked_on_request_and_each_recording_starts_anew(mitd):
    def states(*words):
        return [record["detections"][0]["state"] for record in mitd("detect", *words, "--json").records]

    assert states("scene.jpg", "scene.jpg", "--track") == ["acquired", "held"]
    assert states("drive", "drive")[44:47] == ["held", "acquired", "held"]


def test_a_50_megapixel_photo_and_a_16_bit_one(mitd):
    scene = read_image("scene.jpg")
    write_image(Path("large.jpg"), cv2.resize(scene, (8160, 6120)))
    write_image(Path("deep.tiff"), scene.astype(np.uint16) * 257)
    large, deep = (record["detections"][0] for record in mitd("detect", "large.jpg", "deep.tiff", "--json").records)
    assert np.abs(np.divide(large["corners"], 8160 / 640) - deep["corners"]).max() < 1.5


def test_annotated_pictures_and_videos(mitd, workplace):
    shutil.copy("scene.jpg", "objects/scene.png")
    assert mitd("detect", "scene.jpg", "objects/scene.png", "drive", "--output", "out/new").code == 0
    assert sorted(path.name for path in Path("out/new").iterdir()) == ["drive.mp4", "scene-2.jpg", "scene.jpg"]
    x, y = np.rint(TRUTH.corners[1:3].mean(axis=0)).astype(int)
    assert np.abs(read_image("out/new/scene.jpg")[y, x].astype(int) - read_image("scene.jpg")[y, x]).max() > 40
    assert open_source("out/new/drive.mp4").count == 45


def test_nothing_is_overwritten_unasked_and_a_source_never(mitd):
    before = Path("scene.jpg").read_bytes()
    assert mitd("detect", "scene.jpg", "--output", "out").code == 0
    assert mitd("detect", "scene.jpg", "--output", "out").refused("--overwrite")
    assert mitd("detect", "scene.jpg", "--output", "out", "--overwrite").code == 0
    assert mitd("detect", "scene.jpg", "--output", ".", "--overwrite").refused("is a source")
    assert Path("scene.jpg").read_bytes() == before


def test_an_unreadable_picture_is_named_and_the_rest_are_searched(mitd):
    Path("objects/phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    in_folder = mitd("detect", "objects", "--json")
    assert len(in_folder.records) == 3
    assert "phone.heic is in HEIC format" in in_folder.err
    named = mitd("detect", "objects/phone.heic", "scene.jpg")
    assert named.refused("HEIC")
    assert "coffee" in named.out


@pytest.mark.parametrize("setting", fields(Settings), ids=lambda setting: setting.name)
def test_every_setting_is_an_option(mitd, setting):
    option = "--" + setting.name.replace("_", "-")
    assert mitd("detect", "scene.jpg", "--json", option, float(setting.default)).names == [["coffee"]]
    assert mitd("detect", "scene.jpg", option, setting.metadata["range"][1] + 1).refused(f"{setting.name} must be")


def test_a_setting_takes_effect(mitd):
    hidden = read_image("scene.jpg")
    hidden[:, 340:] = 128
    write_image(Path("hidden.png"), hidden)
    assert mitd("detect", "hidden.png", "--json", "--min-score", "0.3").names == [["coffee"]]
    assert mitd("detect", "hidden.png", "--json", "--min-score", "0.99").names == [[]]


def test_a_missing_or_empty_library_and_a_wrong_camera_are_explained(mitd):
    assert mitd("detect", "scene.jpg", "--library", "mistyped").refused("no library at mistyped")
    assert not Path("mistyped").exists()
    Path("empty").mkdir()
    assert mitd("detect", "scene.jpg", "--library", "empty").refused("has no targets")
    assert mitd("detect", "front.jpg", "--camera", "camera.yaml").refused("calibrated for 640x480")
