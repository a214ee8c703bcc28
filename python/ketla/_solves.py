"""Dense linear systems, inverses and least squares."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ketla import _core
from ketla._calls import run
from ketla._factorizations import svd
from ketla._libraries import Library
from ketla._norms import above_rounding, norm
from ketla._operands import (
    REAL,
    broadcast_stacks,
    check_single,
    factoring_work,
    gather,
    matrix_shape,
    square_shape,
)
from ketla._products import matmul
from ketla._results import Array


def _solve(function: Callable[..., None], a: Array, b: Array, *options: Any) -> Array:
    library, dtype, (a, b) = gather(a, b)
    _, n = square_shape(a)
    columns = b[:, None] if b.ndim == 1 else b
    if b.ndim == 0 or columns.shape[-2] != n:
        raise ValueError(f"b has shape {tuple(b.shape)}, which does not suit a of order {n}")
    a, columns = broadcast_stacks(library, a, columns)
    stack, _, count = matrix_shape(columns)
    x = library.empty(columns.shape, dtype)
    run(library, factoring_work(stack, n, n + count), function, a, columns, x, *options)
    return x[..., 0] if b.ndim == 1 else x


def solve(a: Array, b: Array) -> Array:
    """x with a @ x = b, for a (..., n, n), and b (n,) or (..., n, k).

    Raises LinAlgError if a is exactly singular.
    """
    return _solve(_core.solve, a, b)


def solve_triangular(
    a: Array, b: Array, *, lower: bool = False, unit_diagonal: bool = False
) -> Array:
    """As `solve`, from the upper or the lower triangle of a, perhaps with ones on its diagonal."""
    return _solve(_core.solve_triangular, a, b, not lower, bool(unit_diagonal))


def inv(a: Array) -> Array:
    """The inverse of a (..., n, n). Raises LinAlgError if a is exactly singular."""
    _, dtype, (a,) = gather(a)
    _, n = square_shape(a)
    return solve(a, np.eye(n, dtype=dtype))


def _adjoint(a: Array) -> Array:
    return a.swapaxes(-1, -2).conj()


def _inverses(library: Library, s: Array, kept: Array) -> Array:
    return kept / library.xp.where(kept, s, 1)


def pinv(a: Array, rcond: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    """The pseudo-inverse of a (..., m, n), by its SVD.

    Singular values of at most `rcond` or `rtol` times the largest count as zero. The default is
    epsilon times max(m, n). All of `a` is read, whatever `hermitian` says.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("give rcond or rtol, not both")
    library, dtype, (a,) = gather(a)
    u, s, vh = svd(a, full_matrices=False)
    share = rtol if rcond is None else rcond
    if share is None:
        kept = above_rounding(s, dtype, max(a.shape[-2:]))
    else:
        kept = s > library.adopt(share)[..., None] * s[..., :1]
    return matmul(_adjoint(vh) * _inverses(library, s, kept)[..., None, :], _adjoint(u))


def lstsq(a: Array, b: Array, rcond: float | None = None) -> tuple[Array, Array, int, Array]:
    """The shortest x that minimises |a @ x - b|, for a (m, n), and b (m,) or (m, k).

    Singular values of at most `rcond` times the largest count as zero; the default is epsilon times
    max(m, n). Gives x, the squared residuals if the rank is n < m, the rank, and the values.
    """
    library, dtype, (a, b) = gather(a, b)
    check_single(a)
    m, n = a.shape
    if b.ndim not in (1, 2) or b.shape[0] != m:
        raise LinAlgError(f"b has shape {tuple(b.shape)}, which does not suit a of {m} rows")
    if rcond is not None and rcond < 0:
        rcond = float(np.finfo(dtype).eps)
    columns = b[:, None] if b.ndim == 1 else b
    u, s, vh = svd(a, full_matrices=False)
    kept = above_rounding(s, dtype, max(m, n)) if rcond is None else s > rcond * s[:1]
    x = matmul(_adjoint(vh), _inverses(library, s, kept)[:, None] * matmul(_adjoint(u), columns))
    rank = int(kept.sum())
    residuals = library.empty((0,), REAL[dtype])
    if rank == n < m:
        residuals = norm(columns - matmul(a, x), axis=0) ** 2
    return x[:, 0] if b.ndim == 1 else x, residuals, rank, s
