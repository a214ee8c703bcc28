"""Ketla beside other libraries that bring a BLAS, OpenMP or CUDA of their own."""

import importlib.util

import pytest
from samples import run_program

# Each party prints a digest of its results, from a solve with pivots and an SVD's large workspace.
PROGRAM = """
    import hashlib, importlib, os, sys
    import numpy as np
    a = np.random.default_rng(1).standard_normal((300, 300))

    def results(name):
        linalg = importlib.import_module(name)
        if name != "torch.linalg":
            return [linalg.solve(a, a.T), *linalg.svd(a)]
        torch = sys.modules["torch"]
        found = [np.array(torch.get_num_threads())]
        for device in {"cpu", "cuda" if os.environ.get("KETLA_BACKEND") == "cuda" else "cpu"}:
            b = torch.tensor(a, device=device)
            found += [x.numpy(force=True) for x in (linalg.solve(b, b.T), *linalg.svd(b))]
        return found

    for name in sys.argv[1:]:
        digests = sorted(hashlib.sha256(x.tobytes()).digest() for x in results(name))
        print(name, hashlib.sha256(b"".join(digests)).hexdigest())
"""


@pytest.mark.parametrize("other", ["numpy.linalg", "scipy.linalg", "torch.linalg"])
def test_neither_order_changes_anybodys_bits(other):
    if importlib.util.find_spec(other.partition(".")[0]) is None:
        pytest.skip(f"{other} is not installed")
    # The first line of each is from before the other party is imported.
    first = run_program(PROGRAM, "ketla", other, "ketla").splitlines()
    second = run_program(PROGRAM, other, "ketla", other).splitlines()
    assert len(first + second) == 6 and len(set(first + second)) == 2


def test_importing_starts_and_loads_nothing():
    source = """
    import os, sys, numpy
    threads = len(os.listdir("/proc/self/task"))
    import ketla
    print(len(os.listdir("/proc/self/task")) - threads, "ketla-backend" in open("/proc/self/maps").read())
    print(sys.modules.keys() & {"scipy", "torch", "cupy", "jax", "tenpy", "quimb"})
    """
    assert run_program(source) == "0 False\nset()\n"
