"""The examples in docs/nodes.md and docs/docking_and_localising.md."""

import re
import subprocess
import sys
from importlib import import_module

import pytest
import yaml
from rig import PICTURE, ROOT

from mitd_interfaces.srv import ListTargets
from mitd_ros.localization.landmark_file import parse_landmarks
from mitd_ros.media.files import write_image

PAGE = (ROOT / "docs/nodes.md").read_text()
RECIPES = (ROOT / "docs/docking_and_localising.md").read_text()


def test_the_enrolment_script(rig):
    (script,) = re.findall("```python\n(.*?)```", PAGE, re.DOTALL)
    write_image(rig.folder / "front.jpg", PICTURE)
    rig.start("enroller")
    assert rig.call(ListTargets, "list_targets").targets == []
    command = [sys.executable, "-c", script, rig.folder / "front.jpg", "--ros-args", "-r", f"__ns:={rig.namespace}"]
    assert subprocess.check_output(command, text=True, timeout=120).startswith("tea: ")
    assert [target.width for target in rig.call(ListTargets, "list_targets").targets] == [0.165]


@pytest.mark.parametrize(
    ("type_name", "fields"), re.findall(r'^ros2 (?:service|action) .* (\S+) "(.*)"(?: +#.*)?$', PAGE + RECIPES, re.M)
)
def test_the_requests_fit_their_types(type_name, fields):
    module, _, name = type_name.replace("/", ".").rpartition(".")
    interface = getattr(import_module(module), name)
    request = interface.Goal if module.endswith("action") else interface.Request
    assert yaml.safe_load(fields).keys() <= request.get_fields_and_field_types().keys()


def test_the_recipes_quote_their_parameter_files():
    docking, landmarks, filtering = re.findall("```yaml\n(.*?)```", RECIPES, re.DOTALL)
    (nav2,), (ekf,) = (
        yaml.safe_load((ROOT / f"config/{name}.yaml").read_text()).values()
        for name in ("nav2_docking", "robot_localization")
    )
    assert yaml.safe_load(docking)["printed_dock"].items() <= nav2["ros__parameters"]["printed_dock"].items()
    assert yaml.safe_load(filtering).items() <= ekf["ros__parameters"].items()
    assert [landmark.name for landmark in parse_landmarks(landmarks, ROOT)] == ["harbour", "exit sign"]
