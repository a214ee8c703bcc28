"""Times the DMRG of TeNPy with and without Ketla, on the backend of KETLA_BACKEND.

The model is the Heisenberg chain; TeNPy conserves its magnetisation. Untimed sweeps grow the state
to the full bond dimension, and trial sweeps find the host's fastest count of threads, and TeNPy's
faster choice of `combine`. With these, each round sweeps that same state once with the host's
routines and once with Ketla's, and the medians are shown. Needs `pip install threadpoolctl`.
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import results
from threadpoolctl import threadpool_limits  # type: ignore

import ketla

ENERGY_TOLERANCE = 1e-9  # relative
LANCZOS_STEPS = 4
SMALLEST_VALUE = 1e-14
FIRST_BOND = 16


class Setting(NamedTuple):
    threads: int = 1
    combine: bool = False


class Tenpy:
    default_sites, default_bond = 48, 256
    combines = False, True

    def __init__(self, sites: int) -> None:
        from tenpy.linalg import np_conserved
        from tenpy.models.xxz_chain import XXZChain
        from tenpy.networks.mps import MPS

        self.model = XXZChain({"L": sites, "Jxx": 1.0, "Jz": 1.0, "hz": 0.0, "bc_MPS": "finite"})
        neel = [("up", "down")[site % 2] for site in range(sites)]
        self.start = MPS.from_product_state(self.model.lat.mps_sites(), neel, unit_cell_width=sites)
        self.enable = ketla.tenpy.enable
        self.factorizations = np_conserved, ("svd", "qr", "eigh")

    def prepare(
        self, state: Any, bond: int, combine: bool = False
    ) -> Callable[[], tuple[Any, float]]:
        from tenpy.algorithms.dmrg import TwoSiteDMRGEngine

        options = {
            "trunc_params": {"chi_max": bond, "svd_min": SMALLEST_VALUE, "trunc_cut": None},
            "lanczos_params": {"N_min": LANCZOS_STEPS, "N_max": LANCZOS_STEPS},
            "diag_method": "lanczos",
            "combine": combine,
        }
        engine = TwoSiteDMRGEngine(state.copy(), self.model, options)

        def sweep() -> tuple[Any, float]:
            engine.sweep()
            return engine.psi, float(engine.update_stats["E_total"][-1])

        return sweep

    def bond_of(self, state: Any) -> int:
        return int(max(state.chi))


HOSTS: dict[str, type[Tenpy]] = {"tenpy": Tenpy}


class Sweep(NamedTuple):
    seconds: float
    factoring_seconds: float
    energy: float


@contextmanager
def timing(module: Any, names: tuple[str, ...]) -> Iterator[list[float]]:
    """Collects the seconds of each call of the module's functions."""
    seconds: list[float] = []

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **named: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments, **named)
            seconds.append(time.perf_counter() - start)
            return result

        return call

    with ExitStack() as stack:
        for name in names:
            stack.enter_context(mock.patch.object(module, name, timed(getattr(module, name))))
        yield seconds


def time_sweep(host: Tenpy, state: Any, bond: int, setting: Setting, with_ketla: bool) -> Sweep:
    sweep = host.prepare(state, bond, setting.combine)
    with (
        threadpool_limits(setting.threads),
        ketla.backend(ketla.info().name, threads=setting.threads),
        host.enable() if with_ketla else nullcontext(),
        timing(*host.factorizations) as calls,
    ):
        start = time.perf_counter()
        _, energy = sweep()
        return Sweep(time.perf_counter() - start, sum(calls), energy)


def grow(host: Tenpy, bond: int) -> Any:
    """Also warms up both sides: numba compiles, and Ketla makes its context."""
    state, reached = host.start, FIRST_BOND
    for with_ketla in (False, True):
        time_sweep(host, state, FIRST_BOND, Setting(), with_ketla)
    while True:
        before = host.bond_of(state)
        reached = min(4 * reached, bond)
        state, _ = host.prepare(state, reached)()
        if reached == bond and not before < host.bond_of(state) < bond:
            return state


def fastest_setting(host: Tenpy, state: Any, bond: int) -> Setting:
    most = len(os.sched_getaffinity(0))
    counts = {most, *(2**power for power in range(most.bit_length()))}
    settings = [Setting(threads, combine) for threads in counts for combine in host.combines]
    return min(settings, key=lambda each: time_sweep(host, state, bond, each, False).seconds)


def compare(name: str, call: argparse.Namespace) -> list[results.Line]:
    """Prints a host's line, and returns its two results in the form of ketla-bench."""
    kind = HOSTS[name]
    sites, bond = call.sites or kind.default_sites, call.bond or kind.default_bond
    host = kind(sites)
    state = grow(host, bond)
    setting = fastest_setting(host, state, bond)
    sweeps: dict[bool, list[Sweep]] = {False: [], True: []}
    for _ in range(call.rounds):
        for with_ketla, found in sweeps.items():
            found.append(time_sweep(host, state, bond, setting, with_ketla))
    own, ours = (Sweep(*map(statistics.median, zip(*sweeps[side], strict=True))) for side in sweeps)
    difference = max(abs(sweep.energy / own.energy - 1) for sweep in sweeps[True])
    times = (f"{a:8.3f} {b:8.3f} {a / b:6.2f}" for a, b in zip(own[:2], ours[:2], strict=True))
    print(
        f"{name:6} {sites:5} {host.bond_of(state):5}",
        *times,
        f"{difference:9.1e}",
        setting,
        flush=True,
    )
    size = f"{sites}x{host.bond_of(state)}"
    accuracy = results.BOUND_FACTOR * difference / ENERGY_TOLERANCE
    return [
        results.line_of(f"{name}/{part}/{size}", 1e3 * seconds, name, 1e3 * own_seconds, accuracy)
        | {"baseline_setting": f"combine={setting.combine}, threads={setting.threads}"}
        for part, own_seconds, seconds in (
            ("factorisations", own.factoring_seconds, ours.factoring_seconds),
            ("sweep", own.seconds, ours.seconds),
        )
    ]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--host", choices=HOSTS)
    parser.add_argument("--sites", type=positive, help="by default the host's own number")
    parser.add_argument("--bond", type=positive, help="the largest bond dimension; likewise")
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument("--json", type=Path, help="also write lines as ketla-bench does")
    call = parser.parse_args()

    info = ketla.info()
    print(f"{info.name} on {info.device_name}")
    print(f"{'':18} {'sweep, seconds':^24} {'factorisations, seconds':^24} {'energies':>9}")
    columns = f"{'host':>8} {'Ketla':>8} {'gain':>6}"
    print(f"{'':6} {'sites':>5} {'bond':>5} {columns} {columns} {'differ by':>9}")
    lines = [line for name in ([call.host] if call.host else HOSTS) for line in compare(name, call)]
    if call.json:
        results.write(lines, call.json)
    if not results.are_accurate(lines):
        sys.exit(f"the energies differ by more than {ENERGY_TOLERANCE} of their size")


if __name__ == "__main__":
    main()
