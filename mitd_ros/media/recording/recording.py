"""A bag's files as one stream of messages, with whatever is intact of those that were cut off or damaged."""

import shutil
import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import zstandard

from mitd_ros.errors import MitdError
from mitd_ros.limits import MAX_FILE_BYTES
from mitd_ros.media.recording.folder import bag_files
from mitd_ros.media.recording.indexed import IndexedMcap, IndexedSqlite
from mitd_ros.media.recording.mcap_scan import ScannedMcap
from mitd_ros.media.recording.sqlite_scan import ScannedSqlite
from mitd_ros.media.recording.storage import Message, Storage, Topic, written_size

_READERS: dict[str, tuple[type[Storage], type[Storage]]] = {
    ".mcap": (IndexedMcap, ScannedMcap),
    ".db3": (IndexedSqlite, ScannedSqlite),
}
_PIECE = 1 << 16


class Recording:
    """A rosbag2's folder, or one of its files. The bag's own files are never changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.faults: list[str] = []
        """What is wrong with its files, as far as they have been read."""
        self._storages: dict[Path, Storage] = {}
        files, listed = bag_files(path)
        for file in files:
            try:
                self._storages[file] = self._open(file)
            except OSError as error:
                self.faults.append(f"cannot read {file}: {error.strerror}")
            except ValueError as error:
                self.faults.append(f"{file} is damaged: {error}")
        self.counts = sum((storage.counts for storage in self._storages.values()), Counter[Topic]())
        """Of the topics that have messages."""
        if not self.counts and (self.faults or not files):
            cause = self.faults[0] if self.faults else "it has no .mcap or .db3 file"
            raise MitdError(f"the bag {path} has no message that can be read: {cause}")
        self.listed = self.counts | listed
        """The counts that the files or the metadata claim, whichever is more."""
        times = [time for storage in self._storages.values() for time in storage.times]
        self.duration = max(times, default=0) - min(times, default=0)
        """In nanoseconds."""

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        """In the order in which they were recorded."""
        for file, storage in self._storages.items():
            if any(storage.counts[topic] for topic in topics):
                yield from map(_unpacked, self._messages(file, storage, topics))

    def _open(self, file: Path) -> Storage:
        plain = self._decompressed(file) if file.suffix == ".zstd" else file
        with suppress(Exception):  # the libraries meet damage with many kinds, and the scan says what is wrong
            return _READERS[plain.suffix][0](plain)
        return self._scanned(file, plain)

    def _messages(self, file: Path, storage: Storage, topics: Collection[Topic]) -> Iterator[Message]:
        """If the index leads into damage, or to fewer messages than it counts, a scan finds the others."""
        if isinstance(storage, _READERS[storage.path.suffix][1]):
            yield from storage.messages(topics)
            return
        given: Counter[tuple[Topic, int]] = Counter()
        with suppress(Exception):
            for message in storage.messages(topics):
                given[message.topic, message.received] += 1
                yield message
        if given.total() >= sum(storage.counts[topic] for topic in topics):
            return
        for message in self._scanned(file, storage.path).messages(topics):
            given[message.topic, message.received] -= 1
            if given[message.topic, message.received] < 0:
                yield message

    def _scanned(self, file: Path, plain: Path) -> Storage:
        storage = _READERS[plain.suffix][1](plain)
        fault = f"{file} was cut off or is damaged; only its intact messages are read"
        if not storage.is_whole and fault not in self.faults:
            self.faults.append(fault)
        return storage

    def _decompressed(self, file: Path) -> Path:
        """A copy that lasts as long as this object, of as much as can be unpacked."""
        plain, left = Path(mkdtemp(prefix="mitd-"), file.stem), written_size(file)
        weakref.finalize(self, shutil.rmtree, plain.parent, ignore_errors=True)
        with file.open("rb") as source, plain.open("wb") as copy, suppress(zstandard.ZstdError):
            writer = zstandard.ZstdDecompressor().stream_writer(copy)
            for start in range(0, left, _PIECE):
                writer.write(source.read(min(_PIECE, left - start)))
        return plain


def _unpacked(message: Message) -> Message:
    """A recorder may compress each message. CDR never starts as zstd does."""
    if message.data.startswith(zstandard.FRAME_HEADER):
        with suppress(zstandard.ZstdError):  # whoever parses it then reports it
            if zstandard.frame_content_size(message.data) <= MAX_FILE_BYTES:
                return message._replace(data=zstandard.decompress(message.data, MAX_FILE_BYTES))
    return message
