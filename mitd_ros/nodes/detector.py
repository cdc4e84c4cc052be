"""The `detector` node: its parameters, its lifecycle and its services."""

import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from mitd_ros.errors import MitdError
from mitd_ros.nodes import calibration, clicks, docking, feed
from mitd_ros.nodes.diagnostics import Diagnostics
from mitd_ros.nodes.outputs import HAS_INTERFACES, Outputs
from mitd_ros.nodes.parameters import LIBRARY, SETTINGS, Option, declare
from mitd_ros.nodes.recent import Recent
from mitd_ros.nodes.run import interruptible, spin
from mitd_ros.nodes.session import Engines, Session

if HAS_INTERFACES:
    from mitd_interfaces.srv import Lock
    from mitd_ros.nodes.interfaces import answering

OPTIONS = {
    **LIBRARY,
    "mirror": Option("", "Namespace of an enroller whose library is copied into this one, such as /base. Empty: none."),
    **feed.OPTIONS,
    **calibration.OPTIONS,
    "autostart": Option(True, "Configure and activate at the start. Turn it off under a lifecycle manager."),
    "tracking": Option(True, "Follow targets from frame to frame. Off, each frame is searched anew.", live=True),
    **SETTINGS,
    "publish_tf": Option(True, "Publish a TF frame for each pose.", live=True),
    "frame_prefix": Option("", "What the TF frames' names start with. Empty: this node's namespace and name."),
    **clicks.OPTIONS,
    **docking.OPTIONS,
}
_SUCCESS = TransitionCallbackReturn.SUCCESS


class DetectorNode(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("detector")
        self.values = declare(self, OPTIONS)
        self._health = Diagnostics(self)
        self._engines: Engines | None = None
        self._outputs: Outputs | None = None
        self._session: Session | None = None
        self.add_post_set_parameters_callback(self._retune)
        self._refuse_impossible_transitions()
        docking.offer_toggle(self, self.values)
        if HAS_INTERFACES:
            self.create_service(Lock, "lock", self._answer_lock, callback_group=MutuallyExclusiveCallbackGroup())
            self.create_service(Trigger, "unlock", answering(self._unlock))

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._load)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._start)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._session is not None:
            self._session.close()
            self._session = None
            self._health.publish(DiagnosticStatus.OK, "inactive")
        return _SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        if self._outputs is not None:
            self._outputs.close()
        if self._engines is not None:
            self._engines.lock_code.close()
        self._engines = self._outputs = None
        return _SUCCESS

    on_shutdown = on_error = on_cleanup

    def destroy_node(self) -> None:
        if self._engines is not None:
            self._engines.lock_code.close()
        super().destroy_node()

    def _load(self) -> None:
        self.get_logger().info("loading the library; the first start after an install also compiles")
        self._engines, self._outputs = interruptible(partial(Engines, self, self.values)), Outputs(self, self.values)

    def _start(self) -> None:
        assert self._engines is not None and self._outputs is not None
        self._session = Session(self, self.values, self._engines, self._outputs, self._health)

    def _attempt(self, transition: Callable[[], None]) -> TransitionCallbackReturn:
        """rclpy would swallow the reason for a failed transition."""
        try:
            transition()
        except Exception as error:
            if not self.context.ok():
                raise
            self.get_logger().error(str(error) if isinstance(error, MitdError) else traceback.format_exc())
            self._health.publish(DiagnosticStatus.ERROR, str(error))
            return TransitionCallbackReturn.FAILURE
        return _SUCCESS

    def _refuse_impossible_transitions(self) -> None:
        """In rclpy, a request such as `configure` while active would end the process."""
        change_state = self._service_change_state.callback

        def guarded(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except rclpy_implementation.RCLError:
                return response

        self._service_change_state.callback = guarded

    def _retune(self, parameters: list[Parameter]) -> None:
        if self._engines is not None:
            changes = {parameter.name: parameter.value for parameter in parameters}
            self._engines.apply(self.values | changes)
        if self._outputs is not None and any(parameter.name in docking.OPTIONS for parameter in parameters):
            self._outputs.target_pose.restart()

    async def _answer_lock(self, request: Any, response: Any) -> Any:
        """Just after an install, a box waits for its code. The frames go on."""
        earlier: list[Recent] = []
        if request.box and self._session and self._engines and not self._engines.lock_code.is_ready:
            with suppress(MitdError):  # such a request is refused at once
                earlier = self._session.frames_since(request.stamp)
                await self._engines.lock_code.wait()
        return answering(partial(self._lock, earlier))(request, response)

    def _lock(self, earlier: list[Recent], request: Any, response: Any) -> str:
        if self._session is None:
            raise MitdError("the detector is not active")
        return self._session.lock(request, earlier)

    def _unlock(self, request: Any, response: Any) -> str:
        outcome = self._engines.unlock() if self._engines else "was not locked"
        self.get_logger().info(outcome)
        return outcome


def main() -> int:
    sys.setswitchinterval(0.0002)  # the longest that the library's thread may hold up a step of a frame
    node = DetectorNode()
    if node.values["autostart"] and not (node.trigger_configure() == _SUCCESS and node.trigger_activate() == _SUCCESS):
        return 1
    return spin(node)
