/* Plans of dense contractions: their routes, bound operands, slices and operators. */
#include <stdlib.h>

#include "tests/support/faults.h"
#include "tests/tensor/operands.h"

enum { MOST_TERMS = 6 };

/* The terms and the values end with the output's. */
typedef struct problem {
    const char *equation;
    int count;
    ketla_dtype dtypes[MOST_TERMS + 1];
    host_tensor values[MOST_TERMS + 1];
    int32_t bound[MOST_TERMS];
} problem;

static const char two_sites[] = "bua,astc,uvps,vwqt,cwd->bpqd";

/* The compiler takes the first few. The others have a batch, a diagonal, a trace or a lone sum. */
static const char *const equations[] = {
    two_sites,         "ab,bc->ac",       "ab,bc->ca",   "abc,cd,be->eda", "ab,cd->cabd",
    "abc,abc->",       "pqst,astc->apqc", "a,ab,bc,c->", ",ab->ba",        "abc,bd,ce,de->a",
    "zab,zbc,cd->zad", "aab,bc,cd->ad",   "abb,ac->c",   "abc,cd->da",     "a,a,ab->b"};

static problem sample_problem(ketla_dtype dtype, const char *equation, const alphabet *letters,
                              bool mixes_types) {
    problem self = {.equation = equation};
    for (const char *next = equation;; self.count++) {
        size_t length = strcspn(next, ",-");
        char *term = memcpy(case_allocate((int64_t)length + 1, 1), next, length);
        bool is_real =
            mixes_types && self.count > 0 && next[length] != '\0' && sample_below(2) == 0;
        self.dtypes[self.count] = is_real ? ketla_dtype_real(dtype) : dtype;
        self.values[self.count] = sample_term(self.dtypes[self.count], letters, term);
        if (next[length] == '\0') {
            return self;
        }
        next += length + (next[length] == '-' ? 2 : 1);
    }
}

static alphabet sample_letters(int64_t longest) {
    alphabet letters = {{0}};
    for (int letter = 'a'; letter <= 'z'; letter++) {
        letters.extents[letter] = 1 + sample_below(longest);
    }
    return letters;
}

static alphabet two_site_letters(int64_t bond, int64_t mpo_bond) {
    alphabet letters = {{0}};
    for (int letter = 'a'; letter <= 'z'; letter++) {
        letters.extents[letter] = letter <= 'd' ? bond : letter >= 'u' ? mpo_bond : 2;
    }
    return letters;
}

/* Zeroes all but about one in so many entries. */
static void thin_out(host_tensor a, int64_t one_in) {
    for (int64_t i = 0; i < a.values.rows; i++) {
        a.values.data[i] = sample_below(one_in) == 0 ? a.values.data[i] : 0;
    }
}

static ketla_tensor *inputs_of(setting at, const problem *self) {
    ketla_tensor *tensors = case_allocate(self->count, sizeof *tensors);
    for (int t = 0; t < self->count; t++) {
        at.dtype = self->dtypes[t];
        tensors[t] = *tensor_input(at, self->values[t]);
    }
    return tensors;
}

/* Returns the operands that a run takes. */
static ketla_tensor *unbound_of(const problem *self, const ketla_tensor *all) {
    ketla_tensor *unbound = case_allocate(self->count, sizeof *unbound);
    for (int t = 0, next = 0; t < self->count; t++) {
        if (self->bound[t] == 0) {
            unbound[next++] = all[t];
        }
    }
    return unbound;
}

static void free_plan(void *plan) {
    CHECK_EQUAL(ketla_contract_plan_free(suite_context(), *(ketla_contract_plan **)plan), KETLA_OK);
}

static ketla_contract_plan **new_plan(void) {
    ketla_contract_plan **plan = case_allocate(1, sizeof(void *));
    at_end_of_case(free_plan, plan);
    return plan;
}

static ketla_status try_plan(const problem *self, const ketla_tensor *tensors,
                             ketla_contract_plan **plan, ketla_report *report) {
    const ketla_contract_options options = {sizeof options, .bound = self->bound};
    return ketla_plan_einsum(suite_context(), self->equation, self->count, tensors, plan, &options,
                             report);
}

static ketla_contract_plan *plan_of(setting at, const problem *self) {
    ketla_tensor *tensors = inputs_of(at, self);
    for (int t = 0; t < self->count; t++) {
        tensors[t].data = self->bound[t] != 0 ? tensors[t].data : NULL;
    }
    ketla_contract_plan **plan = new_plan();
    REQUIRE_OK(try_plan(self, tensors, plan, NULL));
    return *plan;
}

