"""The truncation rule, and the factorisations of one matrix that follow it."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias, TypedDict, Unpack

from ketla import _core
from ketla._calls import run
from ketla._derivative import Derivative, read_derivative
from ketla._libraries import NUMPY, DType, Library
from ketla._operands import (
    REAL,
    check_single,
    choose,
    factoring_work,
    first_columns,
    gather,
    is_upper,
    square_shape,
)
from ketla._results import Array, Report, ReportedEigenpairs, ReportedSVD
from ketla._traced import traced_library
from ketla._traced.kernels import ABSORPTIONS, MEASURES, RENORMALIZATIONS, RuleFields, Traced
from ketla._traced.reports import blank_figures, read_figures

Absorb: TypeAlias = Literal["left", "right", "both"] | None
By: TypeAlias = Literal["value", "modulus"]
Side: TypeAlias = Literal["left", "right"]

_NO_MIN_RANK = -1
_LARGEST_RANK = 2**62
_MOST_STEPS = 2**31 - 1


class Truncation(TypedDict, total=False):
    """The keywords that say which values sigma to keep. For eigh, `by` says what sigma is.

    The rank is the smallest that the limits allow, raised to min_rank, then lowered by degeneracy.
    None is the same as leaving a keyword out, and so is a tolerance of zero.

    Attributes:
        max_rank: Keep at most this many.
        min_rank: Keep at least this many, where there are so many. The default is 1.
        atol: Keep sigma > atol.
        rtol: Keep sigma > rtol * the largest.
        discard: Keep the fewest whose discarded sigma^2 add up to at most this share of all.
        degeneracy: Lower the rank while the cut is in a gap of at most this share of the value
            above it, unless that breaks min_rank.
        renormalize: Scale the kept sigma^2 to add up to 1 ("unit"), or to what all of them did
            ("preserve").
    """

    max_rank: SupportsIndex | None
    min_rank: SupportsIndex | None
    atol: float | None
    rtol: float | None
    discard: float | None
    degeneracy: float | None
    renormalize: Literal["unit", "preserve"] | None


def _rank(name: str, given: SupportsIndex | None, least: int, default: int) -> int:
    if given is None:
        return default
    if operator.index(given) < least:
        raise ValueError(f"{name} is {given}, and must be at least {least}")
    return min(operator.index(given), _LARGEST_RANK)


def _number(name: str, given: str | None, choices: Sequence[str | None]) -> int:
    return choose(name, given, {choice: number for number, choice in enumerate(choices)})


def _rule_fields(given: Truncation, absorb: Absorb = None, by: By = "value") -> RuleFields:
    for name in given.keys() - Truncation.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {name!r}")
    return RuleFields(
        _rank("max_rank", given.get("max_rank"), least=1, default=0),
        _rank("min_rank", given.get("min_rank"), least=0, default=1) or _NO_MIN_RANK,
        float(given.get("atol") or 0),
        float(given.get("rtol") or 0),
        float(given.get("discard") or 0),
        float(given.get("degeneracy") or 0),
        _number("renormalize", given.get("renormalize"), RENORMALIZATIONS),
        _number("absorb", absorb, ABSORPTIONS),
        _number("by", by, MEASURES),
    )


def make_rule(given: Truncation, absorb: Absorb = None, by: By = "value") -> _core.Truncation:
    return _core.Truncation(*_rule_fields(given, absorb, by))


def side_code(side: Side) -> int:
    return choose("start_side", side, {"right": 0, "left": 1})


def step_count(steps: SupportsIndex) -> int:
    if not 0 <= operator.index(steps) <= _MOST_STEPS:
        raise ValueError(f"approximate_steps is {steps}, and must be from 0 to {_MOST_STEPS}")
    return operator.index(steps)


def check_start_type(own: DType, dtype: DType) -> None:
    if own.kind == "c" != dtype.kind:
        raise TypeError("a start is complex, but what is to be factored is real")


def cast_starts(library: Library, dtype: DType, starts: Iterable[Array | None]) -> list[Array]:
    """Returns warm starts in the matrices' library and type, with an empty matrix for None."""
    given = [library.empty((0, 0), dtype) if start is None else start for start in starts]
    own_library, own_type, arrays = gather(*given, traceable=library.is_traced)
    if own_library not in (library, NUMPY) and not library.is_traced:
        raise TypeError(f"a start is of {own_library}, but what is to be factored is of {library}")
    check_start_type(own_type, dtype)
    for start in arrays:
        check_single(start, "a start")
    return [library.cast(library.adopt(start), dtype) for start in arrays]


def _gather_with(a: Array, start: Array | None) -> tuple[Library, DType, Array, Array | None]:
    """A framework may be following the start alone, but the start does not change the type."""
    library, dtype, (a,) = gather(a, traceable=True)
    check_single(a)
    if start is None:
        return library, dtype, a, None
    library = traced_library([a, start]) or library
    return library, dtype, library.adopt(a), cast_starts(library, dtype, [start])[0]


