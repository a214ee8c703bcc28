"""A truncation's report as a vector of figures, which is how it passes through a framework."""

from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from ketla import _core
from ketla._results import Array, Report
from ketla._traced.kernels import Blank, Traced

FIELDS = [field.name for field in fields(Report)]
_WHOLE = ("rank", "steps", "converged")
_WEIGHT, _NORM = FIELDS.index("discarded_weight"), FIELDS.index("kept_norm")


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


def mirrored(library: Traced, a: Array, upper: bool) -> Array:
    """Returns the Hermitian matrices that have this triangle."""
    xp = library.xp
    triangle = xp.triu(a, 1) if upper else xp.tril(a, -1)
    return triangle + triangle.swapaxes(-1, -2).conj() + xp.tril(xp.triu(a.real))


def absorbed_powers(count: int, absorb: str | None, is_density: bool) -> tuple[float, ...]:
    """Returns the power of sigma in each of an SVD's three factors, or of eigh's two."""
    if count == 2:
        return 2 if is_density else 1, 0
    left, right = {None: (0, 0), "left": (1, 0), "right": (0, 1), "both": (0.5, 0.5)}[absorb]
    return left, 1, right


class Sums(NamedTuple):
    """The sums K of the kept sigma^2 and T of all, which the figures come from: the kept norm is the
    root of K, and the discarded weight is 1 - K / T. A "change" is that of a sum's logarithm.

    Attributes:
        upper: The triangle that eigh reads, or None for an SVD.
    """

    library: Traced
    a: Array
    figures: Array
    upper: bool | None
    is_density: bool

    def _figure(self, figures: Array, place: int) -> Array:
        return self.library.cast(figures[..., place], self.library.dtype_of(self.a.real))

    @property
    def share(self) -> Array:
        return 1 - self._figure(self.figures, _WEIGHT)

    @property
    def norm(self) -> Array:
        return self._figure(self.figures, _NORM)

    def along(self, number: Array, like: Array) -> Array:
        """Returns a number of each matrix with the axes to multiply such an array."""
        return number[(..., *[None] * (like.ndim - number.ndim))]

    def _over_kept_sum(self, a: Array) -> Array:
        norm = self.along(self.library.xp.where(self.norm > 0, self.norm, 1), a)
        return a / norm / norm

    def kept_slopes(self, values: Array) -> Array:
        """Returns the gradient of K's change by the values, before they are renormalised."""
        return self._over_kept_sum(0 * values + 1 if self.is_density else 2 * values)

    def whole_slopes(self) -> Array:
        """Returns the gradient of T's change by a."""
        library, a = self.library, self.a
        if self.is_density:
            slopes = library.xp.zeros_like(a) + library.identity(a.shape[-1], library.dtype_of(a))
        else:
            slopes = 2 * (a if self.upper is None else mirrored(library, a, self.upper))
        return self.along(self.share, a) * self._over_kept_sum(slopes)

    def pull(self, cotangent: Array) -> tuple[Array, Array]:
        """Takes the figures' cotangent to those of the changes of K and T."""
        whole = self._figure(cotangent, _WEIGHT) * self.share
        return self._figure(cotangent, _NORM) * self.norm / 2 - whole, whole

    def push(self, kept: Array, whole: Array) -> Array:
        """Takes the changes of K and T to the figures' tangent."""
        xp = self.library.xp
        changes = {_WEIGHT: self.share * (whole - kept), _NORM: self.norm * kept / 2}
        stacked = xp.stack([changes.get(i, xp.zeros_like(kept)) for i in range(len(FIELDS))], -1)
        return self.library.cast(stacked, blank_figures(self.library).dtype)
