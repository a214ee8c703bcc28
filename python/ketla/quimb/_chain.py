"""A matrix product state and its environments in the backend's memory, and DMRG's steps on them.

In the subscripts a, b and c are the ket's bonds, x and z the bra's, and w, v and y the operator's.
The letters s and t are the ket's physical legs, and S and T the bra's.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from ketla._block_plans import BlockPlan
from ketla._block_tensor import BlockTensor
from ketla._legs import Direction, Leg, Symmetry
from ketla._networks import read_einsum
from ketla._results import Array

# It takes an effective Hamiltonian and a start, and gives the lowest energy and its unit vector.
Solver: TypeAlias = Callable[[BlockPlan, BlockTensor], tuple[float, BlockTensor]]

# It takes a two-site tensor and whether the weight goes right. It gives the tensors of the two
# sites, and whether their product differs from what it took.
Splitter: TypeAlias = Callable[[BlockTensor, bool], tuple[BlockTensor, BlockTensor, bool]]


@lru_cache(maxsize=1024)
def _leg(extent: int, direction: Direction) -> Leg:
    return Leg(Symmetry(), [()], [extent], direction)


def _on_host(array: Array, *directions: Direction) -> BlockTensor:
    return BlockTensor(list(map(_leg, array.shape, directions)), array.reshape(-1))


def _contract(subscripts: str, *tensors: BlockTensor) -> BlockTensor:
    product: BlockTensor = tensors[0]._contract(*read_einsum(subscripts, tensors, True))
    return product


class Chain:
    """The arrays are as `Network` has them. `lefts[i]` is the environment of all sites before site
    i, and `rights[i]` that of all after it. Each is dropped when the sweep has passed it."""

    def __init__(self, kets: list[Array], operators: list[Array]) -> None:
        self.dtype = dtype = np.result_type(*kets, *operators)
        self.kets = [_on_host(ket, "in", "in", "out").astype(dtype).to() for ket in kets]
        # These stay in host memory, where a plan reads their zeros without waiting for the device.
        self.operators = [_on_host(operator, "in", "in", "out", "out") for operator in operators]
        one = np.ones((1, 1, 1), dtype)
        self.lefts = {0: _on_host(one, "in", "out", "out").to()}
        self.rights = {len(kets) - 1: _on_host(one, "out", "in", "in").to()}

    def to_arrays(self) -> list[Array]:
        return [ket.to_dense() for ket in self.kets]

    def shift_weight(self, site: int, rightwards: bool) -> None:
        """Makes a site an isometry, and multiplies the rest into its neighbour."""
        kets = self.kets
        if rightwards:
            kets[site], rest = kets[site].qr(2)
            kets[site + 1] = _contract("ab,bsc->asc", rest, kets[site + 1])
        else:
            rest, kets[site] = kets[site].lq(1)
            kets[site - 1] = _contract("asb,bc->asc", kets[site - 1], rest)

    def extend(self, site: int, rightwards: bool) -> None:
        """Adds a site to the environment on one side of it, which gives its neighbour's."""
        environments = self.lefts if rightwards else self.rights
        subscripts = "xwa,asb,xSz,wSsy->zyb" if rightwards else "zyb,asb,xSz,wSsy->xwa"
        operands = environments[site], self.kets[site], self.kets[site].conj()
        plan = BlockPlan(subscripts, *operands, self.operators[site], bound=[3])
        environments[site + 1 if rightwards else site - 1] = plan(*operands)

    def _joined(self, first: int) -> BlockTensor:
        return _contract("asc,ctb->astb", self.kets[first], self.kets[first + 1])

    def _hamiltonian(self, subscripts: str, start: BlockTensor, first: int, last: int) -> BlockPlan:
        fixed = self.lefts[first], *self.operators[first : last + 1], self.rights[last]
        return BlockPlan(subscripts, start, *fixed, bound=range(1, 1 + len(fixed)))

    def update_site(self, site: int, solver: Solver) -> float:
        """Replaces a site by the lowest state of its effective Hamiltonian, and returns the energy."""
        start = self.kets[site]
        hamiltonian = self._hamiltonian("asb,xwa,wSsy,zyb->xSz", start, site, site)
        energy, self.kets[site] = solver(hamiltonian, start)
        return energy

    def update_pair(
        self, first: int, rightwards: bool, solver: Solver, splitter: Splitter
    ) -> tuple[float, float]:
        """Does the same for a site and the next. Returns the energy before the truncation, and the
        expectation value after it, which is not divided by the norm."""
        start = self._joined(first)
        hamiltonian = self._hamiltonian("astb,xwa,wSsv,vTty,zyb->xSTz", start, first, first + 1)
        energy, lowest = solver(hamiltonian, start)
        self.kets[first], self.kets[first + 1], is_cut = splitter(lowest, rightwards)
        if not is_cut:
            return energy, energy
        kept = self._joined(first)
        return energy, kept.vdot(hamiltonian(kept)).real

    def step_on(self, first: int, last: int, rightwards: bool) -> None:
        """Moves the environments of the sites from first to last by one site."""
        self.extend(first if rightwards else last, rightwards)
        del self.lefts[first], self.rights[last]
