import subprocess
import sys

import cv2
import numpy as np
import pytest
from staging import PICTURES, error, flavour, names, scene

from mitd_ros import Detector, Library, MitdError, Settings
from mitd_ros.media.scenes import backdrop, picture
from mitd_ros.recognition.detection import STAGES
from mitd_ros.recognition.tiles import tiles_of
from mitd_ros.vision.geometry.homography import transform


@pytest.mark.parametrize(("size", "tilt", "roll"), [(420, 0, 0), (250, 40, 200), (200, 65, 70), (80, 10, 310)])
@pytest.mark.parametrize("name", PICTURES)
def test_a_target_is_named_and_placed(shelf, name, size, tilt, roll):
    frame, (placement,) = scene((name, {"size": size, "tilt": tilt, "axis": 30, "roll": roll}), wall="brick")
    (found,) = Detector(shelf).detect(frame)
    assert (found.name, found.view, found.track_id, found.pose) == (name, 0, None, None)
    assert error(found, placement) < 0.7
    points = np.array([[0.0, 0.0], [300, 200]])
    assert transform(found.homography, points) == pytest.approx(transform(placement.homography, points), abs=0.7)
    assert 0.5 < found.score < 1
    assert 0 < found.distance < 0.3


def test_several_targets_and_overlapping_copies_are_all_found(shelf):
    places = [
        ("coffee", 120, 100),
        ("coffee", 230, 150),
        ("coffee", 500, 380),
        ("chelsea", 500, 120),
        ("astronaut", 150, 370),
    ]
    frame, placements = scene(*((name, {"size": 180, "centre": (x, y)}) for name, x, y in places))
    found = Detector(shelf).detect(frame)
    assert sorted(one.name for one in found) == sorted(name for name, *_ in places)
    assert all(min(error(one, placement) for one in found) < 1.5 for placement in placements)


def test_a_third_of_a_target_is_enough(shelf):
    frame, (placement,) = scene(("astronaut", {"size": 330}))
    frame[:, 275:] = backdrop("grass")[:, 275:]
    (found,) = Detector(shelf).detect(frame)
    assert error(found, placement) < 4


@pytest.mark.parametrize("wall", ["brick", "camera", "grass", "gravel", "hubble_deep_field", "rocket", "text"])
@pytest.mark.parametrize("name", PICTURES)
def test_nothing_is_found_in_clutter_or_a_mirror(shelf, wall, name):
    assert names(Detector(shelf), scene((PICTURES[name][:, ::-1].copy(), {}), wall=wall)[0]) == []


@pytest.mark.parametrize("shared", [np.s_[:85], np.s_[40:220, 140:320]], ids=["banner", "logo"])
def test_a_shared_mark_is_not_the_target(shelf, shared):
    other = cv2.resize(picture("grass"), (512, 512))
    other[shared] = PICTURES["astronaut"][shared]
    assert names(Detector(shelf), scene((other, {"size": 320, "tilt": 15}))[0]) == []


def test_flavours_are_told_apart_whether_or_not_both_are_enrolled(tmp_path):
    library, flavours = Library(tmp_path), {text: flavour(text) for text in ("LEMON GINGER", "Wild cherry")}
    frames = [scene((image, {"size": 260, "tilt": 25, "roll": 10}))[0] for image in flavours.values()]
    detector = Detector(library)
    library.enroll("lemon", [flavours["LEMON GINGER"]])
    assert [names(detector, frame) for frame in frames] == [["lemon"], []]
    library.enroll("cherry", [flavours["Wild cherry"]])
    assert [names(detector, frame) for frame in frames] == [["lemon"], ["cherry"]]
    frames[0][235:] = backdrop("grass")[235:]
    assert names(detector, frames[0]) == []


def test_one_of_many_flavours_is_named(tmp_path):
    library, words = Library(tmp_path), ["MINT", "Lime", "PEAR", "plum", "KIWI", "Date", "OAT", "fig", "YUZU", "Nut"]
    for word in words:
        library.enroll(word, [flavour(word)])
    detector = Detector(library)
    assert [names(detector, scene((flavour(word), {"size": 240, "roll": 20}))[0]) for word in words] == [
        [w] for w in words
    ]


@pytest.mark.parametrize(
    ("shape", "size"), [((240, 320), 90), ((1080, 1920), 90), ((1080, 1920), 1000), ((2160, 3840), 100)]
)
def test_any_frame_size_finds_small_and_large_targets_with_any_threads(shelf, shape, size):
    frame, (placement,) = scene(("coffee", {"size": size, "roll": 15}), shape=shape)
    (alone,), (shared,) = (Detector(shelf, Settings(threads=threads)).detect(frame) for threads in (1, 3))
    assert error(alone, placement) < 0.8
    assert (alone.corners == shared.corners).all()


@pytest.mark.parametrize("shape", [(480, 640), (720, 1280), (2161, 3841), (20, 60_000), (9000, 100)])
def test_tiles_cover_a_frame_once(shape):
    finest = [part for part in tiles_of(*shape) if part.octave == 0]
    assert sum((part.right - part.left) * (part.bottom - part.top) for part in finest) == shape[0] * shape[1]
    assert max(part.share for part in tiles_of(*shape)) < 2


def test_every_layout_of_an_image_gives_the_same(shelf):
    colour, detector = scene(("coffee", {}))[0], Detector(shelf)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    locked = np.frombuffer(grey.tobytes(), np.uint8).reshape(grey.shape)
    layouts = [grey[..., None], locked, np.asfortranarray(colour), cv2.cvtColor(colour, cv2.COLOR_BGR2BGRA)]
    for image in (grey, *layouts, grey.astype(np.uint16) << 4, (grey.astype(np.uint16) << 8).astype(">u2")):
        assert (detector.detect(image)[0].corners == detector.detect(colour)[0].corners).all()
    assert tuple(detector.timings) == STAGES


@pytest.mark.parametrize("shape", [(1, 1), (15, 400), (16, 16), (17, 3000), (480, 640)])
def test_tiny_and_blank_frames_hold_nothing(shelf, shape):
    assert Detector(shelf).detect(np.zeros(shape, np.uint8)) == []


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "NumPy array"),
        (np.zeros((9, 9)), "uint8"),
        (np.zeros((9, 9, 2), np.uint8), "BGR"),
        (np.zeros((0, 9), np.uint8), "empty"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(shelf, image, cause):
    with pytest.raises(MitdError, match=cause):
        Detector(shelf).detect(image)


def test_no_frame_compiles_anything(shelf):
    program = f"""
import numpy as np
import mitd_ros
from mitd_ros.vision.simd.jit import event
from mitd_ros.media.scenes import demo_clip
library = mitd_ros.Library({str(shelf.folder)!r})
detector, tracker = mitd_ros.Detector(library), mitd_ros.Tracker(library)
with event.install_recorder("numba:compiler_lock") as recorder:
    for frame, _ in zip(demo_clip(), range(12)):
        assert detector.detect(frame.image, frame.camera) and tracker.update(frame.image, frame.stamp, frame.camera)
    detector.detect(np.tile(frame.image, (3, 3, 1)))
from mitd_ros.vision.appearance.layers import layer_mask
assert not recorder.buffer and not layer_mask.signatures
tracker.prepare_lock()
with event.install_recorder("numba:compiler_lock") as recorder:
    tracker.lock_box(frame.image, (20, 20, 200, 150))
    tracker.update(frame.image[::-1], 1.0)
print(len(recorder.buffer))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "0\n"
