"""Warm starts of a matrix, a ragged batch and a block tensor."""

import numpy as np
import pytest
from block_samples import BOSONIC, FERMIONIC, U1, random_tensor
from samples import adjoint, check_orthonormal, gaussian, with_values

import ketla
from ketla import Leg

VALUES = 0.9 ** np.arange(80)


def lost(a, kept):
    return np.linalg.norm(a - kept) ** 2 / np.linalg.norm(a) ** 2


@pytest.mark.parametrize("side", ["left", "right"])
def test_one_step_follows_a_matrix_that_has_changed_a_little(rng, dtype, side):
    old = with_values(rng, 90, 80, VALUES, dtype)
    a = old + 1e-3 * gaussian(rng, old.shape, dtype)
    u, _, vh, _ = ketla.svd_truncated(old.astype(np.result_type(dtype, float)), max_rank=12)
    options = {"max_rank": 12, "start": u if side == "left" else vh, "start_side": side}
    exact = np.linalg.svdvals(a)
    best = (exact[12:] ** 2).sum() / (exact**2).sum()
    u, s, vh, report = ketla.svd_truncated(a, approximate_steps=1, **options)
    assert (u.dtype, report.algorithm) == (dtype, "randomized")
    assert report.discarded_weight == pytest.approx(lost(a, (u * s) @ vh), rel=1e-5)
    assert report.discarded_weight == pytest.approx(best, rel=1e-3)
    assert ketla.svd_truncated(a, **options).S == pytest.approx(exact[:12], rel=1e-5)


def test_steps_from_the_last_result_converge_on_the_largest_moduli(rng, dtype):
    q, values = np.linalg.qr(gaussian(rng, (80, 80), dtype)).Q, VALUES * (-1) ** np.arange(80)
    a, v = ((q * values) @ adjoint(q)).astype(dtype), None
    for _ in range(5):
        w, v, report = ketla.eigh_truncated(
            np.triu(a), "U", by="modulus", max_rank=6, start=v, approximate_steps=3
        )
        check_orthonormal(v)
        assert report.discarded_weight == pytest.approx(lost(a, (v * w) @ adjoint(v)), rel=1e-5)
    assert w == pytest.approx(values[:6], rel=1e-5)


def test_a_ragged_block_needs_no_start(rng, dtype):
    blocks = [with_values(rng, n, 80, VALUES**4, dtype) for n in (80, 100)]
    _, exact, vh, _ = ketla.ragged_svd_truncated(blocks, max_rank=10)
    options = {"max_rank": 10, "starts": [vh[0], None], "approximate_steps": 3}
    _, s, _, report = ketla.ragged_svd_truncated(blocks, **options)
    assert report.algorithm == "randomized"
    assert np.concatenate(s) == pytest.approx(np.concatenate(exact), rel=1e-5)
    options["starts"] = [adjoint(vh[0]), None]
    w, _, _ = ketla.ragged_eigh_truncated([adjoint(a) @ a for a in blocks], **options)
    assert np.concatenate(w) == pytest.approx(np.concatenate(exact) ** 2, rel=1e-4)


@pytest.mark.parametrize("hides", [False, True])
def test_large_blocks_are_cut_exactly_whatever_their_starts_hide(rng, hides):
    values = [0.9 ** np.arange(150), 0.95 * 0.8 ** np.arange(150)]
    u, v = (np.linalg.qr(gaussian(rng, (1100, 150))).Q for _ in range(2))
    blocks = [(u * own) @ v.T for own in values]
    starts = [v.T[int(hides) : count] for count in (14, 8)]
    _, s, _, report = ketla.ragged_svd_truncated(blocks, max_rank=20, starts=starts)
    exact = np.sort(np.concatenate(values))[::-1]
    assert np.sort(np.concatenate(s))[::-1] == pytest.approx(exact[:20], rel=1e-12)
    assert report.discarded_weight == pytest.approx(exact[20:] @ exact[20:] / (exact @ exact))


