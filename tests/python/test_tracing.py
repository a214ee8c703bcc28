"""Under PyTorch's and JAX's tracers and transforms, a call is refused or it is right. Those that
have derivatives are in test_gradients.py."""

import inspect
import pickle

import numpy as np
import pytest
import scipy.sparse
from kinds import kind_of
from samples import check_close

import ketla

# torch.jit and the compiler's own imports warn of their deprecations.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

A = np.array([[4.0, 1.0, 0.0], [1.0, 3.0, 1.0], [0.0, 1.0, 5.0]])
SPARSE = scipy.sparse.csr_array(A)
REFUSAL = "cannot trace Ketla|Ketla has no gradients"

OF_A_MATRIX = ["arnoldi", "cholesky", "cond", "eig", "eigh", "eigh_truncated", "eigvals"]
OF_A_MATRIX += ["eigvalsh", "expm", "inv", "lanczos", "lq", "matrix_rank", "norm", "pinv", "polar"]
OF_A_MATRIX += ["qr", "svd", "svd_truncated", "svdvals"]
OF_A_MATRIX += ["det", "matrix_norm", "slogdet", "vector_norm"]
OF_TWO = ["expm_multiply", "lstsq", "matmul", "solve", "solve_triangular", "tensordot"]
OF_BLOCKS = ["multi_dot", *(name for name in ketla.__all__ if name.startswith("ragged_"))]
OF_BLOCKS += ["map_eigh", "map_svd"]
OF_BLOCKS.remove("ragged_matmul")

# Each use takes the traced matrix x, and an equal one c that is a constant of the same library.
USES = {
    **{name: lambda x, c, name=name: getattr(ketla, name)(x) for name in OF_A_MATRIX},
    **{f"{name} left": lambda x, c, name=name: getattr(ketla, name)(x, c) for name in OF_TWO},
    **{f"{name} right": lambda x, c, name=name: getattr(ketla, name)(A, x) for name in OF_TWO},
    **{name: lambda x, c, name=name: getattr(ketla, name)([c, x]) for name in OF_BLOCKS},
    "einsum": lambda x, c: ketla.einsum("ab,bc", c, x),
    "ncon": lambda x, c: ketla.ncon([c, x], [[-1, 1], [1, -2]]),
    "ragged_matmul": lambda x, c: ketla.ragged_matmul([c], [x]),
    "eigh_tridiagonal": lambda x, c: ketla.eigh_tridiagonal(A[0], x[0, 1:]),
    "eigvalsh_tridiagonal": lambda x, c: ketla.eigvalsh_tridiagonal(x[0], A[0, 1:]),
    "spmm": lambda x, c: ketla.spmm(SPARSE, x),
    "spsolve": lambda x, c: ketla.spsolve(SPARSE, x),
    "eigh metric": lambda x, c: ketla.eigh(c, b=x),
    "lanczos start": lambda x, c: ketla.lanczos(SPARSE, v0=x[0]),
    "lanczos function": lambda x, c: ketla.lanczos(lambda v: x @ v, v0=c[0]),
    "map_eigh function": lambda x, c: ketla.map_eigh(
        ketla.LinearMap((3, 3), lambda v: x @ v, like=c)
    ),
    "arnoldi function": lambda x, c: ketla.arnoldi(lambda v: x @ v, v0=c[0]),
    "expm_multiply function": lambda x, c: ketla.expm_multiply(lambda v: x @ v, c[0]),
    "expm time": lambda x, c: ketla.expm(A, x[0, 1]),
    "expm_multiply time": lambda x, c: ketla.expm_multiply(A, A[0], t=x[0, 1]),
    "svd_truncated tolerance": lambda x, c: ketla.svd_truncated(A, atol=x[0, 0]),
    "pinv tolerance": lambda x, c: ketla.pinv(A, rtol=x[0, 1] / 2),
    "svdvals of rows": lambda x, c: ketla.svdvals([x[0], x[1]]),
    "svdvals of entries": lambda x, c: ketla.svdvals([[1.0, x[0, 0]]]),
    "ragged_qr of a generator": lambda x, c: ketla.ragged_qr(block for block in (c, x)),
}


# The uses that a framework can follow, and the transforms that can follow them.
FOLLOWED = {"cholesky", "eig", "eigh", "eigh_truncated", "eigvals", "eigvalsh", "expm", "inv", "lq"}
FOLLOWED |= {"polar", "qr", "svd", "svd_truncated", "svdvals", "einsum", "ncon", "multi_dot"}
FOLLOWED |= {use for use in USES if use.startswith(("matmul", "solve", "tensordot", "eigh metric"))}
RAGGED = {use for use in USES if use.startswith("ragged_")}
FOLLOWING = ("backward", "forward", "forward without grad", "grad", "jvp", "vmap")


