#include "tests/support/spectra.h"

#include <float.h>
#include <math.h>

#include "tests/support/cases.h"

/* Far below the rounding errors of a matrix scaled to 1, yet with a square that is normal. */
static const double NEGLIGIBLE = 1e-100;

static double square_modulus(double complex value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static double sum_of_squares(const double complex *v, int64_t first, int64_t end) {
    long double sum = 0;
    for (int64_t i = first; i < end; i++) {
        sum += square_modulus(v[i]);
    }
    return (double)sum;
}

void host_reflect(host_matrix a, const double complex *v, int64_t first_row, int64_t first_col) {
    double factor = 2 / sum_of_squares(v, first_row, a.rows);
    for (int64_t j = first_col; j < a.cols; j++) {
        double complex projection = 0;
        for (int64_t i = first_row; i < a.rows; i++) {
            projection += conj(v[i]) * AT(a, i, j);
        }
        projection *= factor;
        for (int64_t i = first_row; i < a.rows; i++) {
            AT(a, i, j) -= projection * v[i];
        }
    }
}

/* The same from the right. */
static void reflect_rows(host_matrix a, const double complex *v, int64_t first_row,
                         int64_t first_col) {
    double factor = 2 / sum_of_squares(v, first_col, a.cols);
    double complex *projections = case_allocate(a.rows, sizeof *projections);
    for (int64_t j = first_col; j < a.cols; j++) {
        for (int64_t i = first_row; i < a.rows; i++) {
            projections[i] += AT(a, i, j) * v[j];
        }
    }
    for (int64_t j = first_col; j < a.cols; j++) {
        double complex weight = factor * conj(v[j]);
        for (int64_t i = first_row; i < a.rows; i++) {
            AT(a, i, j) -= projections[i] * weight;
        }
    }
}

/* Turns x[first..end) into the vector of the reflector that maps it onto its first axis, and gives
 * its length. Gives false if no reflection is needed. */
static bool make_reflector(double complex *x, int64_t first, int64_t end, double *length) {
    *length = sqrt(sum_of_squares(x, first, end));
    if (sqrt(sum_of_squares(x, first + 1, end)) < NEGLIGIBLE) {
        return false;
    }
    double head = cabs(x[first]);
    x[first] += (head > NEGLIGIBLE ? x[first] / head : 1) * *length;
    return true;
}

/* Sturm's count of the eigenvalues under x. */
static int64_t count_below(const double *diagonal, const double *beside, int64_t order, double x) {
    int64_t count = 0;
    double pivot = 1;
    for (int64_t i = 0; i < order; i++) {
        pivot = diagonal[i] - x - (i > 0 ? beside[i - 1] * beside[i - 1] / pivot : 0);
        pivot = fabs(pivot) < NEGLIGIBLE ? -NEGLIGIBLE : pivot;
        count += pivot < 0;
    }
    return count;
}

static double bisect(const double *diagonal, const double *beside, int64_t order, int64_t index) {
    double radius = 0;
    for (int64_t i = 0; i < order; i++) {
        radius = fmax(radius, fabs(diagonal[i]) + beside[i] + (i > 0 ? beside[i - 1] : 0));
    }
    double low = -radius;
    double high = radius;
    for (int step = 0; step < DBL_MANT_DIG + 8; step++) {
        double middle = (low + high) / 2;
        *(count_below(diagonal, beside, order, middle) > index ? &high : &low) = middle;
    }
    return (low + high) / 2;
}

host_matrix host_eigenvalues(host_matrix a) {
    int64_t n = a.rows;
    host_matrix values = host_zeros(n, 1);
    begin_case("reference eigenvalues");
    double scale = host_unit_scale(a);
    host_matrix work = host_scaled(scale, a);
    double *diagonal = case_allocate(n, sizeof(double));
    double *beside = case_allocate(n, sizeof(double));
    for (int64_t k = 0; k < n; k++) {
        diagonal[k] = creal(AT(work, k, k));
        double complex *column = &AT(work, 0, k);
        if (make_reflector(column, k + 1, n, &beside[k])) {
            host_reflect(work, column, k + 1, k + 1);
            reflect_rows(work, column, k + 1, k + 1);
        }
    }
    for (int64_t k = 0; k < n; k++) {
        values.data[k] = bisect(diagonal, beside, n, k) / scale;
    }
    end_case();
    return values;
}

/* The singular values of a bidiagonal matrix are the positive eigenvalues of the tridiagonal one
 * with a zero diagonal, and its entries in turn beside that. */
host_matrix host_singular_values(host_matrix a) {
    int64_t n = smaller(a.rows, a.cols);
    host_matrix values = host_zeros(n, 1);
    begin_case("reference singular values");
    double scale = host_unit_scale(a);
    host_matrix work = host_scaled(scale, a.rows < a.cols ? host_adjoint(a) : a);
    double *diagonal = case_allocate(2 * n, sizeof(double));
    double *beside = case_allocate(2 * n, sizeof(double));
    double complex *row = case_allocate(n, sizeof *row);
    for (int64_t k = 0; k < n; k++) {
        if (make_reflector(&AT(work, 0, k), k, work.rows, &beside[2 * k])) {
            host_reflect(work, &AT(work, 0, k), k, k + 1);
        }
        for (int64_t j = k + 1; j < n; j++) {
            row[j] = conj(AT(work, k, j));
        }
        if (make_reflector(row, k + 1, n, &beside[2 * k + 1])) {
            reflect_rows(work, row, k + 1, k + 1);
        }
    }
    for (int64_t k = 0; k < n; k++) {
        values.data[k] = fabs(bisect(diagonal, beside, 2 * n, 2 * n - 1 - k)) / scale;
    }
    end_case();
    return values;
}
