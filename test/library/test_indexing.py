from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from stored_targets import target

from mitd_ros.library import indexing
from mitd_ros.library.indexing import Indexer
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.image.pyramid import gaussian_pyramid
from mitd_ros.vision.retrieval import generic_vocabulary
from mitd_ros.vision.retrieval.generic_vocabulary import WORDS_FILE
from mitd_ros.vision.retrieval.inverted_file import Layout

WORDS = np.load(WORDS_FILE)
SHARED = WORDS[::3000]


def header(name, seed, count=100):
    return TargetHeader.of(name, 1, None, None, replace(target().report, features_kept=count), f"{seed}:{name}")


def descriptors(of):
    """Every target has the `SHARED` ones."""
    rng = np.random.default_rng(int(of.digest.split(":")[0]))
    return np.concatenate([SHARED, rng.choice(WORDS, of.report.features_kept - len(SHARED))])


class Loader:
    def __init__(self):
        self.asked, self.unreadable = [], set()

    def __call__(self, of):
        self.asked.append(of.name)
        own = descriptors(of)
        return None if of.name in self.unreadable else [Features(np.zeros((len(own), 3, 2)), own, np.ones(len(own)))]


@cache
def model_of(of):
    return ObjectModel(of.name, [Patch(0, gaussian_pyramid(np.zeros((32, 32), np.uint8)), np.eye(3), None)])


@pytest.fixture
def indexer_of(tmp_path):
    return lambda load=None, file="index": Indexer(load or Loader(), model_of, tmp_path / file)


@pytest.fixture
def saving(monkeypatch):
    monkeypatch.setattr(indexing, "_SAVED_FROM", 1000)
    monkeypatch.setattr(indexing, "_UNSAVED", (450, 0))


def answers(catalogue, queries):
    nearest, distances = catalogue.index.nearest(queries)
    owners = catalogue.index.entries.owners[nearest[nearest >= 0]]
    return [catalogue.patches[owner].model.name for owner in owners], distances.tolist()


@pytest.mark.parametrize("is_short", [False, True])
def test_any_history_gives_the_answers_of_a_fresh_index(indexer_of, saving, monkeypatch, is_short):
    """Two processes share the file, and each misses some of the changes. Targets come back as they were."""
    monkeypatch.setattr(generic_vocabulary, "_LAYOUTS", [(0, Layout(is_short=is_short))])
    rng, present, sizes = np.random.default_rng(0), {"bulk": header("bulk", 0, 1500)}, set()
    running, queries = [indexer_of(), indexer_of()], np.concatenate([SHARED, WORDS[::500]])
    for step in range(1, 60):
        name = f"sign {rng.integers(12)}"
        if rng.random() < 0.35:
            present.pop(name, None)
        else:
            present[name] = header(name, rng.integers(2))
        fresh, opened, one = indexer_of(file=f"fresh {step}"), indexer_of(), running[rng.random() < 0.3]
        for indexer in (one, opened):
            indexer.update(list(present.values()))
        fresh.update(list(present.values())[::-1])
        assert (
            answers(one.catalogue, queries) == answers(opened.catalogue, queries) == answers(fresh.catalogue, queries)
        )
        assert is_short or answers(one.catalogue, SHARED[:1])[0][: len(present)] == sorted(present)[:8]
        sizes.add(len(one.catalogue.index.vocabulary.words))
    assert len(sizes) > 1


def test_a_saved_index_loads_only_the_targets_that_came_after_it(indexer_of, saving):
    headers = [header("a", 0, 1500), header("b", 1), header("c", 2)]
    indexer_of().update(headers[:2])
    indexer = indexer_of(load := Loader())
    indexer.update(headers)
    assert (load.asked, answers(indexer.catalogue, SHARED[:1])[0][:3]) == (["c"], ["a", "b", "c"])


def test_a_target_that_another_process_erased_and_that_came_back_is_indexed_again(indexer_of, saving):
    indexer, headers = indexer_of(), [header("a", 0, 1500), header("b", 1)]
    indexer.update(headers)
    before = answers(indexer.catalogue, SHARED)
    assert not indexer.is_stale
    indexer_of().update(headers[:1])
    assert indexer.is_stale
    assert indexer.update(headers)
    assert (indexer.is_stale, answers(indexer.catalogue, SHARED)) == (False, before)


def test_a_change_loads_only_what_is_new_and_leaves_the_last_snapshot_alone(indexer_of):
    indexer, headers = indexer_of(load := Loader()), [header("b", 0, 1500), header("a", 1)]
    assert indexer.update(headers[:1])
    before = indexer.catalogue
    answered = answers(before, SHARED)
    assert not indexer.update(headers[:1])
    assert indexer.catalogue is before
    assert indexer.update(headers)
    assert indexer.update(headers[:1])
    assert (load.asked, answers(before, SHARED)) == (["b", "a"], answered)


def test_a_target_that_did_not_load_is_asked_for_again(indexer_of):
    indexer, headers = indexer_of(load := Loader()), [header("a", 0), header("b", 1)]
    for unreadable, changed, names in (
        ("ab", False, []),
        ("b", True, ["a"]),
        ("b", False, ["a"]),
        ("", True, ["a", "b"]),
    ):
        load.unreadable = set(unreadable)
        assert (indexer.update(headers), list(indexer.catalogue.models)) == (changed, names)
    assert indexer.update([])
    assert (len(indexer.catalogue.patches), indexer.catalogue.index) == (0, None)
