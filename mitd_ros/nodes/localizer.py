"""The `localizer` node: the robot's pose on the map from the landmarks that a detector sees."""

import math
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovariance, PoseWithCovarianceStamped
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection3DArray

from mitd_interfaces.srv import Survey
from mitd_ros.errors import MitdError
from mitd_ros.localization.estimate import Estimate, isotropic
from mitd_ros.localization.fitting import Sighting
from mitd_ros.localization.landmark_writer import record_landmark
from mitd_ros.localization.localizer import Fix, Localizer
from mitd_ros.localization.settings import LocalizerSettings
from mitd_ros.localization.survey import SurveyFrame, survey
from mitd_ros.localization.watched_file import WatchedFile
from mitd_ros.names import check_name
from mitd_ros.nodes import diagnostics
from mitd_ros.nodes.feed import steady_timer
from mitd_ros.nodes.images import seconds
from mitd_ros.nodes.interfaces import answering
from mitd_ros.nodes.localizer_options import OPTIONS, SETTINGS
from mitd_ros.nodes.parameters import declare
from mitd_ros.nodes.poses import pose_matrix, pose_message
from mitd_ros.nodes.run import spin
from mitd_ros.nodes.transforms import Transforms, WaitingRoom

_RECENT = 3.0  # seconds for which a frame serves a survey, and after which a detector counts as silent
_SURVEY_FRAMES = 30
_CURE = (
    "put back the one that has moved, or survey it with replace; "
    "if none has, mend the map or raise its errors, or call forget if the robot was carried"
)


