#include "tools/operations/task.h"

static bool plan(task *job, failure *why) {
    (void)why;
    bool from_sparse = operand_is_sparse(&job->inputs[0]);
    bool to_sparse = has_flag(job->call, FLAG_SPARSE) || (from_sparse && !task_wants_dense(job));
    job->shape = operand_shape(&job->inputs[0]);
    job->input_formats[0] = AS_STORED;
    /* COO takes no memory for its rows, of which there may be any number. */
    job->result_format = to_sparse ? KETLA_COO : DENSE;
    job->needs_no_backend = !from_sparse && !to_sparse;
    return true;
}

static ketla_status run(ketla_context *context, const options *call, const operand *inputs,
                        answer *found) {
    (void)call;
    found->algorithm = !operand_is_sparse(inputs)          ? "from_dense"
                       : operand_is_sparse(&found->result) ? "sort"
                                                           : "to_dense";
    return operand_copy(context, inputs, &found->result);
}

const operation convert_operation = {.input_count = 1, .plan = plan, .run = run};
