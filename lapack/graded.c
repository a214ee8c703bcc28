#include "lapack/graded.h"

#include <float.h>
#include <math.h>

/* Rows are measured so many at a time, so that their sizes fit on the stack. */
enum { STRIP_ROWS = 512 };

typedef struct extremes {
    double smallest, largest;
} extremes;

static double larger(double x, double y) {
    return x > y ? x : y;
}

static void include(extremes *sizes, double size) {
    sizes->smallest = size > 0 && size < sizes->smallest ? size : sizes->smallest;
    sizes->largest = larger(size, sizes->largest);
}

/* Returns the larger part of an entry. */
static inline double size_at(const ketla_matrix *a, int64_t row, int64_t col) {
    const float *singles = a->data;
    const double *doubles = a->data;
    int64_t at = row + col * a->col_stride;
    switch (a->dtype) {
    case KETLA_F32:
        return fabsf(singles[at]);
    case KETLA_F64:
        return fabs(doubles[at]);
    case KETLA_C64:
        return larger(fabsf(singles[2 * at]), fabsf(singles[2 * at + 1]));
    default:
        return larger(fabs(doubles[2 * at]), fabs(doubles[2 * at + 1]));
    }
}

static void include_rows(const ketla_matrix *a, int64_t first, int64_t count, extremes *sizes) {
    double rows[STRIP_ROWS] = {0};
    for (int64_t j = 0; j < a->cols; j++) {
        for (int64_t i = 0; i < count; i++) {
            rows[i] = larger(size_at(a, first + i, j), rows[i]);
        }
    }
    for (int64_t i = 0; i < count; i++) {
        include(sizes, rows[i]);
    }
}

bool kt_is_steeply_graded(ketla_matrix a) {
    extremes sizes = {INFINITY, 0};
    for (int64_t i = 0; i < a.rows; i += STRIP_ROWS) {
        include_rows(&a, i, a.rows - i < STRIP_ROWS ? a.rows - i : STRIP_ROWS, &sizes);
    }
    double epsilon = ketla_dtype_real(a.dtype) == KETLA_F32 ? FLT_EPSILON : DBL_EPSILON;
    double small = sqrt(epsilon) * sizes.largest;
    /* A column is passed at its first entry that is not small. */
    for (int64_t j = 0; j < a.cols; j++) {
        double size = 0;
        for (int64_t i = 0; i < a.rows && size < small; i++) {
            size = larger(size_at(&a, i, j), size);
        }
        include(&sizes, size);
    }
    return sizes.smallest < small;
}
