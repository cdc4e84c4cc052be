import numpy as np
import pytest

from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.retrieval.generic_vocabulary import MOST_WORDS, generic_vocabulary, size_for
from mitd_ros.vision.retrieval.inverted_file import NEIGHBOURS, UNIT, Entries, InvertedFile
from mitd_ros.vision.retrieval.neighbours import MOST_COMPARED, nearest_of_all
from mitd_ros.vision.retrieval.vocabulary import FEATURES_PER_WORD, Vocabulary, kmeans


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


def entries(owner, descriptors):
    return Entries.gather([(owner, features(descriptors))])


def ranked(*precedence):
    return np.array(precedence, np.int32)


def neighbours(index, queries):
    """Their templates' precedence, their indices in those, and their distances."""
    nearest, distances = index.nearest(queries)
    rows = nearest[nearest >= 0]
    return (
        index.precedence[index.entries.owners[rows]].tolist(),
        index.entries.postings[rows, 0].tolist(),
        distances.tolist(),
    )


def owners_found(index, descriptors):
    nearest, distances = index.nearest(descriptors)
    return np.where(distances[:, 0] == 0, index.entries.postings.view(np.int32)[nearest[:, 0], 3], -1)


@pytest.mark.parametrize("rows", [1, 15, 16, 17, 700])
def test_neighbours_are_those_of_brute_force(rows):
    queries, descriptors = clustered(30, 1), clustered(rows, 2)
    nearest, distances = nearest_of_all(queries, descriptors, 4)
    exact = ((queries[:, None].astype(int) - descriptors) ** 2).sum(2)
    assert (distances[:, :rows] == np.sort(exact)[:, :4] // 64 * 64).all()
    assert (np.take_along_axis(exact, nearest[:, :rows], 1) // 64 * 64 == distances[:, :rows]).all()
    assert (nearest[:, rows:] == -1).all()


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
    parts = [clustered(3000, 0), *(clustered(40, seed) for seed in range(1, 12))]
    versions = [InvertedFile.of(entries(0, parts[0]), *Vocabulary.train(parts[0]))]
    for owner, descriptors in enumerate(parts[1:], 1):
        versions.append(versions[-1].changed(entries(owner, descriptors), ranked(*range(owner + 1))))
    for owner, descriptors in enumerate(parts):
        for number, version in enumerate(versions):
            assert (owners_found(version, descriptors) == (owner if owner <= number else -1)).all()
    assert 1 < len({id(version.entries) for version in versions}) < 5  # most changes copy nothing


@pytest.mark.parametrize("gone", [0, 1])
def test_a_dropped_template_is_never_matched_again(gone):
    parts = [clustered(3000, 0), clustered(20, 1)]
    index = InvertedFile.build(enumerate(map(features, parts)), Vocabulary.train(np.concatenate(parts))[0], 3020)
    index = index.changed(Entries.empty(0), ranked(-1, 0) if gone == 0 else ranked(0, -1))
    nearest, _ = index.nearest(parts[gone])
    assert (index.entries.owners[nearest[nearest >= 0]] != gone).all()
    assert (owners_found(index, parts[1 - gone]) == 1 - gone).all()


@pytest.mark.parametrize("rows", [1, 7, 16, 17, 64, 65, 700, MOST_COMPARED + 100])
def test_a_list_of_any_length_gives_the_neighbours_of_brute_force(rows):
    queries, descriptors = clustered(30, 1), clustered(rows, 2)
    index = InvertedFile.build([(0, features(descriptors))], Vocabulary.train(descriptors[:1])[0], rows)
    nearest, distances = index.nearest(queries)
    exact = ((queries[:, None].astype(int) - descriptors) ** 2).sum(2)
    assert (nearest[:, :rows] == np.argsort(exact, kind="stable")[:, :NEIGHBOURS]).all()
    assert (distances[:, :rows] == np.sort(exact)[:, :NEIGHBOURS]).all()
    assert (nearest[:, rows:] == -1).all()
    assert np.isinf(distances[:, rows:]).all()


@pytest.mark.parametrize("expected", [0, 500, 9000])
def test_building_in_place_files_as_copying_does(expected):
    owned = [(owner, features(clustered(700, owner))) for owner in range(3)]
    gathered = Entries.gather(owned)
    copied = InvertedFile.of(gathered, *Vocabulary.train(gathered.descriptors))
    built = InvertedFile.build(owned, copied.vocabulary, expected)
    assert (built.spans == copied.spans).all()
    assert all(map(np.array_equal, built.entries.first(2100), copied.entries.first(2100)))


def test_ties_go_by_precedence_wherever_the_entries_lie():
    bulk, shared, queries = clustered(9000, 0), clustered(10, 1), clustered(60, 1)
    vocabulary, parts = Vocabulary.train(bulk)[0], [bulk, *[shared] * 12]
    fresh = InvertedFile.build(enumerate(map(features, parts)), vocabulary, 0)
    grown = InvertedFile.build([(0, features(bulk)), (1, features(shared))], vocabulary, 9010)
    precedence, table = [0, -1], grown.entries
    for rank in np.random.default_rng(0).permutation(12) + 1:
        precedence.append(rank)
        grown = grown.changed(entries(len(precedence) - 1, shared), ranked(*precedence))
    assert grown.entries is table  # so it still has recent lists and struck entries
    assert neighbours(grown, queries) == neighbours(fresh, queries)
    assert neighbours(grown, shared[:1])[0] == list(range(1, NEIGHBOURS + 1))


def test_the_generic_vocabulary_follows_the_number_of_features_in_rare_steps():
    counts = np.arange(1500, 1_500_000, 1500)
    sizes = np.array([size_for(int(count)) for count in counts])
    assert (np.abs(np.log2(counts / sizes / FEATURES_PER_WORD)) <= 0.5).all()
    assert np.count_nonzero(np.diff(sizes)) == 10
    assert size_for(10**9) == MOST_WORDS
    for size in (size_for(0), 2048):
        assert len(generic_vocabulary(size).words) == pytest.approx(size, rel=0.1)
