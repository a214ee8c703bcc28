"""Derivatives of the dense functions under PyTorch and JAX, against differences and closed forms."""

from functools import partial

import numpy as np
import pytest
from frameworks import check_derivatives, check_near, difference, framework_of
from samples import adjoint, gaussian

import ketla

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


@pytest.fixture(params=["torch-cpu", "torch-cuda", "jax-cpu", "jax-cuda"])
def framework(request):
    return framework_of(request.param)


def draw(rng, *shape, complex_=True):
    return gaussian(rng, shape, complex if complex_ else float)


def with_values(rng, values, hermitian=False):
    u, v = (np.linalg.qr(draw(rng, len(values), len(values))).Q for _ in range(2))
    return (u * values) @ adjoint(u if hermitian else v)


def hermitian(x):
    return x[..., :4, :] + adjoint(x[..., :4, :])


def joined(*parts):
    """Returns one array that depends on all entries of all parts."""
    return sum((i + 1) * (part * (1 + part)).sum() for i, part in enumerate(parts))


def svd_product(x, **options):
    u, s, vh, _ = ketla.svd_truncated(x, **options)
    return u @ vh if options.get("absorb") else (u * s**2) @ vh


def eigh_product(w, v, *_):
    return (v * w[..., None, :] ** 2) @ adjoint(v)


def figures(result):
    return result.report.discarded_weight + 2 * result.report.kept_norm


def thin_svd(x):
    u, s, vh = ketla.svd(x, full_matrices=False)
    return (u * s[..., None, :] ** 2) @ vh


# Each takes a matrix of 6 x 4, and does not depend on the gauge.
CONTRACTIONS = {
    "matmul": lambda x: ketla.matmul(ketla.matmul(adjoint(x), x), x[0]),
    "broadcast": lambda x: ketla.einsum("...ab,...bc", x.reshape(3, 1, 2, 4), x.reshape(3, 4, 2)),
    "diagonals": lambda x: ketla.einsum("aab,cd,b,b->d", x.reshape(2, 2, 6), x, x[:, 0], x[:, 1]),
    "one operand": lambda x: ketla.einsum("aab", x.reshape(2, 2, 6)),
    "constants": lambda x: ketla.einsum(x.real, [0, 70], np.ones((4, 2)), [70, 2], x[1, 1], []),
    "tensordot": lambda x: ketla.tensordot(x, x.conj(), ([0], [0])),
    "ncon": lambda x: ketla.ncon([x, x[:4], x], [[-2, 1], [1, 2], [-1, 2]]),
    "multi_dot": lambda x: ketla.multi_dot([x[:, 0], x, x[:4], x[1]]),
}
FACTORIZATIONS = {
    "svd": thin_svd,
    "wide svd": lambda x: thin_svd(x.T),
    "stacked svd": lambda x: thin_svd(x.reshape(2, 3, 4)),
    "svdvals": ketla.svdvals,
    "truncated svd": lambda x: svd_product(x, max_rank=2),
    "absorbed svd": lambda x: svd_product(x, max_rank=3, absorb="both", renormalize="unit"),
    "cutoff": lambda x: svd_product(x, max_rank=4, discard=0.2, absorb="left"),
    "warm svd": lambda x: svd_product(x, max_rank=2, start=x[:2]),
    "eigh": lambda x: eigh_product(*ketla.eigh(hermitian(x))),
    "subset": lambda x: eigh_product(*ketla.eigh(hermitian(x), "U", subset_by_index=(1, 2))),
    "eigvalsh": lambda x: ketla.eigvalsh(hermitian(x)),
    "by modulus": lambda x: eigh_product(
        *ketla.eigh_truncated(hermitian(x), max_rank=2, by="modulus")
    ),
    "by value": lambda x: eigh_product(*ketla.eigh_truncated(x @ adjoint(x), discard=0.2)),
    "qr": lambda x: joined(*ketla.qr(x), *ketla.qr(x.T), ketla.qr(x, "r")),
    "lq": lambda x: joined(*ketla.lq(x), *ketla.lq(x.reshape(2, 3, 4))),
    "polar": lambda x: joined(*ketla.polar(x), *ketla.polar(x[:4], "left")),
    "cholesky": lambda x: joined(
        ketla.cholesky(adjoint(x) @ x), ketla.cholesky(x.T @ x.conj(), upper=True)
    ),
    "solve": lambda x: joined(
        ketla.solve(x[:4], x[4]), ketla.solve(np.tri(6), x), ketla.inv(x[2:])
    ),
    "solve_triangular": lambda x: joined(
        ketla.solve_triangular(x[:4], x[2:], lower=True),
        ketla.solve_triangular(x[2:], np.ones(4), unit_diagonal=True),
    ),
    "expm": lambda x: ketla.expm(x[:4], 0.3 - 0.2j),
}
FUNCTIONS = CONTRACTIONS | FACTORIZATIONS


