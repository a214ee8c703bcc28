"""Ragged batches: lists of matrices of any shapes, such as the blocks of a symmetric tensor."""

import operator
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any, Literal, NamedTuple, TypeAlias, Unpack

from ketla import _core
from ketla._calls import Call, run
from ketla._derivative import Choices, Derivative, read_derivative
from ketla._libraries import DType, Library, Torch
from ketla._operands import REAL, check_single, factoring_work, gather, is_upper, square_shape
from ketla._outputs import outputs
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
    cast_starts,
    make_rule,
    side_code,
    step_count,
)

# A list of arrays for each factor, or None for a factor that is to be allocated.
_Factors: TypeAlias = Sequence[Sequence[Array] | None] | None

# A factor's shape, with m for a block's rows, n for its columns and k for its rank.
_LEFT, _VALUES, _RIGHT = "mk", "k", "kn"


def _gather(blocks: Iterable[Array], out: object) -> tuple[Library, DType, list[Array]]:
    library, dtype, arrays = gather(*blocks, traceable=True)
    if library.is_traced and library.name != Torch.name:
        raise TypeError(f"{library.name} cannot trace Ketla in a ragged batch: give it a stack")
    if library.is_traced and out is not None:
        raise TypeError("Ketla has no gradients with out: leave it out, or use torch.no_grad()")
    return library, dtype, arrays


def _steps() -> Any:
    return import_module("ketla._traced.ragged")


class _Batch:
    """The blocks, and factors for them at the ranks that they have."""

    def __init__(
        self,
        blocks: Iterable[Array],
        out: object,
        derivative: Derivative | None,
        uplo: str | None = None,
    ) -> None:
        """With `uplo`, the blocks are Hermitian."""
        self.library, self.dtype, self.blocks = _gather(blocks, out)
        self.choices: Choices = read_derivative(derivative) if derivative else ()
        square = uplo is not None
        if uplo is not None:
            self.choices += (("upper", is_upper(uplo)),)
        for number, block in enumerate(self.blocks):
            if block.ndim != 2 or square:
                check_single(block, f"block {number}")
                square_shape(block, f"block {number}")
        self.shapes = [block.shape for block in self.blocks]
        self.ranks: list[int] = [min(shape) for shape in self.shapes]
        self.work = sum(factoring_work((), m, n) for m, n in self.shapes)

    def followed(self, kind: str, function: Callable[..., Any], *options: Any) -> Any:
        """Returns the factors of function(blocks, *options), for blocks that PyTorch is following."""
        return _steps().factor(kind, lambda a: function(a, *options), self.blocks, self.choices)

    def followed_cut(
        self, kind: str, function: Callable[..., Any], truncation: Truncation, **options: Any
    ) -> Any:
        """The same for a truncation, with its report."""
        plain: Truncation = {**truncation, "renormalize": None}
        rule = make_rule(plain, options.get("absorb"), options.get("by", "value"))
        return _steps().truncate(
            kind, function, self.blocks, self.choices, rule, options | truncation
        )

    def warm_start(
        self, starts: Iterable[Array | None] | None, side: Side, steps: int
    ) -> tuple[list[Array] | None, int, int]:
        arrays = None if starts is None else cast_starts(self.library, self.dtype, starts)
        return arrays, side_code(side), step_count(steps)

    def factor(
        self, form: str, out: Sequence[Array] | None, name: str = "out", roomy: bool = False
    ) -> list[Array]:
        """Returns one factor of all blocks. If `roomy`, those in `out` may have a higher rank."""
        shapes = [
            (m, k) if form == _LEFT else (k, n) if form == _RIGHT else (k,)
            for (m, n), k in zip(self.shapes, self.ranks, strict=True)
        ]
        dtype = REAL[self.dtype] if form == _VALUES else self.dtype
        return outputs(self.library, out, shapes, dtype, name, form.index("k") if roomy else None)

    def factors(self, out: _Factors, *forms: str, roomy: bool = False) -> list[list[Array]]:
        if out is None:
            return [self.factor(form, None) for form in forms]
        if len(out) != len(forms):
            raise ValueError(f"out has {len(out)} lists, and there are {len(forms)} factors")
        return [self.factor(form, out[i], f"out[{i}]", roomy) for i, form in enumerate(forms)]


def ragged_qr(
    blocks: Iterable[Array], *, out: _Factors = None, derivative: Derivative | None = None
) -> QRResult:
    """The reduced `qr` of each block: the list of the Qs, and that of the Rs.

    `out` has such a list to write to for each factor, or None in its place. An earlier result will
    do. Each array must be as `matmul` wants its `out`. `derivative` is as in `qr`.
    """
    batch = _Batch(blocks, out, derivative)
    if batch.library.is_traced:
        return QRResult(*batch.followed("qr", ragged_qr))
    result = QRResult(*batch.factors(out, _LEFT, _RIGHT))
    run(batch.library, batch.work, _core.ragged_qr, batch.blocks, *result)
    return result


