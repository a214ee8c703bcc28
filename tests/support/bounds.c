#include "tests/support/bounds.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "tests/support/cases.h"

bool is_single(ketla_dtype dtype) {
    return ketla_dtype_real(dtype) == KETLA_F32;
}

double epsilon_of(ketla_dtype dtype) {
    return is_single(dtype) ? (double)FLT_EPSILON : DBL_EPSILON;
}

double residual_bound(ketla_dtype dtype, int64_t order) {
    return fmin(30 * (double)order * epsilon_of(dtype), 1e-2);
}

double value_bound(ketla_dtype dtype, int64_t order) {
    return 30 * sqrt((double)order) * epsilon_of(dtype);
}

double weight_bound(ketla_dtype dtype, int64_t order, double weight) {
    return value_bound(dtype, order) * sqrt(weight) + pow(residual_bound(dtype, order), 2);
}

void check_close(const char *what, host_matrix actual, host_matrix expected, double tolerance) {
    if (!CHECK_THAT(actual.rows == expected.rows && actual.cols == expected.cols,
                    "%s has the wrong shape", what)) {
        return;
    }
    for (int64_t i = 0; i < actual.rows * actual.cols; i++) {
        double complex got = actual.data[i];
        double complex wanted = expected.data[i];
        if (got != wanted && !(cabs(got - wanted) <= tolerance)) {
            CHECK_THAT(false,
                       "%s (%" PRId64 ", %" PRId64 ") is %.17g%+.17gi, not %.17g%+.17gi: "
                       "off by %.3g, over the bound %.3g",
                       what, i % actual.rows, i / actual.rows, creal(got), cimag(got),
                       creal(wanted), cimag(wanted), cabs(got - wanted), tolerance);
            return;
        }
    }
}

void check_factors(ketla_dtype dtype, host_matrix a, host_matrix left, host_matrix right) {
    double scale = host_unit_scale(a);
    host_matrix scaled = host_scaled(scale, a);
    host_matrix product = host_product(left, host_scaled(scale, right));
    CHECK_BOUND("the residual", host_norm_one(host_difference(scaled, product)),
                residual_bound(dtype, larger(a.rows, a.cols)) * host_norm_one(scaled));
}

void check_orthonormal(const char *what, ketla_dtype dtype, int64_t order, host_matrix q) {
    host_matrix gram = host_product(host_adjoint(q), q);
    double loss = host_norm_one(host_difference(host_identity(q.cols), gram));
    double bound = residual_bound(dtype, order);
    CHECK_THAT(loss <= bound, "%s is %.3g from orthonormal, over the bound %.3g", what, loss,
               bound);
}

void check_values(ketla_dtype dtype, int64_t order, host_matrix values, host_matrix expected,
                  double norm) {
    check_close("the value", values, expected, value_bound(dtype, order) * norm);
}

static void check_order(host_matrix values, double direction) {
    for (int64_t i = 1; i < values.rows * values.cols; i++) {
        double before = creal(values.data[i - 1]);
        double after = creal(values.data[i]);
        if (!CHECK_THAT(direction * before <= direction * after,
                        "value %" PRId64 " is out of order: %.17g after %.17g", i, after, before)) {
            return;
        }
    }
}

void check_ascending(host_matrix values) {
    check_order(values, 1);
}

void check_descending(host_matrix values) {
    check_order(values, -1);
}

/* Applying a phase rounds the moduli, so an entry that close to the threshold may go either way. */
static bool follows_phase_convention(ketla_dtype dtype, host_matrix column) {
    double threshold = (1 - sqrt(epsilon_of(dtype))) * host_norm_max(column);
    double margin = 8 * epsilon_of(dtype) * threshold;
    for (int64_t i = 0; i < column.rows; i++) {
        double complex entry = column.data[i];
        if (cimag(entry) == 0 && creal(entry) > 0 && creal(entry) >= threshold - margin) {
            return true;
        }
        if (cabs(entry) > threshold + margin) {
            break;
        }
    }
    return false;
}

void check_phases(const char *what, ketla_dtype dtype, host_matrix vectors) {
    for (int64_t j = 0; j < vectors.cols; j++) {
        host_matrix column = {vectors.rows, 1, &AT(vectors, 0, j)};
        if (!CHECK_THAT(follows_phase_convention(dtype, column),
                        "the leading entry of %s's column %" PRId64 " is not real and positive",
                        what, j)) {
            return;
        }
    }
}
