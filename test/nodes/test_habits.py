"""The lifecycle, parameters, signals and several cameras."""

import ctypes
import os
import re
import signal
from pathlib import Path

import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, ListParameters
from rig import NAME, Rig, facts, scene
from sensor_msgs.msg import Image

from mitd_interfaces.srv import Lock
from mitd_ros.nodes.detector import OPTIONS
from mitd_ros.nodes.images import decode
from mitd_ros.nodes.sandbox import cpu_seconds

FRAME = scene()[0]


def change(rig, label):
    return rig.call(ChangeState, "detector/change_state", transition=Transition(label=label)).success


def state(rig):
    return rig.call(GetState, "detector/get_state").current_state.label


def own_segments(process):
    """The shared memory that Fast DDS made for a process, which holds a lock file for each."""
    held = [os.path.realpath(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
    return [Path(path.removesuffix("_el")) for path in held if re.search("/fast[a-z]+_[0-9a-f]+_el$", path)]


def test_lifecycle(stocked):
    rig = stocked
    detector = rig.start("detector", autostart=False)
    rig.plug_in()
    assert state(rig) == "unconfigured"
    for _ in range(2):
        assert change(rig, "configure")
        assert "not active" in rig.call(Lock, "lock", name=NAME).message
        assert change(rig, "activate")
        rig.connect()
        rig.find(FRAME)
        again = Transition(id=Transition.TRANSITION_CONFIGURE)
        assert not rig.call(ChangeState, "detector/change_state", transition=again).success
        assert state(rig) == "active"

        assert change(rig, "deactivate")
        rig.wait(lambda: not rig.camera.get_subscription_count(), "the detector to unsubscribe")
        before = cpu_seconds(detector.pid)
        header = rig.send(FRAME)
        rig.idle(1)
        assert cpu_seconds(detector.pid) - before < 0.05
        assert header not in [answer.header for answer in rig.detections]
        assert change(rig, "cleanup")
    assert change(rig, "shutdown")
    assert state(rig) == "finalized"


def test_parameters_change_at_run_time_or_are_refused_with_a_reason(stocked):
    rig = stocked
    rig.start("detector", memory=2, features=1400.0)
    rig.plug_in()
    rig.connect()
    assert rig.find(FRAME).observations[0].track_id >= 0
    assert rig.set("tracking", False).successful
    assert rig.find(FRAME).observations[0].track_id == -1
    shrinking = (scene(size=size)[0] for size in range(100, 20, -5))
    faint = next(frame for frame in shrinking if any(found.score < 0.95 for found in rig.show(frame).observations))
    assert rig.set("min_score", 0.99).successful
    assert rig.show(faint).observations == []

    refusals = [("min_score", 1.5, "range"), ("min_score", 2, "0.99"), ("min_score", "high", "a number")]
    refusals += [("features", 500.5, "whole"), ("memory", float("nan"), "memory"), ("library", "/tmp", "read-only")]
    for name, value, reason in refusals:
        result = rig.set(name, value)
        assert not result.successful
        assert reason in result.reason
    assert rig.set("memory", 1).successful
    assert rig.set("features", 1000.0).successful

    declared = rig.call(ListParameters, "detector/list_parameters").result.names
    assert set(OPTIONS) < set(declared)
    for described in rig.call(DescribeParameters, "detector/describe_parameters", names=list(OPTIONS)).descriptors:
        assert described.description
        assert described.additional_constraints
        assert bool(described.integer_range or described.floating_point_range) == bool(OPTIONS[described.name].range)


@pytest.mark.parametrize(
    ("node", "parameters", "reason"),
    [
        ("detector", {"min_score": 7}, "min_score must be a number from"),
        ("detector", {"library": "/dev/null/targets"}, "/dev/null/targets"),
        ("enroller", {"image_transport": "theora"}, "raw or compressed"),
        ("player", {"source": "missing.mp4"}, "missing.mp4 does not exist"),
    ],
)
def test_a_bad_start_fails_with_its_reason(rig, node, parameters, reason):
    assert rig.start(node, **parameters).wait(300) == 1
    assert reason in rig.log(node)
    assert "Traceback" not in rig.log(node)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_end_the_nodes_cleanly(stocked, number):
    processes = [stocked.start("detector"), stocked.start("enroller"), stocked.start("player", loop=True)]
    stocked.wait(lambda: stocked.detections and "serving" in stocked.log("enroller"), "the nodes")
    segments = [segment for process in processes for segment in own_segments(process)]
    for process in processes:
        process.send_signal(number)
    assert [process.wait(30) for process in processes] == [0, 0, 0]
    assert not any("Traceback" in stocked.log(name) or "ERROR" in stocked.log(name) for name in stocked.processes)
    assert not [segment for segment in segments if segment.exists()]


def test_a_signal_ends_a_detector_that_is_compiling(stocked, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(stocked.folder / "kernels"))
    detector = stocked.start("detector")
    stocked.wait(lambda: "loading" in stocked.log("detector"), "the detector")
    detector.terminate()
    assert detector.wait(30) == 0
    assert "looking on" not in stocked.log("detector")
    assert "Traceback" not in stocked.log("detector")


def test_only_the_newest_of_the_waiting_frames_is_processed(stocked):
    detector = stocked.start("detector")
    stocked.plug_in()
    stocked.connect()
    stocked.show(FRAME)
    before = int(facts(stocked.status())["frames skipped"])
    detector.send_signal(signal.SIGSTOP)
    headers = [stocked.send(FRAME[::8, ::8]) for _ in range(8)]
    detector.send_signal(signal.SIGCONT)
    stocked.answer(stocked.detections, headers[-1])
    answered = sum(answer.header in headers for answer in stocked.detections)
    assert answered < 8
    stocked.status(lambda status: int(facts(status)["frames skipped"]) - before == 8 - answered)


def test_the_debug_image_is_annotated(stocked):
    stocked.start("detector")
    stocked.plug_in()
    stocked.connect()
    stocked.find(FRAME)
    pictures = stocked.listen(Image, "debug_image")
    stocked.stream(FRAME, lambda: pictures, "a debug image")
    assert stocked.answer(stocked.detections, pictures[0].header).detections
    assert 0.002 < (decode(pictures[0]) != FRAME).any(axis=2).mean() < 0.1


def test_two_cameras_share_a_library_and_not_their_frames(rig):
    with Rig() as other:
        rig.start("enroller")
        for camera in (rig, other):
            camera.start("detector", library=rig.library)
            camera.plug_in(info="camera_info")
        assert rig.enroll(width=0.15).success
        for camera in (rig, other):
            camera.connect()
            camera.find(FRAME)
            camera.stream(FRAME, lambda: camera.observations[-1].observations[0].tf_frame, "a pose")  # noqa: B023
            assert camera.observations[-1].observations[0].tf_frame == f"{camera.namespace[1:]}/detector/{NAME}"


def test_a_signal_that_another_thread_receives_ends_a_node_too(stocked):
    detector = stocked.start("detector")
    stocked.wait(lambda: "looking on" in stocked.log("detector"), "the detector")
    thread = max(int(task.name) for task in Path(f"/proc/{detector.pid}/task").iterdir())
    assert ctypes.CDLL(None).tgkill(detector.pid, thread, signal.SIGTERM) == 0
    assert detector.wait(30) == 0
