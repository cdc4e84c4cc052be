"""What the detector does while it is active: from frames to messages."""

import time
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node

from mitd_ros.errors import MitdError
from mitd_ros.library.library import Library
from mitd_ros.media.drawing import annotate
from mitd_ros.names import check_name
from mitd_ros.nodes import diagnostics, standard_messages
from mitd_ros.nodes.calibration import Calibration
from mitd_ros.nodes.clicks import Clicks
from mitd_ros.nodes.feed import Feed, LiveFrame, steady_timer
from mitd_ros.nodes.images import decode, image_message, seconds
from mitd_ros.nodes.lock_code import LockCode
from mitd_ros.nodes.outputs import HAS_INTERFACES, Outputs
from mitd_ros.nodes.parameters import SETTINGS
from mitd_ros.nodes.recent import Recent, RecentFrames
from mitd_ros.nodes.run import NO_INTERFACES
from mitd_ros.nodes.tf_frames import FrameNames
from mitd_ros.nodes.watcher import LibraryWatcher
from mitd_ros.recognition.detector import Detector
from mitd_ros.recognition.frame import InColour
from mitd_ros.settings import Settings
from mitd_ros.tracking.tracker import Tracker
from mitd_ros.vision.image.bit_depth import BitDepth

_CATCH_UP = 30  # frames through which a box is followed from its own to the newest


def _in_colour(frame: LiveFrame, depth: BitDepth) -> InColour:
    """Decodes at most once."""
    return cache(lambda: frame.image if frame.is_in_colour else decode(frame.message, colour=True, depth=depth))


class Engines:
    """A library with both ways of looking for its targets, loaded and compiled."""

    def __init__(self, node: Node, values: Mapping[str, Any]) -> None:
        self.library = Library(values["library"] or None)
        self.detector, self.tracker = Detector(self.library), Tracker(self.library)
        self.apply(values)
        self.lock_code = LockCode(node)

    def apply(self, values: Mapping[str, Any]) -> None:
        self.detector.settings = self.tracker.settings = Settings(**{name: values[name] for name in SETTINGS})

    def unlock(self) -> str:
        name = self.tracker.locked
        self.tracker.unlock()
        return "was not locked" if name is None else f"unlocked from {name}"


