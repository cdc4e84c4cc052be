"""Reading one camera from a rosbag2 (mcap or sqlite3), with no ROS."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.rosbag2 import Reader
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from mitd_ros.errors import MitdError
from mitd_ros.media.calibration import CameraInfos, is_rectified_topic, sibling_info_topic
from mitd_ros.media.encodings import decode_compressed, decode_raw
from mitd_ros.media.frame import Frame, Header, Source
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.image.bit_depth import BitDepth

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"


class BagMessage(NamedTuple):
    type_name: str
    """`IMAGE`, `COMPRESSED_IMAGE` or `CAMERA_INFO`."""
    received: int
    """The bag's time, in nanoseconds."""
    data: bytes
    """Serialized as CDR, which an rclpy publisher takes as it is."""


@cache
def typestore() -> Typestore:
    """The standard messages. Those of a camera are the same in every ROS 2 distribution."""
    return get_typestore(Stores.ROS2_JAZZY)


def storage_of(path: Path) -> str:
    """The storage of the bag at `path`: "sqlite3" or "mcap"."""
    return "sqlite3" if path.suffix == ".db3" or any(path.glob("*.db3*")) else "mcap"


def check_bag_path(path: Path, storage: str) -> None:
    """rosbags gives SQLite the path as an unescaped URI, in which these marks would name another file."""
    if storage == "sqlite3" and (mark := re.search("[#?]|%[0-9a-fA-F]{2}", str(path))):
        raise MitdError(f"an SQLite bag cannot have {mark[0]!r} in its path, as {path} has; use another name")


class Bag(Source):
    """The frames of one image topic, each with the calibration from the `camera_info` beside that topic."""

    def __init__(self, path: str | Path, topic: str | None = None, *, colour: bool = True) -> None:
        super().__init__(Path(path))
        self._colour = colour
        check_bag_path(self.path, storage_of(self.path))
        with self._opened() as reader:
            topics = {name: info for name, info in reader.topics.items() if info.msgcount}
            self.topic = self._choose({name: info.msgtype for name, info in topics.items()}, topic)
            self.type_name, self.count = str(topics[self.topic].msgtype), topics[self.topic].msgcount
            if self.count > 1 and reader.duration > 1:
                self.rate = min((self.count - 1) / reader.duration * 1e9, 1000)
        sibling = sibling_info_topic(self.topic)
        self.info_topic = sibling if sibling in topics and topics[sibling].msgtype == CAMERA_INFO else None
        self.rectified = is_rectified_topic(self.topic)

    def messages(self) -> Iterator[BagMessage]:
        """The messages of the image topic and of its `camera_info`, in the order in which they were recorded."""
        with self._opened() as reader:
            yield from _read(reader, self.topic, self.info_topic)

    def _frames(self) -> Iterator[Frame]:
        depth, index = BitDepth(), -1
        with self._opened() as reader:
            infos = CameraInfos(self.topic, rectified=self.rectified)
            infos.preview(self._infos(_read(reader, self.info_topic) if self.info_topic else ()))
            for message in _read(reader, self.topic, self.info_topic):
                if message.type_name == CAMERA_INFO:
                    for info in self._infos([message]):
                        infos.add(*info)
                    continue
                index += 1
                try:
                    yield self._frame(message, f"{self.path}#{index}", infos, depth)
                except (MitdError, SerdeError) as error:
                    self.problems.append(f"{self.path}#{index} was skipped: {error}")

    def _frame(self, message: BagMessage, label: str, infos: CameraInfos, depth: BitDepth) -> Frame:
        fields: Any = typestore().deserialize_cdr(message.data, message.type_name)
        if message.type_name == IMAGE:
            geometry = fields.width, fields.height, fields.step
            decode = partial(decode_raw, fields.data, *geometry, fields.encoding, fields.is_bigendian, depth=depth)
        else:
            decode = partial(decode_compressed, fields.data, fields.format, depth=depth)
        image, time = decode(colour=self._colour), fields.header.stamp
        header = Header(fields.header.frame_id, time.sec * 10**9 + time.nanosec, message.received)
        stamp = (header.stamp or header.received) / 1e9  # some drivers leave the stamp at zero
        redecode = None if self._colour else partial(decode, colour=True)
        return Frame(image, stamp, label, self._camera(infos, header, image.shape), header, redecode)

    def _infos(self, messages: Iterable[BagMessage]) -> Iterator[tuple[Any, float]]:
        for message in messages:
            try:
                yield typestore().deserialize_cdr(message.data, CAMERA_INFO), message.received / 1e9
            except SerdeError as error:
                self._refuse_info(error)

    def _camera(self, infos: CameraInfos, header: Header, shape: tuple[int, ...]) -> Camera | None:
        try:
            return infos.camera_for(header.frame_id, shape, header.received / 1e9)
        except MitdError as error:
            self._refuse_info(error)
            return None

    def _refuse_info(self, error: Exception) -> None:
        cure = "A calibration file can take its place"
        if (problem := f"{self.path}: {self.info_topic} cannot be used: {error}. {cure}") not in self.problems:
            self.problems.append(problem)

    def _choose(self, types: dict[str, str | None], topic: str | None) -> str:
        images = [name for name, kind in types.items() if kind in (IMAGE, COMPRESSED_IMAGE)]
        images = [name for name in images if not name.endswith("/compressedDepth")]
        if not images:
            raise MitdError(f"{self.path} has no image topic with frames; its topics: {', '.join(types) or 'none'}")
        if not topic:
            if len(images) == 1:
                return images[0]
            raise MitdError(f"{self.path} has several image topics; choose one as the topic: {', '.join(images)}")
        for name in (topic, f"/{topic}", f"/{topic.strip('/')}/compressed"):
            if name in images:
                return name
        raise MitdError(f"{self.path} has no frames on {topic}; its image topics: {', '.join(images)}")

    @contextmanager
    def _opened(self) -> Iterator[Reader]:
        if self.path.is_dir() and not (self.path / "metadata.yaml").exists():
            cure = "name one .mcap or .db3 file in it, or run `ros2 bag reindex`"
            raise MitdError(f"the bag {self.path} has no metadata.yaml; {cure}")
        try:
            with Reader(self.path) as reader:
                yield reader
        except MitdError:
            raise
        except Exception as error:  # SQLite, zstd and the MCAP parser each raise their own kinds
            raise MitdError(f"cannot read the bag {self.path}, which may be damaged or unfinished: {error}") from error


def _read(reader: Reader, *topics: str | None) -> Iterator[BagMessage]:
    connections = [connection for connection in reader.connections if connection.topic in topics]
    for connection, received, data in reader.messages(connections):
        yield BagMessage(connection.msgtype, received, bytes(data))
