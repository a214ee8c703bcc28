"""Factors all blocks of a symmray matrix as one ragged batch.

symmray splits block by block, with a function that its caller may choose. Ketla's function hands
out the factors that the batch has made. Charges, fermionic signs and the cut across the blocks thus
stay symmray's own.
"""

import inspect
import logging
from collections.abc import Iterator, Sequence
from functools import partial, wraps
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ketla import _ragged
from ketla._derivative import Derivative
from ketla._hosts import Overlay, Patch, Routine, check_mentions, with_globals
from ketla._results import Array
from ketla.quimb._splits import Split, generic_driver, is_servable, leaving_failures_to_quimb

_log = logging.getLogger("ketla.quimb")

_CUT_OPTIONS = {"method", "absorb", "max_bond", "cutoff", "cutoff_mode", "renorm"}


class _Splitters:
    """Makes the function that symmray calls for each block in the place of quimb's `array_split`."""

    def __init__(self, decomp: Any, derivative: Derivative | None) -> None:
        self.decomp, self.derivative = decomp, derivative
        self.array_split = decomp.array_split
        check_mentions(self.array_split, "_SPLIT_FNS")

    def factor(self, batched: Routine, blocks: Sequence[Array]) -> Routine | None:
        """Returns a function that gives a block's factors, or None if Ketla does not serve the blocks."""
        if not all(map(is_servable, blocks)):
            return None
        if len({(type(block), block.dtype, str(block.device)) for block in blocks}) != 1:
            return None
        with leaving_failures_to_quimb():
            lists = batched(blocks, derivative=self.derivative)
            factors = dict(zip(map(id, blocks), zip(*lists, strict=True), strict=True))
            return lambda block: factors[id(block)]
        return None

    def _triangular(self, absorb: int | None, blocks: Sequence[Array]) -> Routine | None:
        decomp = self.decomp
        is_qr = absorb in (decomp.get_U_sVH, decomp.get_U, decomp.get_sVH)
        if not is_qr and absorb not in (decomp.get_Us_VH, decomp.get_Us, decomp.get_VH):
            return None
        factors_of = self.factor(_ragged.ragged_qr if is_qr else _ragged.ragged_lq, blocks)
        if factors_of is None:
            return None
        has_left = absorb not in (decomp.get_sVH, decomp.get_VH)
        has_right = absorb not in (decomp.get_U, decomp.get_Us)

        def driver(block: Array, **_: object) -> Split:
            left, right = factors_of(block)
            return left if has_left else None, None, right if has_right else None

        return driver

    def _spectral(self, method: str, blocks: Sequence[Array]) -> Routine | None:
        factors_of = self.factor(
            _ragged.ragged_svd if method == "svd" else _ragged.ragged_eigh, blocks
        )
        return factors_of and generic_driver(self.decomp, method, factors_of)

    def make(self, blocks: Sequence[Array], options: dict[str, Any]) -> Routine | None:
        """Returns None for a method or an option that Ketla does not serve."""
        others = {name for name in options.keys() - _CUT_OPTIONS if options[name]}
        if others - {"stabilized", "positive"} or options.get("method", "auto") == "auto":
            return None
        method, absorb = self.decomp.parse_method_absorb(options["method"], options["absorb"])
        driver = None
        if method == "qr":
            driver = self._triangular(absorb, blocks)
        elif method in ("svd", "eigh"):
            driver = self._spectral(method, blocks)
        return driver and with_globals(self.array_split, _SPLIT_FNS={method: driver})


def _blocks_of(matrix: Any) -> list[Array]:
    return [block for _, block in matrix.get_sector_block_pairs()] if matrix.ndim == 2 else []


def _sparse_patches(splitters: _Splitters) -> Iterator[Patch]:
    module = import_module("symmray.sparse.sparse_array_common")
    owner = module.SparseArrayCommon
    own_split, own_eigh = owner._split_abelian, owner._eigh_abelian
    if "fn" not in inspect.signature(own_split).parameters:
        raise LookupError("_split_abelian takes no fn")
    check_mentions(own_split, "array_split", "get_sector_block_pairs")
    check_mentions(own_eigh, "ar", "get_lib_fn", "get_sector_block_pairs")
    symmrays_options = inspect.signature(own_split).parameters.keys() | {"use_abs"}

    @wraps(own_split)
    def split(self: Any, *, fn: Routine | None = None, **options: Any) -> Any:
        for_quimb = {name: options[name] for name in options.keys() - symmrays_options}
        return own_split(self, fn=fn or splitters.make(_blocks_of(self), for_quimb), **options)

    @wraps(own_eigh)
    def eigh(self: Any) -> Any:
        factors_of = splitters.factor(_ragged.ragged_eigh, _blocks_of(self))
        if factors_of is None:
            return own_eigh(self)
        autoray = Overlay(module.ar, get_lib_fn=lambda *_: factors_of)
        return with_globals(own_eigh, ar=autoray)(self)

    yield Patch(partial(setattr, owner, "_split_abelian"), own_split, split)
    yield Patch(partial(setattr, owner, "_eigh_abelian"), own_eigh, eigh)


def _packed_patches(splitters: _Splitters) -> Iterator[Patch]:
    module = import_module("symmray.packed.packed_array_common")
    plain, own = import_module("symmray.linalg_common").array_split, module.decompose_blocks
    if list(inspect.signature(own).parameters) != ["fn", "blocks", "kwargs", "sub_max_bonds"]:
        raise LookupError(f"decompose_blocks takes {inspect.signature(own)}")

    @wraps(own)
    def decompose(fn: Routine, blocks: list[Array], options: dict[str, Any], limits: Any) -> Any:
        ours = splitters.make(blocks, options) if fn is plain else None
        return own(ours or fn, blocks, options, limits)

    yield Patch(partial(setattr, module, "decompose_blocks"), own, decompose)


def patches(decomp: Any, derivative: Derivative | None) -> list[Patch]:
    """A symmray that Ketla cannot serve is left as it is, since quimb works without one."""
    if find_spec("symmray") is None:
        return []
    splitters, version = _Splitters(decomp, derivative), None
    try:
        version = import_module("symmray").__version__
        return [*_sparse_patches(splitters), *_packed_patches(splitters)]
    except (AttributeError, ImportError, LookupError) as error:
        _log.warning(
            "Ketla cannot serve symmray %s (%s), so it splits block by block: install symmray 0.5",
            version,
            error,
        )
        return []
