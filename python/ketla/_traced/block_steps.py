"""The contractions and factorisations of block tensors, as steps of PyTorch's autograd."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import count
from operator import add
from typing import Any

import torch

from ketla import _core
from ketla._block_splits import Rows, sides
from ketla._block_tensor import BlockTensor
from ketla._derivative import Derivative, read_derivative
from ketla._networks import Labels, Network
from ketla._operands import COMPLEX, is_upper
from ketla._results import (
    EighResult,
    LQResult,
    QRResult,
    Report,
    ReportedEigenpairs,
    ReportedSVD,
    SVDResult,
)
from ketla._traced import blocks
from ketla._traced.blocks import on_torch, sample_of
from ketla._traced.contractions import labels_of_equation
from ketla._traced.cuts import Cut, linear_part, with_copied_values
from ketla._traced.kernels import OptionFields, bound
from ketla._traced.steps import Parts, Step
from ketla._tracing import check_untraced
from ketla._truncation import Truncation, make_rule

_RESULTS: dict[str, Callable[..., Any]] = {
    "eigh": EighResult,
    "eigh_truncated": ReportedEigenpairs,
    "lq": LQResult,
    "qr": QRResult,
    "svd": SVDResult,
    "svd_truncated": ReportedSVD,
}


def _is_odd(a: BlockTensor) -> bool:
    return sum(a.total[i] for i in a.symmetry.fermionic) % 2 == 1


def _twisted(a: BlockTensor) -> BlockTensor:
    """The plain sum of conj(x) y is the contraction of conj(x) with this of y."""
    outgoing = [axis for axis, leg in enumerate(a.legs) if leg.direction == "out"]
    return a.twist(outgoing) if outgoing and a.symmetry.fermionic else a


def _push_contraction(network: Network, inputs: Parts, _: Parts, tangents: Parts) -> Parts:
    terms = [
        contract(inputs[0], network, [*inputs[:i], tangent, *inputs[i + 1 :]])
        for i, tangent in enumerate(tangents)
        if tangent is not None
    ]
    return [reduce(add, terms) if terms else None]


def _pull_contraction(
    network: Network, inputs: Parts, _: Parts, cotangents: Parts, needed: Sequence[bool]
) -> Parts:
    """The loss changes by the closed network of the conjugate cotangent and the operands. An operand's
    cotangent is the conjugate of that network without it, once it has been moved to the end."""
    terms, kept = network.terms, network.kept
    if network.equation is not None:
        terms, kept = labels_of_equation(network.equation, [(2,) * a.ndim for a in inputs])
    (cotangent,) = cotangents
    closing = [(_twisted(cotangent).conj(), kept)] if kept else []

    def pull(i: int) -> Any:
        a, labels = inputs[i], list(terms[i])
        others = closing + [
            pair for j, pair in enumerate(zip(inputs, terms, strict=True)) if j != i
        ]
        spare = count(1 + max(map(max, terms)))
        for axis, label in enumerate(labels):
            if label in labels[axis + 1 :]:  # a trace, which an identity opens
                labels[axis] = next(spare)
                with torch._C._DisableFuncTorch():
                    identity = BlockTensor.identity([a.legs[axis]], dtype=a.dtype)
                others.append((identity, (label, labels[axis])))
        tensors: Parts = [pair[0] for pair in others]
        opened: Labels = tuple(labels)
        tensors = on_torch(tensors, a.values)
        rest = contract(a, Network(None, tuple(pair[1] for pair in others), opened), tensors)
        result = _twisted(rest.conj())
        if result.total != a.total:  # The network is closed, and is zero by its total charge.
            return None
        sign = (-1) ** (_is_odd(a) * sum(map(_is_odd, inputs[i + 1 :])))
        return result * (sign if kept else sign * cotangent)

    return [pull(i) if is_needed else None for i, is_needed in enumerate(needed)]


def contract(_: BlockTensor, network: Network, operands: Parts) -> Any:
    def function(*tensors: BlockTensor) -> Parts:
        result = tensors[0]._contract(network, tensors)
        if isinstance(result, BlockTensor):
            return [result]
        dtype = reduce(torch.promote_types, [it.values.dtype for it in tensors])
        return [tensors[0].values.new_tensor(result, dtype=dtype)]

    rules = partial(_push_contraction, network), partial(_pull_contraction, network)
    return Step(function, *rules).run(*on_torch(operands, sample_of(operands)))[0]


def _derive(name: str, a: BlockTensor, *arguments: Any) -> list[BlockTensor]:
    """Calls a derivative of the binding, which returns one or two block tensors."""
    given = [it._blocks if isinstance(it, BlockTensor) else it for it in arguments]
    made = a._compute(getattr(_core, f"block_{name}"), *given)
    return [a._factor(it) for it in (made if type(made) is tuple else [made])]


def _factored(
    name: str, a: BlockTensor, function: Callable[..., Parts], before: Parts, after: Parts
) -> list[Any]:
    """Returns function(a). Its derivatives take a, `before`, the factors if they are a split's, the
    tangent or the cotangents, and `after`. A copy of the values follows a truncation's factors."""
    kind, takes_factors = name.removesuffix("_truncated"), name in _RESULTS

    def pullback(inputs: Parts, outputs: Parts, cotangents: Parts, _: Any) -> Parts:
        step = Step(lambda a, *rest: _derive(f"{kind}_pullback", a, *before, *rest, *after))
        return step.run(inputs[0], *(outputs if takes_factors else ()), *cotangents)

    def pushforward(inputs: Parts, outputs: Parts, tangents: Parts) -> Parts:
        def push(a: BlockTensor, da: BlockTensor, *factors: Any) -> Parts:
            values = [torch.empty_like(it) for it in factors if isinstance(it, torch.Tensor)]
            known = factors if takes_factors else ()
            made = iter(_derive(f"{kind}_pushforward", a, *before, *known, da, *values, *after))
            return [next(made) if isinstance(it, BlockTensor) else values[0] for it in factors]

        return Step(push).run(inputs[0], tangents[0], *outputs)

    step = Step(function, pushforward, pullback, kind == name)
    if kind != name:
        step = with_copied_values(step, 1 if kind == "svd" else 0, 1)
    return step.run(*on_torch([a], sample_of([a])))


