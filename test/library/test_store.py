import os
import shutil
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from stored_targets import content, target

from mitd_ros import LibraryError, limits
from mitd_ros.library.store import Store, default_folder


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "my targets" / "库")


def names(store):
    return sorted(store.header(file).name for file in store.scan())


def test_the_default_folder_follows_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", "")
    monkeypatch.setenv("MITD_LIBRARY", "")
    assert default_folder() == tmp_path / ".local/share/mitd_ros/targets"
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    assert str(default_folder()) == "/data/mitd_ros/targets"
    monkeypatch.setenv("MITD_LIBRARY", "~/things")
    assert default_folder() == tmp_path / "things"


def test_write_replace_and_remove(store):
    first = store.write(target())
    before = store.scan()
    assert list(before) == ["tea.mitd"] and store.header("tea.mitd") == first
    second = store.write(target(seed=1))
    assert store.scan() != before and second.digest != first.digest
    assert content(store.read("tea.mitd")) == content(target(seed=1))
    os.utime(store.folder / "tea.mitd", (1, 1))
    assert store.header("tea.mitd") == second
    store.remove("tea")
    assert not store.scan()
    with pytest.raises(LibraryError, match="no target named 'tea'"):
        store.remove("tea")


def test_every_name_gets_its_own_file_inside_the_folder(store, tmp_path):
    given = ["tea", "Tea", "绿茶 罐", "чай", "شاي", "../out", f"{tmp_path}/out"[-128:], "..", ".cache", "茶" * 128]
    for name in given:
        store.write(target(name))
    assert names(store) == sorted(given)
    assert [path.parent for path in tmp_path.rglob("*") if path.is_file()] == [store.folder] * len(given)


def test_stray_files_are_ignored_and_kept(store):
    strays = ["notes.txt", "photo.JPG", "._tea.mitd", "tea.mitd.bak", ".draft.tmp"]
    for stray in strays:
        (store.folder / stray).write_text("stray")
    (store.folder / "folder.mitd").mkdir()
    (store.folder / "link.mitd").symlink_to("nowhere")
    store.write(target())
    assert names(store) == ["tea"]
    assert all((store.folder / stray).read_text() == "stray" for stray in strays)


def test_a_damaged_file_is_named_and_left_alone(store):
    store.write(target())
    path = store.folder / "tea.mitd"
    path.write_bytes(damaged := path.read_bytes()[:-40])
    for attempt in (store.header, store.read, lambda _: store.write(target()), lambda _: store.remove("tea")):
        with pytest.raises(LibraryError, match=r"tea\.mitd: it is damaged"):
            attempt("tea.mitd")
    store.write(target("coffee"))
    assert path.read_bytes() == damaged and list(store.scan()) == ["coffee.mitd", "tea.mitd"]


@pytest.mark.parametrize("name", ["chai", "Thé vert", "tea (1)"])
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_a_file_copied_under_another_name_is_a_target_of_that_name(store, name, form):
    original, file = store.write(target()), unicodedata.normalize(form, name) + ".mitd"
    shutil.copy(store.folder / "tea.mitd", store.folder / file)
    copy = store.header(file)
    assert copy.name == copy.report.name == store.read(file).name == name and copy.digest != original.digest
    store.write(target(name, seed=1))
    assert set(store.scan()) == {"tea.mitd", file} and store.header(file) != copy
    store.remove(name)
    assert names(store) == ["tea"]


def test_of_two_files_with_one_name_the_renamed_one_is_refused(store):
    store.write(target("Green tea"))
    usual = store.file_name("Green tea")
    shutil.copy(store.folder / usual, store.folder / "Green tea.mitd")
    assert store.file_name("Green tea") == usual
    with pytest.raises(LibraryError, match=r"Green tea\.mitd.*rename"):
        store.header("Green tea.mitd")


def test_a_file_under_another_targets_coded_name_is_refused(store):
    store.write(target())
    (store.folder / "tea.mitd").rename(store.folder / store.file_name("Coffee"))
    with pytest.raises(LibraryError, match=r"rename it to tea\.mitd"):
        store.write(target("Coffee"))


def test_a_target_that_could_not_be_read_back_replaces_nothing(store):
    header = store.write(target())
    with pytest.raises(LibraryError, match="width must be from"):
        store.write(target(width=float("nan")))
    assert store.header("tea.mitd") == header


def test_a_full_library_takes_replacements_only(store, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TARGETS", 1)
    store.write(target())
    store.write(target(seed=1))
    with pytest.raises(LibraryError, match="full"):
        store.write(target("coffee"))


def test_an_oversized_file_is_refused_unread(store):
    with open(store.folder / "huge.mitd", "wb") as stream:
        stream.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(LibraryError, match=r"huge\.mitd.*limit"):
        store.header("huge.mitd")


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LibraryError, match="as a library folder"):
        Store(tmp_path / "file")


def test_a_deleted_folder_is_empty_until_the_next_write(store):
    store.folder.rmdir()
    assert store.scan() == {}
    store.write(target())
    assert names(store) == ["tea"]


def test_only_old_temporary_files_leave_the_cache(store):
    store.cache.mkdir()
    old, fresh = (store.cache / f".mitd-{digit * 16}.tmp" for digit in "01")
    old.touch()
    fresh.touch()
    os.utime(old, (1, 1))
    store.write(target())
    assert list(store.cache.iterdir()) == [fresh]


def test_threads_take_turns(store):
    def widen(_):
        with store.writing():
            width = store.header("tea.mitd").width
            time.sleep(0.001)
            Store(store.folder).write(target(width=width + 1))

    store.write(target(width=1))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(widen, range(20)))
    assert store.header("tea.mitd").width == 21
