/* Block-sparse tensors against their dense counterparts. */
#include <ctype.h>
#include <stdio.h>

#include "tests/support/faults.h"
#include "tests/tensor/block_operands.h"

static const ketla_symmetry u1 = {.count = 1};
static const int64_t spins[] = {-1, 1};
static const int64_t ones[] = {1, 1};

/* Each trial has its own type, group and layouts. */
static void run_trials(int count, void (*check)(setting at, const leg_set *set, int trial)) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < count; trial++) {
            begin_case("trial %d", trial);
            leg_set set =
                sample_legs((int)sample_below(5), trial % 13 == 12 ? 1 : 3, 2 + trial % 2);
            check(scattered(at), &set, trial);
            end_case();
        }
    }
}

static void check_conversions(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(trial % 5));
    ketla_block_tensor *blocks = block_output(at, a);
    REQUIRE_OK(
        ketla_block_tensor_from_dense(suite_context(), tensor_input(at, a.dense), 0, blocks));
    check_blocks(blocks, a);
    ketla_tensor *dense = trial % 2 == 0 ? new_tensor(a.dense.modes)
                                         : tensor_output(at, a.dense.modes, a.dense.shape);
    REQUIRE_OK(ketla_block_tensor_to_dense(suite_context(), block_input(at, a), dense));
    check_tensor(at.dtype, fetch_tensor(dense), a.dense);
}

TEST(blocks_convert_to_and_from_dense_in_the_stated_order) {
    run_trials(40, check_conversions);
}

static void check_permutation(setting at, const leg_set *set, int trial) {
    const char *term = some_letters(trial % 5);
    host_blocks a = sample_blocks(at.dtype, set, term);
    const int32_t *order = sample_order(a.dense.modes);
    char moved[8] = "";
    for (int64_t i = 0; i < a.dense.modes; i++) {
        moved[i] = term[order[i]];
    }
    host_blocks old = blocks_with_total(at.dtype, set, moved, a.total);
    ketla_scalar alpha = sample_factor(at.dtype);
    ketla_scalar beta = sample_factor(at.dtype);
    ketla_block_tensor *b =
        beta.re == 0 && beta.im == 0 ? new_or_given(at, old) : block_input_output(at, old);
    REQUIRE_OK(
        ketla_block_tensor_permute(suite_context(), alpha, block_input(at, a), order, beta, b));
    old.dense = tensor_sum(alpha, permuted_tensor(a.dense, order), beta, old.dense);
    check_blocks(b, old);
}

TEST(permutations_agree_with_the_dense_ones) {
    run_trials(50, check_permutation);
}

static void check_dot(setting at, const leg_set *set, int trial) {
    host_blocks x = sample_blocks(at.dtype, set, some_letters(trial % 4));
    host_blocks y = blocks_with_total(at.dtype, set, some_letters(trial % 4), x.total);
    ketla_scalar dot = ketla_real(NAN);
    REQUIRE_OK(
        ketla_block_tensor_dot(suite_context(), block_input(at, x), block_input(at, y), &dot));
    check_close("the product", host_constant(1, 1, complex_of(dot.re, dot.im)),
                host_product(host_adjoint(x.dense.values), y.dense.values),
                residual_bound(at.dtype, x.dense.values.rows));
}

TEST(the_dot_product_conjugates_its_first_operand) {
    run_trials(20, check_dot);
}

