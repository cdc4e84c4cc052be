"""Pieces of the nodes that need no process, and the files that repeat their tables."""

import re
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from builtin_interfaces.msg import Time
from rig import ROOT
from sensor_msgs.msg import Image
from std_msgs.msg import Header

import mitd_ros
from mitd_ros import Detection, MitdError
from mitd_ros.nodes import demo, detector, enroller, localizer_options, player
from mitd_ros.nodes.recent import RecentFrames
from mitd_ros.nodes.tf_frames import FrameNames
from mitd_ros.nodes.transport import transport_environment

POSED = Detection("tea", 1, 0, 0, np.eye(3), np.zeros((4, 2)), np.zeros(2), pose=np.eye(4))


def test_a_track_keeps_its_frame_until_it_is_forgotten():
    frames = FrameNames("/left/")

    def assign(alive, *ids):
        return frames.assign([replace(POSED, track_id=track_id) for track_id in ids], alive)

    assert assign({7, 8}, 7, 8) == ["left/tea", "left/tea/2"]
    assert assign({7, 8, 9}, 9, 8) == ["left/tea/3", "left/tea/2"]
    assert assign({7, 8, 9}, 7) == ["left/tea"]
    assert assign({10}, 10) == ["left/tea"]
    assert assign((), None, None) == assign((), None, None) == ["left/tea", "left/tea/2"]
    assert frames.assign([replace(POSED, pose=None)], ()) == [""]


def test_a_track_that_corrects_its_name_gets_the_frame_of_its_new_name():
    frames = FrameNames("left")
    seen = [frames.assign([replace(POSED, name=name, track_id=1)], {1}) for name in ("tea", "tea", "mate")]
    assert seen == [["left/tea"], ["left/tea"], ["left/mate"]]


def test_recent_frames_are_bounded():
    recent = RecentFrames()
    with pytest.raises(MitdError, match="no frame"):
        recent.since(Time())
    for second in range(1, 1001):
        recent.add(Image(header=Header(stamp=Time(sec=second))), second)
    assert [stamp for _, stamp in recent.since(Time(sec=998))] == [998, 999, 1000]
    assert [stamp for _, stamp in recent.since(Time())] == [1000]
    with pytest.raises(MitdError, match="no recent frame"):
        recent.since(Time(sec=1))


@pytest.mark.parametrize("variable", ["FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"])
def test_a_users_profile_is_left_alone(variable):
    assert transport_environment(ROOT / "config/fastdds.xml", {variable: "mine.xml"}) == {}


def test_a_users_choice_of_transports_is_left_alone():
    assert transport_environment(ROOT / "config/fastdds.xml", {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}) == {}


def test_the_parameter_file_holds_the_defaults():
    sections = {
        key: value["ros__parameters"] for key, value in yaml.safe_load((ROOT / "config/mitd.yaml").read_text()).items()
    }
    assert sections["/**"] == {name: option.default for name, option in enroller.OPTIONS.items()}
    assert sections["/**"] | sections["/**/detector"] == {
        name: option.default for name, option in detector.OPTIONS.items()
    }
    assert sections["/**/localizer"] == {name: option.default for name, option in localizer_options.OPTIONS.items()}


@pytest.mark.parametrize("node", [detector, enroller, localizer_options, player, demo])
def test_the_reference_lists_every_parameter(node):
    rows = dict(re.findall(r"^\| `(\w+)` \| `(.*?)` \|", (ROOT / "docs/nodes.md").read_text(), re.MULTILINE))
    assert {name: yaml.safe_load(rows[name]) for name in node.OPTIONS} == {
        name: option.default for name, option in node.OPTIONS.items()
    }


def test_the_rviz_layout_shows_our_topics():
    displays = yaml.safe_load((ROOT / "config/mitd.rviz").read_text())["Visualization Manager"]["Displays"]
    assert {display["Topic"]["Value"] for display in displays if "Topic" in display} == {"debug_image", "markers"}


def test_the_manifest_names_every_ros_package_that_is_imported():
    manifest = ElementTree.parse(ROOT / "package.xml")
    sources = [*ROOT.glob("mitd_ros/nodes/*.py"), *ROOT.glob("launch/*.py")]
    imported = {name for path in sources for name in re.findall(r"^\s*(?:from|import) (\w+)", path.read_text(), re.M)}
    foreign = imported - sys.stdlib_module_names - {"mitd_ros", "numpy", "cv2"}
    assert foreign <= {entry.text.replace("tf2_ros_py", "tf2_ros") for entry in manifest.iter("exec_depend")}
    assert manifest.findtext("version") == mitd_ros.__version__
