"""The Krylov solvers on block tensors."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from ketla import _core
from ketla._block_calls import BlockCall, Delivered, OwnMemory, common_memory
from ketla._block_plans import BlockPlan
from ketla._block_tensor import BlockTensor
from ketla._krylov_limits import Limits, converged
from ketla._operands import COMPLEX, REAL
from ketla._results import Report, ReportedEigenpairs

_KEPT_ATTRIBUTES = "symmetry", "ndim", "total"


def _check_result(result: BlockTensor, start: BlockTensor) -> None:
    """Raises an error that names what the function has changed."""
    facts = [(name, getattr(result, name), getattr(start, name)) for name in _KEPT_ATTRIBUTES]
    pairs = enumerate(zip(result.legs, start.legs, strict=False))
    for name, given, wanted in facts + [(f"leg {axis}", *pair) for axis, pair in pairs]:
        if given != wanted:
            raise ValueError(
                f"the function's result has {name} = {given}, and must keep its argument's {wanted}"
            ) from None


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
        if self.library.spec is None and type(result._library) is OwnMemory:
            # On the CPU backend such a result would be in host memory too.
            result = result._moved(self.library)
        if common_memory([self.library, result._library]) is not self.library:
            raise TypeError(f"the function gave values of {result._library} for {self.library}")
        if result.dtype.kind == "c" != self.start.dtype.kind:
            raise TypeError("the function is complex, so its start must be too")
        try:
            call.run(0, _core.block_add, 1, result.astype(self.start.dtype)._blocks, 0, y)
        except ValueError:
            _check_result(result, self.start)
            raise

    def solve(
        self, solver: Callable[..., Any], limits: Limits, *arguments: Any
    ) -> tuple[list[BlockTensor], Report, str | None]:
        a: object
        with BlockCall(self.library, self.spec) as call:
            if isinstance(self.operator, BlockPlan):
                a = self.operator._plan
                work = limits.most_work(self.start.entries, self.operator.products)
            else:
                # On this thread, where Python looks for signals as it runs the function.
                a, work = partial(self._apply, call), 0
            made, (report, message) = call.run(
                work, solver, a, self.start._blocks, *arguments, limits
            )
            return list(map(self._tensor, call.deliver(made))), Report._of(report), message


def takes(a: object, start: object) -> bool:
    return isinstance(a, (BlockPlan, BlockTensor)) or isinstance(start, BlockTensor)


def eigenpairs(
    solver: Callable[..., Any], a: Any, v0: Any, k: int, limits: Limits
) -> ReportedEigenpairs:
    problem = _Problem(a, v0, "v0")
    if not 1 <= operator.index(k) <= problem.start.entries:
        raise ValueError(f"k is {k}, and must be from 1 to the order, {problem.start.entries}")
    w = problem.library.empty(
        (k,), (REAL if solver is _core.block_lanczos else COMPLEX)[problem.start.dtype]
    )
    vectors, report, message = problem.solve(solver, limits, w)
    return converged(ReportedEigenpairs(w, vectors, report), report, message)


def evolve(
    a: Any, x: Any, t: complex, hermitian: bool, limits: Limits
) -> tuple[BlockTensor, Report, str | None]:
    problem = _Problem(a, x, "x", complex_=t.imag != 0)
    (y,), report, message = problem.solve(_core.block_expm_multiply, limits, t, hermitian)
    return y, report, message
