#include "dense/eigh/ordering.h"

#include <stdlib.h>

#include "core/primitives.h"
#include "dense/common/packing.h"

typedef struct keyed {
    double key;
    int64_t index;
} keyed;

static int by_key(const void *x, const void *y) {
    const keyed *left = x;
    const keyed *right = y;
    return left->key != right->key ? (left->key > right->key) - (left->key < right->key)
                                   : (left->index > right->index) - (left->index < right->index);
}

int64_t *kt_order_by(kt_lane *lane, double sign, const double *keys, int64_t count) {
    int64_t *order = kt_host_scratch(lane, count, sizeof *order);
    keyed *pairs = kt_host_scratch(lane, count, sizeof *pairs);
    if (!kt_ok(lane)) {
        return NULL;
    }
    for (int64_t i = 0; i < count; i++) {
        pairs[i] = (keyed){sign * keys[i], i};
    }
    qsort(pairs, (size_t)count, sizeof *pairs, by_key);
    for (int64_t i = 0; i < count; i++) {
        order[i] = pairs[i].index;
    }
    return order;
}

void kt_gather_columns(kt_lane *lane, const int64_t *order, ketla_matrix source,
                       ketla_matrix target) {
    kt_block_copy *copies = kt_host_scratch(lane, target.cols, sizeof *copies);
    for (int64_t j = 0; j < target.cols && kt_ok(lane); j++) {
        copies[j] =
            (kt_block_copy){kt_columns(source, order[j], 1), kt_columns(target, j, 1), NULL};
    }
    kt_deliver(lane, copies, target.cols);
}

void kt_permute_columns(kt_lane *lane, const int64_t *order, ketla_matrix a) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix held = kt_scratch(lane, a.dtype, a.rows, a.cols);
    kt_copy(lane, a, held);
    kt_gather_columns(lane, order, held, a);
    kt_scratch_release(lane, mark);
}
