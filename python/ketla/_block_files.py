"""The .npz file of a block tensor, whose arrays docs/python-blocks.md lists."""

import os
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any, TypeAlias, TypeVar

import numpy as np

from ketla._block_calls import CODES
from ketla._errors import BackendError
from ketla._legs import SIGNS, Direction, Leg, Symmetry, factor_name
from ketla._results import Array

File: TypeAlias = str | os.PathLike[str] | IO[bytes]
_Tensor = TypeVar("_Tensor")

_FORMAT, _VERSION = "ketla.BlockTensor", 1
_DIRECTIONS: dict[int, Direction] = {1: "in", -1: "out"}

# What the readers of zip archives and of arrays raise for bytes that they cannot make sense of.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, OverflowError)


def _opened(file: File, mode: str) -> AbstractContextManager[IO[Any]]:
    return open(file, mode) if isinstance(file, (str, os.PathLike)) else nullcontext(file)


def write_tensor(file: File, legs: Sequence[Leg], values: Array, total: Sequence[int]) -> None:
    symmetry = legs[0].symmetry
    integers = {
        "version": _VERSION,
        "moduli": symmetry.moduli,
        "fermionic": symmetry.fermionic,
        "total": total,
        "directions": [SIGNS[leg.direction] for leg in legs],
        "sector_counts": [len(leg.extents) for leg in legs],
        "charges": np.concatenate([leg.charges for leg in legs]),
        "extents": np.concatenate([leg.extents for leg in legs]),
    }
    arrays: dict[str, Any] = {name: np.asarray(a, np.int64) for name, a in integers.items()}
    with _opened(file, "wb") as stream:
        np.savez(stream, format=_FORMAT, **arrays, values=values)


def _read_arrays(stream: IO[bytes]) -> dict[str, Array]:
    """The checksums come first, so that a damaged header cannot ask for memory."""
    with zipfile.ZipFile(stream) as archive:
        if (damaged := archive.testzip()) is not None:
            raise ValueError(f"its part {damaged} is damaged")
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
            for name in archive.namelist()
            if name.endswith(".npy")
        }


def _integers(arrays: Mapping[str, Array], name: str, dimensions: int = 1) -> Array:
    if name not in arrays or arrays[name].dtype.kind != "i" or arrays[name].ndim != dimensions:
        raise ValueError(f"it lacks the {dimensions}-dimensional array of integers '{name}'")
    return arrays[name]


def _read_legs(arrays: Mapping[str, Array]) -> list[Leg]:
    factors = map(factor_name, _integers(arrays, "moduli").tolist())
    symmetry = Symmetry(*factors, fermionic=_integers(arrays, "fermionic").tolist())
    signs, counts = (_integers(arrays, name).tolist() for name in ("directions", "sector_counts"))
    charges, extents = _integers(arrays, "charges", 2), _integers(arrays, "extents")
    if len(signs) != len(counts) or not _DIRECTIONS.keys() >= set(signs):
        raise ValueError("its directions must be 1 or -1, one for each leg")
    if min(counts, default=0) < 0 or not sum(counts) == len(charges) == len(extents):
        raise ValueError("its sector_counts do not add up to its charges and extents")
    ends = np.cumsum(counts, dtype=np.int64).tolist()
    return [
        Leg(symmetry, charges[end - count : end], extents[end - count : end], _DIRECTIONS[sign])
        for sign, count, end in zip(signs, counts, ends, strict=True)
    ]


def _read_parts(stream: IO[bytes]) -> tuple[list[Leg], Array, Array]:
    arrays = _read_arrays(stream)
    if str(arrays.get("format")) != _FORMAT:
        raise ValueError(f"it lacks the format '{_FORMAT}'")
    version = int(_integers(arrays, "version", 0))
    if version != _VERSION:
        advice = ", so it needs a newer Ketla" if version > _VERSION else ""
        raise ValueError(f"it has format version {version}, and not {_VERSION}{advice}")
    if "values" not in arrays or arrays["values"].dtype.newbyteorder("=") not in CODES:
        raise ValueError("it lacks real or complex 'values' of single or double precision")
    return _read_legs(arrays), arrays["values"], _integers(arrays, "total")


def read_tensor(file: File, make: Callable[[list[Leg], Array, Array], _Tensor]) -> _Tensor:
    with _opened(file, "rb") as stream:
        name = getattr(stream, "name", "the file")
        try:
            return make(*_read_parts(stream))
        except BackendError:
            raise
        except (ValueError, *_DAMAGE) as error:
            raise ValueError(f"{name} cannot be read as a block tensor: {error}") from error
