"""Sixteen floats that Numba kernels treat as one number.

LLVM maps the type to whatever vector registers the processor has. Arithmetic operators work on lanes, and a plain
number beside lanes stands for sixteen copies of itself. Nothing here checks bounds: indices count elements from the
start of a contiguous array, whatever its shape.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mitd_ros.vision.simd.jit import step
from mitd_ros.vision.simd.vectors import INT, Code, Vector, define_operator, typed

WIDTH = 16
_FLOATS, INTS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(INT, WIDTH)
_LANES = Vector("lanes", types.float32, _FLOATS)


def aligned_rows(count: int) -> np.ndarray:
    """(count, 16) zeros, each row on a cache line of its own: room for a kernel's lanes."""
    room = np.zeros((count + 1) * WIDTH, np.float32)
    skip = -room.ctypes.data // 4 % WIDTH
    return room[skip : skip + count * WIDTH].reshape(count, WIDTH)


def _lanes(code: Code, place: int) -> Any:
    return code.vector(place, _LANES)


def _floats(code: Code, value: Any) -> Any:
    """Of elements that were read from the first argument."""
    if code.kinds[0].dtype == types.float32:
        return value
    return (code.ir.sitofp if code.kinds[0].dtype.signed else code.ir.uitofp)(value, _FLOATS)


for _name in ("add", "sub", "mul", "truediv"):
    for _prefix in ("", "i"):
        define_operator(_LANES, getattr(operator, _prefix + _name), "f" + _name[-3:], "contract")


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return typed(_LANES, (value,), lambda code: _lanes(code, 0))


@intrinsic
def ramp(_: Any) -> Any:
    """0, 1, ... 15."""
    return typed(_LANES, (), lambda code: _FLOATS([float(lane) for lane in range(WIDTH)]))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Sixteen consecutive elements."""
    return typed(_LANES, (array, index), lambda c: _floats(c, c.ir.load(c.address(0, c.stored(WIDTH)), align=1)))


@intrinsic
def load_rows(_: Any, array: Any, index: Any, stride: Any) -> Any:
    """Eight consecutive elements, then the eight that lie `stride` further."""

    def emit(code: Code) -> Any:
        rows = [code.address(0, code.stored(WIDTH // 2), offset) for offset in (None, code.number(2, types.intp))]
        return _floats(code, code.pick(code.ir.load(rows[0], align=1), code.ir.load(rows[1], align=1), range(WIDTH)))

    return typed(_LANES, (array, index, stride), emit)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write sixteen consecutive elements; integers are cut towards zero."""

    def emit(code: Code) -> None:
        kind, lanes = code.stored(WIDTH), _lanes(code, 2)
        stored = lanes if array.dtype == types.float32 else code.ir.trunc(code.ir.fptosi(lanes, INTS), kind)
        code.ir.store(stored, code.address(0, kind), align=1)

    return typed(types.void, (array, index, value), emit)


@intrinsic
def store_offsets(_: Any, room: Any, index: Any, stride: Any, x: Any, y: Any) -> Any:
    """Write y * stride + x, both cut to whole, as 32-bit integers for `fetch_pairs`."""

    def emit(code: Code) -> None:
        rows = code.ir.mul(code.ir.fptosi(_lanes(code, 4), INTS), code.spread(code.number(2, types.int32), WIDTH))
        code.ir.store(code.ir.add(rows, code.ir.fptosi(_lanes(code, 3), INTS)), code.address(0, INTS), align=1)

    return typed(types.void, (room, index, stride, x, y), emit)


@intrinsic
def fetch_pairs(_: Any, image: Any, start: Any, stride: Any, room: Any, index: Any, apart: Any) -> Any:
    """Replace one offset by the pixel there and the next, and put the two below them `apart` from that."""

    def emit(code: Code) -> None:
        build, pair = code.ir, ir.IntType(2 * image.dtype.bitwidth)
        places = code.address(3, INT), code.address(3, INT, code.number(5, types.intp))
        above = build.zext(build.load(places[0]), ir.IntType(64))
        offsets = above, build.add(above, code.number(2, types.intp))
        pairs = [build.load(code.address(0, pair, offset), align=1) for offset in offsets]
        for value, place in zip(pairs, places, strict=True):
            build.store(build.zext(value, INT), place)

    return typed(types.void, (image, start, stride, room, index, apart), emit)


