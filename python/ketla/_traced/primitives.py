"""Kernels in JAX, as primitives.

XLA calls a kernel through its foreign function interface, whose handler is in the binding: see
python/binding/xla.hpp. It gets the buffers where they lie, and on CUDA also XLA's stream.
"""

import atexit
from collections.abc import Sequence
from functools import partial
from typing import Any
from urllib.parse import quote

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ketla import _core
from ketla._backends import host_choice
from ketla._libraries import DType, Jax, for_another_library
from ketla._loading import load_libraries_for
from ketla._networks import Labels
from ketla._results import Array, Report
from ketla._traced.kernels import Blank, Kernel, OptionFields, Traced, bound
from ketla._traced.reports import FIELDS
from ketla._traced.rules import Linearized, check_differentiable

_TARGET = "ketla"

# The fields of the options, in the order in which the handler reads them.
_OPTIONS = (
    *("upper", "broadening", "degeneracy", "gauge_tolerance"),
    *("padded", "assume_invariant", "constant_rank", "unit_diagonal"),
)

# Its operands are a kernel's inputs.
_run = Primitive("ketla")

# Its operands are a kernel's inputs and outputs, and then the tangents of the inputs that are
# `moving`, in which it is linear. It gives the outputs' tangents, and its transpose is the pullback.
_push = Primitive("ketla_pushforward")

jax.tree_util.register_dataclass(Report, data_fields=FIELDS[1:], meta_fields=FIELDS[:1])

jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(False), "cpu")
jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(True), "CUDA")

# This runs before JAX's own handler, which destroys the streams.
atexit.register(_core.drop_xla_contexts)


def _spelled(argument: Any) -> str:
    if argument is ... or isinstance(argument, Blank):
        return "in" if argument is ... else "out"
    if isinstance(argument, OptionFields):
        argument = tuple(getattr(bound(argument), name) for name in _OPTIONS)
    if isinstance(argument, complex):
        argument = argument.real, argument.imag
    if isinstance(argument, tuple):
        return " ".join(map(_spelled, argument))
    if isinstance(argument, str):
        return quote(argument, ":")
    return str(int(argument) if isinstance(argument, int) else argument)


def _call(*inputs: Array, kernel: Kernel, choice: tuple[str, int] | None = None) -> Any:
    types = [jax.ShapeDtypeStruct(blank.shape, blank.dtype) for blank in kernel.blanks]
    choice = choice or host_choice()
    # The binding makes the contexts of these calls, on XLA's threads.
    load_libraries_for("cuda" if jax.default_backend() == "gpu" else choice[0])
    text = _spelled((choice, kernel.name, kernel.arguments))
    return jax.ffi.ffi_call(_TARGET, types)(*inputs, call=text)


_compiled_call = jax.jit(_call, static_argnames=("kernel", "choice"))


def _varying_axes(array_type: Any) -> frozenset[Any]:
    """Returns the axes of shard_map along which an array of this type differs between devices."""
    return frozenset(getattr(getattr(array_type, "manual_axis_type", None), "varying", ()))


def _result_types(first: Any, *_: Any, kernel: Kernel, **__: Any) -> list[Any]:
    varying = {}
    if _varying_axes(first):
        whole = jax.NamedSharding(first.sharding.mesh, jax.P())
        varying = {"sharding": whole, "manual_axis_type": first.manual_axis_type}
    return [jax.core.ShapedArray(blank.shape, blank.dtype, **varying) for blank in kernel.blanks]


def _batch(
    primitive: Any, arrays: Sequence[Array], axes: Sequence[Any], kernel: Kernel, **others: Any
) -> tuple[Any, list[int]]:
    placed = list(zip(arrays, axes, strict=True))
    count = next(a.shape[axis] for a, axis in placed if axis is not None)
    stacks = [
        jnp.broadcast_to(a, (count, *a.shape)) if axis is None else jnp.moveaxis(a, axis, 0)
        for a, axis in placed
    ]
    results = primitive.bind(*stacks, kernel=kernel.stacked(count), **others)
    return results, [0] * len(results)


def _run_jvp(inputs: Sequence[Array], tangents: Sequence[Array], kernel: Kernel) -> tuple[Any, Any]:
    check_differentiable(kernel)
    outputs = _run.bind(*inputs, kernel=kernel)
    moving = tuple(type(tangent) is not ad.Zero for tangent in tangents)
    given = [tangent for tangent in tangents if type(tangent) is not ad.Zero]
    return outputs, _push.bind(*inputs, *outputs, *given, kernel=kernel, moving=moving)


