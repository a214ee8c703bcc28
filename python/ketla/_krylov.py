"""The Krylov solvers."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ketla import _block_krylov, _core
from ketla._calls import Call
from ketla._krylov_limits import Limits, converged, read_limits
from ketla._operands import COMPLEX, REAL, check_single, gather, square_shape
from ketla._results import Array, Report, ReportedEigenpairs
from ketla._sparse import gather_sparse, is_sparse

_Outcome: TypeAlias = tuple[_core.Report, str | None]  # with the message, if the steps ran out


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
            raise ValueError("a function needs v0 or shape, to tell what its vectors are like")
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
        self, solver: Callable[..., _Outcome], start: Array, limits: Limits, *arguments: Any
    ) -> _Outcome:
        arguments = *arguments, limits
        vector = None if start is None else start.reshape(-1)
        with Call(self.library) as call:
            if self.function is None:
                n = self.shape[0]
                return call.run(limits.most_work(n, n * n), solver, self.matrix, vector, *arguments)
            # On this thread, where Python looks for signals as it runs the function.
            apply = partial(self._apply, call, tuple(start.shape))
            return call.run(0, solver, apply, vector, *arguments)


def _start(v0: Array | None, shape: int | Sequence[int] | None, dtype: DTypeLike | None) -> Array:
    """v0, or zeros of that shape and type, which stand for a random start."""
    if shape is None and dtype is None:
        return v0
    if v0 is not None or shape is None:
        raise TypeError("shape, with or without dtype, takes the place of v0")
    return np.zeros(shape, dtype)


def _eigenpairs(
    solver: Callable[..., _Outcome], problem: _Problem, k: int, limits: Limits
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
    return converged(result, result.report, message)


def lanczos(
    a: Any,
    k: int = 1,
    *,
    v0: Array | None = None,
    shape: int | Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
    trust_start: bool = False,
    tol: float = 0,
    steps: int | None = None,
    max_steps: int | None = None,
    basis: int | None = None,
    seed: int = 0,
) -> ReportedEigenpairs:
    """The k lowest eigenpairs of a Hermitian operator, ascending, by thick-restart Lanczos.

    Args:
        a: A dense matrix, a sparse one, a LinearOperator, or a function x -> a x. A function gets
            new arrays of v0's shape, type and library, and may itself call Ketla. For a
            BlockTensor as v0, it is such a function or a BlockPlan.
        k: How many pairs. The eigenvectors have the start's shape, and a last axis of extent k.
            Block tensors come as a list.
        v0: The start; zeros stand for a random one. If the operator has the shape (n, n), the
            start for an (n, m) v0 is its columns' sum.
        shape: In place of v0, the shape of the NumPy arrays that a function acts on.
        dtype: Their type, by default float64.
        trust_start: Whether to look only at what v0 leads to, such as its sector of a symmetry.
            Otherwise a random vector checks the result, which takes tens of steps. A max_steps of
            at most 100, for k = 1, trusts a v0 that is close to an eigenvector without being one.
        tol: Of |a v - w v| over |w|, or over the norm of a if v0 is close to v. The default is
            32 epsilon.
        steps: To apply the operator just so many times, as a DMRG update does. The result is the
            best in that Krylov space of v0, converged or not, and its report says which.
        max_steps: The most applications of the operator; by default 10000 + 100 n.
        basis: The most vectors that are held; by default max(24, 2 k + 8), or more if need be.
        seed: Of the random vectors.

    Raises:
        ConvergenceError: max_steps ran out, or rounding errors hide the values. Its `result` has
            the best pairs so far.
    """
    limits = read_limits(tol, max_steps, basis, seed, trust_start, steps)
    start = _start(v0, shape, dtype)
    if _block_krylov.takes(a, start):
        return _block_krylov.eigenpairs(_core.block_lanczos, a, start, k, limits)
    return _eigenpairs(_core.lanczos, _Problem(a, start, "v0"), k, limits)


def arnoldi(
    a: Any,
    k: int = 1,
    *,
    v0: Array | None = None,
    shape: int | Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
    trust_start: bool = False,
    tol: float = 0,
    steps: int | None = None,
    max_steps: int | None = None,
    basis: int | None = None,
    seed: int = 0,
) -> ReportedEigenpairs:
    """The k eigenpairs of largest modulus of any operator, as complex arrays; see `lanczos`."""
    limits = read_limits(tol, max_steps, basis, seed, trust_start, steps)
    start = _start(v0, shape, dtype)
    if _block_krylov.takes(a, start):
        return _block_krylov.eigenpairs(_core.block_arnoldi, a, start, k, limits)
    return _eigenpairs(_core.arnoldi, _Problem(a, start, "v0"), k, limits)


def _joint_report(reports: list[Report]) -> Report:
    """One report for several columns, which names the algorithm of one that fell back, if any."""
    chosen = max(reports, key=lambda report: report.fell_back, default=None)
    return Report(
        algorithm=chosen.algorithm if chosen else "arnoldi",
        fell_back=any(report.fell_back for report in reports),
        rank=len(reports),
        discarded_weight=0,
        kept_norm=0,
        steps=sum(report.steps for report in reports),
        converged=sum(report.converged for report in reports),
        residual=max((report.residual for report in reports), default=0),
    )


def _evolve(
    a: Any, x: Array, t: complex, hermitian: bool, limits: Limits
) -> tuple[Array, Report, str | None]:
    problem = _Problem(a, x, "x", complex_=t.imag != 0)
    in_columns = problem.in_columns
    results, outcomes = [], []
    for start in problem.start.T if in_columns else [problem.start]:
        results.append(problem.library.empty((prod(start.shape),), problem.dtype))
        outcomes.append(
            problem.solve(_core.expm_multiply, start, limits, results[-1], t, hermitian)
        )
    if results:
        y = (
            problem.library.xp.stack(results, 1)
            if in_columns
            else results[0].reshape(problem.shape)
        )
    else:
        y = problem.library.empty(tuple(problem.start.shape), problem.dtype)
    report = _joint_report([Report._of(made) for made, _ in outcomes])
    return y, report, next((message for _, message in outcomes if message), None)


def expm_multiply(
    a: Any,
    x: Array,
    t: complex = 1,
    *,
    hermitian: bool = False,
    trust_start: bool = False,
    tol: float = 0,
    steps: int | None = None,
    max_steps: int | None = None,
    basis: int | None = None,
    seed: int = 0,
    return_report: bool = False,
) -> Array:
    """exp(t a) x, for an operator as `lanczos` takes it.

    Args:
        x: One vector of any shape, or (n, k) columns if the operator has the shape (n, n).
        hermitian: Whether a is, which allows a cheaper method.
        trust_start: Whether to skip the check, by a random vector, that errors do not outgrow the
            solution. Unitary evolution needs none.
        tol: Of an estimate of the relative error. The default is 32 epsilon.
        steps: To apply the operator just so many times to each vector, as a TDVP update may. The
            result is the exponential in that Krylov space, and only the report tells its error.
        return_report: Whether to return (y, report). For several columns, the report has the sums
            of their steps and their worst residual.

    Raises:
        ConvergenceError: max_steps ran out, or y is too sensitive to rounding. Its `result` is the
            best y at the full time t.
    """
    if x is None:
        raise TypeError("x is None, and must be an array")
    t, limits = complex(t), read_limits(tol, max_steps, basis, seed, trust_start, steps)
    evolve = _block_krylov.evolve if _block_krylov.takes(a, x) else _evolve
    y, report, message = evolve(a, x, t, bool(hermitian), limits)
    y = converged(y, report, message)
    return (y, report) if return_report else y
