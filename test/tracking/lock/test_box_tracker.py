"""The box lock on rendered clips, as a user of `Tracker` sees it."""

import cv2
import numpy as np
import pytest
from staging import error, scene

from mitd_ros import Camera, Settings, Tracker
from mitd_ros.media.scenes import DEMO_K, backdrop, expose, paste, picture, place
from mitd_ros.media.solid_scenes import carton_faces, face_corners, paste_carton, turned_pose
from mitd_ros.vision.geometry.box import Box

FACES = carton_faces()
ROOM = paste(picture("text"), place(picture("text"), size=300, centre=(480, 130)).homography, backdrop("gravel"))
SKIN = (120, 150, 205)


def locked(image, box, **settings):
    tracker = Tracker(None, Settings(**settings))
    tracker.lock_box(image, box.corners)
    return tracker


def play(clip, mono=False):
    """The box that each frame after the first gives, or None; and the truths."""
    rng = np.random.default_rng(0)
    shots = [(expose(image, rng, light=0.01), truth) for image, truth in clip]
    shots = [(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if mono else image, truth) for image, truth in shots]
    tracker, boxes = locked(*shots[0]), []
    for index, (image, _) in enumerate(shots[1:], 1):
        found = tracker.update(image, index / 30)
        assert [(one.name, one.track_id) for one in found] in ([], [("box", 1)])
        assert tracker.is_lock_lost == (not found)
        boxes.append(Box.around(found[0].corners) if found else None)
    return boxes, [truth for _, truth in shots[1:]]


def overlaps(boxes, truths):
    return np.array([box.overlap(truth) if box and truth else 0 for box, truth in zip(boxes, truths, strict=True)])


def carton(turn, x, y=0.0, z=0.7, room=ROOM):
    pose = turned_pose(turn, position=(x, y, z))
    return paste_carton(FACES, pose, room), Box.around(np.vstack([face_corners(face, pose) for face in FACES]))


def ball(image, x, y, radius=30, colour=(40, 60, 220)):
    image = cv2.circle(image.copy(), (round(16 * x), round(16 * y)), round(16 * radius), colour, -1, cv2.LINE_AA, 4)
    return image, Box(x, y, 2 * radius, 2 * radius)


@pytest.mark.parametrize("mono", [False, True])
def test_a_carton_is_held_as_a_whole_while_it_turns_and_comes_nearer(mono):
    clip = (carton(3 * n, 0.15 * np.sin(n / 12), 0.06 * np.cos(n / 12), 0.8 - 0.002 * n) for n in range(120))
    boxes, truths = play(clip, mono)
    shares = overlaps(boxes, truths)
    assert all(box is None or share > 0.1 for box, share in zip(boxes, shares, strict=True))
    assert (shares > 0.5).mean() > (0.25 if mono else 0.9)  # in grey, its second side may be lost against the gravel


def test_it_leaves_the_background_that_was_in_the_box():
    clip = [ball(ROOM, 440 - 5 * n, 130 + 3 * n, 25, (60, 190, 60)) for n in range(50)]
    clip[0] = (clip[0][0], clip[0][1].scaled(1.7, 1.7))
    boxes, truths = play(clip)
    assert all(box.distance(truth) < 0.25 for box, truth in zip(boxes, truths, strict=True))


@pytest.mark.parametrize("mono", [False, True])
def test_a_plain_ball_is_followed_in_size_by_a_panning_camera(mono):
    wide = backdrop("gravel", (480, 1100))
    clip = (ball(wide[:, 6 * n : 6 * n + 640], 320 + 2 * n, 240 - n, 24 + 0.4 * n, (30, 30, 110)) for n in range(70))
    assert overlaps(*play(clip, mono)).min() > 0.6


