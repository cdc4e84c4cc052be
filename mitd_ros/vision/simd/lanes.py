"""Sixteen floats that Numba kernels treat as one number.

LLVM maps the type to whatever vector registers the processor has. Arithmetic operators work on lanes, and a plain
number beside lanes stands for sixteen copies of itself. Nothing here checks bounds: indices count elements from the
start of a contiguous array, whatever its shape.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mitd_ros.vision.simd.jit import step

WIDTH = 16
_INT, _FLOAT = ir.IntType(32), ir.FloatType()
_FLOATS, _INTS = ir.VectorType(_FLOAT, WIDTH), ir.VectorType(_INT, WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_LANES = _Lanes()


def aligned_rows(count: int) -> np.ndarray:
    """(count, 16) zeros, each row on a cache line of its own: room for a kernel's lanes."""
    room = np.zeros((count + 1) * WIDTH, np.float32)
    skip = -room.ctypes.data // 4 % WIDTH
    return room[skip : skip + count * WIDTH].reshape(count, WIDTH)


class _Code:
    """Emits the instructions of one call; `values` and `kinds` are its arguments and their Numba types."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.ir, self.kinds, self.values = context, builder, signature.args, values

    def number(self, place: int, kind: Any) -> Any:
        return self.context.cast(self.ir, self.values[place], self.kinds[place], kind)

    def spread(self, value: Any) -> Any:
        empty = ir.Constant(ir.VectorType(value.type, WIDTH), ir.Undefined)
        return self.ir.shuffle_vector(self.ir.insert_element(empty, value, _INT(0)), empty, _INTS([0] * WIDTH))

    def lanes(self, place: int) -> Any:
        return self.values[place] if self.kinds[place] == _LANES else self.spread(self.number(place, types.float32))

    def address(self, place: int, element: Any, offset: Any = None) -> Any:
        """A pointer to `element`, into the array at `place`, at the index that follows it among the arguments."""
        data = self.context.make_array(self.kinds[place])(self.context, self.ir, self.values[place]).data
        pointer = self.ir.gep(data, [self.number(place + 1, types.intp)])
        return self.ir.bitcast(pointer if offset is None else self.ir.gep(pointer, [offset]), element.as_pointer())

    def stored(self, count: int) -> Any:
        """The type of `count` elements of the first argument."""
        return ir.VectorType(self.context.get_data_type(self.kinds[0].dtype), count)

    def floats(self, value: Any) -> Any:
        if self.kinds[0].dtype == types.float32:
            return value
        return (self.ir.sitofp if self.kinds[0].dtype.signed else self.ir.uitofp)(value, _FLOATS)

    def pick(self, first: Any, second: Any, places: Any) -> Any:
        return self.ir.shuffle_vector(first, second, ir.VectorType(_INT, len(places))(list(places)))

    def call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return self.ir.call(cgutils.get_or_insert_function(self.ir.module, kind, name), values)


def _typed(result: Any, kinds: tuple[Any, ...], emit: Callable[[_Code], Any]) -> Any:
    return result(*kinds), lambda *call: emit(_Code(*call))


def _define_operator(symbol: Any, instruction: str) -> None:
    def emit(*call: Any) -> Any:
        code = _Code(*call)
        return getattr(code.ir, instruction)(code.lanes(0), code.lanes(1), flags=["contract"])

    type_callable(symbol)(lambda _: lambda a, b: _LANES if _LANES in (a, b) else None)
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(symbol, *kinds)(emit)


for _name in ("add", "sub", "mul", "truediv"):
    for _prefix in ("", "i"):
        _define_operator(getattr(operator, _prefix + _name), "f" + _name[-3:])


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return _typed(_LANES, (value,), lambda code: code.lanes(0))


@intrinsic
def ramp(_: Any) -> Any:
    """0, 1, ... 15."""
    return _typed(_LANES, (), lambda code: _FLOATS([float(lane) for lane in range(WIDTH)]))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Sixteen consecutive elements."""
    return _typed(_LANES, (array, index), lambda c: c.floats(c.ir.load(c.address(0, c.stored(WIDTH)), align=1)))


