/* The Matrix Market exchange format (Boisvert, Pozo and Remington, NIST, 1996). */
#ifndef KETLA_TOOLS_FORMATS_MARKET_H
#define KETLA_TOOLS_FORMATS_MARKET_H

#include "tools/formats/input.h"
#include "tools/formats/triplets.h"

bool market_is_banner(char *line);

/* The source's current line is the banner. The coordinate form goes to *sparse, unless that is
 * null; all else goes to *dense. Free both whether or not this succeeds. */
bool market_read(input *source, array *dense, triplets *sparse);

/* Writes the array form. */
void market_write(gzFile file, const array *a);

/* Writes the coordinate form of a matrix that a cursor can step through. */
void market_write_sparse(gzFile file, const ketla_sparse *a);

#endif
