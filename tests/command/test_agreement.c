/* How compare judges outcomes. Working backends never disagree, so these are made up. */
#include <math.h>
#include <string.h>

#include "tests/support/cases.h"
#include "tests/support/suite.h"
#include "tools/factorizations/agreement.h"
#include "tools/operations/difference.h"

static outcome made_up(double *values, int64_t rank, double weight) {
    return (outcome){.dtype = KETLA_F64,
                     .order = 100,
                     .norm = 5,
                     .values = values,
                     .report = {.rank = rank, .discarded_weight = weight}};
}

/* A null `wanted` means that they agree. The order of the two must not matter. */
static void check_verdict(const factorization *method, const options *call, outcome first,
                          outcome second, const char *wanted) {
    agreement both[] = {method->compare(call, &first, &second),
                        method->compare(call, &second, &first)};
    for (int index = 0; index < COUNT_OF(both); index++) {
        const char *problem = agreement_problem(&both[index]);
        CHECK_THAT(wanted == NULL ? problem == NULL
                                  : problem != NULL && strstr(problem, wanted) != NULL,
                   "wanted \"%s\", but got \"%s\"", wanted != NULL ? wanted : "agreement",
                   problem != NULL ? problem : "agreement");
    }
}

TEST(singular_values_and_weights_must_agree_within_their_bounds) {
    const options call = {0};
    outcome exact = made_up((double[]){4, 2}, 2, 0.2);
    const factorization *svd = &svd_factorization;
    check_verdict(svd, &call, exact, made_up((double[]){4, 2 + 1e-13}, 2, 0.2 + 1e-14), NULL);
    check_verdict(svd, &call, exact, made_up((double[]){4, 2 + 1e-12}, 2, 0.2), "values");
    check_verdict(svd, &call, exact, made_up((double[]){4, NAN}, 2, 0.2), "values");
    check_verdict(svd, &call, exact, made_up((double[]){4, 2}, 2, 0.2 + 1e-12), "weights");
}

TEST(ranks_may_differ_only_by_values_that_sit_on_a_limit) {
    outcome one = made_up((double[]){4}, 1, 0.36);
    outcome two = made_up((double[]){4, 2}, 2, 0.2);
    const factorization *svd = &svd_factorization;
    check_verdict(svd, &(options){.truncation.rtol = 0.5}, one, two, NULL);
    check_verdict(svd, &(options){.truncation.discard = 0.36}, one, two, NULL);
    check_verdict(svd, &(options){.truncation.atol = 1.9}, one, two, "ranks");
    check_verdict(svd, &(options){.truncation.discard = 0.3}, one, two, "ranks");
}

TEST(eigenvalue_counts_may_differ_only_at_the_ends_of_a_range) {
    const options call = {.subset = {.subset = KETLA_SUBSET_RANGE, .range_high = 3}};
    const factorization *eigh = &eigh_factorization;
    outcome inner = made_up((double[]){1, 2}, 2, 0);
    check_verdict(eigh, &call, inner, made_up((double[]){1e-16, 1, 2, 3}, 4, 0), NULL);
    check_verdict(eigh, &call, inner, made_up((double[]){1, 2, 2.5}, 3, 0), "numbers");
    check_verdict(eigh, &call, inner, made_up((double[]){1e-16, 1, 2.1}, 3, 0), "values differ");
    check_verdict(eigh, &(options){0}, inner, made_up((double[]){1, 2.1}, 2, 0), "values differ");
}

TEST(a_residual_may_exceed_rounding_only_by_what_was_discarded) {
    outcome result = made_up(NULL, 0, 0.25);
    result.residual = 0.5;
    CHECK(outcome_problem(&result) != NULL);
    result.truncates = true;
    CHECK(outcome_problem(&result) == NULL);
    result.orthogonality = 1e-11;
    CHECK(outcome_problem(&result) != NULL);
    result.orthogonality = 0;
    result.residual = 0.5 + 1e-11;
    CHECK(outcome_problem(&result) != NULL);
    result.residual = NAN;
    CHECK(outcome_problem(&result) != NULL);
}

TEST(sparse_answers_need_one_pattern_and_close_values) {
    const int32_t offsets[] = {0, 1, 1, 2};
    const int64_t rows[] = {0, 2, 2};
    const int64_t cols[] = {1, 0, 2};
    const answer csr = {.result.sparse = ketla_csr(KETLA_F64, 3, 3, 2, 32, offsets,
                                                   (int32_t[]){1, 0}, (double[]){5, 7}),
                        .entry_bound = 0.25};
    answer coo = {.result.sparse =
                      ketla_coo(KETLA_F64, 3, 3, 2, 64, rows, cols, (double[]){5, 7.25, 0})};
    agreement found = answers_compare(&csr, &coo);
    CHECK(found.difference == 0.25 && agreement_problem(&found) == NULL);
    coo.result.sparse.count = 3;
    CHECK(answers_compare(&csr, &coo).problem != NULL &&
          answers_compare(&coo, &csr).problem != NULL);
    coo.result.sparse = ketla_coo(KETLA_F64, 3, 3, 2, 64, rows, cols, (double[]){NAN, 7});
    found = answers_compare(&csr, &coo);
    CHECK(found.problem == NULL && agreement_problem(&found) != NULL);
    CHECK(answer_problem(&(answer){.has_residual = true, .residual = NAN, .residual_bound = 1}) !=
          NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(singular_values_and_weights_must_agree_within_their_bounds),
        cmocka_unit_test(ranks_may_differ_only_by_values_that_sit_on_a_limit),
        cmocka_unit_test(eigenvalue_counts_may_differ_only_at_the_ends_of_a_range),
        cmocka_unit_test(a_residual_may_exceed_rounding_only_by_what_was_discarded),
        cmocka_unit_test(sparse_answers_need_one_pattern_and_close_values),
    };
    return RUN_SUITE(argc, argv, tests);
}
