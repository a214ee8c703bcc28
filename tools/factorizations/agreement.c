#include "tools/factorizations/agreement.h"

#include <float.h>
#include <math.h>

static double epsilon_of(ketla_dtype dtype) {
    return ketla_dtype_real(dtype) == KETLA_F32 ? FLT_EPSILON : DBL_EPSILON;
}

double residual_tolerance(ketla_dtype dtype, int64_t order) {
    return fmin(30 * (double)order * epsilon_of(dtype), 1e-2);
}

static double rounding_tolerance(const outcome *result) {
    return residual_tolerance(result->dtype, result->order);
}

double value_tolerance(ketla_dtype dtype, int64_t order) {
    return 30 * sqrt((double)order) * epsilon_of(dtype);
}

double weight_tolerance(const outcome *result) {
    double rounding = rounding_tolerance(result);
    return value_tolerance(result->dtype, result->order) * sqrt(result->report.discarded_weight) +
           rounding * rounding;
}

const char *outcome_problem(const outcome *result) {
    double optimum = 0;
    if (result->truncates) {
        /* The randomized SVD promises only the error that it reports. */
        optimum = fmax(sqrt(result->report.discarded_weight + weight_tolerance(result)),
                       result->report.residual);
    }
    /* Negated, so that NaN fails. */
    if (!(result->residual <= optimum + rounding_tolerance(result))) {
        return "the residual is beyond its bound";
    }
    if (!(result->orthogonality <= rounding_tolerance(result))) {
        return "the orthogonality is beyond its bound";
    }
    return NULL;
}

double largest_difference(const double *first, const double *second, int64_t count) {
    double largest = 0;
    for (int64_t index = 0; index < count; index++) {
        double difference = fabs(first[index] - second[index]);
        largest = difference > largest || isnan(difference) ? difference : largest;
    }
    return largest;
}

const char *agreement_problem(const agreement *found) {
    if (found->problem == NULL && !(found->difference <= found->bound)) {
        return "the values differ beyond their bound";
    }
    return found->problem;
}
