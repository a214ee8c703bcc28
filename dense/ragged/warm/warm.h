/* Truncating a batch from warm starts. */
#ifndef KETLA_DENSE_RAGGED_WARM_WARM_H
#define KETLA_DENSE_RAGGED_WARM_WARM_H

#include "core/lane.h"
#include "dense/ragged/batch.h"

/* Checks the options' starts and approximate_steps against a batch that has been laid out. */
bool kt_check_starts(kt_lane *lane, const kt_batch *batch, const ketla_truncation *rule,
                     const ketla_ragged_options *options);

/* Does what kt_truncate_batch() does, from the starts: approximately if the options have steps, and
 * else exactly. Where that would save no time, it returns false and leaves the batch as it was laid
 * out. */
bool kt_truncate_warm(kt_lane *lane, const ketla_matrix *a, const ketla_truncation *rule,
                      const ketla_ragged_options *options, kt_batch *batch, kt_rescaling *rescaling,
                      ketla_report *report);

#endif
