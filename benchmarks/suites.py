"""Targets and labelled frames, rendered from the bundled pictures or read from a folder; and an engine's marks."""

import argparse
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from artwork import artwork
from harness import Run, clocked, count

from mitd_ros.cli.console import progress
from mitd_ros.media import scenes
from mitd_ros.media.files import read_image
from mitd_ros.media.sources import labelled_pictures
from mitd_ros.vision.geometry.homography import transform, warp_onto, whole

TARGETS = ("astronaut", "camera", "chelsea", "coffee", "rocket")
FULL_HD = (1080, 1920)
_WALLS = ("brick", "grass", "gravel", "hubble_deep_field", "text")
_STRANGERS = 10**6  # seeds of artwork from here on are never enrolled
_ASTRAY = 0.1  # the mean error of the corners, as a share of the diagonal, beyond which a detection is misplaced
_FOLDER_HELP = """\
labelled images instead of rendered ones: DIR/targets/NAME/*.jpg, of which the first is the reference, and
DIR/frames/NAME/*.jpg. Frames under a NAME that is no target show none"""

Targets = dict[str, list[np.ndarray]]
Engine = Callable[[np.ndarray], Sequence[tuple[str, np.ndarray]]]
"""Gives the name and the four corners of each target that it finds in an image."""


class Sample(NamedTuple):
    image: np.ndarray
    name: str | None
    corners: np.ndarray | None = None


class Kind(NamedTuple):
    """Ranges that rendered frames are drawn from."""

    size: tuple[float, float] = (200, 380)
    tilt: tuple[float, float] = (0, 40)
    hidden: tuple[float, float] = (0, 0)
    blur: float = 0.7


KINDS = {
    "near": Kind(),
    "distant": Kind(size=(50, 110)),
    "steep": Kind(tilt=(55, 75)),
    "covered": Kind(hidden=(0.3, 0.75)),
    "blurred": Kind(size=(140, 260), blur=2.5),
}


def stranger(rng: np.random.Generator) -> np.ndarray:
    return artwork(_STRANGERS + int(rng.integers(_STRANGERS)))


def clutter(
    rng: np.random.Generator, shape: tuple[int, int] = scenes.SHAPE, walls: Sequence[str] = _WALLS
) -> np.ndarray:
    """A wall with posters that nobody enrols."""
    wall = scenes.backdrop(rng.choice(walls), shape)
    for _ in range(math.ceil(wall.size / 300_000)):
        poster, centre = stranger(rng), rng.uniform(0, shape[::-1])
        placed = scenes.place(poster, size=220, centre=centre, roll=rng.uniform(0, 360), shape=shape)
        wall = scenes.paste(poster, placed.homography, wall)
    return wall


def render(name: str, picture: np.ndarray, wall: np.ndarray, kind: Kind, rng: np.random.Generator) -> Sample:
    """The picture before the wall, at any roll."""
    shape, (axis, roll) = wall.shape[:2], rng.uniform(0, 360, 2)
    size, tilt, centre = rng.uniform(*kind.size), rng.uniform(*kind.tilt), rng.uniform(0.35, 0.65, 2) * shape[::-1]
    placed = scenes.place(
        picture, size=size, centre=centre, tilt=tilt, axis=axis, roll=roll, shape=shape, focal=shape[1]
    )
    image = scenes.paste(picture, placed.homography, wall)
    if hidden := rng.uniform(*kind.hidden):  # by a sheet that lies over one edge
        sheet, reach = stranger(rng), 2 * hidden - 1
        corners = np.array([(-1.3, -1.4), (1.4, -1.4), (1.4, reach), (-1.3, reach)])
        corners = corners @ np.linalg.matrix_power([[0, 1], [-1, 0]], int(rng.integers(4)))
        onto = placed.homography @ whole(picture.shape) @ warp_onto(corners) @ np.linalg.inv(whole(sheet.shape))
        image = scenes.paste(sheet, onto, image)
    image = scenes.expose(image, rng, blur=kind.blur, noise=3, light=0.3)
    return Sample(image, name, placed.corners)


