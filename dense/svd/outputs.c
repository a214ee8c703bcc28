#include "dense/svd/outputs.h"

#include "core/primitives.h"
#include "core/staging.h"
#include "dense/common/conventions.h"

/* Multiplies U or V by diag(s), or both by its square root. */
static void absorb_values(kt_lane *lane, const kt_svd_problem *problem, const kt_svd *svd,
                          double divisor) {
    ketla_absorb absorb = problem->rule.absorb;
    int64_t rank = svd->cut.rank;
    const double *factors =
        kt_absorbed_factors(lane, absorb, problem->a.dtype, svd->values, rank, divisor);
    ketla_matrix staged = kt_stage_values(lane, factors, rank);
    if (absorb != KETLA_ABSORB_RIGHT) {
        kt_scale_columns(lane, staged, svd->u);
    }
    if (absorb != KETLA_ABSORB_LEFT) {
        kt_scale_columns(lane, staged, svd->v);
    }
}

static void store_vectors(kt_lane *lane, const kt_svd_problem *problem, const kt_svd *svd,
                          double divisor, kt_svd_outputs out) {
    kt_fix_vector_phases(lane, problem->a.dtype, svd->u, svd->v);
    if (problem->rule.absorb != KETLA_ABSORB_NONE) {
        absorb_values(lane, problem, svd, divisor);
    }
    if (out.u != NULL) {
        kt_store_padded(lane, svd->u, *out.u);
    }
    if (out.vh != NULL) {
        kt_store_padded(lane, ketla_adjoint(svd->v), *out.vh);
    }
}

void kt_store_svd(kt_lane *lane, const kt_svd_problem *problem, const kt_svd *svd,
                  kt_svd_outputs out, int64_t capacity, ketla_report *report) {
    kt_report_cut(svd->cut, svd->scale, report);
    if (!kt_check_capacity(lane, svd->cut.rank, capacity)) {
        return;
    }
    double divisor = kt_output_scale(&problem->rule, svd->cut, svd->scale);
    kt_store_values(lane, "s", svd->values, svd->cut.rank, divisor, out.s);
    kt_store_values(lane, "spectrum", svd->values, svd->count, svd->scale, problem->rule.spectrum);
    if (problem->vectors) {
        store_vectors(lane, problem, svd, divisor, out);
    }
}
