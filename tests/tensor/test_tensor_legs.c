/* Operations on the legs of block-sparse tensors, against the same done entry by entry. Half of the
 * trials are fermionic. */
#include <float.h>

#include "tests/tensor/block_networks.h"

static int64_t length_of(ketla_leg leg) {
    int64_t length = 0;
    for (int64_t k = 0; k < leg.sectors; k++) {
        length += leg.extents[k];
    }
    return length;
}

/* A leg under construction, with the index of another leg that each of its own holds, or -1. */
typedef struct listed_leg {
    ketla_leg leg;
    int64_t parts, length;
    int64_t *charges, *extents, *indices;
} listed_leg;

enum { ROOM = 128 };

static listed_leg start_leg(host_blocks a, int64_t number) {
    int64_t *room = case_allocate(4 * (int64_t)ROOM, sizeof *room);
    return (listed_leg){{0, room + 2 * (int64_t)ROOM, room, a.legs[number].direction, 0},
                        a.symmetry->count,
                        0,
                        room + 2 * (int64_t)ROOM,
                        room,
                        room + ROOM};
}

static void add_sector(listed_leg *self, const int64_t *parts) {
    memcpy(self->charges + self->leg.sectors++ * self->parts, parts,
           (size_t)self->parts * sizeof *parts);
}

static void add_index(listed_leg *self, int64_t index) {
    self->extents[self->leg.sectors - 1]++;
    self->indices[self->length++] = index;
}

static host_blocks taken_along(host_blocks a, int64_t number, const listed_leg *list) {
    host_blocks b = with_leg(a, number, list->leg);
    int64_t index[KETLA_MAX_MODES] = {0};
    for (int64_t k = 0; k < b.dense.values.rows;
         k++, next_index(b.dense.modes, b.dense.shape, index)) {
        int64_t place = 0;
        for (int64_t i = 0; i < a.dense.modes; i++) {
            place = place * a.dense.shape[i] + (i == number ? list->indices[index[i]] : index[i]);
        }
        b.dense.values.data[k] = list->indices[index[number]] >= 0 ? a.dense.values.data[place] : 0;
    }
    return b;
}

static const int64_t *charge_at(host_blocks a, int64_t number, int64_t sector) {
    return a.legs[number].charges + sector * a.symmetry->count;
}

static void check_projection(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(1 + trial / 2 % 4));
    int64_t number = sample_below(a.dense.modes);
    const ketla_leg *old = &a.legs[number];
    listed_leg list = start_leg(a, number);
    int64_t leading[ROOM];
    uint8_t mask[ROOM];
    for (int64_t k = 0, index = 0; k < old->sectors; k++) {
        leading[k] = sample_below(old->extents[k] + 1);
        for (int64_t j = 0, kept = 0; j < old->extents[k]; j++, index++) {
            mask[index] = (uint8_t)(trial % 2 == 0 ? j < leading[k] : sample_below(3));
            if (mask[index] != 0 && kept++ == 0) {
                add_sector(&list, charge_at(a, number, k));
            }
            if (mask[index] != 0) {
                add_index(&list, index);
            }
        }
    }
    host_blocks expected = taken_along(a, number, &list);
    ketla_block_tensor *b = new_or_given(at, expected);
    const ketla_block_tensor *given = block_input(at, a);
    REQUIRE_OK(trial % 2 == 0
                   ? ketla_block_tensor_project(suite_context(), given, number, leading, b)
                   : ketla_block_tensor_mask(suite_context(), given, number, mask, b));
    check_blocks(b, expected);
}

TEST(projections_keep_leading_parts_or_masks) {
    run_block_trials(48, check_projection);
}

static void check_padding(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(1 + trial % 4));
    int64_t number = sample_below(a.dense.modes);
    const ketla_leg *old = &a.legs[number];
    listed_leg list = start_leg(a, number);
    /* Only a leg of U(1) has a charge that is certainly new, and may come first. */
    if (a.symmetry->count > 0 && a.symmetry->moduli[0] == 0) {
        add_sector(&list, (const int64_t[]){2, 1});
        add_index(&list, -1);
    }
    for (int64_t k = 0, index = 0; k < old->sectors; k++) {
        add_sector(&list, charge_at(a, number, k));
        for (int64_t j = 0, extent = old->extents[k] + sample_below(3); j < extent; j++) {
            add_index(&list, j < old->extents[k] ? index++ : -1);
        }
    }
    add_sector(&list, charge_at(a, number, 0));
    add_index(&list, -1);
    host_blocks expected = taken_along(a, number, &list);
    ketla_block_tensor *b = new_or_given(at, expected);
    REQUIRE_OK(ketla_block_tensor_pad(suite_context(), block_input(at, a), number, &list.leg, b));
    check_blocks(b, expected);
}

