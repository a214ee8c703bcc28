#include "tests/sparse/calls.h"

static ketla_status run_convert(ketla_context *context, sparse_call *c) {
    return ketla_sparse_convert(context, c->inputs[0], c->c);
}

static ketla_status run_from_dense(ketla_context *context, sparse_call *c) {
    return ketla_sparse_from_dense(context, c->x, 0, c->c);
}

static ketla_status run_to_dense(ketla_context *context, sparse_call *c) {
    return ketla_sparse_to_dense(context, c->inputs[0], c->y);
}

static ketla_status run_add(ketla_context *context, sparse_call *c) {
    return ketla_sparse_add(context, ketla_real(2), c->inputs[0], ketla_real(-1), c->inputs[1],
                            c->c);
}

static ketla_status run_kron(ketla_context *context, sparse_call *c) {
    return ketla_sparse_kron(context, c->inputs[0], c->inputs[1], c->c);
}

static ketla_status run_spmm(ketla_context *context, sparse_call *c) {
    return ketla_spmm(context, ketla_real(1), c->inputs[0], c->x, ketla_real(0), c->y, NULL);
}

static ketla_status run_repeatable_spmm(ketla_context *context, sparse_call *c) {
    ketla_spmm_options options = {sizeof options, .repeatable = 1};
    return ketla_spmm(context, ketla_real(1), c->inputs[0], c->x, ketla_real(0), c->y, &options);
}

static ketla_status run_spgemm(ketla_context *context, sparse_call *c) {
    ketla_spgemm_options options = {sizeof options, .algorithm = c->of->algorithm};
    return ketla_spgemm(context, c->inputs[0], c->inputs[1], c->c, &options, NULL);
}

static ketla_status run_plan(ketla_context *context, sparse_call *c) {
    ketla_spgemm_plan *plan = NULL;
    ketla_status status = ketla_plan_spgemm(context, c->inputs[0], c->inputs[1], &plan, NULL, NULL);
    CHECK((plan != NULL) == (status == KETLA_OK));
    if (status == KETLA_OK) {
        status = ketla_spgemm_plan_run(context, plan, c->inputs[0], c->inputs[1], c->c, NULL);
        CHECK_EQUAL(ketla_spgemm_plan_free(context, plan), KETLA_OK);
    }
    return status;
}

static ketla_status run_solve(ketla_context *context, sparse_call *c) {
    ketla_sparse_factor_options options = {sizeof options, .algorithm = c->of->algorithm};
    ketla_sparse_factors *factors = NULL;
    ketla_status status = ketla_sparse_factor(context, c->inputs[0], &factors, &options, NULL);
    CHECK((factors != NULL) == (status == KETLA_OK));
    if (status == KETLA_OK) {
        status = ketla_sparse_solve(context, factors, c->x, c->y, NULL, NULL);
        CHECK_EQUAL(ketla_sparse_factors_free(context, factors), KETLA_OK);
    }
    return status;
}

static host_sparse first_input(const sparse_call *c) {
    return c->values[0];
}

static host_sparse nonzeros_of_x(const sparse_call *c) {
    return sparse_of_dense(fetch(c->x));
}

static host_sparse sum(const sparse_call *c) {
    return sparse_sum(2, c->values[0], -1, c->values[1]);
}

static host_sparse kron(const sparse_call *c) {
    return sparse_kron(c->values[0], c->values[1]);
}

static host_sparse product(const sparse_call *c) {
    return sparse_product(c->values[0], c->values[1]);
}

static const sparse_operation operations[] = {
    {"convert", run_convert, first_input, 1, .writes_sparse = true},
    {"from_dense", run_from_dense, nonzeros_of_x, 0, .writes_sparse = true},
    {"to_dense", run_to_dense, first_input, .sparse_inputs = 1},
    {"add", run_add, sum, 2, .writes_sparse = true},
    {"kron", run_kron, kron, 2, .writes_sparse = true},
    {"spmm", run_spmm, product, .sparse_inputs = 1},
    {"repeatable spmm", run_repeatable_spmm, product, .sparse_inputs = 1},
    {"spgemm", run_spgemm, product, 2, true, .algorithm = KETLA_ALGORITHM_GUSTAVSON},
    {"vendor spgemm", run_spgemm, product, 2, true, .algorithm = KETLA_ALGORITHM_VENDOR},
    {"planned spgemm", run_plan, product, 2, true, .allocates = true},
    {"cholesky solve", run_solve, NULL, 1, .allocates = true, KETLA_ALGORITHM_CHOLESKY},
    {"lu solve", run_solve, NULL, 1, .allocates = true, KETLA_ALGORITHM_LU},
};

bool each_sparse_call(sparse_call *self, sparse_form form) {
    int step = self->step;
    if (step > 0) {
        end_case();
    }
    if (step == COUNT_OF(operations)) {
        return false;
    }
    *self = (sparse_call){&operations[step], form, .step = step + 1};
    begin_case("%s", self->of->name);
    self->values[0] = sample_dominant(form.dtype, CALL_ORDER, true);
    self->values[1] = with_values(sample_sparse(form.dtype, CALL_ORDER, CALL_ORDER, 40), form.dtype,
                                  sample_small_integer);
    for (int i = 0; i < self->of->sparse_inputs; i++) {
        self->inputs[i] = sparse_input(form, self->values[i]);
    }
    setting at = {.dtype = form.dtype, .layout = PADDED, .space = form.space};
    self->x = input(at, dense_of_sparse(self->values[1]));
    if (self->of->writes_sparse) {
        host_sparse result = self->of->result(self);
        self->c = own_output(form, result.rows, result.cols, result.count);
    } else {
        self->y = output(at, CALL_ORDER, CALL_ORDER);
    }
    return true;
}

ketla_status run_sparse_call(sparse_call *self) {
    return self->of->run(suite_context(), self);
}

void check_sparse_call(const sparse_call *self) {
    if (self->of->writes_sparse) {
        check_sparse(self->c, self->of->result(self));
    } else if (self->of->result != NULL) {
        host_matrix expected = dense_of_sparse(self->of->result(self));
        check_close("y", fetch(self->y), expected,
                    residual_bound(self->form.dtype, CALL_ORDER) * host_norm_max(expected));
    } else {
        check_residual(self->form.dtype, self->values[0], fetch(self->y), fetch(self->x));
    }
}
