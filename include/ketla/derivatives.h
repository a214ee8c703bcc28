/* First derivatives of the factorisations. A pushforward takes a tangent da of the input to the
 * tangents of the outputs. A pullback takes the outputs' cotangents to the input's, a_bar. For a
 * real loss, the cotangent x_bar is the matrix for which the loss changes by Re tr(x_bar^H dx).
 *
 * A tangent or cotangent has the shape and type of what it belongs to. A null one is zero if it is
 * an input, and not wanted if it is an output. Pass null, not zeros, for an output that the loss
 * does not use. Factors are thin, and are passed just as the factorisation returned them.
 *
 * Values that are equal to rounding form a multiplet, in which the choice of vectors is a gauge. A
 * pullback is exact there if the loss does not depend on that choice, and uses absorbed factors or
 * the vectors' span. A pushforward gives the tangents that do not turn within the multiplet, which
 * are right for every such loss. Unless assume_invariant vouches for the loss, a pullback refuses
 * cotangents for both a multiplet's values and a factor, and a pushforward refuses the tangent of a
 * zero singular value, or of a multiplet that da splits. Where there is no derivative, or the
 * cotangents do not determine it, the status is KETLA_ERROR_NO_DERIVATIVE. All these calls wait on
 * the stream. */
#ifndef KETLA_DERIVATIVES_H
#define KETLA_DERIVATIVES_H

#include "ketla/matrix.h"
#include "ketla/report.h"
#include "ketla/truncation.h"

typedef struct ketla_derivative_options {
    int64_t size;
    /* How a truncation's discarded part is taken into account: vendor factors it, subspace uses
     * only products with it and falls back on vendor, and auto chooses. */
    ketla_algorithm algorithm;
    ketla_triangle triangle; /* the one that the original call read */
    /* Above 0, each 1 / g for a gap or a singular value g becomes g / (g^2 + b^2), where b is this
     * times the largest value. The result is then approximate, and no multiplet is refused. */
    double broadening;
    /* Values that differ by at most this times the largest are a multiplet. 0 means rounding:
     * (12 + sqrt(n)) epsilon, for the larger extent n. */
    double degeneracy;
    /* How much a loss may depend on the gauge, relative to its cotangents; 0 means sqrt(epsilon).
     */
    double gauge_tolerance;
    /* Nonzero: vectors of zeros at the end of the factors are a truncation's unused capacity. Their
     * cotangents are ignored, and their tangents are zero. */
    int32_t padded;
    /* Nonzero vouches for what the call cannot see. The loss uses a multiplet's values only in a
     * symmetric function of their own, or not at all. It also ignores each vector that is not
     * unique, such as that of a zero value or pivot, if that vector's cotangent vanishes. */
    int32_t assume_invariant;
    /* QR and LQ: nonzero asks for a pullback that is right for each da that keeps a's rank. */
    int32_t constant_rank;
    int32_t unit_diagonal; /* as the triangular solve had it */
} ketla_derivative_options;
#define KETLA_DERIVATIVE_OPTIONS_INIT                                                              \
    { sizeof(ketla_derivative_options), 0, 0, 0.0, 0.0, 0.0, 0, 0, 0, 0 }

/* These are for ketla_svd(), with a null truncation, and for ketla_svd_truncated(). Of the
 * truncation they read absorb and renormalize, and with `padded` also its limits, which tell a kept
 * value of zero from unused capacity. They need s even if it is absorbed. They include the
 * discarded part's term, and the phases that the sign convention gives complex vectors. Factors
 * that are not a's to rounding, such as those of an approximate method, are a bad argument. The
 * report has the rank, the algorithm, and in `steps` how often the discarded part was applied. */
KETLA_API ketla_status ketla_svd_pullback(ketla_context *context, const ketla_matrix *a,
                                          const ketla_truncation *truncation, const ketla_matrix *u,
                                          const ketla_matrix *s, const ketla_matrix *vh,
                                          const ketla_matrix *u_bar, const ketla_matrix *s_bar,
                                          const ketla_matrix *vh_bar, const ketla_matrix *a_bar,
                                          const ketla_derivative_options *options,
                                          ketla_report *report);
KETLA_API ketla_status ketla_svd_pushforward(
    ketla_context *context, const ketla_matrix *a, const ketla_truncation *truncation,
    const ketla_matrix *u, const ketla_matrix *s, const ketla_matrix *vh, const ketla_matrix *da,
    const ketla_matrix *du, const ketla_matrix *ds, const ketla_matrix *dvh,
    const ketla_derivative_options *options, ketla_report *report);

