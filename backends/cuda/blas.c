/* Matrix products and triangular solves, by cuBLAS's 64-bit calls. */
#include "backends/cuda/vendor.h"

/* From this order, the routines that skip a triangle beat the general product. Below it they
 * have too few tiles to fill the device, where the general product splits its inner length. */
enum { SYMMETRIC_MIN_ORDER = 1024, TRIANGULAR_MIN_ORDER = 768 };

/* In cuBLAS's default mode, NVIDIA_TF32_OVERRIDE and the emulation variables may trade digits for
 * speed; its pedantic mode ignores them. That mode costs single precision nothing. It may keep
 * double precision off the tensor cores, and so serves there only if emulation has been asked for.
 */
static bool keep_precision(kt_lane *lane, ketla_dtype dtype) {
    const cuda_lane *state = cuda_state(lane);
    bool pedantic = kt_is_single(dtype) || state->may_emulate_double;
    return cuda_check_blas(
        lane, "SetMathMode",
        cublasSetMathMode(state->blas, pedantic ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH));
}

#define CALL_BLAS(lane, name, a, b, call)                                                          \
    (void)(cuda_can_call(lane, name, a, b) && keep_precision(lane, (a).dtype) &&                   \
           cuda_check_blas(lane, name, call))

/* A scalar in any of the four types. */
typedef union typed_scalar {
    cuComplex single;
    cuDoubleComplex twice;
} typed_scalar;

static typed_scalar typed(ketla_dtype dtype, ketla_scalar value) {
    /* cuBLAS does not take a beta with a part of -0 for zero, and goes on to read c. */
    value = kt_is_zero(value) ? ketla_real(0) : value;
    if (kt_is_single(dtype)) {
        return (typed_scalar){.single = {(float)value.re, (float)value.im}};
    }
    return (typed_scalar){.twice = {value.re, value.im}};
}

static cublasOperation_t operation(ketla_matrix a) {
    if (kt_is_plain(a)) {
        return CUBLAS_OP_N;
    }
    return kt_is_conjugated(a) ? CUBLAS_OP_C : CUBLAS_OP_T;
}

void cuda_gemm(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
               ketla_matrix c) {
    if (cuda_combine_columns(lane, alpha, a, b, beta, c)) {
        return;
    }
    const typed_scalar factors[] = {typed(c.dtype, alpha), typed(c.dtype, beta)};
    CALL_BLAS(lane, "gemm", a, b,
              CUBLAS_ANY(c.dtype, gemm, cuda_state(lane)->blas, operation(a), operation(b), c.rows,
                         c.cols, a.cols, (const void *)&factors[0], STORAGE(a), STORAGE(b),
                         (const void *)&factors[1], STORAGE(c)));
}

void cuda_gemm_batch(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                     ketla_scalar beta, ketla_matrix c, kt_mode batch) {
    const typed_scalar factors[] = {typed(c.dtype, alpha), typed(c.dtype, beta)};
    CALL_BLAS(lane, "gemmStridedBatched", a, b,
              CUBLAS_ANY(c.dtype, gemmStridedBatched, cuda_state(lane)->blas, operation(a),
                         operation(b), c.rows, c.cols, a.cols, (const void *)&factors[0],
                         STORAGE(a), batch.strides[KT_A], STORAGE(b), batch.strides[KT_B],
                         (const void *)&factors[1], STORAGE(c), batch.strides[KT_C], batch.extent));
}

static void gram(kt_lane *lane, double alpha, ketla_matrix a, double beta, ketla_matrix g) {
    if (a.cols < SYMMETRIC_MIN_ORDER) {
        cuda_gemm(lane, ketla_real(alpha), ketla_adjoint(a), a, ketla_real(beta), g);
    } else {
        const typed_scalar factors[] = {typed(a.dtype, ketla_real(alpha)),
                                        typed(a.dtype, ketla_real(beta))};
        CALL_BLAS(lane, "herk", a, g,
                  CUBLAS_EITHER(a.dtype, syrk, herk, cuda_state(lane)->blas, CUBLAS_FILL_MODE_LOWER,
                                operation(ketla_adjoint(a)), a.cols, a.rows,
                                (const void *)&factors[0], STORAGE(a), (const void *)&factors[1],
                                STORAGE(g)));
    }
}

static void solve_triangular(kt_lane *lane, kt_side side, ketla_triangle triangle, ketla_matrix t,
                             ketla_matrix b) {
    const typed_scalar one = typed(b.dtype, ketla_real(1));
    bool stored_lower = (triangle == KETLA_LOWER) == kt_is_plain(t);
    CALL_BLAS(lane, "trsm", t, b,
              CUBLAS_ANY(b.dtype, trsm, cuda_state(lane)->blas,
                         side == KT_LEFT ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
                         stored_lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                         operation(t), CUBLAS_DIAG_NON_UNIT, b.rows, b.cols, (const void *)&one,
                         STORAGE(t), STORAGE(b)));
}

static void multiply_triangular(kt_lane *lane, ketla_matrix a, ketla_matrix t, ketla_matrix c) {
    if (t.rows < TRIANGULAR_MIN_ORDER) {
        cuda_gemm(lane, ketla_real(1), a, t, ketla_real(0), c);
        return;
    }
    const typed_scalar one = typed(c.dtype, ketla_real(1));
    CALL_BLAS(lane, "trmm", a, t,
              CUBLAS_ANY(c.dtype, trmm, cuda_state(lane)->blas, CUBLAS_SIDE_RIGHT,
                         CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, c.rows, c.cols,
                         (const void *)&one, STORAGE(t), STORAGE(a), STORAGE(c)));
}

const kt_blas_table cuda_blas = {.gemm = cuda_gemm,
                                 .gram = gram,
                                 .solve_triangular = solve_triangular,
                                 .multiply_triangular = multiply_triangular};
