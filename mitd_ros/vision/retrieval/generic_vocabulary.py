"""Vocabularies that owe nothing to the features that they index, so that adding some leaves the others' words alone."""

import zlib
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from mitd_ros.vision.retrieval.codes import PREFIX, STEPS
from mitd_ros.vision.retrieval.inverted_file import Layout
from mitd_ros.vision.retrieval.vocabulary import Vocabulary

WORDS_FILE = Path(__file__).with_name("words.npy")
"""(about `MOST_WORDS`, 64) int8, made by tools/learn_vocabulary.py."""
MOST_WORDS = 1 << 16
"""More shorten the lists of a library of thousands, and cost 64 bytes each in the package."""
FEATURES_PER_WORD = 12
"""Features gather in a part of the generic words, whose lists are three times as long."""
_LAYOUTS = (  # by the least features; a flat target has about 1400
    (1 << 22, Layout(4, 2, is_short=True, patience=0.25)),
    (1 << 21, Layout(4, 3, patience=0.5)),
    (100_000, Layout(8, 3)),
    (0, Layout(12, 4)),
)
_FEWEST_WORDS = 1 << 6  # fewer would spare no time; more would hide neighbours from a search for one small target


def size_for(features: int) -> int:
    """The number of words for so many features. It moves in powers of two, so it seldom changes."""
    size = _FEWEST_WORDS
    while size < MOST_WORDS and 2 * (size * FEATURES_PER_WORD) ** 2 < features**2:
        size *= 2
    return size


def layout_for(features: int) -> Layout:
    """A small library has time to spare. With the most words, lists only grow, so fewer are opened."""
    return next(layout for least, layout in _LAYOUTS if features >= least)


def recipe_for(features: int) -> str:
    """Two indexes with the same recipe file a feature alike. Raise its first number when the filing changes."""
    return f"1 {size_for(features)} {layout_for(features).is_short} {PREFIX} {STEPS} {_words_checksum()}"


@cache
def _words_checksum() -> int:
    return zlib.crc32(WORDS_FILE.read_bytes())


@lru_cache(maxsize=2)
def generic_vocabulary(size: int) -> Vocabulary:
    """Of about `size` words, by clustering the packaged ones."""
    words = np.load(WORDS_FILE)[:: max(MOST_WORDS // (32 * size), 1)]  # k-means would sample them anyway
    return Vocabulary.train(words, len(words) / size, PREFIX)[0]
