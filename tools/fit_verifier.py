"""Fit the verifier's weights to labelled frames.

    python tools/fit_verifier.py SET... [--centred SET] [--weight SET=FACTOR] [--write]

A set is a folder with `targets/NAME/*.jpg`, the views to enrol, and `frames/NAME/*.jpg`, frames that show that target.
Frames under any other name show none. `make_lookalikes.py` renders such sets.

The tests and their cues are those that `weights.json` has. A weight keeps its sign there, so that more of a difference
never helps. Each set's frames are counted as the fit judges them, and again with their targets held out of the fit.
"""

import argparse
import json
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros import EnrollmentError, Settings
from mitd_ros.enrollment.training import learn
from mitd_ros.enrollment.views import checked_views
from mitd_ros.media.files import read_image
from mitd_ros.media.sources import labelled_pictures
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.cues import Evidence
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.verifier import WEIGHTS, WEIGHTS_FILE, Reason, Verifier, Weights, log_odds
from mitd_ros.vision.image.pyramid import to_grey

LABEL_NOISE = 0.01  # the share of labels that are taken to be wrong, such as a package with an older design
RIDGE = 0.5  # on the weights of standardised cues; more fits less and carries over better
FOLDS = 4
# Sets have too few chance alignments for the first. The fit would trade the others for lucky guesses between rivals.
KEPT = (Reason.ABSENT, Reason.OUTDONE, Reason.AMBIGUOUS)
_GATHERING = Settings(min_score=0.25)  # low, so that the fit sees both sides of the line


class Sample(NamedTuple):
    set: str
    frame: str
    name: str
    is_right: bool
    evidence: Evidence


def _is_central(candidate: Candidate, shape: tuple[int, int]) -> bool:
    corners = candidate.alignment.corners.astype(np.float32)
    is_near = cv2.pointPolygonTest(corners, (shape[1] / 2, shape[0] / 2), True) > -shape[1] / 20
    return is_near and cv2.contourArea(corners) > 0.05 * shape[0] * shape[1]


def _catalogue(folder: Path) -> Catalogue:
    objects = []
    for name, paths in labelled_pictures(folder).items():
        try:
            objects.append(learn(name, checked_views([read_image(path) for path in paths], None), None, None).learnt)
        except EnrollmentError as error:
            print(f"{folder}: {error}")
    return Catalogue.of(objects)


def gather(folder: Path, centred: bool, mono: bool) -> list[Sample]:
    """Of each frame, the best candidate of each name; and the second best of a wrong one, which could pass too."""
    cv2.setNumThreads(1)
    catalogue, search, samples = _catalogue(folder / "targets"), Search(), []
    for label, paths in labelled_pictures(folder / "frames").items():
        for path in paths:
            image = read_image(path)
            for kind, pixels in {folder.name: image, f"{folder.name}, mono": to_grey(image)}.items():
                frame = UndistortedFrame(pixels)
                candidates = search.candidates(catalogue, frame, _GATHERING, Stopwatch())
                candidates.sort(key=lambda one: (one.verdict.is_present, log_odds(Reason.ABSENT, one.evidence)))
                taken = Counter[str]()
                for one in (one for one in reversed(candidates) if not centred or _is_central(one, frame.shape)):
                    taken[name := one.alignment.patch.model.name] += 1
                    if taken[name] <= 1 + (name != label):
                        samples.append(Sample(kind, str(path), name, name == label, one.evidence))
                if not mono:
                    break
    return samples


def _designs(samples: Sequence[Sample], tests: Weights) -> list[np.ndarray]:
    """A matrix for each test, with a column for each of its cues; NaN where a cue was not measured."""
    return [
        np.array([[{"bias": 1.0, **s.evidence}.get(cue, np.nan) for cue in cues] for s in samples])
        for cues in tests.values()
    ]


def _chances(designs: list[np.ndarray], weights: list[np.ndarray]) -> np.ndarray:
    """(tests, samples). A test that a sample did not get to is passed."""
    odds = np.array([design @ own for design, own in zip(designs, weights, strict=True)])
    return np.nan_to_num(0.5 + 0.5 * np.tanh(odds / 2), nan=1.0)


