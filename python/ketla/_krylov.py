"""The Krylov solvers."""

import operator
import sys
from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from ketla import _core
from ketla._calls import Call
from ketla._errors import ConvergenceError
from ketla._operands import COMPLEX, REAL, check_single, gather, square_shape
from ketla._results import Array, Report, ReportedEigenpairs
from ketla._sparse import gather_sparse, is_sparse

_Result = TypeVar("_Result")
_Outcome: TypeAlias = tuple[_core.Report, str | None]  # with the message, if the steps ran out

_DEFAULT_STEPS, _STEP_WORK = 10_000, 5e4


class _Limits(NamedTuple):
    tol: float
    max_steps: int
    basis: int
    seed: int


class _Problem:
    """An operator and its start, in one library and type.

    `shape` is that of its vectors. The start is one of those or, if `in_columns`, several."""

    def __init__(self, a: Any, start: Array | None, name: str, complex_: bool = False) -> None:
        starts = [] if start is None else [start]
        self.function = getattr(a, "matvec", a) if callable(a) or hasattr(a, "matvec") else None
        if is_sparse(a):
            self.library, self.dtype, self.matrix, starts = gather_sparse(
                a, *starts, complex_=complex_
            )
        elif self.function is None:
            self.library, self.dtype, (a, *starts) = gather(a, *starts, complex_=complex_)
            check_single(a)
            self.matrix = a
        else:
            self.library, self.dtype, (*starts, _) = gather(
                *self._with_type(a, start), complex_=complex_
            )
        self.start: Array = starts[0] if starts else None
        self.shape: tuple[int, ...] = tuple(starts[0].shape if starts else a.shape[:1])
        self.in_columns = False
        if hasattr(a, "shape"):
            square_shape(a)
            self._match_order(a.shape[0], name)

    def _match_order(self, n: int, name: str) -> None:
        if len(self.shape) == 2 and self.shape[0] == n:
            self.shape, self.in_columns = (n,), True
        elif prod(self.shape) != n:
            raise ValueError(f"{name} has shape {self.shape}, but the operator has order {n}")

    @staticmethod
    def _with_type(a: Any, start: Array | None) -> tuple[Array, Array]:
        """A start, where zeros stand for a random one, and an array of the operator's type."""
        if start is None and not (hasattr(a, "shape") and hasattr(a, "dtype")):
            raise ValueError(
                "a function needs v0, which gives its vectors' shape, type and library"
            )
        if start is None:
            on_device = type(a).__module__.startswith("cupyx")
            start = (sys.modules["cupy"] if on_device else np).zeros(a.shape[0], a.dtype)
        return start, np.empty(0, a.dtype) if getattr(a, "dtype", None) is not None else start

    def _apply(self, call: Call, shape: tuple[int, ...], step: _core.Step) -> None:
        assert self.function is not None
        x = self.library.empty((prod(shape),), self.dtype)
        call.run(0, _core.read_argument, step, x)
        y = self.function(x.reshape(shape))
        library, dtype, (y, _) = gather(y, x)
        if library is not self.library:
            raise TypeError(f"the function gave an array of {library} for one of {self.library}")
        if dtype.kind == "c" != self.dtype.kind:
            raise TypeError("the function is complex, so its start vector must be too")
        if prod(y.shape) != prod(shape):
            raise ValueError(f"the function gave shape {tuple(y.shape)} for {shape}")
        call.run(0, _core.write_result, step, y.reshape(-1))

    def solve(
        self, solver: Callable[..., _Outcome], start: Array, limits: _Limits, *arguments: Any
    ) -> _Outcome:
        arguments = *arguments, limits
        vector = None if start is None else start.reshape(-1)
        with Call(self.library) as call:
            if self.function is None:
                n = self.shape[0]
                most_work = (limits.max_steps or _DEFAULT_STEPS + 100 * n) * (n * n + _STEP_WORK)
                return call.run(most_work, solver, self.matrix, vector, *arguments)
            # On this thread, where Python looks for signals as it runs the function.
            apply = partial(self._apply, call, tuple(start.shape))
            return call.run(0, solver, apply, vector, *arguments)


def _limits(tol: float, max_steps: int | None, basis: int | None, seed: int = 0) -> _Limits:
    for name, given in (("max_steps", max_steps), ("basis", basis)):
        if given is not None and operator.index(given) < 1:
            raise ValueError(f"{name} is {given}, and must be at least 1")
    return _Limits(float(tol), int(max_steps or 0), int(basis or 0), operator.index(seed) % 2**64)


