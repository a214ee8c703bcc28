/* Matrix products and triangular solves, by the BLAS. */
#include <string.h>

#include "backends/cpu/lapack.h"
#include "backends/cpu/program/strips.h"
#include "backends/cpu/runs.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/small_gemm.h"
#include "backends/cpu/tiles.h"
#include "backends/cpu/vendor/vendor.h"

enum { MOST_TERMS_IN_PLACE = 32, APART_FLOATS = 4096, APART_SIDE = 32 };

/* A scalar as the complex routines take it. */
typedef union complex_scalar {
    float single[2];
    double twice[2];
} complex_scalar;

static complex_scalar as_complex(ketla_dtype dtype, ketla_scalar value) {
    if (kt_is_single(dtype)) {
        return (complex_scalar){.single = {(float)value.re, (float)value.im}};
    }
    return (complex_scalar){.twice = {value.re, value.im}};
}

static enum CBLAS_TRANSPOSE operation(ketla_matrix a) {
    if (kt_is_plain(a)) {
        return CblasNoTrans;
    }
    return kt_is_conjugated(a) ? CblasConjTrans : CblasTrans;
}

#define PRODUCT(name)                                                                              \
    (c.dtype == KETLA_F32   ? cblas_s##name(ARGUMENTS((float)alpha.re, (float)beta.re))            \
     : c.dtype == KETLA_F64 ? cblas_d##name(ARGUMENTS(alpha.re, beta.re))                          \
                            : BY_PRECISION(c.dtype, cblas_c##name, cblas_z##name,                  \
                                           ARGUMENTS(&factors[0], &factors[1])))

static void product(bool by_gemv, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                    ketla_scalar beta, ketla_matrix c) {
    const complex_scalar factors[] = {as_complex(c.dtype, alpha), as_complex(c.dtype, beta)};
    if (!by_gemv || c.cols > 1 || !kt_is_plain(b)) {
#define ARGUMENTS(alpha, beta)                                                                     \
    CblasColMajor, operation(a), operation(b), ROWS(c), COLS(c), COLS(a), alpha, STORAGE(a),       \
        STORAGE(b), beta, STORAGE(c)
        PRODUCT(gemm);
#undef ARGUMENTS
        return;
    }
    if (kt_is_zero(beta)) {
        /* gemv leaves this to scal, where a NaN times zero depends on the version. */
        memset(c.data, 0, (size_t)kt_bytes(c.dtype, c.rows, 1));
    }
    ketla_matrix stored = kt_is_plain(a) ? a : ketla_transpose(a);
#define ARGUMENTS(alpha, beta)                                                                     \
    CblasColMajor, operation(a), ROWS(stored), COLS(stored), alpha, STORAGE(a), b.data, 1, beta,   \
        c.data, 1
    PRODUCT(gemv);
#undef ARGUMENTS
}

void cpu_product(ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
                 ketla_matrix c) {
    product(true, alpha, a, b, beta, c);
}

/* Tells whether the BLAS would add many single-precision terms to c one by one, so that each is
 * rounded to the size of what c holds. OpenBLAS does so in a real gemv, MKL in narrow products, and
 * the reference BLAS in all. */
static bool adds_in_place(ketla_matrix a, ketla_scalar beta, ketla_matrix c) {
    if (!kt_is_single(c.dtype) || kt_is_zero(beta) || a.cols <= MOST_TERMS_IN_PLACE) {
        return false;
    }
    if (cpu_vendor() == CPU_OPENBLAS) {
        return c.dtype == KETLA_F32 && c.cols == 1 && kt_is_plain(a);
    }
    return cpu_vendor() != CPU_MKL || kt_min(c.rows, c.cols) <= APART_SIDE;
}

/* Forms the product a tile at a time, and adds each to c as a whole. */
static void add_summed_apart(ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
                             ketla_matrix c) {
    _Alignas(64) float sums[APART_FLOATS];
    int64_t room = (int64_t)sizeof sums / ketla_dtype_size(c.dtype);
    int64_t height = kt_min(c.rows, room / kt_min(c.cols, APART_SIDE)), width = room / height;
    for (int64_t j = 0; j < c.cols; j += width) {
        for (int64_t i = 0; i < c.rows; i += height) {
            ketla_matrix tile = ketla_col_major(c.dtype, sums, kt_min(height, c.rows - i),
                                                kt_min(width, c.cols - j));
            product(c.dtype == KETLA_F32, alpha, kt_rows(a, i, tile.rows),
                    kt_columns(b, j, tile.cols), ketla_real(0), tile);
            for (int64_t k = 0; k < tile.cols; k++) {
                cpu_loops_for(c.dtype)->axpby(tile.rows, ketla_real(1), cpu_run_at(tile, 0, k),
                                              beta, cpu_run_at(c, i, j + k));
            }
        }
    }
}

static void multiply_by_blas(ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
                             ketla_matrix c) {
    if (adds_in_place(a, beta, c)) {
        add_summed_apart(alpha, a, b, beta, c);
    } else {
        /* That gemv reads one entry past b, which may end the caller's memory. */
        product(!ketla_dtype_is_complex(c.dtype) || !kt_is_plain(a), alpha, a, b, beta, c);
    }
}

void cpu_multiply(ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
                  ketla_matrix c) {
    if (!ketla_dtype_is_complex(c.dtype) && cpu_prefers_strips(c.dtype, c.rows, c.cols, a.cols)) {
        cpu_multiply_strips(NULL, alpha, &a, &b, beta.re, &c);
    } else {
        multiply_by_blas(alpha, a, b, beta, c);
    }
}

