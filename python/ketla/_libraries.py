"""The array libraries: how each allocates an array, exports it, and orders its stream with Ketla's.

None is imported here but NumPy: whoever has one's arrays has imported it.
"""

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ketla import _core
from ketla._backends import spec_of_device
from ketla._results import Array
from ketla._tracing import check_jax_memory, is_instance

DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = Sequence[int]

_NO_ORDERING = -1  # as DLPack's stream

# A context's stream waits for this one anyway. The reverse must still be asked for: two contexts
# are ordered with each other only through something that is queued here.
_DEFAULT_STREAM = 0


@cache
def working_type(dtype: DType) -> DType:
    """The type that Ketla computes in for such an array, in the machine's byte order."""
    if dtype.kind in "biu":
        return np.dtype(np.float64)
    if dtype.char not in "fdFD":
        raise TypeError(f"array type {dtype} is unsupported")
    return np.dtype(dtype.char)


def for_another_library(a: Any) -> Array:
    """A NumPy copy in the working type. Other libraries refuse a foreign byte order, and JAX
    without doubles would wrap large integers around."""
    a = NUMPY.adopt(a)
    return a.astype(working_type(a.dtype), order="C")


class Library:
    """NumPy. A subclass is another library, and an instance of it stands for one device."""

    name = "NumPy"
    spec: str | None = None  # of the backend, for a device
    xp: Any = np  # for the functions that all of them spell alike
    is_traced = False  # see ketla._traced

    def __str__(self) -> str:
        return f"{self.name} on {self.spec or 'the host'}"

    def adopt(self, a: Any) -> Array:
        """From an array of its own, one of NumPy, or what numpy.asarray takes."""
        if hasattr(a, "tocsr"):
            raise TypeError("this takes dense arrays; sparse ones have spgemm, spmm and spsolve")
        foreign = hasattr(a, "__dlpack__") and not hasattr(a, "__array__")
        return np.from_dlpack(a) if foreign else np.asarray(a)

    def dtype_of(self, a: Array) -> DType:
        dtype: DType = a.dtype
        return dtype

    def settle(self, dtype: DType) -> DType:
        """The nearest type that it can have."""
        return dtype

    def cast(self, a: Array, dtype: DType) -> Array:
        """A copy only if the type differs, or DLPack cannot describe the layout."""
        if a.dtype == dtype and a.flags.aligned and not any(s % a.itemsize for s in a.strides):
            return a
        return a.astype(dtype)

    def empty(self, shape: Shape, dtype: DType) -> Array:
        return np.empty(shape, dtype)

    def compact(self, a: Array) -> Array:
        """A copy of a slice, which lets go of the rest."""
        return a.copy()

    def fetch(self, a: Array) -> Array:
        """A NumPy array of its entries, which is a copy only from a device."""
        return np.asarray(a)

    def over(self, a: Array) -> Array | None:
        """One of its arrays that shares a NumPy array's memory, if there can be one."""
        return None

    def export(self, value: Any, context: _core.Context) -> Any:
        """What the binding takes for one of its arrays. Any other value stays as it is."""
        return value

    def hand_over(self, context: _core.Context) -> None:
        """Orders the context's stream after the current one."""

    def take_back(self, context: _core.Context) -> None:
        """Orders the current stream after the context's."""


def check_dense(torch: Any, tensor: Array) -> None:
    if tensor.layout != torch.strided:
        raise TypeError(f"Ketla takes dense tensors, not {tensor.layout}")
    if tensor.is_nested:
        raise TypeError("Ketla takes no nested tensors: give a list to a ragged function")
    if torch._C._functorch.is_legacy_batchedtensor(tensor):
        raise TypeError(
            "Ketla has no gradients with vectorize or is_grads_batched: use torch.func's jacrev or vmap"
        )


def type_of_tensor(tensor: Array) -> DType:
    name = str(tensor.dtype).removeprefix("torch.")
    if name not in np.sctypeDict:
        raise TypeError(f"array type {name} is unsupported")
    return np.dtype(name)


class Torch(Library):
    name = "PyTorch"

    def __init__(self, device: Any, sample: Array) -> None:
        # PyTorch calls AMD's devices "cuda" too. Ketla can order the streams of no other kind.
        if device.type not in ("cpu", "cuda"):
            raise TypeError(f"Ketla has no backend for tensors on {device}")
        self.xp = sys.modules["torch"]
        self.device = device
        self.spec = None if device.type == "cpu" else spec_of_device(*sample.__dlpack_device__())
        self.dtypes = {np.dtype(code): getattr(self.xp, np.dtype(code).name) for code in "fdFD"}

    def adopt(self, a: Any) -> Array:
        if not isinstance(a, self.xp.Tensor):
            return self.xp.as_tensor(for_another_library(a), device=self.device)
        check_dense(self.xp, a)
        if a._is_zerotensor():  # autograd's zeros, which have no memory
            return self.xp.zeros(a.shape, dtype=a.dtype, device=self.device)
        return a.detach() if a.requires_grad else a

    def dtype_of(self, a: Array) -> DType:
        return type_of_tensor(a)

    def cast(self, a: Array, dtype: DType) -> Array:
        own = self.dtypes[dtype]
        return a if a.dtype is own and not a.is_neg() else a.to(own).resolve_neg()

    def empty(self, shape: Shape, dtype: DType) -> Array:
        return self.xp.empty(tuple(shape), dtype=self.dtypes[dtype], device=self.device)

    def compact(self, a: Array) -> Array:
        return a.clone()

    def fetch(self, a: Array) -> Array:
        return a.numpy(force=True)

    def over(self, a: Array) -> Array | None:
        return None if self.spec else self.xp.from_numpy(a)

    def export(self, value: Any, context: _core.Context) -> Any:
        if not isinstance(value, self.xp.Tensor):
            return value
        to_dlpack = self.xp.utils.dlpack.to_dlpack
        return (to_dlpack(value.conj()),) if value.is_conj() else to_dlpack(value)

    def hand_over(self, context: _core.Context) -> None:
        if self.spec and context.has_stream:
            current = self.xp.cuda.current_stream(self.device.index)
            if current.cuda_stream != _DEFAULT_STREAM:
                self.xp.cuda.ExternalStream(context.stream, self.device).wait_stream(current)

    def take_back(self, context: _core.Context) -> None:
        if self.spec and context.has_stream:
            current = self.xp.cuda.current_stream(self.device.index)
            current.wait_stream(self.xp.cuda.ExternalStream(context.stream, self.device))


