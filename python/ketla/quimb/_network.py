"""Reads the tensors of a quimb DMRG as plain arrays, and writes a new state back."""

from itertools import pairwise
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ketla._hosts import despite_interrupt
from ketla._operands import REAL
from ketla._results import Array


class Declined(Exception):
    """Ketla does not serve this sweep, and the message says why."""


class TooSmall(Declined):
    """Ketla would gain nothing on this sweep, which is no cause for a warning."""


# The names of a tensor's indices in Ketla's order. None stands for the bond past an end of the chain.
_Order = tuple[str | None, ...]


class _Site(NamedTuple):
    """The ket's and the bra's order is left, physical, right. The operator's is left, the bra's
    physical, the ket's physical, right."""

    ket: _Order
    bra: _Order
    operator: _Order


def _shared(a: Any, b: Any, what: str) -> str:
    names: list[str] = [name for name in a.inds if name in b.inds]
    if len(names) != 1:
        raise Declined(f"{what} share {len(names)} indices")
    return names[0]


def _bonds(tensors: list[Any], what: str) -> list[str | None]:
    pairs = pairwise(tensors)
    return [None, *(_shared(a, b, f"two neighbours in the {what}") for a, b in pairs), None]


def _read(tensor: Any, order: _Order) -> Array:
    present = [name for name in order if name is not None]
    if sorted(present) != sorted(tensor.inds):
        raise Declined("a tensor has more indices than its bonds and its site's")
    array = np.asarray(tensor.data).transpose([tensor.inds.index(name) for name in present])
    return np.expand_dims(array, [axis for axis, name in enumerate(order) if name is None])


def _write(tensor: Any, order: _Order, array: Array, keep_order: bool) -> None:
    present = [name for name in order if name is not None]
    array = array.squeeze(tuple(axis for axis, name in enumerate(order) if name is None))
    names = tensor.inds if keep_order else present
    tensor.modify(data=array.transpose([present.index(name) for name in names]), inds=names)


def _check_plain(engine: Any, tensors: list[Any]) -> None:
    """Raises Declined unless the energy is the network of just these tensors, with NumPy's arrays."""
    if set(map(id, engine.TN_energy)) != set(map(id, tensors)):
        raise Declined("TN_energy is not a network of one bra, operator and ket for each site")
    if any(network.exponent for network in (engine.TN_energy, engine._k, engine.ham)):
        raise Declined("the state or the Hamiltonian has an exponent")
    for tensor in tensors:
        if not isinstance(tensor.data, np.ndarray):
            raise Declined(f"a tensor holds a {type(tensor.data).__name__}, and no NumPy array")
        if tensor.data.dtype not in REAL:
            raise Declined(f"a tensor has entries of type {tensor.data.dtype}")


class Network:
    """The state and the Hamiltonian of an open chain.

    Attributes:
        kets: For each site, an array with the axes left, physical and right.
        operators: For each site, an array with the axes left, bra, ket and right.
    """

    def __init__(self, engine: Any) -> None:
        kets, bras, operators = (
            [network[site] for site in range(engine.L)]
            for network in (engine._k, engine._b, engine.ham)
        )
        _check_plain(engine, kets + bras + operators)
        ket_bonds, bra_bonds = _bonds(kets, "state"), _bonds(bras, "state")
        bonds = _bonds(operators, "Hamiltonian")
        self._sites = []
        for i, operator in enumerate(operators):
            ket, bra = (_shared(own[i], operator, "a site's tensors") for own in (kets, bras))
            self._sites.append(
                _Site(
                    (ket_bonds[i], ket, ket_bonds[i + 1]),
                    (bra_bonds[i], bra, bra_bonds[i + 1]),
                    (bonds[i], bra, ket, bonds[i + 1]),
                )
            )
        self._tensors = list(zip(kets, bras, strict=True))
        self.kets = list(map(_read, kets, (site.ket for site in self._sites)))
        self.operators = list(map(_read, operators, (site.operator for site in self._sites)))

    def largest_order(self, width: int) -> int:
        """Returns the order of the largest eigenproblem of so many neighbouring sites."""
        kets = self.kets
        groups = [kets[first : first + width] for first in range(len(kets) - width + 1)]
        orders: list[int] = [
            group[0].shape[0] * prod(ket.shape[1] for ket in group) * group[-1].shape[2]
            for group in groups
        ]
        return max(orders)

    def _assign(self, kets: list[Array], keep_order: bool) -> None:
        for (ket, bra), site, array in zip(self._tensors, self._sites, kets, strict=True):
            _write(ket, site.ket, array, keep_order)
            _write(bra, site.bra, array.conj(), keep_order)

    def write(self, kets: list[Array], keep_order: bool) -> None:
        """Gives quimb's tensors these values, with their indices as they are or else in Ketla's
        order. An interruption waits until all have theirs, as half a new state would be none."""
        despite_interrupt(self._assign, kets, keep_order)
