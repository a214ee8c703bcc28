"""quimb's DMRG with Ketla against quimb alone, and against exact diagonalisation."""

import copy
import inspect
import pickle
from unittest import mock

import numpy as np
import pytest
from quimb_host import qtn, watch

import ketla
from ketla import _core

SITES = 6


def chain_of(*terms, spin=1 / 2, sites=SITES):
    builder = qtn.SpinHam1D(S=spin)
    for term in terms:
        builder += term
    return builder.build_mpo(sites)


def cylinder():
    """Returns a Heisenberg cylinder 2 long and 3 round, in a field that lifts its degeneracy."""
    edges = [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5), (0, 3), (1, 4), (2, 5)]
    spins = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]]) / 2

    def on(site, spin):
        return np.kron(np.kron(np.eye(2**site), spin), np.eye(2 ** (SITES - site - 1)))

    h = sum((1 + i / 7) * on(i, spin) @ on(j, spin) for i, j in edges for spin in spins)
    return qtn.MatrixProductOperator.from_dense((h + 0.3 * on(0, spins[0])).real, dims=2)


def bosons():
    lower, number = np.diag(np.sqrt([1.0, 2]), 1), np.diag([0.0, 1, 2])
    hops = (-1.0, lower.T, lower), (-1.0, lower, lower.T)
    return chain_of(*hops, (1.5, number @ number - 1.7 * number), spin=1, sites=5)


def fermions():
    """Returns spinless fermions with a complex hopping, after the Jordan-Wigner transformation."""
    hops = (np.exp(0.4j), "+", "-"), (np.exp(-0.4j), "-", "+")
    return chain_of(*hops, (0.7, "Z", "Z"), (0.1, "Z"))


MODELS = {
    "heisenberg": lambda: qtn.MPO_ham_heis(SITES, j=(1, 0.9, 0.6), bz=0.1),
    "spin-1": lambda: qtn.MPO_ham_heis(5, S=1, bz=0.2),
    "complex": lambda: chain_of((1.0, "X", "Y"), (-0.6, "Y", "Z"), (0.4, "Y"), (0.7, "X")),
    "cylinder": cylinder,
    "bosons": bosons,
    "fermions": fermions,
}


@pytest.fixture(autouse=True)
def plans(monkeypatch, request, caplog):
    """An entry for each plan that is made. Only a test that reads the log may have a line in it, so
    that no other passes by running quimb's own sweep."""
    caplog.set_level("INFO", "ketla.quimb")
    monkeypatch.setattr("ketla.quimb._dmrg._LEAST_ORDER_ON_DEVICE", 0)
    yield watch(monkeypatch, ["block_plan"])
    ketla.quimb.disable()
    if "caplog" not in inspect.signature(request.function).parameters:
        assert [record.getMessage() for record in caplog.get_records("call")] == []


def start_for(ham, bond=4, dtype=None):
    return qtn.MPS_rand_state(ham.L, bond, ham.phys_dim(), dtype=dtype or ham.dtype, seed=7)


def engine_for(ham, bond=27, kind=qtn.DMRG2, start=None, which="SA", cutoff=1e-20, **options):
    start = start_for(ham) if start is None else start
    engine = kind(ham, which=which, bond_dims=bond, cutoffs=cutoff, p0=start)
    engine.opts |= {"local_eig_tol": 1e-11, **options}
    return engine


def observed(state):
    """Returns the entropy of each bond, and the occupation of each site's first state."""
    vector = np.asarray(state.to_dense()).reshape([state.phys_dim()] * state.L)
    found = []
    for site in range(state.L):
        squares = np.linalg.svdvals(vector.reshape(state.phys_dim() ** site, -1)) ** 2
        found += [-squares @ np.log(squares + 1e-300), np.sum(abs(vector.take(0, site)) ** 2)]
    return found


def both(make, run):
    """Returns two like engines after the run, the second of them with Ketla."""
    theirs, ours = make(), make()
    run(theirs)
    with ketla.quimb.enable():
        run(ours)
    return theirs, ours


