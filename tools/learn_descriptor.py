"""Make projection.npy and background.npy in mitd_ros/vision/ from the bundled pictures.

The projection takes RootSIFT's 128 numbers to the 64 that differ most between features and least between views of
one feature (Mikolajczyk and Matas 2007). The background is a sample of everyday features, for the IDF of a word.
After a change to either file, raise `MODEL_VERSION` in mitd_ros/library/model_arrays.py.
"""

from pathlib import Path

import cv2
import numpy as np

import mitd_ros.vision
from mitd_ros.enrollment.simulation import Face, Viewpoint, observe, render, shaken
from mitd_ros.media.scenes import PICTURES, picture
from mitd_ros.vision.features.descriptors import LENGTH
from mitd_ros.vision.features.repeatability import correct_matches
from mitd_ros.vision.features.sift import DESCRIPTOR_BYTES, Sift

CAUTION = 0.3  # share of plain PCA; so few pictures cannot be trusted to whiten fully


def learn_projection(faces: list[Face]) -> np.ndarray:
    sift, rng = Sift(np.eye(128, 129, dtype=np.float32)), np.random.default_rng(0)
    descriptors, changes = [], []
    for face in faces:
        for size in (130, 200, 300):
            features, _ = observe(sift, render(face, Viewpoint(size)))
            descriptors.append(features.descriptors / LENGTH)
            for tilt in (1, 1, 1.2, 1.3, 1.4, 1.5):
                sheet = render(face, Viewpoint(size, tilt, rng.uniform(0, 180)))
                others, _ = observe(sift, shaken(sheet, rng))
                partner, _ = correct_matches(features, others)
                changes.append(descriptors[-1][partner >= 0] - others.descriptors[partner[partner >= 0]] / LENGTH)
    samples, within = np.concatenate(descriptors), np.cov(np.concatenate(changes).T)
    values, vectors = np.linalg.eigh(within + CAUTION * np.trace(within) / 128 * np.eye(128))
    whiten = vectors.T / np.sqrt(values)[:, None]
    matrix = np.linalg.eigh(np.cov(whiten @ samples.T))[1].T[::-1][:DESCRIPTOR_BYTES] @ whiten
    return np.column_stack([matrix, -matrix @ samples.mean(0)]).astype(np.float32)


def sample_background(faces: list[Face], sift: Sift) -> np.ndarray:
    """(documents, 48, 64): the strongest features of each quarter of each picture."""
    halves = [half for face in faces for half in np.array_split(face.grey, 2)]
    descriptors = [
        sift.extract(quarter, 48).descriptors[:48] for half in halves for quarter in np.array_split(half, 2, axis=1)
    ]
    return np.stack([document for document in descriptors if len(document) == 48])


if __name__ == "__main__":
    folder = Path(mitd_ros.vision.__file__).parent
    pictures = [Face(cv2.cvtColor(picture(name), cv2.COLOR_BGR2GRAY)) for name in PICTURES]
    projection = learn_projection(pictures)
    np.save(folder / "features" / "projection.npy", projection)
    np.save(folder / "retrieval" / "background.npy", sample_background(pictures, Sift(projection)))
