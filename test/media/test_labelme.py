import base64
import copy
import json
import random
from itertools import permutations

import cv2
import numpy as np
import pytest

from mitd_ros import MitdError
from mitd_ros.media.labelme import read_shapes
from mitd_ros.media.marks import mark

IMAGE = np.full((120, 160, 3), 90, np.uint8)
CORNERS = [[20, 30], [130, 10], [140, 100], [30, 90]]
MASK = base64.b64encode(cv2.imencode(".png", np.ones((30, 40), np.uint8))[1]).decode()


def shape(kind, points, label="thing", **more):
    return {"label": label, "points": points, "group_id": None, "shape_type": kind, "flags": {}, **more}


def labelme(*shapes, **more):
    facts = {"imagePath": "..\\photos\\tea.jpg", "imageData": None, "imageHeight": 120, "imageWidth": 160}
    return {"version": "5.7.0", "flags": {}, "shapes": list(shapes), **facts, **more}


BOX = shape("rectangle", [[110, 90], [10, 20]])


@pytest.fixture
def marked(tmp_path):
    def marked(content):
        (tmp_path / "tea.json").write_text(content if isinstance(content, str) else json.dumps(content))
        return mark(IMAGE, read_shapes(tmp_path / "tea.json", tmp_path / "tea.jpg", IMAGE.shape, "tea") or [])

    return marked


def test_a_rectangle_is_a_box_within_the_picture(marked):
    assert marked(labelme(BOX)).region.tolist() == [10, 20, 100, 70]
    assert marked(labelme(shape("rectangle", [[-9, 130], [170, 20]]))).region.tolist() == [0, 20, 160, 100]


def test_four_corners_may_be_clicked_in_any_order(marked):
    for points in permutations(CORNERS):
        assert (marked(labelme({"label": "a", "points": points})).region + 0.5).tolist() == CORNERS


def test_corners_on_a_tip_start_where_the_user_did(marked):
    points = [[80, 10], [130, 60], [80, 110], [30, 60]]
    for start in (0, 3):
        turned = points[start:] + points[:start]
        assert (marked(labelme(shape("oriented_rectangle", turned))).region + 0.5).tolist() == turned
    with pytest.raises(MitdError, match="top is not clear"):
        marked(labelme(shape("polygon", points[2:] + points[:2])))


@pytest.mark.parametrize(
    ("shapes", "box", "pixels"),
    [
        ([shape("polygon", [[10, 10], [110, 10], [10, 90]])], (10, 10, 100, 80), 4000),
        ([shape("polygon", [[10, 10], [60, 40], [110, 10], [60, 110]])], (10, 10, 100, 100), 3500),
        ([shape("circle", [[80, 60], [104, 92]])], (40, 20, 80, 80), 5027),
        ([shape("mask", [[-5, 100], [34, 129]], mask=MASK)], (0, 100, 35, 20), 700),
        ([BOX | {"group_id": 0}, shape("rectangle", [[120, 20], [150, 90]], group_id=0)], (10, 20, 140, 70), 9100),
    ],
)
def test_other_areas_become_the_alpha_channel(marked, shapes, box, pixels):
    image, region = marked(labelme(*shapes))
    assert region == pytest.approx(box, abs=1)
    assert np.count_nonzero(image[..., 3]) == pytest.approx(pixels, rel=0.07)
    assert (image[..., :3] == IMAGE).all()


def test_of_several_shapes_the_label_chooses(marked):
    others = shape("polygon", CORNERS), shape("point", [[5, 5]], "tea")
    assert marked(labelme(*others, BOX | {"label": " Tea"})).region.tolist() == [10, 20, 100, 70]


def test_a_file_that_marks_nothing_in_this_picture(marked, tmp_path):
    (tmp_path / "tea.png").touch()
    for content in (labelme(), {"price": 3}, [], labelme(BOX, imagePath="tea.png")):
        assert marked(content).region is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (labelme(BOX, imageWidth="160"), "must be numbers"),
        (labelme(BOX, BOX), "several objects"),
        (labelme(BOX, imageWidth=120, imageHeight=160), "turned since"),
        (labelme(BOX, imageWidth=320, imageHeight=240), "320x240 pixels, and the picture has 160x120"),
        (labelme(shape("line", [[0, 0], [90, 90]])), "'line' marks no area"),
        (labelme(shape("polygon", [[0, 0], [90, 90]])), "cannot have 2 points"),
        (labelme(shape("rectangle", [[0, 0], [float("nan"), 90]])), "not pairs"),
        (labelme(shape("rectangle", [[0.1, 0.1], [0.9, 0.9]])), "at least 16 pixels"),
        (labelme(shape("circle", [[900, 0], [900, 50]])), "that is in the picture"),
        (labelme(shape("mask", [[0, 0], [9, 9]], mask=None)), "base64"),
    ],
    ids=range(12),
)
def test_what_is_unclear_is_refused_with_its_cause(marked, content, cause):
    with pytest.raises(MitdError, match=cause):
        marked(content)


SEEDS = [BOX, shape("polygon", CORNERS), shape("circle", CORNERS[:2]), shape("mask", CORNERS[:2], mask=MASK)]
ODD = [None, True, 0, -1, 20, 0.5, 999_999, -999_999, 10**400, 1e308, "", "\0", "\ud800", "tea." + "x" * 300, [], {}]
ODD += ["polygon", "rectangle", "mask", [20, 30], [[20, 30]] * 4, [[1, 1], [50, 50], [99, 99]], [BOX], MASK[:60]]


def mutated(rng):
    content = copy.deepcopy(labelme(*rng.sample(SEEDS, rng.choice([1, 1, 1, 2]))))
    for _ in range(rng.randint(1, 3)):
        node = content
        while True:
            key = rng.choice(list(node) + ["shapes", "points"] * 4 if isinstance(node, dict) else range(len(node)))
            child = node.get(key) if isinstance(node, dict) else node[key]
            if not (child and isinstance(child, dict | list)) or rng.random() < 0.15:
                break
            node = child
        node[key] = copy.deepcopy(rng.choice(ODD))
    return content


def test_a_damaged_file_gives_a_region_or_a_message(marked):
    rng, refused = random.Random(0), 0
    for _ in range(1000):
        try:
            image, region = marked(mutated(rng))
            assert image.shape[:2] == IMAGE.shape[:2] and (region is None or np.isfinite(region).all())
        except MitdError:
            refused += 1
    assert 100 < refused < 900
