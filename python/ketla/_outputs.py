"""The arrays that results are written to: new ones, or those that the caller gives as `out`."""

from collections.abc import Sequence

import numpy as np

from ketla._libraries import NUMPY, DType, Jax, Library, Shape, Torch, library_of
from ketla._results import Array


def _check_writable(library: Library, out: Array, dtype: DType, name: str) -> None:
    """The binding takes every array as read-only, so it would write to one that is."""
    if isinstance(library, Jax):
        raise TypeError(f"JAX's arrays cannot be changed, so this call takes no {name}")
    if library_of(out) is not library or (library is NUMPY and not isinstance(out, np.ndarray)):
        raise TypeError(f"{name} must be an array of {library}, as the operands are")
    if library.dtype_of(out) != dtype:
        raise TypeError(f"{name} has the type {library.dtype_of(out)}, and the result has {dtype}")
    if library is NUMPY and not out.flags.writeable:
        raise ValueError(f"{name} is read-only")
    is_torch = isinstance(library, Torch)
    if library.cast(out, dtype) is not out or (is_torch and out._is_zerotensor()):
        raise ValueError(f"{name} is misaligned, or a view whose values are not in its memory")
    if is_torch:
        # Autograd must learn that a tensor which it may have saved is changing.
        library.xp.autograd.graph.increment_version(out)


def output(
    library: Library,
    out: Array | None,
    shape: Shape,
    dtype: DType,
    name: str = "out",
    roomy_axis: int | None = None,
) -> Array:
    """Returns `out`, or a new array for None. If `out` is too long on `roomy_axis`, it is cut."""
    if out is None:
        return library.empty(shape, dtype)
    _check_writable(library, out, dtype, name)
    part = out
    if roomy_axis is not None and out.ndim == len(shape):
        part = out[(slice(None),) * roomy_axis + (slice(shape[roomy_axis]),)]
    if tuple(part.shape) != tuple(shape):
        raise ValueError(f"{name} has shape {tuple(out.shape)}, and the result has {tuple(shape)}")
    return part


def outputs(
    library: Library,
    out: Sequence[Array] | None,
    shapes: Sequence[Shape],
    dtype: DType,
    name: str = "out",
    roomy_axis: int | None = None,
) -> list[Array]:
    """Returns the `output` for each block of a ragged batch."""
    if out is None:
        return [library.empty(shape, dtype) for shape in shapes]
    if len(out) != len(shapes):
        raise ValueError(f"{name} has {len(out)} arrays, and there are {len(shapes)} results")
    return [
        output(library, out[i], shape, dtype, f"{name}[{i}]", roomy_axis)
        for i, shape in enumerate(shapes)
    ]
