"""quimb's splits with Ketla against those of quimb alone."""

import inspect
from contextlib import nullcontext
from itertools import product
from unittest import mock

import numpy as np
import pytest
from frameworks import check_derivatives, framework_of
from kinds import kind_of
from quimb_host import qtn, watch
from samples import adjoint, check_same, gaussian, with_values

import ketla
from ketla import _core

autoray = pytest.importorskip("autoray")
decomp = qtn.decomp

# With these values each mode keeps another number at a cutoff of 0.06, and none is near a tie.
VALUES = np.array([7, 2.2, 0.7, 0.38, 0.25, 0.07, 0.05, 0.03, 0.02])
CUTOFF = 0.06
# Ketla's bound of 30 N epsilon. A vector's error grows with the norm over the gap between values.
EPSILONS = 30 * 12 * VALUES[0]
VECTOR_EPSILONS = EPSILONS / np.abs(np.diff(VALUES)).min()
MODES = ["abs", "rel", "sum2", "rsum2", "sum1", "rsum1"]
QR_ABSORBS = ["right", "lorthog", "rfactor", "left", "rorthog", "lfactor"]
ABSORBS = [None, "s", "both", "lsqrt", "rsqrt", *QR_ABSORBS]


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """The names of the binding's functions that have run to their end."""
    yield watch(monkeypatch, ["svd_truncated", "svd", "qr", "lq", "eigh"])
    ketla.quimb.disable()


def matrix(rng, dtype="float64"):
    return with_values(rng, 12, 9, VALUES, dtype)


def hermitian(rng, dtype, values):
    vectors = np.linalg.qr(gaussian(rng, (len(values),) * 2, dtype)).Q
    return (vectors * values @ adjoint(vectors)).astype(dtype)


def check_split(x, **options):
    """Compares what does not depend on the phases of the vectors."""
    before = x.copy()
    infos = [{}, {}] if options.get("method") == "svd" else [None, None]
    expected = decomp.array_split(x, info=infos[0], **options)
    with ketla.quimb.enable():
        found = decomp.array_split(x, info=infos[1], **options)
    np.testing.assert_array_equal(x, before)
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours is None) == (theirs is None)
        if ours is not None:
            check_same(np.abs(ours), np.abs(theirs), VECTOR_EPSILONS if ours.ndim > 1 else EPSILONS)
            assert ours.dtype == theirs.dtype
    if found[0] is not None and found[2] is not None:
        products = (u @ vh if s is None else u * s @ vh for u, s, vh in (found, expected))
        check_same(*products, EPSILONS)
    if infos[0] is not None:
        assert infos[1] == pytest.approx(infos[0], rel=1000 * float(np.finfo(x.dtype).eps))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("renorm", [None, True, 1, 2, 3])
def test_svd_cuts_and_renormalises_as_quimb_does(rng, dtype, mode, renorm, calls):
    x = matrix(rng, dtype)
    decomp.parse_split_opts.cache_clear()  # Up to quimb 1.15, its keys confuse True with 1.
    power = decomp.parse_split_opts("svd", None, None, CUTOFF, mode, renorm)[1]["renorm"]
    for cutoff, max_bond in product([0.0, CUTOFF, 1e3], [None, 3, 50]):
        limits = {"cutoff": cutoff, "cutoff_mode": mode, "max_bond": max_bond, "renorm": renorm}
        check_split(x, method="svd", absorb=None, **limits)
        is_plain = not power and cutoff == 0
        has_rule = cutoff > 0 and "sum1" not in mode and power in (0, 2)
        assert calls == ["svd_truncated" if is_plain or has_rule else "svd"]
        calls.clear()


@pytest.mark.parametrize("absorb", ABSORBS)
@pytest.mark.parametrize("mode", ["sum2", "rsum1"])
def test_svd_absorbs_as_quimb_does(rng, absorb, mode, calls):
    x = matrix(rng, "complex128")
    for view in (x, x.T, x[::-1, ::2]):
        check_split(view, method="svd", absorb=absorb, cutoff=CUTOFF, cutoff_mode=mode)
    assert len(calls) == 3


@pytest.mark.parametrize("mode", MODES)
def test_svd_of_zeros_keeps_one_value(mode):
    with ketla.quimb.enable():
        _, s, _ = decomp.array_split(np.zeros((4, 3)), absorb=None, cutoff_mode=mode)
    assert s.tolist() == [0]


