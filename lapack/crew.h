/* A few threads that help with the program's own memory: they copy it, or bring its pages in. */
#ifndef KETLA_LAPACK_CREW_H
#define KETLA_LAPACK_CREW_H

#include <stdbool.h>

/* Does one of `parts` shares of a job. It must not wait for another. */
typedef void kt_task(const void *job, int part, int parts);

/* Sets the crew to work, and returns at once. Returns false, with nothing done, if another thread
 * has the crew or this one may use no other core. */
bool kt_start_crew(kt_task *task, const void *job);

/* Must follow a start that succeeded. Does the parts that nobody has begun, and waits for the rest.
 */
void kt_join_crew(void);

#endif
