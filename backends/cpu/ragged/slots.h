/* The slots for lists of blocks. They factor only tiny ones, on which a call of LAPACK and the
 * checks of its result would take many times as long as the arithmetic. */
#ifndef KETLA_BACKENDS_CPU_RAGGED_SLOTS_H
#define KETLA_BACKENDS_CPU_RAGGED_SLOTS_H

#include "core/backend.h"

/* The largest order for each kind, and the largest extent. */
enum { CPU_TINY_QR = 16, CPU_TINY_EIGH = 7, CPU_TINY_SVD = 8, CPU_TINY_LENGTH = 32 };

bool cpu_takes_block(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                     int64_t cols);
void cpu_factor_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                       int64_t count);
void cpu_copy_blocks(kt_lane *lane, const kt_block_copy *copies, int64_t count);

#endif
