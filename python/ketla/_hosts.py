"""Puts Ketla's routines in the place of a host package's own, and takes them out again."""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, TypeAlias

Routine: TypeAlias = Callable[..., Any]


class Patch(NamedTuple):
    """One place where the host looks for a routine: `install` puts either of the two there."""

    install: Callable[[Routine], object]
    original: Routine
    replacement: Routine


class _Undo(AbstractContextManager[None]):
    """Unlike a generator's context manager, it does nothing when it is dropped unused."""

    def __init__(self, undo: Callable[[], None] | None) -> None:
        self._undo = undo

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self._undo is not None:
            self._undo()


class Switch:
    """Whether a host is patched. `make_patches` imports it, and is called anew for each enabling."""

    def __init__(self, make_patches: Callable[[], Iterable[Patch]]) -> None:
        self._make_patches = make_patches
        self._patches: list[Patch] = []
        self._lock = threading.Lock()

    def enable(self) -> AbstractContextManager[None]:
        with self._lock:
            if self._patches:
                return _Undo(None)
            # All are found before any is installed, so a failure leaves the host as it was.
            self._patches = list(self._make_patches())
            for patch in self._patches:
                patch.install(patch.replacement)
        return _Undo(self.disable)

    def disable(self) -> None:
        with self._lock:
            for patch in self._patches:
                patch.install(patch.original)
            self._patches = []
