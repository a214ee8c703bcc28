#include <inttypes.h>

#include "tools/formats/cursor.h"
#include "tools/formats/market.h"
#include "tools/formats/number.h"

/* Leaves the line of sizes open. */
static void write_header(gzFile file, const char *layout, ketla_dtype dtype, int64_t rows,
                         int64_t cols) {
    gzprintf(file, "%%%%MatrixMarket matrix %s %s general\n%" PRId64 " %" PRId64, layout,
             ketla_dtype_is_complex(dtype) ? "complex" : "real", rows, cols);
}

/* Ends the line. False once a write has failed. */
static bool write_value(gzFile file, ketla_scalar value, ketla_dtype dtype) {
    gzputs(file, format_real(value.re, dtype).text);
    if (ketla_dtype_is_complex(dtype)) {
        gzprintf(file, " %s", format_real(value.im, dtype).text);
    }
    return gzputc(file, '\n') >= 0;
}

void market_write(gzFile file, const array *a) {
    const ketla_matrix *matrix = &a->matrix;
    write_header(file, "array", matrix->dtype, matrix->rows, matrix->cols);
    bool written = gzputc(file, '\n') >= 0;
    for (int64_t col = 0; written && col < matrix->cols; col++) {
        for (int64_t row = 0; written && row < matrix->rows; row++) {
            written = write_value(file, array_get(a, row, col), matrix->dtype);
        }
    }
}

void market_write_sparse(gzFile file, const ketla_sparse *a) {
    write_header(file, "coordinate", a->dtype, a->rows, a->cols);
    bool written = gzprintf(file, " %" PRId64 "\n", a->count) > 0;
    for (cursor at = {.matrix = a}; written && cursor_next(&at);) {
        gzprintf(file, "%" PRId64 " %" PRId64 " ", at.row + 1, at.col + 1);
        written = write_value(file, at.value, a->dtype);
    }
}
