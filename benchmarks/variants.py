"""The product's search as an engine, whole or put together from its parts with one left out."""

from collections.abc import Sequence

import numpy as np
from suites import Engine, Targets

from mitd_ros import Detector, Settings
from mitd_ros.cli.console import progress
from mitd_ros.enrollment.selection import FRONTAL, TILTED, select_features
from mitd_ros.enrollment.simulation import observe, render
from mitd_ros.enrollment.training import TrainingResult, learn
from mitd_ros.enrollment.views import checked_views
from mitd_ros.recognition.catalogue import Catalogue, LearntObject
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.recognition.tiles import tiles_of
from mitd_ros.vision.features.sift import Features, Sift
from mitd_ros.vision.geometry.homography import outline
from mitd_ros.vision.image.pyramid import gaussian_pyramid
from mitd_ros.vision.retrieval.consensus import hypotheses_of


class Shelf:
    """Stands in for a `Library`, with any choice of features for each target's reference."""

    def __init__(self, results: Sequence[TrainingResult], features: Sequence[Features] = ()) -> None:
        self.features = features or [result.learnt.features[0] for result in results]
        references = (ObjectModel(result.learnt.model.name, result.learnt.model.patches[:1]) for result in results)
        self.catalogue = Catalogue.of([LearntObject(m, [f]) for m, f in zip(references, self.features, strict=True)])
        self.per_target = round(np.mean([len(features.descriptors) for features in self.features]))


def train_each(targets: Targets, views: int) -> list[TrainingResult]:
    """From the first `views` views of each target."""
    named = progress(targets.items(), "learning", "targets")
    return [learn(name, checked_views(images[:views], None), None, None) for name, images in named]


def unselected(results: Sequence[TrainingResult]) -> Shelf:
    """Every feature of every simulated view."""
    sift, groups = Sift(), FRONTAL + TILTED
    seen = ([observe(sift, render(one.faces[0], g.viewpoint), g.density)[0] for g in groups] for one in results)
    return Shelf(results, [Features.join(parts) for parts in seen])


def unsimulated(results: Sequence[TrainingResult]) -> Shelf:
    """The useful features of the largest frontal view alone."""
    return Shelf(results, [select_features(result.faces[0], groups=FRONTAL[:1]).features for result in results])


def engine_of(detector: Detector) -> Engine:
    return lambda image: [(found.name, found.corners) for found in detector.detect(image)]


def without_mitd(shelf: Shelf, least: int) -> Engine:
    """Believes the hypothesis with the most votes, if `least` matches agree with it."""
    sift, density, catalogue = Sift(), Settings().features, shelf.catalogue

    def engine(image: np.ndarray) -> list[tuple[str, np.ndarray]]:
        pixels, tiles = gaussian_pyramid(image), tiles_of(*image.shape[:2])
        features = Features.join([tile.keypoints(pixels, sift, density).describe() for tile in tiles])
        hypotheses = hypotheses_of(features, catalogue.index)
        best = np.flatnonzero(hypotheses.inliers >= least)[:1]
        return [(catalogue.patches[hypotheses.templates[n]].model.name, outline(hypotheses.warps[n])) for n in best]

    return engine
