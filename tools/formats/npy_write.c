#include <inttypes.h>
#include <stdio.h>

#include "tools/formats/npy.h"

/* With the magic, version and length before it, the header ends on NumPy's 64-byte boundary. */
enum { HEADER_BYTES = 118 };

void npy_write(gzFile file, const array *a) {
    const ketla_matrix *matrix = &a->matrix;
    char shape[48] = "";
    if (a->dimensions == 2) {
        (void)snprintf(shape, sizeof shape, "%" PRId64 ", %" PRId64, matrix->rows, matrix->cols);
    } else if (a->dimensions == 1) {
        (void)snprintf(shape, sizeof shape, "%" PRId64 ",", matrix->rows * matrix->cols);
    }
    bool fortran_order = matrix->rows > 1 && matrix->cols > 1 && matrix->row_stride == 1;
    int64_t item_size = ketla_dtype_size(matrix->dtype);
    char dictionary[HEADER_BYTES + 16];
    (void)snprintf(dictionary, sizeof dictionary,
                   "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (%s), }", NPY_NATIVE_ORDER,
                   ketla_dtype_is_complex(matrix->dtype) ? 'c' : 'f', (int)item_size,
                   fortran_order ? "True" : "False", shape);

    const unsigned char version_and_length[] = {1, 0, HEADER_BYTES, 0};
    gzputs(file, NPY_MAGIC);
    gzwrite(file, version_and_length, sizeof version_and_length);
    gzprintf(file, "%-*s\n", HEADER_BYTES - 1, dictionary);
    gzfwrite(matrix->data, (size_t)item_size, (size_t)(matrix->rows * matrix->cols), file);
}
