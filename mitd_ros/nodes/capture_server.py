"""The enroller's `capture` action. The camera is subscribed to only while a goal runs."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from mitd_interfaces.action import Capture as CaptureAction
from mitd_ros.enrollment.capture import MOST_FACE_VIEWS, MOST_VIEWS, Capture
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.request import Request
from mitd_ros.errors import MitdError
from mitd_ros.library.library import Library
from mitd_ros.limits import MAX_VIEWS
from mitd_ros.nodes.calibration import Calibration
from mitd_ros.nodes.feed import Feed, LiveFrame, steady_timer
from mitd_ros.nodes.lock_code import LockCode

_DEFAULT_DURATION = 30.0
_MAX_DURATION = 3600.0
_CALIBRATION_WAIT = 1.5  # seconds; without it, a wide lens would bend the template


def _options(goal: Any) -> dict[str, Any]:
    return {"width": goal.width or None, "height": goal.height or None, "replace": goal.replace, "add": goal.add}


def _region(goal: Any) -> Any:
    if any(goal.box) == bool(goal.corners):
        raise MitdError("give either a box or corners round the object, and not both")
    if len(goal.corners) not in (0, 8):
        raise MitdError(f"corners has {len(goal.corners)} numbers; give x and y of four corners")
    return np.reshape(goal.corners, (4, 2)) if goal.corners else tuple(goal.box)


class CaptureServer:
    """`announce(report, result)` puts the report in the result and returns the message."""

    def __init__(
        self,
        node: Node,
        values: Mapping[str, Any],
        library: Library,
        lock_code: LockCode,
        announce: Callable[[EnrollmentReport, Any], str],
    ) -> None:
        self._node, self._values, self._library, self._announce = node, values, library, announce
        self._lock_code, self._busy = lock_code, False
        self._server = ActionServer(
            node, CaptureAction, "capture", self._execute, cancel_callback=lambda _: CancelResponse.ACCEPT
        )

    async def _execute(self, handle: ServerGoalHandle) -> Any:
        result = CaptureAction.Result()
        await self._lock_code.wait()
        try:
            capture = await self._record(handle, self._check(handle.request))
            if handle.is_cancel_requested:
                result.message = "cancelled; nothing was enrolled"
                handle.canceled()
            else:
                result.message = self._announce(self._enroll(handle.request, capture), result)
                result.success = True
                handle.succeed()
        except MitdError as error:
            result.message = str(error)
            handle.abort()
        return result

    def _check(self, goal: Any) -> Request:
        """Refuse now what would be refused after the user has turned the object."""
        if self._busy:
            raise MitdError("another capture is running; cancel it first")
        if not 0 <= goal.duration <= _MAX_DURATION:
            raise MitdError(f"duration must be from 0 to {_MAX_DURATION:.0f} seconds, not {goal.duration}")
        _region(goal)
        if goal.add:
            self._library.check_enrolled(goal.name)
        return self._library.check(goal.name, views=MOST_FACE_VIEWS if goal.add else MOST_VIEWS, **_options(goal))

    def _enroll(self, goal: Any, capture: Capture) -> EnrollmentReport:
        """Added views stop at a target's limit; they are in order, so the first of them still join."""
        room = MAX_VIEWS - (self._library.info(goal.name).views if goal.add and goal.name in self._library else 0)
        views, regions = capture.views[:room], capture.regions[:room]
        return self._library.enroll(
            goal.name,
            views,
            regions=regions,
            camera=capture.camera,
            solid=False if goal.flat else None,
            **_options(goal),
        )

    async def _record(self, handle: ServerGoalHandle, request: Request) -> Any:
        recording = _Recording(self._node, self._values, handle, partial(self._library.check_lens, request))
        self._busy = True
        try:
            await recording.ended
        finally:
            self._busy = False
            recording.close()
        if recording.failure:
            raise MitdError(recording.failure)
        return recording.capture


class _Recording:
    """Follows one goal's box until there are enough views, time is up, the camera fails or the goal is cancelled."""

    def __init__(
        self, node: Node, values: Mapping[str, Any], handle: ServerGoalHandle, check_lens: Callable[[str], None]
    ) -> None:
        self.capture: Capture | None = None
        self.failure = ""
        self.ended = Future(executor=node.executor)
        self._node, self._handle, self._check_lens = node, handle, check_lens
        self._started, self._patience = time.monotonic(), values["stall_timeout"]
        self._feed = Feed(node, values, self._follow, colour=lambda: True)
        self._calibration = Calibration(node, self._feed, values)
        self._timer = steady_timer(node, 0.1, self._supervise)

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._feed.close()

    def _end(self, failure: str = "") -> None:
        if not self.ended.done():
            self.failure = failure
            self.ended.set_result(None)

    def _follow(self, frame: LiveFrame) -> None:
        if self.ended.done():
            return
        if self.capture is None:
            if self._calibration.is_expected and time.monotonic() - self._started < _CALIBRATION_WAIT:
                return
            try:
                camera = self._calibration.camera_for(frame.image, frame.message.header.frame_id)
                if camera is None and (problem := self._calibration.problem(needed=False)):
                    self._check_lens(problem)
                    self._node.get_logger().warning(problem)
                self.capture = Capture(frame.image, _region(goal := self._handle.request), camera, solid=not goal.flat)
                self._started = time.monotonic()
            except MitdError as error:
                return self._end(str(error))
        progress = self.capture.update(frame.image, frame.stamp)
        feedback = CaptureAction.Feedback(following=bool(progress.following), views=progress.views, hint=progress.hint)
        feedback.corners = [] if progress.corners is None else progress.corners.ravel().tolist()
        feedback.missing = [*progress.missing]
        self._handle.publish_feedback(feedback)
        if progress.full:
            self._end()

    def _supervise(self) -> None:
        elapsed = time.monotonic() - self._started
        if self._handle.is_cancel_requested:
            self._end()
        elif self.capture is not None:  # if the camera stalls now, the views so far are still worth enrolling
            if elapsed > (self._handle.request.duration or _DEFAULT_DURATION):
                self._end()
        elif elapsed > self._patience and (problems := self._feed.problems()):
            self._end(" | ".join(problems.values()))