def ragged_lq(
    blocks: Iterable[Array], *, out: _Factors = None, derivative: Derivative | None = None
) -> LQResult:
    """The reduced `lq` of each block: the list of the Ls, and that of the Qs.

    The keywords are as in `ragged_qr`.
    """
    batch = _Batch(blocks, out, derivative)
    if batch.library.is_traced:
        return LQResult(*batch.followed("lq", ragged_lq))
    result = LQResult(*batch.factors(out, _LEFT, _RIGHT))
    run(batch.library, batch.work, _core.ragged_lq, batch.blocks, *result)
    return result


def ragged_eigh(
    blocks: Iterable[Array],
    UPLO: Literal["L", "U"] = "L",
    *,
    out: _Factors = None,
    derivative: Derivative | None = None,
) -> EighResult:
    """The `eigh` of each block: the list of the eigenvalues, and that of the eigenvectors.

    The keywords are as in `ragged_qr`.
    """
    batch = _Batch(blocks, out, derivative, UPLO)
    if batch.library.is_traced:
        return EighResult(*batch.followed("eigh", ragged_eigh, UPLO))
    result = EighResult(*batch.factors(out, _VALUES, _LEFT))
    run(batch.library, batch.work, _core.ragged_eigh, batch.blocks, *result, is_upper(UPLO))
    return result


def ragged_eigvalsh(
    blocks: Iterable[Array],
    UPLO: Literal["L", "U"] = "L",
    *,
    out: Sequence[Array] | None = None,
    derivative: Derivative | None = None,
) -> list[Array]:
    """The eigenvalues of each Hermitian block, in the arrays of `out` if that is given."""
    batch = _Batch(blocks, out, derivative, UPLO)
    if batch.library.is_traced:
        return list(batch.followed("eigh", ragged_eigh, UPLO)[0])
    values = batch.factor(_VALUES, out)
    run(batch.library, batch.work, _core.ragged_eigh, batch.blocks, values, None, is_upper(UPLO))
    return values


def ragged_svd(
    blocks: Iterable[Array], *, out: _Factors = None, derivative: Derivative | None = None
) -> SVDResult:
    """The thin `svd` of each block: the lists of the Us, of the Ss and of the Vhs.

    The keywords are as in `ragged_qr`.
    """
    batch = _Batch(blocks, out, derivative)
    if batch.library.is_traced:
        return SVDResult(*batch.followed("svd", ragged_svd))
    result = SVDResult(*batch.factors(out, _LEFT, _VALUES, _RIGHT))
    run(batch.library, batch.work, _core.ragged_svd, batch.blocks, *result)
    return result


def ragged_svdvals(
    blocks: Iterable[Array],
    *,
    out: Sequence[Array] | None = None,
    derivative: Derivative | None = None,
) -> list[Array]:
    """The singular values of each block, in the arrays of `out` if that is given."""
    batch = _Batch(blocks, out, derivative)
    if batch.library.is_traced:
        return list(batch.followed("svd", ragged_svd)[1])
    values = batch.factor(_VALUES, out)
    run(batch.library, batch.work, _core.ragged_svd, batch.blocks, None, values, None)
    return values


class _Counting(NamedTuple):
    """How the values of each block count in a cut."""

    weights: list[int] | None
    real_weights: list[float] | None
    multiplets: bool
    min_ranks: list[int] | None

    def keywords(self) -> dict[str, Any]:
        weights = self.real_weights if self.weights is None else self.weights
        return {
            "weights": weights,
            "count_multiplets": self.multiplets,
            "min_ranks": self.min_ranks,
        }


def _counting(weights: Any, multiplets: bool, min_ranks: Iterable[int] | None) -> _Counting:
    minima = None if min_ranks is None else list(map(operator.index, min_ranks))
    if weights is None:
        return _Counting(None, None, bool(multiplets), minima)
    weights = list(weights)
    try:
        return _Counting(list(map(operator.index, weights)), None, bool(multiplets), minima)
    except TypeError:
        return _Counting(None, list(map(float, weights)), bool(multiplets), minima)


