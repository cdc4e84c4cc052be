"""Dot products of 64 signed bytes with sixteen packed codes at once, in integers.

A block holds sixteen codes in rows of 64 bytes, four to each code, so no sum runs across lanes. A code's numbers are
unsigned and have 8, 4 or 2 bits: the low bits of all its bytes come first, then the next higher ones.
"""

from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from mitd_ros.vision.simd.keys import KEYS
from mitd_ros.vision.simd.lanes import INTS, WIDTH
from mitd_ros.vision.simd.vectors import INT, Code, typed

_BYTES, _SHORTS = ir.VectorType(ir.IntType(8), 4 * WIDTH), ir.VectorType(ir.IntType(16), 2 * WIDTH)
# LLVM finds this instruction only in a saturating sum, whose saturation its own optimiser removes first.
_MULTIPLY_ADD = (("+avx512bw", "avx512.pmaddubs.w.512", 64), ("+avx2", "avx2.pmadd.ub.sw", 32))


def _all(kind: Any, value: int) -> Any:
    return kind([value] * kind.count)


def _paired_products(code: Code, unsigned: Any, signed: Any) -> Any:
    """The products of 64 bytes, as 32 sums of two neighbours."""
    build, features = code.ir, code.context.codegen().magic_tuple()[2].split(",")
    for feature, name, size in _MULTIPLY_ADD:
        if feature in features:
            parts = [
                code.call(
                    f"llvm.x86.{name}",
                    ir.VectorType(_SHORTS.element, size // 2),
                    *(code.pick(side, side, range(at, at + size)) for side in (unsigned, signed)),
                )
                for at in range(0, _BYTES.count, size)
            ]
            return code.pick(parts[0], parts[-1], range(_SHORTS.count))
    wide = ir.VectorType(_SHORTS.element, _BYTES.count)
    each = build.mul(build.zext(unsigned, wide), build.sext(signed, wide))
    return build.add(*(code.pick(each, each, range(side, _BYTES.count, 2)) for side in (0, 1)))


def products_of(numbers: int, bits: int, factor: int) -> Any:
    """The function for codes of so many numbers, which meet the first ones of the query."""

    def products(_: Any, query: Any, index: Any, blocks: Any, block: Any) -> Any:
        """`factor` times the products, modulo 16 bits, in the upper halves of keys.

        Both arrays are int32. Numbers of 8 bits must be below 128.
        """

        def emit(code: Code) -> Any:
            build, rows, offset = code.ir, numbers * bits // 32, ir.IntType(64)
            sums = _all(_SHORTS, 0)
            for row in range(rows):
                packed = build.load(code.address(2, _SHORTS, offset(row * WIDTH)), align=1)
                for part in range(8 // bits):
                    lowered = build.bitcast(build.lshr(packed, _all(_SHORTS, part * bits)), _BYTES)
                    lowered = build.and_(lowered, _all(_BYTES, (1 << bits) - 1)) if bits < 8 else lowered
                    four = code.spread(build.load(code.address(0, INT, offset(part * rows + row)), align=1), WIDTH)
                    sums = build.add(sums, _paired_products(code, lowered, build.bitcast(four, _BYTES)))
            both = build.bitcast(build.mul(sums, _all(_SHORTS, factor)), INTS)
            return build.add(both, build.shl(both, _all(INTS, 16)))

        return typed(KEYS, (query, index, blocks, block), emit)

    return intrinsic(products)
