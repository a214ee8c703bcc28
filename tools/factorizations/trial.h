/* One factorisation of one matrix on one backend, timed and measured. */
#ifndef KETLA_TOOLS_FACTORIZATIONS_TRIAL_H
#define KETLA_TOOLS_FACTORIZATIONS_TRIAL_H

#include "tools/factorizations/factorization.h"

typedef struct trial {
    const factorization *method;
    const options *call;
    const backend *where;
    bool thorough; /* run once before timing, and measure orthogonality */
} trial;

/* Reads the command's operands and has the factorisation check them. Free *a in any case. */
bool trial_load(const factorization *method, const options *call, stored_matrix *a, failure *why);

/* The type and extents of the matrix that a stands for, without data. */
ketla_matrix trial_shape(const factorization *method, const stored_matrix *a);

/* The time leaves out copies to and from the backend. If `factors` is not null, it receives the
 * method's factors. Free them and the outcome whether or not this succeeds. A trial that is not
 * thorough may leave the entries of a overwritten. */
bool trial_run_stored(const trial *plan, const stored_matrix *a, outcome *result, array *factors,
                      failure *why);

static inline bool trial_run(const trial *plan, const array *a, outcome *result, array *factors,
                             failure *why) {
    return trial_run_stored(plan, &(stored_matrix){.dense = *a}, result, factors, why);
}

void outcome_free(outcome *result);

/* Allocates *copy in the backend's memory and fills it from `source`. */
ketla_status clone_matrix(ketla_context *context, const ketla_matrix *source, ketla_matrix *copy);

#endif
