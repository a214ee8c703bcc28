"""The block tensor: its constructors, arithmetic and text."""

from __future__ import annotations

import math
import operator
import random
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from importlib import import_module
from numbers import Number
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ketla import _core
from ketla._block_calls import CODES, BlockCall, OwnMemory, compute, memory_of
from ketla._block_files import File, read_tensor, write_tensor
from ketla._block_legs import LegBlocks
from ketla._block_splits import Rows, SplitBlocks, sides
from ketla._block_storage import element_type, gather_blocks, make_layout
from ketla._legs import Leg, as_integers, pack_legs
from ketla._libraries import NUMPY, Library
from ketla._networks import Network
from ketla._operands import COMPLEX, gather
from ketla._results import Array
from ketla._traced import is_followed
from ketla._tracing import check_untraced, keep_compiler_out

_SHOWN_SECTORS = 6
_LEAST_DIVISOR = {letter: float(np.finfo(letter).tiny) for letter in "fd"}


def _sum(context: _core.Context, a: _core.Blocks, factor: complex, b: _core.Blocks) -> _core.Blocks:
    result = _core.block_permute(context, factor, b, ())
    _core.block_add(context, 1, a, 1, result)
    return result


def _describe(leg: Leg) -> str:
    pairs = zip(leg.charges[:_SHOWN_SECTORS].tolist(), leg.extents.tolist(), strict=False)
    shown = [
        f"{charge[0] if len(charge) == 1 else tuple(charge)}: {size}" for charge, size in pairs
    ]
    hidden = len(leg.extents) - len(shown)
    return f"{leg.direction:3} {{{', '.join(shown + [f'and {hidden} more'] * (hidden > 0))}}}"


