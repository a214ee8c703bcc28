/* A Krylov decomposition A V = V H + v b, with orthonormal columns in V and v, and a row b
 * (Stewart, "A Krylov-Schur algorithm for large eigenproblems", 2001). */
#ifndef KETLA_KRYLOV_BASIS_H
#define KETLA_KRYLOV_BASIS_H

#include "krylov/operator.h"
#include "krylov/orthogonalize.h"
#include "krylov/small.h"

typedef enum kt_recurrence {
    KT_ARNOLDI,
    KT_LANCZOS,   /* H is real and symmetric */
    KT_THREE_TERM /* the same, but only neighbouring columns are kept orthogonal */
} kt_recurrence;

typedef struct kt_basis {
    const kt_operator *a;
    kt_recurrence recurrence;
    ketla_matrix vectors;   /* V, then v */
    kt_small h;             /* H, then b */
    int64_t size, capacity; /* in columns of V */
    int64_t locked;         /* so many leading columns count as an invariant subspace */
    int64_t steps, max_steps;
    double norm;      /* the largest |A x| so far */
    double asymmetry; /* the largest gap between an entry of H and its mirror image */
    /* Whether entries far below rounding matter, because the operator is huge on them. */
    bool graded;
    uint64_t seed; /* of the next random vector */
} kt_basis;

/* An empty decomposition in scratch, for settled options and a staged operator. */
kt_basis kt_basis_make(kt_lane *lane, const kt_operator *a, kt_recurrence recurrence,
                       const ketla_krylov_options *options);

static inline double kt_basis_epsilon(const kt_basis *basis) {
    return kt_epsilon(basis->vectors.dtype);
}

static inline int64_t kt_steps_left(const kt_basis *basis) {
    return basis->max_steps - basis->steps;
}

static inline ketla_matrix kt_basis_next(const kt_basis *basis) {
    return kt_columns(basis->vectors, basis->size, 1);
}

/* The last entry of b, after a step the only one. 0 means that V spans an invariant subspace, and
 * then v is of no use. */
static inline double kt_basis_coupling(const kt_basis *basis) {
    return creal(KT_AT(basis->h, basis->size, basis->size - 1));
}

/* Starts anew from the vector that has been written to the first column, and gives its length.
 * NaN or Inf in it is refused under that name. */
kt_length kt_basis_start(kt_lane *lane, kt_basis *basis, const char *name);

/* Locks all of V, and goes on from a random v. */
void kt_basis_start_randomly(kt_lane *lane, kt_basis *basis);

/* Locks all of V, and goes on from the vector that has been written to v, or from a random one if
 * V spans that. */
void kt_basis_resume(kt_lane *lane, kt_basis *basis);

/* A step of the power method: v becomes A v, orthogonal to V and normalised. Returns the length
 * that was divided out; if that is 0, v is of no use. `quotient` is null, or gets vh A v. */
double kt_basis_iterate(kt_lane *lane, kt_basis *basis, double *quotient);

/* Moves the decomposition to new scratch of a larger capacity. */
void kt_basis_grow(kt_lane *lane, kt_basis *basis, int64_t capacity);

/* Writes to x the entries of the column v, each times a random number. */
void kt_basis_scramble(kt_lane *lane, kt_basis *basis, ketla_matrix v, ketla_matrix x);

/* One step: applies the operator to v, which joins V. After the last of max_steps, v is of no use.
 */
void kt_basis_extend(kt_lane *lane, kt_basis *basis);

/* target = V times the coefficients. */
void kt_basis_combine(kt_lane *lane, const kt_basis *basis, kt_small coefficients,
                      ketla_matrix target);

/* The same for the columns of V from `first` on, and into those very columns. */
void kt_basis_recombine(kt_lane *lane, const kt_basis *basis, int64_t first, kt_small coefficients);

/* Cuts the columns from `first` on down to the subspace q of their window of H, on which it acts as
 * t. v stays where it was. */
void kt_basis_compress(kt_lane *lane, kt_basis *basis, int64_t first, kt_small q, kt_small t);

#endif
