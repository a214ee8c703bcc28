/* Reading and writing one entry of a host array of any type. */
#ifndef KETLA_SYSTEM_VALUES_H
#define KETLA_SYSTEM_VALUES_H

#include "ketla/types.h"

static inline ketla_scalar value_at(ketla_dtype dtype, const void *values, int64_t index) {
    const float *singles = values;
    const double *doubles = values;
    switch (dtype) {
    case KETLA_F32:
        return ketla_real(singles[index]);
    case KETLA_F64:
        return ketla_real(doubles[index]);
    case KETLA_C64:
        return ketla_complex(singles[2 * index], singles[2 * index + 1]);
    default:
        return ketla_complex(doubles[2 * index], doubles[2 * index + 1]);
    }
}

/* A real type takes the real part. */
static inline void set_value(ketla_dtype dtype, void *values, int64_t index, ketla_scalar value) {
    float *singles = values;
    double *doubles = values;
    switch (dtype) {
    case KETLA_F32:
        singles[index] = (float)value.re;
        break;
    case KETLA_F64:
        doubles[index] = value.re;
        break;
    case KETLA_C64:
        singles[2 * index] = (float)value.re;
        singles[2 * index + 1] = (float)value.im;
        break;
    default:
        doubles[2 * index] = value.re;
        doubles[2 * index + 1] = value.im;
    }
}

#endif