def ragged_svd_truncated(
    blocks: Iterable[Array],
    *,
    weights: Iterable[float] | None = None,
    count_multiplets: bool = False,
    min_ranks: Iterable[int] | None = None,
    absorb: Absorb = None,
    starts: Iterable[Array | None] | None = None,
    start_side: Side = "right",
    approximate_steps: int = 0,
    out: _Factors = None,
    derivative: Derivative | None = None,
    **truncation: Unpack[Truncation],
) -> ReportedSVD:
    """The `svd_truncated` of each block, under one cut across all their values.

    A block that keeps nothing has factors of rank 0.

    Args:
        blocks: The matrices.
        weights: For each block, how often its values count, such as a multiplet's dimension. They
            need not be whole.
        count_multiplets: Count each value once towards `max_rank` and `min_rank`, whatever its
            weight.
        min_ranks: For each block, the fewest values that it keeps.
        absorb: Multiply S into U ("left"), into Vh ("right"), or its root into "both".
        starts: For each block, a `start` as in `svd_truncated`, or None.
        start_side: As in `svd_truncated`.
        approximate_steps: As in `svd_truncated`. Each block's rank may grow, also from zero.
        out: As in `ragged_qr`, but each array may have room for a higher rank than is kept. The
            factors are views of their leading parts.
        derivative: The choices for its derivatives, under PyTorch.
    """
    counting = _counting(weights, count_multiplets, min_ranks)
    cut = make_rule(truncation, absorb), *counting, False
    batch = _Batch(blocks, out, derivative)
    if batch.library.is_traced:
        options = counting.keywords() | {"starts": starts, "approximate_steps": approximate_steps}
        options |= {"absorb": absorb, "start_side": start_side}
        return ReportedSVD(*batch.followed_cut("svd", ragged_svd_truncated, truncation, **options))
    warm = batch.warm_start(starts, start_side, approximate_steps)
    with Call(batch.library) as call:
        batch.ranks, report = call.run(batch.work, _core.ragged_svd_plan, batch.blocks, *cut, *warm)
        u, s, vh = batch.factors(out, _LEFT, _VALUES, _RIGHT, roomy=True)
        call.run(0, _core.ragged_extract, u, s, vh)
    return ReportedSVD(u, s, vh, Report._of(report))


def ragged_eigh_truncated(
    blocks: Iterable[Array],
    UPLO: Literal["L", "U"] = "L",
    *,
    by: By = "value",
    weights: Iterable[float] | None = None,
    count_multiplets: bool = False,
    min_ranks: Iterable[int] | None = None,
    starts: Iterable[Array | None] | None = None,
    approximate_steps: int = 0,
    out: _Factors = None,
    derivative: Derivative | None = None,
    **truncation: Unpack[Truncation],
) -> ReportedEigenpairs:
    """The `eigh_truncated` of each block, with the other keywords of `ragged_svd_truncated`."""
    counting = _counting(weights, count_multiplets, min_ranks)
    cut = make_rule(truncation, by=by), *counting, is_upper(UPLO)
    batch = _Batch(blocks, out, derivative, UPLO)
    if batch.library.is_traced:
        options = counting.keywords() | {"starts": starts, "approximate_steps": approximate_steps}
        options |= {"UPLO": UPLO, "by": by}
        return ReportedEigenpairs(
            *batch.followed_cut("eigh", ragged_eigh_truncated, truncation, **options)
        )
    warm = batch.warm_start(starts, "left", approximate_steps)
    with Call(batch.library) as call:
        batch.ranks, report = call.run(
            batch.work, _core.ragged_eigh_plan, batch.blocks, *cut, *warm
        )
        w, v = batch.factors(out, _VALUES, _LEFT, roomy=True)
        call.run(0, _core.ragged_extract, v, w, None)
    return ReportedEigenpairs(w, v, Report._of(report))


def ragged_matmul(
    a: Sequence[Array],
    b: Sequence[Array],
    targets: Iterable[int] | None = None,
    *,
    out: Sequence[Array] | None = None,
) -> list[Array]:
    """The products a[i] @ b[i].

    Args:
        a: The left factors.
        b: As many right factors.
        targets: For each product, the number of the result that it adds into. Each number from 0
            to the largest must come at least once.
        out: The arrays to write the results to, each as `matmul` wants its `out`.
    """
    places = list(range(len(a)) if targets is None else map(operator.index, targets))
    if not len(a) == len(b) == len(places):
        raise ValueError(f"a has {len(a)} blocks, b {len(b)}, and there are {len(places)} targets")
    library, dtype, blocks = _gather([*a, *b], out)
    a, b = blocks[: len(a)], blocks[len(a) :]
    shapes, work = {}, 0.0
    for number, (left, right, place) in enumerate(zip(a, b, places, strict=True)):
        if left.ndim != 2 or right.ndim != 2:
            raise ValueError(f"the factors of product {number} must be 2-dimensional")
        shapes[place] = left.shape[0], right.shape[1]
        work += left.shape[0] * left.shape[1] * right.shape[1]
    for place in set(range(len(shapes))) - shapes.keys():
        raise ValueError(f"no product has the target {place}")
    if library.is_traced:
        return list(_steps().multiply(a, b, places))
    results = outputs(library, out, [shapes[place] for place in range(len(shapes))], dtype)
    run(library, work, _core.ragged_gemm, a, b, results, places)
    return results
