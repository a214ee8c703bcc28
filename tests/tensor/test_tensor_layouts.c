/* Layouts of block-sparse tensors: sharing them, relabelling them, and views of single blocks. */
#include "tests/tensor/block_operands.h"

static void free_layout(void *slot) {
    ketla_block_layout_free(*(const ketla_block_tensor_layout **)slot);
}

static const ketla_block_tensor_layout **layout_slot(void) {
    const ketla_block_tensor_layout **slot = case_allocate(1, sizeof(void *));
    at_end_of_case(free_layout, slot);
    return slot;
}

static const ketla_block_tensor_layout **layout_of(host_blocks a) {
    const ketla_block_tensor_layout **slot = layout_slot();
    REQUIRE_OK(ketla_block_layout_alloc(suite_context(), a.symmetry, a.dense.modes, a.legs,
                                        a.total.parts, slot));
    return slot;
}

static void check_view(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(trial % 5));
    const ketla_block_tensor_layout *layout = *layout_of(a);
    host_matrix values = stored_values(a);
    ketla_block_tensor view = ketla_block_tensor_view(layout, *input(sample_storage(at), values));
    check_blocks(&view, a);
    CHECK_EQUAL(ketla_block_layout_modes(layout), a.dense.modes);
    CHECK_EQUAL(ketla_block_layout_entries(layout), values.rows);
    ketla_block_tensor_info info = KETLA_BLOCK_TENSOR_INFO_INIT;
    REQUIRE_OK(ketla_block_layout_describe(suite_context(), layout, &info));
    CHECK_EQUAL(info.offsets[info.blocks], values.rows);
    for (int64_t i = 0; i < a.dense.modes; i++) {
        check_leg(a.symmetry, &info.legs[i], &a.legs[i]);
    }
}

TEST(a_layout_without_values_serves_a_view_of_the_callers) {
    run_block_trials(15, check_view);
}

static void check_sharing(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(trial % 4));
    const ketla_block_tensor_layout **slot = layout_of(a);
    ketla_block_tensor *first = new_blocks(0);
    ketla_block_tensor *second = new_blocks(a.dense.modes);
    REQUIRE_OK(ketla_block_tensor_zeros(suite_context(), at.dtype, *slot, first));
    REQUIRE_OK(ketla_block_tensor_convert(suite_context(), first, at.dtype, second));
    CHECK(first->layout == *slot && second->layout == *slot);
    const ketla_block_tensor_layout *kept = ketla_block_layout_share(*slot);
    ketla_block_layout_free(*slot);
    *slot = NULL;
    REQUIRE_OK(ketla_block_tensor_free(suite_context(), first));
    a.dense = constant_tensor(0, a.dense.modes, a.dense.shape);
    check_blocks(second, a);
    REQUIRE_OK(ketla_block_tensor_free(suite_context(), second));
    *slot = kept;
    REQUIRE_OK(ketla_block_tensor_zeros(suite_context(), at.dtype, kept, first));
    check_blocks(first, a);
}

TEST(a_layout_is_shared_and_lasts_until_its_last_owner_frees_it) {
    run_block_trials(4, check_sharing);
    CHECK(ketla_block_layout_share(NULL) == NULL && ketla_block_layout_entries(NULL) == 0);
}

static void check_relabelling(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(1 + trial / 2 % 4));
    int64_t number = sample_below(a.dense.modes);
    int64_t parts = a.symmetry->count;
    bool flips = trial % 2 == 0;
    const charge shift = {{flips ? 0 : sample_below(9) - 4, flips ? 0 : sample_below(9) - 4}};
    const ketla_block_tensor_layout **result = layout_slot();
    REQUIRE_OK(flips ? ketla_block_layout_flip(suite_context(), *layout_of(a), number, result)
                     : ketla_block_layout_shift(suite_context(), *layout_of(a), number, shift.parts,
                                                result));
    ketla_block_tensor view =
        ketla_block_tensor_view(*result, *input(sample_storage(at), stored_values(a)));
    ketla_leg leg = a.legs[number];
    int64_t *charges = case_allocate(leg.sectors * parts, sizeof *charges);
    for (int64_t k = 0; k < leg.sectors * parts; k++) {
        charges[k] = flips ? -leg.charges[k] : leg.charges[k] + shift.parts[k % parts];
    }
    leg.charges = charges;
    leg.direction *= flips ? -1 : 1;
    a.legs = with_leg(a, number, leg).legs;
    a.total = charge_sum(a.symmetry, a.total, leg.direction, shift.parts);
    check_blocks(&view, a);
    ketla_tensor *dense = new_tensor(a.dense.modes);
    REQUIRE_OK(ketla_block_tensor_to_dense(suite_context(), &view, dense));
    check_tensor(at.dtype, fetch_tensor(dense), a.dense);
}

