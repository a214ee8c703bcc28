/* With H = Q^H A X = W diag(values) Y^H, the vectors are U = Q W and V = X Y. Their residuals are
 * R = (A X - Q H) Y. What the small factorisation leaves inside the block is within its own bounds,
 * which are tighter than A's. */
#include "dense/subspace/ritz.h"

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/common/single.h"
#include "dense/eigh/modulus.h"
#include "dense/subspace/basis.h"

kt_ritz kt_allocate_ritz(kt_lane *lane, const kt_subspace_problem *problem, int64_t width) {
    const kt_map *a = &problem->a;
    kt_ritz ritz = {.u = kt_scratch(lane, a->dtype, a->rows, width)};
    ritz.v = problem->kind == KT_SINGULAR ? kt_scratch(lane, a->dtype, a->cols, width) : ritz.u;
    ritz.r = kt_scratch(lane, a->dtype, a->rows, width);
    ritz.values = kt_host_scratch(lane, width, sizeof(double));
    ritz.sigmas = kt_host_scratch(lane, width, sizeof(double));
    ritz.squares = kt_host_scratch(lane, width, sizeof(double));
    return ritz;
}

/* Compares H = Q^H (A X) with (A^H Q)^H X. */
static void check_adjoint(kt_lane *lane, const kt_subspace_problem *problem, kt_block block,
                          ketla_matrix h) {
    ketla_matrix difference = kt_scratch(lane, h.dtype, h.rows, h.cols);
    kt_copy(lane, h, difference);
    kt_subtract_product(lane, ketla_adjoint(block.z), block.x, difference);
    double share = sqrt(kt_reduce(lane, KT_SUM_SQUARES, 1.0, difference) /
                        kt_reduce(lane, KT_SUM_SQUARES, 1.0, h));
    double rounding = 30 * sqrt((double)problem->a.rows) * kt_epsilon(h.dtype);
    bool differs = share > fmax(rounding, 4 * problem->tolerance);
    if (differs && problem->kind == KT_SINGULAR && problem->a.given->factors != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the factors cancel so far that their product has a rounding error of %.3g of its "
                "norm; give a tolerance above that, or form the product",
                share);
    } else if (differs) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s, by %.3g of its norm; if that is the map's rounding error, give it as the "
                "tolerance",
                problem->kind == KT_SINGULAR ? "the map's adjoint is wrong"
                                             : "the map is not Hermitian",
                share);
    }
}

/* Each of these two writes the vectors, and returns the values and Y. */
static const double *factor_general(kt_lane *lane, kt_block block, ketla_matrix h,
                                    const kt_ritz *ritz, ketla_matrix *y) {
    ketla_matrix w = kt_scratch(lane, h.dtype, h.rows, h.cols);
    ketla_matrix s = kt_scratch(lane, KETLA_F64, h.rows, 1);
    *y = ketla_adjoint(kt_scratch(lane, h.dtype, h.rows, h.cols));
    ketla_report inner = {0};
    kt_single_svd(lane, KETLA_ALGORITHM_AUTO, true, h, w, s, ketla_adjoint(*y), &inner);
    kt_multiply(lane, block.q, w, ritz->u);
    kt_multiply(lane, block.x, *y, ritz->v);
    return kt_fetch_real(lane, s);
}

static const double *factor_hermitian(kt_lane *lane, kt_values_kind kind, kt_block block,
                                      ketla_matrix h, const kt_ritz *ritz, ketla_matrix *y) {
    ketla_matrix vectors = kt_scratch(lane, h.dtype, h.rows, h.cols);
    ketla_matrix w = kt_scratch(lane, KETLA_F64, h.rows, 1);
    ketla_report inner = {0};
    kt_single_eigh(lane, (ketla_eigh_options){0}, true, h, w, &vectors, &inner);
    const double *values = NULL;
    if (kind == KT_BY_VALUE) {
        values = kt_fetch_real(lane, kt_reversed_columns(ketla_transpose(w)));
        *y = kt_as_blas_operand(lane, kt_reversed_columns(vectors));
    } else {
        values = kt_order_by_modulus(lane, h.dtype, kt_fetch_real(lane, w), h.rows);
        *y = kt_gather_by_modulus(lane, values, h.rows, vectors);
    }
    kt_multiply(lane, block.q, *y, ritz->u);
    return values;
}

void kt_find_ritz(kt_lane *lane, const kt_subspace_problem *problem, kt_block block,
                  kt_ritz *ritz) {
    int64_t width = block.q.cols;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix h = kt_scratch(lane, block.q.dtype, width, width);
    ketla_matrix rest = kt_scratch(lane, block.q.dtype, block.q.rows, width);
    kt_remove_span(lane, block.q, block.y, h, rest);
    if (problem->a.given != NULL) {
        check_adjoint(lane, problem, block, h);
    }
    ketla_matrix y = h;
    const double *values = problem->kind == KT_SINGULAR
                               ? factor_general(lane, block, h, ritz, &y)
                               : factor_hermitian(lane, problem->kind, block, h, ritz, &y);
    kt_multiply(lane, rest, y, ritz->r);
    const double *squares = kt_reduce_columns(lane, KT_SUM_SQUARES, ritz->r);
    if (kt_ok(lane)) {
        for (int64_t j = 0; j < width; j++) {
            ritz->values[j] = values[j];
            ritz->sigmas[j] =
                problem->kind == KT_BY_VALUE ? sqrt(fmax(values[j], 0.0)) : fabs(values[j]);
            ritz->squares[j] = squares[j];
        }
        kt_cut_ritz(problem, ritz);
    }
    kt_scratch_release(lane, mark);
}

void kt_cut_ritz(const kt_subspace_problem *problem, kt_ritz *ritz) {
    ritz->cut = kt_truncate(problem->rule, (kt_spectrum){ritz->sigmas, ritz->u.cols, ritz->tail,
                                                         kt_sigma_scale(problem), NULL});
}
