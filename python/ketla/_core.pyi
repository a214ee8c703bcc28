"""The binding. It writes into arrays that the package has allocated, and is not for users."""

from collections.abc import Sequence
from typing import Any, TypeAlias

# An array, its DLPack capsule, a list of either, or None for an output that is not wanted.
_Array: TypeAlias = Any
_Subset: TypeAlias = tuple[int, int, int, float, float]
_Limits: TypeAlias = tuple[float, int, int, int, bool, int]
_Numbers: TypeAlias = Sequence[int]

def version() -> str: ...
def backend_names() -> list[str]: ...
def environment_spec() -> str: ...

class Context:
    backend: str
    device: int
    device_name: str
    libraries: str
    threads: int
    on_device: bool
    dlpack_device_type: int
    has_stream: bool
    stream: int
    def __init__(self, spec: str | None, threads: int, /) -> None: ...
    def cancel(self) -> None: ...
    def drop_plans(self) -> None: ...
    def wait(self) -> None: ...

class Truncation:
    max_rank: int
    def __init__(
        self,
        max_rank: int,
        min_rank: int,
        atol: float,
        rtol: float,
        discard: float,
        degeneracy: float,
        renormalize: int,
        absorb: int,
        by: int,
        /,
    ) -> None: ...

class Report:
    algorithm: str
    fell_back: bool
    rank: int
    discarded_weight: float
    kept_norm: float
    steps: int
    converged: int
    residual: float

class Step: ...

def qr(on: Context, a: _Array, q: _Array, r: _Array, algorithm: str, /) -> None: ...
def lq(on: Context, a: _Array, left: _Array, q: _Array, algorithm: str, /) -> None: ...
def polar(on: Context, a: _Array, u: _Array, p: _Array, algorithm: str, /) -> None: ...
def svd(on: Context, a: _Array, u: _Array, s: _Array, vh: _Array, algorithm: str, /) -> None: ...
def svd_truncated(
    on: Context,
    a: _Array,
    u: _Array,
    s: _Array,
    vh: _Array,
    rule: Truncation,
    algorithm: str,
    seed: int,
    /,
) -> Report: ...
def eigh(
    on: Context,
    a: _Array,
    b: _Array,
    w: _Array,
    v: _Array,
    upper: bool,
    subset: _Subset,
    algorithm: str,
    /,
) -> int: ...
def eigh_truncated(
    on: Context, a: _Array, w: _Array, v: _Array, rule: Truncation, upper: bool, algorithm: str, /
) -> Report: ...
def eig(on: Context, a: _Array, w: _Array, v: _Array, /) -> None: ...
def tridiagonal_eigh(
    on: Context,
    d: _Array,
    e: _Array,
    w: _Array,
    v: _Array,
    subset: _Subset,
    tol: float,
    algorithm: str,
    /,
) -> None: ...
def tridiagonal_count(on: Context, d: _Array, e: _Array, low: float, high: float, /) -> int: ...
def cholesky(on: Context, a: _Array, factor: _Array, upper: bool, /) -> None: ...
def solve(on: Context, a: _Array, b: _Array, x: _Array, allow_nearly_singular: bool, /) -> None: ...
def solve_triangular(
    on: Context, a: _Array, b: _Array, x: _Array, upper: bool, unit: bool, /
) -> None: ...
def expm(on: Context, a: _Array, y: _Array, t: complex, /) -> None: ...
def norm(on: Context, a: _Array, norms: _Array, kind: int, /) -> None: ...
def det(on: Context, a: _Array, values: _Array, /) -> None: ...
def slogdet(on: Context, a: _Array, signs: _Array, logarithms: _Array, /) -> None: ...
def gemm(on: Context, a: _Array, b: _Array, c: _Array, /) -> None: ...
def ragged_qr(on: Context, a: _Array, q: _Array, r: _Array, /) -> None: ...
def ragged_lq(on: Context, a: _Array, left: _Array, q: _Array, /) -> None: ...
def ragged_eigh(on: Context, a: _Array, w: _Array, v: _Array, upper: bool, /) -> None: ...
def ragged_svd(on: Context, a: _Array, u: _Array, s: _Array, vh: _Array, /) -> None: ...
def ragged_svd_plan(
    on: Context,
    a: _Array,
    rule: Truncation,
    weights: _Numbers | None,
    real_weights: Sequence[float] | None,
    count_multiplets: bool,
    min_ranks: _Numbers | None,
    upper: bool,
    /,
) -> tuple[list[int], Report]: ...
def ragged_eigh_plan(
    on: Context,
    a: _Array,
    rule: Truncation,
    weights: _Numbers | None,
    real_weights: Sequence[float] | None,
    count_multiplets: bool,
    min_ranks: _Numbers | None,
    upper: bool,
    /,
) -> tuple[list[int], Report]: ...
def ragged_extract(on: Context, left: _Array, values: _Array, right: _Array, /) -> None: ...
def ragged_gemm(on: Context, a: _Array, b: _Array, c: _Array, targets: _Numbers, /) -> None: ...
def plan_einsum(
    on: Context, shapes: Sequence[_Numbers], equation: str, /
) -> tuple[list[int], int]: ...
def plan_contraction(
    on: Context, shapes: Sequence[_Numbers], labels: Sequence[_Numbers], kept: _Numbers, /
) -> tuple[list[int], int]: ...
def contract(on: Context, operands: _Array, c: _Array, /) -> None: ...
def spgemm_symbolic(
    on: Context, a: _Array, b: _Array, repeatable: bool, algorithm: str, /
) -> int: ...
def spgemm_numeric(on: Context, a: _Array, b: _Array, c: _Array, /) -> None: ...
def spmm(on: Context, a: _Array, x: _Array, y: _Array, repeatable: bool, /) -> None: ...
def spsolve(
    on: Context, a: _Array, b: _Array, x: _Array, allow_nearly_singular: bool, /
) -> None: ...
def read_argument(on: Context, step: Step, x: _Array, /) -> None: ...
def write_result(on: Context, step: Step, y: _Array, /) -> None: ...
def lanczos(
    on: Context, a: _Array, start: _Array, w: _Array, v: _Array, limits: _Limits, /
) -> tuple[Report, str | None]: ...
def arnoldi(
    on: Context, a: _Array, start: _Array, w: _Array, v: _Array, limits: _Limits, /
) -> tuple[Report, str | None]: ...
def expm_multiply(
    on: Context, a: _Array, x: _Array, y: _Array, t: complex, hermitian: bool, limits: _Limits, /
) -> tuple[Report, str | None]: ...
