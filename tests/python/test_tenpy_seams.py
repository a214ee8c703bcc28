"""What user code sees of a sweep that Ketla serves, what is not served, and what crosses over."""

import copy
import gc
import itertools
import logging
import pickle
import sys

import numpy as np
import pytest

import ketla

tenpy = pytest.importorskip("tenpy")

from tenpy.algorithms import dmrg, mps_common, tdvp, tebd
from tenpy.tools.cache import CacheFile
from tenpy_runs import dmrg_engine, run_dmrg, run_evolution, serving_all_sizes, start

from ketla import _core
from ketla.tenpy import _limits, _memory, _resident, _scope

__all__ = ["serving_all_sizes"]

pytestmark = pytest.mark.filterwarnings("ignore:unused option", "ignore:Maximum truncation")
on_a_device = pytest.mark.skipif(ketla.info().name == "cpu", reason="it needs a device's memory")


def energies(engine):
    return pytest.approx(engine.update_stats["E_total"], abs=1e-9)


def assert_ordinary(engine):
    psi, env = engine.psi, engine.env
    parts = [env.get_LP(site) for site in range(psi.L) if env.has_LP(site)]
    parts += [env.get_RP(site) for site in range(psi.L) if env.has_RP(site)]
    for array in (*psi._B, *parts):
        assert type(array) is tenpy.Array
        array.test_sanity()
    assert {type(values) for values in psi._S} <= {np.ndarray, tenpy.Array}


@pytest.fixture
def lines(caplog):
    caplog.set_level(logging.INFO, "ketla.tenpy")
    return lambda: [record.message for record in caplog.records if record.name == "ketla.tenpy"]


def test_a_checkpoint_finds_ordinary_arrays_and_may_change_them(serving_all_sizes):
    def run():
        engine, seen = dmrg_engine("fermions", mixer=True), []

        def checkpoint(engine):
            assert_ordinary(engine)
            seen.append(engine.env.full_contraction(2))
            engine.env.get_RP(3).iscale_prefactor(1.5)

        engine.checkpoint.connect(checkpoint)
        engine.run()
        return seen + engine.update_stats["E_total"]

    expected = run()
    with ketla.tenpy.enable():
        assert run() == pytest.approx(expected, abs=1e-6)
    assert serving_all_sizes["block_plan"]


@pytest.mark.parametrize("raised", [KeyboardInterrupt, ZeroDivisionError])
def test_a_sweep_that_is_cut_short_leaves_what_tenpys_does(serving_all_sizes, monkeypatch, raised):
    entropy = dmrg.entropy

    def run():
        engine = dmrg_engine("spins", combine=True)

        def interrupt(weights):
            if len(engine.update_stats["i0"]) == 15:
                raise raised
            return entropy(weights)

        monkeypatch.setattr(dmrg, "entropy", interrupt)
        with pytest.raises(raised):
            engine.run()
        assert_ordinary(engine)
        assert engine.combine
        monkeypatch.setattr(dmrg, "entropy", entropy)
        engine.sweep()
        return engine

    own = run()
    with ketla.tenpy.enable():
        assert run().update_stats["E_total"] == energies(own)
    assert serving_all_sizes["block_plan"]


def test_the_state_comes_back_whole_despite_ctrl_c(serving_all_sizes, monkeypatch):
    own, unpack, calls = dmrg_engine("spins"), _resident.unpack, itertools.count()
    own.sweep()

    def interrupt_once(*arguments):
        if not _scope.serving() and next(calls) == 2:
            raise KeyboardInterrupt
        return unpack(*arguments)

    monkeypatch.setattr(_resident, "unpack", interrupt_once)
    with ketla.tenpy.enable():
        engine = dmrg_engine("spins")
        with pytest.raises(KeyboardInterrupt):
            engine.sweep()
        assert_ordinary(engine)
    assert abs(own.psi.overlap(engine.psi)) == pytest.approx(1)


