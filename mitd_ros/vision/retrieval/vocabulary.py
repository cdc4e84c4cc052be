"""Visual words by k-means, in two levels so that quantising compares with few of them (Zhou et al., section 1.2)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mitd_ros.vision.retrieval.codes import Codes
from mitd_ros.vision.retrieval.neighbours import MOST_COMPARED, Lists, nearest_of_all
from mitd_ros.vision.simd.jit import kernel

FEATURES_PER_WORD = 24
"""K follows the data: at this many, comparing with the words costs about as much as scanning their lists."""


@kernel
def _move_to_means(descriptors: np.ndarray, labels: np.ndarray, centres: np.ndarray) -> None:
    sums, counts = np.zeros(centres.shape, np.int32), np.zeros(len(centres), np.int32)
    for descriptor, label in enumerate(labels):
        counts[label] += 1
        for index in range(centres.shape[1]):
            sums[label, index] += descriptors[descriptor, index]
    for label in range(len(centres)):
        for index in range(centres.shape[1] if counts[label] else 0):
            centres[label, index] = np.rint(sums[label, index] / counts[label])


def kmeans(
    descriptors: np.ndarray, k: int, rounds: int = 5, samples_per_centre: int = 16, size: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """At most 4096 centres of the first `size` numbers, and each descriptor's nearest. Nothing is random."""
    count = min(len(descriptors), samples_per_centre * k)
    sample = descriptors[np.arange(count) * len(descriptors) // count]
    k = min(k, count, MOST_COMPARED)
    centres = sample[np.arange(k) * count // k, :size].copy()
    for _ in range(rounds):
        _move_to_means(sample, nearest_of_all(sample, centres, 1)[0].ravel(), centres)
    return centres, nearest_of_all(descriptors, centres, 1)[0].ravel()


@dataclass(frozen=True, eq=False)
class Vocabulary:
    branches: np.ndarray
    """(b, size) int8: the upper level's centres."""
    spans: np.ndarray
    """(b, 2) int32: where each branch's words start and end."""
    words: np.ndarray
    """(K, size) int8. Their numbers are odd, so that their codes are exact."""

    @staticmethod
    def train(
        descriptors: np.ndarray, features_per_word: float = FEATURES_PER_WORD, size: int | None = None
    ) -> tuple["Vocabulary", np.ndarray]:
        """The vocabulary of at least one descriptor, and each descriptor's word. `size` may be `codes.PREFIX`."""
        branches, labels = kmeans(
            descriptors, round(1.5 * (len(descriptors) / features_per_word) ** 0.5) + 1, 8, 64, size
        )
        order, sizes = np.argsort(labels.astype(np.uint16), kind="stable"), np.bincount(labels, minlength=len(branches))
        firsts, words = [0], []
        for members in np.split(order, np.cumsum(sizes[sizes > 0])[:-1]):
            centres, leaves = kmeans(descriptors[members], round(len(members) / features_per_word) or 1, 3, 12, size)
            labels[members] = firsts[-1] + leaves
            firsts.append(firsts[-1] + len(centres))
            words.append(centres)
        spans = np.column_stack([firsts[:-1], firsts[1:]]).astype(np.int32)
        return Vocabulary(branches[sizes > 0], spans, np.concatenate(words) | 1), labels

    def nearest(self, descriptors: np.ndarray, count: int, opened: int) -> tuple[np.ndarray, np.ndarray]:
        """(n, count) each: the nearest words within the `opened` nearest branches, as `Lists.nearest` gives them."""
        branches, words = self._levels
        return words.nearest(descriptors, count, branches.nearest(descriptors, opened)[0])

    def quantise(self, descriptors: np.ndarray, count: int = 1, opened: int = 1) -> np.ndarray:
        """The same without their distances."""
        return self.nearest(descriptors, count, opened)[0]

    @cached_property
    def _levels(self) -> tuple[Lists, Lists]:
        return Lists.whole(self.branches), Lists.of(Codes.of(self.words), self.spans.reshape(-1, 1, 2))
