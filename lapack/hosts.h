/* Finding the routine that a call would have reached without this library. One process may hold
 * several LAPACKs, with different integers under the same name, so the answer depends on the
 * caller. */
#ifndef KETLA_LAPACK_HOSTS_H
#define KETLA_LAPACK_HOSTS_H

#include "lapack/call.h"

/* One of the names under which a routine is exported. */
typedef struct kt_entry {
    const kt_routine *routine; /* null if it is no driver, so that its host is not probed */
    const char *name;
    _Atomic(struct kt_binding *) bindings;
} kt_entry;

/* Returns the host's routine for a call that returns to this address. If there is none, it ends the
 * process with a message, as the loader would have. */
kt_host kt_find_host(kt_entry *entry, const void *caller);

/* Gives the entry one host for all callers. Returns false for want of memory. */
bool kt_assign_host(kt_entry *entry, kt_host host);

#endif
