/* Contractions of dense tensors, and equations, against one loop over all labels. */
#include <stdio.h>

#include "tests/support/faults.h"
#include "tests/tensor/operands.h"

enum { MOST_OPERANDS = 6, TERM_SIZE = 24, EQUATION_SIZE = 200 };

typedef struct problem {
    alphabet letters;
    int count;
    char terms[MOST_OPERANDS + 1][TERM_SIZE]; /* the output's is the last */
} problem;

static const char *equation_of(const problem *task) {
    char *equation = case_allocate(EQUATION_SIZE, 1);
    for (int t = 0, length = 0; t <= task->count; t++) {
        const char *before = t == task->count ? "->" : t > 0 ? "," : "";
        length += snprintf(equation + length, (size_t)(EQUATION_SIZE - length), "%s%s", before,
                           task->terms[t]);
    }
    return equation;
}

static void add_label(problem *task, int t, int label) {
    size_t length = strlen(task->terms[t]);
    size_t place = (size_t)sample_below((int64_t)length + 1);
    memmove(task->terms[t] + place + 1, task->terms[t] + place, length - place);
    task->terms[t][place] = (char)label;
}

/* Most labels join two terms. The others are batches, diagonals, traces and lone sums. */
static problem sample_problem(int count, int64_t longest, int64_t volume) {
    problem task = {.count = count};
    for (int label = 'a' + (int)sample_below(8); label >= 'a'; label--) {
        int64_t extent = sample_below(60) == 0 ? 0 : 1 + sample_below(smaller(longest, volume));
        volume /= larger(extent, 1);
        task.letters.extents[label] = extent;
        const int32_t *holders = sample_order(count + 1);
        int ends = sample_below(4) > 0 ? 2 : 1 + (int)sample_below(count + 1);
        for (int k = 0; k < ends; k++) {
            int t = ends == 1 ? holders[k] % count : holders[k];
            add_label(&task, t, label);
            if (t < count && extent <= 5 && sample_below(ends == 1 ? 2 : 14) == 0) {
                add_label(&task, t, label);
            }
        }
    }
    return task;
}

static void sample_operands(ketla_dtype dtype, const problem *task, host_tensor *values) {
    for (int t = 0; t <= task->count; t++) {
        values[t] = sample_term(dtype, &task->letters, task->terms[t]);
        if (values[t].modes > 0 && sample_below(12) == 0) {
            values[t] = repeated_tensor(values[t], sample_below(values[t].modes));
        }
    }
}

static void check_pair(setting at, const problem *task, ketla_scalar alpha, ketla_scalar beta) {
    host_tensor values[3] = {{0}};
    sample_operands(at.dtype, task, values);
    const ketla_tensor *a = tensor_input(at, spoiled_if_unread(alpha, values[0]));
    const ketla_tensor *b = tensor_input(at, values[1]);
    ketla_tensor *c = tensor_input_output(at, spoiled_if_unread(beta, values[2]));
    REQUIRE_OK(ketla_contract(suite_context(), alpha, a, labels_of(task->terms[0]), b,
                              labels_of(task->terms[1]), beta, c, labels_of(task->terms[2])));
    check_tensor(at.dtype, fetch_tensor(c),
                 tensor_sum(alpha, host_einsum(equation_of(task), values), beta, values[2]));
}

static void check_random_pairs(int trials, int64_t longest, int64_t volume) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < trials; trial++) {
            problem task = sample_problem(2, longest, volume);
            begin_case("trial %d, %s", trial, equation_of(&task));
            ketla_scalar alpha = sample_factor(at.dtype);
            check_pair(trial % 4 == 0 ? at : scattered(at), &task, alpha, sample_factor(at.dtype));
            end_case();
        }
    }
}

TEST(small_pairs_agree_with_the_plain_sum) {
    check_random_pairs(400, 4, 1000);
}

