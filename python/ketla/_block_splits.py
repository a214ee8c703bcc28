"""The factorisations and matrix functions of a block tensor."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike

from ketla import _core
from ketla._block_calls import array_of, compute
from ketla._block_storage import StoredBlocks
from ketla._derivative import Derivative
from ketla._legs import SIGNS, Direction, Leg, PackedLeg, pack_legs
from ketla._operands import COMPLEX, choose, is_upper
from ketla._results import (
    Array,
    EighResult,
    LQResult,
    QRResult,
    Report,
    ReportedEigenpairs,
    ReportedSVD,
    SVDResult,
)
from ketla._truncation import (
    Absorb,
    By,
    Side,
    Truncation,
    check_start_type,
    make_rule,
    side_code,
    step_count,
)

Rows: TypeAlias = int | Iterable[int] | None

_FACTORING_WORK = 10

# Rounding the entries moves a singular value by less than so many epsilons of the largest.
_LEAST_EPSILONS = 32


class Bond(TypedDict, total=False):
    """The keywords that a block tensor's factorisations take for the leg that they make.

    Attributes:
        direction: The bond's on the left factor, by default "out".
        left_total: The left factor's total charge, by default zero. The right one has the rest.
        min_ranks: Under a truncation, the fewest values that each charge keeps. It is a number, or
            a leg whose extents hold for its charges.
        diagonal: Whether the values come as a diagonal BlockTensor, whose first leg contracts with
            the left factor's bond, in place of a vector.
        algorithm: "auto", or "vendor" for the plain routine on each charge's matrix.
        derivative: The choices for its derivatives under PyTorch.
    """

    direction: Direction
    left_total: ArrayLike | None
    min_ranks: int | Leg
    diagonal: bool
    algorithm: str
    derivative: Derivative | None


class _TruncatedBond(Bond, Truncation, total=False):
    pass


class _Split(NamedTuple):
    rows: tuple[int, ...]
    columns: tuple[int, ...]
    algorithm: str
    direction: int
    left_total: list[int]
    least_rank: int
    min_ranks: PackedLeg | None
    diagonal: bool
    start: _core.Blocks | None
    start_side: int
    steps: int


class _Warm(NamedTuple):
    start: StoredBlocks | None = None
    side: Side = "right"
    steps: int = 0


_COLD = _Warm()


def _part(options: _TruncatedBond) -> tuple[Any, Any]:
    """Returns the bond's keywords, and the others."""
    bond = {name: value for name, value in options.items() if name in Bond.__optional_keys__}
    return bond, {name: value for name, value in options.items() if name not in bond}