static ketla_report check_run(setting at, const problem *self, const ketla_contract_plan *plan,
                              ketla_scalar alpha, host_tensor product) {
    ketla_scalar beta = sample_factor(at.dtype);
    const ketla_tensor *tensors = unbound_of(self, inputs_of(at, self));
    host_tensor old = self->values[self->count];
    ketla_tensor *c = tensor_input_output(at, spoiled_if_unread(beta, old));
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_contract_plan_run(suite_context(), plan, alpha, tensors, beta, c, &report));
    check_tensor(at.dtype, fetch_tensor(c), tensor_sum(alpha, product, beta, old));
    return report;
}

static void check_random_plans(bool binds) {
    for (int trial = 0; trial < 24 * COUNT_OF(equations); trial++) {
        const char *equation = equations[trial % COUNT_OF(equations)];
        begin_case("trial %d, %s", trial, equation);
        setting at = plain_setting(KETLA_F32 + trial % 4);
        alphabet letters = sample_letters(equation == two_sites ? 3 : trial % 7 == 0 ? 12 : 4);
        problem self = sample_problem(at.dtype, equation, &letters, sample_below(2) == 0);
        int64_t unbound = sample_below(self.count);
        for (int t = 0; t < self.count && binds; t++) {
            self.bound[t] = t != unbound && sample_below(4) > 0;
            thin_out(self.values[t], sample_below(3) == 0 ? 5 : 1);
        }
        host_tensor product = host_einsum(equation, self.values);
        ketla_contract_plan *plan = plan_of(sample_below(2) == 0 ? at : scattered(at), &self);
        for (int run = 0; run < 4; run++) {
            check_run(run % 2 == 0 ? at : scattered(at), &self, plan, sample_factor(at.dtype),
                      product);
        }
        end_case();
    }
}

TEST(plans_agree_with_the_plain_sum_in_any_layout_and_mix_of_types) {
    check_random_plans(false);
}

TEST(plans_with_bound_operands_agree_with_the_plain_sum) {
    check_random_plans(true);
}

/* A route that was kept for one layout must not serve another. */
TEST(one_plan_runs_on_every_order_of_its_operands_in_memory) {
    const alphabet letters = {{['a'] = 3, ['b'] = 3, ['c'] = 3, ['d'] = 3, ['e'] = 3}};
    setting at = plain_setting(KETLA_C128);
    problem self = sample_problem(at.dtype, "abc,cd,be->eda", &letters, false);
    ketla_contract_plan *plan = plan_of(at, &self);
    for (int trial = 0; trial < 100; trial++) {
        ketla_tensor *tensors = inputs_of(at, &self);
        host_tensor seen[3];
        for (int t = 0; t < 3; t++) {
            const int32_t *order = sample_order(tensors[t].modes);
            int64_t *strides = case_allocate(3, sizeof *strides);
            for (int64_t i = 0; i < tensors[t].modes; i++) {
                strides[i] = (const int64_t[]){1, 3, 9}[tensors[t].modes - 1 - order[i]];
            }
            tensors[t].strides = strides;
            tensors[t].flags = t == trial % 4 ? KETLA_FLAG_CONJUGATE : 0;
            seen[t] = permuted_tensor(self.values[t], order);
            seen[t] = t == trial % 4 ? conjugated_tensor(seen[t]) : seen[t];
        }
        ketla_tensor *c = new_tensor(3);
        REQUIRE_OK(ketla_contract_plan_run(suite_context(), plan, ketla_real(1), tensors,
                                           ketla_real(0), c, NULL));
        check_tensor(at.dtype, fetch_tensor(c), host_einsum(self.equation, seen));
    }
}

TEST(a_plan_keeps_its_own_copy_of_bound_operands) {
    setting at = plain_setting(KETLA_F64);
    for (int i = 0; i < COUNT_OF(equations); i++) {
        begin_case("%s", equations[i]);
        alphabet letters = two_site_letters(i == 0 ? 4 : 12, 2);
        problem self = sample_problem(at.dtype, equations[i], &letters, false);
        ketla_tensor *tensors = inputs_of(at, &self);
        self.bound[0] = 1;
        tensors[0] = *tensor_input_output(at, self.values[0]);
        ketla_contract_plan **plan = new_plan();
        REQUIRE_OK(try_plan(&self, tensors, plan, NULL));
        ketla_tensor row_major = tensors[0];
        row_major.strides = NULL;
        ketla_matrix entries = ketla_tensor_values(row_major);
        REQUIRE_OK(ketla_random(suite_context(), KETLA_RANDOM_NORMAL, 1, &entries));
        check_run(at, &self, *plan, ketla_real(1), host_einsum(self.equation, self.values));
        end_case();
    }
}