def check_whole(engine, tolerance=1e-10):
    """The ket and the bra are NumPy's and conjugate, and quimb finds the last energy in them."""
    for ket, bra in zip(engine._k, engine._b, strict=True):
        assert type(ket.data) is type(bra.data) is np.ndarray and ket.data.flags.writeable
        assert np.array_equal(ket.data.conj(), bra.data)
    assert engine.TN_energy ^ all == pytest.approx(engine.total_energies[-1][-1], abs=tolerance)


@pytest.mark.parametrize("kind", [qtn.DMRG1, qtn.DMRG2])
@pytest.mark.parametrize("model", MODELS)
def test_the_ground_state_is_quimbs_and_the_exact_one(model, kind, plans):
    ham = MODELS[model]()
    theirs, ours = both(
        lambda: engine_for(ham, 9, kind),
        lambda engine: engine.solve(tol=0, max_sweeps=4, sweep_sequence="RLL"),
    )
    assert plans
    check_whole(ours)
    exact = np.linalg.eigvalsh(ham.to_dense())[0]
    assert ours.energy == pytest.approx(exact, abs=1e-9) == theirs.energy
    assert type(ours.energy) is type(theirs.energy)
    assert observed(ours.state) == pytest.approx(observed(theirs.state), abs=1e-5)


@pytest.mark.parametrize("direction", "RL")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_bond": 3},
        {"max_bond": 3, "renorm": 2},
        {"max_bond": 3, "cutoff": 0.0, "method": "svd:eig"},
        {"cutoff": 2e-2, "cutoff_mode": "sum1", "renorm": True},
        *(
            {"cutoff": 2e-2, "cutoff_mode": mode}
            for mode in ["abs", "rel", "sum2", "rsum2", "rsum1"]
        ),
    ],
    ids=str,
)
def test_a_truncated_sweep_follows_quimbs_step_by_step(direction, options):
    ham = MODELS["complex"]()
    theirs, ours = both(lambda: engine_for(ham), lambda engine: engine.sweep(direction, **options))
    check_whole(ours)
    assert [tensor.shape for tensor in ours.state] == [tensor.shape for tensor in theirs.state]
    assert ours.local_energies[0] == pytest.approx(theirs.local_energies[0], abs=1e-8)
    assert ours.total_energies[0] == pytest.approx(theirs.total_energies[0], abs=1e-8)
    assert ours.state.count_canonized() == theirs.state.count_canonized()
    assert observed(ours.state) == pytest.approx(observed(theirs.state), abs=1e-7)


def test_a_one_site_sweep_follows_quimbs_in_any_order_of_the_indices():
    ham = MODELS["complex"]()
    start = start_for(ham, 3)
    start.permute_arrays("prl")
    ham.permute_arrays("dlur")
    theirs, ours = both(
        lambda: engine_for(ham, 3, qtn.DMRG1, start),
        lambda engine: (engine.sweep_left(), engine.sweep_right(canonize=False)),
    )
    check_whole(ours)
    assert [tensor.shape for tensor in ours.state] == [tensor.shape for tensor in theirs.state]
    assert np.array(ours.total_energies) == pytest.approx(np.array(theirs.total_energies), abs=1e-8)


@pytest.mark.parametrize(
    ("state_type", "ham_type"),
    [("float32",) * 2, ("complex64",) * 2, ("complex128", "float64"), ("float32", "float64")],
)
def test_the_default_options_converge_in_every_type(state_type, ham_type):
    ham = qtn.MPO_ham_heis(8)
    engine = qtn.DMRG2(ham.astype(ham_type), p0=start_for(ham, dtype=state_type))
    with ketla.quimb.enable():
        assert engine.solve(tol=1e-5)
    assert engine.state.dtype == np.result_type(state_type, ham_type)
    assert engine.energy == pytest.approx(np.linalg.eigvalsh(ham.to_dense())[0], abs=5e-5)


def test_sweeps_converge_far_below_the_local_tolerance():
    ham = qtn.MPO_ham_heis(10)
    engine = engine_for(ham, 32, local_eig_tol=1e-2)
    with ketla.quimb.enable():
        engine.solve(tol=0, max_sweeps=8, sweep_sequence="RL")
    assert engine.energy == pytest.approx(np.linalg.eigvalsh(ham.to_dense())[0], abs=1e-11)