@pytest.mark.parametrize("name", FUNCTIONS)
def test_both_modes_agree_with_differences(framework, rng, name):
    check_derivatives(framework, FUNCTIONS[name], draw(rng, 6, 4), draw(rng, 6, 4))


@pytest.mark.parametrize("name", ["ncon", "truncated svd", "by modulus", "expm"])
def test_real_input_has_real_gradients_in_its_precision(framework, rng, name):
    x, dx = draw(rng, 2, 6, 4, complex_=False)

    def loss(x):
        return joined(FUNCTIONS[name](x)).real

    gradient = framework.gradient(loss, x.astype(np.float32))
    assert gradient.dtype == np.float32
    check_near(np.vdot(gradient, dx), difference(loss, x, dx), 1e-3)


@pytest.mark.parametrize("name", ["broadcast", "cutoff"])
def test_the_transforms_compose(framework, rng, name):
    function, (xs, dxs) = FUNCTIONS[name], draw(rng, 2, 2, 6, 4)
    put, get = framework.put, framework.get

    def loss(x):
        return joined(function(x)).real

    expected = np.array([difference(loss, x, dx) for x, dx in zip(xs, dxs, strict=True)])
    batched = framework.vmap(function, 2)(put(np.moveaxis(xs, 0, 2)))
    check_near(get(batched), np.array([function(x) for x in xs]), 1e-12)
    for gradients in (
        framework.vmap(framework.grad(loss))(put(xs)),
        framework.grad(lambda xs: framework.vmap(loss)(xs).sum())(put(xs)),
    ):
        slopes = (framework.as_gradient(gradients).conj() * dxs).real.sum((1, 2))
        check_near(slopes, expected)
    pushed = framework.vmap(lambda dx: framework.jvp(loss, (put(xs[0]),), (dx,))[1])(put(dxs))
    check_near(get(pushed)[0], expected[0])


REPORTS = {
    "svd": lambda x: ketla.svd_truncated(x, max_rank=2, renormalize="unit"),
    "absorbed": lambda x: ketla.svd_truncated(x, discard=0.2, absorb="right"),
    "by modulus": lambda x: ketla.eigh_truncated(hermitian(x), "U", max_rank=2, by="modulus"),
    "preserved": lambda x: ketla.svd_truncated(
        x, max_rank=2, absorb="both", renormalize="preserve"
    ),
    "by value": lambda x: ketla.eigh_truncated(adjoint(x) @ x, max_rank=2, renormalize="unit"),
}


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_has_derivatives(framework, rng, name):
    check_derivatives(framework, lambda x: figures(REPORTS[name](x)), *draw(rng, 2, 6, 4))


def test_a_batched_cutoff_pads_with_zeros_and_tells_the_ranks(framework):
    def cut(x):
        u, s, vh, report = ketla.svd_truncated(x, max_rank=3, atol=0.5)
        return u, s, vh, report.rank

    stack = np.array([np.diag([4.0, 3, 2, 1]), np.diag([4.0, 0.3, 0.2, 0.1])])
    u, s, vh, ranks = map(framework.get, framework.vmap(cut)(framework.put(stack)))
    assert ranks.tolist() == [3, 1] and ranks.dtype.kind == "i"
    check_near(s, np.array([[4, 3, 2], [4, 0, 0]]), 1e-14)
    assert u.shape == (2, 4, 3) and not u[1, :, 1:].any() and not vh[1, 1:].any()


def test_the_gradient_at_a_deep_spectrum_is_the_closed_form(framework, rng):
    """The logarithms of the kept values have the gradient U S^-1 Vh."""
    a = with_values(rng, 10.0 ** -np.arange(12))
    u, s, vh = np.linalg.svd(a)
    log = (framework.torch if hasattr(framework, "torch") else framework.jax.numpy).log
    found = framework.gradient(lambda x: log(ketla.svd_truncated(x, max_rank=8).S).sum(), a)
    check_near(found, (u[:, :8] / s[:8]) @ vh[:8], 1e-6)


TRIPLET = np.array([3, 2, 2, 2, 0.5, 0.25])


def projector(x):
    choices = {"assume_invariant": True}
    _, v, _ = ketla.eigh_truncated(x + adjoint(x), max_rank=4, by="modulus", derivative=choices)
    return v @ adjoint(v)


