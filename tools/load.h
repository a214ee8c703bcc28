/* Reading the matrix that a command line names. */
#ifndef KETLA_TOOLS_LOAD_H
#define KETLA_TOOLS_LOAD_H

#include "tools/formats/array.h"
#include "tools/options.h"

/* Reads the first operand in the type that --dtype asks for, and tells the user what it skipped. */
bool load_operand(const options *call, bool finite_only, array *result, failure *why);

#endif
