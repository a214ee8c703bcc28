"""A Hubbard chain's Néel state melts in real time, by the two-site time-dependent variational
principle (Haegeman, Lubich, Oseledets, Vandereycken and Verstraete, 2016).

KETLA_BACKEND=cuda runs it on a GPU, where all tensors then stay.
"""

import argparse

import numpy as np
from hubbard import DOUBLE, SITE, Chain, hamiltonian, neel

import ketla
from ketla import BlockPlan, BlockTensor

KRYLOV_TOLERANCE = 1e-10


def evolved(h: BlockPlan, x: BlockTensor, time: float) -> BlockTensor:
    y: BlockTensor = ketla.expm_multiply(h, x, -1j * time, hermitian=True, tol=KRYLOV_TOLERANCE)
    return y


def one_site_hamiltonian(chain: Chain, i: int) -> BlockPlan:
    network = chain.left[i], chain.sites[i], chain.mpo[i], chain.right[i]
    return BlockPlan("xwa,asb,wSsy,zyb->xSz", *network, bound=[0, 2, 3])


def half_step(chain: Chain, rightwards: bool, time: float, max_bond: int) -> float:
    """Evolves each bond forwards, and each site between two bonds backwards. Returns the sum of the
    discarded weights."""
    bonds = range(len(chain.sites) - 1)[:: 1 if rightwards else -1]
    discarded = 0.0
    for i in bonds:
        theta, h = chain.join(i)
        discarded += chain.split(i, evolved(h, theta, time), rightwards, max_bond)
        if i != bonds[-1]:
            centre = i + 1 if rightwards else i
            h = one_site_hamiltonian(chain, centre)
            chain.sites[centre] = evolved(h, chain.sites[centre], -time)
    return discarded


def energy(chain: Chain) -> float:
    """The state's centre is at site 0, here and in the next function."""
    return float(chain.sites[0].vdot(one_site_hamiltonian(chain, 0)(chain.sites[0])).real)


def profile(chain: Chain, diagonal: np.ndarray) -> np.ndarray:
    """Returns a diagonal operator's expectation value at each site."""
    behind = BlockTensor.identity(chain.sites[0].legs[:1])
    values = []
    for site in chain.sites:
        weighted = ketla.einsum("xa,asb->xsb", behind, site)
        values.append(site.vdot(weighted.scale(1, diagonal)).real)
        behind = ketla.einsum("xsz,xsb->zb", site.conj(), weighted)
    return np.array(values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=8)
    parser.add_argument("--repulsion", type=float, default=4, help="U over t")
    parser.add_argument("--bond", type=int, default=64, help="the largest bond dimension")
    parser.add_argument("--step", type=float, default=0.05, help="of time")
    parser.add_argument("--steps", type=int, default=20)
    given = parser.parse_args()
    if given.sites < 2 or given.bond < 1:
        parser.error("it needs two sites or more, and a bond of at least 1")

    chain = Chain(hamiltonian(given.sites, 1, given.repulsion), neel(given.sites, 1), complex)
    spin, stagger = SITE.charges[:, 1] / 2, (-1) ** np.arange(given.sites)
    print("  time  bond  staggered spin  double occupancy    energy  discarded")
    discarded = 0.0
    for step in range(1, given.steps + 1):
        for rightwards in True, False:
            discarded += half_step(chain, rightwards, given.step / 2, given.bond)
        bond = max(site.shape[0] for site in chain.sites)
        order, double = (stagger * profile(chain, spin)).mean(), profile(chain, DOUBLE.diagonal())
        print(
            f"{step * given.step:6.3f} {bond:5} {order:15.10f} {double.mean():17.10f}"
            f" {energy(chain):9.1e} {discarded:10.1e}"
        )


if __name__ == "__main__":
    main()
