/* Reading the matrices that a command line names, in the type that --dtype asks for. The user is
 * told what was skipped. */
#ifndef KETLA_TOOLS_LOAD_H
#define KETLA_TOOLS_LOAD_H

#include "tools/formats/stored.h"
#include "tools/options.h"

/* Reads operand number `index` as a dense matrix without NaN or Inf. */
bool load_array(const options *call, int index, array *result, failure *why);

/* Reads operand number `index`, dense or sparse as its file has it. */
bool load_matrix(const options *call, int index, bool finite_only, stored_matrix *result,
                 failure *why);

#endif
