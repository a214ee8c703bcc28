"""Keeps calls that a CUDA graph cannot replay out of PyTorch's and CuPy's captures.

The library refuses them too. By then, though, a function may have asked the arrays' own library for
a value, and that wait would have ruined the capture.
"""

import sys
from collections.abc import Iterable
from typing import Any

from ketla._errors import BackendError

_REPLAYABLE = frozenset({"einsum", "matmul", "multi_dot", "ncon", "ragged_matmul", "tensordot"})


def _is_being_captured(a: Any) -> bool:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(a, torch.Tensor):
        return bool(a.is_cuda and torch.cuda.is_current_stream_capturing())
    if cupy and isinstance(a, cupy.ndarray):
        stream = cupy.cuda.get_current_stream(a.device.id)
        return bool(stream.ptr and stream.is_capturing())
    return False


def check_not_capturing(array: Any) -> None:
    """Refuses work on a block tensor with these values, since that allocates its results."""
    if _is_being_captured(array):
        raise BackendError("the stream is capturing a graph, which cannot replay block tensors")


def check_replayable(name: str, arrays: Iterable[Any]) -> None:
    """Refuses the public function of that name, if it waits and its arrays' stream is capturing."""
    if name not in _REPLAYABLE and any(map(_is_being_captured, arrays)):
        raise BackendError(
            f"{name}: the stream is capturing a graph, which cannot replay a call that waits for "
            "the device"
        )