def fit(samples: Sequence[Sample], importance: np.ndarray, tests: Weights) -> Weights:
    """Maximum likelihood for the product of the tests, by damped Fisher scoring within the signs."""
    measured = {"bias"}.union(*(sample.evidence for sample in samples))
    if len(met := {test: cues for test, cues in tests.items() if cues.keys() <= measured}) < len(tests):
        return tests | fit(samples, importance, met)  # a test that no sample got to, as that of solids, stays as it is
    designs, right = _designs(samples, tests), np.array([sample.is_right for sample in samples])
    weights = np.array([weight for cues in tests.values() for weight in cues.values()])
    signs = np.copysign([cue != "bias" for cues in tests.values() for cue in cues], weights)
    may_move = np.array([test not in KEPT for test, cues in tests.items() for _ in cues])
    cuts, ridge = (
        np.cumsum([len(cues) for cues in tests.values()])[:-1],
        2 * RIDGE * np.nanvar(np.hstack(designs), axis=0),
    )

    def likelihoods(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        chances = _chances(designs, np.split(weights, cuts))
        accepted = LABEL_NOISE + (1 - 2 * LABEL_NOISE) * chances.prod(0)
        return chances, accepted, ridge @ weights**2 / 2 - importance @ np.log(np.where(right, accepted, 1 - accepted))

    damping, (chances, accepted, cost) = 1.0, likelihoods(weights)
    for _ in range(300):
        slopes = np.hstack(
            [np.nan_to_num(design) * (1 - own)[:, None] for design, own in zip(designs, chances, strict=True)]
        )
        slopes *= (accepted - LABEL_NOISE)[:, None]
        scaled = slopes.T * (importance / (accepted * (1 - accepted)))
        gradient, hessian = scaled @ (right - accepted) - ridge * weights, scaled @ slopes + np.diag(ridge + 1e-6)
        free, step = may_move & ((weights != 0) | (gradient * signs >= 0)), np.zeros_like(weights)
        hessian = hessian[free][:, free]
        step[free] = np.linalg.solve(hessian + damping * np.diag(np.diag(hessian)), gradient[free])
        trial = np.where((weights + step) * signs < 0, 0 * signs, weights + step)
        if (tried := likelihoods(trial))[2] < cost:
            weights, damping, (chances, accepted, cost) = trial, damping / 3, tried
        elif (damping := damping * 5) > 1e6:
            break
    weights = np.where(signs, np.copysign(np.maximum(np.abs(weights), 0.001), signs), weights)  # so the sign is kept
    parts = zip(tests.items(), np.split(weights, cuts), strict=True)
    return {test: dict(zip(cues, own.round(3).tolist(), strict=True)) for (test, cues), own in parts}


def accepts(samples: Sequence[Sample], tests: Weights) -> np.ndarray:
    """As the verifier does at the default `min_score`."""
    verifier = Verifier(Settings().min_score, tests)
    return np.array([verifier.judge(sample.evidence).reason is None for sample in samples])


def held_out(samples: Sequence[Sample], importance: np.ndarray) -> np.ndarray:
    """Targets whose names start with the same word, as those of a brand do, are held out together."""
    words = (sample.name.replace("_", "-").split("-")[0] for sample in samples)
    folds, accepted = np.array([zlib.crc32(word.encode()) % FOLDS for word in words]), np.zeros(len(samples), bool)
    for fold in np.unique(folds):
        rest, own = ([samples[row] for row in np.flatnonzero(rows)] for rows in (folds != fold, folds == fold))
        accepted[folds == fold] = accepts(own, fit(rest, importance[folds != fold], WEIGHTS) if rest else WEIGHTS)
    return accepted


def _rows(samples: Sequence[Sample], *verdicts: np.ndarray) -> Iterator[str]:
    yield f"{'set':24}{'proposed':>9}{'found':>9}{'wrong':>9}{'held out:':>12}{'found':>6}{'wrong':>9}"
    kinds = [sample.set.rstrip("_0123456789") for sample in samples]
    proposed = Counter(kind for kind, sample in zip(kinds, samples, strict=True) if sample.is_right)
    counts = [
        Counter((k, s.is_right) for k, s, yes in zip(kinds, samples, accepted, strict=True) if yes)
        for accepted in verdicts
    ]
    for kind in sorted(set(kinds)):
        fitted, unseen = (f"{count[kind, True]:9}{count[kind, False]:9}" for count in counts)
        yield f"{kind:24}{proposed[kind]:9}{fitted}{'':9}{unseen}"


def refit(samples: Sequence[Sample], factors: dict[str, float], write: bool) -> None:
    importance = np.array(
        [factors.get(sample.set, factors.get(sample.set.removesuffix(", mono"), 1.0)) for sample in samples]
    )
    weights = fit(samples, importance, WEIGHTS)
    print(*_rows(samples, accepts(samples, weights), held_out(samples, importance)), sep="\n")
    table = json.dumps({test.name.lower(): cues for test, cues in weights.items()}, indent=1) + "\n"
    if write:
        WEIGHTS_FILE.write_text(table, encoding="utf-8")
    else:
        print(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path, metavar="SET")
    parser.add_argument(
        "--centred",
        action="append",
        default=[],
        metavar="NAME",
        help="in this set, only what is in the middle of a frame is labelled",
    )
    parser.add_argument(
        "--mono", action="append", default=[], metavar="NAME", help="also use this set's frames in grey"
    )
    parser.add_argument("--weight", action="append", default=[], metavar="NAME=FACTOR", help="let a set count more")
    parser.add_argument("--write", action="store_true", help="replace weights.json, rather than print the table")
    arguments = parser.parse_args()
    factors = {name: float(factor) for name, factor in (text.split("=") for text in arguments.weight)}
    if unknown := {*factors, *arguments.centred, *arguments.mono} - {folder.name for folder in arguments.sets}:
        parser.error(f"no set's folder is named {', '.join(sorted(unknown))}")
    options = ([folder.name in chosen for folder in arguments.sets] for chosen in (arguments.centred, arguments.mono))
    with ProcessPoolExecutor() as pool:
        samples = [sample for part in pool.map(gather, arguments.sets, *options) for sample in part]
    refit(samples, factors, arguments.write)


if __name__ == "__main__":
    main()
