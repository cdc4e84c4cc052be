"""Thirty-two 16-bit integers that kernels treat as one number. A register holds twice as many of them as of floats.

They add and subtract with the usual operators, and wrap around. As in `lanes`, a plain number stands for copies of
itself, and nothing checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mitd_ros.vision.simd.vectors import Code, Vector, chooser, define_operator, load_and_store, typed

SHORTS = 32
_VECTOR, _WIDE = ir.VectorType(ir.IntType(16), SHORTS), ir.VectorType(ir.IntType(32), SHORTS)
_SHORTS = Vector("shorts", types.int16, _VECTOR)
define_operator(_SHORTS, operator.add, "add")
define_operator(_SHORTS, operator.sub, "sub")
load_shorts, store_shorts = load_and_store(_SHORTS)
smaller, larger = chooser(_SHORTS, "<"), chooser(_SHORTS, ">")


def _shorts(code: Code, place: int) -> Any:
    return code.vector(place, _SHORTS)


@intrinsic
def scaled(_: Any, value: Any, factor: Any) -> Any:
    """value * factor // 65536, with both taken as unsigned."""

    def emit(code: Code) -> Any:
        product = code.ir.mul(*(code.ir.zext(_shorts(code, place), _WIDE) for place in (0, 1)))
        return code.ir.trunc(code.ir.lshr(product, _WIDE([16] * SHORTS)), _VECTOR)

    return typed(_SHORTS, (value, factor), emit)


@intrinsic
def bits_outside(_: Any, value: Any, low: Any, high: Any) -> Any:
    """An integer whose bit i says whether value < low or value > high in place i."""

    def emit(code: Code) -> Any:
        middle, least, most = (_shorts(code, place) for place in range(3))
        outside = code.ir.or_(code.ir.icmp_signed("<", middle, least), code.ir.icmp_signed(">", middle, most))
        return code.ir.zext(code.ir.bitcast(outside, ir.IntType(SHORTS)), ir.IntType(64))

    return typed(types.int64, (value, low, high), emit)
