"""Finds the ground state of the square lattice's Heisenberg model as a variational iPEPS.

The state is one real tensor with the symmetry of a square (C4v). CTMRG contracts the infinite network
around a bond, and PyTorch differentiates the energy through its truncations. It needs PyTorch.
"""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import torch

import ketla

Tensor: TypeAlias = Any


class Environment(NamedTuple):
    corner: Tensor  # (chi, chi)
    edge: Tensor  # (chi, D^2, chi)
    isometry: Tensor | None  # of the step that made them


class Algebra(NamedTuple):
    """What a step needs of a library."""

    einsum: Callable[..., Tensor]
    dominant: Callable[[Tensor, int, Tensor | None], Tensor]


def dominant(matrix: Tensor, chi: int, start: Tensor | None) -> Tensor:
    """Returns the eigenvectors of the largest moduli, but none whose value is mere rounding."""
    if start is not None and len(start) != len(matrix):
        start = None
    cut = ketla.eigh_truncated(matrix, by="modulus", max_rank=chi, rtol=1e-13, start=start)
    return cut.eigenvectors


KETLA = Algebra(ketla.einsum, dominant)


def symmetrized(site: Tensor) -> Tensor:
    """The legs are the spin, and then up, left, down and right."""
    site = site + site.permute(0, 1, 4, 3, 2)
    site = site + site.permute(0, 3, 2, 1, 4)
    site = site + site.permute(0, 2, 1, 4, 3)
    return site / site.norm()


def double_layer(site: Tensor, algebra: Algebra = KETLA) -> Tensor:
    """Returns the ket and the bra with their bonds fused, and their spins left open."""
    fused = [site.shape[1] ** 2] * 4
    return algebra.einsum("suldr,tULDR->stuUlLdDrR", site, site).reshape(2, 2, *fused)


def traced(layer: Tensor) -> Tensor:
    return layer[0, 0] + layer[1, 1]


def boundary(site: Tensor) -> Environment:
    """Returns the environment of one site whose outer bonds join the ket to the bra."""
    site = site.detach()
    fused = site.shape[1] ** 2
    corner = ketla.einsum("suldr,sulDR->dDrR", site, site).reshape(fused, fused)
    edge = ketla.einsum("suldr,suLDR->lLdDrR", site, site).reshape(fused, fused, fused)
    return Environment(corner, edge, None)


def step(bulk: Tensor, old: Environment, chi: int, algebra: Algebra = KETLA) -> Environment:
    """Absorbs a row and a column of sites, and cuts the bond back to chi."""
    einsum = algebra.einsum
    edges = einsum("aui,alj->uilj", einsum("ab,bui->aui", old.corner, old.edge), old.edge)
    order = len(old.corner) * len(bulk)
    enlarged = einsum("uilj,uldr->irjd", edges, bulk).reshape(order, order)
    isometry = algebra.dominant(enlarged, chi, old.isometry)

    # The eigenvalues would serve as the corner too. The projected matrix does not depend on the basis
    # that a multiplet happens to get, so it has a derivative at degenerate values as well.
    corner = einsum("pa,pb->ab", isometry, einsum("pq,qb->pb", enlarged, isometry))
    legs = isometry.reshape(len(old.corner), len(bulk), -1)
    edge = einsum("ujla,uldr->jdra", einsum("iuj,ila->ujla", old.edge, legs), bulk)
    edge = einsum("jdra,jrb->adb", edge, legs)
    corner, edge = corner + corner.T, edge + edge.permute(2, 1, 0)
    return Environment(corner / corner.norm(), edge / edge.norm(), isometry.detach())


def converge(
    site: Tensor, chi: int, tolerance: float = 1e-10, most_steps: int = 200
) -> Environment:
    """Makes steps, with no gradients, until the corner's spectrum stays as it is."""
    bulk, environment = traced(double_layer(site.detach())), boundary(site)
    for _ in range(most_steps):
        before = environment.corner.diagonal().abs()
        environment = step(bulk, environment, chi)
        after = environment.corner.diagonal().abs()
        if before.shape == after.shape and (before - after).norm() < tolerance:
            break
    return environment


def energy(
    site: Tensor, environment: Environment, chi: int, steps: int, algebra: Algebra = KETLA
) -> Tensor:
    """Returns the energy of a site after so many more steps, which carry its gradient."""
    einsum, layer = algebra.einsum, double_layer(site, algebra)
    bulk = traced(layer)
    for _ in range(steps):
        environment = step(bulk, environment, chi, algebra)
    corner, edge, _ = environment
    above = einsum("ab,bui->aui", corner, edge)
    left = einsum("aui,alb->uilb", above, edge)
    left = einsum("uilb,bdj->uildj", left, above)
    half = einsum("uildj,stuldr->stirj", left, layer)
    density = einsum("stirj,STirj->sStT", half, half).reshape(4, 4)

    # S . S, with every second spin turned over so that one tensor serves both sublattices.
    bond = site.new_tensor([[-1, 0, 0, -2], [0, 1, 0, 0], [0, 0, 1, 0], [-2, 0, 0, -1]]) / 4
    return 2 * (density * bond).sum() / density.trace()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bond", type=int, default=2, help="the state's bond dimension D")
    parser.add_argument("--chi", type=int, default=16, help="the environment's bond dimension")
    parser.add_argument("--steps", type=int, default=12, help="of CTMRG that are differentiated")
    parser.add_argument("--rounds", type=int, default=4, help="of ten L-BFGS iterations")
    parser.add_argument("--device", default="cpu", help="PyTorch's, such as cuda")
    call = parser.parse_args()
    if min(call.bond, call.chi, call.steps, call.rounds) < 1:
        parser.error("all numbers must be at least 1")

    torch.manual_seed(0)
    free = torch.rand(2, *[call.bond] * 4, dtype=torch.float64).to(call.device).requires_grad_()
    optimizer = torch.optim.LBFGS([free], max_iter=10, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimizer.zero_grad()
        site = symmetrized(free)
        value = energy(site, converge(site, call.chi), call.chi, call.steps)
        value.backward()
        return value.detach()

    print(f"{'round':>5} {'energy a site':>14} {'gradient':>9}")
    for number in range(call.rounds):
        optimizer.step(evaluate)
        print(f"{number + 1:5} {evaluate():14.8f} {free.grad.norm():9.1e}")


if __name__ == "__main__":
    main()
