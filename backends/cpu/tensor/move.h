/* The move slot, for a caller that has its own workspace. */
#ifndef KETLA_BACKENDS_CPU_TENSOR_MOVE_H
#define KETLA_BACKENDS_CPU_TENSOR_MOVE_H

#include "core/backend.h"

enum { CPU_MOVE_BYTES = 256 << 10 };

/* `buffers` has CPU_MOVE_BYTES for each of the threads. */
void cpu_move_on(int threads, char *buffers, const kt_moves *how);

#endif
