"""Lets a function on arrays hand a block tensor to its method of the same name."""

import inspect
import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

from ketla._block_tensor import BlockTensor


def extended(function: Callable[..., Any]) -> Callable[..., Any]:
    """Returns a public function, which takes block tensors if they have such a method."""
    name = function.__name__
    if name == "matmul":
        method, meaning = operator.matmul, "`@`"
    elif hasattr(BlockTensor, name):
        method, meaning = getattr(BlockTensor, name), f"`BlockTensor.{name}`, with its arguments"
    else:
        return function

    @wraps(function)
    def either(*arguments: Any, **options: Any) -> Any:
        has_blocks = arguments and isinstance(arguments[0], BlockTensor)
        return (method if has_blocks else function)(*arguments, **options)

    either.__doc__ = f"{inspect.getdoc(function)}\n\nFor a block tensor this is {meaning}."
    return either
