"""The dense functions inside torch.compile, and inside JAX's jit and scan."""

import numpy as np
import pytest
from frameworks import check_near, difference, framework_of
from samples import gaussian

import ketla

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def pytorch(request):
    framework = framework_of(request.param)
    framework.torch.compiler.reset()
    return framework


@pytest.fixture(params=["jax-cpu", "jax-cuda"])
def jax(request):
    return framework_of(request.param)


def renormalized(x):
    u, _, vh, report = ketla.svd_truncated(x, max_rank=2, absorb="both")
    cut = ketla.ncon([u, vh], [[-1, 1], [1, -2]])
    w = ketla.eigh(ketla.einsum("ab,cb->ac", x, x.conj())).eigenvalues
    return x + cut * w[-1] / 50, report.discarded_weight


def loss(x):
    y, weight = renormalized(x)
    return (y * y).sum().real + weight


def test_torch_compiles_a_whole_graph_with_its_gradient(pytorch, rng):
    compiled = pytorch.torch.compile(loss, fullgraph=True, backend="aot_eager")
    for shape in ((2, 4, 5), (2, 3, 3)):
        x, dx = gaussian(rng, shape, complex)
        check_near(pytorch.get(compiled(pytorch.put(x))), loss(x), 1e-13)
        check_near(np.vdot(pytorch.gradient(compiled, x), dx).real, difference(loss, x, dx))


def test_torch_compiles_forward_mode(pytorch):
    def slopes(x):
        return pytorch.jvp(ketla.svdvals, (x,), (x,))[1]

    compiled = pytorch.torch.compile(slopes, backend="aot_eager")
    check_near(pytorch.get(compiled(pytorch.put(np.diag([2.0, 3])))), np.array([3, 2]))


def test_a_cutoff_breaks_torchs_graph_and_keeps_its_shape_and_gradient(pytorch):
    def kept(x):
        return ketla.svd_truncated(2 * x, atol=1).S

    compiled, a = pytorch.torch.compile(kept, backend="aot_eager"), np.diag([3.0, 2, 0.1])
    check_near(pytorch.get(compiled(pytorch.put(a))), np.array([6, 4]))
    check_near(pytorch.gradient(lambda x: compiled(x).sum(), a), np.diag([2, 2, 0]))


def test_block_tensors_and_ragged_batches_keep_their_gradients_when_compiled(pytorch, rng):
    leg = ketla.Leg(ketla.Symmetry("U1"), [0, 1], [2, 2])

    def loss(x):
        a = ketla.BlockTensor([leg, leg.conj()], 2 * x)
        u, _, vh, report = a.svd_truncated(max_rank=3, absorb="left")
        values = ketla.ragged_svdvals([x.reshape(2, 4), x.reshape(4, 2)])
        cut = ketla.tensordot(u, vh, 1)
        return ketla.einsum("ab,ba", cut, a) * report.kept_norm + values[0][0] * values[1][1]

    x, dx = gaussian(rng, (2, 8))
    compiled = pytorch.torch.compile(loss, backend="aot_eager")
    check_near(np.vdot(pytorch.gradient(compiled, x), dx), difference(loss, x, dx))


def test_torch_gets_the_plain_report_and_rank_with_a_gradient(pytorch):
    a = pytorch.put(np.diag([3.0, 2, 0.1]))
    plain, reports = ketla.svd_truncated(a, atol=1).report, []

    def function(x):
        _, s, _, report = ketla.svd_truncated(x, atol=1)
        reports.append((len(s), report.rank, report.algorithm, report.discarded_weight.item()))
        return s.sum()

    pytorch.grad(function)(a)
    function(a.requires_grad_())
    assert reports == [(2, 2, plain.algorithm, plain.discarded_weight)] * 2


def test_torchs_older_batching_of_gradients_is_refused(pytorch):
    jacobian = pytorch.torch.autograd.functional.jacobian
    with pytest.raises(TypeError, match="jacrev"):
        jacobian(ketla.svdvals, pytorch.put(np.diag([2.0, 1])), vectorize=True)


def test_jax_differentiates_inside_shard_map(jax, rng):
    x, dx = gaussian(rng, (2, 4, 4))
    spec, mesh = jax.jax.P, jax.jax.sharding.Mesh(list(jax.put(x).devices()), "i")

    def shard(a, b):
        return jax.jax.lax.psum(loss(ketla.solve(a, b)), "i")

    mapped = jax.jax.shard_map(shard, mesh=mesh, in_specs=(spec(), spec("i")), out_specs=spec())
    expected = difference(lambda x: loss(ketla.solve(x, x**2)), x, dx)
    check_near(np.vdot(jax.gradient(lambda x: mapped(x, x**2), x), dx), expected)


def test_jax_differentiates_a_scan(jax, rng):
    def scanned(x):
        step = jax.jax.checkpoint(lambda x, _: renormalized(x))
        y, weights = jax.jax.lax.scan(step, x, length=3)
        return (y * y).sum().real + weights.sum()

    def looped(x):
        y, first = renormalized(x)
        y, second = renormalized(y)
        return loss(y) + first + second

    x, dx = gaussian(rng, (2, 4, 5), complex)
    expected = difference(looped, x, dx)
    check_near(np.vdot(jax.gradient(scanned, x), dx).real, expected)
    check_near(jax.tangent(scanned, x, dx), expected)


def test_jit_returns_padded_factors_and_a_report(jax):
    constant = jax.put(np.diag([3.0, -2, 0.1, 0]))
    w, v, report = jax.jax.jit(
        lambda: ketla.eigh_truncated(constant, by="modulus", max_rank=3, atol=1)
    )()
    check_near(jax.get(w), np.array([3, -2, 0]))
    assert v.shape == (4, 3) and report.rank == 2
    check_near(jax.get(report.discarded_weight), 0.01 / 13.01)


def test_jit_works_in_single_precision_and_on_empty_arrays(jax):
    with jax.jax.enable_x64(False):
        result = jax.jax.jit(lambda x: ketla.svd_truncated(x, atol=2))(np.diag([3, 1]))
    assert result.S.dtype == np.float32 and result.S.tolist() == [3, 0]
    q, r = jax.jax.jit(ketla.qr)(jax.put(np.zeros((3, 0))))
    assert (q.shape, r.shape) == ((3, 0), (0, 0))


def test_a_compiled_program_calls_no_python(jax):
    text = jax.jax.jit(jax.grad(loss)).lower(jax.put(np.ones((4, 5)))).as_text()
    assert "custom_call @ketla" in text and "callback" not in text


def test_jax_runs_host_arrays_on_the_chosen_backend(monkeypatch):
    jax = framework_of("jax-cpu")
    a, values = jax.put(np.diag([2.0, 1])), jax.vmap(ketla.svdvals)
    check_near(jax.get(values(a[None])), np.array([[2, 1]]))
    monkeypatch.setenv("KETLA_BACKEND", "absent")
    with pytest.raises(RuntimeError, match="Ketla: .*absent"):
        jax.get(values(a[None]))
    ketla.trim()
    with ketla.backend("cpu", threads=1):
        check_near(jax.get(values(a[None])), np.array([[2, 1]]))


def test_a_failure_inside_jit_is_raised_and_the_next_call_works(jax):
    inverse = jax.jax.jit(ketla.inv)
    with pytest.raises(RuntimeError, match="Ketla: .*singular"):
        jax.get(inverse(jax.put(np.zeros((2, 2)))))
    check_near(jax.get(inverse(jax.put(2 * np.eye(2)))), np.eye(2) / 2)
