"""The stand-in for one of TeNPy's arrays, whose entries are a block tensor in the backend's memory.

A Resident has an Array's legs, labels and total charge, but no blocks. Inside a served sweep, the
methods here work on its tensor. Any other use first settles it: the very object becomes an ordinary
Array. So whatever is missing here costs a copy, and never changes a result.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, Self, TypeAlias

import numpy as np
from tenpy.linalg import np_conserved as npc
from tenpy.tools.misc import to_iterable

from ketla._block_tensor import BlockTensor
from ketla._hosts import Routine
from ketla._products import tensordot
from ketla.tenpy._memory import Stored, make_room
from ketla.tenpy._packing import merged, pack, to_ketla_charge, unpack
from ketla.tenpy._scope import entering, explain, serving

Array: Any = npc.Array

# The tensor's axis for one of the array's legs. Combining legs moves no entries, so a pipe has the
# tuple of what its own legs have.
Axes: TypeAlias = "int | tuple[Axes, ...]"

DESCRIPTION = frozenset(["_labels", "chinfo", "dtype", "legs", "qtotal", "rank", "shape"])
BLOCKS = frozenset(["_data", "_qdata", "_qdata_sorted"])

# These methods of Array read only the description, or call methods that a Resident has.
INHERITED = frozenset(
    """_combine_leg_labels _combine_legs_make_pipes _combine_legs_new_axes _conj_leg_label
    _set_shape _split_leg_label _transpose_same_labels get_leg get_leg_index get_leg_indices
    get_leg_labels iconj ireplace_label ireplace_labels iset_leg_labels make_pipe ndim
    replace_label replace_labels shift_charges_horizontal transpose""".split()  # noqa: SIM905
)


class Unserved(ValueError):
    """An operation has arguments that only TeNPy's own code takes."""


def flatten(axes: Iterable[Axes]) -> list[int]:
    return [leaf for each in axes for leaf in ([each] if isinstance(each, int) else flatten(each))]


def renumbered(axes: Iterable[Axes], number: Callable[[int], int]) -> list[Axes]:
    return [
        number(each) if isinstance(each, int) else tuple(renumbered(each, number)) for each in axes
    ]


def or_else(own: Routine, served: Routine) -> Routine:
    """Returns a routine that calls `served` inside a served sweep. Elsewhere, or if that fails
    before it has changed anything, it calls TeNPy's own, which raises in its own way if it must."""

    @wraps(own)
    def either(*arguments: Any, **named: Any) -> Any:
        scope = serving()
        if scope is None:
            return own(*arguments, **named)
        try:
            try:
                return served(*arguments, **named)
            except MemoryError:
                pass  # The traceback holds on to tensors until this block has ended.
            make_room(0)
            return served(*arguments, **named)
        except (ValueError, MemoryError) as error:
            reason = str(error)
        with entering(None):
            result = own(*map(settle, arguments), **named)
        explain(scope.engine, f"a call of {own.__name__}", f"since {reason}")
        return result

    return either


def _overriding(method: Routine) -> Any:
    return or_else(getattr(Array, method.__name__), method)


