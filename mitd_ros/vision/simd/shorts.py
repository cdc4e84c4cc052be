"""Thirty-two 16-bit integers that kernels treat as one number. A register holds twice as many of them as of floats.

They add and subtract with the usual operators, and wrap around. As in `lanes`, a plain number stands for copies of
itself, and nothing checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mitd_ros.vision.simd.lanes import _Code, _typed

SHORTS = 32
_VECTOR, _WIDE = ir.VectorType(ir.IntType(16), SHORTS), ir.VectorType(ir.IntType(32), SHORTS)


class _Shorts(types.Type):
    def __init__(self) -> None:
        super().__init__("shorts")


@register_model(_Shorts)
class _ShortsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_SHORTS = _Shorts()


def _shorts(code: _Code, place: int) -> Any:
    if code.kinds[place] == _SHORTS:
        return code.values[place]
    one = code.ir.insert_element(_VECTOR(ir.Undefined), code.number(place, types.int16), ir.IntType(32)(0))
    return code.pick(one, one, [0] * SHORTS)


def _define_operator(symbol: Any, instruction: str) -> None:
    def emit(*call: Any) -> Any:
        code = _Code(*call)
        return getattr(code.ir, instruction)(_shorts(code, 0), _shorts(code, 1))

    type_callable(symbol)(lambda _: lambda a, b: _SHORTS if _SHORTS in (a, b) else None)
    for kinds in ((_Shorts, _Shorts), (_Shorts, types.Integer), (types.Integer, _Shorts)):
        lower_builtin(symbol, *kinds)(emit)


_define_operator(operator.add, "add")
_define_operator(operator.sub, "sub")


@intrinsic
def load_shorts(_: Any, array: Any, index: Any) -> Any:
    """Consecutive elements of an int16 array."""
    return _typed(_SHORTS, (array, index), lambda code: code.ir.load(code.address(0, _VECTOR), align=1))


@intrinsic
def store_shorts(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(code: _Code) -> None:
        code.ir.store(_shorts(code, 2), code.address(0, _VECTOR), align=1)

    return _typed(types.void, (array, index, value), emit)


@intrinsic
def scaled(_: Any, value: Any, factor: Any) -> Any:
    """value * factor // 65536, with both taken as unsigned."""

    def emit(code: _Code) -> Any:
        product = code.ir.mul(*(code.ir.zext(_shorts(code, place), _WIDE) for place in (0, 1)))
        return code.ir.trunc(code.ir.lshr(product, _WIDE([16] * SHORTS)), _VECTOR)

    return _typed(_SHORTS, (value, factor), emit)


def _choose(code: _Code, relation: str) -> Any:
    a, b = _shorts(code, 0), _shorts(code, 1)
    return code.ir.select(code.ir.icmp_signed(relation, a, b), a, b)


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    return _typed(_SHORTS, (a, b), lambda code: _choose(code, ">"))


@intrinsic
def smaller(_: Any, a: Any, b: Any) -> Any:
    return _typed(_SHORTS, (a, b), lambda code: _choose(code, "<"))


@intrinsic
def bits_outside(_: Any, value: Any, low: Any, high: Any) -> Any:
    """An integer whose bit i says whether value < low or value > high in place i."""

    def emit(code: _Code) -> Any:
        middle, least, most = (_shorts(code, place) for place in range(3))
        outside = code.ir.or_(code.ir.icmp_signed("<", middle, least), code.ir.icmp_signed(">", middle, most))
        return code.ir.zext(code.ir.bitcast(outside, ir.IntType(SHORTS)), ir.IntType(64))

    return _typed(types.int64, (value, low, high), emit)
