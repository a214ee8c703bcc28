"""Products and solves with the sparse matrices of SciPy and CuPy."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ketla import _core
from ketla._calls import Call, run
from ketla._libraries import DType, Library
from ketla._operands import gather
from ketla._results import Array

_MODULES = "scipy.sparse", "cupyx.scipy.sparse"
_FORMATS = {"csr": 1, "csc": 2, "coo": 3}
_NARROW, _WIDE = np.dtype(np.int32), np.dtype(np.int64)

_ENTRY_WORK = 100  # of reaching one entry, in dense operations


class Parts(NamedTuple):
    """A sparse matrix as the binding takes it."""

    format: int
    rows: int
    cols: int
    values: Array
    major: Array  # the offsets, or COO's row indices
    minor: Array


def _module_of(a: Any) -> Any:
    modules = filter(None, map(sys.modules.get, _MODULES))
    return next((module for module in modules if module.issparse(a)), None)


def is_sparse(a: Any) -> bool:
    return _module_of(a) is not None


def _checked(a: Any, name: str) -> Any:
    if not is_sparse(a):
        raise TypeError(f"{name} is a {type(a).__name__}, not a sparse matrix of SciPy or CuPy")
    if a.ndim != 2:
        raise ValueError(f"{name} is {a.ndim}-dimensional, and must be 2-dimensional")
    return a if a.format in _FORMATS else a.tocsr()


def _parts(library: Library, a: Any, values: Array) -> Parts:
    if a.format == "coo":
        major, minor = a.row, a.col
    else:
        # The arrays may be longer than what is stored, which on a device would take a wait to see.
        count = None if library.spec else a.indptr[-1]
        major, minor, values = a.indptr, a.indices[:count], values[:count]
    dtype = _NARROW if major.dtype == minor.dtype == _NARROW else _WIDE
    major, minor = (library.xp.ascontiguousarray(part, dtype) for part in (major, minor))
    rows, cols = a.shape
    return Parts(_FORMATS[a.format], rows, cols, library.xp.ascontiguousarray(values), major, minor)


def gather_sparse(
    a: Any, *dense: Array, complex_: bool = False
) -> tuple[Library, DType, Parts, list[Array]]:
    """As `gather`. A SciPy matrix may meet dense arrays of any library on the host."""
    a = _checked(a, "a")
    own, dtype, (values,) = gather(a.data, complex_=complex_)
    library, dtype, (_, *arrays) = gather(own.empty((0,), dtype), *dense)
    if library.spec != own.spec:
        raise TypeError(f"the sparse matrix is of {own}, but a dense array is of {library}")
    return library, dtype, _parts(own, a, own.cast(values, dtype)), arrays


def spgemm(a: Any, b: Any, *, repeatable: bool = False, algorithm: str = "auto") -> Any:
    """The product of two sparse matrices, both of SciPy or both of CuPy.

    The result is CSC if both are, and else CSR; a sparse array if `a` is one. It is sorted, and
    keeps entries that cancel to zero.

    Args:
        a: (m, k), in any format.
        b: (k, n).
        repeatable: Give the same bits every time on a device too, as the CPU always does.
        algorithm: "auto", "gustavson" or "vendor".
    """
    a, b = _checked(a, "a"), _checked(b, "b")
    module = _module_of(a)
    if _module_of(b) is not module:
        raise TypeError("one sparse matrix is of SciPy, and the other of CuPy")
    library, dtype, values = gather(a.data, b.data)
    left, right = _parts(library, a, values[0]), _parts(library, b, values[1])
    format_ = "csc" if a.format == b.format == "csc" else "csr"
    shape = left.rows, right.cols
    work = _ENTRY_WORK * (len(left.values) * len(right.values) + sum(shape))
    with Call(library) as call:
        count = call.run(work, _core.spgemm_symbolic, left, right, bool(repeatable), algorithm)
        integers = _NARROW if max(count, *shape) <= np.iinfo(_NARROW).max else _WIDE
        if library.spec and integers is _WIDE:
            raise OverflowError(f"the product has {count} entries, too many for CuPy's indices")
        offsets = library.empty((shape[format_ == "csc"] + 1,), integers)
        indices, data = library.empty((count,), integers), library.empty((count,), dtype)
        result = Parts(_FORMATS[format_], *shape, data, offsets, indices)
        call.run(work, _core.spgemm_numeric, left, right, result)
    kind = "array" if isinstance(a, getattr(module, "sparray", ())) else "matrix"
    c = getattr(module, f"{format_}_{kind}")((data, indices, offsets), shape=shape)
    c.has_canonical_format = True
    return c


def _with_dense(function: Callable[..., None], a: Any, x: Array, *options: Any) -> Array:
    library, dtype, parts, (x,) = gather_sparse(a, x)
    solves = function is _core.spsolve
    given, made = (parts.rows, parts.cols) if solves else (parts.cols, parts.rows)
    if x.ndim not in (1, 2) or x.shape[0] != given:
        raise ValueError(f"an array of shape {tuple(x.shape)} does not suit a of shape {a.shape}")
    columns = x[:, None] if x.ndim == 1 else x
    y = library.empty((made, columns.shape[1]), dtype)
    work = _ENTRY_WORK * len(parts.values) * columns.shape[1] + (made**3 if solves else 0)
    run(library, work, function, parts, columns, y, *options)
    return y[:, 0] if x.ndim == 1 else y


def spmm(a: Any, x: Array, *, repeatable: bool = False) -> Array:
    """a @ x, for a sparse matrix and a dense vector or matrix. `repeatable` is as in `spgemm`."""
    return _with_dense(_core.spmm, a, x, bool(repeatable))


def spsolve(a: Any, b: Array, *, allow_nearly_singular: bool = False) -> Array:
    """x with a @ x = b, for a square sparse matrix and a dense vector or matrix.

    a is factored on the host, by Cholesky where it is positive definite and else by LU. The error
    for a singular matrix, and `allow_nearly_singular`, are those of `solve`. It needs SuiteSparse,
    so from a wheel, which has none, it raises BackendError.
    """
    return _with_dense(_core.spsolve, a, b, bool(allow_nearly_singular))
