"""libketla_lapack, preloaded under unmodified NumPy and SciPy."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ketla

pytest.importorskip("scipy")

LOADED = re.search(r"(/.*)/libketla\.so", Path("/proc/self/maps").read_text())
LIBRARY = Path(LOADED[1] if LOADED else ".") / "libketla_lapack.so.1"
pytestmark = pytest.mark.skipif(not LIBRARY.exists(), reason="libketla_lapack was not built")

PRELUDE = """
import numpy as np
rng = np.random.default_rng(7)
def svd(order, function=np.linalg.svd, **options):
    a = rng.standard_normal((order, order))
    u, s, vh = function(a, **options)
    assert np.allclose(u * s @ vh, a)
"""


def run(code, **variables):
    """Returns the standard error."""
    environment = {name: text for name, text in os.environ.items() if "KETLA_LAPACK" not in name}
    environment |= {"LD_PRELOAD": str(LIBRARY), "KETLA_LAPACK_REPORT": "1"} | variables
    command = [sys.executable, "-c", PRELUDE + code]
    done = subprocess.run(
        command, check=False, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stderr


def counts(report):
    """Returns the calls of each routine that were taken, left and declined."""
    rows = re.findall(r"(?m)^(\w+) +(\d+) +\S+ +(\d+) +\S+ +(\d+) +\S+$", report)
    return {name: tuple(map(int, numbers)) for name, *numbers in rows}


def test_numpy_and_scipy_reach_every_routine_and_keep_their_own_errors():
    code = """
import scipy.linalg as sl
for dtype in "fdFD":
    a = rng.standard_normal((30, 20, 2)).view(complex)[..., 0]
    a = (a if dtype.isupper() else a.real).astype(dtype)
    h, tolerance = a @ a.conj().T / 100, 300 * np.finfo(dtype).eps
    for driver in "gesdd", "gesvd":
        u, s, vh = sl.svd(a, lapack_driver=driver)
        assert abs(u[:, :20] * s @ vh - a).max() < tolerance
    for w, v in [sl.eigh(h, driver=driver) for driver in ("ev", "evd", "evr")]:
        assert abs(v * w @ v.conj().T - h).max() < tolerance
svd(20), svd(19)
try:
    np.linalg.svd(np.full((20, 20), np.nan))
except np.linalg.LinAlgError:
    pass
else:
    assert False
assert sl.lapack.dsyev(np.eye(20), lwork=59)[2] == 0
"""
    report = run(code, KETLA_LAPACK_MIN_ORDER="20")
    names = [letter + driver for letter in "sdcz" for driver in ("gesdd", "gesvd")]
    names += [kind + end for kind in ("ssy", "dsy", "che", "zhe") for end in ("ev", "evd", "evr")]
    assert counts(report) == dict.fromkeys(names, (1, 0, 0)) | {
        "dgesdd": (2, 1, 1),
        "dsyev": (2, 0, 0),
    }
    assert f"that {ketla.info().name} took over" in report
    assert "first reason to decline: ketla_svd: a has a non-finite entry" in report


@pytest.mark.parametrize("threads", ["1", "2"])
def test_numpys_long_transposing_copies_are_right_in_any_layout(threads):
    code = """
a = rng.standard_normal((2, 1100, 90, 2)).view(complex)[..., 0]
for b in a, a.real.copy(), a.imag[0, :, ::2], a[0, ::-1], a[0].T, a[0].T.copy():
    u, s, vh = np.linalg.svd(b, full_matrices=False)
    assert abs(u * s[..., None, :] @ vh - b).max() < 1e-11
"""
    report = run(code, KETLA_LAPACK_MIN_ORDER="1", OMP_NUM_THREADS=threads)
    assert counts(report) == {"dgesdd": (3, 0, 0), "zgesdd": (5, 0, 0)}


def test_small_calls_are_left_by_default_and_start_no_backend():
    code = "svd(32)\nassert 'ketla-backend' not in open('/proc/self/maps').read()"
    assert counts(run(code)) == {"dgesdd": (0, 1, 0)}


def test_the_cpu_takes_only_the_slow_drivers_by_default():
    code = "import scipy.linalg as sl\nsvd(300), svd(300, sl.svd, lapack_driver='gesvd')"
    assert counts(run(code, KETLA_BACKEND="cpu")) == {"dgesdd": (0, 1, 0), "dgesvd": (1, 0, 0)}


def test_nothing_is_printed_unless_it_is_asked_for():
    assert run("svd(8)", KETLA_LAPACK_MIN_ORDER="0", KETLA_LAPACK_REPORT="0") == ""


@pytest.mark.parametrize(
    ("variables", "message", "expected"),
    [
        ({"KETLA_LAPACK_MIN_ORDER": "4x"}, 'KETLA_LAPACK_MIN_ORDER is "4x"', (0, 2, 0)),
        ({"KETLA_LAPACK_MIN_ORDER": "4", "KETLA_BACKEND": "cdua"}, "gets all calls", (0, 0, 2)),
    ],
)
def test_a_bad_setting_is_named_once_and_leaves_the_answers_right(variables, message, expected):
    report = run("svd(8), svd(8)", **variables)
    assert report.count(message) == 1
    assert counts(report) == {"dgesdd": expected}


def test_a_child_has_the_backend_only_if_it_was_forked_before_the_first_use():
    code = """
import os, sys
for _ in range(2):
    if os.fork() == 0:
        svd(8)
        sys.exit()
    assert os.wait()[1] == 0
    svd(8)
"""
    reports = run(code, KETLA_LAPACK_MIN_ORDER="1").split("libketla_lapack: calls")[1:]
    assert [counts(one)["dgesdd"] for one in reports] == [(1, 0, 0), (0, 0, 1), (2, 0, 0)]
    assert "forked" in reports[1]


def test_a_program_may_call_ketla_directly_too():
    code = "import ketla\nsvd(150, ketla.svd, algorithm='vendor'), svd(150)"
    assert counts(run(code, KETLA_LAPACK_MIN_ORDER="1")) == {"dgesdd": (1, 0, 0)}


@pytest.mark.parametrize(
    ("module", "routines"),
    [
        ("numpy.linalg.tests.test_linalg", ["dgesdd", "zgesdd", "dsyevd", "zheevd"]),
        ("scipy.linalg.tests.test_decomp", ["dgesdd", "zgesvd", "ssyev", "cheevd", "dsyevr"]),
    ],
)
def test_the_hosts_own_tests_pass(module, routines):
    options = ["-q", "--noconftest", "-c", os.devnull, "-p", "no:cacheprovider", "-m", "not slow"]
    # SciPy 1.18 demands that an SVD change the matrix that it may destroy, which LAPACK does not.
    chosen = "(SVD and not overwrite) or Eigh or Eigvalsh or Pinv or Rank"
    options += ["-k", chosen, "--pyargs", module]
    code = f"import pytest\nassert pytest.main({options}) == 0"
    found = counts(run(code, KETLA_LAPACK_MIN_ORDER="1"))
    assert all(found[name][0] > 0 for name in routines)
