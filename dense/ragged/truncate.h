/* Factoring a batch and cutting its values, for plans and for block tensors. */
#ifndef KETLA_DENSE_RAGGED_TRUNCATE_H
#define KETLA_DENSE_RAGGED_TRUNCATE_H

#include "core/lane.h"
#include "dense/ragged/batch.h"

/* Takes a batch as kt_factor_batch() does, after kt_check_cut(). It sets each block's rank, and
 * writes the report and the rule's spectrum. */
kt_rescaling kt_truncate_batch(kt_lane *lane, const ketla_matrix *a, const ketla_truncation *rule,
                               const ketla_ragged_options *options, kt_batch *batch,
                               ketla_report *report);

#endif
