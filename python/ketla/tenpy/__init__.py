"""Makes TeNPy's DMRG, TDVP, TEBD and factorisations run on Ketla. It serves TeNPy 1.0 and 1.1.

TeNPy's own algorithms still run, so each option keeps its meaning. Within a sweep, however, their
arrays are stand-ins for block tensors in the backend's memory, and each effective Hamiltonian or
update of an environment is one plan.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from ketla._hosts import Patch, Switch

__all__ = ["disable", "enable"]


def _patches() -> Iterator[Patch]:
    # These modules import TeNPy, which `import ketla` must not do.
    from ketla.tenpy import _block_routines, _engines, _lanczos, _networks, _products, _splits

    for module in (_block_routines, _products, _splits, _networks, _lanczos, _engines):
        yield from module.patches()


def _tidy() -> None:
    from ketla.tenpy._engines import settle_environments

    settle_environments()


_switch = Switch("tenpy", "a release from 1.0 to 1.1", _patches, _tidy)


def enable() -> AbstractContextManager[None]:
    """From now on and in every thread, TeNPy's DMRG, TDVP and TEBD run on Ketla's current backend,
    and so do np_conserved's svd, qr, lq, eigh and eigvalsh.

    Enabling again changes nothing. As `with ketla.tenpy.enable():`, the end of the block undoes
    what this call did. An engine that Ketla cannot serve, or whose state is too small to gain, runs
    TeNPy's own code, and the logger "ketla.tenpy" says why.

    Raises:
        ImportError: TeNPy is missing, or is a release that Ketla cannot serve.
    """
    return _switch.enable()


def disable() -> None:
    """Gives TeNPy its own routines and environments back. Disabling again changes nothing."""
    _switch.disable()
