"""Dense linear systems, inverses and least squares."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ketla import _core
from ketla._calls import fill
from ketla._factorizations import svd
from ketla._libraries import DType, Library
from ketla._norms import norm
from ketla._operands import (
    REAL,
    broadcast_stacks,
    check_single,
    factoring_work,
    gather,
    matrix_shape,
    square_shape,
)
from ketla._precision import double_precision, narrow, safe_scale, widen
from ketla._products import matmul
from ketla._results import Array, SVDResult

_EPSILON = float(np.finfo(np.float64).eps)

# No singular value counts below this share of the largest, which is NumPy's cutoff for pinv.
_LEAST_SHARE = 1e-15

# So many epsilons of the entries pass for rounding. Single precision has few digits to spare.
_SINGLE_NOISE, _DOUBLE_NOISE = 3, 64


def _solve(function: Callable[..., None], a: Array, b: Array, *options: Any) -> Array:
    library, dtype, (a, b) = gather(a, b, traceable=True)
    _, n = square_shape(a)
    columns = b[:, None] if b.ndim == 1 else b
    if b.ndim == 0 or columns.shape[-2] != n:
        raise ValueError(f"b has shape {tuple(b.shape)}, which does not suit a of order {n}")
    a, columns = broadcast_stacks(library, a, columns)
    stack, _, count = matrix_shape(columns)
    x = library.empty(columns.shape, dtype)
    (x,) = fill(
        library, factoring_work(stack, n, n + count), function, (a, columns), (x,), *options
    )
    return x[..., 0] if b.ndim == 1 else x


def solve(a: Array, b: Array, *, allow_nearly_singular: bool = False) -> Array:
    """x with a @ x = b, for a (..., n, n), and b (n,) or (..., n, k).

    Raises LinAlgError on a zero pivot, and where a is singular to rounding and b is outside its
    range. `allow_nearly_singular` returns the huge x of that case, as inverse iteration wants.
    """
    return _solve(_core.solve, a, b, bool(allow_nearly_singular))


def solve_triangular(
    a: Array, b: Array, *, lower: bool = False, unit_diagonal: bool = False
) -> Array:
    """As `solve`, from the upper or the lower triangle of a, perhaps with ones on its diagonal."""
    return _solve(_core.solve_triangular, a, b, not lower, bool(unit_diagonal))


def inv(a: Array, *, allow_nearly_singular: bool = False) -> Array:
    """The inverse of a (..., n, n). The error and the option are those of `solve`."""
    _, dtype, (a,) = gather(a, traceable=True)
    _, n = square_shape(a)
    return solve(a, np.eye(n, dtype=dtype), allow_nearly_singular=allow_nearly_singular)


def _adjoint(a: Array) -> Array:
    return a.swapaxes(-1, -2).conj()


def _entry_sizes(library: Library, a: Array, u: Array, vh: Array) -> Array:
    """How far each singular value moves if a's entries change at random by their own size."""
    sizes, left, right = abs(a), abs(u), abs(vh).swapaxes(-1, -2)
    if a.shape[-2] < a.shape[-1]:
        sizes, left, right = sizes.swapaxes(-1, -2), right, left
    typical = ((sizes**2).sum(-2)[..., None] * right**2).sum(-2) ** 0.5
    worst = (left * matmul(sizes, right)).sum(-2)
    return library.xp.minimum(typical, worst)


