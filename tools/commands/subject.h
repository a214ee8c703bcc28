/* What compare runs: a factorisation or an operation, behind one set of calls. Each backend has a
 * slot for its result, which `index` names. */
#ifndef KETLA_TOOLS_COMMANDS_SUBJECT_H
#define KETLA_TOOLS_COMMANDS_SUBJECT_H

#include "tools/factorizations/factorization.h"
#include "tools/json.h"
#include "tools/operations/operation.h"
#include "tools/program.h"

/* Starts zeroed. */
typedef struct subject {
    const options *call;
    int input_count;
    ketla_matrix shape; /* of a factorisation's input, or of an operation's result */
    bool has_patterns;  /* the results are sparse */

    const factorization *method; /* null for an operation */
    stored_matrix a;
    outcome outcomes[MOST_BACKENDS];

    task job;
    answer answers[MOST_BACKENDS];
} subject;

/* Reads the inputs. Free the subject in any case, before the backends are closed. */
bool subject_load(const command *compared, const options *call, subject *self, failure *why);
void subject_free(subject *self, const backend_list *backends);

bool subject_run(subject *self, int index, const backend *where, failure *why);

/* Null, or which of its own bounds the result misses. */
const char *subject_problem(const subject *self, int index);

/* With patterns, the agreement has a problem exactly if they differ. */
agreement subject_compare(const subject *self, int first, int second);

void subject_print(const subject *self, int index, const backend *where);
void subject_json(json *writer, const subject *self, int index);

#endif
