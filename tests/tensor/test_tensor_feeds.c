/* Plans whose intermediates are large beside their results. The CPU gathers those while it
 * multiplies them, and forms a large product of short inner length in blocks. */
#include <stdio.h>

#include "tests/tensor/block_operands.h"

static ketla_leg leg_of(int64_t even, int64_t odd, int32_t direction) {
    static const int64_t charges[] = {0, 1};
    int64_t *extents = case_allocate(2, sizeof *extents);
    extents[0] = even;
    extents[1] = odd;
    return (ketla_leg){2, charges, extents, direction, 0};
}

static leg_set parity_legs(void) {
    static const ketla_symmetry z2 = {.count = 1, .moduli = {2}};
    return (leg_set){.symmetry = &z2};
}

/* Writes each # of the pattern as the next of the terms, in small letters. */
static const char *equation_from(const char *pattern, const char *const *terms) {
    char text[64];
    int length = 0;
    for (const char *next = pattern; *next != '\0'; next++) {
        length += snprintf(text + length, sizeof text - (size_t)length, "%s",
                           *next == '#' ? *terms++ : (char[]){*next, '\0'});
    }
    return in_small_letters(text);
}

/* Contracts the operands from the first to the last, with random factors. The first is bound. */
static void check_plan(setting at, const leg_set *set, int count, const char *const *terms,
                       const host_blocks *operands, host_tensor expected) {
    ketla_block_tensor tensors[3];
    for (int t = 0; t < count; t++) {
        tensors[t] = *block_input(at, operands[t]);
    }
    const ketla_contract_options options = {sizeof options, .order = (int32_t[]){0, 1, 3, 2},
                                            .bound = (int32_t[]){1, 0, 0}};
    ketla_block_plan *plan = NULL;
    REQUIRE_OK(ketla_plan_block_einsum(suite_context(),
                                       equation_from(count == 3 ? "#,#,#->#" : "#,#->#", terms),
                                       count, tensors, &plan, &options, NULL));
    host_blocks old = blocks_with_total(at.dtype, set, terms[count], (charge){{0}});
    ketla_scalar alpha = sample_factor(at.dtype), beta = sample_factor(at.dtype);
    ketla_block_tensor *c =
        beta.re != 0 || beta.im != 0 ? block_input_output(at, old) : block_output(at, old);
    CHECK_EQUAL(ketla_block_plan_run(suite_context(), plan, alpha, tensors + 1, beta, c, NULL),
                KETLA_OK);
    CHECK_EQUAL(ketla_block_plan_free(suite_context(), plan), KETLA_OK);
    old.dense = tensor_sum(alpha, expected, beta, old.dense);
    check_blocks(c, old);
}

/* A sparse w turns the legs e and h of x into f and g. Then r takes f and b, and leaves the short
 * leg d. Some slabs of w x are zero, and one is the sum of many. */
static void check_moves_then_product(setting at, leg_set *set, int form) {
    static const char *const middles[] = {"cehb", "ehbc", "becH", "bceh"};
    static const char *const lasts[] = {"BFd", "dFB", "FdB"}, *const results[] = {"cgd", "dgc"};
    set->legs['e' - 'a'] = leg_of(5, 5, KETLA_LEG_IN);
    set->legs['f' - 'a'] = leg_of(3, 3, KETLA_LEG_IN);
    set->legs['g' - 'a'] = set->legs['h' - 'a'] = leg_of(1, 1, KETLA_LEG_IN);
    int64_t middle = form % COUNT_OF(middles);
    const char *terms[] = {middle == 2 ? "fgEh" : "fgEH", middles[middle],
                           lasts[sample_below(COUNT_OF(lasts))],
                           results[sample_below(COUNT_OF(results))]};
    host_blocks operands[3];
    for (int t = 0; t < 3; t++) {
        operands[t] = blocks_with_total(at.dtype, set, terms[t], (charge){{0}});
    }
    for (int64_t k = 0, slab = 20; k < operands[0].dense.values.rows; k++) {
        operands[0].dense.values.data[k] *= k < slab || (k / slab % 4 != 1 && sample_below(8) == 0);
    }
    host_tensor moved = host_einsum(equation_from("#,#->cgfb", terms),
                                    (host_tensor[]){operands[0].dense, operands[1].dense});
    check_plan(at, set, 3, terms, operands,
               host_einsum(equation_from("cgfb,#->#", terms + 2),
                           (host_tensor[]){moved, operands[2].dense}));
}

