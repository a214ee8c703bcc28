"""Makes quimb's SVD, QR, LQ and eigh splits of NumPy arrays use Ketla. Tested with quimb 1.16.0.

quimb's split drivers ask autoray for their NumPy form at each call. Those forms are replaced whole,
since they call LAPACK from code that numba has compiled.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial, wraps
from math import inf, sqrt
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.linalg import LinAlgError

from ketla import _eigen, _factorizations, _truncation
from ketla._hosts import Patch, Routine, Switch
from ketla._operands import REAL
from ketla._results import Array
from ketla._truncation import Truncation

__all__ = ["disable", "enable"]

# The left factor, the values and the right factor, each None if it is absorbed or not wanted.
_Split: TypeAlias = tuple[Array, Array, Array]

# quimb's codes for its defaults, and for no limit.
_RELATIVE = 2
_BOTH = 0
_RIGHT = 1
_NO_LIMIT = -1


class _Drivers:
    """With the signatures of quimb's own. None declines."""

    def __init__(self, decomp: Any) -> None:
        self.decomp = decomp

    def rule(
        self, x: Array, cutoff: float, mode: int, max_bond: int, renorm: float
    ) -> Truncation | None:
        """Ketla's form of quimb's truncation, if it has one."""
        decomp = self.decomp
        if not (isinstance(max_bond, Integral) and (max_bond == _NO_LIMIT or max_bond > 0)):
            return None
        rule = Truncation(max_rank=None if max_bond == _NO_LIMIT else max_bond)
        if cutoff <= 0:
            return None if renorm else rule
        if renorm not in (0, 2):
            return None
        rule["renormalize"] = "preserve" if renorm else None
        if mode == decomp.cutoff_mode_sum2:
            with np.errstate(all="ignore"):
                cutoff = cutoff / np.square(np.abs(x), dtype=float).sum()
        if not 0 < cutoff < inf:
            return None
        if mode == decomp.cutoff_mode_abs:
            rule["atol"] = cutoff
        elif mode == decomp.cutoff_mode_rel:
            rule["rtol"] = cutoff
        elif mode in (decomp.cutoff_mode_sum2, decomp.cutoff_mode_rsum2):
            rule["discard"] = cutoff
        else:
            return None
        return rule

    def svd(
        self,
        x: Array,
        cutoff: float = _NO_LIMIT,
        cutoff_mode: int | str = _RELATIVE,
        max_bond: int = _NO_LIMIT,
        absorb: int | str | None = _BOTH,
        renorm: float = 0,
        info: dict[str, Any] | None = None,
    ) -> _Split:
        decomp = self.decomp
        absorb, mode = decomp._ABSORB_MAP[absorb], decomp._CUTOFF_MODE_MAP[cutoff_mode]
        extras = decomp.parse_info_extras(info, ("error",))
        rule = self.rule(x, cutoff, mode, max_bond, renorm)
        if rule is None:
            factors = _factorizations.svd(x, full_matrices=False)
            u, s, vh, error = decomp._trim_and_renorm_svd_result_numba(
                *factors, float(cutoff), mode, max_bond, absorb, renorm, False, True
            )
        else:
            u, s, vh, report = _truncation.svd_truncated(x, **rule)
            u, s, vh = decomp._do_absorb(u, s, vh, absorb)
            error = report.kept_norm * sqrt(report.discarded_weight / (1 - report.discarded_weight))
        if "error" in extras:
            extras["error"] = error
        return u, s, vh

    def svdvals(self, x: Array) -> Array:
        return _factorizations.svdvals(x)

    def eigh(
        self,
        x: Array,
        cutoff: float = _NO_LIMIT,
        cutoff_mode: int = _RELATIVE,
        max_bond: int = _NO_LIMIT,
        absorb: int | None = _BOTH,
        renorm: float = 0,
        positive: int = 0,
        shift: float = False,
    ) -> _Split:
        """quimb cuts by the eigenvalues, and Ketla's eigh_truncated by their roots: so quimb cuts."""
        decomp = self.decomp
        if shift:
            x = decomp._with_diag_shift_numba(x, -1.0 if shift == 1 else shift)  # -1 is epsilon
        w, v = _eigen.eigh(x)
        order = np.arange(len(w))[::-1] if positive else np.argsort(-np.abs(w), kind="stable")
        w, v = w[order], v[:, order]
        if positive and absorb in (decomp.get_Usq_sqVH, decomp.get_Usq, decomp.get_sqVH):
            w = w.clip(min=0)
        u, s, vh, _ = decomp._trim_and_renorm_svd_result_numba(
            v, w, v.conj().T, float(cutoff), cutoff_mode, max_bond, absorb, renorm, not positive
        )
        return u, s, vh

    def qr(
        self, x: Array, absorb: int | None = _RIGHT, stabilized: bool = True, **_: object
    ) -> _Split | None:
        """Ketla's R always has the diagonal that `stabilized` asks for."""
        decomp = self.decomp
        if absorb in (decomp.get_U_sVH, decomp.get_U):
            q, r = _factorizations.qr(x)
            return q, None, None if absorb == decomp.get_U else r
        if absorb in (decomp.get_Us_VH, decomp.get_VH):
            lower, q = _factorizations.lq(x)
            return None if absorb == decomp.get_VH else lower, None, q
        if absorb == decomp.get_sVH:
            return None, None, _factorizations.qr(x, "r")
        if absorb == decomp.get_Us:
            return _factorizations.qr(x.T, "r").T, None, None
        return None


def _in_front_of(original: Routine, ours: Routine) -> Routine:
    @wraps(original)
    def driver(x: Array, *options: Any, **named: Any) -> Any:
        result = None
        if isinstance(x, np.ndarray) and x.ndim == 2 and x.size > 0 and x.dtype in REAL:
            # On NaN or without convergence, the host raises or retries in its own way.
            with suppress(LinAlgError):
                result = ours(x, *options, **named)
        return original(x, *options, **named) if result is None else result

    return driver


def _patches() -> Iterator[Patch]:
    import autoray
    from quimb.tensor import decomp

    drivers = _Drivers(decomp)
    by_name: dict[str, Routine] = {
        "svd_truncated": drivers.svd,
        "eigh_truncated": drivers.eigh,
        "qr_stabilized": drivers.qr,
    }
    for name, ours in by_name.items():
        original = autoray.get_lib_fn("numpy", name)
        install = partial(autoray.register_function, "numpy", name)
        yield Patch(install, original, _in_front_of(original, ours))
    original = decomp._SPLIT_VALUES_FNS["svd"]
    install = decomp.register_svals_driver("svd")
    yield Patch(install, original, _in_front_of(original, drivers.svdvals))


_switch = Switch(_patches)


def enable() -> AbstractContextManager[None]:
    """From now on and in every thread, the split methods "svd", "qr", "lq" and "eigh" use Ketla.

    Enabling again changes nothing. As `with ketla.quimb.enable():`, the end of the block undoes
    what this call did. quimb's own routines still take other libraries' arrays, stacks of matrices,
    empty and integer ones, and input on which Ketla raises LinAlgError.
    """
    return _switch.enable()


def disable() -> None:
    """Gives quimb its own routines back, if it lacks them."""
    _switch.disable()
