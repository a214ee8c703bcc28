/* Blocks with a flat band have the values of an arrow too, and there may be thousands of them. So
 * one transfer fetches the entries of all suspects, and only true arrows take a single call. */
#include "dense/ragged/arrow_blocks.h"

#include <math.h>

#include "core/staging.h"
#include "dense/common/graded.h"
#include "dense/common/packing.h"
#include "dense/eigh/arrow.h"

/* Measures the lower triangle without the hubs, whose weights are negative. It returns the largest
 * entry, and gives every other row the sum of its entries as its weight. */
static double weigh_rows(const ketla_scalar *entries, int64_t order, double *weights) {
    double largest = 0;
    for (int64_t i = 0; i < order; i++) {
        weights[i] = fmin(weights[i], 0);
    }
    for (int64_t j = 0; j < order; j++) {
        for (int64_t i = j; i < order && weights[j] >= 0; i++) {
            if (weights[i] >= 0) {
                ketla_scalar entry = entries[j * order + i];
                double size = fmax(fabs(entry.re), i == j ? 0 : fabs(entry.im));
                largest = fmax(largest, size);
                weights[i] += size;
                weights[j] += size;
            }
        }
    }
    return largest;
}

static bool is_arrow(ketla_dtype dtype, const ketla_scalar *entries, int64_t order,
                     double *weights) {
    for (int64_t i = 0; i < order; i++) {
        weights[i] = 0;
    }
    double limit = kt_small_share(dtype) * weigh_rows(entries, order, weights);
    for (int64_t k = 0; k < kt_most_hubs(order); k++) {
        int64_t hub = 0;
        for (int64_t i = 1; i < order; i++) {
            hub = weights[i] > weights[hub] ? i : hub;
        }
        weights[hub] = -1;
        double rest = weigh_rows(entries, order, weights);
        if (rest < limit) {
            return rest > 0;
        }
    }
    return false;
}

/* Returns the blocks' entries one after another, with the triangle that counts as the lower one. */
static const ketla_scalar *fetch_blocks(kt_lane *lane, const ketla_matrix *inputs,
                                        ketla_triangle triangle, const int64_t *blocks,
                                        int64_t count) {
    int64_t elements = 0;
    for (int64_t k = 0; k < count; k++) {
        elements += inputs[blocks[k]].rows * inputs[blocks[k]].cols;
    }
    ketla_matrix all = kt_scratch(lane, inputs[blocks[0]].dtype, elements, 1);
    kt_block_copy *copies = kt_host_scratch(lane, count, sizeof *copies);
    for (int64_t k = 0, place = 0; k < count && kt_ok(lane); k++) {
        ketla_matrix a = inputs[blocks[k]];
        ketla_matrix target = kt_rows(all, place, a.rows * a.cols);
        target.rows = target.cols = target.col_stride = a.rows;
        copies[k] = (kt_block_copy){triangle == KETLA_UPPER ? ketla_transpose(a) : a, target, NULL};
        place += a.rows * a.cols;
    }
    kt_deliver(lane, copies, count);
    return kt_fetch_complex(lane, all);
}

int64_t kt_put_arrows_last(kt_lane *lane, const kt_batch *batch, const ketla_matrix *inputs,
                           ketla_triangle triangle, int64_t *blocks, int64_t count) {
    kt_mark mark = kt_scratch_mark(lane);
    int64_t *suspects = kt_host_scratch(lane, count, sizeof *suspects);
    int64_t others = 0, suspected = 0, longest = 0;
    for (int64_t k = 0; k < count && kt_ok(lane); k++) {
        const kt_batch_block *block = &batch->blocks[blocks[k]];
        if (!batch->truncated &&
            kt_suggests_arrow(batch->dtype, batch->values + block->values, block->rows)) {
            suspects[suspected++] = blocks[k];
            longest = kt_max(longest, block->rows);
        } else {
            blocks[others++] = blocks[k];
        }
    }
    double *weights = kt_host_scratch(lane, longest, sizeof *weights);
    const ketla_scalar *entries =
        suspected > 0 ? fetch_blocks(lane, inputs, triangle, suspects, suspected) : NULL;
    for (int64_t k = 0, end = count; k < suspected && kt_ok(lane); k++) {
        int64_t order = batch->blocks[suspects[k]].rows;
        blocks[is_arrow(batch->dtype, entries, order, weights) ? --end : others++] = suspects[k];
        entries += order * order;
    }
    kt_scratch_release(lane, mark);
    return others;
}
