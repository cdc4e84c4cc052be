import cv2
import numpy as np
import pytest
from turned_objects import box_faces, box_frame, wall

from mitd_ros import Camera, Capture, Detector, Library, MitdError
from mitd_ros.media.scenes import backdrop, expose, paste, picture, place
from mitd_ros.vision.geometry.homography import overlap

CARD, WALL = picture("coffee"), wall()


def card_frame(tilt, **placement):
    truth = place(CARD, size=260, tilt=tilt, axis=90, **placement)
    return expose(paste(CARD, truth.homography, WALL), np.random.default_rng(abs(tilt)), light=0.03), truth


def play(capture, frames, start=0):
    return [capture.update(frame, number / 30) for number, frame in enumerate(frames, start)]


def card_capture(margin=0):
    frame, truth = card_frame(0)
    return Capture(frame, (*(truth.corners[0] + 0.5 - margin), *(truth.corners[2] - truth.corners[0] + 2 * margin)))


def test_a_turned_card_gives_a_few_views_that_keep_its_pose(tmp_path):
    capture, library = card_capture(), Library(tmp_path)
    tilts = [*range(0, 60, 3), *range(60, -60, -4)]
    for tilt, progress in zip(tilts, play(capture, (card_frame(tilt)[0] for tilt in tilts)), strict=True):
        assert np.abs(progress.corners - card_frame(tilt)[1].corners).max() < 2
    assert 3 <= len(capture.views) <= 6
    report = library.enroll("card", capture.views, regions=capture.regions, width=0.3)
    assert {use.role for use in report.views[1:]} == {"training"}
    frame, truth = card_frame(40, roll=30)
    (found,) = Detector(library).detect(frame, Camera(truth.k))
    assert found.pose == pytest.approx(truth.pose(0.3), abs=0.01)
    assert Detector(library).detect(WALL) == []


def test_a_loose_box_is_followed_too():
    capture = card_capture(margin=15)
    assert all(progress.following for progress in play(capture, (card_frame(tilt)[0] for tilt in range(0, 50, 2))))
    assert len(capture.views) >= 2


@pytest.mark.parametrize(
    ("step", "margin", "shape"), [(3, 0, {}), (-3, 0.12, {"depth": 0.6}), (3, 0, {"upright": False})]
)
def test_a_turned_box_is_found_from_its_next_sides(tmp_path, step, margin, shape):
    rng, library, front = np.random.default_rng(0), Library(tmp_path), next(box_faces(0, **shape))[1]
    capture = Capture(box_frame(0, WALL, rng, **shape), front + margin * (front - front.mean(0)), solid=False)
    progress = play(capture, (box_frame(angle, WALL, rng, **shape) for angle in range(0, 92 * step, step)))
    assert all(state.following for state in progress)
    library.enroll("box", capture.views, regions=capture.regions)
    detector, views = Detector(library), set()
    for angle in (10, 100, 190, 280):
        (found,) = detector.detect(box_frame(angle, backdrop("brick"), rng, **shape))
        assert max(overlap(found.corners, corners) for _, corners in box_faces(angle, **shape)) > 0.85
        views.add(found.view)
    assert len(views) == 4
    assert detector.detect(WALL) == []


def blurred(frame):
    return cv2.blur(frame, (9, 1))


def behind_a_hand(frame):
    return cv2.ellipse(frame, (340, 290), (45, 80), 20, 0, 360, (140, 160, 210), -1)


@pytest.mark.parametrize(("spoil", "hint"), [(blurred, "blurred"), (behind_a_hand, "hidden")])
def test_spoilt_frames_are_followed_but_not_kept(spoil, hint):
    capture = card_capture()
    progress = play(capture, (spoil(card_frame(tilt)[0]) for tilt in range(0, 42, 3)))
    assert (progress[-1].following, progress[-1].views) == (True, 1)
    assert hint in progress[-1].hint
    assert capture.update(card_frame(40)[0], 0.5).views == 2


def test_background_is_never_kept_when_the_object_is_taken_away():
    capture = card_capture()
    play(capture, (card_frame(tilt)[0] for tilt in range(0, 48, 3)))
    kept = len(capture.views)
    leaving = (card_frame(45, centre=(x, 240))[0] for x in range(320, 900, 20))
    assert "into view" in " ".join(state.hint for state in play(capture, leaving, 16))
    for state in play(capture, [WALL] * 10, 45):
        assert (state.following, state.corners) == (False, None)
    assert len(capture.views) - kept <= 2
    for view, region in zip(capture.views, capture.regions, strict=True):
        x, y = region.mean(0).astype(int)
        assert cv2.absdiff(view, WALL)[y - 20 : y + 20, x - 20 : x + 20].mean() > 20
    assert play(capture, [card_frame(0, centre=(200, 300))[0]] * 2, 55)[-1].following


def test_time_that_jumps_back_and_frames_of_other_sizes_do_no_harm():
    capture, frame = card_capture(), card_frame(0)[0]
    assert [capture.update(frame, stamp).following for stamp in (5, 5, 1)] == [True] * 3
    assert not any(capture.update(other, 2).following for other in (frame[:1, :1], frame[:100, :100]))
    assert capture.update(frame, 3).views == 1


@pytest.mark.parametrize(
    ("box", "cause"),
    [
        ((700, 0, 90, 90), "outside"),
        ((9, 9, 5, 90), "16 pixels"),
        ((1, 2, 3), "must be a box"),
        ((0, 0, 90, 90), "blank"),
    ],
)
def test_a_bad_box_is_refused(box, cause):
    with pytest.raises(MitdError, match=cause):
        Capture(cv2.rectangle(WALL.copy(), (0, 0), (100, 100), (90, 90, 90), -1), box)
