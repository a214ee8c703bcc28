/* eigh in two stages (Bischof, Lang and Sun, 2000):
 *
 *   kt_reduce_to_band  A = Q1 B Q1^H for a band matrix B, by matrix products
 *   chase_bulges       B = Q2 P T P^H Q2^H, where the phases P make the tridiagonal T real
 *   kt_bisect          finds the values w of T
 *   kt_divide          finds the wanted vectors Z of T
 *   transform_back     V = Q1 Q2 P Z
 *
 * A backend without the slot chase can leave both reductions to its vendor, for values alone. */
#ifndef KETLA_DENSE_EIGH_TWO_STAGE_H
#define KETLA_DENSE_EIGH_TWO_STAGE_H

#include "dense/tridiagonal/spectrum.h"

typedef struct kt_two_stage {
    ketla_matrix a, tau;        /* the first stage's reflectors */
    int64_t width;              /* of the band */
    ketla_matrix chased;        /* the second stage's reflectors */
    const ketla_scalar *phases; /* on the host: what makes the off-diagonal real; null if it is */
    kt_tridiagonal tridiagonal;
    const double *refined; /* on the host: a graded matrix's values at that scale; else null */
    double progress;       /* the fraction reported so far */
} kt_two_stage;

/* These return whether the backend has this algorithm for so many vectors, and whether it also
 * beats the vendor's routine. */
bool kt_has_two_stage(kt_lane *lane, int64_t vectors);
bool kt_two_stage_wins(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors);

/* These return the scratch that the next two calls take together. */
int64_t kt_two_stage_bytes(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors);
int64_t kt_two_stage_host_bytes(int64_t order);

/* Overwrites a, which is ready and safely scaled, and has both triangles. Up to `vectors` vectors
 * can be found afterwards, as long as a is kept. Returns all eigenvalues, ascending, in host
 * scratch. The small values of a graded matrix are resolved. */
double *kt_two_stage_values(kt_lane *lane, ketla_matrix a, int64_t vectors, bool graded,
                            kt_two_stage *state);

/* Returns the vectors side by side in scratch, as the transpose of a plain matrix. For a graded
 * matrix, wanted.lowest must be 0. */
ketla_matrix kt_two_stage_vectors(kt_lane *lane, const kt_two_stage *state, kt_selection wanted,
                                  ketla_report *report);

/* Replaces such an a by all its eigenvectors, and returns whether that converged. It reports no
 * progress of its own. */
bool kt_diagonalize_by_stages(kt_lane *lane, ketla_matrix a);

#endif
