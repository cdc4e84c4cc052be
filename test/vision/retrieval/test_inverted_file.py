import numpy as np
import pytest

from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.retrieval import generic_vocabulary as generic
from mitd_ros.vision.retrieval.codes import PREFIX, STEPS, middle
from mitd_ros.vision.retrieval.inverted_file import NEIGHBOURS, Entries, InvertedFile, Layout
from mitd_ros.vision.retrieval.neighbours import GRAIN, MOST_COMPARED, OUT_OF_REACH, nearest_of_all
from mitd_ros.vision.retrieval.postings import SHORT, UNIT, frame_at, owner_at, owners_of, post
from mitd_ros.vision.retrieval.vocabulary import FEATURES_PER_WORD, Vocabulary, kmeans
from mitd_ros.vision.simd.jit import kernel

LAYOUTS = pytest.mark.parametrize("layout", [Layout(), Layout(is_short=True)], ids=["full", "short"])


def clustered(count, seed, clusters=40):
    centres = np.random.default_rng(0).normal(0, 22, (clusters, 64))
    return (centres[np.arange(count) % clusters] + np.random.default_rng(seed).normal(0, 9, (count, 64))).astype(
        np.int8
    )


def features(descriptors):
    """Each has its index as its x, in steps of the stored frames."""
    frames = np.zeros((len(descriptors), 3, 2))
    frames[:, 0, 0] = np.arange(len(descriptors)) / UNIT
    return Features(frames, descriptors, np.ones(len(descriptors)))


def built(parts, vocabulary, layout):
    return (
        InvertedFile.empty(vocabulary, layout).added(enumerate(map(features, parts))).ranked(ranked(*range(len(parts))))
    )


def ranked(*precedence):
    return np.array(precedence, np.int32)


def neighbours(index, queries):
    """Their templates' precedence, their codes, and their distances."""
    nearest, distances = index.nearest(queries)
    rows = nearest[nearest >= 0]
    codes = index.entries.codes.take(rows).numbers
    return index.precedence[index.entries.owners[rows]].tolist(), codes.tolist(), distances.tolist()


def owners_found(index, descriptors):
    nearest, distances = index.nearest(descriptors)
    return np.where(distances[:, 0] < 500, index.entries.owners[nearest[:, 0]], -1)


def squared(queries, descriptors):
    return ((queries[:, None].astype(int) - descriptors) ** 2).sum(2)


@pytest.mark.parametrize("count", [1, 4, 64])
@pytest.mark.parametrize("rows", [1, 15, 16, 17, 700])
@pytest.mark.parametrize("size", [PREFIX, 64])
def test_neighbours_are_those_of_brute_force(rows, count, size):
    queries, descriptors = clustered(30, 1), clustered(rows, 2)[:, :size] | 1
    nearest, distances = nearest_of_all(queries, descriptors, count)
    exact = squared(queries, np.pad(descriptors, ((0, 0), (0, 64 - size))))
    assert distances[:, :rows] == pytest.approx(np.sort(exact)[:, :count], abs=GRAIN)
    assert distances[:, :rows] == pytest.approx(np.take_along_axis(exact, nearest[:, :rows], 1), abs=GRAIN)
    assert all(len(set(row)) == len(row) for row in nearest[:, :rows].tolist())
    assert (nearest[:, rows:] == -1).all()


def test_no_queries_and_opposite_descriptors():
    descriptors = np.full((1, 64), 25, np.int8)
    assert nearest_of_all(descriptors[:0], descriptors, 2)[0].shape == (0, 2)
    assert nearest_of_all(-descriptors, descriptors, 1)[1].item() == 400**2


def test_clustering_error_falls_with_k():
    descriptors = clustered(2000, 1)
    errors = [
        np.square(descriptors - centres[labels].astype(float)).mean()
        for centres, labels in (kmeans(descriptors, k) for k in (3, 17, 130))
    ]
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < 1.5 * 9**2


@pytest.mark.parametrize("count", [1, 500, 20_000])
def test_k_follows_the_data_and_training_agrees_with_quantising(count):
    descriptors = clustered(count, 1)
    vocabulary, words = Vocabulary.train(descriptors)
    assert len(vocabulary.words) == pytest.approx(count / FEATURES_PER_WORD, rel=0.2, abs=1)
    assert (vocabulary.quantise(descriptors).ravel() == words).all()


def test_changes_leave_earlier_versions_whole():
    parts = [clustered(3000, 0), *(clustered(250, seed) for seed in range(1, 12))]
    versions = [InvertedFile.of(Entries.gather([(0, features(parts[0]))]), *Vocabulary.train(parts[0]))]
    for owner, descriptors in enumerate(parts[1:], 1):
        versions.append(versions[-1].added([(owner, features(descriptors))]).ranked(ranked(*range(owner + 1))))
    for owner, descriptors in enumerate(parts):
        for number, version in enumerate(versions):
            assert (owners_found(version, descriptors) == (owner if owner <= number else -1)).all()
    assert 1 < len({id(version.entries) for version in versions}) < 5  # most changes copy nothing


