/* The shared BLAS and LAPACK that the calling module's calls reach. A host program's own take the
 * place of those that the module was linked with. */
#ifndef KETLA_SYSTEM_BLAS_H
#define KETLA_SYSTEM_BLAS_H

#include <stdbool.h>
#include <stddef.h>

/* Tells whether any part of them has integers of 32 or of 64 bits under the usual names. Calling it
 * with those of the other width would give nonsense, or end the process. */
bool kt_blas_has_bits(int bits);

/* Returns the address of a function of that BLAS, or null if it has none of this name. */
void *kt_blas_function(const char *name);

/* Writes the name of the BLAS, as far as it is known, and its file. */
void kt_describe_blas(char *text, size_t size);

#endif
