/* What holds for an approximate truncation, whatever its starts. */
#ifndef KETLA_TESTS_RAGGED_APPROXIMATE_H
#define KETLA_TESTS_RAGGED_APPROXIMATE_H

#include "tests/ragged/batch.h"

/* Gives the batch these starts, each with its vectors as columns. */
void set_starts(batch *self, const host_matrix *vectors, ketla_start_side side, int32_t steps);

/* Plans and extracts a batch without weights, by a rule that does not renormalise. Checks that the
 * vectors are orthonormal and have their signs, that the values are those of the block between
 * them, and that the report has the weight which they miss. */
void run_approximate(batch *self, const ketla_truncation *rule, int64_t *ranks);

#endif
