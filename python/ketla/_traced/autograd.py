"""Kernels in PyTorch's autograd, in both modes, and under the transforms of torch.func."""

import pickle
from collections.abc import Sequence
from functools import cache
from math import prod
from typing import Any

import numpy as np
import torch

from ketla import _core
from ketla._calls import Call, run
from ketla._libraries import (
    DType,
    Torch,
    check_dense,
    for_another_library,
    library_of,
    type_of_tensor,
)
from ketla._networks import Labels, Network
from ketla._results import Array
from ketla._traced import in_graph
from ketla._traced.kernels import Blank, Kernel, Traced
from ketla._traced.rules import Linearized

_PAIR = "contract"  # the kernel whose arguments are two operands, the result and their labels


def _compute(kernel: Kernel, inputs: Sequence[Array]) -> list[Array]:
    library = library_of(inputs[0])
    inputs = [library.cast(library.adopt(a), library.dtype_of(a)) for a in inputs]
    outputs = [library.empty(blank.shape, blank.dtype) for blank in kernel.blanks]
    if kernel.name != _PAIR:
        run(library, kernel.work, getattr(_core, kernel.name), *kernel.bind(inputs, outputs))
        return outputs
    *terms, kept = kernel.arguments[-1]
    with Call(library) as call:
        shapes = [a.shape for a in inputs]
        _core.plan_contraction(call.context, shapes, Network(None, tuple(terms), kept))
        call.run(kernel.work, _core.contract, inputs, outputs[0])
    return outputs


def _allocate(inputs: Sequence[Array], kernel: str) -> list[Array]:
    library = library_for(inputs)
    blanks = pickle.loads(bytes.fromhex(kernel)).blanks
    return [inputs[0].new_empty(it.shape, dtype=library.dtypes[it.dtype]) for it in blanks]


@cache
def _operator() -> Any:
    """Returns the operator by which a compiled graph holds a kernel. It has no derivatives of its
    own, so it is used only inside _Apply."""
    # A kernel waits on its stream, so the compiler must keep it out of CUDA graphs.
    tag = getattr(torch.Tag, "cudagraph_unsafe", None)
    operator = torch.library.custom_op(
        "ketla::run",
        lambda inputs, kernel: _compute(pickle.loads(bytes.fromhex(kernel)), inputs),
        mutates_args=(),
        schema="(Tensor[] inputs, str kernel) -> Tensor[]",
        **({} if tag is None else {"tags": [tag]}),
    )
    operator.register_fake(_allocate)
    return operator


def _pull_pair(kernel: Kernel, a: Array, b: Array, c: Array, needed: Sequence[bool]) -> list[Array]:
    of_a, of_b, of_c = kernel.arguments[-1]
    contract = library_for([a]).contract_pair
    return [
        contract(c, b.conj(), (of_c, of_b, of_a)) if needed[0] else None,
        contract(a.conj(), c, (of_a, of_c, of_b)) if needed[1] else None,
    ]


def _push_pair(kernel: Kernel, a: Array, b: Array, da: Array, db: Array) -> Array:
    pairs = [pair for pair in ((da, b), (a, db)) if all(it is not None for it in pair)]
    terms = [_Apply.apply(kernel, *pair)[0] for pair in pairs]
    return sum(terms[1:], terms[0]) if terms else None


def _batch_pair(kernel: Kernel, axes: Sequence[int | None], a: Array, b: Array) -> Array:
    """Gives the batch a label, so that an operand without it is not repeated."""
    *terms, kept = kernel.arguments[-1]
    batch = 1 + max((*terms[0], *terms[1]), default=0)
    of_a, of_b = (
        term if axis is None else (*term[:axis], batch, *term[axis:])
        for term, axis in zip(terms, axes, strict=True)
    )
    return library_for([a]).contract_pair(a, b, (of_a, of_b, (batch, *kept)))


