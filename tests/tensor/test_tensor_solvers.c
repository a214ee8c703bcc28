/* The Krylov solvers on block-sparse tensors, against the dense matrix of a sector. Half of the
 * trials are fermionic. */
#include "tests/tensor/block_networks.h"

/* The operator is x -> h x on the leg a of a tensor with the legs a, b and c. */
typedef struct problem {
    host_blocks h, x;
    ketla_block_tensor tensors[2];
    ketla_block_plan *plan;
    ketla_block_operator a;
    host_matrix matrix; /* on the stored entries */
    int64_t calls;
} problem;

static ketla_status apply_h(void *user, ketla_context *context, const ketla_block_tensor *x,
                            ketla_block_tensor *y) {
    problem *self = user;
    const ketla_block_tensor operands[] = {self->tensors[0], *x};
    self->calls++;
    CHECK(x->flags == 0 && y->flags == 0 && x->values.space == suite_space());
    return ketla_block_tensor_einsum(context, "xa,abc->xbc", 2, operands, y, NULL, NULL);
}

static void free_plan(void *self) {
    CHECK_EQUAL(ketla_block_plan_free(suite_context(), ((problem *)self)->plan), KETLA_OK);
}

/* Returns h's matrix on the entries that x stores. */
static host_matrix matrix_in_sector(host_blocks h, host_blocks x) {
    x.dense = constant_tensor(0, x.dense.modes, x.dense.shape);
    for (int64_t k = 0; k < x.dense.values.rows; k++) {
        x.dense.values.data[k] = (double)k;
    }
    host_matrix places = stored_values(x);
    host_matrix matrix = host_zeros(places.rows, places.rows);
    for (int64_t j = 0; j < places.rows; j++) {
        x.dense = constant_tensor(0, x.dense.modes, x.dense.shape);
        x.dense.values.data[(int64_t)creal(places.data[j])] = 1;
        host_set_block(matrix, 0, j,
                       stored_values(host_contraction("xa,abc->xbc", (const host_blocks[]){h, x})));
    }
    return matrix;
}

static problem *sample_problem(setting at, const leg_set *set, bool planned) {
    problem *self = case_allocate(1, sizeof *self);
    self->h = blocks_with_total(at.dtype, set, "aA", (charge){{0}});
    int64_t order = self->h.dense.shape[0];
    host_matrix square = {order, order, self->h.dense.values.data};
    self->h.dense.values.data =
        host_rounded(host_sum(1, square, 1, host_adjoint(square)), at.dtype).data;
    self->x = sample_blocks(at.dtype, set, "abc");
    self->matrix = matrix_in_sector(self->h, self->x);
    self->tensors[0] = *block_input(at, self->h);
    self->tensors[1] = *block_input(plain_setting(at.dtype), self->x);
    self->a = ketla_block_operator_of_callback(apply_h, self);
    if (planned) {
        const ketla_contract_options options = {sizeof options, .bound = (const int32_t[]){1, 0}};
        at_end_of_case(free_plan, self);
        REQUIRE_OK(ketla_plan_block_einsum(suite_context(), "xa,abc->xbc", 2, self->tensors,
                                           &self->plan, &options, NULL));
        self->a = ketla_block_operator_of_plan(self->plan);
    }
    return self;
}

static void free_blocks(void *tensor) {
    CHECK_EQUAL(ketla_block_tensor_free(suite_context(), tensor), KETLA_OK);
}

/* Returns an array of outputs, of which each is new or the caller's own. */
static ketla_block_tensor *sample_outputs(setting at, host_blocks x, int64_t count) {
    ketla_block_tensor *v = case_allocate(count, sizeof *v);
    for (int64_t i = 0; i < count; i++) {
        v[i] = *new_or_given(at, x);
        if (v[i].flags == KETLA_FLAG_NEW) {
            at_end_of_case(free_blocks, &v[i]);
        }
    }
    return v;
}

static host_matrix vector_of(const ketla_block_tensor *a) {
    return stored_values(fetch_blocks(a));
}