def _truncate(
    library: Library,
    work: float,
    function: Callable[..., _core.Report],
    operands: tuple[Array, Array | None],
    factors: tuple[Array, ...],
    rule: RuleFields,
    options: tuple[Any, ...],
    algorithm: str,
    derivative: Derivative | None,
) -> tuple[Sequence[Array], Report, int | None]:
    """Returns the factors, padded with zeros, the report, and the rank if that is a number."""
    choices = read_derivative(derivative) if derivative else ()
    if not isinstance(library, Traced):
        bound = _core.Truncation(*rule)
        report = run(library, work, function, *operands, *factors, None, bound, *options)
        return factors, Report._of(report), report.rank
    a, start = operands
    start = None if start is None else library.constant(start)
    arguments = a, start, *factors, blank_figures(library), rule, *options
    *made, figures = library.run(function.__name__, arguments, work, choices)
    return made, *read_figures(library, figures, algorithm)


def svd_truncated(
    a: Array,
    *,
    absorb: Absorb = None,
    algorithm: str = "auto",
    seed: int = 0,
    start: Array | None = None,
    start_side: Side = "right",
    approximate_steps: int = 0,
    derivative: Derivative | None = None,
    **truncation: Unpack[Truncation],
) -> ReportedSVD:
    """The best approximation of a matrix at the rank that the `Truncation` keywords keep.

        u, s, vh, report = ketla.svd_truncated(theta, max_rank=256, discard=1e-12)

    Args:
        a: (m, n). For several matrices under one cut, see `ragged_svd_truncated`.
        absorb: Multiply S into U ("left"), into Vh ("right"), or its root into "both".
        algorithm: As for `svd`; "subspace", which "auto" takes if few values are kept; or
            "randomized", which is approximate and needs max_rank.
        seed: Of the random vectors of those two.
        start: Vectors near the wanted ones, such as the last step's Vh. There may be any number.
        start_side: "right" if `start` is shaped like Vh, and "left" if like U.
        approximate_steps: With 0, a start only saves time. Otherwise the result is approximate: it
            comes from so many subspace steps, and the report has the weight that it truly discards.
        derivative: The choices for its derivatives, under PyTorch and JAX.

    Under JAX's transforms and PyTorch's vmap, the factors are padded with zeros to `max_rank`.
    """
    rule, seed = _rule_fields(truncation, absorb), operator.index(seed) % 2**64
    library, dtype, a, start = _gather_with(a, start)
    m, n = a.shape
    room = min(m, n, rule.max_rank or n)
    u, vh = library.empty((m, room), dtype), library.empty((room, n), dtype)
    s = library.empty((room,), REAL[dtype])
    work = factoring_work((), m, n)
    options = algorithm, seed, side_code(start_side), step_count(approximate_steps)
    call = _core.svd_truncated, (a, start), (u, s, vh), rule, options
    (u, s, vh), report, rank = _truncate(library, work, *call, algorithm, derivative)
    if rank is not None and rank < room:
        u, s, vh = map(library.compact, (u[:, :rank], s[:rank], vh[:rank]))
    return ReportedSVD(u, s, vh, report)


def eigh_truncated(
    a: Array,
    UPLO: Literal["L", "U"] = "L",
    *,
    by: By = "value",
    algorithm: str = "auto",
    start: Array | None = None,
    approximate_steps: int = 0,
    derivative: Derivative | None = None,
    **truncation: Unpack[Truncation],
) -> ReportedEigenpairs:
    """The dominant eigenpairs of a Hermitian matrix that the `Truncation` keywords keep.

    Args:
        a: (n, n). For several matrices under one cut, see `ragged_eigh_truncated`.
        UPLO: The triangle that is read, lower or upper.
        by: With "value", a is a density matrix: sigma^2 is the eigenvalue, the values descend, and
            one that is clearly negative raises LinAlgError. With "modulus", sigma is the
            eigenvalue's modulus, the moduli descend, and the values keep their signs.
        algorithm: As for `eigh`; or "subspace", which "auto" takes if few values are kept.
        start: Columns near the wanted eigenvectors, such as the last step's.
        approximate_steps: As in `svd_truncated`.
        derivative: As in `svd_truncated`, which also says when the factors are padded.
    """
    rule = _rule_fields(truncation, by=by)
    library, dtype, a, start = _gather_with(a, start)
    _, n = square_shape(a)
    room = min(n, rule.max_rank or n)
    w, v = library.empty((room,), REAL[dtype]), library.empty((n, room), dtype)
    work = factoring_work((), n, n)
    options = is_upper(UPLO), algorithm, step_count(approximate_steps)
    call = _core.eigh_truncated, (a, start), (w, v), rule, options
    (w, v), report, rank = _truncate(library, work, *call, algorithm, derivative)
    if rank is not None:
        w, v = (first_columns(library, part, rank) for part in (w, v))
    return ReportedEigenpairs(w, v, report)
