"""Hermitian, tridiagonal and general eigenproblems."""

import operator
from collections.abc import Sequence
from enum import IntEnum
from typing import Literal, NamedTuple, TypeAlias

from ketla import _core
from ketla._calls import fill, run
from ketla._derivative import Derivative
from ketla._operands import (
    COMPLEX,
    REAL,
    broadcast_stacks,
    check_single,
    factoring_work,
    first_columns,
    gather,
    is_upper,
    square_shape,
)
from ketla._results import Array, EighResult, EigResult

_Indices: TypeAlias = Sequence[int] | None
_Interval: TypeAlias = Sequence[float] | None
_Uplo: TypeAlias = Literal["L", "U", "l", "u"]

_STURM_WORK = 1e3  # for each row and eigenvalue


class _Kind(IntEnum):
    ALL = 0
    INDEX = 1
    RANGE = 2


class _Subset(NamedTuple):
    kind: int
    begin: int = 0
    end: int = 0
    low: float = 0
    high: float = 0


def _subset(n: int, by_index: _Indices, by_value: _Interval) -> tuple[_Subset, int]:
    """With the most eigenvalues that it can have."""
    if by_index is not None and by_value is not None:
        raise ValueError("give subset_by_index or subset_by_value, not both")
    if by_index is not None:
        first, last = map(operator.index, by_index)
        if not 0 <= first <= last < n:
            raise ValueError(f"subset_by_index is {by_index}, and must ascend within 0 to {n - 1}")
        return _Subset(_Kind.INDEX, first, last + 1), last + 1 - first
    if by_value is not None:
        low, high = map(float, by_value)
        if not low < high:
            raise ValueError(f"subset_by_value is {by_value}, and must ascend")
        return _Subset(_Kind.RANGE, low=low, high=high), n
    return _Subset(_Kind.ALL), n


def _eigh(
    given: list[Array],
    uplo: str,
    by_index: _Indices,
    by_value: _Interval,
    algorithm: str,
    derivative: Derivative | None,
    vectors: bool,
) -> EighResult:
    # The size of a subset by value is not known to a trace.
    operands = given[:1] if given[1] is None else given
    library, dtype, (a, *metric) = gather(*operands, traceable=by_value is None)
    b = None
    if metric:
        square_shape(a)
        square_shape(metric[0], "b")
        a, b = broadcast_stacks(library, a, metric[0])
    stack, n = square_shape(a)
    subset, count = _subset(n, by_index, by_value)
    w = library.empty((*stack, count), REAL[dtype])
    v = library.empty((*stack, n, count), dtype) if vectors else None
    work, upper = factoring_work(stack, n, n), is_upper(uplo)
    options = upper, subset, algorithm
    if subset.kind == _Kind.RANGE:
        check_single(a)
        found = run(library, work, _core.eigh, a, b, w, v, *options)
        w = first_columns(library, w, found)
        v = first_columns(library, v, found) if vectors else None
    elif stack and b is None and subset.kind == _Kind.ALL and algorithm == "auto":
        w, v = fill(library, work, _core.ragged_eigh, (a,), (w, v), upper, derivative=derivative)
    else:
        w, v = fill(library, work, _core.eigh, (a, b), (w, v), *options, derivative=derivative)
    return EighResult(w, v)


def eigh(
    a: Array,
    UPLO: _Uplo = "L",
    *,
    b: Array | None = None,
    subset_by_index: _Indices = None,
    subset_by_value: _Interval = None,
    algorithm: str = "auto",
    derivative: Derivative | None = None,
) -> EighResult:
    """The eigenvalues of a Hermitian matrix, ascending, and its eigenvectors.

    Args:
        a: (..., n, n).
        UPLO: The triangle that is read, lower or upper.
        b: A positive definite matrix, for the generalised problem a v = w b v.
        subset_by_index: The first and the last that are wanted, from 0, as in SciPy.
        subset_by_value: Those in (low, high], of a single matrix.
        algorithm: "auto", "vendor", "ragged", "one_stage" or "two_stage".
        derivative: The choices for its derivatives, under PyTorch and JAX.
    """
    subsets = subset_by_index, subset_by_value
    return _eigh([a, b], UPLO, *subsets, algorithm, derivative, vectors=True)


def eigvalsh(
    a: Array,
    UPLO: _Uplo = "L",
    *,
    b: Array | None = None,
    subset_by_index: _Indices = None,
    subset_by_value: _Interval = None,
    algorithm: str = "auto",
    derivative: Derivative | None = None,
) -> Array:
    """The eigenvalues of `eigh` alone."""
    subsets = subset_by_index, subset_by_value
    return _eigh([a, b], UPLO, *subsets, algorithm, derivative, vectors=False)[0]


def _tridiagonal(
    given: list[Array],
    by_index: _Indices,
    by_value: _Interval,
    tol: float,
    algorithm: str,
    vectors: bool,
) -> EighResult:
    library, dtype, (d, e) = gather(*given)
    if dtype.kind == "c":
        raise TypeError("a tridiagonal matrix must be real")
    if d.ndim != 1 or e.ndim != 1:
        raise ValueError(f"d and e must be vectors, not of {d.ndim} and {e.ndim} dimensions")
    n = d.shape[0]
    subset, count = _subset(n, by_index, by_value)
    if subset.kind == _Kind.RANGE:
        count = run(library, n, _core.tridiagonal_count, d, e, subset.low, subset.high)
    w = library.empty((count,), dtype)
    v = library.empty((n, count), dtype) if vectors else None
    work = n * count * (_STURM_WORK + (count if vectors else 0))
    run(library, work, _core.tridiagonal_eigh, d, e, w, v, subset, float(tol), algorithm)
    return EighResult(w, v)


def eigh_tridiagonal(
    d: Array,
    e: Array,
    *,
    subset_by_index: _Indices = None,
    subset_by_value: _Interval = None,
    algorithm: str = "auto",
) -> EighResult:
    """As `eigh`, for the real symmetric matrix with diagonal d (n) and off-diagonal e (n - 1).

    The algorithm is "auto", "bisection", "divide" or "vendor".
    """
    return _tridiagonal([d, e], subset_by_index, subset_by_value, 0, algorithm, vectors=True)


def eigvalsh_tridiagonal(
    d: Array,
    e: Array,
    *,
    subset_by_index: _Indices = None,
    subset_by_value: _Interval = None,
    tol: float = 0,
    algorithm: str = "auto",
) -> Array:
    """The eigenvalues of `eigh_tridiagonal` alone; each may be off by `tol` to save time."""
    return _tridiagonal([d, e], subset_by_index, subset_by_value, tol, algorithm, vectors=False)[0]


def _eig(a: Array, vectors: bool) -> EigResult:
    library, dtype, (a,) = gather(a, traceable=True)
    stack, n = square_shape(a)
    w = library.empty((*stack, n), COMPLEX[dtype])
    v = library.empty(a.shape, COMPLEX[dtype]) if vectors else None
    return EigResult(*fill(library, factoring_work(stack, 10 * n, n), _core.eig, (a,), (w, v)))


def eig(a: Array) -> EigResult:
    """The eigenvalues of a (..., n, n) by descending modulus, and unit eigenvectors.

    Both are always complex.
    """
    return _eig(a, vectors=True)


def eigvals(a: Array) -> Array:
    """The eigenvalues of `eig` alone."""
    return _eig(a, vectors=False).eigenvalues
