"""Prints that fit a shifted or turned copy of themselves: a chessboard, a keypad, a facade."""

from collections.abc import Iterable

import numpy as np

from mitd_ros.recognition.aligning import placement_of, realign
from mitd_ros.recognition.alignment import FROM_NEARBY, Alignment
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.lookalikes import TemplateAsFrame
from mitd_ros.recognition.model import Patch, Repeat
from mitd_ros.recognition.solids import reversal
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.geometry.homography import SQUARE, outline, overlap
from mitd_ros.vision.retrieval.inverted_file import Entries, InvertedFile
from mitd_ros.vision.retrieval.vocabulary import Vocabulary

_ROUNDS = 6
_MOST_KEPT, _MOST_COMPOSED = 14, 30  # each kept one costs an alignment in a frame that shows the patch
_SAME_PLACE = 0.08  # unit lengths
_LEAST_AGREEMENT = 0.2
_TIE = 0.03  # of agreement; less trusts noise to place a repeating print, more widens its covariance needlessly
_SLACK = 0.15  # by which a repeat may fit a frame better than it fits its own template
_SOLID_SLACK = 0.45  # the same of a solid, whose keyframe also has faces that the frame may not show
_FAR_SHORT = 0.3  # of agreement; less gives up places that would have tied in the end
_MOST_MOVES = 8
_PARTLY = 0.5  # the agreement below which a solid counts as partly hidden
_UNIQUE = 0.93  # and that which a far face does not reach at the opposite of its true tilt
_AS_MUCH, _AS_WELL = 0.93, 0.84  # of significance and of agreement; the same print in another keyframe varies by this


def _share(warp: np.ndarray) -> float:
    return overlap(outline(warp), SQUARE)


def find_repeats(patch: Patch, features: Features) -> tuple[Repeat, ...]:
    """The closest ones. Matches favour no period over another, so the shortest are composed from those found."""
    if not len(features.descriptors):
        return ()
    entries, template = Entries.gather([(0, features)]), TemplateAsFrame(patch)
    found, visited = list[Repeat](), [SQUARE]

    def is_new(warp: np.ndarray) -> bool:
        return bool(np.abs(np.array(visited) - outline(warp)).max((1, 2)).min() > _SAME_PLACE)

    def try_each(starts: list[np.ndarray], most: int) -> None:
        for start in filter(is_new, starts):
            if (matched := template.match(patch, start)) and is_new(warp := matched[1]):
                found.append(Repeat(warp, matched[0].descent.agreement * max(_share(warp), 0.5)))
                visited.append(outline(warp))
            visited.append(outline(start))
            if not (most := most - 1):
                return

    index = InvertedFile.of(entries, *Vocabulary.train(entries.descriptors))
    try_each([warp for _, warp in template.hypotheses(index, _ROUNDS)], _MOST_KEPT)
    for _ in range(2):
        best = sorted((one for one in found if one.agreement > _LEAST_AGREEMENT), key=lambda one: -one.agreement)
        warps = [warp for one in best[:_MOST_KEPT] for warp in (one.warp, np.linalg.inv(one.warp))]
        try_each(sorted((a @ b for a in (np.eye(3), *warps) for b in warps), key=_share, reverse=True), _MOST_COMPOSED)
    best = sorted((one for one in found if one.agreement > _LEAST_AGREEMENT), key=lambda one: -one.agreement)
    return tuple(best[:_MOST_KEPT] + ([] if _sideways(best[:_MOST_KEPT]) else _sideways(best)))


def _sideways(repeats: Iterable[Repeat]) -> list[Repeat]:
    """The first that turns a flat print by about a quarter, if any does."""
    return [one for one in repeats if abs(one.warp[0, 1]) > abs(one.warp[0, 0])][:1]


def _is_partly_seen(alignment: Alignment) -> bool:
    return alignment.pose is not None and alignment.descent.agreement < _PARTLY


def ties(best: Alignment, other: Alignment) -> bool:
    """Whether the frame leaves the choice open. Two keyframes of one print fit it less alike than two periods do.

    Cover counts against the pose that would show more, so under cover only what matches can decide.
    """
    if best.pose is None:
        return other.merit > best.merit - _TIE
    if _is_partly_seen(best):
        return (
            other.merit > best.merit - _TIE or other.similarity.significance > _AS_MUCH * best.similarity.significance
        )
    return other.descent.agreement > _AS_WELL * best.descent.agreement


def _moved(alignment: Alignment, frame: UndistortedFrame, moves: list[np.ndarray]) -> list[Alignment]:
    """The other places that moves lead to. One that falls far short at a coarse level is given up there."""
    least = max(alignment.descent.agreement - _FAR_SHORT, FROM_NEARBY.min_agreement[-1])
    schedule = FROM_NEARBY._replace(min_agreement=(*FROM_NEARBY.min_agreement[:2], least))
    others = (realign(alignment, frame, schedule, move) for move in moves)
    return [other for other in others if other and not other.coincides(alignment)]


def _better_tilt(alignment: Alignment, frame: UndistortedFrame) -> tuple[Alignment, list[Alignment]]:
    """Of a solid that is in full view, the better of its pose and that with the opposite tilt; and the other."""
    if alignment.pose is None or not _PARTLY <= alignment.descent.agreement < _UNIQUE:
        return alignment, []
    best, *others = sorted([alignment, *_moved(alignment, frame, [reversal(alignment)])], key=lambda one: -one.merit)
    return best, others


def _climb(alignment: Alignment, frame: UndistortedFrame) -> tuple[Alignment, list[Alignment]]:
    """From one period to the next while that fits better. Also gives the last one's neighbours."""
    passed: list[Alignment] = []
    for _ in range(_MOST_MOVES):
        least = alignment.descent.agreement - (_SLACK if alignment.pose is None else _SOLID_SLACK)
        moves = [repeat.warp for repeat in alignment.patch.repeats if repeat.agreement > least]
        if _is_partly_seen(alignment):
            moves.append(reversal(alignment))
        others = _moved(alignment, frame, moves) + [other for other in passed if not other.coincides(alignment)]
        best = max(others, key=lambda other: other.merit, default=None)
        if best is None or best.merit < alignment.merit + _TIE / 3 or (best.pose is not None and ties(best, alignment)):
            break
        alignment, passed = best, [alignment]
    return alignment, others


def best_repeat(alignment: Alignment, frame: UndistortedFrame) -> tuple[Alignment, tuple[np.ndarray, ...]]:
    """The place that fits best, and the moves to those that tie with it.

    A grid that lies sideways on itself may fit worse after the turn back, and better only some periods further.
    """
    alignment, untilted = _better_tilt(alignment, frame)
    alignment, others = _climb(alignment, frame)
    if alignment.pose is None and alignment.descent.agreement < _UNIQUE:
        for turned in _moved(alignment, frame, [one.warp for one in _sideways(alignment.patch.repeats)]):
            if (climbed := _climb(turned, frame))[0].merit > alignment.merit + _TIE:
                alignment, others = climbed
    tied = [other for other in others if other is not alignment and ties(alignment, other)]
    tied += [other for other in untilted if other.merit > alignment.merit - _TIE]
    return alignment, tuple(np.linalg.solve(placement_of(alignment), placement_of(other)) for other in tied)
