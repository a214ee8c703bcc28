"""Matrix products and contractions."""

import operator
import string
from collections.abc import Callable, Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from ketla import _core
from ketla._calls import Call, run
from ketla._operands import gather
from ketla._outputs import output
from ketla._results import Array

_LETTERS = string.ascii_uppercase + string.ascii_lowercase  # as NumPy numbers them


def _contract(
    operands: Sequence[Array],
    plan: Callable[..., tuple[list[int], int]],
    *labels: Any,
    out: Array | None = None,
) -> Array:
    library, dtype, arrays = gather(*operands)
    with Call(library) as call:
        shape, products = plan(call.context, [a.shape for a in arrays], *labels)
        result = output(library, out, shape, dtype)
        call.run(products, _core.contract, arrays, result)
    return result if shape or out is not None else result[()]


def _term(labels: Sequence[Any]) -> str:
    for label in labels:
        if label is not ... and not 0 <= operator.index(label) < len(_LETTERS):
            raise ValueError(f"label {label} is not from 0 to {len(_LETTERS) - 1}")
    return "".join("..." if label is ... else _LETTERS[label] for label in labels)


def einsum(
    subscripts: Any, /, *operands: Any, out: Array | None = None, optimize: Any = True
) -> Array:
    """Contracts the operands by an equation such as "ab,bc->ac", or by lists as in numpy.einsum.

    The order is always Ketla's own, whatever `optimize` says: the cheapest up to 12 operands, and a
    greedy one beyond. An extent of 1 is broadcast only under "...". Integers become float64.
    `out` is as in `matmul`.
    """
    if not isinstance(subscripts, str):
        given = [subscripts, *operands]
        kept = f"->{_term(given.pop())}" if len(given) % 2 == 1 else ""
        subscripts, operands = ",".join(map(_term, given[1::2])) + kept, tuple(given[::2])
    if "\0" in subscripts:
        raise ValueError("the equation has a null character")
    return _contract(operands, _core.plan_einsum, subscripts, out=out)


def tensordot(a: Array, b: Array, /, axes: Any = 2) -> Array:
    """Sums over the last `axes` axes of a and the first of b, or over a pair of lists of axes."""
    _, _, (a, b) = gather(a, b)
    if hasattr(axes, "__len__"):
        of_a, of_b = axes
    elif operator.index(axes) >= 0:
        of_a, of_b = range(-axes, 0), range(axes)
    else:
        raise ValueError(f"axes is {axes}, and must not be negative")
    of_a, of_b = normalize_axis_tuple(of_a, a.ndim), normalize_axis_tuple(of_b, b.ndim)
    extents = [a.shape[i] for i in of_a], [b.shape[i] for i in of_b]
    if extents[0] != extents[1]:
        raise ValueError(f"the summed axes have extents {extents[0]} in a, but {extents[1]} in b")
    shared = dict(zip(of_b, of_a, strict=True))
    labels = list(range(a.ndim)), [shared.get(i, a.ndim + i) for i in range(b.ndim)]
    kept = [label for label in labels[0] + labels[1] if label not in of_a]
    return _contract((a, b), _core.plan_contraction, labels, kept)


def matmul(x1: Array, x2: Array, /, out: Array | None = None) -> Array:
    """x1 @ x2, for vectors, matrices and stacks, which are broadcast.

    The result is written to `out` if that is given. It must have the result's shape, type and
    library, and must not overlap an operand.
    """
    library, dtype, (a, b) = gather(x1, x2)
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"shapes {tuple(a.shape)} and {tuple(b.shape)} have no matrix product")
    if a.ndim == b.ndim == 2:
        (m, k), n = a.shape, b.shape[1]
        c = output(library, out, (m, n), dtype)
        run(library, m * k * n, _core.gemm, a, b, c)
        return c
    row, col = "i" * (a.ndim > 1), "k" * (b.ndim > 1)
    return einsum(f"...{row}j,...j{col}->...{row}{col}", a, b, out=out)


def multi_dot(arrays: Sequence[Array], *, out: Array | None = None) -> Array:
    """The product of two or more matrices in a cheap order. The first and last may be vectors.

    `out` is as in `matmul`.
    """
    _, _, factors = gather(*arrays)
    count = len(factors)
    if count < 2:
        raise ValueError("a product takes at least two arrays")
    labels = [[i, i + 1] for i in range(count)]
    kept = [0, count]
    for end in (0, -1):
        if factors[end].ndim == 1:
            del labels[end][end], kept[end]
    return _contract(factors, _core.plan_contraction, labels, kept, out=out)
