#include "distributed/reductions.h"

#include <math.h>

#include "core/bounds.h"
#include "core/scaling.h"
#include "distributed/entries.h"
#include "distributed/scalapack.h"

static double combined(kt_lane *lane, MPI_Op operation, double value) {
    kt_combine(lane, kt_grid(lane)->all, operation, &value, 1);
    return value;
}

/* MPI_MAX may lose a NaN. */
static double largest_of_all(kt_lane *lane, double value) {
    double both[] = {isnan(value) ? 0 : value, isnan(value) ? 1 : 0};
    kt_combine(lane, kt_grid(lane)->all, MPI_MAX, both, 2);
    return both[1] != 0 ? NAN : both[0];
}

static double local_norm(kt_lane *lane, ketla_norm_kind kind, ketla_matrix local) {
    ketla_context *host = kt_grid(lane)->host;
    double norm = 0.0;
    if (kt_ok(lane)) {
        kt_adopt(lane, host, ketla_norm(host, kind, &local, &norm));
    }
    return norm;
}

typedef struct finding {
    double largest;
    double row, col; /* of this rank's first entry that is not finite */
    bool is_nan;
} finding;

static finding look_at(kt_spread a, bool lower_only) {
    finding found = {0.0, INFINITY, INFINITY, false};
    ketla_matrix local = kt_local(a);
    for (int64_t j = 0; j < local.cols; j++) {
        int64_t under = lower_only ? kt_first_row_under(a, j, 1) : 0;
        for (int64_t i = lower_only ? kt_first_row_under(a, j, 0) : 0; i < local.rows; i++) {
            ketla_scalar value = kt_entry(&local, i, j);
            double re = fabs(value.re), im = i < under ? 0.0 : fabs(value.im);
            if (!(re <= DBL_MAX && im <= DBL_MAX)) {
                return (finding){INFINITY, (double)kt_global_index(a.rows, i),
                                 (double)kt_global_index(a.cols, j), isnan(re) || isnan(im)};
            }
            found.largest = re > found.largest ? re : found.largest;
            found.largest = im > found.largest ? im : found.largest;
        }
    }
    return found;
}

static double inspect(kt_lane *lane, const char *name, kt_spread a, bool lower_only,
                      bool mirrored) {
    finding found = {lower_only ? NAN : local_norm(lane, KETLA_NORM_MAX, kt_local(a)), INFINITY,
                     INFINITY, false};
    if (!isfinite(found.largest) && kt_ok(lane)) {
        found = look_at(a, lower_only);
    }
    double largest = combined(lane, MPI_MAX, found.largest);
    if (isfinite(largest)) {
        return kt_safe_scale(kt_type_of(a), largest);
    }
    double col = combined(lane, MPI_MIN, found.col);
    double row = combined(lane, MPI_MIN, found.col == col ? found.row : INFINITY);
    bool is_nan =
        combined(lane, MPI_MAX, found.col == col && found.row == row && found.is_nan) != 0;
    kt_fail(lane, KETLA_ERROR_NONFINITE,
            "%s has a non-finite entry: %s at row %.0f, column %.0f (from 0)", name,
            is_nan ? "NaN" : "Inf", mirrored ? col : row, mirrored ? row : col);
    return 1.0;
}

double kt_spread_inspect(kt_lane *lane, const char *name, kt_spread a) {
    return inspect(lane, name, a, false, false);
}

double kt_inspect_triangle(kt_lane *lane, const char *name, ketla_triangle triangle, kt_spread a) {
    bool upper = triangle == KETLA_UPPER;
    return inspect(lane, name, upper ? kt_spread_transpose(a) : a, true, upper);
}

const double *kt_column_squares(kt_lane *lane, kt_spread a) {
    double *squares = kt_zeroed_scratch(lane, a.cols.extent, sizeof *squares);
    ketla_context *host = kt_grid(lane)->host;
    ketla_matrix local = kt_local(a);
    for (int64_t j = 0; j < local.cols && kt_ok(lane); j++) {
        ketla_matrix column = kt_columns(local, j, 1);
        ketla_scalar sum = {0, 0};
        kt_adopt(lane, host, ketla_dot(host, &column, &column, &sum));
        squares[kt_global_index(a.cols, j)] = sum.re;
    }
    return kt_combine(lane, kt_grid(lane)->all, MPI_SUM, squares, a.cols.extent) ? squares : NULL;
}

ketla_scalar *kt_spread_band(kt_lane *lane, kt_spread a, int64_t below, int64_t width) {
    int64_t count = a.cols.extent * width;
    ketla_scalar *band = kt_zeroed_scratch(lane, count, sizeof *band);
    ketla_matrix local = kt_local(a);
    for (int64_t j = 0; j < local.cols && kt_ok(lane); j++) {
        int64_t col = kt_global_index(a.cols, j);
        int64_t end = kt_first_row_under(a, j, below + width);
        for (int64_t i = kt_first_row_under(a, j, below); i < end; i++) {
            band[col * width + kt_global_index(a.rows, i) - col - below] = kt_entry(&local, i, j);
        }
    }
    return kt_combine(lane, kt_grid(lane)->all, MPI_SUM, (double *)band, 2 * count) ? band : NULL;
}

static double largest_column_sum(kt_lane *lane, kt_spread a) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix local = kt_local(a);
    double *sums = kt_host_scratch(lane, local.cols, sizeof *sums);
    for (int64_t j = 0; j < local.cols && kt_ok(lane); j++) {
        sums[j] = local_norm(lane, KETLA_NORM_ONE, kt_columns(local, j, 1));
    }
    kt_combine(lane, a.transposed ? kt_grid(lane)->across : kt_grid(lane)->down, MPI_SUM, sums,
               local.cols);
    double largest = local_norm(lane, KETLA_NORM_MAX, ketla_vector(KETLA_F64, sums, local.cols));
    kt_scratch_release(lane, mark);
    return largest_of_all(lane, largest);
}

double kt_spread_norm(kt_lane *lane, ketla_norm_kind kind, kt_spread a) {
    if (kind == KETLA_NORM_ONE || kind == KETLA_NORM_INF) {
        return largest_column_sum(lane, kind == KETLA_NORM_ONE ? a : kt_spread_transpose(a));
    }
    double own = local_norm(lane, kind, kt_local(a));
    double largest = largest_of_all(lane, own);
    if (kind == KETLA_NORM_MAX || largest == 0 || !isfinite(largest)) {
        return largest;
    }
    return largest * sqrt(combined(lane, MPI_SUM, (own / largest) * (own / largest)));
}

bool kt_spread_seems_orthonormal(kt_lane *lane, kt_spread q, int64_t size) {
    ketla_dtype dtype = kt_type_of(q);
    kt_mark mark = kt_scratch_mark(lane);
    kt_spread x = kt_spread_scratch(lane, dtype, q.cols.extent, KT_PROBES);
    kt_spread y = kt_spread_scratch(lane, dtype, q.rows.extent, KT_PROBES);
    kt_spread_random(lane, 0, x);
    kt_pmultiply(lane, q, x, y);
    kt_pgemm(lane, ketla_real(-1), kt_spread_adjoint(q), y, ketla_real(1), x);
    double defect = kt_spread_norm(lane, KETLA_NORM_FROBENIUS, x);
    kt_scratch_release(lane, mark);
    return kt_ok(lane) && kt_probes_pass(dtype, size, KT_PROBES, defect * defect);
}
