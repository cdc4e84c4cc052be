import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mitd_ros

PROGRAM = """
import numpy as np
from mitd_ros.vision.features.keypoints import _discount, spread_choice
spread_choice(np.ones(3), np.arange(3), 2, 1.0)
print(len(_discount.stats.cache_hits))
"""


def test_code_is_cached_outside_the_install_and_renewed_when_any_kernel_changes(tmp_path):
    package = shutil.copytree(
        Path(mitd_ros.__file__).parent, tmp_path / "site" / "mitd_ros", ignore=lambda *_: ["__pycache__"]
    )
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"}

    def cache_hits():
        return int(subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=package.parent, env=environment))

    assert [cache_hits(), cache_hits()] == [0, 1]
    assert not list(package.rglob("__pycache__"))
    with open(package / "vision" / "simd" / "lanes.py", "a") as source:
        source.write("\n")
    assert cache_hits() == 0


@pytest.mark.parametrize("first", ["", "import coverage"])
def test_an_old_coverage_neither_stops_numba_nor_is_lost(tmp_path, first):
    (tmp_path / "coverage.py").write_text("version = 'without the types that Numba subclasses'")
    program = f"{first}\nimport mitd_ros.vision.features.keypoints, coverage\nprint(coverage.version)"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment).startswith(b"without")
