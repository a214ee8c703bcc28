"""Truncated factorisations and ragged batches."""

import numpy as np
import pytest
from samples import adjoint, check_close, check_same, gaussian, hermitian, with_values

import ketla

VALUES = np.array([4, 2, 1.99, 1, 0.1])
SHAPES = [(5, 3), (1, 1), (0, 2), (4, 9), (70, 70)]


@pytest.mark.parametrize(
    ("rule", "rank"),
    [
        ({}, 5),
        ({"max_rank": None, "atol": None}, 5),
        ({"max_rank": np.int64(2)}, 2),
        ({"max_rank": 10**30}, 5),
        ({"atol": 0.5}, 4),
        ({"rtol": 0.3}, 3),
        ({"discard": 1e-3}, 4),
        ({"atol": 9}, 1),
        ({"atol": 9, "min_rank": None}, 1),
        ({"atol": 9, "min_rank": 0}, 0),
        ({"atol": 9, "min_rank": 3}, 3),
        ({"max_rank": 2, "degeneracy": 0.01}, 1),
    ],
)
def test_each_keyword_cuts_as_described(rng, dtype, rule, rank):
    a = with_values(rng, 7, 5, VALUES, dtype)
    u, s, vh, report = ketla.svd_truncated(a, **rule)
    check_close(s, VALUES[:rank])
    check_close(a @ adjoint(vh), u * s)
    assert u.base is None and report.rank == rank
    weight = (VALUES[rank:] ** 2).sum() / (VALUES**2).sum()
    assert report.discarded_weight == pytest.approx(weight, abs=1e-6)
    density = adjoint(a) @ a
    w, v, report = ketla.eigh_truncated(np.triu(density), "U", **rule)
    check_close(w, VALUES[:rank] ** 2)
    check_close(density @ v, v * w)
    assert report.discarded_weight == pytest.approx(weight, abs=1e-5)


def test_absorbing_and_renormalising(rng):
    a = with_values(rng, 7, 5, VALUES)
    plain = ketla.svd_truncated(a, max_rank=2, renormalize="unit")
    assert np.linalg.norm(plain.S) == pytest.approx(1)
    assert plain.report.kept_norm == pytest.approx(np.hypot(4, 2))
    for absorb, power in (("left", 1), ("right", 0), ("both", 0.5)):
        u, s, vh, _ = ketla.svd_truncated(a, max_rank=2, renormalize="unit", absorb=absorb)
        check_close(u, plain.U * s**power)
        check_close(vh, plain.Vh * s[:, None] ** (1 - power))
    kept = ketla.svd_truncated(a, max_rank=2, renormalize="preserve").S
    assert np.linalg.norm(kept) == pytest.approx(np.linalg.norm(VALUES))


def test_the_randomized_svd_reports_its_error(rng):
    a = with_values(rng, 90, 80, VALUES)
    _, s, _, report = ketla.svd_truncated(a, max_rank=4, algorithm="randomized", seed=3)
    check_close(s, VALUES[:4])
    assert report.algorithm == "randomized"
    assert report.residual == pytest.approx(0.1 / np.linalg.norm(VALUES))


def test_ragged_factors_are_those_of_single_calls(rng, dtype):
    blocks = [gaussian(rng, shape, dtype) for shape in SHAPES]
    squares = [np.triu(hermitian(rng, (n, n), dtype)) for n in (3, 0, 1, 20)]
    for ragged, singles in (
        (ketla.ragged_qr(blocks), map(ketla.qr, blocks)),
        (ketla.ragged_lq(iter(blocks)), map(ketla.lq, blocks)),
        (ketla.ragged_svd(blocks), (ketla.svd(a, full_matrices=False) for a in blocks)),
        ([ketla.ragged_svdvals(blocks)], ([np.linalg.svdvals(a)] for a in blocks)),
        ([ketla.ragged_eigvalsh(squares, "U")], ([np.linalg.eigvalsh(a, "U")] for a in squares)),
        (ketla.ragged_eigh(squares, "U"), (ketla.eigh(a, "U") for a in squares)),
    ):
        for number, single in enumerate(singles):
            for factors, factor in zip(ragged, single, strict=True):
                check_same(factors[number], factor, 20000)
    assert ketla.ragged_svd([]) == ([], [], [])
    assert ketla.ragged_svd_truncated([], max_rank=1).report.rank == 0


