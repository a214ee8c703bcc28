#include "tools/factorizations/trial.h"

#include <math.h>
#include <stdlib.h>

#include "tools/load.h"
#include "tools/progress.h"

typedef struct operands {
    operand original; /* on the host; the rest is in the backend's memory */
    ketla_matrix shape;
    operand copy; /* may be zeroed */
    operand a;    /* a view of the copy, or else the original */
    bool may_overwrite, is_overwritten;
    factor_room room;
    ketla_matrix storage[MOST_FACTORS];
    ketla_matrix factors[MOST_FACTORS]; /* the storage, cut to the rank */
} operands;

bool trial_load(const factorization *method, const options *call, stored_matrix *a, failure *why) {
    bool done =
        method->load != NULL ? method->load(call, a, why) : load_array(call, 0, &a->dense, why);
    return done && (method->prepare == NULL || method->prepare(call, a, why));
}

ketla_matrix trial_shape(const factorization *method, const stored_matrix *a) {
    operand held = operand_borrow(a);
    ketla_matrix shape = operand_shape(&held);
    return ketla_col_major(shape.dtype, NULL, method->is_banded ? shape.cols : shape.rows,
                           shape.cols);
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

static bool has_room(const factorization *method, const operands *held, int index) {
    return !held->room.values_only || method->factors[index].shape == FACTOR_VALUES;
}

static void free_factors(const trial *plan, operands *held) {
    for (int index = 0; index < plan->method->factor_count; index++) {
        ketla_matrix_free(plan->where->context, &held->storage[index]);
    }
}

static ketla_status allocate_factors(const trial *plan, operands *held) {
    const factorization *method = plan->method;
    ketla_status status = KETLA_OK;
    free_factors(plan, held);
    for (int index = 0; status == KETLA_OK && index < method->factor_count; index++) {
        ketla_matrix shape =
            describe_factor(method->factors[index].shape, &held->shape, held->room.rank);
        if (has_room(method, held, index)) {
            status = ketla_matrix_alloc(plan->where->context, shape.dtype, shape.rows, shape.cols,
                                        &held->storage[index]);
        }
    }
    return status;
}

/* Puts the matrix where the backend can use it. A method that can overwrite it gets no needless
 * copy: the host's array serves a host backend, and restores a device's copy. That copy keeps the
 * array's layout, since transposing it would take as much memory again. */
static ketla_status place_matrix(const trial *plan, operands *held) {
    ketla_context *context = plan->where->context;
    held->copy.owner = FROM_LIBRARY;
    if (operand_is_sparse(&held->original)) {
        held->copy.sparse = ketla_sparse_new(KETLA_CSR);
        ketla_status status = operand_copy(context, &held->original, &held->copy);
        held->a = held->copy;
        return status;
    }
    bool overwrites = plan->method->overwrites;
    if (overwrites && plan->where->info.space == KETLA_HOST) {
        held->a = held->original;
        held->may_overwrite = held->room.values_only && !plan->thorough;
        return KETLA_OK;
    }
    ketla_matrix source = held->original.dense;
    bool by_rows = overwrites && source.row_stride != 1;
    source = by_rows ? ketla_transpose(source) : source;
    ketla_status status = clone_matrix(context, &source, &held->copy.dense);
    held->a.dense = by_rows ? ketla_transpose(held->copy.dense) : held->copy.dense;
    held->may_overwrite = overwrites;
    return status;
}

static ketla_status restore_matrix(const trial *plan, operands *held) {
    bool needed = held->is_overwritten;
    held->is_overwritten = false;
    return needed ? operand_copy(plan->where->context, &held->original, &held->a) : KETLA_OK;
}

static ketla_status run_once(const trial *plan, operands *held, outcome *result) {
    ketla_context *context = plan->where->context;
    ketla_status status = restore_matrix(plan, held);
    status = status != KETLA_OK ? status : ketla_context_wait(context);
    if (status != KETLA_OK) {
        return status;
    }
    options call = *plan->call;
    call.subset.overwrite = held->is_overwritten = held->may_overwrite;
    double start = seconds_now();
    status = plan->method->run(context, &call, &held->a, held->storage, &result->report);
    status = status != KETLA_OK ? status : ketla_context_wait(context);
    result->seconds = seconds_now() - start;
    return status;
}

static ketla_status run_timed(const trial *plan, operands *held, outcome *result) {
    const factorization *method = plan->method;
    progress_draw(NULL, plan->thorough ? "warming up" : "starting", 0);
    ketla_status status = run_once(plan, held, result);
    bool outgrown = status == KETLA_ERROR_CAPACITY && result->report.rank > held->room.rank;
    if (outgrown) {
        held->room.rank = result->report.rank;
        status = allocate_factors(plan, held);
    }
    if (status == KETLA_OK && (outgrown || plan->thorough)) {
        progress_draw(NULL, "starting", 0);
        status = run_once(plan, held, result);
    }
    for (int index = 0; status == KETLA_OK && index < method->factor_count; index++) {
        ketla_matrix shape =
            describe_factor(method->factors[index].shape, &held->shape, result->report.rank);
        held->factors[index] = ketla_block(held->storage[index], 0, 0, shape.rows, shape.cols);
    }
    /* The residual needs room, and a large problem may have left little. */
    return status != KETLA_OK ? status : ketla_context_trim(plan->where->context);
}

static ketla_status measure_residual(const trial *plan, operands *held, outcome *result) {
    const factorization *method = plan->method;
    ketla_context *context = plan->where->context;
    ketla_matrix difference = {0};
    double norm = 0;
    ketla_status status = restore_matrix(plan, held);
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

/* The 1-norm of a matrix without repeats. */
static bool find_sparse_norm(const triplets *list, double *norm, failure *why) {
    array sums = {0};
    if (!array_create("the column sums", KETLA_F64, list->cols, 1, &sums, why)) {
        return false;
    }
    for (int64_t index = 0; index < list->values.matrix.rows; index++) {
        ketla_scalar value = array_get(&list->values, index, 0);
        double *sum = (double *)sums.matrix.data + list->col_indices[index];
        *sum += hypot(value.re, value.im);
        *norm = fmax(*norm, *sum);
    }
    array_free(&sums);
    return true;
}

static ketla_status run_and_measure(const trial *plan, operands *held, outcome *result) {
    ketla_context *context = plan->where->context;
    ketla_status status = place_matrix(plan, held);
    if (status == KETLA_OK && !operand_is_sparse(&held->a)) {
        status = ketla_norm(context, plan->method->norm, &held->a.dense, &result->norm);
    }
    status = status != KETLA_OK ? status : allocate_factors(plan, held);
    status = status != KETLA_OK ? status : run_timed(plan, held, result);
    if (status != KETLA_OK || result->values_only) {
        return status;
    }
    status = measure_residual(plan, held, result);
    if (status == KETLA_OK && plan->thorough) {
        status = measure_orthogonality(plan, held, &result->orthogonality);
    }
    return status;
}

/* A graded matrix that eigh had to solve in its own memory has lost its small values. The user has
 * not asked for that, unless they named the algorithm. */
static bool check_small_values(const trial *plan, const operands *held, const ketla_report *report,
                               failure *why) {
    if (held->may_overwrite && plan->call->algorithm == KETLA_ALGORITHM_AUTO &&
        report->algorithm == KETLA_ALGORITHM_TWO_STAGE && report->fell_back != 0) {
        return FAIL(
            why,
            "the matrix is graded, and %s has too little memory to resolve its small eigenvalues; "
            "--algorithm two_stage gives them only to the rounding of the largest",
            plan->where->name);
    }
    return true;
}

bool trial_run_stored(const trial *plan, const stored_matrix *a, outcome *result, array *factors,
                      failure *why) {
    const factorization *method = plan->method;
    ketla_matrix shape = trial_shape(method, a);
    int64_t order = shape.rows > shape.cols ? shape.rows : shape.cols;
    operands held = {.original = operand_borrow(a), .shape = shape};
    held.room.rank = shape.rows < shape.cols ? shape.rows : shape.cols;
    if (method->room != NULL) {
        held.room = method->room(plan->call, &shape, plan->thorough);
    }
    *result = (outcome){.dtype = shape.dtype,
                        .order = order,
                        .truncates = method->truncates,
                        .thorough = plan->thorough,
                        .values_only = held.room.values_only,
                        .report = KETLA_REPORT_INIT};
    if (stored_is_sparse(a) && !find_sparse_norm(&a->sparse, &result->norm, why)) {
        return false;
    }
    ketla_status status = run_and_measure(plan, &held, result);
    progress_erase();
    bool done = backend_check(plan->where, status, why) &&
                check_small_values(plan, &held, &result->report, why) &&
                fetch_values(plan, &held, result, why);
    for (int index = 0; index < method->factor_count; index++) {
        if (done && factors != NULL) {
            done = fetch(plan, &held.factors[index], &factors[index], why);
            factors[index].dimensions = method->factors[index].shape == FACTOR_VALUES ? 1 : 2;
        }
    }
    free_factors(plan, &held);
    operand_free(plan->where->context, &held.copy);
    return done;
}
