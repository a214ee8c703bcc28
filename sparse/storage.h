/* The memory of sparse matrices and of arrays of integers. Results mean nothing if the lane fails.
 */
#ifndef KETLA_SPARSE_STORAGE_H
#define KETLA_SPARSE_STORAGE_H

#include "core/lane.h"

typedef enum kt_array { KT_VALUES, KT_OFFSETS, KT_ROW_INDICES, KT_COL_INDICES, KT_ARRAYS } kt_array;

bool kt_has_array(ketla_sparse_format format, kt_array array);

/* The rows of CSR, the columns of CSC. */
static inline int64_t kt_major_extent(ketla_sparse a) {
    return a.format == KETLA_CSC ? a.cols : a.rows;
}

static inline ketla_sparse kt_transposed_if(bool transposed, ketla_sparse a) {
    return transposed ? ketla_sparse_transpose(a) : a;
}

/* An array as a column to check, move or allocate: integers pass as floats of their size, and
 * values as they are stored. It is empty if the format lacks the array. */
ketla_matrix kt_sparse_array(ketla_sparse a, kt_array array);

/* These take a descriptor whose arrays are of no account, and give one that has new arrays. */
int64_t kt_sparse_bytes(ketla_sparse shape);
ketla_sparse kt_sparse_scratch(kt_lane *lane, ketla_sparse shape);
ketla_sparse kt_sparse_host_scratch(kt_lane *lane, ketla_sparse shape);
ketla_sparse kt_sparse_allocate(kt_lane *lane, ketla_sparse shape);

/* Passes over a matrix that kt_sparse_allocate() did not make. */
void kt_sparse_deallocate(kt_lane *lane, ketla_sparse a);

/* Copies the arrays as they are, between the host and a device. */
void kt_sparse_transfer(kt_lane *lane, ketla_sparse source, ketla_sparse target);

kt_indices kt_index_scratch(kt_lane *lane, int32_t bits, int64_t base, int64_t count);

/* The integers themselves on a host backend, else a copy in host scratch. */
kt_indices kt_fetch_indices(kt_lane *lane, kt_indices indices, int64_t count);

/* In the backend's memory, converting width and base. Does nothing if they are the same array. */
void kt_copy_indices(kt_lane *lane, kt_indices source, int64_t count, kt_indices target);

#endif
