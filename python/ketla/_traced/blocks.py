"""Block tensors whose values PyTorch is following, and the operations that only move their entries.

Such an operation runs once on a tensor that holds the numbers of its own entries. The result tells
where each entry goes, and with which sign, and PyTorch's own indexing then moves the values.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from math import inf
from typing import Any, Self

import numpy as np
import torch

from ketla import _core
from ketla._block_storage import StoredBlocks
from ketla._block_tensor import BlockTensor, is_number
from ketla._legs import Integers, Leg
from ketla._libraries import library_of, working_type
from ketla._operands import COMPLEX, gather
from ketla._results import Array
from ketla._traced.autograd import library_for
from ketla._tracing import check_untraced, keep_compiler_out

_LAYOUT = StoredBlocks.__dict__["_blocks"]


class FollowedTensor(BlockTensor):
    """Holds a layout beside PyTorch's vector. Whatever asks for its `_blocks` is about to read the
    vector's memory, and is refused unless PyTorch has stopped following."""

    __slots__ = ()

    @property
    def _blocks(self) -> _core.Blocks:  # type: ignore[override]
        check_untraced([self._array])
        return layout_of(self).with_values(self._array)._blocks

    @classmethod
    def _of(cls, *parts: Any) -> Any:
        return BlockTensor._of(*parts)

    def _read_structure(self) -> tuple[tuple[Leg, ...], tuple[int, ...]]:
        self._structure = self._structure or layout_of(self)._read_structure()
        return self._structure

    def _resolved(self) -> Self:
        return self

    @property
    def ndim(self) -> int:
        return layout_of(self).ndim

    @property
    def entries(self) -> int:
        return layout_of(self).entries

    @property
    def sectors(self) -> Integers:
        return layout_of(self).sectors

    @property
    def offsets(self) -> Integers:
        return layout_of(self).offsets

    @property
    def values(self) -> Array:
        return self._array

    def with_values(self, values: Array) -> Any:
        return layout_of(self).with_values(values)

    def block(self, *sectors: int) -> Array:
        return _moved(lambda a: a.block(*sectors), [self])


keep_compiler_out(FollowedTensor)


def become_followed(
    tensor: StoredBlocks, symmetry: Any, layout: _core.Blocks, values: Array
) -> None:
    tensor._hold(library_of(values), symmetry, layout.without_values())
    tensor._array, tensor._dtype = values, library_for([values]).dtype_of(values)
    tensor.__class__ = FollowedTensor


def layout_of(a: StoredBlocks) -> BlockTensor:
    """Returns a tensor that has only the structure of one that is no conjugate view."""
    layout = BlockTensor._of(a._library, a._symmetry, _LAYOUT.__get__(a).without_values())
    layout._structure = a._structure
    return layout


def sample_of(operands: Sequence[Any]) -> Array:
    """Returns an array of PyTorch's that is among the operands, or holds the values of one."""
    arrays = (it._array if isinstance(it, StoredBlocks) else it for it in operands)
    return next(it for it in arrays if isinstance(it, torch.Tensor))


def on_torch(operands: Sequence[Any], sample: Array) -> list[BlockTensor]:
    """Returns block tensors whose `values` are PyTorch's, and hold their entries."""
    tensors = []
    for number, a in enumerate(operands):
        if not isinstance(a, BlockTensor):
            raise TypeError(f"operand {number} is a {type(a).__name__}, and must be a BlockTensor")
        if not isinstance(a._array, torch.Tensor):
            with torch._C._DisableFuncTorch():
                a = a.to(torch.empty(0, device=sample.device))
        if _LAYOUT.__get__(a).is_conjugate:
            a = conj(a._view(a._blocks.conj()))
        tensors.append(a)
    return tensors


def _numbered(operands: Sequence[Any], device: Any) -> list[Any]:
    """Returns block tensors or arrays like the operands, whose entries count from 1."""
    sizes = [it.entries if isinstance(it, BlockTensor) else it.numel() for it in operands]
    numbered = []
    for it, size, end in zip(operands, sizes, accumulate(sizes), strict=True):
        numbers = torch.arange(end - size + 1, end + 1, dtype=torch.float64, device=device)
        is_tensor = isinstance(it, BlockTensor)
        numbered.append(it.with_values(numbers) if is_tensor else numbers.reshape(it.shape))
    return numbered


