"""Lets PyTorch and JAX differentiate, batch and compile the dense functions.

Where a framework is following a call's arrays, `gather` gives a Traced library. The function then
runs as it always does, but its calls of the binding become operations of the framework:

    kernels.py       a call of the binding as a value, and what a Traced library offers
    rules.py         which call of the binding is the pullback or the pushforward of which
    reports.py       a truncation's report as an array, and that array's derivatives
    contractions.py  a network as contractions of pairs
    autograd.py      a kernel in PyTorch's autograd and in torch.func
    compiler.py      a call in the graph of torch.compile
    primitives.py    a kernel in JAX
    blocks.py        block tensors under PyTorch, and the operations that move their entries
    steps.py         a function of several tensors in PyTorch's autograd
    block_steps.py   the contractions and factorisations of block tensors, as such steps
    ragged.py        the same for ragged batches
    cuts.py          the report and the renormalisation of a cut across blocks

Those from autograd.py on import their framework, so they are imported only when one of its arrays comes.
"""

import sys
from collections.abc import Sequence
from contextvars import ContextVar
from importlib import import_module
from typing import Any

from ketla._traced.kernels import Traced
from ketla._tracing import check_untraced, is_instance

# Whether torch.compile has the present call in its graph.
in_graph = ContextVar("ketla.in_graph", default=False)


def is_followed(arrays: Sequence[Any]) -> bool:
    try:
        check_untraced(arrays)
    except TypeError:
        return True
    return False


def traced_library(given: Sequence[Any]) -> Traced | None:
    """Returns None unless a framework is following one of these, or any array that is made now."""
    if tensors := [a for a in given if is_instance(a, "torch", "Tensor")]:
        if not in_graph.get():
            if not is_followed(tensors):
                return None
            # The function's guard has not seen those that came from an iterator.
            check_untraced(tensors, traceable=True)
        own, module = tensors, "autograd"
    elif arrays := [a for a in given if is_instance(a, "jax", "Array")]:
        if not is_followed(arrays) and not is_followed([sys.modules["jax"].numpy.zeros(0)]):
            return None
        own, module = arrays, "primitives"
    else:
        return None
    library: Traced = import_module(f"{__name__}.{module}").library_for(own)
    library.check_joinable([a for a in given if not any(a is array for array in own)])
    return library