@pytest.mark.parametrize("backend", [None, "scipy", "numpy"])
def test_a_start_that_is_an_excited_state_is_left(backend):
    ham = qtn.MPO_ham_heis(SITES)
    engine = engine_for(ham, start=qtn.MPS_computational_state("0" * SITES))
    engine.opts["local_eig_backend"] = backend
    with ketla.quimb.enable():
        engine.solve(tol=1e-9)
    assert engine.energy == pytest.approx(np.linalg.eigvalsh(ham.to_dense())[0], abs=1e-8)


def test_the_highest_state_is_found_with_a_progress_bar(caplog, capsys):
    ham = MODELS["fermions"]()
    engine = engine_for(ham, which="LA")
    with ketla.quimb.enable():
        engine.solve(tol=1e-10, verbosity=1)
    assert f"{SITES - 1}/{SITES - 1}" in capsys.readouterr().err
    check_whole(engine)
    assert engine.energy == pytest.approx(np.linalg.eigvalsh(ham.to_dense())[-1], abs=1e-8)


def test_what_a_plugin_changes_between_sweeps_is_used(plans):
    class Doubling(qtn.DMRG2):
        def _compute_post_sweep(self):
            check_whole(self)
            self.ham[2].modify(data=2 * self.ham[2].data)

    ham = MODELS["heisenberg"]()
    engine = engine_for(ham, kind=Doubling)
    with ketla.quimb.enable():
        engine.solve(tol=0, max_sweeps=4, sweep_sequence="RL")
    assert plans
    assert engine.energy == pytest.approx(8 * np.linalg.eigvalsh(ham.to_dense())[0], abs=1e-8)


@pytest.mark.parametrize("direction", "RL")
def test_the_engine_can_be_inspected_copied_and_carried_on_without_ketla(direction):
    engine = engine_for(MODELS["heisenberg"]())
    with ketla.quimb.enable():
        energy = engine.sweep(direction)
    saved = pickle.dumps(engine)
    assert b"ketla" not in saved
    for each in (engine, copy.deepcopy(engine), pickle.loads(saved)):
        assert each.ME_eff_ham.pos == (SITES - 2 if direction == "R" else 0)
        assert each.ME_eff_ham() ^ all == pytest.approx(energy) == each._eff_ham ^ all
        assert each.sweep("R") <= energy + 1e-9


@pytest.mark.parametrize("error", [KeyboardInterrupt, ketla.BackendError])
def test_an_interrupted_sweep_leaves_the_state_as_it_was(monkeypatch, error):
    engine = engine_for(MODELS["complex"]())
    with ketla.quimb.enable():
        engine.sweep("R", max_bond=2)
        before, split = engine.state.to_dense(), _core.block_svd
        failing = mock.Mock(wraps=split, side_effect=[mock.DEFAULT, mock.DEFAULT, error])
        monkeypatch.setattr(_core, "block_svd", failing)
        with pytest.raises(error):
            engine.sweep("R")
    check_whole(engine)
    assert np.array_equal(engine.state.to_dense(), before)


def test_an_interruption_does_not_leave_half_of_the_new_state(monkeypatch):
    ham, modify = MODELS["complex"](), qtn.Tensor.modify
    whole, engine = engine_for(ham), engine_for(ham)
    calls = iter(range(1000))

    def interrupted(tensor, **changes):
        if next(calls) == 5:
            raise KeyboardInterrupt
        modify(tensor, **changes)

    with ketla.quimb.enable():
        energy = whole.sweep("R")
        monkeypatch.setattr(qtn.Tensor, "modify", interrupted)
        with pytest.raises(KeyboardInterrupt):
            engine.sweep("R")
    assert engine.TN_energy ^ all == pytest.approx(energy)


class OwnSolver(qtn.DMRG2):
    def _eigs(self, A, B=None, v0=None):
        return super()._eigs(A, B, v0)


def cyclic():
    start = qtn.MPS_rand_state(8, 3, cyclic=True, seed=7)
    engine = qtn.DMRG2(qtn.MPO_ham_heis(8, cyclic=True), bond_dims=3, p0=start)
    engine.opts["periodic_segment_size"] = 1.0
    return engine


