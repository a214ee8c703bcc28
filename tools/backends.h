/* Opening the backends that a command runs on. */
#ifndef KETLA_TOOLS_BACKENDS_H
#define KETLA_TOOLS_BACKENDS_H

#include "tools/options.h"

enum { MOST_BACKENDS = 16 };

typedef struct backend {
    char name[64];
    ketla_context *context; /* null if it is unavailable */
    ketla_context_info info;
    char problem[1024];           /* why it is unavailable */
    int32_t grid_rows, grid_cols; /* of ketla-mpi's ranks; else 0 */
} backend;

typedef struct backend_list {
    backend entries[MOST_BACKENDS];
    int count;
} backend_list;

/* A null spec leaves the choice to the library. Close the backend whether or not this succeeds. */
bool backend_open(const char *spec, backend *result, failure *why);
void backend_close(backend *opened);

/* Opens those that --backend lists, which must all work; without it, tries every one there is. */
bool backends_open(const options *call, backend_list *list, failure *why);
void backends_close(backend_list *list);

/* Finds the first that is available. */
bool backends_first(const backend_list *list, const backend **first, failure *why);

/* On the host that is SuiteSparse's, which a build may leave out. */
bool backend_has_vendor_spgemm(const backend *opened);

/* Turns the status of a call on this backend into a failure. */
bool backend_check(const backend *opened, ketla_status status, failure *why);

#endif
