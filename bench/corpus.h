/* Files under $KETLA_CORPUS. */
#ifndef KETLA_BENCH_CORPUS_H
#define KETLA_BENCH_CORPUS_H

#include "bench/sparse/csr.h"

bool has_theta(void);

/* dmrg/theta.npy, on the host. */
ketla_matrix read_theta(bench_rig *rig);

/* How many of dmrg/block0.npy, block1.npy and so on there are. */
int64_t count_theta_blocks(void);

/* One of them, on the host. */
ketla_matrix read_theta_block(bench_rig *rig, int64_t index);

bool has_corpus_matrix(const char *name);

/* sparse/NAME.mtx, as canonical CSR on the host. A real type takes the real parts. */
ketla_sparse read_corpus_matrix(bench_rig *rig, const char *name, ketla_dtype dtype);

#endif
