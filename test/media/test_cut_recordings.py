"""A recording that a power loss cut off gives its intact frames, and none that is not."""

import os
import shutil
import sqlite3
import struct
import zlib
from contextlib import closing

import lz4.frame
import numpy as np
import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from mitd_ros import MitdError
from mitd_ros.media.bag_writer import message
from mitd_ros.media.bags import IMAGE, typestore
from mitd_ros.media.sources import open_source

# Noise, so that a share of the file holds that share of the frames, compressed or not. They fill two chunks.
IMAGES = np.random.default_rng(0).integers(1, 256, (40, 150, 200), np.uint8)
KINDS = ["MCAP NONE", "MCAP STORAGE", "MCAP LZ4", "MCAP MESSAGE", "MCAP FILE"]
KINDS += ["SQLITE3 NONE", "SQLITE3 MESSAGE", "SQLITE3 FILE"]


def serialized(image):
    header = message("std_msgs/Header", message("builtin_interfaces/Time", 0, 0), "eye")
    content = message(IMAGE, header, *image.shape, "mono8", 0, image.shape[1], image.ravel())
    return bytes(typestore().serialize_cdr(content, IMAGE))


def record(folder, kind="MCAP NONE", images=IMAGES, start=0):
    """Return the file that holds the messages."""
    storage, mode = kind.split()
    writer = Writer(folder, version=9, storage_plugin=StoragePlugin[storage])
    if mode not in ("NONE", "LZ4"):
        writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/image", IMAGE, typestore=typestore())
        for index, image in enumerate(images, start):
            writer.write(connection, 10**18 + index * 10**8, serialized(image))
    (file,) = folder.glob(f"{folder.name}.*")
    if mode == "LZ4":
        file.write_bytes(with_lz4_chunks(file.read_bytes()))
    return file


def records(data):
    start = 8
    while start < len(data) - 8:
        opcode, length = struct.unpack_from("<BQ", data, start)
        yield opcode, start + 9, data[start + 9 : start + 9 + length]
        start += 9 + length


def with_lz4_chunks(data):
    """With checksums and no index. rosbags cannot write such a file."""
    parts = [data[:8]]
    for opcode, _, body in records(data):
        if opcode == 6:
            packed = lz4.frame.compress(body[40:])
            body = body[:24] + struct.pack("<II3sQ", zlib.crc32(body[40:]), 3, b"lz4", len(packed)) + packed
        if opcode in (1, 2, 6):
            parts.append(struct.pack("<BQ", opcode, len(body)) + (bytes(20) if opcode == 2 else body))
    return b"".join([*parts, data[:8]])