def _linearize(arrays: Sequence[Array], kernel: Kernel, count: int) -> tuple[Linearized, Any]:
    """Returns the derivatives at the first operands of _push, and the other operands."""
    end = count + len(kernel.blanks)
    return Linearized(_LIBRARY, kernel, arrays[:count], arrays[count:end]), arrays[end:]


def _pushforward(*arrays: Array, kernel: Kernel, moving: tuple[bool, ...]) -> list[Array]:
    linearized, given = _linearize(arrays, kernel, len(moving))
    tangents = iter(given)
    return linearized.pushforward([next(tangents) if moves else None for moves in moving])


def _pullback(
    cotangents: Sequence[Array], *arrays: Array, kernel: Kernel, moving: tuple[bool, ...]
) -> list[Array]:
    """JAX's cotangents are the conjugates of the library's."""
    linearized, tangents = _linearize(arrays, kernel, len(moving))
    given = [None if type(it) is ad.Zero else it.conj() for it in cotangents]
    pairs = zip(linearized.pullback(given, moving), moving, strict=True)
    found = [None if it is None else it.conj() for it, moves in pairs if moves]
    return [None] * (len(arrays) - len(tangents)) + [
        it if ad.is_undefined_primal(tangent) else None
        for it, tangent in zip(found, tangents, strict=True)
    ]


def _push_jvp(*_: Any, kernel: Kernel, **__: Any) -> None:
    raise TypeError(f"Ketla has no second derivatives of {kernel.name.removeprefix('ragged_')}")


for _primitive, _function in ((_run, _call), (_push, _pushforward)):
    _primitive.multiple_results = True
    _primitive.def_abstract_eval(_result_types)
    mlir.register_lowering(_primitive, mlir.lower_fun(_function, multiple_results=True))
    batching.primitive_batchers[_primitive] = partial(_batch, _primitive)
_run.def_impl(lambda *inputs, kernel: _compiled_call(*inputs, kernel=kernel, choice=host_choice()))
_push.def_impl(_pushforward)
ad.primitive_jvps[_run] = _run_jvp
ad.primitive_jvps[_push] = _push_jvp
ad.primitive_transposes[_push] = _pullback


class _TracedJax(Traced):
    name, xp, array_type = Jax.name, jnp, jax.Array

    def adopt(self, a: Any) -> Array:
        return a if isinstance(a, jax.Array) else jnp.asarray(for_another_library(a))

    def settle(self, dtype: DType) -> DType:
        settled: DType = jax.dtypes.canonicalize_dtype(dtype)
        return settled

    def cast(self, a: Array, dtype: DType) -> Array:
        return a.astype(dtype)

    def compact(self, a: Array) -> Array:
        return a

    def apply(self, kernel: Kernel, inputs: Sequence[Array]) -> Sequence[Array]:
        axes = [_varying_axes(jax.typeof(a)) for a in inputs]
        lacking = [tuple(frozenset().union(*axes) - own) for own in axes]
        inputs = [
            jax.lax.pcast(a, names, to="varying") if names else a
            for a, names in zip(inputs, lacking, strict=True)
        ]
        outputs: Sequence[Array] = _run.bind(*inputs, kernel=kernel)
        return outputs

    def contract_pair(self, a: Array, b: Array, labels: tuple[Labels, Labels, Labels]) -> Array:
        """Is XLA's own product, which XLA can fuse with its neighbours."""
        of_a, of_b, of_c = labels
        summed = [label for label in of_a if label not in of_c]
        shared = [label for label in of_a if label in of_b and label in of_c]
        axes = [[list(map(of.index, group)) for of in (of_a, of_b)] for group in (summed, shared)]
        c = jax.lax.dot_general(a, b, axes, precision=jax.lax.Precision.HIGHEST)
        made = shared + [label for label in of_a + of_b if label not in summed + shared]
        return c.transpose(list(map(made.index, of_c)))

    def constant(self, a: Array) -> Array:
        return jax.lax.stop_gradient(a)

    def numbers_of(self, a: Array) -> None:
        return None

    def to_integers(self, a: Array) -> Array:
        return a.astype(int)


_LIBRARY = _TracedJax()


def library_for(_: Sequence[Array]) -> Traced:
    return _LIBRARY
