"""Times TeNPy's DMRG, TDVP and TEBD with and without Ketla, on the backend of KETLA_BACKEND.

A case is dmrg/hubbard, dmrg/heisenberg, tdvp or tebd, followed by a slash and bond dimensions such
as 256,512. The state grows with Ketla on, which then has one whole sweep or time step timed, with
the copies of the state both ways.

TeNPy alone is at its best `combine` and count of threads, by a trial on the central bond. It makes
the whole step of TEBD. Of a sweep it makes evenly spaced updates, while Ketla makes those between
them, and its time is their mean times the number of updates. Both ways must give the same energy,
or after a time step the same entanglement. Needs `pip install physics-tenpy threadpoolctl`.
"""

import argparse
import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import results
import tenpy
from threadpoolctl import threadpool_limits  # type: ignore

import ketla

sys.path.append(str(Path(__file__).parents[1] / "tensor"))

from tenpy_dmrg import BOUND_FACTOR, ENERGY_TOLERANCE, SYSTEMS, Setting, model_and_start

CASES = "dmrg/hubbard/1024", "dmrg/heisenberg/1024", "tdvp/512", "tebd/512"
LANCZOS_STEPS = 4
TIME_STEP, GROWING_TIME_STEP = 0.1, 0.25
MOST_GROWING_STEPS = 100

# An entry of a sweep's schedule, which starts with the update's first site.
Update: TypeAlias = tuple[Any, ...]


