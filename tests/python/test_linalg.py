"""`ketla.linalg`: the orders of norms, determinants, and autoray."""

import math

import numpy as np
import pytest
from kinds import kind_of
from samples import check_close, check_same, definite, gaussian, run_program

import ketla
from ketla import linalg

VECTOR_ORDERS = [0, 1, 2, 3, 0.25, 2.5, -0.5, -1, -2, np.inf, -np.inf]
MATRIX_ORDERS = [None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]


@pytest.mark.parametrize("order", VECTOR_ORDERS)
def test_vector_norms_follow_numpy(rng, dtype, order):
    x = gaussian(rng, (3, 4, 5), dtype)
    x[0, 1, 2] = 0
    with np.errstate(divide="ignore"):
        check_same(linalg.norm(x, order, 1), np.linalg.norm(x, order, 1))
        for axis in (None, 0, (2, 0)):
            for keepdims in (False, True):
                options = {"axis": axis, "keepdims": keepdims, "ord": order}
                check_same(linalg.vector_norm(x, **options), np.linalg.vector_norm(x, **options))


@pytest.mark.parametrize("order", MATRIX_ORDERS)
def test_matrix_norms_and_conditions_follow_numpy(rng, dtype, order):
    x, a = gaussian(rng, (3, 4, 5), dtype), definite(rng, (2, 4, 4), dtype)
    check_same(linalg.matrix_norm(x, ord=order), np.linalg.matrix_norm(x, ord=order))
    check_same(linalg.norm(x, order, (2, 0), True), np.linalg.norm(x, order, (2, 0), True))
    a[:, 0] *= 3
    for given in (a, a[0]):
        check_same(linalg.cond(given, order), np.linalg.cond(given, order))


@pytest.mark.parametrize("p", [3, 400, -3, 0.5])
@pytest.mark.parametrize("size", [1e-300, 1e300])
def test_powers_do_not_leave_the_range(p, size):
    assert linalg.norm([size, -size], p) / size == pytest.approx(2 ** (1 / p))


def test_a_small_power_counts_a_tiny_entry():
    assert linalg.norm([1e200, 1e-200], 1 / 200) == pytest.approx(10.1**200)


@pytest.mark.parametrize("p", [1, -1, np.inf, "fro", "nuc"])
def test_only_the_singular_matrices_of_a_stack_have_infinite_conditions(p):
    a = np.array([[1.0, 2.0], [0.0, 4.0]])
    stack = np.array([[a * 2.0**-1060, np.ones((2, 2))], [np.zeros((2, 2)), a * 2.0**1021]])
    expected = np.linalg.cond(a, p)
    assert linalg.cond(stack, p) == pytest.approx(np.where(np.eye(2), expected, np.inf))


@pytest.mark.parametrize("shape", [(5, 5), (2, 3, 4, 4), (0, 0), (2, 0, 0), (0, 3, 3)])
def test_determinants_follow_numpy(rng, dtype, shape):
    a = gaussian(rng, shape, dtype)
    check_same(linalg.det(a), np.linalg.det(a))
    ours, theirs = linalg.slogdet(a), np.linalg.slogdet(a)
    check_same(ours.sign, theirs.sign)
    check_same(ours.logabsdet, theirs.logabsdet)


def test_each_determinant_of_a_stack_has_its_own_scale():
    a = np.array([[1.0, 2.0], [3.0, 4.0]])
    sign, logarithm = linalg.slogdet([a * 1e300, np.ones((2, 2)), a[::-1] * 1e-300])
    far = 600 * math.log(10)
    assert list(sign) == [-1, 0, 1]
    assert logarithm == pytest.approx([math.log(2) + far, -np.inf, math.log(2) - far], rel=1e-14)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: linalg.det(np.eye(2) * 1e200), OverflowError, "determinant"),
        (lambda: linalg.det(np.eye(2, dtype="f") * 1e30), OverflowError, "determinant"),
        (lambda: linalg.det(np.ones((2, 3))), linalg.LinAlgError, "square"),
        (lambda: linalg.slogdet([[np.nan]]), linalg.LinAlgError, "NaN"),
        (lambda: linalg.cond([[np.inf]], 1), linalg.LinAlgError, "non-finite"),
        (lambda: linalg.cond(np.ones((2, 3)), 1), linalg.LinAlgError, "square"),
        (lambda: linalg.cond(np.eye(2), 3), ValueError, "p is 3"),
        (lambda: linalg.norm([1], "fro"), ValueError, "ord is 'fro'"),
        (lambda: linalg.norm([], -np.inf), ValueError, "minimum"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("name", ["torch-cpu", "jax-cpu", "torch-cuda", "cupy-cuda", "jax-cuda"])
def test_results_stay_in_their_library_and_on_their_device(rng, name):
    kind = kind_of(name)
    a = definite(rng, (2, 3, 3), "complex64")
    a[0] = a[0, ::-1]
    uses = [lambda la, x: la.det(x), lambda la, x: la.det(x[0])]
    uses += [lambda la, x, i=i: la.slogdet(x)[i] for i in (0, 1)]
    uses += [lambda la, x, p=p: la.vector_norm(x, axis=(0, 2), ord=p) for p in (0, 3, 0.5, -np.inf)]
    uses += [lambda la, x: la.matrix_norm(x, ord=-1), lambda la, x: la.cond(x, 1)]
    given = kind.put(a)
    for use in uses:
        result, expected = use(linalg, given), use(np.linalg, a)
        assert type(result) is type(given)
        assert result.device == given.device
        assert kind.get(result).dtype == expected.dtype
        check_close(kind.get(result), expected)
    singular = linalg.cond(kind.put(np.array([np.eye(2), np.zeros((2, 2))])), 1)
    assert list(kind.get(singular)) == [1, np.inf]


def test_the_module_has_all_that_ketla_shares_with_numpy():
    for name in set(np.linalg.__all__) & set(ketla.__all__):
        assert getattr(linalg, name) is getattr(ketla, name)


def test_autoray_gets_what_it_gets_from_numpy(rng):
    do = pytest.importorskip("autoray").do
    x, a = gaussian(rng, (6, 4)), definite(rng, (4, 4))
    calls = [("einsum", "ab,bc->ca", x, a), ("tensordot", x, a, 1), ("matmul", x, a)]
    calls += [(f"linalg.{name}", a) for name in ("cholesky", "det", "eigvalsh", "expm", "inv")]
    calls += [("linalg.norm", x), ("linalg.pinv", x), ("linalg.solve", a, x[0])]
    for call in calls:
        check_same(do(*call, like="ketla"), do(*call, like="numpy"), epsilons=5000)
    for call in (("linalg.svd", x), ("linalg.qr", x), ("linalg.eigh", a)):
        for ours, theirs in zip(do(*call, like="ketla"), do(*call, like="numpy"), strict=True):
            check_same(abs(ours), abs(theirs))
    assert do("linalg.svd", x, full_matrices=True, like="ketla").U.shape == (6, 6)
    assert linalg.svd(x).U.shape == (6, 6)


@pytest.mark.parametrize("imports", ["autoray", "ketla.linalg, autoray"])
def test_autorays_svd_is_thin_whatever_is_imported_first(imports):
    pytest.importorskip("autoray")
    source = f"import {imports}; print(autoray.do('linalg.svd', [[1], [2]], like='ketla').U.shape)"
    assert run_program(source) == "(2, 1)\n"


def test_the_module_is_an_attribute_and_does_without_autoray():
    source = (
        "import sys; sys.modules['autoray'] = None; import ketla; print(ketla.linalg.det([[2]]))"
    )
    assert run_program(source) == "2.0\n"
