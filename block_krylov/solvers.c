/* The Krylov solvers on block-sparse tensors. A call has three parts, each a call of its own on the
 * context, so that the solver's progress, report and message reach the caller as they are:
 *
 *   prepare     checks the tensors, and finds or allocates the vectors
 *   the solver  of ketla/krylov.h works on those
 *   finish      hands the vectors to the outputs, and frees what is left
 *
 * The solver writes straight to a lone output, and reads straight from the start, unless that is a
 * conjugate view. */
#include <stdlib.h>

#include "core/call.h"
#include "core/primitives.h"
#include "dense/ragged/checks.h"
#include "ketla/block_krylov.h"
#include "tensor/blocks/copies.h"
#include "tensor/blocks/results.h"
#include "tensor/blocks/widened.h"

typedef struct solver_job {
    ketla_context *context;
    const char *function, *start_name, *output_name;
    const ketla_block_operator *a;
    const ketla_block_tensor *start;
    const ketla_matrix *w;
    ketla_block_tensor *outputs; /* may be null */
    int64_t count;
    bool finds_pairs, complex_outputs;
    /* The rest is found. */
    ketla_operator flat;
    ketla_krylov_options options;
    ketla_block_tensor plain; /* the start, or an allocated copy that is not conjugate */
    ketla_block_tensor *made; /* from malloc(): for each output, a tensor if it is new */
    ketla_matrix vectors;
    bool owns_vectors;
} solver_job;

static ketla_status apply_to_blocks(void *user, ketla_context *context, const ketla_matrix *x,
                                    const ketla_matrix *y) {
    const solver_job *job = user;
    ketla_block_tensor from = ketla_block_tensor_view(job->plain.layout, *x);
    ketla_block_tensor to = ketla_block_tensor_view(job->plain.layout, *y);
    return job->a->apply(job->a->user, context, &from, &to);
}

static bool check_operator(kt_lane *lane, const ketla_block_operator *a) {
    if (!kt_check_pointer(lane, "a", a)) {
        return false;
    }
    if ((a->apply != NULL) == (a->plan != NULL)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "a must have exactly one of apply and plan");
    }
    for (size_t i = 0; i < sizeof a->reserved / sizeof *a->reserved; i++) {
        kt_check_range(lane, "a's reserved", a->reserved[i], 0, 0);
    }
    return kt_check_range(lane, "a's flags", a->flags, 0, KETLA_OPERATOR_HERMITIAN);
}

typedef struct plan_query {
    solver_job *job;
    ketla_block_plan_info info;
} plan_query;

static ketla_status query_plan(void *subject, ketla_context *context) {
    plan_query *query = subject;
    ketla_block_plan *plan = query->job->a->plan;
    ketla_status status = ketla_block_plan_operator(context, plan, &query->job->flat);
    return status != KETLA_OK ? status : ketla_block_plan_describe(context, plan, &query->info);
}

static bool read_operator(kt_lane *lane, solver_job *job) {
    job->flat = ketla_callback_operator(job->start->values.dtype,
                                        ketla_block_layout_entries(job->start->layout),
                                        apply_to_blocks, job);
    if (job->a->plan != NULL) {
        plan_query query = {job, KETLA_BLOCK_PLAN_INFO_INIT};
        kt_call_back(lane, "the plan", query_plan, &query);
        if (kt_ok(lane)) {
            ketla_dtype given = job->start->values.dtype;
            job->flat.dtype = kt_is_widened(query.info.dtype, given) ? given : query.info.dtype;
            kt_check_structure(lane, job->start_name, job->start, query.info.layout->forms,
                               job->flat.dtype, NULL);
        }
    }
    job->flat.flags |= job->a->flags;
    return kt_ok(lane);
}

static ketla_dtype output_type(const solver_job *job) {
    ketla_dtype dtype = job->start->values.dtype;
    return job->complex_outputs ? ketla_dtype_complex(dtype) : dtype;
}

