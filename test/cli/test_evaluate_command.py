import json
import shlex
import shutil
from pathlib import Path

import pytest

from mitd_ros.media.files import read_image


@pytest.fixture
def frames(mitd, enrolled):
    """Coffee is found three times, missed once and confused once. The cat is found, and seen in an empty frame."""
    assert mitd("enroll", "chat\u00e9", "objects/chelsea.jpg").code == 0
    Path("frames/chate\u0301").mkdir()
    for copy in ("coffee/a cat.jpg", "empty/cat.jpg", "chate\u0301/cat.jpg"):
        shutil.copy("objects/chelsea.jpg", f"frames/{copy}")
    shutil.copy("objects/rocket.jpg", "frames/coffee")


def test_it_counts_each_kind_of_mistake(mitd, frames):
    (record,) = mitd("evaluate", "frames", "--json").records
    assert record["total"] == {"frames": 8, "found": 4, "missed": 1, "confused": 1, "false": 1}
    assert record["targets"]["coffee"]["confused_with"] == {"chat\u00e9": 1}
    assert record["targets"]["chat\u00e9"]["found"] == 1 and not record["targets"]["empty"]["enrolled"]
    assert {"min_score": 0.5, "found": 4, "wrong": 2} in record["curve"]
    assert read_image(record["plot"]).shape == (600, 960, 3)


def test_the_counts_are_those_of_detect(mitd, enrolled):
    scores = sorted(one["detections"][0]["score"] for one in mitd("detect", "frames/coffee", "--json").records)
    between = (scores[0] + scores[1]) / 2
    (record,) = mitd("evaluate", "frames", "--json", "--min-score", between).records
    names = mitd("detect", "frames/coffee", "--json", "--min-score", between).names
    assert record["total"]["found"] == names.count(["coffee"]) == 2


def test_the_listed_mistakes_can_be_passed_to_explain(mitd, frames):
    lines = mitd("evaluate", "frames").out.splitlines()
    assert "coffee 5 3 1 1 0 chat\u00e9 (1)" in [" ".join(line.split()) for line in lines]
    for kind, *words in (shlex.split(line, comments=True) for line in lines[-3:]):
        assert mitd("explain", *words, "--json").records[0]["found"] == (kind == "false")


def test_an_unreadable_frame_is_named_and_the_rest_go_on(mitd, enrolled):
    Path("frames/coffee/00.jpg").write_text("not a picture")
    outcome = mitd("evaluate", "frames", "--json")
    assert outcome.refused("00.jpg") and json.loads(outcome.out)["total"]["found"] == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("nowhere", "does not exist"),
        ("scene.jpg", "not a folder"),
        ("objects", "objects/NAME/"),
        ("frames --output frames/coffee/0.jpg --overwrite", "is a source"),
    ],
)
def test_bad_input_is_refused(mitd, enrolled, words, cause):
    assert mitd("evaluate", *words.split()).refused(cause)


def test_files_that_are_in_no_count_are_named(mitd, enrolled):
    shutil.copy("scene.jpg", "frames/loose.jpg")
    shutil.copy("clip.mp4", "frames/coffee")
    Path("frames/.DS_Store").touch()
    done = mitd("evaluate", "frames", "--json")
    assert done.records[0]["targets"]["coffee"]["frames"] == 3
    assert [line for line in done.err.splitlines() if "warning" in line] == [
        "mitd: warning: left out, as not in any frames/NAME/: loose.jpg",
        "mitd: warning: left out, as not pictures: coffee/clip.mp4",
    ]
