"""What the functions return. From a ragged batch, each factor is a list with an array a block."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self, TypeAlias

from ketla import _core

# An array of NumPy, PyTorch, CuPy or JAX; as an input also what numpy.asarray takes.
Array: TypeAlias = Any


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a call went. Fields that do not apply to it are zero.

    Where a truncation is differentiated, discarded_weight and kept_norm are arrays, and have
    derivatives. Under JAX's transforms, PyTorch's vmap and torch.compile, all numbers are arrays, and
    the algorithm is the one that was asked for.

    Attributes:
        algorithm: The one that gave the result.
        fell_back: Whether one that was tried before it failed or declined.
        rank: How many values came out; not a numerical rank.
        discarded_weight: The sum of the discarded sigma^2 over the sum of all.
        kept_norm: The root of the sum of the kept sigma^2, before renormalising.
        steps: A Krylov solver's applications of the operator, or the vectors that a map took.
        converged: How many of its results meet the tolerance.
        residual: The worst estimate among them, relative as the tolerance is. For a randomized
            SVD, its relative error in the Frobenius norm.
    """

    algorithm: str
    fell_back: bool
    rank: int
    discarded_weight: float
    kept_norm: float
    steps: int
    converged: int
    residual: float

    @classmethod
    def _of(cls, report: _core.Report) -> Self:
        return cls(**{field.name: getattr(report, field.name) for field in fields(cls)})


class QRResult(NamedTuple):
    """a = Q @ R"""

    Q: Array
    R: Array


class LQResult(NamedTuple):
    """a = L @ Q"""

    L: Array
    Q: Array


class SVDResult(NamedTuple):
    """a = U @ diag(S) @ Vh"""

    U: Array
    S: Array
    Vh: Array


class EighResult(NamedTuple):
    """Real eigenvalues, and their vectors as columns."""

    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    """Complex eigenvalues, and their vectors as columns."""

    eigenvalues: Array
    eigenvectors: Array


class SlogdetResult(NamedTuple):
    """det(a) = sign * exp(logabsdet)"""

    sign: Array
    logabsdet: Array


class ReportedSVD(NamedTuple):
    """The factors that a truncation has kept, and the report."""

    U: Array
    S: Array
    Vh: Array
    report: Report


class ReportedEigenpairs(NamedTuple):
    """Some eigenvalues, their vectors along the last axis, and the report."""

    eigenvalues: Array
    eigenvectors: Array
    report: Report
