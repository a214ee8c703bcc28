/* Small real matrix products with AVX2 or AVX-512, for the blocks of symmetric tensors. OpenBLAS
 * first clears c and copies both factors, which at these orders takes a sixth of its time or more.
 */
#ifndef KETLA_BACKENDS_CPU_SMALL_GEMM_H
#define KETLA_BACKENDS_CPU_SMALL_GEMM_H

#include "core/backend.h"

/* Whether it is the faster way for the gemm slot's operands, on one thread of this processor. */
bool cpu_prefers_small_gemm(ketla_matrix a, ketla_matrix b, ketla_matrix c);

/* Returns the width of its vectors on this processor, or 0 if it cannot run. */
int cpu_small_gemm_bits(void);

/* a is a BLAS operand of at most so many columns, and b may have any strides. The room is null, or
 * has so many bytes and begins a line of the cache. With it, many rows of a are packed at once and
 * c is written in long runs, which pays where c is not in cache. */
enum { CPU_SMALL_GEMM_INNER = 256, CPU_SMALL_GEMM_ROOM = 256 << 10 };
void cpu_small_gemm(void *room, double alpha, ketla_matrix a, ketla_matrix b, double beta,
                    ketla_matrix c);

#endif
