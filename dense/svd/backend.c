#include "dense/svd/backend.h"

#include <math.h>

#include "core/primitives.h"
#include "core/staging.h"
#include "dense/common/small.h"

static void cut(const kt_svd_problem *problem, ketla_matrix u, ketla_matrix v, kt_svd *svd) {
    svd->cut =
        kt_truncate(&problem->rule, (kt_spectrum){svd->values, svd->count, 0.0, svd->scale, NULL});
    svd->u = problem->full ? u : kt_columns(u, 0, kt_min(u.cols, svd->cut.rank));
    svd->v = kt_columns(v, 0, kt_min(v.cols, svd->cut.rank));
}

kt_outcome kt_check_svd(kt_lane *lane, ketla_matrix u, ketla_matrix s, ketla_matrix v,
                        double **values) {
    if (!kt_seems_orthonormal(lane, u, u.rows) || !kt_seems_orthonormal(lane, v, u.rows)) {
        return KT_SPOILED;
    }
    double *found = *values = kt_fetch_real(lane, s);
    for (int64_t i = 0; i < s.rows; i++) {
        if (!kt_ok(lane) || !(found[i] >= 0 && found[i] <= (i > 0 ? found[i - 1] : DBL_MAX))) {
            return KT_DIVERGED;
        }
        found[i] = fabs(found[i]); /* The vendors can return -0. */
    }
    return KT_SOLVED;
}

/* Checks a backend's result, and cuts it. */
static kt_outcome accept(kt_lane *lane, const kt_svd_problem *problem, ketla_matrix u,
                         ketla_matrix s, ketla_matrix v, kt_svd *svd) {
    kt_outcome outcome = kt_check_svd(lane, u, s, v, &svd->values);
    svd->count = s.rows;
    if (outcome == KT_SOLVED) {
        cut(problem, u, v, svd);
    }
    return outcome;
}

kt_outcome kt_svd_vendor(kt_lane *lane, const kt_svd_problem *problem, kt_attempt attempt,
                         kt_svd *svd) {
    ketla_matrix a = kt_load_tall(lane, problem, problem->a.dtype, &svd->scale);
    if (attempt == KT_DITHERED) {
        kt_dither(lane, a);
    }
    int64_t n = a.cols;
    ketla_matrix u = kt_scratch(lane, a.dtype, a.rows,
                                !problem->vectors ? 0
                                : problem->full   ? a.rows
                                                  : n);
    ketla_matrix vh = kt_scratch(lane, a.dtype, n, problem->vectors ? n : 0);
    ketla_matrix s = kt_scratch(lane, ketla_dtype_real(a.dtype), n, 1);
    if (!kt_vendor_svd(lane, kt_routine_for(attempt), a, u, s, vh)) {
        return KT_DIVERGED;
    }
    return accept(lane, problem, u, s, ketla_adjoint(vh), svd);
}

kt_bidiagonal_form kt_new_bidiagonal_form(kt_lane *lane, ketla_matrix a) {
    kt_bidiagonal_form form = {a, .right = kt_scratch(lane, a.dtype, a.cols - 1, a.cols - 1)};
    form.left_tau = kt_scratch(lane, a.dtype, a.cols, 1);
    form.right_tau = kt_scratch(lane, a.dtype, a.cols - 1, 1);
    return form;
}

bool kt_svd_bidiagonal(kt_lane *lane, const kt_svd_problem *problem, kt_svd *svd) {
    ketla_matrix a = kt_load_tall(lane, problem, problem->a.dtype, &svd->scale);
    int64_t wanted = problem->vectors ? kt_largest_rank(&problem->rule, a.cols) : 0;
    ketla_matrix u = kt_scratch(lane, a.dtype, a.rows, wanted);
    ketla_matrix v = kt_scratch(lane, a.dtype, a.cols, wanted);
    ketla_matrix s = kt_scratch(lane, ketla_dtype_real(a.dtype), a.cols, 1);
    kt_bidiagonal_form form = kt_new_bidiagonal_form(lane, a);
    if (!kt_bidiagonal_svd(lane, &form, u, s, v) ||
        accept(lane, problem, u, s, v, svd) != KT_SOLVED) {
        return false;
    }
    kt_apply_bidiagonal(lane, &form, svd->u, svd->v);
    return kt_ok(lane);
}

bool kt_svd_small(kt_lane *lane, const kt_svd_problem *problem, kt_svd *svd) {
    ketla_matrix a = kt_load_tall(lane, problem, problem->a.dtype, &svd->scale);
    ketla_matrix u = kt_scratch(lane, a.dtype, a.rows, a.cols);
    ketla_matrix v = kt_scratch(lane, a.dtype, a.cols, a.cols);
    svd->values = problem->full ? NULL : kt_factor_small(lane, KT_BLOCK_SVD, a, u, v);
    svd->count = a.cols;
    if (svd->values != NULL) {
        cut(problem, u, v, svd);
    }
    return svd->values != NULL;
}

bool kt_svd_jointly(kt_lane *lane, const kt_svd_problem *problem, kt_svd *svd) {
    const kt_ragged_table *slots = kt_ragged_slots(lane);
    ketla_matrix a = kt_load_tall(lane, problem, problem->a.dtype, &svd->scale);
    ketla_matrix u = kt_scratch(lane, a.dtype, a.rows, a.cols);
    ketla_matrix v = kt_scratch(lane, a.dtype, a.cols, a.cols);
    ketla_matrix numbers = kt_scratch(lane, KETLA_F64, a.cols + 1, 1);
    kt_block_task task = {a, u.data, v.data, numbers.data, kt_rows(numbers, a.cols, 1).data};
    void *reduction = kt_ok(lane) ? slots->reduce(lane, KT_BLOCK_SVD, &task, 1) : NULL;
    svd->values = reduction != NULL ? kt_fetch_real(lane, numbers) : NULL;
    svd->count = a.cols;
    if (svd->values == NULL || svd->values[a.cols] != 0) {
        return false;
    }
    cut(problem, u, v, svd);
    const kt_wanted_vectors wanted = {.highest = svd->cut.rank};
    KT_CALL_SLOT(lane, true, slots->expand(lane, reduction, &wanted));
    return kt_ok(lane);
}
