"""The Krylov solvers on block tensors. They take the arguments of those on arrays."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from ketla import _core
from ketla._block_calls import BlockCall, Delivered, common_memory
from ketla._block_plans import BlockPlan
from ketla._block_tensor import BlockTensor
from ketla._krylov import _converged, _Limits, _limits
from ketla._operands import COMPLEX, REAL
from ketla._results import Report, ReportedEigenpairs

_DEFAULT_STEPS, _STEP_WORK = 10_000, 5e4


class _Problem:
    """An operator, which is a plan or a function, and its start."""

    def __init__(self, a: Any, start: Any, name: str, complex_: bool = False) -> None:
        if not callable(a):
            raise TypeError(
                f"the operator is a {type(a).__name__}, but for block tensors it must be a "
                "BlockPlan or a function"
            )
        if isinstance(a, BlockPlan) and len(a._free) != 1:
            raise ValueError(f"the plan has {len(a._free)} unbound operands, and must have one")
        if start is None and isinstance(a, BlockPlan):
            start = a._zeros()
        if not isinstance(start, BlockTensor):
            raise TypeError(f"{name} is a {type(start).__name__}, and must be a BlockTensor")
        start = start.astype(COMPLEX[start.dtype]) if complex_ else start
        self.operator = a
        if isinstance(a, BlockPlan):
            self.start = a._conformed(0, start)
            self.library, self.spec = a._place([start])
        else:
            self.start, self.library, self.spec = start, start._library, None

    def _tensor(self, made: _core.Blocks | Delivered) -> BlockTensor:
        return BlockTensor._of(self.library, self.start.symmetry, made)

    def _apply(self, call: BlockCall, x: _core.Blocks, y: _core.Blocks) -> None:
        """The function gets a copy of x, since it may keep its argument."""
        copy = call.deliver(call.run(0, _core.block_permute, 1, x, ()))
        result = self.operator(self._tensor(copy))
        if not isinstance(result, BlockTensor):
            raise TypeError(f"the function gave a {type(result).__name__} for a BlockTensor")
        if common_memory([self.library, result._library]) is not self.library:
            raise TypeError(f"the function gave values of {result._library} for {self.library}")
        if result.dtype.kind == "c" != self.start.dtype.kind:
            raise TypeError("the function is complex, so its start must be too")
        call.run(0, _core.block_add, 1, result.astype(self.start.dtype)._blocks, 0, y)

    def solve(
        self, solver: Callable[..., Any], limits: _Limits, *arguments: Any
    ) -> tuple[list[BlockTensor], Report, str | None]:
        a: object
        with BlockCall(self.library, self.spec) as call:
            if isinstance(self.operator, BlockPlan):
                steps = (
                    limits.steps or limits.max_steps or _DEFAULT_STEPS + 100 * self.start.entries
                )
                a, work = self.operator._plan, steps * (self.operator.products + _STEP_WORK)
            else:
                # On this thread, where Python looks for signals as it runs the function.
                a, work = partial(self._apply, call), 0
            made, (report, message) = call.run(
                work, solver, a, self.start._blocks, *arguments, limits
            )
            return list(map(self._tensor, call.deliver(made))), Report._of(report), message


def _eigenpairs(
    solver: Callable[..., Any],
    a: Any,
    k: int = 1,
    *,
    v0: BlockTensor | None = None,
    trust_start: bool = False,
    tol: float = 0,
    steps: int | None = None,
    max_steps: int | None = None,
    basis: int | None = None,
    seed: int = 0,
) -> ReportedEigenpairs:
    limits = _limits(tol, max_steps, basis, seed, trust_start, steps)
    problem = _Problem(a, v0, "v0")
    if not 1 <= operator.index(k) <= problem.start.entries:
        raise ValueError(f"k is {k}, and must be from 1 to the order, {problem.start.entries}")
    w = problem.library.empty(
        (k,), (REAL if solver is _core.block_lanczos else COMPLEX)[problem.start.dtype]
    )
    vectors, report, message = problem.solve(solver, limits, w)
    return _converged(ReportedEigenpairs(w, vectors, report), report, message)


lanczos = partial(_eigenpairs, _core.block_lanczos)
arnoldi = partial(_eigenpairs, _core.block_arnoldi)


def expm_multiply(
    a: Any,
    x: BlockTensor,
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
) -> Any:
    if x is None:
        raise TypeError("x is None, and must be a BlockTensor")
    t, limits = complex(t), _limits(tol, max_steps, basis, seed, trust_start, steps)
    problem = _Problem(a, x, "x", complex_=t.imag != 0)
    (y,), report, message = problem.solve(_core.block_expm_multiply, limits, t, bool(hermitian))
    y = _converged(y, report, message)
    return (y, report) if return_report else y
