/* Runs the cases of fortran_cases.F90, which use the Fortran module. */
#include "tests/bindings/leaks.h"
#include "tests/support/support.h"

/* Fortran calls these two. */
void fortran_check(bool holds, const char *claim);
const char *fortran_backend(void);

void fortran_check(bool holds, const char *claim) {
    CHECK_THAT(holds, "it is not so that %s", claim);
}

const char *fortran_backend(void) {
    return suite_backend();
}

void fortran_case(int number);

/* The numbers are those of the select statement there. */
#define CASE(number, name)                                                                         \
    TEST(name) {                                                                                   \
        fortran_case(number);                                                                      \
    }

CASE(1, factors_of_any_section_rebuild_it)
CASE(2, eigenproblems_and_solves_leave_no_residual)
CASE(3, a_truncation_keeps_the_leading_values)
CASE(4, contractions_of_sections_agree_with_loops)
CASE(5, tensor_factors_rebuild_the_tensor)
CASE(6, ragged_batches_agree_with_their_blocks)
CASE(7, tensors_stay_in_the_backend_between_calls)
CASE(8, parts_and_components_are_read_rightly_or_refused)
CASE(9, bad_arguments_give_a_status_and_a_message)
CASE(10, what_is_written_through_options_is_seen)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(factors_of_any_section_rebuild_it),
        cmocka_unit_test(eigenproblems_and_solves_leave_no_residual),
        cmocka_unit_test(a_truncation_keeps_the_leading_values),
        cmocka_unit_test(contractions_of_sections_agree_with_loops),
        cmocka_unit_test(tensor_factors_rebuild_the_tensor),
        cmocka_unit_test(ragged_batches_agree_with_their_blocks),
        cmocka_unit_test(tensors_stay_in_the_backend_between_calls),
        cmocka_unit_test(parts_and_components_are_read_rightly_or_refused),
        cmocka_unit_test(bad_arguments_give_a_status_and_a_message),
        cmocka_unit_test(what_is_written_through_options_is_seen),
        cmocka_unit_test(all_contexts_tensors_and_plans_were_freed),
    };
    return RUN_SUITE(argc, argv, tests);
}
