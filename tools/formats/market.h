/* The Matrix Market exchange format (Boisvert, Pozo and Remington, NIST, 1996). */
#ifndef KETLA_TOOLS_FORMATS_MARKET_H
#define KETLA_TOOLS_FORMATS_MARKET_H

#include "tools/formats/array.h"
#include "tools/formats/input.h"

bool market_is_banner(char *line);

/* The source's current line is the banner. */
bool market_read(input *source, array *result);

/* Writes the array form. */
void market_write(gzFile file, const array *a);

#endif
