import shutil

import numpy as np
import pytest
from PIL import Image

from mitd_ros import Library
from mitd_ros.limits import MAX_VIEWS
from mitd_ros.media import scenes
from mitd_ros.media.files import write_image

TRUTH = scenes.demo_placement(scenes.demo_target()[1], 0)


def corners_in_scene(mitd):
    ((found,),) = [record["detections"] for record in mitd("detect", "scene.jpg", "--json").records]
    return np.array(found["corners"])


def test_several_views_and_options_between_them(mitd):
    outcome = mitd("enroll", "绿 茶/..", "front.jpg", "--width", "15cm", "left.jpg", "right.jpg")
    assert outcome.code == 0
    assert "view 2: training" in outcome.out
    target = Library().info("绿 茶/..")
    assert (target.views, target.width) == (3, 0.15)
    assert mitd("detect", "scene.jpg", "--json").names == [["绿 茶/.."]]


def test_an_existing_name_needs_replace_or_add(mitd, enrolled):
    assert mitd("enroll", "coffee", "left.jpg").refused("--replace")
    assert len(mitd("enroll", "coffee", "left.jpg", "--add", "--json").records[0]["views"]) == 2
    assert len(mitd("enroll", "coffee", "front.jpg", "--replace", "--json").records[0]["views"]) == 1


def test_a_region_refers_to_the_photo_as_a_person_sees_it(mitd):
    photo = scenes.backdrop("gravel", (700, 900))
    photo[200:600, 100:700] = scenes.picture("coffee")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(photo[..., ::-1])).convert("CMYK").save("IMG 1.JPG", exif=exif.tobytes(), quality=90)
    assert mitd("enroll", "coffee", "IMG 1.JPG", "--region", "100,200,600,400").code == 0
    assert np.abs(corners_in_scene(mitd) - TRUTH.corners).max() < 1.5


def test_four_corners_and_a_size_give_the_true_pose(mitd):
    corners = scenes.place(scenes.picture("coffee"), size=400, tilt=30, axis=90).corners
    region = " ".join(f"{x},{y}" for x, y in corners)
    assert mitd("enroll", "coffee", "left.jpg", "--region", region, "--width", "150mm", "--height", "0.1").code == 0
    (found,) = mitd("detect", "scene.jpg", "--camera", "camera.yaml", "--json").records[0]["detections"]
    assert np.allclose(found["pose"], TRUTH.pose(0.15), atol=0.03)


@pytest.mark.parametrize("source", ["drive", "clip.mp4"])
def test_a_recording_gives_a_few_views_or_the_frames_asked_for(mitd, source):
    assert len(mitd("enroll", "wall", source, "--json").records[0]["views"]) == 5
    outcome = mitd("enroll", "wall", source, "--replace", "--frame", 30, "--frame", 2)
    assert outcome.code == 0
    assert f"{source}#30, {source}#2" in outcome.err
    assert mitd("enroll", "wall", source, "--replace", "--frame", 45).refused("its last is 44")


def test_a_region_in_a_recording_is_followed(mitd):
    region = ",".join(map(str, TRUTH.corners.ravel()))
    assert len(mitd("enroll", "coffee", "drive", "--region", region, "--json").records[0]["views"]) > 1
    assert np.abs(corners_in_scene(mitd) - TRUTH.corners).max() < 1.5


def test_a_find_object_folder_enrols_in_one_call(mitd, workplace):
    shutil.copy("front.jpg", "objects/7.JPG")
    (workplace / "objects" / "Thumbs.db").write_text("stray")
    assert mitd("enroll", "--each", "objects").code == 0
    assert sorted(Library().names()) == ["7", "camera", "chelsea", "rocket"]
    assert mitd("detect", "front.jpg", "--json").names == [["7"]]


def test_one_bad_picture_does_not_stop_the_others(mitd, workplace):
    write_image(workplace / "objects" / "blank.png", np.full((200, 200), 90, np.uint8))
    shutil.copy("front.jpg", "objects/rocket.png")
    outcome = mitd("enroll", "--each", "objects", "--replace")
    assert outcome.refused("blank.png was not enrolled")
    assert outcome.refused("rocket.png was not enrolled")
    assert sorted(Library().names()) == ["camera", "chelsea", "rocket"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["objects"], "--each"),
        (["tea", "--each", "objects"], "takes no name"),
        (["tea", "missing.jpg"], "missing.jpg does not exist"),
        (["tea", "camera.yaml"], "none of the formats"),
        (["tea", ""], "path is empty"),
        (["", "front.jpg"], "empty"),
        (["tea", "front.jpg", "--width", "0,15"], "not a length"),
        (["tea", "front.jpg", "--width", "0"], "not a length"),
        (["tea", "front.jpg", "--region", "1,2,3"], "X,Y,WIDTH,HEIGHT"),
        (["tea", "front.jpg", "--region", "900,900,50,50"], "region"),
        (["tea", "front.jpg", "--region", "all", "--region", "all"], "2 regions for 1 view"),
        (["tea", "front.jpg", "--frame", "1"], "video or bag"),
        (["tea", "drive", "front.jpg", "--region", "1,2,30,40"], "--frame"),
        (["tea", *["front.jpg"] * (MAX_VIEWS + 1)], "limit"),
    ],
)
def test_bad_input_is_refused_and_enrols_nothing(mitd, words, cause):
    assert mitd("enroll", *words).refused(cause)
    assert Library().names() == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["tea", "front.jpg", "--width", "15"], "15m, 15cm or 15mm"),
        (["tea", "scene.jpg", "--region", "245,182,405,292"], "x, y, width, height"),
        (["front.jpg", "left.jpg"], "the name comes first"),
    ],
)
def test_a_likely_slip_is_refused(mitd, words, cause):
    outcome = mitd("enroll", *words)
    assert (outcome.code, Library().names()) == (2, [])
    assert cause in outcome.err


def test_plain_margins_are_pointed_out_with_the_region_that_leaves_them_off(mitd):
    write_image("shop.png", np.pad(scenes.picture("coffee"), ((0, 0), (90, 90), (0, 0)), constant_values=255))
    assert "mark the region 90,0,600,400" in mitd("enroll", "shop", "shop.png", "--width", "15cm").out
    assert "margins" not in mitd("enroll", "tight", "front.jpg", "--width", "15cm").out