TEST(larger_pairs_agree_with_the_plain_sum) {
    check_random_pairs(50, 20, 20000);
}

TEST(the_costs_of_copies_calls_and_batches_do_not_change_the_result) {
    static const int64_t costs[][3] = {
        {0, 0, 0}, {0, 100000, 100000}, {1000, 0, 0}, {1, 0, 100000}, {1, 100000, 0}};
    for (int i = 0; i < COUNT_OF(costs); i++) {
        kt_tuning *tuning = &require_strict()->settings.tuning;
        begin_case("costs %d", i);
        tuning->entry_cost = costs[i][0];
        tuning->call_cost = costs[i][1];
        tuning->product_cost = costs[i][2];
        use_context(NULL, NULL);
        check_random_pairs(60, 5, 2000);
        end_case();
    }
}

TEST(the_usual_products_agree_at_sizes_that_loop_batch_and_copy) {
    static const problem tasks[] = {
        {{{['a'] = 30, ['b'] = 3, ['c'] = 33, ['d'] = 31}}, 2, {"abc", "cd", "abd"}},
        {{{['a'] = 20, ['b'] = 6, ['c'] = 150, ['d'] = 5}}, 2, {"abc", "db", "adc"}},
        {{{['a'] = 40, ['b'] = 2, ['c'] = 45, ['d'] = 38}}, 2, {"bac", "bdc", "ad"}},
        {{{['a'] = 17, ['b'] = 19, ['c'] = 18, ['z'] = 9}}, 2, {"zab", "bzc", "azc"}},
        {{{['a'] = 9, ['b'] = 8, ['c'] = 7, ['d'] = 10, ['e'] = 11}}, 2, {"abcd", "dbe", "cea"}},
        {{{['a'] = 270, ['b'] = 250}}, 2, {"ab", "ba", "ab"}},
        {{{['a'] = 300, ['b'] = 70}}, 2, {"a", "b", "ba"}},
        {{{['a'] = 90, ['b'] = 110}}, 2, {"ab", "ba", ""}},
    };
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(tasks); i++) {
            begin_case("%s", equation_of(&tasks[i]));
            check_pair((i + at.step) % 3 == 0 ? scattered(at) : at, &tasks[i], ketla_real(-2),
                       ketla_real(i % 2));
            end_case();
        }
    }
}

TEST(a_batch_may_have_more_than_65535_products) {
    const problem task = {
        {{['z'] = 65600, ['i'] = 2, ['j'] = 2, ['k'] = 2}}, 2, {"zij", "zjk", "zik"}};
    const problem dots = {{{['z'] = 65600, ['j'] = 2}}, 2, {"zj", "zj", "z"}};
    for (setting at = {0}; each_type(&at);) {
        check_pair(at, at.step % 3 == 1 ? &task : &dots, ketla_real(1), ketla_real(at.step % 2));
    }
}

TEST(a_batch_of_large_products_need_not_divide_among_the_threads) {
    const problem task = {
        {{['z'] = 3, ['i'] = 165, ['j'] = 163, ['k'] = 161}}, 2, {"zij", "zkj", "zik"}};
    check_pair(plain_setting(KETLA_F64), &task, ketla_real(1), ketla_real(2));
}

static ketla_status einsum(const char *equation, int64_t count, const ketla_tensor *tensors,
                           ketla_tensor *c) {
    return ketla_einsum(suite_context(), equation, count, tensors, c, NULL, NULL);
}

TEST(equations_of_one_to_six_operands_agree_with_the_plain_sum) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 180; trial++) {
            problem task = sample_problem(1 + trial % MOST_OPERANDS, 4, 1500);
            begin_case("trial %d, %s", trial, equation_of(&task));
            host_tensor values[MOST_OPERANDS + 1];
            sample_operands(at.dtype, &task, values);
            host_tensor expected = host_einsum(equation_of(&task), values);
            ketla_tensor *c = sample_below(2) == 0
                                  ? new_tensor(expected.modes)
                                  : tensor_output(scattered(at), expected.modes, expected.shape);
            REQUIRE_OK(einsum(equation_of(&task), task.count,
                              tensor_inputs(scattered(at), task.count, values), c));
            check_tensor(at.dtype, fetch_tensor(c), expected);
            end_case();
        }
    }
}

