"""The `enroller` node: the library's services. No request names a path."""

from functools import partial
from typing import Any

from rclpy.node import Node

from mitd_interfaces.msg import Target
from mitd_interfaces.srv import Enroll, ListTargets, RemoveTarget
from mitd_ros import limits
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.library.library import Library
from mitd_ros.nodes import calibration, enroll_requests, feed
from mitd_ros.nodes.capture_server import CaptureServer
from mitd_ros.nodes.interfaces import answering, report_message
from mitd_ros.nodes.library_server import LibraryServer
from mitd_ros.nodes.lock_code import LockCode
from mitd_ros.nodes.parameters import LIBRARY, declare
from mitd_ros.nodes.run import interruptible, spin
from mitd_ros.tracking.tracker import Tracker

OPTIONS = {**LIBRARY, **feed.OPTIONS, **calibration.OPTIONS}


class EnrollerNode(Node):
    def __init__(self) -> None:
        super().__init__("enroller")
        self._values = values = declare(self, OPTIONS)
        self._library = Library(values["library"] or None)
        interruptible(partial(Tracker, self._library))  # compiles now, and not during a request
        self._lock_code = LockCode(self)
        self._capture = CaptureServer(self, values, self._library, self._lock_code, self._announce)
        self.create_service(Enroll, "enroll", answering(self._enroll))
        self.create_service(RemoveTarget, "remove_target", answering(self._remove))
        self.create_service(ListTargets, "list_targets", answering(self._list))
        self._mirrors = LibraryServer(self, self._library.folder)
        self.get_logger().info(f"serving the library {self._library.folder}")

    def destroy_node(self) -> None:
        self._mirrors.close()
        self._lock_code.close()
        super().destroy_node()

    def _enroll(self, request: Any, response: Any) -> str:
        report = enroll_requests.enroll(self._library, request, off_centre=self._values["off_centre"])
        return self._announce(report, response)

    def _announce(self, report: EnrollmentReport, response: Any) -> str:
        """Put the report in the answer to a request or a goal."""
        response.report = report_message(report)
        self.get_logger().info(f"enrolled {report.name}: {report.grade} ({report.reason})")
        return str(report)

    def _remove(self, request: Any, response: Any) -> str:
        self._library.remove(request.name)
        self.get_logger().info(f"removed {request.name}")
        return f"removed {request.name}"

    def _list(self, request: Any, response: Any) -> str:
        for info in self._library.targets():
            target = Target(name=info.name, views=info.views, features=info.features)
            target.width, target.height = float(info.width or 0), float(info.height or 0)
            target.report = report_message(info.listed_report)
            response.targets.append(target)
        response.problems = list(self._library.problems)
        remark = "; too many to name their look-alikes" if len(response.targets) > limits.MAX_COMPARED_TARGETS else ""
        return f"{len(response.targets)} targets in {self._library.folder}{remark}"


def main() -> int:
    return spin(EnrollerNode())
