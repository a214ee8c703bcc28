"""Brings a call's arrays to one library and one type, and checks their shapes."""

from collections.abc import Iterable, Mapping
from functools import reduce
from math import prod
from typing import Any, TypeVar

import numpy as np
from numpy.linalg import LinAlgError

from ketla._libraries import NUMPY, DType, Library, library_of, working_type
from ketla._results import Array
from ketla._traced import traced_library
from ketla._tracing import check_untraced

_F32, _F64, _C64, _C128 = map(np.dtype, "fdFD")
REAL: dict[DType, DType] = {_F32: _F32, _F64: _F64, _C64: _F32, _C128: _F64}
COMPLEX: dict[DType, DType] = {_F32: _C64, _F64: _C128, _C64: _C64, _C128: _C128}

_Choice = TypeVar("_Choice")


def _common_library(arrays: Iterable[Any]) -> Library:
    others = dict.fromkeys(map(library_of, arrays))
    others.pop(NUMPY, None)
    if len(others) > 1:
        raise TypeError(f"the arrays are of {' and of '.join(map(str, others))}")
    return next(iter(others), NUMPY)


def gather(
    *given: Any, complex_: bool = False, traceable: bool = False
) -> tuple[Library, DType, list[Array]]:
    """Types are promoted as numpy.linalg does it. NumPy arrays and lists join any other library.

    With `traceable`, arrays that a framework is following give a traced library, and no error."""
    if not complex_ and given and type(given[0]) is np.ndarray and given[0].dtype in REAL:
        dtype = given[0].dtype
        for a in given:
            if type(a) is not np.ndarray or a.dtype is not dtype or not a.flags.carray:
                break
        else:
            return NUMPY, dtype, list(given)
    library: Library | None = traced_library(given) if traceable else None
    if library is None:
        check_untraced(given)
        library = _common_library(given)
    arrays = [library.adopt(a) for a in given]
    types = {working_type(own) for own in {library.dtype_of(a) for a in arrays}}
    dtype = library.settle(reduce(np.promote_types, types or {_F64}))
    dtype = COMPLEX[dtype] if complex_ else dtype
    return library, dtype, [library.cast(a, dtype) for a in arrays]


def matrix_shape(a: Array, name: str = "a") -> tuple[tuple[int, ...], int, int]:
    """The stack's shape, the rows and the columns."""
    shape = a.shape
    if len(shape) < 2:
        raise LinAlgError(f"{name} is {len(shape)}-dimensional, and must be at least 2-dimensional")
    return shape[:-2], shape[-2], shape[-1]


def square_shape(a: Array, name: str = "a") -> tuple[tuple[int, ...], int]:
    stack, rows, cols = matrix_shape(a, name)
    if rows != cols:
        raise LinAlgError(
            f"the last 2 dimensions of {name} are {rows} x {cols}, and must be square"
        )
    return stack, rows


def check_single(a: Array, name: str = "a") -> None:
    if a.ndim != 2:
        raise LinAlgError(f"{name} is {a.ndim}-dimensional, and must be 2-dimensional")


def broadcast_stacks(library: Library, *arrays: Array) -> list[Array]:
    stack = np.broadcast_shapes(*(a.shape[:-2] for a in arrays))
    return [
        a if a.shape[:-2] == stack else library.xp.broadcast_to(a, (*stack, *a.shape[-2:]))
        for a in arrays
    ]


def first_columns(library: Library, a: Array, count: int) -> Array:
    return a if count == a.shape[-1] else library.compact(a[..., :count])


def choose(name: str, given: Any, choices: Mapping[Any, _Choice]) -> _Choice:
    if given not in choices:
        raise ValueError(f"{name} is {given!r}, and must be one of {', '.join(map(repr, choices))}")
    return choices[given]


def is_upper(uplo: str) -> bool:
    if not isinstance(uplo, str):
        raise TypeError(f"UPLO is a {type(uplo).__name__}, and must be 'L' or 'U'")
    return choose("UPLO", uplo.upper(), {"L": False, "U": True})


def factoring_work(stack: tuple[int, ...], rows: int, cols: int) -> float:
    """Roughly the operations that a factorisation's time is worth."""
    return prod(stack) * (10.0 * rows * cols * (min(rows, cols) + 20) + 1e5)
