"""The file as people type it, and what a survey does to it."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hall import miss, placed

from mitd_ros import MitdError
from mitd_ros.localization.landmark import hanging_angles, hung
from mitd_ros.localization.landmark_file import MAX_BYTES, MAX_COPIES, read_landmarks
from mitd_ros.localization.landmark_writer import record_landmark
from mitd_ros.localization.watched_file import WatchedFile

TYPED = """\
# Hall 2
landmarks:
  - name: 007  # by the door
    position: [5, -2.0, 0.6]
    facing_deg: 180
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "map.yaml").write_text(TYPED)
    return tmp_path / "map.yaml"


def test_the_angles_mean_what_the_manual_says():
    right, up, out = hung(90).T
    assert np.allclose([right, up, out], [(-1, 0, 0), (0, 0, 1), (0, 1, 0)])
    assert np.allclose(hung(180, tilt=90)[:, 1:].T, [(1, 0, 0), (0, 0, 1)])  # on the floor, read when heading along x
    assert np.allclose(hung(90, roll=90)[:, 0], (0, 0, 1))


@pytest.mark.parametrize("angles", [(0, 0, 0), (180, 0, 0), (-70, 25, 130), (40, 90, 10), (40, -90, 0), (0, 0, 180)])
def test_any_rotation_has_angles(angles):
    assert np.allclose(hung(*hanging_angles(hung(*angles))), hung(*angles))


