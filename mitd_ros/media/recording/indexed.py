"""Files that were closed properly, read through their indexes."""

import sqlite3
import struct
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path

from rosbags.rosbag2 import Reader

from mitd_ros.media.recording.storage import Message, Storage, Topic


class IndexedMcap(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with Reader(path) as reader:
            for connection in reader.connections:
                self.counts[Topic(connection.topic, connection.msgtype)] += connection.msgcount
            self.times = [reader.start_time, reader.end_time - 1] if reader.message_count else []
        if not self.counts.total():
            raise ValueError("its index lists nothing")  # MCAP does not require that it does

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        with Reader(self.path) as reader:
            wanted = [each for each in reader.connections if (each.topic, each.msgtype) in topics]
            for connection, received, data in reader.messages(wanted) if wanted else ():
                yield Message(Topic(connection.topic, connection.msgtype), received, bytes(data))


class IndexedSqlite(Storage):
    """Not through rosbags, which passes over the write-ahead log where an interrupted recorder left its last frames."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        log = path.with_name(path.name + "-wal")
        has_log = log.exists() and log.stat().st_size > 0
        self._uri = path.absolute().as_uri() + ("?mode=ro" if has_log else "?immutable=1")
        if not has_log and path.stat().st_size != _committed_size(path):
            raise ValueError("it ends in the middle of a transaction")
        with closing(sqlite3.connect(self._uri, uri=True)) as database:
            self._topics = {key: Topic(*rest) for key, *rest in database.execute("SELECT id, name, type FROM topics")}
            census = "SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages GROUP BY topic_id"
            for key, count, first, last in database.execute(census):
                self.counts[self._topics[key]] += count
                self.times += first, last

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        keys = ",".join(str(int(key)) for key, topic in self._topics.items() if topic in topics)
        query = f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({keys}) ORDER BY timestamp, id"
        with closing(sqlite3.connect(self._uri, uri=True, check_same_thread=False)) as database:
            for key, received, data in database.execute(query):
                yield Message(self._topics[key], received, data)


def _committed_size(path: Path) -> int:
    with path.open("rb") as file:
        page_size, pages = struct.unpack(">16xH10xI", file.read(32))
    return int(pages * (1 << 16 if page_size == 1 else page_size))
