"""Where the shared libraries under a wheel's plugins are.

A wheel carries OpenBLAS and OpenMP, and takes NVIDIA's libraries from their own Python packages.
A build from source has the libraries that it was linked to, and none of this applies to it.
"""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path

from ketla import _core

_BUNDLED = Path(_core.__file__).parent.with_name("ketla.libs")

# Each comes after those that it needs.
_NVIDIA_LIBRARIES = (
    "libcudart.so.13",
    "libnvJitLink.so.13",
    "libcublasLt.so.13",
    "libcublas.so.13",
    "libcusparse.so.12",
    "libcusolver.so.12",
)

# Where PyTorch has loaded its runtime first, the CPU plugin uses that one and not the wheel's.
OPENMP_RUNTIMES = ("libgomp.so.1", *map(str, _BUNDLED.glob("libgomp*")))


def nvidia_libraries() -> list[Path]:
    """Returns the libraries that NVIDIA's packages have for the CUDA plugin, in loading order."""
    if not _BUNDLED.is_dir():
        return []
    # As with plugins, no code is loaded from wherever the program happens to run.
    folders = [Path(entry, "nvidia/cu13/lib") for entry in sys.path if os.path.isabs(entry)]
    found = []
    for name in _NVIDIA_LIBRARIES:
        found += [folder / name for folder in folders if os.path.isfile(folder / name)][:1]
    return found


def _is_loaded(name: str) -> bool:
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def load_libraries_for(spec: str | None) -> None:
    """Loads NVIDIA's libraries if a context of that spec may need them.

    The loader then gives these to the plugin, and to a PyTorch that is imported later, whatever
    toolkit the system has. What is missing or broken is reported when the plugin fails to load."""
    chosen = (spec or "").strip() or _core.environment_spec()
    if chosen.partition(":")[0].strip().lower() in ("cuda", "auto"):
        for library in nvidia_libraries():
            if not _is_loaded(library.name):
                with suppress(OSError):
                    ctypes.CDLL(str(library))
