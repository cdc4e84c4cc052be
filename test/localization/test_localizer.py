"""Which landmarks are believed, on exact sightings."""

import numpy as np
import pytest
from hall import MOUNT, exactly, in_camera, miss, placed, robot

from mitd_ros.localization.estimate import Estimate, isotropic, widest
from mitd_ros.localization.landmark import hung
from mitd_ros.localization.localizer import Localizer
from mitd_ros.localization.settings import LocalizerSettings
from mitd_ros.vision.geometry.pose import pose_difference

A, B, C, D = (placed(name, 5, y, z) for name, y, z in zip("abcd", (1, 2, 3, 4), (0.5, 0.8, 0.4, 0.7), strict=True))
BASE = robot(3, 2, 5)
ODOM = robot(-7, 3, 120)  # where odometry happens to have started


def moved(landmark, by=0.4):
    x, y, z = landmark.pose[:3, 3]
    return placed(landmark.name, x, y + by, z)


def look(localizer, *hanging, base=BASE, frames=4, wheels=False):
    """The last fix of a few frames. None of them may be wrong."""
    for _ in range(frames):
        fix = localizer.update(localizer.sightings(exactly(base, hanging), MOUNT), 0, ODOM @ base if wheels else None)
        assert fix.pose is None or max(miss(fix.pose.matrix, base)) < 1e-3
    return fix


def test_each_further_landmark_narrows_the_pose():
    fixes = [look(Localizer([A, B, C]), *seen) for seen in ([B], [B, A], [B, A, C])]
    assert [fix.used for fix in fixes] == [("b",), ("a", "b"), ("a", "b", "c")]
    one, two, three = (widest(fix.pose.covariance)[0] for fix in fixes)
    assert one > two > three


def test_the_covariance_is_in_the_maps_axes():
    """A degree of doubt about a poster swings the robot along the wall, and hardly towards it."""
    for landmark, base, along in ((B, robot(3, 2), 1), (placed("b", 2, 5, facing=-90), robot(2, 3, 90), 0)):
        deviations = np.diag(look(Localizer([landmark]), landmark, base=base).pose.covariance) ** 0.5
        assert deviations[along] == pytest.approx(np.hypot(0.01, np.radians(1) * np.hypot(2, 0.7)), rel=0.05)
        assert deviations[1 - along] < 0.025


def test_other_targets_are_ignored():
    localizer = Localizer([A])
    assert look(localizer, A, B).used == ("a",)
    assert (look(localizer, B).pose, look(localizer, B).reason) == (None, "no target in view is on the map: 'b'")
    assert look(localizer).reason == ""


@pytest.mark.parametrize("typed", ["Harbour", "HARBOUR", "harbor"])
def test_a_misspelt_landmark_is_named(typed):
    localizer, harbour = Localizer([A, placed(typed, 5, 2)]), placed("harbour", 5, 2)
    assert f"is the map's {typed!r} meant to be 'harbour'?" in look(localizer, harbour).reason
    localizer.set_landmarks([A])
    assert "meant" not in look(localizer, harbour).reason


@pytest.mark.parametrize(
    ("typed", "posture"),
    [
        (placed("b", 500, 200, 80), "79.2 m above the floor"),
        (placed("b", 5, 2, -0.8), "1.6 m below the floor"),
        (placed("b", 5, 2, 0.8, tilt=90), "tipped by 90 degrees"),
        (placed("b", 5, 2, 0.8, roll=30), "tipped by 30 degrees"),
    ],
)
def test_a_base_off_the_floor_or_tipped_has_no_pose_unless_that_is_allowed(typed, posture):
    fix = look(Localizer([typed]), B)
    assert fix.pose is None and posture in fix.reason
    drone = Localizer([typed], LocalizerSettings(max_height=100, max_tilt_deg=180))
    assert look(drone, typed, base=typed.pose @ np.linalg.inv(B.pose) @ BASE).used == ("b",)


