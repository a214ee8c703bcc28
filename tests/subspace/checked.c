#include "tests/subspace/checked.h"

static const char *const kind_names[] = {"svd", "eigh by modulus", "eigh by value"};
static const char *const route_names[] = {"a matrix", "a product", "a callback"};

host_matrix few_matrix(ketla_dtype dtype, few_kind kind, shape size, host_matrix values) {
    if (kind == FEW_SVD) {
        return sample_with_singular_values(dtype, size.rows, size.cols, values);
    }
    values = host_copy(values);
    for (int64_t i = 1; i < values.rows && kind == FEW_BY_MODULUS; i += 2) {
        values.data[i] = -values.data[i];
    }
    return sample_with_eigenvalues(dtype, values);
}

host_matrix power_values(int64_t count, double power) {
    host_matrix values = host_zeros(count, 1);
    for (int64_t i = 0; i < count; i++) {
        values.data[i] = pow(1 + (double)i, -power);
    }
    return values;
}

bool each_kind_and_type(few_loop *self) {
    if (self->step > 0) {
        end_case();
    }
    if (self->step == (suite_backend_is("cuda") ? 4 : 4 * FEW_KIND_COUNT)) {
        return false;
    }
    self->kind = (few_kind)(self->step % FEW_KIND_COUNT);
    self->at = plain_setting(KETLA_F32 + self->step++ % 4);
    begin_case("%s", ketla_dtype_name(self->at.dtype));
    return true;
}

few_call prepare_few(setting at, host_matrix a, few_request how) {
    int64_t order = smaller(a.rows, a.cols);
    int64_t capacity = how.rule.max_rank > 0 ? smaller(how.rule.max_rank, order) : order;
    how.rule.size = sizeof how.rule;
    how.rule.by = how.kind == FEW_BY_MODULUS ? KETLA_TRUNCATE_BY_MODULUS : KETLA_TRUNCATE_BY_VALUE;
    few_call call = {how, .report = KETLA_REPORT_INIT};
    bool has_triangle = how.route == FEW_STORED && how.kind != FEW_SVD;
    call.parts[0] = *input(at, has_triangle ? readable_part(a, how.triangle) : a);
    if (how.route == FEW_PRODUCT) {
        call.parts[1] = *input(at, host_identity(a.cols));
    }
    call.start = how.start.data != NULL ? input(at, how.start) : NULL;
    call.left = output(at, a.rows, capacity);
    call.values = output(with_real_type(at), capacity, 1);
    call.right = how.kind == FEW_SVD ? output(at, capacity, a.cols) : NULL;
    return call;
}

static ketla_status apply_stored(void *user, ketla_context *context, int32_t adjoint,
                                 const ketla_matrix *x, const ketla_matrix *y) {
    const few_call *call = user;
    CHECK(call->how.block == 0 || x->cols == call->how.block);
    CHECK(x->space == suite_space() && x->row_stride == 1 && y->row_stride == 1);
    CHECK(x->cols == 1 || (x->col_stride == x->rows && y->col_stride == y->rows));
    ketla_matrix a = adjoint != 0 ? ketla_adjoint(call->parts[0]) : call->parts[0];
    return ketla_gemm(context, ketla_real(1), &a, x, ketla_real(0), y);
}

static ketla_status call_map(few_call *call) {
    few_request how = call->how;
    ketla_matrix a = call->parts[0];
    ketla_linear_map map = how.route == FEW_PRODUCT
                               ? ketla_product_map(2, call->parts)
                               : ketla_callback_map(a.dtype, a.rows, a.cols, apply_stored, call);
    map.block = how.block;
    how.options.size = sizeof how.options;
    how.options.start = call->start;
    how.options.start_side = how.start_side;
    if (how.kind == FEW_SVD) {
        return ketla_map_svd(suite_context(), &map, &how.rule, call->left, call->values,
                             call->right, &how.options, &call->report);
    }
    return ketla_map_eigh(suite_context(), &map, &how.rule, call->values, call->left, &how.options,
                          &call->report);
}

ketla_status call_few(few_call *call) {
    few_request how = call->how;
    if (how.route != FEW_STORED) {
        return call_map(call);
    }
    if (how.kind == FEW_SVD) {
        ketla_svd_options options = {sizeof options, how.algorithm, .start = call->start,
                                     .start_side = how.start_side};
        return ketla_svd_truncated(suite_context(), call->parts, &how.rule, call->left,
                                   call->values, call->right, &options, &call->report);
    }
    ketla_eigh_options options = {sizeof options, how.algorithm, how.triangle,
                                  .start = call->start};
    return ketla_eigh_truncated(suite_context(), call->parts, &how.rule, call->values, call->left,
                                &options, &call->report);
}

ketla_status run_few(setting at, host_matrix a, few_request how, factors *result) {
    few_call call = prepare_few(at, a, how);
    ketla_status status = call_few(&call);
    *result = (factors){.report = call.report};
    if (status == KETLA_OK) {
        int64_t rank = call.report.rank;
        result->left = kept_columns("the vectors", fetch(call.left), rank);
        result->values = kept_rows("the values", fetch(call.values), rank);
        result->right = call.right != NULL ? kept_rows("vh", fetch(call.right), rank)
                                           : host_adjoint(result->left);
    }
    return status;
}

static void check_hermitian(ketla_dtype dtype, host_matrix a, host_matrix moduli, few_kind kind,
                            factors result) {
    int64_t rank = result.report.rank;
    host_matrix found = host_copy(result.values);
    double scale = host_unit_scale(moduli), whole = 0, discarded = 0;
    for (int64_t i = moduli.rows - 1; i >= 0; i--) {
        whole += pow(scale * creal(moduli.data[i]), kind == FEW_BY_VALUE ? 1 : 2);
        discarded = i >= rank ? whole : discarded;
    }
    for (int64_t i = 0; i < rank && kind == FEW_BY_MODULUS; i++) {
        found.data[i] = cabs(found.data[i]);
    }
    check_descending(found);
    check_values(dtype, a.rows, found, host_block(moduli, 0, 0, rank, 1), host_norm_max(moduli));
    check_eigenpairs(dtype, a, result.values, result.left);
    CHECK_BOUND("the error of the discarded weight",
                fabs(result.report.discarded_weight - (whole > 0 ? discarded / whole : 0)),
                residual_bound(dtype, a.rows));
}

factors checked_few(setting at, host_matrix a, host_matrix moduli, few_request how) {
    factors result;
    a = host_rounded(a, at.dtype);
    REQUIRE_OK(run_few(at, a, how, &result));
    begin_case("%s of %s of %dx%d, by %s", kind_names[how.kind], route_names[how.route],
               (int)a.rows, (int)a.cols, ketla_algorithm_name(result.report.algorithm));
    if (how.kind == FEW_SVD) {
        check_truncated_factors(at.dtype, a, moduli, result);
    } else {
        check_hermitian(at.dtype, a, moduli, how.kind, result);
    }
    end_case();
    return result;
}
