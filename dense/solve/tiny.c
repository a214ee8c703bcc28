/* The textbook's loops, on the stack. All types are computed as double complex numbers. */
#include "dense/solve/tiny.h"

#include <math.h>

#include "core/singularity.h"
#include "system/values.h"

enum { MOST_ORDER = 8 };

/* With a matrix's largest entry within these, and no pivot below this share of it, no step can
 * overflow, in any type. */
static const double least_size = 0x1p-40, most_size = 0x1p40, least_pivot = 0x1p-20;

/* Nor can a right-hand side lose digits to underflow, unless it has a nonzero entry below this. */
static const double least_entry = 0x1p-500;

/* A determinant needs no scaling if each row and column has an entry of this share of the largest.
 */
static const double even_share = 0x1p-4;

typedef struct tiny_matrix {
    int rows, cols;
    double largest;
    ketla_scalar at[MOST_ORDER][MOST_ORDER];
} tiny_matrix;

/* This is between the modulus and 1.5 times it. */
static double size_of(ketla_scalar x) {
    return fabs(x.re) + fabs(x.im);
}

static double larger(double x, double y) {
    return x > y ? x : y;
}

static ketla_scalar conjugate(ketla_scalar x) {
    return ketla_complex(x.re, -x.im);
}

static ketla_scalar times(ketla_scalar x, ketla_scalar y) {
    return ketla_complex(x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re);
}

static ketla_scalar over(ketla_scalar x, ketla_scalar y) {
    if (y.im != 0) {
        x = times(x, conjugate(y));
        y.re = y.re * y.re + y.im * y.im;
    }
    return ketla_complex(x.re / y.re, x.im / y.re);
}

static void subtract_product(ketla_scalar *sum, ketla_scalar x, ketla_scalar y) {
    ketla_scalar product = times(x, y);
    *sum = ketla_complex(sum->re - product.re, sum->im - product.im);
}

static ketla_scalar read_entry(const ketla_matrix *a, int i, int j) {
    return value_at(a->dtype, a->data, i * a->row_stride + j * a->col_stride);
}

static void write_entry(const ketla_matrix *a, int i, int j, ketla_scalar value) {
    set_value(a->dtype, a->data, i * a->row_stride + j * a->col_stride, value);
}

/* Copies a matrix, or its lower triangle with zeros above. Returns false unless it is tiny, finite
 * and of an ordinary size. */
static bool load(kt_lane *lane, const ketla_matrix *source, bool lower, tiny_matrix *a) {
    if (kt_max(source->rows, source->cols) > MOST_ORDER ||
        kt_device_of(lane)->space != KETLA_HOST) {
        return false;
    }
    a->rows = (int)source->rows;
    a->cols = (int)source->cols;
    double largest = 0, total = 0;
    for (int i = 0; i < a->rows; i++) {
        for (int j = 0; j < a->cols; j++) {
            ketla_scalar x = lower && j > i ? ketla_real(0) : read_entry(source, i, j);
            a->at[i][j] = kt_is_conjugated(*source) ? conjugate(x) : x;
            largest = larger(size_of(x), largest);
            total += size_of(x);
        }
    }
    a->largest = largest;
    return largest >= least_size && total <= most_size;
}

static void store(const tiny_matrix *a, const ketla_matrix *target) {
    for (int i = 0; i < a->rows; i++) {
        for (int j = 0; j < a->cols; j++) {
            write_entry(target, i, j,
                        kt_is_conjugated(*target) ? conjugate(a->at[i][j]) : a->at[i][j]);
        }
    }
}

bool kt_tiny_cholesky(kt_lane *lane, ketla_matrix a, ketla_matrix l) {
    tiny_matrix work;
    if (!load(lane, &a, true, &work)) {
        return false;
    }
    for (int j = 0; j < work.cols; j++) {
        for (int i = j; i < work.rows; i++) {
            for (int k = 0; k < j; k++) {
                subtract_product(&work.at[i][j], work.at[i][k], conjugate(work.at[j][k]));
            }
        }
        if (!(work.at[j][j].re >= least_pivot * work.largest)) {
            return false;
        }
        work.at[j][j] = ketla_real(sqrt(work.at[j][j].re));
        for (int i = j + 1; i < work.rows; i++) {
            work.at[i][j] = over(work.at[i][j], work.at[j][j]);
        }
    }
    store(&work, &l);
    return true;
}

static void swap_rows(tiny_matrix *a, int first, int second) {
    for (int j = 0; j < a->cols; j++) {
        ketla_scalar kept = a->at[first][j];
        a->at[first][j] = a->at[second][j];
        a->at[second][j] = kept;
    }
}

