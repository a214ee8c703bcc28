"""Calls of the binding as values, which a framework can store, batch and run later."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ketla import _core
from ketla._derivative import Choices
from ketla._libraries import NUMPY, DType, Library, Shape, library_of
from ketla._networks import Labels
from ketla._results import Array
from ketla._tracing import check_untraced


@dataclass(frozen=True)
class Blank:
    """Stands for an output."""

    shape: tuple[int, ...]
    dtype: DType


# The names of a rule's choices, in the order of their numbers.
RENORMALIZATIONS = None, "unit", "preserve"
ABSORPTIONS = None, "left", "right", "both"
MEASURES = "value", "modulus"


class RuleFields(NamedTuple):
    """Stands for a _core.Truncation."""

    max_rank: int
    min_rank: int
    atol: float
    rtol: float
    discard: float
    degeneracy: float
    renormalize: int
    absorb: int
    by: int


@dataclass(frozen=True)
class OptionFields:
    """Stands for a _core.DerivativeOptions."""

    choices: Choices


def bound(argument: Any) -> Any:
    if isinstance(argument, RuleFields):
        return _core.Truncation(*argument)
    if isinstance(argument, OptionFields):
        options = _core.DerivativeOptions()
        for name, value in argument.choices:
            setattr(options, name, value)
        return options
    return argument


@dataclass(frozen=True)
class Kernel:
    """A call of the binding, without its arrays.

    Attributes:
        name: The function's.
        arguments: Those after the context, with `...` for each input and a Blank for each output.
        work: As `run` takes it.
        choices: The user's, for its derivatives.
    """

    name: str
    arguments: tuple[Any, ...]
    work: float
    choices: Choices = ()

    @property
    def blanks(self) -> list[Blank]:
        return [argument for argument in self.arguments if isinstance(argument, Blank)]

    def place(self, inputs: Iterable[Array], outputs: Iterable[Array]) -> list[Any]:
        """Returns the arguments with these arrays in their places."""
        inputs, outputs = iter(inputs), iter(outputs)
        return [
            next(inputs) if it is ... else next(outputs) if isinstance(it, Blank) else it
            for it in self.arguments
        ]

    def bind(self, inputs: Iterable[Array], outputs: Iterable[Array]) -> list[Any]:
        """As `place`, in the types that the binding takes."""
        return list(map(bound, self.place(inputs, outputs)))

    def stacked(self, count: int) -> Self:
        """Returns the kernel for arrays that all have a further first axis."""
        arguments = tuple(
            Blank((count, *it.shape), it.dtype) if isinstance(it, Blank) else it
            for it in self.arguments
        )
        return replace(self, arguments=arguments, work=count * self.work)


class Traced(Library, ABC):
    """A framework that is following its arrays, which therefore may have no memory."""

    is_traced = True
    array_type: type

    def empty(self, shape: Shape, dtype: DType) -> Blank:
        return Blank(tuple(map(int, shape)), dtype)

    def like(self, a: Array) -> Blank:
        return self.empty(a.shape, self.dtype_of(a))

    def check_joinable(self, others: Sequence[Any]) -> None:
        """Refuses operands beside its own arrays that are not NumPy's, or constant lists."""
        check_untraced(others)
        for other in others:
            if library_of(other) is not NUMPY:
                raise TypeError(f"the arrays are of {self.name} and of {library_of(other)}")

    def run(
        self, name: str, arguments: Sequence[Any], work: float, choices: Choices = ()
    ) -> Sequence[Array]:
        """Calls a function of the binding, and returns an array for each Blank."""
        inputs = [it for it in arguments if isinstance(it, self.array_type)]
        others = tuple(... if isinstance(it, self.array_type) else it for it in arguments)
        return self.apply(Kernel(name, others, float(work), choices), inputs)

    @abstractmethod
    def apply(self, kernel: Kernel, inputs: Sequence[Array]) -> Sequence[Array]:
        """Returns the kernel's outputs, which have the derivatives that rules.py gives them."""

    @abstractmethod
    def contract_pair(self, a: Array, b: Array, labels: tuple[Labels, Labels, Labels]) -> Array:
        """Takes the labels of a, b and the result. Each is on two or three of them, once on each."""

    @abstractmethod
    def constant(self, a: Array) -> Array:
        """Returns the array without its derivatives."""

    @abstractmethod
    def numbers_of(self, a: Array) -> list[float] | None:
        """Returns a vector's entries, or None if the framework's shapes cannot depend on them."""

    @abstractmethod
    def to_integers(self, a: Array) -> Array: ...

    def identity(self, order: int, dtype: DType) -> Array:
        return self.adopt(np.eye(order, dtype=dtype))
