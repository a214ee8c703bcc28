"""TeNPy's factorisations with Ketla, against TeNPy alone."""

from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from samples import gaussian, run_program

import ketla
from ketla import _core

tenpy = pytest.importorskip("tenpy")
npc = tenpy.linalg.np_conserved

U1 = npc.ChargeInfo([1])
ROWS = [0] * 5 + [1] * 2 + [2] * 4 + [3] + [5] * 2
COLUMNS = [0] * 3 + [1] * 6 + [2] * 4 + [3] * 2 + [4]
LAYOUTS = ["blocked", "shuffled", "missing", "transposed"]


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """The names of the binding's functions that have run to their end."""
    names = []

    def watch(name, function):
        def watched(*arguments):
            result = function(*arguments)
            names.append(name)
            return result

        monkeypatch.setattr(_core, name, watched)

    for name in ("ragged_svd", "ragged_qr", "ragged_eigh", "svd", "qr", "eigh"):
        watch(name, getattr(_core, name))
    yield names
    ketla.tenpy.disable()


def matrix(rng, dtype="float64", layout="blocked", square=False):
    """With tall, wide and square blocks, and sectors that only one leg has. It is not Hermitian."""
    rows, columns = ROWS, COLUMNS
    if layout == "shuffled":
        rows, columns = rng.permutation(rows), rng.permutation(columns)
    left, right = (npc.LegCharge.from_qflat(U1, leg).bunch()[1] for leg in (rows, columns))

    def entries(shape):
        return 4 * gaussian(rng, shape, dtype)

    legs = [left, (left if square else right).conj()]
    a = npc.Array.from_func(entries, legs, dtype, [0 if square else 1], labels=["a", "b"])
    if layout == "missing":
        a._data, a._qdata = a._data[1:], a._qdata[1:].copy()
    if layout == "transposed":
        a._data = [np.asfortranarray(block) for block in a._data]
    return a


def both(name, a, **options):
    """The function's results without Ketla and with it."""
    before = a.to_ndarray()
    expected = getattr(npc, name)(a, **options)
    with ketla.tenpy.enable():
        found = getattr(npc, name)(a, **options)
    np.testing.assert_array_equal(a.to_ndarray(), before)
    return expected, found


def assert_close(found, expected, dtype):
    found, expected = (x.to_ndarray() if isinstance(x, npc.Array) else x for x in (found, expected))
    tolerance = 1000 * np.finfo(dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_same_form(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if isinstance(expected, npc.Array):
        assert found.get_leg_labels() == expected.get_leg_labels()
        np.testing.assert_array_equal(found.qtotal, expected.qtotal)
        np.testing.assert_array_equal(found._qdata, expected._qdata)
        assert [(b.shape, b.dtype) for b in found._data] == [
            (b.shape, b.dtype) for b in expected._data
        ]
        for leg, other in zip(found.legs, expected.legs, strict=True):
            assert leg.qconj == other.qconj
            leg.test_equal(other)


def moduli(a):
    return np.abs(a.to_ndarray())


def gram(a):
    return a.to_ndarray().conj().T @ a.to_ndarray()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cutoff": 6.0},
        {"qtotal_LR": [[3], None], "inner_labels": ["l", "r"], "inner_qconj": -1},
    ],
)
def test_svd_is_one_batch_and_agrees(rng, dtype, layout, options, calls):
    expected, found = both("svd", matrix(rng, dtype, layout), **options)
    assert calls == ["ragged_svd"]
    for ours, theirs in zip(found, expected, strict=True):
        assert_same_form(ours, theirs)
    assert_close(found[1], expected[1], dtype)
    products = (npc.tensordot(u.scale_axis(s), vh, 1) for u, s, vh in (found, expected))
    assert_close(*products, dtype)
    assert_close(gram(found[0]), np.eye(len(found[1])), dtype)


@pytest.mark.parametrize("cutoff", [None, 6.0])
def test_singular_values_alone(rng, dtype, cutoff, calls):
    expected, found = both("svd", matrix(rng, dtype), compute_uv=False, cutoff=cutoff)
    assert calls == ["ragged_svd"]
    assert_same_form(found, expected)
    assert_close(found, expected, dtype)


