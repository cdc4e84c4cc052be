import cv2
import numpy as np
import pytest
from staging import PICTURES, error, flavour, scene

from mitd_ros import Camera, Library, MitdError, Tracker
from mitd_ros.media.scenes import DEMO_K, backdrop, paste, place
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.verifier import Verifier
from mitd_ros.tracking.following import follow


def drifting(index, **options):
    where = {"size": 220 + index, "centre": (200 + 6 * index, 240), "tilt": index, "roll": 2 * index}
    frame, (placement,) = scene(("coffee", where), seed=index, **options)
    return frame, placement


def seen(found):
    return [(one.name, one.track_id, one.state) for one in found]


def test_an_id_lasts_through_blur_light_and_cover_with_few_searches(shelf):
    tracker, searches = Tracker(shelf), 0
    for index in range(40):
        frame, placement = drifting(index, blur=3.0 if 8 <= index < 13 else 0.6)
        frame = frame // 5 if 15 <= index < 20 else frame
        if 24 <= index < 34:
            frame[:, 320:400] = backdrop("grass")[:, 320:400]
        found = tracker.update(frame, index / 30)
        assert seen(found) == [("coffee", 1, "held" if index else "acquired")]
        assert error(found[0], placement) < 2
        searches += tracker.searched
    assert searches <= 7


@pytest.mark.parametrize(("absence", "track_id"), [(0.5, 1), (5.0, 2)])
def test_only_what_is_confirmed_is_reported_and_a_short_absence_keeps_the_id(shelf, absence, track_id):
    tracker = Tracker(shelf)
    tracker.update(drifting(0)[0], 0.0)
    assert (tracker.update(scene()[0], 0.03), tracker.lost) == ([], [(1, "coffee")])
    assert (tracker.update(scene()[0], 0.06), tracker.lost) == ([], [])
    assert seen(tracker.update(drifting(30)[0], absence)) == [("coffee", track_id, "acquired")]


@pytest.mark.parametrize("gap", [0, 20, 70])
@pytest.mark.parametrize("speed", [4, 11])
def test_identical_objects_that_pass_keep_their_ids(shelf, gap, speed):
    tracker, ids = Tracker(shelf), [set(), set()]
    for index, x in enumerate(range(-150, 151, speed)):
        frame, placements = scene(
            *(("coffee", {"size": 170, "centre": (320 + side * x, 240 + side * gap / 2)}) for side in (1, -1))
        )
        found = tracker.update(frame, index / 30)
        for one in found:
            errors = [error(one, placement) for placement in placements]
            assert min(errors) < 8
            if max(errors) > 15:
                ids[np.argmin(errors)].add(one.track_id)
    assert len(found) == 2
    assert sorted(map(sorted, ids)) == [[1], [2]]


@pytest.mark.parametrize("shape", [(480, 640), (1080, 1920)])
@pytest.mark.parametrize("arrival", [1, 5])
def test_a_newcomer_appears_within_three_tenths_of_a_second(shelf, shape, arrival):
    held, newcomer = (
        ("coffee", {"centre": (150, 150)}),
        ("chelsea", {"size": 110, "centre": (shape[1] - 90, shape[0] - 90)}),
    )
    before, after, tracker = scene(held, shape=shape)[0], scene(held, newcomer, shape=shape)[0], Tracker(shelf)
    for index in range(arrival + 9):
        found = tracker.update(before if index < arrival else after, index / 30)
    assert [one.name for one in found] == ["coffee", "chelsea"]


