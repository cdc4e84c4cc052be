import unittest

import hall
import launch_testing
import pytest
import robot_scenarios
from launched import launching
from rig import Rig
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage


@pytest.mark.launch_test
def generate_test_description():
    def arguments(folder):
        library = hall.enrolled(folder / "targets").folder
        return {"library": library, "dock": "camera", "publish_pose": False, "namespace_tf": True, "enroller": False}

    return launching("mitd.launch.py", arguments)


class TestRunning(unittest.TestCase):
    def test_dock_as_nav2_would(self, namespace):
        with Rig(namespace) as rig:
            own, shared = rig.listen(TFMessage, "tf"), rig.listen(TFMessage, "/tf")
            assert rig.call(Trigger, "toggle_pose").message == "target_pose is on"
            robot_scenarios.drive_to_the_dock(rig, "detected_dock_pose")
            assert rig.call(Trigger, "toggle_pose").message == "target_pose is off"
        assert own
        assert not shared


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_clean_exits(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
