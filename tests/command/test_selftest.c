/* The selftest command, and whether its probes can tell a wrong answer. */
#include <math.h>
#include <string.h>

#include "tests/command/launch.h"
#include "tools/selftest/probe.h"

TEST(every_fault_has_a_right_answer) {
    const char *text = succeeded(LAUNCH("selftest --json --backend %s", suite_backend())).out;
    const known_fault *const topics[] = {dense_faults, eigen_faults, sparse_faults, process_faults};
    for (int topic = 0; topic < COUNT_OF(topics); topic++) {
        for (const known_fault *fault = topics[topic]; fault->name != NULL; fault++) {
            char quoted[64];
            (void)snprintf(quoted, sizeof quoted, "\"%s\"", fault->name);
            const char *entry = strstr(text, quoted);
            CHECK_THAT(entry != NULL && strstr(entry, "\"right\"") != NULL &&
                           strstr(entry, "\"right\"") < strchr(entry, '}'),
                       "%s is not right in %s", fault->name, text);
        }
    }
}

static void spoil_a_factor(probe *self) {
    ketla_matrix a = probe_random(self, KETLA_C128, 6, 4), q = probe_matrix(self, a.dtype, 6, 4);
    ketla_matrix r = probe_matrix(self, a.dtype, 4, 4);
    expect_ok(self, ketla_qr(self->context, &a, &q, &r, NULL, NULL));
    set_entry(r, 0, 1, entry_of(r, 0, 1) + (self->algorithm == KETLA_ALGORITHM_VENDOR) * 1e-10);
    expect_product(self, a, q, NULL, r);
}

static void give_nan_vectors(probe *self) {
    expect_orthonormal(self, ketla_col_major(KETLA_F64, (double[]){NAN, 0, 0, 1}, 2, 2), 2);
}

static void ask_for_too_much(probe *self) {
    ketla_matrix a;
    expect_ok(self, ketla_matrix_alloc(self->context, KETLA_F64, 1 << 25, 1 << 25, &a));
}

TEST(a_wrong_answer_is_told_from_a_want_of_memory) {
    backend where = {.context = suite_context()};
    probe result;
    probe_run(&where, &(known_fault){.attempt = spoil_a_factor}, &result);
    CHECK_EQUAL(result.outcome, VERDICT_RIGHT);
    probe_run(&where, &(known_fault){.attempt = spoil_a_factor, .has_algorithm = true}, &result);
    CHECK_EQUAL(result.outcome, VERDICT_WRONG);
    check_contains(result.detail, "with vendor, the residual");
    probe_run(&where, &(known_fault){.attempt = give_nan_vectors}, &result);
    CHECK_EQUAL(result.outcome, VERDICT_WRONG);
    probe_run(&where, &(known_fault){.attempt = ask_for_too_much}, &result);
    CHECK_EQUAL(result.outcome, VERDICT_SKIPPED);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fault_has_a_right_answer),
        cmocka_unit_test(a_wrong_answer_is_told_from_a_want_of_memory),
    };
    return RUN_SUITE(argc, argv, tests);
}
