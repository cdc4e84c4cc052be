import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mitd_ros import Library
from mitd_ros.media.files import read_image, write_image
from mitd_ros.media.scenes import backdrop, picture
from mitd_ros.recognition.warm_up import warm_up_kernels


def label(path, kind, points, image):
    shapes = [{"label": "object", "points": points, "shape_type": kind}]
    Path(path).write_text(json.dumps({"shapes": shapes, "imageHeight": len(image), "imageWidth": image.shape[1]}))


def test_folders_regions_and_sizes(mitd):
    Path("shop/Café/old").mkdir(parents=True)
    Path("shop/notes").mkdir()
    photo = backdrop("gravel").copy()
    photo[100:400, 60:511] = picture("chelsea")
    exif = Image.Exif()
    exif[0x0112] = 6  # stored on its side, as by a phone
    Image.fromarray(np.rot90(photo[..., ::-1])).save("shop/cat.jpg", exif=exif, quality=95)
    label("shop/cat.JSON", "rectangle", [[511, 400], [60, 100]], photo)
    shutil.copy("left.jpg", "shop/Café/2.jpg")
    shutil.copy("right.jpg", "shop/Café/10.jpg")
    label("shop/Café/2.json", "polygon", [[527, 400], [527, 80], [171, 125], [171, 354]], read_image("left.jpg"))
    shutil.copy("objects/rocket.jpg", "shop")
    label("shop/rocket.json", "circle", [[320, 210], [320, 400]], read_image("shop/rocket.jpg"))
    Path("sizes.csv").write_text("Name;Width (cm);Height (cm)\ncafé;15;10\ncat;45,1;\nrokket;9;9\n", "cp1252")
    outcome = mitd("enroll", "--each", "shop", "--sizes", "sizes.csv")
    assert outcome.code == 0, outcome.err
    assert all(
        words in outcome.err for words in ("no row for 'rocket'", "rows for 'rokket'", "notes holds no pictures")
    )
    assert "0.451 x 0.3 m" in outcome.out
    targets = [(target.name, target.views, target.width, target.height) for target in Library().targets()]
    assert targets == [("Café", 2, 0.15, 0.1), ("cat", 1, 0.451, None), ("rocket", 1, None, None)]
    write_image("frame.png", photo)
    cat, cup, rocket = mitd("detect", "frame.png", "front.jpg", "objects/rocket.jpg", "--json").records
    corners = [[59.5, 99.5], [510.5, 99.5], [510.5, 399.5], [59.5, 399.5]]
    assert np.array(cat["detections"][0]["corners"]) == pytest.approx(np.array(corners), abs=0.3)
    assert np.abs(cup["detections"][0]["corners"][0]).max() < 3
    assert rocket["detections"][0]["centre"] == pytest.approx([320, 210], abs=2)


def test_a_bad_region_or_size_stops_only_its_target(mitd):
    Path("objects/camera.json").write_text('{"shapes": [')
    Path("sizes.csv").write_text("name,width (cm)\nchelsea,wide\nrocket,20\n")
    outcome = mitd("enroll", "--each", "objects", "--sizes", "sizes.csv")
    assert outcome.refused("camera.json is not valid JSON") and outcome.refused("line 2: 'wide' is not a length")
    assert Library().names() == ["rocket"]


def test_views_are_not_added_to_a_name_that_is_unknown(mitd, enrolled):
    assert mitd("enroll", "cofee", "left.jpg", "--add").refused("did you mean 'coffee'?")
    assert mitd("enroll", "--each", "objects", "--add").refused("no target named 'rocket'")
    assert mitd("enroll", "tea", "left.jpg", "--sizes", "a.csv").refused("goes with --each")
    assert mitd("enroll", "--each", "objects", "--sizes", "a.csv", "--width", "1").refused("either")
    assert Library().names() == ["coffee"]


def test_regions_that_are_not_used_and_sizes_that_are_lost_are_named(mitd):
    Path("one").mkdir()
    write_image("one/cat.jpg", picture("chelsea"))
    shapes = [{"label": "a", "shape_type": "rectangle", "points": [[100, 30], [350, 280]]}]
    Path("one/cat.json").write_text(json.dumps({"shapes": shapes, "imagePath": "cat.jpg"}))
    Path("one/notes.json").write_text("[1")
    whole = mitd("enroll", "cat", "one/cat.jpg", "--width", "12cm")
    assert whole.code == 0 and "one/cat.json does not mark" in whole.err and "--region=100,30,250,250" in whole.err
    Path("one/cat.json").rename("one/kat.json")
    assert "one/kat.json does not mark" in mitd("enroll", "whole", "one").err
    marked = mitd("enroll", "cat", "one/cat.jpg", "--width", "12cm", "--region=100,30,250,250", "--replace")
    assert marked.code == 0 and "LabelMe" not in marked.err
    each = mitd("enroll", "--each", "one", "--replace")
    assert each.code == 0 and "notes.json" not in each.err
    assert "kat.json is not used" in each.err and "takes its region from cat.json" in each.err
    assert "'cat' had a width of 0.12 m, and now has no size" in each.err
    assert "had a width" not in mitd("enroll", "--each", "one", "--replace").err


def test_several_cores_give_the_files_and_the_words_of_one(mitd, monkeypatch):
    shutil.copy("objects/rocket.jpg", "objects/rocket.jpeg")
    shutil.copy("objects/chelsea.jpg", "objects/twin.jpg")
    Path("objects/damaged.jpg").write_bytes(b"no picture")
    Path("objects/twin.json").write_text("{}")
    runs = []
    for cores in (1, 3):
        monkeypatch.setattr("mitd_ros.cli.enroll_each.cores", lambda cores=cores: cores)
        outcome = mitd("enroll", "--each", "objects", "--json")
        folder = Library().folder
        files = {path.name: path.read_bytes() for kind in ("*.mitd", "*.model") for path in folder.rglob(kind)}
        runs.append(
            (outcome.code, outcome.out, [line for line in outcome.err.split("\n") if "compil" not in line], files)
        )
        shutil.rmtree(folder)
    assert runs[0] == runs[1]
    assert all(map(outcome.refused, ("damaged.jpg is damaged", "the same name", "twin.json is not a LabelMe file")))
    assert [json.loads(line)["confusable"] for line in outcome.out.splitlines()] == [[], [], [], ["chelsea"]]


def test_the_kernels_are_ready_before_workers_start_also_if_the_first_product_is_refused(mitd, monkeypatch):
    Path("objects/0 damaged.jpg").write_bytes(b"no picture")
    monkeypatch.setattr("mitd_ros.cli.enroll_each.cores", lambda: 2)
    ready, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: ready.append(warm_up_kernels.cache_info().currsize) or fork())
    warm_up_kernels.cache_clear()
    assert mitd("enroll", "--each", "objects").refused("0 damaged.jpg is damaged")
    assert ready == [1, 1]
