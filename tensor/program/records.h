/* A caller's moves and products, checked one by one and brought into one form. */
#ifndef KETLA_TENSOR_PROGRAM_RECORDS_H
#define KETLA_TENSOR_PROGRAM_RECORDS_H

#include "core/lane.h"
#include "ketla/program.h"

typedef struct kt_buffer_shapes {
    ketla_dtype dtype;
    int64_t count;
    const int64_t *lengths;
} kt_buffer_shapes;

/* A window has at least one mode, and none of extent 1 unless that is the only one. A target's
 * strides ascend, and a move's source has its modes in the same order. */
typedef struct kt_window {
    int32_t buffer, modes;
    int64_t offset, last; /* its first and its last entry in the buffer */
    const int64_t *extents, *strides;
} kt_window;

typedef struct kt_record {
    const ketla_program_move *move; /* one of these two is null */
    const ketla_program_product *product;
    int64_t number; /* in the stage's list of its kind */
    bool accumulates;
    int32_t input_count; /* 0 if its value is zero */
    kt_window target, inputs[2];
} kt_record;

static inline const char *kt_kind_of(const kt_record *record) {
    return record->move != NULL ? "move" : "product";
}

/* Returns the stage's records that have entries, in host scratch. Those that add up are adjacent,
 * in the caller's order. */
kt_record *kt_read_records(kt_lane *lane, const kt_buffer_shapes *buffers,
                           const ketla_program_stage *stage, int64_t *count);

/* Returns how many of the `count` records from `first` on add up with it, itself included. */
int64_t kt_count_addends(const kt_record *first, int64_t count);

/* Returns a checked product as the slots take it, with no update. */
kt_product kt_product_of(const ketla_program_product *product, ketla_dtype dtype);

#endif
