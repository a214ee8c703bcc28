/* What all the solvers share: refusals, calls from inside the callback, progress and memory. */
#include "tests/krylov/operators.h"
#include "tests/support/faults.h"

enum { ORDER = 30, EXPM_MULTIPLY = ARNOLDI + 1, EXPM, CALL_COUNT };

/* A call on a sample that is always the same. */
typedef struct call {
    int which;
    ketla_operator a;
    const ketla_matrix *w, *v;
    ketla_krylov_options options;
    ketla_report report;
} call;

static call make_call(int which, operator_kind kind, setting at) {
    seed_samples(7);
    host_matrix a = sample_hermitian(at.dtype, ORDER);
    setting vectors = which == ARNOLDI ? with_type(at, ketla_dtype_complex(at.dtype)) : at;
    call c = {.which = which, .options = KETLA_KRYLOV_OPTIONS_INIT, .report = KETLA_REPORT_INIT};
    c.a = make_operator(which == EXPM ? DENSE : kind, at, a);
    c.w = which == EXPM_MULTIPLY ? input(at, host_constant(ORDER, 1, 1))
                                 : output(which == LANCZOS ? with_real_type(at) : vectors, 2, 1);
    c.v = output(vectors, ORDER, which == EXPM ? ORDER : which == EXPM_MULTIPLY ? 1 : 2);
    c.options.basis = 16;
    c.options.tolerance = 1e-4;
    return c;
}

static call plain_call(int which, operator_kind kind) {
    return make_call(which, kind, plain_setting(KETLA_F64));
}

static ketla_status run(call *c) {
    ketla_context *context = suite_context();
    if (c->which == EXPM) {
        return ketla_expm(context, ketla_real(3), c->a.dense, c->v, &c->report);
    }
    if (c->which == EXPM_MULTIPLY) {
        return ketla_expm_multiply(context, ketla_real(3), &c->a, c->w, c->v, &c->options,
                                   &c->report);
    }
    return (c->which == LANCZOS ? ketla_lanczos : ketla_arnoldi)(context, &c->a, c->w, c->v,
                                                                 &c->options, &c->report);
}

static multiplier *multiplier_of(const call *c) {
    return c->a.user;
}

#define CHECK_REFUSAL(change, text)                                                                \
    do {                                                                                           \
        call c = good;                                                                             \
        change;                                                                                    \
        CHECK_ERROR(run(&c), KETLA_ERROR_ARGUMENT, text);                                          \
    } while (0)

TEST(bad_operators_and_options_are_refused_by_name) {
    const ketla_matrix *wide = input(plain_setting(KETLA_F64), host_zeros(ORDER, ORDER + 1));
    const int32_t index = ORDER;
    ketla_sparse outside = ketla_coo(KETLA_F64, ORDER, ORDER, 1, 32, &index, &index, &(double){1});
    for (int which = 0; which < EXPM; which++) {
        call good = plain_call(which, CALLBACK);
        CHECK_REFUSAL(c.a.apply = NULL, "sets 0 of apply, dense and sparse");
        CHECK_REFUSAL(c.a.dense = wide, "sets 2 of");
        CHECK_REFUSAL(c.a.flags = 2, "unknown flags");
        CHECK_REFUSAL(c.a.reserved[1] = 1, "reserved");
        CHECK_REFUSAL(c.a.order = -1, "the order of a is -1");
        CHECK_REFUSAL(c.a.dtype = 9, "unknown element type");
        CHECK_REFUSAL(c.a.dtype = KETLA_F32, "must have type");
        CHECK_REFUSAL(c.a = ketla_dense_operator(wide), "must be square");
        CHECK_REFUSAL(c.a = ketla_dense_operator(c.v), "overlaps a");
        CHECK_REFUSAL(c.a = ketla_sparse_operator(&outside), "index out of range");
        CHECK_REFUSAL(c.options.size = 3, "initialise it");
        CHECK_REFUSAL(c.report.size = 0, "initialise it");
        CHECK_REFUSAL(c.options.tolerance = NAN, "tolerance");
        CHECK_REFUSAL(c.options.tolerance = 1, "tolerance");
        CHECK_REFUSAL(c.options.max_steps = -1, "max_steps is -1");
        CHECK_REFUSAL(c.options.reserved = 1, "reserved");
        CHECK_REFUSAL(c.options.basis = 1, "basis is 1");
        CHECK_EQUAL(multiplier_of(&good)->applications, 0);
    }
    CHECK_EQUAL(ketla_lanczos(NULL, NULL, NULL, NULL, NULL, NULL), KETLA_ERROR_ARGUMENT);
    CHECK_ERROR(ketla_arnoldi(suite_context(), NULL, NULL, NULL, NULL, NULL), KETLA_ERROR_ARGUMENT,
                "a is null");
}

