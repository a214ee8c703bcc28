/* The part of a backend's table that takes many matrices at once; core/backend.h has the rules for
 * all slots. A backend has all of the first three or none. The arrays are in host memory, are not
 * empty, and may change once the slot returns. No slot here waits for the stream. */
#ifndef KETLA_CORE_RAGGED_TABLE_H
#define KETLA_CORE_RAGGED_TABLE_H

#include "core/view.h"
#include "ketla/ragged.h"

typedef struct kt_lane kt_lane;

typedef enum kt_block_kind { KT_BLOCK_QR, KT_BLOCK_EIGH, KT_BLOCK_SVD } kt_block_kind;

/* a is any view, of which eigh reads the lower triangle. The results have dense columns without
 * gaps, a's own scale, and all conventions. `left` is Q or the vectors, m x k. `right` is R, k x n,
 * or the SVD's V, n x k. Both must be there, but for eigh's `right`. */
typedef struct kt_block_task {
    ketla_matrix a;
    void *left, *right;
    double *values;
    double *failed; /* gets 0, or 1 for NaN, Inf, overflow or no convergence */
} kt_block_task;

/* The vectors of so many of a block's highest values, and for eigh of so many of its lowest ones.
 */
typedef struct kt_wanted_vectors {
    int64_t highest, lowest;
} kt_wanted_vectors;

/* target = source diag(factors), between any views and types, but complex to real. */
typedef struct kt_block_copy {
    ketla_matrix source, target;
    const double *factors; /* in the backend's memory, or null for ones */
} kt_block_copy;

/* An output, and its run of the products. */
typedef struct kt_block_sum {
    ketla_matrix c;
    int64_t first, end;
} kt_block_sum;

typedef struct kt_ragged_table {
    /* Whether factor() has room for such a block, and is the faster way. */
    bool (*takes)(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows, int64_t cols);
    void (*factor)(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks, int64_t count);
    void (*copy)(kt_lane *lane, const kt_block_copy *copies, int64_t count);
    /* Optional: as ketla_ragged_gemm(), for any views. Each product has an inner length and a
     * nonzero alpha. */
    void (*multiply)(kt_lane *lane, const ketla_ragged_product *products, int64_t product_count,
                     ketla_scalar beta, const kt_block_sum *sums, int64_t count);

    /* Optional, all or none: eigh or the SVD of blocks of any size in two steps, so that the caller
     * can cut the values before any vector is formed.
     *
     * reduction_bytes() returns the most workspace that a block adds to the two steps, or -1 if
     * they cannot take it. They need KT_SMALL_WORKSPACE more for the whole list.
     *
     * reduce() writes each task's `values` and `failed`, and does not read its `a` again. It
     * returns an object that lives in the workspace that it has taken, or null if it fails or
     * declines.
     *
     * expand() may follow once. It writes each task's wanted vectors to their columns of `left` and
     * `right`. A task that has failed wants none. */
    int64_t (*reduction_bytes)(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                               int64_t cols);
    void *(*reduce)(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks, int64_t count);
    void (*expand)(kt_lane *lane, void *reduction, const kt_wanted_vectors *wanted);
} kt_ragged_table;

#endif
