"""Arrays of PyTorch, CuPy and JAX."""

import ctypes
import importlib

import numpy as np
import pytest
import scipy.sparse
from kinds import kind_of
from samples import check_close, check_same, definite, gaussian

import ketla
from ketla._calls import Call
from ketla._libraries import library_of

OTHERS = ["torch-cpu", "jax-cpu", "torch-cuda", "cupy-cuda", "jax-cuda"]

CALLS = {
    "qr": lambda a: ketla.qr(a),
    "stacked svd": lambda a: ketla.svd(a.reshape(2, 3, 6), full_matrices=False),
    "sliced lq": lambda a: ketla.lq(a[1:4, ::2].T),
    "adjoint": lambda a: ketla.matmul(a[:2].conj().T, a[2:4]),
    "empty": lambda a: ketla.qr(a[:0]),
    "eigh range": lambda a: ketla.eigh(a, subset_by_value=(0, 8)),
    "eig": lambda a: abs(ketla.eigvals(a)),
    "tridiagonal": lambda a: ketla.eigvalsh_tridiagonal(a[0].real, a[1, 1:].real),
    "polar": lambda a: ketla.polar(a[:3], "left"),
    "broadcast solve": lambda a: ketla.solve(a, a.reshape(2, 6, 3)),
    "solve with a list": lambda a: ketla.solve(a, [1, 2, 3, 4, 5, 6]),
    "inverses": lambda a: (ketla.inv(a), ketla.pinv(a[:3]), ketla.lstsq(a[:, :2], a[0])[:2]),
    "norms": lambda a: (ketla.norm(a), ketla.norm(a, 1, 0), ketla.norm(a, 2), ketla.cond(a)),
    "products": lambda a: (ketla.einsum("ab,ba", a, a), ketla.tensordot(a, a[0], 1)),
    "truncated": lambda a: ketla.svd_truncated(a, rtol=0.3)[:3],
    "product map": lambda a: ketla.map_svd([a[:4], a], max_rank=2)[:3],
    "function map": lambda a: ketla.map_eigh(ketla.LinearMap((6, 6), lambda x: a @ x, like=a))[:2],
    "ragged": lambda a: ketla.ragged_svd_truncated([a, a[:2] / 100], max_rank=3)[:3],
    "ragged product": lambda a: ketla.ragged_matmul([a, a[:2]], [a, a]),
    "lanczos": lambda a: (ketla.lanczos(a)[:2], ketla.lanczos(lambda x: a @ x, v0=a[0])[:2]),
    "columns": lambda a: ketla.expm_multiply(a, a[:, :2], -0.1),
    "evolution": lambda a: ketla.expm_multiply(lambda x: ketla.matmul(a, x), a[:, :2], 0.1j),
}


def leaves(result):
    many = isinstance(result, (tuple, list))
    return [leaf for part in result for leaf in leaves(part)] if many else [result]


@pytest.mark.parametrize("name", OTHERS)
@pytest.mark.parametrize("call", CALLS)
def test_results_are_numpys_in_the_same_kind_of_array(rng, name, call):
    kind = kind_of(name)
    for dtype in ["complex128"] if "jax" in name else ["complex128", "float32"]:
        a = definite(rng, (6, 6), dtype)
        given = kind.put(a)
        for ours, expected in zip(*(leaves(CALLS[call](x)) for x in (given, a)), strict=True):
            assert type(ours) is type(given) and ours.device == given.device
            check_same(kind.get(ours), np.asarray(expected), 5000)
        assert (kind.get(given) == a).all()


def address_in(exported):
    capsule = exported.__dlpack__() if hasattr(exported, "__dlpack__") else exported
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    words = (ctypes.c_uint64 * 6).from_address(pointer_of(capsule, b"dltensor"))
    return words[0] + words[5]  # the data and the byte offset


@pytest.mark.parametrize("name", ["numpy-cpu", *OTHERS])
def test_the_library_works_in_the_callers_memory(rng, monkeypatch, name):
    kind = kind_of(name)
    seen, gemm = [], ketla._core.gemm

    def spy(context, *arrays):
        seen.extend(map(address_in, arrays))
        gemm(context, *arrays)

    monkeypatch.setattr(ketla._core, "gemm", spy)
    a = kind.put(gaussian(rng, (8, 8)))
    view = a[1::2].T
    c = ketla.matmul(a, view)
    assert seen == [kind.address(x) for x in (a, view, c)]


@pytest.mark.parametrize("name", OTHERS)
def test_integers_become_floats_and_halves_are_refused(name):
    kind = kind_of(name)
    check_same(kind.get(ketla.svdvals(kind.put(np.array([[3, 4]])))), np.array([5.0]))
    with pytest.raises(TypeError, match="float16"):
        ketla.svdvals(kind.put(np.ones((1, 1), "float16")))


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda"])
def test_torchs_lazy_views_and_gradients(rng, name):
    kind = kind_of(name)
    a = gaussian(rng, (3, 3), "complex128")
    given = kind.put(a)
    assert given.mH.is_conj() and given.conj().imag.is_neg()
    check_close(kind.get(ketla.inv(given.mH)), np.linalg.inv(a.conj().T))
    check_close(kind.get(ketla.inv(given.conj().imag)), np.linalg.inv(-a.imag))
    with pytest.raises(TypeError, match="no gradients"):
        ketla.pinv(given.requires_grad_())
    with kind.module.no_grad():
        check_close(kind.get(ketla.pinv(given)), np.linalg.inv(a))


