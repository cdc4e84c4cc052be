"""Recognition rate against the strength of affine warps, for ED, TD, ITD and MITD (Wang et al., figure 4).

python benchmarks/sigma_curve.py [PICTURE_OR_FOLDER...]
"""

from pathlib import Path

import numpy as np
from distances import BORDERS, classifiers, rates, thumbnail, warped
from harness import clocked, command, count, plot, print_table, read_pictures, run
from suites import bundled

from mitd_ros.cli.console import progress


def main() -> None:
    parser = command(__doc__, plots=True)
    parser.add_argument("pictures", nargs="*", type=Path, help="one for each class (default: five bundled ones)")
    parser.add_argument("--sigmas", nargs="+", type=count, default=range(2, 21, 2), help="pixels (default: 2 to 20)")
    parser.add_argument("--warps", type=count, default=100, help="of each picture at each sigma (default: 100)")
    parser.add_argument("--border", choices=BORDERS, default="replicate", help="what fills a warp's empty parts")
    arguments = parser.parse_args()
    templates = {name: thumbnail(image) for name, image in (read_pictures(arguments.pictures) or bundled()).items()}
    compared, rows = classifiers(templates), []
    for sigma in progress(arguments.sigmas, "classifying", "sigmas"):
        crops = [  # as in the paper, every picture meets the same warps
            (name, warped(image, sigma, np.random.default_rng([sigma, number]), arguments.border))
            for number in range(arguments.warps)
            for name, image in templates.items()
        ]
        rows.append({"Sigma px": sigma, **rates(compared, crops)})
    print_table(rows)
    print_table(
        {
            "Metric": label,
            "CPU ms a crop": np.median([clocked(classifier.classify, crop, cpu=True)[1] for _, crop in crops[:50]]),
        }
        for label, classifier in compared.items()
    )
    plot(arguments.plot, rows, list(compared), "Recognised %")


if __name__ == "__main__":
    run(main)
