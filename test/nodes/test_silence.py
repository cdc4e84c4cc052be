"""Each reason for silence is in /diagnostics and, once, in the log, with its cure."""

import os
import signal

import cv2
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from rig import CAMERA, NAME, PROFILE, facts, names, scene
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import String

from mitd_ros import Camera

FRAME = scene()[0]


def explained(rig, cause, cure, **options):
    status = rig.status(lambda status: cause in status.message and cure in status.message, **options)
    assert status.level != DiagnosticStatus.OK
    return status


def test_no_frames(stocked):
    rig = stocked
    rig.plug_in("elsewhere/image_raw")
    rig.start("detector", remap={"image": "cam/image"}, stall_timeout=0.5)
    topic = f"{rig.namespace}/cam/image"
    status = explained(rig, f"no publisher on {topic}", f"{rig.namespace}/elsewhere/image_raw")
    assert f"{rig.namespace}/debug_image" not in status.message
    rig.status()
    assert 1 <= rig.log("detector").count("remap image to one of") <= 2

    rig.plug_in("cam/image/compressed", CompressedImage)
    explained(rig, "only compressed frames", "image_transport:=compressed")
    rig.plug_in("cam/image")
    explained(rig, "has a publisher, but no frame", "check that it runs")
    rig.connect()
    explained(rig, "the camera has stalled", "driver")
    for cause in ("only compressed frames", "has a publisher, but no frame", "the camera has stalled"):
        assert cause in rig.log("detector")


def test_a_topic_of_another_type(stocked):
    stocked.plug_in("image", String)
    stocked.start("detector", stall_timeout=0.5)
    explained(stocked, "carries std_msgs/msg/String", "remap image")


def test_an_override_that_the_camera_cannot_meet(stocked):
    prefix = f"qos_overrides.{stocked.namespace}/image.subscription"
    overrides = {f"{prefix}.reliability": "reliable", f"{prefix}.depth": 3}
    (file := stocked.folder / "qos.yaml").write_text(f"/**: {{ros__parameters: {overrides}}}")
    stocked.start("detector", params_file=file, stall_timeout=0.5)
    stocked.plug_in(qos=qos_profile_sensor_data)
    explained(stocked, "incompatible QoS", "qos_overrides", frame=FRAME)
    assert not stocked.detections
    assert "incompatible QoS" in stocked.log("detector")


def test_frames_lost_in_transport(stocked):
    detector = stocked.start("detector")
    stocked.plug_in(qos=qos_profile_sensor_data)
    stocked.connect()
    detector.send_signal(signal.SIGSTOP)
    large = cv2.resize(FRAME, (1920, 1080))
    for _ in range(30):  # more than the publisher's segment holds
        stocked.send(large)
    detector.send_signal(signal.SIGCONT)
    status = explained(stocked, "lost in transport", "fastdds.xml", frame=FRAME)
    assert int(facts(status)["frames lost"]) > 0


def test_an_empty_library_and_a_damaged_file(rig):
    rig.start("detector")
    explained(rig, f"the library {rig.library} is empty", "mitd enroll")
    (rig.library / "broken.mitd").write_bytes(b"not a target")
    explained(rig, "broken.mitd", "skipped")


def test_camera_info_that_gives_no_pose(stocked):
    rig = stocked
    rig.start("detector")
    rig.plug_in()
    explained(rig, f"no camera_info on {rig.namespace}/camera_info", "calibrate", frame=FRAME)
    assert names(rig.detections[-1]) == [NAME]

    rig.plug_in(info="camera_info")
    explained(rig, "is unusable", "calibrat", frame=FRAME, camera=CameraInfo(width=640, height=480))
    explained(rig, "1280x720", "calibrate at this size", frame=FRAME, camera=Camera(CAMERA.k, size=(1280, 720)))
    assert [(found.name, found.tf_frame) for found in rig.show(FRAME, camera=CameraInfo()).observations] == [(NAME, "")]
    explained(rig, "empty header.frame_id", "driver", frame=FRAME, frame_id="")

    healthy = facts(rig.status(lambda s: s.level == DiagnosticStatus.OK and "total p95 (ms)" in facts(s), frame=FRAME))
    assert float(healthy["output rate (Hz)"]) > 0
    assert {"latency p50 (ms)", "features p95 (ms)", "follow max (ms)", "frames skipped"} < healthy.keys()


def test_missing_interfaces(stocked):
    (stocked.folder / "sitecustomize.py").write_text("import sys; sys.modules['mitd_interfaces'] = None")
    paths = os.pathsep.join([str(stocked.folder), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | PROFILE | {"PYTHONPATH": paths}
    assert stocked.start("enroller", environment=environment).wait(300) == 1
    assert "ln -s mitd_ros/mitd_interfaces" in stocked.log("enroller")
    del stocked.processes["enroller"]

    stocked.start("detector", environment=environment)
    stocked.plug_in()
    explained(stocked, "mitd_interfaces is not built", "ln -s", frame=FRAME)
    stocked.stream(FRAME, lambda: stocked.detections and names(stocked.detections[-1]) == [NAME], "the target")
