/* Seeded records for a draft with an even number of buffers. No two of them clash. */
#ifndef KETLA_TESTS_PROGRAM_RANDOM_RECORDS_H
#define KETLA_TESTS_PROGRAM_RANDOM_RECORDS_H

#include "tests/program/drafts.h"

/* Adds so many moves into one target of this shape. */
void add_gather(draft *own, int64_t modes, const int64_t *shape, int64_t sources, bool permutes);

/* Adds so many products into one target, and returns the last. The three bits of the orientation
 * say which of the first one's a, b and c lie by rows. */
ketla_program_product *add_sum(draft *own, int64_t rows, int64_t cols, int64_t inner, int64_t terms,
                               int64_t orientation);

/* These draw the shape too, up to about so many entries, or up to that extent. */
void add_random_gather(draft *own, int64_t entries);
void add_random_sum(draft *own, int64_t largest);

/* Returns a few stages, each with up to so many targets of either kind. */
draft *sample_draft(ketla_dtype dtype, int64_t buffers, int64_t targets, int64_t largest);

#endif
