"""Block tensors over other libraries' values, and their memory under threads, signals and exit."""

import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from block_samples import SPIN, WIDE, random_tensor
from kinds import kind_of
from samples import check_same, finish_program, run_program, start_program

import ketla
from ketla import BlockPlan, BlockTensor

OTHERS = ["torch-cpu", "jax-cpu", "torch-cuda", "cupy-cuda"]
LEGS = WIDE, SPIN, WIDE.conj(), SPIN.conj()


def results_of(a):
    """Returns tensors and arrays, from calls of every kind."""
    h = a + a.conj().transpose(2, 3, 0, 1)
    u, s, vh, _ = a.svd_truncated(max_rank=7)
    plan = BlockPlan("asbt,btm->asm", h, u, bound=[0])
    w, (ground,), _ = ketla.lanczos(plan, v0=u, steps=3)
    evolved = ketla.expm_multiply(plan.__call__, u, -0.1)
    products = plan(u), ketla.tensordot(u.scale(2, s), vh, 1), u.scale(1, np.ones(2, a.dtype))
    products += a.conj().scale(2, np.arange(9, dtype=a.dtype)), a.conj().twist(0), -a.conj()
    # JAX unpickles its arrays on its default device.
    made = BlockTensor.from_dense(a.legs, a.to_dense()), pickle.loads(pickle.dumps(a.conj())).to(a)
    products += u.mask(2, s > s.mean()), u.to(a)
    parts = a.conj().values, a.block(1, 1, 1, 1), a.to_blocks()[1][2], h.eigvalsh()
    return [h / h.norm(), s, w, ground, evolved, *products, *made, *parts, a.fuse(0, 1).flip(0)]


def test_jax_is_told_that_it_cannot_trace_the_values():
    kind_of("jax-cpu")
    import jax

    with pytest.raises(TypeError, match="JAX cannot trace Ketla"):
        jax.jit(lambda x: BlockTensor([SPIN, SPIN.conj()], x).norm())(np.ones(2))


@pytest.mark.parametrize("name", OTHERS)
@pytest.mark.parametrize("dtype", ["complex128", "float32"])
def test_other_libraries_lend_their_values_and_get_the_results(rng, name, dtype):
    kind, on_host = kind_of(name), random_tensor(rng, LEGS, dtype, [0]).to("cpu")
    values = kind.put(on_host.values)
    a = BlockTensor(LEGS, values)
    assert kind.address(a.values) == kind.address(values)
    for ours, expected in zip(results_of(a), results_of(on_host), strict=True):
        if isinstance(ours, BlockTensor):
            ours, expected = ours.values, expected.to("cpu").values
        assert type(ours) is type(values) and ours.device == values.device
        check_same(kind.get(ours), expected, 5000)
    assert type(pickle.loads(pickle.dumps(a)).values) is type(values)
    for there in on_host.to(values), on_host.to().to(values), on_host + 0 * a:
        assert type(there.values) is type(values)
        assert np.array_equal(there.to().values, on_host.values)
        assert np.array_equal(there.to("cpu").values, on_host.values)


@pytest.mark.parametrize("name", ["torch-cpu", "torch-cuda", "cupy-cuda"])
def test_a_write_to_the_borrowed_vector_is_seen(name):
    kind = kind_of(name)
    values = kind.put(np.array([3j, 0]))
    a = BlockTensor([SPIN, SPIN.conj()], values)
    values[1] = 4
    assert a.trace() == 4 + 3j and a.with_values(values.conj()).trace() == 4 - 3j


def test_a_result_on_the_host_is_lent_to_pytorch():
    with ketla.backend("cpu"):
        b = 2 * BlockTensor([SPIN, SPIN.conj()], kind_of("torch-cpu").put([1.0, 2.0]))
        values = b.values
        assert not values.untyped_storage().resizable()
        values[0] = 7
        assert b.trace() == 11
    del b
    ketla.trim()
    assert values.tolist() == [7, 4]


