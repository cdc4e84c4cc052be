import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mitd_ros
from mitd_ros.vision.simd.workers import cores

KERNELS = """
from mitd_ros.vision.constant import FACTOR
from mitd_ros.vision.simd.jit import kernel

@kernel
def times(x):
    return FACTOR * x

@kernel
def plus(x):
    return FACTOR + x

def first():
    import time
    times(1)
    deadline = time.time() + 120
    while time.time() < deadline and not list(__import__("pathlib").Path("..").rglob("*plus*.nbc")):
        time.sleep(0.1)

def second():
    plus(1)
"""
PROGRAM = "from mitd_ros.vision.sums import times; print(times(3), len(times.stats.cache_hits))"


@pytest.fixture
def install(tmp_path):
    """A copy of the package with two more modules, and a way to run programs on it."""
    package = shutil.copytree(
        Path(mitd_ros.__file__).parent, tmp_path / "site" / "mitd_ros", ignore=lambda *_: ["__pycache__"]
    )
    (package / "vision" / "sums.py").write_text(KERNELS)
    (package / "vision" / "constant.py").write_text("FACTOR = 2\n")
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"}

    def run(program=PROGRAM):
        command = [sys.executable, "-c", program]
        return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).strip()

    return package, run


def test_code_is_cached_outside_the_install_and_replaced_when_what_it_imports_changes(install, tmp_path):
    package, run = install
    assert run() == "6 0"
    with open(package / "vision" / "simd" / "lanes.py", "a") as unrelated:
        unrelated.write("\n")
    assert run() == "6 1"
    assert not list(package.rglob("__pycache__"))
    (package / "vision" / "constant.py").write_text("FACTOR = 5\n")
    assert run() == "15 0"
    assert len(list((tmp_path / "mitd_ros").rglob("*.nbc"))) == 1


def test_the_code_of_an_install_that_is_no_longer_used_is_deleted_and_nothing_else(install, tmp_path):
    old, recent, foreign = (tmp_path / "mitd_ros" / name for name in ("0123456789abcdef", "fedcba9876543210", "notes"))
    for folder in (old, recent, foreign):
        (folder / "inside").mkdir(parents=True)
    for folder in (old, foreign):
        os.utime(folder, (0, 0))
    install[1]()
    assert [folder.exists() for folder in (old, recent, foreign)] == [False, True, True]


@pytest.mark.skipif(cores() < 2, reason="needs a second core")
def test_another_core_compiles_the_later_rehearsals(install):
    program = (
        "from mitd_ros.vision.sums import *\n"
        "from mitd_ros.vision.simd.rehearsal import rehearse\n"
        "rehearse(first, second)\n"
        "print(len(times.stats.cache_hits), len(plus.stats.cache_hits))"
    )
    assert install[1](program) == "0 1"


def test_another_process_fills_the_same_cache_if_its_folder_is_relative(install):
    program = (
        "import os; os.environ['NUMBA_CACHE_DIR'] = 'compiled'\n"
        "from mitd_ros.vision.sums import *\n"
        "from mitd_ros.vision.simd.rehearsal import rehearse_elsewhere\n"
        "rehearse_elsewhere(second).wait()\n"
        "print(plus(1), len(plus.stats.cache_hits))"
    )
    assert install[1](program) == "3 1"


def test_compiling_leaves_other_numba_code_and_the_collector_as_they_were(install):
    program = (
        f"{PROGRAM}\nimport gc, numba, numpy\n"
        "print(numba.njit(lambda n: max(numpy.zeros(n).sum(), times(n)))(4), gc.isenabled())"
    )
    assert install[1](program).endswith("8.0 True")


@pytest.mark.parametrize("first", ["", "import coverage"])
def test_an_old_coverage_neither_stops_numba_nor_is_lost(tmp_path, first):
    (tmp_path / "coverage.py").write_text("version = 'without the types that Numba subclasses'")
    program = f"{first}\nimport mitd_ros.vision.features.keypoints, coverage\nprint(coverage.version)"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment).startswith(b"without")