@pytest.mark.parametrize("wrong", [moved(C, 0.15), moved(C, -3), placed("c", 5, 3, 0.4, facing=165)])
def test_a_moved_landmark_is_outvoted_and_stays_so_until_it_is_put_back(wrong):
    localizer = Localizer([A, B, C])
    assert look(localizer, A, B, wrong).used == ("a", "b")
    assert localizer.doubted == {"c": ["a", "b"]}
    assert look(localizer, wrong).pose is None
    assert look(localizer, wrong, B).used == ("b",)
    assert look(localizer, B, C).used == ("b", "c")
    assert look(localizer, C).used == ("c",)


def test_of_two_that_disagree_neither_is_believed_until_a_third_tells():
    localizer = Localizer([A, B, C])
    assert look(localizer, A, moved(B)).reason == "a and b disagree, and nothing tells which has been moved"
    assert look(localizer, A).pose is look(localizer, moved(B)).pose is None
    assert look(localizer, A, C).used == ("a", "c")
    assert [*localizer.doubted] == ["b"]


def test_two_against_two_give_no_pose():
    assert look(Localizer([A, B, C, D]), A, B, moved(C), moved(D)).pose is None


def test_one_poor_view_is_not_held_against_a_landmark():
    localizer = Localizer([A, B])
    look(localizer, A, B, wheels=True)
    assert look(localizer, A, moved(B), frames=1, wheels=True).pose is None
    assert look(localizer, A, wheels=True).used == ("a",)


def test_agreeing_with_a_vague_view_does_not_clear_a_landmark():
    localizer = Localizer([A, B, C, D])
    look(localizer, A, B, moved(C, 0.2))
    vague = [("d", Estimate(in_camera(BASE, D), isotropic(0.2, 0.2))), *exactly(BASE, [moved(C, 0.2)])]
    assert localizer.update(localizer.sightings(vague, MOUNT)).pose is None
    assert [*localizer.doubted] == ["c"]


@pytest.mark.parametrize("first", [True, False])
def test_odometry_lets_landmarks_that_are_seen_in_turn_outvote_a_moved_one(first):
    localizer = Localizer([A, B, C])
    if first:  # nothing can tell yet
        localizer.update(localizer.sightings(exactly(robot(3, 1), [moved(A)]), MOUNT), 0, ODOM @ robot(3, 1))
    else:
        assert look(localizer, A, base=robot(3, 1), wheels=True).used == ("a",)
    assert look(localizer, B if first else moved(B), base=robot(3, 2), wheels=True).pose is None
    assert look(localizer, C, base=robot(3, 3), wheels=True).used == ("c",)
    assert [*localizer.doubted] == ["a" if first else "b"]


def test_drifting_odometry_blames_no_landmark():
    row = [placed(str(i), 5, 3 * i) for i in range(12)]
    localizer, odometry, before = Localizer(row), ODOM, robot(3, 0, 90)
    for step in range(330):
        base = robot(3, step / 10, 90)
        odometry, before = odometry @ np.linalg.inv(before) @ base @ robot(0.003, 0, 0.08), base
        seen = [landmark for landmark in row if 0 < landmark.pose[1, 3] - base[1, 3] < 1]
        fix = localizer.update(localizer.sightings(exactly(base, seen), MOUNT), step / 10, odometry)
        assert fix.used == tuple(landmark.name for landmark in seen)


def test_a_robot_that_was_carried_recovers_by_two_landmarks_or_by_forgetting():
    for cure in ("two", "forget"):
        localizer, elsewhere = Localizer([A, B, C, D]), robot(3, 3.5)
        look(localizer, A, B, wheels=True)

        def carried(*seen, localizer=localizer, elsewhere=elsewhere):
            sightings = localizer.sightings(exactly(elsewhere, seen), MOUNT)
            return [localizer.update(sightings, 0, ODOM @ BASE) for _ in range(4)][-1]

        assert carried(C).pose is None
        localizer.forget() if cure == "forget" else carried(C, D)
        assert miss(carried(C).pose.matrix, elsewhere)[0] < 1e-3