def test_a_tensor_goes_to_the_memory_of_another():
    own = BlockTensor.identity([SPIN])
    on_host = own.to("cpu")
    assert on_host.to(own).device == own.device and own.to(on_host).device == "cpu"
    for place in np.float32, np.dtype(float), 0:
        with pytest.raises(TypeError, match="a backend's spec, an array or a block tensor"):
            own.to(place)


@pytest.mark.parametrize("name", ["torch-cuda", "cupy-cuda"])
def test_calls_are_ordered_with_the_current_stream(name):
    kind, leg = kind_of(name), ketla.Leg(SPIN.symmetry, [0, 1], [1500, 1500])
    own = BlockTensor.identity([leg])
    cuda, values = kind.module.cuda, kind.put(own.values.copy())
    a = BlockTensor(own.legs, values)
    cuda.synchronize() if name == "torch-cuda" else cuda.Device().synchronize()
    with cuda.stream(cuda.Stream()) if name == "torch-cuda" else cuda.Stream(non_blocking=True):
        for step in range(1, 20):
            values *= 2
            assert float((a @ own @ a).values.sum()) == 3000 * 4.0**step


def test_threads_share_tensors_and_plans_and_free_one_anothers(rng):
    h = random_tensor(rng, LEGS, total=[0])
    starts = [random_tensor(rng, LEGS[:2], total=[1]) for _ in range(48)]
    plan = BlockPlan("asbt,bt", h, starts[0], bound=[0])

    def advanced(x):
        ketla.trim() if x.values[0] > 1 else None
        return plan(x) / 4 + ketla.tensordot(h, x, 2) / 8

    parallel = serial = starts
    with ThreadPoolExecutor(8) as pool:
        for _ in range(3):
            parallel, serial = list(pool.map(advanced, parallel)), list(map(advanced, serial))
    assert all(np.array_equal(a.values, b.values) for a, b in zip(parallel, serial, strict=True))


PROGRAM = """
    import gc, os, resource, signal, sys, threading, time, weakref
    import ketla
    from ketla import BlockPlan, BlockTensor, Leg, Symmetry
    leg = Leg(Symmetry("U1"), [0, 1], [30, 30])
    a = BlockTensor.random([leg, leg.conj()], dtype=complex)
    plan = BlockPlan("ab,bc", a + a.conj().transpose(), a, bound=[0])
"""


def test_memory_is_freed_without_the_collector():
    """Each tensor and plan holds the keeper until it is freed. In host memory, a leak of one result
    in each step would also add 200 MB."""
    source = """
    gc.disable()
    leg = Leg(Symmetry("U1"), [0], [1000])
    big = BlockTensor.random([leg, leg.conj()])
    one, peaks = BlockTensor.random([leg]), []
    for step in range(30):
        BlockPlan("ab,b", big.copy().to("cpu"), one, bound=[0])(one).conj().values
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
    keeper = weakref.ref(plan._keeper)
    del a, plan, big, one
    ketla.trim()
    print(peaks[-1] - peaks[4] < 100, keeper())
    """
    assert run_program(PROGRAM + source) == "True None\n"


def test_a_program_may_end_while_it_holds_tensors_and_threads_work_on_them():
    source = """
    def work(started):
        while True:
            ketla.lanczos(plan, v0=a, steps=3), ketla.lanczos(plan.__call__, v0=a, steps=3)
            started.set()
    for started in threading.Event(), threading.Event():
        threading.Thread(target=work, args=(started,), daemon=True).start()
        started.wait()
    cycle = [a.conj(), a.values, plan]
    cycle.append(cycle)
    print("done")
    """
    assert run_program(PROGRAM + source) == "done\n"


def test_ctrl_c_stops_a_solver_and_leaves_its_plan_usable():
    source = """
    expected = plan(a).norm()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Timer(0.3, print, ["working"], {"flush": True}).start()
        ketla.expm_multiply(plan, a, 1e12j, hermitian=True, max_steps=10**15)
    except KeyboardInterrupt:
        print(plan(a).norm() == expected)
    """
    process = start_program(PROGRAM + source)
    assert process.stdout.readline() == "working\n"
    process.send_signal(signal.SIGINT)
    assert finish_program(process) == "True\n"
