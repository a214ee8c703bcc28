#include "tools/factorizations/trial.h"

#include <math.h>
#include <stdlib.h>

#include "tools/load.h"
#include "tools/progress.h"

/* In the backend's memory. */
typedef struct operands {
    ketla_matrix a;
    ketla_matrix storage[MOST_FACTORS];
    ketla_matrix factors[MOST_FACTORS]; /* the storage, cut to the rank */
} operands;

bool trial_load(const factorization *method, const options *call, array *a, failure *why) {
    return load_array(call, a, why) && (method->prepare == NULL || method->prepare(call, a, why));
}

void outcome_free(outcome *result) {
    free(result->values);
    result->values = NULL;
}

ketla_status clone_matrix(ketla_context *context, const ketla_matrix *source, ketla_matrix *copy) {
    ketla_status status =
        ketla_matrix_alloc(context, source->dtype, source->rows, source->cols, copy);
    return status != KETLA_OK ? status : ketla_copy(context, source, copy);
}

/* A factor's type and extents, without data. */
static ketla_matrix describe_factor(factor_shape shape, const ketla_matrix *a, int64_t rank) {
    if (shape == FACTOR_VALUES) {
        return ketla_vector(ketla_dtype_real(a->dtype), NULL, rank);
    }
    return shape == FACTOR_COLUMNS ? ketla_col_major(a->dtype, NULL, a->rows, rank)
                                   : ketla_col_major(a->dtype, NULL, rank, a->cols);
}

static ketla_status allocate(const trial *plan, const ketla_matrix *a, operands *held) {
    const factorization *method = plan->method;
    ketla_context *context = plan->where->context;
    int64_t capacity = a->rows < a->cols ? a->rows : a->cols;
    capacity = method->capacity != NULL ? method->capacity(plan->call, a) : capacity;
    ketla_status status = clone_matrix(context, a, &held->a);
    for (int index = 0; status == KETLA_OK && index < method->factor_count; index++) {
        ketla_matrix shape = describe_factor(method->factors[index].shape, a, capacity);
        status =
            ketla_matrix_alloc(context, shape.dtype, shape.rows, shape.cols, &held->storage[index]);
    }
    return status != KETLA_OK ? status : ketla_context_wait(context);
}

static ketla_status run_timed(const trial *plan, operands *held, outcome *result) {
    const factorization *method = plan->method;
    ketla_context *context = plan->where->context;
    ketla_status status = KETLA_OK;
    for (int round = plan->thorough ? 0 : 1; status == KETLA_OK && round < 2; round++) {
        progress_draw(NULL, round == 0 ? "warming up" : "starting", 0);
        double start = seconds_now();
        status = method->run(context, plan->call, &held->a, held->storage, &result->report);
        status = status != KETLA_OK ? status : ketla_context_wait(context);
        result->seconds = seconds_now() - start;
    }
    for (int index = 0; status == KETLA_OK && index < method->factor_count; index++) {
        ketla_matrix shape =
            describe_factor(method->factors[index].shape, &held->a, result->report.rank);
        held->factors[index] = ketla_block(held->storage[index], 0, 0, shape.rows, shape.cols);
    }
    /* The residual needs room, and a large problem may have left little. */
    return status != KETLA_OK ? status : ketla_context_trim(context);
}

static ketla_status measure_residual(const trial *plan, const operands *held, outcome *result) {
    const factorization *method = plan->method;
    ketla_context *context = plan->where->context;
    ketla_matrix difference = {0};
    double norm = 0;
    ketla_status status = ketla_norm(context, method->norm, &held->a, &result->norm);
    if (status == KETLA_OK) {
        status = method->subtract(context, &held->a, held->factors, &difference);
    }
    if (status == KETLA_OK) {
        status = ketla_norm(context, method->norm, &difference, &norm);
    }
    ketla_matrix_free(context, &difference);
    result->residual = result->norm > 0 ? norm / result->norm : norm;
    return status;
}

/* The 1-norm of I - Qh Q. */
static ketla_status measure_columns(ketla_context *context, ketla_matrix q, double *defect) {
    ketla_matrix gram = {0};
    ketla_status status = ketla_matrix_alloc(context, q.dtype, q.cols, q.cols, &gram);
    ketla_matrix diagonal = ketla_diagonal(gram);
    ketla_matrix adjoint = ketla_adjoint(q);
    status = status != KETLA_OK ? status : ketla_fill(context, ketla_real(0), &gram);
    status = status != KETLA_OK ? status : ketla_fill(context, ketla_real(1), &diagonal);
    if (status == KETLA_OK) {
        status = ketla_gemm(context, ketla_real(-1), &adjoint, &q, ketla_real(1), &gram);
    }
    status = status != KETLA_OK ? status : ketla_norm(context, KETLA_NORM_ONE, &gram, defect);
    ketla_matrix_free(context, &gram);
    return status;
}

static ketla_status measure_orthogonality(const trial *plan, const operands *held, double *worst) {
    const factorization *method = plan->method;
    ketla_status status = KETLA_OK;
    for (int index = 0; status == KETLA_OK && index < method->factor_count; index++) {
        if (method->factors[index].orthonormal) {
            ketla_matrix q = held->factors[index];
            bool by_rows = method->factors[index].shape == FACTOR_ROWS;
            double defect = 0;
            status = measure_columns(plan->where->context, by_rows ? ketla_adjoint(q) : q, &defect);
            *worst = defect > *worst || isnan(defect) ? defect : *worst;
        }
    }
    return status;
}

static bool fetch(const trial *plan, const ketla_matrix *source, array *target, failure *why) {
    return array_create("the result", source->dtype, source->rows, source->cols, target, why) &&
           backend_check(plan->where, ketla_copy(plan->where->context, source, &target->matrix),
                         why);
}

static bool fetch_values(const trial *plan, const operands *held, outcome *result, failure *why) {
    ketla_matrix source = plan->method->values(held->factors);
    array values = {0};
    bool done =
        fetch(plan, &source, &values, why) && array_convert("the result", KETLA_F64, &values, why);
    result->values = values.matrix.data;
    return done;
}

bool trial_run(const trial *plan, const array *a, outcome *result, array *factors, failure *why) {
    const factorization *method = plan->method;
    *result = (outcome){.dtype = a->matrix.dtype,
                        .order = a->matrix.rows > a->matrix.cols ? a->matrix.rows : a->matrix.cols,
                        .truncates = method->truncates,
                        .thorough = plan->thorough,
                        .report = KETLA_REPORT_INIT};
    operands held = {0};
    ketla_status status = allocate(plan, &a->matrix, &held);
    status = status != KETLA_OK ? status : run_timed(plan, &held, result);
    status = status != KETLA_OK ? status : measure_residual(plan, &held, result);
    if (status == KETLA_OK && plan->thorough) {
        status = measure_orthogonality(plan, &held, &result->orthogonality);
    }
    progress_erase();
    bool done = backend_check(plan->where, status, why) && fetch_values(plan, &held, result, why);
    for (int index = 0; index < method->factor_count; index++) {
        if (done && factors != NULL) {
            done = fetch(plan, &held.factors[index], &factors[index], why);
            factors[index].dimensions = method->factors[index].shape == FACTOR_VALUES ? 1 : 2;
        }
        ketla_matrix_free(plan->where->context, &held.storage[index]);
    }
    ketla_matrix_free(plan->where->context, &held.a);
    return done;
}
