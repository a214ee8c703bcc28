"""symmray's splits with Ketla against those of symmray alone."""

from unittest import mock

import numpy as np
import pytest
from kinds import kind_of
from quimb_host import qtn, watch

import ketla
from ketla import _core

sr = pytest.importorskip("symmray")

RAGGED = ["ragged_svd", "ragged_qr", "ragged_lq", "ragged_eigh"]
SPLITS = [
    ({"method": "svd", "absorb": None, "cutoff": 0.0}, "ragged_svd"),
    ({"method": "svd", "max_bond": 7}, "ragged_svd"),
    ({"method": "svd", "max_bond": 2, "cutoff": 0.0, "max_bond_mode": "eager"}, "ragged_svd"),
    ({"method": "svd", "cutoff": 0.1, "cutoff_mode": "rsum2"}, "ragged_svd"),
    ({"method": "svd", "cutoff": 0.4, "cutoff_mode": "rel", "absorb": "left"}, "ragged_svd"),
    ({"method": "qr"}, "ragged_qr"),
    ({"method": "lq"}, "ragged_lq"),
]


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    yield watch(monkeypatch, [*RAGGED, "svd", "svd_truncated", "qr", "lq", "eigh"])
    ketla.quimb.disable()


@pytest.fixture(params=["Z2", "U1", "U1U1", "Z2-fermionic", "U1-fermionic", "U1-fermionic-packed"])
def make(request):
    """A function that makes random arrays of one symmetry and layout."""
    symmetry, *traits = request.param.split("-")

    def array(shape, duals, **options):
        options = {"dtype": "complex128", "seed": 3, "subsizes": "equal"} | options
        made = sr.utils.get_rand(symmetry, shape, duals, fermionic="fermionic" in traits, **options)
        return made.to_packed() if "packed" in traits else made

    return array


def check_alike(ours, theirs, moduli=False):
    assert type(ours) is type(theirs)
    assert [(i.dual, dict(i.chargemap)) for i in getattr(ours, "indices", ())] == [
        (i.dual, dict(i.chargemap)) for i in getattr(theirs, "indices", ())
    ]
    seen = np.abs if moduli else np.asarray
    np.testing.assert_allclose(seen(ours.to_dense()), seen(theirs.to_dense()), atol=1e-10)


def check_split(tensor, rows, **options):
    theirs = tensor.split(rows, **options)
    with ketla.quimb.enable():
        ours = tensor.split(rows, **options)
    for own, other in zip(ours, theirs, strict=True):
        check_alike(own.data, other.data, moduli=options["method"] in ("svd", "eigh"))
    if options.get("absorb", "auto") is not None:
        check_alike(*(parts.contract(output_inds=tensor.inds).data for parts in (ours, theirs)))


@pytest.mark.parametrize(("options", "call"), SPLITS, ids=str)
def test_a_split_is_one_batch_with_symmrays_conventions(make, options, call, calls):
    check_split(qtn.Tensor(make((4, 6, 4, 5), [0, 1, 1, 0]), "abcd"), ["c", "a"], **options)
    assert calls == [call]


@pytest.mark.parametrize("options", [{"max_bond": 5}, {"cutoff": 0.0}], ids=str)
def test_eigh_of_an_indefinite_matrix(make, options, calls):
    a = make((12, 12), [0, 1])
    tensor = qtn.Tensor(a + a.dagger(), "ab")
    check_split(tensor, "a", method="eigh", absorb="right", **options)
    assert calls == ["ragged_eigh"]


def test_symmrays_own_functions_are_served(make, calls):
    a = make((12, 12), [0, 1])
    h = a + a.dagger()
    values = sr.linalg.svd(a)[1], sr.linalg.eigh(h)[0]
    with ketla.quimb.enable():
        (u, s, vh), (q, r), (w, v) = sr.linalg.svd(a), sr.linalg.qr(a), sr.linalg.eigh(h)
    # A packed array's plain eigh calls NumPy by name.
    is_packed = "Packed" in type(a).__name__
    assert calls == ["ragged_svd", "ragged_qr"] + ["ragged_eigh"] * (not is_packed)
    check_alike(s, values[0])
    check_alike(w, values[1])
    check_alike(u.multiply_diagonal(s, 1) @ vh, a)
    check_alike(q @ r, a)
    check_alike(v.multiply_diagonal(w, 1) @ v.dagger(), h)


@pytest.mark.parametrize("method", ["svd", "qr", "lq"])
def test_an_odd_fermionic_tensor_keeps_its_sign(method, calls):
    a = sr.utils.get_rand("Z2", (4, 6, 4), [1, 0, 1], charge=1, fermionic=True, label=1, seed=5)
    check_split(qtn.Tensor(a, "abc"), ["c", "b"], method=method)
    assert calls == [f"ragged_{method}"]


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda", "cupy-cuda"])
def test_blocks_of_another_library_stay_in_it(name, calls):
    kind, a = kind_of(name), sr.utils.get_rand("U1", (9, 12), seed=1)
    given = a.copy()
    given.apply_to_arrays(kind.put)
    with ketla.quimb.enable():
        u, _, vh = sr.linalg.svd_truncated(given, max_bond=5)
    assert calls == ["ragged_svd"] and u.backend == vh.backend == given.backend
    product = u @ vh
    product.apply_to_arrays(kind.get)
    u, _, vh = sr.linalg.svd_truncated(a, max_bond=5)
    check_alike(product, u @ vh)


def test_blocks_that_need_gradients_get_them(calls):
    torch, a = kind_of("torch-cpu").module, sr.utils.get_rand("Z2", (6, 6), seed=1)
    a.apply_to_arrays(lambda block: torch.tensor(block, requires_grad=True))
    with ketla.quimb.enable():
        q, r = sr.linalg.qr(a)
    sum(block.square().sum() for block in (q @ r).blocks.values()).backward()
    assert calls == ["ragged_qr"]
    for block in a.blocks.values():
        np.testing.assert_allclose(block.grad, 2 * block.detach(), atol=1e-12)


def test_symmray_goes_block_by_block_if_the_batch_fails(monkeypatch, calls):
    monkeypatch.setattr(_core, "ragged_svd", mock.Mock(side_effect=ketla.ConvergenceError))
    check_split(qtn.Tensor(sr.utils.get_rand("Z2", (6, 6), seed=1), "ab"), "a", method="svd")
    assert calls == ["svd_truncated"] * 2


def test_another_release_of_symmray_is_named_and_left_alone(monkeypatch, caplog, calls):
    monkeypatch.setattr(sr, "__version__", "9.8.7")
    monkeypatch.delattr("symmray.packed.packed_array_common.decompose_blocks")
    check_split(qtn.Tensor(sr.utils.get_rand("Z2", (6, 6), seed=1), "ab"), "a", method="qr")
    assert calls == ["qr"] * 2
    assert len(caplog.messages) == 1 and "cannot serve symmray 9.8.7" in caplog.messages[0]