def test_a_sweep_runs_no_finalizer_that_could_swallow_ctrl_c(serving_all_sizes):
    called = set()
    with ketla.tenpy.enable():
        engine = dmrg_engine("spins")
        gc.collect()
        sys.setprofile(lambda frame, *_: called.add(frame.f_code.co_name))
        try:
            engine.sweep()
        finally:
            sys.setprofile(None)
    assert "planned" in called
    # These are the callbacks of the weak dictionaries and of WeakSet.
    assert not called & {"remove", "_remove"}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda a: pickle.loads(pickle.dumps(a))])
def test_an_environment_is_saved_as_ordinary_arrays(serving_all_sizes, duplicate):
    with ketla.tenpy.enable():
        engine = dmrg_engine("cylinder")
        engine.sweep()
        cache = engine.env.cache
        assert _resident.Resident in map(type, cache.values())
        assert {type(part) for part in duplicate(cache).values()} == {tenpy.Array}


def test_disabling_hands_the_environments_back(serving_all_sizes):
    own = dmrg_engine("cylinder")
    own.sweep(), own.sweep()
    with ketla.tenpy.enable():
        engine = dmrg_engine("cylinder")
        engine.sweep()
    assert {type(part) for part in engine.env.cache.values()} == {tenpy.Array}
    engine.sweep()
    assert engine.update_stats["E_total"] == energies(own)


def test_environments_may_be_cached_on_disk(serving_all_sizes, tmp_path):
    own = run_dmrg("spins")
    options = {"storage_class": "PickleStorage", "use_threading": True}
    with ketla.tenpy.enable(), CacheFile.open(**options, directory=tmp_path / "cache") as cache:
        model, psi, _ = start("spins")
        engine = dmrg.TwoSiteDMRGEngine(psi, model, dmrg_engine("spins").options, cache=cache)
        engine.run()
    assert engine.update_stats["E_total"] == energies(own)
    assert serving_all_sizes["block_plan"]


class OwnDiagonalization(dmrg.TwoSiteDMRGEngine):
    def diag(self, theta):
        assert type(theta) is tenpy.Array
        return super().diag(theta)


class OwnMixer(mps_common.DensityMatrixMixer):
    pass


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        (lambda: run_dmrg("spins", OwnDiagonalization), "OwnDiagonalization overrides diag"),
        (lambda: run_dmrg("spins", mixer=OwnMixer), "the mixer is not one of TeNPy's"),
        (lambda: run_dmrg("spins", diag_method="ED_block"), "diag_method is 'ED_block'"),
        (lambda: run_evolution("spins", tebd.QRBasedTEBDEngine), "overrides update_bond"),
    ],
)
def test_what_is_not_served_says_why_once(serving_all_sizes, lines, run, reason):
    with ketla.tenpy.enable():
        run()
    (line,) = lines()
    assert reason in line
    assert not serving_all_sizes


def test_a_subclass_that_looks_between_sweeps_is_served(serving_all_sizes, lines):
    class Looking(dmrg.TwoSiteDMRGEngine):
        def sweep(self, *arguments, **named):
            error = super().sweep(*arguments, **named)
            assert_ordinary(self)
            return error

    with ketla.tenpy.enable():
        run_dmrg("spins", Looking)
    assert serving_all_sizes["block_plan"]
    assert lines() == []


def test_ketla_takes_over_once_the_state_has_grown(serving_all_sizes, monkeypatch, lines):
    own = run_evolution("spins", tdvp.TwoSiteTDVPEngine)
    with ketla.tenpy.enable():
        for least in (11, 3):
            monkeypatch.setattr(_limits, "least_bond", lambda _, least=least: least)
            ours = run_evolution("spins", tdvp.TwoSiteTDVPEngine)
            assert bool(serving_all_sizes) == (least == 3)
            assert f"below {least} and so too small" in lines()[-1]
    assert len(lines()) == 2
    assert own.psi.overlap(ours.psi) == pytest.approx(1)


