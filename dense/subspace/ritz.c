/* With H = Q^H A X = W diag(values) Y^H, the vectors are U = Q W and V = X Y. Their residuals are
 * R = (A X - Q H) Y. What the small factorisation leaves inside the block is within its own bounds,
 * which are tighter than A's. */
#include "dense/subspace/ritz.h"

#include <string.h>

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

void kt_check_adjoint(kt_lane *lane, const kt_subspace_problem *problem, kt_block block,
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

/* H = W diag(values) Y^H, in the order in which a cut keeps them. All of it is in scratch. */
typedef struct factors {
    ketla_matrix w, y;
    const double *values;
} factors;

static factors factor_general(kt_lane *lane, ketla_matrix h, ketla_report *report) {
    ketla_matrix w = kt_scratch(lane, h.dtype, h.rows, h.cols);
    ketla_matrix s = kt_scratch(lane, KETLA_F64, h.cols, 1);
    ketla_matrix yh = kt_scratch(lane, h.dtype, h.cols, h.cols);
    kt_single_svd(lane, KETLA_ALGORITHM_AUTO, true, h, w, s, yh, report);
    return (factors){w, ketla_adjoint(yh), kt_fetch_real(lane, s)};
}

static factors factor_hermitian(kt_lane *lane, const kt_subspace_problem *problem, ketla_matrix h,
                                ketla_report *report) {
    ketla_matrix vectors = kt_scratch(lane, h.dtype, h.rows, h.cols);
    ketla_matrix w = kt_scratch(lane, KETLA_F64, h.rows, 1);
    kt_single_eigh(lane, (ketla_eigh_options){0}, true, h, w, &vectors, report);
    const double *values = NULL;
    if (problem->kind == KT_BY_VALUE) {
        values = kt_fetch_real(lane, kt_reversed_columns(ketla_transpose(w)));
        vectors = kt_as_blas_operand(lane, kt_reversed_columns(vectors));
    } else {
        values =
            kt_order_by_modulus(lane, h.dtype, problem->a.rows, kt_fetch_real(lane, w), h.rows);
        vectors = kt_gather_by_modulus(lane, values, h.rows, vectors);
    }
    return (factors){vectors, vectors, values};
}

static factors factor(kt_lane *lane, const kt_subspace_problem *problem, ketla_matrix h,
                      ketla_report *report) {
    return problem->kind == KT_SINGULAR ? factor_general(lane, h, report)
                                        : factor_hermitian(lane, problem, h, report);
}

static void set_values(const kt_subspace_problem *problem, const double *values, kt_ritz *ritz) {
    for (int64_t j = 0; j < ritz->u.cols; j++) {
        ritz->values[j] = values[j];
        ritz->sigmas[j] =
            problem->kind == KT_BY_VALUE ? sqrt(fmax(values[j], 0.0)) : fabs(values[j]);
    }
    kt_cut_ritz(problem, ritz);
}

void kt_find_ritz(kt_lane *lane, const kt_subspace_problem *problem, kt_block block,
                  kt_ritz *ritz) {
    int64_t width = block.q.cols;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix h = kt_scratch(lane, block.q.dtype, width, width);
    ketla_matrix rest = kt_scratch(lane, block.q.dtype, block.q.rows, width);
    kt_remove_span(lane, block.q, block.y, h, rest);
    if (problem->a.given != NULL) {
        kt_check_adjoint(lane, problem, block, h);
    }
    factors small = factor(lane, problem, h, &(ketla_report){0});
    kt_multiply(lane, block.q, small.w, ritz->u);
    if (problem->kind == KT_SINGULAR) {
        kt_multiply(lane, block.x, small.y, ritz->v);
    }
    kt_multiply(lane, rest, small.y, ritz->r);
    const double *squares = kt_reduce_columns(lane, KT_SUM_SQUARES, ritz->r);
    if (kt_ok(lane)) {
        memcpy(ritz->squares, squares, (size_t)width * sizeof *squares);
        set_values(problem, small.values, ritz);
    }
    kt_scratch_release(lane, mark);
}

kt_ritz kt_ritz_of_whole(kt_lane *lane, const kt_subspace_problem *problem, ketla_matrix a,
                         ketla_report *report) {
    factors whole = factor(lane, problem, a, report);
    kt_ritz ritz = {whole.w, kt_make_ready(lane, whole.y),
                    .values = kt_host_scratch(lane, a.cols, sizeof(double)),
                    .sigmas = kt_host_scratch(lane, a.cols, sizeof(double))};
    if (kt_ok(lane)) {
        set_values(problem, whole.values, &ritz);
    }
    return ritz;
}

void kt_cut_ritz(const kt_subspace_problem *problem, kt_ritz *ritz) {
    ritz->cut = kt_truncate(problem->rule, (kt_spectrum){ritz->sigmas, ritz->u.cols, ritz->tail,
                                                         kt_sigma_scale(problem), NULL});
}
