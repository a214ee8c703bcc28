/* Output files that appear whole or not at all. Each is written under a temporary name beside its
 * target, and renamed only when every file of the run is complete. */
#ifndef KETLA_TOOLS_FORMATS_OUTPUT_H
#define KETLA_TOOLS_FORMATS_OUTPUT_H

#include <zlib.h>

#include "tools/failure.h"

/* Refuses a path that could not be written, so that no long computation is wasted. */
bool output_check(const char *path, failure *why);

typedef struct output {
    gzFile file;
    int descriptor;
    const char *path;
    const char *temporary; /* the name that the file has until it is committed */
} output;

/* Starts the temporary file for `path`. A write that fails is reported by output_close(). */
bool output_open(const char *path, bool compressed, output *target, failure *why);
bool output_close(output *target, failure *why);

/* Gives every file that was opened its real name. */
bool output_commit(failure *why);

/* Removes every file that was opened and not committed. */
void output_discard(void);

/* Has the signals that end a program call output_discard() first. */
void output_discard_on_signals(void);

#endif
