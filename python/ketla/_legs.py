"""The symmetries and legs of block tensors."""

from __future__ import annotations

import operator
import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ketla._libraries import on_host
from ketla._operands import choose

Direction: TypeAlias = Literal["in", "out"]
Integers: TypeAlias = NDArray[np.int64]

# A leg as the binding takes and gives it: the bytes of its charges and extents, and its direction.
PackedLeg: TypeAlias = tuple[bytes, bytes, int]

_MOST_FACTORS = 8
_LARGEST_CHARGE = 2**40
SIGNS = {"in": 1, "out": -1}


def as_integers(name: str, given: ArrayLike) -> Integers:
    a = on_host(given)
    if a.size > 0 and not (a.dtype.kind == "i" or (a.dtype.kind == "u" and a.max() < 2**63)):
        raise TypeError(f"{name} must be integers that fit int64, and not of type {a.dtype}")
    return a.astype(np.int64, copy=False)


def factor_name(modulus: int) -> str:
    return f"Z{modulus}" if modulus else "U1"


def _modulus(factor: str) -> int:
    if factor == "U1":
        return 0
    if not (isinstance(factor, str) and re.fullmatch(r"Z[1-9][0-9]{0,11}", factor)):
        raise ValueError(f"a factor is {factor!r}, and must be 'U1' or a name such as 'Z2'")
    return int(factor[1:])


def _fermionic_factors(given: bool | Iterable[int], count: int) -> tuple[int, ...]:
    """Refuses a flag for each factor, such as [True, False], which would name other factors."""
    if given is False or (given is True and count == 1):
        return tuple(range(given))
    if isinstance(given, Iterable):
        listed = list(given)
        if not any(isinstance(number, (bool, np.bool_)) for number in listed):
            numbers = set(map(operator.index, listed))
            if len(numbers) == len(listed):
                return tuple(sorted(numbers))
    raise ValueError(
        f"fermionic is {given!r}, and must list the numbers of the factors that count fermions, "
        "such as [0]"
    )


@dataclass(frozen=True, init=False, repr=False)
class Symmetry:
    """An abelian group, as a product of up to eight factors: `Symmetry("U1", "Z2")`.

    A charge has an integer for each factor. With no factors, tensors are dense.

    Attributes:
        moduli: For each factor, 0 for "U1" and n for "Zn".
        fermionic: The numbers of the factors that count fermions, from 0. A charge is odd if those
            parts add up to an odd number. As an argument, True stands for the only factor.
    """

    __module__ = "ketla"  # for pickles

    moduli: tuple[int, ...]
    fermionic: tuple[int, ...]

    def __init__(self, *factors: str, fermionic: bool | Iterable[int] = False) -> None:
        moduli = tuple(map(_modulus, factors))
        if len(moduli) > _MOST_FACTORS:
            raise ValueError(f"there are {len(moduli)} factors, and at most {_MOST_FACTORS} may be")
        graded = _fermionic_factors(fermionic, len(moduli))
        for number in graded:
            if not 0 <= number < len(moduli):
                raise ValueError(f"factor {number} is fermionic, but there are {len(moduli)}")
            if moduli[number] % 2:
                raise ValueError(f"factor {number} is {factors[number]}, which has no parity")
        object.__setattr__(self, "moduli", moduli)
        object.__setattr__(self, "fermionic", graded)

    @property
    def factors(self) -> tuple[str, ...]:
        """The names of the factors."""
        return tuple(map(factor_name, self.moduli))

    def __repr__(self) -> str:
        grading = [f"fermionic={list(self.fermionic)}"] if self.fermionic else []
        return f"Symmetry({', '.join([*map(repr, self.factors), *grading])})"

    def _charges(self, name: str, given: ArrayLike) -> Integers:
        """Returns a list of charges as rows, with each part of a factor Zn from 0 to n - 1."""
        count = len(self.moduli)
        charges = as_integers(name, given)
        if charges.ndim == 1 and (count == 1 or charges.size == 0):
            charges = charges.reshape(len(charges), count)
        if charges.ndim != 2 or charges.shape[1] != count:
            raise ValueError(
                f"{name} have shape {charges.shape}, but each charge of {self} has {count} parts"
            )
        if (
            charges.size
            and not -_LARGEST_CHARGE <= charges.min() <= charges.max() <= _LARGEST_CHARGE
        ):
            raise ValueError(f"{name} must be at most 2**40 in size")
        if any(self.moduli):
            moduli = np.array(self.moduli)
            return np.where(moduli > 0, charges % np.maximum(moduli, 1), charges)
        return charges

    def _total(self, given: ArrayLike | None, name: str = "total") -> list[int]:
        if given is None:
            return [0] * len(self.moduli)
        total: list[int] = as_integers(name, given).reshape(-1).tolist()
        if len(total) != len(self.moduli):
            raise ValueError(
                f"{name} is {given}, but a charge of {self} has {len(self.moduli)} parts"
            )
        return total


