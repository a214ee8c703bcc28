/* The SVD by LAPACK or cuSOLVER. */
#include <math.h>

#include "core/primitives.h"
#include "core/staging.h"
#include "dense/svd_job.h"

kt_outcome kt_svd_vendor(kt_lane *lane, const kt_svd_job *job, kt_attempt attempt, kt_svd *svd) {
    ketla_matrix a = kt_load_tall(lane, job, job->a.dtype, &svd->scale);
    if (attempt == KT_DITHERED) {
        kt_dither(lane, a);
    }
    int64_t n = a.cols;
    ketla_matrix u = kt_scratch(lane, a.dtype, a.rows, !job->vectors ? 0 : job->full ? a.rows : n);
    ketla_matrix vh = kt_scratch(lane, a.dtype, n, job->vectors ? n : 0);
    ketla_matrix s = kt_scratch(lane, ketla_dtype_real(a.dtype), n, 1);
    if (!kt_vendor_svd(lane, kt_routine_for(attempt), a, u, s, vh)) {
        return KT_DIVERGED;
    }
    if (!kt_seems_orthonormal(lane, u, a.rows) || !kt_seems_orthonormal(lane, vh, a.rows)) {
        return KT_SPOILED;
    }
    svd->values = kt_fetch_real(lane, s);
    svd->count = n;
    bool finite = kt_ok(lane);
    for (int64_t i = 0; i < n && finite; i++) {
        svd->values[i] = fabs(svd->values[i]); /* they give -0 too */
        finite = isfinite(svd->values[i]);
    }
    if (finite) {
        svd->cut = kt_truncate(&job->rule, (kt_spectrum){svd->values, n, 0.0, svd->scale});
        svd->u = job->full ? u : kt_columns(u, 0, kt_min(u.cols, svd->cut.rank));
        svd->v = kt_columns(ketla_adjoint(vh), 0, svd->cut.rank);
    }
    return finite ? KT_SOLVED : KT_DIVERGED;
}
