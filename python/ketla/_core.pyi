"""The binding, which is not for users. It writes into arrays that the package has allocated, and
returns new block tensors."""

from collections.abc import Sequence
from typing import Any, TypeAlias

# An array, its DLPack capsule, a list of either, or None for an output that is not wanted.
_Array: TypeAlias = Any
_Subset: TypeAlias = tuple[int, int, int, float, float]
_Limits: TypeAlias = tuple[float, int, int, int, bool, int]
_Numbers: TypeAlias = Sequence[int]
_Network: TypeAlias = tuple[str | None, Sequence[_Numbers], _Numbers, _Numbers]
_Leg: TypeAlias = tuple[bytes, bytes, int]
_Split: TypeAlias = tuple[
    _Numbers, _Numbers, str, int, _Numbers, int, _Leg | None, bool, Blocks | None, int, int
]
_Solved: TypeAlias = tuple[list[Blocks], tuple[Report, str | None]]

def version() -> str: ...
def backend_names() -> list[str]: ...
def algorithm_name(code: int, /) -> str: ...
def environment_spec() -> str: ...
def xla_handler(on_cuda: bool, /) -> object: ...
def drop_xla_contexts() -> None: ...

class Context:
    backend: str
    device: int
    device_name: str
    libraries: str
    threads: int
    on_device: bool
    memory_bytes: int
    dlpack_device_type: int
    has_stream: bool
    stream: int
    keeper: Context
    def __init__(
        self, spec: str | None, threads: int, keeper: Context | None, stream: int | None, /
    ) -> None: ...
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
class BlockStep: ...

class Blocks:
    dtype: int
    modes: int
    entries: int
    is_conjugate: bool
    def conj(self) -> Blocks: ...
    def without_values(self) -> Blocks: ...
    def host_bytes(self) -> _Array: ...

class BlockPlan: ...
class Program: ...