@intrinsic
def load_rows(_: Any, array: Any, index: Any, stride: Any) -> Any:
    """Eight consecutive elements, then the eight that lie `stride` further."""

    def emit(code: _Code) -> Any:
        rows = [code.address(0, code.stored(WIDTH // 2), offset) for offset in (None, code.number(2, types.intp))]
        return code.floats(code.pick(code.ir.load(rows[0], align=1), code.ir.load(rows[1], align=1), range(WIDTH)))

    return _typed(_LANES, (array, index, stride), emit)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write sixteen consecutive elements; integers are cut towards zero."""

    def emit(code: _Code) -> None:
        kind, lanes = code.stored(WIDTH), code.lanes(2)
        stored = lanes if array.dtype == types.float32 else code.ir.trunc(code.ir.fptosi(lanes, _INTS), kind)
        code.ir.store(stored, code.address(0, kind), align=1)

    return _typed(types.void, (array, index, value), emit)


@intrinsic
def store_offsets(_: Any, room: Any, index: Any, stride: Any, x: Any, y: Any) -> Any:
    """Write y * stride + x, both cut to whole, as 32-bit integers for `fetch_pairs`."""

    def emit(code: _Code) -> None:
        rows = code.ir.mul(code.ir.fptosi(code.lanes(4), _INTS), code.spread(code.number(2, types.int32)))
        code.ir.store(code.ir.add(rows, code.ir.fptosi(code.lanes(3), _INTS)), code.address(0, _INTS), align=1)

    return _typed(types.void, (room, index, stride, x, y), emit)


@intrinsic
def fetch_pairs(_: Any, image: Any, start: Any, stride: Any, room: Any, index: Any, apart: Any) -> Any:
    """Replace one offset by the pixel there and the next, and put the two below them `apart` from that."""

    def emit(code: _Code) -> None:
        build, pair = code.ir, ir.IntType(2 * image.dtype.bitwidth)
        places = code.address(3, _INT), code.address(3, _INT, code.number(5, types.intp))
        above = build.zext(build.load(places[0]), ir.IntType(64))
        offsets = above, build.add(above, code.number(2, types.intp))
        pairs = [build.load(code.address(0, pair, offset), align=1) for offset in offsets]
        for value, place in zip(pairs, places, strict=True):
            build.store(build.zext(value, _INT), place)

    return _typed(types.void, (image, start, stride, room, index, apart), emit)


@intrinsic
def load_pairs(_: Any, room: Any, index: Any, image: Any) -> Any:
    """The first and the second pixels of sixteen pairs that were fetched from `image`, which has no negative ones."""

    def emit(code: _Code) -> Any:
        build, bits = code.ir, image.dtype.bitwidth
        pairs = build.load(code.address(0, _INTS), align=1)
        sides = build.and_(pairs, _INTS([(1 << bits) - 1] * WIDTH)), build.lshr(pairs, _INTS([bits] * WIDTH))
        return code.context.make_tuple(build, result, [build.sitofp(side, _FLOATS) for side in sides])

    result = types.UniTuple(_LANES, 2)
    return _typed(result, (room, index, image), emit)


@intrinsic
def if_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a > b, and `otherwise` in the rest, NaN lanes among them."""

    def emit(code: _Code) -> Any:
        return code.ir.select(code.ir.fcmp_ordered(">", code.lanes(0), code.lanes(1)), code.lanes(2), code.lanes(3))

    return _typed(_LANES, (a, b, then, otherwise), emit)


@step
def maximum(a: Any, b: Any) -> Any:
    return if_above(a, b, a, b)


@step
def minimum(a: Any, b: Any) -> Any:
    return if_above(b, a, a, b)


@intrinsic
def bits_above(_: Any, a: Any, b: Any) -> Any:
    """An integer whose bit i says whether a > b in lane i."""

    def emit(code: _Code) -> Any:
        above = code.ir.fcmp_ordered(">", code.lanes(0), code.lanes(1))
        return code.ir.zext(code.ir.bitcast(above, ir.IntType(WIDTH)), ir.IntType(64))

    return _typed(types.int64, (a, b), emit)


@intrinsic
def root(_: Any, value: Any) -> Any:
    return _typed(_LANES, (value,), lambda code: code.call("llvm.sqrt.v16f32", _FLOATS, code.lanes(0)))


@intrinsic
def floor(_: Any, value: Any) -> Any:
    return _typed(_LANES, (value,), lambda code: code.call("llvm.floor.v16f32", _FLOATS, code.lanes(0)))


def _fold(code: _Code, combine: Callable[[Any, Any], Any]) -> Any:
    lanes = code.lanes(0)
    for half in (8, 4, 2, 1):
        lanes = combine(code.pick(lanes, lanes, range(half)), code.pick(lanes, lanes, range(half, 2 * half)))
    return code.ir.extract_element(lanes, _INT(0))


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""
    return _typed(types.float32, (value,), lambda code: _fold(code, code.ir.fadd))


@intrinsic
def totals(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four sums of lanes, for little more than the cost of one."""

    def emit(code: _Code) -> Any:
        def added(first: Any, second: Any, places: list[int], apart: int) -> Any:
            return code.ir.fadd(*(code.pick(first, second, [at + shift for at in places]) for shift in (0, apart)))

        eights = [added(code.lanes(place), code.lanes(place), list(range(8)), 8) for place in range(4)]
        pairs = [0, 2, 8, 10, 4, 6, 12, 14]  # within halves of a register, where shuffles are cheap
        both = added(added(eights[0], eights[1], pairs, 1), added(eights[2], eights[3], pairs, 1), pairs, 1)
        sums = added(both, both, list(range(4)), 4)
        return code.context.make_tuple(code.ir, result, [code.ir.extract_element(sums, _INT(at)) for at in range(4)])

    result = types.UniTuple(types.float32, 4)
    return _typed(result, (a, b, c, d), emit)


@intrinsic
def lowest(_: Any, value: Any) -> Any:
    """The least of the lanes."""

    def emit(code: _Code) -> Any:
        return _fold(code, lambda a, b: code.ir.select(code.ir.fcmp_ordered("<", a, b), a, b))

    return _typed(types.float32, (value,), emit)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for an element's cache line ahead of its use."""

    def emit(code: _Code) -> None:
        code.call("llvm.prefetch.p0", ir.VoidType(), code.address(0, ir.IntType(8)), _INT(0), _INT(2), _INT(1))

    return _typed(types.void, (array, index), emit)