/* Row i loses a multiple of row k, from a column on. */
static void subtract_row(tiny_matrix *a, int i, ketla_scalar factor, int k, int first) {
    for (int j = first; j < a->cols; j++) {
        subtract_product(&a->at[i][j], factor, a->at[k][j]);
    }
}

/* P A = L U with partial pivoting: a becomes L and U, and b becomes L^-1 P b. Returns the
 * determinant of P, or 0 if a pivot is small or U grows as in kt_has_grown(). */
static int eliminate(tiny_matrix *a, tiny_matrix *b) {
    int n = a->rows, sign = 1;
    for (int k = 0; k < n; k++) {
        int pivot = k;
        for (int i = k + 1; i < n; i++) {
            pivot = size_of(a->at[i][k]) > size_of(a->at[pivot][k]) ? i : pivot;
        }
        swap_rows(a, k, pivot);
        swap_rows(b, k, pivot);
        sign = pivot == k ? sign : -sign;
        double largest = 0;
        for (int j = k; j < n; j++) {
            largest = larger(size_of(a->at[k][j]), largest);
        }
        if (size_of(a->at[k][k]) < least_pivot * a->largest || largest > 2 * n * a->largest) {
            return 0;
        }
        for (int i = k + 1; i < n; i++) {
            a->at[i][k] = over(a->at[i][k], a->at[k][k]);
            subtract_row(a, i, a->at[i][k], k, k + 1);
            subtract_row(b, i, a->at[i][k], k, 0);
        }
    }
    return sign;
}

/* Returns about an upper bound on the condition number: substitutes a column of ones through the
 * moduli of L and U, so that nothing cancels (Higham, Accuracy and Stability, section 8.3). */
static double condition_bound(const tiny_matrix *lu) {
    int n = lu->rows;
    double sums[MOST_ORDER], largest = 0;
    for (int i = 0; i < n; i++) {
        sums[i] = 1;
        for (int k = 0; k < i; k++) {
            sums[i] += size_of(lu->at[i][k]) * sums[k];
        }
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int k = i + 1; k < n; k++) {
            sums[i] += size_of(lu->at[i][k]) * sums[k];
        }
        sums[i] /= size_of(lu->at[i][i]);
        largest = larger(sums[i], largest);
    }
    return n * lu->largest * largest;
}

static bool may_underflow(const tiny_matrix *b) {
    bool found = false;
    for (int i = 0; i < b->rows; i++) {
        for (int j = 0; j < b->cols; j++) {
            double size = size_of(b->at[i][j]);
            found = found || (size > 0 && size < least_entry);
        }
    }
    return found;
}

bool kt_tiny_solve(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix x) {
    tiny_matrix lu, y;
    if (!load(lane, &b, false, &y) || may_underflow(&y) || !load(lane, &a, false, &lu) ||
        eliminate(&lu, &y) == 0 || kt_may_be_singular(condition_bound(&lu), kt_epsilon(a.dtype))) {
        return false;
    }
    for (int i = lu.rows - 1; i >= 0; i--) {
        for (int k = i + 1; k < lu.rows; k++) {
            subtract_row(&y, i, lu.at[i][k], k, 0);
        }
        for (int j = 0; j < y.cols; j++) {
            y.at[i][j] = over(y.at[i][j], lu.at[i][i]);
        }
    }
    /* Since x may be b, a cancelled call must not write it. */
    if (kt_progress(lane, "solve", 1.0)) {
        store(&y, &x);
    }
    return true;
}

/* Pivoting would also round the determinant of a lower triangle, which is known exactly. */
static bool suits_plain_lu(const tiny_matrix *a) {
    bool even = true, above = false, below = false;
    for (int i = 0; i < a->rows; i++) {
        double row = 0, column = 0;
        for (int j = 0; j < a->rows; j++) {
            row = larger(size_of(a->at[i][j]), row);
            column = larger(size_of(a->at[j][i]), column);
            above = above || (j > i && !kt_is_zero(a->at[i][j]));
            below = below || (j < i && !kt_is_zero(a->at[i][j]));
        }
        even = even && row >= even_share * a->largest && column >= even_share * a->largest;
    }
    return even && (above || !below);
}

bool kt_tiny_determinant(kt_lane *lane, ketla_matrix a, ketla_scalar *result) {
    tiny_matrix lu, none;
    none.cols = 0;
    int sign = load(lane, &a, false, &lu) && suits_plain_lu(&lu) ? eliminate(&lu, &none) : 0;
    if (sign == 0) {
        return false;
    }
    *result = ketla_real(sign);
    for (int i = 0; i < lu.rows; i++) {
        *result = times(*result, lu.at[i][i]);
    }
    return true;
}
