"""Ketla's functions that numpy.linalg or scipy.linalg also has, and `lq`.

`from ketla import linalg` can stand in for NumPy's module, and autoray finds them here when it is
given like="ketla".
"""

# The aliases tell type checkers that these names are exported.
# ruff: noqa: PLC0414

from functools import partial as _partial
from importlib import import_module as _import_module

from ketla import LinAlgError as LinAlgError
from ketla import cholesky as cholesky
from ketla import cond as cond
from ketla import det as det
from ketla import eig as eig
from ketla import eigh as eigh
from ketla import eigvals as eigvals
from ketla import eigvalsh as eigvalsh
from ketla import expm as expm
from ketla import inv as inv
from ketla import lq as lq
from ketla import lstsq as lstsq
from ketla import matmul as matmul
from ketla import matrix_norm as matrix_norm
from ketla import matrix_rank as matrix_rank
from ketla import multi_dot as multi_dot
from ketla import norm as norm
from ketla import pinv as pinv
from ketla import polar as polar
from ketla import qr as qr
from ketla import slogdet as slogdet
from ketla import solve as solve
from ketla import solve_triangular as solve_triangular
from ketla import svd as svd
from ketla import svdvals as svdvals
from ketla import tensordot as tensordot
from ketla import vector_norm as vector_norm


def _register_with_autoray() -> None:
    """Makes the SVD thin by default under autoray, as every other library's is.

    It takes a wrapper, since autoray may be importing this module to find that very function.
    """
    try:
        autoray = _import_module("autoray.autoray")
    except ImportError:
        return
    thin = _partial(_partial, full_matrices=False)
    try:
        autoray.register_function("ketla", "linalg.svd", wrapper=thin)
    except TypeError:  # Before 0.8.12, register_function takes no wrapper.
        autoray._CUSTOM_WRAPPERS["ketla", "linalg.svd"] = thin


_register_with_autoray()