TEST(bad_outputs_and_starts_are_refused_by_name) {
    setting at = plain_setting(KETLA_F64);
    call good = plain_call(LANCZOS, DENSE);
    ketla_matrix column = ketla_block(*good.v, 0, 0, ORDER, 1);
    CHECK_REFUSAL(c.w = c.v = NULL, "both null");
    CHECK_REFUSAL(c.w = output(at, 3, 1), "w is 3 x 1");
    CHECK_REFUSAL((c.w = output(at, ORDER + 1, 1), c.v = NULL), "the number of pairs is 31");
    CHECK_REFUSAL(c.options.max_steps = 1, "must be at least 2");
    CHECK_REFUSAL(c.options.start = &column, "v overlaps start");
    CHECK_REFUSAL(c.options.start = input(at, host_zeros(ORDER, 3)), "start is 30 x 3");
    good.options.start = input(at, host_constant(ORDER, 1, NAN));
    CHECK_ERROR(run(&good), KETLA_ERROR_NONFINITE, "start has a non-finite entry");
}

TEST(either_output_may_be_left_out_and_the_bits_repeat) {
    for (int which = LANCZOS; which <= ARNOLDI; which++) {
        call both = plain_call(which, SPARSE);
        call values = plain_call(which, SPARSE);
        call vectors = plain_call(which, SPARSE);
        values.v = vectors.w = NULL;
        CHECK(run(&both) == KETLA_OK && run(&values) == KETLA_OK && run(&vectors) == KETLA_OK);
        CHECK(host_equal(fetch(values.w), fetch(both.w)));
        CHECK(host_equal(fetch(vectors.v), fetch(both.v)));
        vectors.options.seed = 99;
        REQUIRE_OK(run(&vectors));
        CHECK(!host_equal(fetch(vectors.v), fetch(both.v)));
    }
}

static ketla_status spoil_third(multiplier *self, const ketla_matrix *y) {
    ketla_matrix entry = ketla_block(*y, 5, 0, 1, 1);
    return self->applications == 3 ? ketla_fill(suite_context(), ketla_real(NAN), &entry)
                                   : KETLA_OK;
}

TEST(nan_and_inf_from_the_operator_are_refused) {
    host_matrix infinite = host_identity(ORDER);
    AT(infinite, 4, 2) = INFINITY;
    for (setting at = {0}; each_type(&at);) {
        for (int which = 0; which < EXPM; which++) {
            call c = make_call(which, CALLBACK, at);
            multiplier_of(&c)->also = spoil_third;
            CHECK_ERROR(run(&c), KETLA_ERROR_NONFINITE, "NaN or Inf, in application 3");
            c.a = make_operator(DENSE, at, infinite);
            CHECK_ERROR(run(&c), KETLA_ERROR_NONFINITE, "Inf at row 4, column 2");
            c.a = make_operator(SPARSE, at, infinite);
            CHECK_ERROR(run(&c), KETLA_ERROR_NONFINITE, "a has a non-finite entry");
        }
    }
}

static ketla_status fail_in_a_call(multiplier *self, const ketla_matrix *y) {
    return ketla_copy(suite_context(), self->matrix, y);
}

static ketla_status give_up(multiplier *self, const ketla_matrix *y) {
    (void)y;
    return self->applications == 2 ? KETLA_ERROR_NO_CONVERGENCE : KETLA_OK;
}

TEST(a_failing_callback_ends_the_solver_with_its_own_message) {
    call c = plain_call(LANCZOS, CALLBACK);
    multiplier_of(&c)->also = give_up;
    c.report.rank = -1;
    CHECK_ERROR(run(&c), KETLA_ERROR_NO_CONVERGENCE, "callback gave status 7 (no convergence)");
    CHECK(c.report.rank == 0 && isnan(host_norm_max(fetch(c.v))));
    multiplier_of(&c)->also = fail_in_a_call;
    CHECK_ERROR(run(&c), KETLA_ERROR_ARGUMENT,
                "ketla_lanczos: the operator's callback failed in ketla_copy: target is 30 x 1");
    multiplier_of(&c)->also = NULL;
    REQUIRE_OK(run(&c));
}

