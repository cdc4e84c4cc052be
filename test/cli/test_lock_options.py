import numpy as np
import pytest

from mitd_ros.media.scenes import demo_placement, picture


def corners(index):
    return demo_placement(picture("coffee"), index).corners


@pytest.mark.parametrize("source", ["clip.mp4", "drive"])
def test_a_box_is_followed_from_its_frame_without_a_library(mitd, source):
    box = ",".join(map(str, corners(5).ravel()))
    records = mitd("detect", source, source, "--lock-box", box, "--lock-frame", 5, "--lock", "cup", "--json").records
    assert [[one["name"] for one in record["detections"]] for record in records] == ([[]] * 5 + [["cup"]] * 40) * 2
    assert np.abs(records[44]["detections"][0]["corners"] - corners(44)).max() < 1.5


def test_a_lock_is_a_regression_test(mitd, workplace):
    (workplace / "before.jsonl").write_text(mitd("replay", "drive", "--lock-box", "230,175,180,130", "--json").out)
    assert mitd("replay", "drive", "--lock-box", "230,175,180,130", "--expect", "before.jsonl").code == 0
    assert mitd("replay", "drive", "--lock-box", "50,50,150,110", "--expect", "before.jsonl").code == 1


def test_a_name_hides_the_other_targets(mitd, enrolled):
    assert mitd("enroll", "cat", "objects/chelsea.jpg").code == 0
    assert sorted(mitd("detect", "scene.jpg", "--json").names[0]) == ["cat", "coffee"]
    assert mitd("detect", "scene.jpg", "--lock", "cat", "--json").names == [["cat"]]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--lock tea", "no target named 'tea'"),
        ("--lock coffee --no-track", "cannot go with --no-track"),
        ("--lock-frame 3", "give --lock-box too"),
        ("--lock-box all", "needs a box"),
        ("--lock-box 900,900,50,50", "outside"),
        ("--lock-box 230,175,180,130 --lock-frame 45", "ends before frame 45"),
    ],
)
def test_a_bad_lock_is_refused(mitd, enrolled, words, cause):
    assert mitd("detect", "clip.mp4", *words.split()).refused(cause)
