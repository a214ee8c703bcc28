"""The Lanczos recurrence of DMRG and TDVP, directly on block tensors.

A device is idle from each inner product until the next launch, so the steps do without Residents.
TeNPy's own methods still solve the projected problem, decide when to stop, and sum up the result.
"""

from collections import deque
from collections.abc import Iterator
from functools import wraps
from typing import Any

from tenpy.linalg.krylov_based import LanczosGroundState

from ketla import _core
from ketla._block_calls import compute
from ketla._block_tensor import BlockTensor
from ketla._hosts import Patch, Routine, check_mentions, replacing
from ketla.tenpy._networks import is_one_plan, planned
from ketla.tenpy._resident import Resident, Unserved, or_else

_USED = """H N_max N_min _cache _calc_result_krylov _converged _cutoff _h_krylov _psi0_norm
    _to_cache psi0 reortho"""


def _subtract(w: BlockTensor, factor: float, v: BlockTensor) -> None:
    """Changes w in place."""
    compute(w._library, 0, _core.block_add, -factor, v._blocks, 1, w._blocks)


def _build_krylov(solver: Any) -> int:
    """Runs beta[k] v[k + 1] = H v[k] - alpha[k] v[k] - beta[k - 1] v[k - 1], and returns the number
    of steps. The solver gets its vectors only at the end, so TeNPy can start again after a failure."""
    plan, w = planned(solver.H, solver.psi0)
    norm = beta = w.norm()
    if not norm >= solver._cutoff:
        raise Unserved(f"the start has the norm {norm}")
    first, projected = w * (1 / norm), solver._h_krylov
    basis = deque([first], solver.N_cache)
    for k in range(solver.N_max):
        if k > 0:
            basis.append(w * (1 / beta))
        w = plan(basis[-1])
        projected[k, k] = alpha = w.vdot(basis[-1]).real
        _subtract(w, alpha, basis[-1])
        if solver.reortho:
            for earlier in list(basis)[:-1]:
                w = w._plus(-earlier.vdot(w), earlier)
        elif k > 0:
            _subtract(w, beta, basis[-2])
        solver._calc_result_krylov(k)
        projected[k, k + 1] = projected[k + 1, k] = beta = w.norm()
        if beta < solver._cutoff or (k + 1 >= solver.N_min and solver._converged(k)):
            break
    solver._psi0_norm = solver._psi0_norm or norm
    solver._cache = [solver.psi0.copy()._hold(vector) for vector in basis]
    solver.psi0._hold(first)
    return k + 1


def _replace_recurrence(own: Routine) -> Routine:
    check_mentions(own, *_USED.split())
    either = or_else(own, _build_krylov)

    @wraps(own)
    def build_krylov(solver: Any) -> Any:
        is_direct = type(solver.psi0) is Resident and is_one_plan(solver.H)
        return (either if is_direct else own)(solver)

    return build_krylov


def patches() -> Iterator[Patch]:
    yield replacing(LanczosGroundState, "_build_krylov", _replace_recurrence)
