/* Octave's text files. That of one full matrix is a table under comments, but the others would
 * pass for one too: a sparse matrix is saved as triplets, a diagonal one as a column. */
#ifndef KETLA_TOOLS_FORMATS_OCTAVE_H
#define KETLA_TOOLS_FORMATS_OCTAVE_H

#include "tools/formats/input.h"

typedef struct octave_header {
    bool seen, has_variable;
} octave_header;

/* Takes note of the current line, and fails if it shows such a file to be no table. */
bool octave_check_line(input *source, octave_header *header);

#endif
