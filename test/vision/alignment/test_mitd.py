import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mitd_ros.media.scenes import backdrop, expose, paste, picture, place
from mitd_ros.vision.alignment.mitd import AlignmentSchedule, align_coarse_to_fine
from mitd_ros.vision.alignment.similarity import compare_cells
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.geometry.homography import outline, warp_onto, whole
from mitd_ros.vision.image.pyramid import gaussian_pyramid, to_grey

REFERENCE = picture("astronaut")
TEMPLATE = make_template(to_grey(REFERENCE))


def aligned(frame, corners, template=TEMPLATE):
    warp = warp_onto(corners)
    descent = align_coarse_to_fine(
        template, gaussian_pyramid(frame), warp, AlignmentSchedule(14, 1000, (0.1, 0.1, 0.1))
    )
    return descent.converged, descent.distance, outline(warp)


@settings(max_examples=15)
@given(st.integers(110, 330), st.integers(0, 50), st.integers(0, 359), st.integers(0, 1000))
def test_a_known_warp_is_recovered_from_a_rough_guess(size, tilt, roll, seed):
    rng, placement = np.random.default_rng(seed), place(REFERENCE, size=size, tilt=tilt, axis=seed, roll=roll)
    frame = expose(paste(REFERENCE, placement.homography, backdrop("grass")), rng)
    _, distance, corners = aligned(frame, placement.corners + rng.uniform(-0.04, 0.04, (4, 2)) * size)
    assert np.abs(corners - placement.corners).max() < 0.4
    assert distance < 0.2


def test_uneven_light_and_cover_do_not_move_the_fit():
    placement = place(REFERENCE, size=300, tilt=20)
    frame = paste(REFERENCE, placement.homography, backdrop("grass"))
    frame[:, 340:] = backdrop("brick")[:, 340:]
    frame = (frame * np.linspace(0.2, 1, 480)[:, None, None]).astype(np.uint8)
    assert np.abs(aligned(frame, placement.corners + 4)[2] - placement.corners).max() < 1


def test_it_gives_up_on_other_things_and_impossible_warps():
    corners = place(REFERENCE).corners
    assert not aligned(backdrop("grass"), corners)[0]
    frame = paste(REFERENCE, place(REFERENCE).homography, backdrop("grass"))
    assert [aligned(frame, bad)[0] for bad in (corners[::-1], corners + 5000, corners / 100)] == [False] * 3


def test_straight_edges_prove_nothing_and_detail_does():
    stripes = np.tile(cv2.resize(to_grey(REFERENCE)[200:201, ::8], (256, 1)), (256, 1))
    matched = [
        compare_cells(make_template(image), 2, gaussian_pyramid(image), whole(image.shape)).matched_detail.mean()
        for image in (stripes, to_grey(REFERENCE))
    ]
    assert matched[0] == pytest.approx(0)
    assert matched[1] > 0.7
