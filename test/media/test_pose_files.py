import json
import random

import numpy as np
import pytest
from test_calibration_formats import damaged

from mitd_ros import MitdError
from mitd_ros.media.pose_files import read_poses

POSES = [np.array([[0, -1, 0, 0.1 * n], [1, 0, 0, -0.25], [0, 0, 1, 0.5], [0, 0, 0, 1]]) for n in range(3)]
ROWS = "".join(",".join(map(str, pose.ravel())) + "\n" for pose in POSES)


def read(folder, text, count=3):
    (folder / "poses.txt").write_bytes(text.encode())
    return read_poses(folder / "poses.txt", count)


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "\ufeff# poses\r\n" + ROWS.replace(",", "\t").replace("\n", "\r\n\r\n"),
        ROWS.replace("-", "\u2212").replace(",", "\xa0"),
        '"' + ROWS.replace(",", '";"').replace("\n", '"\n"')[:-1],
        "sep=;\n" + ROWS.replace(",", ";").replace(".", ","),
        json.dumps([pose[:3].tolist() for pose in POSES]),
        "\n".join(map(str, POSES)),
    ],
    ids=["rows", "windows", "pasted", "quoted", "decimal commas", "json of 12", "printed"],
)
def test_forms_of_the_same_poses(tmp_path, text):
    np.testing.assert_allclose(read(tmp_path, text), POSES)


@pytest.mark.parametrize(
    ("text", "count", "cause"),
    [
        ("", 0, "0 numbers"),
        (ROWS, 2, "48 numbers"),
        (ROWS, 4, "3 poses for 4 views"),
        (ROWS.replace("0.1,", "nan,"), 3, "line 2 has 'nan'"),
        (ROWS.replace("0.2,", "1e300,"), 3, "line 3 has '1e300'"),
        (ROWS.replace("0.1,", "#DIV/0!,"), 3, "line 2 has '#DIV/0!'"),
        ("r11,r12\n" + ROWS, 3, "line 1 has 'r11'"),
        (ROWS * 10_000, 3, "limit of 1 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, count, cause):
    with pytest.raises(MitdError, match=f"poses.txt.*{cause}"):
        read(tmp_path, text, count)


def test_a_damaged_file_gives_finite_matrices_or_a_message(tmp_path):
    rng, outcomes = random.Random(0), set()
    for _ in range(300):
        try:
            poses = np.array(read(tmp_path, damaged(ROWS, rng)))
            outcomes.add((poses.shape, bool(np.isfinite(poses).all())))
        except MitdError:
            outcomes.add("refused")
    assert outcomes == {((3, 4, 4), True), "refused"}