static void check_pairs(setting at, const leg_set *set, int trial) {
    bool general = trial / 2 % 2 == 1;
    const problem *p = sample_problem(at, set, trial % 2 == 0);
    int64_t k = smaller(p->matrix.rows, 1 + trial % 3);
    setting own = general ? with_type(at, ketla_dtype_complex(at.dtype)) : at;
    const ketla_matrix *w = output(general ? own : with_real_type(at), k, 1);
    ketla_block_tensor *v = sample_outputs(own, p->x, k);
    const ketla_block_tensor *start = block_input(at, p->x);
    if (!general && k > 0 && v[0].flags != KETLA_FLAG_NEW) {
        v[0] = *block_input_output(at, p->x);
        start = v;
    }
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK((general ? ketla_block_tensor_arnoldi : ketla_block_tensor_lanczos)(
        suite_context(), &p->a, start, k, w, v, NULL, &report));
    CHECK_EQUAL(report.converged, k);
    CHECK(p->plan != NULL || p->calls == report.steps);
    host_matrix spectrum = host_eigenvalues(p->matrix);
    double bound = 4 * residual_bound(at.dtype, p->matrix.rows) * host_norm_max(spectrum);
    for (int64_t i = 0, low = 0, high = spectrum.rows - 1; i < k; i++) {
        bool lowest = !general || cabs(spectrum.data[low]) > cabs(spectrum.data[high]);
        double complex value = fetch(w).data[i];
        host_matrix vector = vector_of(&v[i]);
        CHECK_BOUND("the error of a value", cabs(value - spectrum.data[lowest ? low++ : high--]),
                    bound);
        CHECK_BOUND("the error of a length", fabs(host_norm_frobenius(vector) - 1),
                    residual_bound(at.dtype, vector.rows));
        check_close("a v", host_product(p->matrix, vector), host_scaled(value, vector), bound);
    }
}

TEST(lanczos_and_arnoldi_find_the_pairs_of_the_sector) {
    run_block_trials(24, check_pairs);
}

static void check_evolution(setting at, const leg_set *set, int trial) {
    problem *p = sample_problem(at, set, trial % 2 == 0);
    double complex t = ketla_dtype_is_complex(at.dtype) ? -0.25 * I : -0.25;
    host_matrix term = stored_values(p->x);
    host_matrix sum = term;
    for (int k = 1; k < 40; k++) {
        term = host_scaled(t / k, host_product(p->matrix, term));
        sum = host_sum(1, sum, 1, term);
    }
    bool in_place = sample_below(3) == 0;
    ketla_block_tensor *y = in_place ? block_input_output(at, p->x) : new_or_given(at, p->x);
    const ketla_block_operator a = trial % 4 < 2 ? ketla_block_operator_hermitian(p->a) : p->a;
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_block_tensor_expm_multiply(
        suite_context(), scalar_of(t), &a, in_place ? y : block_input(at, p->x), y, NULL, &report));
    CHECK_EQUAL(report.algorithm,
                trial % 4 < 2 ? KETLA_ALGORITHM_LANCZOS : KETLA_ALGORITHM_ARNOLDI);
    check_close("y", vector_of(y), sum, residual_bound(at.dtype, 16) * host_norm_frobenius(sum));
}

TEST(the_evolution_equals_the_taylor_series) {
    run_block_trials(16, check_evolution);
}

/* Returns a problem with 12 different eigenvalues. */
static problem *hard_problem(bool planned) {
    leg_set *set = case_allocate(1, sizeof *set);
    static const ketla_symmetry none;
    static const int64_t extents[] = {12, 1}, charges[1];
    set->symmetry = &none;
    for (int i = 0; i < 3; i++) {
        set->legs[i] = (ketla_leg){1, charges, extents + (i > 0), KETLA_LEG_IN, 0};
    }
    return sample_problem(plain_setting(KETLA_F64), set, planned);
}

