"""The .npz file of a block tensor, whose arrays docs/python-blocks.md lists."""

import io
import os
import shutil
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from math import prod
from pathlib import Path
from typing import IO, Any, TypeAlias, TypeVar

import numpy as np
from numpy.lib import format as npy

from ketla._block_calls import CODES
from ketla._errors import BackendError
from ketla._legs import SIGNS, Direction, Leg, Symmetry, as_integers, factor_name
from ketla._results import Array

File: TypeAlias = str | os.PathLike[str] | IO[bytes]
_Tensor = TypeVar("_Tensor")

_FORMAT, _VERSION = "ketla.BlockTensor", 1
_DIRECTIONS: dict[int, Direction] = {1: "in", -1: "out"}
_CHUNK_BYTES = 1 << 20


@contextmanager
def _replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Gives a draft, which takes the file's place once it is whole. A link stays a link."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".ketla-{os.urandom(8).hex()}")
    if target.exists():
        open(path, "ab").close()  # A rename would ignore that the file is read-only.
    try:
        with open(draft, "xb") as stream:
            with suppress(
                OSError
            ):  # There may be no old file, and some file systems have no modes.
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _opened(file: File, mode: str) -> AbstractContextManager[IO[Any]]:
    if isinstance(file, (str, os.PathLike)):
        is_special = os.path.exists(file) and not os.path.isfile(file)
        return open(file, mode) if mode == "rb" or is_special else _replacing(file)
    if isinstance(file, io.TextIOBase) or not (hasattr(file, "read") or hasattr(file, "write")):
        raise TypeError(f"file is a {type(file).__name__}, and must be a path or a binary file")
    return nullcontext(file)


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


class _Arrays:
    """The arrays of an archive. Each is read when it is asked for, so any others may be anything."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def get(self, name: str) -> Array | None:
        """The whole part is read first, so a damaged header cannot ask for more than is there."""
        if f"{name}.npy" not in self._archive.namelist():
            return None
        with self._archive.open(f"{name}.npy") as part:
            length = sum(map(len, iter(partial(part.read, _CHUNK_BYTES), b"")))
            part.seek(0)
            is_short = npy.read_magic(part) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
            shape, _, dtype = read_header(part)
            if not dtype.hasobject and prod(shape) * max(dtype.itemsize, 1) > length:
                raise ValueError(f"its array '{name}' is too short for the shape {shape}")
            part.seek(0)
            return npy.read_array(part)


def _integers(arrays: _Arrays, name: str, dimensions: int = 1) -> Array:
    a = arrays.get(name)
    # NumPy saves an empty list as floats.
    if a is None or (a.dtype.kind not in "iu" and a.size > 0) or a.ndim != dimensions:
        raise ValueError(f"it lacks the {dimensions}-dimensional array of integers '{name}'")
    return as_integers(name, a)


def _read_legs(arrays: _Arrays) -> list[Leg]:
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


def _read_parts(arrays: _Arrays) -> tuple[list[Leg], Array, Array]:
    text = arrays.get("format")
    if text is None or text.ndim != 0 or text.item() not in (_FORMAT, _FORMAT.encode()):
        raise ValueError(f"it lacks the format '{_FORMAT}'")
    version = int(_integers(arrays, "version", 0))
    if version != _VERSION:
        advice = ", so it needs a newer Ketla" if version > _VERSION else ""
        raise ValueError(f"it has format version {version}, and not {_VERSION}{advice}")
    values = arrays.get("values")
    if values is None or values.dtype.newbyteorder("=") not in CODES:
        raise ValueError("it lacks real or complex 'values' of single or double precision")
    return _read_legs(arrays), values, _integers(arrays, "total")


def _archive(stream: IO[bytes]) -> zipfile.ZipFile:
    """A zip archive's index is at its end. So a pipe has to be read whole, and of several archives
    in a row only the last would be seen."""
    whole = stream if stream.seekable() else io.BytesIO(stream.read())
    position = whole.tell()
    if not zipfile.is_zipfile(whole):
        raise ValueError("it is cut short, or is not an .npz archive")
    archive = zipfile.ZipFile(whole)
    if min((part.header_offset for part in archive.infolist()), default=0) > position:
        raise ValueError("other data comes before its last archive, and a file holds one tensor")
    return archive


def read_tensor(file: File, make: Callable[[list[Leg], Array, Array], _Tensor]) -> _Tensor:
    with _opened(file, "rb") as stream:
        name = getattr(stream, "name", "the file")
        try:
            with _archive(stream) as archive:
                return make(*_read_parts(_Arrays(archive)))
        except (BackendError, MemoryError):
            raise
        except Exception as error:
            # The readers of archives, of headers and of each compression have their own errors.
            raise ValueError(f"{name} cannot be read as a block tensor: {error}") from error
