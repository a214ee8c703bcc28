"""A layer of TEBD's gates, whose SVDs run as one ragged batch.

One bond has too few blocks to fill a GPU. The bonds of a layer are independent, so each gets its
number as a further charge, and one SVD of their direct sum serves them all. The update needs only
the right factor V, since the new left site is the evolved pair of sites times V's conjugate.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial, wraps
from typing import Any, NamedTuple

import numpy as np
from tenpy.algorithms.tebd import TEBDEngine
from tenpy.linalg import np_conserved as npc
from tenpy.linalg.truncation import TruncationError, truncate

from ketla import _core
from ketla._block_calls import inspect
from ketla._block_storage import make_layout
from ketla._block_tensor import BlockTensor
from ketla._hosts import Routine, check_mentions
from ketla._legs import Leg, Symmetry
from ketla._results import Array
from ketla.tenpy import _memory
from ketla.tenpy._packing import to_ketla_charge, to_tenpy_leg
from ketla.tenpy._resident import Unserved, make_resident, or_else, resident
from ketla.tenpy._scope import serving
from ketla.tenpy._splits import in_nonzero_blocks, may_warn

# A batch ends once its thetas have so many entries as dense tensors.
_BATCH_ENTRIES = 2**26


class _Bond(NamedTuple):
    """A bond after its gate. Theta is the pair of sites times the singular values on their left."""

    number: int
    pair: Any
    theta: BlockTensor
    left_total: tuple[int, ...]


class _Update(NamedTuple):
    number: int
    left: Any
    values: Array
    right: Any
    error: Any
    norm: float


def _over(tensor: BlockTensor, legs: Sequence[Leg], total: Sequence[int]) -> BlockTensor:
    """Returns a view of the same blocks under other charges, which may be of another symmetry."""
    symmetry, layout = make_layout(tensor._library, legs, total)
    blocks = inspect(tensor._library, _core.block_over, layout, tensor._blocks)
    return BlockTensor._of(tensor._library, symmetry, blocks)


def _numbered_leg(symmetry: Symmetry, leg: Leg, number: int) -> Leg:
    charges = np.column_stack([np.full(len(leg.extents), number, np.int64), leg.charges])
    return Leg._of(symmetry, (charges.tobytes(), *leg._packed[1:]))


def _numbered(theta: BlockTensor, number: int) -> BlockTensor:
    """Returns theta with a first charge that is the number on its two bonds, and zero on its sites."""
    symmetry = Symmetry("U1", *theta.symmetry.factors)
    legs = list(map(partial(_numbered_leg, symmetry), theta.legs, (number, 0, 0, number)))
    return _over(theta, legs, (0, *theta.total))


def _apply_gate(psi: Any, index: int, gate: Any) -> _Bond:
    pair = resident(psi.get_theta(index - 1, n=2, formL=0.0))
    pair = npc.tensordot(gate, pair, (["p0*", "p1*"], ["p0", "p1"]))
    pair.itranspose(["vL", "p0", "p1", "vR"])
    theta = resident(pair.scale_axis(psi.get_SL(index - 1), "vL"))._tensor_like(range(4))
    return _Bond(index, pair, theta, tuple(to_ketla_charge(psi.get_B(index - 1, None).qtotal)))


def _cut(bond: _Bond, s: Array, vh: BlockTensor, own: Array, options: Any) -> _Update | None:
    """Truncates the bond whose values are s[own]. Returns None where TeNPy would warn of the cut."""
    if not own.any():
        raise Unserved("theta is zero")
    norm = np.linalg.norm(s[own])
    chosen, kept_norm, error = truncate(s[own] / norm, options)
    if may_warn(chosen, len(chosen), options):
        return None
    kept, theta, pair = own.copy(), bond.theta, bond.pair
    kept[own] = chosen
    rows = vh.mask(0, kept)
    new = Leg(theta.symmetry, rows.legs[0].charges[:, 1:], rows.legs[0].extents)
    legs = [to_tenpy_leg(pair.chinfo, new), *pair.legs[2:]]
    right = _over(rows, [new, *theta.legs[2:]], rows.total[1:])
    site = make_resident(right, legs, ["vL", "p", "vR"])
    left = npc.tensordot(pair, site.conj(), (["p1", "vR"], ["p*", "vR*"]))
    left.ireplace_labels(["p0", "vL*"], ["p", "vR"])
    norm *= kept_norm
    return _Update(bond.number, left / norm, s[kept] / norm, site, error, norm)


def _split_together(bonds: list[_Bond], options: Any) -> Iterator[tuple[int, _Update | None]]:
    """The thetas differ only in their outer legs."""
    first, *others = (_numbered(bond.theta, number) for number, bond in enumerate(bonds))
    whole = first.direct_sum(*others, axes=(0, 3), merge=False)
    _, s, vh = whole.svd(2, left_total=(0, *bonds[0].left_total))
    numbers = np.repeat(vh.legs[0].charges[:, 0], vh.legs[0].extents)
    nonzero = in_nonzero_blocks(s, vh)
    for number, bond in enumerate(bonds):
        yield bond.number, _cut(bond, s, vh, nonzero & (numbers == number), options)


def _prepare(engine: Any, indices: list[int], gates: Any) -> dict[int, _Update | None]:
    """Returns the updates of these bonds, and changes nothing."""
    _memory.make_room(_memory.device_room())
    alike: defaultdict[Any, list[_Bond]] = defaultdict(list)
    for index in indices:
        bond = _apply_gate(engine.psi, index, gates[index])
        directions = bond.theta.legs[0].direction, bond.theta.legs[3].direction
        if directions != ("in", "out"):
            raise Unserved("a bond runs from right to left")
        alike[bond.theta.legs[1:3], bond.theta.total, bond.left_total].append(bond)
    return dict(
        pair for bonds in alike.values() for pair in _split_together(bonds, engine.trunc_params)
    )


def batch_of_bonds(engine: Any, indices: list[int], gates: Any) -> dict[int, _Update | None]:
    """Where the batch fails, each of its bonds is left to TeNPy's update_bond."""
    return dict.fromkeys(indices)


