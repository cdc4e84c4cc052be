"""Useful features (Zhou et al., section 2.2): those that other views match correctly, weighted by TF-IDF."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mitd_ros.vision.retrieval
from mitd_ros.enrollment.simulation import Face, Viewpoint, observe, render, shaken
from mitd_ros.vision.features.keypoints import spread_choice
from mitd_ros.vision.features.repeatability import ALIKE, correct_matches
from mitd_ros.vision.features.sift import Features, Sift
from mitd_ros.vision.retrieval.vocabulary import Vocabulary

MOST = 100
"""The paper's bound. Here each viewpoint and band of scale has one, since a frame shows only a few of those."""


class Group(NamedTuple):
    viewpoint: Viewpoint
    most: tuple[int, ...] = (MOST, MOST, MOST)
    """Features kept in each band of scale, from the finest. The last band takes all coarser ones too."""
    density: float = 0.6
    """Of the keypoints to choose from, as in `observe`."""
    trials: int = 1
    """Disturbed copies that vote."""
    favour: float = 0.0
    """The power of a feature's strength in its weight. More suits views that get few of a frame's features."""


FRONTAL = (
    Group(Viewpoint(420), (130, 120, 50), density=0.8),
    Group(Viewpoint(290)),
    Group(Viewpoint(140, blur=1.6), (30, 60, 60)),
    Group(Viewpoint(100), (100, 70)),
    Group(Viewpoint(55), (90,)),
)
TILTED = (
    Group(Viewpoint(100, 1.7, views=4), (130, 70)),
    Group(Viewpoint(64, 2.3, views=6), (200,)),
    Group(Viewpoint(140, 2.9, views=8), (150, 70), favour=0.4),
    Group(Viewpoint(200, 5.5, views=14), (160, 60), favour=0.8),
)
_BAND_EDGES = (2.2, 4.2)  # sigmas in the simulated view
_REAL_VIEW = 2  # what a match in a photo counts for, beside one in a simulated view
_UNMATCHED = 0.15  # and what no match counts for
_CROWDING = 0.2  # more spreads the features more evenly, for covered targets, and takes weaker ones
_TILES = 6  # a side of the face, as documents


class Selection(NamedTuple):
    features: Features
    """In the template's unit coordinates."""
    total: int
    """How many there were to choose from."""


class _Background(NamedTuple):
    vocabulary: Vocabulary
    frequencies: np.ndarray
    """In how many documents each word occurs."""
    documents: int


def _frequencies(words: np.ndarray, documents: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    occurs = np.zeros((documents.max(initial=0) + 1, len(vocabulary.words)), bool)
    occurs[documents, words] = True
    return occurs.sum(0)


@cache
def _background() -> _Background:
    pictures = np.load(Path(mitd_ros.vision.retrieval.__file__).with_name("background.npy"))
    vocabulary, words = Vocabulary.train(np.concatenate(pictures), features_per_word=2.5)
    documents = np.arange(len(pictures)).repeat(pictures.shape[1])
    return _Background(vocabulary, _frequencies(words, documents, vocabulary), len(pictures))


def _tiles(features: Features, side: int) -> np.ndarray:
    column, row = np.clip((features.affine_frames[:, 0].T + 1) * side / 2, 0, side - 1).astype(np.int64)
    return row * side + column


def inverse_document_frequency(features: Features) -> np.ndarray:
    """Of each feature's word. The documents are background pictures and 36 tiles of the face.

    The paper's documents, the target's own views, would give its best words no weight. With the tiles, a word that
    repeats over the face, such as a window, weighs less too.
    """
    vocabulary, elsewhere, documents = _background()
    words = vocabulary.quantise(features.descriptors).ravel()
    frequencies = elsewhere + _frequencies(words, _tiles(features, _TILES), vocabulary)
    return np.log((documents + _TILES**2 + 1) / frequencies[words])


def choose_useful(matches: np.ndarray, weights: np.ndarray, tiles: np.ndarray, most: int = MOST) -> np.ndarray:
    """The 50 to 100 rule: the indices of the matched features, cut to the heaviest or filled up with the heaviest."""
    matched, unmatched = np.flatnonzero(matches > 0), np.flatnonzero(matches == 0)
    if 2 * len(matched) >= most:
        return matched[spread_choice(weights[matched], tiles[matched], most, _CROWDING)]
    filling = spread_choice(weights[unmatched], tiles[unmatched], most - len(matched), _CROWDING)
    return np.append(matched, unmatched[filling])


def _matches(features: Features, view: Features) -> np.ndarray:
    """Whether each feature is matched correctly in a view; a near match counts for more than a far one."""
    partner, distance = correct_matches(features, view)
    return (partner >= 0) * np.maximum(0, 1 - distance / ALIKE) ** 0.5


def select_features(
    face: Face, photos: Sequence[Features] = (), groups: Sequence[Group] = FRONTAL + TILTED
) -> Selection:
    """Choose a face's useful features. `photos` holds those of real training views, in the face's unit coordinates."""
    sift, rng, own_size = Sift(), np.random.default_rng(0), face.grey.size**0.5
    parts, matches, strengths, bands, bounds = [], [], [], [], list[int]()
    for viewpoint, most, density, trials, favour in groups:
        if viewpoint.size > 1.6 * own_size:  # enlarging a small face further would add nothing
            viewpoint = viewpoint._replace(size=1.6 * own_size * (viewpoint.size / FRONTAL[0].viewpoint.size) ** 0.5)
        sheet = render(face, viewpoint)
        features, sigmas = observe(sift, sheet, density)
        parts.append(features)
        strengths.append(features.strengths**favour)
        matches.append(sum(_matches(features, observe(sift, shaken(sheet, rng), density)[0]) for _ in range(trials)))
        bands.append(len(bounds) + np.digitize(sigmas, _BAND_EDGES[: len(most) - 1]))
        bounds += most
    features, count, band = Features.join(parts), np.concatenate(matches), np.concatenate(bands)
    count += _REAL_VIEW * sum(_matches(features, photo) for photo in photos)
    weights = (_UNMATCHED + count) * inverse_document_frequency(features) * np.concatenate(strengths)
    tiles, members = _tiles(features, 4), (np.flatnonzero(band == number) for number in range(len(bounds)))
    chosen = [
        member[choose_useful(count[member], weights[member], tiles[member], most)]
        for member, most in zip(members, bounds, strict=True)
    ]
    return Selection(features.take(np.concatenate(chosen)), len(count))
