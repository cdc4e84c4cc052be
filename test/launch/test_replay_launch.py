import unittest

import launch_testing
import pytest
import scenarios
from launched import launching
from rig import Rig


@pytest.mark.launch_test
def generate_test_description():
    def arguments(folder):
        scenarios.record_bag(folder, compressed=True)
        return {"bag": folder / "bag", "library": folder / "targets", "loop": "true", "speed": 0.5}

    return launching("replay.launch.py", arguments)


class TestRunning(unittest.TestCase):
    def test_replay_the_bag(self, namespace):
        with Rig(namespace) as rig:
            scenarios.replay_the_bag(rig)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_clean_exits(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