TEST(dots_broadcast_and_outputs_may_be_implicit) {
    static const alphabet letters = {{['B'] = 2,
                                      ['i'] = 3,
                                      ['j'] = 4,
                                      ['k'] = 2,
                                      ['x'] = 5,
                                      ['y'] = 3,
                                      ['u'] = 1,
                                      ['v'] = 1,
                                      ['o'] = 0}};
    static const struct {
        const char *written;
        int count;
        const char *terms[3];
    } cases[] = {
        {"kj,ji", 2, {"kj", "ji", "ik"}},
        {"iBk", 1, {"iBk", "Bik"}},
        {"ii", 1, {"ii", ""}},
        {"", 1, {"", ""}},
        {",", 2, {"", "", ""}},
        {" i j , j -> i ", 2, {"ij", "j", "i"}},
        {"...ij,...jk->...ik", 2, {"xyij", "yjk", "xyik"}},
        {"...ij,...jk", 2, {"xuij", "vyjk", "xyik"}},
        {"i...j,j...->...i", 2, {"iuj", "jxy", "xyi"}},
        {"i...i", 1, {"ixyi", "xy"}},
        {"...,...", 2, {"u", "o", "o"}},
        {"...,...", 2, {"o", "u", "o"}},
        {"...i,...i->i...", 2, {"ui", "ui", "iu"}},
        {"i...,i->...", 2, {"i", "i", ""}},
    };
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(cases); i++) {
            begin_case("\"%s\"", cases[i].written);
            problem task = {letters, .count = cases[i].count};
            for (int t = 0; t <= task.count; t++) {
                (void)snprintf(task.terms[t], TERM_SIZE, "%s", cases[i].terms[t]);
            }
            host_tensor values[3];
            sample_operands(at.dtype, &task, values);
            ketla_tensor *c = new_tensor(values[task.count].modes);
            REQUIRE_OK(einsum(cases[i].written, task.count,
                              tensor_inputs(scattered(at), task.count, values), c));
            check_tensor(at.dtype, fetch_tensor(c), host_einsum(equation_of(&task), values));
            end_case();
        }
    }
}

TEST(labels_are_any_integers_and_operands_may_have_64_modes) {
    setting at = scattered(plain_setting(KETLA_C128));
    int32_t labels[96];
    int64_t shape[96];
    for (int i = 0; i < 96; i++) {
        labels[i] = i % 2 == 0 ? INT32_MIN + i + 1 : INT32_MAX - i + 1;
        shape[i] = i % 32 == 5 ? 3 + i / 32 : 1;
    }
    int32_t kept[64];
    memcpy(kept, labels, sizeof kept / 2);
    memcpy(kept + 32, labels + 64, sizeof kept / 2);
    host_tensor a = sample_tensor(at.dtype, 64, shape);
    host_tensor b = sample_tensor(at.dtype, 64, shape + 32);
    ketla_tensor *c = new_tensor(64);
    REQUIRE_OK(ketla_contract(suite_context(), ketla_real(1), tensor_input(at, a), labels,
                              tensor_input(at, b), labels + 32, ketla_real(1), c, kept));
    host_matrix product =
        host_product((host_matrix){5, 4, b.values.data}, (host_matrix){4, 3, a.values.data});
    check_close("c", fetch_tensor(c).values, (host_matrix){15, 1, product.data}, 1e-13);
}