@LAYOUTS
@pytest.mark.parametrize("gone", [0, 1])
def test_a_dropped_template_is_never_matched_again(gone, layout):
    parts = [clustered(3000, 0), clustered(20, 1)]
    index = built(parts, Vocabulary.train(np.concatenate(parts))[0], layout)
    index = index.ranked(ranked(-1, 0) if gone == 0 else ranked(0, -1))
    nearest, _ = index.nearest(parts[gone])
    assert (index.entries.owners[nearest[nearest >= 0]] != gone).all()
    assert (owners_found(index, parts[1 - gone]) == 1 - gone).all()
    assert neighbours(index.compacted(), parts[0]) == neighbours(index, parts[0])
    assert np.diff(index.compacted().spans).sum() == index.alive == len(parts[1 - gone])


@LAYOUTS
@pytest.mark.parametrize("rows", [1, 7, 16, 17, 700, MOST_COMPARED + 100])
def test_a_list_of_any_length_gives_the_neighbours_of_brute_force_among_what_its_codes_can_hold(rows, layout):
    bits, word = 2 if layout.is_short else 4, clustered(1, 0)[:, :PREFIX] // 2 | 1
    steps = np.floor(np.random.default_rng(0).normal(0, 16 / STEPS[bits], (rows, 64)))
    steps = steps.clip(-middle(bits), middle(bits) - 1) + 0.5
    queries, descriptors = clustered(30, 1), (np.pad(word, ((0, 0), (0, PREFIX))) + STEPS[bits] * steps).astype(np.int8)
    index = built([descriptors], Vocabulary(word, np.array([[0, 1]], np.int32), word), layout)
    nearest, distances = index.nearest(queries)
    exact = squared(queries, descriptors)
    is_open = squared(queries, np.pad(word, ((0, 0), (0, PREFIX)))) < OUT_OF_REACH
    least = np.where(is_open, np.sort(exact)[:, :NEIGHBOURS], np.inf)
    assert distances[:, :rows] == pytest.approx(np.where(least < OUT_OF_REACH, least, np.inf), abs=2 * GRAIN)
    assert (np.abs(np.take_along_axis(exact, nearest, 1) - distances)[nearest >= 0] <= 2 * GRAIN).all()
    assert (nearest[:, rows:] == -1).all()


@LAYOUTS
def test_ties_go_by_precedence_wherever_the_entries_lie(layout):
    bulk, shared, queries = clustered(30_000, 0), clustered(10, 1), clustered(60, 1)
    vocabulary = Vocabulary.train(bulk, size=PREFIX)[0]
    fresh, grown = built([bulk, *[shared] * 12], vocabulary, layout), built([bulk, shared], vocabulary, layout)
    precedence, table = [0, -1], grown.entries
    for rank in np.random.default_rng(0).permutation(12) + 1:
        precedence.append(rank)
        grown = grown.added([(len(precedence) - 1, features(shared))]).ranked(ranked(*precedence))
    assert grown.entries is table  # so it still has recent lists and erased entries
    assert neighbours(grown, queries) == neighbours(fresh, queries)
    assert neighbours(grown, shared[:1])[0] == list(range(1, NEIGHBOURS + 1))


def test_a_short_posting_keeps_its_template_and_nearly_its_frame():
    rng, owners = np.random.default_rng(0), np.array([0, 1, 70_000, (1 << 20) - 1] * 50)
    frames = rng.uniform(-1, 1, (200, 3, 2))
    frames[:, 1:] *= rng.uniform(0.01, 0.3, (200, 1, 1)) / np.linalg.norm(frames[:, 1:], axis=2, keepdims=True)
    postings, read = post(owners, frames, SHORT), np.empty((200, 7))
    _read(postings, read)
    assert read[:, 6].tolist() == owners_of(postings).tolist() == owners.tolist()
    errors = np.linalg.norm(read[:, :6].reshape(-1, 3, 2) - frames, axis=2)
    assert errors[:, 0].max() < 0.002
    assert (errors[:, 1:] / np.linalg.norm(frames[:, 1:], axis=2)).max() < 0.07


@kernel
def _read(postings, out):
    for entry in range(len(postings)):
        out[entry, 6] = owner_at(postings, entry)
        for index in range(6):
            out[entry, index] = frame_at(postings, entry, index)


def test_the_generic_vocabulary_follows_the_number_of_features_in_rare_steps():
    counts = np.arange(750, 750_000, 750)
    sizes = np.array([generic.size_for(int(count)) for count in counts])
    assert (np.abs(np.log2(counts / sizes / generic.FEATURES_PER_WORD)) <= 0.5).all()
    assert np.count_nonzero(np.diff(sizes)) == 10
    assert generic.size_for(10**9) == generic.MOST_WORDS
    for size in (generic.size_for(0), 2048):
        assert len(generic.generic_vocabulary(size).words) == pytest.approx(size, rel=0.1)
