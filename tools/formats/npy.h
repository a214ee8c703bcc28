/* Whole arrays in .npy files. */
#ifndef KETLA_TOOLS_FORMATS_NPY_H
#define KETLA_TOOLS_FORMATS_NPY_H

#include "interchange/npy.h"
#include "tools/formats/array.h"
#include "tools/formats/input.h"

bool npy_read(input *source, array *result);
void npy_write(gzFile file, const array *a);

#endif
