"""Runs the binding's functions on block tensors, and brings their results to the right memory.

A tensor's values belong to a Library. That is NUMPY for all host memory, also if the CPU backend
has allocated it, and an OwnMemory for what a device's backend has allocated.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ketla import _core
from ketla._backends import spec_of, take_context
from ketla._calls import Call, is_short
from ketla._capture import check_not_capturing
from ketla._libraries import NUMPY, DType, Library
from ketla._results import Array
from ketla._tracing import check_untraced

CODES: dict[DType, int] = {np.dtype(letter): code for code, letter in enumerate("fdFD", 1)}
DTYPES = {code: dtype for dtype, code in CODES.items()}


class OwnMemory(Library):
    """A backend's memory on a device. The dense arrays that go with its tensors are NumPy's."""

    name = "Ketla"

    def __init__(self, spec: str) -> None:
        self.spec = spec


_own_memory = cache(OwnMemory)


def memory_of(spec: str | None) -> Library:
    """Returns the memory of a backend, or for None of the one that host arrays run on."""
    context, idle = take_context(spec, True)
    idle.append(context)
    return _own_memory(spec_of(context)) if context.on_device else NUMPY


def common_memory(libraries: Iterable[Library]) -> Library:
    """Host memory joins any other, and a backend's own joins any library's on its device."""
    others = set(libraries) - {NUMPY}
    borrowed = [library for library in others if type(library) is not OwnMemory]
    if len(borrowed) > 1 or len({library.spec for library in others}) > 1:
        raise TypeError(f"the values are of {' and of '.join(sorted(map(str, others)))}")
    return next(iter(borrowed or others), NUMPY)


class Delivered(NamedTuple):
    """A tensor over an array."""

    blocks: _core.Blocks
    array: Array


class BlockCall(Call):
    """A Call on a context for block tensors."""

    __slots__ = ()

    def __init__(self, library: Library, spec: str | None = None) -> None:
        if library.xp is not np:
            sample = library.empty((0,), np.dtype(np.float32))
            check_untraced([sample])
            check_not_capturing(sample)
        super().__init__(library, True, spec)

    def copy_to_array(self, like: _core.Blocks, values: Any, dtype: DType) -> Delivered:
        """Returns a tensor with that layout over a new array, which gets these values."""
        array = self.library.empty((like.entries,), dtype)
        self.run(0, _core.copy, values, array)
        blocks = self.run(0, _core.block_over, like, array)
        assert blocks is not None
        return Delivered(blocks, array)

    def deliver(self, made: Any) -> Any:
        """Brings the tensors among a function's results to the library, unless they are in it.

        Host memory is lent. A device's is copied, since PyTorch and CuPy let go of a foreign buffer
        when its last use is queued, not done."""
        if type(made) in (tuple, list):
            return type(made)(map(self.deliver, made))
        if type(made) is not _core.Blocks or _holds_results(self.library, self.context):
            return made
        can_lend = made.entries > 0 and not self.context.on_device
        if can_lend and (lent := self.library.over(array_of(NUMPY, made))) is not None:
            return Delivered(made, lent)
        return self.copy_to_array(made, made, DTYPES[made.dtype])


def _holds_results(library: Library, context: _core.Context) -> bool:
    return type(library) is OwnMemory or (library is NUMPY and not context.on_device)


def compute(
    library: Library,
    work: float,
    function: Callable[..., Any],
    *arguments: Any,
    spec: str | None = None,
) -> Any:
    """Returns function(context, *arguments), with each tensor that it has made in the library."""
    if library.xp is np and is_short(work):
        # The same as below, at a third of the cost.
        context, idle = take_context(spec or library.spec, True)
        try:
            if _holds_results(library, context):
                return function(context, *arguments)
        finally:
            idle.append(context)
    with BlockCall(library, spec) as call:
        return call.deliver(call.run(work, function, *arguments))


def inspect(library: Library, function: Callable[..., Any], *arguments: Any) -> Any:
    """Returns function(context, *arguments), which touches no values."""
    context, idle = take_context(library.spec, True)
    try:
        return function(context, *arguments)
    finally:
        idle.append(context)


def array_of(library: Library, made: _core.Blocks | Delivered) -> Array:
    """Returns a result's values, which for a device's own memory are a copy on the host."""
    if isinstance(made, Delivered):
        return made.array
    dtype = DTYPES[made.dtype]
    if library is NUMPY and made.entries > 0:
        return made.host_bytes().view(dtype)
    array = library.empty((made.entries,), dtype)
    compute(library, 0, _core.copy, made, array)
    return array
