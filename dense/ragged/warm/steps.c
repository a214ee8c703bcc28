#include "dense/ragged/warm/steps.h"

#include "core/primitives.h"
#include "dense/common/packing.h"

static const uint64_t spare_seed = UINT64_C(0x7761726d);

/* G = G - S (S^H G), for X = [S G]. This leaves the span as it is. If S is about right, it spares
 * the QR of B X the passes that nearly dependent columns would cost. */
static void separate_spare_columns(kt_lane *lane, const kt_subspaces *job, const int64_t *known,
                                   const int64_t *spare) {
    int64_t count = job->batch->count;
    kt_shelves overlaps = kt_new_shelves(lane, &job->shelving, known, spare);
    ketla_matrix *s = kt_host_scratch(lane, count, sizeof *s);
    ketla_matrix *g = kt_host_scratch(lane, count, sizeof *g);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        s[i] = kt_columns(job->x.blocks[i], 0, known[i]);
        g[i] = kt_columns(job->x.blocks[i], known[i], spare[i]);
    }
    kt_multiply_all(lane, job, kt_adjoints(lane, job, s), g, overlaps.blocks);
    kt_subtract_all(lane, job, s, overlaps.blocks, g);
}

/* X = [S G], for the normalised start S and a random G. A whole space takes the identity's columns
 * instead, which lose nothing of B. */
static void fill_first_subspaces(kt_lane *lane, const kt_subspaces *job) {
    int64_t count = job->batch->count;
    kt_mark mark = kt_scratch_mark(lane);
    int64_t *known = kt_host_scratch(lane, count, sizeof *known);
    int64_t *spare = kt_host_scratch(lane, count, sizeof *spare);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        known[i] = kt_is_whole(job, i) ? 0 : job->known[i];
        spare[i] = kt_is_whole(job, i) ? 0 : job->widths[i] - known[i];
    }
    kt_shelves random = kt_new_shelves(lane, &job->shelving, job->cols, spare);
    for (int64_t shelf = 0; shelf < random.count && kt_ok(lane); shelf++) {
        kt_random(lane, KETLA_RANDOM_UNIFORM, spare_seed, random.shelves[shelf]);
    }
    ketla_matrix ones = kt_scratch(lane, job->batch->dtype, job->x.columns, 1);
    kt_fill(lane, 1.0, ones);
    kt_copy_list list = kt_new_copy_list(lane, 2 * count);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        ketla_matrix x = job->x.blocks[i];
        if (kt_is_whole(job, i)) {
            kt_push_copy(&list, kt_rows(ones, 0, x.cols), ketla_diagonal(x), NULL);
        } else if (known[i] > 0) {
            kt_push_copy(&list, kt_columns(job->starts.blocks[i], 0, known[i]),
                         kt_columns(x, 0, known[i]), job->unit_factors + job->starts.firsts[i]);
        }
        kt_push_copy(&list, random.blocks[i], kt_columns(x, known[i], spare[i]), NULL);
    }
    kt_deliver(lane, list.copies, list.count);
    separate_spare_columns(lane, job, known, spare);
    kt_scratch_release(lane, mark);
}

/* q = the Q of a, which may be q itself. */
static void orthonormalize(kt_lane *lane, const kt_subspaces *job, const kt_shelves *a,
                           const kt_shelves *q) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_batch factors = kt_factor_all(lane, job, KT_BLOCK_QR, a->blocks);
    kt_copy_list list = kt_new_copy_list(lane, factors.count);
    for (int64_t i = 0; i < factors.count && kt_ok(lane); i++) {
        kt_push_copy(&list, kt_left_factor(&factors, i), q->blocks[i], NULL);
    }
    kt_deliver(lane, list.copies, list.count);
    kt_scratch_release(lane, mark);
}

void kt_make_steps(kt_lane *lane, kt_subspaces *job, const ketla_matrix *b) {
    job->x = kt_new_shelves(lane, &job->shelving, job->cols, job->widths);
    job->y = kt_new_shelves(lane, &job->shelving, job->rows, job->widths);
    const ketla_matrix *adjoints = kt_adjoints(lane, job, b);
    fill_first_subspaces(lane, job);
    kt_multiply_all(lane, job, b, job->x.blocks, job->y.blocks);
    int64_t steps = job->options->approximate_steps;
    for (int64_t step = 1; step <= steps && kt_ok(lane); step++) {
        /* Progress never goes back, so a repeated round stays where the first one ended. */
        job->report->steps++;
        double done = (double)kt_min(job->report->steps, steps);
        kt_progress(lane, "subspace", done / (double)(steps + 2));
        if (job->batch->kind == KT_BLOCK_EIGH) {
            orthonormalize(lane, job, &job->y, &job->x);
        } else {
            orthonormalize(lane, job, &job->y, &job->y);
            kt_multiply_all(lane, job, adjoints, job->y.blocks, job->x.blocks);
            if (step == steps) {
                break;
            }
            orthonormalize(lane, job, &job->x, &job->x);
        }
        kt_multiply_all(lane, job, b, job->x.blocks, job->y.blocks);
    }
}