def test_twenty_targets_are_held(shelf):
    tracker, names = Tracker(shelf), list(PICTURES)
    for index in range(12):
        things = [
            (names[n % 3], {"size": 100, "centre": (65 + n % 5 * 125 + index, 62 + n // 5 * 118)}) for n in range(20)
        ]
        found = tracker.update(scene(*things, wall="brick", seed=index)[0], index / 30)
    assert [one.track_id for one in found] == list(range(1, 21))


@pytest.mark.parametrize(
    "steps",
    [
        [(0, 0), (1, 1), (9, 9), (10, 10), (22, 22)],
        [(0, 0), (1, 0), (2, 0), (3, 3), (3, 3)],
        [(6, 1e9), (7, 1e9 + 1), (8, 1e9 + 2), (0, 0), (1, 1)],
    ],
    ids=["dropped frames", "repeated stamps", "a loop"],
)
def test_odd_stamps_keep_the_track(shelf, steps):
    tracker = Tracker(shelf)
    for index, tick in steps:
        frame, placement = drifting(index)
        (found,) = tracker.update(frame, tick / 30)
        assert found.track_id == 1
        assert error(found, placement) < 1


def test_a_change_of_image_size_or_a_late_calibration_keeps_the_track(shelf):
    tracker, frame, lens = Tracker(shelf), drifting(5)[0], Camera(DEMO_K, [-0.02, 0, 0, 0, 0])
    steps = [(frame, None), (cv2.resize(frame, (320, 240)), None), (frame, None), (frame, lens), (frame, None)]
    found = [tracker.update(image, index / 30, camera) for index, (image, camera) in enumerate(steps)]
    assert [seen(one) for one in found[1:]] == [[("coffee", 1, "held")]] * 4


def test_the_same_frames_give_the_same_result(shelf):
    frames = [drifting(index)[0] for index in range(0, 40, 4)]
    runs = [
        [tracker.update(frame, index / 10)[0].homography.tolist() for index, frame in enumerate(frames)]
        for tracker in (Tracker(shelf), Tracker(shelf))
    ]
    assert runs[0] == runs[1]


def test_a_half_aligned_start_is_repaired(shelf):
    frame, placement = drifting(0)
    (patch,) = shelf.catalogue.models["coffee"].patches
    skewed = placement.corners + np.array([[0, 0], [20, 12], [22, -6], [0, 0]])
    assert error(follow(patch, UndistortedFrame(frame), skewed, skewed, 0.85, Verifier(0.5)).alignment, placement) < 0.5


def test_a_verdict_is_kept_only_while_the_alignment_agrees_as_well(shelf):
    (patch,), (frame, placement) = shelf.catalogue.models["coffee"].patches, drifting(0)

    def followed(image, judged=None, min_score=0.5):
        corners = placement.corners
        return follow(patch, UndistortedFrame(image), corners, corners, 0.85, Verifier(min_score), judged=judged)

    first, covered = followed(frame), np.hstack([frame[:, :220], backdrop("grass")[:, 220:]])
    assert followed(frame, first).evidence is first.evidence
    assert followed(covered, first).verdict.score < first.verdict.score
    assert followed(scene()[0], first) is None
    assert followed(frame, first, min_score=first.verdict.score + 1e-3) is None


def test_a_turn_to_another_side_keeps_the_id_and_a_removed_target_is_lost(tmp_path):
    library, faces = Library(tmp_path), [cv2.resize(PICTURES[name], (300, 300)) for name in ("astronaut", "coffee")]
    library.enroll("cube", faces)
    tracker, views = Tracker(library), []
    for index, angle in enumerate(range(0, 91, 3)):
        frame = backdrop("gravel")
        for face, turn in zip(faces, (angle, angle - 90), strict=True):
            depth = 3.5 - 0.5 * np.cos(np.radians(turn))
            centre = (320 - 300 * np.sin(np.radians(turn)) / depth, 240)
            if abs(turn) < 78:
                frame = paste(face, place(face, size=600 / depth, centre=centre, tilt=turn, axis=90).homography, frame)
        (found,) = tracker.update(frame, index / 30)
        assert found.track_id == 1
        views.append(found.view)
    assert views == sorted(views)
    assert (views[0], views[-1]) == (0, 1)
    library.remove("cube")
    assert (tracker.update(frame, 1.05), tracker.lost) == ([], [(1, "cube")])


def test_a_lock_narrows_to_one_target_and_gives_its_bearing(shelf):
    frame, placements = scene(("coffee", {"centre": (150, 150)}), ("chelsea", {"centre": (470, 330)}))
    tracker = Tracker(shelf)
    assert len(tracker.update(frame, 0)) == 2
    tracker.lock("chelsea")
    (found,) = tracker.update(frame, 0.5, Camera(DEMO_K))
    ray = placements[1].pose(1)[:3, 3]
    assert found.bearing == pytest.approx(ray / np.linalg.norm(ray), abs=1e-3)
    assert [name for _, name in tracker.lost] == ["coffee"]
    with pytest.raises(MitdError, match="no target named 'tea'"):
        tracker.lock("tea")
    tracker.unlock()
    assert len(tracker.update(frame, 1)) == 2


def test_a_box_follows_a_plain_object_and_finds_it_again(tmp_path):
    plain = np.full((150, 200, 3), 200, np.uint8)
    cv2.ellipse(plain, (100, 75), (70, 45), 15, 0, 300, (60, 60, 60), -1, cv2.LINE_AA)
    tracker = Tracker(Library(tmp_path))
    frame, _ = scene((plain, {"size": 120, "centre": (149.5, 199.5)}), wall="brick")
    tracker.lock_box(frame, (90, 155, 120, 90), "puck")
    path = [(150 + 5 * n, 200 + 2 * n) for n in range(15)] + [None] * 3 + [(500, 380), (502, 380)]
    for index, centre in enumerate(path):
        frame, _ = scene(
            *([(plain, {"size": 120 + index, "centre": centre})] if centre else []), wall="brick", seed=index
        )
        found = tracker.update(frame, index / 30)
        assert [(one.name, one.track_id) for one in found] == [("puck", 1)] * bool(centre)
        assert not centre or found[0].centre == pytest.approx(centre, abs=2)


@pytest.mark.parametrize(
    ("box", "cause"),
    [((0, 0, 60, 60), "blank"), ((900, 0, 60, 60), "outside"), ((5, 5, 3, 60), "16 pixels"), ("x", "four corners")],
)
def test_a_bad_box_is_refused(shelf, box, cause):
    tracker = Tracker(shelf)
    with pytest.raises(MitdError, match=cause):
        tracker.lock_box(np.zeros((480, 640), np.uint8), box)
    assert tracker.locked is None


@pytest.mark.parametrize("both", [False, True])
def test_a_look_alike_does_not_take_over_a_track_or_keep_one_that_began_far_away(tmp_path, both):
    library, lemon, cherry = Library(tmp_path), flavour("LEMON GINGER"), flavour("Wild cherry")
    for name, image in [("lemon", lemon), ("cherry", cherry)][: 1 + both]:
        library.enroll(name, [image])
    swap = [[(lemon, {})], [(lemon, {})], [], [(cherry, {})]]
    approach = [[(cherry, {"size": size})] for size in [*range(60, 260, 8), *[260] * 8]]
    for clip in (swap, approach):
        tracker = Tracker(library)
        found = [tracker.update(scene(*things)[0], index / 30) for index, things in enumerate(clip)]
        assert [one.name for one in found[-1]] == ["cherry"] * both


def test_a_held_flavour_keeps_its_name_while_its_label_is_hidden(tmp_path):
    library = Library(tmp_path)
    for text in ("LEMON GINGER", "Wild cherry"):
        library.enroll(text, [flavour(text)])
    tracker, clear = Tracker(library), scene((flavour("Wild cherry"), {"size": 260}))[0]
    hidden = np.vstack([clear[:240], backdrop("grass")[240:]])
    for index, frame in enumerate([clear, clear, hidden, hidden, hidden]):
        assert [(one.name, one.track_id) for one in tracker.update(frame, index / 3)] == [("Wild cherry", 1)]


def test_ids_end_after_a_long_gap_and_where_the_stamps_stand_still(shelf):
    tracker = Tracker(shelf)
    here, there = (scene(("coffee", {"size": 150, "centre": centre}))[0] for centre in ((100, 100), (530, 380)))
    tracker.update(here, 0)
    assert seen(tracker.update(here, 1000)) == [("coffee", 1, "held")]
    assert (seen(tracker.update(there, 3600)), tracker.lost) == ([("coffee", 2, "acquired")], [(1, "coffee")])
    for _ in range(50):
        tracker.update(np.zeros_like(here), 3600)
    assert tracker.ids == set()


def test_the_side_with_a_size_is_reported_when_two_are_in_view(tmp_path):
    library, faces = Library(tmp_path), [cv2.resize(PICTURES[name], (300, 300)) for name in ("coffee", "astronaut")]
    library.enroll("cube", faces, width=0.2)
    frame, _ = scene((faces[0], {"centre": (230, 240), "tilt": 45, "axis": 90}), (faces[1], {"centre": (420, 240)}))
    tracker = Tracker(library)
    for stamp in (0, 0.3, 0.6):
        (found,) = tracker.update(frame, stamp, Camera(DEMO_K))
        assert (found.view, found.pose is not None) == (0, True)


def test_a_still_empty_scene_is_searched_only_now_and_then_and_a_newcomer_at_once(shelf):
    tracker, searches = Tracker(shelf), 0
    for index in range(30):
        assert tracker.update(scene(seed=index, light=0)[0], index / 30) == []
        searches += tracker.searched
    assert 3 <= searches <= 5
    assert len(tracker.update(scene(("coffee", {"size": 80}), light=0)[0], 1.0)) == 1
