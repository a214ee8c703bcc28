"""TeNPy's DMRG, TDVP and TEBD with Ketla, against the same runs of TeNPy alone."""

import logging

import numpy as np
import pytest

import ketla

tenpy = pytest.importorskip("tenpy")

from tenpy.algorithms import dmrg, tdvp, tebd
from tenpy_runs import (
    SYSTEMS,
    run_dmrg,
    run_evolution,
    run_imaginary_tebd,
    run_one_site_tdvp,
    serving_all_sizes,
    start,
)

from ketla.tenpy import _resident, _scope

__all__ = ["serving_all_sizes"]

pytestmark = pytest.mark.filterwarnings("ignore:unused option", "ignore:Maximum truncation")

FINITE = [name for name in SYSTEMS if "infinite" not in name]
CHAINS = [name for name in SYSTEMS if name != "cylinder"]


def observe(name, engine):
    psi, stats = engine.psi, getattr(engine, "update_stats", None)
    assert {type(site) for site in psi._B} == {tenpy.Array}
    psi.test_sanity()
    for site in psi._B:
        site.test_sanity()
    seen = {
        "bonds": psi.chi,
        "entropies": psi.entanglement_entropy(),
        "values": psi.expectation_value(start(name)[2]),
        "norm": psi.norm,
        "totals": np.concatenate([site.qtotal for site in psi._B]),
    }
    if stats is None:
        return seen | {"error": engine.trunc_err.eps}
    seen |= {key: stats[key] for key in ("E_total", "age", "ov_change")}
    seen |= {key: engine.sweep_stats[key] for key in ("E", "S", "max_E_trunc", "norm_err")}
    return seen | {"errors": [error.eps for error in stats["err"]]}


@pytest.fixture
def compare(serving_all_sizes, caplog, monkeypatch):
    """Runs a function without and with Ketla, checks that all agrees, and returns both engines."""
    unpack = _resident.unpack

    def unpack_outside_sweeps(tensor, *arguments):
        assert tensor.entries == 1 or not _scope.serving()
        return unpack(tensor, *arguments)

    monkeypatch.setattr(_resident, "unpack", unpack_outside_sweeps)

    def both(name, run, tolerance=1e-8):
        own = run()
        with caplog.at_level(logging.INFO, "ketla.tenpy"), ketla.tenpy.enable():
            ours = run()
        assert [record.message for record in caplog.records if record.name == "ketla.tenpy"] == []
        assert serving_all_sizes["block_svd"] + serving_all_sizes["block_eigh"] > 0
        expected = observe(name, own)
        for key, found in observe(name, ours).items():
            np.testing.assert_allclose(found, expected[key], rtol=0, atol=tolerance, err_msg=key)
        if own.psi.finite:
            overlap = own.psi.overlap(ours.psi) / own.psi.norm**2
            assert (abs(overlap) if hasattr(own, "diag") else overlap) == pytest.approx(1, abs=1e-7)
        return own, ours

    return both


@pytest.mark.parametrize("name", SYSTEMS)
def test_two_site_dmrg(compare, name):
    compare(name, lambda: run_dmrg(name))


@pytest.mark.parametrize("name", ["spins", "plus h.c.", "fermions", "infinite parity"])
def test_one_site_dmrg_without_a_mixer(compare, name):
    kind = dmrg.SingleSiteDMRGEngine
    compare(name, lambda: run_dmrg(name, kind, run_dmrg(name).psi, mixer=False))


@pytest.mark.filterwarnings("ignore:Using DensityMatrixMixer")
@pytest.mark.parametrize("name", ["complex", "fermions", "infinite parity"])
@pytest.mark.parametrize("mixer", ["DensityMatrixMixer", "SubspaceExpansion"])
@pytest.mark.parametrize("kind", [dmrg.TwoSiteDMRGEngine, dmrg.SingleSiteDMRGEngine])
def test_the_mixers(compare, name, mixer, kind):
    options = {"mixer": mixer, "trunc_params": {"chi_max": 6, "svd_min": 1e-4}}

    def run():
        return run_dmrg(name, kind, **options, mixer_params={"amplitude": 0.01, "disable_after": 2})

    compare(name, run, 1e-6)


@pytest.mark.parametrize("name", ["spins", "plus h.c."])
def test_an_excited_state(compare, name):
    ground = run_dmrg(name).psi
    arrays = ground._B[:]
    _, ours = compare(name, lambda: run_dmrg(name, orthogonal_to=[ground]))
    assert abs(ground.overlap(ours.psi)) < 1e-2
    assert list(map(id, ground._B)) == list(map(id, arrays))


@pytest.mark.parametrize(
    "changes",
    [
        {"combine": True},
        {"combine": True, "mixer": True, "mixer_params": {"amplitude": 0.01, "disable_after": 1}},
        {"diag_method": "default", "max_N_for_ED": 100},
        {"chi_list": {0: 4, 1: 7}},
    ],
    ids=str,
)
def test_options_of_the_engine(compare, changes):
    own, ours = compare("spins", lambda: run_dmrg("spins", **changes), 1e-6)
    assert ours.combine == own.combine
    steps = [np.array(engine.update_stats["N_lanczos"]) for engine in (own, ours)]
    assert np.array_equal(steps[0] < 0, steps[1] < 0)


@pytest.mark.parametrize(
    "options",
    [
        {"N_min": 3, "N_max": 3},
        {"N_min": 4, "P_tol": 1e-2},
        {"P_tol": 1, "E_tol": 1e-4},
        {"P_tol": 1e-7, "min_gap": 30.0},
        {"cutoff": 0.7},
        {"P_tol": 1e-6, "E_shift": -5.0, "reortho": True},
        {"P_tol": 1e-6, "N_cache": 2},
        {"P_tol": 1e-6, "N_cache": 3, "reortho": True},
    ],
    ids=str,
)
def test_options_of_lanczos_give_the_same_steps(compare, options):
    def run():
        # The tolerances that DMRG adapts stay well above the rounding errors.
        adapting = {"E_tol_to_trunc": 0.1, "E_tol_min": 1e-9, "P_tol_min": 1e-9}
        return run_dmrg("cylinder", lanczos_params={"cutoff": 1e-7} | options, **adapting)

    own, ours = compare("cylinder", run)
    assert ours.update_stats["N_lanczos"] == own.update_stats["N_lanczos"]
    for name in ("P_tol", "E_tol"):
        assert ours.lanczos_params[name] == pytest.approx(own.lanczos_params[name], rel=1e-5)


@pytest.mark.parametrize("name", FINITE)
def test_two_site_tdvp(compare, name):
    compare(name, lambda: run_evolution(name, tdvp.TwoSiteTDVPEngine))


@pytest.mark.parametrize("name", ["spins", "no charges", "plus h.c.", "fermions"])
def test_one_site_tdvp(compare, name):
    compare(name, lambda: run_one_site_tdvp(name))


def test_tdvp_in_imaginary_time(compare):
    compare("spins", lambda: run_evolution("spins", tdvp.TwoSiteTDVPEngine, dt=-0.2j))


@pytest.mark.parametrize("name", CHAINS)
def test_tebd(compare, name):
    compare(name, lambda: run_evolution(name, tebd.TEBDEngine, N_steps=4))


@pytest.mark.parametrize("name", ["spins", "infinite parity"])
def test_tebd_in_imaginary_time(compare, name):
    compare(name, lambda: run_imaginary_tebd(name))
