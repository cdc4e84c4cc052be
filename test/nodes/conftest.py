import shutil

import pytest

pytest.importorskip("vision_msgs", reason="the nodes need ROS 2; `make test` sets it up")

from rig import NAME, PICTURE, WIDTH, Rig

from mitd_ros import Library


@pytest.fixture(scope="session")
def enrolled(tmp_path_factory):
    """A library with the demo's target and its size. Tests must not change it."""
    library = Library(tmp_path_factory.mktemp("enrolled"))
    library.enroll(NAME, [PICTURE], width=WIDTH)
    return library.folder


@pytest.fixture
def rig():
    with Rig() as rig:
        yield rig


@pytest.fixture
def stocked(rig, enrolled):
    """A rig whose library is a copy of `enrolled`."""
    shutil.copytree(enrolled, rig.library)
    return rig
