/* Products and sums that stay accurate in single precision, however many terms they have.
 *
 * BLAS may add an entry's terms one after another, and the error of such a sum grows with its
 * length. So the inner length is cut into runs, and the runs' products are added as a tree (Higham,
 * Accuracy and Stability of Numerical Algorithms, section 4.2). */
#ifndef KETLA_CORE_LONG_SUMS_H
#define KETLA_CORE_LONG_SUMS_H

#include "core/lane.h"

/* A stack is `count` matrices of one form, each of which lies `stride` elements after the last. */
typedef struct kt_stack {
    ketla_matrix first;
    int64_t count, stride;
} kt_stack;

static inline kt_stack kt_stack_of_one(ketla_matrix a) {
    return (kt_stack){a, 1, 0};
}

/* Sets c = (the job's term of that number) + beta c. */
typedef void kt_term_adder(kt_lane *lane, const void *job, int64_t term, ketla_scalar beta,
                           kt_stack c);

/* Sets c = (the sum of `count` terms) + beta c, for plain c and a positive count. A long sum in
 * single precision takes scratch, which is a few times the size of c. */
void kt_add_terms(kt_lane *lane, kt_term_adder *add_term, const void *job, int64_t count,
                  ketla_scalar beta, kt_stack c);

/* Sets c = alpha a b + beta c for each member of three stacks of equal counts, whose strides are
 * not negative. The matrices are as the gemm slot takes them, but may have any inner length. */
void kt_multiply_stacks(kt_lane *lane, ketla_scalar alpha, kt_stack a, kt_stack b,
                        ketla_scalar beta, kt_stack c);

/* Sets c = a b, for such matrices, with all runs side by side. A narrow c has too few tiles to load
 * a device evenly one run at a time. It takes scratch for so many matrices of c's size. */
void kt_multiply_all_runs(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix c);
int64_t kt_all_runs_matrices(ketla_dtype dtype, int64_t inner);

/* Sets the lower triangle of g = alpha a^H a, and may overwrite the other. Both are plain. */
void kt_long_gram(kt_lane *lane, double alpha, ketla_matrix a, ketla_matrix g);

#endif