@pytest.mark.parametrize(
    "text",
    [
        TYPED,
        "\ufeff---\n" + TYPED.replace("\n", " \r\n"),
        TYPED.replace(" ", "\xa0").replace("\xa0\xa0#\xa0by\xa0the\xa0door", ""),
        TYPED.replace("-2.0", "\N{MINUS SIGN}2").replace("0.6", "'6e-1'").replace("180", "-180."),
        "landmarks: [{name: ' 007', position: {z: 0.6, x: 5, y: -2}, orientation: [0.5, -0.5, -0.5, 0.5]}]",
        '{"landmarks": [{"name": "007", "position": [5, -2, 0.6], "facing_deg": 180}]}',
    ],
    ids=["plain", "windows", "web page", "numbers", "quaternion", "json"],
)
def test_the_ways_to_type_a_landmark(path, text):
    path.write_bytes(text.encode())
    (landmark,) = read_landmarks(path)
    assert landmark.name == "007"
    assert np.allclose(landmark.pose, placed("007", 5, -2).pose)
    record_landmark(path, placed("new", 1, 2))
    assert [one.name for one in read_landmarks(path)] == ["007", "new"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("facing_deg", "yaw", "line 5: a landmark has no key 'yaw'; it takes name, position, facing_deg"),
        ("    facing_deg: 180\n", "", "line 3: this landmark needs facing_deg"),
        ("180", "180\n    name: other", "line 6: name is given twice"),
        ("180", "180\n    orientation: [0, 0, 0, 1]", "both orientation and facing_deg"),
        ("facing_deg: 180", "orientation: [0, 0, 3.14, 0]", "length 1, not 3.14"),
        ("-2.0, 0.6", "-2,0, 0,6", "line 4: position must be 3 numbers"),
        ("0.6", "60 cm", "without a unit, not '60 cm'"),
        ("180", "nan", "needs a number"),
        ("180", "180\n    position_error: -1", "must not be negative"),
        ("007", "", "line [34]: a target's name must not be empty"),
        ("  - name", "    name", "landmarks must be a list"),
        ("    position", "\tposition", "line 4: not valid YAML"),
        ("180", "180\n  - {name: 007, position: [5, -2, 0.6], facing_deg: 0}", "line 6: 007 is listed twice"),
        ("# Hall 2", "#" * MAX_BYTES, "limit of 1 MiB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_refused_with_its_line_and_never_written_over(path, old, new, reason):
    path.write_text(text := TYPED.replace(old, new))
    with pytest.raises(MitdError, match=reason):
        read_landmarks(path)
    with pytest.raises(MitdError, match=reason):
        record_landmark(path, placed("new", 1, 2))
    assert path.read_text() == text


def test_too_many_copies_are_refused(path):
    entries = (f"- {{name: a, position: [{x}, 0, 0], facing_deg: 0}}\n" for x in range(MAX_COPIES + 1))
    path.write_text("landmarks:\n" + "".join(entries))
    with pytest.raises(MitdError, match=f"more than {MAX_COPIES} copies"):
        read_landmarks(path)


def test_a_mangled_file_is_read_and_added_to_or_refused(path):
    rng, pieces, read = random.Random(0), [*"[]{}:-,&*!|>'\"#%?\t\n\x00 ", "&a ", "*a", "<<: ", "---\n", "!!set "], 0
    for _ in range(300):
        text = [*TYPED]
        for _ in range(rng.randint(1, 3)):
            text[rng.randrange(len(text))] = rng.choice(pieces)
        path.write_text("".join(text))
        try:
            before = read_landmarks(path)
            record_landmark(path, placed("new", 1, 2))
        except MitdError:
            assert path.read_text() == "".join(text)
        else:
            assert [one.name for one in read_landmarks(path)] == [*(one.name for one in before), "new"]
            read += 1
    assert read > 10


@pytest.mark.parametrize("name", ["no", "1.10", "a: b # c", "Café 門", "../up", "a\xa0b", '"'])
def test_a_recorded_landmark_reads_back_and_the_rest_stays_as_typed(path, name):
    new = replace(placed(name, 1.23456, -2, 3, -33, 12, 4), position_error=0.02, angle_error_deg=0.7)
    record_landmark(path, new)
    assert path.read_text(encoding="utf-8").startswith(TYPED)
    found = read_landmarks(path)[1]
    assert (found.name, found.position_error, found.angle_error_deg) == (name, 0.02, 0.7)
    assert max(miss(found.pose, new.pose)) < 1e-4


@pytest.mark.parametrize("text", [None, "", "# mine\n", "# mine\nlandmarks:\n", "landmarks: []  # mine\n"])
def test_the_first_landmark(tmp_path, text):
    path = tmp_path / "map.yaml"
    if text is not None:
        path.write_text(text)
    record_landmark(path, placed("a", 1, 2))
    assert [one.name for one in read_landmarks(path)] == ["a"]
    assert ("# mine" in path.read_text()) == bool(text)


def test_a_known_name_needs_replace_or_add(path):
    def places():
        return [one.pose[1, 3] for one in read_landmarks(path)]

    with pytest.raises(MitdError, match=r"3\.00 m from where it is seen; give replace"):
        record_landmark(path, placed("007", 5, 1))
    with pytest.raises(MitdError, match="the same place"):
        record_landmark(path, replace(placed("007", 5, -2.02), position_error=0.01), add=True)
    record_landmark(path, placed("007", 5, 1), add=True)
    assert places() == [-2, 1]
    record_landmark(path, placed("007", 5, -1), replace=True)
    assert places() == [-1, 1]
    assert "007  # by the door" in path.read_text()


def test_links_and_permissions_are_respected(path):
    (link := path.with_name("link.yaml")).symlink_to(path)
    path.chmod(0o640)
    record_landmark(link, placed("a", 1, 2))
    assert (link.is_symlink(), path.stat().st_mode & 0o777, len(read_landmarks(path))) == (True, 0o640, 2)
    path.chmod(0o444)
    with pytest.raises(MitdError, match="read-only"):
        record_landmark(link, placed("b", 1, 2))


def test_surveys_at_once_all_arrive(path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: record_landmark(path, placed(name, 1, 2)), "abcdefgh"))
    assert sorted(one.name for one in read_landmarks(path)) == ["007", *"abcdefgh"]


def test_a_file_that_breaks_under_a_robot_leaves_its_landmarks(path):
    watched = WatchedFile(path)
    assert not watched.refresh()
    path.write_text(TYPED.replace("180", "west"))
    assert not watched.refresh()
    assert (len(watched.landmarks), "line 5" in watched.problem) == (1, True)
    path.write_text(TYPED.replace("007", "door"))
    assert watched.refresh()
    assert (watched.landmarks[0].name, watched.problem) == ("door", "")
