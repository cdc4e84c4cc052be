"""Libraries with solids must keep opening, and a damaged one must never reach the rasteriser."""

import io
import json
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from solid_sources import CAMERA, SIZES, detect, error, pose_at
from stored_targets import target

from mitd_ros import Library, MitdError
from mitd_ros.library import target_file
from mitd_ros.library.store import Store

FIXTURE = Path(__file__).parents[1] / "fixtures" / "library_format_2"
HUGE_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">IIBB", 30_000, 30_000, 16, 0)
GREY_PNG = cv2.imencode(".png", np.zeros((4, 4), np.uint8))[1].tobytes()


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "library")


def read_changed(name, members, fields):
    with zipfile.ZipFile(FIXTURE / f"{name}.mitd") as archive:
        contents = {member: archive.read(member) for member in archive.namelist()}
    manifest = json.loads(contents["manifest.json"])
    manifest["mesh" if name == "carton" else "reconstruction"] |= fields
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for member, data in (contents | members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(member, data)
    return target_file.read_target(buffer, f"{name}.mitd")


def test_the_format_2_library_opens_whole(folder):
    carton, photos = (Store(folder).read(f"{name}.mitd") for name in ("carton", "photos"))
    mesh, solid = carton.solid, photos.solid
    arrays = (mesh.points, mesh.uv, mesh.triangles, mesh.materials, *mesh.textures)
    assert list(map(zlib.crc32, arrays)) == [2978124066, 1489835798, 786468591, 2561485998, 2323893201, 531530899]
    assert carton.views == () and carton.report.extent == pytest.approx((0.15, 0.1, 0.1), abs=0.001)
    assert zlib.crc32(np.array([view.image for view in photos.views[:8]])) == 1000883285
    assert zlib.crc32(np.array(solid.depths[:8])) == 746730351
    assert (solid.camera, solid.is_posed, solid.measured_view, photos.height) == (CAMERA, False, 0, 0.16)
    assert (solid.poses[8], solid.depths[8], photos.report.views[8].role) == (None, None, "unused")


def test_the_format_2_library_is_searched(folder):
    library, mesh = Library(folder), Store(folder).read("carton.mitd").solid
    (carton,), (photos,) = detect(library, pose_at(15, 35), mesh), detect(library, pose_at(-40))
    assert (carton.name, photos.name, library.problems) == ("carton", "photos", [])
    assert np.less(error(carton.pose, pose_at(15, 35)), (0.5, 0.002)).all()
    assert np.less(error(photos.pose, pose_at(-40), (0, 0, SIZES["depth"] / 2)), (1.5, 0.015)).all()


@pytest.mark.parametrize("file", ["carton.mitd", "photos.mitd"])
def test_a_solid_comes_back_exactly(folder, file):
    data = target_file.encode(Store(folder).read(file))
    assert target_file.encode(target_file.read_target(io.BytesIO(data), file)) == data


def test_a_flat_target_stays_in_format_1():
    assert json.loads(zipfile.ZipFile(io.BytesIO(target_file.encode(target()))).read("manifest.json"))["format"] == 1


@pytest.mark.parametrize(
    ("name", "members", "fields", "cause"),
    [
        ("carton", {}, {"triangles": 10**9}, "limit"),
        ("carton", {}, {"vertices": 9}, "does not hold 9 vertices"),
        ("carton", {}, {"textures": 1}, "texture that does not exist"),
        ("carton", {"mesh_triangles.bin": np.full(12, 8, "<i4").tobytes()}, {}, "vertex that does not exist"),
        ("carton", {"mesh_uv.bin": np.full(16, np.nan, "<f4").tobytes()}, {}, "not finite"),
        ("carton", {"texture_0.png": GREY_PNG}, {}, "three colours"),
        ("photos", {"depth_3.png": HUGE_PNG}, {}, "megapixels"),
        ("photos", {"depth_3.png": GREY_PNG}, {}, "16-bit"),
        ("photos", {}, {"views": []}, "does not match"),
        ("photos", {}, {"views": [{"pose": None, "has_depth": True}] * 9}, "pose is missing"),
        ("photos", {}, {"views": [{"pose": [[0] * 4] * 4, "has_depth": True}] * 9}, "not rigid"),
        ("photos", {}, {"depth_step": 0}, "scale"),
        ("photos", {}, {"working_shape": [10**5, 10**5]}, "megapixels"),
        ("photos", {}, {"working_shape": [3000, 4000]}, "larger than"),
    ],
)
def test_a_damaged_solid_is_refused(name, members, fields, cause):
    with pytest.raises(MitdError, match=cause):
        read_changed(name, members, fields)
