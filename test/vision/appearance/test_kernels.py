import cv2
import numpy as np
import pytest

from mitd_ros.media.scenes import backdrop, picture
from mitd_ros.vision.appearance.colours import ColourModel
from mitd_ros.vision.appearance.correlation import CorrelationFilter, described
from mitd_ros.vision.appearance.flow import flow_between, registered
from mitd_ros.vision.appearance.fourier import CELLS, ROWS, cells_of, spectrum_of
from mitd_ros.vision.appearance.layers import extent
from mitd_ros.vision.appearance.window import SIDE, Window, resampled
from mitd_ros.vision.geometry.box import Box

BOX = Box(319.5, 239.5, 100.0, 80.0)


def shot(right=0, down=0, pan=0):
    image = np.roll(backdrop("gravel"), pan, axis=1)
    image[200 + down : 280 + down, 270 + right : 370 + right] = cv2.resize(
        picture("coffee"), (100, 80), interpolation=3
    )
    return image


def mask_of(window, box):
    left, top, right, bottom = map(round, window.edges(box))
    mask = np.zeros((SIDE, SIDE), np.float32)
    mask[top:bottom, left:right] = 1
    return mask


def test_the_transform_is_numpys():
    cells = np.random.default_rng(0).standard_normal((CELLS, CELLS, 16), np.float32)
    spectrum = spectrum_of(cells.ravel(), np.ones(CELLS, np.float32))
    real, imaginary = spectrum.reshape(ROWS, CELLS, 2, 16).transpose(2, 0, 1, 3)
    np.testing.assert_allclose(real + 1j * imaginary, np.fft.fft2(cells, axes=(0, 1), norm="ortho")[:ROWS], atol=1e-5)
    np.testing.assert_allclose(cells_of(spectrum), cells.ravel(), atol=1e-5)


@pytest.mark.parametrize("channels", [0, slice(None)])
def test_resampling_keeps_pixel_centres_and_repeats_the_border(channels):
    image = picture("coffee")[..., channels]
    wanted = cv2.copyMakeBorder(image[:30, :40], 0, 0, 10, 0, cv2.BORDER_REPLICATE)
    assert (resampled(image, Box(14.5, 14.5, 50, 30), 50, 30)[..., channels] == wanted).all()


def test_the_filter_finds_a_shift():
    window = Window(shot(), BOX)
    learnt, later = (
        CorrelationFilter(described(window), mask_of(window, BOX), window.local(BOX)),
        Window(shot(23, -11), BOX),
    )
    found, response = learnt.locate(described(later), np.zeros((SIDE, SIDE), np.float32), later.local(BOX))
    assert later.in_frame(found) == pytest.approx(BOX.moved(23, -11), abs=1.5)
    assert response > 2 * learnt.locate(described(Window(backdrop("gravel"), BOX)), later.grey * 0, later.local(BOX))[1]


def test_the_flow_tells_the_object_from_a_panning_background():
    before, after = Window(shot(), BOX), Window(shot(9, 4, pan=-15), BOX.moved(3, 3))
    flow = flow_between(before, mask_of(before, BOX), BOX, (0, 0), after, BOX.moved(7, 5))
    assert flow.box == pytest.approx(BOX.moved(9, 4), abs=0.7)
    assert flow.ground == pytest.approx((-15, 0), abs=0.7)
    assert flow.mismatch < 0.3 * flow.change


def test_a_key_view_corrects_a_box_that_has_drifted():
    key, drifted = Window(shot(), BOX), BOX.moved(34, 3).scaled(1.1, 0.92)
    box, zncc = registered(key, mask_of(key, BOX), BOX, Window(shot(30), drifted), drifted)
    assert box == pytest.approx(BOX.moved(30, 0), abs=1.5)
    assert zncc > 0.9


def test_an_extent_ends_with_the_object_but_not_along_an_arm():
    mask = np.zeros((SIDE, SIDE), np.float32)
    mask[25:45, 20:38] = 1
    assert extent(mask, (22.0, 22.0, 42.0, 42.0), 0.5, 0.5) == pytest.approx((20, 25, 38, 45), abs=0.1)
    mask[28:42, 38:] = 1
    assert extent(mask, (22.0, 22.0, 42.0, 42.0), 0.5, 0.5)[2] == 42


def test_colours_are_the_objects_as_far_as_the_surroundings_lack_them():
    image, colours = np.full((SIDE, SIDE, 3), (40, 160, 40), np.uint8), ColourModel(is_coloured=True)
    image[22:42, 22:32] = (30, 30, 200)
    bins, _ = colours.look_up(image)
    colours.learn(
        bins, np.ones(bins.shape, np.float32), (22.0, 22.0, 42.0, 42.0), (0.0, 0.0, 64.0, 64.0), (1.0, 1.0), 0.0
    )
    chances = colours.look_up(image)[1]
    assert chances[30, 25] > 0.95
    assert chances[30, 38] < 0.1
