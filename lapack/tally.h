/* The counts and times that KETLA_LAPACK_REPORT has printed at exit. */
#ifndef KETLA_LAPACK_TALLY_H
#define KETLA_LAPACK_TALLY_H

#include "lapack/call.h"

/* The host's routine answers a call that is left, for being small, or that Ketla has declined. */
typedef enum kt_outcome { KT_TAKEN, KT_LEFT, KT_DECLINED, KT_OUTCOME_COUNT } kt_outcome;

/* Returns the seconds since some moment. */
double kt_seconds(void);

/* Returns the same, or 0 if no report is wanted. */
double kt_tally_clock(void);

/* Counts a call that began at that reading of the clock. */
void kt_tally(const kt_routine *routine, kt_outcome outcome, double start);

/* The name must last as long as the process. */
void kt_note_backend(const char *name);

/* The report gives the first of these. */
void kt_note_refusal(const char *text);

/* A forked child calls this, to count only its own calls. */
void kt_restart_tally(void);

#endif
