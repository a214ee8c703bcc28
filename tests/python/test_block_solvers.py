"""Factorisations, plans and Krylov solvers on block tensors, against NumPy on the dense ones."""

import pickle

import numpy as np
import pytest
import scipy.linalg
from block_samples import BOSONIC, FERMIONIC, SPIN, U1, WIDE, allowed, random_leg, random_tensor
from samples import check_close, check_orthonormal

import ketla
from ketla import BlockPlan, BlockTensor, Leg

THETA = WIDE, SPIN, SPIN, WIDE.conj()


def matrix_of(a, rows=2):
    dense = a.to_dense()
    return dense.reshape(np.prod(dense.shape[:rows]), -1)


def hermitian(rng, legs, dtype):
    h = random_tensor(rng, [*legs, *(leg.conj() for leg in legs)], dtype, [0])
    count = len(legs)
    return h + h.conj().transpose(*range(count, 2 * count), *range(count))


@pytest.mark.parametrize("symmetry", BOSONIC[:2] + FERMIONIC[:3], ids=repr)
@pytest.mark.parametrize("direction", ["in", "out"])
def test_factors_multiply_back(rng, symmetry, direction, dtype):
    a = random_tensor(rng, [random_leg(rng, symmetry, 4) for _ in range(4)], dtype).conj()
    bond = {"direction": direction, "left_total": a.total}
    u, s, vh = a.svd([3, 1], **bond)
    _, diagonal, _ = ketla.svd(a, [3, 1], diagonal=True, **bond)
    for left, right in [
        a.qr([3, 1], **bond),
        ketla.lq(a, [-1, 1], **bond),
        (u.scale(-1, s), vh),
        (ketla.tensordot(u, diagonal, 1), vh),
        a.svd_truncated([3, 1], absorb="both", **bond)[:3:2],
    ]:
        assert left.legs[-1].direction == direction and left.total == a.total
        check_close(ketla.einsum("dbm,mac->abcd", left, right).to_dense(), a.to_dense())
    check_close(a.svdvals([3, 1], **bond), s)
    isometry, positive = a.polar(2)
    check_close(ketla.tensordot(isometry, positive, 2).to_dense(), a.to_dense())


def test_a_truncation_cuts_across_charges(rng, dtype):
    a = random_tensor(rng, THETA, dtype, [1])
    u, s, vh, report = ketla.svd_truncated(a, max_rank=5, absorb="right")
    left, values, right = np.linalg.svd(matrix_of(a).astype(complex))
    check_close(np.sort(s)[::-1], values[:5])
    check_orthonormal(matrix_of(u))
    check_close(matrix_of(u) @ matrix_of(vh, 1), left[:, :5] * values[:5] @ right[:5], 5000)
    assert report.rank == 5
    assert report.discarded_weight == pytest.approx(sum(values[5:] ** 2) / sum(values**2), 1e-4)
    charges = a.svd().U.legs[-1].charges
    assert a.svd_truncated(max_rank=4, min_ranks=1).U.legs[-1] == Leg(U1, charges, None, "out")
    least = Leg(U1, [0], [3])
    assert a.svd_truncated(max_rank=3, min_ranks=least).Vh.legs[0] == least


def test_functions_of_an_operator(rng, dtype):
    h = hermitian(rng, [WIDE, SPIN], dtype)
    matrix = matrix_of(h)
    exact = np.linalg.eigvalsh(matrix.astype(complex))
    w, v = ketla.eigh(h)
    check_close(np.sort(w), exact)
    check_close(matrix @ matrix_of(v), matrix_of(v) * w)
    check_close(ketla.eigvalsh(h), w)
    check_close(h.eigh(diagonal=True).eigenvalues.to_dense(), np.diag(w))
    kept, v, report = ketla.eigh_truncated(h, by="modulus", max_rank=4)
    check_close(np.sort(kept), np.sort(exact[np.argsort(-abs(exact))[:4]]))
    assert v.shape == (9, 2, report.rank) == (9, 2, 4)
    for t in (-0.3, 0.2j):
        check_close(matrix_of(ketla.expm(h, t)), scipy.linalg.expm(t * matrix.astype(complex)))
    crossed = h.transpose(0, 2, 1, 3).expm(0.1, rows=[0, 2])
    check_close(crossed.transpose(0, 2, 1, 3).to_dense(), h.expm(0.1).to_dense())


@pytest.mark.parametrize("rtol", [None, -1])
def test_the_null_space_completes_an_isometry(rng, dtype, rtol):
    u = random_tensor(rng, THETA, dtype, [1]).svd_truncated(max_rank=7).U
    square = np.hstack([matrix_of(u), matrix_of(u.null_space(2, rtol=rtol))])
    assert square.shape == (18, 18)
    check_orthonormal(square)


def test_the_null_space_sees_a_low_rank(rng, dtype):
    u, _, vh, _ = random_tensor(rng, THETA, dtype, [1]).svd_truncated(max_rank=7, absorb="left")
    assert ketla.tensordot(u, vh, 1).null_space().shape == (9, 2, 11)


