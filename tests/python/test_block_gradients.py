"""Derivatives of block tensors under PyTorch, against differences of the plain operations."""

import io

import numpy as np
import pytest
from block_samples import FERMIONIC, U1, pick, random_leg, random_tensor
from frameworks import check_derivatives, check_near, difference, framework_of
from samples import gaussian

import ketla
from ketla import BlockTensor, Leg

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def pytorch(request):
    return framework_of(request.param)


@pytest.fixture(params=[U1, FERMIONIC[1]], ids=["bosons", "fermions"])
def operator(request, rng):
    wide, site = Leg(request.param, [0, 1], [2, 2]), Leg(request.param, [0, 1], direction="out")
    return random_tensor(rng, [wide, site, wide.conj(), site.conj()], complex, [0]).to("cpu")


def on_values(like, function):
    def of_values(x):
        result = function(like.with_values(x))
        return result.values if isinstance(result, BlockTensor) else result

    return of_values


def check(pytorch, rng, a, function):
    x = np.array(a.values)
    check_derivatives(pytorch, on_values(a, function), x, gaussian(rng, x.shape, x.dtype))


def hermitian(a):
    return ketla.einsum("abcd,efcd->abef", a.twist(3), a.conj()).twist(2)


def of_svd(u, s, vh, *_):
    return ketla.tensordot(u.scale(-1, s**2), vh, 1)


def of_eigh(w, v, *_):
    return ketla.einsum("abk,cdk->abcd", v.scale(2, w**2), v.conj())


def of_cut(*result):
    *factors, report = result
    product = of_svd(*factors) if len(factors) == 3 else of_eigh(*factors)
    return product * (report.discarded_weight + 1 / report.kept_norm)


def of_two(left, right):
    return left.values.sum() + (right.values**2).sum()


