"""SciPy's sparse matrices."""

import numpy as np
import pytest
import scipy.sparse as sp
from samples import check_close, check_same, gaussian

import ketla


def thinned(rng, shape, dtype="float64"):
    return gaussian(rng, shape, dtype) * (rng.random(shape) < 0.3)


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        (sp.csr_array, sp.csr_array, sp.csr_array),
        (sp.csc_array, sp.csc_matrix, sp.csc_array),
        (sp.csc_matrix, sp.csr_array, sp.csr_matrix),
        (sp.coo_array, sp.csc_array, sp.csr_array),
        (sp.lil_matrix, sp.dia_array, sp.csr_matrix),
    ],
)
@pytest.mark.parametrize("extents", [(9, 7, 11), (0, 3, 2), (3, 0, 2)])
def test_the_product_has_the_operands_kind(rng, dtype, first, second, result, extents):
    a, b = thinned(rng, extents[:2], dtype), thinned(rng, extents[1:], dtype)
    c = ketla.spgemm(first(a), second(b))
    assert type(c) is result
    c.check_format()
    assert (
        c.has_canonical_format and result((c.data, c.indices, c.indptr), c.shape).has_sorted_indices
    )
    check_same(c.toarray(), a @ b)


def test_unsorted_repeated_wide_and_padded_input_is_read_and_left_alone():
    a = sp.csr_array(([1, 2, 3, 4], [1, 0, 1, 0], [0, 3, 4]), shape=(2, 2))
    a.indices, a.data = np.array([1, 0, 1, 0, 99]), np.array([1, 2, 3, 4, 99])
    check_close(ketla.spgemm(a, a.copy() * 1j).toarray(), np.array([[20, 8], [8, 16]]) * 1j)
    assert a.indices.tolist() == [1, 0, 1, 0, 99]


@pytest.mark.parametrize("kind", [sp.csr_array, sp.csc_matrix, sp.coo_array])
@pytest.mark.parametrize("shape", [(8,), (8, 3)])
def test_dense_products_and_solves(rng, dtype, kind, shape):
    a, x = thinned(rng, (8, 8)).astype("float32"), gaussian(rng, shape, dtype)
    a += 5 * np.eye(8, dtype=a.dtype)
    check_same(ketla.spmm(kind(a[:5]), x, repeatable=True), a[:5] @ x)
    check_same(ketla.spsolve(kind(a), x), np.linalg.solve(a, x))


def broken(**arrays):
    a = sp.eye_array(3, format="csr")
    for name, array in arrays.items():
        setattr(a, name, np.array(array, getattr(a, name).dtype))
    return a


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ketla.spgemm(broken(), np.eye(3)), TypeError, "b is a ndarray"),
        (lambda: ketla.spgemm(broken(), sp.eye_array(2)), ValueError, "3"),
        (lambda: ketla.spgemm(broken(indices=[0, 7, 2]), broken()), ValueError, "7"),
        (lambda: ketla.spgemm(broken(indptr=[0, 3]), broken()), ValueError, "2 offsets"),
        (lambda: ketla.spgemm(broken(indptr=[0, 1, 2, 9]), broken()), ValueError, "after 9"),
        (lambda: ketla.spgemm(broken(data=[1]), broken()), ValueError, "3 indices"),
        (lambda: ketla.spmm(broken(), [1, 2]), ValueError, r"shape \(2,\)"),
        (lambda: ketla.spsolve(broken(data=[1, 0, 1]), [1, 2, 3]), ketla.LinAlgError, "singular"),
        (lambda: ketla.svd(broken()), TypeError, "sparse"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
