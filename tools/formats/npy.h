/* NumPy's .npy format, versions 1 to 3, as numpy.lib.format describes it. */
#ifndef KETLA_TOOLS_FORMATS_NPY_H
#define KETLA_TOOLS_FORMATS_NPY_H

#include "tools/formats/array.h"
#include "tools/formats/input.h"

#define NPY_MAGIC "\x93NUMPY"
#define NPY_NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

typedef struct npy_header {
    char kind;         /* 'f', 'c', 'i', 'u' or 'b' */
    int item_size;     /* in bytes */
    ketla_dtype dtype; /* what the items become */
    bool swapped;      /* the byte order is not this machine's */
    bool fortran_order;
    int dimensions;
    int64_t rows, cols;
} npy_header;

/* Reads from the start of the file up to its first item. */
bool npy_read_header(input *source, npy_header *header);

bool npy_read(input *source, array *result);
void npy_write(gzFile file, const array *a);

#endif
