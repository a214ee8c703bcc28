"""The CPU backend's threads share one computation, or help one another in a batch. The results
keep their bounds, and their bits from run to run, however the threads meet."""

import numpy as np
import pytest

import ketla

pytestmark = pytest.mark.skipif(ketla.info().name != "cpu", reason="it tests the CPU backend")

DTYPES = np.float32, np.float64, np.complex64, np.complex128
THREADS = 3, 7, 16


def gaussian(dtype, *shape):
    parts = np.random.default_rng(sum(shape)).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def check_product(a, left, right, *isometries):
    bound = 30 * max(a.shape) * np.finfo(a.dtype).eps
    assert np.linalg.norm(a - left @ right, 1) <= bound * np.linalg.norm(a, 1)
    for q in isometries:
        assert np.linalg.norm(q.conj().T @ q - np.eye(q.shape[1]), 1) <= bound


def twice(threads, function, *arguments, **options):
    with ketla.backend("cpu", threads=threads):
        first, second = (function(*arguments, **options) for _ in range(2))
    np.testing.assert_equal(first, second)
    return first


@pytest.mark.parametrize(("dtype", "threads"), list(zip(DTYPES, (7, 16, 3, 5), strict=True)))
def test_one_factorisation_is_shared(dtype, threads):
    a = gaussian(dtype, 333, 270)
    u, s, vh = twice(threads, ketla.svd, a, full_matrices=False, algorithm="bidiagonal")
    check_product(a, u * s, vh, u, vh.conj().T)
    hermitian = gaussian(dtype, 403, 403)
    hermitian += hermitian.conj().T
    w, v = twice(threads, ketla.eigh, hermitian)
    check_product(hermitian, v * w, v.conj().T, v)
    q, r = twice(threads, ketla.qr, a[:, :150], algorithm="cholesky")
    check_product(a[:, :150], q, r, q)


@pytest.mark.parametrize("threads", THREADS)
@pytest.mark.parametrize("shape", [(301, 203, 150), (5, 4000, 300), (3000, 1, 900), (9, 9, 40000)])
def test_the_tiles_of_a_product_cover_it(threads, shape):
    rows, cols, inner = shape
    a, b = np.round(4 * gaussian(float, rows, inner)), np.round(4 * gaussian(float, inner, cols))
    np.testing.assert_array_equal(twice(threads, ketla.matmul, a, b), a @ b)


@pytest.mark.parametrize("threads", THREADS)
def test_idle_threads_help_with_the_large_blocks_of_a_batch(threads):
    blocks = [gaussian(float, n, n) for n in (290, 260, 170, 40, 12, 3)]
    for a, u, s, vh in zip(blocks, *twice(threads, ketla.ragged_svd, blocks), strict=True):
        check_product(a, u * s, vh, u, vh.T)
    blocks = [a + a.T for a in blocks]
    for a, w, v in zip(blocks, *twice(threads, ketla.ragged_eigh, blocks), strict=True):
        check_product(a, v * w, v.T, v)
