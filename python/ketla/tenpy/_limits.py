"""Decides whether Ketla serves an engine."""

from typing import Any

from tenpy.algorithms import dmrg, mps_common, tdvp, tebd
from tenpy.networks.mpo import MPO, MPOEnvironment
from tenpy.networks.mps import MPS

from ketla.tenpy._memory import device_room

# Ketla takes over from these bond dimensions on. TEBD has no Krylov steps that share a plan.
_LEAST_BOND_ON_HOST = 16
_LEAST_BOND_ON_DEVICE = 64
_LEAST_BOND_OF_TEBD = 128

# A block tensor has up to eight charges, and a batch of TEBD takes one.
_MOST_CHARGES = 7
_SOLVERS = "default", "lanczos"

ENGINES = (
    dmrg.TwoSiteDMRGEngine,
    dmrg.SingleSiteDMRGEngine,
    tdvp.TwoSiteTDVPEngine,
    tdvp.SingleSiteTDVPEngine,
    tebd.TEBDEngine,
)
_MIXERS = mps_common.DensityMatrixMixer, mps_common.SubspaceExpansion

# These parts of an engine, and of its state, see the arrays in the middle of a sweep.
_STEPS = """EffectiveH _cache_optimize _krylov_evolve _wrap_ortho_eff_H diag
    free_no_longer_needed_envs left_moving_update make_eff_H mixed_svd one_site_update
    post_update_local prepare_svd prepare_update_local right_moving_update set_B update_bond
    update_bond_imag update_env update_local update_segment_boundaries zero_site_update"""
_STATE_STEPS = "_B_labels _scale_axis_B get_B get_theta norm_test set_B set_SL set_SR"


def overridden(instance: Any, kind: type, names: str) -> str | None:
    """Returns the first of the names under which an instance has something other than its kind."""
    for name in names.split():
        own = getattr(kind, name, None)
        if own is not None and (name in vars(instance) or getattr(type(instance), name) is not own):
            return name
        if callable(own) and not getattr(own, "__module__", "").startswith("tenpy."):
            return name
    return None


def kind_of(engine: Any) -> type | None:
    return next((kind for kind in ENGINES if isinstance(engine, kind)), None)


def _has_own_mixer(engine: Any) -> bool:
    """The option counts too, since a sweep may activate its mixer."""
    option = engine.options.silent_get("mixer", None)
    option = engine.DefaultMixer if option is True else option
    known = [*_MIXERS, *(mixer.__name__ for mixer in _MIXERS)]
    return bool(option and option not in known or engine.mixer and type(engine.mixer) not in known)


def obstacle(engine: Any, kind: type) -> str | None:
    """Returns the reason why Ketla cannot serve an engine, if there is one."""
    psi = engine.psi
    for instance, base, names in ((engine, kind, _STEPS), (psi, MPS, _STATE_STEPS)):
        if name := overridden(instance, base, names):
            return f"{type(instance).__name__} overrides {name}"
    if psi.dtype not in (float, complex):
        return f"the state has entries of {psi.dtype}"
    if psi.chinfo.qnumber > _MOST_CHARGES:
        return f"there are more than {_MOST_CHARGES} charges"
    if not psi.finite and not getattr(psi.chinfo, "trivial_shift", True):
        return "the charges differ from one unit cell to the next"
    if isinstance(engine, mps_common.Sweep):
        if type(engine.env) is not MPOEnvironment or type(engine.env.H) is not MPO:
            return "the environment or its MPO is of a subclass"
        if getattr(engine, "diag_method", "default") not in _SOLVERS:
            return f"diag_method is {engine.diag_method!r}"
        if _has_own_mixer(engine):
            return "the mixer is not one of TeNPy's"
    return None


def least_bond(engine: Any) -> int:
    if isinstance(engine, tebd.TEBDEngine):
        return _LEAST_BOND_OF_TEBD
    return _LEAST_BOND_ON_HOST if device_room() is None else _LEAST_BOND_ON_DEVICE
