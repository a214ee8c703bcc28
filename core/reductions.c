#include "core/reductions.h"

#include "core/primitives.h"
#include "core/staging.h"
#include "core/state.h"

/* Columns shorter than this are too little work each. */
enum { SHORT_COLUMN = 32 };

static bool is_better_transposed(ketla_matrix a) {
    if (kt_min(a.rows, a.cols) < SHORT_COLUMN && a.rows != a.cols) {
        bool contiguous = kt_min(kt_abs(a.row_stride), kt_abs(a.col_stride)) == 1 &&
                          (a.col_stride == a.rows || a.row_stride == a.cols);
        return contiguous ? kt_prefers_rows(a) : a.rows < a.cols;
    }
    return kt_prefers_rows(a);
}

static bool is_one_run(ketla_matrix a) {
    return a.row_stride == 1 && a.col_stride == a.rows;
}

static ketla_matrix as_one_column(ketla_matrix a) {
    a.rows *= a.cols;
    a.cols = 1;
    return a;
}

static ketla_matrix reduce_in_backend(kt_lane *lane, kt_reduction reduction, double scale,
                                      ketla_matrix a) {
    ketla_matrix results = kt_scratch(lane, KETLA_F64, a.cols, 1);
    if (kt_is_empty(a)) {
        kt_fill(lane, 0.0, results);
    } else if (kt_ok(lane)) {
        kt_mark mark = kt_scratch_mark(lane);
        kt_table(lane)->elements->reduce_columns(lane, reduction, scale, a, results);
        kt_scratch_release(lane, mark);
    }
    return results;
}

static double reduce_twice(kt_lane *lane, kt_reduction inner, kt_reduction outer, double scale,
                           ketla_matrix a) {
    double value = 0.0;
    if (!kt_is_empty(a)) {
        kt_mark mark = kt_scratch_mark(lane);
        ketla_matrix results = reduce_in_backend(lane, inner, scale, a);
        if (results.rows > 1) {
            results = reduce_in_backend(lane, outer, 1.0, results);
        }
        kt_store(lane, results, ketla_vector(KETLA_F64, &value, 1));
        kt_scratch_release(lane, mark);
    }
    return kt_ok(lane) ? value : 0.0;
}

double kt_reduce(kt_lane *lane, kt_reduction reduction, double scale, ketla_matrix a) {
    a = is_better_transposed(a) ? ketla_transpose(a) : a;
    bool sum = reduction == KT_SUM_MODULI || reduction == KT_SUM_SQUARES;
    return reduce_twice(lane, reduction, sum ? KT_SUM_MODULI : KT_MAX_PART, scale,
                        is_one_run(a) ? as_one_column(a) : a);
}

double kt_worst_column(kt_lane *lane, kt_reduction reduction, ketla_matrix a) {
    return reduce_twice(lane, reduction, KT_MAX_PART, 1.0, a);
}

double *kt_reduce_columns(kt_lane *lane, kt_reduction reduction, ketla_matrix a) {
    double *values = kt_host_scratch(lane, a.cols, sizeof *values);
    kt_mark mark = kt_scratch_mark(lane);
    kt_store(lane, reduce_in_backend(lane, reduction, 1.0, a),
             ketla_vector(KETLA_F64, values, a.cols));
    kt_scratch_release(lane, mark);
    return kt_ok(lane) ? values : NULL;
}

void kt_queue_dot_columns(kt_lane *lane, ketla_matrix x, ketla_matrix y, ketla_matrix results) {
    KT_CALL_SLOT(lane, true, kt_table(lane)->elements->dot_columns(lane, x, y, results));
}

ketla_scalar *kt_dot_columns(kt_lane *lane, ketla_matrix x, ketla_matrix y) {
    ketla_matrix results = kt_scratch(lane, KETLA_C128, x.cols, 1);
    kt_queue_dot_columns(lane, x, y, results);
    return kt_fetch_complex(lane, results);
}

ketla_scalar kt_dot(kt_lane *lane, ketla_matrix x, ketla_matrix y) {
    ketla_scalar value = ketla_real(0);
    if (kt_is_empty(x)) {
        return value;
    }
    if (is_better_transposed(x)) {
        x = ketla_transpose(x);
        y = ketla_transpose(y);
    }
    bool flat = is_one_run(x) && is_one_run(y);
    kt_mark mark = kt_scratch_mark(lane);
    x = flat ? as_one_column(x) : x;
    /* Adding on the host keeps an infinite part from spoiling the other one. */
    const ketla_scalar *sums = kt_dot_columns(lane, x, flat ? as_one_column(y) : y);
    for (int64_t j = 0; sums != NULL && j < x.cols; j++) {
        value.re += sums[j].re;
        value.im += sums[j].im;
    }
    kt_scratch_release(lane, mark);
    return value;
}
