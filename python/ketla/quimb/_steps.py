"""The local eigensolver and the split of a DMRG update, under quimb's options."""

import inspect
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ketla._block_plans import BlockPlan
from ketla._block_tensor import BlockTensor
from ketla._krylov import lanczos
from ketla._results import ReportedEigenpairs
from ketla.quimb._cuts import Cut
from ketla.quimb._network import Declined

# Left to choose, quimb diagonalises a problem exactly if the square of its order is below 2000.
_LARGEST_EXACT_ORDER = 44

_ARPACK_DEFAULT_VECTORS = 20
_SPLIT_OPTIONS = "method", "max_bond", "cutoff", "cutoff_mode", "renorm"


@dataclass(frozen=True)
class LocalSolver:
    """Finds the lowest state as quimb does with ARPACK: it always spans `vectors` + 1 Krylov
    vectors, which keeps the sweeps converging under a loose tolerance, and goes on if that is not
    met. A problem of order up to `exact_order` is solved to rounding, whatever the start."""

    tolerance: float
    vectors: int
    most_restarts: int | None
    exact_order: float

    @classmethod
    def of(cls, options: dict[str, Any]) -> Self:
        backend = str(options["local_eig_backend"] or "AUTO").upper()
        small = _LARGEST_EXACT_ORDER if options["local_eig_ham_dense"] in (None, True) else 1
        exact_orders = {"AUTO": small, "SCIPY": 1, "NUMPY": np.inf}
        if backend not in exact_orders:
            raise Declined(f"local_eig_backend is {options['local_eig_backend']!r}")
        vectors = options["local_eig_ncv"] or _ARPACK_DEFAULT_VECTORS
        tolerance, most_restarts = options["local_eig_tol"] or 0, options["local_eig_maxiter"]
        return cls(tolerance, vectors, most_restarts, exact_orders[backend])

    def _search(self, hamiltonian: BlockPlan, start: BlockTensor) -> ReportedEigenpairs:
        steps = min(self.vectors + 1, start.entries)
        found = lanczos(hamiltonian, v0=start, tol=self.tolerance, steps=steps)
        if found.report.steps < steps:
            # The start's space has closed, perhaps on an excited state. ARPACK then goes on from a
            # random vector.
            rival = lanczos(hamiltonian, tol=self.tolerance, steps=steps)
            found = min(found, rival, key=lambda pair: pair.eigenvalues[0])
        if found.report.converged:
            return found
        return lanczos(
            hamiltonian,
            v0=found.eigenvectors[0],
            trust_start=True,
            tol=self.tolerance,
            max_steps=self.most_restarts and self.most_restarts * self.vectors,
        )

    def __call__(self, hamiltonian: BlockPlan, start: BlockTensor) -> tuple[float, BlockTensor]:
        is_exact = start.entries <= self.exact_order
        (energy,), (vector,), _ = (
            lanczos(hamiltonian) if is_exact else self._search(hamiltonian, start)
        )
        return float(energy), vector


class LocalSplitter:
    """Splits a two-site tensor of unit norm, under the options of quimb's `tensor_split`."""

    def __init__(self, decomp: Any, tensor_split: Any, options: dict[str, Any]) -> None:
        for name in sorted(options.keys() - set(_SPLIT_OPTIONS)):
            raise Declined(f"the split has the option {name}")
        defaults = inspect.signature(tensor_split).parameters
        given = {name: options.get(name, defaults[name].default) for name in _SPLIT_OPTIONS}
        method, parsed = decomp.parse_split_opts(absorb="right", **given)
        if method not in ("svd", "svd:eig"):
            raise Declined(f"the method of the split is {method!r}")
        self._cut = Cut(*(parsed[name] for name in Cut._fields))
        self._rule = self._cut.rule(decomp, lambda: 1.0)
        self._trim = decomp._trim_and_renorm_svd_result_numba

    def __call__(
        self, pair: BlockTensor, rightwards: bool
    ) -> tuple[BlockTensor, BlockTensor, bool]:
        if self._rule is None:
            return self._cut_by_quimb(pair, rightwards)
        u, _, vh, report = pair.svd_truncated(
            2, absorb="right" if rightwards else "left", **self._rule
        )
        return u, vh, report.discarded_weight > np.finfo(pair.dtype).eps ** 2

    def _cut_by_quimb(
        self, pair: BlockTensor, rightwards: bool
    ) -> tuple[BlockTensor, BlockTensor, bool]:
        """Only the values go to the host, where quimb cuts them beside factors that are empty."""
        u, s, vh = pair.svd(2)
        cutoff, mode, max_bond, renorm = self._cut
        empty = np.empty((0, len(s)), s.dtype)
        kept = self._trim(empty, np.array(s), empty.T, cutoff, mode, max_bond, None, renorm)[1]
        u, vh = u.project(2, [len(kept)]), vh.project(0, [len(kept)])
        u, vh = (u, vh.scale(0, kept)) if rightwards else (u.scale(2, kept), vh)
        return u, vh, len(kept) < len(s)
