"""Eigenvalues of graded, badly scaled, nearly defective and indefinite matrices, against NumPy."""

import decimal

import numpy as np
import pytest
from samples import adjoint, check_close, gaussian, hermitian

import ketla


def relative_distance(values, expected):
    """Returns how far the worst expected value is from the nearest one found, for its size."""
    expected = expected.astype(complex)
    return (np.abs(values[:, None] - expected).min(axis=0) / np.abs(expected)).max()


def check_as_numpy(values, expected, tolerance=1e-9):
    assert values.shape == expected.shape
    single = np.finfo(values.dtype).bits == 32
    assert relative_distance(values, expected) <= (1e-5 if single else tolerance)


def falling(rng, n, dtype):
    scales = np.logspace(0, -8, n)
    return (np.eye(n) + hermitian(rng, (n, n), dtype) / (8 * n**0.5)) * scales * scales[:, None]


def penalized(rng, n, dtype):
    a = hermitian(rng, (n, n), dtype) + 5 * n**0.5 * np.eye(n)
    a[0, 0] = 1e20
    return a


def two_blocks(rng, n, dtype):
    a = hermitian(rng, (n, n), dtype) + 5 * n**0.5 * np.eye(n)
    a[: n // 2, n // 2 :] = a[n // 2 :, : n // 2] = 0
    a[n // 2 :, n // 2 :] *= 1e18
    return a


def pinned_well(rng, n, dtype):
    a = np.diag(2 + rng.random(n)) - np.eye(n, k=1) - np.eye(n, k=-1)
    a[0, 0] = 1e22
    return a


def walled_well(rng, n, dtype):
    walls = np.where(rng.random(n) < 0.1, 10 ** rng.uniform(5, 25, n), 0)
    return np.diag(2 + walls + rng.random(n)) - np.eye(n, k=1) - np.eye(n, k=-1)


@pytest.mark.parametrize("n", [10, 45, 130])
@pytest.mark.parametrize("family", [falling, penalized, two_blocks, pinned_well])
def test_graded_hermitian_matrices_keep_their_small_values(rng, dtype, family, n):
    a = family(rng, n, dtype).astype(dtype)
    expected = np.linalg.eigvalsh(a)
    for algorithm in "auto", "one_stage", "two_stage":
        check_as_numpy(ketla.eigvalsh(a, algorithm=algorithm), expected)
    check_as_numpy(ketla.eigvalsh(a[::-1, ::-1], "U"), expected)
    check_as_numpy(ketla.eigvalsh(np.stack([np.eye(n, dtype=dtype), a]))[1], expected)
    check_as_numpy(ketla.eigh(a, subset_by_index=(0, 2)).eigenvalues, expected[:3])
    w, v = ketla.eigh(a)
    check_as_numpy(w, expected)
    check_close(adjoint(v) @ v, np.eye(n))


def count_below(a, shift):
    """Counts eigenvalues by the signs of the pivots, in 150 digits (Sylvester's law of inertia)."""
    copies = 2 if np.iscomplexobj(a) else 1
    real = np.block([[a.real, -a.imag], [a.imag, a.real]]) if copies == 2 else a
    rest = np.vectorize(decimal.Decimal)(real.astype(float).astype(object))
    negative = 0
    with decimal.localcontext(decimal.Context(prec=150)):
        rest[np.diag_indices(len(rest))] -= decimal.Decimal(shift)
        while len(rest) > 0:
            negative += rest[0, 0] < 0
            rest = rest[1:, 1:] - np.outer(rest[1:, 0] / rest[0, 0], rest[0, 1:])
    return negative // copies


def scattered_penalties(rng, n, dtype):
    sizes = (rng.random(n) < 0.5) * 10 ** rng.uniform(3, 30, n)
    return hermitian(rng, (n, n), dtype) + np.diag(sizes * rng.choice([-1, 1], n))


def scaled_on_both_sides(rng, n, dtype):
    scales = rng.permutation(np.logspace(-15, 15, n))
    return hermitian(rng, (n, n), dtype) * np.outer(scales, scales)


def scaled_and_sparse(rng, n, dtype):
    bonds = np.triu(rng.random((n, n)) < 0.2, 1)
    return scaled_on_both_sides(rng, n, dtype) * (bonds + bonds.T + np.eye(n))


def stiff_bonds(rng, n, dtype):
    a = hermitian(rng, (n, n), dtype)
    a[3, 9] = a[9, 3] = 1e22
    a[5, 7] = a[7, 5] = -1e12
    return a


def chain_without_a_diagonal(rng, n, dtype):
    bonds = 10 ** rng.uniform(-5, 5, n - 1)
    return np.diag(bonds, 1) + np.diag(bonds, -1)


@pytest.mark.parametrize(
    "family",
    [
        scattered_penalties,
        scaled_on_both_sides,
        scaled_and_sparse,
        stiff_bonds,
        chain_without_a_diagonal,
    ],
)
def test_large_rows_in_any_order_leave_every_value(rng, dtype, family):
    n = 12
    a = family(rng, n, dtype).astype(dtype)
    w, v = ketla.eigh(a)
    slack = 1e-6 if np.finfo(dtype).bits == 32 else 1e-10
    for i, value in enumerate(w.astype(float)):
        margin = slack * abs(value)
        assert count_below(a, value - margin) <= i < count_below(a, value + margin)
    check_close(adjoint(v) @ v, np.eye(n))
    check_as_numpy(ketla.eigvalsh(a), w)
    check_as_numpy(ketla.eigh(a, subset_by_index=(4, 7)).eigenvalues, w[4:8])
    check_as_numpy(ketla.eigvalsh(np.stack([np.eye(n, dtype=dtype), a]))[1], w)


@pytest.mark.parametrize("n", [3, 8, 30])
@pytest.mark.parametrize("uplo", "LU")
def test_a_list_of_arrows_keeps_the_values_that_the_border_leaves(rng, dtype, n, uplo):
    a = (hermitian(rng, (n, n), dtype) + 4 * n * np.eye(n)).astype(dtype)
    a[1:, 0] *= 2.0**70
    a[0, 1:] *= 2.0**70
    free = np.linalg.qr(a[1:, :1].astype(complex), "complete")[0][:, 1:]
    expected = np.linalg.eigvalsh(adjoint(free) @ a[1:, 1:] @ free)
    flat_band = np.array([[0, 3, 4], [3, 0, 0], [4, 0, 0]], dtype)
    triangle = np.tril if uplo == "L" else np.triu
    blocks = [triangle(np.roll(a, 1, (0, 1))), flat_band] * 20
    values = ketla.ragged_eigh(blocks, uplo)[0]
    kept = ketla.ragged_eigh_truncated(blocks[:2], uplo, by="modulus")[0]
    for w in values[0], values[-2], np.sort(kept[0]):
        check_close(w[1:-1], expected.astype(w.dtype))
    check_close(values[1], np.array([-5, 0, 5], values[1].dtype))


@pytest.mark.parametrize("scale", [1, 2.0**-90])
def test_a_tolerance_below_the_largest_values_rounding_is_obeyed(scale):
    a = np.array([[2, 1, 1], [1, 1e25, 1], [1, 1, 3]]) * scale
    expected = np.array([1e25, (5 + 5**0.5) / 2]) * scale
    atol = (2 * scale) ** 0.5
    check_as_numpy(ketla.eigh_truncated(a, atol=atol)[0], expected)
    check_as_numpy(ketla.ragged_eigh_truncated([a], atol=atol)[0][0], expected)


@pytest.mark.parametrize("algorithm", ["auto", "two_stage"])
@pytest.mark.parametrize("n", [12, 90])
def test_a_truncation_keeps_the_values_beside_a_penalty_term(rng, dtype, algorithm, n):
    for by, shift in ("value", 0), ("modulus", 5 * n**0.5):
        a = (penalized(rng, n, dtype) - shift * np.eye(n)).astype(dtype)
        free = np.linalg.eigvalsh(a[1:, 1:])
        expected = free[np.argsort(-abs(free))[:4]]
        options = {"max_rank": 5, "by": by, "algorithm": algorithm}
        for step in 1, -1:
            turned = a[::step, ::step]
            w, v, _ = ketla.eigh_truncated(turned, **options)
            check_close(w[1:], expected)
            check_close((turned @ v)[::step][1:, 1:], (v * w)[::step][1:, 1:])
        (w,), _, _ = ketla.ragged_eigh_truncated([turned], max_rank=5, by=by)
        check_close(w[1:], expected)


@pytest.mark.parametrize("real", ["float32", "float64"])
@pytest.mark.parametrize("algorithm", ["auto", "bisection", "divide", "vendor"])
def test_walled_wells_have_scipys_values_and_true_vectors(rng, real, algorithm):
    linalg = pytest.importorskip("scipy.linalg")
    for n in 20, 150:
        a = walled_well(rng, n, real).astype(real)
        d, e = np.diag(a), np.diag(a, 1)
        expected = linalg.eigvalsh_tridiagonal(
            d.astype(float), e.astype(float), lapack_driver="stebz", tol=1e-300
        )
        check_as_numpy(ketla.eigvalsh_tridiagonal(d, e, algorithm=algorithm), expected)
        w, v = ketla.eigh_tridiagonal(d, e, algorithm=algorithm)
        check_as_numpy(w, expected)
        # Each row's residual is small for that row, and not only for the largest.
        residual = (a.astype(float) @ v - v * w) / (d[:, None] + np.abs(w))
        assert np.abs(residual).max() <= 1000 * np.finfo(real).eps


def cornered_shift(rng, dtype):
    a = np.eye(20, k=1)
    a[-1, 0] = 1e-20
    return a


def scaled_similarly(rng, dtype):
    scales = 10 ** rng.uniform(-8, 8, 24)
    return gaussian(rng, (24, 24), dtype) * scales / scales[:, None]


def shuffled_triangle(rng, dtype):
    places = rng.permutation(16)
    return (np.triu(gaussian(rng, (16, 16), dtype)) * np.logspace(0, -25, 16))[places][:, places]


def split_jordan_block(rng, dtype):
    return np.array([[1, 1, 0], [0, 1, 1], [1e-9, 0, 1]])


def companion(rng, dtype):
    a = np.eye(8, k=-1)
    a[0] = -np.poly(8.0 ** -np.arange(8))[1:]
    return a


@pytest.mark.parametrize(
    "family", [cornered_shift, scaled_similarly, shuffled_triangle, split_jordan_block, companion]
)
def test_general_eigenvalues_are_numpys_with_a_small_residual(rng, dtype, family):
    a = family(rng, dtype).astype(dtype)
    w, v = ketla.eig(a)
    check_as_numpy(w, np.linalg.eigvals(a), 1e-8)
    np.testing.assert_array_equal(ketla.eigvals(a), w)
    residual = np.linalg.norm(a.astype(complex) @ v - v * w, 1)
    unit = len(a) * np.finfo(dtype).eps
    assert residual <= 30 * unit * np.linalg.norm(a, 1) * np.linalg.norm(v, 1)


@pytest.mark.parametrize("n", [3, 40, 90])
def test_a_cut_by_modulus_is_the_truncated_svd(rng, dtype, n):
    a = hermitian(rng, (n, n), dtype)
    expected = np.array(sorted(np.linalg.eigvalsh(a), key=abs, reverse=True))
    rank = n // 3 + 1
    w, v, report = ketla.eigh_truncated(a, max_rank=rank, by="modulus")
    check_close(w, expected[:rank])
    check_close(a @ v, v * w)
    weight = (expected[rank:] ** 2).sum() / (expected**2).sum()
    assert report.discarded_weight == pytest.approx(weight, rel=1e-4)
    ws, vs, _ = ketla.ragged_eigh_truncated([a / 1000, a], max_rank=rank, by="modulus")
    assert len(ws[0]) == 0
    check_close(ws[1], w)
    check_close(a @ vs[1], vs[1] * w)


def test_a_cut_by_value_refuses_a_corner_matrix():
    a = np.diag([1, -0.9, 0.1])
    for cut, operand in (ketla.eigh_truncated, a), (ketla.ragged_eigh_truncated, [a]):
        with pytest.raises(np.linalg.LinAlgError, match='by="modulus"'):
            cut(operand, max_rank=2)
        with pytest.raises(ValueError, match="modulus"):
            cut(operand, by="size")
    check_close(ketla.eigh_truncated(a, max_rank=2, by="modulus")[0], np.array([1, -0.9]))


def test_a_cut_by_value_takes_a_long_sum_in_single_precision(rng):
    states = gaussian(rng, (100_000, 3), "float32") @ gaussian(rng, (3, 8), "float32")
    density = np.cumsum(states[:, :, None] * states[:, None, :], axis=0)[-1]
    assert np.linalg.eigvalsh(density)[0] < 0
    for a in density, density.astype(float):
        assert ketla.eigh_truncated(a, discard=1e-3).report.rank == 3
