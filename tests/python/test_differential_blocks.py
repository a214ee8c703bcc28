"""Seeded networks of block tensors against dense einsum, and fermionic ones against symmray."""

import os
from types import SimpleNamespace

import numpy as np
import pytest
from block_samples import (
    BOSONIC,
    FERMIONIC,
    dense_of,
    graded_einsum,
    index_charges,
    pick,
    random_leg,
    random_tensor,
)
from samples import check_close

import ketla
from ketla import BlockPlan, BlockTensor, Leg

FIRST = int(os.environ.get("KETLA_TEST_FIRST_DRAW", "0"))
DRAWS = range(FIRST, FIRST + int(os.environ.get("KETLA_TEST_DRAWS", "200")))
TYPES = [["float32"], ["float64"], ["complex64"], ["complex128"]]
TYPES += [["float32", "complex64"], ["float64", "complex128"], ["complex64", "float64"]]


def random_operand(rng, legs, dtype, total):
    """It may be a conjugate view, be in host memory, or have blocks of zeros."""
    a = random_tensor(rng, legs, dtype, total).to("cpu")
    if rng.random() < 0.3:
        for block in a.to_blocks()[1]:
            block *= rng.random() < 0.5
    a = a.to() if rng.random() < 0.8 else a
    return a.conj().copy().conj() if rng.random() < 0.3 else a


def random_network(rng):
    """Each label is on one leg or on two, which may be of one tensor. The totals are those of one
    choice of indices, so that the result is seldom zero."""
    symmetry, count = pick(rng, BOSONIC + FERMIONIC), rng.integers(1, 5)
    ends = [[] for _ in range(count)]
    kept = []
    for label in range(rng.integers(count, 8)):
        leg = random_leg(rng, symmetry)
        charge = pick(rng, index_charges(leg))
        ends[label if label < count else rng.integers(count)].append((label, leg, charge))
        if rng.random() < 0.6:
            ends[rng.integers(count)].append((label, leg.conj(), -charge))
        else:
            kept.append(label)
    network = SimpleNamespace(terms=[], tensors=[], kept=rng.permutation(kept).astype(int).tolist())
    types = pick(rng, TYPES)
    for own in ends:
        term, legs, charges = zip(*(own[i] for i in rng.permutation(len(own))), strict=True)
        network.terms.append(term)
        network.tensors.append(random_operand(rng, legs, pick(rng, types), sum(charges)))
    return network


def random_path(rng, count):
    return [tuple(rng.permutation(left)[:2]) for left in range(count, 1, -1)]


def arguments_of(network, tensors):
    pairs = zip(tensors, network.terms, strict=True)
    return [*(item for pair in pairs for item in pair), network.kept]


def check_contraction(result, network, tensors):
    dtype = np.result_type(*(a.dtype for a in tensors))
    assert not network.kept or result.dtype == dtype
    error = abs(dense_of(result) - graded_einsum(tensors, network.terms, network.kept))
    moduli = [abs(a.to_dense()) for a in tensors]
    assert (error <= 100 * np.finfo(dtype).eps * np.einsum(*arguments_of(network, moduli))).all()


@pytest.mark.parametrize("draw", DRAWS)
def test_contractions_and_plans(draw):
    rng = np.random.default_rng(draw)
    network = random_network(rng)
    tensors, count = list(network.tensors), len(network.tensors)
    for optimize in True, random_path(rng, count):
        result = ketla.einsum(*arguments_of(network, tensors), optimize=optimize)
        check_contraction(result, network, tensors)

    bound = rng.permutation(count)[: rng.integers(count)].tolist()
    free = [number for number in range(count) if number not in bound]
    optimize = pick(rng, [True, random_path(rng, count)])
    plan = BlockPlan(*arguments_of(network, tensors), bound=bound, optimize=optimize)
    for _ in range(2):
        check_contraction(plan(*(tensors[number] for number in free)), network, tensors)
        for number in free:
            old = tensors[number]
            tensors[number] = random_operand(rng, old.legs, old.dtype, old.total)


@pytest.mark.parametrize("draw", DRAWS[: len(DRAWS) // 5])
def test_conjugation_and_fusing_commute_up_to_twists(draw):
    rng = np.random.default_rng(draw)
    symmetry = pick(rng, FERMIONIC)
    a = random_tensor(rng, [random_leg(rng, symmetry) for _ in range(4)], "complex128")
    against = [axis for axis in (2, 3) if a.legs[axis].direction != a.legs[1].direction]
    check_close(a.fuse(1, 2, 3).conj().to_dense(), a.conj().twist(against).fuse(1, 2, 3).to_dense())


def in_symmray(a):
    """Its sectors ascend, and its dual legs are those that go out."""
    symmray = pytest.importorskip("symmray")
    kind = getattr(symmray, f"{a.symmetry.factors[0]}FermionicArray")
    maps = [np.repeat(leg.charges, leg.extents).tolist() for leg in a.legs]
    duals = [leg.direction == "out" for leg in a.legs]
    return kind.from_dense(a.to_dense(), maps, duals, charge=a.total[0])


@pytest.mark.parametrize("draw", DRAWS[: len(DRAWS) // 5])
def test_fermionic_signs_are_symmrays(draw):
    rng = np.random.default_rng(draw)
    symmetry = pick(rng, FERMIONIC[:2])
    charges = [0, 1] if symmetry.moduli[0] else [-1, 0, 1]
    legs = [
        Leg(symmetry, charges, rng.integers(1, 3, len(charges)), pick(rng, ["in", "out"]))
        for _ in range(6)
    ]
    a, b, loop = (
        random_tensor(rng, own, "complex128", [0])
        for own in (
            legs[:4],
            [legs[4], legs[3].conj(), legs[5], legs[1].conj()],
            [legs[0], legs[1], legs[0].conj(), legs[2]],
        )
    )
    x, y, order = in_symmray(a), in_symmray(b), tuple(rng.permutation(4).tolist())
    axes = (1, 3), (3, 1)
    for ours, theirs in [
        (a.transpose(order), x.transpose(order)),
        (a.conj(), x.conj(phase_dual=False)),
        (a.twist(0, 3), x.phase_flip(0, 3)),
        (ketla.tensordot(a, b, axes), x.tensordot(y, axes)),
        (
            ketla.tensordot(b.conj(), a.conj(), axes[::-1]),
            y.conj(phase_dual=False).tensordot(x.conj(phase_dual=False), axes[::-1]),
        ),
        (ketla.einsum("abac->cb", loop), in_symmray(loop).einsum("abac->cb")),
    ]:
        assert isinstance(ours, BlockTensor)
        check_close(ours.to_dense(), theirs.to_dense())
