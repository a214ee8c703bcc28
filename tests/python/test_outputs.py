"""Results that are written to the caller's `out`."""

import numpy as np
import pytest
from kinds import kind_of
from samples import check_close, definite, gaussian

import ketla

PRODUCTS = {
    "matrices": lambda xp, a, b, **out: xp.matmul(a[0], b, **out),
    "stacks": lambda xp, a, b, **out: xp.matmul(a, b, **out),
    "vectors": lambda xp, a, b, **out: xp.matmul(b[0], b[1], **out),
    "einsum": lambda xp, a, b, **out: xp.einsum("sij,jk->ksi", a, b, **out),
    "multi_dot": lambda xp, a, b, **out: xp.linalg.multi_dot([a[0], b, b], **out),
}
WRITABLE = ["torch-cpu", "torch-cuda", "cupy-cuda"]


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_product_fills_a_strided_out_and_nothing_else(rng, dtype, name):
    a, b = gaussian(rng, (2, 3, 4), dtype), gaussian(rng, (4, 4), dtype)
    expected = PRODUCTS[name](np, a, b)
    room = np.full((*expected.shape, 2), np.nan, dtype)
    out = room[..., 0]
    assert PRODUCTS[name](ketla, a, b, out=out) is out
    check_close(out, expected)
    assert np.isnan(room[..., 1]).all()


def spoiled(factors):
    return [np.full_like(a, np.nan) for a in factors]


@pytest.mark.parametrize("name", ["qr", "lq", "svd", "eigh", "svdvals", "eigvalsh"])
def test_a_ragged_factorisation_writes_what_it_would_return(rng, dtype, name):
    function = getattr(ketla, f"ragged_{name}")
    shapes = [(3, 3), (0, 0), (5, 5)] if "eig" in name else [(3, 5), (0, 2), (4, 2)]
    blocks = [gaussian(rng, shape, dtype) for shape in shapes]
    expected = function(blocks)
    alone = isinstance(expected, list)
    out = spoiled(expected) if alone else [spoiled(factor) for factor in expected]
    result = function(blocks, out=out)
    for lists in [(result, out, expected)] if alone else zip(result, out, expected, strict=True):
        for returned, given, wanted in zip(*lists, strict=True):
            assert returned is given
            check_close(given, wanted)


@pytest.mark.parametrize("name", ["svd", "eigh"])
def test_a_truncation_fills_the_leading_parts(rng, dtype, name):
    blocks = [definite(rng, (n, n), dtype) for n in (4, 1, 6)]
    out = [spoiled(factor) for factor in getattr(ketla, f"ragged_{name}")(blocks)]
    function = getattr(ketla, f"ragged_{name}_truncated")
    result, expected = function(blocks, max_rank=4, out=out), function(blocks, max_rank=4)
    for lists in zip(result[:-1], out, expected[:-1], strict=True):
        for returned, given, wanted in zip(*lists, strict=True):
            check_close(returned, wanted)
            check_close(given[tuple(map(slice, wanted.shape))], wanted)
            assert np.isfinite(given).sum() == wanted.size


@pytest.mark.parametrize("name", ["numpy", *WRITABLE])
def test_each_library_takes_its_own_out(rng, name):
    kind = kind_of(name)
    a = gaussian(rng, (3, 3))
    x, c, r = kind.put(a), kind.put(a * np.nan), kind.put(a * np.nan)
    assert ketla.ragged_matmul([x, x], [x, x], [0, 0], out=[c])[0] is c
    check_close(kind.get(c), 2 * a @ a)
    assert ketla.matmul(x, x, out=c) is c
    check_close(kind.get(c), a @ a)
    (q,), _ = ketla.ragged_qr([x], out=(None, [r]))
    check_close(kind.get(q) @ kind.get(r), a)


def test_autograd_learns_that_a_saved_tensor_was_overwritten():
    torch = kind_of("torch-cpu").module
    x, saved = torch.ones(2, 2, requires_grad=True), torch.ones(2, 2)
    loss = (x * saved).sum()
    ketla.matmul(torch.eye(2), torch.eye(2), out=saved)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_jax_has_no_out():
    put = kind_of("jax-cpu").put
    with pytest.raises(TypeError, match="cannot be changed"):
        ketla.matmul(put(np.eye(2)), put(np.eye(2)), out=put(np.eye(2)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: ketla.matmul(a, a, out=a), ValueError, "overlap"),
        (lambda a: ketla.einsum("ij->ji", a, out=a), ValueError, "overlap"),
        (lambda a: ketla.ragged_matmul([a], [a], out=[a]), ValueError, "overlap"),
        (lambda a: ketla.ragged_qr([a], out=([+a],) * 2), ValueError, "overlap"),
        (lambda a: ketla.matmul(a, a, out=np.eye(3)), ValueError, r"shape \(3, 3\)"),
        (lambda a: ketla.matmul(a, a, out=a.astype("f")), TypeError, "float32"),
        (lambda a: ketla.matmul(a, a, out=a.tolist()), TypeError, "array of NumPy"),
        (lambda a: ketla.matmul(a, a, out=np.broadcast_to(+a, a.shape)), ValueError, "read-only"),
        (lambda a: ketla.ragged_svd([a], out=([a], [a])), ValueError, "3 factors"),
        (lambda a: ketla.ragged_svdvals([a], out=[]), ValueError, "0 arrays"),
        (lambda a: ketla.ragged_qr([a], out=(None, [np.eye(3)])), ValueError, r"out\[1\]\[0\]"),
        (
            lambda a: ketla.ragged_eigh_truncated([a], out=([np.ones(1)], None)),
            ValueError,
            r"shape \(1,\)",
        ),
    ],
)
def test_an_unsuitable_out_is_refused(call, error, message):
    a = np.array([[2.0, 1.0], [1.0, 2.0]])
    with pytest.raises(error, match=message):
        call(a)
    assert a.tolist() == [[2, 1], [1, 2]]
