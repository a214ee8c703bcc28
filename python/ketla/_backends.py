"""Which backend host arrays run on, and the contexts that are kept between calls."""

import ctypes
import operator
import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias
from weakref import WeakValueDictionary

from ketla import _core
from ketla._errors import BackendError
from ketla._loading import OPENMP_RUNTIMES, load_libraries_for

_Choice: TypeAlias = tuple[str, int]  # a spec, and the threads or 0

_OMP_PAUSE_SOFT = 1
_FORKED_WITHOUT_EXEC = 0x40

# DLPack has types of their own for the pinned (3) and managed (13) memory of CUDA (2), and for the
# pinned memory (11) of ROCm (10). A device's array may lie in any of them.
_DEVICE_TYPE_OF_MEMORY = {3: 2, 13: 2, 11: 10}

_chosen: ContextVar[_Choice | None] = ContextVar("ketla.backend", default=None)

# A call takes a context out and puts it back, so there are as many as calls have run at once.
_idle: defaultdict[_Choice, list[_core.Context]] = defaultdict(list)

# Block tensors have contexts of their own. Those of one device share the stream of its keeper, so
# all work on a tensor and its freeing are in order, whichever threads ask for them. A keeper lasts
# as long as one of its contexts, tensors or plans does.
_idle_for_blocks: defaultdict[_Choice, list[_core.Context]] = defaultdict(list)
_keepers: WeakValueDictionary[str, _core.Context] = WeakValueDictionary()
_keepers_lock = threading.RLock()
os.register_at_fork(
    before=_keepers_lock.acquire,
    after_in_parent=_keepers_lock.release,
    after_in_child=_keepers_lock.release,
)

# OpenMP's threads do not survive a fork, and a child that asks for them hangs. The library knows
# of a fork only once it has a context, but another package may have started them.
_default_threads = 0


def _take_one_thread() -> None:
    global _default_threads
    _default_threads = 1


os.register_at_fork(after_in_child=_take_one_thread)


def _may_have_lost_its_team() -> bool:
    """Ending a team that a fork has left behind waits for ever. Of a fork before Ketla's import,
    only the kernel knows."""
    flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
    return _default_threads == 1 or bool(flags & _FORKED_WITHOUT_EXEC)


def end_idle_threads(context: _core.Context) -> None:
    """Ends the calling thread's OpenMP team, before another thread starts one for the context.

    GCC's runtime counts idle teams too. With more threads than cores it sleeps at every barrier,
    which makes a factorisation up to four times slower."""
    for runtime in OPENMP_RUNTIMES:
        # Other runtimes, and GCC's before version 9, are left alone.
        with suppress(OSError, AttributeError):
            if not context.on_device and context.threads > 1 and not _may_have_lost_its_team():
                ctypes.CDLL(runtime, os.RTLD_NOLOAD).omp_pause_resource_all(_OMP_PAUSE_SOFT)


def spec_of(context: _core.Context) -> str:
    return f"{context.backend}:{context.device}"


def _new_context(spec: str | None, threads: int, keeper: _core.Context | None) -> _core.Context:
    load_libraries_for(spec)
    return _core.Context(spec, threads, keeper, None)


def _keeper(spec: str | None) -> _core.Context:
    """Only a context tells which device a spec such as "auto" means."""
    found = _keepers.get(spec or "") or _new_context(spec, 1, None)
    with _keepers_lock:
        return _keepers.setdefault(spec_of(found), found)


def take_context(
    spec: str | None, for_blocks: bool = False
) -> tuple[_core.Context, list[_core.Context]]:
    """For a device's spec, or None for host arrays. The list is where to put it back."""
    given = (spec, 0) if spec else _chosen.get()
    idle = (_idle_for_blocks if for_blocks else _idle)[given or (_core.environment_spec(), 0)]
    try:
        return idle.pop(), idle
    except IndexError:
        pass
    spec, threads = given or (None, 0)
    keeper = _keeper(spec) if for_blocks else None
    spec = spec_of(keeper) if keeper else spec
    return _new_context(spec, threads or _default_threads, keeper), idle


def host_choice() -> _Choice:
    """Returns the spec that host arrays run on here, which may be empty, and its threads."""
    spec, threads = _chosen.get() or (_core.environment_spec(), 0)
    return spec, threads or _default_threads


def spec_of_device(dlpack_type: int, ordinal: int) -> str:
    """Returns the spec of the first backend whose memory is on that DLPack device."""
    wanted = _DEVICE_TYPE_OF_MEMORY.get(dlpack_type, int(dlpack_type))
    reasons = []
    # The first backend is the CPU's, and asking it would load its BLAS for nothing.
    for name in _core.backend_names()[1:]:
        spec = f"{name}:{ordinal}"
        try:
            context, idle = take_context(spec)
        except BackendError as error:
            reasons.append(str(error))
            continue
        if context.dlpack_device_type == wanted:
            idle.append(context)
            return spec
    summary = f"no backend works on device {ordinal} of DLPack's type {wanted}"
    raise BackendError("; ".join([*reasons, summary]))


@dataclass(frozen=True, kw_only=True)
class BackendInfo:
    """A backend that works.

    Attributes:
        name: Such as "cpu" or "cuda".
        device: The device's ordinal.
        device_name: The processor or the card.
        libraries: The vendors' libraries and their versions.
        threads: The most CPU threads that a call uses.
    """

    name: str
    device: int
    device_name: str
    libraries: str
    threads: int


def info() -> BackendInfo:
    """Describes the backend that host arrays run on here."""
    context, idle = take_context(None)
    idle.append(context)
    return BackendInfo(
        name=context.backend,
        device=context.device,
        device_name=context.device_name,
        libraries=context.libraries,
        threads=context.threads,
    )


@contextmanager
def backend(spec: str, *, threads: int | None = None) -> Iterator[BackendInfo]:
    """Inside `with ketla.backend("cuda"):`, host arrays run on that backend.

    Args:
        spec: "cpu", "cuda", "cuda:1", or "auto" for CUDA if a device works and else the CPU.
        threads: The most CPU threads of a call; by default OpenMP's count, and 1 after a fork.

    The block holds for this thread or asyncio task alone. A backend that cannot be had raises
    BackendError on entering it.
    """
    if not isinstance(spec, str) or not spec.isprintable():
        raise ValueError(f"spec is {spec!r}, which is no backend such as cpu, cuda or auto")
    token = _chosen.set((spec, operator.index(threads or 0)))
    try:
        yield info()
    finally:
        _chosen.reset(token)


def trim() -> None:
    """Gives back the scratch memory and vendor handles that are kept between calls."""
    for idle in [*_idle.values(), *_idle_for_blocks.values()]:
        idle.clear()
    _core.drop_xla_contexts()