def test_the_drivers_own_defaults_hold(rng, calls):
    x = hermitian(rng, "float64", VALUES)
    for driver, options in [
        (decomp.svd_truncated, (CUTOFF,)),
        (decomp.eigh_truncated, (CUTOFF,)),
        (decomp.qr_stabilized, ()),
    ]:
        expected = driver(x, *options)
        with ketla.quimb.enable():
            check_same(np.abs(driver(x, *options)[0]), np.abs(expected[0]), VECTOR_EPSILONS)
    assert calls == ["svd_truncated", "eigh", "qr"]


@pytest.mark.parametrize(("mode", "kept"), [("rel", 20), ("rsum2", 10)])
@pytest.mark.parametrize("name", ["svd_truncated", "eigh_truncated"])
def test_the_default_cutoff_mode_is_the_installed_releases(monkeypatch, name, mode, kept, calls):
    """It is rsum2 up to quimb 1.15, and rel from 1.16."""
    driver = getattr(decomp, f"{name}_numpy")
    cutoff, _, *others = driver.__defaults__
    monkeypatch.setattr(driver, "__defaults__", (cutoff, decomp._CUTOFF_MODE_MAP[mode], *others))
    with ketla.quimb.enable():
        left, _, _ = getattr(decomp, name)(np.diag(0.5 ** np.arange(30)), cutoff=1e-6)
    assert left.shape == (30, kept)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("_ABSORB_MAP", None),
        ("qr_stabilized_numpy", None),
        ("qr_stabilized_numpy", lambda x, absorb=1, stabilized=True, pivot=True: None),
        ("eigh_truncated_numba", lambda x: None),
    ],
)
def test_a_release_with_other_private_parts_is_refused_by_name(monkeypatch, name, other):
    before = autoray.get_lib_fn("numpy", "svd_truncated")
    monkeypatch.setattr("quimb.__version__", "9.8.7")
    monkeypatch.delattr(decomp, name)
    if other:
        monkeypatch.setattr(decomp, name, other, raising=False)
    with pytest.raises(ImportError, match="cannot serve quimb 9.8.7"):
        ketla.quimb.enable()
    assert autoray.get_lib_fn("numpy", "svd_truncated") is before


@pytest.mark.parametrize("absorb", QR_ABSORBS)
def test_qr_and_lq_give_the_same_factors(rng, dtype, absorb, calls):
    x = matrix(rng, dtype)
    for view in (x, x.T):
        expected = decomp.array_split(view, method="qr", absorb=absorb)
        with ketla.quimb.enable():
            found = decomp.array_split(view, method="qr", absorb=absorb)
        for ours, theirs in zip(found, expected, strict=True):
            assert (ours is None) == (theirs is None)
            if ours is not None:
                check_same(ours, theirs, VECTOR_EPSILONS)
        check_split(view, method="qr", absorb=absorb, stabilized=False)
    assert len(calls) == 4


@pytest.mark.parametrize("mode", MODES)
def test_eigh_cuts_an_indefinite_matrix_by_modulus(rng, dtype, mode, calls):
    x = hermitian(rng, dtype, VALUES * (-1) ** np.arange(len(VALUES)))
    for renorm, max_bond in product([None, True], [None, 3]):
        limits = {"cutoff": CUTOFF, "cutoff_mode": mode, "max_bond": max_bond, "renorm": renorm}
        check_split(x, method="eigh", absorb=None, **limits)
    assert calls == ["eigh"] * 4


@pytest.mark.parametrize("absorb", ABSORBS)
@pytest.mark.parametrize("shift", [False, True, 1e-3])
def test_eigh_of_a_matrix_that_is_said_to_be_positive(rng, absorb, shift, calls):
    x = hermitian(rng, "complex128", [*VALUES[:-1], -0.1])
    if shift and "shift" not in inspect.signature(decomp.eigh_truncated_numpy).parameters:
        pytest.skip("this quimb has no shift")
    options = {"positive": 1, "shift": shift} if shift else {"positive": 1}
    for cutoff in (0.0, CUTOFF):
        check_split(x, method="eigh", absorb=absorb, cutoff=cutoff, cutoff_mode="abs", **options)
    assert calls == ["eigh"] * 2


