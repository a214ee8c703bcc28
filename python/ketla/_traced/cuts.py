"""The report and the renormalisation of one cut across blocks, as PyTorch follows them.

The blocks are cut without renormalising. All else follows from the kept and the whole sum of the
squared values, or of a density matrix's eigenvalues.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import torch

from ketla._block_tensor import BlockTensor
from ketla._errors import NoDerivativeError
from ketla._results import Array, Report
from ketla._traced.reports import absorbed_powers
from ketla._traced.steps import Parts, Step


def _entries(part: Any) -> Array:
    return part.values if isinstance(part, BlockTensor) else part


def linear_part(gradient: Callable[..., Parts], operands: Parts) -> Array:
    """Returns a zero that has this gradient by the operands, which is worked out only on demand."""

    def push(inputs: Parts, _: Parts, tangents: Parts) -> Parts:
        pairs = zip(Step(gradient).run(*inputs), tangents, strict=True)
        terms = (_entries(g).conj() * _entries(d) for g, d in pairs if d is not None)
        return [sum(term.real.sum(dtype=torch.float64) for term in terms)]

    def pull(inputs: Parts, _: Parts, cotangents: Parts, __: Any) -> Parts:
        return [part * cotangents[0] for part in Step(gradient).run(*inputs)]

    def zero(first: Any, *_: Any) -> Parts:
        return [_entries(first).new_zeros((), dtype=torch.float64)]

    return Step(zero, push, pull).run(*operands)[0]


def with_copied_values(step: Step, first: int, count: int) -> Step:
    """Returns a factorisation's step, with a copy of its values after its results. The report is made
    from that copy, which is pulled back apart: else a loss that has the report and a factor would seem
    to have the values too, and be refused at a multiplet."""

    def copied(parts: Parts) -> Parts:
        return [*parts, *(it.clone() for it in parts[first : first + count])]

    def push(inputs: Parts, outputs: Parts, tangents: Parts) -> Parts:
        return copied(step.pushforward(inputs, outputs[:-count], tangents))

    def pull(inputs: Parts, outputs: Parts, cotangents: Parts, needed: Sequence[bool]) -> Parts:
        own = cotangents[:-count]
        of_copy: list[Any] = [None] * len(own)
        of_copy[first : first + count] = cotangents[-count:]
        terms = [
            step.pullback(inputs, outputs[:-count], given, needed)
            for given in (own, of_copy)
            if any(it is not None for it in given)
        ]
        return [reduce(add, parts) for parts in zip(*terms, strict=True)]

    return Step(lambda *inputs: copied(step.function(*inputs)), push, pull, step.is_static)


class Cut(NamedTuple):
    """A cut that has been made, with the renormalisation that is still to come."""

    report: Report
    renormalize: str | None
    absorb: str | None
    is_density: bool

    def _over_kept_sum(self, a: Array) -> Array:
        norm = self.report.kept_norm or 1
        return a / norm / norm

    def kept_share(self, values: Array) -> Array:
        """Returns what these kept values add to the kept sum, relative to that."""
        values, norm = values.to(torch.float64), self.report.kept_norm or 1
        return (self._over_kept_sum(values) if self.is_density else (values / norm) ** 2).sum()

    def slopes(self, a: Array) -> Array:
        """Returns the gradient of the whole sum's logarithm by these values or entries."""
        slopes = torch.ones_like(a) if self.is_density else 2 * a
        return (1 - self.report.discarded_weight) * self._over_kept_sum(slopes)

    def followed_report(self, kept: Array, whole: Array) -> Report:
        """Takes the relative changes of the two sums, up to constants."""
        kept, weight = kept - kept.detach(), self.report.discarded_weight
        figures: dict[str, Any] = {
            "discarded_weight": weight + (1 - weight) * (whole - kept),
            "kept_norm": self.report.kept_norm * (1 + kept) ** 0.5,
        }
        return replace(self.report, **figures)

    def renormalized(self, followed: Report, factors: Parts) -> list[Any]:
        """Takes u, s and vh, or the eigenvalues and their vectors. Each may be a list of blocks."""
        if self.renormalize is None:
            return list(factors)
        if self.report.kept_norm == 0:
            raise NoDerivativeError(
                "renormalising has no derivative where all kept values are zero"
            )
        is_unit = self.renormalize == "unit"
        divisor = followed.kept_norm if is_unit else (1 - followed.discarded_weight) ** 0.5

        def divided(part: Any, power: float) -> Any:
            if isinstance(part, list):
                return [divided(block, power) for block in part]
            return part / divisor**power if power else part

        powers = absorbed_powers(len(factors), self.absorb, self.is_density)
        return list(map(divided, factors, powers))
