/* How an operation's answers stand to their bounds and to each other. */
#ifndef KETLA_TOOLS_OPERATIONS_DIFFERENCE_H
#define KETLA_TOOLS_OPERATIONS_DIFFERENCE_H

#include "tools/factorizations/agreement.h"
#include "tools/operations/operation.h"

/* Null, or which of its own bounds the answer misses. */
const char *answer_problem(const answer *found);

/* The results are on the host, of one shape, and both dense or both sparse and sorted by rows. An
 * entry that one pattern lacks counts as zero. The agreement has a problem only if the patterns
 * differ. */
agreement answers_compare(const answer *first, const answer *second);

#endif
