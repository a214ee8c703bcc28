/* Files for the command's tests. What these return lasts until the case ends. */
#ifndef KETLA_TESTS_COMMAND_FILES_H
#define KETLA_TESTS_COMMAND_FILES_H

#include "tests/support/cases.h"
#include "tests/support/suite.h"
#include "tools/formats/formats.h"

/* The start of a sparse file, up to its field. */
#define COORDINATE "%%MatrixMarket matrix coordinate "

/* Makes an empty folder the working directory. It is removed when the case ends. */
void enter_new_folder(void);
int count_files(void);

/* Each returns the name. */
const char *put_bytes(const char *name, const void *bytes, size_t size);
const char *put_text(const char *name, const char *text);
const char *put_gzipped(const char *name, const char *text);
const char *put_npy(const char *name, int version, const char *dictionary, const void *items,
                    size_t size);

/* The file's bytes, and a zero after them. */
const char *get_text(const char *name);

/* Ends the test if the file is refused. */
const array *get_array(const char *name);

/* `entries` go row by row, with real and imaginary parts in turn if the type is complex. */
void check_array(const char *name, ketla_dtype dtype, int64_t rows, int64_t cols,
                 const double *entries);

/* Checks that reading for a factorisation fails with a message that contains the text. */
void check_refused(const char *name, const char *message);

#endif
