/* The public derivatives of factorisations. A single matrix is a batch of one. */
#include "core/call.h"
#include "dense/common/truncation.h"
#include "derivatives/job.h"

static ketla_status run(kt_lane *lane, kt_derivative_job *job, const ketla_truncation *truncation,
                        const ketla_derivative_options *options, ketla_report *report) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {0};
    if (kt_read_derivative_options(lane, options, &job->options) &&
        kt_read_truncation(lane, truncation, &job->rule) &&
        kt_check_struct(lane, "report", report)) {
        kt_differentiate(lane, job, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}

ketla_status ketla_svd_pullback(ketla_context *context, const ketla_matrix *a,
                                const ketla_truncation *truncation, const ketla_matrix *u,
                                const ketla_matrix *s, const ketla_matrix *vh,
                                const ketla_matrix *u_bar, const ketla_matrix *s_bar,
                                const ketla_matrix *vh_bar, const ketla_matrix *a_bar,
                                const ketla_derivative_options *options, ketla_report *report) {
    kt_derivative_job job = {KT_OF_SVD, .count = 1, a, {u, vh, s}, {u_bar, vh_bar, s_bar}, a_bar};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_svd_pushforward(ketla_context *context, const ketla_matrix *a,
                                   const ketla_truncation *truncation, const ketla_matrix *u,
                                   const ketla_matrix *s, const ketla_matrix *vh,
                                   const ketla_matrix *da, const ketla_matrix *du,
                                   const ketla_matrix *ds, const ketla_matrix *dvh,
                                   const ketla_derivative_options *options, ketla_report *report) {
    kt_derivative_job job = {KT_OF_SVD,  .forward = true, .count = 1, a,
                             {u, vh, s}, {du, dvh, ds},   da};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_eigh_pullback(ketla_context *context, const ketla_matrix *a,
                                 const ketla_truncation *truncation, const ketla_matrix *w,
                                 const ketla_matrix *v, const ketla_matrix *w_bar,
                                 const ketla_matrix *v_bar, const ketla_matrix *a_bar,
                                 const ketla_derivative_options *options, ketla_report *report) {
    kt_derivative_job job = {KT_OF_EIGH, .count = 1, a, {v, NULL, w}, {v_bar, NULL, w_bar}, a_bar};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_eigh_pushforward(ketla_context *context, const ketla_matrix *a,
                                    const ketla_truncation *truncation, const ketla_matrix *w,
                                    const ketla_matrix *v, const ketla_matrix *da,
                                    const ketla_matrix *dw, const ketla_matrix *dv,
                                    const ketla_derivative_options *options, ketla_report *report) {
    kt_derivative_job job = {KT_OF_EIGH,   .forward = true, .count = 1, a,
                             {v, NULL, w}, {dv, NULL, dw},  da};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_ragged_svd_pullback(ketla_context *context, int64_t count, const ketla_matrix *a,
                                       const ketla_truncation *truncation, const ketla_matrix *u,
                                       const ketla_matrix *s, const ketla_matrix *vh,
                                       const ketla_matrix *u_bar, const ketla_matrix *s_bar,
                                       const ketla_matrix *vh_bar, const ketla_matrix *a_bar,
                                       const ketla_derivative_options *options,
                                       ketla_report *report) {
    kt_derivative_job job = {KT_OF_SVD,  .is_batch = true,       .count = count, a,
                             {u, vh, s}, {u_bar, vh_bar, s_bar}, a_bar};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_ragged_svd_pushforward(
    ketla_context *context, int64_t count, const ketla_matrix *a,
    const ketla_truncation *truncation, const ketla_matrix *u, const ketla_matrix *s,
    const ketla_matrix *vh, const ketla_matrix *da, const ketla_matrix *du, const ketla_matrix *ds,
    const ketla_matrix *dvh, const ketla_derivative_options *options, ketla_report *report) {
    kt_derivative_job job = {KT_OF_SVD, .forward = true, .is_batch = true, .count = count,
                             a,         {u, vh, s},      {du, dvh, ds},    da};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_ragged_eigh_pullback(ketla_context *context, int64_t count,
                                        const ketla_matrix *a, const ketla_truncation *truncation,
                                        const ketla_matrix *w, const ketla_matrix *v,
                                        const ketla_matrix *w_bar, const ketla_matrix *v_bar,
                                        const ketla_matrix *a_bar,
                                        const ketla_derivative_options *options,
                                        ketla_report *report) {
    kt_derivative_job job = {KT_OF_EIGH,   .is_batch = true,     .count = count, a,
                             {v, NULL, w}, {v_bar, NULL, w_bar}, a_bar};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status
ketla_ragged_eigh_pushforward(ketla_context *context, int64_t count, const ketla_matrix *a,
                              const ketla_truncation *truncation, const ketla_matrix *w,
                              const ketla_matrix *v, const ketla_matrix *da, const ketla_matrix *dw,
                              const ketla_matrix *dv, const ketla_derivative_options *options,
                              ketla_report *report) {
    kt_derivative_job job = {KT_OF_EIGH, .forward = true, .is_batch = true, .count = count,
                             a,          {v, NULL, w},    {dv, NULL, dw},   da};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_qr_pullback(ketla_context *context, const ketla_matrix *q, const ketla_matrix *r,
                               const ketla_matrix *q_bar, const ketla_matrix *r_bar,
                               const ketla_matrix *a_bar, const ketla_derivative_options *options) {
    kt_derivative_job job = {KT_OF_QR, .count = 1, NULL, {q, r}, {q_bar, r_bar}, a_bar};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_qr_pushforward(ketla_context *context, const ketla_matrix *q,
                                  const ketla_matrix *r, const ketla_matrix *da,
                                  const ketla_matrix *dq, const ketla_matrix *dr,
                                  const ketla_derivative_options *options) {
    kt_derivative_job job = {KT_OF_QR, .forward = true, .count = 1, NULL, {q, r}, {dq, dr}, da};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_lq_pullback(ketla_context *context, const ketla_matrix *l, const ketla_matrix *q,
                               const ketla_matrix *l_bar, const ketla_matrix *q_bar,
                               const ketla_matrix *a_bar, const ketla_derivative_options *options) {
    kt_derivative_job job = {KT_OF_LQ, .count = 1, NULL, {l, q}, {l_bar, q_bar}, a_bar};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_lq_pushforward(ketla_context *context, const ketla_matrix *l,
                                  const ketla_matrix *q, const ketla_matrix *da,
                                  const ketla_matrix *dl, const ketla_matrix *dq,
                                  const ketla_derivative_options *options) {
    kt_derivative_job job = {KT_OF_LQ, .forward = true, .count = 1, NULL, {l, q}, {dl, dq}, da};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_ragged_qr_pullback(ketla_context *context, int64_t count, const ketla_matrix *q,
                                      const ketla_matrix *r, const ketla_matrix *q_bar,
                                      const ketla_matrix *r_bar, const ketla_matrix *a_bar,
                                      const ketla_derivative_options *options) {
    kt_derivative_job job = {KT_OF_QR, .is_batch = true, .count = count, NULL,
                             {q, r},   {q_bar, r_bar},   a_bar};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_ragged_qr_pushforward(ketla_context *context, int64_t count,
                                         const ketla_matrix *q, const ketla_matrix *r,
                                         const ketla_matrix *da, const ketla_matrix *dq,
                                         const ketla_matrix *dr,
                                         const ketla_derivative_options *options) {
    kt_derivative_job job = {KT_OF_QR, .forward = true, .is_batch = true, .count = count,
                             NULL,     {q, r},          {dq, dr},         da};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_ragged_lq_pullback(ketla_context *context, int64_t count, const ketla_matrix *l,
                                      const ketla_matrix *q, const ketla_matrix *l_bar,
                                      const ketla_matrix *q_bar, const ketla_matrix *a_bar,
                                      const ketla_derivative_options *options) {
    kt_derivative_job job = {KT_OF_LQ, .is_batch = true, .count = count, NULL,
                             {l, q},   {l_bar, q_bar},   a_bar};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_ragged_lq_pushforward(ketla_context *context, int64_t count,
                                         const ketla_matrix *l, const ketla_matrix *q,
                                         const ketla_matrix *da, const ketla_matrix *dl,
                                         const ketla_matrix *dq,
                                         const ketla_derivative_options *options) {
    kt_derivative_job job = {KT_OF_LQ, .forward = true, .is_batch = true, .count = count,
                             NULL,     {l, q},          {dl, dq},         da};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}
