"""What a block tensor stores, and the ways into it and out of it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from importlib import import_module
from itertools import pairwise
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ketla import _core
from ketla._block_calls import (
    CODES,
    DTYPES,
    BlockCall,
    Delivered,
    OwnMemory,
    array_of,
    common_memory,
    compute,
    inspect,
    memory_of,
)
from ketla._legs import Integers, Leg, Symmetry, pack_legs
from ketla._libraries import DType, Library, library_of, working_type
from ketla._networks import Network, result_modes
from ketla._operands import COMPLEX, REAL, gather
from ketla._results import Array
from ketla._tracing import check_untraced, is_instance

ENTRY_WORK = 20


def make_layout(
    library: Library, legs: Iterable[Leg], total: ArrayLike | None
) -> tuple[Symmetry, _core.Blocks]:
    symmetry, packed = pack_legs(legs)
    graded = sum(1 << factor for factor in symmetry.fermionic)
    arguments = symmetry.moduli, graded, packed, symmetry._total(total)
    return symmetry, inspect(library, _core.block_layout, *arguments)


def element_type(library: Library, dtype: DTypeLike) -> DType:
    return library.settle(working_type(np.dtype(dtype)))


def read_only(a: Array) -> Array:
    """Marks a NumPy copy, so that nobody writes to it in the belief that it is the tensor."""
    if type(a) is np.ndarray:
        a.flags.writeable = False
    return a


class StoredBlocks:
    """The part of BlockTensor that knows its memory."""

    __slots__ = (
        "__weakref__",
        "_array",
        "_blocks",
        "_dtype",
        "_library",
        "_structure",
        "_symmetry",
    )

    _array: Array | None  # of the stored values, which a conjugate view reads as their conjugates
    _blocks: _core.Blocks
    _dtype: DType
    _library: Library
    _structure: tuple[tuple[Leg, ...], tuple[int, ...]] | None  # the legs and total, once read
    _symmetry: Symmetry

    def __init__(self, legs: Iterable[Leg], values: Array, total: ArrayLike | None = None) -> None:
        """Borrows a vector, which holds the blocks as `values` does. The total is by default zero."""
        check_untraced([values], traceable=is_instance(values, "torch", "Tensor"))
        self._borrow(*make_layout(library_of(values), legs, total), values)

    def _hold(self, library: Library, symmetry: Symmetry, made: _core.Blocks | Delivered) -> None:
        self._blocks, self._array = made if isinstance(made, Delivered) else (made, None)
        self._library, self._symmetry, self._structure = library, symmetry, None
        self._dtype = DTYPES[self._blocks.dtype]

    @classmethod
    def _of(cls, library: Library, symmetry: Symmetry, made: _core.Blocks | Delivered) -> Self:
        tensor = cls.__new__(cls)
        tensor._hold(library, symmetry, made)
        return tensor

    def _borrow(self, symmetry: Symmetry, layout: _core.Blocks, values: Array) -> None:
        library, dtype, (values,) = gather(values, traceable=is_instance(values, "torch", "Tensor"))
        if tuple(values.shape) != (layout.entries,):
            raise ValueError(
                f"values has shape {tuple(values.shape)}, but the legs and the total charge give "
                f"a vector of {layout.entries} entries"
            )
        if library.is_traced:
            check_untraced([values], traceable=True)
            import_module("ketla._traced.blocks").become_followed(self, symmetry, layout, values)
            return
        with BlockCall(library) as call:
            blocks = call.run(0, _core.block_over, layout, values)
            held = (
                Delivered(blocks, values) if blocks else call.copy_to_array(layout, values, dtype)
            )
        self._hold(library, symmetry, held)

    def _view(self, blocks: _core.Blocks) -> Self:
        """Returns a tensor that shares these values."""
        view = self._of(self._library, self._symmetry, blocks)
        view._array = self._array
        return view

    def _derive(self, function: Callable[..., Any], *arguments: Any) -> Self:
        """Returns the tensor that a function makes in one pass over this one."""
        library = self._library
        made = compute(library, ENTRY_WORK * self._blocks.entries, function, *arguments)
        return self._of(library, self._symmetry, made)

    def _resolved(self) -> Self:
        """Returns the tensor with values that hold its entries, which a conjugate view's do not."""
        return self.copy() if self._blocks.is_conjugate else self

    def _read_structure(self) -> tuple[tuple[Leg, ...], tuple[int, ...]]:
        if self._structure is None:
            packed, total = inspect(self._library, _core.block_legs, self._blocks)
            legs = tuple(Leg._of(self._symmetry, leg) for leg in packed)
            if self._blocks.is_conjugate:
                legs = tuple(leg.conj() for leg in legs)
                parts = zip(total, self._symmetry.moduli, strict=True)
                total = [-part % modulus if modulus else -part for part, modulus in parts]
            self._structure = legs, tuple(total)
        return self._structure

    @property
    def symmetry(self) -> Symmetry:
        return self._symmetry

    @property
    def legs(self) -> tuple[Leg, ...]:
        return self._read_structure()[0]

    @property
    def total(self) -> tuple[int, ...]:
        """The charge that those of each block add up to, with an integer for each factor."""
        return self._read_structure()[1]

    @property
    def ndim(self) -> int:
        """The number of legs."""
        return self._blocks.modes

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the dense tensor."""
        return tuple([leg.size for leg in self.legs])

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def entries(self) -> int:
        """How many entries are stored."""
        return self._blocks.entries

    @property
    def device(self) -> str:
        """Where the values are: "cpu" for host memory, or a backend's spec such as "cuda:0"."""
        return self._library.spec or "cpu"

    @property
    def sectors(self) -> Integers:
        """A row for each block, with the number of its sector on each leg. The rows ascend."""
        table = inspect(self._library, _core.block_table, self._blocks)[0]
        return np.frombuffer(table, np.int64).reshape(-1, self.ndim)

    @property
    def offsets(self) -> Integers:
        """Where each block starts in the values, and then their end."""
        return np.frombuffer(inspect(self._library, _core.block_table, self._blocks)[1], np.int64)

    def _shares_its_values(self) -> bool:
        return not self._blocks.is_conjugate and type(self._library) is not OwnMemory

    @property
    def values(self) -> Array:
        """The blocks in one vector, each row-major, in the order of `sectors`.

        Writing to it changes the tensor. But for a result of `conj` it is a copy, and for a tensor
        in a device backend's own memory it is a NumPy copy. NumPy copies are read-only.
        """
        if not self._shares_its_values():
            plain = self._resolved()
            own = plain._array is not None
            return read_only(plain._array if own else array_of(plain._library, plain._blocks))
        if self._array is None:
            self._array = array_of(self._library, self._blocks)
        return self._array

    def with_values(self, values: Array) -> Self:
        """A tensor with these legs and this total over another vector, which is not copied."""
        if self._blocks.is_conjugate:
            return type(self)(self.legs, values, self.total)
        tensor = self.__new__(type(self))
        tensor._borrow(self._symmetry, self._blocks, values)
        return tensor

    def block(self, *sectors: int) -> Array:
        """The block that has these sectors, one number for each leg, as a part of `values`."""
        if len(sectors) != self.ndim:
            raise ValueError(f"there are {len(sectors)} sectors for {self.ndim} legs")
        plain, numbers = self._resolved(), list(map(operator.index, sectors))
        start, shape, part = inspect(plain._library, _core.block_find, plain._blocks, numbers)
        if plain._shares_its_values():
            block = plain.values[start : start + part.entries].reshape(shape)
        else:
            block = array_of(plain._library, part).reshape(shape)
        return block if self._shares_its_values() else read_only(block)

    def _block_shapes(self, sectors: Integers) -> list[tuple[int, ...]]:
        columns = zip(self.legs, sectors.T, strict=True)
        return list(zip(*(leg.extents[column].tolist() for leg, column in columns), strict=True))

    def to_blocks(self) -> tuple[Integers, list[Array]]:
        """`sectors`, and the list of all blocks as parts of `values`."""
        sectors, values = self.sectors, self.values
        spans = zip(pairwise(self.offsets.tolist()), self._block_shapes(sectors), strict=True)
        return sectors, [values[start:end].reshape(shape) for (start, end), shape in spans]

    def to_dense(self) -> Array:
        """The dense tensor, in the library of the values or else in NumPy."""
        dense = self._library.empty(self.shape, self._dtype)
        work = ENTRY_WORK * self._blocks.entries
        compute(self._library, work, _core.block_to_dense, self._blocks, dense)
        return dense

    def __array__(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError("this takes dense arrays, which a BlockTensor gives by to_dense()")

    def copy(self) -> Self:
        """A tensor with values of its own, in the same kind of memory."""
        return self._derive(_core.block_permute, 1, self._blocks, ())

    def astype(self, dtype: DTypeLike) -> Self:
        """The tensor in another type, or itself. A complex tensor needs a complex type."""
        wanted = dtype if dtype is self._dtype else element_type(self._library, dtype)
        if wanted == self._dtype:
            return self
        return self._derive(_core.block_convert, self._blocks, CODES[wanted])

    def to(self, place: str | Array | None = None) -> Self:
        """The tensor in other memory, or itself if it is there.

        Args:
            place: A backend's spec such as "cpu" or "cuda", for that backend's own memory; by
                default the backend that host arrays run on. Or an array or a block tensor, for its
                library and device.
        """
        if place is None or isinstance(place, str):
            return self._moved(memory_of(place))
        if isinstance(place, StoredBlocks):
            return self._moved(place._library)
        if isinstance(place, type) or not hasattr(place, "__dlpack__"):
            raise TypeError(
                f"place is {place!r}, and must be a backend's spec, an array or a block tensor"
            )
        return self._moved(library_of(place))

    def _moved(self, target: Library) -> Self:
        if target is self._library:
            return self
        if self._library.spec in (None, target.spec):
            dtype = CODES[target.settle(self._dtype)]
            with BlockCall(self._library, target.spec) as call:
                made = call.run(0, _core.block_convert, self._blocks, dtype)
            with BlockCall(target) as call:
                return self._of(target, self._symmetry, call.deliver(made))
        plain, values = self._resolved(), np.empty(self.entries, self._dtype)
        compute(self._library, 0, _core.copy, plain._blocks, values)
        return plain.with_values(values)._moved(target)

    def _contract(self, network: Network, operands: Sequence[Any]) -> Any:
        library, _, blocks = gather_blocks(operands, mixed=True)
        work = sum([part.entries for part in blocks]) ** 1.5
        modes = result_modes(network, operands)
        made = compute(library, work, _core.block_contract, blocks, network, modes)
        return self._or_number(library, self._symmetry, made)

    @classmethod
    def _or_number(cls, library: Library, symmetry: Symmetry, made: Any) -> Any:
        """A result without legs is a number, and is zero if its total charge is not."""
        result = cls._of(library, symmetry, made)
        return result if result._blocks.modes else array_of(library, made).sum().item()


def gather_blocks(
    tensors: Sequence[Any], mixed: bool = False, complex_: bool = False
) -> tuple[Library, DType, list[_core.Blocks]]:
    """Brings tensors to one type. If `mixed`, real ones only take that type's precision."""
    first, alike = tensors[0], not complex_
    for number, tensor in enumerate(tensors):
        if not isinstance(tensor, StoredBlocks):
            raise TypeError(
                f"operand {number} is a {type(tensor).__name__}, and must be a BlockTensor"
            )
        alike = alike and tensor._library is first._library and tensor._dtype is first._dtype
    if alike:
        return first._library, first._dtype, [tensor._blocks for tensor in tensors]
    library = common_memory(tensor._library for tensor in tensors)
    dtype = library.settle(reduce(np.promote_types, {tensor._dtype for tensor in tensors}))
    dtype = COMPLEX[dtype] if complex_ else dtype
    for_real = REAL[dtype] if mixed else dtype
    converted = [a.astype(dtype if a._dtype.kind == "c" else for_real) for a in tensors]
    return library, dtype, [tensor._blocks for tensor in converted]
