"""The pose of one target as a PoseStamped, which is what Nav2's docking server steers by."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from mitd_ros.errors import MitdError
from mitd_ros.localization.copy_chooser import CopyChooser
from mitd_ros.localization.estimate import widest
from mitd_ros.names import check_name
from mitd_ros.nodes.parameters import Option
from mitd_ros.nodes.poses import pose_message
from mitd_ros.recognition.detection import Detection
from mitd_ros.recognition.model import ObjectModel

OPTIONS = {
    "pose_target": Option("", "The target whose pose goes to target_pose. Empty: the locked one.", live=True),
    "publish_pose": Option(True, "Publish target_pose. The service toggle_pose switches this.", live=True),
}
_WIDEST_TURN = math.radians(10)  # the message has no covariance, so a pose that leaves more open is withheld


def offer_toggle(node: Node, values: Mapping[str, Any]) -> None:
    """Nav2 calls one and the same Trigger to start a detector and to stop it, and gives up unless both succeed."""

    def toggle(request: Any, response: Any) -> Any:
        node.set_parameters([Parameter("publish_pose", value=not values["publish_pose"])])
        response.success, response.message = True, f"target_pose is {'on' if values['publish_pose'] else 'off'}"
        node.get_logger().info(response.message)
        return response

    node.create_service(Trigger, "toggle_pose", toggle)


class TargetPose:
    """Chooses among copies anew for another target, when it is switched on, and when the topic finds a subscriber."""

    def __init__(self, values: Mapping[str, Any], wanted: Callable[[], bool], publish: Callable[[Any], None]) -> None:
        self._values, self._wanted, self._publish = values, wanted, publish
        self._name: str | None = None
        self._followed: str | None = None
        self._chooser, self._withheld = CopyChooser(), ""

    @property
    def is_on(self) -> bool:
        return bool(self._values["publish_pose"])

    @property
    def chosen(self) -> str:
        """The parameter, as the library would spell it."""
        with suppress(MitdError):
            return check_name(self._values["pose_target"])
        return str(self._values["pose_target"])

    def restart(self) -> None:
        self._name = None

    def update(
        self, header: Header, stamp: float, detections: Sequence[Detection], locked: str | None
    ) -> Detection | None:
        """Return the copy to steer by, which a lock's bearing shares. Without one, it is the copy known longest."""
        name = (self.chosen or locked) if self.is_on and self._wanted() else None
        followed = locked or name
        if followed != self._followed or name not in (None, self._name):
            self._chooser = CopyChooser()
        self._name, self._followed, self._withheld = name, followed, ""
        copies = {one.track_id: one for one in detections if one.name == followed and one.track_id is not None}
        poses = {track_id: one.pose for track_id, one in copies.items() if one.pose is not None}
        track_id = self._chooser.choose(poses, stamp)
        if poses and name == followed:
            self._offer(header, None if track_id is None else copies[track_id])
        return copies[min(copies) if track_id is None else track_id] if copies else None

    def _offer(self, header: Header, copy: Detection | None) -> None:
        if copy is None or copy.pose is None:
            self._withheld = f"the chosen copy of {self._name} is hidden; call toggle_pose twice to take another"
        elif copy.covariance is not None and widest(copy.covariance)[1] > _WIDEST_TURN:
            self._withheld = f"the view leaves open which way {self._name} faces; come nearer, or use a larger target"
        elif header.frame_id:
            self._publish(PoseStamped(header=header, pose=pose_message(copy.pose)))

    def problems(self, models: Mapping[str, ObjectModel], locked: str | None) -> dict[str, str]:
        name, reason = self.chosen or self._name, self._withheld if self.is_on else ""
        if self.chosen and self.chosen not in models:
            reason = f"pose_target is {name!r}, which is not enrolled"
        elif self.chosen and locked not in (None, name):
            reason = f"pose_target is {name}, but the detector is locked on {locked}; call unlock"
        elif name and (model := models.get(name)) and model.extent is None:
            reason = f"{name} has no size; enrol it with its width"
        return {"target_pose": f"no target_pose: {reason}"} if reason else {}
