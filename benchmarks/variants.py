"""The product's search as an engine, whole or put together from its parts with one left out."""

from collections.abc import Sequence

import numpy as np
from suites import Engine, Targets

from mitd_ros import Detector, Settings
from mitd_ros.cli.console import progress
from mitd_ros.library.learning import Lesson, learn
from mitd_ros.library.selection import FRONTAL, TILTED, select_features
from mitd_ros.library.simulation import observe
from mitd_ros.library.views import checked_views
from mitd_ros.pipeline.catalogue import Catalogue
from mitd_ros.pipeline.search import Search
from mitd_ros.pipeline.slices import slices_of
from mitd_ros.pipeline.stopwatch import Stopwatch
from mitd_ros.vision.consensus import SUPPORT, TEMPLATE, WARP
from mitd_ros.vision.geometry import outline
from mitd_ros.vision.pyramid import gaussian_pyramid
from mitd_ros.vision.sift import Features, Sift


class Shelf:
    """Stands in for a `Library`, with any choice of features for each target's reference."""

    def __init__(self, lessons: Sequence[Lesson], features: Sequence[Features] = ()) -> None:
        self.features = features or [lesson.model.features[0] for lesson in lessons]
        self.catalogue = Catalogue.of([lesson.model.sides[0] for lesson in lessons], self.features)
        self.per_target = round(np.mean([len(features.codes) for features in self.features]))


def lessons_of(targets: Targets, views: int) -> list[Lesson]:
    """From the first `views` views of each target."""
    named = progress(targets.items(), "learning", "targets")
    return [learn(name, checked_views(images[:views], None), None, None) for name, images in named]


def unselected(lessons: Sequence[Lesson]) -> Shelf:
    """Every feature of every simulated view."""
    sift, viewpoints = Sift(), [viewpoint for group in FRONTAL + TILTED for viewpoint in group]
    seen = ([observe(sift, lesson.faces[0], viewpoint)[0] for viewpoint in viewpoints] for lesson in lessons)
    return Shelf(lessons, [Features.join(parts) for parts in seen])


def unsimulated(lessons: Sequence[Lesson]) -> Shelf:
    """The useful features of the largest frontal view alone."""
    return Shelf(lessons, [select_features(lesson.faces[0], groups=FRONTAL[:1]).features for lesson in lessons])


def engine_of(detector: Detector) -> Engine:
    return lambda image: [(found.name, found.corners) for found in detector.detect(image)]


def without_mitd(shelf: Shelf, least: int) -> Engine:
    """Believes the guess with the most votes, if `least` matches agree with it."""
    search, settings, catalogue = Search(), Settings(), shelf.catalogue

    def engine(image: np.ndarray) -> list[tuple[str, np.ndarray]]:
        slices = slices_of(*image.shape[:2])
        guesses = search.guesses(catalogue.index, gaussian_pyramid(image), slices, settings, Stopwatch())
        best = guesses[guesses[:, SUPPORT] >= least][:1]
        return [(catalogue.sides[int(guess[TEMPLATE])].name, outline(guess[WARP:].reshape(3, 3))) for guess in best]

    return engine