@pytest.mark.parametrize(
    ("options", "ranks"),
    [
        ({"max_rank": 3}, [2, 1, 0]),
        ({"max_rank": 4, "weights": np.array([1, 3, 1])}, [1, 1, 0]),
        ({"max_rank": 4, "weights": [1.5, 1.25, 1]}, [1, 1, 0]),
        ({"max_rank": 4, "weights": [1.5, 3, 1], "count_multiplets": True}, [2, 2, 0]),
        ({"max_rank": 3, "min_ranks": [0, 0, 1]}, [1, 1, 1]),
    ],
)
def test_one_cut_goes_across_the_blocks(rng, dtype, options, ranks):
    values = [np.array(v) for v in ([5, 3, 1], [4, 2], [0.5])]
    blocks = [with_values(rng, 4, 3, v, dtype) for v in values]
    densities = [a @ adjoint(a) for a in blocks]
    u, s, vh, report = ketla.ragged_svd_truncated(blocks, absorb="left", **options)
    w, v, _ = ketla.ragged_eigh_truncated(densities, **options)
    assert report.rank == sum(ranks)
    for i, rank in enumerate(ranks):
        check_close(s[i], values[i][:rank])
        check_close(blocks[i] @ adjoint(vh[i]), u[i])
        check_close(w[i], values[i][:rank] ** 2)
        check_close(densities[i] @ v[i], v[i] * w[i])


def test_ragged_products_add_into_their_targets(rng, dtype):
    a = [gaussian(rng, shape, dtype) for shape in [(2, 3), (4, 1), (2, 5)]]
    b = [gaussian(rng, shape, dtype) for shape in [(3, 6), (1, 2), (5, 6)]]
    for ours, left, right in zip(ketla.ragged_matmul(a, b), a, b, strict=True):
        check_same(ours, left @ right)
    first, second = ketla.ragged_matmul(a, b, [1, 0, 1])
    check_same(first, a[1] @ b[1])
    check_same(second, a[0] @ b[0] + a[2] @ b[2])


ONE, TWO = np.eye(1), np.eye(2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ketla.svd_truncated(TWO, max_rank=0), ValueError, "max_rank is 0"),
        (lambda: ketla.svd_truncated(TWO, max_rank=1.5), TypeError, "integer"),
        (lambda: ketla.svd_truncated(TWO, cutoff=1), TypeError, "'cutoff'"),
        (lambda: ketla.svd_truncated(TWO, atol=-1), ValueError, "atol"),
        (lambda: ketla.svd_truncated(TWO, absorb="up"), ValueError, "absorb is 'up'"),
        (lambda: ketla.svd_truncated([TWO]), ketla.LinAlgError, "3-dimensional"),
        (lambda: ketla.ragged_qr([TWO, [1]]), ketla.LinAlgError, "block 1"),
        (lambda: ketla.ragged_eigh([TWO, [[1, 2]]]), ketla.LinAlgError, "block 1"),
        (lambda: ketla.ragged_svd([TWO, ONE * np.nan]), ketla.LinAlgError, "block 1"),
        (lambda: ketla.ragged_svd_truncated([TWO], weights=[]), ValueError, "0 weights for 1"),
        (lambda: ketla.ragged_matmul([TWO], [ONE]), ValueError, "product 0"),
        (lambda: ketla.ragged_matmul([TWO], [TWO], [10**12]), ValueError, "the target 0"),
        (lambda: ketla.ragged_matmul([TWO], []), ValueError, "a has 1 blocks"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
