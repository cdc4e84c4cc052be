"""The silhouette is found in shop pictures, and in nothing else."""

import cv2
import numpy as np
import pytest
from shop_pictures import shop_picture

from mitd_ros.enrollment.shop_picture.silhouette import find_silhouette
from mitd_ros.media.scenes import picture

PRINTS = picture("astronaut"), picture("coffee"), picture("chelsea")


def overlap(found, truth):
    return (found & truth).sum() / (found | truth).sum()


def padded(image, margin=60):
    return cv2.copyMakeBorder(image, *[margin] * 4, cv2.BORDER_CONSTANT, value=(255, 255, 255))


def cells(bits, side=20):
    return np.kron(bits, np.full((side, side), 255)).astype(np.uint8)


def sign(border=None):
    image = np.full((200, 520, 3), 245, np.uint8)
    if border:
        cv2.rectangle(image, (border, border), (519 - border, 199 - border), (20, 20, 20), 5)
    return cv2.putText(image, "DOCK 3", (50, 135), cv2.FONT_HERSHEY_DUPLEX, 3.5, (20, 20, 20), 10, cv2.LINE_AA)


def marker():
    return padded(cells(np.pad(np.random.default_rng(0).integers(2, size=(4, 4)), 1)))


ORDINARY = {
    "photo": lambda: picture("rocket"),
    "dark photo": lambda: picture("hubble_deep_field"),
    "cover with margins": lambda: padded(picture("astronaut")),
    "sign": sign,
    "sign with a border": lambda: sign(8),
    "sign with an inset border": lambda: sign(30),
    "marker": marker,
    "blurred marker": lambda: cv2.GaussianBlur(marker(), (0, 0), 1.5),
    "matrix code": lambda: padded(cells(np.random.default_rng(0).integers(2, size=(25, 25)), 8)),
    "chessboard": lambda: padded(cells(np.indices((7, 9)).sum(axis=0) % 2)),
    "ring": lambda: cv2.circle(np.full((200, 200), 255, np.uint8), (100, 100), 70, 0, 9),
    "blank": lambda: np.full((100, 100), 255, np.uint8),
    "one pixel": lambda: np.zeros((1, 1), np.uint8),
}


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize(
    "settings",
    [{}, {"gable": True, "fill": 1}, {"shadow": 0.35}, {"reflection": 0.35, "fill": 0.7}, {"ground": (250, 220, 170)}],
    ids=str,
)
def test_finds_the_object_alone(settings, grey):
    shot = shop_picture(*PRINTS, size=200, quality=92, **settings)
    image = cv2.cvtColor(shot.image, cv2.COLOR_BGR2GRAY) if grey else shot.image
    assert overlap(find_silhouette(image), shot.mask) > 0.94


def test_keeps_the_white_foot_of_a_white_carton():
    front = padded(cv2.resize(PRINTS[0], (200, 400)), 50)
    shot = shop_picture(front, front, front, gable=True, size=200, quality=92)
    assert overlap(find_silhouette(shot.image), shot.mask) > 0.94


def test_mask_has_the_size_of_a_large_picture():
    image = cv2.resize(shop_picture(*PRINTS).image, (2000, 1800))
    mask = find_silhouette(image)
    assert (mask.shape, mask.dtype) == ((1800, 2000), bool)


def test_two_objects_are_refused():
    assert find_silhouette(np.hstack([shop_picture(*PRINTS, size=150).image] * 2)) is None


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_references_are_refused(name):
    assert find_silhouette(ORDINARY[name]()) is None
