"""What every test shares. With ROS at hand, the whole run is confined to this machine and a domain of its own."""

from contextlib import ExitStack
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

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
