"""Times quimb's DMRG with and without Ketla, on the backend of KETLA_BACKEND.

The model is the Heisenberg chain. Untimed sweeps grow the state to the full bond dimension, and
trial updates of the central bond find quimb's fastest threads. Each round then sweeps that same
state there and back on each side, and the medians are shown. quimb splits by "svd", since its
"svd:eig" gives wrong energies under so small a cutoff. Needs `pip install threadpoolctl`.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import quimb.tensor as qtn
import results
from threadpoolctl import ThreadpoolController  # type: ignore

import ketla

ENERGY_TOLERANCE = 1e-8  # relative
CUTOFF = 1e-28  # of the sum of squares, so values under 1e-14 are cut
FIRST_BOND = 16


class Setting(NamedTuple):
    """NumPy and SciPy each have a pool of threads, and two full pools may slow each other."""

    numpy_threads: int = 1
    scipy_threads: int = 1


@contextmanager
def limited(setting: Setting) -> Iterator[None]:
    pools = ThreadpoolController()
    paths = [pool["filepath"] for pool in pools.info()]
    numpys = pools.select(filepath=[path for path in paths if "numpy" in path])
    others = pools.select(filepath=[path for path in paths if "numpy" not in path])
    with numpys.limit(limits=setting.numpy_threads), others.limit(limits=setting.scipy_threads):
        yield


def engine_for(state: Any, bond: int) -> Any:
    return qtn.DMRG2(qtn.MPO_ham_heis(state.L), bond_dims=bond, cutoffs=CUTOFF, p0=state)


def sweep(engine: Any) -> tuple[float, float]:
    """Returns the seconds and the energy of a sweep there and back."""
    start = time.perf_counter()
    engine.solve(tol=0, max_sweeps=2, sweep_sequence="RL")
    return time.perf_counter() - start, float(engine.energy)


def grow(sites: int, bond: int) -> Any:
    """Also warms up both sides: numba compiles, and Ketla makes its context."""
    engine = engine_for(qtn.MPS_rand_state(sites, FIRST_BOND, seed=7), FIRST_BOND)
    with limited(Setting()):
        sweep(engine)
    with ketla.quimb.enable():
        before = 0
        while before < engine.state.max_bond() < bond:
            before = engine.state.max_bond()
            engine = engine_for(engine.state, bond)
            sweep(engine)
    return engine.state


def fastest_setting(state: Any, bond: int) -> Setting:
    centre = state.L // 2 - 1
    engine = engine_for(state.canonicalize(centre), bond)
    engine.ME_eff_ham = qtn.MovingEnvironment(engine.TN_energy, "left", 2)

    def update(setting: Setting) -> float:
        options = {"max_bond": bond, "cutoff": CUTOFF, "cutoff_mode": "sum2"}
        with limited(setting):
            start = time.perf_counter()
            engine._update_local_state(centre, direction="right", **options)
            return time.perf_counter() - start

    # The first update also moves the environments to the centre.
    update(Setting())
    most = len(os.sched_getaffinity(0))
    counts = sorted({most, *(2**power for power in range(1, most.bit_length()))})
    pools = [Setting(), *(Setting(count, other) for count in counts for other in (1, count))]
    return min(pools, key=update)


def compare(sites: int, bond: int, rounds: int) -> results.Line:
    state = grow(sites, bond)
    setting = fastest_setting(state, bond)
    own, ours = [], []
    for _ in range(rounds):
        with limited(setting):
            own.append(sweep(engine_for(state, bond)))
        backend = ketla.backend(ketla.info().name, threads=setting.numpy_threads)
        with backend, ketla.quimb.enable():
            # The first sweep fills the new context's pools of memory.
            ours.append([sweep(engine_for(state, bond)) for _ in range(2)][-1])
    own_seconds, own_energy = map(statistics.median, zip(*own, strict=True))
    seconds = statistics.median(seconds for seconds, _ in ours)
    difference = max(abs(energy / own_energy - 1) for _, energy in ours)
    case = f"quimb/sweep/{sites}x{state.max_bond()}"
    print(
        f"{case}: {own_seconds:.3f} s alone and {seconds:.3f} s with Ketla, a gain of "
        f"{own_seconds / seconds:.1f}; the energies differ by {difference:.1e}; {setting}"
    )
    accuracy = results.BOUND_FACTOR * difference / ENERGY_TOLERANCE
    line = results.line_of(case, 1e3 * seconds, "quimb", 1e3 * own_seconds, accuracy)
    described = ", ".join(f"{name}={value}" for name, value in setting._asdict().items())
    return line | {"baseline_setting": described}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=20)
    parser.add_argument("--bond", type=int, default=256, help="the largest bond dimension")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write a line as ketla-bench does")
    call = parser.parse_args()
    if call.sites < 4 or min(call.bond, call.rounds) < 1:
        parser.error("there must be at least 4 sites, a bond of 1 and one round")

    print(f"{ketla.info().name} on {ketla.info().device_name}")
    line = compare(call.sites, call.bond, call.rounds)
    if call.json:
        results.write([line], call.json)
    if not results.are_accurate([line]):
        sys.exit(f"the energies differ by more than {ENERGY_TOLERANCE} of their size")


if __name__ == "__main__":
    main()
