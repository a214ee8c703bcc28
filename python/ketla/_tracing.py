"""Keeps PyTorch's and JAX's tracers and transforms out of the calls that they cannot follow.

Ketla works on an array's memory. Unless a call goes through ketla._traced, a tangent would be
dropped, and a trace would record the allocation of a result without the work that fills it.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import update_wrapper
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from ketla._capture import check_replayable

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_PLAIN_TYPES = frozenset({np.ndarray, bool, int, float, complex, str, type(None)})
_DEEPEST_LIST = 64  # NumPy's limit on dimensions

_CANNOT_TRACE = "PyTorch cannot trace Ketla: call it outside"
_HERE = "in this function or argument"

# The functions that go through ketla._traced, and how many of their first arguments are operands.
_OF_ONE = "cholesky eig eigh eigh_truncated eigvals eigvalsh expm inv lq polar qr svd svd_truncated"
_RAGGED = "eigh eigh_truncated eigvalsh lq qr svd svd_truncated svdvals"
OPERAND_COUNTS = {
    **dict.fromkeys([*_OF_ONE.split(), "svdvals", "multi_dot", "ncon"], 1),
    **dict.fromkeys([f"ragged_{name}" for name in _RAGGED.split()], 1),
    **dict.fromkeys(["matmul", "ragged_matmul", "solve", "solve_triangular", "tensordot"], 2),
    "einsum": sys.maxsize,
}
OPERAND_KEYWORDS = ("a", "arrays", "b", "blocks", "start", "starts", "tensors")


def is_instance(a: Any, module: str, name: str) -> bool:
    """Whether a is of that module's class. The module is not imported."""
    return isinstance(a, getattr(sys.modules.get(module), name, ()))


def check_jax_memory(array: Any) -> None:
    """Refuses a tracer, which under jit is what even a new array of zeros is."""
    if is_instance(array, "jax.core", "Tracer"):
        raise TypeError(f"JAX cannot trace Ketla {_HERE}: call it outside jit, grad, jvp and vmap")


def _check_torch_memory(torch: Any, tensor: Any, traceable: bool) -> None:
    """Refuses a tensor whose values are not in its own memory, or in a wrapped tensor's."""
    kind = type(tensor)
    if kind is not torch.Tensor and kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(
            f"{_CANNOT_TRACE} torch.export and fake modes, on plain tensors, not a {kind.__name__}"
        )
    if torch._is_functional_tensor(tensor):
        raise TypeError(f"{_CANNOT_TRACE} torch.func.functionalize")
    if not traceable and not torch._C._has_storage(tensor):
        raise TypeError(
            f"PyTorch cannot trace Ketla {_HERE}: call it outside the transforms of torch.func"
        )


def _check_tensors(torch: Any, tensors: list[Any], traceable: bool) -> None:
    proxies = sys.modules.get("torch.fx.experimental.proxy_tensor")
    if torch._C._is_tracing() or (proxies and proxies.get_innermost_proxy_mode()):
        raise TypeError(f"{_CANNOT_TRACE} torch.jit.trace, make_fx and torch.export")
    if torch._C._len_torch_dispatch_stack() or torch._C._are_functorch_transforms_active():
        # Even with constant operands, the results might have no memory. A new tensor tells.
        _check_torch_memory(torch, torch.empty(0, device="cpu"), traceable)
    forward = torch.autograd.forward_ad
    for tensor in tensors:
        _check_torch_memory(torch, tensor, traceable)
        if traceable:
            continue
        if tensor.requires_grad and torch.is_grad_enabled():
            raise TypeError(
                f"Ketla has no gradients {_HERE}: detach the tensor, or use torch.no_grad()"
            )
        if forward._current_level >= 0 and forward.unpack_dual(tensor).tangent is not None:
            raise TypeError(
                f"Ketla has no gradients {_HERE}, in forward mode either: detach the tensor"
            )


def _foreign_leaves(values: Sequence[Any], depth: int = 0) -> Iterator[Any]:
    """Yields what is neither Python's nor NumPy's, from lists and tuples too."""
    if depth > _DEEPEST_LIST or _PLAIN_TYPES.issuperset(map(type, values)):
        return
    for value in values:
        if isinstance(value, (list, tuple)):
            yield from _foreign_leaves(value, depth + 1)
        elif type(value) is dict:
            yield from _foreign_leaves(list(value.values()), depth + 1)
        elif type(value) not in _PLAIN_TYPES:
            yield value


