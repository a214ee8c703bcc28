"""Programs on flat arrays, against NumPy."""

import pickle

import numpy as np
import pytest
from block_samples import WIDE
from kinds import kind_of
from samples import check_close, gaussian

from ketla import BlockTensor
from ketla.programs import Move, Product, Program, Stage, Window

X, Y, SCRATCH = range(3)
DOUBLING = Stage([Move([29], Window(X), Window(Y), coefficient=2)])


def recoupling(dtype):
    """Two permuted pieces of x add up in the scratch, which then multiplies a third piece."""
    moves = [
        Move((2, 3, 4), Window(X, 1), Window(SCRATCH), (2, 0, 1), 0.5),
        Move((4, 2, 3), Window(X, 0, (1, 4, 8), conjugate=True), Window(SCRATCH), coefficient=-2),
    ]
    product = Product(4, 5, 6, Window(SCRATCH), Window(X, 25, (1, 6)), Window(Y, 2))
    stages = [Stage(moves), Stage(products=[product], takes_factors=True)]
    return Program(dtype, [55, 23, 24], stages, scratch_buffers=1)


def recoupled(x, y, alpha, beta):
    first, second = x[1:25].reshape(2, 3, 4).transpose(2, 0, 1), x[:24].reshape(3, 2, 4).T.conj()
    product = (0.5 * first - 2 * second).reshape(4, 6) @ x[25:].reshape(5, 6).T
    return np.concatenate([y[:2], alpha * product.ravel() + beta * y[2:22], y[22:]])


@pytest.mark.parametrize("name", ["numpy", "torch-cpu", "torch-cuda", "cupy-cuda"])
def test_a_program_runs_on_new_data(rng, name, dtype):
    kind, program = kind_of(name), recoupling(dtype)
    for each, alpha, beta in (program, 1, 0), (pickle.loads(pickle.dumps(program)), -2, 0.5):
        x, y = gaussian(rng, 55, dtype), gaussian(rng, 23, dtype)
        target = kind.put(y)
        each(kind.put(x), target, alpha=alpha, beta=beta)
        check_close(kind.get(target), recoupled(x, y, alpha, beta))


def test_the_values_of_block_tensors_are_buffers():
    x, y = (BlockTensor.random([WIDE, WIDE.conj()], dtype=complex) for _ in range(2))
    Program(complex, [29, 29], [DOUBLING])(x.conj(), y)
    check_close(y.values, 2 * x.values.conj())


@pytest.mark.parametrize(
    ("message", "stage"),
    [
        ("stage 1.*move 0", Stage([Move([29], Window(X, 1), Window(Y))])),
        ("stage 1", Stage([Move([2], Window(X), Window(Y, offset)) for offset in (0, 1)])),
        (
            "stage 1, move 0: .* 2 in its strides",
            Stage([Move([2], Window(X, 0, (1, 1)), Window(Y))]),
        ),
        (
            "stage 1, product 0: 'float'",
            Stage(products=[Product(1.5, 1, 1, *map(Window, (X, X, Y)))]),
        ),
    ],
)
def test_bad_records_are_named(message, stage):
    with pytest.raises((TypeError, ValueError), match=message):
        Program(float, [29, 29], [DOUBLING, stage])


@pytest.mark.parametrize(
    ("message", "target"),
    [
        ("buffer 1 has type float32", lambda: np.zeros(29, "float32")),
        ("buffer 1 is 2-dimensional", lambda: np.zeros((29, 1))),
        ("buffer 1.*f32", lambda: BlockTensor.identity([WIDE], dtype="float32")),
        ("buffer 1", lambda: np.zeros(28)),
        ("buffer 1 must be an array of NumPy", lambda: [0.0] * 29),
        ("buffer 1 is read-only", lambda: np.frombuffer(bytes(29 * 8))),
        ("buffer 1 is a conjugate view", lambda: BlockTensor.identity([WIDE]).conj()),
    ],
)
def test_bad_buffers_are_named(message, target):
    with pytest.raises((TypeError, ValueError), match=message):
        Program(float, [29, 29], [DOUBLING])(np.ones(29), target())
