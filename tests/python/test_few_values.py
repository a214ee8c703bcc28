"""Truncations that keep few values, of arrays and of maps that are never formed."""

import numpy as np
import pytest
from samples import adjoint, check_close, check_orthonormal, gaussian, with_values
from scipy.sparse.linalg import aslinearoperator

import ketla

VALUES = (1.0 + np.arange(150)) ** -2


def maps_of(a):
    half = np.eye(a.shape[1], dtype=a.dtype) / 2
    functions = ketla.LinearMap(a.shape, lambda x: a @ x, lambda x: ketla.matmul(adjoint(a), x), a)
    return [[a], (2 * a, half), functions, aslinearoperator(a)]


def test_every_kind_of_map_gives_the_truncated_svd(rng, dtype):
    a = with_values(rng, 150, 170, VALUES, dtype)
    results = [ketla.map_svd(given, max_rank=4, absorb="left") for given in maps_of(a)]
    results.append(ketla.svd_truncated(a, max_rank=4, absorb="left", algorithm="subspace"))
    for u, s, vh, report in results:
        assert u.dtype == vh.dtype == dtype and report.algorithm == "subspace"
        check_close(s, VALUES[:4])
        check_close(a @ adjoint(vh), u)
        check_orthonormal(adjoint(vh))
        weight = (VALUES[4:] ** 2).sum() / (VALUES**2).sum()
        assert report.discarded_weight == pytest.approx(weight, rel=1e-3)


def test_eigh_of_a_map_keeps_signs_and_takes_a_start(rng, dtype):
    q = np.linalg.qr(gaussian(rng, (150, 150), dtype)).Q
    signed = VALUES * (-1) ** np.arange(150)
    a = ((q * signed) @ adjoint(q)).astype(dtype)
    for given in maps_of(a):
        w, v, cold = ketla.map_eigh(given, by="modulus", max_rank=3)
        check_close(w, signed[:3])
        check_close(a @ v, v * w)
        warm = ketla.map_eigh(given, by="modulus", max_rank=3, start=v).report
        # Single precision takes the fewest steps from no start.
        assert warm.steps < cold.steps or w.dtype == np.float32
        assert ketla.map_eigh(given, by="modulus", rtol=0.05).eigenvectors.shape == (150, 4)
    with pytest.raises(ketla.LinAlgError, match="negative"):
        ketla.map_eigh([a], max_rank=3)


def test_an_estimated_weight_saves_products():
    diagonal = (1.0 + np.arange(5000))[:, None] ** -3
    a = ketla.LinearMap((5000, 5000), lambda x: diagonal * x)
    w, _, report = ketla.map_eigh(a, max_rank=3, estimate_weight=True)
    check_close(w, diagonal[:3, 0])
    assert report.steps < 1000
    assert report.discarded_weight == pytest.approx(diagonal[3:].sum() / diagonal.sum(), rel=0.01)


@pytest.mark.parametrize("sign", [-1, 1])
def test_partial_products_may_lie_outside_the_range_of_the_type(rng, dtype, sign):
    size = float(np.finfo(dtype).max) ** (0.7 * sign)
    a, scaling = with_values(rng, 150, 150, VALUES, dtype), size * np.eye(150, dtype=dtype)
    for factors in ([a / size, scaling, scaling], [scaling, scaling, a / size]):
        _, s, _, report = ketla.map_svd(factors, max_rank=4)
        check_close(s / size, VALUES[:4])
        weight = (VALUES[4:] ** 2).sum() / (VALUES**2).sum()
        assert report.discarded_weight == pytest.approx(weight, rel=1e-3)
    with pytest.raises(OverflowError, match="beyond the range"):
        ketla.map_svd(15 * [scaling], max_rank=4)


def test_a_few_values_rise_out_of_a_high_plateau():
    diagonal = np.r_[1, 0.9, 0.8, np.full(1500, 0.5)][:, None]
    a = ketla.LinearMap((1503, 1503), lambda x: diagonal * x)
    check_close(ketla.map_eigh(a, max_rank=3, max_width=48).eigenvalues, diagonal[:3, 0])


def test_a_start_does_not_change_the_type_of_a_map(rng):
    a = with_values(rng, 150, 150, VALUES, np.float32)
    for given in maps_of(a):
        assert ketla.map_svd(given, max_rank=2, start=np.eye(2, 150)).U.dtype == np.float32


def test_mistakes_are_named(rng):
    a = gaussian(rng, (60, 60))
    cancelling = [np.hstack([a, a]), np.vstack([a, 1e-8 * np.eye(60) - a])]

    def of(function):
        return ketla.LinearMap(a.shape, function)

    for call, error, words in [
        (lambda: ketla.map_svd(a), TypeError, "list of matrices"),
        (lambda: ketla.map_svd([]), TypeError, "list of matrices"),
        (lambda: ketla.map_svd([a, a[:5]]), ValueError, "factor 1"),
        (lambda: ketla.map_eigh([a[:5]]), ketla.LinAlgError, "square"),
        (lambda: ketla.map_eigh([a], by="modulus"), ValueError, "not Hermitian"),
        (lambda: ketla.map_svd(cancelling, max_rank=2), ValueError, "factors cancel"),
        (lambda: ketla.map_svd([a], start=1j * a), TypeError, "start is complex"),
        (lambda: ketla.map_svd(of(a.dot)), TypeError, "rmatmat"),
        (lambda: ketla.map_eigh(of(lambda x: x[1:])), ValueError, "shape"),
        (lambda: ketla.map_eigh(of(lambda x: 1j * x)), TypeError, "complex"),
        (lambda: ketla.map_eigh(of(lambda x: 1 // 0)), ZeroDivisionError, "zero"),
        (lambda: ketla.map_svd([a], max_width=0), ValueError, "max_width"),
        (lambda: ketla.map_svd([a], max_rank=5, max_width=9), ketla.ConvergenceError, "max_width"),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_a_flat_map_is_formed_and_may_keep_more_than_a_block_holds():
    diagonal = np.linspace(1, 0.9, 1100, dtype=np.float32)[:, None]
    flat = ketla.LinearMap((1100, 1100), lambda x: diagonal * x, like=diagonal)
    w, v, report = ketla.map_eigh(flat, atol=float(diagonal[1049:1051].mean()) ** 0.5)
    assert report.fell_back and v.shape == (1100, 1050)
    check_close(w, diagonal[:1050, 0])