def test_every_function_of_dense_arrays_has_a_use():
    functions = {name for name in ketla.__all__ if inspect.isfunction(getattr(ketla, name))}
    assert functions - {use.split()[0] for use in USES} == {"backend", "info", "trim", "spgemm"}


def test_guarded_functions_can_be_pickled():
    assert pickle.loads(pickle.dumps(ketla.svd)) is ketla.svd


def in_forward_mode(torch, function, x):
    forward = torch.autograd.forward_ad
    with forward.dual_level():
        return function(forward.make_dual(x, x.clone()))


def in_forward_mode_without_grad(torch, function, x):
    with torch.no_grad():
        return in_forward_mode(torch, function, x.clone().requires_grad_())


def made_fx(torch, function, x, **options):
    from torch.fx.experimental.proxy_tensor import make_fx

    return make_fx(lambda x: function(x), _allow_non_fake_inputs=True, **options)(x)


def exported(torch, function, x, **options):
    class Module(torch.nn.Module):
        def forward(self, x):
            return function(x)

    return torch.export.export(Module(), (x,), **options)


def in_fake_mode(torch, function, x):
    with torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True) as mode:
        return function(mode.from_tensor(x))


TORCH_TRANSFORMS = {
    "backward": lambda torch, f, x: f(x.clone().requires_grad_()),
    "forward": in_forward_mode,
    "forward without grad": in_forward_mode_without_grad,
    "grad": lambda torch, f, x: torch.func.grad(f)(x),
    "jvp": lambda torch, f, x: torch.func.jvp(f, (x,), (x,)),
    "vmap": lambda torch, f, x: torch.func.vmap(f)(x[None]),
    "functionalize": lambda torch, f, x: torch.func.functionalize(f)(x),
    "jit.trace": lambda torch, f, x: torch.jit.trace(lambda x: f(x), x),
    "symbolic_trace": lambda torch, f, x: torch.fx.symbolic_trace(lambda x: f(x)),
    "make_fx": made_fx,
    "make_fx before dispatch": lambda *given: made_fx(*given, pre_dispatch=True),
    "make_fx of symbols": lambda *given: made_fx(*given, tracing_mode="symbolic"),
    "export": lambda *given: exported(*given, strict=False),
    "fake": in_fake_mode,
}

JAX_TRANSFORMS = {
    "jit": lambda jax, f, x: jax.jit(f)(x),
    "grad": lambda jax, f, x: jax.grad(f)(x),
    "jvp": lambda jax, f, x: jax.jvp(f, (x,), (x,)),
    "vmap": lambda jax, f, x: jax.vmap(f)(x[None]),
    "eval_shape": lambda jax, f, x: jax.eval_shape(f, x),
    "checkpoint": lambda jax, f, x: jax.checkpoint(f)(x),
    "map": lambda jax, f, x: jax.lax.map(f, x[None]),
}


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def tensors(request):
    return kind_of(request.param)


def check_all_refused(kind, transform, but=()):
    constant = kind.put(A)
    for name, use in USES.items():
        if name in but:
            continue
        with pytest.raises(TypeError, match=REFUSAL):
            transform(kind.module, lambda x, use=use: use(x, constant), kind.put(A))
            pytest.fail(f"{name} was not refused")


@pytest.mark.parametrize("transform", TORCH_TRANSFORMS)
def test_torchs_transforms_are_refused_where_they_cannot_follow(tensors, transform):
    check_all_refused(
        tensors, TORCH_TRANSFORMS[transform], FOLLOWED | RAGGED if transform in FOLLOWING else ()
    )


@pytest.mark.parametrize("transform", JAX_TRANSFORMS)
def test_jaxs_transforms_are_refused_where_they_cannot_follow(transform):
    check_all_refused(kind_of("jax-cpu"), JAX_TRANSFORMS[transform], FOLLOWED)


def check_constant_is_right_or_refused(kind, transform):
    constant, found = kind.put(5 * np.eye(3)), []

    def function(x):
        found.append(ketla.vector_norm(constant, axis=0))
        return x.sum()

    try:
        transform(kind.module, function, kind.put(A))
    except TypeError as error:
        assert "cannot trace Ketla" in str(error)
        return False
    check_close(kind.get(found[0]), [5, 5, 5])
    return True


