/* Products with a short side, on one thread, by the kernel of small_gemm.h. BLAS first copies both
 * factors, which does not pay where each entry is used only a few hundred times. */
#ifndef KETLA_BACKENDS_CPU_PROGRAM_STRIPS_H
#define KETLA_BACKENDS_CPU_PROGRAM_STRIPS_H

#include "core/backend.h"

/* Returns whether it is the faster way for these extents of c and this inner one. */
bool cpu_prefers_strips(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t inner);

/* Returns whether c is so large beside its factors that cpu_small_gemm() with a room is faster. */
bool cpu_prefers_blocks(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t inner);

/* Returns the length of nearly equal pieces of at most `most`, which is a multiple of 8. */
int64_t cpu_piece_length(int64_t extent, int64_t most);

/* c = alpha a b + beta c, for a plain c. The factors lie by rows or by columns, and either kind may
 * be conjugated. A complex product needs a thread's room, and a real beta. */
void cpu_multiply_strips(char *room, ketla_scalar alpha, const ketla_matrix *a,
                         const ketla_matrix *b, double beta, const ketla_matrix *c);

#endif