TEST(padding_matches_sectors_by_charge_and_adds_zeros) {
    run_block_trials(32, check_padding);
}

static bool has_charge(host_blocks a, int64_t number, int64_t index, const int64_t *parts) {
    int64_t sector = 0;
    for (; index >= a.legs[number].extents[sector]; sector++) {
        index -= a.legs[number].extents[sector];
    }
    charge difference = charge_sum(a.symmetry, (charge){{0}}, 1, charge_at(a, number, sector));
    difference = charge_sum(a.symmetry, difference, -1, parts);
    return difference.parts[0] == 0 && difference.parts[1] == 0;
}

static void check_taking(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(1 + trial % 4));
    int64_t number = sample_below(a.dense.modes);
    listed_leg list = start_leg(a, number);
    for (int64_t k = sample_below(4); k > 0; k--) {
        const int64_t *parts = charge_at(a, number, sample_below(a.legs[number].sectors));
        add_sector(&list, parts);
        for (int64_t j = sample_below(5); j >= 0; j--) {
            int64_t index = sample_below(a.dense.shape[number]);
            add_index(&list, has_charge(a, number, index, parts) ? index : -1);
        }
    }
    host_blocks expected = taken_along(a, number, &list);
    ketla_block_tensor *b = new_or_given(at, expected);
    REQUIRE_OK(ketla_block_tensor_take(suite_context(), block_input(at, a), number, &list.leg,
                                       list.indices, b));
    check_blocks(b, expected);
}

TEST(taking_reorders_repeats_and_spreads_indices) {
    run_block_trials(32, check_taking);
}

/* Returns the direct sum of two tensors, with the sectors of each in turn. */
static host_blocks joined(host_blocks x, host_blocks y, int64_t count, const int32_t *legs) {
    for (int64_t i = 0; i < count; i++) {
        listed_leg lists[] = {start_leg(x, legs[i]), start_leg(x, legs[i])};
        for (int side = 0; side < 2; side++) {
            host_blocks own = side == 0 ? x : y;
            for (int64_t k = 0, index = 0; k < own.legs[legs[i]].sectors; k++) {
                add_sector(&lists[0], charge_at(own, legs[i], k));
                add_sector(&lists[1], charge_at(own, legs[i], k));
                for (int64_t j = 0; j < own.legs[legs[i]].extents[k]; j++) {
                    add_index(&lists[side], index++);
                    add_index(&lists[1 - side], -1);
                }
            }
        }
        x = taken_along(x, legs[i], &lists[0]);
        y = taken_along(y, legs[i], &lists[1]);
    }
    x.dense.values = host_sum(1, x.dense.values, 1, y.dense.values);
    return x;
}

/* Returns the tensor with one sector for each charge of a leg, ascending. */
static host_blocks merged(host_blocks a, int64_t number) {
    listed_leg list = start_leg(a, number);
    const int64_t *moduli = a.symmetry->moduli;
    for (int64_t first = moduli[0] > 0 || a.symmetry->count == 0 ? 0 : -1;
         first < (moduli[0] > 0 ? moduli[0] : 1 + (a.symmetry->count > 0)); first++) {
        for (int64_t second = 0; second < larger(moduli[1], 1); second++) {
            const int64_t parts[] = {first, second};
            for (int64_t index = 0, kept = 0; index < a.dense.shape[number]; index++) {
                if (has_charge(a, number, index, parts) && kept++ == 0) {
                    add_sector(&list, parts);
                }
                if (has_charge(a, number, index, parts)) {
                    add_index(&list, index);
                }
            }
        }
    }
    return taken_along(a, number, &list);
}

static void check_direct_sum(setting at, const leg_set *set, int trial) {
    const char *term = some_letters(1 + trial / 2 % 3);
    int64_t count = 1 + sample_below(3);
    host_blocks sum = sample_blocks(at.dtype, set, term);
    int64_t leg_count = 1 + sample_below(sum.dense.modes);
    const int32_t *legs = sample_order(sum.dense.modes);
    ketla_block_tensor tensors[3] = {*block_input(at, sum)};
    for (int64_t t = 1; t < count; t++) {
        leg_set other = *set;
        for (int64_t i = 0; i < leg_count; i++) {
            other.legs[term[legs[i]] - 'a'] = set->legs[5 * t + i];
            other.legs[term[legs[i]] - 'a'].direction = sum.legs[legs[i]].direction;
        }
        host_blocks next = blocks_with_total(at.dtype, &other, term, sum.total);
        tensors[t] = *block_input(at, next);
        sum = joined(sum, next, leg_count, legs);
    }
    for (int64_t i = 0; i < leg_count && trial % 2 == 0; i++) {
        sum = merged(sum, legs[i]);
    }
    ketla_block_tensor *c = new_or_given(at, sum);
    REQUIRE_OK(ketla_block_tensor_direct_sum(suite_context(), count, tensors, leg_count, legs,
                                             trial % 2 == 0, c));
    check_blocks(c, sum);
}

