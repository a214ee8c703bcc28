#include "dense/ragged/bidiagonal_blocks.h"

#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/conventions.h"
#include "dense/ragged/schedule.h"
#include "dense/svd/backend.h"
#include "dense/svd/choice.h"

/* A form is about twice its block, and the single calls must still find room beside all forms. */
enum { ROOM_PER_BLOCK = 16 };

kt_bidiagonal_form *kt_make_bidiagonal_forms(kt_lane *lane, const kt_batch *batch,
                                             const ketla_matrix *inputs) {
    int64_t bytes = 0;
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        if (kt_bidiagonal_wins(lane, inputs[i])) {
            bytes = kt_size_sum(bytes, kt_bytes(batch->dtype, inputs[i].rows, inputs[i].cols));
        }
    }
    bytes = kt_size_product(bytes, ROOM_PER_BLOCK);
    if (bytes == 0 || bytes > kt_scratch_available(lane, bytes)) {
        return NULL;
    }
    kt_bidiagonal_form *forms = kt_host_scratch(lane, batch->count, sizeof *forms);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        ketla_matrix a = inputs[i];
        forms[i] = (kt_bidiagonal_form){0};
        if (kt_bidiagonal_wins(lane, a)) {
            forms[i] = kt_new_bidiagonal_form(
                lane, kt_scratch(lane, a.dtype, kt_max(a.rows, a.cols), kt_min(a.rows, a.cols)));
        }
    }
    return kt_ok(lane) ? forms : NULL;
}

/* The factors of the tall matrix, which is the adjoint of a wide block. */
typedef struct tall_factors {
    ketla_matrix u, v;
} tall_factors;

static tall_factors factors_of(const kt_batch *batch, int64_t i, int64_t count) {
    ketla_matrix left = kt_columns(kt_left_factor(batch, i), 0, count);
    ketla_matrix right = kt_columns(kt_right_factor(batch, i), 0, count);
    return left.rows < right.rows ? (tall_factors){right, left} : (tall_factors){left, right};
}

bool kt_begin_bidiagonal_block(kt_lane *lane, const kt_batch *batch, int64_t i, ketla_matrix a,
                               kt_bidiagonal_form *form) {
    int64_t order = form->left.cols;
    ketla_matrix as_given = a.rows < a.cols ? ketla_adjoint(form->left) : form->left;
    kt_load(lane, a, as_given);
    double scale = kt_scale_safely(lane, "a", as_given);
    tall_factors factors = factors_of(batch, i, order);
    ketla_matrix s = kt_scratch(lane, ketla_dtype_real(a.dtype), order, 1);
    double *values = NULL;
    if (!kt_bidiagonal_svd(lane, form, factors.u, s, factors.v) ||
        kt_check_svd(lane, factors.u, s, factors.v, &values) != KT_SOLVED) {
        *form = (kt_bidiagonal_form){0};
        return false;
    }
    kt_check_fits(lane, "s", a.dtype, values[0] / scale);
    for (int64_t j = 0; j < order; j++) {
        batch->values[batch->blocks[i].values + j] = values[j] / scale;
    }
    return true;
}

typedef struct finishing {
    const kt_batch *batch;
    const kt_bidiagonal_form *forms;
} finishing;

static void finish_block(kt_lane *lane, void *argument, int64_t i) {
    const finishing *job = argument;
    const kt_batch *batch = job->batch;
    int64_t rank = batch->blocks[i].rank;
    tall_factors factors = factors_of(batch, i, rank);
    kt_apply_bidiagonal(lane, &job->forms[i], factors.u, factors.v);
    kt_fix_vector_phases(lane, batch->dtype, kt_columns(kt_left_factor(batch, i), 0, rank),
                         kt_columns(kt_right_factor(batch, i), 0, rank));
}

void kt_finish_bidiagonal_blocks(kt_lane *lane, const kt_batch *batch,
                                 const kt_bidiagonal_form *forms) {
    finishing job = {batch, forms};
    kt_schedule schedule = {finish_block, .job = &job,
                            .pieces = kt_host_scratch(lane, batch->count, sizeof(kt_piece))};
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        ketla_matrix a = forms[i].left;
        double work = (double)a.rows * (double)a.cols * (double)batch->blocks[i].rank;
        if (work > 0) {
            schedule.pieces[schedule.count++] = (kt_piece){i, work, 0};
        }
    }
    kt_run_schedule(lane, &schedule);
}
