"""Reading one camera from a rosbag2 (mcap or sqlite3), with no ROS."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from mitd_ros.errors import MitdError
from mitd_ros.media.calibration import CameraInfos, is_rectified_topic, sibling_info_topic
from mitd_ros.media.encodings import decode_compressed, decode_raw
from mitd_ros.media.frame import Frame, Header, Source
from mitd_ros.media.info_topics import matching_info_topics
from mitd_ros.media.recording.recording import Recording
from mitd_ros.media.recording.storage import Message, Topic
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.image.bit_depth import BitDepth

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_TRIES = 10  # messages of a topic, to find one that is not malformed


@cache
def typestore() -> Typestore:
    """The standard messages. Those of a camera are the same in every ROS 2 distribution."""
    return get_typestore(Stores.ROS2_JAZZY)


def storage_of(path: Path) -> str:
    """The storage of the bag at `path`: "sqlite3" or "mcap"."""
    return "sqlite3" if path.suffix == ".db3" or any(path.glob("*.db3*")) else "mcap"


class Bag(Source):
    """The frames of one image topic, each with the calibration from `info_topic`.

    That is by default the `camera_info` beside the image topic, or else the only one that can be this camera's.
    """

    def __init__(
        self, path: str | Path, topic: str | None = None, *, info_topic: str | None = None, colour: bool = True
    ) -> None:
        super().__init__(Path(path))
        self._colour, self._recording = colour, Recording(self.path)
        self._images = self._choose(topic)
        self.topic, self.type_name = self._images
        self.count = self._recording.counts[self._images]
        if self.count > 1 and self._recording.duration:
            self.rate = min((self.count - 1) / self._recording.duration * 1e9, 1000)
        self.info_topics = [each.name for each in self._topics(CAMERA_INFO)]
        """All that it has, of any camera."""
        self.info_topic = self._named_info(info_topic) if info_topic else self._found_info()
        self._infos = [Topic(self.info_topic, CAMERA_INFO)] if self.info_topic else []
        self.rectified = is_rectified_topic(self.topic)

    def messages(self) -> Iterator[Message]:
        """The messages of the image topic and of its `camera_info`, in the order in which they were recorded."""
        self.problems, known, frames = list(self._recording.faults), len(self._recording.faults), 0
        if self.info_topics and not (self.info_topic or self.camera):
            cure = f"if one is, name it as the info topic: {', '.join(self.info_topics)}"
            self.problems.append(f"{self.path}: no camera_info is clearly that of {self.topic}; {cure}")
        for message in self._recording.messages([self._images, *self._infos]):
            frames += message.topic == self._images
            yield message
        self.problems[:0] = self._recording.faults[known:]
        if frames < (listed := self._recording.listed[self._images]):
            self.problems.insert(0, f"{self.path} gave only {frames} of the {listed} frames that it lists")

    def _frames(self) -> Iterator[Frame]:
        depth, index = BitDepth(), -1
        infos = CameraInfos(self.topic, rectified=self.rectified)
        infos.preview(self._decoded_infos(self._recording.messages(self._infos)))
        for message in self.messages():
            if message.topic != self._images:
                for info in self._decoded_infos([message]):
                    infos.add(*info)
                continue
            index += 1
            try:
                yield self._frame(message, f"{self.path}#{index}", infos, depth)
            except MitdError as error:
                self.problems.append(f"{self.path}#{index} was skipped: {error}")

    def _frame(self, message: Message, label: str, infos: CameraInfos, depth: BitDepth) -> Frame:
        fields = _fields(message)
        if self.type_name == IMAGE:
            geometry = fields.width, fields.height, fields.step
            decode = partial(decode_raw, fields.data, *geometry, fields.encoding, fields.is_bigendian, depth=depth)
        else:
            decode = partial(decode_compressed, fields.data, fields.format, depth=depth)
        image, time = decode(colour=self._colour), fields.header.stamp
        header = Header(fields.header.frame_id, time.sec * 10**9 + time.nanosec, message.received)
        stamp = (header.stamp or header.received) / 1e9  # some drivers leave the stamp at zero
        redecode = None if self._colour else partial(decode, colour=True)
        camera, refusal = self._calibration(infos, header, image.shape)
        return Frame(image, stamp, label, camera, header, redecode, refusal)

    def _decoded_infos(self, messages: Iterable[Message]) -> Iterator[tuple[Any, float]]:
        for message in () if self.camera else messages:
            try:
                yield _fields(message), message.received / 1e9
            except MitdError as error:
                self._refuse_info(error)

    def _calibration(self, infos: CameraInfos, header: Header, shape: tuple[int, ...]) -> tuple[Camera | None, str]:
        """Or the refusal. A driver's zeros are no calibration, and so none is refused."""
        try:
            return infos.camera_for(header.frame_id, shape, header.received / 1e9), ""
        except MitdError as error:
            problem = self._refuse_info(error)
            return None, problem if infos.is_calibrated else ""

    def _refuse_info(self, error: Exception) -> str:
        cure = "A calibration file can take its place; a bag's settings are keys in that file"
        if (problem := f"{self.path}: {self.info_topic} cannot be used: {error}. {cure}") not in self.problems:
            self.problems.append(problem)
        return problem

    def _choose(self, topic: str | None) -> Topic:
        images = {each.name: each for each in self._topics(IMAGE, COMPRESSED_IMAGE) if not self._holds_depth(each)}
        if not images:
            names = ", ".join(sorted({each.name for each in self._recording.counts}))
            raise MitdError(f"{self.path} has no image topic with frames; its topics: {names or 'none'}")
        if not topic:
            if len(images) == 1:
                return next(iter(images.values()))
            raise MitdError(f"{self.path} has several image topics; choose one as the topic: {', '.join(images)}")
        for name in (topic, f"/{topic}", f"/{topic.strip('/')}/compressed"):
            if name in images:
                return images[name]
        raise MitdError(f"{self.path} has no frames on {topic}; its image topics: {', '.join(images)}")

    def _holds_depth(self, topic: Topic) -> bool:
        first = self._first(topic) if topic.type_name == COMPRESSED_IMAGE else None
        return first is not None and "compressedDepth" in first.format

    def _named_info(self, topic: str) -> str:
        for name in (topic, f"/{topic}"):
            if name in self.info_topics:
                return name
        choices = ", ".join(self.info_topics) or "none"
        raise MitdError(f"{self.path} has no camera_info on {topic}; its camera_info topics: {choices}")

    def _found_info(self) -> str | None:
        if (sibling := sibling_info_topic(self.topic)) in self.info_topics:
            return sibling
        infos = {each.name: first for each in self._topics(CAMERA_INFO) if (first := self._first(each))}
        if not infos or not (frame := self._first(self._images)):
            return None
        cameras = [each.name for each in self._topics(IMAGE, COMPRESSED_IMAGE)]
        matches = matching_info_topics(self.topic, frame, infos, cameras)
        return matches[0] if len(matches) == 1 else None

    def _topics(self, *types: str) -> list[Topic]:
        """By name. Of two types on one topic, the more frequent comes last."""
        counts = self._recording.counts
        return sorted((each for each in counts if each.type_name in types), key=lambda t: (t.name, counts[t]))

    def _first(self, topic: Topic) -> Any:
        for message in islice(self._recording.messages([topic]), _TRIES):
            with suppress(MitdError):
                return _fields(message)
        return None


def _fields(message: Message) -> Any:
    try:
        return typestore().deserialize_cdr(message.data, message.topic.type_name)
    except MemoryError:
        raise
    except Exception as error:  # which kind depends on where the bytes go wrong, and on the release of rosbags
        raise MitdError(f"it is not a valid {message.topic.type_name} ({error})") from error
