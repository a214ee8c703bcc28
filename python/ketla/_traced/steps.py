"""Functions of several tensors, block tensors among them, as steps of PyTorch's autograd."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeAlias

import torch

from ketla._block_tensor import BlockTensor
from ketla._results import Array
from ketla._traced.blocks import layout_of

# Block tensors and arrays, with None for a tangent or cotangent of zero.
Parts: TypeAlias = Sequence[Any]


def _refuse_second(*_: Any) -> NoReturn:
    raise TypeError("Ketla has no second derivatives of factorisations")


@dataclass
class Step:
    """A function of block tensors and arrays, which PyTorch sees as their vectors.

    Attributes:
        pushforward: Takes the inputs, the outputs and the inputs' tangents.
        pullback: Takes the inputs, the outputs, their cotangents, and which inputs need one.
        is_static: Whether the outputs' layouts follow from those of the inputs.
        inputs, outputs: The layout of each, or None for an array.
    """

    function: Callable[..., Parts]
    pushforward: Callable[[Parts, Parts, Parts], Parts] = _refuse_second
    pullback: Callable[[Parts, Parts, Parts, Sequence[bool]], Parts] = _refuse_second
    is_static: bool = True
    inputs: Parts = field(default_factory=list)
    outputs: Parts = field(default_factory=list)

    def run(self, *operands: Any) -> list[Any]:
        self.inputs = _layouts(operands)
        vectors = _Apply.apply(self, *_vectors(operands))
        return _parts(self.outputs, vectors)


def _layouts(parts: Parts) -> list[BlockTensor | None]:
    return [layout_of(it) if isinstance(it, BlockTensor) else None for it in parts]


def _vectors(parts: Parts) -> list[Array]:
    return [it.values if isinstance(it, BlockTensor) else it for it in parts]


def _parts(layouts: Parts, vectors: Sequence[Array]) -> list[Any]:
    pairs = zip(layouts, vectors, strict=True)
    return [it if layout is None or it is None else layout.with_values(it) for layout, it in pairs]


def _in_type_of(a: Array, cotangent: Array) -> Array:
    if cotangent is None:
        return None
    return (cotangent if a.is_complex() else cotangent.real).to(a.dtype)


class _Apply(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(step: Step, *vectors: Array) -> tuple[Array, ...]:
        plain = [it if it is None else it.detach().resolve_conj() for it in vectors]
        results = step.function(*_parts(step.inputs, plain))
        step.outputs = _layouts(results)
        return tuple(it.detach() for it in _vectors(results))

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], outputs: tuple[Array, ...]) -> None:
        context.step, *vectors = inputs
        context.save_for_backward(*vectors, *outputs)
        context.save_for_forward(*vectors, *outputs)
        context.set_materialize_grads(False)

    @staticmethod
    def backward(context: Any, *cotangents: Array) -> tuple[Array, ...]:
        step, saved, needed = context.step, context.saved_tensors, context.needs_input_grad[1:]
        if all(it is None for it in cotangents):
            return (None,) * (1 + len(needed))
        inputs, outputs = saved[: len(needed)], saved[len(needed) :]
        point = _parts(step.inputs, inputs), _parts(step.outputs, outputs)
        found = _vectors(step.pullback(*point, _parts(step.outputs, cotangents), needed))
        return None, *map(_in_type_of, inputs, found)

    @staticmethod
    def jvp(context: Any, _: None, *tangents: Array) -> tuple[Array, ...]:
        step, forward = context.step, torch.autograd.forward_ad
        # As in autograd.py, an outer jvp must see this.
        with forward._set_fwd_grad_enabled(True):
            saved = [
                it if it is None else forward.unpack_dual(it, level=0).primal
                for it in context.saved_tensors
            ]
            inputs, outputs = saved[: len(tangents)], saved[len(tangents) :]
            point = _parts(step.inputs, inputs), _parts(step.outputs, outputs)
            return tuple(_vectors(step.pushforward(*point, _parts(step.inputs, tangents))))

    @staticmethod
    def vmap(batch: Any, axes: Sequence[int | None], step: Step, *vectors: Array) -> Any:
        if not step.is_static:
            raise TypeError(
                "vmap cannot make one cut across blocks, whose ranks depend on the values"
            )
        pairs = list(zip(vectors, axes[1:], strict=True))
        results = [
            _Apply.apply(step, *(a if axis is None else a.select(axis, i) for a, axis in pairs))
            for i in range(batch.batch_size)
        ]
        return tuple(map(torch.stack, zip(*results, strict=True))), 0
