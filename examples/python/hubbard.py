"""The Hubbard model on a cylinder as a matrix product operator, and a state between environments.

The charges are the number of electrons and twice their spin. The operators carry Jordan-Wigner
strings, so the tensors need no fermionic signs.
"""

from collections.abc import Sequence

import numpy as np

import ketla
from ketla import BlockPlan, BlockTensor, Leg

CHARGES = ketla.Symmetry("U1", "U1")
EMPTY, UP, DOWN, BOTH = range(4)
SITE = Leg(CHARGES, [(0, 0), (1, 1), (1, -1), (2, 0)])
PARITY = np.diag([1.0, -1, -1, 1])
CREATE_UP, CREATE_DOWN = np.diag([1.0, 0, 1], -1), np.diag([1.0, -1], -2)
DOUBLE = np.diag([0.0, 0, 0, 1])

# Each operator that can begin a hop, with the charge that it adds.
HOPS = [(CREATE_UP, (1, 1)), (CREATE_DOWN, (1, -1))]
HOPS += [(CREATE_UP.T, (-1, -1)), (CREATE_DOWN.T, (-1, 1))]


def neighbours(length: int, width: int) -> set[tuple[int, int]]:
    """Site (x, y) has the number x * width + y, and y runs round the cylinder."""
    along = {(i, i + width) for i in range((length - 1) * width)}
    around = {(i, i - i % width + (i + 1) % width) for i in range(length * width)}
    return {(min(pair), max(pair)) for pair in along | around if pair[0] != pair[1]}


def hamiltonian(length: int, width: int, repulsion: float) -> list[BlockTensor]:
    """Returns a tensor for each site, with the legs left, out, in and right. Index 0 of a bond says
    that no term has begun, and 1 that it has ended. The others are hops, by kind and distance."""
    charges = [(0, 0)] + [charge for _, charge in HOPS]
    bond = Leg(CHARGES, charges, [2] + [width] * len(HOPS))
    pairs, tensors = neighbours(length, width), []
    for site in range(length * width):
        w = np.zeros((bond.size, 4, 4, bond.size))
        w[0, :, :, 0] = w[1, :, :, 1] = np.eye(4)
        w[0, :, :, 1] = repulsion * DOUBLE
        for kind, (operator, _) in enumerate(HOPS):
            first = 2 + kind * width
            sign = 1 if kind < 2 else -1
            w[0, :, :, first] = sign * operator @ PARITY
            for distance in range(1, width + 1):
                index = first + distance - 1
                w[index, :, :, 1] = -operator.T * ((site - distance, site) in pairs)
                if distance < width:
                    w[index, :, :, index + 1] = PARITY
        tensors.append(BlockTensor.from_dense([bond, SITE, SITE.conj(), bond.conj()], w))
    # A plan can bind a tensor in host memory without waiting for a device.
    return [tensor.to("cpu") for tensor in tensors]


def neel(length: int, width: int) -> list[int]:
    return [(UP, DOWN)[(x + y) % 2] for x in range(length) for y in range(width)]


def unit(legs: Sequence[Leg], index: int, dtype: type) -> BlockTensor:
    """Returns a tensor with a single 1 on its middle leg, between two legs of size 1."""
    return BlockTensor.from_dense(legs, np.eye(legs[1].size, dtype=dtype)[None, index, :, None])


class Chain:
    """A matrix product state, whose tensors have the legs left, site and right. `left[i]` is the
    environment of the sites before i, and `right[i]` that of the sites after it."""

    def __init__(self, mpo: list[BlockTensor], start: Sequence[int], dtype: type = float) -> None:
        sums = np.cumsum([(0, 0), *SITE.charges[start]], axis=0)
        bonds = [Leg(CHARGES, [charge]) for charge in sums]
        self.mpo = mpo
        self.sites = [
            unit([bonds[i], SITE, bonds[i + 1].conj()], state, dtype)
            for i, state in enumerate(start)
        ]
        first, last, channel = bonds[0], bonds[-1], mpo[0].legs[0]
        self.left = {0: unit([first, channel.conj(), first.conj()], 0, dtype)}
        self.right = {len(mpo) - 1: unit([last.conj(), channel, last], 1, dtype)}
        for i in range(len(mpo) - 1, 0, -1):
            self.extend(i, rightwards=False)

    def extend(self, i: int, rightwards: bool) -> None:
        """Adds site i to an environment. The plan runs once, but it can skip the MPO's zeros."""
        environments, step = (self.left, 1) if rightwards else (self.right, -1)
        equation = "xwa,asb,xSz,wSsy->zyb" if rightwards else "zyb,asb,xSz,wSsy->xwa"
        free = environments[i], self.sites[i], self.sites[i].conj()
        environments[i + step] = BlockPlan(equation, *free, self.mpo[i], bound=[3])(*free)

    def join(self, i: int) -> tuple[BlockTensor, BlockPlan]:
        """Returns the wave function of sites i and i + 1, and its effective Hamiltonian."""
        theta = ketla.einsum("asm,mtb->astb", *self.sites[i : i + 2])
        network = self.left[i], theta, *self.mpo[i : i + 2], self.right[i + 1]
        return theta, BlockPlan("xwa,astb,wSsv,vTty,zyb->xSTz", *network, bound=[0, 2, 3, 4])

    def split(self, i: int, theta: BlockTensor, rightwards: bool, max_bond: int) -> float:
        """Moves the state's centre to site i + 1 or to i, and returns the discarded weight."""
        self.sites[i], _, self.sites[i + 1], report = theta.svd_truncated(
            max_rank=max_bond,
            atol=1e-14,
            renormalize="unit",
            absorb="right" if rightwards else "left",
        )
        self.extend(i if rightwards else i + 1, rightwards)
        return report.discarded_weight
