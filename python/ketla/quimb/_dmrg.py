"""Takes over `DMRG.sweep`. quimb's `solve` still chooses each sweep's options and ends the run.

A sweep copies the state to the backend, works there, and writes the new state back at its end. One
that fails or is interrupted thus leaves quimb's tensors as they were, and quimb can do it again.
"""

import copy
import inspect
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import cached_property, partial, wraps
from importlib import import_module
from typing import Any
from weakref import WeakKeyDictionary

from ketla._block_calls import memory_of
from ketla._hosts import Patch, check_mentions
from ketla.quimb._chain import Chain, Solver, Splitter
from ketla.quimb._network import Declined, Network, TooSmall
from ketla.quimb._steps import LocalSolver, LocalSplitter

_log = logging.getLogger("ketla.quimb")

# Below this order, an update on a device is all launches and waits. The CPU gains at every order.
_LEAST_ORDER_ON_DEVICE = 128

_SWEEP_PARAMETERS = ["self", "direction", "canonize", "verbosity", "update_opts"]

# These are the methods whose work Ketla's sweep does, with the names that each is known to use.
_STEPS = {
    "_update_local_state": ["ME_eff_ham", "_update_local_state_1site", "_update_local_state_2site"],
    "_update_local_state_1site": ["_k", "_b", "_eigs", "_canonize_after_1site_update"],
    "_update_local_state_2site": ["_k", "_b", "_eigs", "split"],
    "_canonize_after_1site_update": ["left_canonize_site", "right_canonize_site"],
    "_eigs": ["opts", "which"],
    "form_local_ops": ["_eff_ham"],
    "post_check": ["cyclic"],
}


class _DeferredEnvironment:
    """Stands for the MovingEnvironment that quimb's sweep leaves, and makes it if it is used."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    @cached_property
    def _made(self) -> Any:
        return self._make()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._made, name)

    def __call__(self) -> Any:
        return self._made()

    def __reduce__(self) -> tuple[Any, ...]:
        return copy.copy, (self._made,)


def _prepare(chain: Chain, width: int, rightwards: bool, canonize: bool) -> None:
    """Makes the environments ahead of a sweep's first update of so many sites."""
    sites = list(range(len(chain.kets)))
    backwards = sites[::-1] if rightwards else sites
    for site in backwards[:-1] if canonize else ():
        chain.shift_weight(site, not rightwards)
    for site in backwards[:-width]:
        chain.extend(site, not rightwards)


def _updates(
    chain: Chain,
    firsts: Iterable[int],
    rightwards: bool,
    solver: Solver,
    splitter: Splitter | None,
) -> Iterator[tuple[float, float]]:
    """Yields the local and the total energy of each update, of single sites if there is no splitter."""
    for first in firsts:
        last = first + 1 if splitter else first
        is_final = last == len(chain.kets) - 1 if rightwards else first == 0
        if splitter:
            yield chain.update_pair(first, rightwards, solver, splitter)
        else:
            energy = chain.update_site(first, solver)
            if not is_final:
                chain.shift_weight(first, rightwards)
            yield energy, energy
        if not is_final:
            chain.step_on(first, last, rightwards)