def seconds_of(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


class Job:
    """An algorithm on a model, with the state that it has reached."""

    kind: Any
    dtype = "c128"
    # TEBD has no such option, and TDVP fails with it.
    combines: tuple[bool, ...] = (False,)

    def __init__(self, model: Any, state: Any) -> None:
        self.model, self.state, self.bond = model, state, 1

    def engine(self, **options: Any) -> Any:
        cut = {"chi_max": self.bond, "svd_min": 1e-14, "trunc_cut": None}
        options = {"trunc_params": cut, "dt": TIME_STEP, "max_trunc_err": None} | options
        return self.kind(self.state.copy(), self.model, options)

    def grow(self, bond: int) -> None:
        """Evolves until each bond has the full dimension, or has stopped growing."""
        self.bond = bond
        engine = self.engine(dt=GROWING_TIME_STEP)
        for _ in range(MOST_GROWING_STEPS):
            before, self.state = sum(engine.psi.chi), engine.run()
            if max(self.state.chi) == bond and sum(self.state.chi) <= 1.01 * before:
                return
        sys.exit(f"the state does not reach the bond dimension {bond}")

    def outcome(self, engine: Any) -> float:
        return float(engine.psi.entanglement_entropy().sum())


class Sweeping(Job):
    def timed(self) -> tuple[float, float]:
        """Returns the seconds and the outcome. A sweep before it leaves the environments resident."""
        engine = self.prepared()
        engine.sweep()
        self.state = engine.psi.copy()
        return seconds_of(engine.sweep), self.outcome(engine)

    def prepared(self) -> Any:
        engine = self.engine()
        engine.dt = TIME_STEP
        return engine

    @staticmethod
    def update(engine: Any, updates: list[Update]) -> None:
        if updates:
            engine.get_sweep_schedule = updates.copy
            engine.sweep()

    def own_update(self, engine: Any, update: Update, setting: Setting) -> float:
        engine.combine = setting.combine
        engine.env.get_LP(update[0]), engine.env.get_RP(update[0] + 1)
        with threadpool_limits(setting.threads):
            return seconds_of(partial(self.update, engine, [update]))

    def trial(self, settings: list[Setting]) -> Setting:
        engine, centre = self.prepared(), self.state.L // 2 - 1
        schedule = list(engine.get_sweep_schedule())
        with ketla.tenpy.enable():
            self.update(engine, schedule[:centre])
        return min(settings, key=partial(self.own_update, engine, schedule[centre]))

    def alone(self, setting: Setting, samples: int) -> tuple[float, float]:
        engine = self.prepared()
        schedule, seconds, done = list(engine.get_sweep_schedule()), [], 0
        samples = min(samples, len(schedule))
        for sample in range(samples):
            chosen = (2 * sample + 1) * len(schedule) // (2 * samples)
            with ketla.tenpy.enable():
                self.update(engine, schedule[done:chosen])
            seconds.append(self.own_update(engine, schedule[chosen], setting))
            done = chosen + 1
        with ketla.tenpy.enable():
            self.update(engine, schedule[done:])
        return statistics.mean(seconds) * len(schedule), self.outcome(engine)


class Dmrg(Sweeping):
    kind, dtype, combines = tenpy.TwoSiteDMRGEngine, "f64", (False, True)

    def engine(self, **options: Any) -> Any:
        steps = {"N_min": LANCZOS_STEPS, "N_max": LANCZOS_STEPS}
        return super().engine(lanczos_params=steps, diag_method="lanczos", **options)

    def grow(self, bond: int) -> None:
        engine = self.engine()
        ladder = [16, 64, *(2**power for power in range(8, bond.bit_length()))]
        for rung in (rung for rung in ladder if self.bond < rung < bond):
            engine.trunc_params["chi_max"] = rung
            engine.sweep()
        self.state, self.bond = engine.psi, bond

    def outcome(self, engine: Any) -> float:
        return float(engine.update_stats["E_total"][-1])


class Tdvp(Sweeping):
    kind = tenpy.TwoSiteTDVPEngine


class Tebd(Job):
    kind = tenpy.TEBDEngine

    def timed(self) -> tuple[float, float]:
        engine = self.engine()
        engine.prepare_evolve(TIME_STEP)
        return seconds_of(engine.run), self.outcome(engine)

    def trial(self, settings: list[Setting]) -> Setting:
        engine, centre = self.engine(), self.state.L // 2
        engine.prepare_evolve(TIME_STEP)

        def seconds(setting: Setting) -> float:
            with threadpool_limits(setting.threads):
                return seconds_of(partial(engine.update_bond, centre, engine._U[0][centre]))

        return min(settings, key=seconds)

    def alone(self, setting: Setting, samples: int) -> tuple[float, float]:
        with threadpool_limits(setting.threads):
            return self.timed()


def job_of(name: str) -> Sweeping | Tebd:
    if name.startswith("dmrg/") and name[5:] in SYSTEMS:
        return Dmrg(*model_and_start(SYSTEMS[name[5:]]))
    if name == "tdvp":
        model = tenpy.FermiHubbardChain({"L": 24, "t": 1.0, "U": 8.0})
    elif name == "tebd":
        model = tenpy.SpinChain({"L": 32, "conserve": "Sz"})
    else:
        sys.exit(f"there is no case {name}")
    neel = tenpy.MPS.from_lat_product_state(model.lat, [["up"], ["down"]])
    return Tdvp(model, neel) if name == "tdvp" else Tebd(model, neel)


def settings_of(job: Job, most_threads: int) -> list[Setting]:
    counts = sorted({1, min(4, most_threads), most_threads})
    return [Setting(combine, threads) for combine in job.combines for threads in counts]


def measure(case: str, call: argparse.Namespace) -> Iterator[results.Line]:
    name, _, bonds = case.rpartition("/")
    job = job_of(name)
    for bond in sorted(map(int, bonds.split(","))):
        with ketla.tenpy.enable():
            job.grow(bond)
            seconds, outcome = job.timed()
        line = results.line_of(f"tenpy/{name}/{bond}", 1e3 * seconds, "TeNPy", 0, 0)
        line["dtype"] = job.dtype
        if bond <= call.baseline_up_to:
            setting = job.trial(settings_of(job, call.threads))
            own_seconds, own_outcome = job.alone(setting, call.samples)
            line["baseline_ms"] = 1e3 * own_seconds
            line["accuracy"] = BOUND_FACTOR * abs(outcome / own_outcome - 1) / ENERGY_TOLERANCE
            line["baseline_setting"] = f"combine={setting.combine}, threads={setting.threads}"
        yield line


def describe(line: results.Line) -> str:
    head = f"{line['case']}: {line['ms']:.0f} ms"
    if not line["baseline_ms"]:
        return head
    return (
        f"{head}, {line['baseline_ms'] / line['ms']:.2f} times as fast as TeNPy with "
        f"{line['baseline_setting']}, accuracy {line['accuracy']:.2g}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--samples", type=int, default=7, help="TeNPy's updates in a sweep")
    parser.add_argument("--baseline-up-to", type=int, default=sys.maxsize, metavar="BOND")
    parser.add_argument("--json", type=Path, help="also write lines as ketla-bench does")
    call = parser.parse_args()
    if min(call.threads, call.samples) < 1:
        parser.error("--threads and --samples must be at least 1")

    warnings.filterwarnings("ignore", "unused option")
    lines = []
    # While Ketla works, NumPy only has tiny matrices, and its idle threads would spin.
    with threadpool_limits(1), ketla.backend(ketla.info().name, threads=call.threads):
        for line in (line for case in call.cases for line in measure(case, call)):
            print(describe(line), flush=True)
            lines.append(line)
            if call.json:
                results.write(lines, call.json)
    if not results.are_accurate(lines):
        sys.exit(f"the results differ by more than {ENERGY_TOLERANCE} of their size")


if __name__ == "__main__":
    main()
