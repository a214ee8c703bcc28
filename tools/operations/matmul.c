#include <inttypes.h>
#include <math.h>

#include "tools/factorizations/agreement.h"
#include "tools/operations/operation.h"

enum { A, B };

/* Offsets for more lines than this are not made unless the entries are as many. */
enum { FEW_LINES = 1 << 24 };

/* The compressed format, unless its offsets would dwarf the entries. */
static ketla_sparse_format format_for(const operand *input, ketla_sparse_format compressed) {
    const ketla_sparse *a = &input->sparse;
    if (!operand_is_sparse(input)) {
        return DENSE;
    }
    int64_t lines = compressed == KETLA_CSR ? a->rows : a->cols;
    return lines > FEW_LINES && lines > a->count ? KETLA_COO : compressed;
}

static bool is_vector(const stored_matrix *file) {
    return file->dense.dimensions == 1;
}

/* As in NumPy, a vector on the left is a row, and a vector leaves the result a dimension short. */
static void place_vectors(task *job) {
    operand *a = &job->inputs[A];
    bool same_file = a->dense.data == job->inputs[B].dense.data;
    if (is_vector(&job->files[A]) && a->dense.rows == operand_shape(&job->inputs[B]).rows) {
        a->dense = ketla_transpose(a->dense);
        job->dimensions--;
    }
    job->dimensions -= is_vector(&job->files[same_file ? A : B]);
}

static bool plan(task *job, failure *why) {
    place_vectors(job);
    const options *call = job->call;
    ketla_matrix a = operand_shape(&job->inputs[A]);
    ketla_matrix b = operand_shape(&job->inputs[B]);
    if (a.cols != b.rows) {
        return FAIL(why,
                    "%s is %" PRId64 " x %" PRId64 " and %s is %" PRId64 " x %" PRId64
                    ", but a product needs as many columns in the first as rows in the second",
                    call->operands[A], a.rows, a.cols, call->operands[B], b.rows, b.cols);
    }
    bool sparse = operand_is_sparse(&job->inputs[A]) && operand_is_sparse(&job->inputs[B]);
    if (!sparse && call->algorithm != KETLA_ALGORITHM_AUTO &&
        call->algorithm != KETLA_ALGORITHM_VENDOR) {
        return FAIL_CALL(why, "with a dense operand, --algorithm must be auto or vendor");
    }
    job->shape = ketla_col_major(a.dtype, NULL, a.rows, b.cols);
    job->input_formats[A] = format_for(&job->inputs[A], KETLA_CSR);
    /* After a dense A, B is used transposed, which turns CSC into the faster CSR. */
    job->input_formats[B] = format_for(&job->inputs[B], sparse ? KETLA_CSR : KETLA_CSC);
    job->result_format = sparse ? job->input_formats[A] : DENSE;
    return true;
}

static ketla_status run_spgemm(ketla_context *context, const options *call, const operand *inputs,
                               answer *found) {
    ketla_spgemm_options settings = KETLA_SPGEMM_OPTIONS_INIT;
    settings.algorithm = call->algorithm;
    settings.repeatable = has_flag(call, FLAG_REPEATABLE);
    ketla_status status = ketla_spgemm(context, &inputs[A].sparse, &inputs[B].sparse,
                                       &found->result.sparse, &settings, &found->report);
    found->algorithm = ketla_algorithm_name(found->report.algorithm);
    return status;
}

static ketla_status run_spmm(ketla_context *context, const options *call, const operand *inputs,
                             answer *found) {
    ketla_spmm_options settings = KETLA_SPMM_OPTIONS_INIT;
    settings.repeatable = has_flag(call, FLAG_REPEATABLE);
    bool on_left = operand_is_sparse(&inputs[A]);
    ketla_sparse a = on_left ? inputs[A].sparse : ketla_sparse_transpose(inputs[B].sparse);
    ketla_matrix x = on_left ? inputs[B].dense : ketla_transpose(inputs[A].dense);
    ketla_matrix y = on_left ? found->result.dense : ketla_transpose(found->result.dense);
    found->algorithm = "spmm";
    return ketla_spmm(context, ketla_real(1), &a, &x, ketla_real(0), &y, &settings);
}

static ketla_status run(ketla_context *context, const options *call, const operand *inputs,
                        answer *found) {
    if (operand_is_sparse(&found->result)) {
        return run_spgemm(context, call, inputs, found);
    }
    if (operand_is_sparse(&inputs[A]) || operand_is_sparse(&inputs[B])) {
        return run_spmm(context, call, inputs, found);
    }
    found->algorithm = "gemm";
    return operand_apply(context, &inputs[A], &inputs[B].dense, 0, &found->result.dense);
}

/* Freivalds's check: |C x - A (B x)| / |x| for a random x. `space` has room for the three vectors.
 */
static ketla_status probe(ketla_context *context, const operand *inputs, const operand *c,
                          ketla_matrix space, double *error) {
    ketla_matrix b = operand_shape(&inputs[B]);
    ketla_matrix x = ketla_block(space, 0, 0, b.cols, 1);
    ketla_matrix bx = ketla_block(space, b.cols, 0, b.rows, 1);
    ketla_matrix y = ketla_block(space, b.cols + b.rows, 0, operand_shape(c).rows, 1);
    double length = 0;
    ketla_status status = ketla_random(context, KETLA_RANDOM_UNIFORM, 1, &x);
    status = status != KETLA_OK ? status : operand_apply(context, &inputs[B], &x, 0, &bx);
    status = status != KETLA_OK ? status : operand_apply(context, &inputs[A], &bx, 0, &y);
    status = status != KETLA_OK ? status : operand_apply(context, c, &x, -1, &y);
    status = status != KETLA_OK ? status : ketla_norm(context, KETLA_NORM_FROBENIUS, &x, &length);
    status = status != KETLA_OK ? status : ketla_norm(context, KETLA_NORM_FROBENIUS, &y, error);
    *error = length > 0 ? *error / length : *error;
    return status;
}

static bool measure(const task *job, const backend *where, const operand *inputs, answer *found,
                    failure *why) {
    if (!job->thorough) {
        return true;
    }
    ketla_context *context = where->context;
    ketla_matrix b = operand_shape(&inputs[B]);
    double a_norm = 0;
    double b_norm = 0;
    if (!backend_check(where, operand_norm(context, &inputs[A], &a_norm), why) ||
        !backend_check(where, operand_norm(context, &inputs[B], &b_norm), why)) {
        return false;
    }
    found->entry_bound = residual_tolerance(b.dtype, b.rows) * a_norm * b_norm;
    /* The check has rounding of its own, from sums as long as B is wide. */
    found->residual_bound = residual_tolerance(b.dtype, b.rows > b.cols ? b.rows : b.cols);
    /* Its vectors are dense, so it leaves out matrices that are nearly all empty lines. */
    double length = (double)job->shape.rows + (double)b.rows + (double)b.cols;
    double entries = (double)(operand_entries(&inputs[A]) + operand_entries(&inputs[B]));
    if (length > 3 * fmax(entries, FEW_LINES)) {
        return true;
    }
    ketla_matrix shape = ketla_vector(b.dtype, NULL, (int64_t)length);
    operand space;
    double error = 0;
    found->has_residual =
        operand_create(where, "the residual", DENSE, &shape, &space, why) &&
        backend_check(where, probe(context, inputs, &found->result, space.dense, &error), why);
    found->residual = error == 0 ? 0 : error / a_norm / b_norm;
    operand_free(context, &space);
    return found->has_residual;
}

const operation matmul_operation = {.input_count = 2, .plan = plan, .run = run, .measure = measure};