def _options(*choices: tuple[str, float]) -> Any:
    return bound(OptionFields(choices))


def _split(name: str, a: BlockTensor, rows: Rows = None, **keywords: Any) -> Any:
    kind, reports = name.removesuffix("_truncated"), list[Report]()
    if keywords.get("diagonal"):
        raise TypeError("Ketla has no gradients with diagonal=True: give the values to `scale`")
    check_untraced([value for keyword, value in keywords.items() if keyword != "start"])
    how = keywords.pop("renormalize", None) if kind != name else None
    make_rule({"renormalize": how})
    rows, start = sides(a.ndim, rows)[0], keywords.get("start")
    (a,) = on_torch([a], sample_of([a, start]))
    if isinstance(start, blocks.FollowedTensor):
        with torch._C._DisableFuncTorch():
            keywords["start"] = start.with_values(torch.func.debug_unwrap(start.values).detach())

    def function(a: BlockTensor) -> Parts:
        factors = list(getattr(a, name)(rows, **keywords))
        if kind != name:
            reports.append(factors.pop())
        return factors

    before: list[Any] = list(sides(a.ndim, rows))
    if kind in ("svd", "eigh"):
        rule: Any = {k: v for k, v in keywords.items() if k in Truncation.__optional_keys__}
        absorb, by = keywords.get("absorb"), keywords.get("by", "value")
        before.append(make_rule(rule, absorb, by) if kind != name else None)
    upper = "upper", is_upper(keywords.get("UPLO", "L"))
    choices: Any = keywords.get("derivative") or {}
    options = _options(upper, *read_derivative(choices))
    factors = _factored(name, a, function, before, [options])
    if kind == name:
        return _RESULTS[name](*factors)
    cut = Cut(reports[0], how, absorb, is_density=kind == "eigh" and by == "value")
    values = factors.pop()

    def slopes(a: BlockTensor) -> Parts:
        if kind == "svd":
            return [a.with_values(cut.slopes(a.values))]
        w, v = a.eigh(rows, UPLO=keywords.get("UPLO", "L"))
        arguments = *sides(a.ndim, rows), None, w, v, cut.slopes(w), None, _options(upper)
        return _derive("eigh_pullback", a, *arguments)

    report = cut.followed_report(cut.kept_share(values), linear_part(slopes, [a]))
    return _RESULTS[name](*cut.renormalized(report, factors), report)


def polar(
    a: BlockTensor, rows: Rows = None, *, derivative: Derivative | None = None
) -> tuple[Any, ...]:
    rows, columns = sides(a.ndim, rows)
    options = _options(*read_derivative(derivative or {}))
    return tuple(_factored("polar", a, lambda a: a.polar(rows), [columns], [options]))


def expm(a: BlockTensor, t: complex = 1, *, rows: Rows = None) -> Any:
    check_untraced([t])
    t, (rows, columns) = complex(t), sides(a.ndim, rows)
    a = a.astype(COMPLEX[a.dtype]) if t.imag else a
    order = *sorted(rows), *columns
    return _factored("expm", a, lambda a: [a.expm(t, rows=rows)], [t, order], [])[0]


METHODS: dict[str, Callable[..., Any]] = {
    **blocks.METHODS,
    **{name: partial(_split, name) for name in _RESULTS},
    "_contract": contract,
    "expm": expm,
    "polar": polar,
}