/* Each of the wires joins two terms. The last term is the output's. */
static void check_network(setting at, const leg_set *set, int count, int wires) {
    char terms[6][8] = {""};
    for (int label = 'a'; label < 'a' + wires; label++) {
        const int32_t *ends = sample_order(count + 1);
        bool open = ends[0] == count || ends[1] == count;
        terms[ends[0]][strlen(terms[ends[0]])] = (char)label;
        terms[ends[1]][strlen(terms[ends[1]])] = (char)(open ? label : toupper(label));
    }
    char text[64];
    const int32_t *labels[6];
    host_tensor dense[5];
    ketla_block_tensor tensors[5];
    charge total = {{0}};
    int length = 0;
    for (int t = 0; t < count; t++) {
        const char *term = shuffled(terms[t]);
        host_blocks a = sample_blocks(at.dtype, set, term);
        total = charge_sum(set->symmetry, total, 1, a.total.parts);
        dense[t] = a.dense;
        tensors[t] = *block_input(at, a);
        labels[t] = labels_of(in_small_letters(term));
        length += snprintf(text + length, 16, "%s%s", term, t + 1 < count ? "," : "->");
    }
    (void)snprintf(text + length, 16, "%s", terms[count]);
    const char *equation = in_small_letters(text);
    host_blocks expected = blocks_with_total(at.dtype, set, terms[count], total);
    ketla_scalar alpha = count == 2 ? sample_factor(at.dtype) : ketla_real(1);
    ketla_scalar beta = count == 2 ? sample_factor(at.dtype) : ketla_real(0);
    ketla_block_tensor *c = beta.re == 0 && beta.im == 0 ? new_or_given(at, expected)
                                                         : block_input_output(at, expected);
    begin_case("%s", text);
    REQUIRE_OK(
        count == 2
            ? ketla_block_tensor_contract(suite_context(), alpha, &tensors[0], labels[0],
                                          &tensors[1], labels[1], beta, c, labels_of(terms[count]))
            : ketla_block_tensor_einsum(suite_context(), equation, count, tensors, c, NULL, NULL));
    expected.dense = tensor_sum(alpha, host_einsum(equation, dense), beta, expected.dense);
    check_blocks(c, expected);
    end_case();
}

static void check_pair(setting at, const leg_set *set, int trial) {
    check_network(at, set, 2, trial % 7 - trial % 7 / 6);
}

static void check_equation(setting at, const leg_set *set, int trial) {
    check_network(at, set, 1 + trial % 5, trial % 5 == 0 ? 3 : 4 + trial % 2);
}

TEST(contractions_agree_with_the_dense_ones) {
    run_trials(100, check_pair);
    run_trials(40, check_equation);
    for (setting at = {0}; each_type(&at);) {
        leg_set set = sample_legs(at.step - 1, 2, 40);
        check_network(at, &set, 2, 3);
    }
}

/* Fusing all legs keeps the order of storage. */
static void check_fusion(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(1 + trial % 4));
    int64_t modes = a.dense.modes;
    int64_t first = sample_below(modes);
    int64_t count = 1 + sample_below(modes - first);
    ketla_block_tensor *fused = new_blocks(modes - count + 1);
    REQUIRE_OK(ketla_block_tensor_fuse(suite_context(), block_input(at, a), first, count, fused));
    host_blocks found = fetch_blocks(fused);
    CHECK_EQUAL(found.legs[first].direction, a.legs[first].direction);
    CHECK_EQUAL(found.dense.values.rows, a.dense.values.rows);
    if (count == modes) {
        check_close("the fused entries", stored_values(found), stored_values(a), 0);
    }
    ketla_block_tensor *back = new_or_given(at, a);
    REQUIRE_OK(ketla_block_tensor_unfuse(suite_context(), block_input(at, found), first, count,
                                         a.legs + first, back));
    check_blocks(back, a);
}

TEST(splitting_a_leg_undoes_fusing) {
    run_trials(48, check_fusion);
}

static void check_fused_product(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, "abcd");
    host_blocks b = sample_blocks(at.dtype, set, trial % 2 == 0 ? "BCe" : "BC");
    const host_blocks *both[] = {&a, &b};
    ketla_block_tensor fused[2];
    for (int t = 0; t < 2; t++) {
        ketla_block_tensor *made = new_blocks(both[t]->dense.modes - 1);
        REQUIRE_OK(
            ketla_block_tensor_fuse(suite_context(), block_input(at, *both[t]), 1 - t, 2, made));
        fused[t] = *made;
    }
    ketla_block_tensor *c = new_blocks(b.dense.modes);
    REQUIRE_OK(ketla_block_tensor_einsum(suite_context(), trial % 2 == 0 ? "axd,xe" : "axd,x", 2,
                                         fused, c, NULL, NULL));
    check_tensor(at.dtype, fetch_blocks(c).dense,
                 host_einsum(trial % 2 == 0 ? "abcd,bce->ade" : "abcd,bc->ad",
                             (const host_tensor[]){a.dense, b.dense}));
}