static bool check_outputs(kt_lane *lane, const solver_job *job) {
    int64_t count = job->outputs != NULL ? job->count : 0;
    ketla_matrix *values = kt_host_scratch(lane, count, sizeof *values);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        const ketla_block_tensor *output = &job->outputs[i];
        values[i] = ketla_vector(output_type(job), NULL, 0);
        if (kt_check_blocks(lane, job->output_name, output, KT_OUTPUT) &&
            kt_is_new_blocks(output)) {
            kt_check_range(lane, "the number of its legs", output->modes, job->start->modes,
                           job->start->modes);
        } else if (kt_ok(lane) &&
                   kt_check_structure(lane, job->output_name, output, kt_structure_of(job->start),
                                      output_type(job), NULL)) {
            values[i] = output->values;
            kt_check_reused_blocks(lane, job->output_name, output, job->start_name, job->start);
        }
        kt_blame(lane, "output", i);
    }
    const kt_operand_array arrays[] = {
        {"output", job->output_name, values, count, sizeof *values, true},
        {"output", "w", job->w, 1, 0, true}};
    return kt_ok(lane) && kt_check_arrays(lane, arrays, sizeof arrays / sizeof *arrays) &&
           KT_CHECK_OPERANDS(lane, {"w", job->w, KT_OPTIONAL_OUTPUT},
                             {job->start_name, &job->start->values, KT_INPUT}) &&
           kt_check_vector(lane, "w", job->w,
                           job->complex_outputs ? output_type(job)
                                                : ketla_dtype_real(output_type(job)),
                           job->count);
}

static bool check_call(kt_lane *lane, solver_job *job, const ketla_krylov_options *options) {
    kt_read_struct(lane, "options", options, &job->options, sizeof job->options);
    job->options.size = sizeof job->options;
    if (job->options.start != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "options has a start, but the solver starts at %s",
                job->start_name);
    }
    return check_operator(lane, job->a) &&
           kt_check_blocks(lane, job->start_name, job->start, KT_INPUT) &&
           (!job->finds_pairs || kt_check_range(lane, "k", job->count, 0,
                                                ketla_block_layout_entries(job->start->layout))) &&
           check_outputs(lane, job);
}

static bool is_conjugate(const ketla_block_tensor *a) {
    return (a->flags & KETLA_FLAG_CONJUGATE) != 0;
}

static void find_plain_start(kt_lane *lane, solver_job *job) {
    if (!is_conjugate(job->start)) {
        job->plain = ketla_block_tensor_view(job->start->layout, kt_as_column(job->start->values));
        return;
    }
    ketla_block_tensor copy = ketla_block_tensor_new(job->start->modes);
    job->plain =
        kt_open_like(lane, job->start_name, &copy, job->start, job->start->values.dtype).made;
    ketla_block_tensor staged = kt_stage_block_input(lane, job->start);
    if (kt_ok(lane)) {
        kt_copy_blocks(lane, &staged, 0, &job->plain);
    }
}

static void find_vectors(kt_lane *lane, solver_job *job) {
    if (job->outputs == NULL || !kt_ok(lane)) {
        return;
    }
    job->made = calloc((size_t)job->count + 1, sizeof *job->made);
    if (job->made == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a list of outputs");
        return;
    }
    for (int64_t i = 0; i < job->count; i++) {
        if (kt_is_new_blocks(&job->outputs[i])) {
            job->made[i] =
                kt_allocate_blocks(lane, output_type(job), kt_share_layout(job->plain.layout));
        }
    }
    job->owns_vectors = job->count != 1 || is_conjugate(job->outputs);
    job->vectors =
        job->owns_vectors
            ? kt_allocate(lane, output_type(job), job->flat.order, job->count)
            : kt_as_column(job->made->layout != NULL ? job->made->values : job->outputs->values);
}

static void spread_vectors(kt_lane *lane, const solver_job *job) {
    for (int64_t i = 0; i < job->count && kt_ok(lane); i++) {
        kt_mark mark = kt_scratch_mark(lane);
        ketla_block_tensor *target = job->made[i].layout != NULL ? &job->made[i] : &job->outputs[i];
        ketla_block_tensor column =
            ketla_block_tensor_view(job->plain.layout, kt_columns(job->vectors, i, 1));
        kt_block_result result =
            kt_open_like(lane, job->output_name, target, target, job->vectors.dtype);
        if (kt_ok(lane)) {
            kt_copy_blocks(lane, &column, 0, &result.work);
        }
        kt_close_results(lane, &result, 1);
        kt_scratch_release(lane, mark);
    }
}

