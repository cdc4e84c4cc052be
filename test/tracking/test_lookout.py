import numpy as np
import pytest
from staging import PICTURES

from mitd_ros import MitdError, Tracker
from mitd_ros.media.scenes import backdrop, paste, place
from mitd_ros.recognition.tiles import tiles_of
from mitd_ros.tracking.tile_scheduler import TileScheduler

HD, UHD, PERIOD = (1080, 1920), (2160, 3840), 0.25


@pytest.fixture(scope="module")
def view():
    ground = backdrop("gravel", (HD[0], HD[1] + 100))

    def frame(pan, **where):
        image = np.ascontiguousarray(ground[:, 4 * pan : 4 * pan + HD[1]])
        coffee = PICTURES["coffee"]
        return paste(coffee, place(coffee, shape=HD, **where).homography, image) if where else image

    return frame


def hurried(shape, frames, interval, skipped=0):
    scheduler, turns = TileScheduler(), []
    for _ in range(frames):
        scheduler.hurry(shape, tiles_of(*shape), PERIOD)
        turns.append(scheduler.due(shape, interval, PERIOD, skipped))
    return turns


@pytest.mark.parametrize(("shape", "most", "sweep"), [((480, 640), 1, 1), (HD, 2.1, 5), (UHD, 5, 8)])
def test_a_frame_has_a_bounded_search_and_no_tile_waits_long(shape, most, sweep):
    turns = hurried(shape, 60, 1 / 30)
    assert max(sum(tile.share for tile in turn) for turn in turns) <= most
    for first in range(len(turns) - sweep):
        assert {tile for turn in turns[first : first + sweep] for tile in turn} == set(tiles_of(*shape))


def test_a_slow_camera_is_searched_whole_and_a_busy_caller_is_not():
    assert hurried(HD, 3, 0.1) == [list(tiles_of(*HD))] * 3
    assert max(map(len, hurried(HD, 9, 0.1, skipped=2))) == 4


@pytest.mark.parametrize(
    "where", [{"size": 80, "centre": (960, 540)}, {"size": 90, "centre": (1850, 1020)}, {"size": 1200}]
)
@pytest.mark.parametrize("arrival", [1, 4])
def test_a_moving_camera_finds_a_newcomer_within_five_frames(shelf, view, where, arrival):
    tracker = Tracker(shelf)
    for index in range(arrival + 5):
        found = tracker.update(view(index, **(where if index >= arrival else {})), index / 30)
    assert [one.name for one in found] == ["coffee"]


@pytest.mark.parametrize("stamps", [[0], [0, 0], [5, 0], [0, 0.1]], ids=["first", "repeated", "rewound", "slow"])
def test_a_frame_that_is_not_of_a_fast_stream_is_searched_whole(shelf, view, stamps):
    tracker = Tracker(shelf)
    for stamp in stamps[:-1]:
        tracker.update(view(0), stamp)
    assert len(tracker.update(view(1, size=90, centre=(1800, 950)), stamps[-1])) == 1


def test_a_still_camera_looks_first_where_the_picture_has_changed(shelf, view):
    tracker = Tracker(shelf)
    assert tracker.update(view(0), 0) == tracker.update(view(0), 1 / 30) == []
    assert len(tracker.update(view(0, size=90, centre=(1700, 900)), 2 / 30)) == 1


def test_a_lost_track_is_looked_for_first_where_it_was(shelf, view):
    tracker = Tracker(shelf)
    tracker.update(view(0, size=100, centre=(1700, 900)), 0)
    (found,) = tracker.update(view(1, size=100, centre=(1600, 850), roll=120), 1 / 30)
    assert (found.track_id, found.state) == (1, "held")


@pytest.mark.parametrize("skipped", [-1, "2", float("nan")])
def test_a_bad_count_of_skipped_frames_is_refused(shelf, skipped):
    with pytest.raises(MitdError, match="skipped must be"):
        Tracker(shelf).update(np.zeros((48, 64), np.uint8), 0, skipped=skipped)
