/* The derivatives of ketla/derivatives.h for the calls of ketla/block_split.h, whose arguments they
 * repeat. The rules of that header hold for each charge's matrix. A message counts those from 0 as
 * blocks, in the order of the bond.
 *
 * A tangent or cotangent has the legs and the total of what it belongs to, and the loss changes by
 * the real part of ketla_block_tensor_dot(x_bar, dx), for fermions too. An output may be new.
 * Values and their changes are real vectors along the bond, as from ketla_tensor_values(). */
#ifndef KETLA_BLOCK_DERIVATIVES_H
#define KETLA_BLOCK_DERIVATIVES_H

#include "ketla/block_layout.h"
#include "ketla/derivatives.h"

/* The left factor shows which direction and total the bond's options gave. */
KETLA_API ketla_status ketla_block_tensor_svd_pullback(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, const ketla_block_tensor *u, const int32_t *u_labels,
    const ketla_matrix *s, const ketla_block_tensor *vh, const int32_t *vh_labels,
    const ketla_block_tensor *u_bar, const ketla_matrix *s_bar, const ketla_block_tensor *vh_bar,
    ketla_block_tensor *a_bar, const ketla_derivative_options *options, ketla_report *report);
KETLA_API ketla_status ketla_block_tensor_svd_pushforward(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, const ketla_block_tensor *u, const int32_t *u_labels,
    const ketla_matrix *s, const ketla_block_tensor *vh, const int32_t *vh_labels,
    const ketla_block_tensor *da, ketla_block_tensor *du, const ketla_matrix *ds,
    ketla_block_tensor *dvh, const ketla_derivative_options *options, ketla_report *report);

KETLA_API ketla_status ketla_block_tensor_eigh_pullback(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, const ketla_matrix *w, const ketla_block_tensor *v,
    const int32_t *v_labels, const ketla_matrix *w_bar, const ketla_block_tensor *v_bar,
    ketla_block_tensor *a_bar, const ketla_derivative_options *options, ketla_report *report);
KETLA_API ketla_status ketla_block_tensor_eigh_pushforward(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, const ketla_matrix *w, const ketla_block_tensor *v,
    const int32_t *v_labels, const ketla_block_tensor *da, const ketla_matrix *dw,
    ketla_block_tensor *dv, const ketla_derivative_options *options, ketla_report *report);

/* These take a for its legs. */
KETLA_API ketla_status ketla_block_tensor_qr_pullback(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_block_tensor *q, const int32_t *q_labels, const ketla_block_tensor *r,
    const int32_t *r_labels, const ketla_block_tensor *q_bar, const ketla_block_tensor *r_bar,
    ketla_block_tensor *a_bar, const ketla_derivative_options *options);
KETLA_API ketla_status ketla_block_tensor_qr_pushforward(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_block_tensor *q, const int32_t *q_labels, const ketla_block_tensor *r,
    const int32_t *r_labels, const ketla_block_tensor *da, ketla_block_tensor *dq,
    ketla_block_tensor *dr, const ketla_derivative_options *options);
KETLA_API ketla_status ketla_block_tensor_lq_pullback(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_block_tensor *l, const int32_t *l_labels, const ketla_block_tensor *q,
    const int32_t *q_labels, const ketla_block_tensor *l_bar, const ketla_block_tensor *q_bar,
    ketla_block_tensor *a_bar, const ketla_derivative_options *options);
KETLA_API ketla_status ketla_block_tensor_lq_pushforward(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_block_tensor *l, const int32_t *l_labels, const ketla_block_tensor *q,
    const int32_t *q_labels, const ketla_block_tensor *da, ketla_block_tensor *dl,
    ketla_block_tensor *dq, const ketla_derivative_options *options);

KETLA_API ketla_status ketla_block_tensor_polar_pullback(
    ketla_context *context, const ketla_block_tensor *a, int64_t count, const int32_t *legs,
    const ketla_block_tensor *u_bar, const ketla_block_tensor *p_bar, ketla_block_tensor *a_bar,
    const ketla_derivative_options *options);
KETLA_API ketla_status ketla_block_tensor_polar_pushforward(
    ketla_context *context, const ketla_block_tensor *a, int64_t count, const int32_t *legs,
    const ketla_block_tensor *da, ketla_block_tensor *du, ketla_block_tensor *dp,
    const ketla_derivative_options *options);

KETLA_API ketla_status ketla_block_tensor_expm_pullback(ketla_context *context, ketla_scalar t,
                                                        const ketla_block_tensor *a,
                                                        const int32_t *order,
                                                        const ketla_block_tensor *y_bar,
                                                        ketla_block_tensor *a_bar);
KETLA_API ketla_status ketla_block_tensor_expm_pushforward(ketla_context *context, ketla_scalar t,
                                                           const ketla_block_tensor *a,
                                                           const int32_t *order,
                                                           const ketla_block_tensor *da,
                                                           ketla_block_tensor *dy);

#endif