@pytest.mark.parametrize("name", ["fermions", "infinite parity"])
@pytest.mark.parametrize("kind", [dmrg.TwoSiteDMRGEngine, dmrg.SingleSiteDMRGEngine])
def test_ketla_takes_over_in_the_middle_of_a_sweep(serving_all_sizes, monkeypatch, name, kind):
    def first_sweep():
        options = {"mixer_params": {"amplitude": 0.01}, "combine": True, "start_env": 0}
        engine = dmrg_engine(name, kind, mixer=True, **options)
        engine.pre_run_initialize()
        engine.sweep()
        return engine

    monkeypatch.setattr(_limits, "least_bond", lambda _: 3)
    with ketla.tenpy.enable():
        engine = first_sweep()
        assert_ordinary(engine)
    assert serving_all_sizes["block_plan"]
    assert engine.combine
    assert engine.update_stats["E_total"] == energies(first_sweep())


@pytest.mark.parametrize("error", [ketla.ConvergenceError("no luck"), MemoryError("no luck")])
def test_tenpy_does_a_step_that_fails(serving_all_sizes, monkeypatch, lines, error):
    def fail(*arguments):
        raise error

    own = run_dmrg("fermions")
    monkeypatch.setattr(_core, "block_svd", fail)
    with ketla.tenpy.enable():
        assert run_dmrg("fermions").update_stats["E_total"] == energies(own)
    assert any("svd_theta, since no luck" in line for line in lines())


def test_tenpy_starts_again_after_a_lanczos_step_that_fails(serving_all_sizes, monkeypatch, lines):
    own, dot, calls = run_dmrg("spins"), _core.block_dot, itertools.count()

    def fail_now_and_then(*arguments):
        if next(calls) % 31 == 30:
            raise ValueError("no luck")
        return dot(*arguments)

    monkeypatch.setattr(_core, "block_dot", fail_now_and_then)
    with ketla.tenpy.enable():
        assert run_dmrg("spins").update_stats["E_total"] == energies(own)
    assert any("_build_krylov, since no luck" in line for line in lines())


def test_a_release_with_other_steps_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(tenpy, "__version__", "9.8.7")
    monkeypatch.setattr(mps_common.TwoSiteH, "matvec", lambda self, theta: theta)
    with pytest.raises(ImportError, match="cannot serve tenpy 9.8.7"):
        ketla.tenpy.enable()


@pytest.fixture
def copies(monkeypatch):
    """The shapes of the tensors that are copied to or from the device, with their direction."""
    moved, shapes = ketla.BlockTensor._moved, []

    def watched(tensor, target):
        if target is not tensor._library:
            shapes.append(("up" if target.spec else "down", tensor.shape))
        return moved(tensor, target)

    monkeypatch.setattr(ketla.BlockTensor, "_moved", watched)
    return shapes


@on_a_device
@pytest.mark.parametrize("mixer", [False, True])
def test_only_the_state_crosses_and_only_once(serving_all_sizes, copies, mixer):
    with ketla.tenpy.enable():
        engine = dmrg_engine("cylinder", mixer=mixer)
        engine.pre_run_initialize()
        engine.run_iteration()
        copies.clear()
        engine.run_iteration()
        # The two sites and the two environments at the ends are left out, and so are a mixer's matrices.
        ways = [way for way, shape in copies if len(shape) > 2 and min(shape) > 1]
    assert sorted(ways) == ["down"] * (engine.psi.L - 2) + ["up"] * (engine.psi.L - 2)


@on_a_device
def test_environments_that_do_not_fit_wait_on_the_host(serving_all_sizes, monkeypatch, copies):
    own = run_dmrg("cylinder")
    monkeypatch.setattr(_memory, "device_room", lambda: 8000)
    with ketla.tenpy.enable():
        assert run_dmrg("cylinder").update_stats["E_total"] == energies(own)
        ways = {way for way, shape in copies if len(shape) == 3 and shape[0] > 1 and shape[1] > 2}
    assert ways == {"up", "down"}