TEST(direct_sums_concatenate_or_merge_the_sectors) {
    run_block_trials(36, check_direct_sum);
}

static void check_scaling(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(1 + trial / 2 % 4));
    int64_t number = sample_below(a.dense.modes);
    bool divides = trial % 2 == 0;
    setting own = sample_below(2) == 0 ? at : with_real_type(at);
    host_matrix vector = sample_gaussian(own.dtype, a.dense.shape[number], 1);
    host_matrix factors = host_copy(vector);
    for (int64_t i = 0; i < vector.rows && divides; i++) {
        factors.data[i] =
            cabs(vector.data[i]) > 0.2 * host_norm_max(vector) ? 1 / vector.data[i] : 0;
    }
    host_blocks expected = scaled_blocks(a, number, factors);
    bool in_place = sample_below(3) == 0;
    ketla_block_tensor *b = in_place ? block_input_output(at, a) : new_or_given(at, a);
    const ketla_block_tensor *given = in_place ? b : block_input(at, a);
    REQUIRE_OK(
        divides
            ? ketla_block_tensor_divide(suite_context(), given, number, input(own, vector), 0.2, b)
            : ketla_block_tensor_scale(suite_context(), given, number, input(own, vector), b));
    check_blocks(b, expected);
}

TEST(a_leg_is_scaled_by_a_vector_or_its_pseudo_inverse) {
    run_block_trials(48, check_scaling);
}

TEST(zeros_and_divisors_without_an_inverse_give_zeros) {
    const leg_set set = spin_legs();
    for (setting at = {0}; each_type(&at);) {
        host_blocks a = blocks_with_total(at.dtype, &set, "aB", (charge){{0}});
        double tiny = (is_single(at.dtype) ? (double)FLT_MIN : DBL_MIN) / 16;
        host_matrix divisors = host_from_rows(3, 1, (const double complex[]){0, 4, tiny});
        ketla_block_tensor *b = new_blocks(2);
        REQUIRE_OK(ketla_block_tensor_divide(suite_context(), block_input(at, a), 1,
                                             input(at, divisors), 0, b));
        check_blocks(b, scaled_blocks(a, 1, host_from_rows(3, 1, (double complex[]){0, 0.25, 0})));
        divisors.data[2] = NAN;
        CHECK_ERROR(ketla_block_tensor_divide(suite_context(), block_input(at, a), 1,
                                              input(at, divisors), 0, new_blocks(2)),
                    KETLA_ERROR_NONFINITE, "index 2");
    }
}

static void check_twist(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(trial % 5));
    const int32_t *legs = sample_order(a.dense.modes);
    int64_t count = sample_below(a.dense.modes + 1);
    host_blocks expected = a;
    for (int64_t i = 0; i < count; i++) {
        expected = twisted_blocks(expected, legs[i]);
    }
    bool in_place = sample_below(3) == 0;
    ketla_block_tensor *b = in_place ? block_input_output(at, a) : new_or_given(at, a);
    REQUIRE_OK(ketla_block_tensor_twist(suite_context(), in_place ? b : block_input(at, a), count,
                                        legs, b));
    expected.dense.bulk = 0;
    check_blocks(b, expected);
}

TEST(a_twist_negates_the_odd_sectors) {
    run_block_trials(50, check_twist);
}

static void check_conversion(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(trial % 4));
    ketla_dtype dtype = KETLA_F32 + (int32_t)sample_below(4);
    dtype = ketla_dtype_is_complex(at.dtype) ? ketla_dtype_complex(dtype) : dtype;
    ketla_block_tensor *b = new_or_given(with_type(at, dtype), a);
    REQUIRE_OK(ketla_block_tensor_convert(suite_context(), block_input(at, a), dtype, b));
    CHECK_EQUAL(b->values.dtype, dtype);
    a.dense.values = host_rounded(a.dense.values, dtype);
    check_blocks(b, a);
}

TEST(a_conversion_rounds_each_entry) {
    run_block_trials(40, check_conversion);
}

static void check_identity(setting at, const leg_set *set, int trial) {
    static const char *const terms[] = {"", "aA", "abAB", "abcABC"};
    static const char *const equations[] = {",abc->abc", "xa,abc->xbc", "xyab,abc->xyc",
                                            "xyzabc,abc->xyz"};
    int number = trial % 16 == 0 ? 3 : trial % 3;
    host_blocks x = sample_blocks(at.dtype, set, "abc");
    ketla_block_tensor *identity =
        block_output(at, blocks_with_total(at.dtype, set, terms[number], (charge){{0}}));
    setting own = sample_below(2) == 0 ? at : with_real_type(at);
    host_matrix vector = sample_gaussian(own.dtype, length_of(x.legs[0]), 1);
    bool scales = number == 1 && trial % 2 == 0;
    REQUIRE_OK(scales
                   ? ketla_block_tensor_from_diagonal(suite_context(), input(own, vector), identity)
                   : ketla_block_tensor_identity(suite_context(), identity));
    host_blocks found =
        host_contraction(equations[number], (const host_blocks[]){fetch_blocks(identity), x});
    check_tensor(at.dtype, found.dense, scales ? scaled_blocks(x, 0, vector).dense : x.dense);
}