/* A permutation of the two sites' states has one nonzero in each row. */
TEST(a_bound_gate_takes_one_multiplication_for_each_nonzero_and_spectator) {
    const alphabet letters = {{['a'] = 7, ['c'] = 9, ['p'] = 4, ['q'] = 4, ['s'] = 4, ['t'] = 4}};
    setting at = plain_setting(KETLA_F64);
    problem self = sample_problem(at.dtype, "pqst,astc->apqc", &letters, false);
    const int32_t *image = sample_order(16);
    for (int i = 0; i < 16 * 16; i++) {
        self.values[0].values.data[i] = image[i / 16] == i % 16 ? 0.5 : 0;
    }
    self.bound[0] = 1;
    ketla_report report = check_run(at, &self, plan_of(at, &self), ketla_real(1),
                                    host_einsum(self.equation, self.values));
    CHECK_EQUAL(report.products, INT64_C(16) * 7 * 9);
}

/* The reference takes the steps one by one, since one loop over all labels would be too long. */
static host_tensor apply_two_sites(const host_tensor *v) {
    host_tensor x = host_einsum("bua,astc->bustc", (const host_tensor[]){v[0], v[1]});
    x = host_einsum("bustc,uvps->bvptc", (const host_tensor[]){x, v[2]});
    x = host_einsum("bvptc,vwqt->bpqcw", (const host_tensor[]){x, v[3]});
    return host_einsum("bpqcw,cwd->bpqd", (const host_tensor[]){x, v[4]});
}

TEST(a_plan_works_in_slices_under_a_scratch_limit) {
    enum { BOND = 24, MPO_BOND = 8, LARGEST = BOND * BOND * MPO_BOND * 4 };
    const alphabet letters = two_site_letters(BOND, MPO_BOND);
    for (int trial = 0; trial < 12; trial++) {
        begin_case("trial %d", trial);
        setting at = plain_setting(KETLA_F32 + trial % 4);
        const ketla_context_options limited = {
            sizeof limited, .scratch_limit = LARGEST * ketla_dtype_size(at.dtype)};
        problem self = sample_problem(at.dtype, two_sites, &letters, false);
        for (int t = 0; t < self.count; t++) {
            self.bound[t] = trial >= 4 && t != 1;
            thin_out(self.values[t], trial >= 8 && (t == 2 || t == 3) ? 8 : 1);
        }
        use_context(NULL, &limited);
        ketla_report report =
            check_run(at, &self, plan_of(at, &self), ketla_real(2), apply_two_sites(self.values));
        CHECK(report.scratch_bytes > 0 && report.scratch_bytes <= limited.scratch_limit);
        end_case();
    }
}

/* The given order makes an outer product, which is many times the limit. */
TEST(slices_serve_batches_diagonals_and_summed_labels) {
    static const char *const wasteful[] = {"zab,zcd,zbc->zad", "aabd,ce,bcd->e", "abz,cd,abcd->"};
    const alphabet letters = {
        {['a'] = 13, ['b'] = 11, ['c'] = 14, ['d'] = 15, ['e'] = 9, ['z'] = 3}};
    const ketla_contract_options outer = {sizeof outer, .order = (const int32_t[]){0, 1, 3, 2}};
    const ketla_context_options limited = {sizeof limited, .scratch_limit = 1 << 16};
    for (int trial = 0; trial < 4 * COUNT_OF(wasteful); trial++) {
        begin_case("trial %d", trial);
        setting at = plain_setting(KETLA_F32 + trial % 4);
        problem self = sample_problem(at.dtype, wasteful[trial / 4], &letters, false);
        use_context(NULL, &limited);
        ketla_contract_plan **plan = new_plan();
        ketla_report whole = KETLA_REPORT_INIT;
        REQUIRE_OK(ketla_plan_einsum(suite_context(), self.equation, 3, inputs_of(at, &self), plan,
                                     &outer, &whole));
        CHECK(whole.entries * ketla_dtype_size(at.dtype) > limited.scratch_limit);
        ketla_report report =
            check_run(at, &self, *plan, ketla_real(-1), host_einsum(self.equation, self.values));
        CHECK(report.entries < whole.entries && report.products >= whole.products);
        end_case();
    }
}