TEST(fixed_steps_succeed_and_too_few_steps_still_give_the_best_vector) {
    for (int fixed = 0; fixed < 2; fixed++) {
        const problem *p = hard_problem(false);
        const ketla_krylov_options options = {sizeof options, .max_steps = fixed ? 0 : 4,
                                              .fixed_steps = fixed ? 4 : 0};
        ketla_block_tensor *v = new_blocks(3);
        const ketla_matrix *w = output(plain_setting(KETLA_F64), 1, 1);
        ketla_report report = KETLA_REPORT_INIT;
        CHECK_EQUAL(ketla_block_tensor_lanczos(suite_context(), &p->a, &p->tensors[1], 1, w, v,
                                               &options, &report),
                    fixed ? KETLA_OK : KETLA_ERROR_NO_CONVERGENCE);
        CHECK(report.steps == 4 && p->calls == 4 && report.converged == 0);
        CHECK(v->layout == p->tensors[1].layout);
        host_matrix vector = vector_of(v);
        check_close("the Ritz value", fetch(w),
                    host_product(host_adjoint(vector), host_product(p->matrix, vector)), 1e-12);
    }
}

static ketla_status give_up(void *user, ketla_context *context, const ketla_block_tensor *x,
                            ketla_block_tensor *y) {
    (void)context, (void)x, (void)y;
    return *(const ketla_status *)user;
}

TEST(wrong_operands_are_named_and_a_failure_leaves_the_outputs_new) {
    ketla_context *context = suite_context();
    const setting at = plain_setting(KETLA_F64);
    const problem *p = hard_problem(true);
    const ketla_block_tensor *x = &p->tensors[1];
    const ketla_block_tensor reversed = ketla_block_tensor_conjugate(*x);
    ketla_block_tensor *v = new_blocks(3);
    CHECK_REFUSED(ketla_block_tensor_lanczos(context, &p->a, &reversed, 1, NULL, v, NULL, NULL),
                  "leg 0 of start does not match");
    CHECK_REFUSED(ketla_block_tensor_lanczos(context, &p->a, x, 1, NULL, new_blocks(2), NULL, NULL),
                  "output 0: the number of its legs");
    CHECK_REFUSED(ketla_block_tensor_lanczos(context, &p->a, x, 1, output(at, 2, 1), v, NULL, NULL),
                  "w ");
    ketla_block_tensor twice[] = {*block_output(at, p->x), {0}};
    twice[1] = twice[0];
    CHECK_REFUSED(ketla_block_tensor_lanczos(context, &p->a, x, 2, NULL, twice, NULL, NULL),
                  "overlaps");
    CHECK_REFUSED(ketla_block_tensor_lanczos(context, &p->a, x, 13, NULL, v, NULL, NULL),
                  "k is 13");
    CHECK_REFUSED(
        ketla_block_tensor_expm_multiply(context, ketla_real(1), &p->a, x, NULL, NULL, NULL),
        "y is null");
    const ketla_krylov_options started = {sizeof started, .start = &x->values};
    CHECK_REFUSED(ketla_block_tensor_arnoldi(context, &p->a, x, 1, NULL, v, &started, NULL),
                  "options has a start");
    ketla_block_operator a = ketla_block_operator_of_plan(NULL);
    CHECK_REFUSED(ketla_block_tensor_lanczos(context, &a, x, 1, NULL, v, NULL, NULL),
                  "exactly one");
    ketla_status statuses[] = {KETLA_ERROR_CANCELLED, KETLA_ERROR_NO_CONVERGENCE};
    for (int i = 0; i < COUNT_OF(statuses); i++) {
        a = ketla_block_operator_of_callback(give_up, &statuses[i]);
        CHECK_EQUAL(ketla_block_tensor_lanczos(context, &a, x, 1, NULL, v, NULL, NULL),
                    statuses[i]);
        CHECK_EQUAL(ketla_block_tensor_expm_multiply(context, ketla_real(1), &a, x, v, NULL, NULL),
                    statuses[i]);
    }
    CHECK(v->flags == KETLA_FLAG_NEW);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanczos_and_arnoldi_find_the_pairs_of_the_sector),
        cmocka_unit_test(the_evolution_equals_the_taylor_series),
        cmocka_unit_test(fixed_steps_succeed_and_too_few_steps_still_give_the_best_vector),
        cmocka_unit_test(wrong_operands_are_named_and_a_failure_leaves_the_outputs_new),
    };
    return RUN_SUITE(argc, argv, tests);
}
