"""A simulated robot that docks and localises by real nodes, however those were started."""

import math
from itertools import count

import cv2
import numpy as np
import yaml
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Transform, TransformStamped, Vector3
from hall import MOUNT, POSTERS, drive, miss, photo, placed, robot
from rclpy.qos import DurabilityPolicy, QoSProfile
from rig import ROOT
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from mitd_interfaces.srv import Survey
from mitd_ros.localization.landmark_file import read_landmarks
from mitd_ros.nodes.poses import pose_matrix, pose_message

DOCKS = [placed("camera", 5, y, 0.5) for y in (2, 2.7)]
NAV2 = yaml.safe_load((ROOT / "config/nav2_docking.yaml").read_text())["docking_server"]["ros__parameters"]
PLUGIN = NAV2[NAV2["dock_plugins"][0]]
TWO_POSTERS = """\
landmarks:
  - {name: coffee, position: [5, 2, 0.45], facing_deg: 180}
  - {name: chelsea, position: [5, 1.3, 0.75], facing_deg: 180}  # by the door
"""


def docked_pose(target):
    """x, y and heading where Nav2's SimpleChargingDock would stop, with our parameters, from the target's pose."""
    roll, pitch, yaw = (PLUGIN[f"external_detection_rotation_{axis}"] for axis in ("roll", "pitch", "yaw"))
    assert yaw == 0  # where Nav2's releases agree on the order of the turns
    ahead = target[:3, :3] @ cv2.Rodrigues(np.array([0, pitch, 0]))[0] @ cv2.Rodrigues(np.array([roll, 0, 0]))[0][:, 0]
    heading = math.atan2(ahead[1], ahead[0])
    offset = [PLUGIN[f"external_detection_translation_{axis}"] for axis in "xy"]
    return np.append(target[:2, 3] + robot(0, 0, math.degrees(heading))[:2, :2] @ offset, heading)


def drive_to_the_dock(rig, topic):
    """From 3 m, 0.3 m aside and askew. On the way the dock is hidden for 2 s, and its neighbour is not."""
    poses, rng = rig.listen(PoseStamped, topic), np.random.default_rng(0)
    state, goal = np.array([2, 1.7, 0.1]), None
    rig.plug_in(info="camera_info")

    def base():
        return robot(*state[:2], math.degrees(state[2]))

    rig.connect(photo(base(), DOCKS, rng))
    rig.stream(photo(base(), DOCKS, rng), lambda: poses, "the dock's pose")
    for step in count():
        assert step < 150, f"the robot is stuck at {state}"
        if step == 15:
            covered, before = photo(base(), DOCKS[1:], rng), len(poses)
            for _ in range(60):
                rig.show(covered)
            assert len(poses) == before
            rig.stream(photo(base(), DOCKS, rng), lambda before=before: poses[before:], "the dock's return")
        header = rig.show(photo(base(), DOCKS, rng)).header
        seen = docked_pose(base() @ MOUNT @ pose_matrix(rig.answer(poses, header).pose))
        assert math.dist(seen[:2], (4.5, 2)) < 0.15
        goal = seen if goal is None else goal + 0.2 * (seen - goal)
        along, aside, _ = robot(0, 0, math.degrees(goal[2]))[:3, :3].T @ (state - goal)
        if along > -0.005:
            break
        # A differential drive that heads for a point on the dock's axis, part of the way there.
        stride, course = min(0.05, 0.3 * -along + 0.005), goal[2] + math.atan2(-aside, 0.4 * -along + 0.05)
        state[2] += np.clip(course - state[2], -0.06, 0.06)
        state[:2] += stride * np.array([math.cos(state[2]), math.sin(state[2])])
    metres, degrees = miss(base(), robot(4.5, 2))
    print(f"docked in {step} frames, {1e3 * metres:.1f} mm and {degrees:.2f} degrees off")
    assert metres < 0.01
    assert degrees < 2


class Wheels:
    """What a robot puts on TF."""

    ODOM = robot(-7, 3, 120)
    """The map in the odom frame."""

    def __init__(self, rig, prefix="/"):
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.moving = rig.node.create_publisher(TFMessage, f"{prefix}tf", 100)
        self._static = rig.node.create_publisher(TFMessage, f"{prefix}tf_static", latched)
        self._static.publish(TFMessage(transforms=[_transform(Header(frame_id="base_link"), "optical", MOUNT)]))

    def report(self, base, stamp, *, localised=False):
        links = [("odom", "base_link", self.ODOM @ base)] + [("map", "odom", np.linalg.inv(self.ODOM))] * localised
        transforms = [_transform(Header(stamp=stamp, frame_id=parent), child, pose) for parent, child, pose in links]
        self.moving.publish(TFMessage(transforms=transforms))


def _transform(header, child, matrix):
    pose = pose_message(matrix)
    shift = Vector3(x=pose.position.x, y=pose.position.y, z=pose.position.z)
    return TransformStamped(
        header=header, child_frame_id=child, transform=Transform(translation=shift, rotation=pose.orientation)
    )


class Driver:
    """Shows the detector what the robot sees, and only then tells TF where it is."""

    def __init__(self, rig, prefix="/"):
        self.rig, self.wheels, self._rng = rig, Wheels(rig, prefix), np.random.default_rng(0)
        self.poses = rig.listen(PoseWithCovarianceStamped, "landmark_pose")
        rig.plug_in(info="camera_info")
        rig.connect()
        rig.wait(self.wheels.moving.get_subscription_count, "the localizer")

    def photo(self, base, hanging=POSTERS):
        return photo(base, hanging, self._rng)

    def look(self, base, hanging=POSTERS, **options):
        header = self.rig.show(self.photo(base, hanging)).header
        self.wheels.report(base, header.stamp, **options)
        return header

    def locate(self, base, hanging=POSTERS):
        """Stand until the localizer answers, and check its pose."""
        stamps = []

        def step():
            stamps.append(self.look(base, hanging).stamp)
            self.rig.idle(0.02)
            return next((pose for pose in self.poses[::-1] if pose.header.stamp in stamps), None)

        found = self.rig.wait(step, "the robot's pose", 60)
        assert found.header.frame_id == "map"
        assert miss(pose_matrix(found.pose.pose), base)[0] < 0.02
        assert 0.005 < np.linalg.eigvalsh(found.pose.covariance.reshape(6, 6)[:3, :3])[-1] ** 0.5 < 0.08
        return found

    def survey(self, base, hanging=POSTERS, *, localised=False, **request):
        """Stand and ask until the frames suffice."""

        def step():
            self.look(base, hanging, localised=localised)
            answer = self.rig.call(Survey, "survey", **request)
            return None if "not steadily" in answer.message or "keep its place" in answer.message else answer

        for _ in range(4):
            self.look(base, hanging, localised=localised)
        return self.rig.wait(step, "the survey", 60)


def survey_and_drive_past(driver, path):
    """The map in `path` has `TWO_POSTERS`. The third is surveyed, and at the end of the drive it is alone in view."""
    way = drive(15)
    for base in way[:8]:
        driver.locate(base)
    answer = driver.survey(way[7], name="astronaut")
    assert answer.success, answer.message
    assert "from chelsea and coffee" in answer.message
    for pose in pose_matrix(answer.pose.pose.pose), read_landmarks(path)[2].pose:
        assert miss(pose, POSTERS[0].pose)[0] < 0.01
    assert "# by the door" in path.read_text()
    for base in way[8:]:
        driver.locate(base)
