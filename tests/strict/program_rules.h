/* The rules of core/program_table.h. A broken one traps. */
#ifndef KETLA_TESTS_STRICT_PROGRAM_RULES_H
#define KETLA_TESTS_STRICT_PROGRAM_RULES_H

#include "tests/strict/strict.h"

/* Checks each record on its own, and finds how many entries of each buffer the records reach. */
void strict_check_records(const kt_lists *lists, int64_t *reaches);

/* Checks that no stage writes an entry twice, or reads one that it writes, if the program is small
 * enough. Buffer i begins at entry starts[i] of a common space of so many entries. */
void strict_check_clashes(const kt_lists *lists, const int64_t *starts, int64_t entries);

#endif
