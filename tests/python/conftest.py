"""The suite runs on the backend that KETLA_BACKEND names, as users' programs do."""

import os

import numpy as np
import pytest

import ketla

EXIT_SKIPPED = 77


def pytest_sessionstart(session):
    name = os.environ.get("KETLA_BACKEND", "cpu")
    try:
        ketla.info()
    except ketla.BackendError as error:
        required = ["cpu", "strict", *os.environ.get("KETLA_REQUIRE", "").split(",")]
        pytest.exit(f"{name} is missing: {error}", 1 if name in required else EXIT_SKIPPED)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(params=["float32", "float64", "complex64", "complex128"])
def dtype(request):
    return np.dtype(request.param)