def _above_rounding(library: Library, a: Array, factors: SVDResult, dtype: DType) -> Array:
    """Which singular values are more than rounding errors, of the SVD or of a's entries in `dtype`.

    Each small value is held against the entries that it depends on, so neither the number of rows
    nor the scales of the columns hide one.
    """
    u, s, vh = factors
    epsilon = float(np.finfo(dtype).eps)
    single = epsilon > _EPSILON
    # A matrix of low rank is often a product, whose errors grow with the root of that rank.
    noise = epsilon * ((_SINGLE_NOISE if single else _DOUBLE_NOISE) + s.shape[-1] ** 0.5 / 3)
    clear = s > s[..., :1] * max(_EPSILON * max(a.shape[-2:]), noise if single else 0)
    doubtful = ~clear & (s > s[..., :1] * _LEAST_SHARE)
    if not doubtful.any():
        return clear
    # The SVD's own errors change this quotient only in second order.
    quotients = (u.conj() * matmul(a, _adjoint(vh))).sum(-2)
    genuine = (abs(quotients - s) < s / 4) & (s > noise * _entry_sizes(library, a, u, vh))
    return clear | (doubtful & genuine)


def _pseudo_inverse(
    library: Library, a: Array, share: Any, dtype: DType
) -> tuple[Array, Array, Array, Array]:
    """Returns two factors whose product is the pseudo-inverse, the values, and which were kept."""
    factors = u, s, vh = svd(a, full_matrices=False)
    if share is None:
        kept = _above_rounding(library, a, factors, dtype)
    else:
        kept = (s > library.adopt(share)[..., None] * s[..., :1]) & (s > 0)
    divisors = library.xp.where(kept, s, library.xp.ones_like(s))
    return _adjoint(vh) * kept[..., None, :] / divisors[..., None, :], _adjoint(u), s, kept


def pinv(a: Array, rcond: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    """The pseudo-inverse of a (..., m, n), by its SVD in double precision.

    Singular values of at most `rcond` or `rtol` times the largest count as zero. By default, those
    do that rounding errors in a's entries could explain. All of `a` is read, whatever `hermitian`
    says.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("give rcond or rtol, not both")
    library, dtype, (a,) = gather(a)
    matrix_shape(a)
    with double_precision(library), np.errstate(all="ignore"):
        a = widen(library, a)
        scale = safe_scale(library, a, (-2, -1))[..., None, None]
        share = rtol if rcond is None else rcond
        left, right, _, _ = _pseudo_inverse(library, a * scale, share, dtype)
        return narrow(library, matmul(left, right) * scale, dtype, "the pseudo-inverse")


def lstsq(a: Array, b: Array, rcond: float | None = None) -> tuple[Array, Array, int, Array]:
    """The shortest x that minimises |a @ x - b|, for a (m, n), and b (m,) or (m, k).

    The method and the cutoff `rcond` are those of `pinv`; a negative `rcond` means the rounding
    unit of double precision. Gives x, the squared residuals if the rank is n < m, the rank, and the
    singular values.
    """
    library, dtype, (a, b) = gather(a, b)
    check_single(a)
    m, n = a.shape
    if b.ndim not in (1, 2) or b.shape[0] != m:
        raise LinAlgError(f"b has shape {tuple(b.shape)}, which does not suit a of {m} rows")
    if not library.xp.isfinite(b).all():
        raise LinAlgError("b has a non-finite entry")
    share = _EPSILON / 2 if rcond is not None and rcond < 0 else rcond
    with double_precision(library), np.errstate(all="ignore"):
        a, columns = widen(library, a), widen(library, b[:, None] if b.ndim == 1 else b)
        a_scale, b_scales = safe_scale(library, a, (0, 1)), safe_scale(library, columns, (0,))
        a, columns = a * a_scale, columns * b_scales
        left, right, s, kept = _pseudo_inverse(library, a, share, dtype)
        x = matmul(left, matmul(right, columns))
        rank = int(kept.sum())
        residuals = library.empty((0,), REAL[dtype])
        if rank == n < m:
            lengths = norm(columns - matmul(a, x), axis=0) / b_scales
            residuals = library.cast(lengths**2, REAL[dtype])
        # The ratio of the scales may overflow where x does not.
        root = a_scale**0.5 / b_scales**0.5
        x = narrow(library, x * root * root, dtype, "x")
        s = library.cast(s / a_scale, REAL[dtype])
    return x[:, 0] if b.ndim == 1 else x, residuals, rank, s
