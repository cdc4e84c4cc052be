"""An MCAP file read from its start, without the index and the footer that a recorder writes last.

The records are those of mcap.dev/spec. The `mcap` package's stream reader will not do: it drops all of a chunk that is
cut, which may hold seconds of frames, or the whole of a short recording.
"""

import io
import struct
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import BinaryIO

import lz4.frame
import zstandard

from mitd_ros.limits import MAX_FILE_BYTES
from mitd_ros.media.recording.storage import Message, Storage, Topic, written_size

_MAGIC = b"\x89MCAP0\r\n"
_FOOTER, _SCHEMA, _CHANNEL, _MESSAGE, _CHUNK = 2, 3, 4, 5, 6
_RECORD = struct.Struct("<BQ")  # opcode, length
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, log time
_CHUNK_HEAD = struct.Struct("<16xQI")  # size and CRC of its records, uncompressed
_DAMAGE = (ValueError, KeyError, RuntimeError, struct.error, zstandard.ZstdError)  # lz4 raises RuntimeError


class ScannedMcap(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._size = written_size(path)
        for topic, received, _ in self._scan():
            self.counts[topic] += 1
            self.times.append(received)

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        return (Message(topic, received, bytes(data)) for topic, received, data in self._scan() if topic in topics)

    def _scan(self) -> Iterator[tuple[Topic, int, memoryview]]:
        schemas: dict[int, str] = {}
        topics: dict[int, Topic] = {}
        for opcode, body in self._intact_records():
            try:
                if opcode == _MESSAGE:
                    channel, received = _MESSAGE_HEAD.unpack_from(body)
                    yield topics[channel], received, memoryview(body)[_MESSAGE_HEAD.size :]
                elif opcode == _SCHEMA:
                    schemas[struct.unpack_from("<H", body)[0]] = _text(body, 2)
                elif opcode == _CHANNEL:
                    channel, schema = struct.unpack_from("<HH", body)
                    topics[channel] = Topic(_text(body, 4), schemas.get(schema, ""))
            except _DAMAGE:
                self.is_whole = False

    def _intact_records(self) -> Iterator[tuple[int, bytes]]:
        """With those of the chunks in the chunks' place."""
        with self.path.open("rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                raise ValueError("it does not start as an MCAP file does")
            for opcode, body, is_cut in _records(file, self._size):
                if opcode == _FOOTER:
                    return
                if opcode == _CHUNK:
                    yield from self._unpacked(body, is_cut)
                elif not is_cut:
                    yield opcode, body
        self.is_whole = False

    def _unpacked(self, chunk: bytes, is_cut: bool) -> Iterator[tuple[int, bytes]]:
        try:
            content = _content(chunk, is_cut)
        except _DAMAGE:
            self.is_whole = False
            return
        yield from ((opcode, body) for opcode, body, cut in _records(io.BytesIO(content), len(content)) if not cut)


def _records(stream: BinaryIO, end: int) -> Iterator[tuple[int, bytes, bool]]:
    """Each one's opcode and body, and whether `end` cuts it short."""
    while (left := end - stream.tell() - _RECORD.size) >= 0:
        opcode, length = _RECORD.unpack(stream.read(_RECORD.size))
        if not opcode or min(length, left) > MAX_FILE_BYTES:
            return
        yield opcode, stream.read(min(length, left)), length > left


def _content(chunk: bytes, is_cut: bool) -> bytes:
    """A chunk's records; of one that is cut, as far as its compressed blocks are whole."""
    size, checksum = _CHUNK_HEAD.unpack_from(chunk)
    compression = _text(chunk, _CHUNK_HEAD.size)
    content, size = chunk[_CHUNK_HEAD.size + 4 + len(compression) + 8 :], min(size, MAX_FILE_BYTES)
    if compression == "zstd":
        content = zstandard.ZstdDecompressor().stream_reader(content, read_across_frames=True).read(size)
    elif compression == "lz4":
        content = lz4.frame.LZ4FrameDecompressor().decompress(content, size)
    elif compression:
        raise ValueError(f"unknown compression {compression!r}")
    if not is_cut and (len(content) != size or checksum not in (0, zlib.crc32(content))):
        raise ValueError("a chunk fails its check")
    return content


def _text(body: bytes, start: int) -> str:
    (length,) = struct.unpack_from("<I", body, start)
    return body[start + 4 : start + 4 + length].decode()
