"""What only large libraries do, with the thresholds lowered to a few targets."""

import gc
import os
import pickle
import shutil
import weakref

import numpy as np
import pytest
from shots import shot
from stored_targets import target

from mitd_ros import Detector, Library, Tracker, limits
from mitd_ros.library import indexing, listing, model_file, saved_listing, shelf, store, target_file, upkeep
from mitd_ros.library.index_file import IndexFile
from mitd_ros.library.store import Store
from mitd_ros.media.scenes import picture
from mitd_ros.vision.retrieval import generic_vocabulary
from mitd_ros.vision.retrieval.inverted_file import Layout

NAMES = ["astronaut", "camera", "chelsea", "coffee"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("library"))
    for name in NAMES:
        library.enroll(name, [picture(name)], width=0.2)
    return library.folder


@pytest.fixture(scope="module")
def frames():
    return {name: shot(name, "brick", tilt=20)[0] for name in NAMES}


@pytest.fixture
def folder(original, tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "_SAVED_FROM", 1)
    monkeypatch.setattr(saved_listing, "FEWEST_FILES", 2)
    monkeypatch.setattr(shelf, "_FEWEST", 1)
    monkeypatch.setattr(upkeep, "_MEMORY", 0)
    monkeypatch.setattr(generic_vocabulary, "_LAYOUTS", [(0, Layout(4, 2, is_short=True, patience=0.25))])
    monkeypatch.setattr(generic_vocabulary, "_FEWEST_WORDS", 1024)  # so that no removal changes the vocabulary
    folder = shutil.copytree(original, tmp_path / "library")
    Detector(Library(folder))
    return folder


def found(detector, frames):
    return [[one.name for one in detector.detect(frame)] for frame in frames.values()]


def cached(folder):
    return [path for path in (folder / ".cache").rglob("*") if path.is_file()]


def index_of(folder):
    (path,) = (folder / ".cache").rglob("index")
    return path


def test_opening_reads_no_target_and_a_search_gives_what_a_new_cache_gives(folder, frames, monkeypatch):
    with monkeypatch.context() as unread:
        for module, name in ((target_file, "read_header"), (model_file, "decode"), (model_file, "read_model")):
            unread.delattr(module, name)
        library = Library(folder)
        detector = Detector(library)
        assert (library.names(), list(library.catalogue.models), library.refresh()) == (NAMES, NAMES, False)
    assert found(detector, frames) == [[name] for name in NAMES]
    assert [one.report for one in library.targets()] == [library.info(name).report for name in NAMES]
    before = [pickle.dumps(detector.detect(frame)) for frame in frames.values()]
    shutil.rmtree(folder / ".cache")
    assert [pickle.dumps(Detector(Library(folder)).detect(frame)) for frame in frames.values()] == before


def test_a_model_stays_the_same_while_it_is_held_and_is_freed_at_once_when_not(folder):
    models = Library(folder).catalogue.models
    gc.disable()
    try:
        patch, other = models["coffee"].patches[0], weakref.ref(models["camera"])
        assert models["chelsea"].name == "chelsea"
        assert other() is None
        assert models["coffee"].patches == (patch,)
        assert patch.model is models["coffee"]
    finally:
        gc.enable()


def test_a_track_keeps_its_id_while_other_models_come_and_go(folder, frames):
    library = Library(folder)
    tracker, detector, ids = Tracker(library), Detector(library), set()
    for step in range(4):
        ids |= {(one.name, one.track_id) for one in tracker.update(frames["coffee"], step / 30)}
        assert found(detector, frames) == [[name] for name in NAMES]
    assert [name for name, _ in ids] == ["coffee"]


@pytest.mark.parametrize("by_hand", [False, True])
def test_nothing_of_a_removed_target_stays_in_the_cache_and_it_can_come_back(folder, frames, by_hand):
    library, whole, inode = Library(folder), (folder / "coffee.mitd").read_bytes(), index_of(folder).stat().st_ino
    detector, own = Detector(library), list(library.catalogue.numbers(library.catalogue.models["coffee"]))
    assert found(detector, {name: frames[name] for name in NAMES[:2]}) == [[name] for name in NAMES[:2]]
    if by_hand:
        (folder / "coffee.mitd").unlink()
        library.refresh()
    else:
        Library(folder).remove("coffee")
    assert found(detector, frames) == [[name] * (name != "coffee") for name in NAMES]
    assert (len(list(folder.rglob("*.model"))), index_of(folder).stat().st_ino) == (3, inode)
    assert not any(b"coffee" in path.read_bytes() for path in cached(folder))
    index = IndexFile(index_of(folder)).index(Layout(is_short=True))
    rows = np.flatnonzero(np.isin(index.entries.owners[: index.used], own))
    assert len(rows) > 100
    assert len(np.unique(np.c_[index.entries.codes.take(rows).numbers, index.entries.postings[rows]], axis=0)) == 1
    (folder / "coffee.mitd").write_bytes(whole)
    assert library.refresh()
    assert found(detector, frames) == found(Detector(Library(folder)), frames) == [[name] for name in NAMES]
    assert library.problems == []


@pytest.mark.parametrize("damage", ["deleted", "emptied", "garbled"])
def test_a_cache_that_is_damaged_between_searches_names_nothing_wrongly_and_is_mended(folder, frames, damage):
    library, rng = Library(folder), np.random.default_rng(0)
    detector = Detector(library)
    for path in cached(folder):
        if damage == "garbled":
            with open(path, "r+b") as stream:
                stream.seek(100)
                stream.write(rng.bytes(path.stat().st_size - 100))
        elif damage == "emptied":
            os.truncate(path, 0)
        else:
            path.unlink()
    assert all(names in ([], [name]) for name, names in zip(NAMES, found(detector, frames), strict=True))
    library.refresh()
    assert found(detector, frames) == found(Detector(Library(folder)), frames) == [[name] for name in NAMES]


def test_a_cache_that_cannot_be_written_keeps_its_models_in_memory(folder, frames):
    shutil.rmtree(folder / ".cache")
    (folder / ".cache").touch()
    library = Library(folder)
    assert (found(Detector(library), frames), library.problems) == ([[name] for name in NAMES], [])


def test_a_quiet_folder_is_looked_at_in_turns_and_a_changed_one_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "_IN_ONE_TURN", 2)
    monkeypatch.setattr(store, "_COARSEST_CLOCK", 0)
    for name in "abcdef":
        Store(tmp_path).write(target(name))
    library = Library(tmp_path)
    assert len(library) == 6
    (tmp_path / "f.mitd").write_bytes(b"overwritten in place")
    assert [len(library) for _ in range(3)] == [6, 6, 5]
    (tmp_path / "e.mitd").unlink()
    assert len(library) == 4


def test_a_long_list_leaves_out_lookalikes(folder, monkeypatch):
    shutil.copy(folder / "coffee.mitd", folder / "twin.mitd")
    assert Library(folder).info("coffee").listed_report.confusable == ("twin",)
    monkeypatch.setattr(limits, "MAX_COMPARED_TARGETS", 4)
    coffee = Library(folder).info("coffee")
    assert (coffee.listed_report.confusable, coffee.report.confusable) == ((), ("twin",))
