/* Version, statuses, element types, flags and scalars.
 *
 * C and C++ compile a function that is marked KETLA_INLINE from its header. The library also
 * exports it under the same name, for other languages. */
#ifndef KETLA_TYPES_H
#define KETLA_TYPES_H

#include <stddef.h>
#include <stdint.h>

#define KETLA_VERSION_MAJOR 1
#define KETLA_VERSION_MINOR 1
#define KETLA_VERSION_PATCH 0

#ifdef __cplusplus
#define KETLA_API extern "C" __attribute__((visibility("default")))
#else
#define KETLA_API __attribute__((visibility("default")))
#endif

#ifndef KETLA_INLINE
#define KETLA_INLINE static inline
#endif

typedef int32_t ketla_status;
enum {
    KETLA_OK = 0,
    KETLA_ERROR_ARGUMENT = 1,       /* a bad descriptor, shape, type, option or overlap */
    KETLA_ERROR_NONFINITE = 2,      /* NaN or Inf in an input, or from an operator */
    KETLA_ERROR_MEMORY = 3,         /* out of memory, or past the scratch limit */
    KETLA_ERROR_UNAVAILABLE = 4,    /* no such backend or device, or it lacks the operation */
    KETLA_ERROR_SINGULAR = 5,       /* a zero pivot, or b is outside a singular a's range */
    KETLA_ERROR_NOT_DEFINITE = 6,   /* a matrix that must be positive (semi)definite is not */
    KETLA_ERROR_NO_CONVERGENCE = 7, /* all methods failed, or steps or precision ran out */
    KETLA_ERROR_CAPACITY = 8,       /* the outputs are too small; the call says what it needs */
    KETLA_ERROR_OVERFLOW = 9,       /* a result or a size does not fit its type */
    KETLA_ERROR_CANCELLED = 10,     /* the progress callback asked to stop */
    KETLA_ERROR_BACKEND = 11,       /* a vendor library or the device reported a failure */
    KETLA_ERROR_FILE = 12,          /* a file cannot be read or written, or is damaged */
    KETLA_ERROR_NO_DERIVATIVE = 13  /* the derivative that was asked for does not exist there */
};

/* Complex elements are (real, imaginary) pairs, as in C, C++, Fortran and NumPy. */
typedef int32_t ketla_dtype;
enum { KETLA_F32 = 1, KETLA_F64 = 2, KETLA_C64 = 3, KETLA_C128 = 4 };

typedef int32_t ketla_space;
enum { KETLA_HOST = 0, KETLA_DEVICE = 1 };

typedef int32_t ketla_triangle;
enum { KETLA_LOWER = 0, KETLA_UPPER = 1 };

/* The flags of a descriptor. */
enum {
    KETLA_FLAG_CONJUGATE = 1, /* it stands for the complex conjugate of what is stored */
    KETLA_FLAG_ALLOCATED = 2, /* set by the call that allocates; views drop it */
    /* Sparse: the caller vouches that the arrays are valid, sorted and free of repeats; COO is
     * sorted by row, then by column. They are then not checked, and a false claim may crash. */
    KETLA_FLAG_CANONICAL = 4,
    KETLA_FLAG_NEW = 8,         /* a sparse matrix or a tensor that the call is to allocate */
    KETLA_FLAG_TRANSPOSED = 16, /* block-cyclic: it stands for the transpose of what is stored */
    KETLA_FLAG_COL_MAJOR = 32   /* a new tensor whose first mode is to be the fastest */
};

/* A scalar for any element type. With real operands, im must be zero. */
typedef struct ketla_scalar {
    double re, im;
} ketla_scalar;

/* The version of the library that is loaded, as "major.minor.patch". */
KETLA_API const char *ketla_version(void);

/* A short fixed phrase, such as "out of memory"; "unknown" for any other number. */
KETLA_API const char *ketla_status_name(ketla_status status);

/* "f32", "f64", "c64" or "c128"; "unknown" for any other number. */
KETLA_API const char *ketla_dtype_name(ketla_dtype dtype);

/* What every _INIT macro does, for languages that cannot use one: zeroes an options, info, report
 * or truncation struct, and sets its field `size`. The size is that of the caller's own definition,
 * so a binding stays right when the struct grows. Fails for null, or a size too small for that
 * field. */
KETLA_API ketla_status ketla_struct_init(void *sized, int64_t size);

KETLA_INLINE ketla_scalar ketla_complex(double re, double im) {
    ketla_scalar value = {re, im};
    return value;
}

KETLA_INLINE ketla_scalar ketla_real(double re) {
    return ketla_complex(re, 0.0);
}

/* Bytes in one element; 0 for an unknown type. */
KETLA_INLINE int64_t ketla_dtype_size(ketla_dtype dtype) {
    if (dtype == KETLA_F64 || dtype == KETLA_C64) {
        return 8;
    }
    if (dtype == KETLA_F32) {
        return 4;
    }
    return dtype == KETLA_C128 ? 16 : 0;
}

KETLA_INLINE int ketla_dtype_is_complex(ketla_dtype dtype) {
    return dtype == KETLA_C64 || dtype == KETLA_C128;
}

/* The real type of the same precision: that of singular values and Hermitian eigenvalues. */
KETLA_INLINE ketla_dtype ketla_dtype_real(ketla_dtype dtype) {
    return dtype == KETLA_F32 || dtype == KETLA_C64 ? KETLA_F32 : KETLA_F64;
}

/* The complex type of the same precision: that of general eigenvalues. */
KETLA_INLINE ketla_dtype ketla_dtype_complex(ketla_dtype dtype) {
    return dtype == KETLA_F32 || dtype == KETLA_C64 ? KETLA_C64 : KETLA_C128;
}

#endif
