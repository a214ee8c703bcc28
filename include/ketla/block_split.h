/* Factorisations and functions of a block-sparse tensor, which is one matrix for each charge. A
 * factorisation takes those as one ragged batch. Its options have no weights or minima but those of
 * their `bond`.
 *
 * Splits go by labels, as in ketla/tensor_split.h, and their outputs are new or null. The bond has
 * a sector for each charge that keeps any rank, ascending. Contracting the left factor with the
 * right one, in that order, gives a, for fermions too.
 *
 * A tensor is an operator if its total is zero and its legs pair up, each row leg with a column leg
 * that has the same sectors and the opposite direction. It acts on a tensor by the contraction of
 * its column legs. Orthonormal and Hermitian are meant for ketla_block_tensor_dot(). */
#ifndef KETLA_BLOCK_SPLIT_H
#define KETLA_BLOCK_SPLIT_H

#include "ketla/block_layout.h"
#include "ketla/ragged.h"

/* The field `bond` of the ragged options points to these. */
typedef struct ketla_bond_options {
    int64_t size;
    /* The bond's direction on the left factor; 0 means KETLA_LEG_OUT. If it is KETLA_LEG_IN, a
     * fermionic right factor has its bond twisted. */
    int32_t direction;
    int32_t reserved; /* zero */
    /* The left factor's total, or null for zero. The right factor has the rest of a's. */
    const int64_t *left_total;
    /* Under a truncation, each charge of the bond keeps at least min_sector_rank values, and at
     * least the extents that the leg min_ranks has for that charge, where it has so many. That leg
     * may be null, and its direction is not read. The minima count as in ketla/ragged.h. */
    int64_t min_sector_rank;
    const ketla_leg *min_ranks;
    /* An optional output of the SVD and eigh, from ketla_block_tensor_new(2): the values, as
     * ketla_block_tensor_from_diagonal() sets them, in a's type. Its first leg contracts with the
     * left factor's bond. */
    ketla_block_tensor *diagonal;
    /* Null, or a warm start for the SVD or truncated eigh: an earlier left or right factor, or for
     * eigh a left one. Its labels say which: it has a's on that side, with a's legs, and one more
     * for a bond of any sectors. It has a's type. The ragged options' approximate_steps says how it
     * is used. */
    const ketla_block_tensor *start;
    const int32_t *start_labels;
} ketla_bond_options;
#define KETLA_BOND_OPTIONS_INIT                                                                    \
    { sizeof(ketla_bond_options), 0, 0, NULL, 0, NULL, NULL, NULL, NULL }

KETLA_API ketla_status ketla_block_tensor_qr(ketla_context *context, const ketla_block_tensor *a,
                                             const int32_t *a_labels, ketla_block_tensor *q,
                                             const int32_t *q_labels, ketla_block_tensor *r,
                                             const int32_t *r_labels,
                                             const ketla_ragged_options *options,
                                             ketla_report *report);
KETLA_API ketla_status ketla_block_tensor_lq(ketla_context *context, const ketla_block_tensor *a,
                                             const int32_t *a_labels, ketla_block_tensor *l,
                                             const int32_t *l_labels, ketla_block_tensor *q,
                                             const int32_t *q_labels,
                                             const ketla_ragged_options *options,
                                             ketla_report *report);

/* With one cut across all charges. s has one mode, along the bond: it descends within each sector.
 * A truncation's spectrum has min(m, n) values for each charge's matrix, so it may be shorter than
 * the dense tensor's. */
KETLA_API ketla_status ketla_block_tensor_svd(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, ketla_block_tensor *u, const int32_t *u_labels,
    ketla_tensor *s, ketla_block_tensor *vh, const int32_t *vh_labels,
    const ketla_ragged_options *options, ketla_report *report);

/* a is a Hermitian operator, and a v = v diag(w). v is a left factor with a's row legs, and is not
 * null. Taken in a's order, these pair with the other legs. Within each sector of the bond, w
 * ascends if the truncation is null, and else has the truncation's order. As in ketla_eigh(), only
 * one triangle of each charge's matrix is read, so nothing checks that a is Hermitian. */
KETLA_API ketla_status ketla_block_tensor_eigh(ketla_context *context, const ketla_block_tensor *a,
                                               const int32_t *a_labels,
                                               const ketla_truncation *truncation, ketla_tensor *w,
                                               ketla_block_tensor *v, const int32_t *v_labels,
                                               const ketla_ragged_options *options,
                                               ketla_report *report);

/* n is a left factor whose columns are an orthonormal basis of all that is orthogonal to a's
 * columns, in every charge that its legs can have. With a's column legs in n, the conjugate of n
 * spans what a maps to zero, for fermions once n's outgoing legs are twisted. Singular values up to
 * rtol times the largest of all count as zero. If rtol is negative none does, and a QR does the
 * work, which suits an isometry. */
KETLA_API ketla_status ketla_block_tensor_null_space(ketla_context *context,
                                                     const ketla_block_tensor *a,
                                                     const int32_t *a_labels, double rtol,
                                                     ketla_block_tensor *n, const int32_t *n_labels,
                                                     const ketla_ragged_options *options,
                                                     ketla_report *report);

/* a = u p, where the listed legs are a's columns. u has a's legs and total, and each charge's
 * matrix in it has orthonormal columns, or rows if it is wide. p is a positive semidefinite
 * operator. Its first `count` legs contract with the listed legs of u, and its others are those
 * legs. Either output may be null. */
KETLA_API ketla_status ketla_block_tensor_polar(ketla_context *context, const ketla_block_tensor *a,
                                                int64_t count, const int32_t *legs,
                                                ketla_block_tensor *u, ketla_block_tensor *p,
                                                const ketla_ragged_options *options,
                                                ketla_report *report);

/* b = exp(t a) for an operator, as from ketla_expm(), with a's legs. `order` lists the row legs and
 * then their column legs; null means 0, 1, 2 and so on. b may be the very view a. */
KETLA_API ketla_status ketla_block_tensor_expm(ketla_context *context, ketla_scalar t,
                                               const ketla_block_tensor *a, const int32_t *order,
                                               ketla_block_tensor *b, ketla_report *report);

/* Fills a tensor that is not new with a uniformly random isometry, whose columns are the listed
 * legs. A charge that has more columns than rows is an error. */
KETLA_API ketla_status ketla_block_tensor_random_isometry(ketla_context *context, uint64_t seed,
                                                          int64_t count, const int32_t *legs,
                                                          ketla_block_tensor *a);

#endif