class _Apply(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(kernel: Kernel, *inputs: Array) -> tuple[Array, ...]:
        if torch._C._len_torch_dispatch_stack() or any(map(_is_fake, inputs)):
            return tuple(_operator()(list(inputs), pickle.dumps(kernel).hex()))
        return tuple(_compute(kernel, inputs))

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], outputs: tuple[Array, ...]) -> None:
        context.kernel, *arrays = inputs
        context.count = len(arrays)
        saved = arrays if context.kernel.name == _PAIR else [*arrays, *outputs]
        context.save_for_backward(*saved)
        context.save_for_forward(*saved)
        context.set_materialize_grads(False)

    @staticmethod
    def backward(context: Any, *cotangents: Array) -> tuple[Array, ...]:
        kernel, saved, count = context.kernel, context.saved_tensors, context.count
        needed = context.needs_input_grad[1:]
        if all(it is None for it in cotangents):
            return (None,) * (1 + len(needed))
        if kernel.name == _PAIR:
            found = _pull_pair(kernel, saved[0], saved[1], cotangents[0], needed)
        else:
            linearized = Linearized(library_for(saved), kernel, saved[:count], saved[count:])
            found = linearized.pullback(cotangents, needed)
        return None, *found

    @staticmethod
    def jvp(context: Any, _: None, *tangents: Array) -> tuple[Array, ...]:
        kernel, count, forward = context.kernel, context.count, torch.autograd.forward_ad
        # PyTorch turns forward mode off here, which would give an outer jvp a silent zero. Its
        # only level is 0, which it does not know to be the present one while it compiles.
        with forward._set_fwd_grad_enabled(True):
            saved = [forward.unpack_dual(it, level=0).primal for it in context.saved_tensors]
            if kernel.name == _PAIR:
                return (_push_pair(kernel, *saved, *tangents),)
            linearized = Linearized(library_for(saved), kernel, saved[:count], saved[count:])
            return tuple(linearized.pushforward(tangents))

    @staticmethod
    def vmap(batch: Any, axes: Sequence[int | None], kernel: Kernel, *inputs: Array) -> Any:
        if kernel.name == _PAIR:
            return (_batch_pair(kernel, axes[1:], *inputs),), 0
        stacks = [
            a.expand(batch.batch_size, *a.shape) if axis is None else a.movedim(axis, 0)
            for a, axis in zip(inputs, axes[1:], strict=True)
        ]
        return _Apply.apply(kernel.stacked(int(batch.batch_size)), *stacks), 0


def _is_fake(a: Array) -> bool:
    return type(a).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__


class _TracedTorch(Traced):
    name, xp, array_type = Torch.name, torch, torch.Tensor

    def __init__(self, device: Any) -> None:
        if device.type not in ("cpu", "cuda"):
            raise TypeError(f"Ketla has no backend for tensors on {device}")
        self.device = device
        self.dtypes = {np.dtype(code): getattr(torch, np.dtype(code).name) for code in "fdFD"}

    def adopt(self, a: Any) -> Array:
        if not isinstance(a, torch.Tensor):
            return torch.as_tensor(for_another_library(a), device=self.device)
        check_dense(torch, a)
        if a.device != self.device:
            raise TypeError(f"the arrays are of PyTorch on {self.device} and on {a.device}")
        return a

    def dtype_of(self, a: Array) -> DType:
        return type_of_tensor(a)

    def cast(self, a: Array, dtype: DType) -> Array:
        return a.to(self.dtypes[dtype])

    def compact(self, a: Array) -> Array:
        return a.clone()

    def apply(self, kernel: Kernel, inputs: Sequence[Array]) -> Sequence[Array]:
        outputs: Sequence[Array] = _Apply.apply(kernel, *inputs)
        return outputs

    def contract_pair(self, a: Array, b: Array, labels: tuple[Labels, Labels, Labels]) -> Array:
        extents = dict(zip(labels[0] + labels[1], map(int, (*a.shape, *b.shape)), strict=True))
        result = Blank(tuple(extents[label] for label in labels[2]), self.dtype_of(a))
        return self.run(_PAIR, (a, b, result, labels), prod(extents.values()))[0]

    def constant(self, a: Array) -> Array:
        return a.detach()

    def numbers_of(self, a: Array) -> list[float] | None:
        plain = torch.func.debug_unwrap(a)
        if in_graph.get() or plain.shape != a.shape:
            return None
        with torch._C._DisableFuncTorch():
            numbers: list[float] = plain.tolist()
        return numbers

    def to_integers(self, a: Array) -> Array:
        return a.to(torch.int64)


_on_device = cache(_TracedTorch)


def library_for(tensors: Sequence[Array]) -> _TracedTorch:
    return _on_device(tensors[0].device)
