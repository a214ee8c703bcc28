/* Reading the files under $KETLA_CORPUS. What these give lasts until the current case ends. */
#ifndef KETLA_TESTS_CORPUS_H
#define KETLA_TESTS_CORPUS_H

#include <glob.h>
#include <stdio.h>

/* The paths that match a pattern under the corpus; there must be some. */
const glob_t *corpus_files(const char *pattern);

/* These end the test if they fail. */
FILE *open_file(const char *path);
double read_number(FILE *file);

#endif