def heisenberg(sites=SITES, **options):
    return engine_for(qtn.MPO_ham_heis(sites), **options)


UNSERVED = {
    "cyclic": cyclic,
    "OwnSolver has a _eigs": lambda: heisenberg(kind=OwnSolver),
    "DMRGX": lambda: qtn.DMRGX(qtn.MPO_ham_mbl(4, 8, seed=1), qtn.MPS_neel_state(4), 4),
    "local_eig_backend is 'lobpcg'": lambda: heisenberg(local_eig_backend="lobpcg"),
    "split is 'qr'": lambda: heisenberg(bond_compress_method="qr"),
    "which is 'LM'": lambda: heisenberg(which="LM"),
    "too small": lambda: heisenberg(2),
}


@pytest.mark.parametrize("reason", UNSERVED)
def test_what_is_not_served_runs_quimbs_code_and_is_logged_once(reason, plans, caplog):
    engine = UNSERVED[reason]()
    with ketla.quimb.enable():
        engine.solve(tol=-1, max_sweeps=2)
    assert not plans and len(engine.total_energies) == 2
    assert len(caplog.messages) == 1 and reason in caplog.messages[0]


def test_a_device_takes_over_once_the_state_has_grown(monkeypatch, plans, caplog):
    monkeypatch.setattr("ketla.quimb._dmrg._LEAST_ORDER_ON_DEVICE", 2 * 4 * 2 + 1)
    ham, is_cpu = qtn.MPO_ham_heis(SITES), ketla.info().name == "cpu"
    engine = engine_for(ham, start=start_for(ham, 2))
    with ketla.quimb.enable():
        engine.sweep("R")
        assert bool(plans) == is_cpu
        engine.sweep("L")
    assert plans and [record.levelname for record in caplog.records] == ["INFO"] * (not is_cpu)


def test_quimb_repeats_a_sweep_that_has_run_out_of_memory(monkeypatch, caplog):
    monkeypatch.setattr(_core, "block_svd", mock.Mock(side_effect=MemoryError("it is full")))
    theirs, ours = both(heisenberg, lambda engine: engine.solve(tol=0, max_sweeps=2))
    assert len(caplog.messages) == 1 and "it is full" in caplog.messages[0]
    assert ours.energies == pytest.approx(theirs.energies)


def test_quimb_raises_its_own_error_when_the_restarts_run_out(caplog):
    engine = heisenberg(8, local_eig_maxiter=1, local_eig_tol=1e-14)
    with ketla.quimb.enable(), pytest.raises(RuntimeError, match="ARPACK"):
        engine.solve()
    assert len(caplog.messages) == 1


def test_a_release_with_other_steps_is_refused_by_name(monkeypatch):
    before = qtn.DMRG.sweep
    monkeypatch.setattr("quimb.__version__", "9.8.7")
    monkeypatch.delattr(qtn.DMRG, "_update_local_state_2site")
    with pytest.raises(ImportError, match="cannot serve quimb 9.8.7.*_update_local_state_2site"):
        ketla.quimb.enable()
    assert qtn.DMRG.sweep is before


@pytest.mark.parametrize("kind", [qtn.DMRG1, qtn.DMRG2])
def test_only_the_state_crosses_between_host_and_device(monkeypatch, kind):
    if ketla.info().name == "cpu":
        pytest.skip("the CPU backend has no memory of its own")

    def host_entries(name, arguments):
        return sum(a.size for a in arguments if isinstance(a, np.ndarray))

    ham = qtn.MPO_ham_heis(12)
    engine = engine_for(ham, 32, kind, start_for(ham, 32), local_eig_tol=1e-3)
    before = sum(tensor.size for tensor in engine.state)
    # An array reaches a block tensor, or is filled from one, only through these.
    names = ["block_over", "block_from_dense", "block_to_dense", "block_scale", "copy"]
    crossed = watch(monkeypatch, names, host_entries)
    with ketla.quimb.enable():
        engine.sweep("R", max_bond=32)
    states = before + sum(tensor.size for tensor in engine.state)
    # Beside the two states there are the Hamiltonian and some vectors of values, but all that is
    # less than one central environment.
    assert states <= sum(crossed) < states + 32 * 5 * 32
