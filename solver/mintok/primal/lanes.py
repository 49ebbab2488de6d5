"""Sixteen small integers side by side, as one value in a kernel.

Numba turns only long loops into vector instructions. These are LLVM's own, so they suit any processor.
A table of lanes is a contiguous array of int16 with `WIDTH` columns.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, register_model

from mintok.intrinsics import intrinsic

WIDTH = 16
_SHORT, _INT = ir.IntType(16), ir.IntType(32)
_VECTOR = ir.VectorType(_SHORT, WIDTH)


class _Lanes(types.Type):
    pass


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_LANES = _Lanes("Lanes")


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows = builder.bitcast(
        context.make_array(signature.args[0])(context, builder, arguments[0]).data, _VECTOR.as_pointer()
    )
    return builder.gep(rows, [arguments[1]])


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    return _LANES(table, types.intp), lambda *call: call[1].load(_row(*call), align=2)


@intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    def generate(*call: Any) -> None:
        call[1].store(call[3][2], _row(*call), align=2)

    return types.void(table, types.intp, lanes), generate


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))

    return _LANES(types.int16), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide = builder.sext(arguments[0], ir.VectorType(_INT, WIDTH))
        name = f"llvm.vector.reduce.add.v{WIDTH}i32"
        return builder.call(get_or_insert_function(builder.module, ir.FunctionType(_INT, [wide.type]), name), [wide])

    return types.int32(lanes), generate


@intrinsic
def if_below(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_signed("<", *arguments[:2]), *arguments[2:])

    return _LANES(left, right, then, otherwise), generate


def _of_two(build: Callable[[Any, Any, Any], Any]) -> Any:
    return intrinsic(lambda _, left, right: (_LANES(left, right), lambda *call: build(call[1], *call[3])))


plus, minus = _of_two(ir.IRBuilder.add), _of_two(ir.IRBuilder.sub)
least = _of_two(lambda builder, left, right: builder.select(builder.icmp_signed("<", left, right), left, right))
most = _of_two(lambda builder, left, right: builder.select(builder.icmp_signed(">", left, right), left, right))
