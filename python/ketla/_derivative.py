"""The choices that a factorisation takes for its derivatives."""

from typing import TypeAlias, TypedDict

Choices: TypeAlias = tuple[tuple[str, float], ...]


class Derivative(TypedDict, total=False):
    """A factorisation's `derivative`, such as {"broadening": 1e-6}. PyTorch and JAX get the true
    derivative by default, and NoDerivativeError where there is none.

    Attributes:
        broadening: Replace each 1 / gap by gap / (gap^2 + b^2), where b is this times the largest
            value. Nothing is refused then, but the derivative is not the true one.
        degeneracy: Values that are closer than this times the largest count as equal. By default,
            those do that rounding cannot tell apart.
        gauge_tolerance: How much a loss may depend on a multiplet's basis or on a vector's phase,
            relative to its whole gradient. The default is the root of epsilon.
        assume_invariant: Vouch that the loss uses a multiplet's values only in a symmetric function
            of their own, and ignores each vector that is not unique and gets no gradient. Forward
            mode needs this at a multiplet, even with absorbed factors.
        constant_rank: For a QR or LQ of deficient rank, take the rank to stay as it is.
    """

    broadening: float
    degeneracy: float
    gauge_tolerance: float
    assume_invariant: bool
    constant_rank: bool


def read_derivative(given: Derivative) -> Choices:
    choices = []
    for name, value in given.items():
        kind = Derivative.__annotations__.get(name)
        if kind is None:
            known = ", ".join(Derivative.__annotations__)
            raise TypeError(f"derivative has the key {name!r}, which is none of {known}")
        if not 0 <= kind(value) < float("inf"):
            raise ValueError(f"{name} is {value}, and must be finite and not negative")
        choices.append((name, kind(value)))
    return tuple(choices)
