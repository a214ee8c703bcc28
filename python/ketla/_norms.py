"""Norms, and what else the singular values tell."""

from math import inf, isnan, prod
from numbers import Real
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ketla import _core
from ketla._calls import run
from ketla._factorizations import svdvals
from ketla._libraries import Library
from ketla._operands import REAL, choose, gather, matrix_shape
from ketla._precision import double_precision, widen
from ketla._results import Array

_FROBENIUS, _ONE, _INF, _MAX = 0, 1, 3, 4  # of ketla_norm_kind
_VECTOR_KINDS = {None: _FROBENIUS, 2: _FROBENIUS, 1: _ONE, inf: _MAX}
_MATRIX_KINDS = {None: _FROBENIUS, "fro": _FROBENIUS, "f": _FROBENIUS, 1: _ONE, inf: _INF}
MATRIX_ORDERS = dict.fromkeys([*_MATRIX_KINDS, "nuc", 2, -1, -2, -inf])

_ENTRY_WORK, _CALL_WORK = 20, 1e4

# Rounding the entries moves a singular value by less than so many epsilons of the largest.
_ENTRY_EPSILONS = 32


def _backend_norms(x: Array, kind: int) -> Array:
    library, dtype, (x,) = gather(x)
    stack, m, n = matrix_shape(x)
    norms = library.empty((*stack, 1), REAL[dtype])
    run(library, prod(stack) * (m * n * _ENTRY_WORK + _CALL_WORK), _core.norm, x, norms, kind)
    return norms[..., 0]


def _smallest(library: Library, sizes: Array) -> Array:
    if sizes.shape[-1] == 0:
        raise ValueError("this norm is a minimum, and the array has nothing to take it over")
    return library.xp.amin(sizes, -1)


def _power_norms(library: Library, moduli: Array, p: float) -> Array:
    """Returns sum(moduli^p)^(1/p) over the last axis."""
    if abs(p) <= 0.5 or moduli.shape[-1] == 0:
        # These powers stay in range, and a modulus that a scale would flush to 0 may still count.
        return (moduli**p).sum(-1) ** (1 / p)
    xp = library.xp
    leading = xp.amax(moduli, -1) if p > 0 else xp.amin(moduli, -1)
    scale = xp.where((leading > 0) & (leading < inf), leading, xp.ones_like(leading))
    return ((moduli / scale[..., None]) ** p).sum(-1) ** (1 / p) * scale


def _vector_norms(library: Library, x: Array, order: Any) -> Array:
    if order in _VECTOR_KINDS:
        return _backend_norms(x[..., None], _VECTOR_KINDS[order])
    if not isinstance(order, Real) or isnan(order):
        raise ValueError(f"ord is {order!r}, and for vectors must be None or a real number")
    real = REAL[library.dtype_of(x)]
    if order == 0:
        return library.cast((x != 0).sum(-1), real)
    if order == -inf:
        return _smallest(library, abs(x))
    with double_precision(library), np.errstate(all="ignore"):
        return library.cast(_power_norms(library, abs(widen(library, x)), float(order)), real)


def _matrix_norms(library: Library, x: Array, order: Any) -> Array:
    choose("ord", order, MATRIX_ORDERS)
    if order in _MATRIX_KINDS:
        return _backend_norms(x, _MATRIX_KINDS[order])
    if order in (2, "nuc"):
        return svdvals(x)[..., : 1 if order == 2 else None].sum(-1)
    with double_precision(library), np.errstate(over="ignore"):
        if order == -2:
            norms = values_in_double(library, x)[..., -1:].sum(-1)
        else:
            norms = _smallest(library, abs(widen(library, x)).sum(-2 if order == -1 else -1))
        return library.cast(norms, REAL[library.dtype_of(x)])


def norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    """A vector or matrix norm, free of overflow and underflow wherever the result fits.

    Args:
        x: Without `ord` and `axis`, all its entries are taken as one vector.
        ord: For vectors None or any real number, with inf and -inf; 0 counts the nonzero entries.
            For matrices None, "fro", "nuc", 1, 2, inf, -1, -2 or -inf.
        axis: The axis of the vectors, or the two of the matrices.
        keepdims: Leave those axes in the result, with an extent of 1.
    """
    library, _, (x,) = gather(x)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    kept_shape = tuple(1 if i in axes else extent for i, extent in enumerate(x.shape))
    if ord is None and axis is None and x.ndim != 2:
        x, axes = x.reshape(-1), (0,)
    if len(axes) not in (1, 2):
        raise ValueError(f"a norm is over 1 or 2 axes, not {len(axes)}")
    x = library.xp.moveaxis(x, axes, tuple(range(-len(axes), 0)))
    norms = (_vector_norms if len(axes) == 1 else _matrix_norms)(library, x, ord)
    return (norms.reshape(kept_shape) if keepdims else norms)[()]


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: Any = "fro") -> Array:
    """The `norm` of each matrix of x (..., m, n)."""
    return norm(x, ord, (-2, -1), keepdims)


def vector_norm(x: Array, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Array:
    """The `norm` of the vectors that lie along any number of axes, by default along all."""
    library, _, (x,) = gather(x)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)
    kept_shape = tuple(1 if i in axes else extent for i, extent in enumerate(x.shape))
    stack = x.ndim - len(axes)
    x = library.xp.moveaxis(x, axes, tuple(range(stack, x.ndim)))
    norms = _vector_norms(library, x.reshape((*x.shape[:stack], prod(x.shape[stack:]))), ord)
    return (norms.reshape(kept_shape) if keepdims else norms)[()]


def values_in_double(library: Library, a: Array) -> Array:
    """Single precision would leave the small singular values with few digits, or none."""
    return svdvals(widen(library, a))


def matrix_rank(A: Array, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Array:
    """How many singular values of A (..., m, n) are above `tol`, or `rtol` times the largest.

    The default `rtol` is epsilon times max(m, n), and in single precision at most 32 epsilons. All
    of A is read, whatever `hermitian` says.
    """
    if tol is not None and rtol is not None:
        raise ValueError("give tol or rtol, not both")
    library, dtype, (a,) = gather(A)
    if a.ndim < 2:
        return int((a != 0).any())
    if tol is None and rtol is None:
        extent = max(a.shape[-2:])
        of_entries = min(extent, _ENTRY_EPSILONS) * float(np.finfo(dtype).eps)
        rtol = max(of_entries, extent * float(np.finfo(np.float64).eps))
    with double_precision(library):
        s = values_in_double(library, a)
        limit = library.adopt(rtol if tol is None else tol)[..., None]
        kept = s > (limit * s[..., :1] if tol is None else limit)
    return kept.sum(-1)
