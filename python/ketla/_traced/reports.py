"""A truncation's report as a vector of figures, which is how it passes through a framework."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from ketla import _core
from ketla._results import Array, Report
from ketla._traced.kernels import Blank, Traced

FIELDS = [field.name for field in fields(Report)]
_WHOLE = ("rank", "steps", "converged")
_WEIGHT, _NORM = FIELDS.index("discarded_weight"), FIELDS.index("kept_norm")
_ABSORB_NONE, _BY_VALUE = 0, 0


def blank_figures(library: Traced) -> Blank:
    return library.empty((len(FIELDS),), library.settle(np.dtype(np.float64)))


def report_of_arrays(library: Traced, figures: Array, algorithm: str) -> Report:
    values: dict[str, Any] = {name: figures[i] for i, name in enumerate(FIELDS)}
    values |= {name: library.to_integers(values[name]) for name in _WHOLE}
    values |= {"algorithm": algorithm, "fell_back": values["fell_back"] != 0}
    return Report(**values)


def read_figures(library: Traced, figures: Array, algorithm: str) -> tuple[Report, int | None]:
    """Returns the report, and the rank if that is a number."""
    numbers = library.numbers_of(figures)
    if numbers is None:
        return report_of_arrays(library, figures, algorithm), None
    values: dict[str, Any] = dict(zip(FIELDS, numbers, strict=True))
    values |= {name: int(values[name]) for name in _WHOLE}
    values["algorithm"] = _core.algorithm_name(int(values["algorithm"]))
    values["fell_back"] = bool(values["fell_back"])
    values |= {"discarded_weight": figures[_WEIGHT], "kept_norm": figures[_NORM]}
    return Report(**values), values["rank"]


def _adjoint(a: Array) -> Array:
    return a.swapaxes(-1, -2).conj()


def _product(library: Traced, a: Array, b: Array) -> Array:
    stack = tuple(range(a.ndim - 2))
    return library.contract_pair(a, b, ((*stack, -1, -2), (*stack, -2, -3), (*stack, -1, -3)))


def _divided(library: Traced, a: Array, divisors: Array) -> Array:
    """Divides each matrix. A divisor is zero only for a zero matrix, which stays as it is."""
    return a / library.xp.where(divisors > 0, divisors, 1)[..., None, None]


def _unit(library: Traced, a: Array) -> Array:
    a = _divided(library, a, library.xp.amax(abs(a), (-2, -1)))
    return _divided(library, a, (abs(a) ** 2).sum((-2, -1)) ** 0.5)


def _gradients(library: Traced, name: str, arguments: Sequence[Any]) -> tuple[Array, Array]:
    """Returns the gradients by a of the discarded weight w, and of the kept norm k.

    With K the kept part of a, they are 2 ((1 - w) a - K) / |a|^2 and K / k, where k = |K| and
    |a|^2 = k^2 / (1 - w). For a cut by value, k^2 is the trace of K. They are then
    ((1 - w) I - P) / tr(a) and P / 2k, with the projector P onto the kept vectors."""
    xp = library.xp
    if name == "svd_truncated":
        a, _, u, s, vh, figures, rule = arguments[:7]
        kept = _product(library, u * s[..., None, :] if rule.absorb == _ABSORB_NONE else u, vh)
    else:
        a, _, w, v, figures, rule, upper = arguments[:7]
        by_value = rule.by == _BY_VALUE
        kept = _product(library, v if by_value else v * w[..., None, :], _adjoint(v))
        triangle = xp.triu(a, 1) if upper else xp.tril(a, -1)
        a = triangle + _adjoint(triangle) + xp.tril(xp.triu(a.real))
    figures = library.cast(figures, library.dtype_of(a.real))
    share, norm = 1 - figures[..., _WEIGHT, None, None], figures[..., _NORM]
    if name == "eigh_truncated" and by_value:
        excess = share * library.identity(a.shape[-1], library.dtype_of(a)) - kept
        return _divided(library, share * excess, norm**2), _divided(library, kept, 2 * norm)
    direction = _unit(library, kept)
    excess = share * _divided(library, a, norm) - direction
    return _divided(library, 2 * share * excess, norm), direction


def pull_figures(library: Traced, name: str, arguments: Sequence[Any], cotangent: Array) -> Array:
    by_weight, by_norm = _gradients(library, name, arguments)
    factors = library.cast(cotangent, library.dtype_of(by_norm))[..., None, None]
    return factors[..., _WEIGHT, :, :] * by_weight + factors[..., _NORM, :, :] * by_norm


def push_figures(library: Traced, name: str, arguments: Sequence[Any], tangent: Array) -> Array:
    gradients = _gradients(library, name, arguments)
    weight, norm = ((it.conj() * tangent).real.sum((-2, -1)) for it in gradients)
    changes, zero = {_WEIGHT: weight, _NORM: norm}, library.xp.zeros_like(norm)
    stacked = library.xp.stack([changes.get(i, zero) for i in range(len(FIELDS))], -1)
    return library.cast(stacked, blank_figures(library).dtype)
