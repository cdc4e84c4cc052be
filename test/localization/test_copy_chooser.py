"""A row of docks, 0.8 m apart. A frame maps track ids to docks."""

from itertools import count

import pytest
from hall import in_camera, placed, robot

from mitd_ros.localization.copy_chooser import CopyChooser

LEFT, MIDDLE, RIGHT = (placed("dock", 5, y, 0.5) for y in (0.8, 0, -0.8))


@pytest.fixture
def watch():
    chooser, ticks = CopyChooser(), count()

    def watch(frame, seconds=0.1, y=0, x=3):
        """The ids that were chosen in that time."""
        poses = {track_id: in_camera(robot(x, y), dock) for track_id, dock in frame.items()}
        return {chooser.choose(poses, next(ticks) / 10) for _ in range(round(10 * seconds))}

    return watch


def test_the_one_ahead_is_chosen_and_kept(watch):
    assert watch({1: LEFT, 2: MIDDLE, 3: RIGHT}) == watch({1: LEFT, 2: MIDDLE, 3: RIGHT}, 10, y=0.8) == {2}


def test_a_hidden_dock_is_waited_for_and_known_under_a_new_id(watch):
    watch({1: LEFT, 2: MIDDLE})
    assert watch({1: LEFT}, 20) == watch({1: LEFT, 3: RIGHT}, x=4) == {None}
    assert watch({1: LEFT, 3: RIGHT, 4: MIDDLE}, x=4, y=0.2) == {4}


def test_a_neighbour_that_comes_back_first_is_not_taken_for_it(watch):
    watch({1: LEFT, 2: MIDDLE})
    assert watch({}, 2) == watch({3: LEFT}, 10) == {None}
    assert watch({3: LEFT, 4: MIDDLE}) == {4}


def test_a_dock_that_the_robot_has_left_behind_is_given_up(watch):
    watch({1: LEFT, 2: MIDDLE}, y=0.8)
    assert watch({2: MIDDLE}, 2.5) == {None}
    watch({2: MIDDLE}, 1)
    assert watch({2: MIDDLE, 3: LEFT}) == {2}


def test_a_lone_dock_is_taken_at_once_where_it_was_and_after_a_while_elsewhere(watch):
    watch({1: MIDDLE})
    watch({}, 2)
    assert watch({2: MIDDLE}, y=0.1) == {2}
    assert watch({3: RIGHT}, 2.5) == {None}
    assert watch({3: RIGHT}, 1) == {None, 3}