TEST(fused_legs_contract_as_their_parts_do) {
    run_trials(10, check_fused_product);
}

static ketla_block_tensor *zeros(const ketla_symmetry *symmetry, int64_t modes,
                                 const ketla_leg *legs, int64_t total) {
    ketla_block_tensor *a = new_blocks(0);
    REQUIRE_OK(
        ketla_block_tensor_alloc(suite_context(), KETLA_F64, symmetry, modes, legs, &total, a));
    return a;
}

static ketla_leg leg_of(int32_t direction, const int64_t *charges, const int64_t *extents) {
    return (ketla_leg){2, charges, extents, direction, 0};
}

TEST(the_layout_and_a_fused_leg_are_as_described) {
    const ketla_leg legs[] = {leg_of(KETLA_LEG_OUT, spins, (const int64_t[]){2, 3}),
                              leg_of(KETLA_LEG_IN, spins, (const int64_t[]){4, 5})};
    ketla_block_tensor *a = zeros(&u1, 2, legs, 0);
    ketla_block_tensor_info info = describe_blocks(a);
    CHECK(info.blocks == 2 && info.shape[0] == 5 && info.shape[1] == 9);
    CHECK(memcmp(info.sectors, (const int64_t[]){0, 0, 1, 1}, 4 * sizeof(int64_t)) == 0);
    CHECK(info.offsets[0] == 0 && info.offsets[1] == 8 && info.offsets[2] == 23);
    check_close("the values", download(a->values), host_zeros(23, 1), 0);
    ketla_block_tensor *fused = new_blocks(1);
    REQUIRE_OK(ketla_block_tensor_fuse(suite_context(), a, 0, 2, fused));
    check_leg(&u1, describe_blocks(fused).legs,
              &(ketla_leg){3, (const int64_t[]){-2, 0, 2}, (const int64_t[]){10, 23, 12},
                           KETLA_LEG_OUT, 0});
    CHECK_EQUAL(zeros(NULL, 2, legs, 7)->values.rows, 45);
}

/* One spin is flipped, so the dense tensor would have 2^legs entries for `legs` that count. */
TEST(many_legs_with_few_blocks_are_cheap) {
    for (int count = 40; count < KETLA_MAX_MODES; count += 23) {
        ketla_leg legs[KETLA_MAX_MODES];
        int32_t labels[KETLA_MAX_MODES + 1];
        int32_t backwards[KETLA_MAX_MODES];
        for (int i = 0; i < count; i++) {
            legs[i] = leg_of(KETLA_LEG_IN, spins, ones);
            labels[i] = i;
            backwards[i] = count - 1 - i;
        }
        labels[count] = -1;
        host_matrix values = sample_gaussian(KETLA_F64, count, 1);
        ketla_block_tensor a = ketla_block_tensor_over(*zeros(&u1, count, legs, 2 - count),
                                                       *input(plain_setting(KETLA_F64), values));
        ketla_block_tensor *b = new_blocks(count);
        REQUIRE_OK(ketla_block_tensor_permute(suite_context(), ketla_real(1), &a, backwards,
                                              ketla_real(0), b));
        CHECK(download(b->values).data[3] == values.data[count - 4]);
        ketla_block_tensor bra = ketla_block_tensor_conjugate(*b);
        ketla_block_tensor *square = new_blocks(0);
        REQUIRE_OK(ketla_block_tensor_contract(suite_context(), ketla_real(1), &a, labels, &bra,
                                               backwards, ketla_real(0), square, NULL));
        check_close("the square", download(square->values),
                    host_product(host_adjoint(values), values), 1e-12);
        ketla_block_tensor *r = new_blocks(count / 2 + 1);
        REQUIRE_OK(ketla_block_tensor_qr(suite_context(), &a, labels, NULL, NULL, r,
                                         labels + count - count / 2, NULL, NULL));
        CHECK_BOUND("r's norm",
                    fabs(host_norm_frobenius(download(r->values)) - host_norm_frobenius(values)),
                    1e-12);
    }
}

