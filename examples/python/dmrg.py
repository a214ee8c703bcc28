"""The ground state of the half-filled Hubbard model on a cylinder, by two-site DMRG with a mixer.

KETLA_BACKEND=cuda runs it on a GPU, where all tensors then stay.
"""

import argparse

from hubbard import Chain, hamiltonian, neel

import ketla
from ketla import BlockTensor

LANCZOS_STEPS = 4
FIRST_BOND = 16
MIXING_DECAY, LEAST_MIXING = 10, 5e-8


def split_with_mixer(
    chain: Chain, i: int, theta: BlockTensor, rightwards: bool, max_bond: int, mixing: float
) -> float:
    """Cuts a density matrix that also has the states which the Hamiltonian leads to (White, 2005).
    A hop between distant sites needs those, and the wave function alone gains them slowly or never."""
    if rightwards:
        network = chain.left[i], theta, chain.mpo[i]
        reached = ketla.einsum("xwa,astb,wSsv->xSvtb", *network)
        rho = ketla.einsum("astb,AStb->asAS", theta, theta.conj())
        rho += mixing * ketla.einsum("asvtb,ASvtb->asAS", reached, reached.conj())
        _, u, report = rho.eigh_truncated(max_rank=max_bond)
        centre = ketla.einsum("asm,astb->mtb", u.conj(), theta)
        chain.sites[i : i + 2] = u, centre / centre.norm()
    else:
        network = theta, chain.mpo[i + 1], chain.right[i + 1]
        reached = ketla.einsum("astb,vTty,zyb->asvTz", *network)
        rho = ketla.einsum("astb,asTB->tbTB", theta, theta.conj())
        rho += mixing * ketla.einsum("asvtb,asvTB->tbTB", reached, reached.conj())
        _, v, report = rho.eigh_truncated(max_rank=max_bond, direction="in")
        centre = ketla.einsum("astb,tbm->asm", theta, v.conj())
        chain.sites[i : i + 2] = centre / centre.norm(), v.transpose(2, 0, 1)
    chain.extend(i if rightwards else i + 1, rightwards)
    return float(report.discarded_weight)


def sweep(chain: Chain, max_bond: int, mixing: float) -> tuple[float, float]:
    """Updates each bond, there and back. Returns the energy and the largest discarded weight."""
    last, weights = len(chain.sites) - 2, []
    for turn in range(2 * last):
        i, rightwards = last - abs(turn - last), turn < last
        theta, h = chain.join(i)
        (energy,), (theta,), _ = ketla.lanczos(h, v0=theta, steps=LANCZOS_STEPS)
        if mixing:
            weights.append(split_with_mixer(chain, i, theta, rightwards, max_bond, mixing))
        else:
            weights.append(chain.split(i, theta, rightwards, max_bond))
    return energy, max(weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--length", type=int, default=4, help="of the cylinder")
    parser.add_argument("--width", type=int, default=2, help="round it; 1 gives a chain")
    parser.add_argument("--repulsion", type=float, default=8, help="U over t")
    parser.add_argument("--bond", type=int, default=256, help="the largest bond dimension")
    parser.add_argument("--mixing", type=float, default=1e-3, help="in the first sweep")
    parser.add_argument("--sweeps", type=int, default=8)
    given = parser.parse_args()
    if min(given.length, given.width, given.bond) < 1 or given.length * given.width < 3:
        parser.error("it needs three sites or more, and a bond of at least 1")

    mpo = hamiltonian(given.length, given.width, given.repulsion)
    chain = Chain(mpo, neel(given.length, given.width))
    print("sweep  bond  mixing            energy  discarded")
    mixing = given.mixing
    for number in range(given.sweeps):
        bond = min(FIRST_BOND << number, given.bond)
        energy, discarded = sweep(chain, bond, mixing)
        print(f"{number + 1:5} {bond:5} {mixing:7.0e} {energy:17.12f} {discarded:10.1e}")
        mixing = mixing / MIXING_DECAY if mixing / MIXING_DECAY > LEAST_MIXING else 0


if __name__ == "__main__":
    main()
