import unittest
from pathlib import Path

import launch_testing
import pytest
import scenarios
from launched import launching
from rig import PROFILE, Rig


@pytest.mark.launch_test
def generate_test_description():
    return launching("demo.launch.py", lambda folder: {"output": folder / "demo.png"})


class TestRunning(unittest.TestCase):
    def test_follow_the_carton(self, namespace, folder, proc_info):
        with Rig(namespace) as rig:
            scenarios.follow_the_carton(rig)
            rig.wait((folder / "demo.png").exists, "the picture")
        player = next(process for process in proc_info.processes() if "player" in process.name)
        environment = Path(f"/proc/{player.process_details['pid']}/environ").read_text()
        assert all(f"{variable}=" in environment for variable in PROFILE)


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_clean_exits(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
