"""Long stacks of tiny matrices, which have kernels of their own and go to the library in runs."""

import subprocess
import sys

import numpy as np
import pytest

import ketla

pytestmark = pytest.mark.skipif(ketla.info().name != "cpu", reason="it tests the CPU backend")

DTYPES = np.float32, np.float64, np.complex64, np.complex128
SHAPES = (1, 1), (2, 2), (3, 3), (2, 5), (7, 7), (8, 8), (32, 4), (16, 16)
COUNT = 40


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def norms(a):
    return abs(a).sum(axis=-2).max(axis=-1)


def hard_stack(dtype, rows, cols):
    """Has random, repeated, zero, low-rank, graded, huge and tiny matrices."""
    rng = np.random.default_rng(rows * cols)
    a = rng.standard_normal((COUNT, rows, cols, 2)) @ [1, 1j if np.dtype(dtype).kind == "c" else 0]
    steps = np.finfo(dtype).eps ** np.linspace(0, 2, max(rows, cols))
    large = np.finfo(dtype).max ** 0.9
    kinds = [a, np.round(a), np.round(a / 3), a[:, :, :1] * a[:, :1], a * steps[:cols]]
    kinds += [a * steps[:rows, None], a * large, a / large, a * (np.arange(rows) % 2)[:, None]]
    kinds += [np.eye(rows, cols) + steps[-1] ** 0.5 * a, np.ones((1, rows, cols)), 0 * a[:1]]
    return np.concatenate(kinds).astype(dtype)


def check_factors(a, left, right, *isometries):
    bound = 30 * max(a.shape[1:]) * np.finfo(a.dtype).eps
    assert (norms(a - left @ right) <= bound * norms(a)).all()
    for q in isometries:
        assert norms(adjoint(q) @ q - np.eye(q.shape[2])).max() <= bound


def check_signs(vectors):
    """Rounding may move an entry across the threshold, so any entry near it may be the leader."""
    share = 1 - 2 * np.sqrt(np.finfo(vectors.dtype).eps)
    may_lead = abs(vectors) >= share * abs(vectors).max(axis=1, keepdims=True)
    assert (may_lead & (vectors.imag == 0) & (vectors.real > 0)).any(axis=1).all()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_hard_matrices_keep_the_bounds_and_signs(dtype, shape):
    a = hard_stack(dtype, *shape)
    u, s, vh = ketla.svd(a, full_matrices=False)
    check_factors(a, u * s[:, None], vh, u, adjoint(vh))
    check_signs(u)
    assert (np.diff(s) <= 0).all() and (s >= 0).all()

    q, r = ketla.qr(a)
    check_factors(a, q, r, q)
    diagonal = np.diagonal(r, axis1=1, axis2=2)
    assert not np.tril(r, -1).any() and not diagonal.imag.any() and (diagonal.real >= 0).all()

    if shape[0] == shape[1]:
        a = a + adjoint(a)
        w, v = ketla.eigh(np.tril(a))
        check_factors(a, v * w[:, None], adjoint(v), v)
        check_signs(v)
        assert (np.diff(w) >= 0).all()


def test_the_small_singular_value_of_a_graded_matrix_is_accurate():
    small = 10.0 ** -np.arange(10, 300, 10)
    a = np.array([[[3, 1], [3 * x, -x]] for x in small])
    for stack in a, a.swapaxes(1, 2):
        np.testing.assert_allclose(ketla.svdvals(stack)[:, 1], 6 * small / 10**0.5, rtol=1e-13)


def test_every_run_of_a_long_stack_lands_in_its_place_and_an_error_names_its_matrix():
    scales = np.arange(1.0, 10001).reshape(50, 200)
    a = (scales[..., None, None] * np.diag([1, 2])).swapaxes(0, 1)
    np.testing.assert_array_equal(ketla.svdvals(a), scales.T[..., None] * [2, 1])
    a[150, 7, 0, 0] = np.nan
    with pytest.raises(ValueError, match=r"\b7507\b"):
        ketla.svdvals(a)


def test_a_long_stack_takes_little_more_memory_than_its_results():
    script = """if True:
        import re, numpy as np, ketla
        peak = lambda: 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        a = np.random.default_rng(0).standard_normal((300000, 2, 2))
        with ketla.backend("cpu", threads=1):
            ketla.svd(a[:10])
            before = peak()
            factors = ketla.svd(a)
        print((peak() - before) / sum(x.nbytes for x in factors))"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 1.5
