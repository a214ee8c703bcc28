#include "tools/formats/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "interchange/entry.h"
#include "tools/formats/memory.h"

/* The library has these names too, but the formats do not link it. */
static const char *dtype_name(ketla_dtype dtype) {
    if (ketla_dtype_is_complex(dtype)) {
        return dtype == KETLA_C64 ? "c64" : "c128";
    }
    return dtype == KETLA_F32 ? "f32" : "f64";
}

bool array_check_size(const char *name, ketla_dtype dtype, int64_t rows, int64_t cols,
                      failure *why) {
    /* An empty matrix counts as one row or column, since loops still run over its other extent. */
    double bytes = fmax((double)rows, 1) * fmax((double)cols, 1) * (double)ketla_dtype_size(dtype);
    return check_memory(bytes, why, "%s: a dense %" PRId64 " x %" PRId64 " %s matrix", name, rows,
                        cols, dtype_name(dtype));
}

array array_adopt(ketla_matrix matrix) {
    return (array){.matrix = matrix, .dimensions = 2, .stored_dtype = matrix.dtype};
}

bool array_create(const char *name, ketla_dtype dtype, int64_t rows, int64_t cols, array *result,
                  failure *why) {
    if (!array_check_size(name, dtype, rows, cols, why)) {
        return false;
    }
    void *data = calloc((size_t)(rows * cols * ketla_dtype_size(dtype)) + 1, 1);
    if (data == NULL) {
        return FAIL(why, "%s: out of memory for a dense %" PRId64 " x %" PRId64 " matrix", name,
                    rows, cols);
    }
    *result = array_adopt(ketla_col_major(dtype, data, rows, cols));
    return true;
}

void array_free(array *a) {
    free(a->matrix.data);
    *a = (array){0};
}

ketla_scalar array_get(const array *a, int64_t row, int64_t col) {
    int64_t index = row * a->matrix.row_stride + col * a->matrix.col_stride;
    return value_at(a->matrix.dtype, a->matrix.data, index);
}

void array_set(array *a, int64_t row, int64_t col, ketla_scalar value) {
    int64_t index = row * a->matrix.row_stride + col * a->matrix.col_stride;
    set_value(a->matrix.dtype, a->matrix.data, index, value);
}

/* Steps (row, col) through the entries in the order in which they lie in memory. */
static void advance(const ketla_matrix *a, int64_t *row, int64_t *col) {
    if (a->row_stride == 1) {
        if (++*row == a->rows) {
            *row = 0;
            ++*col;
        }
    } else if (++*col == a->cols) {
        *col = 0;
        ++*row;
    }
}

bool check_entry_fits(const char *name, int64_t row, int64_t col, ketla_scalar value,
                      ketla_dtype dtype, failure *why) {
    const char *misfit = misfit_of(value, dtype);
    if (misfit != NULL) {
        return FAIL(why, "%s: the entry in row %" PRId64 ", column %" PRId64 " %s %s", name,
                    row + 1, col + 1, misfit, dtype_name(dtype));
    }
    return true;
}

static bool copy_entries(const char *name, const array *source, array *target, failure *why) {
    const ketla_matrix *a = &source->matrix;
    for (int64_t row = 0, col = 0; row < a->rows && col < a->cols; advance(a, &row, &col)) {
        ketla_scalar value = array_get(source, row, col);
        if (!check_entry_fits(name, row, col, value, target->matrix.dtype, why)) {
            return false;
        }
        array_set(target, row, col, value);
    }
    return true;
}

bool array_convert(const char *name, ketla_dtype dtype, array *a, failure *why) {
    if (a->matrix.dtype == dtype) {
        return true;
    }
    array converted;
    if (!array_create(name, dtype, a->matrix.rows, a->matrix.cols, &converted, why)) {
        return false;
    }
    converted.matrix.row_stride = a->matrix.row_stride;
    converted.matrix.col_stride = a->matrix.col_stride;
    if (!copy_entries(name, a, &converted, why)) {
        array_free(&converted);
        return false;
    }
    free(a->matrix.data);
    a->matrix = converted.matrix;
    return true;
}

bool refuse_non_finite(const char *name, int64_t row, int64_t col, failure *why) {
    return FAIL(why, "%s: the entry in row %" PRId64 ", column %" PRId64 " is NaN or Inf", name,
                row + 1, col + 1);
}

bool array_check_finite(const char *name, const array *a, failure *why) {
    const ketla_matrix *matrix = &a->matrix;
    for (int64_t row = 0, col = 0; row < matrix->rows && col < matrix->cols;
         advance(matrix, &row, &col)) {
        if (!is_finite(array_get(a, row, col))) {
            return refuse_non_finite(name, row, col, why);
        }
    }
    return true;
}
