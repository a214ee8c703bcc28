/* The bytes of NumPy's .npy format, versions 1 to 3, as numpy.lib.format describes it. Nothing here
 * reads or writes a file. */
#ifndef KETLA_INTERCHANGE_NPY_H
#define KETLA_INTERCHANGE_NPY_H

#include <stdbool.h>

#include "ketla/types.h"

#define NPY_MAGIC "\x93NUMPY"

/* The bytes that tell a header's size, and the size of the headers that we write. */
enum { NPY_PREFIX_BYTES = 12, NPY_WRITTEN_BYTES = 128 };

typedef struct npy_header {
    size_t size;       /* the bytes before the first item */
    char kind;         /* 'f', 'c', 'i', 'u' or 'b' */
    int item_size;     /* in bytes */
    ketla_dtype dtype; /* what the items become */
    bool swapped;      /* the byte order is not this machine's */
    bool fortran_order;
    int dimensions;
    int64_t rows, cols;
    char problem[128]; /* why a function gave false */
} npy_header;

/* Starts a header, with its size, from a file's prefix, of which `length` bytes could be read. */
bool npy_measure_header(const void *prefix, size_t length, npy_header *header);

/* Fills in the rest from the header's bytes, of which `length` could be read. They are followed by
 * a null, and are overwritten. */
bool npy_parse_header(char *bytes, size_t length, npy_header *header);

/* For items of so many bytes in all. Gives false if those are not the header's. */
bool npy_check_length(int64_t bytes, npy_header *header);

/* Writes NPY_WRITTEN_BYTES and a null, for items in this machine's byte order. */
void npy_format_header(ketla_dtype dtype, int dimensions, int64_t rows, int64_t cols,
                       bool fortran_order, char *bytes);

/* Puts so many items into this machine's byte order. */
void npy_order_items(const npy_header *header, void *items, int64_t count);

/* Whether ordered items are elements of the header's dtype as they are. */
static inline bool npy_has_elements(const npy_header *header) {
    return header->kind == 'c' || (header->kind == 'f' && header->item_size > 2);
}

/* One of the ordered items. */
ketla_scalar npy_item(const npy_header *header, const void *items, int64_t index);

#endif