/* Overwriting its matrix makes a two-stage eigh reserve all its scratch beforehand. */
static ketla_report check_eigh_in_place(void) {
    setting at = plain_setting(KETLA_F64);
    host_matrix a = sample_hermitian(at.dtype, 100);
    const ketla_matrix *w = output(at, 100, 1);
    ketla_eigh_options options = KETLA_EIGH_OPTIONS_INIT;
    options.algorithm = KETLA_ALGORITHM_TWO_STAGE;
    options.overwrite = 1;
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_eigh(suite_context(), input_output(at, a), w, NULL, &options, &report));
    check_values(at.dtype, 100, fetch(w), host_eigenvalues(a), host_norm_one(a));
    return report;
}

static int64_t nested_scratch;

static ketla_status make_every_kind_of_call(multiplier *self, const ketla_matrix *y) {
    if (self->applications == 2) {
        CHECK_ERROR(fail_in_a_call(self, y), KETLA_ERROR_ARGUMENT, "ketla_copy: target");
        CHECK_ERROR(ketla_context_trim(suite_context()), KETLA_ERROR_ARGUMENT,
                    "inside an operator");
        ketla_context_destroy(suite_context());
        REQUIRE_OK(ketla_context_wait(suite_context()));
        check_eigh_in_place();
        call inner = plain_call(ARNOLDI, CALLBACK);
        REQUIRE_OK(run(&inner));
        nested_scratch = inner.report.scratch_bytes;
    }
    return KETLA_OK;
}

TEST(nested_calls_leave_the_solver_undisturbed) {
    use_context(NULL, NULL);
    call quiet = plain_call(LANCZOS, CALLBACK);
    REQUIRE_OK(run(&quiet));
    for (int round = 0; round < 2; round++) {
        call busy = plain_call(LANCZOS, CALLBACK);
        multiplier_of(&busy)->also = make_every_kind_of_call;
        REQUIRE_OK(run(&busy));
        CHECK(host_equal(fetch(busy.v), fetch(quiet.v)));
        CHECK(busy.report.scratch_bytes > nested_scratch);
    }
    call alone = plain_call(ARNOLDI, CALLBACK);
    REQUIRE_OK(run(&alone));
    CHECK_EQUAL(nested_scratch, alone.report.scratch_bytes);
}

TEST(the_scratch_limit_covers_the_solver_and_its_nested_calls) {
    call c = plain_call(LANCZOS, CALLBACK);
    REQUIRE_OK(run(&c));
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.scratch_limit = c.report.scratch_bytes;
    use_context(NULL, &options);
    REQUIRE_OK(run(&c));
    options.scratch_limit /= 2;
    use_context(NULL, &options);
    CHECK_ERROR(run(&c), KETLA_ERROR_MEMORY, "scratch_limit");
}

typedef struct watcher {
    int calls, cancelling_call;
    double fraction;
} watcher;

static int watch(void *user, const char *stage, double fraction) {
    watcher *seen = user;
    CHECK(stage[0] != '\0' && fraction >= seen->fraction && fraction <= 1);
    seen->fraction = fraction;
    return ++seen->calls == seen->cancelling_call;
}

static ketla_status report_progress_too(multiplier *self, const ketla_matrix *y) {
    (void)self;
    (void)y;
    double entry = 1;
    ketla_matrix a = ketla_vector(KETLA_F64, &entry, 1);
    return ketla_expm(suite_context(), ketla_real(1), &a, &a, NULL);
}

TEST(progress_rises_to_one_and_can_cancel) {
    watcher seen = {0};
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.user = &seen;
    options.progress = watch;
    use_context(NULL, &options);
    for (int which = 0; which < CALL_COUNT; which++) {
        call c = plain_call(which, CALLBACK);
        if (which == LANCZOS) {
            multiplier_of(&c)->also = report_progress_too;
        }
        seen = (watcher){0};
        REQUIRE_OK(run(&c));
        CHECK(seen.fraction == 1 && seen.calls > c.report.steps);
        const int moments[] = {1, 2, seen.calls / 2, seen.calls};
        c.v = plain_call(which, DENSE).v;
        for (int i = 0; i < COUNT_OF(moments); i++) {
            seen = (watcher){.cancelling_call = moments[i]};
            CHECK_ERROR(run(&c), KETLA_ERROR_CANCELLED, "cancelled");
            CHECK(seen.calls == moments[i] && isnan(host_norm_max(fetch(c.v))));
        }
    }
}

