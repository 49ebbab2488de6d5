"""What kernels need of the processor and Numba does not offer. Each is an LLVM operation, so it suits any processor."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# A kernel calls an intrinsic without the first argument of its definition, which no type can say.
intrinsic: Any = extending.intrinsic
give_way = types.ExternalFunction("sched_yield", types.int32())


def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for `array[index]` ahead of its use. An index out of range does no harm."""

    def generate(*call: Any) -> None:
        builder, kind = call[1], ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        to_read, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [builder.bitcast(_item(*call), cgutils.voidptr_t), to_read, into_every_cache, as_data])

    return types.void(array, types.intp), generate


@intrinsic
def count_up(_: Any, counters: Any, index: Any) -> Any:
    """Add 1 to a counter that threads share, and return what it was."""
    one = ir.IntType(64)(1)
    return types.int64(counters, types.intp), lambda *call: call[1].atomic_rmw("add", _item(*call), one, "acq_rel")


@intrinsic
def read_count(_: Any, counters: Any, index: Any) -> Any:
    """From here on, this thread sees all that the others wrote before they counted."""
    return types.int64(counters, types.intp), lambda *call: call[1].load_atomic(_item(*call), "acquire", 8)
