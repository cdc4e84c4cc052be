"""Names and ids over time."""

import cv2
import numpy as np
import pytest
from staging import PICTURES, scene, sign

from mitd_ros import Settings, Tracker
from mitd_ros.media.scenes import expose


def gate(number, **where):
    return scene((sign(f"GATE {number}"), {"size": 260, "tilt": 10, **where}))[0]


def test_a_lock_does_not_hide_the_rivals(gates):
    tracker = Tracker(gates)
    tracker.lock("3")
    for number in range(1, 10):
        tracker.reset()
        assert [one.name for one in tracker.update(gate(number), number)] == ["3"] * (number == 3)


def test_a_track_corrects_its_name_and_keeps_its_id(gates):
    tracker = Tracker(gates, Settings(search_period=30))
    assert [(one.name, one.track_id) for one in tracker.update(gate(3), 0)] == [("3", 1)]
    frame, lost = gate(8), []
    for index in range(1, 8):
        found = tracker.update(frame, index / 30)
        lost += tracker.lost
    assert ([(one.name, one.track_id) for one in found], lost) == ([("8", 1)], [(1, "3")])


def test_a_sign_that_comes_nearer_never_has_a_wrong_name(gates):
    tracker, seen = Tracker(gates), []
    for index in range(50):
        seen += [one.name for one in tracker.update(gate(6, size=30 * 1.04**index), index / 30)]
    assert set(seen) == {"6"}
    assert len(seen) > 20


@pytest.mark.parametrize("pitch", [150, 700], ids=["side by side", "one at a time"])
def test_each_box_along_a_shelf_gets_an_id_of_its_own(shelf, pitch):
    box, tracker, rng = cv2.resize(PICTURES["astronaut"], (120, 120)), Tracker(shelf), np.random.default_rng(0)
    row = np.tile(np.pad(box, ((180, 180), (0, pitch - 120), (0, 0)), constant_values=110), (1, 2400 // pitch, 1))
    pairs = set()
    for index, left in enumerate(range(0, 1400, 14)):
        found = tracker.update(expose(row[:, left : left + 640].copy(), rng), index / 30)
        pairs |= {(one.track_id, (one.centre[0] + left) // pitch) for one in found}
    ids, boxes = zip(*pairs, strict=True)
    assert len(set(ids)) == len(set(boxes)) == len(pairs) >= 3


@pytest.mark.parametrize("least", [0.5, 0.9])
def test_no_score_is_under_min_score(shelf, least):
    tracker = Tracker(shelf, Settings(min_score=least))
    frames = (scene(("chelsea", {"size": 260 * 0.92**index}), seed=index)[0] for index in range(36))
    scores = [one.score for index, frame in enumerate(frames) for one in tracker.update(frame, index / 30)]
    assert len(scores) > 8
    assert min(scores) >= least