/* The same for ketla_eigh() with any subset, and for ketla_eigh_truncated(), whose `by` is read
 * too. a varies among Hermitian matrices: a_bar is Hermitian, and only da's Hermitian part counts.
 */
KETLA_API ketla_status ketla_eigh_pullback(ketla_context *context, const ketla_matrix *a,
                                           const ketla_truncation *truncation,
                                           const ketla_matrix *w, const ketla_matrix *v,
                                           const ketla_matrix *w_bar, const ketla_matrix *v_bar,
                                           const ketla_matrix *a_bar,
                                           const ketla_derivative_options *options,
                                           ketla_report *report);
KETLA_API ketla_status ketla_eigh_pushforward(
    ketla_context *context, const ketla_matrix *a, const ketla_truncation *truncation,
    const ketla_matrix *w, const ketla_matrix *v, const ketla_matrix *da, const ketla_matrix *dw,
    const ketla_matrix *dv, const ketla_derivative_options *options, ketla_report *report);

/* The same for ragged batches, with arrays of `count` descriptors. With a truncation, the blocks
 * are one problem, as they are for a plan: they share the renormalisation, and the cut may not part
 * equal values of different blocks either. Renormalising with weights is refused. Without a
 * truncation, each block stands alone. */
KETLA_API ketla_status ketla_ragged_svd_pullback(
    ketla_context *context, int64_t count, const ketla_matrix *a,
    const ketla_truncation *truncation, const ketla_matrix *u, const ketla_matrix *s,
    const ketla_matrix *vh, const ketla_matrix *u_bar, const ketla_matrix *s_bar,
    const ketla_matrix *vh_bar, const ketla_matrix *a_bar, const ketla_derivative_options *options,
    ketla_report *report);
KETLA_API ketla_status ketla_ragged_svd_pushforward(
    ketla_context *context, int64_t count, const ketla_matrix *a,
    const ketla_truncation *truncation, const ketla_matrix *u, const ketla_matrix *s,
    const ketla_matrix *vh, const ketla_matrix *da, const ketla_matrix *du, const ketla_matrix *ds,
    const ketla_matrix *dvh, const ketla_derivative_options *options, ketla_report *report);
KETLA_API ketla_status ketla_ragged_eigh_pullback(
    ketla_context *context, int64_t count, const ketla_matrix *a,
    const ketla_truncation *truncation, const ketla_matrix *w, const ketla_matrix *v,
    const ketla_matrix *w_bar, const ketla_matrix *v_bar, const ketla_matrix *a_bar,
    const ketla_derivative_options *options, ketla_report *report);
KETLA_API ketla_status ketla_ragged_eigh_pushforward(
    ketla_context *context, int64_t count, const ketla_matrix *a,
    const ketla_truncation *truncation, const ketla_matrix *w, const ketla_matrix *v,
    const ketla_matrix *da, const ketla_matrix *dw, const ketla_matrix *dv,
    const ketla_derivative_options *options, ketla_report *report);

/* These are for ketla_qr() and ketla_lq(); what follows speaks of QR.
 *
 * If r has a pivot that is zero to rounding, and q is square or the loss does without it, the
 * pullback is exact for a loss that does not depend on the gauge. Otherwise the cotangents do not
 * say how the loss changes as the rank rises. The call then refuses, unless the options have
 * constant_rank, or assume_invariant for a loss that has only the columns of q and the rows of r
 * before that pivot. The
 * pushforward refuses a da that raises the rank of a tall matrix. Its dr is then not triangular, so
 * that dq r + q dr is still da. */
KETLA_API ketla_status ketla_qr_pullback(ketla_context *context, const ketla_matrix *q,
                                         const ketla_matrix *r, const ketla_matrix *q_bar,
                                         const ketla_matrix *r_bar, const ketla_matrix *a_bar,
                                         const ketla_derivative_options *options);
KETLA_API ketla_status ketla_qr_pushforward(ketla_context *context, const ketla_matrix *q,
                                            const ketla_matrix *r, const ketla_matrix *da,
                                            const ketla_matrix *dq, const ketla_matrix *dr,
                                            const ketla_derivative_options *options);
KETLA_API ketla_status ketla_lq_pullback(ketla_context *context, const ketla_matrix *l,
                                         const ketla_matrix *q, const ketla_matrix *l_bar,
                                         const ketla_matrix *q_bar, const ketla_matrix *a_bar,
                                         const ketla_derivative_options *options);
KETLA_API ketla_status ketla_lq_pushforward(ketla_context *context, const ketla_matrix *l,
                                            const ketla_matrix *q, const ketla_matrix *da,
                                            const ketla_matrix *dl, const ketla_matrix *dq,
                                            const ketla_derivative_options *options);