TEST(an_intermediate_that_no_slices_fit_is_refused) {
    setting at = plain_setting(KETLA_F64);
    ketla_tensor repeated = *tensor_input(at, constant_tensor(1, SHAPE(1, 1)));
    repeated.shape = (const int64_t[]){1 << 16, 1 << 16};
    repeated.strides = (const int64_t[]){0, 0};
    const ketla_tensor tensors[] = {repeated, repeated, repeated, repeated};
    const ketla_contract_options outer = {sizeof outer,
                                          .order = (const int32_t[]){0, 1, 4, 2, 5, 3}};
    ketla_contract_plan **plan = new_plan();
    ketla_tensor *c = new_tensor(0);
    REQUIRE_OK(ketla_plan_einsum(suite_context(), "ab,cd,ab,cd", 4, tensors, plan, &outer, NULL));
    CHECK_ERROR(ketla_contract_plan_run(suite_context(), *plan, ketla_real(1), tensors,
                                        ketla_real(0), c, NULL),
                KETLA_ERROR_MEMORY, "'d' of extent");
    CHECK_EQUAL(c->flags, KETLA_FLAG_NEW);
}

/* The operator x -> a x b has the products of the eigenvalues of a and b. */
TEST(lanczos_finds_the_lowest_value_of_a_plan) {
    enum { ORDER = 12 };
    const alphabet letters = {{['a'] = ORDER, ['b'] = ORDER, ['c'] = ORDER, ['d'] = ORDER}};
    for (setting at = {0}; each_type(&at);) {
        problem self = sample_problem(at.dtype, "ab,bc,cd->ad", &letters, false);
        for (int t = 0; t < 3; t += 2) {
            /* This is the second difference, which has the values 2 - 2 cos(k pi / (ORDER + 1)). */
            for (int i = 0; i < ORDER * ORDER; i++) {
                int distance = abs(i / ORDER - i % ORDER);
                self.values[t].values.data[i] = (t - 1) * (distance == 0 ? 2 : -(distance == 1));
            }
            self.dtypes[t] = ketla_dtype_real(at.dtype);
            self.bound[t] = 1;
        }
        ketla_operator a;
        REQUIRE_OK(ketla_contract_plan_operator(suite_context(), plan_of(at, &self), &a));
        CHECK(a.order == (int64_t)ORDER * ORDER && a.dtype == at.dtype);
        double lowest = 0;
        const ketla_matrix w = ketla_vector(KETLA_F64, &lowest, 1);
        float single = 0;
        const ketla_matrix narrow = ketla_vector(KETLA_F32, &single, 1);
        bool wide = ketla_dtype_real(at.dtype) == KETLA_F64;
        REQUIRE_OK(ketla_lanczos(suite_context(), &a, wide ? &w : &narrow, NULL, NULL, NULL));
        double largest = 2 + 2 * cos(acos(-1) / (ORDER + 1));
        CHECK(fabs((wide ? lowest : single) + largest * largest) <= 1000 * epsilon_of(at.dtype));
    }
}

TEST(bad_bindings_and_operators_are_refused) {
    const alphabet letters = {{['a'] = 2, ['b'] = 3, ['c'] = 4}};
    setting at = plain_setting(KETLA_F64);
    problem self = sample_problem(at.dtype, "ab,bc->ac", &letters, false);
    ketla_tensor *tensors = inputs_of(at, &self);
    ketla_contract_plan **plan = new_plan();
    ketla_operator a;
    CHECK_REFUSED(ketla_contract_plan_operator(suite_context(), plan_of(at, &self), &a),
                  "0 bound and 2 unbound");
    self.bound[0] = self.bound[1] = 1;
    CHECK_REFUSED(try_plan(&self, tensors, plan, NULL), "every operand is bound");
    self.bound[1] = 0;
    ketla_contract_plan *real = plan_of(at, &self);
    CHECK_REFUSED(ketla_contract_plan_operator(suite_context(), real, &a), "another shape");
    CHECK_REFUSED(ketla_contract_plan_operator(suite_context(), real, NULL), "null");
    tensors[1] = *tensor_input(plain_setting(KETLA_C128), self.values[1]);
    CHECK_REFUSED(ketla_contract_plan_run(suite_context(), real, ketla_real(1), &tensors[1],
                                          ketla_real(0), new_tensor(2), NULL),
                  "operand 1");
    CHECK_REFUSED(ketla_contract_plan_run(suite_context(), real, ketla_real(1), NULL, ketla_real(0),
                                          new_tensor(2), NULL),
                  "tensors is null");
    CHECK_EQUAL(ketla_contract_plan_free(NULL, real), KETLA_ERROR_ARGUMENT);
    tensors[1].dtype = KETLA_F32;
    CHECK_REFUSED(try_plan(&self, tensors, plan, NULL), "f32");
    tensors[1].dtype = 0;
    CHECK_REFUSED(try_plan(&self, tensors, plan, NULL), "operand 1");
    tensors[1].dtype = at.dtype;
    tensors[0].data = NULL;
    CHECK_REFUSED(try_plan(&self, tensors, plan, NULL), "operand 0");
    CHECK(*plan == NULL);
}