def sample_theta(rng, symmetry, dtype):
    """Its spectrum is so flat that only the right start gives the best cut in one step."""
    charges = np.array([[0], [1], [-1]]).repeat(len(symmetry.moduli), 1)
    legs = [
        Leg(symmetry, charges[:count], [extent] * count, direction)
        for count, extent, direction in [(3, 20, "in"), (2, 1, "out"), (3, 18, "out"), (2, 1, "in")]
    ]
    return random_tensor(rng, legs, dtype)


@pytest.mark.parametrize("symmetry", BOSONIC + FERMIONIC, ids=str)
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("rows", [2, (3, 0)])
def test_a_block_tensors_own_factor_is_a_perfect_start(rng, symmetry, side, rows):
    theta = sample_theta(rng, symmetry, "complex128").conj()
    u, s, vh, exact = theta.svd_truncated(rows, max_rank=12, absorb=side, direction="in")
    options = {"max_rank": 12, "approximate_steps": 1, "start_side": side, "absorb": side}
    x, values, y, report = theta.svd_truncated(
        rows, start=u if side == "left" else vh, direction="in", **options
    )
    assert report.algorithm == "randomized"
    assert report.discarded_weight == pytest.approx(exact.discarded_weight, rel=1e-12)
    assert values == pytest.approx(s, rel=1e-12)
    assert np.allclose(x.to_dense(), u.to_dense()) and np.allclose(y.to_dense(), vh.to_dense())
    cold = theta.svd_truncated(rows, **options).report
    assert cold.discarded_weight > 1.01 * exact.discarded_weight


@pytest.mark.parametrize("symmetry", [U1, FERMIONIC[1]], ids=str)
def test_an_operators_own_eigenvectors_are_a_perfect_start(rng, symmetry):
    legs = sample_theta(rng, symmetry, float).legs[:2]
    a = random_tensor(rng, [*legs, *(leg.conj() for leg in legs)], total=[0])
    w, v, _ = a.eigh_truncated(by="modulus", max_rank=10)
    values, _, report = a.eigh_truncated(by="modulus", max_rank=10, start=v, approximate_steps=1)
    assert report.algorithm == "randomized"
    assert values == pytest.approx(w, rel=1e-12)


def test_sectors_that_the_start_lacks_appear(rng):
    theta = sample_theta(rng, U1, float)
    start = theta.svd_truncated(max_rank=1).Vh
    best = theta.svd_truncated(max_rank=12)
    found = theta.svd_truncated(max_rank=12, start=start, approximate_steps=30)
    assert len(found.Vh.legs[0].extents) > 1
    assert found.Vh.legs[0] == best.Vh.legs[0]
    assert found.S == pytest.approx(best.S, rel=1e-4)


def test_a_start_that_does_not_fit_is_refused(rng):
    a, theta = gaussian(rng, (40, 30)), sample_theta(rng, U1, float)
    u, _, vh, _ = theta.svd_truncated(max_rank=4)
    for call, error, words in [
        (lambda: ketla.svd_truncated(a, start=a.T, approximate_steps=1), ValueError, "start"),
        (lambda: ketla.svd_truncated(a, start=1j * a), TypeError, "complex"),
        (lambda: ketla.svd_truncated(a, start_side="up"), ValueError, "start_side"),
        (lambda: ketla.svd_truncated(a, approximate_steps=-1), ValueError, "approximate_steps"),
        (lambda: ketla.ragged_svd_truncated([a, a], starts=[a]), ValueError, "1 starts for 2"),
        (lambda: theta.svd_truncated(start=u), ValueError, "of start does not match"),
        (lambda: theta.svd_truncated(1, start=vh), ValueError, "start has 3 legs"),
        (lambda: theta.svd_truncated(start=a), TypeError, "BlockTensor"),
    ]:
        with pytest.raises(error, match=words):
            call()
