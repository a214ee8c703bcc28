"""np_conserved's tensordot and inner, for Residents."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from tenpy.linalg import np_conserved as npc
from tenpy.tools.misc import to_iterable

from ketla._block_plans import BlockPlan
from ketla._block_tensor import BlockTensor
from ketla._hosts import Patch, check_mentions, replacing
from ketla._products import einsum
from ketla.tenpy._packing import pack
from ketla.tenpy._resident import (
    BLOCKS,
    DESCRIPTION,
    INHERITED,
    Axes,
    Resident,
    flatten,
    for_residents,
    make_resident,
    renumbered,
    resident,
)
from ketla.tenpy._scope import serving


def operand(array: Any) -> tuple[BlockTensor, list[Axes]]:
    """Returns an array's tensor, and its axes for each leg. That of an ordinary array stays in host
    memory, where a plan binds it without a wait."""
    if type(array) is Resident:
        return array._stored.fetch(), array._axes
    scope, key = serving(), id(array._data)
    if scope is None or key not in scope.operators:
        return pack(array), list(range(array.rank))
    blocks, tensor = scope.operators[key]
    if tensor is None:
        scope.operators[key] = blocks, (tensor := pack(array))
    return tensor, list(range(array.rank))


def _tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    if not np.iterable(axes):
        axes = range(a.rank - axes, a.rank), range(axes)
    a_summed, b_summed = a.get_leg_indices(to_iterable(axes[0])), to_iterable(axes[1])
    b_summed = b.get_leg_indices(b_summed)
    (x, a_axes), (y, b_axes) = operand(a), operand(b)
    # The axes of x have their own numbers as labels, and those of y come after them.
    b_axes = renumbered(b_axes, lambda axis: x.ndim + axis)
    partners: dict[int, int] = {}
    for i, j in zip(a_summed, b_summed, strict=True):
        a.legs[i].test_contractible(b.legs[j])
        partners.update(zip(flatten([b_axes[j]]), flatten([a_axes[i]]), strict=True))
    a_kept = [i for i in range(a.rank) if i not in a_summed]
    b_kept = [j for j in range(b.rank) if j not in b_summed]
    kept = [a_axes[i] for i in a_kept] + [b_axes[j] for j in b_kept]
    output = flatten(kept)
    y_labels = [partners.get(label, label) for label in range(x.ndim, x.ndim + y.ndim)]
    network = x, list(range(x.ndim)), y, y_labels, output
    if type(a) is type(b):
        result = einsum(*network)
    else:
        bound = int(type(a) is Resident)
        result = BlockPlan(*network, bound=[bound])((y, x)[bound])
    if not output:
        return np.asarray(result)[()]
    labels = npc._drop_duplicate_labels(
        [a._labels[i] for i in a_kept], [b._labels[j] for j in b_kept]
    )
    legs = [a.legs[i] for i in a_kept] + [b.legs[j] for j in b_kept]
    return make_resident(result, legs, labels, renumbered(kept, output.index))


def _inner(a: Any, b: Any, axes: Any = "labels", do_conj: bool = False) -> Any:
    a, b = resident(a), resident(b)
    if axes == "labels":
        axes = a._labels, a._labels if do_conj else list(map(a._conj_leg_label, a._labels))
    if axes != "range":
        a, b = a.transpose(axes[0]), b.transpose(axes[1])
    x = a._stored.fetch()
    return np.asarray((x if do_conj else x.conj()).vdot(b._tensor_like(a._axes)))[()]


def _check_arrays() -> None:
    sample = npc.Array.from_ndarray_trivial([1.0])
    for name in sorted(vars(sample).keys() ^ (DESCRIPTION | BLOCKS)):
        raise LookupError(f"an Array differs in the field {name}")
    # TeNPy 1.0 has no symmetries that shift.
    for name in sorted(INHERITED - {"shift_charges_horizontal"}):
        getattr(sample, name)
    check_mentions(npc.tensordot, "_drop_duplicate_labels")


def patches() -> Iterator[Patch]:
    _check_arrays()
    for name, served in (("tensordot", _tensordot), ("inner", _inner)):
        yield replacing(npc, name, partial(for_residents, served=served, operands=2))
