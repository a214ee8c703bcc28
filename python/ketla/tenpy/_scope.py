"""Says whether this thread is inside a sweep that Ketla serves, and logs what it does not serve."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary, ref

_logger = logging.getLogger("ketla.tenpy")
_logged: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


@dataclass
class Scope:
    """The time in which an engine runs TeNPy's code alone, so that nobody sees its arrays.

    Attributes:
        is_served: Whether the state has become large enough for Ketla to take over.
        operators: The MPO's tensors as block tensors, by the id of their lists of blocks.
        plans: Those of each effective Hamiltonian that is alive, by the type of its vectors.
        undo: What must happen when the scope ends.
    """

    engine: Any
    is_served: bool = False
    operators: dict[int, Any] = field(default_factory=dict)
    plans: dict[ref[Any], dict[Any, Any]] = field(default_factory=dict)
    undo: ExitStack = field(default_factory=ExitStack)

    def plans_of(self, hamiltonian: object) -> dict[Any, Any]:
        """They go with it, by a callback that is no Python code and so cannot swallow a Ctrl-C."""
        return self.plans.setdefault(ref(hamiltonian, self.plans.pop), {})


current: ContextVar[Scope | None] = ContextVar("ketla.tenpy", default=None)


@contextmanager
def entering(scope: Scope | None) -> Iterator[None]:
    token = current.set(scope)
    try:
        yield
    finally:
        current.reset(token)
        if scope is not None:
            scope.undo.close()


def serving() -> Scope | None:
    scope = current.get()
    return scope if scope is not None and scope.is_served else None


def is_too_small() -> bool:
    scope = current.get()
    return scope is not None and not scope.is_served


def explain(engine: Any, what: str, reason: str, level: int = logging.WARNING) -> None:
    """Logs why TeNPy's own code runs, once for each engine and each thing that it runs."""
    logged = _logged.setdefault(engine, set())
    if what not in logged:
        logged.add(what)
        _logger.log(level, "%s: TeNPy's own code runs %s, %s", type(engine).__name__, what, reason)
