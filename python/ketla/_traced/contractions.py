"""Contracts a network two operands at a time, so that a framework keeps the intermediates and a
gradient costs twice the contraction, however many operands there are."""

import string
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, count
from typing import TypeAlias

from ketla import _core
from ketla._calls import Call
from ketla._libraries import NUMPY
from ketla._networks import Labels, Network
from ketla._results import Array
from ketla._traced.kernels import Traced

_Shapes: TypeAlias = tuple[tuple[int, ...], ...]

_CACHED_NETWORKS = 512


def labels_of_equation(
    equation: str, shapes: Sequence[tuple[int, ...]]
) -> tuple[tuple[Labels, ...], Labels]:
    """Takes a sound equation. The modes under "..." get negative labels, but an extent of 1 that is
    broadcast gets a label of its own."""
    inputs, arrow, output = equation.replace(" ", "").replace("...", ".").partition("->")
    texts = inputs.split(",")
    if not arrow:
        output = "." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    spans = [
        shape[text.find(".") :][: len(shape) - len(text) + 1] if "." in text else ()
        for text, shape in zip(texts, shapes, strict=True)
    ]
    wide = {i - len(span) for span in spans for i, extent in enumerate(span) if extent != 1}
    spare = count(ord("z") + 1)

    def spelled(text: str, under: Sequence[int]) -> Labels:
        return tuple(chain(*(under if letter == "." else [ord(letter)] for letter in text)))

    def under(span: tuple[int, ...]) -> list[int]:
        return [next(spare) if span[i] == 1 and i in wide else i for i in range(-len(span), 0)]

    terms = tuple(spelled(text, under(span)) for text, span in zip(texts, spans, strict=True))
    return terms, spelled(output, range(-max(map(len, spans)), 0))


@lru_cache(_CACHED_NETWORKS)
def _planned(network: Network, shapes: _Shapes) -> Network:
    """Has the library check the network and choose its order. Returns it by its labels."""
    with Call(NUMPY) as call:
        _core.plan_contraction(call.context, shapes, network)
        order = tuple(_core.contraction_order(call.context, len(shapes)))
        call.context.drop_plans()
    if network.equation is None:
        return network._replace(order=order)
    return Network(None, *labels_of_equation(network.equation, shapes), order)


def _reduced(library: Traced, a: Array, labels: Labels, kept: Labels) -> Array:
    """Takes one operand's diagonals, sums and permutation, which are the framework's own."""
    if labels == kept:
        return a
    letters = dict(zip(dict.fromkeys(labels), string.ascii_letters, strict=False))
    sides = ("".join(letters[label] for label in side) for side in (labels, kept))
    return library.xp.einsum("->".join(sides), a)


def _among(labels: Labels, wanted: set[int]) -> Labels:
    return tuple(label for label in dict.fromkeys(labels) if label in wanted)


def contract_in_pairs(library: Traced, network: Network, operands: Sequence[Array]) -> Array:
    _, terms, kept, order = _planned(network, tuple(tuple(map(int, a.shape)) for a in operands))
    if not order:
        return library.compact(_reduced(library, operands[0], terms[0], kept))
    left = dict(enumerate(zip(operands, terms, strict=True)))
    for number, pair in enumerate(zip(order[::2], order[1::2], strict=True), len(operands)):
        (a, of_a), (b, of_b) = map(left.pop, pair)
        needed = {*kept, *chain(*(labels for _, labels in left.values()))}
        first, second = _among(of_a, needed | {*of_b}), _among(of_b, needed | {*of_a})
        of_c = _among(first + second, needed) if left else kept
        a, b = _reduced(library, a, of_a, first), _reduced(library, b, of_b, second)
        left[number] = c, _ = library.contract_pair(a, b, (first, second, of_c)), of_c
    return c
