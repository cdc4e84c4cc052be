"""Renaming, exporting and importing."""

import errno
import json
import os
import random
import shutil
import stat
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from shots import shot
from stored_targets import target

from mitd_ros import Detector, Library, LibraryError, limits
from mitd_ros.enrollment.sources import View
from mitd_ros.library import models, target_file
from mitd_ros.library.archive import entries_of
from mitd_ros.media.scenes import picture

FIXTURES = Path(__file__).parents[1] / "fixtures"
CAT = (FIXTURES / "library_format_1/cat.mitd").read_bytes()
BLANK = target_file.encode(replace(target("zero"), views=(View(np.zeros((200, 200), np.uint8), (200, 200)),)))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(path, content, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in content:
            archive.writestr(name, data)
    return path


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    """Flat and solid targets of both formats, imported from their folders."""
    library = Library(tmp_path_factory.mktemp("stock"))
    library.enroll("cup", [picture("coffee")], width=0.15)
    assert len(library.import_targets(FIXTURES / "library_format_1", FIXTURES / "library_format_2").added) == 4
    return library


@pytest.fixture
def library(stock, tmp_path):
    return Library(shutil.copytree(stock.folder, tmp_path / "library"))


@pytest.fixture
def empty(tmp_path):
    return Library(tmp_path / "empty")


def test_a_renamed_target_is_found_under_its_new_name_and_is_not_learnt_again(tmp_path, monkeypatch):
    library = Library(tmp_path)
    library.enroll("cup", [picture("coffee")], width=0.15)
    detector, frame = Detector(library), shot("coffee", "brick", tilt=20)[0]
    (before,) = detector.detect(frame)
    monkeypatch.setattr(models, "model_of", None)
    library.rename("cup", "Tasse / 杯")
    for (after,) in (detector.detect(frame), Detector(Library(tmp_path)).detect(frame)):
        assert (after.name, after.corners.tolist()) == ("Tasse / 杯", before.corners.tolist())
    assert (len(files(tmp_path)), len(list(tmp_path.rglob("*.model")))) == (1, 1)


@pytest.mark.parametrize("name", ["cat", "carton", "photos"])
def test_renaming_changes_nothing_but_the_name(library, name):
    before = members(library.folder / f"{name}.mitd")
    library.rename(name, "New name")
    assert (name in library, "New name" in library, library.problems) == (False, True, [])
    library.rename("New name", name)
    after = members(library.folder / f"{name}.mitd")
    assert json.loads(after.pop("manifest.json")) == json.loads(before.pop("manifest.json"))
    assert after == before


def test_renaming_takes_a_name_that_exists_only_when_asked(library, monkeypatch):
    (library.folder / "broken.mitd").write_bytes(b"broken")
    before = files(library.folder)
    for names, cause in [(("cup", "cat"), "enrolled already"), (("dog", "x"), "no target"), (("cup", " "), "empty")]:
        with pytest.raises(LibraryError, match=cause):
            library.rename(*names)
    with pytest.raises(LibraryError, match="left as it is"):
        library.rename("cup", "broken", replace=True)
    library.rename("cup", " cup", replace=True)
    assert files(library.folder) == before
    monkeypatch.setattr(limits, "MAX_TARGETS", len(before))
    library.rename("cup", "mug")
    library.rename("mug", "cat", replace=True)
    assert ("mug" in library, library.info("cat").width) == (False, 0.15)


def test_an_export_imports_as_the_same_files(stock, empty, tmp_path):
    assert stock.export_targets(tmp_path / "all.zip") == stock.names()
    assert members(tmp_path / "all.zip") == files(stock.folder)
    assert empty.import_targets(tmp_path / "all.zip") == (stock.names(), [], [], [])
    assert (files(empty.folder), list(empty.catalogue.models)) == (files(stock.folder), stock.names())
    assert empty.import_targets(tmp_path / "all.zip") == ([], [], stock.names(), [])


def test_an_export_overwrites_nothing_and_leaves_nothing_out(library, tmp_path):
    archive = tmp_path / "some.zip"
    (library.folder / "cat.mitd").rename(library.folder / "Black cat.mitd")
    (library.folder / "broken.mitd").write_bytes(b"broken")
    assert library.export_targets(archive, "Black cat") == ["Black cat"]
    for arguments, cause in [
        ((archive, ["cup"]), "exists already"),
        ((tmp_path / "new.zip", ["cup", "dog"]), "no target named 'dog'"),
        ((tmp_path / "new.zip", ["cup", "broken"]), "damaged"),
        ((tmp_path / "new.zip", None), "broken.mitd"),
        ((library.folder / "cup.mitd", ["cup"]), "end an archive's name in .zip"),
    ]:
        with pytest.raises(LibraryError, match=cause):
            library.export_targets(*arguments)
    assert list(files(tmp_path)) == ["some.zip"]
    assert library.import_targets(archive).unchanged == ["Black cat"]


def test_an_import_gives_up_a_target_only_when_asked(empty, tmp_path):
    empty.enroll("cup", [picture("coffee")], width=0.15)
    archive, before = zipped(tmp_path / "a.zip", [("cup.mitd", CAT), ("cat.mitd", CAT)]), files(empty.folder)
    with pytest.raises(LibraryError, match="other targets named 'cup', so nothing was imported"):
        empty.import_targets(archive)
    assert files(empty.folder) == before
    assert empty.import_targets(archive, keep=True) == (["cat"], [], [], ["cup"])
    assert files(empty.folder)["cup.mitd"] == before["cup.mitd"]
    assert empty.import_targets(archive, replace=True) == ([], ["cup"], ["cat"], [])
    assert empty.info("cup").features == empty.info("cat").features


def test_a_library_that_was_zipped_by_hand_imports(empty, tmp_path):
    extras = [("t/", b""), ("t/.cache/x.model", b"x"), ("__MACOSX/t/._cat.mitd", b"x"), ("t/notes.txt", b"x")]
    archive = zipped(tmp_path / "a.zip", [*extras, (".local\\t\\Chat XX.mitd", CAT)])
    archive.write_bytes(archive.read_bytes().replace(b"Chat XX", "Chat é".encode()))  # UTF-8 without its flag
    assert empty.import_targets(archive).added == empty.names() == ["Chat é"]


def link():
    member = zipfile.ZipInfo("link.mitd")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("member", "data", "cause"),
    [
        ("../out.mitd", CAT, "leads out"),
        ("/out.mitd", CAT, "leads out"),
        ("C:\\out.txt", b"", "leads out"),
        (link(), b"cat.mitd", "is a link"),
        ("cat.mitd", CAT, "two members"),
        ("b/cat.mitd", BLANK, "both named 'cat'"),
        ("zeros.mitd", bytes(8 << 20), "would unzip to"),
        ("cut.mitd", CAT[:9000], "'cut.mitd' in .* damaged"),
        ("bell\a.mitd", CAT, "not printable"),
        ("zero.mitd", BLANK, "too little detail"),
    ],
    ids=range(10),
)
def test_one_bad_member_refuses_the_whole_archive(empty, tmp_path, member, data, cause):
    with pytest.raises(LibraryError, match=cause):
        empty.import_targets(zipped(tmp_path / "a.zip", [("cat.mitd", CAT), (member, data)]))
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["a.zip"]


