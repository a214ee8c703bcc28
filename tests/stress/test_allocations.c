/* Failing allocations in the public calls that their own topic's suite does not reach. */
#include "tests/stress/mixed.h"
#include "tests/support/faults.h"

TEST(each_allocation_of_each_call_may_fail_without_a_leak) {
    for (setting at = {0}; each_type(&at);) {
        const mixed_operands *operands = make_mixed_operands(at.dtype);
        for (int i = 0; i < mixed_call_count; i++) {
            int step = mixed_calls[i].fault_step;
            if (step == 0) {
                continue;
            }
            begin_case("%s", mixed_calls[i].name);
            for (fault f = {0}; each_fault(&f);) {
                /* A new context has its lanes still to make. */
                ketla_context *context = use_context(NULL, NULL);
                arm_fault(&f);
                if (!survives(&f, mixed_calls[i].run(context, operands))) {
                    CHECK(strstr(ketla_error_message(context), "memory") != NULL);
                    REQUIRE_OK(mixed_calls[i].run(context, operands));
                }
                f.number += f.number == 1 ? at.dtype % step : step - 1;
            }
            end_case();
        }
    }
}

TEST(a_context_that_gets_no_memory_is_null_and_says_why) {
    for (fault f = {0}; each_fault(&f);) {
        ketla_context *context = suite_context();
        arm_fault(&f);
        if (!survives(&f, ketla_context_create("strict", NULL, &context))) {
            CHECK(context == NULL && strstr(ketla_error_message(NULL), "memory") != NULL);
        }
        ketla_context_destroy(context);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_of_each_call_may_fail_without_a_leak),
        cmocka_unit_test(a_context_that_gets_no_memory_is_null_and_says_why),
    };
    return RUN_SUITE(argc, argv, tests);
}