class BlockTensor(LegBlocks, SplitBlocks):
    """A tensor with conserved charges, which stores only the blocks that they allow.

    A block is a choice of one sector on each leg. It is stored if its charges, negated on the legs
    that go out, add up to the total.

    `BlockTensor(legs, values, total)` borrows a NumPy, PyTorch or CuPy vector, and copies it only
    if it has gaps or holds integers. The other constructors use the memory of the backend that
    `ketla.backend` or KETLA_BACKEND names. Results stay in the memory of their operands.

    `ketla.einsum`, `ncon` and `tensordot` contract block tensors, and `BlockPlan` does so repeatedly.
    """

    __module__ = "ketla"  # for pickles
    __slots__ = ()

    # NumPy's scalars then leave their products with a tensor to it.
    __array_ufunc__ = None

    @classmethod
    def _filled(
        cls,
        library: Library,
        legs: Iterable[Leg],
        total: ArrayLike | None,
        dtype: DTypeLike,
        fill: Callable[..., None] | None = None,
        *arguments: Any,
    ) -> Self:
        symmetry, layout = make_layout(library, legs, total)
        with BlockCall(library) as call:
            made = call.run(0, _core.block_zeros, layout, CODES[element_type(library, dtype)])
            if fill is not None:
                call.run(layout.entries**1.5, fill, made, *arguments)
            return cls._of(library, symmetry, call.deliver(made))

    @classmethod
    def zeros(
        cls, legs: Iterable[Leg], total: ArrayLike | None = None, *, dtype: DTypeLike = float
    ) -> Self:
        """A tensor of zeros. The total is by default zero."""
        return cls._filled(memory_of(None), legs, total, dtype)

    @classmethod
    def random(
        cls,
        legs: Iterable[Leg],
        total: ArrayLike | None = None,
        *,
        dtype: DTypeLike = float,
        seed: int | None = None,
    ) -> Self:
        """A tensor of standard normal entries. Without a seed, each call gives others."""
        return cls._filled(memory_of(None), legs, total, dtype, _core.block_random, _seed(seed))

    @classmethod
    def random_isometry(
        cls,
        legs: Iterable[Leg],
        total: ArrayLike | None = None,
        *,
        rows: Rows = None,
        dtype: DTypeLike = float,
        seed: int | None = None,
    ) -> Self:
        """A uniformly random tensor with orthonormal columns, for `rows` as in `qr`."""
        legs = list(legs)
        arguments = _core.block_random_isometry, _seed(seed), sides(len(legs), rows)[1]
        return cls._filled(memory_of(None), legs, total, dtype, *arguments)

    @classmethod
    def identity(cls, legs: Iterable[Leg], *, dtype: DTypeLike = float) -> Self:
        """The identity, which has these legs and then their conjugates."""
        legs = list(legs)
        pack_legs(legs)
        both = legs + [leg.conj() for leg in legs]
        return cls._filled(memory_of(None), both, None, dtype, _core.block_identity)

    @classmethod
    def from_diagonal(cls, leg: Leg, diagonal: Array) -> Self:
        """The operator with this leg and its conjugate whose contraction scales by a vector."""
        pack_legs([leg])
        library, dtype, (diagonal,) = gather(diagonal)
        if tuple(diagonal.shape) != (leg.size,):
            raise ValueError(
                f"diagonal has shape {tuple(diagonal.shape)}, but the leg has size {leg.size}"
            )
        fill = _core.block_from_diagonal
        return cls._filled(_home(library), [leg, leg.conj()], None, dtype, fill, diagonal)

    @classmethod
    def from_dense(
        cls, legs: Iterable[Leg], dense: Array, total: ArrayLike | None = None, *, atol: float = 0
    ) -> Self:
        """The blocks of a dense tensor. Those of a PyTorch or CuPy array stay in its library.

        An entry outside the blocks whose modulus is above `atol` raises a ValueError that names it.
        """
        library, dtype, (dense,) = gather(dense)
        fill = _core.block_from_dense
        return cls._filled(_home(library), legs, total, dtype, fill, dense, float(atol))

    @classmethod
    def from_blocks(
        cls,
        legs: Iterable[Leg],
        sectors: ArrayLike,
        blocks: Iterable[ArrayLike],
        total: ArrayLike | None = None,
        *,
        dtype: DTypeLike | None = None,
    ) -> Self:
        """The reverse of `to_blocks`, for NumPy blocks in any order. Those left out are zero.

        Args:
            sectors: A row for each block, with the number of its sector on each leg.
            dtype: By default the blocks' common type.
        """
        arrays, numbers = list(map(np.asarray, blocks)), as_integers("sectors", sectors)
        if dtype is None:
            dtype = np.result_type(*{a.dtype for a in arrays} or [float])
        symmetry, layout = make_layout(NUMPY, legs, total)
        tensor = cls.__new__(cls)
        tensor._borrow(symmetry, layout, np.zeros(layout.entries, element_type(NUMPY, dtype)))
        if numbers.shape != (len(arrays), tensor.ndim) and (arrays or numbers.size):
            raise ValueError(
                f"sectors has shape {numbers.shape}, for {len(arrays)} blocks of {tensor.ndim} legs"
            )
        tensor._write_blocks(list(map(tuple, numbers.tolist())), arrays)
        return tensor.to()

    def _write_blocks(self, keys: list[tuple[int, ...]], blocks: list[Array]) -> None:
        sectors, targets = self.to_blocks()
        unwritten = dict(zip(map(tuple, sectors.tolist()), targets, strict=True))
        for key, block in zip(keys, blocks, strict=True):
            target = unwritten.pop(key, None)
            if target is None:
                self.block(*key)  # The library says why there is no such block.
                raise ValueError(f"the block with the sectors {key} comes twice")
            if block.shape != target.shape:
                raise ValueError(
                    f"the block with the sectors {key} has shape {block.shape}, and must have "
                    f"{target.shape}"
                )
            np.copyto(target, block)

    def save(self, file: File) -> None:
        """Writes the tensor to a path or a binary file, as an .npz archive of plain arrays.

        A save to a path that fails or is interrupted leaves the old file as it was.
        """
        write_tensor(file, self.legs, self._moved(NUMPY).values, self.total)

    @classmethod
    def load(cls, file: File) -> Self:
        """Reads what `save` wrote. A damaged or foreign file raises ValueError."""
        return read_tensor(file, cls).to()

    def __reduce__(self) -> tuple[Any, ...]:
        if type(self._library) is OwnMemory:
            return operator.methodcaller("to"), (self._moved(NUMPY),)
        return BlockTensor, (self.legs, self._resolved().values, self.total)

    def __copy__(self) -> Self:
        return self._view(self._blocks)

    def __deepcopy__(self, _: object) -> Self:
        return self.copy()

    def __repr__(self) -> str:
        head = (
            f"<BlockTensor {self.shape} of {self._dtype} on {self.device}, {self._symmetry}, "
            f"total {self.total}, {len(self.sectors)} blocks with {self.entries} entries"
        )
        lines = [f"  {axis}: {_describe(leg)}" for axis, leg in enumerate(self.legs)]
        return "\n".join([head, *lines]) + ">"

    def norm(self) -> float:
        """The Frobenius norm."""
        norm: float = compute(self._library, 0, _core.block_norm, self._blocks)
        return norm

    def vdot(self, other: Self) -> Any:
        """The sum of conj(self) other over the entries, as a float or a complex."""
        library, dtype, blocks = gather_blocks([self, other])
        product = compute(library, 0, _core.block_dot, *blocks)
        return product if dtype.kind == "c" else product.real

    def _plus(self, factor: complex, other: object) -> Self:
        if not isinstance(other, BlockTensor):
            return NotImplemented  # type: ignore[no-any-return]
        library, _, (a, b) = gather_blocks([self, other])
        return self._of(library, self._symmetry, compute(library, 0, _sum, a, factor, b))

    def __add__(self, other: Self) -> Self:
        return self._plus(1, other)

    def __sub__(self, other: Self) -> Self:
        return self._plus(-1, other)

    def __mul__(self, factor: complex) -> Self:
        if not is_number(factor):
            return NotImplemented
        a = self.astype(COMPLEX[self._dtype]) if _is_complex(factor) else self
        return a._derive(_core.block_permute, complex(factor), a._blocks, ())

    def __rmul__(self, factor: complex) -> Self:
        return self.__mul__(factor)

    def __truediv__(self, divisor: complex) -> Self:
        if not is_number(divisor):
            return NotImplemented
        number: complex = complex(divisor) if _is_complex(divisor) else complex(divisor).real
        if abs(number) >= _LEAST_DIVISOR[self._dtype.char.lower()]:
            return self * (1 / number)
        # The inverse of so small a number would overflow, though the quotient may not.
        root = math.sqrt(abs(number))
        return self * (1 / root) * (1 / (number / root))

    def __neg__(self) -> Self:
        return self * -1

    def __pos__(self) -> Self:
        return self.copy()

    def __matmul__(self, other: Self) -> Any:
        """The contraction of the last leg with the other's first, for tensors of one or two legs."""
        if not isinstance(other, BlockTensor):
            return NotImplemented
        if max(self.ndim, other.ndim) > 2:
            raise ValueError("@ takes block tensors of one or two legs; others have tensordot")
        row, column = (0,) * (self.ndim - 1), (2,) * (other.ndim - 1)
        return self._contract(Network(None, ((*row, 1), (1, *column)), row + column), [self, other])


