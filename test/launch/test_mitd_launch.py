import unittest

import launch_testing
import pytest
import scenarios
from launched import launching
from rig import Rig


@pytest.mark.launch_test
def generate_test_description():
    def arguments(folder):
        (folder / "mine.yaml").write_text("/**: {ros__parameters: {frame_prefix: mine, library: /dev/null/overridden}}")
        return {"image": "cam/image_raw", "library": folder / "2024: my targets", "params_file": folder / "mine.yaml"}

    return launching("mitd.launch.py", arguments)


class TestRunning(unittest.TestCase):
    def test_enrol_detect_and_remove(self, namespace, folder):
        with Rig(namespace) as rig:
            scenarios.enrol_detect_and_remove(rig)
            frames = {found.tf_frame for seen in rig.observations for found in seen.observations}
        assert "mine/coffee" in frames
        assert (folder / "2024: my targets").is_dir()


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_clean_exits(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