/* Such legs are searched by charge. Each fused sector lists its pairs of indices in order. */
TEST(legs_with_many_sectors_keep_the_stated_orders) {
    for (int trial = 0; trial < 10; trial++) {
        begin_case("trial %d", trial);
        leg_set set = sample_legs(trial, 100, 1);
        check_conversions(plain_setting(KETLA_F64), &set, 2);
        host_blocks a = sample_blocks(KETLA_F64, &set, "ab");
        ketla_block_tensor *fused = new_blocks(1);
        REQUIRE_OK(ketla_block_tensor_fuse(suite_context(),
                                           block_input(plain_setting(KETLA_F64), a), 0, 2, fused));
        check_close("the fused entries", download(fused->values), stored_values(a), 0);
        end_case();
    }
}

TEST(a_network_is_ordered_though_its_dense_size_passes_every_double) {
    enum { LEGS = 26 };
    const int64_t extents[] = {1, INT64_C(1) << 30};
    ketla_leg legs[LEGS];
    for (int i = 0; i < LEGS; i++) {
        legs[i] = leg_of(KETLA_LEG_IN, spins, extents);
    }
    ketla_block_tensor ket = ketla_block_tensor_over(
        *zeros(&u1, LEGS, legs, -LEGS), *input(plain_setting(KETLA_F64), host_constant(1, 1, 3)));
    ketla_block_tensor bra = ketla_block_tensor_conjugate(ket);
    ketla_block_tensor *c = new_blocks(0);
    REQUIRE_OK(ketla_block_tensor_einsum(suite_context(),
                                         "abcdefghijklmnopqrstuvwxyz,ABCDEFGHIJKLMNOPQRSTUVWXYZ,"
                                         "abcdefghijklmnopqrstuvwxyz,ABCDEFGHIJKLMNOPQRSTUVWXYZ",
                                         4, (const ketla_block_tensor[]){ket, ket, bra, bra}, c,
                                         NULL, NULL));
    CHECK(download(c->values).data[0] == 81);
}

TEST(the_report_and_max_entries_count_what_is_stored) {
    const int64_t extents[] = {2, 3};
    const ketla_leg legs[] = {leg_of(KETLA_LEG_IN, spins, extents),
                              leg_of(KETLA_LEG_OUT, spins, extents)};
    const ketla_block_tensor a = *zeros(&u1, 2, legs, 0);
    const ketla_block_tensor tensors[] = {a, a, a};
    ketla_contract_options options = {sizeof options, .max_entries = 13};
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_block_tensor_einsum(suite_context(), "ab,bc,cd", 3, tensors, new_blocks(2),
                                         &options, &report));
    CHECK(report.entries == 4 + 9 && report.products == 8 + 27 + 8 + 27);
    options.max_entries--;
    CHECK_ERROR(ketla_block_tensor_einsum(suite_context(), "ab,bc,cd", 3, tensors, new_blocks(2),
                                          &options, NULL),
                KETLA_ERROR_MEMORY, "of extent 5");
}

TEST(an_entry_outside_the_blocks_is_named_unless_tolerated) {
    const leg_set set = {&u1, {leg_of(KETLA_LEG_IN, spins, (const int64_t[]){2, 3})}};
    for (setting at = {0}; each_type(&at);) {
        host_blocks a = blocks_with_total(at.dtype, &set, "aA", (charge){{0}});
        host_tensor stray = permuted_tensor(a.dense, (const int32_t[]){0, 1});
        ketla_block_tensor *target = block_output(scattered(at), a);
        for (int i = 0; i < 2; i++) {
            stray.values.data[3 * 5 + 1] = i == 0 ? 0.25 : (double)NAN;
            const ketla_tensor *source = tensor_input(scattered(at), stray);
            CHECK_REFUSED(ketla_block_tensor_from_dense(suite_context(), source, 0.2, target),
                          "(3, 1)");
            REQUIRE_OK(ketla_block_tensor_from_dense(suite_context(), source,
                                                     i == 0 ? 0.25 : (double)INFINITY, target));
            check_blocks(target, a);
        }
    }
}

