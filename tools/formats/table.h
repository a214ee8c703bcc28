/* Plain tables of numbers, one row a line, as numpy.savetxt or a spreadsheet writes them. */
#ifndef KETLA_TOOLS_FORMATS_TABLE_H
#define KETLA_TOOLS_FORMATS_TABLE_H

#include "tools/formats/array.h"
#include "tools/formats/octave.h"

/* Whether a comment starts at this character. */
bool table_is_comment(const char *text);

/* Reads from the source's current line on. */
bool table_read(input *source, octave_header octave, array *result);

void table_write(gzFile file, const array *a, char separator);

#endif
