"""One clean picture of a flat face from several cluttered photos: the clearest, mended where the others outvote it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.registration import PlaneMatch, PreparedView, filled, hull, match_planes, plane_near
from mitd_ros.vision.geometry.homography import transform, whole

_CLEARER = 1.25  # times as many confirmed pixels, for which another photo is preferred to the first that shows a face
_CONTENDERS = 3  # other photos that are tried as the clearest; each costs a registration with all
_SAME_PLANE = 0.4  # of a plane's inliers, or of the known outline, that the two share
_WINDOW = 0.025  # of the face's size: the sigma over which photos are compared
_LIGHT = 0.2  # the same for their lighting; less would take a hand for a shadow
_ALIKE = 0.45  # of the face's contrast: the difference at which a photo has half a vote for another
_CONFIRMED = 0.5  # votes; more leaves holes in a template, less keeps background
_DECISIVENESS = 4  # log weight per vote; more leaves seams, less leaves ghosts
_PREFERENCE = 0.6  # votes that the clearest photo has in advance; less blends more, which blurs


class Stack(NamedTuple):
    """The photos that show one face."""

    anchor: int
    """The clearest."""
    outline: np.ndarray
    """Convex, in the anchor's unit coordinates."""
    warps: dict[int, np.ndarray]
    """From the anchor's unit coordinates to each photo's, its own among them."""


def _pixels_on(picture: PreparedView, polygon: np.ndarray, warp: np.ndarray) -> float:
    if ((polygon @ warp[2, :2] + warp[2, 2]) / warp[2, 2]).min() <= 0:
        return 0.0
    return float(filled(transform(warp, polygon).clip(-100, 100)).mean() * picture.face.grey.size)


def _share(first: np.ndarray, second: np.ndarray) -> float:
    """Of the smaller of two maps, that lies in the other."""
    return float((first & second).sum() / max(min(first.sum(), second.sum()), 1))


def _on_face(
    first: PreparedView, second: PreparedView, face: np.ndarray, start: np.ndarray | None
) -> PlaneMatch | None:
    """The plane of a face, whose map lies over the first picture. It is searched for only if `start` misses it."""

    def planes() -> Iterator[PlaneMatch | None]:
        if start is not None:
            yield plane_near(first, second, second.warp @ start / start[2, 2])
        yield from match_planes(first, second)

    return next((plane for plane in planes() if plane and _share(plane.agrees, face) > _SAME_PLANE), None)


def _confirmed(picture: PreparedView, planes: Sequence[PlaneMatch]) -> float:
    """Pixels of a picture that other photos confirm, counted once for each."""
    return sum(plane.agrees.mean() for plane in planes) * picture.face.grey.size


def stack_views(
    pictures: Sequence[PreparedView], number: int, outline: np.ndarray, sightings: Mapping[int, Sequence[PlaneMatch]]
) -> Stack:
    """From a face's outline in one picture, and that picture's planes in the others. A clearer one may show more."""
    warps = {number: np.eye(3)} | {other: planes[0].warp for other, planes in sightings.items()}
    sizes = {view: _pixels_on(pictures[view], outline, warps[view]) for view in sightings}
    best = Stack(number, outline, warps)
    most = _CLEARER * _confirmed(pictures[number], [planes[0] for planes in sightings.values()])
    for anchor in sorted(filter(sizes.get, sizes), key=lambda view: -sizes[view])[:_CONTENDERS]:
        known, back = filled(transform(warps[anchor], outline).clip(-100, 100)), np.linalg.inv(warps[anchor])
        others = (view for view in range(len(pictures)) if view != anchor)
        starts = {view: warp @ back for view, warp in warps.items()}
        found = {view: _on_face(pictures[anchor], pictures[view], known, starts.get(view)) for view in others}
        planes = {view: plane for view, plane in found.items() if plane}
        if (confirmed := _confirmed(pictures[anchor], list(planes.values()))) > most:
            shared = np.sum([plane.agrees for plane in planes.values()], axis=0) >= min(2, max(len(planes) - 1, 1))
            onto = starts | {view: plane.warp for view, plane in planes.items()}
            best, most = Stack(anchor, hull(known | shared), onto), confirmed
    return best


def _mean_channel(image: np.ndarray) -> np.ndarray:
    return cv2.transform(image, np.full((1, image.shape[2]), 1 / image.shape[2]))


def _relit(photo: np.ndarray, anchor: np.ndarray, weights: np.ndarray, size: float) -> np.ndarray:
    """A photo in the anchor's light, which is fitted where `weights` trust it."""
    shares = weights.ravel() / (weights.sum() + 1e-6)
    channels = [image.reshape(len(shares), -1).T.copy() for image in (photo, anchor)]
    means = [rows @ shares for rows in channels]
    spreads = [np.abs(rows - mean[:, None]) @ shares + 1 for rows, mean in zip(channels, means, strict=True)]
    gains = spreads[1] / spreads[0]
    photo = cv2.transform(photo, np.column_stack([np.diag(gains), means[1] - gains * means[0]])).reshape(photo.shape)
    photo, weights, window = photo.clip(0), weights + 1e-3, (int(1.7 * _LIGHT * size) * 2 + 1,) * 2
    mass = cv2.blur(weights, window) + 1e-6
    shading = [cv2.blur(_mean_channel(image) * weights, window) / mass + 10 for image in (photo, anchor)]
    return photo * (shading[1] / shading[0])[..., None]


def _vote(first: np.ndarray, second: np.ndarray, contrast: float, size: float) -> np.ndarray:
    difference = cv2.GaussianBlur(_mean_channel(np.abs(first - second)), (0, 0), _WINDOW * size)
    return 1 / (1 + np.square(np.square(difference / (_ALIKE * contrast))))


def fuse(
    anchor: np.ndarray, inside: np.ndarray, others: Sequence[tuple[np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """The mended picture, and where two photos confirm it.

    `anchor` is grey or BGR, and `inside` its mask of the face. `others` are whole photos with the same channels, each
    with the warp from the anchor's unit coordinates to its pixels.
    """
    shape, size, channels = anchor.shape[:2], float(inside.sum()) ** 0.5, (*anchor.shape[:2], -1)
    first = anchor.reshape(channels).astype(np.float32)
    contrast, layers, valid = float(first[inside].std(0).mean()) + 4, [first], [inside.astype(np.float32)]
    for photo, warp in others:
        onto, flags = warp @ np.linalg.inv(whole(shape)), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        layer = cv2.warpPerspective(photo, onto, shape[::-1], flags=flags).reshape(channels).astype(np.float32)
        in_view = cv2.warpPerspective(np.ones(photo.shape[:2], np.uint8), onto, shape[::-1], flags=flags)
        valid.append(valid[0] * in_view.astype(np.float32))
        trust = valid[-1] * _vote(first, _relit(layer, first, valid[-1], size), contrast, size)
        layers.append(_relit(layer, first, trust, size))
    votes = np.zeros((len(layers), *shape), np.float32)
    for one in range(len(layers)):
        for other in range(one):
            votes[[one, other]] += valid[one] * valid[other] * _vote(layers[one], layers[other], contrast, size)
    is_confirmed = (votes.max(0) > _CONFIRMED) | (np.sum(valid, axis=0) < 2)
    votes[0] += _PREFERENCE
    weights = np.exp(_DECISIVENESS * (votes - votes.max(0)))
    weights[1:] *= valid[1:]
    fused = np.einsum("nyx,nyxc->yxc", weights / weights.sum(0), layers)
    return fused.clip(0, 255).astype(np.uint8).reshape(anchor.shape), inside & is_confirmed
