"""Times the U(1) DMRG of examples/ against TeNPy's, on the same sweeps of the Heisenberg chain.

Both start from the Neel state and make the same Lanczos steps at each bond. The time is the median
of the last sweeps, which are at full bond dimension. Needs `pip install physics-tenpy`.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import time
from pathlib import Path

import tenpy
from tenpy.algorithms.dmrg import TwoSiteDMRGEngine
from tenpy.models.xxz_chain import XXZChain
from tenpy.networks.mps import MPS

TIMED_SWEEPS = 3
ENERGY_TOLERANCE = 1e-9
BOUND_FACTOR = 30

Sweeps = list[tuple[float, float]]  # the energy and the seconds of each


def run_ketla(call: argparse.Namespace) -> Sweeps:
    flags = [f"--{name}={getattr(call, name)}" for name in ("sites", "bond", "steps", "sweeps")]
    environment = {**os.environ, "KETLA_BACKEND": "cpu"}
    table = subprocess.check_output([call.program, *flags], env=environment, text=True)
    rows = [line.split() for line in table.splitlines()[1:-1]]
    return [(float(row[1]), float(row[4])) for row in rows]


def run_tenpy(call: argparse.Namespace) -> Sweeps:
    if not tenpy.tools.optimization.have_cython_functions:
        raise SystemExit("this TeNPy lacks its compiled parts")
    model = XXZChain({"L": call.sites, "Jxx": 1.0, "Jz": 1.0, "hz": 0.0, "bc_MPS": "finite"})
    neel = [("up", "down")[site % 2] for site in range(call.sites)]
    state = MPS.from_product_state(model.lat.mps_sites(), neel, unit_cell_width=call.sites)
    options = {
        "trunc_params": {"chi_max": call.bond, "svd_min": 1e-14, "trunc_cut": None},
        "lanczos_params": {"N_min": call.steps, "N_max": call.steps},
        "diag_method": "lanczos",
        "combine": call.combine,
    }
    engine = TwoSiteDMRGEngine(state, model, options)
    sweeps = []
    for _ in range(call.sweeps):
        start = time.perf_counter()
        engine.sweep()
        sweeps.append((float(engine.update_stats["E_total"][-1]), time.perf_counter() - start))
    return sweeps


def median_ms(sweeps: Sweeps) -> float:
    return 1e3 * statistics.median(seconds for _, seconds in sweeps[-TIMED_SWEEPS:])


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.split(": ")[1] for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/dmrg"))
    parser.add_argument("--json", type=Path, help="also write a line as ketla-bench does")
    parser.add_argument("--combine", action="store_true", help="TeNPy's option of that name")
    for name, default in (("sites", 100), ("bond", 256), ("steps", 4), ("sweeps", 9)):
        parser.add_argument(f"--{name}", type=int, default=default)
    call = parser.parse_args()

    ours, theirs = run_ketla(call), run_tenpy(call)
    print(f"{'sweep':>5} {'Ketla':>18} {'seconds':>8} {'TeNPy':>18} {'seconds':>8}")
    for number, (own, other) in enumerate(zip(ours, theirs, strict=True), 1):
        print(f"{number:5} {own[0]:18.12f} {own[1]:8.3f} {other[0]:18.12f} {other[1]:8.3f}")
    line = {
        "backend": "cpu",
        "case": f"dmrg/u1/{call.bond}",
        "dtype": "f64",
        "ms": median_ms(ours),
        "baseline_ms": median_ms(theirs),
        "accuracy": BOUND_FACTOR * abs(ours[-1][0] - theirs[-1][0]) / ENERGY_TOLERANCE,
        "baseline": "TeNPy",
        "machine": processor(),
    }
    print(f"speed-up {median_ms(theirs) / median_ms(ours):.2f}, accuracy {line['accuracy']:.2g}")
    if call.json is not None:
        call.json.write_text(json.dumps(line) + "\n")


if __name__ == "__main__":
    main()
