"""Times the DMRG of examples/ against TeNPy's, on the same sweeps of the same model.

Both start from the same product state and make the same Lanczos steps at each bond. TeNPy is at its
best of `combine` and of the counts of threads up to Ketla's, by a trial on the central bonds.

With --model, the state grows as in ketla-bench, and one more sweep gives the case sweep-T/MODEL/BOND
for T threads. Without it, the time is the median of the last sweeps of the Heisenberg chain: the
case fastest/dmrg/u1 has TeNPy at its best, and dmrg/u1 has it on Ketla's threads without `combine`.
Needs `pip install physics-tenpy threadpoolctl`.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

import tenpy
from tenpy.algorithms.dmrg import TwoSiteDMRGEngine
from tenpy.models.hubbard import FermiHubbardModel
from tenpy.models.spins import SpinModel
from tenpy.networks.mps import MPS
from threadpoolctl import threadpool_limits  # type: ignore

CHAIN_TIMED_SWEEPS = 3
TRIAL_BONDS = 10
ENERGY_TOLERANCE = 1e-8
BOUND_FACTOR = 30

Sweeps = list[tuple[float, float]]  # the energy and the seconds of each


class System(NamedTuple):
    model: str
    sites: int
    width: int
    steps: int


SYSTEMS = {
    "hubbard": System("hubbard", 24, 4, 4),
    "heisenberg": System("heisenberg", 36, 6, 4),
    "spin1": System("spin1", 100, 1, 3),
}


class Job(NamedTuple):
    system: System
    bonds: list[int]  # of each sweep
    timed: int  # how many of the last sweeps


class Setting(NamedTuple):
    combine: bool
    threads: int


def job_of(call: argparse.Namespace) -> Job:
    if call.model is None:
        chain = System("heisenberg", call.sites, 1, call.steps)
        return Job(chain, [call.bond] * call.sweeps, CHAIN_TIMED_SWEEPS)
    ladder = [16, 64, *(2**power for power in range(8, call.bond.bit_length()))]
    return Job(SYSTEMS[call.model], [*(b for b in ladder if b < call.bond), *[call.bond] * 2], 1)


def run_ketla(program: Path, job: Job, threads: int) -> Sweeps:
    flags = {**job.system._asdict(), "bond": ",".join(map(str, job.bonds))}
    command = [str(program), *(f"--{name}={value}" for name, value in flags.items())]
    command.append(f"--sweeps={len(job.bonds)}")
    environment = {**os.environ, "KETLA_BACKEND": "cpu", "OMP_NUM_THREADS": str(threads)}
    table = subprocess.check_output(command, env=environment, text=True)
    rows = [line.split() for line in table.splitlines()[1:-1]]
    return [(float(row[1]), float(row[4])) for row in rows]


def model_and_start(system: System) -> tuple[Any, Any]:
    name, sites, width, _ = system
    lattice: dict[str, Any] = {"lattice": "Chain", "L": sites}
    if width > 1:
        lattice = {"lattice": "Square", "Lx": sites // width, "Ly": width, "bc_y": "cylinder"}
    start = [("up", "down")[sum(divmod(site, width)) % 2] for site in range(sites)]
    if name == "hubbard":
        model = FermiHubbardModel({**lattice, "t": 1.0, "U": 8.0, "cons_N": "N", "cons_Sz": "Sz"})
        start[width + 1] = start[-width - 2] = "empty"
    else:
        model = SpinModel({**lattice, "S": 1.0 if name == "spin1" else 0.5, "conserve": "Sz"})
    return model, MPS.from_product_state(
        model.lat.mps_sites(), start, unit_cell_width=sites // width
    )


class Tenpy:
    """Holds the state that all but the timed sweeps lead to, from which every setting goes on."""

    def __init__(self, job: Job) -> None:
        if not tenpy.tools.optimization.have_cython_functions:
            raise SystemExit("this TeNPy lacks its compiled parts")
        self.job = job
        self.model, self.state = model_and_start(job.system)
        engine = self.engine(combine=False)
        self.first_sweeps = [self.sweep(engine, 1, bond) for bond in job.bonds[: -job.timed]]
        self.state = engine.psi

    def engine(self, combine: bool) -> Any:
        steps = self.job.system.steps
        options = {
            "trunc_params": {"svd_min": 1e-14, "trunc_cut": None},
            "lanczos_params": {"N_min": steps, "N_max": steps},
            "diag_method": "lanczos",
            "combine": combine,
        }
        engine = TwoSiteDMRGEngine(self.state.copy(), self.model, options)
        # The environments are built on first use, which is no part of a sweep.
        engine.env.get_RP(1)
        return engine

    @staticmethod
    def sweep(engine: Any, threads: int, bond: int) -> tuple[float, float]:
        engine.trunc_params["chi_max"] = bond
        with threadpool_limits(threads):
            start = time.perf_counter()
            engine.sweep()
            seconds = time.perf_counter() - start
        return float(engine.update_stats["E_total"][-1]), seconds

    def trial(self, combine: bool, counts: list[int]) -> dict[Setting, float]:
        """Returns the seconds for each count of threads, which take turns on the central bonds."""
        engine = self.engine(combine)
        rightwards = list(engine.get_sweep_schedule())[: self.job.system.sites - 2]
        share = max(1, min(TRIAL_BONDS, len(rightwards)) // len(counts))
        first = max(0, len(rightwards) - share * len(counts)) // 2
        engine.env.get_LP(first)
        seconds = {}
        for turn, threads in enumerate(counts):
            bonds = rightwards[first + turn * share :][:share]
            if bonds:
                engine.get_sweep_schedule = bonds.copy
                seconds[Setting(combine, threads)] = self.sweep(
                    engine, threads, self.job.bonds[-1]
                )[1]
        return seconds

    def best_setting(self, most_threads: int) -> Setting:
        counts = sorted({most_threads, *(2**power for power in range(most_threads.bit_length()))})
        seconds = self.trial(False, counts) | self.trial(True, counts)
        return min(seconds, key=seconds.__getitem__)

    def all_sweeps(self, setting: Setting) -> Sweeps:
        engine = self.engine(setting.combine)
        last = self.job.bonds[-self.job.timed :]
        return self.first_sweeps + [self.sweep(engine, setting.threads, bond) for bond in last]


def median_ms(job: Job, sweeps: Sweeps) -> float:
    return 1e3 * statistics.median(seconds for _, seconds in sweeps[-job.timed :])


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.split(": ")[1] for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def line_of(case: str, job: Job, ours: Sweeps, theirs: Sweeps, setting: Setting) -> dict[str, Any]:
    return {
        "backend": "cpu",
        "case": case,
        "dtype": "f64",
        "ms": median_ms(job, ours),
        "baseline_ms": median_ms(job, theirs),
        "accuracy": BOUND_FACTOR * abs(ours[-1][0] / theirs[-1][0] - 1) / ENERGY_TOLERANCE,
        "baseline": "TeNPy",
        "baseline_setting": f"combine={setting.combine}, threads={setting.threads}",
        "machine": processor(),
    }


def parse_call() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/dmrg"))
    parser.add_argument("--json", type=Path, help="also write lines as ketla-bench does")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--model", choices=SYSTEMS)
    parser.add_argument("--bond", type=int, default=256)
    for name, default in (("sites", 100), ("steps", 4), ("sweeps", 9)):
        parser.add_argument(f"--{name}", type=int, default=default, help="without --model")
    call = parser.parse_args()
    if call.sweeps < CHAIN_TIMED_SWEEPS:
        parser.error(f"--sweeps must be at least {CHAIN_TIMED_SWEEPS}")
    return call


def main() -> None:
    call = parse_call()
    job = job_of(call)
    ours, peer = run_ketla(call.program, job, call.threads), Tenpy(job)
    plain, best = Setting(combine=False, threads=call.threads), peer.best_setting(call.threads)
    theirs = {each: peer.all_sweeps(each) for each in ({best} if call.model else {plain, best})}
    best = min(theirs, key=lambda setting: median_ms(job, theirs[setting]))

    print(f"{'sweep':>5} {'Ketla':>18} {'seconds':>8} {'TeNPy':>18} {'seconds':>8}")
    for number, (own, other) in enumerate(zip(ours, theirs[best], strict=True), 1):
        print(f"{number:5} {own[0]:18.12f} {own[1]:8.3f} {other[0]:18.12f} {other[1]:8.3f}")
    cases = {f"sweep-{call.threads}/{call.model}": best}
    if call.model is None:
        cases = {"dmrg/u1": plain, "fastest/dmrg/u1": best}
    lines = []
    for case, setting in cases.items():
        line = line_of(f"{case}/{call.bond}", job, ours, theirs[setting], setting)
        if setting != best:
            line["unfair"] = "TeNPy is faster with another setting"
        lines.append(line)
        print(
            f"{line['case']}: speed-up {line['baseline_ms'] / line['ms']:.2f} against TeNPy with"
            f" {line['baseline_setting']}, accuracy {line['accuracy']:.2g}"
        )
    if call.json is not None:
        call.json.write_text("".join(json.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    main()
