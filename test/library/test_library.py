import os
import re
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest
from shots import roles, shot

from mitd_ros import Camera, Detector, EnrollmentError, Library, LibraryError
from mitd_ros.library.store import Store
from mitd_ros.media.scenes import picture

FIXTURE = Path(__file__).parents[1] / "fixtures" / "library_format_1"
WRITER = """
import sys
from mitd_ros import Library
from mitd_ros.media.scenes import picture
library = Library(sys.argv[1])
for task in sys.argv[2:]:
    name, shown = task.split(":")
    library.enroll(name, [picture(shown)], add=True)
    print(name, flush=True)
"""


def writer(folder, *tasks):
    return subprocess.Popen([sys.executable, "-c", WRITER, folder, *tasks], stdout=subprocess.PIPE, text=True)


def found(library, shown):
    return [detection.name for detection in Detector(library).detect(shot(shown, "brick", tilt=20)[0])]


def models(folder):
    return set(folder.rglob("*.model"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("library"))
    library.enroll("cup", [picture("coffee")], width=0.15)
    library.enroll("cat", [picture("chelsea")])
    return library.folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "library")


def test_a_library_describes_its_targets(folder):
    library = Library(folder)
    assert (library.names(), len(library), library.problems) == (["cat", "cup"], 2, [])
    assert [name in library for name in ("cup", " cup ", "Cup", "", "../cup")] == [True, True, False, False, False]
    cup = library.info("cup")
    assert (cup.views, cup.width, cup.height, cup) == (1, 0.15, None, library.targets()[1])
    assert len(library.sides("cup")[0].features) == cup.features
    for action in (library.info, library.sides, library.remove):
        with pytest.raises(LibraryError, match="no target named 'dog'"):
            action("dog")


def test_a_name_is_refused_replaced_or_added_to(folder):
    library = Library(folder)
    with pytest.raises(EnrollmentError, match="enrolled already"):
        library.enroll("cup", [picture("astronaut")])
    with pytest.raises(EnrollmentError, match="detail"):
        library.enroll("cup", [picture("astronaut") * 0], replace=True)
    assert roles(library.enroll("cup", [picture("astronaut")], add=True)) == ["reference", "side"]
    assert (found(library, "coffee"), found(library, "astronaut"), library.info("cup").width) == (
        ["cup"],
        ["cup"],
        0.15,
    )
    library.enroll("cup", [picture("camera")], replace=True)
    assert (found(library, "coffee"), found(library, "camera"), library.info("cup").width) == ([], ["cup"], None)
    assert len(models(folder)) == 2


def test_removal_leaves_no_picture_in_the_cache(folder):
    library = Library(folder)
    assert found(library, "coffee") == ["cup"]
    library.remove("cup")
    assert (found(library, "coffee"), found(library, "chelsea"), len(models(folder))) == ([], ["cat"], 1)
    (folder / "cat.mitd").unlink()
    assert library.refresh()
    assert (found(library, "chelsea"), models(folder)) == ([], set())


def test_refresh_reports_a_change_that_a_listing_met_first(folder):
    library = Library(folder)
    library.refresh()
    assert not library.refresh()
    Library(folder).remove("cat")
    assert library.names() == ["cup"]
    assert library.refresh()
    assert not library.refresh()


def test_a_damaged_target_is_named_skipped_and_left_alone(folder):
    library, whole = Library(folder), (folder / "cup.mitd").read_bytes()
    (folder / "cup.mitd").write_bytes(whole[:5000])
    assert ["cup.mitd" in problem for problem in library.problems] == [True]
    assert (library.names(), found(library, "coffee"), found(library, "chelsea")) == (["cat"], [], ["cat"])
    with pytest.raises(LibraryError, match=r"cup\.mitd"):
        library.enroll("cup", [picture("coffee")], replace=True)
    assert (folder / "cup.mitd").read_bytes() == whole[:5000]
    (folder / "cup.mitd").write_bytes(whole)
    assert library.refresh()
    assert (library.problems, found(library, "coffee")) == ([], ["cup"])