class Resident(Array):  # type: ignore[misc]
    """Its methods have the arguments and the results of Array's."""

    _axes: list[Axes]
    _stored: Stored

    def __getattribute__(self, name: str) -> Any:
        if name in _NEEDING_BLOCKS or serving() is None:
            settle(self)
        return object.__getattribute__(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in BLOCKS or serving() is None:
            settle(self)
        object.__setattr__(self, name, value)

    def _change(self, **fields: Any) -> Self:
        state = _state(self)
        state.update(fields)
        if "legs" in fields:
            state.update(shape=tuple([leg.ind_len for leg in self.legs]), rank=len(self.legs))
        return self

    def _hold(self, tensor: BlockTensor, **fields: Any) -> Self:
        return self._change(_stored=Stored(tensor), dtype=tensor.dtype, **fields)

    def _plain_axis(self, label: Any) -> tuple[int, int]:
        """Returns the number of a leg that is no pipe, and the tensor's axis for it."""
        index = self.get_leg_index(label)
        axis = self._axes[index]
        if not isinstance(axis, int):
            raise Unserved(f"leg {label} is a pipe")
        return index, axis

    def _tensor_like(self, axes: Sequence[Axes]) -> BlockTensor:
        """Returns the tensor with its axes moved, so that the legs have the given ones."""
        tensor, own, wanted = self._stored.fetch(), flatten(self._axes), flatten(axes)
        if own == wanted:
            return tensor
        return tensor.transpose([axis for _, axis in sorted(zip(wanted, own, strict=True))])

    def copy(self, deep: bool = True) -> Self:
        twin = object.__new__(type(self))
        own = {"legs": self.legs[:], "_labels": self._labels[:], "qtotal": self.qtotal.copy()}
        _state(twin).update(_state(self), **own)
        return twin

    def itranspose(self, axes: Any = None) -> Self:
        order = range(self.rank)[::-1] if axes is None else self.get_leg_indices(axes)
        if sorted(order) != list(range(self.rank)):
            raise ValueError(f"axes has wrong length: {axes}")
        lists = {"legs": self.legs, "_labels": self._labels, "_axes": self._axes}
        return self._change(**{name: [old[i] for i in order] for name, old in lists.items()})

    @_overriding
    def conj(self, complex_conj: bool = True, inplace: bool = False) -> Self:
        if not complex_conj:
            raise Unserved("it conjugates only the legs")
        return (self if inplace else self.copy())._hold(
            self._stored.fetch().conj(),
            legs=[leg.conj() for leg in self.legs],
            qtotal=self.chinfo.make_valid(-self.qtotal),
            _labels=[label and self._conj_leg_label(label) for label in self._labels],
        )

    @_overriding
    def combine_legs(
        self, combine_legs: Any, new_axes: Any = None, pipes: Any = None, qconj: Any = None
    ) -> Self:
        groups = list(combine_legs)
        if isinstance(groups[0], str) or not np.iterable(groups[0]):
            groups = [groups]
        pipes = self._combine_legs_make_pipes(groups, pipes and to_iterable(pipes), qconj)
        groups = [self.get_leg_indices(group) for group in groups]
        new_axes = None if new_axes is None else list(to_iterable(new_axes))
        new_axes, order = self._combine_legs_new_axes(groups, new_axes)
        names = [label or f"?{index}" for index, label in enumerate(self._labels)]
        result = self.copy()._change(_labels=names).itranspose(order)
        legs, labels, axes = result.legs, result._labels, result._axes
        for at, pipe in sorted(zip(new_axes, pipes, strict=True), key=lambda pair: pair[0]):
            group = slice(at, at + pipe.nlegs)
            legs[group], axes[group] = [pipe], [tuple(axes[group])]
            labels[group] = [self._combine_leg_labels(labels[group])]
        return result._change(legs=legs)

    @_overriding
    def split_legs(self, axes: Any = None, cutoff: float = 0.0) -> Self:
        if axes is None:
            axes = [index for index, leg in enumerate(self.legs) if isinstance(leg, npc.LegPipe)]
        legs, labels, own = self.legs[:], self._labels[:], self._axes[:]
        for index in sorted(self.get_leg_indices(to_iterable(axes)), reverse=True):
            parts, at = own[index], slice(index, index + 1)
            if isinstance(parts, int) or cutoff:
                raise Unserved("TeNPy has combined those legs, or there is a cutoff")
            labels[at] = self._split_leg_label(labels[index], len(parts))
            legs[at], own[at] = legs[index].legs, parts
        return self.copy()._change(legs=legs, _labels=labels, _axes=own)

    @_overriding
    def norm(self, ord: Any = None, convert_to_float: bool = True) -> Any:
        if ord is not None:
            raise Unserved(f"the order is {ord}")
        return np.float64(self._stored.fetch().norm())

    @_overriding
    def iscale_prefactor(self, prefactor: Any) -> Self:
        return self._hold(self._stored.fetch() * prefactor)

    @_overriding
    def iadd_prefactor_other(self, prefactor: Any, other: Any) -> Self:
        addend = resident(other)._transpose_same_labels(self._labels)._tensor_like(self._axes)
        if np.iscomplexobj(prefactor):
            addend = addend.astype(complex)
        return self._hold(self._stored.fetch()._plus(complex(prefactor), addend))

    @_overriding
    def iscale_axis(self, s: Any, axis: Any = -1) -> Self:
        index, own = self._plain_axis(axis)
        if np.shape(s) != (self.shape[index],):
            raise Unserved(f"the factors have shape {np.shape(s)}")
        factors = merged(self.legs[index]).arranged(np.asarray(s))
        return self._hold(self._stored.fetch().scale(own, factors))

    def scale_axis(self, s: Any, axis: Any = -1) -> Any:
        return self.copy().iscale_axis(s, axis)

    @_overriding
    def iproject(self, mask: Any, axes: Any) -> Any:
        if axes is to_iterable(axes) or np.asarray(mask).dtype != bool:
            raise Unserved("it takes several legs, or a list of indices")
        (index, axis), legs = self._plain_axis(axes), self.legs[:]
        kept = merged(legs[index]).arranged(np.asarray(mask))
        sectors, masks, legs[index] = legs[index].project(mask)
        self._hold(self._stored.fetch().mask(axis, kept), legs=legs)
        return [sectors], [masks]

    @_overriding
    def gauge_total_charge(self, axis: Any, newqtotal: Any = None, new_qconj: Any = None) -> Self:
        (index, own), tensor = self._plain_axis(axis), self._stored.fetch()
        old = self.legs[index]
        if new_qconj not in (None, old.qconj):
            raise Unserved("it reverses the leg")
        gauged = Array(self.legs, self.dtype, self.qtotal).gauge_total_charge(index, newqtotal)
        if np.any(gauged.qtotal != self.qtotal):
            tensor = tensor.shift(own, to_ketla_charge(old.qconj * (gauged.qtotal - self.qtotal)))
            # Charges that wrap around their modulus come out of order.
            new = merged(gauged.legs[index])
            indices = new.arranged(np.argsort(merged(old).order))
            tensor = tensor.take(own, new.legs[old.qconj], indices)
        return self.copy()._hold(tensor, legs=gauged.legs, qtotal=gauged.qtotal)

    @_overriding
    def take_slice(self, indices: Any, axes: Any) -> Self:
        if axes is to_iterable(axes):
            raise Unserved("it takes several legs")
        index, axis = self._plain_axis(axes)
        leg = self.legs[index].conj()
        unit = pack(Array.from_ndarray(1.0 * (np.arange(leg.ind_len) == indices), [leg]))
        others = [other for other in range(self.rank) if other != index]
        return make_resident(
            tensordot(self._stored.fetch(), unit, ([axis], [0])),
            [self.legs[other] for other in others],
            [self._labels[other] for other in others],
            renumbered([self._axes[other] for other in others], lambda old: old - (old > axis)),
        )


_NEEDING_BLOCKS = (BLOCKS | set(dir(Array))) - INHERITED - DESCRIPTION - {"__class__"}
_NEEDING_BLOCKS -= {name for name in vars(Resident) if not name.startswith("__")}


def _state(array: Any) -> dict[str, Any]:
    state: dict[str, Any] = object.__getattribute__(array, "__dict__")
    return state


def make_resident(
    tensor: BlockTensor, legs: list[Any], labels: list[Any], axes: list[Axes] | None = None
) -> Resident:
    """The tensor's legs must be the merged ones of these, or of those that their pipes combine."""
    chinfo = legs[0].chinfo
    return object.__new__(Resident)._hold(
        tensor,
        legs=legs,
        chinfo=chinfo,
        qtotal=chinfo.make_valid(tensor.total[::-1]),
        _labels=labels,
        _axes=list(range(len(legs))) if axes is None else axes,
    )


def resident(array: Any) -> Resident:
    """Returns a Resident that is equal to the array."""
    if type(array) is Resident:
        return array
    return make_resident(pack(array), array.legs[:], array._labels[:])


def holds(array: Any, stored: Stored | None) -> bool:
    """Returns whether an array is a Resident over that tensor, and leaves it unsettled."""
    return type(array) is Resident and _state(array)["_stored"] is stored


def _ordinary(tensor: BlockTensor, legs: list[Any], axes: list[Axes], qtotal: Any) -> Any:
    """Returns an array without labels."""
    if all(isinstance(each, int) for each in axes):
        own = dict(zip(flatten(axes), legs, strict=True))
        return unpack(tensor, [own[axis] for axis in sorted(own)], qtotal).itranspose(axes)
    split_legs: list[Any] = []
    split_axes: list[Axes] = []
    groups, pipes = [], []
    for leg, each in zip(legs, axes, strict=True):
        if not isinstance(each, int):
            groups.append(range(len(split_legs), len(split_legs) + len(each)))
            pipes.append(leg)
        split_legs += [leg] if isinstance(each, int) else leg.legs
        split_axes += [each] if isinstance(each, int) else each
    return _ordinary(tensor, split_legs, split_axes, qtotal).combine_legs(groups, pipes=pipes)


def settle(array: Any) -> Any:
    """Turns a Resident into an ordinary Array, in place. Returns its argument, whatever that is."""
    if type(array) is Resident:
        state = _state(array)
        made = _ordinary(state["_stored"].held, state["legs"], state["_axes"], state["qtotal"])
        state.update({name: getattr(made, name) for name in BLOCKS})
        object.__setattr__(array, "__class__", Array)
        del state["_stored"], state["_axes"]
    return array


def for_residents(own: Routine, served: Routine, operands: int) -> Routine:
    """As `or_else`, for a function that is served if one of its first arguments is a Resident."""
    either = or_else(own, served)

    @wraps(own)
    def function(*arguments: Any, **named: Any) -> Any:
        has_resident = Resident in map(type, arguments[:operands])
        return (either if has_resident else own)(*arguments, **named)

    return function