def rendered(
    pictures: dict[str, np.ndarray], kind: Kind, frames: int, seed: int = 0, shape: tuple[int, int] = scenes.SHAPE
) -> list[Sample]:
    """Frames of each picture in turn."""
    rng, names = np.random.default_rng(seed), list(pictures)
    turns = (names[number % len(names)] for number in range(frames))
    return [render(name, pictures[name], clutter(rng, shape), kind, rng) for name in turns]


def clip(name: str, picture: np.ndarray, frames: int, shape: tuple[int, int] = scenes.SHAPE) -> Iterator[Sample]:
    """The picture on the demo's path before clutter, at 30 Hz. In a larger frame it is as much larger."""
    rng, zoom = np.random.default_rng(0), np.diag([shape[0] / scenes.SHAPE[0]] * 2 + [1])
    wall = clutter(rng, shape)
    for index in range(frames):
        placed = scenes.demo_placement(picture, index)
        image = scenes.expose(scenes.paste(picture, zoom @ placed.homography, wall), rng, light=0.02)
        yield Sample(image, name, transform(zoom, placed.corners))


def empty(frames: int) -> list[Sample]:
    rng = np.random.default_rng(_STRANGERS)
    return [Sample(scenes.expose(clutter(rng), rng), None) for _ in range(frames)]


def bundled() -> dict[str, np.ndarray]:
    return {name: scenes.picture(name) for name in TARGETS}


def add_options(parser: argparse.ArgumentParser, frames: int, of: str = "kind") -> None:
    parser.add_argument("--folder", type=Path, metavar="DIR", help=_FOLDER_HELP)
    parser.add_argument("--frames", type=count, default=frames, help=f"rendered of each {of} (default: %(default)s)")


def load(arguments: argparse.Namespace) -> tuple[Targets, dict[str, list[Sample]]]:
    """The targets, and frames by their kind."""
    if arguments.folder:
        return read_folder(arguments.folder)
    pictures = bundled()
    kinds = {name: make() for name, make in renderers(pictures, arguments.frames).items()}
    return {name: [picture] for name, picture in pictures.items()}, kinds


def renderers(pictures: dict[str, np.ndarray], frames: int) -> dict[str, Callable[[], list[Sample]]]:
    kinds = {name: partial(rendered, pictures, kind, frames, seed) for seed, (name, kind) in enumerate(KINDS.items())}
    return kinds | {"no target": partial(empty, frames)}


def read_folder(folder: Path) -> tuple[Targets, dict[str, list[Sample]]]:
    targets, frames = (_by_label(folder / part) for part in ("targets", "frames"))
    samples = [Sample(image, name if name in targets else None) for name, images in frames.items() for image in images]
    return targets, {"folder": samples}


def _by_label(folder: Path) -> Targets:
    return {label: [read_image(path) for path in paths] for label, paths in labelled_pictures(folder).items()}


class Marks(NamedTuple):
    shown: int
    found: int
    wrong: int
    """Detections with another name, or in another place."""
    error: float
    """The median, in pixels, of the corners' mean error; NaN without truth."""
    times: np.ndarray
    """Milliseconds of each frame."""

    @property
    def rate(self) -> float:
        return 100 * self.found / self.shown if self.shown else math.nan


def mark(engine: Engine, samples: Sequence[Sample], *, cpu: bool = False) -> Marks:
    engine(samples[0].image)  # the first frame of a size allocates
    turns = [clocked(engine, sample.image, cpu=cpu) for sample in progress(samples, "searching", "frames")]
    return judge(Run(*zip(*turns, strict=True)), samples)


def judge(run: Run, samples: Sequence[Sample]) -> Marks:
    found, wrong, errors = 0, 0, []
    for sample, answers in zip(samples, run.answers, strict=True):
        right = [corners for name, corners in answers if name == sample.name]
        if sample.corners is not None:
            misses = (np.linalg.norm(corners - sample.corners, axis=1).mean() for corners in right)
            right = [miss for miss in misses if miss < _ASTRAY * math.dist(*sample.corners[::2])]
            errors += sorted(right)[:1]
        found, wrong = found + bool(right), wrong + len(answers) - len(right)
    shown = sum(sample.name is not None for sample in samples)
    return Marks(shown, found, wrong, float(np.median(errors)) if errors else math.nan, np.array(run.times))
