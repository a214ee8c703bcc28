#include "dense/ragged/warm/widths.h"

#include <math.h>

#include "core/bounds.h"
#include "dense/ragged/cut.h"

/* A subspace has a fifth more columns than its block is expected to keep, and at least so many. */
enum { SPARE_SHARE = 5, FEWEST_SPARE = 8, WIDENING = 3 };

/* The steps cost about as much as they save once the cubes of the widths reach this share of those
 * of the orders. */
static const double widest_share = 0.5;

static int64_t expected_rank(const kt_subspaces *job, int64_t i) {
    int64_t least = job->options->min_ranks != NULL ? job->options->min_ranks[i] : 0;
    return kt_min(job->orders[i], kt_max(job->known[i], least));
}

/* Under a tolerance, max_rank may be far above what is kept, and the start is a better guess. */
static double wanted_count(const ketla_truncation *rule, bool has_start) {
    bool has_tolerance = rule->atol > 0 || rule->rtol > 0 || rule->discard > 0;
    if (has_tolerance && (has_start || rule->max_rank == 0)) {
        return (double)rule->min_rank;
    }
    return rule->max_rank > 0 ? (double)rule->max_rank : INFINITY;
}

void kt_choose_widths(kt_subspaces *job) {
    bool has_start = false;
    double expected = 0;
    double room = 0;
    for (int64_t i = 0; i < job->batch->count; i++) {
        has_start = has_start || job->known[i] > 0;
        expected += kt_count_of(job->options, i) * (double)expected_rank(job, i);
        room += kt_count_of(job->options, i) * (double)(job->orders[i] - expected_rank(job, i));
    }
    double lack = fmax(wanted_count(job->rule, has_start) - expected, 0);
    double share = lack < room ? lack / room : 1;
    for (int64_t i = 0; i < job->batch->count; i++) {
        int64_t rank = expected_rank(job, i);
        rank += (int64_t)ceil(share * (double)(job->orders[i] - rank));
        job->widths[i] = kt_min(job->orders[i], rank + kt_max(rank / SPARE_SHARE, FEWEST_SPARE));
    }
}

static bool has_tail_above_rounding(const kt_batch *batch, int64_t i) {
    const kt_batch_block *block = &batch->blocks[i];
    const double *values = batch->values + block->values;
    double largest = fmax(fabs(values[0]), fabs(values[kt_block_order(block) - 1]));
    return block->tail > kt_rounding_unit(batch->dtype, block->rows, block->cols) * largest;
}

bool kt_widen_full_subspaces(kt_subspaces *job) {
    bool widened = false;
    for (int64_t i = 0; i < job->batch->count; i++) {
        if (!kt_is_whole(job, i) && job->batch->blocks[i].rank == job->widths[i] &&
            has_tail_above_rounding(job->batch, i)) {
            job->widths[i] = kt_min(job->orders[i], WIDENING * job->widths[i]);
            widened = true;
        }
    }
    return widened;
}

bool kt_widths_save_time(const kt_subspaces *job) {
    double narrow = 0;
    double whole = 0;
    for (int64_t i = 0; i < job->batch->count; i++) {
        narrow += pow((double)job->widths[i], 3);
        whole += pow((double)job->orders[i], 3);
    }
    return narrow < widest_share * whole;
}
