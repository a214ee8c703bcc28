"""Random block tensors, and what their operations mean for the dense tensors."""

from itertools import combinations

import numpy as np
from samples import gaussian

from ketla import BlockTensor, Leg, Symmetry

U1 = Symmetry("U1")
BOSONIC = [Symmetry(), U1, Symmetry("Z2"), Symmetry("Z3"), Symmetry("U1", "Z2")]
FERMIONIC = [
    Symmetry("Z2", fermionic=True),
    Symmetry("U1", fermionic=True),
    Symmetry("U1", "U1", fermionic=[0, 1]),
    Symmetry("Z3", "Z4", fermionic=[1]),
]
WIDE = Leg(U1, [-1, 0, 1], [2, 3, 4])
SPIN = Leg(U1, [1, 0])


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_leg(rng, symmetry, most=3):
    """Its charges may repeat, and are in no order."""
    count = rng.integers(1, most + 1)
    charges = rng.integers(-1, 2, (count, len(symmetry.moduli)))
    return Leg(symmetry, charges, rng.integers(1, most, count), pick(rng, ["in", "out"]))


def index_charges(leg):
    """Returns the charge that each index brings in."""
    return np.repeat(leg.charges, leg.extents, axis=0) * (1 if leg.direction == "in" else -1)


def allowed(legs, total):
    excess = np.zeros(len(total), int) - total
    for leg in legs:
        excess = excess[..., None, :] + index_charges(leg)
    moduli = [modulus or 10**9 for modulus in legs[0].symmetry.moduli]
    return (excess % np.array(moduli, int) == 0).all(-1)


def random_dense(rng, legs, total, dtype="float64"):
    mask = allowed(legs, total)
    return gaussian(rng, mask.shape, dtype) * mask


def random_tensor(rng, legs, dtype="float64", total=None):
    """Without a total, it takes one that leaves the tensor a block."""
    if total is None:
        total = sum(pick(rng, index_charges(leg)) for leg in legs)
    return BlockTensor.from_dense(legs, random_dense(rng, legs, total, dtype), total)


def parities(leg):
    return index_charges(leg)[:, list(leg.symmetry.fermionic)].sum(1) % 2


def graded_einsum(tensors, terms, kept):
    """The contraction as the convention defines it. All legs stand in a row, and swaps take each
    pair to the front with its outgoing leg first, and the others into the result's order."""
    row = [
        (label, leg)
        for a, term in zip(tensors, terms, strict=True)
        for label, leg in zip(term, a.legs, strict=True)
    ]
    places = [
        (1, kept.index(label)) if label in kept else (0, label, leg.direction == "in")
        for label, leg in row
    ]
    wide = np.result_type(float, *(a.dtype for a in tensors))
    arguments = []
    for a, term in zip(tensors, terms, strict=True):
        arguments += a.to_dense().astype(wide), list(term)
    labels = sorted({label for label, _ in row})
    odd = {label: parities(leg) for label, leg in row}
    grids = dict(zip(labels, np.ix_(*(odd[label] for label in labels)), strict=True))
    swaps = np.zeros([len(odd[label]) for label in labels], int)
    for first, second in combinations(range(len(row)), 2):
        if places[first] > places[second]:
            swaps += grids[row[first][0]] * grids[row[second][0]]
    return np.einsum(*arguments, (-1.0) ** swaps, labels, list(kept))


def dense_of(result):
    return result.to_dense() if isinstance(result, BlockTensor) else np.asarray(result)
