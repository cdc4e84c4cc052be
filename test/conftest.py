"""What every test shares. With ROS at hand, each worker is confined to this machine and a domain of its own."""

from contextlib import ExitStack
from importlib.util import find_spec
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, settings

import mitd_ros.vision.simd  # noqa: F401 (before a test imports Numba itself)

pytest.register_assert_rewrite("rig", "scenarios", "robot_scenarios")
settings.register_profile("repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def shelf(tmp_path_factory):
    """A library of the staged pictures. Do not change it."""
    from staging import PICTURES, WIDTH

    from mitd_ros import Library

    library = Library(tmp_path_factory.mktemp("shelf"))
    for name, image in PICTURES.items():
        library.enroll(name, [image], width=WIDTH)
    return library


@pytest.fixture(scope="session")
def gates(tmp_path_factory):
    """A library of the signs GATE 1 to GATE 9. Do not change it."""
    from staging import sign

    from mitd_ros import Library

    library = Library(tmp_path_factory.mktemp("gates"))
    for number in "123456789":
        library.enroll(number, [sign(f"GATE {number}")], width=0.3)
    return library


@pytest.fixture(scope="session")
def posters(tmp_path_factory):
    """A library of what hangs in `hall`. Do not change it."""
    import hall

    return hall.enrolled(tmp_path_factory.mktemp("posters"))


def pytest_configure(config):
    if find_spec("rclpy"):
        from mitd_ros.nodes.sandbox import private_domain

        stack = ExitStack()
        stack.enter_context(private_domain())
        config.add_cleanup(stack.close)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Compile the kernels once, so that no worker's node does it against a timeout."""
    from mitd_ros import Detector, Library

    with TemporaryDirectory() as folder:
        Detector(Library(folder))