class Session:
    """Owns every subscription, timer and thread of the detector, so that after `close` it uses no CPU."""

    def __init__(
        self, node: Node, values: Mapping[str, Any], engines: Engines, outputs: Outputs, health: diagnostics.Diagnostics
    ) -> None:
        self._node, self._values, self._engines, self._outputs, self._health = node, values, engines, outputs, health
        self._recent = RecentFrames()
        self._frames = FrameNames(values["frame_prefix"] or node.get_fully_qualified_name())
        self._unnamed = False
        self._feed = Feed(node, values, self._process, colour=lambda: engines.tracker.has_box)
        self._calibration = Calibration(node, self._feed, values)
        self._watcher = LibraryWatcher(engines.library, node, values["mirror"])
        self._timer = steady_timer(node, diagnostics.PERIOD, self._summarise)
        self._clicks = Clicks(node, self._lock_clicked, self.unlock) if values["click_to_lock"] else None
        engines.tracker.reset()
        health.restart()
        topic, folder = self._feed.subscription.topic, engines.library.folder
        node.get_logger().info(f"looking on {topic} for the {self._watcher.targets} targets in {folder}")

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._watcher.close()
        self._feed.close()
        if self._clicks:
            self._clicks.close()

    def frames_since(self, stamp: Time) -> list[Recent]:
        return self._recent.since(stamp)

    def lock(self, request: Any, earlier: Sequence[Recent] = ()) -> str:
        """`earlier` is what `frames_since` gave when a request for a box came, if that has had to wait."""
        if request.box and len(request.box) != 4:
            raise MitdError(f"a box is x, y, width and height, not {len(request.box)} numbers")
        if request.box:
            frames = [*earlier, *self._recent.after(earlier[-1][1])] if earlier else self.frames_since(request.stamp)
            return self._lock_box(request.box, request.name or "box", frames)
        if not request.name:
            raise MitdError("give the name of a target, or a box")
        tracker, library = self._engines.tracker, self._engines.library
        if request.name in library and check_name(request.name) not in library.catalogue.models:
            library.refresh()  # it was enrolled a moment ago
        tracker.lock(request.name)
        return self._announced(f"locked on {tracker.locked}")

    def unlock(self) -> None:
        self._node.get_logger().info(self._engines.unlock())

    def _lock_clicked(self, box: Sequence[float]) -> None:
        if not self._engines.lock_code.is_ready:
            raise MitdError("the box lock is being compiled, as it is once after an install; try again in a moment")
        self._lock_box(box, "box", self.frames_since(Time()))

    def _lock_box(self, box: Sequence[float], name: str, frames: Sequence[Recent]) -> str:
        tracker, ((message, _), *later) = self._engines.tracker, frames
        in_colour = partial(decode, colour=True, depth=self._feed.depth)
        image, camera_for = in_colour(message), partial(self._calibration.camera_for, frame_id=message.header.frame_id)
        tracker.lock_box(image, tuple(box), name, camera_for(image))
        images = ((in_colour(message), stamp) for message, stamp in later[:: len(later) // _CATCH_UP + 1])
        tracker.catch_up((image, stamp, camera_for(image)) for image, stamp in images)
        gives = "a bearing" if camera_for(image) else "no bearing without camera_info,"
        return self._announced(f"locked on the box as {tracker.locked!r}, which gives {gives} and no pose")

    def _announced(self, outcome: str) -> str:
        self._node.get_logger().info(f"{outcome}; nothing else is reported until unlock")
        return outcome

    def _process(self, frame: LiveFrame) -> None:
        header, outputs, engines = frame.message.header, self._outputs, self._engines
        if outputs.is_resting:
            return self._recent.add(frame.message, frame.stamp)
        decoded, camera = time.perf_counter(), self._calibration.camera_for(frame.image, header.frame_id)
        is_following = self._values["tracking"] or engines.tracker.locked or outputs.target_pose.chosen
        tracker = engines.tracker if is_following else None
        colour = _in_colour(frame, self._feed.depth)
        if tracker is None:
            detections, timings = engines.detector.detect(frame.image, camera, colour=colour), engines.detector.timings
        else:
            detections = tracker.update(frame.image, frame.stamp, camera, colour=colour, skipped=frame.skipped)
            timings = tracker.timings
        flat = standard_messages.detections_2d(header, detections)
        outputs.publish("detections", flat)
        total = time.perf_counter() - frame.taken
        latency = self._node.get_clock().now().nanoseconds * 1e-9 - seconds(header.stamp)

        outputs.publish_steering(header, frame.stamp, detections, engines.tracker.locked)
        frames = self._frames.assign(detections, tracker.ids if tracker else ())
        self._unnamed = any(frames) and not header.frame_id
        if self._unnamed or not self._values["publish_tf"]:
            frames = [""] * len(frames)
        if camera is not None:
            outputs.publish_poses(flat, detections, frames)
        milliseconds = {"decode": 1e3 * (decoded - frame.taken), **timings, "total": 1e3 * total}
        outputs.publish_observations(header, detections, frames, milliseconds, tracker)
        if outputs.wanted("debug_image"):
            picture = annotate(colour(), detections, camera)
            if self._clicks:
                self._clicks.draw(picture)
            outputs.publish("debug_image", image_message(picture, header))
        self._health.record({"latency": 1e3 * latency, **milliseconds})
        self._recent.add(frame.message, frame.stamp)

    def _summarise(self) -> None:
        subscription = self._feed.subscription
        facts = {
            "frames skipped": subscription.skipped,
            "frames lost": subscription.lost,
            "frames malformed": self._feed.malformed,
            "reliability": subscription.reliability,
            "targets": self._watcher.targets,
            "locked": self._engines.tracker.locked or "",
        }
        self._health.summarise(subscription.topic, subscription.received, facts, self._problems())

    def _problems(self) -> dict[str, str]:
        problems, locked = self._feed.problems() | self._watcher.problems(), bool(self._engines.tracker.locked)
        if not self._watcher.targets and not locked:
            cure = "enrol a target (mitd enroll, or the enroll service), or set library to the folder that has them"
            problems["empty"] = f"the library {self._engines.library.folder} is empty; {cure}"
        if self._engines.tracker.is_lock_orphaned:
            problems["lock"] = f"locked on {self._engines.tracker.locked}, which is no longer enrolled; call unlock"
        elif self._engines.tracker.is_lock_lost and self._health.processed and not self._outputs.is_resting:
            problems["lost"] = f"locked on {self._engines.tracker.locked}, which is lost; it is being looked for"
        if self._health.processed and (problem := self._calibration.problem(needed=locked or self._watcher.has_sizes)):
            problems["camera_info"] = problem
        models = self._engines.library.catalogue.models
        problems |= self._outputs.target_pose.problems(models, self._engines.tracker.locked)
        if self._unnamed:
            problems["frame_id"] = "no TF: the frames have an empty header.frame_id; set one in the camera's driver"
        if not HAS_INTERFACES:
            problems["interfaces"] = f"no observations or lock: {NO_INTERFACES}"
        return problems