def qr(on: Context, a: _Array, q: _Array, r: _Array, algorithm: str, /) -> None: ...
def lq(on: Context, a: _Array, left: _Array, q: _Array, algorithm: str, /) -> None: ...
def polar(on: Context, a: _Array, u: _Array, p: _Array, algorithm: str, /) -> None: ...
def svd(on: Context, a: _Array, u: _Array, s: _Array, vh: _Array, algorithm: str, /) -> None: ...
def svd_truncated(
    on: Context,
    a: _Array,
    start: _Array,
    u: _Array,
    s: _Array,
    vh: _Array,
    figures: _Array,
    rule: Truncation,
    algorithm: str,
    seed: int,
    side: int,
    steps: int,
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
    on: Context,
    a: _Array,
    start: _Array,
    w: _Array,
    v: _Array,
    figures: _Array,
    rule: Truncation,
    upper: bool,
    algorithm: str,
    steps: int,
    /,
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

class DerivativeOptions:
    upper: bool
    broadening: float
    degeneracy: float
    gauge_tolerance: float
    padded: int
    assume_invariant: int
    constant_rank: int
    unit_diagonal: int
    def __init__(self) -> None: ...

# In these, None is a zero tangent or cotangent, or an output that is not wanted.
def svd_pullback(
    on: Context,
    a: _Array,
    rule: Truncation | None,
    u: _Array,
    s: _Array,
    vh: _Array,
    u_bar: _Array,
    s_bar: _Array,
    vh_bar: _Array,
    a_bar: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def svd_pushforward(
    on: Context,
    a: _Array,
    rule: Truncation | None,
    u: _Array,
    s: _Array,
    vh: _Array,
    da: _Array,
    du: _Array,
    ds: _Array,
    dvh: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def eigh_pullback(
    on: Context,
    a: _Array,
    rule: Truncation | None,
    w: _Array,
    v: _Array,
    w_bar: _Array,
    v_bar: _Array,
    a_bar: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def eigh_pushforward(
    on: Context,
    a: _Array,
    rule: Truncation | None,
    w: _Array,
    v: _Array,
    da: _Array,
    dw: _Array,
    dv: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def qr_pullback(
    on: Context,
    q: _Array,
    r: _Array,
    q_bar: _Array,
    r_bar: _Array,
    a_bar: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def lq_pullback(
    on: Context,
    lower: _Array,
    q: _Array,
    l_bar: _Array,
    q_bar: _Array,
    a_bar: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def polar_pullback(
    on: Context,
    a: _Array,
    u_bar: _Array,
    p_bar: _Array,
    a_bar: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def cholesky_pullback(
    on: Context, factor: _Array, factor_bar: _Array, a_bar: _Array, options: DerivativeOptions, /
) -> None: ...
def solve_triangular_pullback(
    on: Context,
    a: _Array,
    x: _Array,
    x_bar: _Array,
    a_bar: _Array,
    b_bar: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def solve_pullback(
    on: Context, a: _Array, x: _Array, x_bar: _Array, a_bar: _Array, b_bar: _Array, /
) -> None: ...
def expm_pullback(on: Context, t: complex, a: _Array, y_bar: _Array, a_bar: _Array, /) -> None: ...
def qr_pushforward(
    on: Context,
    q: _Array,
    r: _Array,
    da: _Array,
    dq: _Array,
    dr: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def lq_pushforward(
    on: Context,
    lower: _Array,
    q: _Array,
    da: _Array,
    dl: _Array,
    dq: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def polar_pushforward(
    on: Context, a: _Array, da: _Array, du: _Array, dp: _Array, options: DerivativeOptions, /
) -> None: ...
def cholesky_pushforward(
    on: Context, factor: _Array, da: _Array, dfactor: _Array, options: DerivativeOptions, /
) -> None: ...
def solve_triangular_pushforward(
    on: Context,
    a: _Array,
    x: _Array,
    da: _Array,
    db: _Array,
    dx: _Array,
    options: DerivativeOptions,
    /,
) -> None: ...
def solve_pushforward(
    on: Context, a: _Array, x: _Array, da: _Array, db: _Array, dx: _Array, /
) -> None: ...
def expm_pushforward(on: Context, t: complex, a: _Array, da: _Array, dy: _Array, /) -> None: ...

ragged_qr_pullback = qr_pullback
ragged_qr_pushforward = qr_pushforward
ragged_lq_pullback = lq_pullback
ragged_lq_pushforward = lq_pushforward
ragged_svd_pullback = svd_pullback
ragged_svd_pushforward = svd_pushforward
ragged_eigh_pullback = eigh_pullback
ragged_eigh_pushforward = eigh_pushforward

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
    starts: _Array | None,
    side: int,
    steps: int,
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
    starts: _Array | None,
    side: int,
    steps: int,
    /,
) -> tuple[list[int], Report]: ...
def ragged_extract(on: Context, left: _Array, values: _Array, right: _Array, /) -> None: ...
def ragged_gemm(on: Context, a: _Array, b: _Array, c: _Array, targets: _Numbers, /) -> None: ...
def plan_contraction(
    on: Context, shapes: Sequence[_Numbers], network: _Network, /
) -> tuple[list[int], int]: ...
def contraction_order(on: Context, operands: int, /) -> list[int]: ...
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
def read_block(on: Context, step: BlockStep, x: _Array, /) -> None: ...
def write_block(on: Context, step: BlockStep, y: _Array, /) -> None: ...
def map_svd(
    on: Context,
    a: Any,
    start: _Array,
    u: _Array,
    s: _Array,
    vh: _Array,
    rule: Truncation,
    settings: tuple[float, int, int, int, bool],
    /,
) -> Report: ...
def map_eigh(
    on: Context,
    a: Any,
    start: _Array,
    w: _Array,
    v: _Array,
    rule: Truncation,
    settings: tuple[float, int, int, int, bool],
    /,
) -> Report: ...
def copy(on: Context, source: _Array, target: _Array, /) -> None: ...
def block_layout(
    on: Context, moduli: _Numbers, fermionic: int, legs: Sequence[_Leg], total: _Numbers, /
) -> Blocks: ...
def block_over(on: Context, like: Blocks, values: _Array, /) -> Blocks | None: ...
def block_legs(on: Context, a: Blocks, /) -> tuple[list[_Leg], list[int]]: ...
def block_table(on: Context, a: Blocks, /) -> tuple[bytes, bytes]: ...
def block_find(on: Context, a: Blocks, sectors: _Numbers, /) -> tuple[int, list[int], Blocks]: ...
def block_permute(on: Context, alpha: complex, a: Blocks, order: _Numbers, /) -> Blocks: ...
def block_add(on: Context, alpha: float, a: Blocks, beta: float, b: Blocks, /) -> None: ...
def block_dot(on: Context, x: Blocks, y: Blocks, /) -> complex: ...
def block_norm(on: Context, a: Blocks, /) -> float: ...
def block_convert(on: Context, a: Blocks, dtype: int, /) -> Blocks: ...
def block_from_dense(on: Context, a: Blocks, dense: _Array, atol: float, /) -> None: ...
def block_to_dense(on: Context, a: Blocks, dense: _Array, /) -> None: ...
def block_zeros(on: Context, like: Blocks, dtype: int, /) -> Blocks: ...
def block_random(on: Context, a: Blocks, seed: int, /) -> None: ...
def block_identity(on: Context, a: Blocks, /) -> None: ...
def block_from_diagonal(on: Context, a: Blocks, diagonal: _Array, /) -> None: ...
def block_random_isometry(on: Context, a: Blocks, seed: int, columns: _Numbers, /) -> None: ...
def block_fuse(on: Context, a: Blocks, first: int, count: int, /) -> Blocks: ...
def block_unfuse(on: Context, a: Blocks, first: int, legs: Sequence[_Leg], /) -> Blocks: ...
def block_direct_sum(
    on: Context, tensors: list[Blocks], axes: _Numbers, merge: bool, /
) -> Blocks: ...
def block_pad(on: Context, a: Blocks, axis: int, leg: _Leg, /) -> Blocks: ...
def block_project(on: Context, a: Blocks, axis: int, extents: bytes, /) -> Blocks: ...
def block_mask(on: Context, a: Blocks, axis: int, mask: bytes, /) -> Blocks: ...
def block_take(on: Context, a: Blocks, axis: int, leg: _Leg, indices: bytes, /) -> Blocks: ...
def block_scale(on: Context, a: Blocks, axis: int, by: _Array, /) -> Blocks: ...
def block_divide(on: Context, a: Blocks, axis: int, by: _Array, rtol: float, /) -> Blocks: ...
def block_twist(on: Context, a: Blocks, axes: _Numbers, /) -> Blocks: ...
def block_flip(on: Context, a: Blocks, axis: int, /) -> Blocks: ...
def block_shift(on: Context, a: Blocks, axis: int, charge: _Numbers, /) -> Blocks: ...
def block_qr(on: Context, a: Blocks, split: _Split, /) -> tuple[Blocks, Blocks]: ...
def block_lq(on: Context, a: Blocks, split: _Split, /) -> tuple[Blocks, Blocks]: ...
def block_svd(
    on: Context, a: Blocks, split: _Split, rule: Truncation | None, /
) -> tuple[Blocks, Blocks, Blocks, Report]: ...
def block_eigh(
    on: Context, a: Blocks, split: _Split, rule: Truncation | None, upper: bool, /
) -> tuple[Blocks, Blocks, Report]: ...
def block_null_space(on: Context, a: Blocks, split: _Split, rtol: float, /) -> Blocks: ...
def block_polar(on: Context, a: Blocks, columns: _Numbers, /) -> tuple[Blocks, Blocks]: ...
def block_expm(on: Context, a: Blocks, t: complex, order: _Numbers, /) -> Blocks: ...

# The factors are as the splits above make them. Values and their changes are real vectors.
def block_svd_pullback(
    on: Context,
    a: Blocks,
    rows: _Numbers,
    columns: _Numbers,
    rule: Truncation | None,
    u: Blocks,
    s: _Array,
    vh: Blocks,
    u_bar: Blocks | None,
    s_bar: _Array,
    vh_bar: Blocks | None,
    options: DerivativeOptions,
    /,
) -> Blocks: ...
def block_svd_pushforward(
    on: Context,
    a: Blocks,
    rows: _Numbers,
    columns: _Numbers,
    rule: Truncation | None,
    u: Blocks,
    s: _Array,
    vh: Blocks,
    da: Blocks,
    ds: _Array,
    options: DerivativeOptions,
    /,
) -> tuple[Blocks, Blocks]: ...
def block_eigh_pullback(
    on: Context,
    a: Blocks,
    rows: _Numbers,
    columns: _Numbers,
    rule: Truncation | None,
    w: _Array,
    v: Blocks,
    w_bar: _Array,
    v_bar: Blocks | None,
    options: DerivativeOptions,
    /,
) -> Blocks: ...
def block_eigh_pushforward(
    on: Context,
    a: Blocks,
    rows: _Numbers,
    columns: _Numbers,
    rule: Truncation | None,
    w: _Array,
    v: Blocks,
    da: Blocks,
    dw: _Array,
    options: DerivativeOptions,
    /,
) -> Blocks: ...
def block_qr_pullback(
    on: Context,
    a: Blocks,
    rows: _Numbers,
    columns: _Numbers,
    left: Blocks,
    right: Blocks,
    left_bar: Blocks | None,
    right_bar: Blocks | None,
    options: DerivativeOptions,
    /,
) -> Blocks: ...
def block_qr_pushforward(
    on: Context,
    a: Blocks,
    rows: _Numbers,
    columns: _Numbers,
    left: Blocks,
    right: Blocks,
    da: Blocks,
    options: DerivativeOptions,
    /,
) -> tuple[Blocks, Blocks]: ...

block_lq_pullback = block_qr_pullback
block_lq_pushforward = block_qr_pushforward

def block_polar_pullback(
    on: Context,
    a: Blocks,
    columns: _Numbers,
    u_bar: Blocks | None,
    p_bar: Blocks | None,
    options: DerivativeOptions,
    /,
) -> Blocks: ...
def block_polar_pushforward(
    on: Context, a: Blocks, columns: _Numbers, da: Blocks, options: DerivativeOptions, /
) -> tuple[Blocks, Blocks]: ...
def block_expm_pullback(
    on: Context, a: Blocks, t: complex, order: _Numbers, y_bar: Blocks, /
) -> Blocks: ...
def block_expm_pushforward(
    on: Context, a: Blocks, t: complex, order: _Numbers, da: Blocks, /
) -> Blocks: ...
def block_contract(
    on: Context, operands: list[Blocks], network: _Network, modes: int, /
) -> Blocks: ...
def block_plan(
    on: Context, operands: list[Blocks], network: _Network, bound: _Numbers, /
) -> tuple[BlockPlan, int]: ...
def block_plan_describe(on: Context, plan: BlockPlan, /) -> tuple[list[int], int, int]: ...
def block_plan_run(
    on: Context, plan: BlockPlan, operands: list[Blocks], modes: int, /
) -> Blocks: ...
def block_lanczos(on: Context, a: Any, start: Blocks, w: _Array, limits: _Limits, /) -> _Solved: ...
def block_arnoldi(on: Context, a: Any, start: Blocks, w: _Array, limits: _Limits, /) -> _Solved: ...
def block_expm_multiply(
    on: Context, a: Any, x: Blocks, t: complex, hermitian: bool, limits: _Limits, /
) -> _Solved: ...
def prepare_program(
    on: Context, dtype: int, lengths: _Numbers, stages: Sequence[Any], scratch_buffers: int, /
) -> Program: ...
def run_program(
    on: Context, program: Program, buffers: _Array, alpha: complex, beta: complex, /
) -> None: ...
