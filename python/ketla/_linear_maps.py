"""The truncated SVD and eigh of a matrix that is never formed."""

import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias, TypeVar, Unpack

import numpy as np

from ketla import _core
from ketla._calls import Call
from ketla._errors import CapacityError
from ketla._operands import REAL, check_single, choose, first_columns, gather
from ketla._results import Array, Report, ReportedEigenpairs, ReportedSVD
from ketla._truncation import Absorb, By, Truncation, cast_starts, make_rule

_Settings: TypeAlias = tuple[float, int, int, int, bool]
_Result = TypeVar("_Result")

# These are the library's: the default max_width, and its multiple of max_rank.
_DEFAULT_WIDTH, _WIDTH_PER_VALUE = 1024, 8
_USUAL_PRODUCTS = 50


@dataclass(frozen=True)
class LinearMap:
    """A matrix that is known by its products with blocks of vectors, for `map_svd` and `map_eigh`.

    Attributes:
        shape: (m, n).
        matmat: A function from an (n, k) array x to a x, for any k. It may itself call Ketla.
        rmatmat: The same for the conjugate transpose of a, which `map_eigh` does not need.
        like: An array with the type, library and device that the functions work in. The default is
            the start's, or else NumPy's float64.
    """

    shape: tuple[int, int]
    matmat: Callable[[Array], Array]
    rmatmat: Callable[[Array], Array] | None = None
    like: Array | None = None


def _examples(a: Any) -> list[Array]:
    """Returns an array like those that a's functions work on, if a says what they are."""
    if isinstance(a, LinearMap):
        return [] if a.like is None else [a.like]
    on_device = type(a).__module__.startswith("cupyx")
    return [(sys.modules["cupy"] if on_device else np).empty(0, a.dtype)]


class _Problem:
    """A map and its start, in one library and type."""

    def __init__(self, a: Any, start: Array | None) -> None:
        self.functions = a if hasattr(a, "matmat") else None
        if self.functions is None and not (isinstance(a, list | tuple) and a):
            raise TypeError("a must be a list of matrices, a LinearMap or a LinearOperator")
        given = list(a) if self.functions is None else _examples(a)
        self.library, self.dtype, arrays = gather(*(given or ([] if start is None else [start])))
        self.start = None if start is None else cast_starts(self.library, self.dtype, [start])[0]
        self.factors = arrays if self.functions is None else []
        for matrix in self.factors:
            check_single(matrix)
        shape = (arrays[0].shape[0], arrays[-1].shape[1]) if self.factors else a.shape
        self.rows, self.cols = map(operator.index, shape)

    def with_room(
        self, rule: _core.Truncation, settings: _Settings, attempt: Callable[[int], _Result]
    ) -> _Result:
        """Calls attempt with the most values that the iteration can give. A map that has to be
        formed may give more, and then gets room for all."""
        width = settings[1] or max(_DEFAULT_WIDTH, _WIDTH_PER_VALUE * rule.max_rank)
        order = min(self.rows, self.cols)
        try:
            return attempt(min(order, rule.max_rank or width, width))
        except CapacityError:
            return attempt(order)

    def _apply(self, call: Call, step: _core.BlockStep, adjoint: bool, width: int) -> None:
        assert self.functions is not None
        rows, cols = (self.cols, self.rows) if adjoint else (self.rows, self.cols)
        function = self.functions.rmatmat if adjoint else self.functions.matmat
        if function is None:
            raise TypeError("the map has no rmatmat, which an SVD needs")
        x = self.library.empty((cols, width), self.dtype)
        call.run(0, _core.read_block, step, x)
        library, dtype, (y, _) = gather(function(x), x)
        if library is not self.library:
            raise TypeError(f"the function gave an array of {library} for one of {self.library}")
        if dtype.kind == "c" != self.dtype.kind:
            raise TypeError("the function is complex, so the map's `like` or dtype must be too")
        if tuple(y.shape) != (rows, width):
            raise ValueError(f"the function gave shape {tuple(y.shape)}, not {(rows, width)}")
        call.run(0, _core.write_block, step, y)

    def solve(
        self, method: Callable[..., _core.Report], room: int, *arguments: Any
    ) -> _core.Report:
        with Call(self.library) as call:
            if self.functions is not None:
                # On this thread, where Python looks for signals as it runs the function.
                return call.run(0, method, partial(self._apply, call), self.start, *arguments)
            vectors = _USUAL_PRODUCTS * room + min(self.rows, self.cols)
            work = 2.0 * vectors * sum(part.shape[0] * part.shape[1] for part in self.factors)
            return call.run(work, method, self.factors, self.start, *arguments)


