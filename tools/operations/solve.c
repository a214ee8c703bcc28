#include <inttypes.h>
#include <math.h>

#include "tools/factorizations/agreement.h"
#include "tools/operations/operation.h"

enum { A, B };

static bool check_matrix(const task *job, failure *why) {
    const operand *input = &job->inputs[A];
    const char *path = job->call->operands[A];
    ketla_matrix a = operand_shape(input);
    if (a.rows != a.cols) {
        return FAIL(why, "%s: solve needs a square matrix, not %" PRId64 " x %" PRId64, path,
                    a.rows, a.cols);
    }
    /* This spares the memory for an order that only a header claims. */
    if (operand_entries(input) < a.rows) {
        return FAIL(why,
                    "%s: the matrix is singular: it has fewer entries than its %" PRId64 " rows",
                    path, a.rows);
    }
    if (!operand_is_sparse(input) && job->call->algorithm == KETLA_ALGORITHM_CHOLESKY) {
        return FAIL_CALL(why, "--algorithm cholesky needs a sparse matrix, and %s is dense", path);
    }
    return true;
}

static bool plan(task *job, failure *why) {
    if (!check_matrix(job, why)) {
        return false;
    }
    int64_t order = operand_shape(&job->inputs[A]).rows;
    operand *b = &job->inputs[B];
    /* A vector that was typed on one line. */
    if (b->dense.rows == 1 && b->dense.cols == order) {
        b->dense = ketla_transpose(b->dense);
    }
    job->shape = operand_shape(b);
    if (job->shape.rows != order) {
        return FAIL(why, "%s has %" PRId64 " rows, but %s has %" PRId64, job->call->operands[B],
                    job->shape.rows, job->call->operands[A], order);
    }
    job->dimensions = job->files[B].dense.dimensions == 1 ? 1 : 2;
    job->input_formats[A] = operand_is_sparse(&job->inputs[A]) ? KETLA_CSR : DENSE;
    job->input_formats[B] = job->result_format = DENSE;
    return true;
}

static ketla_status solve_sparse(ketla_context *context, const options *call, const operand *inputs,
                                 answer *found) {
    ketla_sparse_factor_options settings = KETLA_SPARSE_FACTOR_OPTIONS_INIT;
    settings.algorithm = call->algorithm;
    ketla_sparse_factors *factors = NULL;
    ketla_status status =
        ketla_sparse_factor(context, &inputs[A].sparse, &factors, &settings, &found->report);
    if (status == KETLA_OK) {
        status = ketla_sparse_solve(context, factors, &inputs[B].dense, &found->result.dense, NULL,
                                    NULL);
    }
    ketla_sparse_factors_free(context, factors);
    return status;
}

static ketla_status solve_dense(ketla_context *context, const options *call, const operand *inputs,
                                answer *found) {
    ketla_solve_options settings = KETLA_SOLVE_OPTIONS_INIT;
    /* The vendor's dense solver is LU. */
    settings.algorithm =
        call->algorithm == KETLA_ALGORITHM_LU ? KETLA_ALGORITHM_VENDOR : call->algorithm;
    return ketla_solve(context, &inputs[A].dense, &inputs[B].dense, &found->result.dense, &settings,
                       &found->report);
}

static ketla_status run(ketla_context *context, const options *call, const operand *inputs,
                        answer *found) {
    ketla_status status =
        (operand_is_sparse(&inputs[A]) ? solve_sparse : solve_dense)(context, call, inputs, found);
    found->algorithm = ketla_algorithm_name(found->report.algorithm);
    found->factored = true;
    return status;
}

/* |A X - B| / (|A| |X| + |B|), with `difference` as scratch. */
static ketla_status backward_error(ketla_context *context, const operand *inputs, const operand *x,
                                   operand *difference, double *error) {
    double a_norm = 0;
    double x_norm = 0;
    double b_norm = 0;
    ketla_status status = operand_copy(context, &inputs[B], difference);
    if (status == KETLA_OK) {
        status = operand_apply(context, &inputs[A], &x->dense, -1, &difference->dense);
    }
    status = status != KETLA_OK ? status : operand_norm(context, &inputs[A], &a_norm);
    status = status != KETLA_OK ? status : operand_norm(context, x, &x_norm);
    status = status != KETLA_OK ? status : operand_norm(context, &inputs[B], &b_norm);
    status = status != KETLA_OK ? status : operand_norm(context, difference, error);
    *error = *error == 0 ? 0 : (double)(*error / ((long double)a_norm * x_norm + b_norm));
    return status;
}

static bool measure(const task *job, const backend *where, const operand *inputs, answer *found,
                    failure *why) {
    operand difference;
    found->has_residual =
        operand_create(where, "the residual", DENSE, &job->shape, &difference, why) &&
        backend_check(
            where,
            backward_error(where->context, inputs, &found->result, &difference, &found->residual),
            why);
    found->residual_bound = residual_tolerance(job->shape.dtype, job->shape.rows);
    /* Two right solutions differ by the condition number times their residuals. */
    found->entry_bound = INFINITY;
    operand_free(where->context, &difference);
    return found->has_residual;
}

const operation solve_operation = {
    .input_count = 2, .finite_only = true, .plan = plan, .run = run, .measure = measure};