def test_svd_with_full_matrices(rng, dtype, calls):
    a = matrix(rng, dtype)
    expected, (u, s, vh) = both("svd", a, full_matrices=True)
    assert calls == ["svd"] * a.stored_blocks
    for ours, theirs in zip((u, s, vh), expected, strict=True):
        assert_same_form(ours, theirs)
    assert_close(s, expected[1], dtype)
    assert_close(gram(u), gram(expected[0]), dtype)
    middle = u.to_ndarray().conj().T @ a.to_ndarray() @ vh.to_ndarray().conj().T
    assert_close(np.sort(np.abs(middle), axis=None)[-len(s) :], np.sort(s), dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("mode", ["reduced", "complete"])
@pytest.mark.parametrize("name", ["qr", "lq"])
@pytest.mark.parametrize("unique", [False, True])
def test_qr_and_lq_agree(rng, dtype, layout, mode, name, unique, calls):
    if not hasattr(npc, name):
        pytest.skip(f"this TeNPy has no {name}")
    a = matrix(rng, dtype, layout)
    options = {"qtotal_Q": [2], "inner_qconj": -1, "inner_labels": ["l", "r"]} if unique else {}
    options["pos_diag_R" if name == "qr" else "pos_diag_L"] = unique
    expected, found = both(name, a, mode=mode, **options)
    blocks = a.as_completely_blocked()[1].stored_blocks
    assert calls == (["ragged_qr"] if mode == "reduced" else ["qr"] * blocks)
    for ours, theirs in zip(found, expected, strict=True):
        assert_same_form(ours, theirs)
    assert_close(npc.tensordot(*found, 1), a, dtype)
    ours, theirs = (factors[name == "qr"] for factors in (found, expected))
    assert_close(*((ours, theirs) if unique else map(moduli, (ours, theirs))), dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("options", [{}, {"UPLO": "U", "sort": ">"}, {"sort": "m<"}])
def test_eigh_is_one_batch_and_agrees(rng, dtype, layout, options, calls):
    a = matrix(rng, dtype, layout, square=True)
    expected, found = both("eigh", a, **options)
    assert calls == ["ragged_eigh"]
    for ours, theirs in zip(found, expected, strict=True):
        assert_same_form(ours, theirs)
    assert_close(found[0], expected[0], dtype)
    # TeNPy labels single precision vectors as double, and misreads them when it undoes a blocking.
    if layout != "shuffled" or dtype == found[1].dtype:
        dense = [(w, v.to_ndarray()) for w, v in (found, expected)]
        assert_close(*(v * w @ v.conj().T for w, v in dense), dtype)

    calls.clear()
    expected, found = both("eigvalsh", a, **options)
    assert calls == ["ragged_eigh"]
    assert_same_form(found, expected)
    assert_close(found, expected, dtype)


def test_an_array_without_blocks(rng):
    a = matrix(rng, square=True).zeros_like()
    for name, options in (("eigh", {}), ("qr", {"mode": "complete"})):
        expected, found = both(name, a, **options)
        for ours, theirs in zip(found, expected, strict=True):
            assert_same_form(ours, theirs)


@pytest.mark.parametrize("name", ["svd", "qr"])
def test_an_empty_block(name, calls):
    rows, columns = (npc.LegCharge(U1, ends, [[0], [1]]) for ends in ([0, 0, 3], [0, 2, 4]))
    a = npc.Array.from_func(np.ones, [rows, columns.conj()])
    assert [block.shape for block in a._data] == [(0, 2), (3, 2)]
    expected, found = both(name, a)
    assert calls == [f"ragged_{name}"]
    for ours, theirs in zip(found, expected, strict=True):
        assert_same_form(ours, theirs)


@pytest.mark.parametrize(
    ("name", "dtype", "options"),
    [
        ("qr", "float64", {"cutoff": 3.0}),
        ("eig", "float64", {}),
        ("svd", "int64", {}),
        ("qr", "int64", {}),
        ("eigh", "int64", {}),
    ],
)
def test_what_ketla_lacks_goes_to_tenpy(rng, name, dtype, options, calls):
    expected, found = both(name, matrix(rng, dtype, square=True), **options)
    assert not calls
    for ours, theirs in zip(found, expected, strict=True):
        assert_same_form(ours, theirs)
        assert_close(ours, theirs, "float64")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_entries_that_are_not_finite_meet_tenpys_own_handling(rng, value):
    a = matrix(rng)
    a._data[1][0, 0] = value
    expected, found = both("qr", a)
    np.testing.assert_array_equal(found[1].to_ndarray(), expected[1].to_ndarray())
    with pytest.raises(ValueError) as theirs:
        npc.svd(a)
    with ketla.tenpy.enable(), pytest.raises(ValueError) as ours:
        npc.svd(a)
    assert repr(ours.value) == repr(theirs.value)


def test_tenpy_takes_over_without_convergence(rng, monkeypatch):
    failing = mock.Mock(side_effect=ketla.ConvergenceError)
    monkeypatch.setattr(_core, "ragged_svd", failing)
    expected, found = both("svd", matrix(rng))
    failing.assert_called_once()
    np.testing.assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda a: npc.svd(a.zeros_like()), RuntimeError),
        (lambda a: npc.svd(a, cutoff=1e9), RuntimeError),
        (lambda a: npc.svd(a, full_matrices=True, cutoff=0.1), ValueError),
        (lambda a: npc.qr(a.add_trivial_leg()), ValueError),
        (lambda a: npc.qr(a, mode="other"), ValueError),
        (lambda a: npc.eigh(a), ValueError),
    ],
)
def test_wrong_calls_raise_as_before(rng, call, error):
    a = matrix(rng)
    with pytest.raises(error) as theirs:
        call(a)
    with ketla.tenpy.enable(), pytest.raises(error) as ours:
        call(a)
    assert repr(ours.value) == repr(theirs.value)


