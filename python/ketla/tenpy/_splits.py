"""np_conserved's svd and eigh, and the truncated svd_theta, for Residents."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from tenpy.algorithms import dmrg, mps_common, tdvp, tebd
from tenpy.linalg import np_conserved as npc
from tenpy.linalg.truncation import truncate
from tenpy.tools.params import asConfig

from ketla._block_tensor import BlockTensor
from ketla._hosts import Patch, Routine, replacing
from ketla._results import Array, Report
from ketla.tenpy._packing import to_ketla_charge, to_tenpy_leg
from ketla.tenpy._resident import (
    Resident,
    Unserved,
    flatten,
    for_residents,
    make_resident,
    renumbered,
)
from ketla.tenpy._starts import warm_start

# These are TeNPy's default for chi_max, and the loss of rank at which svd_theta warns.
_DEFAULT_CHI_MAX = 100
_CATASTROPHIC_RATIO = 100

# Truncation compares logarithms, which must still tell such a value from the one that it is below.
_JUST_BELOW = 1 - 1e-12


def _left_total(a: Resident, qtotal_LR: Any) -> list[int]:
    left, right = qtotal_LR
    if left is None:
        left = a.qtotal - (a.qtotal if right is None else right)
    elif right is not None and np.any(a.chinfo.make_valid(left + right) != a.qtotal):
        raise Unserved("the totals do not add up")
    return to_ketla_charge(a.chinfo.make_valid(left))


def _rows(a: Resident) -> list[int]:
    if a.rank != 2:
        raise Unserved(f"the array has {a.rank} legs")
    return flatten(a._axes[:1])


def _factors(
    a: Resident, u: BlockTensor, vh: BlockTensor, kept: Array, inner_labels: Any
) -> tuple[Resident, Resident]:
    """Returns the factors of a matrix as Residents, with the kept indices of their bond."""
    if not kept.all():
        u, vh = u.mask(-1, kept), vh.mask(0, kept)
    bond, rows, columns = to_tenpy_leg(a.chinfo, vh.legs[0]), _rows(a), sorted(flatten(a._axes[1:]))
    u_axes = [*renumbered(a._axes[:1], rows.index), len(rows)]
    vh_axes = [0, *renumbered(a._axes[1:], lambda axis: 1 + columns.index(axis))]
    return (
        make_resident(u, [a.legs[0], bond.conj()], [a._labels[0], inner_labels[0]], u_axes),
        make_resident(vh, [bond, a.legs[1]], [inner_labels[1], a._labels[1]], vh_axes),
    )


def in_nonzero_blocks(s: Array, vh: BlockTensor) -> Array:
    """TeNPy does not store a block of zeros, and so it finds no singular values in one."""
    extents = vh.legs[0].extents
    if not s.any():
        raise Unserved("the array is zero")
    return np.repeat(s[np.cumsum(extents) - extents] > 0, extents)


def _svd(
    a: Resident,
    full_matrices: bool = False,
    compute_uv: bool = True,
    cutoff: float | None = None,
    qtotal_LR: Any = (None, None),
    inner_labels: Any = (None, None),
    inner_qconj: int = 1,
) -> Any:
    if full_matrices or inner_qconj != 1:
        raise Unserved("it asks for full matrices, or for a reversed bond")
    u, s, vh = a._stored.fetch().svd(_rows(a), left_total=_left_total(a, qtotal_LR))
    kept = in_nonzero_blocks(s, vh) & (cutoff is None or s > cutoff)
    if not kept.any():
        raise Unserved("no singular value is above the cutoff")
    if not compute_uv:
        return s[kept]
    left, right = _factors(a, u, vh, kept, inner_labels)
    return left, s[kept], right


def _eigh(a: Resident, UPLO: Any = "L", sort: Any = None) -> tuple[Array, Resident]:
    if sort is not None:
        raise Unserved("it sorts the eigenvalues")
    rows, leg = _rows(a), a.legs[0]
    in_order = renumbered(a._axes, flatten(a._axes).index)
    tensor = a._tensor_like(in_order)
    w, v = tensor.eigh(len(rows), UPLO=UPLO, direction="out" if leg.qconj > 0 else "in")
    legs = [leg, to_tenpy_leg(a.chinfo, v.legs[-1])]
    return np.array(w), make_resident(v, legs, [a._labels[0], "eig"], [in_order[0], len(rows)])


def _surely_cut(options: Any, most: int) -> dict[str, Any]:
    """Returns a truncation that drops only values which TeNPy's would drop too, and on whose single
    sizes its choice does not depend. There are at most `most` values."""
    chi_max = options.silent_get("chi_max", _DEFAULT_CHI_MAX)
    degeneracy = options.silent_get("degeneracy_tol", None)
    svd_min = options.silent_get("svd_min", None)
    # TeNPy ignores an svd_min that contradicts its other constraints, or that would leave nothing.
    is_binding = svd_min and svd_min**2 * most < 1
    is_binding = is_binding and not degeneracy and not options.silent_get("chi_min", None)
    return {
        "max_rank": int(chi_max) + bool(degeneracy) if chi_max else None,
        "rtol": svd_min / 2 if is_binding else None,
    }


def _dropped_values(report: Report, smallest: float, count: int) -> Array:
    """Returns equal stand-ins for the values that Ketla has dropped, with the weight of those."""
    if count == 0 or report.discarded_weight == 0:
        return np.zeros(0)
    return np.full(count, min((report.discarded_weight / count) ** 0.5, _JUST_BELOW * smallest))


def may_warn(chosen: Array, most: int, options: Any) -> bool:
    """Returns whether svd_theta may warn of a cut among at most so many values."""
    count = np.count_nonzero(chosen)
    return bool(count * _CATASTROPHIC_RATIO < most and count != options["chi_max"])


def _svd_theta(
    own: Routine,
    theta: Resident,
    trunc_par: Any,
    qtotal_LR: Any = (None, None),
    inner_labels: Any = ("vR", "vL"),
) -> Any:
    """Ketla spares itself the vectors that are sure to go, and TeNPy's `truncate` makes the cut."""
    options, most = asConfig(trunc_par, "truncation"), min(theta.shape)
    rule = _surely_cut(options, most) | warm_start(theta, options)
    u, s, vh, report = theta._stored.fetch().svd_truncated(
        _rows(theta), left_total=_left_total(theta, qtotal_LR), **rule
    )
    kept = in_nonzero_blocks(s, vh)
    norm = report.kept_norm / np.sqrt(1 - report.discarded_weight)
    values = s[kept] / norm
    dropped = _dropped_values(report, values.min(), most - len(s))
    chosen, kept_norm, error = truncate(np.concatenate([values, dropped]), options)
    if may_warn(chosen, most, options) or chosen[len(values) :].any():
        return own(theta, options, qtotal_LR, inner_labels)
    kept[kept] = chosen[: len(values)]
    left, right = _factors(theta, u, vh, kept, inner_labels)
    return left, s[kept] / (norm * kept_norm), right, error, norm * kept_norm


def patches() -> Iterator[Patch]:
    for name, served in (("svd", _svd), ("eigh", _eigh)):
        yield replacing(npc, name, partial(for_residents, served=served, operands=1))
    for module in (dmrg, mps_common, tdvp, tebd):
        yield replacing(
            module, "svd_theta", lambda own: for_residents(own, partial(_svd_theta, own), 1)
        )
