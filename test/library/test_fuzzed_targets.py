"""Whatever a target file holds, it is refused by name or it is usable, and the rest of its library works."""

import io
import json
import shutil
import zipfile
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import pytest
from json_mutations import changed, mutations

from mitd_ros import Library, MitdError
from mitd_ros.library import target_file

FIXTURES = Path(__file__).parents[1] / "fixtures"
FLAT = FIXTURES / "library_format_1/cafe--b37af7043bd0.mitd"
MESH, PHOTOS = (FIXTURES / f"library_format_2/{name}.mitd" for name in ("carton", "photos"))
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def unpacked(file):
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(members["manifest.json"]), members


def packed(manifest, members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, data)
    return buffer


@pytest.mark.parametrize("file", [FLAT, MESH, PHOTOS], ids=lambda file: file.stem)
def test_any_manifest_is_refused_or_can_be_shown_and_sent(file):
    (manifest, members), accepted = unpacked(file), 0
    for mutation in mutations(manifest, 400):
        try:
            header = target_file.read_header(packed(mutation, members), file.name)
        except MitdError:
            continue
        accepted += 1
        report = header.report
        json.dumps([asdict(report), str(report), header.width], allow_nan=False, ensure_ascii=False).encode()
        counts = report.features_kept, report.features_total, report.smallest_size, report.steepest_angle
        assert all(0 <= count < 2**32 for count in counts)
    assert 10 < accepted < 200


@pytest.mark.parametrize(
    ("file", "path", "value"),
    [
        (FLAT, ("report", "features_kept"), -1),
        (FLAT, ("report", "smallest_size"), 10**400),
        (FLAT, ("report", "reason"), "\ud800"),
        (FLAT, ("report", "confusable"), ["\ud800"]),
        (FLAT, ("width",), 1e-300),
        (FLAT, ("width",), 1e300),
        (FLAT, ("views", 0, "region"), [[0, 0], [True, 0], ["90", 90], [0, 90]]),
        (PHOTOS, ("reconstruction", "camera", "k", 0, 2), 1e300),
        (PHOTOS, ("reconstruction", "camera", "distortion"), [1e300]),
        (PHOTOS, ("reconstruction", "depth_step"), 1e300),
        (PHOTOS, ("reconstruction", "views", 0, "pose", 0, 0), 1e300),
        (PHOTOS, ("reconstruction", "working_shape", 0), 100.5),
    ],
    ids=lambda value: ascii(getattr(value, "stem", value))[:40],
)
def test_a_field_that_would_fail_later_is_refused_at_once(file, path, value):
    manifest, members = unpacked(file)
    key = [key for key in path if isinstance(key, str)][-1]
    with pytest.raises(MitdError, match=f"damaged.*{key}"):
        target_file.read_header(packed(changed(manifest, path, value), members), file.name)


def test_a_target_that_cannot_be_learnt_does_not_take_its_library_down(tmp_path):
    manifest, members = unpacked(FLAT)
    members["view_0.png"] = cv2.imencode(".png", np.zeros((90, 120, 4), np.uint8))[1].tobytes()  # wholly transparent
    (tmp_path / FLAT.name).write_bytes(packed(manifest, members).getvalue())
    shutil.copy(FLAT.with_name("cat.mitd"), tmp_path)
    library = Library(tmp_path)
    assert list(library.catalogue.models) == ["cat"]
    assert [FLAT.name in problem for problem in library.problems] == [True]
