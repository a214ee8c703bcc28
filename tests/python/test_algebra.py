"""Solves, norms and products, against NumPy."""

import numpy as np
import pytest
from samples import check_close, check_same, definite, gaussian, with_values

import ketla


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [
        ((4, 4), (4,)),
        ((4, 4), (4, 2)),
        ((3, 4, 4), (4,)),
        ((3, 1, 4, 4), (2, 4, 5)),
        ((0, 0), (0,)),
    ],
)
def test_solves_broadcast(rng, dtype, of_a, of_b):
    a, b = definite(rng, of_a, dtype), gaussian(rng, of_b, dtype)
    check_same(ketla.solve(a, b), np.linalg.solve(a, b))
    check_same(ketla.inv(a), np.linalg.inv(a))
    check_same(ketla.solve_triangular(a, b), np.linalg.solve(np.triu(a), b))
    unit = np.tril(a, -1) + np.eye(of_a[-1], dtype=dtype)
    x = ketla.solve_triangular(a, b, lower=True, unit_diagonal=True)
    check_same(x, np.linalg.solve(unit, b))


@pytest.mark.parametrize("types", ["fd", "fF", "dF", "fl", "?b"])
def test_types_are_promoted_as_in_numpy(types):
    a, b = np.eye(2, dtype=types[0]), np.ones(2, types[1])
    check_same(ketla.solve(a, b), np.linalg.solve(a, b))


@pytest.mark.parametrize("shape", [(7, 4), (4, 7)])
@pytest.mark.parametrize("values", [[3, 2, 1, 0.5], [3, 2, 1e-9]])
def test_least_squares_follow_numpy(rng, dtype, shape, values):
    a = with_values(rng, *shape, values, dtype)
    check_same(ketla.pinv(a, 1e-5), np.linalg.pinv(a, 1e-5))
    stack, shares = np.stack([a, a]), np.array([1e-5, 0.8])
    check_same(ketla.pinv(stack, rtol=shares), np.linalg.pinv(stack, rtol=shares))
    for b in (gaussian(rng, shape[0], dtype), gaussian(rng, (shape[0], 2), dtype)):
        ours, theirs = ketla.lstsq(a, b, 1e-5), np.linalg.lstsq(a, b, 1e-5)
        assert ours[2] == theirs[2]
        for i in (0, 1, 3):
            check_same(ours[i], theirs[i])
    for options in ({}, {"tol": 1.5}, {"rtol": 0.8}):
        assert ketla.matrix_rank(a, **options) == np.linalg.matrix_rank(a, **options)


def test_the_default_cutoffs_are_above_rounding(rng, dtype):
    a = with_values(rng, 8, 8, [4, 2, 1], dtype)
    assert ketla.norm(ketla.pinv(a), 2) == pytest.approx(1, rel=1e-4)
    assert ketla.lstsq(a, a[0])[2] == ketla.matrix_rank(a) == 3


def test_norms_follow_numpy(rng, dtype):
    x = gaussian(rng, (3, 4, 5), dtype)
    cases = [(x, None, None), (x[0, 0], 1, None), (x[0], 2, None), (x[0, 0, 0], None, None)]
    cases += [(x, order, axis) for order in (None, 1, 2, np.inf) for axis in (0, -1, (2, 0))]
    cases += [(x, order, (0, 1)) for order in ("fro", "nuc", -2)]
    for case in cases:
        for keepdims in (False, True):
            check_same(ketla.norm(*case, keepdims), np.linalg.norm(*case, keepdims))
    check_same(ketla.cond(x), np.linalg.cond(x))
    check_same(ketla.cond(x[0], -2), np.linalg.cond(x[0], -2))


def test_extreme_norms():
    assert ketla.norm([3e200, 4e200]) == pytest.approx(5e200)
    assert ketla.norm([]) == 0
    assert ketla.cond(np.zeros((2, 2))) == np.inf


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ab,bc", [(2, 3), (3, 4)]),
        ("xwa,astb,zwb->xtsz", [(2, 3, 4), (4, 2, 2, 5), (6, 3, 5)]),
        ("ii", [(4, 4)]),
        ("iij->ji", [(3, 3, 2)]),
        ("...ij, ...j -> ...i", [(5, 1, 2, 3), (4, 3)]),
        ("a,,b->ba", [(2,), (), (3,)]),
        ("ab,bc->ac", [(2, 0), (0, 3)]),
    ],
)
def test_einsum_follows_numpy(rng, dtype, equation, shapes):
    operands = [gaussian(rng, shape, dtype) for shape in shapes]
    check_same(ketla.einsum(equation, *operands, optimize="greedy"), np.einsum(equation, *operands))


def test_the_other_products_follow_numpy(rng, dtype):
    a, b, v = (gaussian(rng, shape, dtype) for shape in [(3, 4, 5), (4, 5, 4), 4])
    for lists in ((a, [30, 1, ...], v, [1]), (a, [2, 1, 0], v, [1], [0, 2])):
        check_same(ketla.einsum(*lists), np.einsum(*lists))
    for axes in (0, 2, (1, -1), ([2, 1], [1, 0])):
        check_same(ketla.tensordot(a, b, axes), np.tensordot(a, b, axes))
    for pair in ((a[0], b[0]), (a, b[0]), (v, a), (b, v), (v, v), (a[:, None], b)):
        check_same(ketla.matmul(*pair), np.matmul(*pair))
    for chain in ([a[0], b[0], a[1]], [v, a[0], b[0]], [a[0], b[0], v], [v, a[0], b[0], v]):
        check_same(ketla.multi_dot(chain), np.linalg.multi_dot(chain))
    check_close(ketla.matmul([[1, 2]], [[3], [4]]), [[11]])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ketla.solve(np.zeros((2, 2)), [1, 1]), ketla.LinAlgError, "singular"),
        (lambda: ketla.solve(np.eye(2), [1, 1, 1]), ValueError, r"shape \(3,\)"),
        (lambda: ketla.lstsq(np.eye(2), [1, 1, 1]), ketla.LinAlgError, r"shape \(3,\)"),
        (lambda: ketla.norm([[1]], 3), ValueError, "ord is 3"),
        (lambda: ketla.einsum("ab,bc", np.eye(2), np.eye(3)), ValueError, "'b'"),
        (lambda: ketla.einsum("a->b", [1]), ValueError, "'b'"),
        (lambda: ketla.einsum("a\0,b", [1]), ValueError, "null"),
        (lambda: ketla.einsum("a,b", [1]), ValueError, "operand"),
        (lambda: ketla.einsum([1], [..., 60]), ValueError, "label 60"),
        (lambda: ketla.matmul(np.eye(2), np.eye(3)), ValueError, "no matrix product"),
        (lambda: ketla.tensordot(np.eye(2), np.eye(3), 1), ValueError, r"\[2\] in a"),
        (lambda: ketla.multi_dot([np.eye(2), np.ones((2, 2, 2))]), ValueError, "operand 1"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
