"""Reads a contraction from einsum's or ncon's arguments, for dense and block tensors alike."""

import operator
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Literal, NamedTuple, TypeAlias

Labels: TypeAlias = tuple[int, ...]
NconOrder: TypeAlias = Iterable[int] | Literal["auto"] | None

_LETTERS = string.ascii_uppercase + string.ascii_lowercase  # as NumPy numbers them
_LARGEST_LABEL = 2**31 - 1
_CACHED_NETWORKS = 512


class Network(NamedTuple):
    """A contraction, by its equation or else by the labels of its operands and its result.

    The order is empty for Ketla's own. Otherwise it lists the steps' pairs, in which the operands
    count from 0 and the steps' results after them."""

    equation: str | None = None
    terms: tuple[Labels, ...] = ()
    kept: Labels = ()
    order: Labels = ()


@lru_cache(_CACHED_NETWORKS)
def _kept_letters(equation: str) -> int:
    inputs, arrow, output = equation.partition("->")
    kept = output if arrow else [letter for letter in inputs if inputs.count(letter) == 1]
    return sum(map(str.isalpha, kept))


def result_modes(network: Network, operands: Iterable[Any]) -> int:
    """Returns how many modes the result has, if the network is sound."""
    equation = network.equation
    if equation is None:
        return len(network.kept)
    if "..." not in equation.rpartition("->")[2]:
        return _kept_letters(equation)
    terms = zip(equation.partition("->")[0].split(","), operands, strict=False)
    spans = [a.ndim - sum(map(str.isalpha, term)) for term, a in terms if "..." in term]
    return _kept_letters(equation) + max([0, *spans])


def _integers(labels: Iterable[Any]) -> Labels:
    return tuple(map(operator.index, labels))


def _labelled(terms: tuple[Labels, ...], kept: Labels | None) -> Network:
    """Without `kept`, the result has the labels that come once, ascending."""
    counts = Counter(chain(*terms))
    if kept is None:
        kept = tuple(sorted(label for label, count in counts.items() if count == 1))
    for label in chain(counts, kept):
        if abs(label) > _LARGEST_LABEL:
            raise ValueError(f"label {label} is not below 2**31 in size")
    return Network(None, terms, kept)


@lru_cache(_CACHED_NETWORKS)
def _of_equation(equation: str) -> Network:
    if "\0" in equation:
        raise ValueError("the equation has a null character")
    if equation.isascii() or "." in equation:
        return Network(equation)
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = tuple(tuple(map(ord, term)) for term in inputs.split(","))
    return _labelled(terms, tuple(map(ord, output)) if arrow else None)


def _spelled(labels: Sequence[Any]) -> str:
    for label in labels:
        if label is not ... and not 0 <= operator.index(label) < len(_LETTERS):
            raise ValueError(f"label {label} is not from 0 to {len(_LETTERS) - 1}, as ... needs")
    return "".join("..." if label is ... else _LETTERS[label] for label in labels)


def _of_lists(terms: Sequence[Sequence[Any]], output: Sequence[Any] | None) -> Network:
    if any(label is ... for label in chain(*terms, () if output is None else output)):
        arrow = "" if output is None else f"->{_spelled(output)}"
        return Network(",".join(map(_spelled, terms)) + arrow)
    numbers = tuple(map(_integers, terms))
    for label in chain(*numbers):
        if label < 0:
            raise ValueError(f"label {label} is negative, which only ncon's labels may be")
    return _labelled(numbers, None if output is None else _integers(output))


def _order_of_path(path: Iterable[Iterable[int]], count: int) -> Labels:
    """A step of a path names places in the list of the tensors left, and its result goes last."""
    left, order = list(range(count)), list[int]()
    for step in map(_integers, path):
        if not step or len(set(step)) < len(step) or not 0 <= min(step) <= max(step) < len(left):
            raise ValueError(f"the path has the step {step}, where {len(left)} tensors are left")
        result, *others = (left[place] for place in step)
        for other in others:
            order += result, other
            result = count + len(order) // 2 - 1
        left = [tensor for place, tensor in enumerate(left) if place not in step] + [result]
    if len(left) > 1:
        raise ValueError(f"the path leaves {len(left)} tensors, and must contract them all")
    return tuple(order)


def path_of(order: Sequence[int]) -> list[tuple[int, ...]]:
    """The reverse of _order_of_path."""
    count = len(order) // 2 + 1
    left, path = list(range(count)), []
    for result, pair in enumerate(zip(order[::2], order[1::2], strict=True), count):
        path.append(tuple(map(left.index, pair)))
        left = [tensor for tensor in left if tensor not in pair] + [result]
    return path


def read_einsum(
    subscripts: Any, operands: Sequence[Any], optimize: Any
) -> tuple[Network, Sequence[Any]]:
    """Returns the network and its operands."""
    if isinstance(subscripts, str):
        network = _of_equation(subscripts)
    else:
        given = [subscripts, *operands]
        output = given.pop() if len(given) % 2 == 1 else None
        network, operands = _of_lists(given[1::2], output), given[::2]
    # A pair of a name and a size is NumPy's request for a search of its own.
    if isinstance(optimize, (list, tuple)) and optimize:
        first, *steps = optimize
        if not isinstance(first, str) or first == "einsum_path":
            path = steps if isinstance(first, str) else optimize
            network = network._replace(order=_order_of_path(path, len(operands)))
    return network, operands


def _order_of_labels(terms: tuple[Labels, ...], sequence: Labels) -> Labels:
    """Joins the two tensors that hold each label in turn, and then the disconnected parts."""
    holders: dict[int, list[int]] = {label: [] for label in sequence}
    for number, term in enumerate(terms):
        for label in term:
            holders.get(label, []).append(number)
    joined_into: dict[int, int] = {}
    order: list[int] = []

    def latest(number: int) -> int:
        while number in joined_into:
            number = joined_into[number]
        return number

    for pair in chain(holders.values(), ([0, number] for number in range(1, len(terms)))):
        first, second = map(latest, pair)
        if first != second:
            joined_into[first] = joined_into[second] = len(terms) + len(order) // 2
            order += first, second
    return tuple(order)


@lru_cache(_CACHED_NETWORKS)
def _of_ncon(terms: tuple[Labels, ...], order: Labels | Literal["auto"] | None) -> Network:
    counts = Counter(chain(*terms))
    for label, count in counts.items():
        if label == 0 or count != (2 if label > 0 else 1):
            raise ValueError(
                f"label {label} is on {count} leg{'s' * (count > 1)}, but a label must be positive "
                "and on two legs, or negative and on one"
            )
    summed = tuple(sorted(label for label in counts if label > 0))
    network = _labelled(terms, tuple(sorted(counts.keys() - summed, reverse=True)))
    if order == "auto":
        return network
    if order is not None and tuple(sorted(order)) != summed:
        raise ValueError(f"order is {list(order)}, and must have each of {list(summed)} once")
    return network._replace(order=_order_of_labels(terms, order or summed))


def read_ncon(labels: Iterable[Iterable[int]], order: NconOrder) -> Network:
    terms = tuple(map(_integers, labels))
    if not isinstance(order, str):
        return _of_ncon(terms, None if order is None else _integers(order))
    if order != "auto":
        raise ValueError(f"order is {order!r}, and must be a list of labels, None or 'auto'")
    return _of_ncon(terms, "auto")