def _converged(result: _Result, report: Report, message: str | None) -> _Result:
    if message is not None:
        error = ConvergenceError(message)
        error.result, error.report = result, report
        raise error
    return result


def _eigenpairs(
    solver: Callable[..., _Outcome], problem: _Problem, k: int, limits: _Limits
) -> ReportedEigenpairs:
    n = prod(problem.shape)
    if not 1 <= operator.index(k) <= n:
        raise ValueError(f"k is {k}, and must be from 1 to the order, {n}")
    hermitian = solver is _core.lanczos
    dtype = problem.dtype if hermitian else COMPLEX[problem.dtype]
    w = problem.library.empty((k,), REAL[dtype] if hermitian else dtype)
    v = problem.library.empty((n, k), dtype)
    start = problem.start.sum(1) if problem.in_columns else problem.start
    made, message = problem.solve(solver, start, limits, w, v)
    result = ReportedEigenpairs(w, v.reshape((*problem.shape, k)), Report._of(made))
    return _converged(result, result.report, message)


def lanczos(
    a: Any,
    k: int = 1,
    *,
    v0: Array | None = None,
    tol: float = 0,
    max_steps: int | None = None,
    basis: int | None = None,
    seed: int = 0,
) -> ReportedEigenpairs:
    """The k lowest eigenpairs of a Hermitian operator, ascending, by thick-restart Lanczos.

    Args:
        a: A dense matrix, a sparse one, a LinearOperator, or a function x -> a x. A function gets
            new arrays of v0's shape, type and library, and may itself call Ketla.
        k: How many pairs. The eigenvectors have the start's shape, and a last axis of extent k.
        v0: The start. A function needs one; zeros stand for a random one. For k = 1 it must
            overlap the lowest eigenvector, or the result is the lowest that it does overlap. If
            the operator has the shape (n, n), the start for an (n, m) v0 is its columns' sum.
        tol: Of |a v - w v| over the operator's norm. The default is 32 epsilon.
        max_steps: The most applications of the operator; by default 10000 + 100 n.
        basis: The most vectors that are held; by default max(24, 2 k + 8).
        seed: Of the random vectors.

    Raises:
        ConvergenceError: max_steps ran out. Its `result` has the best pairs so far.
    """
    limits = _limits(tol, max_steps, basis, seed)
    return _eigenpairs(_core.lanczos, _Problem(a, v0, "v0"), k, limits)


def arnoldi(
    a: Any,
    k: int = 1,
    *,
    v0: Array | None = None,
    tol: float = 0,
    max_steps: int | None = None,
    basis: int | None = None,
    seed: int = 0,
) -> ReportedEigenpairs:
    """The k eigenpairs of largest modulus of any operator, as complex arrays; see `lanczos`."""
    limits = _limits(tol, max_steps, basis, seed)
    return _eigenpairs(_core.arnoldi, _Problem(a, v0, "v0"), k, limits)


def expm_multiply(
    a: Any,
    x: Array,
    t: complex = 1,
    *,
    hermitian: bool = False,
    tol: float = 0,
    max_steps: int | None = None,
    basis: int | None = None,
) -> Array:
    """exp(t a) x, for an operator as `lanczos` takes it.

    x is one vector of any shape, or (n, k) columns if the operator has the shape (n, n).
    `hermitian` allows a cheaper method, and `tol` bounds an estimate of the relative error. If
    max_steps runs out, the ConvergenceError's `result` is the best at the full time t.
    """
    if x is None:
        raise TypeError("x is None, and must be an array")
    t = complex(t)
    problem = _Problem(a, x, "x", complex_=t.imag != 0)
    limits, options = _limits(tol, max_steps, basis), (t, bool(hermitian))
    in_columns = problem.in_columns
    results, outcomes = [], []
    for start in problem.start.T if in_columns else [problem.start]:
        results.append(problem.library.empty((prod(start.shape),), problem.dtype))
        outcomes.append(problem.solve(_core.expm_multiply, start, limits, results[-1], *options))
    if not results:
        return problem.library.empty(tuple(problem.start.shape), problem.dtype)
    y = problem.library.xp.stack(results, 1) if in_columns else results[0].reshape(problem.shape)
    report, message = next((failed for failed in outcomes if failed[1]), outcomes[0])
    return _converged(y, Report._of(report), message)