FUNCTIONS = {
    "arithmetic": lambda a: (2j * a - a.copy() / a.norm() + a.vdot(-a) * a).astype(complex),
    "legs": lambda a: a.transpose(3, 1, 0, 2).fuse(1, 2).twist(0).conj().flip(0).shift(1, 1),
    "unfuse": lambda a: a.fuse(0, 1).unfuse(0, a.legs[:2]),
    "parts": lambda a: (
        a.direct_sum(2 * a, axes=0).mask(2, [True, False, True, True]).project(1, [0, 1])
    ),
    "take": lambda a: a.pad(0, Leg(a.symmetry, [0, 1], [3, 2])).take(2, a.legs[2], [0, 0, -1, 2]),
    "dense": lambda a: BlockTensor.from_dense(a.legs, a.to_dense() ** 2).block(1, 1, 1, 1),
    "blocks": lambda a: a.to_blocks()[1][1],
    "diagonal": lambda a: BlockTensor.from_diagonal(a.legs[2], a.values[:4]),
    "scale": lambda a: a.scale(0, a.values[:4]).divide(1, a.values[4:6]).scale(3, [1, 2]),
    "traces": lambda a: a.trace(0, 2) @ a.trace(2, 0) * a.trace(1, 3).trace(),
    "qr": lambda a: of_two(*a.qr([2, 0, 1])) + of_two(*ketla.lq(a, 1)),
    "svd": lambda a: of_svd(*a.svd([3, 0], direction="in")),
    "svdvals": lambda a: a.svdvals(),
    "truncated svd": lambda a: of_svd(*a.svd_truncated(max_rank=4, start=a.svd().Vh)),
    "absorbed": lambda a: ketla.tensordot(*a.svd_truncated(max_rank=3, absorb="both")[:3:2], 1),
    "eigh": lambda a: of_eigh(*hermitian(a).eigh(UPLO="U")),
    "truncated eigh": lambda a: of_eigh(*hermitian(a).eigh_truncated(max_rank=3, by="modulus")),
    "svd report": lambda a: of_cut(*a.svd_truncated(max_rank=3, absorb="left", renormalize="unit")),
    "density report": lambda a: of_cut(
        *hermitian(a).expm(0.01).eigh_truncated(max_rank=3, renormalize="preserve")
    ),
    "modulus report": lambda a: of_cut(
        *hermitian(a).eigh_truncated(max_rank=3, by="modulus", UPLO="U", renormalize="unit")
    ),
    "polar": lambda a: of_two(*a.polar(3)),
    "expm": lambda a: a.expm(0.2j),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_both_modes_agree_with_differences(pytorch, rng, operator, name):
    check(pytorch, rng, operator, FUNCTIONS[name])


def test_a_report_may_stand_beside_absorbed_factors_at_a_multiplet(pytorch, rng):
    leg = Leg(U1, [0, 1], [2, 1])
    a = BlockTensor.from_dense([leg, leg.conj()], np.diag([3.0, 3, 1])).to("cpu")

    def compressed(a):
        u, _, vh, report = a.svd_truncated(max_rank=2, absorb="right", renormalize="unit")
        return ketla.tensordot(u, vh, 1).values[:2].sum() * report.discarded_weight

    loss, x = on_values(a, compressed), np.array(a.values)
    dx = gaussian(rng, x.shape)
    check_near(np.vdot(pytorch.gradient(loss, x), dx), difference(loss, x, dx))


def test_the_polar_factor_of_a_singular_tensor_takes_broadening(pytorch):
    leg, x = Leg(U1, [0], [2]), np.array([1.0, 0, 0, 0])

    def corner(x, **options):
        return BlockTensor([leg, leg.conj()], 1j * x).polar(**options)[0].values[3].real

    with pytest.raises(ketla.NoDerivativeError):
        pytorch.gradient(corner, x)
    broadened = pytorch.gradient(lambda x: corner(x, derivative={"broadening": 0.1}), x)
    assert np.isfinite(broadened).all()


@pytest.mark.parametrize("equation", ["abc,cd,ebf->fade", "ab,bc,ca", "aab,c->cb", "a...,a->..."])
def test_each_operand_of_a_fermionic_network_has_its_signs(pytorch, rng, equation):
    terms, checked = equation.replace("...", "xy").partition("->")[0].split(","), 0
    while checked < 6:
        symmetry, seen = pick(rng, FERMIONIC), {}

        def leg_of(label, symmetry=symmetry, seen=seen):
            seen[label] = seen[label].conj() if label in seen else random_leg(rng, symmetry)
            return seen[label]

        types = [pick(rng, [float, complex]) for _ in terms]
        tensors = [
            random_tensor(rng, list(map(leg_of, term)), dtype).to("cpu")
            for term, dtype in zip(terms, types, strict=True)
        ]
        result = ketla.einsum(equation, *tensors)
        if not (result.norm() if isinstance(result, BlockTensor) else result):
            continue
        for i, a in enumerate(tensors):
            others = tensors[:i], tensors[i + 1 :]
            check(
                pytorch,
                rng,
                a,
                lambda a, rest=others: ketla.einsum(equation, *rest[0], a, *rest[1]),
            )
        checked += 1


def test_torch_func_composes_over_block_tensors(pytorch, rng, operator):
    xs, dx = gaussian(rng, (2, operator.entries)), gaussian(rng, operator.entries)
    constant = operator.to(pytorch.put(dx)).conj()

    def loss(a):
        return ketla.einsum("abcd,abcd", constant, FUNCTIONS["svd"](a).transpose(1, 2, 3, 0)).real

    function = on_values(operator, loss)
    expected = [difference(lambda x: function(pytorch.put(x)), x, dx) for x in xs]
    gradients = pytorch.vmap(pytorch.grad(function))(pytorch.put(xs))
    check_near(pytorch.get(gradients) @ dx, np.array(expected))
    x, dx = pytorch.put(xs[0]), pytorch.put(dx)
    check_near(pytorch.get(pytorch.jvp(function, (x,), (dx,))[1]), expected[0])
    with pytest.raises(TypeError, match="no second derivatives"):
        pytorch.jvp(pytorch.grad(function), (x,), (dx,))

    square = on_values(operator, lambda a: ketla.einsum("abcd,cdab", a, a))
    slope = lambda x: pytorch.jvp(square, (x,), (dx,))[1]
    check_near(pytorch.get(pytorch.jvp(slope, (x,), (dx,))[1]), 2 * square(dx))


def test_a_vector_that_comes_to_need_a_gradient_gets_it(pytorch, operator):
    a = operator.to(pytorch.put(np.zeros(1)))
    view = a.conj()
    a.values.requires_grad_()
    view.vdot(view).real.backward()
    check_near(pytorch.get(a.values.grad), 2 * operator.values)


def test_what_has_no_gradients_is_refused_until_they_are_off(pytorch, operator):
    a = operator.with_values(pytorch.put(operator.values).requires_grad_())
    start = a.with_values(a.values.detach())
    for call in (
        lambda: start.svd_truncated(atol=a.norm() / 10),
        lambda: a.null_space(3),
        lambda: a.save(io.BytesIO()),
        lambda: a.to("cpu"),
        lambda: a.svd(diagonal=True),
        lambda: ketla.BlockPlan("abcd,cdef", a, a),
        lambda: ketla.arnoldi(lambda x: ketla.tensordot(a, x, 2), v0=start),
    ):
        with pytest.raises(TypeError, match="no gradients"):
            call()
        with pytorch.torch.no_grad():
            call()
    with pytest.raises(ValueError, match="legs"):
        a + a.conj()
    with pytest.raises(ValueError):
        BlockTensor.from_dense(a.legs, a.to_dense() + 1)
