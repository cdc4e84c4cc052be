"""Descriptors as a search reads them: a few bits for each number, in blocks of sixteen descriptors."""

from typing import NamedTuple

import numpy as np

from mitd_ros.vision.features.sift import DESCRIPTOR_BYTES
from mitd_ros.vision.simd.lanes import WIDTH

BIAS_UNIT = 4
PREFIX = DESCRIPTOR_BYTES // 2
"""A descriptor's first numbers vary most. They alone choose a word nearly as well, in half the time."""
STEPS = {8: 2, 4: 8, 2: 22}
"""By the bits of a number: what one of its steps stands for. The coarse ones suit what a word leaves of a feature."""
_LINE = 64
_ERASED = 110_000  # whatever the query and the list, this is out of reach and fits a key


def middle(bits: int) -> int:
    """The number that stands for half a step above zero. The eighth bit is not used."""
    return 1 << min(bits, 7) - 1


class Coded(NamedTuple):
    numbers: np.ndarray
    """(n, size * bits / 32) int32."""
    biases: np.ndarray
    """(n,) int16: the part of a squared distance that does not depend on the query, in `BIAS_UNIT`."""


def _dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", one.astype(np.float32), other.astype(np.float32))


def encode(descriptors: np.ndarray, bits: int, centres: np.ndarray | None = None) -> Coded:
    """Of descriptors, or of their differences from `centres`, one for each."""
    step, zero = STEPS[bits], middle(bits)
    left = descriptors.astype(np.int16)
    if centres is not None:
        left[:, : centres.shape[1]] -= centres
    steps = np.clip(left // step, np.int16(-zero), np.int16(zero - 1))
    kept = steps * step + step // 2
    biases = _dot(kept, kept)
    if centres is not None:  # rounding would make every distance longer, which weighs most on the best matches
        biases += 2 * _dot(kept[:, : centres.shape[1]], centres) - _dot(left - kept, left - kept)
    parts = (steps + zero).astype(np.uint8).view(np.uint32).reshape(-1, 8 // bits, kept.shape[1] * bits // 32)
    numbers = parts[:, 0].copy()
    for part in range(1, 8 // bits):
        numbers |= parts[:, part] << part * bits
    return Coded(
        numbers.view(np.int32), np.rint(biases / BIAS_UNIT).clip(-32768, _ERASED // BIAS_UNIT - 1).astype(np.int16)
    )


class Codes(NamedTuple):
    """A table of them. See `vision.simd.products`."""

    blocks: np.ndarray
    """(n / 16, size * bits / 32, 16) int32."""
    biases: np.ndarray
    """(n,) int16."""
    bits: int

    @staticmethod
    def empty(rows: int, bits: int, size: int = DESCRIPTOR_BYTES) -> "Codes":
        """Blocks start on cache lines. Memory that is never touched costs nothing."""
        blocks = rows // WIDTH + 1
        room = np.zeros((blocks * size * bits // 32 + 1) * _LINE, np.uint8)
        aligned = room[-room.ctypes.data % _LINE :][: len(room) - _LINE]
        return Codes(aligned.view(np.int32).reshape(blocks, -1, WIDTH), np.zeros(blocks * WIDTH, np.int16), bits)

    @staticmethod
    def of(descriptors: np.ndarray) -> "Codes":
        """Of descriptors or their `PREFIX`, with each number made odd, which is all that is lost."""
        codes = Codes.empty(len(descriptors), 8, descriptors.shape[1])
        codes.put(np.arange(len(descriptors)), encode(descriptors, 8))
        return codes

    def take(self, rows: np.ndarray) -> Coded:
        return Coded(self.blocks[rows // WIDTH, :, rows % WIDTH], self.biases[rows])

    def put(self, rows: np.ndarray, coded: Coded) -> None:
        self.biases[rows], self.blocks[rows // WIDTH, :, rows % WIDTH] = coded.biases, coded.numbers

    def erased(self, rows: int) -> np.ndarray:
        """Which of so many first rows are."""
        return np.flatnonzero(self.biases[:rows] == _ERASED // BIAS_UNIT)

    def erase(self, rows: np.ndarray) -> None:
        """This puts them out of every query's reach."""
        blank = encode(np.zeros((1, DESCRIPTOR_BYTES), np.int8), self.bits)
        self.put(rows, blank._replace(biases=np.full(1, _ERASED // BIAS_UNIT, np.int16)))
