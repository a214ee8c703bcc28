"""Puts a call into the graph of torch.compile.

The compiler's front end takes the call as one node. Its back end then runs the call on fake tensors,
and records the kernels and their derivatives.
"""

from typing import Any

import torch

import ketla
from ketla._results import Report, ReportedEigenpairs, ReportedSVD
from ketla._traced import in_graph
from ketla._traced.reports import FIELDS
from ketla._tracing import part_arguments

# With any of these, the shapes depend on the values, or an array is written to.
_DYNAMIC = ("atol", "rtol", "discard", "degeneracy", "approximate_steps", "subset_by_value")
_REPORTED = {"svd_truncated": ReportedSVD, "eigh_truncated": ReportedEigenpairs}


def _is_constant(value: Any) -> bool:
    if isinstance(value, dict):
        return _is_constant(list(value.values()))
    if isinstance(value, (list, tuple)):
        return all(_is_constant(item) for item in value)
    return value is None or isinstance(value, (bool, int, float, complex, str))


def is_static(name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    """Whether the call has only tensors and constants, and its results' shapes follow from those."""
    if name.startswith("ragged_"):
        return False
    operands, others = part_arguments(name, arguments, options)
    if name in ("ncon", "multi_dot") and operands and isinstance(operands[0], (list, tuple)):
        operands = list(operands[0])
    rest = [it for it in operands if not isinstance(it, torch.Tensor)]
    if len(rest) == len(operands) or not _is_constant(rest + others):
        return False
    return not any(options.get(keyword) for keyword in _DYNAMIC)


def _node(name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """A graph cannot return a Report, so that comes as its arrays."""
    token = in_graph.set(True)
    try:
        result = getattr(ketla, name).__wrapped__(*arguments, **options)
    finally:
        in_graph.reset(token)
    if name not in _REPORTED:
        return result
    return result[:-1], tuple(getattr(result.report, field) for field in FIELDS[1:])


torch.compiler.allow_in_graph(_node)


def call(name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    result = _node(name, arguments, options)
    if name not in _REPORTED:
        return result
    factors, figures = result
    values = [options.get("algorithm", "auto"), *figures]
    return _REPORTED[name](*factors, Report(**dict(zip(FIELDS, values, strict=True))))
