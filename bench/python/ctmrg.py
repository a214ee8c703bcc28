"""Times the CTMRG of examples/python/ipeps.py on Ketla, against the same program on torch.linalg.

The state is the Néel state plus seeded noise, and untimed steps bring its environment near to
convergence. `ctmrg` is one further step, and `ctmrg-gradient` is the energy after six, with its
gradient. The tensors are on the device of KETLA_BACKEND, and the medians are shown.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import results
import torch

import ketla

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples/python"))

import ipeps

GRADIENT_STEPS = 6
NOISE = 0.2
CONVERGED = 1e-8  # the change of the corner's spectrum in a step
ENERGY_TOLERANCE, GRADIENT_TOLERANCE = 1e-8, 1e-6  # relative


def dominant_by_torch(matrix: Any, chi: int, _start: Any) -> Any:
    values, vectors = torch.linalg.eigh(matrix)
    return vectors[:, values.abs().argsort(descending=True)[:chi]]


TORCH = ipeps.Algebra(torch.einsum, dominant_by_torch)


def noisy_neel(bond: int, device: str) -> Any:
    """The weights of a bond's states fall as they do in an optimised state."""
    torch.manual_seed(0)
    site = NOISE * torch.randn(2, *[bond] * 4, dtype=torch.float64)
    site[0, 0, 0, 0, 0] = 1
    weights = torch.arange(1, bond + 1, dtype=torch.float64) ** -0.5
    return torch.einsum("suldr,u,l,d,r->suldr", site, *[weights] * 4).to(device)


def timed(job: Callable[[], Any], rounds: int, device: str) -> tuple[float, Any]:
    """Returns the median in ms and the result, after one round that is not timed."""
    seconds = []
    for _ in range(1 + rounds):
        start = time.perf_counter()
        result = job()
        if device != "cpu":
            torch.cuda.synchronize(device)
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds[1:]), result


def compare(bond: int, chi: int, rounds: int) -> list[results.Line]:
    backend = ketla.info()
    device = f"cuda:{backend.device}" if backend.name == "cuda" else "cpu"
    free = noisy_neel(bond, device)
    site = ipeps.symmetrized(free)
    bulk, environment = ipeps.traced(ipeps.double_layer(site)), ipeps.converge(site, chi, CONVERGED)
    spectrum = environment.corner.diagonal().abs()
    print(f"the corner keeps {len(spectrum)} values, down to {spectrum[-1] / spectrum[0]:.1e}")

    def gradient(algebra: ipeps.Algebra) -> Any:
        leaf = free.clone().requires_grad_()
        ipeps.energy(ipeps.symmetrized(leaf), environment, chi, GRADIENT_STEPS, algebra).backward()
        return leaf.grad

    def energy_in(stepped: ipeps.Environment) -> Any:
        return ipeps.energy(site, stepped, chi, 0, TORCH)

    cases: list[tuple[str, Callable[..., Any], Callable[[Any], Any], float]] = [
        ("ctmrg", partial(ipeps.step, bulk, environment, chi), energy_in, ENERGY_TOLERANCE),
        ("ctmrg-gradient", gradient, torch.clone, GRADIENT_TOLERANCE),
    ]
    lines = []
    for name, job, outcome, tolerance in cases:
        ms, ours = timed(partial(job, ipeps.KETLA), rounds, device)
        baseline_ms, theirs = timed(partial(job, TORCH), rounds, device)
        difference = float((outcome(ours) - outcome(theirs)).norm() / outcome(theirs).norm())
        case = f"{name}/{bond}x{len(spectrum)}"
        print(
            f"{case}: {baseline_ms:.1f} ms on PyTorch and {ms:.1f} ms on Ketla, a gain of "
            f"{baseline_ms / ms:.1f}; the results differ by {difference:.1e}",
            flush=True,
        )
        accuracy = results.BOUND_FACTOR * difference / tolerance
        lines.append(results.line_of(case, ms, "PyTorch", baseline_ms, accuracy))
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bond", type=int, default=4, help="the state's bond dimension D")
    parser.add_argument("--chi", type=int, default=64, help="the environment's bond dimension")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write lines as ketla-bench does")
    call = parser.parse_args()
    if min(call.bond - 1, call.chi, call.rounds) < 1:
        parser.error("there must be a bond of at least 2, a chi of 1 and one round")

    print(f"{ketla.info().name} on {ketla.info().device_name}")
    lines = compare(call.bond, call.chi, call.rounds)
    if call.json:
        results.write(lines, call.json)
    if not results.are_accurate(lines):
        sys.exit("the results differ by more than their tolerance")


if __name__ == "__main__":
    main()
