"""TeNPy's two-site sweeps with approximate truncations, against TeNPy's own."""

import logging

import numpy as np
import pytest

import ketla
from ketla import BlockTensor

tenpy = pytest.importorskip("tenpy")

from tenpy.algorithms import dmrg, tdvp
from tenpy_runs import SYSTEMS, run_dmrg, run_evolution, serving_all_sizes, spins

__all__ = ["serving_all_sizes"]

pytestmark = pytest.mark.filterwarnings("ignore:unused option")

CUT = {"chi_max": 16, "svd_min": 1e-12}
WARM = CUT | {"ketla_approximate_steps": 1}


def weight_in_start(theta, rows, start, side):
    order = [*rows, *(axis for axis in range(4) if axis not in rows)]
    dense, vectors = theta.to_dense().transpose(order), start.to_dense()
    a = dense.reshape(dense.shape[0] * dense.shape[1], -1)
    if side == "right":
        a, vectors = a.T, np.moveaxis(vectors, 0, -1)
    basis = np.linalg.qr(vectors.reshape(len(a), -1)).Q
    return (np.linalg.norm(basis.conj().T @ a) / np.linalg.norm(a)) ** 2


def check_starts(starts):
    """The last ones in each direction hold nearly all of theta."""
    for side in ("left", "right"):
        weights = [weight_in_start(*start) for start in starts if start[-1] == side]
        assert len(weights) >= 2 and min(weights[-2:]) > 0.98


@pytest.fixture
def starts(serving_all_sizes, monkeypatch, caplog):
    """Lists theta, its rows, the start and its side for each truncation that was approximate."""
    found, truncated = [], BlockTensor.svd_truncated

    def watched(*arguments, **named):
        result = truncated(*arguments, **named)
        if result.report.algorithm == "randomized":
            found.append((*arguments, named["start"], named["start_side"]))
        return result

    monkeypatch.setattr(BlockTensor, "svd_truncated", watched)
    # With more charges than a parity, the blocks would be so small that the exact method ran.
    monkeypatch.setitem(SYSTEMS, "spin 1", lambda: spins(S=1.0, Jx=0.9, conserve="parity"))
    monkeypatch.setitem(
        SYSTEMS, "infinite", lambda: spins(2, S=1.0, conserve="parity", bc_MPS="infinite")
    )
    with caplog.at_level(logging.WARNING, "ketla.tenpy"):
        yield found
    assert not [record for record in caplog.get_records("call") if record.name == "ketla.tenpy"]


@pytest.mark.parametrize("name", ["spin 1", "infinite"])
def test_dmrg_reaches_the_same_energy(starts, name):
    sweeps = 3 if name == "spin 1" else 10
    options = {"min_sweeps": sweeps, "max_sweeps": sweeps, "update_env": 0}
    own = run_dmrg(name, trunc_params=dict(CUT), **options)
    with ketla.tenpy.enable():
        ours = run_dmrg(name, trunc_params=dict(WARM), **options)
    check_starts(starts)
    assert ours.psi.chi == own.psi.chi
    lost = own.sweep_stats["max_trunc_err"][-1]
    assert ours.sweep_stats["max_trunc_err"][-1] == pytest.approx(lost, rel=0.1)
    assert ours.sweep_stats["E"][-1] == pytest.approx(own.sweep_stats["E"][-1], abs=lost)


def test_tdvp_errs_no_more_than_its_cuts_do(starts):
    own = run_evolution("spin 1", tdvp.TwoSiteTDVPEngine, trunc_params=dict(CUT), N_steps=4)
    with ketla.tenpy.enable():
        ours = run_evolution("spin 1", tdvp.TwoSiteTDVPEngine, trunc_params=dict(WARM), N_steps=4)
    check_starts(starts)
    assert ours.trunc_err.eps == pytest.approx(own.trunc_err.eps, rel=0.1)
    assert 1 - abs(own.psi.overlap(ours.psi)) / own.psi.norm / ours.psi.norm < own.trunc_err.eps


@pytest.mark.parametrize(
    "options",
    [{"trunc_params": CUT}, {"kind": dmrg.SingleSiteDMRGEngine}, {"mixer": "SubspaceExpansion"}],
)
def test_other_truncations_stay_exact(starts, options):
    options = {"trunc_params": WARM} | options
    with ketla.tenpy.enable():
        run_dmrg("spin 1", **options | {"trunc_params": dict(options["trunc_params"])})
    assert starts == []
