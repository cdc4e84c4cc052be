import unittest
from importlib.util import find_spec

import hall
import launch_testing
import pytest
import robot_scenarios
from launched import launching
from rig import Rig


@pytest.mark.skipif(not find_spec("tf2_ros"), reason="tf2_ros is absent")
@pytest.mark.launch_test
def generate_test_description():
    def arguments(folder):
        (folder / "hall 2.yaml").write_text(robot_scenarios.TWO_POSTERS)
        library = hall.enrolled(folder / "targets").folder
        return {"library": library, "landmarks": folder / "hall 2.yaml", "namespace_tf": True, "enroller": False}

    return launching("mitd.launch.py", arguments)


class TestRunning(unittest.TestCase):
    def test_survey_and_drive_past(self, namespace, folder):
        with Rig(namespace) as rig:
            robot_scenarios.survey_and_drive_past(robot_scenarios.Driver(rig, prefix=""), folder / "hall 2.yaml")


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_clean_exits(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