@intrinsic
def load_pairs(_: Any, room: Any, index: Any, image: Any) -> Any:
    """The first and the second pixels of sixteen pairs that were fetched from `image`, which has no negative ones."""

    def emit(code: Code) -> Any:
        build, bits = code.ir, image.dtype.bitwidth
        pairs = build.load(code.address(0, INTS), align=1)
        sides = build.and_(pairs, INTS([(1 << bits) - 1] * WIDTH)), build.lshr(pairs, INTS([bits] * WIDTH))
        return code.context.make_tuple(build, result, [build.sitofp(side, _FLOATS) for side in sides])

    result = types.UniTuple(_LANES, 2)
    return typed(result, (room, index, image), emit)


@intrinsic
def if_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a > b, and `otherwise` in the rest, NaN lanes among them."""

    def emit(code: Code) -> Any:
        return code.ir.select(
            code.ir.fcmp_ordered(">", _lanes(code, 0), _lanes(code, 1)), _lanes(code, 2), _lanes(code, 3)
        )

    return typed(_LANES, (a, b, then, otherwise), emit)


@step
def maximum(a: Any, b: Any) -> Any:
    return if_above(a, b, a, b)


@step
def minimum(a: Any, b: Any) -> Any:
    return if_above(b, a, a, b)


@intrinsic
def bits_above(_: Any, a: Any, b: Any) -> Any:
    """An integer whose bit i says whether a > b in lane i."""

    def emit(code: Code) -> Any:
        above = code.ir.fcmp_ordered(">", _lanes(code, 0), _lanes(code, 1))
        return code.ir.zext(code.ir.bitcast(above, ir.IntType(WIDTH)), ir.IntType(64))

    return typed(types.int64, (a, b), emit)


@intrinsic
def root(_: Any, value: Any) -> Any:
    return typed(_LANES, (value,), lambda code: code.call("llvm.sqrt.v16f32", _FLOATS, _lanes(code, 0)))


@intrinsic
def floor(_: Any, value: Any) -> Any:
    return typed(_LANES, (value,), lambda code: code.call("llvm.floor.v16f32", _FLOATS, _lanes(code, 0)))


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""
    return typed(types.float32, (value,), lambda code: code.fold(_lanes(code, 0), code.ir.fadd))


@intrinsic
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four sums of lanes, for little more than the cost of one."""

    def emit(code: Code) -> Any:
        def added(first: Any, second: Any, places: list[int], apart: int) -> Any:
            return code.ir.fadd(*(code.pick(first, second, [at + shift for at in places]) for shift in (0, apart)))

        eights = [added(_lanes(code, place), _lanes(code, place), list(range(8)), 8) for place in range(4)]
        pairs = [0, 2, 8, 10, 4, 6, 12, 14]  # within halves of a register, where shuffles are cheap
        both = added(added(eights[0], eights[1], pairs, 1), added(eights[2], eights[3], pairs, 1), pairs, 1)
        sums = added(both, both, list(range(4)), 4)
        return code.context.make_tuple(code.ir, result, [code.ir.extract_element(sums, INT(at)) for at in range(4)])

    result = types.UniTuple(types.float32, 4)
    return typed(result, (a, b, c, d), emit)


@intrinsic
def lowest(_: Any, value: Any) -> Any:
    """The least of the lanes."""

    def emit(code: Code) -> Any:
        return code.fold(_lanes(code, 0), lambda a, b: code.ir.select(code.ir.fcmp_ordered("<", a, b), a, b))

    return typed(types.float32, (value,), emit)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for an element's cache line ahead of its use."""

    def emit(code: Code) -> None:
        code.call("llvm.prefetch.p0", ir.VoidType(), code.address(0, ir.IntType(8)), INT(0), INT(2), INT(1))

    return typed(types.void, (array, index), emit)
