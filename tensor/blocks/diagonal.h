/* Operators that are diagonal. */
#ifndef KETLA_TENSOR_BLOCKS_DIAGONAL_H
#define KETLA_TENSOR_BLOCKS_DIAGONAL_H

#include "tensor/blocks/results.h"

/* Does what ketla_block_tensor_from_diagonal() does, for a staged target and without checks. A null
 * diagonal gives the identity, which may have more legs than two. */
void kt_fill_diagonal(kt_lane *lane, const ketla_matrix *diagonal,
                      const ketla_block_tensor *target);

#endif
