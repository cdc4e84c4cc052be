"""Sixteen int32 that carry a value above its place, so that one comparison finds both.

A plain integer beside keys stands for sixteen copies of itself. As with lanes, nothing checks bounds.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic, models, register_model

from mitd_ros.vision.simd.lanes import _INT, _INTS, WIDTH, _Code, _typed

PLACE_BITS = 17


class _Keys(types.Type):
    def __init__(self) -> None:
        super().__init__("keys")


@register_model(_Keys)
class _KeysModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _INTS)


_KEYS = _Keys()


def _keys(code: _Code, place: int) -> Any:
    return code.values[place] if code.kinds[place] == _KEYS else code.spread(code.number(place, types.int32))


def _either(code: _Code, comparison: str, a: Any, b: Any) -> Any:
    return code.ir.select(code.ir.icmp_signed(comparison, a, b), a, b)


@intrinsic
def keyed(_: Any, terms: Any, index: Any, upper: Any, constant: Any, first: Any) -> Any:
    """Half the sum, modulo 16 bits, of sixteen int16, the upper halves of `upper`, and a constant.

    Their places count from `first`.
    """

    def emit(code: _Code) -> Any:
        build, half = code.ir, _INTS([16] * WIDTH)
        own = build.zext(build.load(code.address(0, code.stored(WIDTH)), align=1), _INTS)
        total = build.add(build.shl(build.add(own, _keys(code, 3)), half), _keys(code, 2))
        places = build.or_(_keys(code, 4), _INTS(list(range(WIDTH))))
        return build.or_(build.and_(total, _INTS([-1 << PLACE_BITS] * WIDTH)), places)

    return _typed(_KEYS, (terms, index, upper, constant, first), emit)


@intrinsic
def load_keys(_: Any, array: Any, index: Any) -> Any:
    return _typed(_KEYS, (array, index), lambda code: code.ir.load(code.address(0, _INTS), align=1))


@intrinsic
def store_keys(_: Any, array: Any, index: Any, keys: Any) -> Any:
    def emit(code: _Code) -> None:
        code.ir.store(_keys(code, 2), code.address(0, _INTS), align=1)

    return _typed(types.void, (array, index, keys), emit)


@intrinsic
def earlier(_: Any, a: Any, b: Any) -> Any:
    return _typed(_KEYS, (a, b), lambda code: _either(code, "<", _keys(code, 0), _keys(code, 1)))


@intrinsic
def later(_: Any, a: Any, b: Any) -> Any:
    return _typed(_KEYS, (a, b), lambda code: _either(code, ">", _keys(code, 0), _keys(code, 1)))


@intrinsic
def if_later(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a > b, and `otherwise` in the rest."""

    def emit(code: _Code) -> Any:
        return code.ir.select(code.ir.icmp_signed(">", _keys(code, 0), _keys(code, 1)), _keys(code, 2), _keys(code, 3))

    return _typed(_KEYS, (a, b, then, otherwise), emit)


@intrinsic
def first_key(_: Any, keys: Any) -> Any:
    """The least of them."""

    def emit(code: _Code) -> Any:
        lanes = _keys(code, 0)
        for half in (8, 4, 2, 1):
            lanes = _either(code, "<", *(code.pick(lanes, lanes, range(at, at + half)) for at in (0, half)))
        return code.ir.extract_element(lanes, _INT(0))

    return _typed(types.int32, (keys,), emit)
