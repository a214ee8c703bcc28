"""QR, SVD and their kin. A stack's thin factors are one ragged batch."""

from typing import Literal, overload

from ketla import _core
from ketla._calls import fill
from ketla._derivative import Derivative
from ketla._operands import REAL, choose, factoring_work, gather, matrix_shape, square_shape
from ketla._results import Array, LQResult, QRResult, SVDResult

_IS_FULL = {"reduced": False, "complete": True}
_IS_FULL_QR = {**_IS_FULL, "r": False}


@overload
def qr(
    a: Array,
    mode: Literal["reduced", "complete"] = ...,
    *,
    algorithm: str = ...,
    derivative: Derivative | None = ...,
) -> QRResult: ...
@overload
def qr(
    a: Array, mode: Literal["r"], *, algorithm: str = ..., derivative: Derivative | None = ...
) -> Array: ...
def qr(
    a: Array,
    mode: str = "reduced",
    *,
    algorithm: str = "auto",
    derivative: Derivative | None = None,
) -> Array:
    """a = Q @ R, where R is upper triangular with a real, non-negative diagonal.

    Args:
        a: (..., m, n), with k = min(m, n).
        mode: "reduced" gives Q (..., m, k) and R (..., k, n), "complete" a square Q, and "r" the
            reduced R alone.
        algorithm: "auto", "vendor", "householder", "cholesky" or "ragged".
        derivative: The choices for its derivatives, under PyTorch and JAX.
    """
    library, dtype, (a,) = gather(a, traceable=True)
    stack, m, n = matrix_shape(a)
    k = m if choose("mode", mode, _IS_FULL_QR) or m < n else n
    q = None if mode == "r" else library.empty((*stack, m, k), dtype)
    r = library.empty((*stack, k, n), dtype)
    work = factoring_work(stack, m, k + n)
    if stack and k <= n and algorithm == "auto":
        q, r = fill(library, work, _core.ragged_qr, (a,), (q, r), derivative=derivative)
    else:
        q, r = fill(library, work, _core.qr, (a,), (q, r), algorithm, derivative=derivative)
    return r if q is None else QRResult(q, r)


def lq(
    a: Array,
    mode: Literal["reduced", "complete"] = "reduced",
    *,
    algorithm: str = "auto",
    derivative: Derivative | None = None,
) -> LQResult:
    """a = L @ Q, the mirror image of `qr`."""
    library, dtype, (a,) = gather(a, traceable=True)
    stack, m, n = matrix_shape(a)
    k = n if choose("mode", mode, _IS_FULL) else min(m, n)
    factors = library.empty((*stack, m, k), dtype), library.empty((*stack, k, n), dtype)
    work = factoring_work(stack, m + k, n)
    if stack and k <= m and algorithm == "auto":
        return LQResult(*fill(library, work, _core.ragged_lq, (a,), factors, derivative=derivative))
    return LQResult(*fill(library, work, _core.lq, (a,), factors, algorithm, derivative=derivative))


@overload
def svd(
    a: Array,
    full_matrices: bool = ...,
    compute_uv: Literal[True] = ...,
    hermitian: bool = ...,
    *,
    algorithm: str = ...,
    derivative: Derivative | None = ...,
) -> SVDResult: ...
@overload
def svd(
    a: Array,
    full_matrices: bool = ...,
    compute_uv: bool = ...,
    hermitian: bool = ...,
    *,
    algorithm: str = ...,
    derivative: Derivative | None = ...,
) -> Array: ...
def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    algorithm: str = "auto",
    derivative: Derivative | None = None,
) -> Array:
    """a = U @ diag(S) @ Vh, where S descends.

    Args:
        a: (..., m, n), with k = min(m, n).
        full_matrices: Square U and Vh; otherwise they are (..., m, k) and (..., k, n).
        compute_uv: False gives S alone.
        hermitian: A hint that Ketla does not use: all of `a` is read.
        algorithm: "auto", "vendor", "gram", "bidiagonal" or "ragged".
        derivative: The choices for its derivatives, under PyTorch and JAX.
    """
    library, dtype, (a,) = gather(a, traceable=True)
    stack, m, n = matrix_shape(a)
    k = min(m, n)
    full = compute_uv and full_matrices and m != n
    u = library.empty((*stack, m, m if full else k), dtype) if compute_uv else None
    s = library.empty((*stack, k), REAL[dtype])
    vh = library.empty((*stack, n if full else k, n), dtype) if compute_uv else None
    work = factoring_work(stack, m + n if full else m, m + n if full else n)
    if stack and not full and algorithm == "auto":
        u, s, vh = fill(library, work, _core.ragged_svd, (a,), (u, s, vh), derivative=derivative)
    else:
        u, s, vh = fill(
            library, work, _core.svd, (a,), (u, s, vh), algorithm, derivative=derivative
        )
    return SVDResult(u, s, vh) if compute_uv else s


def svdvals(x: Array, /, *, derivative: Derivative | None = None) -> Array:
    """The singular values of x (..., m, n), descending."""
    return svd(x, compute_uv=False, derivative=derivative)


def polar(
    a: Array, side: Literal["right", "left"] = "right", *, derivative: Derivative | None = None
) -> tuple[Array, Array]:
    """An isometry u and a positive semidefinite p, with a = u @ p, or p @ u for the side "left"."""
    library, dtype, (a,) = gather(a, traceable=True)
    stack, m, n = matrix_shape(a)
    left = choose("side", side, {"right": False, "left": True})
    if left:
        u, p = polar(a.swapaxes(-1, -2), derivative=derivative)
        return u.swapaxes(-1, -2), p.swapaxes(-1, -2)
    u, p = library.empty(a.shape, dtype), library.empty((*stack, n, n), dtype)
    work = factoring_work(stack, m + n, n)
    u, p = fill(library, work, _core.polar, (a,), (u, p), "auto", derivative=derivative)
    return u, p


def cholesky(a: Array, /, *, upper: bool = False) -> Array:
    """L with a = L @ Lh, from the lower triangle of a; or U with a = Uh @ U, from the upper one.

    Raises LinAlgError if a is not positive definite.
    """
    library, dtype, (a,) = gather(a, traceable=True)
    stack, n = square_shape(a)
    factor = library.empty(a.shape, dtype)
    return fill(library, factoring_work(stack, n, n), _core.cholesky, (a,), (factor,), bool(upper))[
        0
    ]


def expm(a: Array, t: complex = 1) -> Array:
    """The matrix exponential of t a, for a (..., n, n)."""
    t = complex(t)
    library, dtype, (a,) = gather(a, complex_=t.imag != 0, traceable=True)
    stack, n = square_shape(a)
    result = library.empty(a.shape, dtype)
    return fill(library, factoring_work(stack, n, n), _core.expm, (a,), (result,), t)[0]