def test_copies_on_the_map_are_told_apart_by_their_company():
    exits = [placed("exit", 5, y) for y in (1.5, 2.5, 3.5, 7)]
    assert "which copy of exit" in look(Localizer([*exits, A]), exits[1]).reason
    assert "which copy of exit" in look(Localizer([*exits, A]), *exits[:2]).reason
    assert look(Localizer([*exits, A]), *exits[2:]).used == ("exit", "exit")
    localizer = Localizer([*exits, A])
    assert look(localizer, exits[1], A, wheels=True).used == ("a", "exit")
    assert look(localizer, exits[2], base=robot(3, 3.5), wheels=True).used == ("exit",)
    assert localizer.doubted == {}


def test_a_copy_that_is_not_on_the_map_never_gives_the_pose():
    localizer = Localizer([A, B])
    assert look(localizer, B, moved(B, 1)).pose is None
    assert look(localizer, A, moved(B, 1), B).used == ("a", "b")
    assert "has a copy that is not on the map" in look(localizer, moved(B, 1)).reason


def test_a_view_that_fits_two_poses_gives_none_alone_and_the_right_one_in_company():
    flipped, true = in_camera(BASE, placed("b", 5, 2, 0.8, facing=150)), in_camera(BASE, B)
    apart = pose_difference(flipped, true)
    view = [("b", Estimate(flipped, isotropic(0.001, 0.005) + 0.3 * np.outer(apart, apart)))]
    localizer = Localizer([A, B])
    assert "fits several poses" in localizer.update(localizer.sightings(view, MOUNT)).reason
    fix = localizer.update(localizer.sightings(view + exactly(BASE, [A]), MOUNT))
    assert fix.used == ("a", "b")
    assert miss(fix.pose.matrix, BASE)[0] < 0.005


def test_a_new_place_on_the_map_ends_the_quarrel_that_the_old_one_caused():
    localizer = Localizer([A, B, C, D])
    look(localizer, A, C, moved(D))
    look(localizer, A, moved(B))
    localizer.set_landmarks([A, moved(B), C, D])
    assert localizer.doubted == {"d": ["a", "c"]}


@pytest.mark.parametrize("seed", range(20))
def test_in_any_room_a_majority_gives_the_true_pose(seed):
    rng = np.random.default_rng(seed)

    def anywhere(name):
        return placed(name, *rng.uniform(-4, 4, 3), *rng.uniform(-180, 180, 3))

    landmarks = [anywhere(name) for name in rng.choice([*"abcde"], 8)]
    hanging = [*landmarks[:3], anywhere(landmarks[3].name), anywhere(landmarks[4].name)]
    base = robot(*rng.uniform(-2, 2, 2), rng.uniform(-180, 180))
    fix = look(Localizer(landmarks), *rng.permutation(hanging), base=base)
    assert fix.used == tuple(sorted(landmark.name for landmark in landmarks[:3]))


@pytest.mark.parametrize("turn", [90, 180])
def test_a_solid_that_is_taken_for_its_like_side_is_not_blamed(turn):
    rng, localizer = np.random.default_rng(0), Localizer([A, B])
    for _ in range(20):
        true = placed("b", 5, 2, 0.8, *rng.normal((180, 0, 0), 1))
        reported = in_camera(BASE, true) @ np.block([[hung(turn).T @ hung(0), np.zeros((3, 1))], [np.eye(4)[3]]])
        apart = pose_difference(reported, in_camera(BASE, true))
        view = [("b", Estimate(reported, isotropic(0.001, 0.002) + np.outer(apart, apart)))]
        assert Localizer([B]).update(localizer.sightings(view, MOUNT)).pose is None
        fix = localizer.update(localizer.sightings(view + exactly(BASE, [A]), MOUNT))
        assert fix.used == ("a", "b")
        assert miss(fix.pose.matrix, BASE)[0] < 0.05
