"""The factorisations, against numpy.linalg and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from samples import (
    adjoint,
    check_close,
    check_orthonormal,
    check_same,
    definite,
    gaussian,
    hermitian,
)

import ketla

SHAPES = [(5, 3), (3, 5), (4, 4), (1, 1), (0, 3), (3, 0), (2, 3, 6, 4), (3, 2, 5), (0, 4, 3)]
SQUARES = [(5, 5), (1, 1), (0, 0), (2, 3, 4, 4), (0, 3, 3)]


def check_like(ours, theirs):
    assert ours._fields == theirs._fields
    assert [(a.shape, a.dtype) for a in ours] == [(a.shape, a.dtype) for a in theirs]


@pytest.mark.parametrize("shape", SHAPES)
def test_qr_and_lq_have_numpys_modes(rng, dtype, shape):
    a = gaussian(rng, shape, dtype)
    for mode in ("reduced", "complete"):
        q, r = result = ketla.qr(a, mode)
        check_like(result, np.linalg.qr(a, mode))
        check_close(q @ r, a)
        check_orthonormal(q)
        assert (r == np.triu(r)).all() and (np.diagonal(r, 0, -2, -1).real >= 0).all()
        left, right = ketla.lq(adjoint(a), mode)
        check_close(left, adjoint(r))
        check_close(left @ right, adjoint(a))
    check_same(ketla.qr(a, mode="r"), ketla.qr(a).R)


@pytest.mark.parametrize("shape", SHAPES)
def test_svd_has_numpys_arguments(rng, dtype, shape):
    a = gaussian(rng, shape, dtype)
    k = min(shape[-2:])
    for full in (True, False):
        u, s, vh = result = ketla.svd(a, full)
        check_like(result, np.linalg.svd(a, full))
        check_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a)
        check_orthonormal(u)
        check_orthonormal(adjoint(vh))
    check_same(ketla.svd(a, compute_uv=False), np.linalg.svdvals(a))
    check_same(ketla.svdvals(a), np.linalg.svdvals(a))


@pytest.mark.parametrize("shape", SQUARES)
@pytest.mark.parametrize("uplo", ["L", "U", "u"])
def test_eigh_reads_one_triangle(rng, dtype, shape, uplo):
    a = hermitian(rng, shape, dtype)
    half = np.tril(a) if uplo == "L" else np.triu(a)
    w, v = result = ketla.eigh(half, UPLO=uplo)
    check_like(result, np.linalg.eigh(a))
    check_close(a @ v, v * w[..., None, :])
    check_same(ketla.eigvalsh(half, uplo), np.linalg.eigvalsh(a))


def test_eigh_takes_subsets_and_a_metric_as_scipy_does(rng, dtype):
    a, b = hermitian(rng, (9, 9), dtype), definite(rng, (9, 9), dtype)
    subsets = {"subset_by_index": (2, 4)}, {"subset_by_value": (-np.inf, 0.3)}
    for options in (*subsets, {"subset_by_value": (100, 101)}, {"b": b}, {"b": b, **subsets[0]}):
        w, v = ketla.eigh(a, **options)
        check_same(w, scipy.linalg.eigvalsh(a, **options))
        check_same(ketla.eigvalsh(a, **options), w)
        check_close(a @ v, options.get("b", np.eye(9)) @ v * w)
    check_close(ketla.eigvalsh(np.stack([a, 2 * a]), b=b)[1], 2 * scipy.linalg.eigvalsh(a, b))


@pytest.mark.parametrize("shape", SQUARES)
def test_eig_is_complex_and_descends(rng, dtype, shape):
    a = gaussian(rng, shape, dtype)
    w, v = ketla.eig(a)
    assert w.dtype == v.dtype == np.result_type(dtype, np.complex64)
    check_close(a @ v, v * w[..., None, :])
    check_close(abs(ketla.eigvals(a)), -np.sort(-abs(np.linalg.eigvals(a))))


@pytest.mark.parametrize("real", ["float32", "float64"])
def test_tridiagonal_pairs_are_the_dense_ones(rng, real):
    d, e = gaussian(rng, 30, real), gaussian(rng, 29, real)
    a = np.diag(d) + np.diag(e, 1) + np.diag(e, -1)
    for options in ({}, {"subset_by_index": (3, 7)}, {"subset_by_value": (-1, np.inf)}):
        w, v = ketla.eigh_tridiagonal(d, e, **options)
        check_same(w, scipy.linalg.eigvalsh(a, **options))
        check_same(ketla.eigvalsh_tridiagonal(d, e, **options), w)
        check_close(a @ v, v * w)
    assert abs(ketla.eigvalsh_tridiagonal(d, e, tol=1e-3) - np.linalg.eigvalsh(a)).max() < 1.1e-3
    assert ketla.eigh_tridiagonal([3], []).eigenvalues.tolist() == [3]


@pytest.mark.parametrize("shape", SQUARES)
def test_cholesky_and_expm(rng, dtype, shape):
    a = definite(rng, shape, dtype)
    check_same(ketla.cholesky(np.tril(a)), np.linalg.cholesky(a))
    check_same(ketla.cholesky(np.triu(a), upper=True), np.linalg.cholesky(a, upper=True))
    w, v = np.linalg.eigh(a)
    check_close(ketla.expm(a, -0.5j), v * np.exp(-0.5j * w)[..., None, :] @ adjoint(v))
    assert ketla.expm(a).dtype == dtype


@pytest.mark.parametrize("side", ["right", "left"])
def test_polar_is_scipys(rng, dtype, side):
    a = gaussian(rng, (6, 4), dtype)
    for ours, theirs in zip(ketla.polar(a, side), scipy.linalg.polar(a, side), strict=True):
        check_same(ours, theirs)


def test_every_layout_and_type_that_numpy_takes(rng):
    a = np.round(10 * gaussian(rng, (6, 5)))
    unaligned = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    fields = np.zeros(a.shape, [("value", "c16"), ("other", "f8")])
    unaligned[...] = fields["value"] = a
    frozen = a.copy()
    frozen.flags.writeable = False
    forms = [a.tolist(), a.astype(int), a.astype(">f8"), np.asfortranarray(a), frozen, unaligned]
    forms += [
        a[::-1, ::-1],
        np.repeat(a, 2, 1)[:, ::2],
        fields["value"],
        a > 0,
        np.abs(a).astype("u1"),
    ]
    forms += [np.broadcast_to(a, (2, 6, 5)), np.stack([a, 2 * a], 1).swapaxes(0, 1)[::-1]]
    for form in forms:
        before = np.array(form)
        check_same(ketla.svdvals(form), np.linalg.svdvals(before))
        assert (before == form).all()


def test_results_are_writable_and_in_c_order(rng):
    for part in ketla.svd(np.asfortranarray(gaussian(rng, (4, 3)))):
        assert part.flags.c_contiguous and part.flags.writeable


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ketla.qr([1, 2]), np.linalg.LinAlgError, "1-dimensional"),
        (lambda: ketla.eigh(np.ones((2, 3))), np.linalg.LinAlgError, "must be square"),
        (lambda: ketla.svd([[1, np.nan]]), np.linalg.LinAlgError, "row 0, column 1"),
        (lambda: ketla.svd([[[1]], [[np.inf]]]), np.linalg.LinAlgError, "block 1"),
        (lambda: ketla.cholesky([[[1]], [[-1]]]), ketla.LinAlgError, "matrix 1 of the stack"),
        (lambda: ketla.qr([[1]], "raw"), ValueError, "mode is 'raw'"),
        (lambda: ketla.eigh([[1]], [[1]]), TypeError, "UPLO is a list"),
        (lambda: ketla.eigh([[1]], "X"), ValueError, "UPLO is 'X'"),
        (lambda: ketla.svd([[1]], algorithm="fast"), ValueError, "none of auto, vendor"),
        (lambda: ketla.svd([[1]], algorithm="cholesky"), ValueError, "algorithm"),
        (lambda: ketla.eigh([[1]], subset_by_index=(0, 1)), ValueError, "within 0 to 0"),
        (lambda: ketla.eigh([[1]], subset_by_value=(1, 0)), ValueError, "must ascend"),
        (lambda: ketla.qr(np.ones((2, 2), "f2")), TypeError, "float16"),
        (lambda: ketla.qr([["a"]]), TypeError, "unsupported"),
        (lambda: ketla.qr(None), TypeError, "unsupported"),
        (lambda: ketla.eigh_tridiagonal([1, 2], [1j]), TypeError, "must be real"),
        (lambda: ketla.eigh_tridiagonal([1, 2], [1, 2]), ValueError, "e "),
        (lambda: ketla.expm([[1e3]]), OverflowError, "overflows"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
