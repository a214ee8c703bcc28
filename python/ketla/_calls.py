"""Runs functions of the binding: on a context, in stream order, and so that Ctrl-C is heard."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from ketla import _core
from ketla._backends import end_idle_threads, take_context
from ketla._derivative import Derivative, read_derivative
from ketla._libraries import NUMPY, Library
from ketla._results import Array

if TYPE_CHECKING:
    from ketla._traced.kernels import Traced

_Result = TypeVar("_Result")

# The operations that take long enough to notice, for each CPU thread and on a device.
_LONG_ON_HOST = 2e9
_LONG_ON_DEVICE = 5e11

# How often Python gets to see a signal that has reached another thread.
_POLL_SECONDS = 0.05

# The threads that long work runs on. One that Ctrl-C has left behind may hold OpenBLAS's threads,
# and then even a short call has long to wait.
_at_work: set[threading.Thread] = set()
os.register_at_fork(after_in_child=_at_work.clear)


def _export(library: Library, value: Any, context: _core.Context) -> Any:
    if type(value) is list:
        return [library.export(item, context) for item in value]
    if hasattr(value, "_make"):
        return value._make(library.export(item, context) for item in value)
    return library.export(value, context)


class Call:
    """The use of one context, for one or several functions on a library's arrays."""

    __slots__ = ("context", "idle", "left_running", "library")

    def __init__(self, library: Library, for_blocks: bool = False, spec: str | None = None) -> None:
        self.library = library
        self.context, self.idle = take_context(spec or library.spec, for_blocks)
        self.left_running = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        if self.left_running:
            self.context.cancel()
            return
        if raised:
            self.context.drop_plans()
        self.idle.append(self.context)

    def run(self, work: float, function: Callable[..., _Result], *arguments: Any) -> _Result:
        """function(context, *arguments), which takes roughly `work` operations. With none, it
        stays on this thread."""
        library, context = self.library, self.context
        exported = [_export(library, value, context) for value in arguments]
        library.hand_over(context)
        try:
            if (_at_work or work >= _LONG_ON_HOST) and self._is_long(work):
                return self._run_aside(lambda: function(context, *exported), arguments)
            return function(context, *exported)
        finally:
            if not self.left_running:
                library.take_back(context)

    def _is_long(self, work: float) -> bool:
        long = _LONG_ON_DEVICE if self.context.on_device else _LONG_ON_HOST * self.context.threads
        on_main_thread = threading.current_thread() is threading.main_thread()
        return on_main_thread and (work >= long or bool(_at_work) and work > 0)

    def _run_aside(self, job: Callable[[], _Result], arrays: object) -> _Result:
        """A vendor's routine cannot be interrupted, so the main thread waits for another. If a
        signal ends that wait, the other keeps the context and the arrays until it has stopped."""
        outcome: Future[_Result] = Future()

        def work(_kept: object) -> None:
            _at_work.add(threading.current_thread())
            try:
                try:
                    result = job()
                finally:
                    _at_work.discard(threading.current_thread())
                    self.context.wait()
                outcome.set_result(result)
            except Exception as error:  # noqa: BLE001, as the waiting thread raises it
                outcome.set_exception(error)

        end_idle_threads(self.context)
        self.left_running = True
        threading.Thread(target=work, args=(arrays,), name="ketla", daemon=True).start()
        while not outcome.done():
            wait([outcome], _POLL_SECONDS)
        self.left_running = False
        return outcome.result()


def is_short(work: float) -> bool:
    """Whether a Call is sure to do so much work on the calling thread."""
    return work < _LONG_ON_HOST and not _at_work


def run(
    library: Library, work: float, function: Callable[..., _Result], *arguments: Any
) -> _Result:
    """A Call of one function."""
    if library is NUMPY and is_short(work):
        # The same as below, at a third of the cost.
        context, idle = take_context(None)
        try:
            return function(context, *arguments)
        finally:
            idle.append(context)
    with Call(library) as call:
        return call.run(work, function, *arguments)


def fill(
    library: Library,
    work: float,
    function: Callable[..., Any],
    inputs: tuple[Array, ...],
    outputs: tuple[Array, ...],
    *options: Any,
    derivative: Derivative | None = None,
) -> tuple[Array, ...]:
    """Runs a function that a framework may follow, and returns its outputs. They come from the
    library's `empty`, and those of a traced one only stand for the arrays that are returned."""
    choices = read_derivative(derivative) if derivative else ()
    if library.is_traced:
        arguments = *inputs, *outputs, *options
        made = iter(cast("Traced", library).run(function.__name__, arguments, work, choices))
        return tuple(None if output is None else next(made) for output in outputs)
    run(library, work, function, *inputs, *outputs, *options)
    return outputs
