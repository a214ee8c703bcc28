/* One truncation across the blocks of a batch, worked out on the host from their shapes and
 * values. */
#ifndef KETLA_DENSE_RAGGED_CUT_H
#define KETLA_DENSE_RAGGED_CUT_H

#include "dense/ragged/batch.h"

/* These return what one of the block's sigma^2 is multiplied by, and what one of its values counts
 * towards max_rank and min_rank. */
double kt_weight_of(const ketla_ragged_options *options, int64_t block);
double kt_count_of(const ketla_ragged_options *options, int64_t block);

/* Checks the rule and the options against a batch that has been laid out. */
bool kt_check_cut(kt_lane *lane, const kt_batch *batch, const ketla_truncation *rule,
                  const ketla_ragged_options *options);

/* Sets each block's rank, fills in the report, and writes all values to `spectrum` in the cut's
 * order. */
kt_rescaling kt_cut_batch(kt_lane *lane, const kt_batch *batch, const ketla_truncation *rule,
                          const ketla_ragged_options *options, double *spectrum,
                          ketla_report *report);

#endif