TEST(a_large_intermediate_gives_the_dense_contraction) {
    use_context(NULL, &(ketla_context_options){sizeof(ketla_context_options), .threads = 2});
    for (setting at = {0}; each_type(&at);) {
        for (int form = at.dtype == KETLA_F64; form < 4 && !ketla_dtype_is_complex(at.dtype);
             form += 2) {
            begin_case("form %d", form);
            int64_t length = at.dtype == KETLA_F64 ? 220 : 440;
            leg_set set = parity_legs();
            set.legs['b' - 'a'] = leg_of(101, 62, KETLA_LEG_IN);
            set.legs['c' - 'a'] = leg_of(length + 3, length - 7, KETLA_LEG_IN);
            set.legs['d' - 'a'] = leg_of(13, 5, KETLA_LEG_IN);
            check_moves_then_product(at, &set, form);
            end_case();
        }
    }
}

TEST(intermediates_of_any_shape_may_be_gathered_late) {
    require_strict()->settings.tuning.fed_factors_min_bytes = 0;
    use_context(NULL, NULL);
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 16 && !ketla_dtype_is_complex(at.dtype); trial++) {
            begin_case("trial %d", trial);
            leg_set set = parity_legs();
            set.legs['b' - 'a'] = leg_of(20 + sample_below(30), 1 + trial % 4 * 5, KETLA_LEG_IN);
            set.legs['c' - 'a'] = leg_of(14 + sample_below(30), 1 + trial / 4 * 5, KETLA_LEG_IN);
            set.legs['d' - 'a'] = leg_of(12 + sample_below(3), 1 + sample_below(5), KETLA_LEG_IN);
            check_moves_then_product(scattered(at), &set, (int)sample_below(4));
            end_case();
        }
    }
}

TEST(a_large_product_of_short_inner_length_gives_the_plain_sum) {
    static const char *const forms[][3] = {
        {"aB", "bC", "aC"}, {"Ba", "Cb", "aC"}, {"aB", "Cb", "Ca"}, {"Ba", "bC", "Ca"}};
    for (setting at = {0}; each_type(&at);) {
        for (int form = 0; form < COUNT_OF(forms) && !ketla_dtype_is_complex(at.dtype); form++) {
            begin_case("form %d", form);
            leg_set set = parity_legs();
            set.legs[0] = leg_of(97 + sample_below(24), 48 + sample_below(24), KETLA_LEG_IN);
            set.legs[1] = leg_of(form == 0 ? 47 : 9, 1 + sample_below(8), KETLA_LEG_IN);
            set.legs[2] = leg_of(form == 0 ? 1400 : 100, 48 + sample_below(24), KETLA_LEG_IN);
            const host_blocks operands[] = {
                blocks_with_total(at.dtype, &set, forms[form][0], (charge){{0}}),
                blocks_with_total(at.dtype, &set, forms[form][1], (charge){{0}})};
            check_plan(at, &set, 2, forms[form], operands,
                       host_einsum(equation_from("#,#->#", forms[form]),
                                   (host_tensor[]){operands[0].dense, operands[1].dense}));
            end_case();
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_intermediate_gives_the_dense_contraction),
        cmocka_unit_test(intermediates_of_any_shape_may_be_gathered_late),
        cmocka_unit_test(a_large_product_of_short_inner_length_gives_the_plain_sum),
    };
    return RUN_SUITE(argc, argv, tests);
}
