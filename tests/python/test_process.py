"""Backends, threads, signals, fork and exit."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from samples import finish_program, gaussian, run_program, start_program

import ketla
from ketla import _backends


@pytest.mark.parametrize("dlpack_type", [2, 3, 13], ids=["device", "pinned", "managed"])
def test_each_memory_of_a_cuda_device_finds_its_backend(monkeypatch, dlpack_type):
    # JAX reports pinned memory for a GPU's array whose memory kind is "pinned_host".
    stand_in = SimpleNamespace(dlpack_device_type=2)
    monkeypatch.setattr(_backends, "take_context", lambda spec: (stand_in, []))
    assert _backends.spec_of_device(dlpack_type, 1) == "cuda:1"


def test_a_block_overrides_the_variable_for_its_own_thread(monkeypatch):
    outer = ketla.info()
    with ketla.backend(" CPU ", threads=1) as chosen, ThreadPoolExecutor(1) as pool:
        assert chosen == ketla.info() and (chosen.name, chosen.threads) == ("cpu", 1)
        if not getattr(sys.flags, "thread_inherit_context", False):
            assert pool.submit(ketla.info).result() == outer
        monkeypatch.setenv("KETLA_BACKEND", "nothing")
        assert ketla.svdvals([[2]]) == 2
    with pytest.raises(ketla.BackendError, match="nothing"):
        ketla.svdvals([[2]])


@pytest.mark.parametrize(
    ("spec", "error"), [("nothing", ketla.BackendError), ("a b", ValueError), ("cpu\0", ValueError)]
)
def test_a_bad_backend_is_refused_on_entering(spec, error):
    before = ketla.info()
    with pytest.raises(error), ketla.backend(spec):
        pytest.fail("entered")
    assert ketla.info() == before


def test_threads_get_the_serial_results(rng):
    def work(a):
        ketla.trim() if len(a) % 7 == 0 else None
        return ketla.svd(a).U, ketla.ragged_svd_truncated([a, a[:3]], max_rank=4).S[0]

    matrices = [gaussian(rng, (n, 20)) for n in range(10, 42)]
    with ThreadPoolExecutor(8) as pool:
        for a, results in zip(matrices, list(pool.map(work, matrices)), strict=True):
            assert all(map(np.array_equal, results, work(a)))


def test_another_thread_runs_during_a_call(rng):
    """With so long an interval, the GIL changes hands only where it is released."""
    a, inside, seen = gaussian(rng, (150, 150)), [False], []
    ketla.svd(a)
    go = threading.Event()
    watcher = threading.Thread(target=lambda: seen.append(go.wait() and inside[0]))
    watcher.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        inside[0] = True
        for _ in range(1000):
            if not seen:
                ketla.svd(a)
        inside[0] = False
    finally:
        sys.setswitchinterval(interval)
    watcher.join()
    assert seen == [True]


# Each of these would take an hour or more. The signal comes once the call has used the processor for a while.
ENDLESS = """
    import signal, sys, threading, time
    import numpy as np, scipy.sparse, ketla
    h = scipy.sparse.diags_array(np.linspace(0, 1, 1000))
    x = np.ones(1000)
    stack = np.broadcast_to(np.random.default_rng(1).random((200, 200)), (10**5, 200, 200))
    calls = {
        "solver": lambda: ketla.expm_multiply(h, x, 1e12j, max_steps=10**15),
        "function": lambda: ketla.expm_multiply(h.dot, x, 1e12j, max_steps=10**15),
        "stack": lambda: ketla.eigvals(stack),
    }
    def announce():
        start = time.process_time()
        while time.process_time() < start + 0.3:
            time.sleep(0.01)
        print("working", flush=True)
    ketla.info()
    signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def interrupt(source, *arguments):
    process = start_program(ENDLESS + source, *arguments)
    assert process.stdout.readline() == "working\n"
    process.send_signal(signal.SIGINT)
    return process


