"""The programs of examples/python, against exact diagonalisation and other known results."""

import re
import subprocess
import sys
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from kinds import load

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/python"


def rows_of(name, arguments):
    """Returns the words of each line after the heading."""
    command = [sys.executable, "-B", EXAMPLES / name, *arguments.split()]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [line.split() for line in output.splitlines()[1:]]


def fock_operators(modes):
    lower, sign = scipy.sparse.csr_array([[0.0, 1], [0, 0]]), scipy.sparse.diags_array([1.0, -1])
    kron = partial(scipy.sparse.kron, format="csr")
    rest = [scipy.sparse.eye_array(2 ** (modes - 1 - i)) for i in range(modes)]
    return [reduce(kron, [sign] * i + [lower, rest[i]]) for i in range(modes)]


def hubbard(sites, bonds, repulsion):
    """Returns the Hamiltonian, and the diagonals of the up and down electrons' numbers by site."""
    c = fock_operators(2 * sites)
    hops = sum(c[i + spin].T @ c[j + spin] for i, j in bonds for spin in (0, sites))
    up, down = np.array([(mode.T @ mode).diagonal() for mode in c]).reshape(2, sites, -1)
    h = scipy.sparse.diags_array(repulsion * (up * down).sum(0)) - hops - hops.T
    return h.tocsr(), up, down


@pytest.mark.parametrize(
    ("arguments", "bonds"),
    [
        (
            "--length 2 --width 3",
            [(0, 1), (1, 2), (0, 2), (3, 4), (4, 5), (3, 5), (0, 3), (1, 4), (2, 5)],
        ),
        ("", [*((i, i + 2) for i in range(6)), *((i, i + 1) for i in range(0, 8, 2))]),
    ],
    ids=["prism", "ladder"],
)
def test_dmrg_finds_the_ground_state(arguments, bonds):
    sites = 1 + np.max(bonds)
    h, up, down = hubbard(sites, bonds, 8)
    sector = np.flatnonzero((up.sum(0) == sites / 2) & (down.sum(0) == sites / 2))
    start = np.random.default_rng(1).random(len(sector))
    (exact,), _ = scipy.sparse.linalg.eigsh(h[sector][:, sector], 1, which="SA", v0=start)
    assert float(rows_of("dmrg.py", arguments)[-1][3]) == pytest.approx(exact, abs=1e-9)


def test_tdvp_follows_the_exact_evolution():
    h, up, down = hubbard(6, [(i, i + 1) for i in range(5)], 4)
    even = np.arange(6)[:, None] % 2 == 0
    neel = ((up == even) & (down == ~even)).all(0).astype(complex)
    weights = abs(scipy.sparse.linalg.expm_multiply(-0.5j * h, neel)) ** 2
    time, _, order, double, energy, _ = map(float, rows_of("tdvp.py", "--sites 6 --steps 10")[-1])
    assert time == 0.5 and abs(energy) < 1e-8
    assert order == pytest.approx(((even - 0.5) * (up - down)).mean(0) @ weights, abs=1e-5)
    assert double == pytest.approx((up * down).mean(0) @ weights, abs=1e-5)


@pytest.mark.parametrize("size", [3, 4])
def test_the_peps_is_its_slater_determinant(size):
    rows = rows_of("peps.py", f"--size {size}")
    assert len(rows) == 5
    for *_, contracted, exact in rows:
        assert float(contracted) == pytest.approx(float(exact), rel=1e-9) and float(exact) != 0


def test_the_ipeps_reaches_the_known_energy():
    load("torch", on_device=False)
    energy = float(rows_of("ipeps.py", "--rounds 2")[-1][1])
    assert energy == pytest.approx(-0.66023, abs=5e-6)


def test_the_tutorial_quotes_the_examples():
    quotes = re.findall(r"(?s)```py\n(.*?)```", (ROOT / "docs/tutorial.md").read_text())
    sources = [path.read_text() for path in EXAMPLES.glob("*.py")]
    assert quotes and all(any(quote in source for source in sources) for quote in quotes)
