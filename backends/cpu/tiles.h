/* Matrix products and triangular solves in tiles, which a crew shares. */
#ifndef KETLA_BACKENDS_CPU_TILES_H
#define KETLA_BACKENDS_CPU_TILES_H

#include "backends/cpu/crew.h"

/* c = alpha a b + beta c, or an operation in which each part of c needs the same parts of a and b.
 */
typedef struct cpu_operands {
    ketla_scalar alpha, beta;
    ketla_matrix a, b, c;
    const void *details;
} cpu_operands;

/* The first two are for products, which may also be cut along their inner length. */
typedef enum cpu_tiling {
    CPU_ANY_TILES,
    CPU_LOWER_TILES,
    CPU_WHOLE_ROWS,
    CPU_WHOLE_COLUMNS
} cpu_tiling;

/* Returns whether a crew would share a product with this output and inner length. */
bool cpu_takes_tiles(const kt_lane *lane, ketla_matrix c, int64_t inner);

/* Calls compute() on the operands of tiles that cover c or its lower triangle, each with a BLAS of
 * one thread. A small operation is one tile. */
typedef void cpu_tile_body(const cpu_operands *tile);
void cpu_cover(kt_lane *lane, cpu_tiling tiling, const cpu_operands *whole, cpu_tile_body *compute);

#endif
