"""Takes over an engine for the length of a sweep, and hands its state back afterwards.

The state is ordinary again whenever a sweep ends, by an exception too. The environments stay in the
backend's memory for the next sweep, and each is settled when somebody else asks for it.
"""

import logging
from collections.abc import Iterable, Iterator
from functools import partial, wraps
from typing import Any
from weakref import WeakSet, ref

from tenpy.algorithms import dmrg, mps_common, tdvp, tebd
from tenpy.networks.mps import MPS, BaseEnvironment

from ketla._hosts import Patch, Routine, despite_interrupt, replacing
from ketla.tenpy import _limits
from ketla.tenpy._layers import in_batches
from ketla.tenpy._memory import Stored
from ketla.tenpy._resident import holds, resident, settle
from ketla.tenpy._scope import Scope, current, entering, explain, serving

# Each of these methods runs sweeps, by way of the methods that are listed with it. If a subclass
# overrides one of those, its code must see ordinary arrays, so Ketla takes over further down.
_ENTRIES = [
    (mps_common.Sweep, "sweep", ""),
    (dmrg.DMRGEngine, "run_iteration", "sweep environment_sweeps"),
    (dmrg.DMRGEngine, "_canonicalize", "sweep environment_sweeps"),
    (tdvp.TDVPEngine, "evolve", "sweep"),
    (tebd.TEBDEngine, "evolve", "evolve_step"),
    (tebd.TEBDEngine, "update_imag", ""),
]

# These environments may hold Residents, and are in no sweep.
_resting: WeakSet[Any] = WeakSet()


def _lend(scope: Scope, psi: Any) -> None:
    """Gives a state Residents until the scope ends."""
    originals: dict[int, tuple[ref[Stored], Any]] = {}
    scope.undo.callback(despite_interrupt, _hand_back, psi, originals)
    for site, array in enumerate(psi._B):
        stand_in = resident(array)
        originals[site] = ref(stand_in._stored), array
        psi._B[site] = stand_in


def _hand_back(psi: Any, originals: dict[int, tuple[ref[Stored], Any]]) -> None:
    """A site that has not been updated gets its own array back, which saves the copy."""
    for site, (stored, array) in originals.items():
        if holds(psi._B[site], stored()):
            psi._B[site] = array
    for array in (*psi._B, *psi._S, *getattr(psi, "segment_boundaries", ())):
        settle(array)


def _take_over(scope: Scope) -> None:
    engine = scope.engine
    scope.is_served = True
    _lend(scope, engine.psi)
    if not isinstance(engine, mps_common.Sweep):
        return
    scope.undo.callback(scope.plans.clear)
    for env in engine.ortho_to_envs:
        _lend(scope, env.ket)
        if env.bra is not engine.psi:
            _lend(scope, env.bra)
    for env in engine._all_envs:
        _resting.discard(env)
        scope.undo.callback(_resting.add, env)
    scope.operators = {id(w._data): (w._data, None) for w in engine.env.H._W}
    # Combining legs is TeNPy's way to larger products, which a plan has in any case.
    scope.undo.callback(setattr, engine, "combine", engine.combine)
    engine.combine = False


def _serve_if_large(scope: Scope, sites: Iterable[Any]) -> None:
    if scope.is_served:
        return
    least = _limits.least_bond(scope.engine)
    if max(max(site.shape[0], site.shape[-1]) for site in sites) >= least:
        _take_over(scope)
    else:
        reason = f"while its bond dimension is below {least} and so too small to gain"
        explain(scope.engine, "the first updates", reason, logging.INFO)


def _can_serve(engine: Any, inner: str) -> bool:
    kind = _limits.kind_of(engine)
    if kind is None:
        explain(engine, "the sweeps", "since this is no DMRG, TDVP or TEBD", logging.INFO)
        return False
    if reason := _limits.obstacle(engine, kind):
        explain(engine, "the sweeps", f"since {reason}")
        return False
    return not _limits.overridden(engine, kind, inner)


def _replace_entry(own: Routine, inner: str) -> Routine:
    @wraps(own)
    def entry(engine: Any, *arguments: Any, **named: Any) -> Any:
        scope = current.get()
        if scope is not None and scope.engine is engine:
            _serve_if_large(scope, engine.psi._B)
            return own(engine, *arguments, **named)
        scope = Scope(engine) if _can_serve(engine, inner) else None
        with entering(scope):
            if scope is not None:
                _serve_if_large(scope, engine.psi._B)
            return own(engine, *arguments, **named)

    return entry


def _replace_preparation(own: Routine) -> Routine:
    """With a mixer, the very first sweep may take a product state to the largest bond dimension."""

    @wraps(own)
    def prepare_update_local(engine: Any) -> Any:
        scope, psi = current.get(), engine.psi
        if scope is not None and scope.engine is engine:
            _serve_if_large(scope, [psi._B[(engine.i0 + step) % psi.L] for step in (0, 1)])
        return own(engine)

    return prepare_update_local


def _on_the_host(own: Routine) -> Routine:
    """For a routine that works on single blocks, so that Residents would only slow it down."""

    @wraps(own)
    def routine(*arguments: Any, **named: Any) -> Any:
        with entering(None):
            return own(*arguments, **named)

    return routine


def _replace_diagonalization(own: Routine) -> Routine:
    @wraps(own)
    def full_diag_effH(*arguments: Any, **named: Any) -> Any:
        energy, theta = _on_the_host(own)(*arguments, **named)
        return energy, resident(theta) if serving() else theta

    return full_diag_effH


def _replace_getter(own: Routine) -> Routine:
    @wraps(own)
    def get(*arguments: Any, **named: Any) -> Any:
        part = own(*arguments, **named)
        return resident(part) if serving() else settle(part)

    return get


def settle_environments() -> None:
    for env in list(_resting):
        if env.cache.long_term_storage.trivial and env.cache:
            for part in (*env.cache.values(), *env.cache.short_term_cache.values()):
                settle(part)
        _resting.discard(env)


def patches() -> Iterator[Patch]:
    for kind, name, inner in _ENTRIES:
        yield replacing(kind, name, partial(_replace_entry, inner=inner))
    yield replacing(tebd.TEBDEngine, "evolve_step", lambda own: _replace_entry(in_batches(own), ""))
    yield replacing(mps_common.Sweep, "prepare_update_local", _replace_preparation)
    yield replacing(dmrg, "full_diag_effH", _replace_diagonalization)
    for name in ("canonical_form", "copy"):
        yield replacing(MPS, name, _on_the_host)
    for name in ("get_LP", "get_RP"):
        yield replacing(BaseEnvironment, name, _replace_getter)