TEST(flips_and_shifts_keep_every_entry_in_its_place) {
    run_block_trials(32, check_relabelling);
}

static void check_block_views(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(trial % 4));
    const ketla_block_tensor *tensor = block_input(at, a);
    ketla_block_tensor_info info = describe_blocks(tensor);
    host_matrix values = download(tensor->values);
    int64_t next = 0;
    for (int64_t k = 0; k < info.blocks; k++) {
        const int64_t *sectors = info.sectors + k * tensor->modes;
        int64_t shape[KETLA_MAX_MODES];
        ketla_tensor block;
        REQUIRE_OK(ketla_block_tensor_block(suite_context(), tensor, sectors, shape, &block));
        for (int64_t i = 0; i < tensor->modes; i++) {
            CHECK_EQUAL(block.shape[i], a.legs[i].extents[sectors[i]]);
        }
        host_matrix own = download(ketla_tensor_values(block));
        check_close("the block", own, host_block(values, next, 0, own.rows, 1), 0);
        next += own.rows;
    }
    CHECK_EQUAL(next, values.rows);
}

TEST(a_block_is_found_by_its_sectors) {
    run_block_trials(12, check_block_views);
}

TEST(wrong_sectors_legs_and_charges_are_named) {
    ketla_context *context = suite_context();
    const leg_set set = spin_legs();
    host_blocks a = blocks_with_total(KETLA_F64, &set, "aB", (charge){{0}});
    const ketla_block_tensor *tensor = block_input(plain_setting(KETLA_F64), a);
    int64_t shape[2];
    ketla_tensor block;
    CHECK_REFUSED(ketla_block_tensor_block(context, tensor, (const int64_t[]){0, 1}, shape, &block),
                  "add up to (-2) and not to the total (0)");
    CHECK_REFUSED(ketla_block_tensor_block(context, tensor, (const int64_t[]){0, 2}, shape, &block),
                  "leg 1: its sector is 2");
    const ketla_block_tensor_layout *result = tensor->layout;
    CHECK_REFUSED(ketla_block_layout_flip(context, tensor->layout, 2, &result), "leg is 2");
    CHECK(result == NULL);
    CHECK_REFUSED(
        ketla_block_layout_shift(context, tensor->layout, 0, &(int64_t){INT64_MAX}, &result),
        "the charge");
    CHECK_REFUSED(
        ketla_block_layout_shift(context, tensor->layout, 0, &(int64_t){INT64_C(1) << 40}, &result),
        "leg 0: sector 1: its charge");
    CHECK_REFUSED(ketla_block_tensor_zeros(context, KETLA_F64, NULL, new_blocks(0)),
                  "layout is null");
    ketla_block_tensor short_view =
        ketla_block_tensor_view(tensor->layout, ketla_block(tensor->values, 0, 0, 1, 1));
    CHECK_REFUSED(ketla_block_tensor_convert(context, &short_view, KETLA_F32, new_blocks(2)),
                  "a vector of 5 adjacent entries");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layout_without_values_serves_a_view_of_the_callers),
        cmocka_unit_test(a_layout_is_shared_and_lasts_until_its_last_owner_frees_it),
        cmocka_unit_test(flips_and_shifts_keep_every_entry_in_its_place),
        cmocka_unit_test(a_block_is_found_by_its_sectors),
        cmocka_unit_test(wrong_sectors_legs_and_charges_are_named),
    };
    return RUN_SUITE(argc, argv, tests);
}
