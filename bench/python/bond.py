"""Times a DMRG bond update on Python's block tensors against the C one, on KETLA_BACKEND's backend.

The C side is ketla-bench's case bond/hubbard/BOND. The Python side grows the same state by the same
sweeps, with the classes of examples/python, and the two final energies are compared. The sides
take turns, and each shows its fastest round.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import results

import ketla

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "examples/python"))

from hubbard import EMPTY, Chain, hamiltonian, neel

LENGTH, WIDTH, REPULSION, HOLES = 6, 4, 8, (5, 18)
LANCZOS_STEPS = 4
MOST_HALF_SWEEPS = 10
ENERGY_TOLERANCE = 1e-8  # relative
GROWING_BONDS = [16, 64, *(256 << doublings for doublings in range(10))]


class Run(NamedTuple):
    ms: float  # the mean of the updates whose theta has the full dimension on both bonds
    updates: int
    energy: float


def run_c(program: Path, bond: int) -> Run:
    with tempfile.NamedTemporaryFile("r") as lines:
        case = "--case", f"bond/hubbard/{bond}", "--dtype", "f64", "--no-baseline"
        command = [str(program), "--backend", ketla.info().name, *case, "--json", lines.name]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        ms = json.loads(lines.readline())["ms"]
    ((energy, updates),) = re.findall(r"energy (\S+), (\d+) full updates", output)
    return Run(ms, int(updates), float(energy))


def half_sweep(chain: Chain, rightwards: bool, bond: int) -> tuple[dict[int, float], float]:
    """Returns the seconds of each update at full dimension by its site, and the energy."""
    last, seconds = len(chain.sites) - 2, {}
    for i in range(last) if rightwards else range(last, 0, -1):
        start = time.perf_counter()
        theta, h = chain.join(i)
        (energy,), (theta,), _ = ketla.lanczos(h, v0=theta, steps=LANCZOS_STEPS)
        del h
        chain.split(i, theta, rightwards, bond)
        # The norm waits for the device, as the C side does after each update.
        (chain.left[i + 1] if rightwards else chain.right[i]).norm()
        elapsed = time.perf_counter() - start
        if theta.shape[0] == theta.shape[3] == bond:
            seconds[i] = elapsed
    return seconds, float(energy)


def run_python(bond: int, updates: int) -> Run:
    """ketla-bench times a sweep after the one that grows the state. If it has timed fewer updates,
    it has stopped at a half sweep whose centre was at full dimension, and so does this."""
    start = [EMPTY if site in HOLES else state for site, state in enumerate(neel(LENGTH, WIDTH))]
    chain, centre = Chain(hamiltonian(LENGTH, WIDTH, REPULSION), start), len(start) // 2 - 1
    for smaller in (each for each in GROWING_BONDS if each < bond):
        half_sweep(chain, True, smaller)
        half_sweep(chain, False, smaller)
    before: dict[int, float] = {}
    for number in range(MOST_HALF_SWEEPS):
        seconds, energy = half_sweep(chain, number % 2 == 0, bond)
        is_sweep = number >= 3 and centre in before
        timed = [*seconds.values(), *(before.values() if is_sweep else ())]
        if centre in seconds and (is_sweep or len(timed) == updates):
            return Run(1e3 * sum(timed) / len(timed), len(timed), energy)
        before = seconds
    sys.exit(f"the centre does not reach the bond dimension {bond}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bond", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--bench", type=Path, default=ROOT / "build/bin/ketla-bench")
    parser.add_argument("--json", type=Path, help="a file for the result's line")
    given = parser.parse_args()

    in_c, in_python, error = [], [], 0.0
    for _ in range(max(given.rounds, 1)):
        in_c.append(run_c(given.bench, given.bond))
        in_python.append(run_python(given.bond, in_c[-1].updates))
        error = max(error, abs(in_python[-1].energy / in_c[-1].energy - 1))
        print(f"C: {in_c[-1]}\nPython: {in_python[-1]}", flush=True)
    case, ms, c_ms = f"python/bond/hubbard/{given.bond}", min(in_python).ms, min(in_c).ms
    line = results.line_of(case, ms, "C", c_ms, results.BOUND_FACTOR * error / ENERGY_TOLERANCE)
    print(f"{case}: {ms:.3g} ms, against {c_ms:.3g} in C; the energies differ by {error:.0e}")
    if given.json:
        results.write([line], given.json)
    sys.exit(not results.are_accurate([line]))


if __name__ == "__main__":
    main()
