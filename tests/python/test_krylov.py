"""The Krylov solvers, over each kind of operator."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
from samples import check_close, gaussian, hermitian
from scipy.sparse.linalg import aslinearoperator

import ketla

N = 60


def as_function(a):
    return lambda x: a @ x


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, aslinearoperator, as_function])
def test_each_form_of_operator_gives_the_dense_results(rng, dtype, form):
    h, x = hermitian(rng, (N, N), dtype), gaussian(rng, N, dtype)
    start = {"v0": x} if form is as_function else {}
    w, v, report = ketla.lanczos(form(h), 3, **start)
    check_close(w, np.linalg.eigvalsh(h)[:3])
    check_close(h @ v, v * w)
    assert v.dtype == dtype and report.converged == 3
    a = abs(h) + np.triu(h) / 4
    w, v, _ = ketla.arnoldi(form(a), **start)
    check_close(w, [max(np.linalg.eigvals(a), key=abs)])
    check_close(a @ v, v * w)
    for t in (0.1, -0.5j):
        y = ketla.expm_multiply(form(h), x, t, hermitian=t == 0.1)
        check_close(y, scipy.linalg.expm(t * h.astype(complex)) @ x)


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array, aslinearoperator])
@pytest.mark.parametrize("columns", [0, 1, 3])
def test_a_matrix_evolves_each_column(rng, form, columns):
    a, x = gaussian(rng, (N, N)) / N, gaussian(rng, (N, columns))
    check_close(ketla.expm_multiply(form(a), x), scipy.linalg.expm(a) @ x)


@pytest.mark.parametrize("k", [1, 2])
def test_earlier_eigenvectors_serve_as_a_start(rng, k):
    h = hermitian(rng, (N, N))
    first = ketla.lanczos(h, k)
    w, v, report = ketla.lanczos(h, k, v0=first[1])
    check_close(w, first[0])
    assert v.shape == (N, k) and report.steps < first.report.steps


def test_a_function_gets_arrays_of_its_own_and_may_call_ketla(rng):
    left, right = hermitian(rng, (6, 6)), hermitian(rng, (5, 5))
    seen = []

    def apply(x):
        seen.append((x, x.copy()))
        return ketla.einsum("ab,bc->ac", left, x) + ketla.matmul(x, right)

    w, v, report = ketla.lanczos(apply, v0=np.zeros((6, 5)))
    assert w[0] == pytest.approx(np.linalg.eigvalsh(left)[0] + np.linalg.eigvalsh(right)[0])
    assert v.shape == (6, 5, 1) and report.steps == len(seen)
    assert all((kept == copy).all() for kept, copy in seen)


@pytest.mark.parametrize("solver", [ketla.lanczos, ketla.arnoldi])
def test_a_shape_takes_the_place_of_a_start(solver, dtype):
    values = -np.arange(12).reshape(3, 4).astype(dtype)
    w, v, _ = solver(lambda x: values * x, shape=(3, 4), dtype=dtype)
    check_close(w, [-11])
    assert v.shape == (3, 4, 1) and v.real.dtype == values.real.dtype


def test_a_trusted_start_stays_in_its_sector():
    h, start = np.diag([1.0, 2.0, 3.0]), [0.0, 1.0, 1.0]
    assert ketla.lanczos(h, v0=start).eigenvalues == pytest.approx(1)
    assert ketla.lanczos(h, v0=start, trust_start=True).eigenvalues == pytest.approx(2)


def test_the_exponential_gives_its_report_on_request(rng):
    h, x, calls = hermitian(rng, (N, N)), gaussian(rng, (N, 2)), []
    y, report = ketla.expm_multiply(
        lambda x: calls.append(x) or h @ x, x[:, 0], 0.1j, hermitian=True, return_report=True
    )
    check_close(y, scipy.linalg.expm(0.1j * h) @ x[:, 0])
    assert (report.algorithm, report.steps, report.converged) == ("lanczos", len(calls), 1)
    _, both = ketla.expm_multiply(h, x, 0.1j, hermitian=True, return_report=True)
    assert both.converged == 2 and both.steps > report.steps and 0 < both.residual < 1e-13


def test_running_out_of_steps_raises_with_the_best_result(rng):
    h, x = hermitian(rng, (N, N)), gaussian(rng, N)
    with pytest.raises(ketla.ConvergenceError, match="max_steps") as caught:
        ketla.lanczos(h, v0=x, max_steps=4)
    w, v, report = caught.value.result
    assert report is caught.value.report and report.steps == 4 and report.converged == 0
    assert v[:, 0] @ h @ v[:, 0] == pytest.approx(w[0]) and w[0] < x @ h @ x / (x @ x)
    with pytest.raises(np.linalg.LinAlgError) as caught:
        ketla.expm_multiply(h, x, 0.1j, max_steps=8)
    assert np.allclose(caught.value.result, scipy.linalg.expm(0.1j * h) @ x, atol=1e-2)


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_a_functions_exception_comes_through(error):
    def apply(x):
        raise error

    with pytest.raises(type(error)) as caught:
        ketla.lanczos(apply, v0=np.ones(N))
    assert caught.value is error
    assert ketla.lanczos(np.diag([2.0, 1.0])).eigenvalues == pytest.approx(1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ketla.lanczos(abs), ValueError, "needs v0"),
        (lambda: ketla.lanczos(abs, v0=[1.0], shape=1), TypeError, "takes the place of v0"),
        (lambda: ketla.lanczos(np.eye(3), 4), ValueError, "k is 4"),
        (lambda: ketla.lanczos(np.ones((2, 3))), ketla.LinAlgError, "square"),
        (lambda: ketla.lanczos(np.eye(3), v0=[1, 2]), ValueError, r"v0 has shape \(2,\).* 3"),
        (lambda: ketla.lanczos(np.eye(3), max_steps=0), ValueError, "max_steps is 0"),
        (lambda: ketla.lanczos(lambda x: x[1:], v0=[1, 2]), ValueError, r"shape \(1,\)"),
        (lambda: ketla.lanczos(lambda x: x * 1j, v0=[1, 2]), TypeError, "is complex"),
        (lambda: ketla.lanczos(lambda x: None, v0=[1, 2]), TypeError, "unsupported"),
        (lambda: ketla.lanczos(lambda x: x * np.nan, v0=[1, 2]), ketla.LinAlgError, "finite|NaN"),
        (lambda: ketla.expm_multiply(np.eye(2), np.ones(4)), ValueError, r"x has shape \(4,\)"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def krylov_space(a, x, steps):
    q = (x / np.linalg.norm(x))[:, None]
    for _ in range(steps - 1):
        q = np.linalg.qr(np.column_stack([q, a @ q[:, -1]]))[0]
    return q, q.conj().T @ a @ q


@pytest.mark.parametrize("steps", [1, 2, 4, 9])
def test_fixed_steps_give_the_best_of_their_krylov_space(rng, dtype, steps):
    h, x = hermitian(rng, (N, N), dtype), gaussian(rng, N, dtype)
    q, small = krylov_space(h.astype(complex), x.astype(complex), steps)
    w, v, report = ketla.lanczos(as_function(h), v0=x, steps=steps)
    check_close(w, np.linalg.eigvalsh(small)[:1])
    check_close(v, q @ (q.conj().T @ v))
    assert (report.steps, report.converged) == (steps, 0) and report.residual > 0.01
    y, report = ketla.expm_multiply(h, x, -0.1j, hermitian=True, steps=steps, return_report=True)
    check_close(y, q @ scipy.linalg.expm(-0.1j * small) @ (q.conj().T @ x))
    assert report.steps == steps
    a = abs(h) + np.triu(h) / 4
    w, _, report = ketla.arnoldi(a, v0=abs(x).astype(dtype), steps=steps)
    _, small = krylov_space(a.astype(complex), abs(x).astype(complex), steps)
    check_close(w, [max(np.linalg.eigvals(small), key=abs)])
    with pytest.raises(ValueError, match="steps is 0"):
        ketla.lanczos(h, steps=0)
