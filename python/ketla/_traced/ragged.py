"""Ragged batches as steps of PyTorch's autograd. A step takes and gives all blocks side by side."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import torch

from ketla import _core, _ragged
from ketla._calls import run
from ketla._derivative import Choices
from ketla._libraries import library_of
from ketla._operands import factoring_work
from ketla._results import Array, Report
from ketla._traced.autograd import library_for
from ketla._traced.cuts import Cut, linear_part, with_copied_values
from ketla._traced.kernels import OptionFields, bound
from ketla._traced.reports import mirrored
from ketla._traced.steps import Parts, Step


def _lists(parts: Parts, count: int) -> list[list[Array]]:
    return [list(parts[first : first + count]) for first in range(0, len(parts), count)]


def _filled(changes: Parts, likes: Parts) -> list[Array]:
    pairs = zip(changes, likes, strict=True)
    return [torch.zeros_like(like) if it is None else it for it, like in pairs]


def factor(
    kind: str,
    function: Callable[[list[Array]], Iterable[Sequence[Array]]],
    blocks: list[Array],
    choices: Choices,
    rule: _core.Truncation | None = None,
) -> list[list[Array]]:
    """Returns function(blocks), which is a list of blocks for each factor. With a rule, a copy of the
    values follows them."""
    count, work = len(blocks), sum(factoring_work((), *block.shape) for block in blocks)

    def derive(name: str, parts: Parts, are_results_factors: bool) -> Parts:
        library = library_of(parts[0])
        plain = [None if a is None else library.adopt(a).resolve_neg() for a in parts]
        a, *rest = _lists(plain, count)
        factors = rest[: 3 if kind == "svd" else 2]
        pairs = zip(rest[len(factors) :], [a] if are_results_factors else factors, strict=True)
        changes = [
            _filled(*pair) if any(it is not None for it in pair[0]) else None for pair in pairs
        ]
        results = [
            list(map(torch.empty_like, it)) for it in (factors if are_results_factors else [a])
        ]
        known = (a, rule, *factors) if kind in ("svd", "eigh") else factors
        arguments = *known, *changes, *results, bound(OptionFields(choices))
        run(library, work, getattr(_core, f"ragged_{kind}_{name}"), *arguments)
        return list(chain(*results))

    def pushforward(inputs: Parts, outputs: Parts, tangents: Parts) -> Parts:
        step = Step(lambda *parts: derive("pushforward", parts, True))
        return step.run(*inputs, *outputs, *tangents)

    def pullback(inputs: Parts, outputs: Parts, cotangents: Parts, _: Any) -> Parts:
        step = Step(lambda *parts: derive("pullback", parts, False))
        return step.run(*inputs, *outputs, *cotangents)

    step = Step(lambda *a: list(chain(*function(list(a)))), pushforward, pullback, rule is None)
    if rule is not None:
        step = with_copied_values(step, count if kind == "svd" else 0, count)
    return _lists(step.run(*blocks), count)


def truncate(
    kind: str,
    function: Callable[..., Any],
    blocks: list[Array],
    choices: Choices,
    rule: _core.Truncation,
    options: dict[str, Any],
) -> list[Any]:
    """Returns function(blocks, **options), which ends in a report. The rule does not renormalise."""
    how, reports = options.pop("renormalize", None), list[Report]()
    if options["starts"] is not None:
        with torch._C._DisableFuncTorch():
            options["starts"] = [
                torch.func.debug_unwrap(it).detach() if isinstance(it, torch.Tensor) else it
                for it in options["starts"]
            ]

    def factors_of(a: list[Array]) -> Parts:
        *factors, report = function(a, **options)
        reports.append(report)
        return list(factors)

    *factors, values = factor(kind, factors_of, blocks, choices, rule)
    cut = Cut(reports[0], how, options.get("absorb"), options.get("by") == "value")
    weights = options["weights"] or [1] * len(blocks)

    def slopes_of(a: Array) -> Array:
        if cut.is_density:
            return torch.diag(cut.slopes(a.diagonal()))
        upper = dict(choices).get("upper")
        return cut.slopes(a if upper is None else mirrored(library_for([a]), a, bool(upper)))

    def slopes(*a: Array) -> Parts:
        return [weight * slopes_of(block) for weight, block in zip(weights, a, strict=True)]

    kept = sum(weight * cut.kept_share(it) for weight, it in zip(weights, values, strict=True))
    report = cut.followed_report(kept, linear_part(slopes, blocks))
    return [*cut.renormalized(report, factors), report]


def multiply(a: Sequence[Array], b: Sequence[Array], targets: list[int]) -> list[Array]:
    count = len(a)

    def function(*blocks: Array) -> Parts:
        return _ragged.ragged_matmul(blocks[:count], blocks[count:], targets)

    def pushforward(inputs: Parts, _: Parts, tangents: Parts) -> Parts:
        (a, b), (da, db) = _lists(inputs, count), _lists(_filled(tangents, inputs), count)
        return _ragged.ragged_matmul(da + a, b + db, 2 * targets)

    def pullback(inputs: Parts, outputs: Parts, cotangents: Parts, needed: Sequence[bool]) -> Parts:
        results = _filled(cotangents, outputs)
        c, (a, b) = [results[i] for i in targets], _lists([it.mH for it in inputs], count)
        pairs = [
            pair
            for pair, is_needed in zip(zip(c + a, b + c, strict=True), needed, strict=True)
            if is_needed
        ]
        found = iter(_ragged.ragged_matmul(*zip(*pairs, strict=True)))
        return [next(found) if is_needed else None for is_needed in needed]

    return Step(function, pushforward, pullback).run(*a, *b)
