"""All features against useful features from 1, 3 and 5 training views (Zhou et al., table 1).

The first table has the paper's form: the reference view's own features, chosen by the 50 to 100 rule, and three
matches for a recognition. The second has the product's: simulated views and MITD, on the reference's side alone.
Rendered references and training views are cluttered and unmarked, and a test frame shows at least a quarter of its
target.

python benchmarks/useful_features.py [--folder DIR]
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import suites
from artwork import artwork
from harness import clocked, command, plot, print_table, run
from variants import Shelf, engine_of, train_each, unselected, without_mitd

from mitd_ros import Detector, Settings
from mitd_ros.enrollment.registration import PreparedView, match_planes
from mitd_ros.enrollment.selection import choose_useful, inverse_document_frequency
from mitd_ros.enrollment.simulation import Face
from mitd_ros.media import scenes
from mitd_ros.vision.features.repeatability import ALIKE, correct_matches
from mitd_ros.vision.features.sift import Features, Sift, in_template
from mitd_ros.vision.image.pyramid import to_grey
from mitd_ros.vision.retrieval.neighbours import MOST_COMPARED, nearest_of_all

TRAINING = (1, 3, 5)
_TEST = suites.Kind(size=(160, 380), tilt=(0, 45), hidden=(0, 0.75))
_TIMED_FRAMES = 20


def rendered(frames: int) -> tuple[suites.Targets, list[suites.Sample]]:
    """Every view has a background of its own. The frames have no corners, since a reference is more than its target."""
    pictures, rng, targets = suites.bundled(), np.random.default_rng(0), {}
    for name, picture in pictures.items():
        kinds = [suites.Kind((340, 340), (0, 0))] + [suites.Kind((260, 380), (10, 35))] * max(TRAINING)
        walls = (artwork(int(rng.integers(1000)) + 1000 * len(targets), scenes.SHAPE) for _ in kinds)
        targets[name] = [suites.render(name, picture, *pair, rng).image for pair in zip(walls, kinds, strict=True)]
    return targets, [sample._replace(corners=None) for sample in suites.rendered(pictures, _TEST, frames)]


def paper_choices(views: Sequence[np.ndarray], sift: Sift) -> dict[int, Features]:
    """The useful features by the number of training views; at 0, all features."""
    reference, *others = (PreparedView(Face(to_grey(view)), sift) for view in views)
    features = in_template(reference.seen, reference.warp)
    matches = np.zeros((max(TRAINING), len(features.descriptors)))
    for row, other in zip(matches, others, strict=False):
        for plane in match_planes(reference, other)[:1]:
            partner, distance = correct_matches(features, in_template(other.seen, other.warp @ plane.warp))
            row += (partner >= 0) & (distance < ALIKE)
    rarity, choices = inverse_document_frequency(features), {0: features}
    for views_used in range(1, len(matches) + 1):
        matched = matches[:views_used].sum(0)
        choices[views_used] = features.take(choose_useful(matched, (1 + matched) * rarity, np.arange(len(matched))))
    return choices


def match_exhaustively(descriptors: np.ndarray, enrolled: np.ndarray) -> None:
    for first in range(0, len(enrolled), MOST_COMPARED):
        nearest_of_all(descriptors, enrolled[first : first + MOST_COMPARED], 2)


def rows(
    heading: str, shelves: dict[int, Shelf], samples: Sequence[suites.Sample], mitd: bool
) -> Iterator[dict[str, Any]]:
    sift = Sift()
    queries = [
        sift.extract(to_grey(sample.image), Settings().features).descriptors for sample in samples[:_TIMED_FRAMES]
    ]
    for views, shelf in shelves.items():
        marks = suites.mark(engine_of(Detector(shelf)) if mitd else without_mitd(shelf, 3), samples)
        enrolled = np.concatenate([features.descriptors for features in shelf.features])
        yield {
            heading: f"useful, N = {views}" if views else "all, N = 0",
            "Features a target": shelf.per_target,
            "Kept %": 100 * shelf.per_target / shelves[0].per_target,
            "Recognised %": marks.rate,
            "Wrong": marks.wrong,
            "Exhaustive ms": np.median([clocked(match_exhaustively, q, enrolled, cpu=True)[1] for q in queries]),
            "Inverted file ms": np.median([clocked(shelf.catalogue.index.nearest, q, cpu=True)[1] for q in queries]),
        }


def main() -> None:
    parser = command(__doc__, plots=True)
    suites.add_options(parser, frames=150)
    arguments = parser.parse_args()
    if arguments.folder:
        targets, kinds = suites.read_folder(arguments.folder)
        samples = kinds["folder"]
    else:
        targets, samples = rendered(arguments.frames)
    most = max(map(len, targets.values())) - 1
    training = sorted({min(views, most) for views in TRAINING} - {0})
    alone, sift = train_each(targets, 1), Sift()
    choices = [paper_choices(views, sift) for views in targets.values()]
    paper = {n: Shelf(alone, [choice[n] for choice in choices]) for n in (0, *training)}
    product = {0: unselected(alone)} | {n: Shelf(train_each(targets, 1 + n)) for n in training}
    tables = [list(rows("Paper's form", paper, samples, False)), list(rows("Product", product, samples, True))]
    for table in tables:
        print_table(table)
    both = [{"": "{}: {}".format(*next(iter(row.items()))), **row} for table in tables for row in table]
    plot(arguments.plot, both, ["Kept %", "Recognised %"], "%")


if __name__ == "__main__":
    run(main)
