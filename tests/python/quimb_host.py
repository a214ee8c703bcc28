"""What the tests of quimb share.

numba takes minutes to compile quimb's routines for all these types and options, so by default they
run as the Python that they are written in. NUMBA_DISABLE_JIT=0 tests the compiled ones.
"""

import os
from functools import wraps

import pytest

from ketla import _core

os.environ.setdefault("NUMBA_DISABLE_JIT", "1")
qtn = pytest.importorskip("quimb.tensor")


def watch(monkeypatch, names, record=lambda name, arguments: name):
    """Returns a list that gets a record whenever one of these functions of the binding has run."""
    records = []

    def watched(name, function):
        @wraps(function)
        def call(*arguments):
            result = function(*arguments)
            records.append(record(name, arguments))
            return result

        return call

    for name in names:
        monkeypatch.setattr(_core, name, watched(name, getattr(_core, name)))
    return records
