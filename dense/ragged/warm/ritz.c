/* For the SVD, B = Y X^H + E, where E is orthogonal to Y. With X = V S W^H, the triplets are those
 * of B - E = (Y W) S V^H. For eigh, B = X H X^H + E with H = X^H Y = W diag(w) W^H, and the vectors
 * are X W. E is formed, since a difference of two norms would lose a small one. */
#include "dense/ragged/warm/ritz.h"

#include <math.h>
#include <stdlib.h>

#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/conventions.h"
#include "dense/common/packing.h"
#include "dense/ragged/cut.h"

/* The eigenvectors of X^H X order the values only down to a rounding error of the whole weight.
 * They serve while that is at most this share of the weight that is lost anyway. */
static const double gram_noise_share = 1e-5;

static double unscaled(kt_lane *lane, const kt_subspaces *job, int64_t i, double value) {
    value /= job->scales[i];
    kt_check_fits(lane, job->batch->kind == KT_BLOCK_SVD ? "s" : "w", job->batch->dtype, value);
    return value;
}

static void set_tail(kt_lane *lane, const kt_subspaces *job, int64_t i, double tail) {
    job->batch->blocks[i].tail = kt_is_whole(job, i) ? 0 : tail / job->scales[i];
    kt_check_fits(lane, "the discarded norm", KETLA_F64, job->batch->blocks[i].tail);
}

static double sum_of(const double *values, int64_t count) {
    double sum = 0;
    for (int64_t j = 0; j < count; j++) {
        sum += values[j];
    }
    return sum;
}

/* The tail is the Frobenius norm of E. */
static void measure_remainders(kt_lane *lane, const kt_subspaces *job) {
    const double *squares = kt_reduce_shelves(lane, KT_SUM_SQUARES, &job->tall);
    for (int64_t i = 0; i < job->batch->count && kt_ok(lane); i++) {
        set_tail(lane, job, i, sqrt(sum_of(squares + job->tall.firsts[i], job->orders[i])));
    }
}

/* For a density matrix, the tail is the trace of E. */
static void trace_remainders(kt_lane *lane, const kt_subspaces *job) {
    ketla_matrix diagonals = kt_scratch(lane, KETLA_F64, job->tall.columns, 1);
    kt_copy_list list = kt_new_copy_list(lane, job->batch->count);
    for (int64_t i = 0; i < job->batch->count && kt_ok(lane); i++) {
        kt_push_copy(&list, kt_real_parts(ketla_diagonal(job->tall.blocks[i])),
                     kt_rows(diagonals, job->tall.firsts[i], job->orders[i]), NULL);
    }
    kt_deliver(lane, list.copies, list.count);
    const double *entries = kt_fetch_real(lane, diagonals);
    for (int64_t i = 0; i < job->batch->count && kt_ok(lane); i++) {
        set_tail(lane, job, i, fmax(sum_of(entries + job->tall.firsts[i], job->orders[i]), 0));
    }
}

/* Returns the left or right factors of a batch, in host scratch. */
static const ketla_matrix *factors_of(kt_lane *lane, const kt_batch *batch,
                                      ketla_matrix (*factor)(const kt_batch *, int64_t)) {
    ketla_matrix *factors = kt_host_scratch(lane, batch->count, sizeof *factors);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        factors[i] = factor(batch, i);
    }
    return factors;
}

static void copy_all(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *sources,
                     const ketla_matrix *targets) {
    kt_copy_list list = kt_new_copy_list(lane, job->batch->count);
    for (int64_t i = 0; i < job->batch->count && kt_ok(lane); i++) {
        kt_push_copy(&list, sources[i], targets[i], NULL);
    }
    kt_deliver(lane, list.copies, list.count);
}

static void copy_values(kt_lane *lane, const kt_subspaces *job, const kt_batch *small) {
    for (int64_t i = 0; i < small->count && kt_ok(lane); i++) {
        for (int64_t j = small->blocks[i].values; j < small->blocks[i].values + job->widths[i];
             j++) {
            job->batch->values[j] = unscaled(lane, job, i, small->values[j]);
        }
    }
}

/* The partners may be null. */
static void fix_phases(kt_lane *lane, const kt_shelves *vectors, const kt_shelves *partners) {
    for (int64_t shelf = 0; shelf < vectors->count && kt_ok(lane); shelf++) {
        ketla_matrix own = vectors->shelves[shelf];
        kt_fix_vector_phases(lane, own.dtype, own,
                             partners != NULL ? partners->shelves[shelf] : kt_columns(own, 0, 0));
    }
}

/* Returns Y W, with the signs of A's left vectors fixed in it and in v. */
static kt_shelves rotate_y(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *w,
                           const kt_shelves *v) {
    kt_shelves u = kt_new_shelves(lane, &job->shelving, job->rows, job->widths);
    kt_multiply_all(lane, job, job->y.blocks, w, u.blocks);
    fix_phases(lane, job->adjoint ? v : &u, job->adjoint ? &u : v);
    return u;
}

static void extract_by_svd(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *u_targets,
                           const ketla_matrix *v_targets) {
    kt_batch small = kt_factor_all(lane, job, KT_BLOCK_SVD, job->x.blocks);
    copy_values(lane, job, &small);
    copy_all(lane, job, factors_of(lane, &small, kt_left_factor), job->x.blocks);
    kt_shelves u = rotate_y(lane, job, factors_of(lane, &small, kt_right_factor), &job->x);
    copy_all(lane, job, u.blocks, u_targets);
    copy_all(lane, job, job->x.blocks, v_targets);
}

typedef struct column {
    double square;
    int64_t number;
} column;

