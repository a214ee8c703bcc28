"""Seeded hard families for the Krylov solvers and the exponentials, against SciPy and closed forms.

Where a family is built from a tame matrix, the reference comes from that one, in double."""

import contextlib

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.stats
from samples import adjoint, gaussian, hermitian, with_values

import ketla

SEEDS = range(5)


def is_single(dtype):
    return np.finfo(dtype).bits == 32


def double_of(dtype):
    return np.result_type(dtype, np.float64)


def dominant(values):
    """In Ketla's order."""
    keys = (-values.imag, -values.real, -abs(values))
    return values[np.lexsort([key.round(9) for key in keys])]


def badly_scaled(rng, n, dtype):
    tame = gaussian(rng, (n, n), double_of(dtype))
    scales = 10 ** rng.uniform(0, 4 if is_single(dtype) else 12, n)
    return scales[:, None] * tame / scales, dominant(np.linalg.eigvals(tame))


def periodic(rng, n, dtype):
    period = rng.integers(2, 24)
    blocks = [rng.dirichlet(np.ones(3), 3).T for _ in range(period)]
    roots = np.exp(2j * np.pi * np.arange(period) / period)
    return np.roll(scipy.linalg.block_diag(*blocks), 3, 0), dominant(roots)


def with_penalties(rng, n, dtype):
    a = hermitian(rng, (n, n), double_of(dtype))
    pinned = rng.permutation(n) < rng.integers(1, 6)
    values = np.linalg.eigvalsh(a[~pinned][:, ~pinned])
    penalties = 10 ** rng.uniform(*((8, 12) if is_single(dtype) else (14, 28)))
    return a + np.diag(pinned * penalties * rng.uniform(1, 2, n)), values


def under_a_multiplet(rng, n, dtype):
    values = np.sort(rng.integers(0, 3, 4 * n) + rng.choice([1.0, -7.0]))
    values[0] -= 3e-3 if is_single(dtype) else 1e-8
    q = np.linalg.qr(gaussian(rng, (4 * n, 4 * n), double_of(dtype))).Q
    return q * values @ adjoint(q), values


@pytest.mark.parametrize(
    ("solver", "family"),
    [
        (ketla.arnoldi, badly_scaled),
        (ketla.arnoldi, periodic),
        (ketla.lanczos, with_penalties),
        (ketla.lanczos, under_a_multiplet),
    ],
)
def test_hard_eigenvalues_are_right(solver, family, dtype):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        a, expected = family(rng, rng.integers(8, 50), dtype)
        k = 1 + seed % 2
        found = solver(a.astype(dtype), k, seed=seed).eigenvalues
        assert found == pytest.approx(expected[:k], rel=1e-4 if is_single(dtype) else 1e-9), seed


def test_a_start_in_another_sector_finds_the_lowest_value(dtype):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        small, large = (hermitian(rng, (n, n), dtype) for n in (rng.integers(1, 40), 60))
        a = scipy.linalg.block_diag(small, 2 * large)
        start = np.r_[gaussian(rng, len(small), dtype), np.zeros(60, dtype)]
        found = ketla.lanczos(a, v0=start).eigenvalues
        assert found == pytest.approx(np.linalg.eigvalsh(a)[:1], rel=1e-5), seed


def test_the_values_of_a_null_space_ascend(dtype):
    for seed in SEEDS:
        factor = gaussian(np.random.default_rng(seed), (25, 2), dtype)
        a = factor @ adjoint(factor)
        w, v, _ = ketla.lanczos(a, 24, seed=seed)
        bound = 200 * np.finfo(dtype).eps
        assert (np.diff(w) >= 0).all(), seed
        assert abs(a @ v - v * w).max() <= bound * w[-1], seed
        assert abs(adjoint(v) @ v - np.eye(24)).max() <= bound, seed


def test_a_loose_tolerance_does_not_take_a_small_value_for_zero():
    diagonal = np.r_[1000, np.full(998, 2), 1000]
    a = sp.diags([-1, diagonal, -1], [-1, 0, 1], (1000, 1000), "csr", np.float32)
    expected = scipy.linalg.eigvalsh_tridiagonal(diagonal, -np.ones(999))[:1]
    for seed in SEEDS:
        found = ketla.lanczos(a, tol=1e-3, seed=seed).eigenvalues
        assert found == pytest.approx(expected, rel=2e-2), seed


@pytest.mark.parametrize("penalty", [1e8, 1e12])
def test_a_penalty_does_not_make_the_value_of_a_good_start_pass_for_zero(penalty):
    a = sp.diags([-1, np.r_[penalty, np.full(198, 2), penalty], -1], [-1, 0, 1], (200, 200), "csr")
    noise = np.random.default_rng(0).normal(size=200)
    for start in np.ones(200), np.sin(np.linspace(0, np.pi, 200)) + noise / 100:
        found = ketla.lanczos(a, v0=start, tol=1e-6).eigenvalues
        assert found == pytest.approx([2 - 2 * np.cos(np.pi / 199)], rel=1e-4)


def test_a_good_start_with_zero_energy_stops_at_a_loose_tolerance():
    rng = np.random.default_rng(0)
    q = np.linalg.qr(rng.normal(size=(200, 200))).Q
    a = q * np.linspace(0, 5, 200) @ q.T
    start = q[:, 0] + 1e-12 * rng.normal(size=200)
    for limit in {"max_steps": 100}, {"trust_start": True}:
        found = ketla.lanczos(a, v0=start, tol=1e-10, **limit)
        assert abs(found.eigenvalues[0]) <= 1e-14
        assert found.report.steps <= 4
    assert abs(ketla.lanczos(a, v0=start, tol=1e-10).eigenvalues[0]) <= 1e-14


