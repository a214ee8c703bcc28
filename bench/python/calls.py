"""Times Ketla's Python functions against those of NumPy, SciPy, PyTorch and CuPy.

Both sides get the same arrays, already in the backend's memory, and allocate their results. They
are warmed up and timed in turn, and the times are medians. Accuracy is as in ketla-bench.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import results
import scipy.sparse

import ketla

EPSILON = float(np.finfo(float).eps)
ROUNDS = 9
LEAST_ROUND_SECONDS = 0.1

Call = Callable[[], Any]


@dataclass
class Case:
    name: str
    baseline: str
    ours: Call
    theirs: Call
    accuracy: Callable[[Any], float]
    wait: Call = lambda: None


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


def qr_case(rows: int, cols: int, linalg: Any, put: Callable[[Any], Any] = np.asarray) -> Case:
    a = gaussian(rows, cols)
    given, qr = put(a), linalg.qr
    return Case(
        f"qr/gaussian/{rows}x{cols}",
        f"{linalg.__name__}.qr",
        lambda: ketla.qr(given),
        lambda: qr(given),
        lambda factors: qr_error(a, factors),
    )


def svd_case(order: int, linalg: Any, put: Callable[[Any], Any] = np.asarray) -> Case:
    a, values = graded(order)
    given = put(a)
    return Case(
        f"svd/graded/{order}",
        f"{linalg.__name__}.svd",
        lambda: ketla.svd(given, full_matrices=False),
        lambda: linalg.svd(given, full_matrices=False),
        lambda factors: svd_error(a, values, factors),
    )


def spgemm_case(side: int, baseline: str, put: Callable[[Any], Any]) -> Case:
    a = stencil27(side)
    given = put(a)
    return Case(
        f"spgemm/stencil27/{side}",
        baseline,
        lambda: ketla.spgemm(given, given),
        lambda: given @ given,
        lambda square: sparse_error(a, square),
    )


def host_cases() -> Iterator[Case]:
    yield qr_case(4, 4, np.linalg)
    yield qr_case(2048, 512, np.linalg)
    yield svd_case(1024, np.linalg)
    yield spgemm_case(32, "scipy @", scipy.sparse.csr_matrix)


def device_cases() -> Iterator[Case]:
    import cupyx.scipy.sparse
    import torch

    def put(a: Any) -> Any:
        return torch.tensor(a, device="cuda")

    for case in (
        svd_case(2048, torch.linalg, put),
        qr_case(2048, 1024, torch.linalg, put),
        qr_case(32, 16, torch.linalg, put),
        spgemm_case(64, "cupy @", cupyx.scipy.sparse.csr_matrix),
    ):
        case.wait = torch.cuda.synchronize
        yield case


def seconds_each(call: Call, wait: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    wait()
    return (time.perf_counter() - start) / repeats


def median_ms(case: Case, rest: float) -> list[float]:
    sides = case.ours, case.theirs
    for side in sides:
        seconds_each(side, case.wait, 1)
    repeats = [1 + int(LEAST_ROUND_SECONDS / seconds_each(side, case.wait, 1)) for side in sides]
    times: tuple[list[float], ...] = [], []
    for _ in range(ROUNDS):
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
    lines: list[results.Line] = []
    with ketla.backend(call.backend):
        print(f"{'case':36} {'ms':>9} {'base ms':>9} {'baseline':18} speed-up accuracy")
        for case in host_cases() if on_cpu else device_cases():
            # Each side's threads spin for a while after its work, and would slow the other's.
            ours, theirs = median_ms(case, rest=0.2 if on_cpu else 0)
            name, accuracy = f"python/{case.name}", case.accuracy(case.ours())
            print(
                f"{name:36} {ours:9.4g} {theirs:9.4g} {case.baseline:18}"
                f" {theirs / ours:7.2f}x {accuracy:8.2f}"
            )
            lines.append(results.line_of(name, ours, case.baseline, theirs, accuracy))
    if call.json:
        results.write(lines, call.json)
    raise SystemExit(not results.are_accurate(lines))


if __name__ == "__main__":
    main()
