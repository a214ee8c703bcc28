/* Turning a stage's records, some of which add up, into stages that write each target once. */
#ifndef KETLA_TENSOR_PROGRAM_SUMS_H
#define KETLA_TENSOR_PROGRAM_SUMS_H

#include "tensor/program/builder.h"
#include "tensor/program/records.h"

/* Appends the stages for checked records, in the order that kt_read_records() gives. Returns how
 * many entries they need of the builder's last buffer, which holds partial sums. */
int64_t kt_write_sums(kt_lane *lane, kt_builder *builder, const kt_record *records, int64_t count,
                      bool takes_factors);

/* Returns whether the sum of these records, which add up, keeps what its target held. */
bool kt_sum_accumulates(const kt_record *addends, int64_t count);

#endif