class LocalizerNode(Node):
    def __init__(self) -> None:
        super().__init__("localizer")
        self._values = values = declare(self, OPTIONS)
        if not values["landmarks"]:
            raise MitdError("set landmarks to the file of landmarks; the survey makes it if it is not there")
        self._file = WatchedFile(Path(values["landmarks"]).expanduser().absolute())
        self._localizer = Localizer(self._file.landmarks, LocalizerSettings(**{key: values[key] for key in SETTINGS}))
        self._tf, self._health = Transforms(self), diagnostics.Diagnostics(self)
        self._recent: deque[tuple[float, Header, list[Sighting]]] = deque(maxlen=_SURVEY_FRAMES)
        self._fix, self._received, self._published, self._heard = Fix(), 0, 0, time.monotonic()
        self._room = WaitingRoom(self, self._must_wait, self._process)
        overridable = QoSOverridingOptions.with_default_policies()
        self._publisher = self.create_publisher(
            PoseWithCovarianceStamped, "landmark_pose", 10, qos_overriding_options=overridable
        )
        self._subscription = self.create_subscription(
            Detection3DArray, "detections_3d", self._receive, 5, qos_overriding_options=overridable
        )
        self.create_service(Survey, "survey", answering(self._survey))
        self.create_service(Trigger, "forget", answering(self._forget))
        steady_timer(self, diagnostics.PERIOD, self._summarise)
        self.get_logger().info(f"localising by the {len(self._file.landmarks)} landmarks in {self._file.path}")

    def _receive(self, message: Detection3DArray) -> None:
        self._received, self._heard = self._received + 1, time.monotonic()
        if message.header.stamp.sec < 0:
            self._fix = Fix(reason="the frames' stamps are negative; mend the camera's driver")
        else:
            self._tf.note(message.header.frame_id, seconds(message.header.stamp))
            self._room.add(message)

    def _must_wait(self, message: Detection3DArray) -> bool:
        base, header = self._values["base_frame"], message.header
        links = (base, header.frame_id), (self._values["odom_frame"], base)
        return any(self._tf.is_coming(parent, child, header.stamp) for parent, child in links)

    def _process(self, message: Detection3DArray) -> None:
        started, base, header = time.perf_counter(), self._values["base_frame"], message.header
        try:
            mount = self._tf.lookup(base, header.frame_id, header.stamp)
            sightings = self._localizer.sightings(_targets(message), mount)
        except MitdError as error:
            self._fix = Fix(reason=str(error))
            self._recent.clear()
            return
        odometry = self._tf.find(self._values["odom_frame"], base, header.stamp)
        self._fix = self._localizer.update(sightings, seconds(header.stamp), odometry)
        if self._fix.pose is not None:
            self._publisher.publish(self._on_map(header, self._fix.pose))
            self._published += 1
        self._recent.append((time.monotonic(), header, sightings))
        self._health.record({"localise": 1e3 * (time.perf_counter() - started)})

    def _on_map(self, header: Header, pose: Estimate) -> PoseWithCovarianceStamped:
        return PoseWithCovarianceStamped(
            header=Header(stamp=header.stamp, frame_id=self._values["map_frame"]),
            pose=PoseWithCovariance(pose=pose_message(pose.matrix), covariance=pose.covariance.ravel()),
        )

    def _survey(self, request: Any, response: Any) -> str:
        name, now = check_name(request.name), time.monotonic()
        if not (recent := [(header, seen) for arrival, header, seen in self._recent if now - arrival < _RECENT]):
            raise MitdError(self._silence() or self._fix.reason or "no frame has arrived yet")
        self._reload()
        header, _ = max(reversed(recent), key=lambda frame: any(sighting.name == name for sighting in frame[1]))
        frames = [SurveyFrame(seen, self._robot_in_tf(one)) for one, seen in recent if one.frame_id == header.frame_id]
        landmark, sources = survey(name, frames, self._localizer, use_tf=request.use_tf)
        record_landmark(self._file.path, landmark, replace=request.replace, add=request.add)
        self._reload()
        response.pose = self._on_map(header, landmark.estimate(self._localizer.settings))
        place = "({:.3f}, {:.3f}, {:.3f})".format(*landmark.pose[:3, 3])
        source = " and ".join(sources) or "the robot's pose in TF"
        outcome = f"recorded {name} at {place} ± {landmark.position_error:.3f} m in {self._file.path}, from {source}"
        self.get_logger().info(outcome)
        return outcome

    def _robot_in_tf(self, header: Header) -> Estimate | None:
        values = self._values
        if (pose := self._tf.find(values["map_frame"], values["base_frame"], header.stamp)) is None:
            return None
        return Estimate(pose, isotropic(values["tf_position_error"], math.radians(values["tf_angle_error_deg"])))

    def _forget(self, request: Any, response: Any) -> str:
        self._localizer.forget()
        return "every landmark is believed again"

    def _reload(self) -> None:
        if self._file.refresh():
            self._localizer.set_landmarks(self._file.landmarks)
            self.get_logger().info(f"read {len(self._file.landmarks)} landmarks from {self._file.path}")

    def _silence(self) -> str:
        if time.monotonic() - self._heard < _RECENT:
            return ""
        return f"nothing arrives on {self._subscription.topic_name}; the detector needs frames and their camera_info"

    def _summarise(self) -> None:
        self._reload()
        problems = {"file": self._file.problem, "pose": self._silence() or self._fix.reason}
        if problems["pose"]:
            problems["pose"] = f"no pose: {problems['pose']}"
        if not self._file.landmarks:
            state = "has no landmarks" if self._file.path.exists() else "does not exist"
            problems["empty"] = f"{self._file.path} {state}; type landmarks into it, or call survey"
        for name, others in self._localizer.doubted.items():
            problems[f"moved {name}"] = f"{name} is not used, since it disagreed with {' and '.join(others)}: {_CURE}"
        in_view = {sighting.name for sighting in self._recent[-1][2]} if self._recent else set()
        facts = {
            "landmarks": len(self._file.landmarks),
            "poses": self._published,
            "used": ", ".join(self._fix.used),
            "in view and not on the map": ", ".join(sorted(in_view - {one.name for one in self._file.landmarks})),
        }
        problems = {kind: problem for kind, problem in problems.items() if problem}
        self._health.summarise(self._subscription.topic_name, self._received, facts, problems)


def _targets(message: Detection3DArray) -> Iterator[tuple[str, Estimate]]:
    for result in (detection.results[0] for detection in message.detections if detection.results):
        covariance = np.reshape(result.pose.covariance, (6, 6))
        if not np.isfinite(covariance).all() or np.linalg.eigvalsh(covariance)[0] < -1e-11:
            raise MitdError(f"the covariance of {result.hypothesis.class_id} is not finite and positive")
        yield result.hypothesis.class_id, Estimate(pose_matrix(result.pose.pose), covariance)


def main() -> int:
    return spin(LocalizerNode())
