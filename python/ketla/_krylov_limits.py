"""When a Krylov solver stops, on arrays and on block tensors alike."""

import operator
from typing import NamedTuple, TypeVar

from ketla._errors import ConvergenceError
from ketla._results import Report

_Result = TypeVar("_Result")

_DEFAULT_STEPS, _STEP_WORK = 10_000, 5e4


class Limits(NamedTuple):
    tol: float
    max_steps: int
    basis: int
    seed: int
    trust_start: bool
    steps: int

    def most_work(self, order: int, products: float) -> float:
        """Returns the most operations of a solver whose operator takes so many products."""
        return (self.steps or self.max_steps or _DEFAULT_STEPS + 100 * order) * (
            products + _STEP_WORK
        )


def read_limits(
    tol: float,
    max_steps: int | None,
    basis: int | None,
    seed: int,
    trust_start: bool,
    steps: int | None,
) -> Limits:
    for name, given in (("max_steps", max_steps), ("basis", basis), ("steps", steps)):
        if given is not None and operator.index(given) < 1:
            raise ValueError(f"{name} is {given}, and must be at least 1")
    return Limits(
        float(tol),
        int(max_steps or 0),
        int(basis or 0),
        operator.index(seed) % 2**64,
        bool(trust_start),
        int(steps or 0),
    )


def converged(result: _Result, report: Report, message: str | None) -> _Result:
    if message is not None:
        error = ConvergenceError(message)
        error.result, error.report = result, report
        raise error
    return result
