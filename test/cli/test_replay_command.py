import re
import shutil
from itertools import islice
from pathlib import Path

import pytest
from rosbags.highlevel import AnyReader

from mitd_ros.media.bag_writer import BagWriter
from mitd_ros.media.bags import typestore
from mitd_ros.media.sources import open_source

pytestmark = pytest.mark.usefixtures("enrolled")


def test_a_replay_repeats_exactly_whatever_it_writes(mitd):
    first = mitd("replay", "drive", "--json")
    assert first.names == [["coffee"]] * 45
    assert (
        mitd("replay", "drive", "--json", "--video", "out.mp4", "--output-bag", "out", "--threads", 2).out == first.out
    )
    assert open_source("out.mp4").count == 45
    with AnyReader([Path("out")]) as reader:  # knows the types only from the definitions in the bag
        assert {name: topic.msgcount for name, topic in reader.topics.items()} == {
            "/detections": 45,
            "/detections_3d": 45,
        }
        messages = reader.messages(reader.topics["/detections_3d"].connections)
        ranges = [reader.deserialize(data, c.msgtype).detections[0].bbox.center.position.z for c, _, data in messages]
    assert ranges == [record["detections"][0]["pose"][2][3] for record in first.records]


def test_expect_passes_the_same_run_and_fails_a_worse_one(mitd):
    Path("expected.jsonl").write_text(mitd("replay", "drive", "--json").out)
    check = "replay", "drive", "--expect", "expected.jsonl"
    assert mitd(*check).code == 0
    assert mitd("enroll", "coffee", "front.jpg", "--width", 0.2, "--replace").code == 0
    worse = mitd(*check)
    assert worse.code == 1
    assert "frame 0: the pose of coffee moved" in worse.err
    assert "45 of 45 frames differ" in worse.err
    assert mitd(*check, "--allow-frames", 45).code == 0
    assert mitd("replay", "objects", "--expect", "expected.jsonl", "--allow-frames", 45).code == 1


def test_outputs_that_exist_are_kept(mitd):
    video = Path("clip.mp4").read_bytes()
    assert mitd("replay", "drive", "--output-bag", "drive", "--overwrite").refused("never overwritten")
    assert mitd("replay", "drive", "--video", "clip.mp4").refused("--overwrite")
    assert mitd("replay", "clip.mp4", "--video", "clip.mp4", "--overwrite").refused("is the source")
    assert mitd("replay", "drive", "--video", "out.txt", "--output-bag", "out").refused("video format")
    assert Path("clip.mp4").read_bytes() == video
    assert not Path("out").exists()


def test_the_manuals_ci_command_can_be_run_twice(mitd, enrolled):
    page = (Path(__file__).parents[2] / "docs/replay_testing.md").read_text(encoding="utf-8")
    command = re.search(r"## In your CI.*?```bash\nmitd (.*?) > ", page, re.DOTALL)[1].replace("\\\n", "").split()
    shutil.copytree(enrolled, "targets")
    Path("expected.jsonl").write_text(mitd("replay", "drive", "--json").out)
    assert [mitd(*command).code for _ in range(2)] == [0, 0]


def test_a_bags_camera_info_can_be_named(mitd):
    with BagWriter(Path("moved")) as bag:
        for (topic, kind), received, data in islice(open_source("drive").messages(), 4):
            bag.write(
                topic.replace("camera/camera_info", "rear/info"), received, typestore().deserialize_cdr(data, kind)
            )
    unnamed = mitd("replay", "moved", "--json")
    assert "name it as the info topic: /rear/info" in unnamed.err
    assert [record["detections"][0]["pose"] for record in unnamed.records] == [None, None]
    assert all(
        r["detections"][0]["pose"] for r in mitd("replay", "moved", "--json", "--info-topic", "/rear/info").records
    )
    for command in (["detect"], ["explain", "coffee", "--frame", 0], ["enroll", "tea"]):
        assert mitd(*command, "moved", "--info-topic", "/nowhere").refused("its camera_info topics: /rear/info")
