"""Contractions of block tensors that are compiled once and run many times."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ketla import _core
from ketla._backends import spec_of
from ketla._block_calls import DTYPES, BlockCall, common_memory, compute, inspect
from ketla._block_storage import ENTRY_WORK, gather_blocks
from ketla._block_tensor import BlockTensor
from ketla._libraries import DType, Library
from ketla._networks import NconOrder, Network, path_of, read_einsum, read_ncon, result_modes
from ketla._operands import COMPLEX


class BlockPlan:
    """A contraction that is compiled for operands with given legs, totals and precision.

        h = ketla.BlockPlan("awb,bstd,wusx,xvty,cyd->auvc", left, theta, w1, w2, right,
                            bound=[0, 2, 3, 4])
        h_theta = h(theta)

    The arguments are those of `ketla.einsum`. A call takes the operands that are not bound. A plan
    with one such, whose legs its result has, is an operator for `ketla.lanczos`, `arnoldi` and
    `expm_multiply`. It runs on the backend on which it was made.

    Args:
        bound: The numbers of the operands whose values stay the same. The plan keeps a copy of them,
            drops their blocks of zeros, and applies a sparse one such as an MPO tensor cheaply.

    Attributes:
        products: The multiplications of a run.
    """

    __slots__ = ("_free", "_keeper", "_library", "_modes", "_plan", "_symmetry", "products")

    def __init__(
        self, subscripts: Any, /, *operands: Any, bound: Iterable[int] = (), optimize: Any = True
    ) -> None:
        self._compile(*read_einsum(subscripts, operands, optimize), bound)

    @classmethod
    def ncon(
        cls,
        tensors: Iterable[BlockTensor],
        labels: Iterable[Iterable[int]],
        order: NconOrder = None,
        *,
        bound: Iterable[int] = (),
    ) -> Self:
        """The plan for the arguments of `ketla.ncon`."""
        plan = cls.__new__(cls)
        plan._compile(read_ncon(labels, order), list(tensors), bound)
        return plan

    def _compile(self, network: Network, operands: Sequence[Any], bound: Iterable[int]) -> None:
        if not operands:
            raise ValueError("a plan needs at least one operand")
        library, dtype, blocks = gather_blocks(operands, mixed=True)
        if not isinstance(bound, Iterable):
            raise TypeError(f"bound is {bound!r}, and must be a list of operands' numbers")
        numbers = set(normalize_axis_tuple(tuple(bound), len(blocks), "bound"))
        free = [number for number in range(len(blocks)) if number not in numbers]
        if len(free) == 1:
            # An operator's vectors have the type of its result, and are no conjugate views.
            blocks[free[0]] = operands[free[0]].astype(dtype)._resolved()._blocks
        flags = [int(number in numbers) for number in range(len(blocks))]
        with BlockCall(library) as call:
            work = ENTRY_WORK * sum([part.entries for part in blocks])
            self._plan, self.products = call.run(work, _core.block_plan, blocks, network, flags)
            self._keeper = call.context.keeper
        self._free = [blocks[number].without_values() for number in free]
        self._library, self._symmetry = library, operands[0]._symmetry
        self._modes = result_modes(network, operands)

    def _place(self, tensors: Iterable[BlockTensor]) -> tuple[Library, str | None]:
        """Returns the memory of a run's result, and the spec of the plan's backend if that is not
        the one which this memory would run on."""
        library = self._library
        for tensor in tensors:
            if tensor._library is not library:
                library = common_memory([library, tensor._library])
        if inspect(library, lambda context: context.keeper) is self._keeper:
            return library, None
        if library.spec is not None:
            raise TypeError(f"the plan is for {spec_of(self._keeper)}, and not for {library}")
        return library, spec_of(self._keeper)

    def _conformed(self, number: int, tensor: object) -> BlockTensor:
        """Returns an operand with the precision and the conjugation that the plan was made with."""
        if not isinstance(tensor, BlockTensor):
            raise TypeError(
                f"operand {number} is a {type(tensor).__name__}, and must be a BlockTensor"
            )
        model = self._free[number]
        if tensor._blocks.dtype != model.dtype:
            tensor = tensor.astype(self._widened(number, tensor._dtype))
        if tensor._blocks.is_conjugate == model.is_conjugate:
            return tensor
        return tensor.conj().copy().conj() if model.is_conjugate else tensor.copy()

    def _zeros(self) -> BlockTensor:
        """Returns zeros with the legs of the one unbound operand."""
        (library, spec), model = self._place([]), self._free[0]
        made = compute(library, 0, _core.block_zeros, model, model.dtype, spec=spec)
        return BlockTensor._of(library, self._symmetry, made)

    def _widened(self, number: int, given: DType) -> DType:
        """Returns the planned type, or its complex one for a complex operand."""
        planned = DTYPES[self._free[number].dtype]
        dtype = COMPLEX[planned] if given.kind == "c" else planned
        if not np.can_cast(given, dtype):
            raise TypeError(
                f"the plan was made for an operand of {planned}, which cannot hold {given}: make it "
                "with an operand of that type"
            )
        return dtype

    def __call__(self, *tensors: BlockTensor) -> Any:
        if len(tensors) != len(self._free):
            raise TypeError(f"the plan has {len(self._free)} unbound operands, not {len(tensors)}")
        operands = [self._conformed(number, tensor) for number, tensor in enumerate(tensors)]
        library, spec = self._place(operands)
        arguments = self._plan, [tensor._blocks for tensor in operands], self._modes
        made = compute(library, self.products, _core.block_plan_run, *arguments, spec=spec)
        return BlockTensor._or_number(library, self._symmetry, made)

    def _describe(self) -> tuple[list[int], int, int]:
        with BlockCall(*self._place([])) as call:
            return call.run(0, _core.block_plan_describe, self._plan)

    @property
    def path(self) -> list[tuple[int, ...]]:
        """The order, as `optimize` takes it."""
        return path_of(self._describe()[0])

    @property
    def bound_bytes(self) -> int:
        """The memory that the copies of the bound operands take."""
        return self._describe()[1]

    @property
    def scratch_bytes(self) -> int:
        """The memory that a run takes for its intermediates."""
        return self._describe()[2]

    def __repr__(self) -> str:
        return (
            f"<BlockPlan on {spec_of(self._keeper)} with {len(self._free)} unbound operands "
            f"and {self.products} multiplications>"
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError("a plan cannot be pickled or copied: make another from its tensors")