def test_tensor_split_uses_ketla(rng, calls):
    tensor = qtn.Tensor(matrix(rng).reshape(3, 4, 9), "abc")
    with ketla.quimb.enable():
        for method in ("svd", "qr", "lq"):
            network = qtn.tensor_split(tensor, ["a", "b"], method=method)
            check_same(network.contract(output_inds="abc").data, tensor.data, EPSILONS)
        check_same(tensor.singular_values(["a", "b"]), VALUES)
    assert calls == ["svd_truncated", "qr", "lq", "svd"]


@pytest.mark.parametrize("method", ["svd", "qr", "eigh"])
def test_stacks_go_to_quimb(rng, method, calls):
    check_split(np.stack([hermitian(rng, "float64", VALUES)] * 2), method=method, absorb="right")
    assert not calls


def outcome(x, **options):
    try:
        return repr(decomp.array_split(x, **options))
    except Exception as error:  # noqa: BLE001, as any is compared
        return repr(error)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["svd", "qr", "eigh"])
@pytest.mark.parametrize("x", [np.full((2, 2), np.nan), np.eye(2, dtype=int), np.zeros((0, 0))])
def test_nan_integers_and_empty_matrices_meet_quimbs_own_handling(method, x, calls):
    expected = outcome(x, method=method)
    with ketla.quimb.enable():
        assert outcome(x, method=method) == expected
    assert not calls


def test_qr_refuses_to_share_the_values(rng):
    with ketla.quimb.enable(), pytest.raises(ValueError, match="Invalid absorb mode"):
        decomp.array_split(matrix(rng), method="qr", absorb="both")


def test_quimb_takes_over_without_convergence(rng, monkeypatch):
    failing = mock.Mock(side_effect=ketla.ConvergenceError)
    monkeypatch.setattr(_core, "svd_truncated", failing)
    check_split(matrix(rng), method="svd")
    failing.assert_called_once()


OTHERS = ["torch-cpu", "torch-cuda", "cupy-cuda"]


@pytest.mark.parametrize("name", OTHERS)
@pytest.mark.parametrize(
    ("options", "call"),
    [
        ({"method": "svd", "cutoff": CUTOFF, "cutoff_mode": "sum2"}, "svd_truncated"),
        ({"method": "svd", "max_bond": 3, "absorb": None, "renorm": 2}, "svd_truncated"),
        ({"method": "svd", "cutoff": CUTOFF, "cutoff_mode": "rsum1", "absorb": "left"}, "svd"),
        ({"method": "eigh", "max_bond": 4, "absorb": "right"}, "eigh"),
        ({"method": "qr"}, "qr"),
        ({"method": "qr", "absorb": "lfactor"}, "qr"),
        ({"method": "lq"}, "lq"),
    ],
)
def test_other_libraries_arrays_are_split_where_they_are(rng, dtype, name, options, call, calls):
    kind, x = kind_of(name), hermitian(rng, dtype, VALUES * (-1) ** np.arange(len(VALUES)))
    given, expected = kind.put(x), decomp.array_split(x, **options)
    # A copy for NumPy would have to be asked of the array.
    no_copy = mock.patch.object(kind.module.Tensor, "numpy") if "torch" in name else nullcontext()
    with ketla.quimb.enable(), no_copy as copies:
        found = decomp.array_split(given, **options)
    assert calls == [call] and not (copies and copies.called)
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours is None) == (theirs is None)
        if ours is not None:
            assert type(ours) is type(given) and ours.device == given.device
            check_same(np.abs(kind.get(ours)), np.abs(theirs), VECTOR_EPSILONS)
    if found[0] is not None and found[1] is None and found[2] is not None:
        check_same(kind.get(found[0] @ found[2]), expected[0] @ expected[2], EPSILONS)


@pytest.mark.parametrize("name", OTHERS)
def test_a_state_of_another_library_is_compressed_by_ketla(name, calls):
    kind, state = kind_of(name), qtn.MPS_rand_state(6, 8, seed=1)
    ours = state.copy()
    ours.apply_to_arrays(kind.put)
    state.compress(max_bond=3)
    info = {}
    with ketla.quimb.enable():
        ours.compress(max_bond=3)
        decomp.array_split(kind.put(np.diag([13.0, 4, 3])), max_bond=1, info=info)
    assert "svd_truncated" in calls and "qr" in calls
    assert info["error"].item() == pytest.approx(5)
    ours.apply_to_arrays(kind.get)
    check_same(ours.to_dense(), state.to_dense(), VECTOR_EPSILONS)


