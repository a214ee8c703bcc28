/* The part of a backend's table for tridiagonal and band matrices; core/backend.h has the rules for
 * all slots.
 *
 * A tridiagonal matrix t is plain f64 of n x 2: the diagonal, and the off-diagonal with a 0 at its
 * end. It is scaled so that its largest modulus is from 1/2 to 1, or 0. Other columns of numbers
 * are plain f64 too. */
#ifndef KETLA_CORE_EIGEN_TABLE_H
#define KETLA_CORE_EIGEN_TABLE_H

#include "core/view.h"

typedef struct kt_lane kt_lane;

/* Each iterative solver has a second routine, for input on which the first does not converge. */
typedef enum kt_routine { KT_FIRST_ROUTINE, KT_SECOND_ROUTINE } kt_routine;

typedef struct kt_bisection {
    int64_t first;    /* the number of the first eigenvalue that is wanted, from 0 upwards */
    double low, high; /* all of them are well between these, and both are within 4 of 0 */
    double width;     /* that of a bracket whose middle will do; at least DBL_EPSILON */
    bool single;      /* whether counts in single precision would do */
} kt_bisection;

/* Sweep s of the chase clears column s, with one reflector for each `width` rows from s + 1 down.
 * This is the number of reflectors in all sweeps that have at most so many rows. */
#ifdef __CUDACC__
__host__ __device__
#endif
    static inline int64_t
    kt_chase_reflectors(int64_t rows, int64_t width) {
    int64_t whole = rows / width;
    return width * (whole * (whole + 1) / 2) + rows % width * (whole + 1);
}

/* The most workspace of bisect, in bytes for each row, and of tridiagonalize, in columns. */
enum { KT_BISECTION_BYTES = 272, KT_TRIDIAGONALIZE_COLUMNS = 168 };

/* The first five slots have defaults; divide and divide_workspace are replaced together. */
typedef struct kt_eigen_table {
    /* counts[i] = how many eigenvalues are at most shifts[i], which is within 4 of 0. It is exact
     * for a matrix whose entries, less the shift, differ from t's by relative rounding errors. */
    void (*count)(kt_lane *lane, ketla_matrix t, ketla_matrix shifts, ketla_matrix counts);
    /* As many eigenvalues as w has room for, each to the width plus a few epsilon. They ascend but
     * for those errors. Time grows as n times their number. */
    void (*bisect)(kt_lane *lane, ketla_matrix t, kt_bisection request, ketla_matrix w);
    /* Divide and conquer: all eigenvalues, ascending, and in z those eigenvectors from number
     * `first` that it has room for. z is any view of any type, in whose precision the vectors may
     * be found; it may have no columns. Gives whether it converged. */
    bool (*divide)(kt_lane *lane, kt_routine routine, ketla_matrix t, ketla_matrix w, int64_t first,
                   ketla_matrix z);
    int64_t (*divide_workspace)(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors);
    /* A step of inverse iteration on each column j of x, which is the transpose of a plain f64
     * matrix with entries of at most 1: solves with t - shifts[j] by partial pivoting, and scales
     * the finite result to a largest modulus of 1. An entry that may become a pivot is raised to
     * DBL_MIN plus a rounding error of the shift and of what it was before its elimination. */
    void (*solve_shifted)(kt_lane *lane, ketla_matrix t, ketla_matrix shifts, ketla_matrix x);

    /* Optional: the vendor's two-stage reduction, for values alone, of the lower triangle of plain
     * a, which it overwrites. t gets the result at a's scale. */
    void (*tridiagonalize)(kt_lane *lane, ketla_matrix a, ketla_matrix t);

    /* Has a default: LAPACK's hetrd with the lower triangle, for plain a of order 2 or more that is
     * whole and safely scaled. The n - 1 reflectors go under a's subdiagonal, and the rest of a is
     * lost. t is as above, without the closing 0. It takes n + 1 columns and 48 KB of workspace,
     * and may decline, by giving false. */
    bool (*reflect_hermitian)(kt_lane *lane, ketla_matrix a, ketla_matrix tau, ketla_matrix t);

    /* Optional, both or neither; b is kt_tuning's band_width or that of its wide band, and n is at
     * least 3.
     *
     * `band` is plain, 2 b x n without gaps, and has entry (i, j) of a Hermitian matrix's lower
     * triangle at (i - j, j); at first all is zero past row b and outside the matrix. The matrix is
     * safely scaled. Sweeps `first` to end - 1, of n - 2 in all, turn it into Q^H band Q; after the
     * last it is tridiagonal, with an off-diagonal that need not be real. `reflectors` is a plain
     * column of b kt_chase_reflectors(n - 1, b) entries, in which the backend keeps Q, or has no
     * columns.
     */
    void (*chase)(kt_lane *lane, ketla_matrix band, int64_t first, int64_t end,
                  ketla_matrix reflectors);
    /* z = Q z for those sweeps' Q, where z, of n rows, is the transpose of a plain matrix. */
    void (*apply_chase)(kt_lane *lane, int64_t b, ketla_matrix reflectors, int64_t first,
                        int64_t end, ketla_matrix z);
    /* Optional: the factor table's reflect() for a safely scaled panel of band_width columns,
     * though R's diagonal need not be real. It also writes all of V and of T, for Q = I - V T V^H.
     * All are plain. May decline, by giving false; the scratch estimate allows for that from 1024
     * rows. */
    bool (*reflect_panel)(kt_lane *lane, ketla_matrix panel, ketla_matrix tau, ketla_matrix v,
                          ketla_matrix t);
} kt_eigen_table;

#endif
