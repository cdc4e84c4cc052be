import tracemalloc

import cv2
import numpy as np
import pytest

from mitd_ros import Camera

SHAPE = (480, 640)


def camera(focal, distortion, model="plumb_bob", centre=(322.0, 236.0)):
    return Camera([[focal, 0, centre[0]], [0, focal * 1.01, centre[1]], [0, 0, 1]], distortion, model)


COVERED = {
    "webcam": camera(600, [0.1, -0.2, 0.001, -0.002, 0.05]),
    "barrel": camera(420, [-0.28, 0.07, 0.0002, 0.0001]),
    "pincushion": camera(500, [0.25]),
    "rational": camera(320, [0.6, -2.7, 0.0007, -0.0003, 1.6, 0.48, -2.5, 1.52], "rational_polynomial"),
    "thin prism": camera(500, [-0.2, 0.05, 0, 0, 0, 0, 0, 0, 0.004, -0.001, -0.003, 0.002]),
    "tilted sensor": camera(500, [0.3, -0.04, 0.001, 0, 0, 0.5, -0.04, 0, 0.002, 0, 0, 0.001, 0.06, -0.09]),
    "mild fisheye": camera(400, [-0.01, 0.04, -0.04, 0.007], "equidistant"),
    "roi beside the axis": camera(1200, [-0.2, 0.05], centre=(-300, -200)),
}
FOLDING = camera(380, [-0.35, 0.15, 0.001, 0.001, -0.04])
WIDE = {"fisheye": camera(200, [-0.01, 0.04, -0.04, 0.007], "equidistant"), "folding": FOLDING}
ALL = COVERED | WIDE


def each(cameras):
    return pytest.mark.parametrize("camera", cameras.values(), ids=cameras)


def grid(shape, margin=0.0):
    steps = np.linspace(margin, 1 - margin, 21)
    return np.stack(np.meshgrid(steps * (shape[1] - 1), steps * (shape[0] - 1)), axis=-1).reshape(-1, 2)


def test_without_distortion_the_canvas_is_the_frame():
    lens, image = camera(500, None).lens(SHAPE), np.zeros(SHAPE, np.uint8)
    assert not lens.distorted and lens.shape == SHAPE
    assert lens.crop(image, 10, 20, 40, 30).base is image
    assert lens.distort([[1, 2]]).tolist() == lens.undistort([[1, 2]]).tolist() == [[1, 2]]
    np.testing.assert_allclose(lens.ray((822, 236)), [0.5**0.5, 0, 0.5**0.5])


@each(ALL)
def test_the_models_are_those_of_opencv(camera):
    lens = camera.lens(SHAPE)
    pixels = grid(SHAPE, 0.2)
    rays = np.array([lens.ray(point) for point in lens.undistort(pixels)])
    project = cv2.fisheye.projectPoints if camera.model == "equidistant" else cv2.projectPoints
    expected = project(rays[:, None], np.zeros(3), np.zeros(3), camera.k, camera.distortion)[0][:, 0]
    np.testing.assert_allclose(expected, pixels, atol=0.005)
    np.testing.assert_allclose(camera.project(rays * 3), expected, atol=1e-6)


@each(COVERED)
def test_the_canvas_covers_the_frame_and_leads_back_to_it(camera):
    lens = camera.lens(SHAPE)
    points = lens.undistort(grid(SHAPE))
    np.testing.assert_allclose(points.min(axis=0), 0, atol=1.5)
    np.testing.assert_allclose(points.max(axis=0) + 1, lens.shape[::-1], atol=1.5)
    np.testing.assert_allclose(lens.distort(points), grid(SHAPE), atol=0.01)


@each(WIDE)
def test_a_wide_lens_keeps_its_central_resolution_within_three_frames(camera):
    lens = camera.lens(SHAPE)
    assert np.prod(SHAPE) < np.prod(lens.shape) <= 3 * np.prod(SHAPE)
    assert (lens.k[:2, :2] == camera.k[:2, :2]).all()
    np.testing.assert_allclose(lens.undistort(camera.k[None, :2, 2]), lens.k[None, :2, 2])
    assert np.isfinite(lens.undistort(grid(SHAPE))).all()


def test_a_polynomial_does_not_fold_the_picture_back():
    rays = np.linspace([0, 0, 1], [3, 2, 1], 500)
    folded = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), FOLDING.k, FOLDING.distortion)[0][:, 0]
    assert (np.diff(folded[:, 0]) < 0).any()
    assert (np.diff(FOLDING.project(rays), axis=0) > 0).all()


@each(ALL)
def test_a_crop_shows_each_frame_pixel_where_to_frame_says(camera):
    lens = camera.lens(SHAPE)
    image = np.dstack([*np.meshgrid(np.arange(640), np.arange(480)), np.zeros(SHAPE)]).astype(np.uint16) * 100
    canvas = lens.crop(image, 0, 0, *lens.shape[::-1])
    points = grid(lens.shape).astype(int)
    expected = lens.distort(points).clip(0, (639, 479))
    np.testing.assert_allclose(canvas[points[:, 1], points[:, 0], :2] / 100, expected, atol=0.03)
    assert (lens.crop(image[..., 0], 30, 50, 200, 90) == canvas[50:90, 30:200, 0]).all()
    assert lens.crop(image, 30, 50, 30, 90).shape == (40, 0, 3)


@pytest.mark.parametrize("model", ["plumb_bob", "rational_polynomial", "equidistant"])
def test_senseless_coefficients_still_give_a_bounded_canvas(model):
    rng = np.random.default_rng(0)
    for scale in (0.1, 1, 10, 1000) * 3:
        count = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}[model]
        lens = camera(40, rng.normal(0, scale, count), model, (32, 24)).lens((48, 64))
        assert 0 < lens.crop(np.zeros((48, 64), np.uint8), 0, 0, *lens.shape[::-1]).size <= 3 * 48 * 64


@pytest.mark.parametrize("focal", [421.0, 1500.0])
def test_a_small_crop_needs_no_map_of_the_whole_frame_and_equals_that_from_one(focal):
    lens = camera(focal, [-0.28, 0.07, 0.0002, 0.0001]).lens(SHAPE)
    image = np.random.default_rng(0).integers(0, 256, SHAPE, np.uint8)
    points = np.random.default_rng(0).uniform(101, 163, (9, 9, 2)).astype(np.float32)
    tracemalloc.start()
    crop, sources = lens.crop(image, 101, 53, 165, 120), lens.sources(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.size
    assert np.array_equal(crop, lens.crop(image, 0, 0, *lens.shape[::-1])[53:120, 101:165])
    assert np.array_equal(sources, lens.sources(points))
    np.testing.assert_allclose(sources, lens.distort(points), atol=1.5)