def _has_followed(values: Iterable[Any], tensor_type: type) -> bool:
    arrays = (it._array if isinstance(it, BlockTensor) else it for it in values)
    tensors = [it for it in arrays if isinstance(it, tensor_type)]
    return bool(tensors) and is_followed(tensors)


def _routed(method: Callable[..., Any]) -> Callable[..., Any]:
    """Hands a call to ketla._traced if PyTorch is following one of its operands."""
    name = method.__name__

    @wraps(method)
    def either(*arguments: Any, **options: Any) -> Any:
        if "torch" in sys.modules:
            operands = arguments[2] if name == "_contract" else (*arguments, *options.values())
            if _has_followed(operands, sys.modules["torch"].Tensor):
                return import_module("ketla._traced.block_steps").METHODS[name](
                    *arguments, **options
                )
        return method(*arguments, **options)

    return either


_FOLLOWED = """__mul__ __truediv__ _contract _plus astype conj copy direct_sum divide eigh
    eigh_truncated expm flip fuse lq mask norm pad polar project qr scale shift svd svd_truncated take
    to_dense transpose twist unfuse vdot"""
for _name in _FOLLOWED.split():
    setattr(BlockTensor, _name, _routed(getattr(BlockTensor, _name)))
for _name in ("from_dense", "from_diagonal"):
    setattr(BlockTensor, _name, classmethod(_routed(getattr(BlockTensor, _name).__func__)))
for _class in BlockTensor.__mro__[:-1]:
    keep_compiler_out(_class)


def is_number(a: Any) -> bool:
    if isinstance(a, (float, int, complex, Number)):
        return True
    check_untraced([a])
    return getattr(a, "shape", None) == ()


def _is_complex(number: Any) -> bool:
    if isinstance(number, (float, int, complex)):
        return isinstance(number, complex)
    return "complex" in str(getattr(number, "dtype", ""))


def _seed(given: int | None) -> int:
    return random.SystemRandom().getrandbits(64) if given is None else operator.index(given) % 2**64


def _home(library: Library) -> Library:
    """Returns the memory for a new tensor that is made from an array of this library."""
    return memory_of(None) if library is NUMPY else library
