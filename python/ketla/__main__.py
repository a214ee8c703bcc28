"""Runs the `ketla` command, which ships inside the package."""

import os
import signal
import sys
from pathlib import Path

from ketla import _core
from ketla._loading import nvidia_libraries


def main() -> None:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    if folders := dict.fromkeys(str(library.parent) for library in nvidia_libraries()):
        inherited = os.environ.get("LD_LIBRARY_PATH")
        os.environ["LD_LIBRARY_PATH"] = ":".join([*folders, inherited] if inherited else folders)
    os.execv(Path(_core.__file__).parent / "bin" / "ketla", ["ketla", *sys.argv[1:]])


if __name__ == "__main__":
    main()
