"""Makes quimb's DMRG and its splits use Ketla. It serves quimb 1.13 to 1.16."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from copy import copy

from ketla._derivative import Derivative, read_derivative
from ketla._hosts import Patch, Switch
from ketla.quimb import _dmrg, _splits, _symmray

__all__ = ["disable", "enable"]


def _patches(derivative: Derivative | None) -> Iterator[Patch]:
    from quimb.tensor import decomp

    yield from _splits.patches(decomp, derivative)
    yield from _dmrg.patches(decomp)
    yield from _symmray.patches(decomp, derivative)


_switch = Switch("quimb", "a release from 1.13 to 1.16", _patches)


def enable(*, derivative: Derivative | None = None) -> AbstractContextManager[None]:
    """From now on and in every thread, quimb's DMRG and its SVD, QR, LQ and eigh splits use Ketla.

    A sweep of DMRG1 or DMRG2 runs in the backend's memory. One that Ketla cannot serve runs quimb's
    own code, and the logger "ketla.quimb" says why. The splits take arrays of NumPy, PyTorch, CuPy and
    symmray. Under PyTorch they have Ketla's derivatives. quimb's own routines still take stacks of
    matrices, empty and integer ones, and input that is not finite or does not converge.

    Enabling again changes nothing. As `with ketla.quimb.enable():`, the end of the block undoes
    what this call did.

    Args:
        derivative: The choices for the derivatives of all splits.

    Raises:
        ImportError: quimb is missing, or is a release that Ketla cannot serve.
        ValueError: It is enabled already, with another `derivative`.
    """
    read_derivative(derivative or {})
    return _switch.enable(derivative=copy(derivative))


def disable() -> None:
    """Gives quimb its own routines back. Disabling again changes nothing."""
    _switch.disable()
