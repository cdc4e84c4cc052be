"""What each part buys: the search without MITD, without selection, and without simulated views.

Each target is learnt from its first view.

python benchmarks/ablations.py [--folder DIR]
"""

import numpy as np
import suites
from harness import command, plot, print_table, run
from variants import Shelf, engine_of, train_each, unselected, unsimulated, without_mitd

from mitd_ros import Detector


def main() -> None:
    parser = command(__doc__, plots=True)
    suites.add_options(parser, frames=50)
    arguments = parser.parse_args()
    targets, kinds = suites.load(arguments)
    results = train_each(targets, 1)
    useful, every, frontal = Shelf(results), unselected(results), unsimulated(results)
    variants = {
        "everything": (useful, engine_of(Detector(useful))),
        "no MITD, 3 matches": (useful, without_mitd(useful, 3)),
        "no MITD, 10 matches": (useful, without_mitd(useful, 10)),
        "no selection": (every, engine_of(Detector(every))),
        "no simulated views": (frontal, engine_of(Detector(frontal))),
    }
    rows, rated = [], [kind for kind, samples in kinds.items() if any(sample.name for sample in samples)]
    for label, (shelf, engine) in variants.items():
        marked = {kind: suites.mark(engine, samples, cpu=True) for kind, samples in kinds.items()}
        rows.append(
            {
                "Search": label,
                "Features a target": shelf.per_target,
                **{f"{kind} %": marked[kind].rate for kind in rated},
                "Wrong": sum(marks.wrong for marks in marked.values()),
                "Error px": next(iter(marked.values())).error,
                "CPU ms": np.median(np.concatenate([marks.times for marks in marked.values()])),
            }
        )
    print_table(rows)
    plot(arguments.plot, rows, [f"{kind} %" for kind in rated], "Found %")


if __name__ == "__main__":
    run(main)