def read(path, images=IMAGES):
    """The numbers of the frames, each of which must be exactly as recorded, and what was said."""
    source, numbers = open_source(path), []
    for frame in source:
        numbers.append((frame.header.received - 10**18) // 10**8)
        assert np.array_equal(frame.image, images[numbers[-1]])
    return numbers, "\n".join(source.problems)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("ending", ["short", "zeros"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_frames_before_the_cut_are_given(tmp_path, kind, ending):
    file = record(tmp_path / "bag", kind)
    size = file.stat().st_size
    assert read(file.parent) == (list(range(40)), "")
    block = {"STORAGE": 5, "FILE": 5, "LZ4": 3}.get(kind.split()[1], 0)  # frames in a compressed block
    for share in (0.93, 0.71, 0.38):
        os.truncate(file, int(share * size))
        os.truncate(file, size if ending == "zeros" else int(share * size))
        before = contents(file.parent)
        numbers, said = read(file.parent)
        assert numbers == list(range(len(numbers)))
        assert 40 * share - 2 - block <= len(numbers) < 40
        assert "cut off" in said
        assert share != 0.93 or f"only {len(numbers)} of the 40 frames that it lists" in said
        assert read(file)[0] == numbers
        assert contents(file.parent) == before
        metadata = file.with_name("metadata.yaml")
        metadata.write_text("") if share == 0.93 else metadata.unlink(missing_ok=True)


@pytest.mark.parametrize("kind", ["MCAP NONE", "SQLITE3 NONE"])
def test_small_frames_up_to_any_cut(tmp_path, kind):
    """Many share a page or a chunk, and SQLite's inner pages are among those that are lost."""
    images = np.random.default_rng(1).integers(1, 256, (1500, 30, 40), np.uint8)
    file = record(tmp_path / "bag", kind, images)
    size = file.stat().st_size
    for end in (size // 2 + 1, size // 10 + 7, size // 30):
        os.truncate(file, end)
        numbers, _ = read(file, images)
        assert numbers[:-2] == list(range(len(numbers) - 2))  # SQLite fills the page that is cut from its end
        assert len(numbers) > 1500 * end / size - 30


@pytest.mark.parametrize("kind", ["MCAP NONE", "SQLITE3 NONE"])
@pytest.mark.parametrize("size", [0, 5, 30, 3000])
def test_a_cut_before_the_first_frame_is_named(tmp_path, kind, size):
    os.truncate(record(tmp_path / "bag", kind, IMAGES[:2]), size)
    with pytest.raises(MitdError, match=r"no message that can be read: .*damaged"):
        open_source(tmp_path / "bag")


def test_frames_in_sqlites_write_ahead_log_are_given(tmp_path):
    file = record(tmp_path / "live", "SQLITE3 NONE", IMAGES[:3])
    with closing(sqlite3.connect(file, isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode=WAL")
        for index in (3, 4):
            row = 10**18 + index * 10**8, serialized(IMAGES[index])
            recorder.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, ?)", row)
        left = shutil.copytree(file.parent, tmp_path / "left", ignore=shutil.ignore_patterns("*.yaml"))
    before = contents(left)
    assert read(left) == ([0, 1, 2, 3, 4], "")
    assert all(contents(left)[name] == before[name] for name in ("live.db3", "live.db3-wal"))


def test_a_damaged_chunk_costs_only_its_own_frames(tmp_path):
    images = np.concatenate([IMAGES] * 3)
    file = record(tmp_path / "bag", "MCAP STORAGE", images)
    data = bytearray(file.read_bytes())
    second = [start for opcode, start, _ in records(data) if opcode == 6][1]
    data[second + 44 : second + 48] = b"junk"
    file.write_bytes(data)
    numbers, said = read(file.parent, images)
    assert numbers == [*range(35), *range(70, 120)]
    assert "only 85 of the 120 frames that it lists" in said
    assert "damaged" in said


def test_an_mcap_whose_summary_names_no_channel_is_whole(tmp_path):
    file = record(tmp_path / "bag", images=IMAGES[:3])
    data = bytearray(file.read_bytes())
    for opcode, start, _ in records(data):
        data[start - 9] = 0x80 if opcode in (3, 4, 11) else opcode  # schemas, channels and statistics become unknown
    file.write_bytes(data)
    assert read(file) == ([0, 1, 2], "")


def test_a_split_recording_is_read_in_order_and_a_lost_part_is_named(tmp_path):
    (folder := tmp_path / "drive").mkdir()
    for part in range(12):
        file = record(tmp_path / f"drive_{part}", images=IMAGES[2 * part : 2 * part + 2], start=2 * part)
        shutil.copy(file, folder)
    (folder / "drive_12.mcap").touch()  # opened as the power went
    (folder / "drive_11.mcap.zstd").write_bytes(b"\x28\xb5")  # and this was being compressed
    numbers, said = read(folder)
    assert numbers == list(range(24))
    assert "drive_12.mcap" in said

    shutil.copy(folder / "drive_0.mcap", folder / "other.mcap")
    with pytest.raises(MitdError, match=r"several recordings.*other\.mcap"):
        open_source(folder)
    metadata = (tmp_path / "drive_0/metadata.yaml").read_text()
    (folder / "metadata.yaml").write_text(metadata.replace("- drive_0.mcap", "- drive_0.mcap\n  - drive_1.mcap"))
    (folder / "drive_1.mcap").unlink()
    numbers, said = read(folder)
    assert numbers == [0, 1, *range(4, 24)]
    assert "drive_1.mcap: No such file" in said


def test_a_bag_that_gives_fewer_frames_than_it_lists_says_so(tmp_path):
    file = record(tmp_path / "bag", "SQLITE3 NONE", IMAGES[:6])
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("DELETE FROM messages WHERE id > 4")
    assert read(file.parent) == ([0, 1, 2, 3], f"{file.parent} gave only 4 of the 6 frames that it lists")


@pytest.mark.parametrize("kind", KINDS)
def test_damage_anywhere_gives_frames_or_our_error(tmp_path, kind):
    file = record(tmp_path / "bag", kind, IMAGES[:6, :60, :80])
    whole, random, given = file.read_bytes(), np.random.default_rng(2), 0
    for _ in range(40):
        data = bytearray(whole[: random.integers(len(whole) // 2, 2 * len(whole))])
        for start in (len(data) * random.random(3) ** 3).astype(int):  # most of the structure is near the start
            data[start : start + 4] = random.bytes(4)
        file.write_bytes(data)
        try:
            given += len(list(open_source(file)))
        except MitdError as error:
            assert str(file.parent) in str(error)
    assert given
