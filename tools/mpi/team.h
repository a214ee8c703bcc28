/* The ranks of ketla-mpi. Each function is collective, and gives the same result on all. */
#ifndef KETLA_TOOLS_MPI_TEAM_H
#define KETLA_TOOLS_MPI_TEAM_H

#include "ketla/mpi.h"
#include "tools/backends.h"

/* Starts zeroed. */
typedef struct team {
    ketla_mpi_grid *grid;
    ketla_mpi_grid_info info;
    backend where; /* for the summary */
} team;

/* Local. */
bool is_first_rank(void);

/* Whether `done` holds on every rank. If not, all take over the failure of the first that failed.
 */
bool all_done(bool done, failure *why);

/* Close the team whether or not this succeeds. */
bool team_open(const options *call, team *self, failure *why);
void team_close(team *self);

/* Makes the grid anew, for matrices of so many rows to a column. */
bool team_arrange(team *self, double aspect, failure *why);

/* Turns the status of a call on the grid into a failure. */
bool team_check(const team *self, ketla_status status, failure *why);

#endif
