/* Matrix-free solvers, and the matrix exponential. The solvers keep their vectors in the backend's
 * memory, and as a rule wait on the stream once for each application of the operator.
 *
 * A solver that runs out of steps, or whose result rounding errors would spoil, gives
 * KETLA_ERROR_NO_CONVERGENCE, and still writes its best result and the report. NaN or Inf from the
 * operator gives KETLA_ERROR_NONFINITE. */
#ifndef KETLA_KRYLOV_H
#define KETLA_KRYLOV_H

#include "ketla/report.h"
#include "ketla/sparse.h"

/* Sets y = A x, for contiguous columns of the operator's type in the backend's memory, ordered on
 * the context's stream. x has unit length and must not be written. It may make any call on that
 * context but to trim or destroy it. A status other than KETLA_OK ends the solver with that status
 * and no result: for KETLA_ERROR_NO_CONVERGENCE, the report's rank is then 0. */
typedef ketla_status ketla_apply(void *user, ketla_context *context, const ketla_matrix *x,
                                 const ketla_matrix *y);

/* Lets ketla_expm_multiply() take its cheaper path. The eigensolvers do not need it. */
enum { KETLA_OPERATOR_HERMITIAN = 1 };

/* A square operator: exactly one of apply, dense and sparse is set. All of a matrix is read. */
typedef struct ketla_operator {
    ketla_apply *apply;
    void *user;
    const ketla_matrix *dense;
    const ketla_sparse *sparse;
    int64_t order;     /* of a callback */
    ketla_dtype dtype; /* of a callback */
    uint32_t flags;
    int64_t reserved[2]; /* zero */
} ketla_operator;

KETLA_INLINE ketla_operator ketla_callback_operator(ketla_dtype dtype, int64_t order,
                                                    ketla_apply *apply, void *user) {
    ketla_operator a = {apply, user, NULL, NULL, order, dtype, 0, {0, 0}};
    return a;
}

/* These keep the pointer, so the descriptor must outlive the operator. */
KETLA_INLINE ketla_operator ketla_dense_operator(const ketla_matrix *a) {
    ketla_operator result = ketla_callback_operator(0, 0, NULL, NULL);
    result.dense = a;
    return result;
}

KETLA_INLINE ketla_operator ketla_sparse_operator(const ketla_sparse *a) {
    ketla_operator result = ketla_callback_operator(0, 0, NULL, NULL);
    result.sparse = a;
    return result;
}

KETLA_INLINE ketla_operator ketla_hermitian_operator(ketla_operator a) {
    a.flags |= (uint32_t)KETLA_OPERATOR_HERMITIAN;
    return a;
}

/* With n the operator's order and k the number of pairs. */
typedef struct ketla_krylov_options {
    int64_t size;
    /* Below 1. The default is 32 epsilon, and epsilon is the least that is used. An eigenpair has
     * converged when |A v - w v| is at most this times |w|, as far as rounding allows. From a start
     * that is close to v, this times the largest |A x| seen is enough if it resolves w. */
    double tolerance;
    /* The most applications of the operator: at least k. The default is at least 10000 + 100 n. */
    int64_t max_steps;
    /* The most vectors that are held, beside a few for work: at least k + 2 for Lanczos, k + 4 for
     * Arnoldi and 2 for the exponential, or else n or max_steps. The default is max(24, 2 k + 8),
     * and 30 for the exponential. A hard eigenproblem may enlarge the default to 96 vectors, as
     * far as they fit in 256 MiB. */
    int64_t basis;
    /* For the eigensolvers: a vector, or n x k whose columns are added, of the type of a or v. It
     * may be the very view v. Null or zero means a random vector. */
    const ketla_matrix *start;
    uint64_t seed; /* of the random vectors */
    /* Nonzero to look only at what the start, or x, leads to, such as its sector of a symmetry.
     * No random vector then checks the result, and a repeated eigenvalue may come only once. */
    int32_t trust_start;
    int32_t reserved; /* zero */
    /* Nonzero to apply the operator just so many times, at least k, as a DMRG or TDVP update does.
     * The steps are fewer only if the start's Krylov space is smaller. The result is the best one
     * in that space, and nothing checks it: the call succeeds however far it is from converged,
     * and the report says how far. max_steps and basis must be 0, or no less than this. */
    int64_t fixed_steps;
} ketla_krylov_options;
#define KETLA_KRYLOV_OPTIONS_INIT                                                                  \
    { sizeof(ketla_krylov_options), 0.0, 0, 0, NULL, 0, 0, 0, 0 }

/* The k lowest eigenpairs of a Hermitian operator, by thick-restart Lanczos. w has k entries of the
 * real type and ascends; v is n x k and orthonormal, with the phases of ketla/eigen.h. Either may
 * be null, but not both.
 *
 * The solver ends by searching for pairs that it has missed, so repeated eigenvalues come with
 * their multiplicity, and a start may lie in any sector or near any eigenvector. A max_steps
 * of at most 100, for k = 1, asks only to improve a start that is close to a pair without being an
 * eigenvector. An operator that proves clearly not Hermitian gives KETLA_ERROR_ARGUMENT. */
KETLA_API ketla_status ketla_lanczos(ketla_context *context, const ketla_operator *a,
                                     const ketla_matrix *w, const ketla_matrix *v,
                                     const ketla_krylov_options *options, ketla_report *report);

/* The k eigenpairs of largest modulus of any operator, by restarted Arnoldi. w and v have the
 * complex type, and the order and scaling of ketla_eig(); otherwise as above. A real operator is
 * applied to real vectors only. Where k splits a conjugate pair, the one above the axis is given.
 */
KETLA_API ketla_status ketla_arnoldi(ketla_context *context, const ketla_operator *a,
                                     const ketla_matrix *w, const ketla_matrix *v,
                                     const ketla_krylov_options *options, ketla_report *report);

/* y = exp(t A) x for vectors, in as many substeps as it takes. x may be the very view y. The
 * tolerance bounds an estimate of y's relative error, apart from rounding, and the report's
 * residual is the whole estimate. Unless the evolution is unitary, a random vector checks that
 * errors do not outgrow y. If they would, Taylor series give y; without a max_steps, they may take
 * a million steps more. A y too large for its type is KETLA_ERROR_OVERFLOW. */
KETLA_API ketla_status ketla_expm_multiply(ketla_context *context, ketla_scalar t,
                                           const ketla_operator *a, const ketla_matrix *x,
                                           const ketla_matrix *y,
                                           const ketla_krylov_options *options,
                                           ketla_report *report);

/* result = exp(t a) for a square matrix, which may be the very view result. It refuses NaN and Inf,
 * and gives KETLA_ERROR_OVERFLOW if t a or the result is too large for the type. A result that
 * rounding errors would spoil gives KETLA_ERROR_NO_CONVERGENCE, and is not written. */
KETLA_API ketla_status ketla_expm(ketla_context *context, ketla_scalar t, const ketla_matrix *a,
                                  const ketla_matrix *result, ketla_report *report);

#endif
