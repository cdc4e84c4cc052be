import numpy as np
import pytest

from mitd_ros import Camera, MitdError

K = [[500, 0, 319.5], [0, 510, 239.5], [0, 0, 1]]
P = [450, 0, 310, -30, 0, 460, 250, 0, 0, 0, 1, 0]
D = [-0.2, 0.05, 0.001, -0.002, 0]
INFO = {"k": np.ravel(K), "d": D, "p": P, "model": "plumb_bob", "width": 640, "height": 480}
POINTS = np.array([[0.1, -0.2, 1.0], [-0.3, 0.1, 2.0], [0.0, 0.0, 1.0]])


def test_equal_numbers_make_equal_cameras_that_share_a_lens():
    one, other = Camera(K, D), Camera(np.ravel(K).astype("f4"), np.array([D[:4]]))
    assert one == other and len({one, other}) == 1
    assert one.lens((480, 640)) is other.lens((480, 640, 3))
    assert one != Camera(K) and one != Camera(K, D, "equidistant") and one != K
    assert eval(repr(one)) == one


def test_changing_the_matrix_afterwards_does_not_change_the_camera():
    k = np.array(K)
    camera = Camera(k)
    k[0, 0] = camera.k[0, 0] = 1
    assert camera.k.tolist() == K


@pytest.mark.parametrize("model", ["", "plumb_bob", "rational_polynomial"])
@pytest.mark.parametrize("d", [None, [], [0] * 5, [0] * 14])
def test_zero_coefficients_are_a_pinhole(model, d):
    assert Camera(K, d, model) == Camera(K)


def test_a_fisheye_with_zero_coefficients_is_still_a_fisheye():
    assert Camera(K, [0] * 4, "equidistant").project([[1, 0, 1]])[0, 0] == pytest.approx(319.5 + 500 * np.pi / 4)


def test_raw_images_use_k_and_d_and_rectified_ones_p():
    assert Camera.from_info(**INFO) == Camera(K, D, size=(640, 480))
    assert Camera.from_info(**INFO, rectified=True) == Camera(np.reshape(P, (3, 4))[:, :3], size=(640, 480))


@pytest.mark.parametrize("rectified", [False, True])
def test_binning_and_roi_move_points_as_they_move_pixels(rectified):
    full = Camera.from_info(**INFO, rectified=rectified)
    part = Camera.from_info(**INFO, rectified=rectified, binning=(2, 4), roi=(100, 40, 400, 320))
    columns, rows = np.meshgrid(np.arange(640.0), np.arange(480.0))
    binned = np.dstack([columns, rows])[40:360, 100:500].reshape(80, 4, 200, 2, 2).mean(axis=(1, 3))
    assert part.size == binned.shape[1::-1]
    np.testing.assert_allclose(binned[0, 0] + part.project(POINTS) * (2, 4), full.project(POINTS))


def test_a_frame_of_another_size_is_refused():
    with pytest.raises(MitdError, match=r"320x240.*640x480"):
        Camera.from_info(**INFO).lens((240, 320))
    assert Camera.from_info(k=K).lens((240, 320)).shape == (240, 320)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"k": [0] * 9}, "not calibrated"),
        ({"p": [0] * 12, "rectified": True}, "not calibrated"),
        ({"p": None, "rectified": True}, "3x4"),
        ({"k": [1, 2, 3]}, "3x3"),
        ({"k": "wide"}, "numbers"),
        ({"k": np.transpose(K)}, "fx s cx"),
        ({"k": [500, 0, 320, 0, -500, 240, 0, 0, 1]}, "fy > 0"),
        ({"k": [np.nan] * 9}, "finite"),
        ({"d": [np.inf]}, "finite"),
        ({"d": [0.1] * 5, "model": "equidistant"}, "too many"),
        ({"d": [0.1] * 15}, "too many"),
        ({"d": [0.1] * 12 + [2, 0]}, "tilted"),
        ({"k": [3.6, 0, 319.5, 0, 3.6, 239.5, 0, 0, 1]}, "in pixels"),
        ({"k": [1e300, 0, 319.5, 0, 500, 239.5, 0, 0, 1]}, "usual size"),
        ({"p": [277, 0, 160, 0, 0, 277, 120, 0, 0, 0, 1, 0], "rectified": True}, r"\(160, 120\)"),
        ({"width": 1280, "height": 960, "binning": (2, 2)}, "cannot belong to 1280x960"),
        ({"position": (1, 2)}, "x, y and z"),
        ({"model": "omni"}, "'omni'"),
        ({"model": ""}, "model"),
        ({"roi": (600, 0, 100, 100)}, "outside"),
        ({"binning": (-1, 1)}, "malformed"),
    ],
)
def test_bad_calibrations_are_refused_with_the_cause(change, cause):
    with pytest.raises(MitdError, match=cause):
        Camera.from_info(**INFO | change)


