"""Useful features (Zhou et al., section 2.2): those that other views match correctly, weighted by TF-IDF."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mitd_ros.vision.retrieval
from mitd_ros.enrollment.simulation import Face, Viewpoint, observe, resized
from mitd_ros.vision.features.keypoints import spread_choice
from mitd_ros.vision.features.repeatability import ALIKE, correct_matches
from mitd_ros.vision.features.sift import Features, Sift
from mitd_ros.vision.retrieval.vocabulary import Vocabulary

FEWEST, MOST = 50, 100
"""The paper's bounds. They hold for each group of viewpoints and band of scale, since a frame shows only a few."""
Group = tuple[Viewpoint, ...]
FRONTAL: tuple[Group, ...] = ((Viewpoint(440),), (Viewpoint(300),), (Viewpoint(75),))
TILTED: tuple[Group, ...] = (
    *((Viewpoint(90, 1.8, direction), Viewpoint(90, 1.8, direction + 90)) for direction in (0, 45)),
    tuple(Viewpoint(120, 2.7, direction) for direction in range(10, 180, 22)),
    tuple(Viewpoint(200, 4.5, direction) for direction in range(0, 180, 15)),
)
_BAND_EDGES = (2.2, 4.2)  # sigmas in the simulated view. Tilted views are small, and have only the first.
_REAL_VIEW = 2  # what a match in a photo counts for, beside one in a simulated view


class Selection(NamedTuple):
    features: Features
    """In the template's unit coordinates."""
    total: int
    """How many there were to choose from."""


@cache
def _background() -> np.ndarray:
    return np.load(Path(mitd_ros.vision.retrieval.__file__).with_name("background.npy"))


def _tiles(features: Features, side: int) -> np.ndarray:
    column, row = np.clip((features.affine_frames[:, 0].T + 1) * side / 2, 0, side - 1).astype(np.int64)
    return row * side + column


def inverse_document_frequency(features: Features) -> np.ndarray:
    """Of each feature's word. The documents are background pictures and 36 tiles of the face.

    The paper's documents, the target's own views, would give its best words no weight. With the tiles, a word that
    repeats over the face, such as a window, weighs less too.
    """
    background = _background()
    count = 36 + len(background)
    documents = np.concatenate([_tiles(features, 6), np.repeat(np.arange(36, count), background.shape[1])])
    vocabulary, words = Vocabulary.train(np.concatenate([features.descriptors, *background]), features_per_word=8)
    occurs = np.zeros((len(vocabulary.words), count), bool)
    occurs[words, documents] = True
    return np.log((count + 1) / occurs.sum(1)[words[: len(features.descriptors)]])


def choose_useful(matches: np.ndarray, weights: np.ndarray, tiles: np.ndarray) -> np.ndarray:
    """The 50 to 100 rule: the indices of the matched features, cut to the heaviest or filled up with the heaviest."""
    matched, unmatched = np.flatnonzero(matches > 0), np.flatnonzero(matches == 0)
    if len(matched) >= FEWEST:
        return matched[spread_choice(weights[matched], tiles[matched], MOST, 0.15)]
    return np.append(matched, unmatched[spread_choice(weights[unmatched], tiles[unmatched], MOST - len(matched), 0.15)])


def _match_count(features: Features, views: Sequence[Features]) -> np.ndarray:
    """In how many views each feature is matched correctly; a near match counts for more than a far one."""
    count = np.zeros(len(features.descriptors))
    for view in views:
        partner, distance = correct_matches(features, view)
        count += (partner >= 0) * np.maximum(0, 1 - distance / ALIKE) ** 0.5
    return count


def select_features(
    face: Face, photos: Sequence[Features] = (), groups: Sequence[Group] = FRONTAL + TILTED
) -> Selection:
    """Choose a face's useful features. `photos` holds those of real training views, in the face's unit coordinates."""
    sift, rng, sharpest = Sift(), np.random.default_rng(0), 1.6 * face.grey.size**0.5
    parts, matches, bands = [], [], []
    for number, group in enumerate(groups):
        small = resized(face, min(group[0].size, face.grey.size**0.5))
        for viewpoint in group:
            if viewpoint.size > sharpest:  # enlarging a small face further would add nothing
                viewpoint = viewpoint._replace(size=sharpest * (viewpoint.size / FRONTAL[0][0].size) ** 0.5)
            features, sigmas = observe(sift, small, viewpoint)
            simulated = [observe(sift, small, viewpoint, rng)[0] for _ in range(2 if len(group) > 2 else 3)]
            parts.append(features)
            matches.append(_match_count(features, simulated) + _REAL_VIEW * _match_count(features, photos))
            bands.append(
                number * (len(_BAND_EDGES) + 1) + np.digitize(sigmas, _BAND_EDGES[: 2 if viewpoint.tilt == 1 else 1])
            )
    features, count, band = Features.join(parts), np.concatenate(matches), np.concatenate(bands)
    weights = (0.5 + count) * inverse_document_frequency(features) * features.strengths**0.25
    tiles, members = _tiles(features, 4), (np.flatnonzero(band == value) for value in np.unique(band))
    chosen = [member[choose_useful(count[member], weights[member], tiles[member])] for member in members]
    return Selection(features.take(np.concatenate([np.zeros(0, int), *chosen])), len(count))