@pytest.mark.parametrize("damage", ["deleted", "cut short", "cannot be made"])
def test_the_cache_is_rebuilt(folder, damage):
    frame = shot("coffee", "brick")[0]
    (before,) = Detector(Library(folder)).detect(frame)
    for path in (path for path in (folder / ".cache").rglob("*") if path.is_file()):
        path.write_bytes(path.read_bytes()[:-100])
    if damage != "cut short":
        shutil.rmtree(folder / ".cache")
    if damage == "cannot be made":
        (folder / ".cache").touch()
    (after,) = Detector(Library(folder)).detect(frame)
    assert after.corners == pytest.approx(before.corners, abs=0.1)
    assert len(models(folder)) == (0 if damage == "cannot be made" else 2)


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_library_is_searched_and_refuses_changes(folder):
    shutil.rmtree(folder / ".cache")
    folder.chmod(0o555)
    assert found(Library(folder), "coffee") == ["cup"]
    with pytest.raises(LibraryError, match="cannot write"):
        Library(folder).enroll("new", [picture("camera")])
    folder.chmod(0o755)


def test_the_format_1_library_is_searched(tmp_path):
    library = Library(shutil.copytree(FIXTURE, tmp_path / "library"))
    assert (found(library, "chelsea"), library.problems) == (["cat"], [])
    frame, truth = shot("coffee", "brick", size=300, tilt=30)
    (detection,) = Detector(library).detect(frame, Camera(truth.k))
    assert (detection.name, detection.view) == ("Café 咖啡", 0)
    assert detection.pose == pytest.approx(truth.pose(0.3), abs=0.02)


def test_two_writers_lose_no_view_and_a_refresh_takes_them_up(folder):
    library = Library(folder)
    assert found(library, "astronaut") == []
    with writer(folder, "box:astronaut", "box:rocket") as one, writer(folder, "box:camera", "box:text") as other:
        assert (one.wait(300), other.wait(300)) == (0, 0)
    assert library.refresh()
    assert (library.info("box").views, found(library, "astronaut"), found(library, "camera")) == (4, ["box"], ["box"])


def test_a_kill_during_enrolment_loses_nothing(folder):
    with writer(folder, *["cup:astronaut"] * 30) as process:
        assert process.stdout.readline() == "cup\n"
        process.kill()
    library = Library(folder)
    assert (library.problems, found(library, "coffee"), found(library, "astronaut")) == ([], ["cup"], ["cup"])
    library.enroll("new", [picture("camera")])
    assert library.names() == ["cat", "cup", "new"]


def test_readers_go_on_while_an_enrolment_waits_for_another_writer(folder):
    library = Library(folder)
    with ThreadPoolExecutor(2) as pool:
        with Store(folder).writing():
            enrolment = pool.submit(library.enroll, "new", [picture("camera")])
            seen = pool.submit(lambda: (found(library, "coffee"), library.refresh(), library.names()))
            assert seen.result(300) == (["cup"], False, ["cat", "cup"])
            assert not enrolment.done()
        assert enrolment.result(300).name == "new"


@pytest.mark.parametrize(("name", "add", "views"), [("new", False, 1), ("new", True, 2), ("cup", True, 3)])
def test_another_writer_gets_in_while_a_target_is_learnt_and_nothing_is_lost(folder, name, add, views):
    library, others = Library(folder), ["camera"]

    def interrupt(_):
        with ThreadPoolExecutor(1) as pool:  # this thread could enter a lock of its own
            while others:
                pool.submit(Library(folder).enroll, name, [picture(others.pop())], add=add).result(300)

    with nullcontext() if add else pytest.raises(EnrollmentError, match="enrolled already"):
        library.enroll(name, [picture("astronaut")], add=add, progress=interrupt)
    assert (library.info(name).views, found(library, "camera")) == (views, [name])
    assert (found(library, "astronaut"), len(models(folder))) == ([name] * add, len(library))


def test_threads_that_write_refresh_and_search_all_finish(folder):
    library, done = Library(folder), threading.Event()

    def write(name, shown):
        for _ in range(2):
            library.enroll(name, [picture(shown)])
            library.remove(name)

    def read():
        while not done.wait(0.02):
            library.refresh()
            assert found(library, "coffee") == ["cup"]
            assert "cup" in library.names()

    with ThreadPoolExecutor(3) as pool:
        reader, writers = pool.submit(read), [pool.submit(write, "a", "camera"), pool.submit(write, "b", "astronaut")]
        try:
            for future in writers:
                future.result(300)
        finally:
            done.set()
        reader.result(300)
    assert (library.names(), library.problems, len(models(folder))) == (["cat", "cup"], [], 2)


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "enrolling.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)), {})
    assert Library("targets").names() == ["coffee", "cup", "turned"]
    assert Library("targets").info("turned").views > 1
