"""Contracts a fermionic PEPS, and compares it with the Slater determinant that it stands for.

Spinless fermions start on one sublattice of a square lattice, and the gate exp(t (c+ c + h.c.)) acts
once on each bond. The tensors are graded by their parity, so there are no swap gates and no
Jordan-Wigner strings: every sign comes from the order of the legs.
"""

import argparse
from collections.abc import Sequence

import numpy as np

import ketla
from ketla import BlockTensor, Leg

SITE = Leg(ketla.Symmetry("U1", fermionic=True), [0, 1])
TIME = 0.4

Bonds = Sequence[tuple[int, int]]


def ladder_operators() -> tuple[BlockTensor, BlockTensor]:
    legs = [SITE, SITE.conj()]
    create = BlockTensor.from_dense(legs, [[0, 0], [1, 0]], total=1)
    return create, BlockTensor.from_dense(legs, [[0, 1], [0, 0]], total=-1)


def make_peps(filled: Sequence[int], bonds: Bonds) -> list[BlockTensor]:
    """Each tensor has its site's leg, and then one for each of its bonds in their order."""
    create, destroy = ladder_operators()
    hop = ketla.einsum("us,vt->uvst", create, destroy) - ketla.einsum(
        "us,vt->uvst", destroy, create
    )
    first, _, second, _ = hop.expm(TIME).svd_truncated([0, 2], rtol=1e-14, absorb="both")
    peps = [BlockTensor.from_dense([SITE], np.eye(2)[number], total=number) for number in filled]
    for i, j in bonds:
        peps[i] = ketla.einsum("usb,s...->u...b", first, peps[i])
        peps[j] = ketla.einsum("bvt,t...->v...b", second, peps[j])
    return peps


def overlap(bra: Sequence[BlockTensor], ket: Sequence[BlockTensor], bonds: Bonds) -> float:
    """Contracts both layers in one call. The bra's tensors stand in reverse, as its conjugate has
    them. Their order matters because the tensors of filled sites are odd."""
    count = len(ket)
    # The sites have the first labels, the ket's bonds the next ones, and the bra's the last.
    own = [[k for k, bond in enumerate(bonds) if site in bond] for site in range(count)]
    kets = [[site + 1, *(count + 1 + k for k in own[site])] for site in range(count)]
    bras = [[labels[0], *(label + len(bonds) for label in labels[1:])] for labels in kets]
    tensors = [*(tensor.conj() for tensor in reversed(bra)), *ket]
    return float(ketla.ncon(tensors, [*reversed(bras), *kets], order="auto"))


def applied(operator: BlockTensor, site: int, peps: Sequence[BlockTensor]) -> list[BlockTensor]:
    """An odd operator has to pass the tensors before its site."""
    sign = (-1) ** sum(tensor.total[0] for tensor in peps[:site])
    return [*peps[:site], sign * ketla.tensordot(operator, peps[site], 1), *peps[site + 1 :]]


def slater_results(filled: Sequence[int], bonds: Bonds) -> tuple[float, np.ndarray]:
    """Returns the squared norm, and the matrix of <c+_i c_j>."""
    orbitals = np.eye(len(filled))[:, np.flatnonzero(filled)]
    gate = np.array([[np.cosh(TIME), np.sinh(TIME)], [np.sinh(TIME), np.cosh(TIME)]])
    for i, j in bonds:
        orbitals[[i, j]] = gate @ orbitals[[i, j]]
    gram = orbitals.T @ orbitals
    return np.linalg.det(gram), orbitals @ np.linalg.solve(gram, orbitals.T)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, choices=range(2, 6), default=4, help="of the square")
    size = parser.parse_args().size

    sites = range(size * size)
    filled = [(site // size + site % size) % 2 for site in sites]
    bonds = [(site, site + 1) for site in sites if (site + 1) % size]
    bonds += [(site, site + size) for site in sites[:-size]]
    peps = make_peps(filled, bonds)
    norm, (exact_norm, correlations) = overlap(peps, peps, bonds), slater_results(filled, bonds)
    print(f"{'':12} {'PEPS':>20} {'Slater determinant':>20}")
    print(f"{'<psi|psi>':12} {norm:20.12e} {exact_norm:20.12e}")
    _, destroy = ladder_operators()
    for i, j in (0, 1), (1, size + 1), (1, size), (0, sites[-1]):
        value = overlap(applied(destroy, i, peps), applied(destroy, j, peps), bonds) / norm
        print(f"{f'<c+_{i} c_{j}>':12} {value:20.12e} {correlations[i, j]:20.12e}")


if __name__ == "__main__":
    main()
