import io
import json
import struct
import time
import zipfile
from dataclasses import replace

import pytest
from stored_targets import content, target

from mitd_ros import LibraryError, MitdError, limits
from mitd_ros.library import target_file

WHOLE = target_file.encode(target())


def read(data):
    return target_file.read_target(io.BytesIO(data), "tea.mitd")


def header(data):
    return target_file.read_header(io.BytesIO(data), "tea.mitd")


def repacked(members=None, compression=zipfile.ZIP_STORED, **fields):
    with zipfile.ZipFile(io.BytesIO(WHOLE)) as archive:
        old = {name: archive.read(name) for name in archive.namelist()}
    old["manifest.json"] = json.dumps(json.loads(old["manifest.json"]) | fields)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, data in (old | (members or {})).items():
            archive.writestr(name, data)
    return buffer.getvalue()


def png_start(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">IIBB", width, height, 8, 6)


@pytest.mark.parametrize("shape", [(24, 32), (24, 32, 3), (24, 32, 4), (1, 1)])
def test_a_target_comes_back_exactly(shape):
    assert content(read(target_file.encode(target(shape=shape)))) == content(target(shape=shape))


def test_the_same_target_gives_the_same_bytes_on_another_day(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert target_file.encode(read(WHOLE)) == WHOLE


def test_the_digest_follows_the_content():
    targets = [target(), target(seed=1), target(width=0.2), target(width=1), target(width=1.0)]
    assert len({header(target_file.encode(each)).digest for each in targets}) == 4


def test_a_file_that_another_tool_has_zipped_again_opens():
    data = repacked({"notes.txt": "from aisle 3"}, zipfile.ZIP_DEFLATED, comment="unknown field")
    assert content(read(data)) == content(target())


def test_a_changed_byte_is_noticed_or_harmless():
    small = target(shape=(4, 4))
    data, refused = target_file.encode(small), 0
    for position in range(len(data)):
        changed = bytearray(data)
        changed[position] ^= 1 << position % 8
        try:
            header(changed)
        except MitdError:
            refused += 1
        else:
            assert content(read(changed)) == content(small)
    assert refused > len(data) * 0.8


@pytest.mark.parametrize("length", [0, 10, len(WHOLE) // 2, len(WHOLE) - 1])
def test_a_truncated_file_is_damaged(length):
    with pytest.raises(LibraryError, match="damaged"):
        header(WHOLE[:length])


@pytest.mark.parametrize(
    "fields",
    [
        {"format": "1"},
        {"format": 0},
        {"name": 5},
        {"width": -1},
        {"height": float("nan")},
        {"report": {}},
        {"views": [7]},
        {"views": [{"rows": 4, "columns": 4, "region": [1, 2, 3, 4]}]},
        {"views": [{"rows": 4, "columns": 4, "region": None}] * 3},
        {"members": {"manifest.json": "[" * 100_000}},
        {"members": {"view_0.png": "some text where a picture should be"}},
    ],
)
def test_a_malformed_file_is_damaged(fields):
    with pytest.raises(LibraryError, match="damaged"):
        header(repacked(**fields))


def test_a_picture_that_does_not_decode_is_damaged():
    with pytest.raises(LibraryError, match="view 1 cannot be decoded"):
        read(repacked({"view_1.png": png_start(4, 4)}))


def test_a_newer_format_is_refused_as_that_whatever_else_it_holds():
    with pytest.raises(LibraryError, match=r"newer format 3.*upgrade"):
        header(repacked({"manifest.json": '{"format": 3}'}))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"members": {"view_0.png": png_start(100_000, 100_000)}}, "megapixels"),
        ({"members": {f"view_{index}.png": png_start(14_000, 14_000) for index in (0, 1)}}, "once decoded"),
        ({"views": [{}] * (limits.MAX_VIEWS + 1)}, "65 views"),
        ({"views": []}, "0 views"),
        ({"comment": " " * 5_000_000, "compression": zipfile.ZIP_DEFLATED}, "manifest takes"),
    ],
)
def test_limits_are_checked_before_decoding(fields, cause):
    with pytest.raises(MitdError, match=cause):
        read(repacked(**fields))


def test_a_picture_that_would_not_come_back_exactly_is_refused():
    view = target().views[0]
    with pytest.raises(LibraryError, match="uint8"):
        target_file.encode(replace(target(), views=(replace(view, image=view.image / 2),)))