static ketla_status combine(const char *equation, const ketla_block_tensor *a,
                            const ketla_block_tensor *b, ketla_block_tensor *c) {
    return ketla_block_tensor_einsum(suite_context(), equation, 2,
                                     (const ketla_block_tensor[]){*a, *b}, c, NULL, NULL);
}

TEST(mismatched_legs_are_refused_by_label_or_number) {
    const int64_t extents[] = {2, 3};
    const leg_set set = {&u1,
                         {leg_of(KETLA_LEG_IN, spins, extents),
                          leg_of(KETLA_LEG_IN, (const int64_t[]){-1, 3}, extents),
                          leg_of(KETLA_LEG_IN, spins, (const int64_t[]){3, 2})}};
    ketla_context *context = suite_context();
    ketla_block_tensor *a = zeros(&u1, 2, legs_of(&set, "aA"), 0);
    ketla_block_tensor *b = zeros(&u1, 2, legs_of(&set, "bC"), 0);
    ketla_block_tensor *c = new_blocks(2);
    CHECK_REFUSED(combine("ij,kj", a, a, c), "'j': leg 1 of operand 1");
    CHECK_REFUSED(combine("ij,kj", a, a, c), "direction");
    CHECK_REFUSED(combine("ij,jk", a, b, c), "sector 1 has the charge (3), not (1)");
    CHECK_REFUSED(combine("ji,kj", a, b, c), "sector 0 has extent 3, not 2");
    CHECK_REFUSED(
        combine("ij,jk", a, zeros(&(ketla_symmetry){1, .moduli = {4}}, 2, set.legs, 0), c),
        "symmetry");
    CHECK_REFUSED(combine("ij,jk->ij", a, a, c), "'j' is on 3 legs");
    CHECK_REFUSED(combine("ij,kl->ij", a, a, c), "'k' is on 1 leg");
    CHECK_REFUSED(combine("ij,jk", a, a, b), "leg 0 of c with label 'i'");
    CHECK_REFUSED(combine("ij,jk", a, a, zeros(&u1, 2, legs_of(&set, "aA"), 2)), "total charge");
    CHECK_REFUSED(combine("ij,jk", a, a, a), "overlap");
    CHECK_REFUSED(combine("ij,jk", a, a, new_blocks(3)), "c has 3");
    CHECK_REFUSED(ketla_block_tensor_permute(context, ketla_real(1), a, NULL, ketla_real(1), b),
                  "leg 0 of b");
    CHECK_REFUSED(ketla_block_tensor_dot(context, a, b, &(ketla_scalar){0}), "leg 0 of y");
    CHECK_REFUSED(ketla_block_tensor_fuse(context, a, 1, 2, c), "count");
    CHECK_REFUSED(ketla_block_tensor_fuse(context, a, 2, 1, c), "first");
    CHECK_REFUSED(ketla_block_tensor_unfuse(context, a, 1, 2, set.legs, new_blocks(3)),
                  "leg 1 of a");
    CHECK_REFUSED(ketla_block_tensor_to_dense(context, a,
                                              tensor_output(plain_setting(KETLA_F64), SHAPE(5, 4))),
                  "leg 1");
    ketla_block_tensor view = ketla_block_tensor_over(*a, ketla_block(a->values, 0, 0, 12, 1));
    CHECK_REFUSED(combine("ij,jk", a, &view, c), "13 adjacent entries");
    CHECK_REFUSED(ketla_block_tensor_free(context, &view), "tensor");
    CHECK_REFUSED(combine("ij,jk", a, new_blocks(2), c), "operand 1 is new");
    CHECK_REFUSED(combine("ij,jk", a, &(ketla_block_tensor){0}, c), "freed");
    CHECK_REFUSED(ketla_block_tensor_from_dense(context, NULL, 0, c), "target is new");
    CHECK_REFUSED(ketla_block_tensor_from_dense(context, NULL, NAN, a), "tolerance");
    CHECK_EQUAL(c->flags, KETLA_FLAG_NEW);
}

