/* matmul, solve and convert: one operation on one backend. */
#include "tools/commands/commands.h"
#include "tools/formats/formats.h"
#include "tools/formats/output.h"
#include "tools/operations/task.h"
#include "tools/summary.h"

static bool write_result(const task *job, const operand *result, failure *why) {
    array dense = array_adopt(result->dense);
    dense.dimensions = job->needs_no_backend ? job->files[0].dense.dimensions : job->dimensions;
    return (operand_is_sparse(result) ? write_sparse(job->output, &result->sparse, why)
                                      : write_array(job->output, &dense, why)) &&
           output_commit(why);
}

static void print_text(const task *job, const backend *where, const answer *found) {
    print_size(stdout, &found->result);
    putchar('\n');
    /* Keeps the summary after the result where both streams go to one place. */
    (void)fflush(stdout);
    if (!job->needs_no_backend) {
        print_answer(stderr, where, found);
        if (job->output != NULL) {
            print_field(stderr, "wrote", "%s", job->output);
        }
    }
}

static void print_json(const command *self, const task *job, const backend *where,
                       const answer *found) {
    json writer = {0};
    json_open(&writer, NULL, '{');
    json_string(&writer, "command", self->name);
    json_inputs(&writer, job->call, job->method->input_count);
    if (job->output != NULL) {
        json_string(&writer, "output", job->output);
    }
    json_shape(&writer, &job->shape);
    json_size(&writer, &found->result);
    if (!job->needs_no_backend) {
        json_backend(&writer, where);
        json_answer(&writer, found);
    }
    json_close(&writer, '}');
}

bool run_calculate(const command *self, const options *call, failure *why) {
    task job = task_for(self->operation, call, false);
    backend where = {0};
    answer found = {0};
    bool done = (job.output == NULL || check_writable(job.output, why)) && task_load(&job, why);
    if (job.needs_no_backend) {
        found.result = job.inputs[0];
    } else {
        done =
            done && backend_open(call->backend, &where, why) && task_run(&job, &where, &found, why);
    }
    done = done && (job.output == NULL || write_result(&job, &found.result, why));
    if (done && has_flag(call, FLAG_JSON)) {
        print_json(self, &job, &where, &found);
    } else if (done) {
        print_text(&job, &where, &found);
    }
    operand_free(where.context, &found.result);
    task_free(&job);
    backend_close(&where);
    return done;
}