def sides(modes: int, rows: Rows) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Returns the legs of the rows, and those of the columns."""
    legs = range(modes)
    if rows is None and modes % 2 == 1:
        raise ValueError(f"the tensor has {modes} legs, so rows must say how to part them")
    if isinstance(rows, (bool, str)):
        raise TypeError(f"rows is {rows!r}, and must be a number of legs or a list of them")
    if isinstance(rows, Iterable):
        listed = normalize_axis_tuple(tuple(rows), modes, "rows")
        return listed, tuple(leg for leg in legs if leg not in listed)
    count = modes // 2 if rows is None else operator.index(rows)
    if not 0 <= count <= modes:
        raise ValueError(f"rows is {count}, but the tensor has {modes} legs")
    return tuple(legs[:count]), tuple(legs[count:])


class SplitBlocks(StoredBlocks):
    """The part of BlockTensor that treats it as a matrix."""

    __slots__ = ()

    def _compute(self, function: Callable[..., Any], *arguments: Any) -> Any:
        work = _FACTORING_WORK * self._blocks.entries**1.5
        return compute(self._library, work, function, self._blocks, *arguments)

    def _fit_start(self, start: object, side: Side, legs: int) -> StoredBlocks:
        if not isinstance(start, StoredBlocks):
            raise TypeError(f"start is a {type(start).__name__}, and must be a BlockTensor")
        if start.ndim != legs + 1:
            raise ValueError(
                f"start has {start.ndim} legs, but stands for the {side} factor, which has {legs + 1}"
            )
        check_start_type(start._dtype, self._dtype)
        return start.astype(self._dtype).to(self)

    def _split(
        self,
        function: Callable[..., Any],
        rows: Rows,
        bond: Bond,
        *arguments: Any,
        warm: _Warm = _COLD,
    ) -> Any:
        for name in bond.keys() - Bond.__optional_keys__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        total, minima = bond.get("left_total"), bond.get("min_ranks", 0)
        left, right = sides(self.ndim, rows)
        side, start = side_code(warm.side), warm.start
        if start is not None:
            start = self._fit_start(start, warm.side, len(left if warm.side == "left" else right))
        split = _Split(
            left,
            right,
            bond.get("algorithm", "auto"),
            choose("direction", bond.get("direction", "out"), SIGNS),
            [] if total is None else self._symmetry._total(total, "left_total"),
            0 if isinstance(minima, Leg) else operator.index(minima),
            pack_legs([minima], self._symmetry)[1][0] if isinstance(minima, Leg) else None,
            bool(bond.get("diagonal")),
            None if start is None else start._blocks,
            side,
            step_count(warm.steps),
        )
        return self._compute(function, tuple(split), *arguments)

    def _factor(self, made: Any) -> Self:
        return self._of(self._library, self._symmetry, made)

    def _spectrum(self, made: Any, bond: Bond) -> Array:
        return self._factor(made) if bond.get("diagonal") else array_of(self._library, made)

    def qr(self, rows: Rows = None, **bond: Unpack[Bond]) -> QRResult:
        """Q, an isometry with the row legs and then a new bond, and R with the bond and the others.

        Args:
            rows: The legs that make the matrix's rows: so many of the first, or a list of them. The
                default is the first half. The other legs keep their order.
        """
        return QRResult(*map(self._factor, self._split(_core.block_qr, rows, bond)))

    def lq(self, rows: Rows = None, **bond: Unpack[Bond]) -> LQResult:
        """The mirror image of `qr`, in which the right factor is the isometry."""
        return LQResult(*map(self._factor, self._split(_core.block_lq, rows, bond)))

    def svd(
        self, rows: Rows = None, *, full_matrices: Literal[False] = False, **bond: Unpack[Bond]
    ) -> SVDResult:
        """The thin SVD, with legs as in `qr`. S is a vector along the bond, and descends within
        each sector. `null_space` completes a factor."""
        if full_matrices:
            raise ValueError("a block tensor's SVD is thin, so full_matrices must be False")
        u, s, vh, _ = self._split(_core.block_svd, rows, bond, None)
        return SVDResult(self._factor(u), self._spectrum(s, bond), self._factor(vh))

    def svdvals(self, rows: Rows = None, **bond: Unpack[Bond]) -> Array:
        """The S of `svd`."""
        return self.svd(rows, **bond).S

    def svd_truncated(
        self,
        rows: Rows = None,
        *,
        absorb: Absorb = None,
        start: Self | None = None,
        start_side: Side = "right",
        approximate_steps: int = 0,
        **options: Unpack[_TruncatedBond],
    ) -> ReportedSVD:
        """`svd` with one cut across all charges. It takes the keywords of `Truncation` and `Bond`.

            u, s, vh, report = theta.svd_truncated(2, max_rank=256, absorb="right")

        Args:
            absorb: Multiply S into U ("left"), into Vh ("right"), or its root into "both".
            start: An earlier Vh, or with `start_side="left"` an earlier U. Its bond may have any
                sectors.
            approximate_steps: As in `ketla.svd_truncated`. Each sector may grow, also from zero.
        """
        bond, truncation = _part(options)
        rule, warm = make_rule(truncation, absorb), _Warm(start, start_side, approximate_steps)
        u, s, vh, report = self._split(_core.block_svd, rows, bond, rule, warm=warm)
        factors = self._factor(u), self._spectrum(s, bond), self._factor(vh)
        return ReportedSVD(*factors, Report._of(report))

    def eigh(
        self, rows: Rows = None, *, UPLO: Literal["L", "U"] = "L", **bond: Unpack[Bond]
    ) -> EighResult:
        """The eigenvalues of a Hermitian operator, which ascend within each sector of a new bond,
        and the eigenvectors, with the row legs and that bond.

        An operator has the total zero, and its row legs, taken in the tensor's order, are the
        conjugates of its other legs.
        """
        w, v, _ = self._split(_core.block_eigh, rows, bond, None, is_upper(UPLO))
        return EighResult(self._spectrum(w, bond), self._factor(v))

    def eigvalsh(
        self, rows: Rows = None, *, UPLO: Literal["L", "U"] = "L", **bond: Unpack[Bond]
    ) -> Array:
        """The eigenvalues of `eigh`."""
        return self.eigh(rows, UPLO=UPLO, **bond).eigenvalues

    def eigh_truncated(
        self,
        rows: Rows = None,
        *,
        UPLO: Literal["L", "U"] = "L",
        by: By = "value",
        start: Self | None = None,
        approximate_steps: int = 0,
        **options: Unpack[_TruncatedBond],
    ) -> ReportedEigenpairs:
        """`eigh` with one cut across all charges, as `ketla.eigh_truncated` makes it. The values
        descend within each sector. It takes the keywords of `Truncation` and `Bond`."""
        bond, truncation = _part(options)
        rule, warm = make_rule(truncation, by=by), _Warm(start, "left", approximate_steps)
        w, v, report = self._split(_core.block_eigh, rows, bond, rule, is_upper(UPLO), warm=warm)
        return ReportedEigenpairs(self._spectrum(w, bond), self._factor(v), Report._of(report))

    def null_space(
        self, rows: Rows = None, *, rtol: float | None = None, **bond: Unpack[Bond]
    ) -> Self:
        """An isometry, with the row legs and a new bond, onto all that is orthogonal to the columns.

        Args:
            rtol: Singular values up to this times the largest count as zero. The default is epsilon
                times the root of the stored entries, and at least 32 epsilon. If it is negative, no
                value counts as zero and a QR does the work, which suits an isometry.
        """
        if rtol is None:
            rtol = float(np.finfo(self._dtype).eps) * max(self.entries**0.5, _LEAST_EPSILONS)
        return self._factor(self._split(_core.block_null_space, rows, bond, float(rtol)))

    def polar(
        self, rows: Rows = None, *, derivative: Derivative | None = None
    ) -> tuple[Self, Self]:
        """An isometry u with the tensor's legs, and a positive semidefinite operator p. The tensor
        is the contraction of u's column legs with the first half of p's legs.

        Args:
            derivative: The choices for its derivatives under PyTorch.
        """
        columns = sides(self.ndim, rows)[1]
        if not columns:
            raise ValueError("rows has all legs, and must leave one for the columns")
        u, p = self._compute(_core.block_polar, columns)
        return self._factor(u), self._factor(p)

    def expm(self, t: complex = 1, *, rows: Rows = None) -> Self:
        """The exponential of t times an operator, as `eigh` defines one, with the same legs."""
        t = complex(t)
        listed, columns = sides(self.ndim, rows)
        if len(listed) != len(columns):
            raise ValueError(f"rows has {len(listed)} legs, and must have half of all {self.ndim}")
        a = self.astype(COMPLEX[self._dtype]) if t.imag else self
        return a._factor(a._compute(_core.block_expm, t, (*sorted(listed), *columns)))
