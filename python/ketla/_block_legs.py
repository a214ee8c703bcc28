"""The operations on a block tensor's legs."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike

from ketla import _core
from ketla._block_calls import common_memory, compute, inspect
from ketla._block_storage import StoredBlocks, gather_blocks
from ketla._legs import Leg, PackedLeg, as_integers, pack_legs
from ketla._libraries import on_host
from ketla._networks import Network
from ketla._operands import REAL, gather
from ketla._results import Array


def _listed(axes: tuple[Any, ...]) -> tuple[int, ...]:
    """Axes may come one by one, or as one list."""
    return tuple(axes[0]) if len(axes) == 1 and isinstance(axes[0], Iterable) else axes


def _check_length(name: str, a: Array, length: int, what: str) -> None:
    if tuple(a.shape) != (length,):
        raise ValueError(f"{name} has shape {tuple(a.shape)}, but {what}")


class LegBlocks(StoredBlocks):
    """The part of BlockTensor that changes its legs. An axis is a leg's number, and may be negative."""

    __slots__ = ()

    def _axis(self, axis: int) -> int:
        return normalize_axis_index(operator.index(axis), self._blocks.modes)

    def _packed(self, leg: Leg) -> PackedLeg:
        return pack_legs([leg], self._symmetry)[1][0]

    def conj(self) -> Self:
        """A view with conjugate entries, reversed directions and the negated total.

        Fermionic blocks also get the signs of reversing the order of the legs.
        """
        return self._view(self._blocks.conj())

    def transpose(self, *axes: int | Iterable[int]) -> Self:
        """A copy whose leg i is leg axes[i] of this one; by default they are reversed."""
        modes = self._blocks.modes
        order = normalize_axis_tuple(_listed(axes) or range(modes - 1, -1, -1), modes)
        if len(order) != modes:
            raise ValueError(f"there are {len(order)} axes for {modes} legs")
        return self._derive(_core.block_permute, 1, self._blocks, order)

    def trace(self, axis1: int = 0, axis2: int = 1) -> Any:
        """The contraction of two of the tensor's legs, which is a number if it has no others."""
        first, second = normalize_axis_tuple((axis1, axis2), self.ndim)
        labels = tuple(first if leg == second else leg for leg in range(self.ndim))
        kept = tuple(label for label in labels if label != first)
        return self._contract(Network(None, (labels,), kept), [self])

    def fuse(self, *axes: int | Iterable[int]) -> Self:
        """The tensor with one leg in place of these, which must be neighbours: `a.fuse(1, 2)`.

        That leg has the first one's direction, and a sector for each charge, ascending. So its
        indices are in another order than those of a dense reshape.
        """
        listed = normalize_axis_tuple(_listed(axes), self.ndim)
        if not listed or listed != tuple(range(listed[0], listed[0] + len(listed))):
            raise ValueError(
                f"the axes are {list(listed)}, and must be neighbours in ascending order, as "
                "transpose can make them"
            )
        return self._derive(_core.block_fuse, self._blocks, listed[0], len(listed))

    def unfuse(self, axis: int, legs: Iterable[Leg]) -> Self:
        """The reverse of `fuse`, given the legs that were fused, in their order."""
        packed = pack_legs(legs, self._symmetry)[1]
        return self._derive(_core.block_unfuse, self._blocks, self._axis(axis), packed)

    def direct_sum(self, *others: Self, axes: int | Iterable[int], merge: bool = True) -> Self:
        """The concatenation with other tensors along one axis, or their block diagonal along several.

        Args:
            merge: Whether those legs get one sector for each charge, ascending. Otherwise they have
                the sectors of each tensor in turn.
        """
        library, _, blocks = gather_blocks([self, *others])
        listed = normalize_axis_tuple(_listed((axes,)), self.ndim)
        made = compute(library, 0, _core.block_direct_sum, blocks, listed, bool(merge))
        return self._of(library, self._symmetry, made)

    def pad(self, axis: int, leg: Leg) -> Self:
        """The tensor with a larger leg, and zeros in what it gains. Each old sector becomes the
        leading part of a new one with its charge."""
        return self._derive(_core.block_pad, self._blocks, self._axis(axis), self._packed(leg))

    def project(self, axis: int, extents: ArrayLike) -> Self:
        """The leading extents[i] indices of each sector i of a leg. Empty sectors are dropped."""
        axis, kept = self._axis(axis), as_integers("extents", extents)
        count = len(self.legs[axis].extents)
        _check_length("extents", kept, count, f"leg {axis} has {count} sectors")
        return self._derive(_core.block_project, self._blocks, axis, kept.tobytes())

    def mask(self, axis: int, mask: ArrayLike) -> Self:
        """The indices of a leg at which a vector of booleans is true. Empty sectors are dropped."""
        axis, kept = self._axis(axis), on_host(mask)
        if kept.size > 0 and kept.dtype != bool:
            raise TypeError(f"mask must be booleans, and not of type {kept.dtype}")
        size = self.legs[axis].size
        _check_length("mask", kept, size, f"leg {axis} has size {size}")
        return self._derive(_core.block_mask, self._blocks, axis, kept.tobytes())

    def take(self, axis: int, leg: Leg, indices: ArrayLike) -> Self:
        """The tensor with another leg, whose index i is the old one's indices[i]. That must have the
        same charge, or be -1 for zeros. So this sorts, regroups, repeats or spreads out a leg."""
        packed, taken = self._packed(leg), as_integers("indices", indices)
        _check_length("indices", taken, leg.size, f"the leg has size {leg.size}")
        return self._derive(
            _core.block_take, self._blocks, self._axis(axis), packed, taken.tobytes()
        )

    def _by_vector(
        self, function: Callable[..., Any], axis: int, vector: Array, *rest: Any
    ) -> Self:
        own, dtype, (vector,) = gather(vector)
        library = self._library if own is self._library else common_memory([own, self._library])
        a = self.astype(library.settle(np.promote_types(self._dtype, dtype)))
        if vector.ndim != 1:
            raise ValueError(f"the vector is {vector.ndim}-dimensional")
        vector = own.cast(vector, a._dtype if dtype.kind == "c" else REAL[a._dtype])
        made = compute(library, 0, function, a._blocks, self._axis(axis), vector, *rest)
        return self._of(library, self._symmetry, made)

    def scale(self, axis: int, factors: Array) -> Self:
        """The tensor times factors[i] at index i of a leg."""
        return self._by_vector(_core.block_scale, axis, factors)

    def divide(self, axis: int, divisors: Array, rtol: float = 0) -> Self:
        """`scale` by the pseudo-inverse: a divisor of at most rtol times the largest gives zeros."""
        return self._by_vector(_core.block_divide, axis, divisors, float(rtol))

    def twist(self, *axes: int | Iterable[int]) -> Self:
        """The tensor times -1 for each of these legs on which a block is odd."""
        listed = normalize_axis_tuple(_listed(axes), self.ndim)
        return self._derive(_core.block_twist, self._blocks, listed)

    def _relabelled(self, function: Callable[..., _core.Blocks], *arguments: Any) -> Self:
        plain = self._resolved()
        return plain._view(inspect(plain._library, function, plain._blocks, *arguments))

    def flip(self, axis: int) -> Self:
        """A view in which a leg has the other direction and negated charges. As no value changes,
        flipping both ends of a fermionic bond twists it."""
        return self._relabelled(_core.block_flip, self._axis(axis))

    def shift(self, axis: int, charge: ArrayLike) -> Self:
        """A view in which a charge is added to each sector of a leg, and the total follows."""
        parts = self._symmetry._total(charge, "charge")
        return self._relabelled(_core.block_shift, self._axis(axis), parts)
