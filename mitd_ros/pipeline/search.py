"""Frame, features, words, matches, guesses, fits: the search that the detector, the tracker and enrolment share."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from mitd_ros.pipeline.catalogue import Catalogue
from mitd_ros.pipeline.confirmation import Effort, Fit, confirm
from mitd_ros.pipeline.imitation import is_imitation
from mitd_ros.pipeline.slices import Slice, slices_of
from mitd_ros.pipeline.stopwatch import Stopwatch
from mitd_ros.settings import Settings
from mitd_ros.vision.consensus import ANCHOR, SUPPORT, TEMPLATE, WARP, guess_warps
from mitd_ros.vision.geometry import overlap
from mitd_ros.vision.inverted_file import InvertedFile
from mitd_ros.vision.pyramid import Pyramid
from mitd_ros.vision.sift import Features, Sift

_FAILURE = 150  # cells that a failed guess counts for at least
_DEAREST = 900  # and at most, so that a building's other planes and views get their turn
_QUEUE = 20  # guesses that are looked at, per failure allowed
_RIVAL_SUPPORT = 5  # matches with which another target is tried on pixels that are already explained


def _effort(support: float) -> Effort:
    """Few matches give a rough guess, which is only worth pursuing if most of the target agrees."""
    odds = 1.8 * math.log(min(support + 1, 40) / 2)
    if support < 4:
        return Effort(14, least=(0.3, 0.3, 0.2) if support < 3 else (0.16, 0.16, 0.1), odds=odds)
    return Effort(
        56 if support < 25 else 200,
        least=(0.1, 0.1, 0.09),
        odds=odds,
        relief_odds=4.3 * math.log(min(max(support, 6), 40) / 6),
    )


class Search:
    """Holds scratch space and worker threads, so it serves one caller at a time."""

    def __init__(self) -> None:
        self._scratch = threading.local()
        self._workers: tuple[int, ThreadPoolExecutor | None] = (1, None)

    def guesses(
        self, index: InvertedFile, frame: Pyramid, slices: Sequence[Slice], settings: Settings, watch: Stopwatch
    ) -> np.ndarray:
        """See `guess_warps`."""
        parts = self._map(lambda part: part.features(frame, self._sift(), settings.features), slices, settings.threads)
        features = Features.join(parts)
        watch.lap("features")
        found = self._map(index.nearest, np.array_split(features.codes, settings.threads), settings.threads)
        nearest, distances = map(np.concatenate, zip(*found, strict=True))
        guesses = guess_warps(features.frames, nearest, distances, index.entries.places)
        watch.lap("match")
        return guesses

    def fits(
        self,
        catalogue: Catalogue,
        frame: Pyramid,
        settings: Settings,
        watch: Stopwatch,
        slices: Sequence[Slice] = (),
        held: Sequence[Fit] = (),
    ) -> list[Fit]:
        """What the whole frame, or some slices, show beside the `held` fits. Rivals are not settled yet."""
        if catalogue.index is None or not catalogue.sides:
            return []
        slices = slices or slices_of(*frame.level(0).shape)
        guesses = self.guesses(catalogue.index, frame, slices, settings, watch)
        budget = round(settings.candidates * max(1, sum(part.share for part in slices)))
        fits = _try_guesses(catalogue, frame, guesses[: _QUEUE * budget], held, budget * _FAILURE, settings.min_score)
        watch.lap("verify")
        return fits

    def _sift(self) -> Sift:
        if not hasattr(self._scratch, "sift"):
            self._scratch.sift = Sift()
        return self._scratch.sift

    def _map(self, function: Callable[[Any], Any], items: Sequence[Any], threads: int) -> list[Any]:
        if self._workers[0] != threads:
            self._workers = (threads, ThreadPoolExecutor(threads, "mitd") if threads > 1 else None)
        pool = self._workers[1]
        return list(pool.map(function, items) if pool and len(items) > 1 else map(function, items))


def _moot(guesses: np.ndarray, fit: Fit, catalogue: Catalogue) -> np.ndarray:
    """The guesses that start on pixels which a fit explains, but for well supported ones of another side."""
    moot = fit.explains(guesses[:, ANCHOR : ANCHOR + 2])
    for number in np.flatnonzero(moot & (guesses[:, SUPPORT] >= _RIVAL_SUPPORT)).tolist():
        moot[number] = catalogue.sides.get(int(guesses[number, TEMPLATE])) is fit.side
    return moot


def _try_guesses(
    catalogue: Catalogue, frame: Pyramid, guesses: np.ndarray, held: Sequence[Fit], budget: int, least: float
) -> list[Fit]:
    """Confirm guesses in order until those that show nothing new have used up `budget`, in compared cells.

    A frame that has shown nothing yet gets twice as much, which is about the time that a find would have taken.
    """
    fits: list[Fit] = []
    for fit in held:
        guesses = guesses[~_moot(guesses, fit, catalogue)]
    spent = 0
    while len(guesses) and spent < budget * (1 if fits or held else 2):
        guess, guesses = guesses[0], guesses[1:]
        if (side := catalogue.sides.get(int(guess[TEMPLATE]))) is None:
            continue
        found, work = confirm(side, frame, guess[WARP:].reshape(3, 3), _effort(guess[SUPPORT]))
        is_new = False
        if found and found.score >= least and not is_imitation(found, frame):
            is_new = not any(side.name == fit.side.name and overlap(found.corners, fit.corners) > 0.5 for fit in fits)
            guesses = guesses[~_moot(guesses, found, catalogue)]
            fits.append(found)
        spent += 0 if is_new else min(max(work, _FAILURE), _DEAREST)
    return fits
