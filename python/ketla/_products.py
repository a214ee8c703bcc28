"""Matrix products and contractions."""

import operator
from collections.abc import Iterable, Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from ketla import _core
from ketla._block_storage import StoredBlocks
from ketla._calls import Call, run
from ketla._networks import NconOrder, Network, read_einsum, read_ncon
from ketla._operands import gather
from ketla._outputs import output
from ketla._results import Array
from ketla._traced.contractions import contract_in_pairs
from ketla._traced.kernels import Traced


def _contract(network: Network, operands: Sequence[Array], out: Array | None = None) -> Array:
    for operand in operands:
        if isinstance(operand, StoredBlocks):
            if out is not None:
                raise TypeError("a contraction of block tensors takes no out")
            return operand._contract(network, operands)
    library, dtype, arrays = gather(*operands, traceable=True)
    if isinstance(library, Traced):
        if out is not None:
            raise TypeError("a contraction that is differentiated or traced takes no out")
        return contract_in_pairs(library, network, arrays)
    with Call(library) as call:
        shape, products = _core.plan_contraction(call.context, [a.shape for a in arrays], network)
        result = output(library, out, shape, dtype)
        call.run(products, _core.contract, arrays, result)
    return result if shape or out is not None else result[()]


def _with_shapes(operands: Sequence[Array]) -> Sequence[Array]:
    """Returns block tensors as they are, and anything else as arrays."""
    has_blocks = any(isinstance(operand, StoredBlocks) for operand in operands)
    return operands if has_blocks else gather(*operands, traceable=True)[2]


def einsum(
    subscripts: Any, /, *operands: Any, out: Array | None = None, optimize: Any = True
) -> Array:
    """Contracts arrays or block tensors by an equation such as "ab,bc->ac", or by lists of integers
    as in numpy.einsum, which may have any number of labels.

    If `optimize` is a path as from numpy.einsum_path, that is the order. Otherwise the order is
    Ketla's own: the cheapest up to 12 operands, and a greedy one beyond. An extent of 1 is
    broadcast only under "...". Integers become float64. `out` is as in `matmul`.
    """
    return _contract(*read_einsum(subscripts, operands, optimize), out)


def ncon(
    tensors: Iterable[Array], labels: Iterable[Iterable[int]], order: NconOrder = None
) -> Array:
    """Contracts arrays or block tensors: `ncon([a, b], [[-1, 1], [1, -2]])` is a @ b.

    Args:
        labels: A list for each tensor. A positive label joins two legs, and the result has the
            legs -1, -2 and so on.
        order: The positive labels in the order of their contraction, by default ascending; or
            "auto" for the order that `einsum` would choose.
    """
    return _contract(read_ncon(labels, order), list(tensors))


def tensordot(a: Array, b: Array, /, axes: Any = 2) -> Array:
    """Sums over the last `axes` axes of a and the first of b, or over a pair of lists of axes."""
    a, b = _with_shapes((a, b))
    if hasattr(axes, "__len__"):
        of_a, of_b = axes
    elif operator.index(axes) >= 0:
        of_a, of_b = range(-axes, 0), range(axes)
    else:
        raise ValueError(f"axes is {axes}, and must not be negative")
    of_a, of_b = normalize_axis_tuple(of_a, a.ndim), normalize_axis_tuple(of_b, b.ndim)
    shapes = a.shape, b.shape
    extents = [shapes[0][i] for i in of_a], [shapes[1][i] for i in of_b]
    if extents[0] != extents[1]:
        raise ValueError(f"the summed axes have extents {extents[0]} in a, but {extents[1]} in b")
    shared = dict(zip(of_b, of_a, strict=True))
    labels = tuple(range(a.ndim)), tuple(shared.get(i, a.ndim + i) for i in range(b.ndim))
    kept = tuple(label for label in labels[0] + labels[1] if label not in of_a)
    return _contract(Network(None, labels, kept), (a, b))


def matmul(x1: Array, x2: Array, /, out: Array | None = None) -> Array:
    """x1 @ x2, for vectors, matrices and stacks, which are broadcast.

    The result is written to `out` if that is given. It must have the result's shape, type and
    library, and must not overlap an operand.
    """
    library, dtype, (a, b) = gather(x1, x2, traceable=True)
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[max(b.ndim - 2, 0)]:
        raise ValueError(f"shapes {tuple(a.shape)} and {tuple(b.shape)} have no matrix product")
    if a.ndim == b.ndim == 2 and not library.is_traced:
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
    factors = _with_shapes(list(arrays))
    count = len(factors)
    if count < 2:
        raise ValueError("a product takes at least two arrays")
    labels = [[i, i + 1] for i in range(count)]
    kept = [0, count]
    for end in (0, -1):
        if factors[end].ndim == 1:
            del labels[end][end], kept[end]
    return _contract(Network(None, tuple(map(tuple, labels)), tuple(kept)), factors, out)
