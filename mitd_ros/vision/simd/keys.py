"""Sixteen int32 that carry a value above its place, so that one comparison finds both.

A plain integer beside keys stands for sixteen copies of itself. As with lanes, nothing checks bounds.
"""

from functools import partial
from typing import Any

from numba import types
from numba.extending import intrinsic

from mitd_ros.vision.simd.lanes import INTS, WIDTH
from mitd_ros.vision.simd.vectors import Code, Vector, chooser, load_and_store, typed

PLACE_BITS = 17
KEYS = Vector("keys", types.int32, INTS)
load_keys, store_keys = load_and_store(KEYS)
earlier, later = chooser(KEYS, "<"), chooser(KEYS, ">")


def _keys(code: Code, place: int) -> Any:
    return code.vector(place, KEYS)


@intrinsic
def keyed(_: Any, terms: Any, index: Any, upper: Any, constant: Any, first: Any) -> Any:
    """Half the sum, modulo 16 bits, of sixteen int16, the upper halves of `upper`, and a constant.

    Their places count from `first`.
    """

    def emit(code: Code) -> Any:
        build, half = code.ir, INTS([16] * WIDTH)
        own = build.zext(build.load(code.address(0, code.stored(WIDTH)), align=1), INTS)
        total = build.add(build.shl(build.add(own, _keys(code, 3)), half), _keys(code, 2))
        places = build.or_(_keys(code, 4), INTS(list(range(WIDTH))))
        return build.or_(build.and_(total, INTS([-1 << PLACE_BITS] * WIDTH)), places)

    return typed(KEYS, (terms, index, upper, constant, first), emit)


@intrinsic
def if_later(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a > b, and `otherwise` in the rest."""

    def emit(code: Code) -> Any:
        return code.ir.select(code.ir.icmp_signed(">", _keys(code, 0), _keys(code, 1)), _keys(code, 2), _keys(code, 3))

    return typed(KEYS, (a, b, then, otherwise), emit)


@intrinsic
def first_key(_: Any, keys: Any) -> Any:
    """The least of them."""
    return typed(types.int32, (keys,), lambda code: code.fold(_keys(code, 0), partial(code.either, "<")))