class CuPy(Library):
    name = "CuPy"

    def __init__(self, ordinal: int, sample: Array) -> None:
        self.xp = sys.modules["cupy"]
        self.ordinal = ordinal
        self.spec = spec_of_device(sample.__dlpack_device__()[0], ordinal)

    def adopt(self, a: Any) -> Array:
        if isinstance(a, self.xp.ndarray):
            return a
        with self.xp.cuda.Device(self.ordinal):
            return self.xp.asarray(for_another_library(a) if isinstance(a, np.ndarray) else a)

    def cast(self, a: Array, dtype: DType) -> Array:
        if a.dtype == dtype and not any(s % a.itemsize for s in a.strides):
            return a
        with self.xp.cuda.Device(self.ordinal):
            return a.astype(dtype)

    def empty(self, shape: Shape, dtype: DType) -> Array:
        with self.xp.cuda.Device(self.ordinal):
            return self.xp.empty(tuple(shape), dtype)

    def compact(self, a: Array) -> Array:
        with self.xp.cuda.Device(self.ordinal):
            return a.copy()

    def fetch(self, a: Array) -> Array:
        with self.xp.cuda.Device(self.ordinal):
            return a.get()

    def export(self, value: Any, context: _core.Context) -> Any:
        own = isinstance(value, self.xp.ndarray)
        return value.__dlpack__(stream=_NO_ORDERING) if own else value

    def order(self, first: int, then: int) -> None:
        if first == _DEFAULT_STREAM:
            return
        cuda = self.xp.cuda
        with cuda.Device(self.ordinal):
            event = cuda.Event(disable_timing=True)
            cuda.runtime.eventRecord(event.ptr, first)
            cuda.runtime.streamWaitEvent(then, event.ptr)

    def hand_over(self, context: _core.Context) -> None:
        if context.has_stream:
            self.order(self.xp.cuda.get_current_stream(self.ordinal).ptr, context.stream)

    def take_back(self, context: _core.Context) -> None:
        if context.has_stream:
            self.order(context.stream, self.xp.cuda.get_current_stream(self.ordinal).ptr)


class Jax(Library):
    """A result is written into a fresh array before anything else has seen it. Memory of Ketla's
    own would not do: XLA lets go of a foreign buffer when its last use is queued, not done."""

    name = "JAX"

    def __init__(self, device: Any, sample: Array) -> None:
        self.jax = sys.modules["jax"]
        self.xp = self.jax.numpy
        self.device = device
        self.spec = (
            None if device.platform == "cpu" else spec_of_device(*sample.__dlpack_device__())
        )

    def adopt(self, a: Any) -> Array:
        own = isinstance(a, self.jax.Array)
        return a if own else self.jax.device_put(for_another_library(a), self.device)

    def settle(self, dtype: DType) -> DType:
        settled: DType = self.jax.dtypes.canonicalize_dtype(dtype)
        return settled

    def cast(self, a: Array, dtype: DType) -> Array:
        return a if a.dtype == dtype else a.astype(dtype)

    def empty(self, shape: Shape, dtype: DType) -> Array:
        # A scalar might be a constant that JAX shares.
        fresh = self.xp.zeros(tuple(shape) or 1, dtype, device=self.device)
        return fresh if shape else fresh.reshape(())

    def compact(self, a: Array) -> Array:
        return a

    def export(self, value: Any, context: _core.Context) -> Any:
        if not isinstance(value, self.jax.Array):
            return value
        check_jax_memory(value)
        return value.__dlpack__(stream=context.stream if self.spec and context.has_stream else None)

    def take_back(self, context: _core.Context) -> None:
        if self.spec:
            context.wait()


NUMPY = Library()


_made: dict[tuple[type, Any], Library] = {}


def _on_device(kind: Any, device: Any, sample: Array) -> Library:
    """Returns the one instance for that device. The first array seen there tells its backend."""
    key = kind, device
    return _made.get(key) or _made.setdefault(key, kind(device, sample))


def library_of(a: Any) -> Library:
    if type(a) is np.ndarray:
        return NUMPY
    if is_instance(a, "torch", "Tensor"):
        return _on_device(Torch, a.device, a)
    if is_instance(a, "cupy", "ndarray"):
        return _on_device(CuPy, a.device.id, a)
    if is_instance(a, "jax", "Array"):
        if len(a.devices()) != 1:
            raise TypeError("Ketla takes JAX arrays that are on one device")
        return _on_device(Jax, next(iter(a.devices())), a)
    return NUMPY


def on_host(a: Any) -> NDArray[Any]:
    """Returns a list or any library's array as a NumPy array."""
    fetched: NDArray[Any] = library_of(a).fetch(a)
    return fetched
