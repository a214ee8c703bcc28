/* The benchmark's own sparse matrices: CSR with 32-bit integers that count from 0. They are built
 * and read on the host by plain loops, never by Ketla. */
#ifndef KETLA_BENCH_SPARSE_CSR_H
#define KETLA_BENCH_SPARSE_CSR_H

#include "bench/rig.h"
#include "interchange/entry.h"

/* Zeroed, on the host. */
ketla_sparse host_csr(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count);
ketla_sparse host_coo(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count);

/* Zeroed, in the backend's memory. */
ketla_sparse rig_csr(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count);

/* A copy in the backend's memory, not flagged canonical. */
ketla_sparse uploaded(bench_rig *rig, ketla_sparse a);

/* From any memory into a host matrix: all offsets, or `count` entries from entry `first` on. */
void download_offsets(bench_rig *rig, ketla_sparse source, ketla_sparse target);
void download_entries(bench_rig *rig, ketla_sparse source, int64_t first, int64_t count,
                      ketla_sparse target);

/* The rest take and give host matrices. */

/* Sorted, and with repeats summed. */
ketla_sparse csr_from_coo(bench_rig *rig, ketla_sparse coo);

ketla_sparse transpose_of(bench_rig *rig, ketla_sparse a);

/* Has new values, and shares a's pattern. */
ketla_sparse conjugate_of(bench_rig *rig, ketla_sparse a);

/* The multiplications in a b. */
int64_t count_products(ketla_sparse a, ketla_sparse b);

static inline int64_t csr_bytes(ketla_sparse a) {
    return (a.rows + 1 + a.count) * (int64_t)sizeof(int32_t) + a.count * ketla_dtype_size(a.dtype);
}

#endif