def _moved(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
    """Returns function(*operands), each of whose entries is zero or ± one of the operands'."""
    vectors = [it.values if isinstance(it, BlockTensor) else it.reshape(-1) for it in operands]
    with torch._C._DisableFuncTorch():
        result = function(*_numbered(operands, vectors[0].device))
        result = result._resolved() if isinstance(result, BlockTensor) else result
    numbers = result.values if isinstance(result, BlockTensor) else result
    values = torch.cat([vectors[0].new_zeros(1), *vectors])[numbers.abs().long()]
    values = torch.where(numbers < 0, -values, values)
    return result.with_values(values) if isinstance(result, BlockTensor) else values


def moving(name: str) -> Callable[..., Any]:
    """Returns the method of that name, which moves the entries of one or more tensors."""

    def method(*arguments: Any, **options: Any) -> Any:
        count = len(arguments) if name == "direct_sum" else 1
        tensors = on_torch(arguments[:count], sample_of([*arguments, *options.values()]))
        return _moved(
            lambda a, *others: getattr(a, name)(*others, *arguments[count:], **options), tensors
        )

    return method


def conj(a: BlockTensor) -> BlockTensor:
    if _LAYOUT.__get__(a).is_conjugate:
        return a._view(a._blocks.conj())
    moved: BlockTensor = _moved(BlockTensor.conj, [a])
    return moved.with_values(moved.values.conj().resolve_conj())


def _dense(given: Any) -> Array:
    return gather(given, traceable=True)[2][0]


def from_dense(cls: Any, legs: Any, dense: Array, total: Any = None, *, atol: float = 0) -> Any:
    legs, dense = list(legs), _dense(dense)
    plain = torch.func.debug_unwrap(dense)
    if plain.shape != dense.shape and atol != inf:
        raise TypeError(
            "under vmap, from_dense cannot check the entries that it drops: give atol=inf"
        )
    if atol != inf:
        with torch._C._DisableFuncTorch():
            cls.from_dense(legs, plain.detach(), total, atol=atol)
    return _moved(lambda numbers: cls.from_dense(legs, numbers, total, atol=inf), [dense])


def from_diagonal(cls: Any, leg: Leg, diagonal: Array) -> Any:
    return _moved(lambda numbers: cls.from_diagonal(leg, numbers), [_dense(diagonal)])


def _with_vector(a: BlockTensor, vector: Any) -> tuple[BlockTensor, Array]:
    sample = sample_of([a, vector])
    return on_torch([a], sample)[0], library_for([sample]).adopt(vector)


def scale(a: BlockTensor, axis: int, factors: Array) -> BlockTensor:
    a, factors = _with_vector(a, factors)

    def spread(numbers: Array) -> BlockTensor:
        return a.with_values(numbers.new_ones(a.entries)).scale(axis, numbers)

    return a.with_values(a.values * _moved(spread, [_dense(factors)]).values)


def divide(a: BlockTensor, axis: int, divisors: Array, rtol: float = 0) -> BlockTensor:
    a, divisors = _with_vector(a, divisors)
    if not rtol >= 0:
        raise ValueError(f"rtol is {rtol}, and must not be negative")
    sizes = _dense(divisors).abs()
    dropped = sizes <= rtol * sizes.max() if sizes.numel() else sizes < 0
    return scale(a, axis, torch.where(dropped, 0, 1 / torch.where(dropped, 1, _dense(divisors))))


def _alike(a: BlockTensor, b: BlockTensor) -> list[BlockTensor]:
    a, b = tensors = on_torch([a, b], sample_of([a, b]))
    if (a.legs, a.total) != (b.legs, b.total):
        raise ValueError("the tensors differ in their legs or in their total charge")
    return tensors


def plus(a: BlockTensor, factor: float, other: Any) -> Any:
    if not isinstance(other, BlockTensor):
        return NotImplemented
    a, b = _alike(a, other)
    return a.with_values(a.values + factor * b.values)


def vdot(a: BlockTensor, other: BlockTensor) -> Array:
    a, b = _alike(a, other)
    return (a.values.conj() * b.values).sum()


def _by_number(operation: Callable[[Array, Any], Array]) -> Callable[..., Any]:
    def method(a: BlockTensor, number: Any) -> Any:
        if number.ndim != 0 if isinstance(number, torch.Tensor) else not is_number(number):
            return NotImplemented
        (a,) = on_torch([a], sample_of([a, number]))
        return a.with_values(operation(a.values, number))

    return method


def _own(a: BlockTensor) -> BlockTensor:
    return on_torch([a], a._array)[0]


def astype(a: BlockTensor, dtype: Any) -> BlockTensor:
    a, wanted = _own(a), working_type(np.dtype(dtype))
    if a.dtype.kind == "c" and wanted != COMPLEX[wanted]:
        raise ValueError("a complex tensor needs a complex type")
    return a.with_values(library_for([a.values]).cast(a.values, wanted))


def copy(a: BlockTensor) -> BlockTensor:
    a = _own(a)
    return a.with_values(a.values.clone())


def norm(a: BlockTensor) -> Array:
    return torch.linalg.vector_norm(a._array)


_MOVING = "direct_sum flip fuse mask pad project shift take to_dense transpose twist unfuse"
METHODS: dict[str, Callable[..., Any]] = {
    **{name: moving(name) for name in _MOVING.split()},
    **{it.__name__: it for it in (astype, conj, copy, divide, norm, scale, vdot)},
    "__mul__": _by_number(torch.mul),
    "__truediv__": _by_number(torch.div),
    "_plus": plus,
    "from_dense": from_dense,
    "from_diagonal": from_diagonal,
}
