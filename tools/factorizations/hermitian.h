/* Making a file's matrix Hermitian, for the commands that need one. */
#ifndef KETLA_TOOLS_FACTORIZATIONS_HERMITIAN_H
#define KETLA_TOOLS_FACTORIZATIONS_HERMITIAN_H

#include "tools/formats/stored.h"

/* Replaces a by its Hermitian part. Refuses, naming the worst entry, a matrix that differs from
 * that by more than rounding, and one that is not square. A sparse one loses its repeats. */
bool make_hermitian(const char *command_name, const char *path, stored_matrix *a, failure *why);

#endif