TEST(strides_that_suit_gemm_need_no_scratch) {
    static const alphabet letters = {{['a'] = 48, ['b'] = 4, ['c'] = 56, ['d'] = 40, ['z'] = 3}};
    static const char *const cases[][4] = {{"abc,cd->abd", "abc", "cd", "abd"},
                                           {"abc,abd->dc", "abc", "abd", "dc"},
                                           {"cab,dc->abd", "cab", "dc", "abd"},
                                           {"zac,zdc->zad", "zac", "zdc", "zad"}};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(cases); i++) {
            const host_tensor values[] = {sample_term(at.dtype, &letters, cases[i][1]),
                                          sample_term(at.dtype, &letters, cases[i][2])};
            ketla_report report = KETLA_REPORT_INIT;
            REQUIRE_OK(ketla_einsum(suite_context(), cases[i][0], 2, tensor_inputs(at, 2, values),
                                    new_tensor((int64_t)strlen(cases[i][3])), NULL, &report));
            CHECK_THAT(report.scratch_bytes == 0, "%s takes scratch", cases[i][0]);
        }
    }
}

TEST(a_repeated_contraction_neither_waits_nor_allocates) {
    strict_controls *strict = require_strict();
    setting at = plain_setting(KETLA_F64);
    host_tensor a = sample_tensor(at.dtype, SHAPE(5, 5, 5));
    const ketla_tensor *tensors = tensor_inputs(at, 3, (const host_tensor[]){a, a, a});
    ketla_tensor *c = tensor_output(at, SHAPE(5, 5));
    REQUIRE_OK(einsum("abc,cda,bex->ed", 3, tensors, c));
    int64_t waits = strict->counts.waits;
    int64_t allocations = strict->counts.allocations;
    REQUIRE_OK(einsum("abc,cda,bex->ed", 3, tensors, c));
    CHECK_EQUAL(strict->counts.waits, waits);
    CHECK_EQUAL(strict->counts.allocations, allocations);
}

TEST(a_malformed_equation_is_refused_with_its_cause) {
    static const char *const cases[][2] = {
        {"ij,j1->i", "character 4"},
        {"ij,jk-ik", "character 5"},
        {"ij,j..k", "character 4"},
        {"ij,...j...k", "second \"...\""},
        {"ij,jk->ik->", "after its output"},
        {"ij,jk->i,k", "after its output"},
        {"ij,\xc3\xa9", "character 3"},
        {"ij->ij", "1 operands"},
        {"ij,jk,kl", "3 operands"},
        {"ij,jkl", "operand 1 has 2 modes"},
        {"i,jk", "operand 0 has 2 modes"},
        {"ij,jk->iz", "'z' of the output is in no operand"},
        {"ij,jk->ii", "'i' of the output is there twice"},
        {"ij,ik->jk", "'i' has extent 2 in operand 0, but 3"},
        {"ii,jk->jk", "'i' has extent 2"},
        {"...,...", "'...' has extent"},
        {"...j,jk->k", "needs \"...\""},
        {"ij,jk->ijk", "c has 2 modes"},
        {"...,jk->abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyzabcdefghijkl", "needs"},
        {"ij,jk->abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyzabcdefghijklm", "too many"},
        {NULL, "equation"},
    };
    setting at = plain_setting(KETLA_F64);
    const host_tensor values[] = {sample_tensor(at.dtype, SHAPE(2, 3)),
                                  sample_tensor(at.dtype, SHAPE(3, 4))};
    const ketla_tensor *tensors = tensor_inputs(at, 2, values);
    ketla_tensor *c = new_tensor(2);
    for (int i = 0; i < COUNT_OF(cases); i++) {
        CHECK_REFUSED(einsum(cases[i][0], 2, tensors, c), cases[i][1]);
    }
    CHECK_REFUSED(einsum("", 0, tensors, c), "count");
    CHECK_REFUSED(einsum("ij,jk", 2, NULL, c), "tensors");
    CHECK_REFUSED(einsum("ij,jk", 2, tensors, NULL), "c ");
    CHECK_EQUAL(c->flags, KETLA_FLAG_NEW);
}

