"""Linear algebra for tensor network codes, on the CPU or on CUDA.

The functions take NumPy, PyTorch, CuPy and JAX arrays without a copy, and give back the same kind.
Device arrays run on their device. Host arrays run on the backend that `backend` or KETLA_BACKEND
names, and without either on the CPU. Those that share a name with numpy.linalg follow it.

`BlockTensor` is a tensor with conserved charges, which the contractions, factorisations and Krylov
solvers take too. `ketla.programs` serves codes with a symmetry layer of their own.

`ketla.linalg` has them under the names that autoray looks for.
`ketla.tenpy` and `ketla.quimb` make those packages use Ketla.
"""

from importlib import import_module as _import_module
from inspect import isfunction as _isfunction
from typing import TYPE_CHECKING as _TYPE_CHECKING

from numpy.linalg import LinAlgError

from ketla import _block_functions, _core, _tracing
from ketla import programs as programs
from ketla import quimb as quimb
from ketla import tenpy as tenpy
from ketla._backends import BackendInfo, backend, info, trim
from ketla._block_plans import BlockPlan
from ketla._block_splits import Bond
from ketla._block_tensor import BlockTensor
from ketla._derivative import Derivative
from ketla._eigen import eig, eigh, eigh_tridiagonal, eigvals, eigvalsh, eigvalsh_tridiagonal
from ketla._errors import BackendError, ConvergenceError, NoDerivativeError
from ketla._factorizations import cholesky, expm, lq, polar, qr, svd, svdvals
from ketla._krylov import arnoldi, expm_multiply, lanczos
from ketla._legs import Leg, Symmetry
from ketla._linear_maps import LinearMap, map_eigh, map_svd
from ketla._norms import matrix_norm, matrix_rank, norm, vector_norm
from ketla._products import einsum, matmul, multi_dot, ncon, tensordot
from ketla._ragged import (
    ragged_eigh,
    ragged_eigh_truncated,
    ragged_eigvalsh,
    ragged_lq,
    ragged_matmul,
    ragged_qr,
    ragged_svd,
    ragged_svd_truncated,
    ragged_svdvals,
)
from ketla._results import (
    EighResult,
    EigResult,
    LQResult,
    QRResult,
    Report,
    ReportedEigenpairs,
    ReportedSVD,
    SlogdetResult,
    SVDResult,
)
from ketla._singularity import cond, det, slogdet
from ketla._solves import inv, lstsq, pinv, solve, solve_triangular
from ketla._sparse import spgemm, spmm, spsolve
from ketla._truncation import Truncation, eigh_truncated, svd_truncated

__version__ = _core.version()

# Without quimb and tenpy, which a star import would put in the place of their hosts.
__all__ = [
    "BackendError",
    "BackendInfo",
    "BlockPlan",
    "BlockTensor",
    "Bond",
    "ConvergenceError",
    "Derivative",
    "EigResult",
    "EighResult",
    "LQResult",
    "Leg",
    "LinAlgError",
    "LinearMap",
    "NoDerivativeError",
    "QRResult",
    "Report",
    "ReportedEigenpairs",
    "ReportedSVD",
    "SVDResult",
    "SlogdetResult",
    "Symmetry",
    "Truncation",
    "arnoldi",
    "backend",
    "cholesky",
    "cond",
    "det",
    "eig",
    "eigh",
    "eigh_tridiagonal",
    "eigh_truncated",
    "eigvals",
    "eigvalsh",
    "eigvalsh_tridiagonal",
    "einsum",
    "expm",
    "expm_multiply",
    "info",
    "inv",
    "lanczos",
    "lq",
    "lstsq",
    "map_eigh",
    "map_svd",
    "matmul",
    "matrix_norm",
    "matrix_rank",
    "multi_dot",
    "ncon",
    "norm",
    "pinv",
    "polar",
    "qr",
    "ragged_eigh",
    "ragged_eigh_truncated",
    "ragged_eigvalsh",
    "ragged_lq",
    "ragged_matmul",
    "ragged_qr",
    "ragged_svd",
    "ragged_svd_truncated",
    "ragged_svdvals",
    "slogdet",
    "solve",
    "solve_triangular",
    "spgemm",
    "spmm",
    "spsolve",
    "svd",
    "svd_truncated",
    "svdvals",
    "tensordot",
    "trim",
    "vector_norm",
]

# All public functions are guarded here, so that none can be forgotten.
for _name in __all__:
    if _isfunction(globals()[_name]):
        globals()[_name] = _tracing.guard(_block_functions.extended(globals()[_name]))

if _TYPE_CHECKING:
    from ketla import linalg as linalg
else:

    def __getattr__(name: str) -> object:
        """Imports `ketla.linalg` on its first use, because that imports autoray."""
        if name != "linalg":
            raise AttributeError(f"module 'ketla' has no attribute {name!r}")
        return _import_module("ketla.linalg")
