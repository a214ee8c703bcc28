"""Times the CPU backend on many threads against NumPy and TeNPy, and on a stack of tiny matrices.

The cases are numpy-T/eigh/gaussian/2048, numpy-T/svd/graded/300 and sweep-T/hubbard/BOND for T
threads, and python/svd-stack/1000000x2x2. They are timed as in calls.py, except for the sweep.

Ketla's sweep is the C example's. TeNPy's state grows by the same sweeps with Ketla on, and its own
sweep is then timed as in tenpy_sweeps.py.
That case needs `pip install physics-tenpy threadpoolctl`.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import calls
import numpy as np
import results

import ketla

NAMES = "eigh", "svd", "svd-stack", "sweep"
REST_SECONDS = 0.2  # after which the other side's idle threads have stopped spinning


def eigh_error(a: Any, pairs: Any) -> float:
    w, v = pairs
    return calls.product_error(a, v * w, v.T, v)


def stack_error(a: Any, factors: Any) -> float:
    u, s, vh = factors
    norms = partial(np.linalg.norm, ord=1, axis=(1, 2))
    errors = [norms(a - u * s[:, None] @ vh) / norms(a)]
    errors += [norms(q.swapaxes(1, 2) @ q - np.eye(q.shape[2])) for q in (u, vh.swapaxes(1, 2))]
    return float(np.max(errors) / (max(a.shape[1:]) * calls.EPSILON))


def against_numpy(name: str, threads: int) -> calls.Case:
    error: Callable[[Any], float]
    if name == "eigh":
        a = calls.gaussian(2048, 2048)
        a = a + a.T
        case, error = f"numpy-{threads}/eigh/gaussian/2048", partial(eigh_error, a)
    elif name == "svd":
        a, values = calls.graded(300)
        case, error = f"numpy-{threads}/svd/graded/300", partial(calls.svd_error, a, values)
    else:
        a = calls.gaussian(1000000, 2, 2)
        case, error = "python/svd-stack/1000000x2x2", partial(stack_error, a)
    ours, theirs = (getattr(side, name.removesuffix("-stack")) for side in (ketla, np.linalg))
    return calls.Case(case, partial(ours, a), {"NumPy": partial(theirs, a)}, error)


def time_call(name: str, call: argparse.Namespace) -> results.Line:
    case = against_numpy(name, call.threads)
    ours, theirs = calls.median_ms(case, "NumPy", REST_SECONDS, call.rounds)
    return results.line_of(case.name, ours, "NumPy", theirs, case.accuracy(case.ours()))


def time_sweep(call: argparse.Namespace) -> results.Line:
    # Importing the first puts the second on the path.
    import tenpy_sweeps  # isort: skip
    import tenpy_dmrg
    from threadpoolctl import threadpool_limits  # type: ignore

    job = tenpy_dmrg.job_of(argparse.Namespace(model="hubbard", bond=call.bond))
    ours = tenpy_dmrg.run_ketla(call.program, job, call.threads)
    peer = tenpy_sweeps.Dmrg(*tenpy_dmrg.model_and_start(job.system))
    warnings.filterwarnings("ignore", "unused option")
    with threadpool_limits(1):
        with ketla.tenpy.enable():
            peer.grow(call.bond)
            engine = peer.prepared()
            engine.sweep()
        peer.state = engine.psi
        setting = peer.trial(tenpy_sweeps.settings_of(peer, call.threads))
        seconds, energy = peer.alone(setting, call.samples)
    case = f"sweep-{call.threads}/hubbard/{call.bond}"
    return tenpy_dmrg.line_of(case, job, ours, [(energy, seconds)], setting)


def measure(call: argparse.Namespace) -> Iterator[results.Line]:
    for name in call.cases:
        with ketla.backend(call.grow_on if name == "sweep" else "cpu", threads=call.threads):
            yield time_sweep(call) if name == "sweep" else time_call(name, call)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=NAMES, help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--rounds", type=int, default=calls.ROUNDS)
    parser.add_argument("--bond", type=int, default=1024)
    parser.add_argument("--samples", type=int, default=7, help="TeNPy's updates in a sweep")
    parser.add_argument("--grow-on", default="cpu", help="the backend that grows TeNPy's state")
    parser.add_argument("--program", type=Path, default=Path("build/bin/dmrg"))
    parser.add_argument("--json", type=Path, help="also write lines as ketla-bench does")
    call = parser.parse_args()
    if not set(call.cases) <= set(NAMES) or min(call.rounds, call.bond, call.samples) < 1:
        parser.error(f"the cases are {', '.join(NAMES)}, and the numbers must be at least 1")
    # OMP_NUM_THREADS sets the threads of both NumPy and Ketla.
    with ketla.backend("cpu"):
        call.threads = ketla.info().threads
    lines = []
    for line in measure(call):
        print(
            f"{line['case']}: {line['ms']:.4g} ms, {line['baseline_ms'] / line['ms']:.2f} times as"
            f" fast as {line['baseline']}, accuracy {line['accuracy']:.2g}",
            flush=True,
        )
        lines.append(line)
        if call.json:
            results.write(lines, call.json)
    raise SystemExit(not results.are_accurate(lines))


if __name__ == "__main__":
    main()