class _Sweeper:
    """Ketla's sweep, for the installed quimb."""

    def __init__(self, decomp: Any) -> None:
        self.tensor = import_module("quimb.tensor")
        self.module: Any = import_module(self.tensor.DMRG.__module__)
        self.original = self.tensor.DMRG.sweep
        self.make_splitter = partial(LocalSplitter, decomp, self.tensor.tensor_split)
        self.reasons: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()
        self._check_seams()

    def _is_quimbs(self, method: Any, name: str) -> bool:
        function = getattr(method, "__func__", method)
        own = getattr(function, "__globals__", None) is vars(self.module)
        return own and function.__name__ == name

    def _check_seams(self) -> None:
        """What the user has put in a method's place is no reason to refuse the release."""
        sweep = inspect.unwrap(self.original)
        if self._is_quimbs(sweep, "sweep"):
            if list(inspect.signature(sweep).parameters) != _SWEEP_PARAMETERS:
                raise LookupError(f"DMRG.sweep takes {inspect.signature(sweep)}")
            check_mentions(sweep, "TN_energy", "local_energies", "total_energies", "progbar")
        for name, mentions in _STEPS.items():
            step = getattr(self.tensor.DMRG, name)
            if self._is_quimbs(step, name):
                check_mentions(step, *mentions)
        LocalSolver.of(self.module.get_default_opts())
        self.make_splitter({"method": "svd"})

    def _check_served(self, engine: Any, direction: str) -> None:
        if not self._is_quimbs(self.original, "sweep"):
            raise Declined("DMRG.sweep has been replaced")
        for name in _STEPS:
            if not self._is_quimbs(getattr(engine, name), name):
                raise Declined(f"{type(engine).__name__} has a {name} of its own")
        if engine.cyclic:
            raise Declined("the chain is cyclic")
        if engine.which not in ("SA", "LA"):
            raise Declined(f"which is {engine.which!r}")
        if direction not in ("R", "L") or engine.bsz not in (1, 2):
            raise Declined(f"the direction is {direction!r} and bsz is {engine.bsz!r}")
        if engine.L <= engine.bsz:
            raise TooSmall(f"a chain of {engine.L} sites is too small to gain")

    def _leave_environment(self, engine: Any, rightwards: bool) -> None:
        make = partial(self.module.MovingEnvironment, engine.TN_energy, bsz=engine.bsz)
        engine.ME_eff_ham = _DeferredEnvironment(partial(make, "right" if rightwards else "left"))
        engine._eff_ham = engine.TN_energy

    def _sweep(
        self, engine: Any, direction: str, canonize: bool, verbosity: int, options: dict[str, Any]
    ) -> Any:
        self._check_served(engine, direction)
        rightwards, width = direction == "R", engine.bsz
        solver = LocalSolver.of(engine.opts)
        splitter = self.make_splitter(options) if width == 2 else None
        network = Network(engine)
        if memory_of(None).spec and network.largest_order(width) < _LEAST_ORDER_ON_DEVICE:
            raise TooSmall("its eigenproblems are too small to gain on a device")
        # The highest state of H is the lowest of -H.
        sign = 1 if engine.which == "SA" else -1
        chain = Chain(network.kets, [sign * network.operators[0], *network.operators[1:]])
        _prepare(chain, width, rightwards, canonize)
        firsts = range(engine.L - width + 1)[:: 1 if rightwards else -1]
        shown = partial(self.module.progbar, ncols=80) if verbosity else nullcontext
        with shown(firsts) as counted:
            energies = list(_updates(chain, counted, rightwards, solver, splitter))
        # quimb's two-site sweep leaves the indices in the order left, physical, right.
        network.write(chain.to_arrays(), keep_order=width == 1)
        self._leave_environment(engine, rightwards)
        engine.local_energies.append(tuple(sign * local for local, _ in energies))
        engine.total_energies.append(tuple(chain.dtype.type(sign * total) for _, total in energies))
        return engine.total_energies[-1][-1]

    def explain(self, engine: Any, reason: Exception) -> None:
        """Logs once for each engine and reason. Ketla's errors quote numbers, so their type counts."""
        key = str(reason) if isinstance(reason, Declined) else type(reason).__name__
        said = self.reasons.setdefault(engine, set())
        if key not in said:
            said.add(key)
            level = logging.INFO if isinstance(reason, TooSmall) else logging.WARNING
            _log.log(level, "quimb's own code runs this DMRG sweep, because %s", str(reason))

    def sweep(
        self, engine: Any, direction: str, canonize: bool = True, verbosity: int = 0, **options: Any
    ) -> Any:
        try:
            return self._sweep(engine, direction, canonize, verbosity, options)
        except (Declined, MemoryError, ValueError) as reason:
            # On NaN, a Hamiltonian that is not Hermitian or a lack of convergence, quimb raises or
            # carries on in its own way.
            self.explain(engine, reason)
        return self.original(engine, direction, canonize, verbosity, **options)


def patches(decomp: Any) -> Iterator[Patch]:
    sweeper = _Sweeper(decomp)

    @wraps(sweeper.original)
    def sweep(self: Any, *arguments: Any, **options: Any) -> Any:
        return sweeper.sweep(self, *arguments, **options)

    yield Patch(partial(setattr, sweeper.tensor.DMRG, "sweep"), sweeper.original, sweep)
    own_dmrgx = sweeper.tensor.DMRGX.sweep

    @wraps(own_dmrgx)
    def sweep_dmrgx(self: Any, *arguments: Any, **options: Any) -> Any:
        sweeper.explain(self, Declined("DMRGX seeks no extreme state"))
        return own_dmrgx(self, *arguments, **options)

    yield Patch(partial(setattr, sweeper.tensor.DMRGX, "sweep"), own_dmrgx, sweep_dmrgx)
