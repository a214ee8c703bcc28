#include "dense/eigh/one_stage.h"

#include <math.h>

#include "core/primitives.h"
#include "core/staging.h"
#include "dense/common/reflectors.h"

enum {
    LARGEST_GROUP = 768,    /* of reflectors, which the bound on scratch allows for */
    SMALL_PIECES = 64 << 10 /* bytes, for the arena's alignment */
};

int64_t kt_largest_one_stage(kt_lane *lane, ketla_dtype dtype) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    double entries = (double)tuning->one_stage_max_bytes / (double)ketla_dtype_size(dtype);
    return tuning->one_stage_min_order != KT_NEVER ? (int64_t)sqrt(entries) : 0;
}

bool kt_one_stage_wins(kt_lane *lane, ketla_dtype dtype, int64_t order) {
    return order >= kt_max(kt_tuning_of(lane)->one_stage_min_order, 1) &&
           order <= kt_largest_one_stage(lane, dtype);
}

int64_t kt_one_stage_bytes(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors) {
    int64_t group = kt_min(order, LARGEST_GROUP);
    int64_t work = order * KT_BISECTION_BYTES;
    if (vectors > 0) {
        work = kt_max(kt_eigen_slots(lane)->divide_workspace(lane, dtype, order, vectors),
                      kt_bytes(dtype, order + vectors + 2 * group, group + 1));
        work = kt_size_sum(work, kt_bytes(dtype, order, vectors + 1));
    }
    return kt_size_sum(kt_max(work, kt_bytes(dtype, order, order + 1)),
                       kt_bytes(KETLA_F64, order, 8) + SMALL_PIECES);
}

static bool reduce(kt_lane *lane, ketla_matrix a, ketla_matrix tau, kt_tridiagonal *matrix) {
    ketla_matrix t = kt_scratch(lane, KETLA_F64, a.rows, 2);
    bool done = a.rows < 2;
    kt_copy(lane, kt_real_parts(kt_columns(a, 0, done ? a.cols : 0)),
            kt_columns(t, 0, done ? a.cols : 0));
    KT_CALL_SLOT(lane, !done, done = kt_eigen_slots(lane)->reflect_hermitian(lane, a, tau, t));
    if (done) {
        kt_store(lane, t, ketla_col_major(KETLA_F64, matrix->entries, a.rows, 2));
        kt_complete_tridiagonal(lane, matrix);
    }
    return done && kt_ok(lane);
}

/* Returns all values, and writes to z the lowest vectors and then the others. */
static double *divide(kt_lane *lane, const kt_tridiagonal *matrix, kt_selection wanted,
                      ketla_matrix z) {
    ketla_matrix lowest = kt_columns(z, 0, wanted.lowest);
    ketla_matrix others = kt_columns(z, wanted.lowest, wanted.count);
    if (wanted.lowest > 0 && kt_tuning_of(lane)->divide_finds_all_vectors) {
        ketla_matrix all = kt_scratch(lane, KETLA_F64, z.rows, z.rows);
        double *values = kt_try_divide(lane, KT_FIRST_ROUTINE, matrix, 0, all);
        kt_copy(lane, kt_columns(all, 0, wanted.lowest), lowest);
        kt_copy(lane, kt_columns(all, wanted.first, wanted.count), others);
        return values;
    }
    if (wanted.lowest > 0 && kt_try_divide(lane, KT_FIRST_ROUTINE, matrix, 0, lowest) == NULL) {
        return NULL;
    }
    return kt_try_divide(lane, KT_FIRST_ROUTINE, matrix, wanted.first, others);
}

static void transform_back(kt_lane *lane, ketla_matrix a, ketla_matrix tau, ketla_matrix z) {
    int64_t group = kt_min(kt_tuning_of(lane)->one_stage_group, LARGEST_GROUP);
    for (int64_t j = (tau.rows - 1) / group * group; j >= 0 && tau.rows > 0; j -= group) {
        int64_t width = kt_min(group, tau.rows - j);
        kt_apply_reflectors(lane, ketla_block(a, j + 1, j, tau.rows - j, width),
                            kt_rows(tau, j, width), kt_rows(z, j + 1, tau.rows - j));
    }
}

double *kt_one_stage(kt_lane *lane, ketla_matrix a, kt_selection wanted) {
    int64_t n = a.rows;
    double *values = kt_host_scratch(lane, n, sizeof *values);
    kt_mark mark = kt_scratch_mark(lane);
    kt_tridiagonal matrix = kt_new_tridiagonal(lane, n);
    ketla_matrix tau = kt_scratch(lane, a.dtype, kt_max(n - 1, 0), 1);
    const double *scaled = NULL;
    if (reduce(lane, a, tau, &matrix)) {
        ketla_matrix z = kt_scratch(lane, a.dtype, n, wanted.lowest + wanted.count);
        scaled = z.cols > 0 ? divide(lane, &matrix, wanted, z)
                            : kt_bisect(lane, &matrix, a.dtype, 0, 0, n, (const double[]){0.5, 1});
        if (scaled != NULL && z.cols > 0) {
            transform_back(lane, a, tau, z);
            kt_place_vectors(lane, wanted, z, a);
        }
    }
    for (int64_t i = 0; i < n && scaled != NULL; i++) {
        values[i] = ldexp(scaled[i], matrix.exponent);
    }
    kt_scratch_release(lane, mark);
    return scaled != NULL && kt_ok(lane) ? values : NULL;
}
