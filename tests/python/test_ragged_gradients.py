"""Derivatives of ragged batches under PyTorch, against differences of the plain calls."""

import numpy as np
import pytest
from frameworks import check_derivatives, check_near, difference, framework_of
from samples import adjoint, gaussian

import ketla

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def pytorch(request):
    return framework_of(request.param)


def blocks(x):
    """The last is so small that a cut keeps nothing of it."""
    return [x[:4, :3], x[4:], x[:0], 1e-3 * x[1:3, 3:]]


def squares(x):
    return [adjoint(a) @ a for a in blocks(x)]


def joined(*lists):
    parts = [part for factor in lists for part in factor]
    return sum((i + 1) * (part * (1 + part)).sum() for i, part in enumerate(parts))


def of_svd(u, s, vh, report=None):
    products = [(left * values) @ right for left, values, right in zip(u, s, vh, strict=True)]
    return joined(products) + (0 if report is None else report.discarded_weight + report.kept_norm)


def of_eigh(w, v, report=None):
    return of_svd(v, w, map(adjoint, v), report)


WEIGHTS = [2, 1, 1, 3]
FUNCTIONS = {
    "qr": lambda x: joined(*ketla.ragged_qr(blocks(x)), ketla.ragged_lq(iter(blocks(x))).Q[:1]),
    "svd": lambda x: of_svd(*ketla.ragged_svd([*blocks(x), np.diag([1, 2])])),
    "eigh": lambda x: of_eigh(*ketla.ragged_eigh(squares(x)[:1] + [x[:5] + adjoint(x[:5])], "U")),
    "values": lambda x: joined(
        ketla.ragged_svdvals(blocks(x)), ketla.ragged_eigvalsh(squares(x)[:1])
    ),
    "cut": lambda x: of_svd(*ketla.ragged_svd_truncated(blocks(x), max_rank=3)),
    "warm": lambda x: of_svd(
        *ketla.ragged_svd_truncated(blocks(x)[:2], max_rank=3, starts=[x[:2, :3], None])
    ),
    "weighted": lambda x: of_svd(
        *ketla.ragged_svd_truncated(
            blocks(x), max_rank=5, weights=WEIGHTS, absorb="both", renormalize="unit"
        )
    ),
    "density": lambda x: of_eigh(
        *ketla.ragged_eigh_truncated(
            squares(x), max_rank=5, weights=WEIGHTS, renormalize="preserve"
        )
    ),
    "by modulus": lambda x: of_eigh(
        *ketla.ragged_eigh_truncated(squares(x), "U", by="modulus", max_rank=3, renormalize="unit")
    ),
    "matmul": lambda x: joined(
        ketla.ragged_matmul([x, x[:, :2], np.ones((1, 6))], [x[:5], x[:2], x.real], [0, 0, 1])
    ),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_both_modes_agree_with_differences(pytorch, rng, name):
    x, dx = gaussian(rng, (2, 6, 5), complex)
    check_near(pytorch.get(FUNCTIONS[name](pytorch.put(x).requires_grad_())), FUNCTIONS[name](x))
    check_derivatives(pytorch, FUNCTIONS[name], x, dx)


def test_torch_func_composes_over_a_batch(pytorch, rng):
    xs, dx = gaussian(rng, (2, 6, 5)), gaussian(rng, (6, 5))
    for name in ("svd", "matmul"):
        gradients = pytorch.vmap(pytorch.grad(FUNCTIONS[name]))(pytorch.put(xs))
        expected = np.array([difference(FUNCTIONS[name], x, dx) for x in xs])
        check_near((pytorch.get(gradients) * dx).sum((1, 2)), expected)
    x, loss = pytorch.put(xs[0]), FUNCTIONS["weighted"]
    check_near(np.vdot(pytorch.get(pytorch.grad(loss)(x)), dx), difference(loss, xs[0], dx))
    with pytest.raises(TypeError, match="no second derivatives"):
        pytorch.jvp(pytorch.grad(loss), (x,), (x,))
    with pytest.raises(TypeError, match="vmap cannot"):
        pytorch.vmap(loss)(pytorch.put(xs))


def test_a_cut_between_equal_values_of_two_blocks_has_no_derivative(pytorch):
    def loss(x, **options):
        return of_svd(*ketla.ragged_svd_truncated([x, x.T], max_rank=3, **options))

    a = np.array([[3.0, 1], [0, 2]])
    with pytest.raises(ketla.NoDerivativeError, match="multiplet"):
        pytorch.gradient(loss, a)
    assert pytorch.gradient(lambda x: loss(x, derivative={"broadening": 1e-3}), a).any()


@pytest.mark.parametrize("renormalize", [None, "unit", "preserve"])
def test_a_report_may_stand_beside_absorbed_factors_at_a_multiplet(pytorch, rng, renormalize):
    def loss(x):
        (u,), _, (vh,), report = ketla.ragged_svd_truncated(
            [x], max_rank=2, absorb="both", renormalize=renormalize
        )
        return (u @ vh)[0].sum() * (report.kept_norm + report.discarded_weight)

    a, da = np.diag([3.0, 3, 1]), gaussian(rng, (3, 3))
    check_near(np.vdot(pytorch.gradient(loss, a), da), difference(loss, a, da))


def test_out_is_refused_with_gradients(pytorch):
    a = pytorch.put(np.eye(2))
    with pytest.raises(TypeError, match="no gradients with out"):
        ketla.ragged_svdvals([a.clone().requires_grad_()], out=[a[0]])
