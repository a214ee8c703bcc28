#include "tools/formats/npy.h"

void npy_write(gzFile file, const array *a) {
    const ketla_matrix *matrix = &a->matrix;
    bool fortran_order = matrix->rows > 1 && matrix->cols > 1 && matrix->row_stride == 1;
    char header[NPY_WRITTEN_BYTES + 1];
    npy_format_header(matrix->dtype, a->dimensions, matrix->rows, matrix->cols, fortran_order,
                      header);
    gzwrite(file, header, NPY_WRITTEN_BYTES);
    gzfwrite(matrix->data, (size_t)ketla_dtype_size(matrix->dtype),
             (size_t)(matrix->rows * matrix->cols), file);
}