static int by_falling_length(const void *x, const void *y) {
    const column *left = x;
    const column *right = y;
    if (left->square != right->square) {
        return left->square < right->square ? 1 : -1;
    }
    return (left->number < right->number) - (left->number > right->number);
}

/* Lists the copies of the columns in their sorted order, which is mostly one reversed run. */
static void add_sorted(kt_copy_list *list, const column *sorted, ketla_matrix source,
                       ketla_matrix target, const double *factors) {
    for (int64_t first = 0, end = 1; first < target.cols; first = end++) {
        while (end < target.cols && sorted[end].number == sorted[end - 1].number - 1) {
            end++;
        }
        kt_push_copy(
            list, kt_reversed_columns(kt_columns(source, sorted[end - 1].number, end - first)),
            kt_columns(target, first, end - first), factors != NULL ? factors + first : NULL);
    }
}

/* Where V absorbs the values, it is X W for any unitary W, and need not be made orthonormal. So one
 * eigh of X^H X gives W, and the values are the lengths of the columns. */
static void extract_by_gram(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *u_targets,
                            const ketla_matrix *v_targets) {
    const kt_batch *batch = job->batch;
    kt_shelves gram = kt_new_shelves(lane, &job->shelving, job->widths, job->widths);
    kt_multiply_all(lane, job, kt_adjoints(lane, job, job->x.blocks), job->x.blocks, gram.blocks);
    kt_batch small = kt_factor_all(lane, job, KT_BLOCK_EIGH, gram.blocks);
    const ketla_matrix *w = factors_of(lane, &small, kt_left_factor);
    kt_shelves v = kt_new_shelves(lane, &job->shelving, job->cols, job->widths);
    kt_multiply_all(lane, job, job->x.blocks, w, v.blocks);
    kt_shelves u = rotate_y(lane, job, w, &v);

    const double *squares = kt_reduce_shelves(lane, KT_SUM_SQUARES, &v);
    column *sorted = kt_host_scratch(lane, batch->value_count, sizeof *sorted);
    double *factors = kt_host_scratch(lane, batch->value_count, sizeof *factors);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        int64_t first = batch->blocks[i].values;
        for (int64_t j = 0; j < job->widths[i]; j++) {
            sorted[first + j] = (column){squares[v.firsts[i] + j], j};
        }
        qsort(sorted + first, (size_t)job->widths[i], sizeof *sorted, by_falling_length);
        for (int64_t j = first; j < first + job->widths[i]; j++) {
            batch->values[j] = unscaled(lane, job, i, sqrt(sorted[j].square));
            factors[j] = kt_unit_factor(sorted[j].square);
        }
    }
    const double *staged = kt_stage_values(lane, factors, batch->value_count).data;
    kt_copy_list list = kt_new_copy_list(lane, 2 * batch->value_count);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        int64_t first = batch->blocks[i].values;
        add_sorted(&list, sorted + first, u.blocks[i], u_targets[i], NULL);
        add_sorted(&list, sorted + first, v.blocks[i], v_targets[i], staged + first);
    }
    kt_deliver(lane, list.copies, list.count);
}

static bool gram_serves(kt_lane *lane, const kt_subspaces *job) {
    if (job->rule->absorb != (job->adjoint ? KETLA_ABSORB_LEFT : KETLA_ABSORB_RIGHT)) {
        return false;
    }
    const double *squares = kt_reduce_shelves(lane, KT_SUM_SQUARES, &job->x);
    double found = 0;
    double lost = 0;
    for (int64_t i = 0; i < job->batch->count && kt_ok(lane); i++) {
        double root = sqrt(kt_weight_of(job->options, i));
        double norm = sqrt(sum_of(squares + job->x.firsts[i], job->widths[i])) / job->scales[i];
        found = hypot(found, root * norm);
        lost = hypot(lost, root * job->batch->blocks[i].tail);
    }
    return sqrt(kt_epsilon(job->batch->dtype) / gram_noise_share) * found < lost;
}

void kt_ritz_triplets(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *b) {
    kt_lay_out_found_values(job);
    kt_subtract_all(lane, job, job->y.blocks, kt_adjoints(lane, job, job->x.blocks), b);
    measure_remainders(lane, job);
    const ketla_matrix *left = factors_of(lane, job->batch, kt_left_factor);
    const ketla_matrix *right = factors_of(lane, job->batch, kt_right_factor);
    (gram_serves(lane, job) ? extract_by_gram : extract_by_svd)(
        lane, job, job->adjoint ? right : left, job->adjoint ? left : right);
}

void kt_ritz_pairs(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *b) {
    kt_lay_out_found_values(job);
    const ketla_matrix *adjoints = kt_adjoints(lane, job, job->x.blocks);
    kt_shelves h = kt_new_shelves(lane, &job->shelving, job->widths, job->widths);
    kt_multiply_all(lane, job, adjoints, job->y.blocks, h.blocks);
    kt_multiply_all(lane, job, job->x.blocks, h.blocks, job->y.blocks);
    kt_subtract_all(lane, job, job->y.blocks, adjoints, b);
    (kt_has_squares(job->batch) ? trace_remainders : measure_remainders)(lane, job);

    kt_batch small = kt_factor_all(lane, job, KT_BLOCK_EIGH, h.blocks);
    copy_values(lane, job, &small);
    kt_multiply_all(lane, job, job->x.blocks, factors_of(lane, &small, kt_left_factor),
                    job->y.blocks);
    fix_phases(lane, &job->y, NULL);
    copy_all(lane, job, job->y.blocks, factors_of(lane, job->batch, kt_left_factor));
}
