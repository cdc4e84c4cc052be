"""What the vector types share: how one is declared to Numba, and how a function of them emits its instructions."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

INT = ir.IntType(32)


class Vector(types.Type):
    """Numba's type for several `element`, which is `held` in registers as that type of LLVM's."""

    def __init__(self, name: str, element: Any, held: ir.VectorType) -> None:
        self.element, self.held = element, held
        super().__init__(name)


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.held)


class Code:
    """Emits the instructions of one call; `values` and `kinds` are its arguments and their Numba types."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.ir, self.kinds, self.values = context, builder, signature.args, values

    def number(self, place: int, kind: Any) -> Any:
        return self.context.cast(self.ir, self.values[place], self.kinds[place], kind)

    def vector(self, place: int, kind: Vector) -> Any:
        """A plain number stands for copies of itself."""
        if self.kinds[place] == kind:
            return self.values[place]
        return self.spread(self.number(place, kind.element), kind.held.count)

    def spread(self, value: Any, count: int) -> Any:
        empty = ir.VectorType(value.type, count)(ir.Undefined)
        return self.pick(self.ir.insert_element(empty, value, INT(0)), empty, [0] * count)

    def address(self, place: int, element: Any, offset: Any = None) -> Any:
        """A pointer to `element`, into the array at `place`, at the index that follows it among the arguments."""
        data = self.context.make_array(self.kinds[place])(self.context, self.ir, self.values[place]).data
        pointer = self.ir.gep(data, [self.number(place + 1, types.intp)])
        return self.ir.bitcast(pointer if offset is None else self.ir.gep(pointer, [offset]), element.as_pointer())

    def stored(self, count: int) -> Any:
        """The type of `count` elements of the first argument."""
        return ir.VectorType(self.context.get_data_type(self.kinds[0].dtype), count)

    def pick(self, first: Any, second: Any, places: Any) -> Any:
        return self.ir.shuffle_vector(first, second, ir.VectorType(INT, len(places))(list(places)))

    def either(self, relation: str, a: Any, b: Any) -> Any:
        """Of two vectors of integers, `a` where it has that relation to `b`, and `b` elsewhere."""
        return self.ir.select(self.ir.icmp_signed(relation, a, b), a, b)

    def fold(self, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
        """Combine its halves until one element is left."""
        while half := vector.type.count // 2:
            vector = combine(*(self.pick(vector, vector, range(at, at + half)) for at in (0, half)))
        return self.ir.extract_element(vector, INT(0))

    def call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return self.ir.call(cgutils.get_or_insert_function(self.ir.module, kind, name), values)


def typed(result: Any, kinds: tuple[Any, ...], emit: Callable[[Code], Any]) -> Any:
    """What an intrinsic gives Numba: its signature, and what emits it."""
    return result(*kinds), lambda *call: emit(Code(*call))


def load_and_store(kind: Vector) -> tuple[Any, Any]:
    """The functions for consecutive elements of an array that has the vector's own type of element."""

    def load(_: Any, array: Any, index: Any) -> Any:
        return typed(kind, (array, index), lambda code: code.ir.load(code.address(0, kind.held), align=1))

    def store(_: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(code: Code) -> None:
            code.ir.store(code.vector(2, kind), code.address(0, kind.held), align=1)

        return typed(types.void, (array, index, value), emit)

    return intrinsic(load), intrinsic(store)


def chooser(kind: Vector, relation: str) -> Any:
    """The function that gives the lesser ("<") or the greater (">") of two vectors of integers, place by place."""

    def choose(_: Any, a: Any, b: Any) -> Any:
        return typed(kind, (a, b), lambda code: code.either(relation, code.vector(0, kind), code.vector(1, kind)))

    return intrinsic(choose)


def define_operator(kind: Vector, symbol: Any, instruction: str, *flags: str) -> None:
    """Between two vectors, or one and a plain number."""

    def emit(*call: Any) -> Any:
        code = Code(*call)
        return getattr(code.ir, instruction)(code.vector(0, kind), code.vector(1, kind), flags=flags)

    type_callable(symbol)(lambda _: lambda a, b: kind if kind in (a, b) else None)
    number = types.Integer if isinstance(kind.element, types.Integer) else types.Number
    for kinds in ((kind, kind), (kind, number), (number, kind)):
        lower_builtin(symbol, *kinds)(emit)