def test_jax_without_doubles():
    jax = kind_of("jax-cpu").module
    jax.config.update("jax_enable_x64", False)
    assert ketla.svdvals(jax.numpy.array([[3, 4]])).dtype == np.float32
    first, second = (ketla.einsum("a->", jax.numpy.ones(n)) for n in (2, 3))
    assert (first, second, jax.numpy.zeros(())) == (2, 3, 0)
    assert ketla.matmul(jax.numpy.ones(1), np.array([2**40])) == 2.0**40


@pytest.mark.parametrize("name", ["numpy-cpu", *OTHERS])
@pytest.mark.parametrize("code", ["f4", "f8", "c8", "c16", "i2", "i8", "u4"])
def test_a_foreign_byte_order_joins_any_library(name, code):
    kind = kind_of(name)
    swapped = np.array([[2, 1], [1, 2]], np.dtype(code).newbyteorder())
    identity = kind.put(np.eye(2, dtype="f4"))
    check_close(kind.get(ketla.matmul(identity, swapped[::-1])), [[1, 2], [2, 1]])
    check_close(kind.get(ketla.solve(swapped, 3 * identity)), [[2, -1], [-1, 2]])
    check_close(kind.get(ketla.lanczos(swapped, v0=identity[0]).eigenvalues), [1])
    if swapped.dtype.kind != "c":
        assert ketla.matrix_rank(1.5 * identity, swapped[0, 1, ...]) == 2


def test_two_libraries_do_not_mix():
    with pytest.raises(TypeError, match="PyTorch on the host and of JAX"):
        ketla.matmul(kind_of("torch-cpu").put(np.eye(2)), kind_of("jax-cpu").put(np.eye(2)))


@pytest.mark.parametrize("name", ["torch-cpu", "jax-cpu"])
def test_scipys_matrices_meet_any_host_array(name):
    kind = kind_of(name)
    a, x = scipy.sparse.diags_array([2.0, 1.0]), kind.put(np.ones(2))
    for result, expected in ((ketla.spmm(a, x), [2, 1]), (ketla.lanczos(a, v0=x)[0], [1])):
        assert type(result) is type(x)
        check_close(kind.get(result), expected)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy-cuda", "jax-cuda"])
def test_device_arrays_run_on_their_device_whatever_is_chosen(name):
    kind = kind_of(name)
    with ketla.backend("cpu"):
        check_close(kind.get(ketla.svdvals(kind.put(np.eye(2)))), [1, 1])


@pytest.mark.parametrize("name", ["torch-cuda", "cupy-cuda", "jax-cuda"])
@pytest.mark.parametrize("on_side_stream", [False, True])
def test_calls_are_in_the_order_of_the_current_stream(name, on_side_stream):
    """The input is still being computed when Ketla is called, and so is the result when it is read.
    The scale differs each time, so stale memory would show."""
    kind = kind_of(name)
    n = 4096
    mean = kind.put(np.full((n, n), 1 / n))
    small = kind.put(np.ones((1, 1)))
    kind.get(ketla.matmul(mean, mean)[0] + small)

    def compute(scale):
        a = mean * scale
        for _ in range(8):
            a = a @ mean
        first = ketla.matmul(a, mean)
        with Call(library_of(a)):  # so that the next call gets another context, and stream
            return kind.get(ketla.matmul(mean[:1], first)[0] * n)

    for scale in (2.0, 3.0, 5.0):
        if on_side_stream and name != "jax-cuda":
            cuda = kind.module.cuda
            with cuda.Stream(non_blocking=True) if "cupy" in name else cuda.stream(cuda.Stream()):
                result = compute(scale)
        else:
            result = compute(scale)
        check_close(result, np.full(n, scale))


def test_cupys_sparse_matrices_and_reversed_views(rng, dtype):
    cupy = kind_of("cupy-cuda").module
    sparse = importlib.import_module("cupyx.scipy.sparse")
    a = gaussian(rng, (40, 40), dtype) * (rng.random((40, 40)) < 0.1)
    a = a + a.conj().T + 20 * np.eye(40, dtype=dtype)
    dense = cupy.asarray(a)
    check_close(ketla.matmul(dense[::-1], dense[:, ::-1]).get(), a[::-1] @ a[:, ::-1])
    for form, result in (("csr", "csr"), ("csc", "csc"), ("coo", "csr")):
        given = sparse.csr_matrix(dense).asformat(form)
        c = ketla.spgemm(given, given)
        assert type(c) is getattr(sparse, f"{result}_matrix")
        check_same(c.toarray().get(), a @ a)
        check_same(ketla.spmm(given, dense).get(), a @ a)
        check_same(ketla.spsolve(given, dense[0]).get(), np.linalg.solve(a, a[0]))
    operator = importlib.import_module("cupyx.scipy.sparse.linalg").aslinearoperator(given)
    for form in (given, operator):
        check_same(ketla.lanczos(form).eigenvalues.get(), np.linalg.eigvalsh(a)[:1])
    with pytest.raises(TypeError, match="SciPy"):
        ketla.spgemm(given, scipy.sparse.csr_array(a))