/* The strict backend traps on a wait or a transfer in a capture. */
TEST(later_runs_neither_upload_nor_wait_and_can_be_captured) {
    const alphabet letters = two_site_letters(3, 2);
    setting at = plain_setting(KETLA_F64);
    strict_controls *controls = require_strict();
    for (int binds = 0; binds < 2; binds++) {
        problem self = sample_problem(at.dtype, two_sites, &letters, false);
        for (int t = 0; t < self.count; t++) {
            self.bound[t] = binds == 1 && t != 1;
        }
        ketla_contract_plan *plan = plan_of(at, &self);
        ketla_tensor *tensors = inputs_of(at, &self);
        for (int run = 0; run < 3; run++) {
            ketla_tensor *c = tensor_output(at, SHAPE(3, 2, 2, 3));
            device_costs before = costs_so_far();
            controls->settings.capturing = run == 2;
            CHECK_EQUAL(ketla_contract_plan_run(suite_context(), plan, ketla_real(1),
                                                unbound_of(&self, tensors), ketla_real(0), c, NULL),
                        KETLA_OK);
            device_costs spent = costs_since(before);
            CHECK_EQUAL(try_plan(&self, tensors, new_plan(), NULL),
                        run == 2 && binds == 1 ? KETLA_ERROR_UNAVAILABLE : KETLA_OK);
            controls->settings.capturing = false;
            CHECK(run == 0 || (spent.waits == 0 && spent.uploaded_bytes == 0));
            check_tensor(at.dtype, fetch_tensor(c), apply_two_sites(self.values));
        }
    }
}

static void check_faults(const char *equation, int64_t bond, bool binds) {
    const alphabet letters = two_site_letters(bond, 2);
    setting at = {.dtype = KETLA_C128, .space = KETLA_HOST};
    problem self = sample_problem(at.dtype, equation, &letters, true);
    for (int t = 0; t < self.count; t++) {
        self.bound[t] = binds && t != 1;
    }
    host_tensor product = host_einsum(equation, self.values);
    for (fault f = {0}; each_fault(&f);) {
        ketla_tensor *tensors = inputs_of(at, &self);
        const ketla_tensor *unbound = unbound_of(&self, tensors);
        ketla_tensor *c = new_tensor(product.modes);
        ketla_contract_plan **plan = new_plan();
        arm_fault(&f);
        ketla_status status = try_plan(&self, tensors, plan, NULL);
        status = status != KETLA_OK ? status
                                    : ketla_contract_plan_run(suite_context(), *plan, ketla_real(1),
                                                              unbound, ketla_real(0), c, NULL);
        if (survives(&f, status)) {
            check_tensor(at.dtype, fetch_tensor(c), product);
        }
    }
}

TEST(each_allocation_may_fail_without_a_leak) {
    check_faults(two_sites, 2, false);
    check_faults(two_sites, 2, true);
    check_faults("ab,bc,cd->ad", 12, true);
    check_faults("zab,zbc,cd->zad", 3, true);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_agree_with_the_plain_sum_in_any_layout_and_mix_of_types),
        cmocka_unit_test(plans_with_bound_operands_agree_with_the_plain_sum),
        cmocka_unit_test(one_plan_runs_on_every_order_of_its_operands_in_memory),
        cmocka_unit_test(a_plan_keeps_its_own_copy_of_bound_operands),
        cmocka_unit_test(a_bound_gate_takes_one_multiplication_for_each_nonzero_and_spectator),
        cmocka_unit_test(a_plan_works_in_slices_under_a_scratch_limit),
        cmocka_unit_test(slices_serve_batches_diagonals_and_summed_labels),
        cmocka_unit_test(an_intermediate_that_no_slices_fit_is_refused),
        cmocka_unit_test(lanczos_finds_the_lowest_value_of_a_plan),
        cmocka_unit_test(bad_bindings_and_operators_are_refused),
        cmocka_unit_test(later_runs_neither_upload_nor_wait_and_can_be_captured),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
    };
    return RUN_SUITE(argc, argv, tests);
}