def test_threads_get_their_own_results(rng, calls):
    arrays = [matrix(rng) for _ in range(16)]
    with ketla.tenpy.enable(), ThreadPoolExecutor(4) as pool:
        results = list(pool.map(npc.qr, arrays))
    assert calls == ["ragged_qr"] * len(arrays)
    for a, factors in zip(arrays, results, strict=True):
        assert_close(npc.tensordot(*factors, 1), a, "float64")


class Unserved(tenpy.TwoSiteDMRGEngine):
    def diag(self, theta):
        return super().diag(theta)


def ground_energy():
    sites = 10
    model = tenpy.XXZChain({"L": sites, "Jxx": 1.0, "Jz": 1.0, "hz": 0.0, "bc_MPS": "finite"})
    state = tenpy.MPS.from_lat_product_state(model.lat, [["up"], ["down"]])
    options = {
        "trunc_params": {"chi_max": 16, "svd_min": 1e-10},
        "mixer": True,
        "mixer_params": {"disable_after": 2},
        "min_sweeps": 4,
        "max_sweeps": 4,
    }
    energy, _ = Unserved(state, model, options).run()
    state.canonical_form()
    return energy


def test_a_dmrg_that_ketla_does_not_serve_finds_the_same_energy(calls):
    ketla.tenpy.enable()
    energy = ground_energy()
    assert {"ragged_svd", "ragged_qr", "ragged_eigh"} <= set(calls)
    ketla.tenpy.disable()
    calls.clear()
    assert energy == pytest.approx(ground_energy(), abs=1e-10)
    assert not calls


def test_undoing_restores_the_same_objects():
    def names():
        return [dict(vars(module)) for module in (tenpy, tenpy.linalg, npc)]

    before = names()
    ketla.tenpy.disable()
    assert names() == before
    ketla.tenpy.enable()
    enabled = names()
    assert enabled != before
    assert tenpy.qr is tenpy.linalg.qr is npc.qr
    with ketla.tenpy.enable():
        assert names() == enabled
    assert names() == enabled
    ketla.tenpy.disable()
    assert names() == before
    with pytest.raises(ZeroDivisionError), ketla.tenpy.enable():
        raise ZeroDivisionError
    assert names() == before


@pytest.mark.parametrize("name", ["qr", "_svd_worker", "_eig_worker", "_eigvals_worker"])
def test_a_release_with_other_private_parts_is_refused_by_name(monkeypatch, name):
    monkeypatch.setattr(tenpy, "__version__", "9.8.7")
    monkeypatch.setattr(npc, name, lambda *arguments: None)
    before = dict(vars(npc))
    with pytest.raises(ImportError, match="cannot serve tenpy 9.8.7"):
        ketla.tenpy.enable()
    assert vars(npc) == before


def test_importing_ketla_imports_no_host():
    program = "import sys, ketla; ketla.tenpy.disable(); ketla.quimb.disable(); print(*sys.modules)"
    modules = run_program(program).split()
    assert not {"tenpy", "quimb", "autoray", "numba"} & set(modules)
