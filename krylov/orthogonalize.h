/* Making a vector orthogonal to the columns before it, and of unit length. */
#ifndef KETLA_KRYLOV_ORTHOGONALIZE_H
#define KETLA_KRYLOV_ORTHOGONALIZE_H

#include <complex.h>

#include "core/lane.h"
#include "krylov/length.h"

/* A column on its way into a basis. The fields from `nonfinite` on are results, and start as zero.
 * The lengths are in units of 2^exponent. */
typedef struct kt_newcomer {
    int64_t index;
    int64_t near, far; /* the first column that the first pass takes, and the later ones */
    double complex *projections; /* null, or gets one added for each column before it */
    bool discarded;              /* only its projections and lengths are wanted */
    bool graded;                 /* whether a remainder far below rounding still matters */
    bool nonfinite;
    int exponent;
    double length, remainder; /* before and after; the second is 0 if only rounding is left */
} kt_newcomer;

/* Works on one of the plain columns of `vectors`, and as a rule waits once. */
void kt_admit(kt_lane *lane, ketla_matrix vectors, kt_newcomer *column);

/* Scales a plain column to unit length, unless it is zero, and returns its length. The mantissa is
 * NaN if the column is not finite. */
kt_length kt_normalize(kt_lane *lane, ketla_matrix column);

#endif