def _commit(engine: Any, update: _Update) -> Any:
    psi, index = engine.psi, update.number
    psi.norm *= update.norm
    psi.set_SR(index - 1, update.values)
    psi.set_B(index - 1, update.left, form="B")
    psi.set_B(index, update.right, form="B")
    engine._trunc_err_bonds[index] += update.error
    return update.error


def _batches(psi: Any, indices: list[int]) -> Iterator[list[int]]:
    batch, entries = [], 0
    for index in indices:
        batch.append(index)
        left, right = psi.get_B(index - 1, None).shape, psi.get_B(index, None).shape
        entries += left[0] * left[1] * right[1] * right[2]
        if entries >= _BATCH_ENTRIES or index == indices[-1]:
            yield batch
            batch, entries = [], 0


def in_batches(own: Routine) -> Routine:
    """Returns the replacement for TEBDEngine.evolve_step."""
    check_mentions(own, "_U", "_update_index", "update_bond")
    check_mentions(TEBDEngine.update_bond, "_trunc_err_bonds", "norm", "set_B", "set_SR")
    prepare = or_else(batch_of_bonds, _prepare)

    @wraps(own)
    def evolve_step(engine: Any, U_idx_dt: int, odd: Any) -> Any:
        psi, gates, error = engine.psi, engine._U[U_idx_dt], TruncationError()
        # In a unit cell of odd length, two bonds of one layer share a site.
        if serving() is None or not psi.finite and psi.L % 2:
            return own(engine, U_idx_dt, odd)
        indices = [index for index in range(int(odd) % 2, psi.L, 2) if gates[index] is not None]
        for batch in _batches(psi, indices):
            updates = prepare(engine, batch, gates)
            for index in batch:
                engine._update_index, update = (U_idx_dt, index), updates[index]
                error += (
                    _commit(engine, update) if update else engine.update_bond(index, gates[index])
                )
        engine._update_index = None
        return error

    return evolve_step
