"""Times Ketla's Python functions against those of NumPy, SciPy, PyTorch and CuPy.

Both sides get the same arrays, already in the backend's memory, and allocate their results. The
baseline is the fastest of a case's rivals that is accurate on its input. Both sides are warmed up
and timed in turn, and the times are medians. Accuracy is as in ketla-bench.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
import results
import scipy.linalg
import scipy.sparse

import ketla

EPSILON = float(np.finfo(float).eps)
ROUNDS, TRIAL_ROUNDS = 9, 2
LEAST_ROUND_SECONDS = 0.1

Call = Callable[[], Any]
Rivals = dict[str, Callable[[Any], Call]]  # each makes its call from a NumPy matrix


@dataclass
class Case:
    name: str
    ours: Call
    rivals: dict[str, Call]
    accuracy: Callable[[Any], float]
    wait: Call = lambda: None
    threads: int | None = None  # Ketla's


def on_host(a: Any) -> Any:
    return a.numpy(force=True) if hasattr(a, "numpy") else a


def product_error(a: Any, left: Any, right: Any, *isometries: Any) -> float:
    unit = max(a.shape) * EPSILON
    errors = [np.linalg.norm(a - left @ right, 1) / np.linalg.norm(a, 1)]
    errors += [np.linalg.norm(q.T @ q - np.eye(q.shape[1]), 1) for q in isometries]
    return float(np.max(errors) / unit)


def qr_error(a: Any, factors: Any) -> float:
    q, r = map(on_host, factors)
    return product_error(a, q, r, q)


def svd_error(a: Any, values: Any, factors: Any) -> float:
    u, s, vh = map(on_host, factors)
    in_values = abs(s - values).max() / (np.sqrt(max(a.shape)) * EPSILON * values[0])
    return float(np.max([in_values, product_error(a, u * s, vh, u, vh.T)]))


def sparse_error(a: Any, square: Any) -> float:
    """By a product with a vector, in units of the longest row's rounding errors."""
    x = np.random.default_rng(1).random(a.shape[0])
    square = square.get() if hasattr(square, "get") else square
    scale = (abs(a) @ (abs(a) @ x)).max() * np.diff(a.indptr).max() * EPSILON
    return float(abs(square @ x - a @ (a @ x)).max() / scale)


def gaussian(*shape: int) -> Any:
    return np.random.default_rng(0).standard_normal(shape)


def graded(order: int) -> tuple[Any, Any]:
    u, v = np.linalg.qr(gaussian(2, order, order)).Q
    values = np.geomspace(1, 1e-14, order)
    return u * values @ v.T, values


def stencil27(side: int) -> Any:
    line = scipy.sparse.diags_array([1.0, 1.0, 1.0], offsets=[-1, 0, 1], shape=(side, side))
    a = scipy.sparse.csr_matrix(
        scipy.sparse.kron(scipy.sparse.kron(line, line, "csr"), line, "csr")
    )
    a.data = gaussian(a.nnz)
    return a


def rival(
    function: Any, put: Callable[[Any], Any] = np.asarray, **options: Any
) -> Callable[[Any], Call]:
    return lambda a: partial(function, put(a), **options)


def qr_case(rows: int, cols: int, rivals: Rivals, put: Callable[[Any], Any] = np.asarray) -> Case:
    a = gaussian(rows, cols)
    return Case(
        f"qr/gaussian/{rows}x{cols}",
        partial(ketla.qr, put(a)),
        {name: make(a) for name, make in rivals.items()},
        partial(qr_error, a),
    )


def svd_case(order: int, rivals: Rivals, put: Callable[[Any], Any] = np.asarray) -> Case:
    a, values = graded(order)
    return Case(
        f"svd/graded/{order}",
        partial(ketla.svd, put(a), full_matrices=False),
        {name: make(a) for name, make in rivals.items()},
        partial(svd_error, a, values),
    )


def spgemm_case(side: int, baseline: str, put: Callable[[Any], Any]) -> Case:
    a = stencil27(side)
    given = put(a)
    return Case(
        f"spgemm/stencil27/{side}",
        partial(ketla.spgemm, given, given),
        {baseline: lambda: given @ given},
        partial(sparse_error, a),
    )


