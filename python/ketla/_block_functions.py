"""Lets the functions on arrays take block tensors and plans too."""

import inspect
import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

from ketla import _block_krylov
from ketla._block_plans import BlockPlan
from ketla._block_tensor import BlockTensor

_METHODS = ["eigh", "eigh_truncated", "eigvalsh", "expm", "lq", "norm", "polar", "qr", "svd"]
_METHODS += ["svd_truncated", "svdvals"]
_SOLVERS = ["arnoldi", "expm_multiply", "lanczos"]

_SOLVER_NOTE = """The operator may also be a BlockPlan, or a function of BlockTensors. The start and the
    results are then BlockTensors, and eigenvectors come as a list of them."""


def _with_method(function: Callable[..., Any], method: Callable[..., Any]) -> Callable[..., Any]:
    def either(*arguments: Any, **options: Any) -> Any:
        has_blocks = arguments and isinstance(arguments[0], BlockTensor)
        return (method if has_blocks else function)(*arguments, **options)

    return either


def _with_solver(function: Callable[..., Any], solver: Callable[..., Any]) -> Callable[..., Any]:
    def either(*arguments: Any, **options: Any) -> Any:
        for value in (*arguments, *options.values()):
            if isinstance(value, (BlockPlan, BlockTensor)):
                return solver(*arguments, **options)
        return function(*arguments, **options)

    return either


def extended(function: Callable[..., Any]) -> Callable[..., Any]:
    """Returns a public function, which hands block tensors to its counterpart if it has one."""
    name = function.__name__
    if name in _SOLVERS:
        either, note = _with_solver(function, getattr(_block_krylov, name)), _SOLVER_NOTE
    elif name in _METHODS:
        either = _with_method(function, getattr(BlockTensor, name))
        note = f"For a block tensor this is `BlockTensor.{name}`, with that method's arguments."
    elif name == "matmul":
        either, note = _with_method(function, operator.matmul), "It also takes block tensors."
    else:
        return function
    either = wraps(function)(either)
    either.__doc__ = f"{inspect.getdoc(function)}\n\n{inspect.cleandoc(note)}"
    return either
