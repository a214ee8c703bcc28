/* Factoring all blocks of a batch into a store, from which the outputs are then written. */
#ifndef KETLA_DENSE_RAGGED_BATCH_H
#define KETLA_DENSE_RAGGED_BATCH_H

#include "core/base.h"

/* A block's factors start at the elements `left` and `right` of the batch's store, and its values
 * at that index of the batch's values. */
typedef struct kt_batch_block {
    int64_t rows, cols;
    int64_t left, right, values;
    int64_t rank; /* how many values a cut keeps */
    /* An approximate method finds so many values fewer than min(rows, cols). The tail is a value
     * that has the weight of all that they leave out, and a cut counts it as discarded. */
    int64_t missing;
    double tail;
} kt_batch_block;

typedef struct kt_batch {
    kt_block_kind kind;
    ketla_dtype dtype;
    int64_t count, value_count, element_count;
    kt_batch_block *blocks; /* on the host */
    double *values;         /* on the host, in each block's own order */
    ketla_matrix store;     /* a column */
    bool values_alone;      /* whether only values or R are wanted */
    bool truncated;         /* whether a graded block's small values may stay unresolved */
    bool may_be_recut;      /* whether the vectors beyond the cut are wanted too */
    bool by_modulus;        /* whether each block's moduli ascend, rather than its eigenvalues */
    bool is_single; /* whether it stands for a call on one matrix, whose errors name no block */
} kt_batch;

/* If the lane has just failed, names the block in its message. */
static inline void kt_blame_block(kt_lane *lane, const kt_batch *batch, int64_t i) {
    if (!batch->is_single) {
        kt_blame(lane, "block", i);
    }
}

/* Returns whether the batch's values are the squares of the truncation's sigma. */
static inline bool kt_has_squares(const kt_batch *batch) {
    return batch->kind == KT_BLOCK_EIGH && !batch->by_modulus;
}

/* A sigma is renormalised to sigma * scale / divisor. The ratio itself may be out of range. */
typedef struct kt_rescaling {
    double scale, divisor;
} kt_rescaling;

/* Checks the list of inputs and the options. Only a plan's options may have weights, min_ranks or
 * a warm start. */
bool kt_read_batch_options(kt_lane *lane, int64_t count, const ketla_matrix *a,
                           const ketla_ragged_options *given, bool for_plan,
                           ketla_ragged_options *options);

/* Checks the types and shapes of valid descriptors. Given a batch with its kind, count and array of
 * blocks, it fills in all but the values and the store. LQ is the QR of the transposes. */
void kt_lay_out_batch(kt_lane *lane, const ketla_matrix *a, bool transposed, kt_batch *batch);

/* Factors a batch that has been laid out, and has been given its values and its store. */
void kt_factor_batch(kt_lane *lane, const ketla_matrix *a, bool transposed,
                     const ketla_ragged_options *options, const kt_batch *batch,
                     ketla_report *report);

/* What the vectors that have not been formed yet need. It is in scratch, and each part may be null.
 */
typedef struct kt_pending_vectors {
    struct kt_joint_reduction *joint;
    struct kt_bidiagonal_form *forms;
} kt_pending_vectors;

/* These factor a batch that is to be cut. The first finds all values, and the second forms the
 * vectors that it has put off. An eigh that is to be searched for grading needs `all` of them, and
 * otherwise those within each block's rank will do. */
kt_pending_vectors kt_factor_batch_for_cut(kt_lane *lane, const ketla_matrix *a,
                                           const ketla_ragged_options *options,
                                           const kt_batch *batch, ketla_report *report);
void kt_form_pending_vectors(kt_lane *lane, const kt_batch *batch, kt_pending_vectors pending,
                             bool all);

static inline int64_t kt_block_order(const kt_batch_block *block) {
    return kt_min(block->rows, block->cols) - block->missing;
}

/* These return a block's factors in the store, laid out as kt_block_task describes. */
ketla_matrix kt_left_factor(const kt_batch *batch, int64_t i);
ketla_matrix kt_right_factor(const kt_batch *batch, int64_t i);

#endif
