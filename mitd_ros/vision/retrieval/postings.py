"""Where an enrolled feature lies: its template's number, and its affine frame there.

A posting is a row of int16. A full one has eight: the frame (position, two axes), then the number as one int32. A
short one has four, which as one int64 hold, from the top, two axes of 12 bits, two coordinates of 10, and the number.
"""

import numpy as np

from mitd_ros.vision.simd.jit import step

UNIT = 16384
"""Full frames have this many steps to a template's unit."""
FULL, SHORT = 8, 4
MOST_TEMPLATES = 1 << 20
"""That short postings can tell apart."""
_PLACE_STEPS = 480  # to a unit, in a short posting
_TURNS, _LENGTHS, _PER_OCTAVE, _SHORTEST = 64, 64, 9, 2.0**-8  # of its axes; a feature's own are less exact
_LENGTH, _TURN = _SHORTEST * 2 ** (np.arange(_LENGTHS) / _PER_OCTAVE), np.arange(_TURNS) * 2 * np.pi / _TURNS
_DIRECTION = np.column_stack([np.cos(_TURN), np.sin(_TURN)])


def post(owners: np.ndarray, affine_frames: np.ndarray, width: int = FULL) -> np.ndarray:
    """(n, width), from templates' numbers and frames in their unit coordinates."""
    if width == FULL:
        postings = np.empty((len(owners), FULL), np.int16)
        postings[:, :6], postings.view(np.int32)[:, 3] = np.rint(affine_frames.reshape(-1, 6) * UNIT), owners
        return postings
    x, y = affine_frames[:, 1:, 0], affine_frames[:, 1:, 1]
    lengths = np.rint(np.log2(np.maximum(np.hypot(x, y) / _SHORTEST, 1)) * _PER_OCTAVE).clip(0, _LENGTHS - 1)
    turns = np.rint(np.arctan2(y, x) * (_TURNS / 2 / np.pi))
    axes = lengths.astype(np.int64) * _TURNS + turns.astype(np.int64) % _TURNS
    place = np.rint(affine_frames[:, 0] * _PLACE_STEPS + 512).clip(0, 1023).astype(np.int64)
    packed = owners | place[:, 0] << 20 | place[:, 1] << 30 | axes[:, 0] << 40 | axes[:, 1] << 52
    return packed.view(np.int16).reshape(-1, SHORT)


def owners_of(postings: np.ndarray) -> np.ndarray:
    """The templates' numbers, of postings along the last axis."""
    numbers = postings.view(np.int32)
    return numbers[..., 3] if postings.shape[-1] == FULL else numbers[..., 0] & MOST_TEMPLATES - 1


@step
def _bits(postings: np.ndarray, entry: int, first: int) -> int:
    """At least 17 bits of a posting from its `first` on, or all that follow."""
    low, high = postings[entry, first >> 4], postings[entry, min((first >> 4) + 1, postings.shape[1] - 1)]
    return (low & 0xFFFF | (high & 0xFFFF) << 16) >> (first & 15)


@step
def owner_at(postings: np.ndarray, entry: int) -> int:
    return _bits(postings, entry, 96) if postings.shape[1] == FULL else _bits(postings, entry, 0) & MOST_TEMPLATES - 1


@step
def frame_at(postings: np.ndarray, entry: int, index: int) -> float:
    """One of the frame's six numbers."""
    if postings.shape[1] == FULL:
        return postings[entry, index] / UNIT
    if index < 2:
        return ((_bits(postings, entry, 20 + 10 * index) & 1023) - 512) / _PLACE_STEPS
    axis = _bits(postings, entry, 28 + 12 * (index >> 1))
    return _LENGTH[axis >> 6 & 63] * _DIRECTION[axis & 63, index & 1]