static ketla_status multiply(const ketla_tensor *a, const ketla_tensor *b, const int32_t *b_labels,
                             ketla_tensor *c) {
    return ketla_contract(suite_context(), ketla_real(1), a, KETLA_LABELS("ij"), b, b_labels,
                          ketla_real(0), c, KETLA_LABELS("ik"));
}

TEST(mismatched_operands_are_refused_by_label) {
    setting at = plain_setting(KETLA_C64);
    const int32_t *jk = KETLA_LABELS("jk");
    ketla_tensor *a = tensor_input_output(at, sample_tensor(at.dtype, SHAPE(2, 3)));
    host_tensor square = sample_tensor(at.dtype, SHAPE(3, 3));
    const ketla_tensor *b = tensor_input(at, square);
    ketla_tensor *c = new_tensor(2);
    CHECK_REFUSED(multiply(a, a, jk, c), "('j') has extent 3 in a, but 2 in mode 0 of b");
    CHECK_REFUSED(multiply(a, a, (const int32_t[]){-7, -7}, c), "label -7");
    CHECK_REFUSED(multiply(a, b, jk, tensor_output(at, SHAPE(2, 4))), "('k') has extent 3");
    CHECK_REFUSED(multiply(a, b, NULL, c), "labels of b");
    CHECK_REFUSED(multiply(a, b, KETLA_LABELS("j"), c), "b has 2 modes, but 1 labels");
    CHECK_REFUSED(multiply(a, b, KETLA_LABELS("jkl"), c), "b has 2 modes, but 3 labels");
    CHECK_REFUSED(multiply(a, tensor_input(with_real_type(at), square), jk, c), "f32");
    CHECK_REFUSED(multiply(a, b, jk, a), "c overlaps a");
    CHECK_REFUSED(multiply(a, new_tensor(2), jk, c), "b is new");
    CHECK_EQUAL(c->flags, KETLA_FLAG_NEW);
}

TEST(each_allocation_may_fail_without_a_leak) {
    setting at = {.dtype = KETLA_C128, .space = KETLA_HOST};
    host_tensor a = sample_tensor(at.dtype, SHAPE(4, 4, 4));
    const host_tensor values[] = {a, a, a};
    for (fault f = {0}; each_fault(&f);) {
        ketla_tensor *c = new_tensor(2);
        arm_fault(&f);
        if (survives(&f, einsum("abc,cda,bex->ed", 3, tensor_inputs(at, 3, values), c))) {
            check_tensor(at.dtype, fetch_tensor(c), host_einsum("abc,cda,bex->ed", values));
        } else {
            CHECK_EQUAL(c->flags, KETLA_FLAG_NEW);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_pairs_agree_with_the_plain_sum),
        cmocka_unit_test(larger_pairs_agree_with_the_plain_sum),
        cmocka_unit_test(the_costs_of_copies_calls_and_batches_do_not_change_the_result),
        cmocka_unit_test(the_usual_products_agree_at_sizes_that_loop_batch_and_copy),
        cmocka_unit_test(a_batch_may_have_more_than_65535_products),
        cmocka_unit_test(a_batch_of_large_products_need_not_divide_among_the_threads),
        cmocka_unit_test(equations_of_one_to_six_operands_agree_with_the_plain_sum),
        cmocka_unit_test(dots_broadcast_and_outputs_may_be_implicit),
        cmocka_unit_test(labels_are_any_integers_and_operands_may_have_64_modes),
        cmocka_unit_test(strides_that_suit_gemm_need_no_scratch),
        cmocka_unit_test(a_repeated_contraction_neither_waits_nor_allocates),
        cmocka_unit_test(a_malformed_equation_is_refused_with_its_cause),
        cmocka_unit_test(mismatched_operands_are_refused_by_label),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
    };
    return RUN_SUITE(argc, argv, tests);
}