@pytest.mark.parametrize("mono", [False, True])
def test_it_is_lost_while_away_and_found_again_from_a_side_that_it_learnt(mono):
    there = [carton(3 * n, -0.15 + 0.005 * n, 0.08) for n in range(60)]
    held = [n for n, box in enumerate(play(there, mono)[0], 1) if box]
    assert len(held) > (15 if mono else 55)  # in grey, its second side looks like the gravel
    back = carton(3 * held[len(held) // 2], -0.2, -0.1)
    boxes, truths = play([*there, *[(ROOM, None)] * 20, *[back] * 40], mono)
    assert boxes[59:79] == [None] * 20
    assert all(box is None or box.overlap(truth) > 0.1 for box, truth in zip(boxes[:59], truths, strict=False))
    assert overlaps(boxes, truths)[-10:].min() > 0.5


def test_a_passing_hand_does_not_take_it_along():
    def shot(n):
        image, truth = carton(20, 0)
        cv2.ellipse(image, (60 + 9 * n, 250), (95, 120), 0, 0, 360, SKIN, -1, cv2.LINE_AA)
        return cv2.line(image, (60 + 9 * n, 250), (9 * n, 520), SKIN, 90), truth

    boxes, truths = play(map(shot, range(62)))
    assert boxes[28] is None
    assert all(box is None or box.shared(truth) > 0.5 * box.side**2 for box, truth in zip(boxes, truths, strict=True))
    assert overlaps(boxes, truths)[-5:].min() > 0.7


@pytest.mark.parametrize(
    "thing", [lambda room, x: ball(room, 320 + 800 * x, 300), lambda room, x: carton(20, x, room=room)]
)
def test_a_twin_beside_it_is_not_taken_for_it(thing):
    room = thing(ROOM, 0.2)[0]
    there = [thing(room, -0.2 + 0.002 * n) for n in range(40)]
    boxes, truths = play([*there, *[(room, None)] * 45, *[thing(room, -0.15)] * 10])
    assert boxes[39:84] == [None] * 45
    assert overlaps(boxes, truths)[-5:].min() > 0.7


@pytest.mark.parametrize("covered", [False, True])
def test_a_flat_print_keeps_its_corners_to_a_fraction_of_a_pixel(covered):
    def shot(n):
        where = {"size": 200 + n, "centre": (250 + 3 * n, 220 + n), "tilt": n, "axis": 70, "roll": n}
        image, (truth,) = scene(("coffee", where), seed=n, light=0.02)
        if covered and n > 10:
            cv2.circle(image, (330 + 3 * n, 280 + n), 55, SKIN, -1)
        return image, truth

    image, truth = shot(0)
    tracker = locked(image, Box.around(truth.corners))
    for n in range(1, 45):
        image, truth = shot(n)
        (found,) = tracker.update(image, n / 30)
        assert error(found, truth) < (1.5 if covered else 0.5)


def test_a_flat_print_is_found_again_at_another_size_and_angle():
    image, (truth,) = scene(("coffee", {"size": 240}))
    tracker = locked(image, Box.around(truth.corners))
    image, (truth,) = scene(("coffee", {"size": 130, "centre": (120, 350), "roll": 130}), wall="brick")
    (found,) = [tracker.update(image, n / 30) for n in range(12)][-1]
    assert error(found, truth) < 1


def test_a_small_ball_in_a_4k_frame_is_followed_and_found_again_far_away():
    room = cv2.resize(ROOM, (3840, 2160))
    tracker = locked(*ball(room, 500, 500, 20))
    for n in range(1, 6):
        (found,) = tracker.update(ball(room, 500 + 4 * n, 500, 20)[0], n / 30)
        assert found.centre == pytest.approx((500 + 4 * n, 500), abs=4)
    image = ball(room, 3300, 1900, 20)[0]
    (found,) = next(filter(None, (tracker.update(image, n / 30) for n in range(6, 90))))
    assert (found.state, *found.centre) == ("acquired", pytest.approx(3300, abs=5), pytest.approx(1900, abs=5))


def test_the_bearing_and_the_homography_go_with_the_box():
    image, box = ball(ROOM, 200, 300)
    tracker = locked(image, box)
    for n in range(1, 30):
        (found,) = tracker.update(ball(ROOM, 200 + 4 * n, 300)[0], n / 30, Camera(DEMO_K))
    ray = np.linalg.solve(DEMO_K, [316, 300, 1])
    assert found.bearing == pytest.approx(ray / np.linalg.norm(ray), abs=0.005)
    assert cv2.perspectiveTransform(box.corners[None], found.homography)[0] == pytest.approx(found.corners, abs=1e-3)
    assert found.pose is None


def test_colour_that_comes_separately_or_not_at_all():
    image, box = ball(ROOM, 200, 300, colour=(20, 20, 120))
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    for first, options in ((image, {"colour": lambda: image}), (image, {}), (grey, {"colour": lambda: image})):
        tracker = locked(first, box)
        for n in range(3):
            (found,) = tracker.update(grey, n / 30, **options)
            assert found.centre == pytest.approx((200, 300), abs=1)


def test_any_box_and_any_frames_give_finite_answers():
    rng = np.random.default_rng(0)
    for _ in range(25):
        width, height = np.exp(rng.uniform(np.log(17), np.log((630, 470))))
        tracker = locked(ROOM, Box(rng.uniform(0.4 * width, 640 - 0.4 * width), 240, width, height))
        for _ in range(12):
            frame = np.roll(ROOM, rng.integers(-40, 40, 2), (0, 1))
            frame = [frame, frame, frame[::2, ::2], frame[:20, :300], frame[..., 0], frame * 0, frame[:1]][
                rng.integers(7)
            ]
            for found in tracker.update(frame, rng.choice([0, 1, 1.03, 1e6])):
                assert np.isfinite([*found.corners.ravel(), *found.homography.ravel(), found.score]).all()


def test_it_keeps_to_its_ball_when_a_twin_crosses_behind():
    clip = (ball(ball(ROOM, 500 - 5 * n, 320)[0], 150 + 5 * n, 300) for n in range(70))
    assert overlaps(*play(clip)).min() > 0.4


def test_a_print_that_creeps_out_of_a_box_of_twice_its_width_is_followed():
    def shot(n):
        truth = place(picture("coffee"), size=100, centre=(200 + 2 * n, 300))
        box = Box.around(truth.corners)
        return paste(picture("coffee"), truth.homography, backdrop("astronaut")), box if n else box.scaled(2, 2)

    assert overlaps(*play(map(shot, range(60))))[-30:].min() > 0.7