@pytest.mark.parametrize("method", ["svd", "qr", "eigh"])
def test_splits_keep_gradients_flowing(rng, method, calls):
    torch, x = kind_of("torch-cpu").module, hermitian(rng, "float64", VALUES)

    def weight(a):
        left, _, right = decomp.array_split(a, method=method, absorb="right")
        return (left @ right).square().sum()

    leaf = torch.tensor(x, requires_grad=True)
    with ketla.quimb.enable():
        weight(leaf).backward()
        transformed = torch.func.grad(weight)(torch.tensor(x))
    assert len(calls) == 2
    for gradient in (leaf.grad, transformed):
        check_same(gradient.numpy(), 2 * x, 10 * VECTOR_EPSILONS)


@pytest.mark.parametrize("absorb", ["left", "both"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_split_has_the_true_derivative_at_a_multiplet(rng, absorb):
    pytorch, x = framework_of("torch-cpu"), with_values(rng, 6, 5, [3, 2, 2, 1, 0.5], "complex128")

    def compressed(a, max_bond=3):
        info = {}
        limits = {"max_bond": max_bond, "cutoff": 1e-9, "cutoff_mode": "sum2"}
        left, _, right = decomp.array_split(a, method="svd", absorb=absorb, info=info, **limits)
        return (left @ right) * info["error"]

    def cut_through(a):
        return compressed(a, 2).sum().real

    with ketla.quimb.enable():
        check_derivatives(pytorch, compressed, x, gaussian(rng, x.shape, x.dtype))
        with pytest.raises(ketla.NoDerivativeError, match="multiplet"):
            pytorch.gradient(cut_through, x)
        with pytest.raises(ketla.NoDerivativeError, match="multiplet"):
            pytorch.tangent(cut_through, x, gaussian(rng, x.shape, x.dtype))
    with ketla.quimb.enable(derivative={"broadening": 1e-3}):
        assert np.isfinite(pytorch.gradient(cut_through, x)).all()


def test_enabling_again_does_not_drop_another_derivative():
    with ketla.quimb.enable(derivative={"broadening": 1e-3}):
        ketla.quimb.enable()
        ketla.quimb.enable(derivative={"broadening": 1e-3})
        with pytest.raises(ValueError, match="enabled with derivative=.*0.001.*call disable"):
            ketla.quimb.enable(derivative={"broadening": 1e-6})


def test_a_batched_split_stays_with_pytorch(rng, calls):
    torch = kind_of("torch-cpu").module
    with ketla.quimb.enable():
        split = torch.func.vmap(lambda a: decomp.qr_stabilized(a, stabilized=False)[0])
        assert split(torch.tensor(matrix(rng))[None]).shape == (1, 12, 9)
    assert not calls


def test_a_split_can_be_compiled_as_without_ketla(rng, calls):
    torch, x = kind_of("torch-cpu").module, matrix(rng)
    with ketla.quimb.enable():
        driver = autoray.get_lib_fn("torch", "svd_truncated")
        u, _, vh = torch.compile(lambda a: driver(a), backend="eager")(torch.tensor(x))
    check_same((u @ vh).numpy(), x, EPSILONS)
    assert not calls


def test_types_and_options_that_ketla_lacks_stay_with_pytorch(rng, calls):
    torch = kind_of("torch-cpu").module
    for x in (torch.eye(3, dtype=torch.int64), torch.eye(3, dtype=torch.bfloat16), torch.eye(0)):
        expected = outcome(x, method="qr")
        with ketla.quimb.enable():
            assert outcome(x, method="qr") == expected
    with ketla.quimb.enable():
        q, _, _ = decomp.qr_stabilized(torch.ones(4, 2), stabilized=False, mode="complete")
    assert q.shape == (4, 4) and not calls


def test_undoing_restores_the_same_objects():
    def routines():
        names = "svd_truncated", "eigh_truncated", "qr_stabilized"
        return [
            decomp._SPLIT_VALUES_FNS["svd"],
            qtn.DMRG.sweep,
            *(autoray.get_lib_fn(*key) for key in product(["numpy", "torch", "cupy"], names)),
        ]

    before = routines()
    ketla.quimb.disable()
    assert routines() == before
    ketla.quimb.enable()
    enabled = routines()
    assert not set(enabled) & set(before)
    with ketla.quimb.enable():
        assert routines() == enabled
    assert routines() == enabled
    ketla.quimb.disable()
    assert routines() == before
