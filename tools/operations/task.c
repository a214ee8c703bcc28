#include "tools/operations/task.h"

#include <string.h>

#include "tools/formats/formats.h"
#include "tools/load.h"
#include "tools/progress.h"

task task_for(const operation *method, const options *call, bool thorough) {
    bool as_operand = call->operand_count > method->input_count;
    return (task){.method = method,
                  .call = call,
                  .output = as_operand ? call->operands[method->input_count] : call->output,
                  .thorough = thorough,
                  .dimensions = 2};
}

void task_free(task *job) {
    for (int index = 0; index < MOST_INPUTS; index++) {
        stored_free(&job->files[index]);
    }
}

bool task_wants_dense(const task *job) {
    return has_flag(job->call, FLAG_DENSE) || (job->output != NULL && !holds_sparse(job->output));
}

static const char *result_name(const task *job) {
    return job->output != NULL ? job->output : "the result";
}

/* The narrowest type that holds both. */
static ketla_dtype promote(ketla_dtype first, ketla_dtype second) {
    ketla_dtype real = ketla_dtype_real(first) == KETLA_F64 ? KETLA_F64 : ketla_dtype_real(second);
    bool is_complex = ketla_dtype_is_complex(first) || ketla_dtype_is_complex(second);
    return is_complex ? ketla_dtype_complex(real) : real;
}

/* A file that is named twice is read once, so it may be a pipe. */
static int count_files(const task *job) {
    const char *const *paths = job->call->operands;
    return job->method->input_count > 1 && strcmp(paths[0], paths[1]) != 0 ? 2 : 1;
}

static bool read_inputs(task *job, failure *why) {
    const operation *method = job->method;
    const char *const *paths = job->call->operands;
    int count = count_files(job);
    /* NaN and Inf would leave no residual to judge by. */
    bool finite_only = method->finite_only || (job->thorough && method->measure != NULL);
    ketla_dtype dtype = KETLA_F32;
    for (int index = 0; index < count; index++) {
        if (!load_matrix(job->call, index, finite_only, &job->files[index], why)) {
            return false;
        }
        operand loaded = operand_borrow(&job->files[index]);
        dtype = promote(dtype, operand_shape(&loaded).dtype);
    }
    for (int index = 0; index < count; index++) {
        if (!stored_convert(paths[index], dtype, &job->files[index], why)) {
            return false;
        }
    }
    job->inputs[0] = operand_borrow(&job->files[0]);
    job->inputs[1] = operand_borrow(&job->files[count - 1]);
    return true;
}

bool task_load(task *job, failure *why) {
    if (has_flag(job->call, FLAG_SPARSE) && task_wants_dense(job)) {
        return FAIL_CALL(why, "--sparse needs an output that ends in .mtx or .mtx.gz");
    }
    if (!read_inputs(job, why) || !job->method->plan(job, why)) {
        return false;
    }
    bool makes_dense =
        !job->needs_no_backend && (job->result_format == DENSE || task_wants_dense(job));
    const ketla_matrix *shape = &job->shape;
    return !makes_dense ||
           array_check_size(result_name(job), shape->dtype, shape->rows, shape->cols, why);
}

/* Brings an input into the planned format and the backend's memory. */
static bool stage(const task *job, const backend *where, int index, operand *staged, failure *why) {
    const operand *input = &job->inputs[index];
    ketla_sparse_format format = job->input_formats[index];
    bool in_place = format == DENSE && !operand_is_sparse(input) && where->info.space == KETLA_HOST;
    if (format == AS_STORED || in_place) {
        *staged = *input;
        return true;
    }
    ketla_matrix shape = operand_shape(input);
    return operand_create(where, job->call->operands[index], format, &shape, staged, why) &&
           backend_check(where, operand_copy(where->context, input, staged), why);
}

static bool run_timed(const task *job, const backend *where, const operand *inputs, answer *found,
                      failure *why) {
    ketla_context *context = where->context;
    bool done = true;
    for (int round = job->thorough ? 0 : 1; done && round < 2; round++) {
        progress_draw(NULL, round == 0 ? "warming up" : "starting", 0);
        operand_free(context, &found->result);
        done = operand_create(where, result_name(job), job->result_format, &job->shape,
                              &found->result, why) &&
               backend_check(where, ketla_context_wait(context), why);
        double start = seconds_now();
        done = done &&
               backend_check(where, job->method->run(context, job->call, inputs, found), why) &&
               backend_check(where, ketla_context_wait(context), why);
        found->seconds = seconds_now() - start;
    }
    progress_erase();
    /* What follows needs room, and a large problem may have left little. */
    return done && backend_check(where, ketla_context_trim(context), why);
}

/* The library knows its operands as a and b, and the user by their files. */
static void name_inputs(const task *job, failure *why) {
    const failure cause = *why;
    const char *const *paths = job->call->operands;
    bool two = count_files(job) > 1;
    failure_set(why, cause.exit_code, "%s%s%s: %s", paths[0], two ? " and " : "",
                two ? paths[1] : "", cause.message);
}

bool task_run(const task *job, const backend *where, answer *found, failure *why) {
    const operation *method = job->method;
    *found = (answer){.report = KETLA_REPORT_INIT};
    operand staged[MOST_INPUTS] = {0};
    bool done = true;
    for (int index = 0; done && index < method->input_count; index++) {
        done = stage(job, where, index, &staged[index], why);
    }
    done = done && run_timed(job, where, staged, found, why) &&
           (method->measure == NULL || method->measure(job, where, staged, found, why));
    for (int index = 0; index < MOST_INPUTS; index++) {
        operand_free(where->context, &staged[index]);
    }
    if (!done) {
        name_inputs(job, why);
    }
    return done &&
           operand_fetch(where, result_name(job), task_wants_dense(job), &found->result, why);
}