def test_an_exact_triplet_among_the_kept_values_has_its_true_derivative(framework, rng):
    choices = {"assume_invariant": True}
    absorbed = lambda x: svd_product(x, max_rank=4, absorb="right", derivative=choices)
    check_derivatives(framework, absorbed, with_values(rng, TRIPLET), draw(rng, 6, 6))
    check_derivatives(framework, projector, with_values(rng, TRIPLET, True), draw(rng, 6, 6))


def test_what_has_no_derivative_says_so_unless_it_is_broadened(framework, rng):
    a = with_values(rng, TRIPLET)

    def cut_through(x, **options):
        return joined(svd_product(x, max_rank=2, absorb="left", **options)).real

    def by_gauge(x):
        return joined(ketla.svd(x).U).real

    def weight(x):
        return ketla.svd_truncated(x, max_rank=2).report.discarded_weight

    for loss in (cut_through, by_gauge, weight):
        # Under JAX, the error comes inside one of JAX's own.
        with pytest.raises((ketla.NoDerivativeError, RuntimeError), match="multiplet|gauge"):
            framework.gradient(loss, a)
    broadened = framework.gradient(lambda x: cut_through(x, derivative={"broadening": 1e-3}), a)
    assert np.isfinite(broadened).all() and broadened.any()


def test_a_matrix_of_low_rank_has_the_derivative_of_its_cut(framework, rng):
    a = with_values(rng, np.array([3.0, 2, 1, 0, 0, 0]))
    check_derivatives(framework, lambda x: svd_product(x, rtol=0.1), a, draw(rng, 6, 6))


def test_exact_zeros_that_hide_a_derivative_are_refused(framework):
    """Their cotangents vanish, though the products of the factors are the matrices themselves."""

    def split(x, **options):
        return joined(svd_product(x, absorb="both", **options))

    def orthogonalized(x):
        q, r = ketla.qr(x)
        return (q @ r).sum()

    a = np.diag([2.0, 1, 0])
    for loss, x in ((split, a), (orthogonalized, np.zeros((3, 2)))):
        with pytest.raises((ketla.NoDerivativeError, RuntimeError), match="is zero"):
            framework.gradient(loss, x)
    with pytest.raises((ketla.NoDerivativeError, RuntimeError), match="is zero"):
        framework.tangent(split, a, np.ones((3, 3)))
    check_derivatives(framework, lambda x: split(x, atol=0.1), a, np.ones((3, 3)))


def test_a_loss_that_leaves_all_cotangents_zero_is_refused(framework):
    """Each is an entry that changes with the matrix."""

    def rebuilt(x):
        u, s, vh = ketla.svd(x, full_matrices=False)
        return ((u * s) @ vh)[2, 1]

    def shifted(x):
        w, v = ketla.eigh(x + x.T)
        return ((v * (w - 2)) @ v.T)[2, 1]

    def orthogonalized(x):
        q, r = ketla.qr(x)
        return (q @ r)[2, 1]

    a = np.diag([1.0, 0, 0])
    cases = (rebuilt, a), (rebuilt, a[:, :2]), (shifted, np.eye(3)), (orthogonalized, a[:, :2])
    for loss, x in cases:
        with pytest.raises((ketla.NoDerivativeError, RuntimeError), match="assume_invariant"):
            framework.gradient(loss, x.copy())


@pytest.mark.parametrize("absorb", ["left", "right", "both"])
def test_absorbed_factors_times_a_multiplet_s_values_are_refused(framework, absorb):
    """The true slope by entry (0, 1) is 4.5, and the changes of the results would give 3."""

    def squared(x):
        u, s, vh, _ = ketla.svd_truncated(x, max_rank=2, absorb=absorb)
        return ((u * s) @ vh)[0, 1]

    a = np.diag([3.0, 3, 1])
    with pytest.raises((ketla.NoDerivativeError, RuntimeError), match="assume_invariant"):
        framework.gradient(squared, a)
    with pytest.raises((ketla.NoDerivativeError, RuntimeError), match="assume_invariant"):
        framework.tangent(squared, a, np.eye(3, k=1))


def test_absorbed_factors_and_values_from_another_call_need_no_vouching(framework, rng):
    def loss(x):
        product = svd_product(x, max_rank=4, absorb="right")
        return joined(product).real + (ketla.svdvals(x) ** 3).sum()

    a, da = with_values(rng, TRIPLET), draw(rng, 6, 6)
    slope = (framework.gradient(loss, a).conj() * da).real.sum()
    check_near(slope, difference(loss, a, da))


