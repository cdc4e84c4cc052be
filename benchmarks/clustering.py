"""Clustering error against the number of visual words K (Zhou et al., figure 4).

The error is the root mean square distance of a descriptor from its word, as a share of that from the mean of all.

python benchmarks/clustering.py [PICTURE_OR_FOLDER...]
"""

from pathlib import Path

import numpy as np
from harness import command, count, plot, print_table, read_pictures, run

from mitd_ros import MitdError, Settings
from mitd_ros.media import scenes
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.image.pyramid import to_grey
from mitd_ros.vision.retrieval.vocabulary import FEATURES_PER_WORD, Vocabulary, kmeans


def error(descriptors: np.ndarray, words: np.ndarray) -> float:
    exact = descriptors.astype(float)
    return 100 * float(np.linalg.norm(exact - words) / np.linalg.norm(exact - exact.mean(0)))


def main() -> None:
    parser = command(__doc__, plots=True)
    parser.add_argument("pictures", nargs="*", type=Path, help="default: the bundled ones")
    sizes = [25, 50, 100, 200, 400, 600, 800, 1000, 1200]
    parser.add_argument("--words", nargs="+", type=count, default=sizes, metavar="K", help="default: 25 to 1200")
    arguments = parser.parse_args()
    images, sift = read_pictures(arguments.pictures).values() or map(scenes.picture, scenes.PICTURES), Sift()
    descriptors = np.concatenate([sift.extract(to_grey(image), Settings().features).descriptors for image in images])
    if len(descriptors) < 2 * max(arguments.words):
        raise MitdError(f"{len(descriptors)} features are too few for {max(arguments.words)} words; give more pictures")
    known, new = descriptors[::2].copy(), descriptors[1::2].copy()
    print(f"{len(known)} features are clustered, for which the product takes K = {len(known) // FEATURES_PER_WORD}.")
    rows = []
    for k in arguments.words:
        centres, labels = kmeans(known, k, rounds=20, samples_per_centre=len(known))
        vocabulary, words = Vocabulary.train(known, len(known) / k)
        rows.append(
            {
                "K": k,
                "k-means": error(known, centres[labels]),
                "two levels": error(known, vocabulary.words[words]),
                "two levels, new features": error(new, vocabulary.words[vocabulary.quantise(new, 1, 3).ravel()]),
            }
        )
    print_table(rows)
    plot(arguments.plot, rows, list(rows[0])[1:], "Clustering error %")


if __name__ == "__main__":
    run(main)