def host_cases() -> Iterator[Case]:
    numpy_qr = {"numpy.linalg.qr": rival(np.linalg.qr)}
    qrs = numpy_qr | {
        "scipy.linalg.qr": rival(scipy.linalg.qr, mode="economic", check_finite=False)
    }
    svds = {
        "numpy.linalg.svd": rival(np.linalg.svd, full_matrices=False),
        "scipy.linalg.svd": rival(scipy.linalg.svd, full_matrices=False, check_finite=False),
    }
    yield qr_case(4, 4, numpy_qr)
    if find_spec("torch"):
        import torch

        qrs["torch.linalg.qr"] = rival(torch.linalg.qr, torch.tensor)
        svds["torch.linalg.svd"] = rival(torch.linalg.svd, torch.tensor, full_matrices=False)
    yield replace(qr_case(4, 4, qrs), name="fastest/qr/gaussian/4x4")
    yield qr_case(2048, 512, qrs)
    yield svd_case(1024, svds)
    # SciPy's sparse product has one thread.
    product = spgemm_case(32, "scipy @", scipy.sparse.csr_matrix)
    yield replace(product, name=f"one-thread/{product.name}", threads=1)


def device_cases() -> Iterator[Case]:
    import torch

    put = partial(torch.tensor, device="cuda")
    qrs = {"torch.linalg.qr": rival(torch.linalg.qr, put)}
    svds = {
        f"torch.linalg.svd, {driver}": rival(
            torch.linalg.svd, put, full_matrices=False, driver=driver
        )
        for driver in ("gesvd", "gesvdj", "gesvda")
    }
    cases = [svd_case(2048, svds, put), qr_case(2048, 1024, qrs, put), qr_case(32, 16, qrs, put)]
    if find_spec("cupy"):
        import cupyx.scipy.sparse

        cases.append(spgemm_case(64, "cupy @", cupyx.scipy.sparse.csr_matrix))
    return (replace(case, wait=torch.cuda.synchronize) for case in cases)


def seconds_each(call: Call, wait: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    wait()
    return (time.perf_counter() - start) / repeats


def round_length(call: Call, wait: Call) -> int:
    """How many calls make a round. It warms the call up first."""
    seconds_each(call, wait, 1)
    return 1 + int(LEAST_ROUND_SECONDS / seconds_each(call, wait, 1))


def seconds_if_accurate(case: Case, call: Call, rest: float) -> float:
    try:
        accurate = case.accuracy(call()) <= results.BOUND_FACTOR
    except (RuntimeError, np.linalg.LinAlgError):  # as a driver that does not converge raises
        return inf
    if not accurate:
        return inf
    time.sleep(rest)
    repeats = round_length(call, case.wait)
    return min(seconds_each(call, case.wait, repeats) for _ in range(TRIAL_ROUNDS))


def fastest_rival(case: Case, rest: float) -> str:
    seconds = {name: seconds_if_accurate(case, call, rest) for name, call in case.rivals.items()}
    if min(seconds.values()) == inf:
        raise SystemExit(f"none of {', '.join(seconds)} is accurate on {case.name}")
    return min(seconds, key=seconds.__getitem__)


def median_ms(case: Case, baseline: str, rest: float, rounds: int = ROUNDS) -> list[float]:
    sides = case.ours, case.rivals[baseline]
    repeats = [round_length(side, case.wait) for side in sides]
    times: tuple[list[float], ...] = [], []
    for _ in range(rounds):
        for side, count, found in zip(sides, repeats, times, strict=True):
            time.sleep(rest)
            found.append(seconds_each(side, case.wait, count))
    return [1e3 * statistics.median(found) for found in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--json", type=Path, help="also write a line for each case")
    call = parser.parse_args()
    on_cpu = call.backend == "cpu"
    # Each side's threads spin for a while after its work, and would slow the other's.
    rest = 0.2 if on_cpu else 0
    lines: list[results.Line] = []
    print(f"{'case':40} {'ms':>9} {'base ms':>9} {'baseline':24} speed-up accuracy")
    for case in host_cases() if on_cpu else device_cases():
        with ketla.backend(call.backend, threads=case.threads):
            baseline = fastest_rival(case, rest)
            ours, theirs = median_ms(case, baseline, rest)
            name, accuracy = f"python/{case.name}", case.accuracy(case.ours())
            lines.append(results.line_of(name, ours, baseline, theirs, accuracy))
        print(
            f"{name:40} {ours:9.4g} {theirs:9.4g} {baseline:24}"
            f" {theirs / ours:7.2f}x {accuracy:8.2f}"
        )
    if call.json:
        results.write(lines, call.json)
    raise SystemExit(not results.are_accurate(lines))


if __name__ == "__main__":
    main()
