#include "dense/ragged/modulus_blocks.h"

#include "core/lane.h"
#include "dense/common/packing.h"
#include "dense/eigh/modulus.h"

/* Returns the place of the block's value that has j larger moduli before it. */
static double *leading_value(const kt_batch *batch, int64_t i, int64_t j) {
    const kt_batch_block *block = &batch->blocks[i];
    return &batch->values[block->values + kt_block_order(block) - 1 - j];
}

void kt_sort_values_by_modulus(kt_lane *lane, const kt_batch *batch) {
    kt_mark mark = kt_scratch_mark(lane);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        int64_t order = kt_block_order(&batch->blocks[i]);
        const double *ordered = kt_order_by_modulus(lane, batch->dtype, order,
                                                    batch->values + batch->blocks[i].values, order);
        for (int64_t j = 0; j < order && ordered != NULL; j++) {
            *leading_value(batch, i, j) = ordered[j];
        }
    }
    kt_scratch_release(lane, mark);
}

int64_t kt_count_kept_negatives(const kt_batch *batch, int64_t i) {
    int64_t count = 0;
    for (int64_t j = 0; j < batch->blocks[i].rank; j++) {
        count += *leading_value(batch, i, j) < 0;
    }
    return count;
}

/* The vectors are gathered in a second store, and then copied back. */
void kt_sort_vectors_by_modulus(kt_lane *lane, const kt_batch *batch, bool all) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_batch gathered = *batch;
    gathered.store = kt_scratch(lane, batch->dtype, batch->element_count, 1);
    double *ordered = kt_host_scratch(lane, batch->value_count, sizeof *ordered);
    kt_block_copy *out = kt_host_scratch(lane, batch->value_count, sizeof *out);
    kt_block_copy *back = kt_host_scratch(lane, batch->count, sizeof *back);
    int64_t columns = 0, blocks = 0;
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        ketla_matrix own = kt_left_factor(batch, i);
        int64_t count = all ? own.cols : batch->blocks[i].rank;
        ketla_matrix sorted = kt_columns(kt_left_factor(&gathered, i), own.cols - count, count);
        for (int64_t j = 0; j < count; j++) {
            ordered[j] = *leading_value(batch, i, j);
        }
        if (count > 0) {
            kt_list_copies_by_modulus(ordered, own, kt_reversed_columns(sorted), out + columns);
            back[blocks++] =
                (kt_block_copy){sorted, kt_columns(own, own.cols - count, count), NULL};
            columns += count;
        }
    }
    kt_deliver(lane, out, columns);
    kt_deliver(lane, back, blocks);
    kt_scratch_release(lane, mark);
}
