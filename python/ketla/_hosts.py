"""Puts Ketla's routines in the place of a host package's own, and takes them out again."""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from importlib import import_module
from types import FunctionType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Routine: TypeAlias = Callable[..., Any]


class Patch(NamedTuple):
    """One place where the host looks for a routine: `install` puts either of the two there."""

    install: Callable[[Routine], object]
    original: Routine
    replacement: Routine


def replacing(owner: object, name: str, replace: Callable[[Routine], Routine]) -> Patch:
    """The patch that puts replace(routine) in the place of a module's or class's own routine."""
    original = vars(owner)[name]
    return Patch(partial(setattr, owner, name), original, replace(original))


class Overlay:
    """A module with some of its names exchanged."""

    def __init__(self, module: object, **names: object) -> None:
        self.__dict__.update(names, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def with_globals(function: Routine, **names: object) -> Routine:
    """A copy of the function that sees other globals. Its module and other threads see no change."""
    scope = function.__globals__ | names
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def with_linalg(function: Routine, name: str, routine: Routine) -> Routine:
    """A copy of the function that calls the routine in place of np.linalg's of that name."""
    return with_globals(function, np=Overlay(np, linalg=Overlay(np.linalg, **{name: routine})))


def check_mentions(function: Routine, *names: str) -> None:
    """Raises LookupError if the function's code lacks a name that is to be exchanged in it."""
    for name in names:
        if name not in function.__code__.co_names:
            raise LookupError(f"{function.__name__} does not use {name}")


def despite_interrupt(action: Routine, *arguments: object) -> None:
    """Finishes an action that may be repeated, before a Ctrl-C in it takes effect."""
    try:
        action(*arguments)
    except KeyboardInterrupt:
        action(*arguments)
        raise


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
    """Whether a host is patched. `make_patches` gets each enabling's options, and raises
    AttributeError, ImportError or LookupError if the host's private parts are not as it knows them.
    `tidy` is called when the patches have been taken out."""

    def __init__(
        self,
        host: str,
        served: str,
        make_patches: Callable[..., Iterable[Patch]],
        tidy: Callable[[], None] = lambda: None,
    ) -> None:
        self._host, self._served = host, served
        self._make_patches, self._tidy = make_patches, tidy
        self._patches: list[Patch] = []
        self._options: dict[str, object] = {}
        self._lock = threading.Lock()

    def _find_patches(self, options: dict[str, object]) -> list[Patch]:
        version = import_module(self._host).__version__
        try:
            return list(self._make_patches(**options))
        except (AttributeError, ImportError, LookupError) as error:
            raise ImportError(
                f"Ketla cannot serve {self._host} {version} ({error}): install {self._served}",
                name=self._host,
            ) from error

    def enable(self, **options: object) -> AbstractContextManager[None]:
        """While the host is patched, an option must be None or the one that is in force."""
        with self._lock:
            if self._patches:
                for name, value in options.items():
                    if value not in (None, self._options[name]):
                        raise ValueError(
                            f"ketla.{self._host} is enabled with {name}={self._options[name]}: "
                            "call disable() before you change that"
                        )
                return _Undo(None)
            # All are found before any is installed, so a failure leaves the host as it was.
            self._patches, self._options = self._find_patches(options), options
            for patch in self._patches:
                patch.install(patch.replacement)
        return _Undo(self.disable)

    def disable(self) -> None:
        with self._lock:
            for patch in self._patches:
                patch.install(patch.original)
            had_patches, self._patches = bool(self._patches), []
            if had_patches:
                self._tidy()
