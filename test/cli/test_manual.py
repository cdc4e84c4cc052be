"""The manual's examples, run in order in a folder that holds the files of `mitd demo --samples`."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from mitd_ros import Detection, Settings
from mitd_ros.cli.main import parsers

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "docs/command_line.md", "docs/replay_testing.md", "docs/python_api.md", "docs/calibration.md"]
PAGES += ["docs/locks.md"]


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, workplace):
    """Shell lines that start with `mitd` run first, then the Python blocks as one script."""
    lines = "".join(blocks(page, "bash|sh")).replace("\\\n", " ").splitlines()
    commands, script = [line for line in lines if line.startswith("mitd ")], "\n".join(blocks(page, "python"))
    assert commands or script
    (workplace.parent / "examples.py").write_text(script, encoding="utf-8")
    python = shlex.quote(sys.executable)
    shell = [
        "set -eo pipefail",
        f'mitd() {{ {python} -m mitd_ros "$@"; }}',
        *(f"{{ {line}\n}} || exit" for line in commands),
    ]
    shell.append(f"{python} {shlex.quote(str(workplace.parent / 'examples.py'))}")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    done = subprocess.run(["bash", "-xc", "\n".join(shell)], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_manual_has_every_option_and_no_other():
    def named(text):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))

    parser, commands = parsers()
    actions = [action for each in (parser, *commands.values()) for action in each._actions]
    real = {option for action in actions for option in action.option_strings if option.startswith("--")}
    assert named((ROOT / "docs/command_line.md").read_text(encoding="utf-8")) == real


def test_the_api_page_has_every_setting_and_every_field_of_a_detection():
    page = (ROOT / "docs/python_api.md").read_text(encoding="utf-8")
    for setting in fields(Settings):
        assert (
            "| `{}` | {:g} | {:g} to {:g} |".format(setting.name, setting.default, *setting.metadata["range"]) in page
        )
    for field in fields(Detection):
        assert f"| `{field.name}` |" in page
