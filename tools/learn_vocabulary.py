"""Make words.npy in mitd_ros/vision/retrieval/, from which every library's vocabulary is derived.

The words are k-means centres of the features that enrolment selects from parts of the bundled pictures, with generated
print and shapes on them. Run it again after a change to the descriptor. Caches hold no words, so they stay valid.
"""

import string

import cv2
import numpy as np

from mitd_ros.enrollment.selection import select_features
from mitd_ros.enrollment.simulation import Face
from mitd_ros.media.scenes import PICTURES, picture
from mitd_ros.vision.retrieval.generic_vocabulary import MOST_WORDS, WORDS_FILE
from mitd_ros.vision.retrieval.vocabulary import Vocabulary

SAMPLES_PER_WORD = 12  # more give smoother centres, and take longer
SIDE = 400
FONTS = (cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX, cv2.FONT_HERSHEY_SCRIPT_COMPLEX)


def photo(pictures: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A turned and stretched part of a picture, perhaps mirrored or in negative."""
    source = pictures[rng.integers(len(pictures))]
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(0.5, 1.3) * min(source.shape) / SIDE)[:, :2]
    axes = turn * [rng.choice([-1, 1]), rng.uniform(0.75, 1.3)]
    origin = rng.uniform(0.3, 0.7, 2) * source.shape[::-1] - axes @ [SIDE / 2, SIDE / 2]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    image = cv2.warpAffine(source, np.c_[axes, origin], (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REFLECT)
    return 255 - image if rng.random() < 0.3 else image


def add_shapes(image: np.ndarray, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(25)):
        centre, size = rng.integers(SIDE, size=2), (rng.uniform(2, 9, 2) ** 2).astype(int)
        grey, thickness = int(rng.integers(256)), int(rng.choice([-1, -1, 2, 4]))
        match rng.integers(3):
            case 0:
                cv2.ellipse(image, centre.tolist(), size.tolist(), rng.uniform(0, 180), 0, 360, grey, thickness)
            case 1:
                cv2.rectangle(image, (centre - size).tolist(), (centre + size).tolist(), grey, thickness)
            case _:
                cv2.fillPoly(image, [(centre + size * rng.normal(size=(4, 2))).astype(np.int32)], grey, cv2.LINE_AA)


def add_print(image: np.ndarray, rng: np.random.Generator) -> None:
    top = int(rng.integers(SIDE // 2))
    while top < SIDE:
        letters = rng.choice([string.ascii_uppercase, string.ascii_lowercase, string.ascii_uppercase + string.digits])
        text, scale = "".join(rng.choice([*letters, *"    "], rng.integers(4, 24))), rng.uniform(0.7, 1.5) ** 2
        height, left, light = round(32 * scale), int(rng.integers(SIDE // 3)), rng.random() < 0.5
        if rng.random() < 0.6:
            image[top : top + height] = rng.integers(100) + (0 if light else 155)
        font, weight = int(rng.choice(FONTS)), max(1, round(scale * rng.uniform(1, 4)))
        cv2.putText(image, text, (left, top + height * 5 // 6), font, scale, 240 if light else 15, weight, cv2.LINE_AA)
        top += height + int(rng.choice([0, 0, 40, 200]))


def artwork(pictures: list[np.ndarray], rng: np.random.Generator) -> Face:
    image = photo(pictures, rng)
    if rng.random() < 0.4:
        add_shapes(image, rng)
    if rng.random() < 0.7:
        add_print(image, rng)
    return Face(cv2.GaussianBlur(image, (0, 0), 0.6))


def main() -> None:
    rng, pictures = np.random.default_rng(0), [cv2.cvtColor(picture(name), cv2.COLOR_BGR2GRAY) for name in PICTURES]
    parts: list[np.ndarray] = []
    while sum(map(len, parts)) < SAMPLES_PER_WORD * MOST_WORDS:
        parts.append(select_features(artwork(pictures, rng)).features.descriptors)
    descriptors = rng.permutation(np.concatenate(parts))
    np.save(WORDS_FILE, Vocabulary.train(descriptors, len(descriptors) / MOST_WORDS)[0].words)


if __name__ == "__main__":
    main()