TEST(a_contraction_with_an_identity_or_a_diagonal_keeps_or_scales) {
    run_block_trials(36, check_identity);
}

TEST(wrong_legs_and_charges_are_named) {
    ketla_context *context = suite_context();
    const setting at = plain_setting(KETLA_C64);
    const leg_set set = spin_legs();
    const charge zero = {{0}};
    ketla_block_tensor *a = block_input_output(at, blocks_with_total(at.dtype, &set, "aB", zero));
    ketla_block_tensor *b = new_blocks(2);
    ketla_leg other = {1, set.legs->charges, set.legs->extents, KETLA_LEG_IN, 0};
    CHECK_REFUSED(ketla_block_tensor_pad(context, a, 0, &other, b),
                  "no room for sector 1 of leg 0, which has the charge (1)");
    CHECK_REFUSED(ketla_block_tensor_pad(context, a, 1, &other, b), "leg 1: padded must have the");
    CHECK_REFUSED(ketla_block_tensor_take(context, a, 0, &other, (const int64_t[]){2}, b),
                  "index 0: it has the charge (-1), but index 2 of a's leg has (1)");
    CHECK_REFUSED(ketla_block_tensor_take(context, a, 0, &other, (const int64_t[]){3}, b),
                  "index 0: its source is 3");
    CHECK_REFUSED(ketla_block_tensor_project(context, a, 0, (const int64_t[]){1, 3}, b),
                  "sector 1: its entry of extents is 3");
    CHECK_REFUSED(ketla_block_tensor_mask(context, a, 2, NULL, b), "leg is 2");
    CHECK_REFUSED(ketla_block_tensor_mask(context, a, 0, (const uint8_t[]){1, 1, 1}, a),
                  "overlaps");
    CHECK_REFUSED(ketla_block_tensor_scale(context, a, 1, input(at, host_zeros(2, 1)), b),
                  "leg 1: factors");
    CHECK_REFUSED(ketla_block_tensor_divide(context, a, 1, input(at, host_zeros(3, 1)), -1, b),
                  "rtol");
    CHECK_REFUSED(ketla_block_tensor_twist(context, a, 2, (const int32_t[]){1, 1}, b),
                  "leg 1 twice");
    CHECK_REFUSED(ketla_block_tensor_convert(context, a, KETLA_F64, b), "a is complex");
    CHECK_REFUSED(ketla_block_tensor_identity(context, b), "target is new");
    ketla_block_tensor pair[] = {*a,
                                 *block_output(at, blocks_with_total(at.dtype, &set, "ab", zero))};
    CHECK_REFUSED(ketla_block_tensor_identity(context, &pair[1]),
                  "leg 1 of target does not pair with its leg 0");
    CHECK_REFUSED(ketla_block_tensor_direct_sum(context, 2, pair, 1, (const int32_t[]){1}, 0, b),
                  "leg 1 of tensor 1 does not match: its direction");
    pair[1] = *block_output(at, blocks_with_total(at.dtype, &set, "aB", (charge){{2}}));
    CHECK_REFUSED(ketla_block_tensor_direct_sum(context, 2, pair, 1, (const int32_t[]){1}, 0, b),
                  "tensor 1 has the total charge (2)");
    CHECK_REFUSED(ketla_block_tensor_identity(context, &pair[1]), "total charge (2)");
    CHECK(b->flags == KETLA_FLAG_NEW);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(projections_keep_leading_parts_or_masks),
        cmocka_unit_test(padding_matches_sectors_by_charge_and_adds_zeros),
        cmocka_unit_test(taking_reorders_repeats_and_spreads_indices),
        cmocka_unit_test(direct_sums_concatenate_or_merge_the_sectors),
        cmocka_unit_test(a_leg_is_scaled_by_a_vector_or_its_pseudo_inverse),
        cmocka_unit_test(zeros_and_divisors_without_an_inverse_give_zeros),
        cmocka_unit_test(a_twist_negates_the_odd_sectors),
        cmocka_unit_test(a_conversion_rounds_each_entry),
        cmocka_unit_test(a_contraction_with_an_identity_or_a_diagonal_keeps_or_scales),
        cmocka_unit_test(wrong_legs_and_charges_are_named),
    };
    return RUN_SUITE(argc, argv, tests);
}
