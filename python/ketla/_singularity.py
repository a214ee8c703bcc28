"""Determinants and condition numbers, which tell how far a matrix is from a singular one."""

from math import inf
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from ketla import _core
from ketla._calls import run
from ketla._libraries import Library
from ketla._norms import MATRIX_ORDERS, matrix_norm, values_in_double
from ketla._operands import REAL, choose, factoring_work, gather, matrix_shape, square_shape
from ketla._precision import double_precision, narrow, safe_scale, widen
from ketla._results import Array, SlogdetResult
from ketla._solves import inv


def det(a: Array) -> Array:
    """The determinant of a (..., n, n).

    Raises OverflowError if it is too large for a's type. One that is too small becomes 0. `slogdet`
    has neither limit.
    """
    library, dtype, (a,) = gather(a)
    stack, n = square_shape(a)
    values = library.empty((*stack, 1), dtype)
    run(library, factoring_work(stack, n, n), _core.det, a, values)
    return narrow(library, values, dtype, "the determinant")[..., 0][()]


def slogdet(a: Array) -> SlogdetResult:
    """The sign, or phase, of the determinant of a (..., n, n), and the logarithm of its modulus.

    A determinant of 0 has the sign 0 and the logarithm -inf.
    """
    library, dtype, (a,) = gather(a)
    stack, n = square_shape(a)
    signs, logarithms = library.empty((*stack, 1), dtype), library.empty((*stack, 1), REAL[dtype])
    run(library, factoring_work(stack, n, n), _core.slogdet, a, signs, logarithms)
    return SlogdetResult(signs[..., 0][()], logarithms[..., 0][()])


def _cond_by_values(library: Library, a: Array, p: Any) -> Array:
    s = values_in_double(library, a)
    over, under = (s[..., -1], s[..., 0]) if p == -2 else (s[..., 0], s[..., -1])
    return library.xp.where(under > 0, over / under, inf)


def _cond_by_inverse(library: Library, a: Array, p: Any) -> Array:
    """Takes finite square matrices, so that only a singular one can make the inverse fail."""
    try:
        return matrix_norm(a, ord=p) * matrix_norm(inv(a, allow_nearly_singular=True), ord=p)
    except (LinAlgError, OverflowError):
        if a.ndim == 2:
            return library.adopt(inf)
        return library.xp.stack([_cond_by_inverse(library, part, p) for part in a])


def cond(x: Array, p: Any = None) -> Array:
    """The `norm` of order p of x (..., n, n) times that of its inverse, or inf if it has none.

    For p = None or 2, that is the largest singular value over the smallest, and for -2 the smallest
    over the largest. With those, x need not be square.
    """
    choose("p", p, MATRIX_ORDERS)
    library, dtype, (x,) = gather(x)
    if 0 in matrix_shape(x, "x")[1:]:
        raise LinAlgError("an empty matrix has no condition number")
    with double_precision(library), np.errstate(all="ignore"):
        x = widen(library, x)
        x = x * safe_scale(library, x, (-2, -1))[..., None, None]
        if p in (None, 2, -2):
            return library.cast(_cond_by_values(library, x, p), REAL[dtype])[()]
        square_shape(x, "x")
        if not library.xp.isfinite(x).all():
            raise LinAlgError("x has a non-finite entry")
        return library.cast(_cond_by_inverse(library, x, p), REAL[dtype])[()]
