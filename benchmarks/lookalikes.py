"""Packs that differ in a word, a picture, a band or a colour, beside RootSIFT.

First all are enrolled, and then every second one is left out, for which any name is a mistake.
The engines take turns on each frame, each on one thread. Times are of the processor.

python benchmarks/lookalikes.py [--folder DIR]
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import peers
import suites
from contenders import enrol
from harness import command, count, in_turns, print_machine, print_table, run, time_columns, use_one_thread
from variants import engine_of

from mitd_ros import Detector, Library

sys.path.append(str(Path(__file__).parents[1] / "tools"))
import make_lookalikes

# The kind of family, and its members that differ in just that. Two recoloured ones might have the same hues.
DIFFERENCES = {
    "word": ("labels", (0, 1, 2, 3)),
    "picture": ("prints", (0, 1, 3)),
    "band": ("bands", (0, 1, 2)),
    "colour": ("colours", (0, 1)),
}
Frames = dict[str, list[suites.Sample]]


def families(difference: str, rng: np.random.Generator) -> Iterator[list[np.ndarray]]:
    kind, members = DIFFERENCES[difference]
    while True:
        pack, *others = (suites.stranger(rng) for _ in range(4))
        if len(family := make_lookalikes.KINDS[kind](pack, others, rng)) > max(members):
            yield [family[member] for member in members]


def rendered(differences: Sequence[str], how_many: int, frames: int) -> tuple[suites.Targets, Frames, list[str]]:
    """The packs, frames of them by what differs, and the packs to leave out."""
    targets, kinds, left_out = {}, {}, []
    for difference in differences:
        rng = np.random.default_rng(1 + list(DIFFERENCES).index(difference))
        walls, kinds[difference] = [suites.clutter(rng) for _ in range(4)], []
        for number, family in enumerate(islice(families(difference, rng), how_many)):
            packs = {f"{difference} {number}-{member}": pack for member, pack in enumerate(family)}
            left_out += list(packs)[1::2]
            for name, pack in packs.items():
                shots = (make_lookalikes.photograph(pack, walls, rng, rich=True, cover=False) for _ in range(frames))
                targets[name] = [pack]
                kinds[difference] += [suites.Sample(shot, name) for shot in shots]
    return targets, kinds, left_out


def rows(
    label: str, library: Library, targets: suites.Targets, kinds: Frames, rivals: Sequence[str]
) -> Iterator[dict[str, Any]]:
    engines = {"mitd": engine_of(Detector(library))} | {kind: peers.Peer(kind, targets) for kind in rivals}
    for kind, samples in kinds.items():
        known = [sample if sample.name in targets else sample._replace(name=None) for sample in samples]
        in_turns(engines, [samples[0].image])  # the first frame of a size allocates
        runs = in_turns(engines, [sample.image for sample in samples])
        for name, one in runs.items():
            marks = suites.judge(one, known)
            strangers = [answers for answers, sample in zip(one.answers, known, strict=True) if sample.name is None]
            yield {
                "Enrolled": label,
                "Differ in": kind,
                "Engine": name,
                "Found": f"{marks.found} of {marks.shown}",
                "Wrong name": marks.wrong - sum(map(len, strangers)),
                "Strangers named": f"{sum(map(bool, strangers))} of {len(strangers)}",
                **time_columns(one.times, runs["mitd"].times),
            }


def main() -> None:
    use_one_thread()
    parser = command(__doc__)
    suites.add_options(parser, frames=4, of="pack")
    parser.add_argument("--families", type=count, default=5, help="of each difference (default: %(default)s)")
    parser.add_argument("--rows", nargs="+", choices=DIFFERENCES, default=list(DIFFERENCES), help="default: all")
    parser.add_argument("--peers", nargs="+", choices=peers.KINDS, default=["sift"], help="default: sift")
    arguments = parser.parse_args()
    if arguments.folder:
        targets, kinds = suites.read_folder(arguments.folder)
        left_out = list(targets)[1::2]
    else:
        targets, kinds, left_out = rendered(arguments.rows, arguments.families, arguments.frames)
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        library = Library(folder)
        enrol(library, targets)
        print_table(rows("all", library, targets, kinds, arguments.peers))
        for name in left_out:
            library.remove(name)
        kept = {name: views for name, views in targets.items() if name not in left_out}
        print_table(rows("every second", library, kept, kinds, arguments.peers))


if __name__ == "__main__":
    run(main)