def test_products_have_numpys_names(rng):
    a, x = (random_tensor(rng, legs, total=[1]) for legs in ([WIDE, WIDE.conj()], [WIDE]))
    dense, vector = a.to_dense(), x.to_dense()
    check_close((a @ a).to_dense(), dense @ dense)
    check_close(ketla.matmul(x.conj(), a).to_dense(), vector @ dense)
    check_close(ketla.multi_dot([a, a.conj().transpose(), x]).to_dense(), dense @ dense.T @ vector)
    assert x.conj() @ x == pytest.approx(vector @ vector)
    assert a.trace() == 0
    check_close(ketla.einsum("a...,ba", a, a).to_dense(), (dense @ dense).T)
    check_close(ketla.einsum("αβ,βγ->γα", a, a).to_dense(), (dense @ dense).T)


@pytest.mark.parametrize("blocks", [True, False])
def test_a_network_may_have_more_labels_than_there_are_letters(rng, blocks):
    ring = [BlockTensor.random_isometry([WIDE, WIDE.conj()], seed=n) for n in range(80)]
    dense = [a.to_dense() for a in ring]
    tensors, expected = ring if blocks else dense, np.trace(np.linalg.multi_dot(dense))
    labels = [[1 + n, 1 + (n + 1) % 80] for n in range(80)]
    lists = [item for pair in zip(tensors, labels, strict=True) for item in pair]
    for result in (
        ketla.ncon(tensors, labels),
        ketla.ncon(tensors, labels, "auto"),
        ketla.einsum(*lists),
    ):
        assert result == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("blocks", [True, False])
def test_the_users_order_is_followed(blocks):
    """In single precision, only the order that starts with the small factor stays finite."""
    leg = Leg(U1, [0])
    factors = [np.array([[number]], "float32") for number in (1e-30, 1e30, 1e30)]
    if blocks:
        factors = [BlockTensor.from_dense([leg, leg.conj()], factor) for factor in factors]
    labels = [[-1, 1], [1, 2], [2, -2]]
    for expected, order, path in (1e30, [1, 2], [(0, 1), (0, 1)]), (np.inf, [2, 1], [(2, 1, 0)]):
        results = [
            ketla.ncon(factors, labels, order),
            ketla.einsum("ab,bc,cd", *factors, optimize=["einsum_path", *path]),
            ketla.einsum("ab,bc,cd", *factors, optimize=path),
        ]
        if blocks:
            plan = BlockPlan.ncon(factors, labels, order)
            results += [
                plan(*factors),
                BlockPlan("ab,bc,cd", *factors, optimize=plan.path)(*factors),
            ]
        for result in results:
            assert (result.values if blocks else result).item() == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("label 1 is on 1 leg,", lambda a: ketla.ncon([a], [[1, -1]])),
        ("label -1 is on 2 legs", lambda a: ketla.ncon([a], [[-1, -1]])),
        ("must have each of", lambda a: ketla.ncon([a], [[1, 1]], [2])),
        ("1 operands, but 2 lists", lambda a: ketla.ncon([a], [[1, -1], [1, -2]])),
        ("where 2 tensors are left", lambda a: ketla.einsum("ab,bc", a, a, optimize=[(0, 2)])),
        ("leaves 2 tensors", lambda a: ketla.einsum("ab,bc", a, a, optimize=[(0,)])),
        ("not below 2", lambda a: ketla.einsum(a, [0, 2**31])),
    ],
)
def test_bad_networks_are_refused(message, call):
    for a in np.eye(2), BlockTensor.identity([SPIN]):
        with pytest.raises(ValueError, match=message):
            call(a)


def test_a_plan_keeps_its_bound_operands_and_checks_the_others(rng):
    a, x = (random_tensor(rng, [WIDE, WIDE.conj()], total=[0]).to("cpu") for _ in range(2))
    expected = a.to_dense() @ x.to_dense()
    plan = BlockPlan("ab,bc", a, x, bound=[0])
    a.values[:] = np.nan
    del a
    ketla.trim()
    check_close(plan(x).to_dense(), expected)
    check_close(plan(x.conj().copy().conj()).to_dense(), expected)
    check_close(plan(x.astype("float32")).to_dense().astype("float32"), expected)
    with ketla.backend("cpu", threads=1):
        check_close(plan(x).to_dense(), expected)
    assert plan.products == 2**3 + 3**3 + 4**3
    with pytest.raises(ValueError, match="leg 1"):
        plan(x.flip(1))
    check_close(plan(1j * x).to_dense(), 1j * expected)
    with pytest.raises(TypeError, match="float32, which cannot hold complex128"):
        BlockPlan("ab->ba", x.astype("float32"))(1j * x)
    with pytest.raises(TypeError, match="bound is 0, and must be a list"):
        BlockPlan("ab,bc", x, x, bound=0)
    with pytest.raises(TypeError, match="1 unbound operands, not 2"):
        plan(x, x)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(plan)


def test_a_plan_tells_its_memory():
    a = BlockTensor.random([Leg(U1, [0], [100], direction) for direction in ("in", "out")], seed=1)
    plan = BlockPlan("ab,bc,cd", a, a, a, bound=[2], optimize=[(0, 1), (0, 1)])
    assert plan.bound_bytes >= 8 * a.entries and plan.scratch_bytes >= 8 * a.entries


