/* The API's numbers, as text. */
#include "ketla/report.h"

#define TEXT(number) #number
#define DOTTED(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)
#define LOOK_UP(names, index) look_up(names, sizeof(names) / sizeof *(names), index)

static const char *look_up(const char *const *names, size_t count, int32_t index) {
    return index >= 0 && (size_t)index < count && names[index] != NULL ? names[index] : "unknown";
}

const char *ketla_version(void) {
    return DOTTED(KETLA_VERSION_MAJOR, KETLA_VERSION_MINOR, KETLA_VERSION_PATCH);
}

const char *ketla_status_name(ketla_status status) {
    static const char *const names[] = {
        [KETLA_OK] = "success",
        [KETLA_ERROR_ARGUMENT] = "bad argument",
        [KETLA_ERROR_NONFINITE] = "non-finite input",
        [KETLA_ERROR_MEMORY] = "out of memory",
        [KETLA_ERROR_UNAVAILABLE] = "unavailable",
        [KETLA_ERROR_SINGULAR] = "singular matrix",
        [KETLA_ERROR_NOT_DEFINITE] = "not positive definite",
        [KETLA_ERROR_NO_CONVERGENCE] = "no convergence",
        [KETLA_ERROR_CAPACITY] = "outputs too small",
        [KETLA_ERROR_OVERFLOW] = "overflow",
        [KETLA_ERROR_CANCELLED] = "cancelled",
        [KETLA_ERROR_BACKEND] = "backend failure",
        [KETLA_ERROR_FILE] = "file error",
        [KETLA_ERROR_NO_DERIVATIVE] = "no derivative",
    };
    return LOOK_UP(names, status);
}

const char *ketla_dtype_name(ketla_dtype dtype) {
    static const char *const names[] = {
        [KETLA_F32] = "f32", [KETLA_F64] = "f64", [KETLA_C64] = "c64", [KETLA_C128] = "c128"};
    return LOOK_UP(names, dtype);
}

const char *ketla_algorithm_name(ketla_algorithm algorithm) {
    static const char *const names[] = {
        [KETLA_ALGORITHM_AUTO] = "auto",
        [KETLA_ALGORITHM_VENDOR] = "vendor",
        [KETLA_ALGORITHM_HOUSEHOLDER] = "householder",
        [KETLA_ALGORITHM_CHOLESKY] = "cholesky",
        [KETLA_ALGORITHM_GRAM] = "gram",
        [KETLA_ALGORITHM_RANDOMIZED] = "randomized",
        [KETLA_ALGORITHM_BIDIAGONAL] = "bidiagonal",
        "lu",
        "gustavson",
        "bisection",
        "divide",
        "two_stage",
        "ragged",
        "one_stage",
        "lanczos",
        "arnoldi",
        "pade",
        "taylor",
        "subspace",
    };
    return LOOK_UP(names, algorithm);
}
