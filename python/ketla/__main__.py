"""Runs the `ketla` command, which ships inside the package."""

import os
import signal
import sys
from pathlib import Path

from ketla import _core


def main() -> None:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(_core.__file__).parent / "bin" / "ketla", ["ketla", *sys.argv[1:]])


if __name__ == "__main__":
    main()
