"""Sixteen numbers as one value in compiled code, with `+ - * / < <=` and the functions below.

All of it is generic LLVM vector code, which LLVM maps to whatever registers the processor has.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16

Lowered = tuple[Any, Callable[..., Any]]  # a signature, and the function that writes its instructions


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _define(operation: Any, on_integers: Any, on_floats: Any, result: Lanes | None = None) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        return lambda a, b: (result or a) if isinstance(a, Lanes) and a == b else None

    @lower_builtin(operation, Lanes, Lanes)
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return (on_floats if signature.args[0].dtype == types.float32 else on_integers)(builder, *values)


def _define_comparison(operation: Any, symbol: str) -> None:
    _define(
        operation,
        lambda builder, a, b: builder.icmp_signed(symbol, a, b),
        lambda builder, a, b: builder.fcmp_ordered(symbol, a, b),
        Lanes(types.boolean),
    )


_define(operator.add, ir.IRBuilder.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.sdiv, ir.IRBuilder.fdiv)
_define_comparison(operator.le, "<=")
_define_comparison(operator.lt, "<")


def _shuffle(builder: Any, vector: Any, lanes: Iterable[int]) -> Any:
    """Pick `lanes` of the vector; lane WIDTH is zero."""
    picks = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), list(lanes))
    return builder.shuffle_vector(vector, ir.Constant(vector.type, None), picks)


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any) -> Any:
    first = builder.gep(context.make_array(signature.args[0])(context, builder, values[0]).data, [values[1]])
    return builder.bitcast(first, pointee.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Lowered:
    """`array[start : start + WIDTH]`, unchecked."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(
            _address(context, builder, signature, values, context.get_value_type(signature.return_type)), align=4
        )

    return Lanes(array.dtype)(array, types.intp), write


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Lowered:
    """`array[start : start + WIDTH] = lanes`, unchecked."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, values[2].type), align=4)

    return types.void(array, types.intp, Lanes(array.dtype)), write


@intrinsic
def prefetch(typing: Any, array: Any, start: Any) -> Lowered:
    """Ask for the cache line at that index of the flattened array, without waiting for it."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, word = _address(context, builder, signature, values, ir.IntType(8)), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # to read, into every cache, as data

    return types.void(array, types.intp), write


@intrinsic
def broadcast(typing: Any, number: Any) -> Lowered:
    """The number in every lane, as int32 or float32."""
    dtype = types.float32 if isinstance(number, types.Float) else types.int32

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        return _shuffle(builder, builder.insert_element(empty, values[0], ir.IntType(32)(0)), [0] * WIDTH)

    return Lanes(dtype)(dtype), write


@intrinsic
def lane_numbers(typing: Any) -> Lowered:
    """0, 1, ... WIDTH - 1."""
    numbers = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), list(range(WIDTH)))
    return Lanes(types.int32)(), lambda context, builder, signature, values: numbers


@intrinsic
def floats(typing: Any, integers: Any) -> Lowered:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(signature.return_type))

    return Lanes(types.float32)(integers), write


@intrinsic
def whole_root(typing: Any, lanes: Any) -> Lowered:
    """The square roots, rounded down to integers."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(values[0].type, [values[0].type])
        roots = builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f32"), values)
        return builder.fptosi(roots, context.get_value_type(signature.return_type))

    return Lanes(types.int32)(lanes), write


@intrinsic
def where(typing: Any, condition: Any, then: Any, otherwise: Any) -> Lowered:
    return then(condition, then, then), lambda context, builder, signature, values: builder.select(*values)


@intrinsic
def running_sum(typing: Any, integers: Any) -> Lowered:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for gap in (1, 2, 4, 8):
            sums = builder.add(sums, _shuffle(builder, sums, [WIDTH] * gap + list(range(WIDTH - gap))))
        return sums

    return integers(integers), write


@intrinsic
def broadcast_last(typing: Any, lanes: Any) -> Lowered:
    return lanes(lanes), lambda context, builder, signature, values: _shuffle(builder, values[0], [WIDTH - 1] * WIDTH)


@intrinsic
def largest(typing: Any, lanes: Any) -> Lowered:
    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        compare = builder.fcmp_ordered if lanes.dtype == types.float32 else builder.icmp_signed
        best = values[0]
        for gap in (8, 4, 2, 1):
            other = _shuffle(builder, best, [lane ^ gap for lane in range(WIDTH)])
            best = builder.select(compare(">", other, best), other, best)
        return builder.extract_element(best, ir.IntType(32)(0))

    return lanes.dtype(lanes), write


@intrinsic
def first_true(typing: Any, condition: Any) -> Lowered:
    """The first lane in which the condition holds, or WIDTH."""

    def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(WIDTH))
        return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), context.get_value_type(types.intp))

    return types.intp(condition), write
