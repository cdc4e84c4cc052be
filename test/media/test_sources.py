import os
import struct
from pathlib import Path

import numpy as np
import pytest

from mitd_ros import MitdError
from mitd_ros.media.files import write_image
from mitd_ros.media.scenes import picture
from mitd_ros.media.sources import open_source
from mitd_ros.media.videos import VideoWriter

IMAGE = picture("coffee")[:120, :160]


def write_video(path, images, rate=25):
    with VideoWriter(path, rate) as video:
        for image in images:
            video.write(image)
    return path


def test_a_folder_is_read_in_natural_order_without_its_strays(tmp_path):
    for name in ("10.png", "2.PNG", "a.jpg", "B.webp"):
        write_image(tmp_path / name, IMAGE)
    for name in (".DS_Store", "._2.PNG", "Thumbs.db", "notes.txt", "metadata.yaml"):
        (tmp_path / name).write_text("stray")
    (tmp_path / "old.jpg").mkdir()
    source = open_source(tmp_path)
    assert [Path(frame.label).name for frame in source] == ["2.PNG", "10.png", "a.jpg", "B.webp"]
    assert (source.count, source.is_sequence, source.problems) == (4, False, [])


def test_an_unreadable_picture_in_a_folder_is_named_and_skipped(tmp_path):
    (tmp_path / "a.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(MitdError, match="HEIC format"):
        list(open_source(tmp_path))
    write_image(tmp_path / "b.png", IMAGE)
    source = open_source(tmp_path)
    assert len(list(source)) == len(list(source)) == 1
    assert len(source.problems) == 1
    assert "a.HEIC" in source.problems[0]


@pytest.mark.parametrize("name", ["clip.mp4", "CLIP.AVI", "12:30 100%d 茶.mkv"])
def test_a_video_gives_its_frames_and_stamps(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    images = [np.roll(IMAGE, 9 * index, axis=1) for index in range(6)]
    source = open_source(write_video(Path(name), images))
    assert (source.count, source.rate, source.is_sequence) == (6, 25, True)
    assert [frame.stamp for frame in source] == pytest.approx(np.arange(6) / 25)
    for frame, image in zip(source, images, strict=True):
        assert np.abs(frame.image.astype(int) - image).mean() < 6


def test_a_portrait_phone_video_is_turned(tmp_path):
    path = write_video(tmp_path / "clip.mp4", [IMAGE] * 2)
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)  # the track's matrix
    path.write_bytes(data)
    assert [frame.image.shape for frame in open_source(path)] == [(160, 120, 3)] * 2


def test_a_video_survives_a_change_of_size_and_an_odd_rate(tmp_path):
    path = write_video(tmp_path / "clip.mp4", [IMAGE, IMAGE[:61, :75], IMAGE], rate=129.970029)
    assert [frame.image.shape for frame in open_source(path)] == [IMAGE.shape] * 3


def test_a_video_that_ends_early_says_so(tmp_path):
    path = write_video(tmp_path / "clip.avi", [IMAGE] * 40)
    os.truncate(path, path.stat().st_size // 2)
    source = open_source(path)
    assert 5 < len(list(source)) < 25
    assert "of about 40 frames" in source.problems[0]


def test_what_is_no_source_is_named(tmp_path):
    for name in ("clip.mp4", "old.bag", "drive.mcap", "drive.db3", "latin\udce9.mp4"):
        (tmp_path / name).write_text("not what its name says")
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe")
    causes = {"missing.jpg": "does not exist", "empty": "no pictures", "clip.mp4": "not a video", "old.bag": "ROS 1"}
    causes |= {"drive.mcap": "damaged", "drive.db3": "damaged", "pipe": "live camera", "latin\udce9.mp4": "not UTF-8"}
    for name, cause in causes.items():
        with pytest.raises(MitdError, match=cause):
            open_source(tmp_path / name)
