"""Random input, comparisons, and programs of their own."""

import subprocess
import sys
import textwrap

import numpy as np


def gaussian(rng, shape, dtype="float64"):
    a = rng.standard_normal(shape)
    return (a + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else a).astype(dtype)


def adjoint(a):
    return a.swapaxes(-1, -2).conj()


def hermitian(rng, shape, dtype="float64"):
    a = gaussian(rng, shape, dtype)
    return a + adjoint(a)


def definite(rng, shape, dtype="float64"):
    a = gaussian(rng, shape, dtype)
    return a @ adjoint(a) + np.eye(shape[-1], dtype=dtype)


def with_values(rng, rows, cols, values, dtype="float64"):
    u, v = (np.linalg.qr(gaussian(rng, (n, len(values)), dtype)).Q for n in (rows, cols))
    return ((u * values) @ adjoint(v)).astype(dtype)


def check_close(actual, expected, epsilons=500):
    """The shapes, and the entries relative to the largest."""
    expected = np.asarray(expected)
    assert np.shape(actual) == expected.shape
    bound = epsilons * np.finfo(actual.dtype).eps * np.abs(expected).max(initial=0)
    assert np.abs(actual - expected).max(initial=0) <= bound


def check_same(actual, expected, epsilons=500):
    assert type(actual) is type(expected)
    assert actual.dtype == expected.dtype
    check_close(actual, expected, epsilons)


def check_orthonormal(q):
    product = adjoint(q) @ q
    check_close(product, np.broadcast_to(np.eye(q.shape[-1]), product.shape))


def start_program(source, *arguments, **options):
    command = [sys.executable, "-c", textwrap.dedent(source), *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def finish_program(process, status=0):
    """Gives what it printed."""
    try:
        output, errors = process.communicate(timeout=240)
    finally:
        process.kill()
    assert process.returncode == status, f"status {process.returncode}: {errors}"
    return output


def run_program(source, *arguments, **options):
    return finish_program(start_program(source, *arguments, **options))