def test_the_value_of_a_steep_triangle_is_accurate_or_refused(dtype):
    errors = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        steepness = 10 ** rng.uniform(0, 1.5 if is_single(dtype) else 3)
        a = np.diag(0.8 ** np.arange(8)) + steepness * np.triu(gaussian(rng, (8, 8), dtype), 1)
        with contextlib.suppress(ketla.ConvergenceError):
            errors.append(abs(ketla.arnoldi(a.astype(dtype), seed=seed).eigenvalues[0] - 1))
    assert len(errors) > 50
    assert max(errors) <= 20 * np.sqrt(np.finfo(dtype).eps)


def test_a_steady_state_stays_however_fast_others_grow(dtype):
    x = np.eye(40, dtype=dtype)[0]
    y, report = ketla.expm_multiply(1e9 * np.eye(40, k=1, dtype=dtype), x, return_report=True)
    assert (y == x).all()
    assert report.steps == 1


def scaled_generator(rng, n, dtype):
    tame, x = gaussian(rng, (n, n), double_of(dtype)) / 2, gaussian(rng, n, dtype)
    scales = 10 ** rng.uniform(0, rng.uniform(3, 12), n)
    return scales[:, None] * tame / scales, x, scales * (scipy.linalg.expm(tame) @ (x / scales))


def steep_triangle(rng, n, dtype):
    a = np.triu(rng.random((n // 4, n // 4)), 1) * 300 + np.diag(gaussian(rng, n // 4, dtype))
    a, x = a.astype(dtype).astype(double_of(dtype)), rng.random(n // 4)
    return a, x, sp.linalg.expm_multiply(a, x)


def draining_chain(rng, n, dtype):
    t = n * rng.uniform(2, 3)
    return t * (np.eye(n, k=-1) - np.eye(n)), np.eye(n)[0], scipy.stats.poisson.pmf(range(n), t)


def hidden_growth(rng, n, dtype):
    values = np.r_[rng.uniform(50, 80), -20 * rng.random(n - 1)].astype(np.float32).astype(float)
    x = np.r_[10 ** -rng.uniform(10, 25), np.ones(n - 1)]
    return np.diag(values), x, np.exp(values) * x


@pytest.mark.parametrize(
    "family", [scaled_generator, steep_triangle, draining_chain, hidden_growth]
)
def test_hard_exponentials_are_right(family, dtype):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        a, x, expected = family(rng, rng.integers(8, 40), dtype)
        a, x = a.astype(dtype), x.astype(dtype)
        bound = (2e-4 if is_single(dtype) else 1e-10) * abs(expected).max()
        assert abs(ketla.expm_multiply(a, x) - expected).max() <= bound, seed
        assert abs(ketla.expm(a) @ x - expected).max() <= bound, seed


def test_a_stiff_block_leaves_the_slow_one_accurate(dtype):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        slow, fast = gaussian(rng, (4, 4), dtype), with_values(rng, 3, 3, [1, 2, 3], dtype)
        a = scipy.linalg.block_diag(slow, -(10 ** rng.uniform(5, 25)) * (fast @ adjoint(fast)))
        expected = scipy.linalg.block_diag(scipy.linalg.expm(slow), np.zeros((3, 3)))
        mixed = np.ix_(*[rng.permutation(7)] * 2)
        error = abs(ketla.expm(a[mixed].astype(dtype)) - expected[mixed]).max()
        assert error <= 200 * np.finfo(dtype).eps * abs(expected).max(), seed


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize(("penalty", "tol"), [(1e3, 1e-3), (1e6, 1e-6), (1e9, 1e-8)])
def test_a_large_norm_does_not_make_an_excited_start_tie_with_the_lowest(penalty, tol, k):
    values = np.r_[1, 1.1, 1.2, np.linspace(2, 5, 96), penalty]
    start = np.r_[0, 1, k - 1, np.full(97, 1e-9)]
    found = ketla.lanczos(np.diag(values), k, v0=start, tol=tol).eigenvalues
    assert found == pytest.approx(values[:k], rel=2 * tol)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_large_norm_does_not_make_a_lesser_start_tie_with_the_dominant_value(sign):
    a = np.diag(np.r_[sign, 0.9, np.linspace(0, 0.5, 60)])
    a[5, 6] = 1e6
    found = ketla.arnoldi(a, v0=np.r_[0, 1, np.full(60, 1e-9)], tol=1e-3).eigenvalues
    assert found == pytest.approx([sign], rel=2e-3)


def test_a_loose_tolerance_brings_in_no_values_that_a_steep_operator_lacks():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        values = np.sort(rng.random(40))[::-1] * rng.choice([-1, 1], 40)
        a = np.diag(values)
        a[-2, -1] = 3e5
        start = np.eye(40)[seed % 4] + 10 ** rng.uniform(-12, -2) * rng.normal(size=40)
        found = ketla.arnoldi(a, 2, v0=start, tol=1e-4, seed=seed).eigenvalues
        assert abs(found) == pytest.approx(abs(values[:2]), rel=5e-3), seed