def check_untraced(values: Sequence[Any], traceable: bool = False) -> None:
    """Refuses values that are being differentiated or traced, or that are lists with any such.
    With `traceable`, it lets through those that ketla._traced can take."""
    torch = sys.modules.get("torch")
    if torch is None and "jax" not in sys.modules:
        return
    tensors = []
    for value in _foreign_leaves(values):
        if torch and isinstance(value, torch.Tensor):
            tensors.append(value)
        elif is_instance(value, "torch.fx", "Proxy"):
            raise TypeError(f"{_CANNOT_TRACE} torch.fx's tracer")
        elif not traceable:
            check_jax_memory(value)
    if tensors:
        _check_tensors(torch, tensors, traceable)


def part_arguments(
    name: str, arguments: tuple[Any, ...], options: dict[str, Any]
) -> tuple[list[Any], list[Any]]:
    """Returns the operands of a function of OPERAND_COUNTS, and its other arguments."""
    count = OPERAND_COUNTS[name]
    operands, others = list(arguments[:count]), list(arguments[count:])
    for keyword, value in options.items():
        (operands if keyword in OPERAND_KEYWORDS else others).append(value)
    return operands, others


def _checked_call(
    function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    values = [*arguments, *options.values()]
    if function.__name__ in OPERAND_COUNTS:
        operands, others = part_arguments(function.__name__, arguments, options)
        check_untraced(operands, traceable=True)
        check_untraced(others)
    else:
        check_untraced(values)
    check_replayable(function.__name__, _foreign_leaves(values))
    return function(*arguments, **options)


def _call(function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    return function(*arguments, **options)


# _call as torch.compile must not enter it. It is made once that compiler has been imported, which
# takes seconds.
_uncompiled_call: Callable[..., Any] | None = None


def _named_like(wrapper: Any, function: Callable[..., Any]) -> Any:
    # torch.compile limits its work on each code object.
    wrapper.__code__ = wrapper.__code__.replace(co_name=function.__name__)
    return update_wrapper(wrapper, function)


def uncompiled(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Makes torch.compile break its graph at a function, and stay out of all that it calls."""

    def outside(*arguments: _Parameters.args, **options: _Parameters.kwargs) -> Any:
        global _uncompiled_call
        if "torch._dynamo" not in sys.modules:
            return function(*arguments, **options)
        if _uncompiled_call is None:
            _uncompiled_call = sys.modules["torch"].compiler.disable(_call)
        return _uncompiled_call(function, *arguments, **options)

    return cast(Callable[_Parameters, _Result], _named_like(outside, function))


def keep_compiler_out(cls: type) -> None:
    """Applies `uncompiled` to the public methods, properties and operators that a class defines."""
    for name, member in list(vars(cls).items()):
        if name.startswith("_") and not name.endswith("__"):
            continue
        if isinstance(member, FunctionType):
            setattr(cls, name, uncompiled(member))
        elif isinstance(member, classmethod):
            setattr(cls, name, classmethod(uncompiled(member.__func__)))
        elif isinstance(member, property) and member.fget is not None:
            setattr(cls, name, member.getter(uncompiled(member.fget)))


def _is_compiling() -> bool:
    if "torch" not in sys.modules:
        return False
    compiler = sys.modules["torch"].compiler
    # To the compiler, is_exporting() is always true.
    return bool(compiler.is_dynamo_compiling() and not compiler._is_exporting_flag)


def guard(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Makes a public function check all its arguments. Under torch.compile, a call becomes a node
    of the graph if it can, and else breaks the graph."""
    name, checked_call = function.__name__, uncompiled(_checked_call)

    def guarded(*arguments: _Parameters.args, **options: _Parameters.kwargs) -> Any:
        if "torch" not in sys.modules and "jax" not in sys.modules and "cupy" not in sys.modules:
            return function(*arguments, **options)
        if name in OPERAND_COUNTS and _is_compiling():
            # The compiler carries out an import as it comes to it.
            from ketla._traced import compiler

            if compiler.is_static(name, arguments, options):
                return compiler.call(name, arguments, options)
        return checked_call(function, arguments, options)

    # pickle finds a function by its module.
    _named_like(guarded, function).__module__ = "ketla"
    return guarded
