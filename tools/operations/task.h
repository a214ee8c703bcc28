/* One operation on matrices from files, run on a backend, timed and measured. */
#ifndef KETLA_TOOLS_OPERATIONS_TASK_H
#define KETLA_TOOLS_OPERATIONS_TASK_H

#include "tools/operations/operation.h"

/* Starts a task. Its output is the file that the call names after the inputs or with --output. */
task task_for(const operation *method, const options *call, bool thorough);

/* Reads the inputs, gives them one type, and plans. Free the task in any case. */
bool task_load(task *job, failure *why);
void task_free(task *job);

/* Whether the output's format or a flag rules out a sparse result. */
bool task_wants_dense(const task *job);

/* Leaves the result on the host, in the form that the output takes. Free it with the backend's
 * context, whether or not this succeeds. */
bool task_run(const task *job, const backend *where, answer *found, failure *why);

#endif
