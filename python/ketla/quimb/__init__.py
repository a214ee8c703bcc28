"""Makes quimb's DMRG and its splits use Ketla. It serves quimb 1.13 to 1.16."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from ketla._hosts import Patch, Switch
from ketla.quimb import _dmrg, _splits, _symmray

__all__ = ["disable", "enable"]


def _patches() -> Iterator[Patch]:
    from quimb.tensor import decomp

    yield from _splits.patches(decomp)
    yield from _dmrg.patches(decomp)
    yield from _symmray.patches(decomp)


_switch = Switch("quimb", "a release from 1.13 to 1.16", _patches)


def enable() -> AbstractContextManager[None]:
    """From now on and in every thread, quimb's DMRG and its SVD, QR, LQ and eigh splits use Ketla.

    A sweep of DMRG1 or DMRG2 runs in the backend's memory. One that Ketla cannot serve runs quimb's
    own code, and the logger "ketla.quimb" says why. The splits take arrays of NumPy, PyTorch, CuPy and
    symmray. quimb's own routines still take tensors that need gradients, stacks of matrices, empty
    and integer ones, and input on which Ketla raises LinAlgError.

    Enabling again changes nothing. As `with ketla.quimb.enable():`, the end of the block undoes
    what this call did.

    Raises:
        ImportError: quimb is missing, or is a release that Ketla cannot serve.
    """
    return _switch.enable()


def disable() -> None:
    """Gives quimb its own routines back, if it lacks them."""
    _switch.disable()
