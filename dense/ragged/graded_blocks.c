/* A block A = V diag(w) V^H is graded if its rows differ widely in length, which needs a small
 * eigenvalue. The rows of V diag(w) are as long as those of A. One batch of copies lays them side
 * by side for all such blocks, and one reduction measures them. */
#include "dense/ragged/graded_blocks.h"

#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/common/graded.h"
#include "dense/common/packing.h"
#include "dense/eigh/arrow.h"
#include "dense/eigh/hidden.h"

enum { MOST_ELEMENTS = 1 << 22 /* in the rows that are measured at once */ };

static int64_t order_of(const kt_batch *batch, int64_t block) {
    return kt_block_order(&batch->blocks[block]);
}

static double norm_of(const kt_batch *batch, int64_t block) {
    const double *values = batch->values + batch->blocks[block].values;
    return fmax(fabs(values[0]), fabs(values[order_of(batch, block) - 1]));
}

static bool has_small_value(const kt_batch *batch, int64_t block) {
    const double *values = batch->values + batch->blocks[block].values;
    double limit = kt_small_share(batch->dtype) * norm_of(batch, block);
    int64_t j = 0;
    while (j < order_of(batch, block) && fabs(values[j]) >= limit) {
        j++;
    }
    return j < order_of(batch, block);
}

/* Returns the squared lengths of these blocks' rows, relative to each block's norm. */
static const double *measure_rows(kt_lane *lane, const kt_batch *batch, const int64_t *blocks,
                                  int64_t count, ketla_matrix rows) {
    double *shares = kt_host_scratch(lane, rows.cols, sizeof *shares);
    kt_block_copy *copies = kt_host_scratch(lane, count, sizeof *copies);
    for (int64_t i = 0, place = 0; i < count && kt_ok(lane); i++) {
        const double *values = batch->values + batch->blocks[blocks[i]].values;
        double norm = norm_of(batch, blocks[i]);
        for (int64_t j = 0; j < order_of(batch, blocks[i]); j++) {
            shares[place++] = values[j] / norm;
        }
    }
    ketla_matrix factors = kt_stage_values(lane, shares, rows.cols);
    for (int64_t i = 0, place = 0; i < count && kt_ok(lane); i++) {
        int64_t order = order_of(batch, blocks[i]);
        copies[i] = (kt_block_copy){kt_left_factor(batch, blocks[i]),
                                    ketla_transpose(ketla_block(rows, 0, place, order, order)),
                                    kt_rows(factors, place, order).data};
        place += order;
    }
    kt_fill(lane, 0.0, rows);
    kt_deliver(lane, copies, count);
    return kt_reduce_columns(lane, KT_SUM_SQUARES, rows);
}

/* Makes room for the rows of as many blocks from *end on as fit, and moves *end past them. */
static ketla_matrix room_for_rows(kt_lane *lane, const kt_batch *batch, const int64_t *blocks,
                                  int64_t count, int64_t *end) {
    int64_t longest = 0, rows = 0;
    for (; *end < count; ++*end) {
        int64_t order = order_of(batch, blocks[*end]);
        if (rows > 0 && kt_max(longest, order) * (rows + order) > MOST_ELEMENTS) {
            break;
        }
        longest = kt_max(longest, order);
        rows += order;
    }
    return kt_scratch(lane, batch->dtype, longest, rows);
}

/* Removes the suspects that are not graded from their list, and returns how many remain. */
static int64_t keep_graded(kt_lane *lane, const kt_batch *batch, int64_t *blocks,
                           int64_t suspects) {
    double small = kt_small_share(batch->dtype);
    int64_t graded = 0;
    for (int64_t i = 0, end = 0; i < suspects && kt_ok(lane);) {
        kt_mark mark = kt_scratch_mark(lane);
        ketla_matrix rows = room_for_rows(lane, batch, blocks, suspects, &end);
        const double *squares = measure_rows(lane, batch, blocks + i, end - i, rows);
        for (; i < end && squares != NULL; i++) {
            double shortest = INFINITY, longest = 0;
            for (int64_t j = 0; j < order_of(batch, blocks[i]); j++, squares++) {
                shortest = fmin(shortest, *squares);
                longest = fmax(longest, *squares);
            }
            blocks[graded] = blocks[i];
            graded += shortest < small * small * longest;
        }
        kt_scratch_release(lane, mark);
    }
    return graded;
}

int64_t kt_keep_graded_blocks(kt_lane *lane, const kt_batch *batch, int64_t *blocks,
                              int64_t count) {
    int64_t suspects = 0;
    for (int64_t i = 0; i < count && !batch->truncated; i++) {
        blocks[suspects] = blocks[i];
        suspects += has_small_value(batch, blocks[i]);
    }
    return keep_graded(lane, batch, blocks, suspects);
}

int64_t kt_list_blocks_cut_among_hidden(kt_lane *lane, const kt_batch *batch,
                                        const ketla_truncation *rule, int64_t rank,
                                        int64_t *blocks) {
    if (!kt_ok(lane)) {
        return 0;
    }
    double largest = 0;
    for (int64_t j = 0; j < batch->value_count; j++) {
        largest = fmax(largest, fabs(batch->values[j]));
    }
    double tolerated = kt_tolerated_modulus(rule, batch->value_count, rank, largest, 1);
    int64_t suspects = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        int64_t order = order_of(batch, i);
        kt_cut_values values = {batch->values + batch->blocks[i].values + kt_max(order - 1, 0), -1,
                                order, rule->spectrum != NULL ? order : batch->blocks[i].rank,
                                kt_cuts_density(rule, batch->value_count, rank)};
        if (kt_cuts_among_hidden(batch->dtype, values, tolerated)) {
            blocks[suspects++] = i;
        }
    }
    return suspects;
}

bool kt_has_graded_block(kt_lane *lane, const kt_batch *batch, int64_t *blocks, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (kt_suggests_arrow(batch->dtype, batch->values + batch->blocks[blocks[i]].values,
                              order_of(batch, blocks[i]))) {
            return true;
        }
    }
    return keep_graded(lane, batch, blocks, count) > 0;
}
