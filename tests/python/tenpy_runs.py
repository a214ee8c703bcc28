"""Small runs of TeNPy's algorithms, each of which returns its engine."""

from collections import Counter

import numpy as np
import pytest
import tenpy
from tenpy.algorithms import dmrg, tdvp, tebd
from tenpy.models.hubbard import BoseHubbardChain, FermiHubbardChain
from tenpy.models.spins import SpinChain, SpinModel
from tenpy.models.tf_ising import TFIChain

import ketla
from ketla import _core
from ketla.tenpy import _limits

# The fields differ from site to site, so that no two singular values are equal at a cut.
FIELDS = 0.3 * np.cos(np.arange(1, 9) ** 2)


def spins(sites=8, **changes):
    options = {"L": sites, "Jz": 0.8, "hz": FIELDS[:sites], "conserve": "Sz"}
    return SpinChain(options | changes), ["up", "down"], "Sz"


def cylinder():
    lattice = {"lattice": "Square", "Lx": 2, "Ly": 4, "bc_y": "cylinder"}
    model = SpinModel(lattice | {"hz": FIELDS.reshape(2, 4), "conserve": "Sz"})
    return model, ["up", "down", "up", "down", "down", "up", "down", "up"], "Sz"


def fermions():
    model = FermiHubbardChain({"L": 5, "U": 3.0, "mu": FIELDS[:5]})
    return model, ["up", "down", "empty", "up", "up"], "Ntot"


def bosons():
    options = {"L": 6, "n_max": 2, "U": 2.0, "mu": FIELDS[:6], "conserve": "N"}
    return BoseHubbardChain(options), [1, 1], "N"


def ising(sites=8, **changes):
    options = {"L": sites, "g": 1.3 + FIELDS[:sites], "conserve": "parity"}
    return TFIChain(options | changes), ["up"], "Sigmaz"


SYSTEMS = {
    "spins": spins,
    "no charges": lambda: spins(hx=0.4, conserve=None),
    "complex": lambda: spins(muJ=0.5),
    "plus h.c.": lambda: spins(muJ=0.5, explicit_plus_hc=True),
    "parity": ising,
    "cylinder": cylinder,
    "fermions": fermions,
    "bosons": bosons,
    "infinite spins": lambda: spins(2, Jz=2.0, bc_MPS="infinite"),
    "infinite parity": lambda: ising(3, bc_MPS="infinite"),
}


def start(name):
    """Returns a model, its product state, and the name of an operator to measure."""
    model, pattern, operator = SYSTEMS[name]()
    sites = model.lat.mps_sites()
    states = [pattern[site % len(pattern)] for site in range(len(sites))]
    width = getattr(model.lat, "mps_unit_cell_width", None)
    named = {} if width is None else {"unit_cell_width": width}
    return model, tenpy.MPS.from_product_state(sites, states, model.lat.bc_MPS, **named), operator


def dmrg_engine(name, kind=dmrg.TwoSiteDMRGEngine, psi=None, orthogonal_to=None, **changes):
    model, product, _ = start(name)
    options = {
        "trunc_params": {"chi_max": 10, "svd_min": 1e-6},
        "diag_method": "lanczos",
        "N_sweeps_check": 1 if product.finite else 2,
        "min_sweeps": 2,
        "max_sweeps": 2,
        "max_trunc_err": None,
    }
    return kind(psi or product, model, options | changes, orthogonal_to=orthogonal_to)


def run_dmrg(*arguments, **changes):
    engine = dmrg_engine(*arguments, **changes)
    engine.run()
    return engine


def run_evolution(name, kind, psi=None, **changes):
    model, product, _ = start(name)
    options = {"trunc_params": {"chi_max": 10, "svd_min": 1e-6}, "dt": 0.2, "N_steps": 2}
    engine = kind(psi or product, model, options | {"max_trunc_err": None} | changes)
    engine.run()
    return engine


def run_one_site_tdvp(name):
    psi = run_evolution(name, tdvp.TwoSiteTDVPEngine).psi
    return run_evolution(name, tdvp.SingleSiteTDVPEngine, psi)


def run_imaginary_tebd(name):
    model, psi, _ = start(name)
    options = {"delta_tau_list": [0.2], "N_steps": 3, "max_error_E": 0.1, "max_trunc_err": None}
    engine = tebd.TEBDEngine(
        psi, model, options | {"trunc_params": {"chi_max": 6, "svd_min": 1e-6}}
    )
    engine.run_GS()
    return engine


@pytest.fixture
def serving_all_sizes(monkeypatch):
    """Lets Ketla take the smallest states too, and counts the calls of the binding's functions."""
    monkeypatch.setattr(_limits, "least_bond", lambda _: 1)
    calls = Counter()

    def watch(name, function):
        def watched(*arguments):
            calls[name] += 1
            return function(*arguments)

        monkeypatch.setattr(_core, name, watched)

    for name in ("block_svd", "block_eigh", "block_plan", "block_plan_run"):
        watch(name, getattr(_core, name))
    yield calls
    ketla.tenpy.disable()
