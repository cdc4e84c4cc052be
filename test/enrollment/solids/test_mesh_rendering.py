from dataclasses import replace

import cv2
import numpy as np
import pytest
from solid_sources import CAMERA, SHAPE, SIZES, carton, faces, pose_at

from mitd_ros import EnrollmentError
from mitd_ros.enrollment.solids.directions import describe_directions
from mitd_ros.enrollment.solids.meshes.packages import can_mesh, carton_mesh
from mitd_ros.enrollment.solids.meshes.rendering import DIRECTIONS, render, views_all_round
from mitd_ros.media.scenes import picture

BLACK = np.zeros((*SHAPE, 3), np.uint8)


def shown(mesh, pose):
    image, depth = render(mesh, pose, CAMERA.k, BLACK)
    x, y, width, height = cv2.boundingRect(np.uint8(depth > 0))
    return image[y : y + height, x : x + width]


def difference(one, other):
    small = [cv2.resize(image, (16, 16), interpolation=cv2.INTER_AREA) for image in (one, other)]
    return cv2.absdiff(*small).mean()


@pytest.mark.parametrize(
    ("side", "angles"),
    [
        ("front", (0, 0)),
        ("right", (90, 0)),
        ("back", (180, 0)),
        ("left", (-90, 0)),
        ("top", (0, 90)),
        ("bottom", (0, -89)),
    ],
)
def test_each_face_reads_upright_from_its_side(side, angles):
    image = cv2.resize(picture("astronaut"), (200, 200))
    cube = carton_mesh({side: image}, width=0.1, height=0.1, depth=0.1)
    assert difference(shown(cube, pose_at(*angles)), image) < 5


def test_depths_lie_on_the_surface_from_all_round():
    views = views_all_round(carton())
    assert len(views) > DIRECTIONS - 4
    for view in views:
        rows, columns = np.nonzero(view.depth)
        seen = (
            np.column_stack([columns, rows, 0 * rows + 1]) @ np.linalg.inv(view.k).T * view.depth[rows, columns, None]
        )
        points = (seen - view.pose[:3, 3]) @ view.pose[:3, :3]
        assert np.percentile(np.abs((np.abs(points) - carton().bounds[1]).max(1)), 98) < 1e-4
        assert min(rows.min(), columns.min()) > 0 and max(rows.max(), columns.max()) < len(view.depth) - 1


def test_fine_print_far_away_is_averaged():
    noise = np.random.default_rng(0).integers(0, 256, (1024, 1024), np.uint8)
    assert shown(carton_mesh({"front": noise}, width=0.1, height=0.1, depth=0.1), pose_at(0, 0, 1)).std() < 8


def test_a_missing_face_does_not_show_the_inside():
    assert not render(carton_mesh(faces("front"), **SIZES), pose_at(180), CAMERA.k, BLACK)[0].any()


@pytest.mark.parametrize("place", [(5, 0, 0.5), (0, 0, -1), (0, 0, 0), (0.2, 0.1, 0.051)])
def test_a_mesh_out_of_view_or_round_the_camera_is_harmless(place):
    pose = pose_at(0, 0)
    pose[:3, 3] = place
    assert np.isfinite(render(carton(), pose, CAMERA.k, BLACK[..., 0].copy(), shading=0.4)[1]).all()


def test_a_triangle_outside_the_points_is_never_drawn():
    with pytest.raises(ValueError, match="does not exist"):
        render(
            replace(carton(), triangles=carton().triangles + len(carton().points) - carton().triangles.max()),
            pose_at(0),
            CAMERA.k,
            BLACK,
        )


def test_a_label_has_its_middle_at_the_front_and_runs_to_the_right():
    label = np.tile(np.linspace(0, 255, 314).astype(np.uint8), (100, 1))
    can = can_mesh(label, diameter=0.1, height=0.1, top=picture("astronaut"))
    middles = [render(can, pose_at(azimuth, 0), CAMERA.k, BLACK)[0][150, 200, 0] for azimuth in (-90, 0, 90)]
    assert middles == pytest.approx([64, 128, 191], abs=2)
    assert np.ptp(can.bounds, axis=0) == pytest.approx(0.1)
    assert difference(shown(can, pose_at(0, 90))[20:-20, 20:-20], picture("astronaut")[98:-98, 98:-98]) < 8


@pytest.mark.parametrize(
    ("given", "sizes", "cause"),
    [
        ({}, {}, "at least one face"),
        ({"lid": BLACK}, {}, "no face 'lid'"),
        (faces("top"), {"depth": 0.2}, "top face measures"),
        (faces("top"), {"depth": None}, "depth must be"),
    ],
)
def test_a_carton_that_cannot_be_is_refused(given, sizes, cause):
    with pytest.raises(EnrollmentError, match=cause):
        carton_mesh(given, **SIZES | sizes)


def test_directions_are_put_in_words():
    assert describe_directions([(0, 0, 2), (-1, 1, 0)]) == (["front", "left", "top"], ["right", "back", "bottom"])
    assert describe_directions([])[0] == []
