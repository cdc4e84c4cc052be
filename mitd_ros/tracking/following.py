"""Aligning a patch where it is expected, touching only the pixels near it."""

from collections.abc import Iterator

import numpy as np

from mitd_ros.recognition.aligning import realign
from mitd_ros.recognition.alignment import Alignment, align
from mitd_ros.recognition.candidate import Candidate, check_presence
from mitd_ros.recognition.frame import SMALLEST, UndistortedFrame
from mitd_ros.recognition.model import Patch
from mitd_ros.recognition.solids import align_keyframe
from mitd_ros.recognition.verifier import TRACKED, Prior, Verifier
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.geometry.homography import area, shift, warp_onto
from mitd_ros.vision.image.pyramid import Pyramid, gaussian_pyramid

GOOD_AGREEMENT = 0.8
"""What is expected of a track that has no history."""
_CELLS, _POSE_CELLS = 170, 330  # the finest levels that are used: enough for a steady outline, and for a pose
_MIN_AGREEMENT = (0.1, 0.1, 0.08)
_FOR_POSE = AlignmentSchedule(56, _POSE_CELLS, _MIN_AGREEMENT)
_FOR_OUTLINE = AlignmentSchedule(28, _CELLS, _MIN_AGREEMENT, tolerance=0.4)  # less adds a step, and no accuracy
_SETTLED, _PASSABLE = 0.85, 0.5  # of a track's usual agreement: what ends the first two tries, and the later ones
_BEYOND_CHANCE = 0.5  # the agreement from which a verdict holds for later alignments that agree as well
_BETTER = 0.01  # of agreement, by which a later try must win
_TIGHT, _WIDE = 0.04, 0.3  # margins of a crop, in sizes of the patch; wider costs time and allows for more surprise
_REACH = 0.15  # sizes by which the last tries start aside
_SHIFTS = np.array([np.pad([[x], [y]], ((0, 2), (3, 0))) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))])


def _other_starts(expected: np.ndarray, last: np.ndarray, reach: float) -> Iterator[np.ndarray]:
    yield expected
    flat = last.copy()
    flat[:2, :2] -= np.outer(flat[:2, 2], flat[2, :2])
    flat[2, :2] = 0
    yield flat
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        yield shift(x * reach, y * reach) @ expected


def _crop(
    frame: UndistortedFrame, points: np.ndarray, share: float, least: int
) -> tuple[Pyramid, tuple[int, int]] | None:
    """Around some points, with a margin of a share of their extent; and the crop's left and top."""
    xs, ys = points.T.tolist()
    margin = share * min(max(xs) - min(xs), max(ys) - min(ys)) + 6
    left, top = int(max(min(xs) - margin, 0)) & ~7, int(max(min(ys) - margin, 0)) & ~7  # on the octaves' grid
    right, bottom = (
        min(int(max(xs) + margin) + 7 & ~7, frame.shape[1]),
        min(int(max(ys) + margin) + 7 & ~7, frame.shape[0]),
    )
    if min(right - left, bottom - top) < SMALLEST:
        return None
    return gaussian_pyramid(frame.crop(left, top, right, bottom), least), (left, top)


def _flat_tries(
    patch: Patch, frame: UndistortedFrame, expected: np.ndarray, last: np.ndarray, like: Alignment | None
) -> Iterator[Alignment | None]:
    """The first crop is tight, since the first try seldom fails."""
    schedule = _FOR_POSE if frame.lens and patch.placement else _FOR_OUTLINE
    if crop := _crop(frame, expected, _TIGHT, 24):
        pixels, origin = crop
        yield align(patch, pixels, warp_onto(expected, *origin), schedule, origin, like=like)[0]
    if crop := _crop(frame, np.concatenate([expected, last]), _WIDE, 8):
        (pixels, origin), reach = crop, _REACH * abs(area(expected)) ** 0.5
        for warp in _other_starts(warp_onto(expected, *origin), warp_onto(last, *origin), reach):
            yield align(patch, pixels, warp, schedule._replace(first_cells=14), origin, like=like)[0]


def _solid_tries(
    patch: Patch, frame: UndistortedFrame, expected: np.ndarray, last: np.ndarray
) -> Iterator[Alignment | None]:
    model = patch.model
    assert model.body is not None
    points = (model.body.hull @ expected[:3, :3].T + expected[:3, 3]) @ frame.k.T
    if points[:, 2].min() <= 0:
        return
    points, aside = points[:, :2] / points[:, 2:], _REACH * np.ptp(model.bounds, axis=0).mean()
    for margin, first, starts in (
        (_TIGHT, 56, [expected]),
        (_WIDE, 14, [expected, last, *(expected + aside * _SHIFTS)]),
    ):
        if crop := _crop(frame, np.array([points.min(0), points.max(0)]), margin, 8):
            for pose in starts:
                schedule = _FOR_POSE._replace(first_cells=first)
                yield align_keyframe(model.nearest_keyframe(pose, patch), crop[0], pose, frame.k, schedule, crop[1])[0]


def follow(
    patch: Patch,
    frame: UndistortedFrame,
    expected: np.ndarray,
    last: np.ndarray,
    usual: float,
    verifier: Verifier,
    prior: Prior = TRACKED,
    judged: Candidate | None = None,
) -> Candidate | None:
    """The patch near the `expected` corners, or its solid near the `expected` pose, if the verifier accepts it there.

    An alignment that agrees less than is `usual` for the track is tried again from a coarser level, from where it was
    `last`, and from four places around; the best is kept. A flat one that agrees just as well as the one that was
    `judged` in an earlier frame keeps its evidence and its verdict.
    """
    best, agreement, like = None, -1.0, None
    if judged and judged.alignment.descent.agreement > _BEYOND_CHANCE and judged.verdict.score >= verifier.min_score:
        like = judged.alignment
    where = patch, frame, expected, last
    for number, alignment in enumerate(_solid_tries(*where) if patch.keyframe else _flat_tries(*where, like)):
        if alignment and alignment.descent.agreement > agreement + _BETTER:
            if judged and alignment.cells is judged.alignment.cells:
                candidate = Candidate(alignment, judged.inliers, judged.evidence, judged.verdict)
            else:
                candidate = check_presence(alignment, verifier, prior)
            if candidate.is_accepted:
                best, agreement = candidate, alignment.descent.agreement
        if agreement >= usual * (_SETTLED if number < 2 else _PASSABLE):
            break
    return best


def align_near(
    patch: Patch, frame: UndistortedFrame, corners: np.ndarray, verifier: Verifier, prior: Prior = TRACKED
) -> Candidate | None:
    """One try from roughly these corners, if the verifier accepts it."""
    if not (crop := _crop(frame, corners, _WIDE, 8)):
        return None
    schedule = AlignmentSchedule(14, _CELLS, _MIN_AGREEMENT)
    alignment = align(patch, crop[0], warp_onto(corners, *crop[1]), schedule, crop[1])[0]
    candidate = check_presence(alignment, verifier, prior) if alignment else None
    return candidate if candidate and candidate.is_accepted else None


def refined(followed: Alignment, frame: UndistortedFrame) -> Alignment:
    """At the resolution of a search, to be judged as in one."""
    return realign(followed, frame, AlignmentSchedule(_CELLS, min_agreement=_MIN_AGREEMENT)) or followed