@pytest.mark.parametrize("call", ["solver", "function", "stack"])
def test_ctrl_c_stops_long_work_and_leaves_ketla_usable(call):
    source = """
    threading.Thread(target=announce).start()
    try:
        calls[sys.argv[1]]()
    except KeyboardInterrupt:
        print(ketla.svdvals([[3, 4]]))
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join()
    """
    assert finish_program(interrupt(source, call)) == "[5.]\n"


def test_ctrl_c_is_heard_inside_lapack_and_while_the_next_call_waits_for_it():
    source = """
    def press(seconds):
        threading.Timer(seconds, signal.raise_signal, [signal.SIGINT]).start()
    a = np.random.default_rng(1).random((4000, 4000))
    press(0.5)
    try:
        ketla.eig(a)
    except KeyboardInterrupt:
        (first,) = (thread for thread in threading.enumerate() if thread.name == "ketla")
        press(0.3)
    try:
        while True:
            ketla.svd(a[:300, :300])
    except KeyboardInterrupt:
        print(first.is_alive())
        raise
    """
    process = start_program(ENDLESS + source, env={**os.environ, "KETLA_BACKEND": "cpu"})
    assert finish_program(process, -signal.SIGINT) == "True\n"


def test_ctrl_c_ends_a_script_in_the_usual_way():
    source = """
    threading.Thread(target=announce).start()
    calls["stack"]()
    """
    assert finish_program(interrupt(source), -signal.SIGINT) == ""


def test_python_exits_cleanly_while_daemon_threads_are_in_calls():
    source = """
    def small_calls():
        while True:
            ketla.svd(stack[0, :30, :30])
    for call in [small_calls, *calls.values()]:
        threading.Thread(target=call, daemon=True).start()
    announce()
    """
    assert run_program(ENDLESS + source) == "working\n"


def test_long_work_does_not_run_beside_an_idle_team():
    source = """
    import os, numpy as np, ketla
    a = np.random.default_rng(1).random((1000, 1000))
    ketla.info()  # an OpenBLAS on threads of its own starts them as it loads
    before = set(os.listdir("/proc/self/task"))
    first = ketla.svdvals(a[:300, :300])
    team = set(os.listdir("/proc/self/task")) - before
    ketla.svd(a)
    left = team & set(os.listdir("/proc/self/task"))
    print(len(team), len(left), np.array_equal(first, ketla.svdvals(a[:300, :300])))
    """
    environment = {**os.environ, "KETLA_BACKEND": "cpu", "OMP_NUM_THREADS": "2"}
    assert run_program(source, env=environment) == "1 0 True\n"


def test_a_forked_child_computes_on_the_cpu():
    source = """
    import os, numpy as np, ketla
    a = np.random.default_rng(1).random((1000, 1000))
    expected = ketla.svdvals(a)
    ketla.svdvals(a[:300, :300])
    if os.fork() == 0:
        with ketla.backend("cpu", threads=2):
            assert np.allclose(ketla.svdvals(a), expected)
        raise SystemExit(not np.allclose(ketla.svdvals(a), expected))
    print(os.wait()[1])
    """
    assert run_program(source, env={**os.environ, "KETLA_BACKEND": "cpu"}) == "0\n"


def test_long_work_finishes_in_a_child_that_lost_another_librarys_team():
    source = """
    import ctypes, os, signal, numpy as np
    region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
    ctypes.CDLL("libgomp.so.1").GOMP_parallel(region, None, 2, 0)
    if os.fork() == 0:
        signal.alarm(60)
        import ketla
        print(ketla.svd(2 * np.eye(1000)).S[0])
    else:
        print(os.wait()[1])
    """
    environment = {**os.environ, "KETLA_BACKEND": "cpu", "OMP_NUM_THREADS": "2"}
    assert run_program(source, env=environment) == "2.0\n0\n"


def test_a_forked_child_takes_one_thread_though_ketla_has_not_run():
    source = """
    import os, ketla
    if os.fork() == 0:
        print(ketla.info().threads)
    else:
        os.wait()
    """
    environment = {**os.environ, "KETLA_BACKEND": "cpu", "OMP_NUM_THREADS": "2"}
    assert run_program(source, env=environment) == "1\n"