TEST(bad_legs_and_too_many_blocks_are_refused) {
    const ketla_leg bad[] = {leg_of(0, spins, ones), leg_of(KETLA_LEG_IN, NULL, ones),
                             leg_of(KETLA_LEG_IN, spins, NULL), leg_of(KETLA_LEG_IN, spins, spins),
                             leg_of(KETLA_LEG_IN, (const int64_t[]){0, INT64_MIN}, ones)};
    ketla_leg legs[KETLA_MAX_MODES];
    for (int i = 0; i < KETLA_MAX_MODES; i++) {
        legs[i] = leg_of(KETLA_LEG_IN, spins, ones);
    }
    ketla_block_tensor *a = new_blocks(0);
    CHECK_ERROR(ketla_block_tensor_alloc(suite_context(), KETLA_F32, &u1, 64, legs, NULL, a),
                KETLA_ERROR_OVERFLOW, "2^24 blocks");
    for (int i = 0; i < COUNT_OF(bad); i++) {
        legs[2] = bad[i];
        CHECK_REFUSED(ketla_block_tensor_alloc(suite_context(), KETLA_F32, &u1, 3, legs, NULL, a),
                      "leg 2");
    }
    CHECK_REFUSED(ketla_block_tensor_alloc(suite_context(), KETLA_F32,
                                           &(ketla_symmetry){1, .moduli = {-2}}, 2, legs, NULL, a),
                  "modulus");
    CHECK_REFUSED(ketla_block_tensor_alloc(suite_context(), KETLA_F32,
                                           &(ketla_symmetry){.reserved[2] = 1}, 2, legs, NULL, a),
                  "reserved");
    CHECK(a->layout == NULL && a->flags == 0);
}

TEST(each_allocation_may_fail_without_a_leak) {
    setting at = {.dtype = KETLA_C64, .space = KETLA_HOST};
    leg_set set = sample_legs(1, 3, 3);
    host_blocks a = sample_blocks(at.dtype, &set, "abc");
    const ketla_block_tensor ket = *block_input(at, a);
    const ketla_block_tensor tensors[] = {ket, ketla_block_tensor_conjugate(ket), ket};
    for (int call = 0; call < 4; call++) {
        for (fault f = {0}; each_fault(&f);) {
            ketla_context *context = suite_context();
            ketla_block_tensor *b = new_blocks(call == 1 ? 2 : 3);
            ketla_tensor *dense = new_tensor(3);
            arm_fault(&f);
            ketla_status status =
                call == 0
                    ? ketla_block_tensor_einsum(context, "abc,dbe,dfe", 3, tensors, b, NULL, NULL)
                : call == 1 ? ketla_block_tensor_fuse(context, &ket, 1, 2, b)
                : call == 2 ? ketla_block_tensor_permute(context, ketla_real(1), &ket, NULL,
                                                         ketla_real(0), b)
                            : ketla_block_tensor_to_dense(context, &ket, dense);
            CHECK(survives(&f, status) == ((call < 3 ? b->flags : dense->flags) != KETLA_FLAG_NEW));
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_convert_to_and_from_dense_in_the_stated_order),
        cmocka_unit_test(permutations_agree_with_the_dense_ones),
        cmocka_unit_test(the_dot_product_conjugates_its_first_operand),
        cmocka_unit_test(contractions_agree_with_the_dense_ones),
        cmocka_unit_test(splitting_a_leg_undoes_fusing),
        cmocka_unit_test(fused_legs_contract_as_their_parts_do),
        cmocka_unit_test(the_layout_and_a_fused_leg_are_as_described),
        cmocka_unit_test(many_legs_with_few_blocks_are_cheap),
        cmocka_unit_test(legs_with_many_sectors_keep_the_stated_orders),
        cmocka_unit_test(a_network_is_ordered_though_its_dense_size_passes_every_double),
        cmocka_unit_test(the_report_and_max_entries_count_what_is_stored),
        cmocka_unit_test(an_entry_outside_the_blocks_is_named_unless_tolerated),
        cmocka_unit_test(mismatched_legs_are_refused_by_label_or_number),
        cmocka_unit_test(bad_legs_and_too_many_blocks_are_refused),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
    };
    return RUN_SUITE(argc, argv, tests);
}
