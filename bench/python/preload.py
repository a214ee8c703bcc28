"""Times unmodified NumPy and SciPy on host arrays, with and without libketla_lapack preloaded.

Each side is a process of its own. They are warmed up and timed in turn, and the times are medians.
They include all copies, the caller's own too. SciPy gets column-major arrays, which it need not
transpose. Accuracy is as in ketla-bench.
"""

import argparse
import os
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest.mock import patch

import calls
import numpy as np
import results
import scipy.linalg

import ketla

CASES = """svd/graded/2048 eigh/gaussian/2048 svd/graded/32 svd/graded/512 eigh/gaussian/512
    scipy/svd/graded/2048 scipy/eigh/gaussian/2048"""
FUNCTIONS: dict[str, Any] = {
    "svd/graded": np.linalg.svd,
    "eigh/gaussian": np.linalg.eigh,
    "scipy/svd/graded": partial(scipy.linalg.svd, check_finite=False),
    "scipy/eigh/gaussian": partial(scipy.linalg.eigh, driver="evd", check_finite=False),
}
ROUND_SECONDS = 0.03
SHORT_REPEATS = 30  # Calls of which a round has so many use one thread.
MOST_ROUNDS, CASE_SECONDS = 15, 1.0
# The other side's threads spin for a while after its work.
REST_SECONDS = 0.1

problem: dict[str, Any] = {}  # of a side's process


def pose(kind: str, a: Any) -> float:
    """Returns the seconds of a first call."""
    problem.update(function=FUNCTIONS[kind], a=a)
    return seconds_each(1)


def seconds_each(repeats: int) -> float:
    """Both sides make short calls on the same core, since cores differ in what else they run."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)} if repeats >= SHORT_REPEATS else cores)
    seconds = calls.seconds_each(lambda: problem["function"](problem["a"]), lambda: None, repeats)
    os.sched_setaffinity(0, cores)
    return seconds


def error(values: Any) -> float:
    a = problem["a"]
    factors = problem["function"](a)
    if values is not None:
        return calls.svd_error(a, values, factors)
    w, v = factors
    return calls.product_error(a, v * w, v.T, v)


def start_side(**variables: str) -> ProcessPoolExecutor:
    side = ProcessPoolExecutor(1, get_context("spawn"))
    with patch.dict(os.environ, variables):
        side.submit(int)
    return side


@cache
def sample(name: str) -> tuple[Any, Any]:
    """Returns a matrix, with its singular values if it is for the SVD."""
    order = int(name.rpartition("/")[2])
    if name.startswith("svd"):
        return calls.graded(order)
    a = calls.gaussian(order, order)
    return a + a.T, None


def measure(case: str, sides: list[ProcessPoolExecutor], fewest_rounds: int) -> results.Line:
    kind = case.rpartition("/")[0]
    a, values = sample(case.removeprefix("scipy/"))
    a, baseline = (np.asfortranarray(a), "SciPy") if kind.startswith("scipy") else (a, "NumPy")
    first = [side.submit(pose, kind, a).result() for side in sides][-1]
    repeats = 1 + int(ROUND_SECONDS / first)
    times: tuple[list[float], ...] = [], []
    end = time.perf_counter() + CASE_SECONDS
    while len(times[0]) < max(fewest_rounds, MOST_ROUNDS if time.perf_counter() < end else 1):
        for side, found in zip(sides, times, strict=True):
            time.sleep(REST_SECONDS if repeats < SHORT_REPEATS or not found else 0)
            found.append(side.submit(seconds_each, repeats).result())
    ours, theirs = (1e3 * statistics.median(found) for found in times)
    accuracy = sides[0].submit(error, values).result()
    return results.line_of(f"preload/{case}", ours, baseline, theirs, accuracy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES.split(), help="such as svd/graded/300")
    parser.add_argument("--rounds", type=int, default=3, help="the fewest for a slow case")
    parser.add_argument("--json", type=Path, help="also write a line for each case")
    call = parser.parse_args()
    for case in call.cases:
        if not re.fullmatch(rf"({'|'.join(FUNCTIONS)})/[1-9]\d*", case):
            parser.error(f"there is no case {case}")
    # It lies beside the libketla that the package has loaded.
    loaded = re.search(r"(/.*)/libketla\.so", Path("/proc/self/maps").read_text())
    library = Path(loaded[1] if loaded else ".") / "libketla_lapack.so.1"
    if not library.exists():
        parser.error(f"there is no {library}")
    lines = []
    with start_side(LD_PRELOAD=str(library)) as ours, start_side(LD_PRELOAD="") as theirs:
        print(f"{ketla.info().name:34} {'ms':>9} {'base ms':>9} speed-up accuracy")
        for case in call.cases:
            line = measure(case, [ours, theirs], call.rounds)
            lines.append(line)
            print(
                f"{line['case']:34} {line['ms']:9.4g} {line['baseline_ms']:9.4g}"
                f" {line['baseline_ms'] / line['ms']:7.2f}x {line['accuracy']:8.2f}"
            )
    if call.json:
        results.write(lines, call.json)
    raise SystemExit(not results.are_accurate(lines))


if __name__ == "__main__":
    main()
