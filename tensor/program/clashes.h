/* Whether the records of a stage can run at once. */
#ifndef KETLA_TENSOR_PROGRAM_CLASHES_H
#define KETLA_TENSOR_PROGRAM_CLASHES_H

#include "tensor/program/records.h"

/* Fails if an entry is written twice, other than by records that add up, or is both written and
 * read. The records are in the order that kt_read_records() gives. Returns kt_ok(). */
bool kt_check_clashes(kt_lane *lane, const kt_record *records, int64_t count);

#endif
