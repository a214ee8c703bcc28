"""The exceptions for the library's statuses."""

from typing import Any

from numpy.linalg import LinAlgError

from ketla._results import Report


class BackendError(RuntimeError):
    """A backend or device is not there, lacks the operation, or has reported a failure."""


class CapacityError(BackendError):
    """The outputs that the package has made are too small for the result."""


class ConvergenceError(LinAlgError):
    """A method did not converge.

    If a Krylov solver has run out of steps, `result` is what it would have returned, with the best
    that it found, and `report` says how good that is. Otherwise both are None.
    """

    result: Any = None
    report: Report | None = None


class NoDerivativeError(LinAlgError):
    """A derivative does not exist, as when a truncation cuts through a multiplet."""


_BY_STATUS: dict[int, type[Exception]] = {
    1: ValueError,
    2: LinAlgError,
    3: MemoryError,
    5: LinAlgError,
    6: LinAlgError,
    7: ConvergenceError,
    8: CapacityError,
    9: OverflowError,
    13: NoDerivativeError,
}


def error_type(status: int) -> type[Exception]:
    return _BY_STATUS.get(status, BackendError)
