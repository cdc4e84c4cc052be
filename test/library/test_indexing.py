from dataclasses import replace

import numpy as np
from stored_targets import target

from mitd_ros.library.indexing import Indexer
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.image.pyramid import gaussian_pyramid
from mitd_ros.vision.retrieval.generic_vocabulary import WORDS_FILE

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
        if of.name in self.unreadable:
            return None
        patch, own = Patch(0, gaussian_pyramid(np.zeros((32, 32), np.uint8)), np.eye(3), None), descriptors(of)
        features = Features(np.zeros((len(own), 3, 2)), own, np.ones(len(own)))
        return LearntObject(ObjectModel(of.name, [patch]), [features])


def answers(catalogue, queries):
    nearest, distances = catalogue.index.nearest(queries)
    owners = catalogue.index.entries.owners[nearest[nearest >= 0]]
    return [catalogue.patches[owner].model.name for owner in owners], distances.tolist()


def test_any_history_gives_the_answers_of_a_fresh_index():
    rng, running, present, sizes = np.random.default_rng(0), Indexer(Loader()), {"bulk": header("bulk", 0, 1500)}, set()
    queries = np.concatenate([SHARED, WORDS[::500]])
    for step in range(1, 60):
        name = f"sign {rng.integers(16)}"
        if rng.random() < 0.25:
            present.pop(name, None)
        else:
            present[name] = header(name, step)
        running.update(list(present.values()))
        fresh = Indexer(Loader())
        fresh.update(list(present.values())[::-1])
        assert answers(running.catalogue, queries) == answers(fresh.catalogue, queries)
        assert answers(running.catalogue, SHARED[:1])[0][: len(present)] == sorted(present)[:8]
        sizes.add(len(running.catalogue.index.vocabulary.words))
    assert len(sizes) > 1


def test_a_change_loads_only_what_is_new_and_leaves_the_last_snapshot_alone():
    indexer, headers = Indexer(load := Loader()), [header("b", 0, 1500), header("a", 1)]
    assert indexer.update(headers[:1])
    before = indexer.catalogue
    answered = answers(before, SHARED)
    assert not indexer.update(headers[:1])
    assert indexer.catalogue is before
    assert indexer.update(headers)
    assert indexer.update(headers[:1])
    assert (load.asked, answers(before, SHARED)) == (["b", "a"], answered)


def test_models_outlive_a_change_of_vocabulary():
    indexer = Indexer(Loader())
    indexer.update([header("a", 0)])
    before = indexer.catalogue
    indexer.update([header("a", 0), header("b", 1, 9000)])
    assert indexer.catalogue.index.vocabulary is not before.index.vocabulary
    assert before.models["a"] in indexer.catalogue


def test_a_target_that_did_not_load_is_asked_for_again():
    indexer, headers = Indexer(load := Loader()), [header("a", 0), header("b", 1)]
    for unreadable, changed, names in (
        ("ab", False, []),
        ("b", True, ["a"]),
        ("b", False, ["a"]),
        ("", True, ["a", "b"]),
    ):
        load.unreadable = set(unreadable)
        assert (indexer.update(headers), list(indexer.catalogue.models)) == (changed, names)
    assert indexer.update([])
    assert (indexer.catalogue.patches, indexer.catalogue.index) == ({}, None)
