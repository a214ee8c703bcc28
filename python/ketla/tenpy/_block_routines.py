"""Makes np_conserved's SVD, QR, LQ and eigh of ordinary arrays use Ketla.

TeNPy's own code still checks the arguments and keeps the books of charges, legs and labels. Only
the routine that its loop calls for each block is exchanged, for one that answers from a ragged batch.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, wraps
from typing import Any, TypeAlias

import numpy as np
import tenpy
from numpy.linalg import LinAlgError
from tenpy.linalg import np_conserved

from ketla import _factorizations, _ragged
from ketla._hosts import Patch, Routine, check_mentions, replacing, with_globals, with_linalg
from ketla._operands import REAL
from ketla._results import Array
from ketla.tenpy._scope import is_too_small

# Takes the blocks, then the options of the routine that it stands for. Gives that routine's result
# for each block, or none to decline.
_Batched: TypeAlias = Callable[..., Iterable[Any]]


def _svd(
    blocks: list[Array], full_matrices: bool, compute_uv: bool, *_: object, **__: object
) -> Iterable[Any]:
    if not compute_uv:
        return _ragged.ragged_svdvals(blocks)
    if full_matrices:
        return map(_factorizations.svd, blocks)
    return zip(*_ragged.ragged_svd(blocks), strict=True)


def _qr(blocks: list[Array], mode: str) -> Iterable[Any]:
    if mode == "complete":
        return (_factorizations.qr(block, "complete") for block in blocks)
    return zip(*_ragged.ragged_qr(blocks), strict=True) if mode == "reduced" else ()


def _eigh(blocks: list[Array], uplo: Any) -> Iterable[Any]:
    return zip(*_ragged.ragged_eigh(blocks, uplo), strict=True)


def _eigvalsh(blocks: list[Array], uplo: Any) -> Iterable[Any]:
    return _ragged.ragged_eigvalsh(blocks, uplo)


class _BlockRoutine:
    """Stands for a routine of one matrix, and factors all the blocks when the first is asked for."""

    def __init__(self, blocks: list[Array], batched: _Batched, original: Routine) -> None:
        self.blocks, self.batched, self.original = blocks, batched, original
        self.results: dict[int, Any] | None = None

    def __call__(self, block: Array, *options: Any, **named: Any) -> Any:
        if self.results is None:
            self.results = {}
            dtype, *others = {each.dtype for each in self.blocks}
            if dtype in REAL and not others and not is_too_small():
                # On NaN or without convergence, the host raises or retries in its own way.
                with suppress(LinAlgError):
                    results = self.batched(self.blocks, *options, **named)
                    self.results = dict(zip(map(id, self.blocks), results, strict=False))
        result = self.results.pop(id(block), None)
        return self.original(block, *options, **named) if result is None else result


def _blocked_once(a: Any) -> tuple[Any, list[Array]]:
    """An equal array, and the very blocks that its `as_completely_blocked` will give."""
    piped_axes, blocked = blocking = a.as_completely_blocked()
    if piped_axes:
        a = a.copy(deep=False)
        a.as_completely_blocked = lambda: blocking
    return a, blocked._data


def _prepare(function: Routine, a: Any, name: str, batched: _Batched) -> tuple[Routine, Any]:
    """For a function that calls np.linalg's `name` on each block of a, what to call in its place,
    and on which array."""
    a, blocks = _blocked_once(a)
    routine = _BlockRoutine(blocks, batched, getattr(np.linalg, name))
    return with_linalg(function, name, routine), a


def _replace_svd(original: Routine) -> Routine:
    check_mentions(original, "svd_flat")

    @wraps(original)
    def svd_worker(a: Any, *options: Any, **named: Any) -> Any:
        routine = _BlockRoutine(a._data, _svd, original.__globals__["svd_flat"])
        return with_globals(original, svd_flat=routine)(a, *options, **named)

    return svd_worker


def _replace_qr(original: Routine) -> Routine:
    check_mentions(original, "as_completely_blocked", "np", "linalg", "qr")

    @wraps(original)
    def qr(a: Any, *options: Any, **named: Any) -> Any:
        function, a = _prepare(original, a, "qr", _qr)
        return function(a, *options, **named)

    return qr


def _replace_eig(original: Routine, name: str, batched: _Batched) -> Routine:
    check_mentions(original, "as_completely_blocked", "np", "linalg", name)

    @wraps(original)
    def eig_worker(hermitian: bool, a: Any, *options: Any, **named: Any) -> Any:
        function, a = _prepare(original, a, name, batched) if hermitian else (original, a)
        return function(hermitian, a, *options, **named)

    return eig_worker


def patches() -> Iterator[Patch]:
    # The workers serve the public functions under every name. qr has none, and lq calls it.
    qr = _replace_qr(np_conserved.qr)
    for module in (np_conserved, tenpy.linalg, tenpy):
        yield Patch(partial(setattr, module, "qr"), module.qr, qr)
    workers: dict[str, Callable[[Routine], Routine]] = {
        "_svd_worker": _replace_svd,
        "_eig_worker": partial(_replace_eig, name="eigh", batched=_eigh),
        "_eigvals_worker": partial(_replace_eig, name="eigvalsh", batched=_eigvalsh),
    }
    for name, replace in workers.items():
        yield replacing(np_conserved, name, replace)