def centred(width, height, shift=(0, 0)):
    return [[0.9 * width, 0, width * (0.5 + shift[0])], [0, 0.9 * width, height * (0.5 + shift[1])], [0, 0, 1]]


@pytest.mark.parametrize(
    ("calibrated", "frame"),
    [
        ((320, 240), (640, 480)),
        ((640, 480), (320, 240)),
        ((640, 480), (800, 600)),
        ((800, 600), (640, 480)),
        ((640, 480), (1280, 720)),
        ((1280, 720), (1920, 1080)),
        ((640, 480), (480, 640)),
        ((640, 480), (848, 480)),
        ((640, 480), (640, 360)),
        ((1280, 720), (1280, 960)),
        ((1280, 720), (2560, 720)),
    ],
)
def test_a_matrix_for_other_frames_is_refused_unless_they_are_said_to_be_cropped(calibrated, frame):
    with pytest.raises(MitdError, match="cannot belong to {}x{}".format(*frame)):
        Camera(centred(*calibrated)).check(frame[::-1])
    with pytest.raises(MitdError, match="off_centre"):
        Camera.from_info(k=centred(*calibrated), width=frame[0], height=frame[1])
    cropped = Camera(centred(*calibrated), off_centre=True)
    cropped.check(frame[::-1])
    assert eval(repr(cropped)) == cropped != Camera(centred(*calibrated))


@pytest.mark.parametrize("shift", [(0.08, 0.08), (-0.08, -0.08), (0.09, -0.09), (0.09, 0), (0, -0.09)])
def test_a_lens_may_be_well_off_centre(shift):
    assert Camera.from_info(k=centred(640, 480, shift), width=640, height=480).k.tolist() == centred(640, 480, shift)


@pytest.mark.parametrize(
    ("focal", "centre", "size"),
    [
        pytest.param(721.5, (609.6, 172.9), (1242, 375), id="KITTI, rectified"),
        pytest.param(959.8, (696.0, 224.2), (1392, 512), id="KITTI, raw"),
        pytest.param(458.7, (367.2, 248.4), (752, 480), id="EuRoC cam0"),
        pytest.param(457.6, (380.0, 255.2), (752, 480), id="EuRoC cam1"),
        pytest.param(517.3, (318.6, 255.3), (640, 480), id="TUM RGB-D"),
        pytest.param(191.0, (254.9, 256.9), (512, 512), id="TUM VI"),
        pytest.param(349.5, (343.8, 194.7), (672, 376), id="a ZED"),
        pytest.param(1390.5, (965.0, 522.6), (1920, 1080), id="HOPE's RealSense"),
    ],
)
def test_published_calibrations_pass(focal, centre, size):
    k = [[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]]
    assert Camera.from_info(k=k, width=size[0], height=size[1]).k.tolist() == k


def test_a_region_of_interest_may_lie_in_a_corner():
    camera = Camera.from_info(**INFO, roi=(0, 0, 200, 100))
    camera.check((100, 200))
    assert camera.k.tolist() == K


@pytest.mark.parametrize("name", ["fisheye", "Fisheye", "equi", "Kannala-Brandt"])
def test_other_names_of_the_fisheye(name):
    assert Camera(K, D[:4], name) == Camera(K, D[:4], "equidistant")


def test_drift_is_told_from_another_calibration():
    camera = Camera(K, D)
    assert camera.is_near(Camera(np.multiply(K, [1.004, 1.004, 1]), np.add(D, 1e-3)))
    others = Camera(np.multiply(K, [1.03, 1.03, 1]), D), Camera(K), Camera(K, D, position=(0.05, 0, 0))
    assert not any(map(camera.is_near, others))