class Eigenproblem:
    """A Hermitian operator on the tensors of one total charge, and its dense matrix."""

    def __init__(self, rng, dtype, form):
        h = hermitian(rng, [WIDE, SPIN, WIDE.conj()], dtype)
        self.start = random_tensor(rng, h.legs[:3], dtype, [1])
        self.mask = allowed(self.start.legs, [1])
        self.matrix = matrix_of(h, 3)[np.ix_(*[self.mask.ravel()] * 2)].astype(complex)
        plan = BlockPlan("asbctd,ctd->asb", h, self.start, bound=[0])
        self.operator = plan if form == "plan" else lambda x: ketla.tensordot(h, x, 3)

    def vector(self, x):
        assert x.legs == self.start.legs and x.device == self.start.device
        return x.to_dense()[self.mask]


@pytest.fixture(params=["plan", "function"])
def problem(request, rng, dtype):
    return Eigenproblem(rng, dtype, request.param)


def test_eigenpairs(problem):
    exact = np.linalg.eigvalsh(problem.matrix)
    for solver, expected in (
        (ketla.lanczos, exact[:2]),
        (ketla.arnoldi, sorted(exact, key=abs)[:-3:-1]),
    ):
        w, vectors, report = solver(problem.operator, 2, v0=problem.start)
        check_close(w, expected)
        v = np.stack([problem.vector(x) for x in vectors], 1)
        check_close(v * w, problem.matrix @ v, 5000)
        assert report.converged == 2


def test_fixed_steps_give_the_ritz_value(problem):
    x = problem.vector(problem.start)
    basis = np.linalg.qr(
        np.stack([x, problem.matrix @ x, problem.matrix @ problem.matrix @ x], 1)
    ).Q
    w, _, report = ketla.lanczos(problem.operator, v0=problem.start, steps=3)
    check_close(w, np.linalg.eigvalsh(basis.conj().T @ problem.matrix @ basis)[:1])
    assert report.steps == 3


def test_a_solver_that_runs_out_of_steps_attaches_its_best_tensor(problem):
    with pytest.raises(ketla.ConvergenceError) as caught:
        ketla.lanczos(problem.operator, v0=problem.start, max_steps=3)
    (w,), (x,), _ = caught.value.result
    v = problem.vector(x)
    assert np.vdot(v, problem.matrix @ v) == pytest.approx(w, 1e-4)


@pytest.mark.parametrize("t", [-0.1, 0.1j])
def test_evolution(problem, t):
    y, report = ketla.expm_multiply(
        problem.operator, problem.start, t, hermitian=True, return_report=True
    )
    check_close(
        problem.vector(y), scipy.linalg.expm(t * problem.matrix) @ problem.vector(problem.start)
    )
    assert report.algorithm == "lanczos"


def test_a_start_may_be_a_conjugate_view(problem):
    view = problem.start.conj().copy().conj()
    expected = ketla.expm_multiply(problem.operator, problem.start, -0.1).values
    check_close(ketla.expm_multiply(problem.operator, view, -0.1).values, expected)


def test_a_plan_made_with_a_conjugate_view_is_an_operator_too(rng):
    h, x = (
        hermitian(rng, [WIDE], "complex128"),
        BlockTensor.random([WIDE.conj()], -1, dtype=complex, seed=1),
    )
    plan = BlockPlan("ab,b", h, x.conj(), bound=[0])
    for start in None, x.conj():
        w = ketla.lanczos(plan, v0=start).eigenvalues
        check_close(w, np.linalg.eigvalsh(h.block(2, 2))[:1])


def test_a_plan_needs_no_start(rng):
    problem = Eigenproblem(rng, "float64", "plan")
    check_close(ketla.lanczos(problem.operator).eigenvalues, np.linalg.eigvalsh(problem.matrix)[:1])


def test_a_start_may_be_in_host_memory(problem):
    w = ketla.lanczos(problem.operator, v0=problem.start.to("cpu")).eigenvalues
    check_close(w, np.linalg.eigvalsh(problem.matrix)[:1])


def test_a_real_operator_takes_a_complex_start(problem):
    start = (1 + 2j) * problem.start
    check_close(
        ketla.lanczos(problem.operator, v0=start)[0], np.linalg.eigvalsh(problem.matrix)[:1]
    )


def test_a_function_may_keep_its_arguments_and_its_errors_come_through(rng):
    problem, kept = Eigenproblem(rng, "float64", "function"), []
    ketla.lanczos(lambda x: kept.append(x) or problem.operator(x), v0=problem.start, steps=4)
    check_orthonormal(np.stack([problem.vector(x) for x in kept], 1))
    for function, error, message in [
        (lambda x: 1 / 0, ZeroDivisionError, "division"),
        (lambda x: x.flip(1), ValueError, "leg 1"),
        (lambda x: x.values, TypeError, "gave a ndarray"),
        (lambda x: 1j * x, TypeError, "its start must be too"),
    ]:
        with pytest.raises(error, match=message):
            ketla.lanczos(function, v0=problem.start)
