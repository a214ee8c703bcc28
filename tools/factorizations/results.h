/* What a command that factorises leaves: the names of its files, and its output. */
#ifndef KETLA_TOOLS_FACTORIZATIONS_RESULTS_H
#define KETLA_TOOLS_FACTORIZATIONS_RESULTS_H

#include <limits.h>

#include "tools/factorizations/factorization.h"
#include "tools/program.h"

typedef struct factor_files {
    int count;
    /* Longer than any path may be, so that one that was cut to fit is refused. */
    char paths[MOST_FACTORS][PATH_MAX + 1];
} factor_files;

/* None without --output. Refuses a path that could not be written. */
bool name_files(const factorization *method, const options *call, factor_files *files,
                failure *why);

/* The values and the summary, or with --json one object. `shape` is the input's. */
void print_results(const command *self, const options *call, const backend *where,
                   const ketla_matrix *shape, const outcome *result, const factor_files *files);

#endif
