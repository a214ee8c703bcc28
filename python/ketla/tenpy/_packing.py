"""Converts between TeNPy's arrays and block tensors in host memory.

A block tensor's leg has one sector for each charge of TeNPy's leg, in ascending order, since fewer
sectors make a plan cheaper. Its charges have their parts reversed, so that a leg which ascends for
Ketla is sorted for TeNPy.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise, product
from typing import Any

import numpy as np
from tenpy.linalg import np_conserved as npc

from ketla._block_storage import make_layout
from ketla._block_tensor import BlockTensor
from ketla._legs import Integers, Leg, Symmetry, factor_name
from ketla._libraries import NUMPY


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
        members: For each merged sector, the numbers of TeNPy's sectors and their windows in it.
    """

    def __init__(self, leg: Any) -> None:
        self._leg = leg
        sizes: dict[tuple[int, ...], list[tuple[int, int]]] = {}
        spans = zip(leg.charges[:, ::-1].tolist(), pairwise(leg.slices.tolist()), strict=True)
        for sector, (charge, (start, end)) in enumerate(spans):
            if end > start:
                sizes.setdefault(tuple(charge), []).append((sector, end - start))
        self._charges = sorted(sizes)
        self.members: list[list[tuple[int, slice]]] = []
        for merged in self._charges:
            windows, start = [], 0
            for sector, size in sizes[merged]:
                windows.append((sector, slice(start, start + size)))
                start += size
            self.members.append(windows)

    def leg(self) -> Leg:
        symmetry = _symmetry(tuple(self._leg.chinfo.mod.tolist()))
        charges = np.array(self._charges, np.int64)
        extents = [windows[-1][1].stop for windows in self.members]
        return Leg(symmetry, charges, extents, "in" if self._leg.qconj > 0 else "out")

    def places(self) -> dict[int, tuple[int, slice]]:
        """Returns the merged sector and the window of each of TeNPy's sectors."""
        return {
            sector: (merged, window)
            for merged, windows in enumerate(self.members)
            for sector, window in windows
        }


def merged_order(leg: Any) -> Integers:
    """Returns TeNPy's index for each index of the merged leg."""
    if leg.chinfo.qnumber == 0:
        return np.arange(leg.ind_len)
    ranks = np.argsort(np.lexsort(leg.charges.T))
    return np.argsort(np.repeat(ranks, np.diff(leg.slices)), kind="stable")


def pack(array: Any) -> BlockTensor:
    """Returns an ordinary array's entries as a block tensor in host memory, in double precision."""
    merged = [MergedLeg(leg) for leg in array.legs]
    legs, total = [each.leg() for each in merged], to_ketla_charge(array.qtotal)
    entries = make_layout(NUMPY, legs, total)[1].entries
    tensor = BlockTensor(legs, np.zeros(entries, np.result_type(array.dtype, float)), total)
    sectors, blocks = tensor.to_blocks()
    targets = dict(zip(map(tuple, sectors.tolist()), blocks, strict=True))
    places = [each.places() for each in merged]
    for row, block in zip(array._qdata.tolist(), array._data, strict=True):
        if block.size:
            key, window = zip(*map(dict.__getitem__, places, row), strict=True)
            targets[key][window] = block
    return tensor


def unpack(tensor: BlockTensor, legs: Sequence[Any], qtotal: Any) -> Any:
    """Returns an ordinary array with these legs. It has its own values, and no blocks of zeros."""
    on_host = tensor._moved(NUMPY)
    sectors, blocks = (on_host.copy() if on_host is tensor else on_host).to_blocks()
    members = [MergedLeg(leg).members for leg in legs]
    rows, array = [], npc.Array(legs, tensor.dtype, qtotal)
    for row, block in zip(sectors.tolist(), blocks, strict=True):
        for parts in product(*map(list.__getitem__, members, row)):
            key, window = zip(*parts, strict=True)
            part = block[window]
            if part.item(0) or part.any():
                rows.append(key)
                array._data.append(np.ascontiguousarray(part))
    array._qdata = np.array(rows, np.intp).reshape(len(rows), len(legs))
    array._qdata_sorted = False
    array.isort_qdata()
    return array