class Leg:
    """One index of a block tensor: a list of sectors, each with a charge and an extent.

        spin = Leg(Symmetry("U1"), [1, -1])

    Legs are immutable, and equal if all of their arguments are. A leg is contracted with its `conj`.

    Args:
        symmetry: The group of the charges.
        charges: One for each sector; they may repeat. A charge is a list with an integer for each
            factor, or a bare integer if there is one factor. A dense leg of extent n is
            `Leg(Symmetry(), [()], [n])`.
        extents: One for each sector, by default all 1.
        direction: A block's charges count as they are on a leg that goes "in", and negated on one
            that goes "out".
    """

    __module__ = "ketla"  # for pickles
    __slots__ = ("_packed", "_symmetry")

    def __init__(
        self,
        symmetry: Symmetry,
        charges: ArrayLike,
        extents: ArrayLike | None = None,
        direction: Direction = "in",
    ) -> None:
        if not isinstance(symmetry, Symmetry):
            raise TypeError(f"symmetry is a {type(symmetry).__name__}, and must be a Symmetry")
        rows = symmetry._charges("charges", charges)
        sizes = as_integers("extents", np.ones(len(rows), int) if extents is None else extents)
        if sizes.shape != (len(rows),):
            raise ValueError(f"extents has shape {sizes.shape}, but there are {len(rows)} charges")
        for sector in np.flatnonzero(sizes < 1):
            raise ValueError(
                f"sector {sector} has extent {sizes[sector]}, which must be at least 1"
            )
        self._symmetry = symmetry
        self._packed: PackedLeg = (
            rows.tobytes(),
            sizes.tobytes(),
            choose("direction", direction, SIGNS),
        )

    @classmethod
    def _of(cls, symmetry: Symmetry, packed: PackedLeg) -> Self:
        leg = cls.__new__(cls)
        leg._symmetry, leg._packed = symmetry, packed
        return leg

    @property
    def symmetry(self) -> Symmetry:
        return self._symmetry

    @property
    def charges(self) -> Integers:
        """A row for each sector, with a column for each factor."""
        shape = len(self.extents), len(self._symmetry.moduli)
        return np.frombuffer(self._packed[0], np.int64).reshape(shape)

    @property
    def extents(self) -> Integers:
        """How many indices each sector has."""
        return np.frombuffer(self._packed[1], np.int64)

    @property
    def direction(self) -> Direction:
        return "in" if self._packed[2] > 0 else "out"

    @property
    def size(self) -> int:
        """The extent of the dense tensor's axis, along which the sectors follow one another."""
        return sum(array("q", self._packed[1]))

    def conj(self) -> Self:
        """The leg with the same sectors and the opposite direction."""
        charges, extents, sign = self._packed
        return self._of(self._symmetry, (charges, extents, -sign))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Leg):
            return NotImplemented
        return self._packed == other._packed and self._symmetry == other._symmetry

    def __hash__(self) -> int:
        return hash(self._packed)

    def __reduce__(self) -> tuple[Any, ...]:
        return Leg, (self._symmetry, self.charges, self.extents, self.direction)

    def __repr__(self) -> str:
        single = len(self._symmetry.moduli) == 1
        charges = (self.charges[:, 0] if single else self.charges).tolist()
        return f"Leg({self._symmetry}, {charges}, {self.extents.tolist()}, {self.direction!r})"


def pack_legs(
    legs: Iterable[Leg], symmetry: Symmetry | None = None
) -> tuple[Symmetry, list[PackedLeg]]:
    """Returns the symmetry that the legs must share, and the legs as the binding takes them."""
    packed = []
    for number, leg in enumerate(legs):
        if not isinstance(leg, Leg):
            raise TypeError(f"leg {number} is a {type(leg).__name__}, and must be a Leg")
        symmetry = symmetry or leg._symmetry
        if leg._symmetry is not symmetry and leg._symmetry != symmetry:
            raise ValueError(f"leg {number} has {leg._symmetry}, and must have {symmetry}")
        packed.append(leg._packed)
    if symmetry is None or not packed:
        raise ValueError("there must be at least one leg")
    return symmetry, packed
