/* QR and LQ factorisations. */
#ifndef KETLA_QR_H
#define KETLA_QR_H

#include "ketla/matrix.h"
#include "ketla/report.h"

typedef struct ketla_qr_options {
    int64_t size;
    ketla_algorithm algorithm; /* auto, vendor, householder, cholesky or ragged */
    int32_t reserved;
} ketla_qr_options;
#define KETLA_QR_OPTIONS_INIT                                                                      \
    { sizeof(ketla_qr_options), 0, 0 }

/* a = q r for m x n a. q is m x k and r is k x n; their shapes choose k = min(m, n) (thin) or k = m
 * (full). q has orthonormal columns whatever a's rank. r has a real non-negative diagonal and
 * exact zeros under it. */
KETLA_API ketla_status ketla_qr(ketla_context *context, const ketla_matrix *a,
                                const ketla_matrix *q, const ketla_matrix *r,
                                const ketla_qr_options *options, ketla_report *report);

/* a = l q, the mirror image: l is m x k and q is k x n, with k = min(m, n) or k = n. */
KETLA_API ketla_status ketla_lq(ketla_context *context, const ketla_matrix *a,
                                const ketla_matrix *l, const ketla_matrix *q,
                                const ketla_qr_options *options, ketla_report *report);

#endif