static void multiply_tile(const cpu_operands *tile) {
    if (cpu_prefers_small_gemm(tile->a, tile->b, tile->c)) {
        cpu_small_gemm(NULL, tile->alpha.re, tile->a, tile->b, tile->beta.re, tile->c);
    } else {
        multiply_by_blas(tile->alpha, tile->a, tile->b, tile->beta, tile->c);
    }
}

void cpu_gemm(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
              ketla_matrix c) {
    if (cpu_prefers_small_gemm(a, b, c) && !cpu_takes_tiles(lane, c, a.cols)) {
        cpu_small_gemm(NULL, alpha.re, a, b, beta.re, c);
    } else if (cpu_takes(lane, a) && cpu_takes(lane, b) && cpu_takes(lane, c)) {
        cpu_cover(lane, CPU_ANY_TILES, &(cpu_operands){alpha, beta, a, b, .c = c}, multiply_tile);
    }
}

static void gram_tile(const cpu_operands *job) {
    if (job->a.data != job->b.data) {
        multiply_tile(job);
        return;
    }
    ketla_matrix a = job->b, g = job->c;
#define ARGUMENTS(transpose, real)                                                                 \
    CblasColMajor, CblasLower, transpose, COLS(a), ROWS(a), (real)job->alpha.re, STORAGE(a),       \
        (real)job->beta.re, STORAGE(g)
    switch (a.dtype) {
    case KETLA_F32:
        cblas_ssyrk(ARGUMENTS(CblasTrans, float));
        break;
    case KETLA_F64:
        cblas_dsyrk(ARGUMENTS(CblasTrans, double));
        break;
    case KETLA_C64:
        cblas_cherk(ARGUMENTS(CblasConjTrans, float));
        break;
    default:
        cblas_zherk(ARGUMENTS(CblasConjTrans, double));
    }
#undef ARGUMENTS
}

static void gram(kt_lane *lane, double alpha, ketla_matrix a, double beta, ketla_matrix g) {
    if (cpu_takes(lane, a) && cpu_takes(lane, g)) {
        cpu_cover(lane, CPU_LOWER_TILES,
                  &(cpu_operands){ketla_real(alpha), ketla_real(beta), ketla_adjoint(a), a, .c = g},
                  gram_tile);
    }
}

/* c = t^-1 c or t c, or the same from the right. */
typedef struct triangular {
    bool inverse;
    kt_side side;
    ketla_triangle triangle;
    bool unit_diagonal;
} triangular;

static void triangular_tile(const cpu_operands *tile) {
    const triangular *job = tile->details;
    ketla_matrix t = job->side == KT_LEFT ? tile->a : tile->b, b = tile->c;
    bool stored_lower = (job->triangle == KETLA_LOWER) == kt_is_plain(t);
    complex_scalar one = as_complex(b.dtype, ketla_real(1));
#define ARGUMENTS(alpha)                                                                           \
    CblasColMajor, job->side == KT_LEFT ? CblasLeft : CblasRight,                                  \
        stored_lower ? CblasLower : CblasUpper, operation(t),                                      \
        job->unit_diagonal ? CblasUnit : CblasNonUnit, ROWS(b), COLS(b), alpha, STORAGE(t),        \
        STORAGE(b)
    if (ketla_dtype_is_complex(b.dtype)) {
        BY_PRECISION(b.dtype, (job->inverse ? cblas_ctrsm : cblas_ctrmm),
                     (job->inverse ? cblas_ztrsm : cblas_ztrmm), ARGUMENTS(&one));
    } else {
        BY_PRECISION(b.dtype, (job->inverse ? cblas_strsm : cblas_strmm),
                     (job->inverse ? cblas_dtrsm : cblas_dtrmm), ARGUMENTS(1));
    }
#undef ARGUMENTS
}

void cpu_substitute_alone(kt_side side, ketla_triangle triangle, bool unit_diagonal, ketla_matrix t,
                          ketla_matrix b) {
    triangular_tile(&(cpu_operands){
        .a = t, .b = t, .c = b, .details = &(triangular){true, side, triangle, unit_diagonal}});
}

static void apply_triangular(kt_lane *lane, bool inverse, kt_side side, ketla_triangle triangle,
                             ketla_matrix t, ketla_matrix b) {
    if (cpu_takes(lane, t) && cpu_takes(lane, b)) {
        bool left = side == KT_LEFT;
        cpu_cover(lane, left ? CPU_WHOLE_COLUMNS : CPU_WHOLE_ROWS,
                  &(cpu_operands){.a = left ? t : b,
                                  .b = left ? b : t,
                                  .c = b,
                                  .details = &(triangular){inverse, side, triangle, false}},
                  triangular_tile);
    }
}

static void solve_triangular(kt_lane *lane, kt_side side, ketla_triangle triangle, ketla_matrix t,
                             ketla_matrix b) {
    apply_triangular(lane, true, side, triangle, t, b);
}

static void multiply_triangular(kt_lane *lane, ketla_matrix a, ketla_matrix t, ketla_matrix c) {
    cpu_copy(lane, KT_ALL, 1.0, a, c);
    apply_triangular(lane, false, KT_RIGHT, KETLA_UPPER, t, c);
}

const kt_blas_table cpu_blas = {.gemm = cpu_gemm,
                                .gram = gram,
                                .solve_triangular = solve_triangular,
                                .multiply_triangular = multiply_triangular};
