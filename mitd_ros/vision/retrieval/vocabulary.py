"""Visual words by k-means, in two levels so that quantising compares with few of them (Zhou et al., section 1.2)."""

from typing import NamedTuple

import numpy as np

from mitd_ros.vision.features.sift import DESCRIPTOR_BYTES
from mitd_ros.vision.retrieval.neighbours import MOST_COMPARED, nearest_among, nearest_of_all
from mitd_ros.vision.simd.jit import kernel

FEATURES_PER_WORD = 24
"""K follows the data: at this many, comparing with the words costs about as much as scanning their lists."""


@kernel
def _move_to_means(descriptors: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> None:
    sums, counts = np.zeros(centres.shape, np.int32), np.zeros(len(centres), np.int32)
    for descriptor, label in enumerate(labels):
        counts[label] += 1
        for index in range(DESCRIPTOR_BYTES):
            sums[label, index] += descriptors[descriptor, index]
    for label in range(len(centres)):
        for index in range(DESCRIPTOR_BYTES if counts[label] else 0):
            centres[label, index] = np.rint(sums[label, index] / counts[label])


def kmeans(
    descriptors: np.ndarray, k: int, rounds: int = 5, samples_per_centre: int = 16
) -> tuple[np.ndarray, np.ndarray]:
    """At most 4096 centres, and each descriptor's nearest. The same descriptors give the same result."""
    count = min(len(descriptors), samples_per_centre * k)
    sample = descriptors[np.arange(count) * len(descriptors) // count]
    k = min(k, count, MOST_COMPARED)
    centres = sample[np.arange(k) * count // k]
    for _ in range(rounds):
        _move_to_means(sample, nearest_of_all(sample, centres, 1)[0].ravel(), centres)
    return centres, nearest_of_all(descriptors, centres, 1)[0].ravel()


class Vocabulary(NamedTuple):
    branches: np.ndarray
    """(b, 64) int8: the upper level's centres."""
    spans: np.ndarray
    """(b, 2) int32: where each branch's words start and end."""
    words: np.ndarray
    """(K, 64) int8."""

    @staticmethod
    def train(descriptors: np.ndarray, features_per_word: float = FEATURES_PER_WORD) -> tuple["Vocabulary", np.ndarray]:
        """The vocabulary of at least one descriptor, and each descriptor's word."""
        branches, labels = kmeans(descriptors, round(1.5 * (len(descriptors) / features_per_word) ** 0.5) + 1, 8, 64)
        order, sizes = np.argsort(labels.astype(np.uint16), kind="stable"), np.bincount(labels, minlength=len(branches))
        firsts, words = [0], []
        for members in np.split(order, np.cumsum(sizes[sizes > 0])[:-1]):
            centres, leaves = kmeans(descriptors[members], round(len(members) / features_per_word) or 1, 3, 12)
            labels[members] = firsts[-1] + leaves
            firsts.append(firsts[-1] + len(centres))
            words.append(centres)
        spans = np.column_stack([firsts[:-1], firsts[1:]]).astype(np.int32)
        return Vocabulary(branches[sizes > 0], spans, np.concatenate(words)), labels

    def quantise(self, descriptors: np.ndarray, count: int = 1, opened: int = 1) -> np.ndarray:
        """(n, count): each descriptor's nearest words within its `opened` nearest branches; -1 where those run out."""
        return nearest_among(
            descriptors, nearest_of_all(descriptors, self.branches, opened)[0], self.spans, self.words, count
        )[0]
