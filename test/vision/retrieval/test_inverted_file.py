import numpy as np
import pytest

from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.retrieval.inverted_file import Entries, InvertedFile
from mitd_ros.vision.retrieval.neighbours import nearest_of_all
from mitd_ros.vision.retrieval.vocabulary import FEATURES_PER_WORD, Vocabulary, kmeans


def clustered(count, seed, clusters=40):
    centres = np.random.default_rng(0).normal(0, 22, (clusters, 64))
    return (centres[np.arange(count) % clusters] + np.random.default_rng(seed).normal(0, 9, (count, 64))).astype(
        np.int8
    )


def entries(owner, descriptors):
    return Entries.gather(
        [(owner, Features(np.zeros((len(descriptors), 3, 2)), descriptors, np.ones(len(descriptors))))]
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
        words = versions[-1].vocabulary.quantise(descriptors).ravel()
        versions.append(versions[-1].changed(entries(owner, descriptors), words, np.ones(owner, bool)))
    for owner, descriptors in enumerate(parts):
        for number, version in enumerate(versions):
            assert (owners_found(version, descriptors) == (owner if owner <= number else -1)).all()
    assert 1 < len({id(version.entries) for version in versions}) < 5  # most changes copy nothing


@pytest.mark.parametrize("gone", [0, 1])
def test_a_dropped_template_is_never_matched_again(gone):
    parts = [clustered(3000, 0), clustered(20, 1)]
    vocabulary, words = Vocabulary.train(np.concatenate(parts))
    index = InvertedFile.of_parts(
        zip(map(entries, (0, 1), parts), np.split(words, [3000]), strict=True), vocabulary, words
    )
    index = index.changed(Entries.empty(0), np.zeros(0, np.int32), np.arange(2) != gone, dropped=True)
    nearest, distances = index.nearest(parts[gone])
    assert (index.entries.postings.view(np.int32)[nearest[distances < 45_000], 3] != gone).all()
    assert (owners_found(index, parts[1 - gone]) == 1 - gone).all()
