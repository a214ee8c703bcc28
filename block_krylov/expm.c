/* The exponential of a block-sparse operator, as that of each charge's matrix. */
#include <math.h>
#include <stdio.h>

#include "core/call.h"
#include "krylov/operator.h"
#include "tensor/blocks/results.h"
#include "tensor/blocks/unfolding.h"

typedef struct exponential {
    ketla_scalar t;
    const ketla_matrix *matrix;
    ketla_report report;
} exponential;

static ketla_status exponentiate_matrix(void *subject, ketla_context *context) {
    exponential *job = subject;
    return ketla_expm(context, job->t, job->matrix, job->matrix, &job->report);
}

static void exponentiate(kt_lane *lane, ketla_scalar t, const ketla_block_tensor *a,
                         const int32_t *order, ketla_block_tensor *b, ketla_report *report) {
    kt_block_result result = kt_open_like(lane, "b", b, a, a->values.dtype);
    kt_unfolding unfolding;
    kt_unfold(lane, a, &(kt_unfolding_request){a->modes / 2, order, .as_operator = true},
              &unfolding);
    int64_t squarings = 0;
    for (int64_t i = 0;
         i < unfolding.count && kt_progress(lane, "expm", (double)i / (double)unfolding.count);
         i++) {
        char name[sizeof(kt_charge_text) + 32];
        snprintf(name, sizeof name, "the matrix of charge %s",
                 kt_format_charge(&a->layout->symmetry, unfolding.bond[i].charge.parts).text);
        exponential job = {t, &unfolding.set.matrices[i], KETLA_REPORT_INIT};
        kt_call_back(lane, name, exponentiate_matrix, &job);
        report->rank += job.report.rank;
        report->residual = fmax(report->residual, job.report.residual);
        squarings = kt_max(squarings, job.report.steps);
    }
    if (kt_progress(lane, "expm", 1.0)) {
        report->steps = squarings;
    }
    kt_fold(lane, &unfolding.set, &unfolding.folding, &result.work);
    kt_close_results(lane, &result, 1);
}

ketla_status ketla_block_tensor_expm(ketla_context *context, ketla_scalar t,
                                     const ketla_block_tensor *a, const int32_t *order,
                                     ketla_block_tensor *b, ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {.algorithm = KETLA_ALGORITHM_PADE};
    if (kt_check_struct(lane, "report", report) && kt_check_blocks(lane, "a", a, KT_INPUT) &&
        kt_check_blocks(lane, "b", b, KT_OUTPUT) && kt_check_reused_blocks(lane, "b", b, "a", a) &&
        kt_check_time(lane, t, a->values.dtype)) {
        order = kt_read_order(lane, a->modes, order);
        if (kt_ok(lane) && kt_check_operator(lane, "a", kt_structure_of(a), order)) {
            exponentiate(lane, t, a, order, b, &result);
        }
    }
    return kt_call_end_reporting(lane, &result, report);
}