def test_what_is_no_archive_is_named(empty, tmp_path):
    (tmp_path / "cut.zip").write_bytes(zipped(tmp_path / "whole.zip", [("a.txt", CAT)]).read_bytes()[:900])
    (tmp_path / "cat.zip").write_bytes(CAT)
    os.mkfifo(tmp_path / "pipe")
    causes = {
        "cut.zip": "cut short",
        "whole.zip": "no target",
        "cat.zip": "one target's",
        "pipe": "neither",
        "x": "No such",
    }
    for file, cause in causes.items():
        with pytest.raises(LibraryError, match=cause):
            empty.import_targets(tmp_path / file)


def test_a_disk_that_fills_up_imports_nothing(empty, tmp_path, monkeypatch):
    calls = []

    def fsync(_):
        calls.append(1)
        if len(calls) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(LibraryError, match="No space"):
        empty.import_targets(zipped(tmp_path / "a.zip", [("a.mitd", CAT), ("b.mitd", CAT)]))
    assert files(empty.folder) == {}


def test_a_damaged_archive_is_refused_or_gives_the_same_pictures(tmp_path):
    data, rng, refused = target_file.encode(target()), random.Random(0), 0
    whole = zipped(tmp_path / "a.zip", [("tea.mitd", data)]).read_bytes()
    for _ in range(400):
        damaged = bytearray(whole)
        damaged[rng.randrange(-80, 60)] = rng.choice([0, 1, 12, 255, rng.randrange(256)])
        (tmp_path / "a.zip").write_bytes(damaged)
        try:
            with entries_of([tmp_path / "a.zip"]) as entries:
                assert [entry.load().data for entry in entries] == [data]
        except LibraryError:
            refused += 1
    assert 100 < refused < 400