/* Hands out the new outputs if they are to be kept, and frees all else. */
static void release(kt_lane *lane, solver_job *job, bool keeps) {
    for (int64_t i = 0; i < job->count && job->made != NULL; i++) {
        if (keeps && job->made[i].layout != NULL) {
            job->outputs[i] = job->made[i];
        } else {
            kt_free_blocks(lane, job->made[i]);
        }
    }
    free(job->made);
    if (job->owns_vectors) {
        kt_deallocate(lane, job->vectors);
    }
    if ((job->plain.flags & KETLA_FLAG_ALLOCATED) != 0) {
        kt_free_blocks(lane, job->plain);
    }
}

static ketla_status prepare(solver_job *job, const ketla_krylov_options *options,
                            const ketla_report *report) {
    kt_lane *lane = kt_call_begin(job->context, job->function);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_struct(lane, "report", report) &&
        (job->finds_pairs || kt_check_pointer(lane, job->output_name, job->outputs)) &&
        check_call(lane, job, options) && read_operator(lane, job)) {
        find_plain_start(lane, job);
        find_vectors(lane, job);
    }
    if (!kt_ok(lane)) {
        release(lane, job, false);
    }
    return kt_call_end(lane);
}

/* A solver that has not converged has still written its vectors if its report has a rank. */
static ketla_status finish(solver_job *job, ketla_status status, ketla_report *ours,
                           ketla_report *report) {
    kt_lane *lane = kt_call_begin(job->context, job->function);
    bool written = status == KETLA_OK || (status == KETLA_ERROR_NO_CONVERGENCE && ours->rank > 0);
    if (written && job->owns_vectors) {
        spread_vectors(lane, job);
    }
    release(lane, job, written && kt_ok(lane));
    if (report != NULL && kt_ok(lane) &&
        (status == KETLA_OK || (status == KETLA_ERROR_NO_CONVERGENCE && ours->steps > 0))) {
        kt_write_struct(ours, sizeof *ours, report);
    }
    ketla_status own = kt_call_end(lane);
    return own != KETLA_OK ? own : status;
}

static ketla_status find_pairs(solver_job *job, const ketla_krylov_options *options,
                               ketla_report *report) {
    job->start_name = "start";
    job->output_name = "v";
    job->finds_pairs = true;
    ketla_status status = prepare(job, options, report);
    if (status != KETLA_OK) {
        return status;
    }
    ketla_report ours = KETLA_REPORT_INIT;
    job->options.start = &job->plain.values;
    status = (job->complex_outputs ? ketla_arnoldi : ketla_lanczos)(
        job->context, &job->flat, job->w, job->outputs != NULL ? &job->vectors : NULL,
        &job->options, &ours);
    return finish(job, status, &ours, report);
}

ketla_status ketla_block_tensor_lanczos(ketla_context *context, const ketla_block_operator *a,
                                        const ketla_block_tensor *start, int64_t k,
                                        const ketla_matrix *w, ketla_block_tensor *v,
                                        const ketla_krylov_options *options, ketla_report *report) {
    solver_job job = {context, __func__, .a = a, start, w, v, .count = k};
    return find_pairs(&job, options, report);
}

ketla_status ketla_block_tensor_arnoldi(ketla_context *context, const ketla_block_operator *a,
                                        const ketla_block_tensor *start, int64_t k,
                                        const ketla_matrix *w, ketla_block_tensor *v,
                                        const ketla_krylov_options *options, ketla_report *report) {
    solver_job job = {context, __func__, .a = a, start, w, v, k, .complex_outputs = true};
    return find_pairs(&job, options, report);
}

ketla_status ketla_block_tensor_expm_multiply(ketla_context *context, ketla_scalar t,
                                              const ketla_block_operator *a,
                                              const ketla_block_tensor *x, ketla_block_tensor *y,
                                              const ketla_krylov_options *options,
                                              ketla_report *report) {
    solver_job job = {context, __func__, "x", "y", a, x, .outputs = y, .count = 1};
    ketla_status status = prepare(&job, options, report);
    if (status != KETLA_OK) {
        return status;
    }
    ketla_report ours = KETLA_REPORT_INIT;
    status = ketla_expm_multiply(context, t, &job.flat, &job.plain.values, &job.vectors,
                                 &job.options, &ours);
    return finish(&job, status, &ours, report);
}