def test_the_product_of_a_singular_matrix_s_vectors_is_refused(framework):
    """It jumps as the determinant changes its sign, unless it leaves out the zero value's."""

    def isometry(x, kept):
        u, _, vh = ketla.svd(x)
        return (u[:, :kept] @ vh[:kept])[0, 2]

    a = np.array([[1.0, 2, 3], [4, 5, 6], [7, 8, 9]])
    with pytest.raises((ketla.NoDerivativeError, RuntimeError), match="zero to rounding"):
        framework.gradient(lambda x: isometry(x, 3), a)
    step = np.diag([1e-6, 0, 0])
    slope = (isometry(a + step, 2) - isometry(a - step, 2)) / 2e-6
    assert framework.gradient(lambda x: isometry(x, 2), a)[0, 0] == pytest.approx(slope, 1e-6)


def test_a_refusal_recommends_assume_invariant_only_if_that_can_help(framework):
    def rebuilt(x, absorb, derivative):
        u, _, vh, _ = ketla.svd_truncated(x, max_rank=2, absorb=absorb, derivative=derivative)
        return (u @ vh).sum()

    for absorb, derivative in ("both", None), ("left", {"assume_invariant": True}):
        loss = partial(rebuilt, absorb=absorb, derivative=derivative)
        with pytest.raises((ketla.NoDerivativeError, RuntimeError), match="tolerance") as refusal:
            framework.gradient(loss, np.diag([1.0, 0, 0]))
        assert "assume_invariant" not in str(refusal.value)


def second_derivatives(framework, loss, x, dx):
    """Returns the calls that give the second derivative along dx, by each pair of modes."""
    x, dx = framework.put(x), framework.put(dx)

    def forward(function):
        return lambda x: framework.jvp(function, (x,), (dx,))[1]

    def reverse(function):
        return lambda x: (framework.grad(function)(x) * dx).sum()

    modes = forward, reverse
    return [lambda f=f, g=g: framework.get(f(g(loss))(x)) for f in modes for g in modes]


def test_contractions_have_second_derivatives(framework, rng):
    x, dx = draw(rng, 2, 6, 4, complex_=False)
    loss = lambda x: ketla.einsum("ab,cb,cd,ad", x, x, x, x)
    expected = difference(lambda x: difference(loss, x, dx, 0.1), x, dx, 0.1)
    for second in second_derivatives(framework, loss, x, dx):
        check_near(second(), expected)


def test_second_derivatives_of_factorizations_are_refused(framework, rng):
    x, dx = draw(rng, 2, 6, 4, complex_=False)
    for second in second_derivatives(framework, lambda x: ketla.svdvals(x).sum(), x, dx):
        with pytest.raises(TypeError, match="no second derivatives of svd"):
            second()


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: ketla.svd(x).S, "full_matrices=False"),
        (lambda x: ketla.svd(x.T).S, "full_matrices=False"),
        (lambda x: ketla.qr(x, "complete").R, "mode='reduced'"),
        (lambda x: ketla.lq(x.T, "complete").L, "mode='reduced'"),
        (lambda x: ketla.eigvals(x[:4]).real, "no gradients of eig"),
        (lambda x: ketla.eigvalsh(np.eye(4), b=x.T @ x), "eigh with b"),
    ],
)
def test_what_has_no_rule_runs_batched_but_is_not_differentiated(framework, rng, function, reason):
    x = draw(rng, 6, 4, complex_=False)
    check_near(framework.get(framework.vmap(function)(framework.put(x[None])))[0], function(x))
    with pytest.raises(TypeError, match=reason):
        framework.gradient(lambda x: function(x).sum(), x)
    with pytest.raises(TypeError, match=reason):
        framework.tangent(function, x, x)


def test_bad_calls_raise_what_they_do_without_a_framework(framework):
    for function, error, message in [
        (lambda x: ketla.einsum("ab,ac", x, x.T), ValueError, "extent"),
        (lambda x: ketla.solve(x, x), ketla.LinAlgError, "square"),
        (lambda x: ketla.matmul(x, x.T, out=np.ones((3, 3))), TypeError, "no out"),
        (lambda x: ketla.svdvals(x, derivative={"width": 1}), TypeError, "'width'"),
        (lambda x: ketla.svdvals(x, derivative={"broadening": -1}), ValueError, "broadening"),
    ]:
        with pytest.raises(error, match=message):
            framework.gradient(lambda x, function=function: function(x).sum(), np.ones((3, 2)))
