"""Converts between TeNPy's arrays and block tensors in host memory.

A block tensor's leg has one sector for each charge of TeNPy's leg, in ascending order, since fewer
sectors make a plan cheaper. Its charges have their parts reversed, so that a leg which ascends for
Ketla is sorted for TeNPy.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import count, pairwise, product, starmap
from operator import getitem
from typing import Any

import numpy as np
from tenpy.linalg import np_conserved as npc

from ketla import _core
from ketla._block_calls import inspect
from ketla._block_storage import make_layout
from ketla._block_tensor import BlockTensor
from ketla._legs import Integers, Leg, Symmetry, factor_name
from ketla._libraries import NUMPY
from ketla._results import Array

# A sweep meets each bond several times, and the legs of the sites and the MPO again and again.
_CACHED_LEGS = 512


@cache
def _symmetry(moduli: tuple[int, ...]) -> Symmetry:
    return Symmetry(*(factor_name(0 if modulus == 1 else modulus) for modulus in reversed(moduli)))


def to_ketla_charge(charge: Any) -> list[int]:
    return [int(part) for part in reversed(charge)]


def to_tenpy_leg(chinfo: Any, leg: Leg) -> Any:
    slices = np.concatenate([[0], np.cumsum(leg.extents)])
    qconj = 1 if leg.direction == "in" else -1
    return npc.LegCharge.from_qind(chinfo, slices, leg.charges[:, ::-1], qconj)


class MergedLeg:
    """Says where the sectors of one of TeNPy's legs lie in the block tensor's leg.

    Attributes:
        legs: The block tensor's leg, for each value of TeNPy's `qconj`.
        members: For each merged sector, the numbers of TeNPy's sectors and their windows in it.
        places: The merged sector and the window of each of TeNPy's sectors.
        is_unchanged: Whether the two legs have the same sectors in the same order.
    """

    def __init__(self, moduli: tuple[int, ...], charges: bytes, slices: bytes) -> None:
        ends = np.frombuffer(slices, np.int64).tolist()
        rows = np.frombuffer(charges, np.int64).reshape(len(ends) - 1, len(moduli))
        self.members: list[list[tuple[int, slice]]] = []
        self.places: dict[int, tuple[int, slice]] = {}
        distinct: list[list[int]] = []
        extents: list[int] = []
        for charge, sector in sorted(zip(rows[:, ::-1].tolist(), count(), strict=False)):
            if size := ends[sector + 1] - ends[sector]:
                if distinct[-1:] != [charge]:
                    distinct.append(charge)
                    extents.append(0)
                    self.members.append([])
                window = slice(extents[-1], extents[-1] + size)
                extents[-1] += size
                self.members[-1].append((sector, window))
                self.places[sector] = len(distinct) - 1, window
        self.is_unchanged = (
            list(self.places) == list(range(len(distinct))) == list(range(len(rows)))
        )
        self._ends = ends
        inward = Leg(_symmetry(moduli), np.array(distinct, np.int64), extents)
        self.legs = {1: inward, -1: inward.conj()}

    @cached_property
    def order(self) -> Integers:
        """TeNPy's index for each index of the merged leg."""
        spans = [self._ends[sector : sector + 2] for sector in self.places]
        return np.concatenate([np.arange(*span) for span in spans])

    def arranged(self, vector: Array) -> Array:
        """Returns a vector along TeNPy's leg in the merged leg's order."""
        return vector if self.is_unchanged else vector[self.order]


_remembered = lru_cache(_CACHED_LEGS)(MergedLeg)


def merged(leg: Any) -> MergedLeg:
    charges, slices = (np.asarray(a, np.int64).tobytes() for a in (leg.charges, leg.slices))
    return _remembered(tuple(leg.chinfo.mod.tolist()), charges, slices)


def pack(array: Any) -> BlockTensor:
    """Returns an ordinary array's entries as a block tensor in host memory, in double precision."""
    mergers = list(map(merged, array.legs))
    legs = [merger.legs[leg.qconj] for merger, leg in zip(mergers, array.legs, strict=True)]
    symmetry, layout = make_layout(NUMPY, legs, to_ketla_charge(array.qtotal))
    values = np.zeros(layout.entries, np.result_type(array.dtype, float))
    tensor = BlockTensor._of(NUMPY, symmetry, inspect(NUMPY, _core.block_over, layout, values))
    sectors, spans = _table(tensor)
    targets = dict(zip(map(tuple, sectors), spans, strict=True))
    blocks = zip(array._qdata.tolist(), array._data, strict=True)
    if all(merger.is_unchanged for merger in mergers):
        for row, block in blocks:
            values[targets[tuple(row)]].reshape(block.shape)[...] = block
        return tensor
    places, extents = [merger.places for merger in mergers], _extents(legs)
    for row, block in blocks:
        if block.size:
            key, window = zip(*map(getitem, places, row), strict=True)
            values[targets[key]].reshape(*map(getitem, extents, key))[window] = block
    return tensor


def _table(tensor: BlockTensor) -> tuple[list[list[int]], list[slice]]:
    """Returns the sectors of each block, and its span in the values."""
    return tensor.sectors.tolist(), list(starmap(slice, pairwise(tensor.offsets.tolist())))


def _extents(legs: Iterable[Leg]) -> list[list[int]]:
    return [leg.extents.tolist() for leg in legs]


def _parts(tensor: BlockTensor, mergers: list[MergedLeg]) -> Iterator[tuple[Sequence[int], Array]]:
    """Yields TeNPy's sectors and a new block for each place in a tensor that may hold one."""
    on_host = tensor._moved(NUMPY)
    values = (on_host.copy() if on_host is tensor else on_host).values
    extents = _extents(merger.legs[1] for merger in mergers)
    members = [merger.members for merger in mergers]
    is_unchanged = all(merger.is_unchanged for merger in mergers)
    for row, span in zip(*_table(tensor), strict=True):
        block = values[span].reshape(*map(getitem, extents, row))
        if is_unchanged:
            yield row, block
            continue
        for parts in product(*map(getitem, members, row)):
            key, window = zip(*parts, strict=True)
            yield key, block[window]


def unpack(tensor: BlockTensor, legs: Sequence[Any], qtotal: Any) -> Any:
    """Returns an ordinary array with these legs. It has its own values, and no blocks of zeros."""
    rows, array = [], npc.Array(legs, tensor.dtype, qtotal)
    for key, part in _parts(tensor, list(map(merged, legs))):
        if part.item(0) or part.any():
            rows.append(key)
            array._data.append(np.ascontiguousarray(part))
    array._qdata = np.array(rows, np.intp).reshape(len(rows), len(legs))
    array._qdata_sorted = False
    array.isort_qdata()
    return array
