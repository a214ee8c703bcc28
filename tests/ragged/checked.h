/* The bounds and conventions of a single call, applied to each block of a batch. */
#ifndef KETLA_TESTS_RAGGED_CHECKED_H
#define KETLA_TESTS_RAGGED_CHECKED_H

#include "tests/ragged/batch.h"

/* Runs the batch, and checks its report and the outputs that are wanted. */
void run_checked(batch *self);

/* The outputs of one block of a batch that has run. */
void check_block(const batch *self, int64_t index);

/* Leading singular triplets of a, or for eigh eigenpairs: residuals, orthogonality and phases. */
void check_kept_vectors(batch_kind kind, ketla_dtype dtype, host_matrix a, factors kept);

void check_same_outputs(const batch *actual, const batch *expected);
void check_unwritten(const batch *self);

#endif