/* The same for each block of a ragged batch. */
KETLA_API ketla_status ketla_ragged_qr_pullback(ketla_context *context, int64_t count,
                                                const ketla_matrix *q, const ketla_matrix *r,
                                                const ketla_matrix *q_bar,
                                                const ketla_matrix *r_bar,
                                                const ketla_matrix *a_bar,
                                                const ketla_derivative_options *options);
KETLA_API ketla_status ketla_ragged_qr_pushforward(ketla_context *context, int64_t count,
                                                   const ketla_matrix *q, const ketla_matrix *r,
                                                   const ketla_matrix *da, const ketla_matrix *dq,
                                                   const ketla_matrix *dr,
                                                   const ketla_derivative_options *options);
KETLA_API ketla_status ketla_ragged_lq_pullback(ketla_context *context, int64_t count,
                                                const ketla_matrix *l, const ketla_matrix *q,
                                                const ketla_matrix *l_bar,
                                                const ketla_matrix *q_bar,
                                                const ketla_matrix *a_bar,
                                                const ketla_derivative_options *options);
KETLA_API ketla_status ketla_ragged_lq_pushforward(ketla_context *context, int64_t count,
                                                   const ketla_matrix *l, const ketla_matrix *q,
                                                   const ketla_matrix *da, const ketla_matrix *dl,
                                                   const ketla_matrix *dq,
                                                   const ketla_derivative_options *options);

/* These are for ketla_polar(), and repeat its SVD. Multiplets do no harm, but a must have full
 * rank. */
KETLA_API ketla_status ketla_polar_pullback(ketla_context *context, const ketla_matrix *a,
                                            const ketla_matrix *u_bar, const ketla_matrix *p_bar,
                                            const ketla_matrix *a_bar,
                                            const ketla_derivative_options *options);
KETLA_API ketla_status ketla_polar_pushforward(ketla_context *context, const ketla_matrix *a,
                                               const ketla_matrix *da, const ketla_matrix *du,
                                               const ketla_matrix *dp,
                                               const ketla_derivative_options *options);

/* These are for ketla_solve(), given its solution x. They factor a again, and fail as it does. */
KETLA_API ketla_status ketla_solve_pullback(ketla_context *context, const ketla_matrix *a,
                                            const ketla_matrix *x, const ketla_matrix *x_bar,
                                            const ketla_matrix *a_bar, const ketla_matrix *b_bar);
KETLA_API ketla_status ketla_solve_pushforward(ketla_context *context, const ketla_matrix *a,
                                               const ketla_matrix *x, const ketla_matrix *da,
                                               const ketla_matrix *db, const ketla_matrix *dx);

/* The same for ketla_solve_triangular(). The entries that it does not read count for nothing in da,
 * and are zero in a_bar. */
KETLA_API ketla_status ketla_solve_triangular_pullback(
    ketla_context *context, const ketla_matrix *a, const ketla_matrix *x, const ketla_matrix *x_bar,
    const ketla_matrix *a_bar, const ketla_matrix *b_bar, const ketla_derivative_options *options);
KETLA_API ketla_status ketla_solve_triangular_pushforward(
    ketla_context *context, const ketla_matrix *a, const ketla_matrix *x, const ketla_matrix *da,
    const ketla_matrix *db, const ketla_matrix *dx, const ketla_derivative_options *options);

/* These are for ketla_cholesky(). As for eigh, a varies among Hermitian matrices. */
KETLA_API ketla_status ketla_cholesky_pullback(ketla_context *context, const ketla_matrix *factor,
                                               const ketla_matrix *factor_bar,
                                               const ketla_matrix *a_bar,
                                               const ketla_derivative_options *options);
KETLA_API ketla_status ketla_cholesky_pushforward(ketla_context *context,
                                                  const ketla_matrix *factor,
                                                  const ketla_matrix *da,
                                                  const ketla_matrix *dfactor,
                                                  const ketla_derivative_options *options);

/* These are for y = exp(t a) from ketla_expm(), with t held fixed. Each costs an exponential of
 * twice the order. */
KETLA_API ketla_status ketla_expm_pullback(ketla_context *context, ketla_scalar t,
                                           const ketla_matrix *a, const ketla_matrix *y_bar,
                                           const ketla_matrix *a_bar);
KETLA_API ketla_status ketla_expm_pushforward(ketla_context *context, ketla_scalar t,
                                              const ketla_matrix *a, const ketla_matrix *da,
                                              const ketla_matrix *dy);

#endif
