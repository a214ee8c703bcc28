/* One entry of a host array, and whether a type can hold it. */
#ifndef KETLA_INTERCHANGE_ENTRY_H
#define KETLA_INTERCHANGE_ENTRY_H

#include <math.h>
#include <stdbool.h>

#include "system/values.h"

static inline bool is_finite(ketla_scalar value) {
    return isfinite(value.re) && isfinite(value.im);
}

/* Null, or why the type cannot hold the value, in words that the type's name follows. */
static inline const char *misfit_of(ketla_scalar value, ketla_dtype dtype) {
    if (value.im != 0 && !ketla_dtype_is_complex(dtype)) {
        return "has an imaginary part, so it does not fit";
    }
    bool overflows = ketla_dtype_real(dtype) == KETLA_F32 && is_finite(value) &&
                     !is_finite(ketla_complex((float)value.re, (float)value.im));
    return overflows ? "is too large for" : NULL;
}

#endif
