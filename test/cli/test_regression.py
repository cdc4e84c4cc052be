import json
from dataclasses import replace

import numpy as np
import pytest
from json_mutations import changed, mutations

from mitd_ros import Detection, MitdError
from mitd_ros.cli.expectations import read_expectations
from mitd_ros.cli.records import record
from mitd_ros.cli.regression import Regression
from mitd_ros.cli.search import Result
from mitd_ros.media import scenes
from mitd_ros.media.frame import Frame

IMAGE = np.zeros((20, 30), np.uint8)


def tea(x=200.0, track_id=1, tilt=20):
    placement = scenes.place(IMAGE, size=40, centre=(x, 100), tilt=tilt)
    return Detection(
        "tea", 0.9, 0.1, 0, placement.homography, placement.corners, np.zeros(2), track_id, pose=placement.pose(0.1)
    )


def records(frames):
    return [record(Result(Frame(IMAGE, index, "bag"), index, found)) for index, found in enumerate(frames)]


def read(folder, text):
    (folder / "expected.jsonl").write_bytes(text.encode())
    return read_expectations(folder / "expected.jsonl")


def compare(folder, before, after, *, allow_new=False, delay=0):
    comparison = Regression(read(folder, json.dumps(records(before))), tolerance=2, allow_new=allow_new)
    for index, found in enumerate(after):
        comparison.add(index + delay, found)
    return comparison


@pytest.mark.parametrize(
    ("after", "difference"),
    [
        ([], "tea is missing"),
        ([tea(203)], "tea moved by 3.0 px"),
        ([tea(), tea(400, 2)], "tea is new"),
        ([replace(tea(), name="coffee")], "tea is missing; coffee is new"),
        ([tea(track_id=2)], "tea changed its id from 1 to 2"),
        ([tea(track_id=None)], "tea has no track id"),
        ([replace(tea(), pose=None)], "tea has no pose"),
        ([replace(tea(), pose=tea(tilt=-20).pose)], "the pose of tea moved by 0.000 m and 40.0 degrees"),
    ],
)
def test_each_kind_of_regression(tmp_path, after, difference):
    assert compare(tmp_path, [[tea()]] * 2, [[tea()], after]).differences == {1: difference.split("; ")}


def test_order_small_moves_and_renumbered_ids_are_no_regression(tmp_path):
    comparison = compare(tmp_path, [[tea(200, 1), tea(400, 2)]] * 2, [[tea(401, 1), tea(199, 7)]] * 2)
    assert (comparison.differences, comparison.mismatch()) == ({}, "")
    assert not compare(tmp_path, [[]], [[tea()]], allow_new=True).differences


def test_two_tracks_that_become_one_are_a_regression(tmp_path):
    comparison = compare(tmp_path, [[tea(200, 1)], [tea(400, 2)]], [[tea(200, 1)], [tea(400, 1)]])
    assert comparison.differences == {1: ["tea took id 1, which was another track's"]}


def test_other_frames_are_a_mismatch(tmp_path):
    assert "1 frames were read, not 2" in compare(tmp_path, [[]] * 2, [[]]).mismatch()
    assert "3 frames were read, not 2" in compare(tmp_path, [[]] * 2, [[]] * 3).mismatch()
    assert "stamp" in compare(tmp_path, [[]], [[]], delay=0.5).mismatch()


@pytest.mark.parametrize(("start", "indent", "end"), [("", None, "\n"), ("\ufeff", None, "\r\n\r\n"), ("\n", 2, "\n")])
def test_layouts_of_the_file(tmp_path, start, indent, end):
    first, second = read(tmp_path, start + end.join(json.dumps(r, indent=indent) for r in records([[], [tea()]])))
    assert (first.detections, second.stamp) == ([], 1)
    assert np.array_equal(second.detections[0].corners, tea().corners)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "holds no frames"),
        ("frame  target  id\n", "not JSON"),
        ('{"stamp": 0, "detections": []}\n{"stamp": 1, "detec', "line 2"),
        ('{"stamp": 0, "detections": []}\n{"stamp": 1}', 'frame 1: "detections" must be a list'),
        ('{"stamp": NaN, "detections": []}', '"stamp" must be a number'),
        ("7", '"stamp" must be a number'),
        ('{"stamp": 0, "detections": [{"name": "tea", "corners": [1, 2]}]}', '"corners" must be 4x2 numbers'),
    ],
)
def test_a_bad_file_is_refused_with_the_place(tmp_path, text, cause):
    with pytest.raises(MitdError, match=f"expected.jsonl.*{cause}"):
        read(tmp_path, text)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_file_is_refused_with_its_name_or_can_be_compared(tmp_path):
    (whole,), refused = records([[tea()]]), 0
    for mutation in mutations(whole, 500):
        try:
            comparison = Regression(read(tmp_path, json.dumps(mutation)), tolerance=2, allow_new=False)
        except MitdError as error:
            assert "expected.jsonl, frame 0" in str(error)
            refused += 1
        else:
            comparison.add(0, [tea()])
            assert "nan" not in str(comparison.differences)
    assert 50 < refused < 250


@pytest.mark.parametrize(
    ("path", "value"),
    [(("pose", 0, 3), 1e300), (("corners", 0, 0), True), (("corners", 0, 0), "1"), (("track_id",), 1.5)],
)
def test_what_is_no_fit_number_is_refused(tmp_path, path, value):
    with pytest.raises(MitdError, match=f'"{path[0]}" must be'):
        read(tmp_path, json.dumps(changed(records([[tea()]]), (0, "detections", 0, *path), value)))


def test_a_rounded_rotation_agrees_and_a_mistyped_one_does_not(tmp_path):
    for tilt in range(0, 60, 5):
        found = tea(tilt=tilt)
        rounded, mistyped = found.pose.copy(), found.pose.copy()
        rounded[:3, :3], mistyped[0, 0] = rounded[:3, :3].round(2), 10
        assert not compare(tmp_path, [[replace(found, pose=rounded)]], [[found]]).differences
        assert compare(tmp_path, [[replace(found, pose=mistyped)]], [[found]]).differences
