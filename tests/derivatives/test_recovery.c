/* What only the strict backend shows of the derivatives: failing allocations, and their costs. */
#include "tests/derivatives/rules.h"
#include "tests/support/faults.h"

static void arm(void *subject) {
    arm_fault(subject);
}

static void check_faults(setting at, problem p) {
    parts y = evaluate(at, &p);
    parts bar = sample_cotangents(at.dtype, y);
    host_matrix da = sample_direction(at.dtype, &p);
    host_matrix expected = {0};
    parts tangents = y;
    REQUIRE_OK(pull_back(at, &p, y, bar, &expected));
    REQUIRE_OK(push_forward(at, &p, y, da, &tangents));
    p.before_call = arm;
    for (int forward = 0; forward < 2; forward++) {
        for (fault f = {0}; each_fault(&f);) {
            p.subject = &f;
            parts found = y;
            if (survives(&f, forward ? push_forward(at, &p, y, da, &found)
                                     : pull_back(at, &p, y, bar, &found.of[LEFT]))) {
                CHECK(host_equal(found.of[LEFT], forward ? tangents.of[LEFT] : expected));
            }
        }
    }
}

TEST(each_allocation_may_fail_without_a_leak) {
    const setting settings[] = {{.dtype = KETLA_F64, .layout = SLICED, .space = KETLA_HOST},
                                {.dtype = KETLA_C64, .layout = ADJOINT, .space = KETLA_DEVICE}};
    use_context(NULL, NULL);
    for (int i = 0; i < COUNT_OF(settings); i++) {
        for (operation what = SVD; what < OPERATIONS; what++) {
            begin_case("%s, operation %d", ketla_dtype_name(settings[i].dtype), what);
            problem p = sample_problem(settings[i].dtype, what);
            check_faults(settings[i], p);
            if (what <= EIGH) {
                p.options.algorithm = KETLA_ALGORITHM_SUBSPACE;
                p.rule.renormalize = KETLA_RENORMALIZE_PRESERVE;
                p.rule.absorb = what == SVD ? 2 + i : 0;
                check_faults(settings[i], p);
            }
            end_case();
        }
    }
}

/* The arena hides most requests for scratch from the faults above, but a limit meets each new peak.
 */
TEST(scratch_may_run_out_at_any_point) {
    setting at = plain_setting(KETLA_C128);
    for (int i = 0; i < 2 * (OPERATIONS + 2); i++) {
        begin_case("form %d", i);
        problem p = sample_problem(at.dtype, i / 2 % OPERATIONS);
        p.options.algorithm = i / 2 >= OPERATIONS ? KETLA_ALGORITHM_SUBSPACE : KETLA_ALGORITHM_AUTO;
        parts y = evaluate(at, &p);
        ketla_status status = KETLA_ERROR_MEMORY;
        for (int64_t limit = 256; status == KETLA_ERROR_MEMORY; limit += 256 + limit / 32) {
            begin_case("limit %d", (int)limit);
            use_context(NULL, &(ketla_context_options){sizeof(ketla_context_options),
                                                       .scratch_limit = limit});
            parts found = y;
            status = i % 2 ? push_forward(at, &p, y, p.a, &found)
                           : pull_back(at, &p, y, y, &found.of[LEFT]);
            end_case();
        }
        CHECK_EQUAL(status, KETLA_OK);
        end_case();
    }
}

static void note_costs(void *subject) {
    *(device_costs *)subject = costs_so_far();
}

TEST(a_deep_truncation_takes_few_products_and_stays_on_the_device) {
    enum { ORDER = 160, RANK = 12 };
    setting at = plain_setting(KETLA_F64);
    problem p =
        truncated(EIGH, sample_with_eigenvalues(at.dtype, graded_values(ORDER, 1e-7)), RANK, 0);
    parts y = evaluate(at, &p);
    device_costs before;
    p.before_call = note_costs;
    p.subject = &before;
    host_matrix a_bar = {0};
    REQUIRE_OK(pull_back(at, &p, y, sample_cotangents(at.dtype, y), &a_bar));
    device_costs costs = costs_since(before);
    CHECK_EQUAL(p.report.algorithm, KETLA_ALGORITHM_SUBSPACE);
    CHECK(p.report.steps <= 20);
    CHECK(costs.waits <= 40 + 2 * p.report.steps);
    CHECK(costs.uploaded_bytes < (int64_t)sizeof(double) * ORDER * RANK);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
        cmocka_unit_test(scratch_may_run_out_at_any_point),
        cmocka_unit_test(a_deep_truncation_takes_few_products_and_stays_on_the_device),
    };
    return RUN_SUITE(argc, argv, tests);
}