TEST(a_few_steps_allocate_nothing_after_warm_up) {
    call c = plain_call(LANCZOS, CALLBACK);
    c.w = NULL;
    c.v = c.options.start = input_output(plain_setting(KETLA_F64), host_constant(ORDER, 1, 1));
    c.options.max_steps = 4;
    /* A host matrix on a device makes the nested product take scratch too. */
    multiplier_of(&c)->matrix =
        input((setting){.dtype = KETLA_F64, .layout = SLICED}, fetch(multiplier_of(&c)->matrix));
    c.options.tolerance = 0;
    pool *source = use_pool();
    CHECK_EQUAL(run(&c), KETLA_ERROR_NO_CONVERGENCE);
    int64_t allocations = source->allocations;
    CHECK_EQUAL(run(&c), KETLA_ERROR_NO_CONVERGENCE);
    CHECK(allocations > 0 && source->allocations == allocations);
}

TEST(each_allocation_may_fail_without_a_leak) {
    require_strict();
    for (int which = 0; which < CALL_COUNT; which++) {
        begin_case("call %d", which);
        setting at = {.dtype = KETLA_F32 + which, .layout = SLICED, .space = KETLA_HOST};
        call c = make_call(which, which == ARNOLDI ? SPARSE : CALLBACK, at);
        c.options.tolerance = 0.03;
        REQUIRE_OK(run(&c));
        host_matrix expected = fetch(c.v);
        for (fault f = {0}; each_fault(&f);) {
            arm_fault(&f);
            CHECK(!survives(&f, run(&c)) || host_equal(fetch(c.v), expected));
        }
        end_case();
    }
}

TEST(each_allocation_of_the_slower_methods_may_fail) {
    require_strict();
    setting at = plain_setting(KETLA_F32);
    ketla_operator a = make_operator(DENSE, at, TWO_BY_TWO(1, 1e8, 1e-8, -1));
    const ketla_matrix *x = input(at, host_constant(2, 1, 1));
    const ketla_matrix *y = output(at, 2, 1);
    const ketla_matrix *turn = input(at, TWO_BY_TWO(0, -1e8, 1e8, 0));
    const ketla_matrix *result = output(at, 2, 2);
    const ketla_matrix *w = output(with_type(at, KETLA_C64), 1, 1);
    ketla_operator pinned = make_operator(DENSE, at, TWO_BY_TWO(1, 1, 1, 1e8));
    const ketla_matrix *lowest = output(at, 1, 1);
    for (int which = 0; which < 4; which++) {
        for (fault f = {0}; each_fault(&f);) {
            arm_fault(&f);
            ketla_context *context = suite_context();
            ketla_scalar one = ketla_real(1);
            survives(&f, which == 0   ? ketla_expm_multiply(context, one, &a, x, y, NULL, NULL)
                         : which == 1 ? ketla_expm(context, one, turn, result, NULL)
                         : which == 2 ? ketla_arnoldi(context, &a, w, NULL, NULL, NULL)
                                      : ketla_lanczos(context, &pinned, lowest, NULL, NULL, NULL));
        }
    }
    check_relative(fetch(w), host_constant(1, 1, M_SQRT2), 1e-5);
    check_relative(fetch(lowest), host_constant(1, 1, 1), 1e-5);
}

/* On a device, only a download waits. */
TEST(a_lanczos_step_takes_one_download_and_no_upload) {
    require_strict();
    call c = plain_call(LANCZOS, CALLBACK);
    device_costs spent[2];
    for (int i = 0; i < 2; i++) {
        c.options.max_steps = 4 + 5 * i;
        device_costs before = costs_so_far();
        CHECK_EQUAL(run(&c), KETLA_ERROR_NO_CONVERGENCE);
        spent[i] = costs_since(before);
    }
    CHECK_EQUAL(spent[1].waits - spent[0].waits, 5);
    CHECK_EQUAL(spent[1].transfers - spent[0].transfers, 5);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_operators_and_options_are_refused_by_name),
        cmocka_unit_test(bad_outputs_and_starts_are_refused_by_name),
        cmocka_unit_test(either_output_may_be_left_out_and_the_bits_repeat),
        cmocka_unit_test(nan_and_inf_from_the_operator_are_refused),
        cmocka_unit_test(a_failing_callback_ends_the_solver_with_its_own_message),
        cmocka_unit_test(nested_calls_leave_the_solver_undisturbed),
        cmocka_unit_test(the_scratch_limit_covers_the_solver_and_its_nested_calls),
        cmocka_unit_test(progress_rises_to_one_and_can_cancel),
        cmocka_unit_test(a_few_steps_allocate_nothing_after_warm_up),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
        cmocka_unit_test(each_allocation_of_the_slower_methods_may_fail),
        cmocka_unit_test(a_lanczos_step_takes_one_download_and_no_upload),
    };
    return RUN_SUITE(argc, argv, tests);
}