@pytest.mark.parametrize("transform", TORCH_TRANSFORMS)
def test_a_constant_under_torchs_transforms_is_right_or_refused(tensors, transform):
    ran = check_constant_is_right_or_refused(tensors, TORCH_TRANSFORMS[transform])
    assert ran == transform.startswith(("backward", "forward", "vmap", "symbolic_trace"))


@pytest.mark.parametrize("transform", JAX_TRANSFORMS)
def test_a_constant_under_jaxs_transforms_is_right_or_refused(transform):
    ran = check_constant_is_right_or_refused(kind_of("jax-cpu"), JAX_TRANSFORMS[transform])
    assert ran == (transform in ("grad", "jvp", "vmap"))


def test_a_constant_is_followed_where_a_new_array_would_be(tensors):
    torch, constant = tensors.module, tensors.put(5 * np.eye(3))
    gradient = torch.func.grad(lambda x: ketla.svdvals(constant) @ x)(tensors.put(A[0]))
    check_close(tensors.get(gradient), [5, 5, 5])


def test_tensors_without_memory_are_refused_or_made_whole(tensors):
    torch, a = tensors.module, tensors.put(A)
    with pytest.raises(TypeError, match="meta"):
        ketla.svdvals(a.to("meta"))
    with pytest.raises(TypeError, match="FakeTensor"):
        ketla.svdvals(torch._subclasses.FakeTensorMode().from_tensor(a))
    zeros = torch._efficientzerotensor((3, 3), dtype=a.dtype, device=a.device)
    check_close(tensors.get(ketla.expm(zeros)), np.eye(3))


def test_compiled_functions_that_break_their_graph_are_right(tensors):
    torch = tensors.module

    def function(x):
        u, s, vh = ketla.svd(2 * x)
        lowest = ketla.lanczos(lambda v: x @ v, v0=x[0]).eigenvalues
        return (u * s) @ vh + lowest, ketla.inv(x.cpu().numpy())

    compiled = torch.compile(function, backend="aot_eager")
    for a in (A, 5 * np.eye(3), A[:2, :2]):
        shifted, inverse = compiled(tensors.put(a))
        check_close(tensors.get(shifted), 2 * a + np.linalg.eigvalsh(a)[0])
        check_close(inverse, np.linalg.inv(a))
    with pytest.raises(TypeError, match="no gradients"):
        compiled(tensors.put(A).requires_grad_())
    with pytest.raises(torch._dynamo.exc.Unsupported):
        exported(torch, lambda x: ketla.svdvals(x), tensors.put(A), strict=True)


def test_a_users_own_derivative_may_call_ketla(tensors):
    torch = tensors.module

    class Inverse(torch.autograd.Function):
        @staticmethod
        def forward(a):
            return ketla.inv(a)

        @staticmethod
        def setup_context(context, inputs, output):
            context.save_for_forward(output)

        @staticmethod
        def jvp(context, tangent):
            (inverse,) = context.saved_tensors
            return -inverse @ tangent @ inverse

    def tangent_of(x):
        return torch.autograd.forward_ad.unpack_dual(Inverse.apply(x)).tangent

    a = tensors.put(A)
    for tangent in (
        in_forward_mode(torch, tangent_of, a),
        torch.func.jvp(Inverse.apply, (a,), (a,))[1],
    ):
        check_close(tensors.get(tangent), -np.linalg.inv(A))


def test_a_custom_operator_carries_ketla_into_a_trace(tensors):
    torch = tensors.module
    name = f"ketla_test::inverse_{tensors.put(A).device.type}"
    inverse = torch.library.custom_op(
        name, lambda a: ketla.inv(a), mutates_args=(), schema="(Tensor a) -> Tensor"
    )
    graph = made_fx(torch, inverse, tensors.put(np.eye(3)))
    check_close(tensors.get(graph(tensors.put(A))), np.linalg.inv(A))


def test_a_callback_carries_ketla_into_jit():
    kind = kind_of("jax-cpu")
    jax = kind.module
    inverse = jax.jit(lambda a: jax.pure_callback(lambda a: ketla.inv(np.asarray(a)), a, a))
    for a in (A, 5 * np.eye(3)):
        check_close(kind.get(inverse(kind.put(a))), np.linalg.inv(a))


def test_modes_that_record_no_graph_are_no_obstacle(tensors):
    from torch.utils.flop_counter import FlopCounterMode

    torch = tensors.module
    for mode in (torch.inference_mode(), FlopCounterMode(display=False), torch.device("meta")):
        parameter = torch.nn.Parameter(tensors.put(A), requires_grad=False)
        with mode:
            inverse = ketla.inv(parameter)
        check_close(tensors.get(inverse), np.linalg.inv(A))
