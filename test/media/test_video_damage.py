"""Only a video that has lost something is called damaged."""

import os
import struct

import numpy as np
import pytest

from mitd_ros.cli.views import gather_frames
from mitd_ros.media.scenes import picture
from mitd_ros.media.sources import open_source
from mitd_ros.media.videos import VideoWriter

IMAGE = picture("coffee")[:120, :160]


def write_video(path):
    with VideoWriter(path, 25) as video:
        for index in range(50):
            video.write(np.roll(IMAGE, 3 * index, axis=1))
    return bytearray(path.read_bytes())


def trimmed(path):
    """As a phone or `ffmpeg -ss 1.2 -c copy` leaves it: all frames are there, and an edit list shows the last 20."""
    data = write_video(path)
    duration, scale = data.index(b"elst") + 12, struct.unpack_from(">I", data, data.index(b"mdhd") + 16)[0]
    struct.pack_into(">II", data, duration, 800, round(1.2 * scale))
    path.write_bytes(data)
    return path


def test_a_trimmed_video_is_whole(tmp_path):
    source = open_source(trimmed(tmp_path / "clip.mp4"))
    assert (source.count, len(list(source)), source.problems, source.count) == (50, 20, [], 20)


def test_a_trimmed_video_gives_as_many_views_as_another(tmp_path):
    frames, _ = gather_frames([open_source(trimmed(tmp_path / "clip.mp4"))], [], [])
    assert [int(frame.label.rpartition("#")[2]) // 4 for frame in frames] == [0, 1, 2, 3, 4]


def test_a_video_that_lasts_longer_than_its_rate_suggests_is_whole(tmp_path):
    """Matroska has no count of frames, only a duration, which a variable rate or a longer sound track stretches."""
    data = write_video(path := tmp_path / "clip.mkv")
    struct.pack_into(">d", data, data.index(b"\x44\x89\x88") + 3, 6000)
    path.write_bytes(data)
    source = open_source(path)
    assert (source.count, len(list(source)), source.problems) == (150, 50, [])


@pytest.mark.parametrize("name", ["clip.mkv", "clip.avi"])
def test_a_video_that_lacks_only_its_last_frames_says_so(tmp_path, name):
    os.truncate(tmp_path / name, len(write_video(tmp_path / name)) * 93 // 100)
    source = open_source(tmp_path / name)
    assert f"cut off: it gave {len(list(source))} of about 50 frames" in source.problems[0]


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.avi"])
def test_a_video_with_a_gap_says_so(tmp_path, name):
    data = write_video(tmp_path / name)
    data[len(data) // 2 : len(data) // 2 + len(data) // 5] = bytes(len(data) // 5)
    (tmp_path / name).write_bytes(data)
    source = open_source(tmp_path / name)
    assert len(list(source)) < 50
    assert "damaged" in source.problems[0]
