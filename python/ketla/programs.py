"""Scaled moves and matrix products at offsets in flat arrays, prepared once and run on any data.

This serves a code with its own symmetry layer. A `Program` is a list of stages, which run in order,
and a `Stage` has moves and products, which may run at once. Each of those computes a value v, and
writes it to its target t:

                                not accumulating        accumulating
    in a plain stage            t = v                   t = v + t
    in one that takes factors   t = alpha v + beta t    t = alpha v + t

Within a stage, moves that have the very same target add up, and so do products. Apart from that, no
entry that a stage writes may be written again or read in that stage.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple, TypeVar

from numpy.typing import DTypeLike

from ketla import _core
from ketla._block_calls import CODES, BlockCall, common_memory
from ketla._block_storage import StoredBlocks, element_type
from ketla._libraries import NUMPY, DType, Library, library_of
from ketla._outputs import output
from ketla._results import Array
from ketla._tracing import check_untraced

__all__ = ["Move", "Product", "Program", "Stage", "Window"]

_Record = TypeVar("_Record")


class Window(NamedTuple):
    """A tensor or matrix in a buffer. Entry (i, j, ...) is element offset + i * strides[0] + ...

    Attributes:
        buffer: The buffer's number.
        strides: In elements, and not negative; by default row-major without gaps. A matrix lies by
            rows or by columns, so one of its strides is 1.
        conjugate: Whether it is read as its conjugate.
    """

    buffer: int
    offset: int = 0
    strides: Sequence[int] | None = None
    conjugate: bool = False


class Move(NamedTuple):
    """v = coefficient * source.transpose(order), for a source of this shape."""

    shape: Sequence[int]
    source: Window
    target: Window
    order: Sequence[int] | None = None
    coefficient: complex = 1
    accumulates: bool = False


class Product(NamedTuple):
    """v = coefficient * a @ b, where a is rows x inner and b is inner x cols."""

    rows: int
    cols: int
    inner: int
    a: Window
    b: Window
    target: Window
    coefficient: complex = 1
    accumulates: bool = False


class Stage(NamedTuple):
    """Moves and products that may run at once, and whether a run's alpha and beta apply to them."""

    moves: Sequence[Move] = ()
    products: Sequence[Product] = ()
    takes_factors: bool = False


def _listed(name: str, given: Sequence[int] | None, modes: int) -> tuple[int, ...] | None:
    if given is not None and len(given) != modes:
        raise ValueError(f"it has {modes} modes, but {len(given)} in its {name}")
    return None if given is None else tuple(map(operator.index, given))


def _window(given: Window, modes: int) -> Window:
    buffer, offset, strides, conjugate = given
    strides = _listed("strides", strides, modes)
    return Window(operator.index(buffer), operator.index(offset), strides, bool(conjugate))


def _move(given: Move) -> Move:
    shape, source, target, order, coefficient, accumulates = given
    source, target = _window(source, len(shape)), _window(target, len(shape))
    rest = _listed("order", order, len(shape)), complex(coefficient), bool(accumulates)
    return Move(tuple(map(operator.index, shape)), source, target, *rest)


def _product(given: Product) -> Product:
    rows, cols, inner = map(operator.index, given[:3])
    a, b, target = (_window(window, 2) for window in given[3:6])
    return Product(rows, cols, inner, a, b, target, complex(given[6]), bool(given[7]))


def _copies(
    name: str, records: Iterable[_Record], copy: Callable[[_Record], _Record]
) -> list[_Record]:
    """Returns checked copies, which the caller cannot change."""
    copies: list[_Record] = []
    try:
        for record in records:
            copies.append(copy(record))
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} {len(copies)}: {error}") from None
    return copies


def _stage(number: int, given: Stage) -> Stage:
    moves = _copies(f"stage {number}, move", given.moves, _move)
    products = _copies(f"stage {number}, product", given.products, _product)
    return Stage(moves, products, bool(given.takes_factors))


class Program:
    """A list of stages, which is checked once. `program(x, y)` runs it on those buffers in place.

    It is prepared on the backend that host arrays run on, and on any other at its first run there.
    Any thread may run it.

    Args:
        dtype: The type of all buffers.
        lengths: The entries of each buffer.
        scratch_buffers: So many of the last buffers are for intermediates. A run is not given them,
            and they begin as zeros.

    Raises:
        ValueError: A window leaves its buffer, or two records of a stage clash.
    """

    def __init__(
        self,
        dtype: DTypeLike,
        lengths: Iterable[int],
        stages: Iterable[Stage],
        *,
        scratch_buffers: int = 0,
    ) -> None:
        self._dtype: DType = element_type(NUMPY, dtype)
        self._lengths = list(map(operator.index, lengths))
        self._scratch_buffers = operator.index(scratch_buffers)
        self._stages = [_stage(number, stage) for number, stage in enumerate(stages)]
        moves = [move for stage in self._stages for move in stage.moves]
        products = [product for stage in self._stages for product in stage.products]
        self._written = {move.target.buffer for move in moves}
        self._written |= {product.target.buffer for product in products}
        self._work = sum(prod(move.shape) for move in moves)
        self._work += sum(product.rows * product.cols * product.inner for product in products)
        self._prepared: dict[_core.Context, _core.Program] = {}
        with BlockCall(NUMPY) as call:
            self._prepared_for(call.context)

    def _prepared_for(self, context: _core.Context) -> _core.Program:
        if context.keeper not in self._prepared:
            arguments = CODES[self._dtype], self._lengths, self._stages, self._scratch_buffers
            self._prepared[context.keeper] = _core.prepare_program(context, *arguments)
        return self._prepared[context.keeper]

    def _buffer(self, number: int, given: Any) -> tuple[Library, Any]:
        """Returns a buffer's library, and the buffer as the binding takes it."""
        name, is_written = f"buffer {number}", number in self._written
        if isinstance(given, StoredBlocks):
            if is_written and given._blocks.is_conjugate:
                raise ValueError(f"{name} is a conjugate view, which cannot be written")
            if given._array is None or given._blocks.is_conjugate:
                return given._library, given._resolved()._blocks
            given = given._array
        library = library_of(given)
        array = library.adopt(given)
        if array.ndim != 1:
            raise ValueError(f"{name} is {array.ndim}-dimensional, and must be flat")
        if (dtype := library.dtype_of(array)) != self._dtype:
            raise TypeError(f"{name} has type {dtype}, and must have {self._dtype}")
        if is_written:
            output(library, given, array.shape, dtype, name)
        return library, library.cast(array, dtype)

    def __call__(self, *buffers: Array, alpha: complex = 1, beta: complex = 0) -> None:
        """Runs it on vectors of NumPy, PyTorch or CuPy, or on the values of block tensors."""
        check_untraced([*buffers, alpha, beta])
        given = [self._buffer(number, buffer) for number, buffer in enumerate(buffers)]
        with BlockCall(common_memory(library for library, _ in given)) as call:
            arguments = [buffer for _, buffer in given], complex(alpha), complex(beta)
            call.run(self._work, _core.run_program, self._prepared_for(call.context), *arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        make = partial(Program, scratch_buffers=self._scratch_buffers)
        return make, (self._dtype, self._lengths, self._stages)