def _settings(
    tol: float, max_width: int | None, seed: int, side: str, estimate_weight: bool
) -> _Settings:
    if max_width is not None and operator.index(max_width) < 1:
        raise ValueError(f"max_width is {max_width}, and must be at least 1")
    return (
        float(tol),
        int(max_width or 0),
        operator.index(seed) % 2**64,
        choose("start_side", side, {"right": 0, "left": 1}),
        bool(estimate_weight),
    )


def map_svd(
    a: Any,
    *,
    absorb: Absorb = None,
    start: Array | None = None,
    start_side: Literal["right", "left"] = "right",
    estimate_weight: bool = False,
    tol: float = 0,
    max_width: int | None = None,
    seed: int = 0,
    **truncation: Unpack[Truncation],
) -> ReportedSVD:
    """`svd_truncated` of a matrix that is never formed, by subspace iteration.

        u, s, vh, report = ketla.map_svd([upper, lower], max_rank=144)

    The bounds are the same. That no larger value has been missed may rest on a test with random
    vectors, which errs with a probability below 1e-18. If the values hardly fall, the call forms
    the matrix after all, and the report says that it fell back.

    Args:
        a: A list of matrices, which stands for their product; a `LinearMap`; or a LinearOperator.
        absorb: As for `svd_truncated`.
        start: Vectors near the wanted ones, such as the last step's. They only save time.
        start_side: Whether they are shaped like Vh ("right") or like U ("left").
        estimate_weight: The discarded weight takes a's product with min(m, n) unit vectors. With
            this, 64 random ones estimate it, with a standard deviation of at most 18%.
        tol: An error of this share of the largest value is accepted in place of the bounds.
        max_width: The most vectors in the block; by default max(1024, 8 max_rank). If it is
            given, the matrix is never formed.
        seed: Of the random vectors.

    Raises:
        ConvergenceError: No block of up to max_width vectors gave a proved result, and the
            matrix could not be formed.
    """
    rule = make_rule(truncation, absorb)
    settings = _settings(tol, max_width, seed, start_side, estimate_weight)
    problem = _Problem(a, start)
    library, dtype = problem.library, problem.dtype

    def attempt(room: int) -> ReportedSVD:
        u, s = library.empty((problem.rows, room), dtype), library.empty((room,), REAL[dtype])
        vh = library.empty((room, problem.cols), dtype)
        report = problem.solve(_core.map_svd, room, u, s, vh, rule, settings)
        if (rank := report.rank) < room:
            u, s, vh = map(library.compact, (u[:, :rank], s[:rank], vh[:rank]))
        return ReportedSVD(u, s, vh, Report._of(report))

    return problem.with_room(rule, settings, attempt)


def map_eigh(
    a: Any,
    *,
    by: By = "value",
    start: Array | None = None,
    estimate_weight: bool = False,
    tol: float = 0,
    max_width: int | None = None,
    seed: int = 0,
    **truncation: Unpack[Truncation],
) -> ReportedEigenpairs:
    """`eigh_truncated` of a Hermitian matrix that is never formed; see `map_svd`.

    The start is shaped like the eigenvectors. A cut by value raises LinAlgError for negative
    values, and may form the matrix to rule them out. With `max_width` or `estimate_weight` it does
    not, and you vouch that there are none.
    """
    rule = make_rule(truncation, by=by)
    settings = _settings(tol, max_width, seed, "left", estimate_weight)
    problem = _Problem(a, start)
    if problem.rows != problem.cols:
        raise np.linalg.LinAlgError(f"a is {problem.rows} x {problem.cols}, and must be square")
    library, dtype = problem.library, problem.dtype

    def attempt(room: int) -> ReportedEigenpairs:
        w, v = library.empty((room,), REAL[dtype]), library.empty((problem.rows, room), dtype)
        report = problem.solve(_core.map_eigh, room, w, v, rule, settings)
        w, v = (first_columns(library, part, report.rank) for part in (w, v))
        return ReportedEigenpairs(w, v, Report._of(report))

    return problem.with_room(rule, settings, attempt)
