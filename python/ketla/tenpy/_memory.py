"""Keeps the tensors of a sweep in the backend's memory, as far as they fit."""

import itertools
from weakref import ref

from ketla._backends import take_context
from ketla._block_tensor import BlockTensor
from ketla._libraries import NUMPY

# The rest of a device's memory is for the Krylov vectors, the plans and their scratch.
_RESIDENT_SHARE = 0.5

_clock = itertools.count()

# A WeakSet would run Python code as each tensor dies, and a Ctrl-C that arrives there is lost.
_alive: set[ref["Stored"]] = set()


class Stored:
    """A block tensor whose entries never change. It may wait in host memory between its uses."""

    __slots__ = ("__weakref__", "_last_use", "held")

    def __init__(self, tensor: BlockTensor) -> None:
        self.held, self._last_use = tensor, next(_clock)
        _alive.add(ref(self, _alive.discard))

    def fetch(self) -> BlockTensor:
        """Returns the tensor in the current backend's memory."""
        self.held, self._last_use = self.held.to(), next(_clock)
        return self.held


def device_room() -> float | None:
    """Returns the bytes that the tensors may take on the current backend, or None on the host."""
    context, idle = take_context(None, True)
    idle.append(context)
    return _RESIDENT_SHARE * context.memory_bytes if context.on_device else None


def make_room(room: float | None) -> None:
    """Sends the tensors that have waited longest to the host, until those on the device take at
    most so many bytes. A sweep comes back to those last."""
    if room is None:
        return
    alive = [reference() for reference in _alive.copy()]
    on_device = [stored for stored in alive if stored and stored.held._library is not NUMPY]
    for stored in sorted(on_device, key=lambda stored: -stored._last_use):
        room -= stored.held.entries * stored.held.dtype.itemsize
        if room < 0:
            stored.held = stored.held._moved(NUMPY)
