#include "tensor/blocks/operand.h"

#include <inttypes.h>

#include "core/call.h"
#include "core/primitives.h"

bool kt_check_blocks(kt_lane *lane, const char *name, const ketla_block_tensor *a, kt_role role) {
    bool is_output = role == KT_OUTPUT || role == KT_OPTIONAL_OUTPUT;
    if (a == NULL) {
        return role == KT_OPTIONAL_OUTPUT ? kt_ok(lane) : kt_check_pointer(lane, name, a);
    }
    if (kt_is_new_blocks(a)) {
        if (!is_output || a->flags != KETLA_FLAG_NEW) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s is new, and can be neither an input nor a view",
                    name);
        }
        kt_check_range(lane, "reserved", a->reserved[0] | a->reserved[1] | a->reserved[2], 0, 0);
        kt_check_range(lane, "the number of modes", a->modes, 0, KETLA_MAX_MODES);
    } else if (a->layout == NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s has no layout: it has been freed, or was never made", name);
    } else if (a->modes != a->layout->forms->modes) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has %" PRId64 " modes, but its layout has %" PRId64,
                name, a->modes, a->layout->forms->modes);
    } else if ((a->flags & ~(uint32_t)(KETLA_FLAG_CONJUGATE | KETLA_FLAG_ALLOCATED)) != 0 ||
               (a->reserved[0] | a->reserved[1] | a->reserved[2]) != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s has unknown flags, or reserved words that are not 0", name);
    } else if (KT_CHECK_OPERANDS(lane, {name, &a->values, KT_INPUT}) &&
               ketla_tensor_over(a->values, 1, &a->layout->offsets[a->layout->count]).modes != 1) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the values of %s must be a vector of %" PRId64 " adjacent entries", name,
                a->layout->offsets[a->layout->count]);
    }
    return kt_ok(lane);
}

bool kt_check_blocks_apart(kt_lane *lane, const char *name, const ketla_block_tensor *output,
                           const char *other_name, const ketla_block_tensor *other) {
    return kt_is_new_blocks(output) ? kt_ok(lane)
                                    : KT_CHECK_OPERANDS(lane, {name, &output->values, KT_OUTPUT},
                                                        {other_name, &other->values, KT_INPUT});
}

bool kt_check_reused_blocks(kt_lane *lane, const char *name, const ketla_block_tensor *output,
                            const char *other_name, const ketla_block_tensor *other) {
    return kt_is_new_blocks(output)
               ? kt_ok(lane)
               : KT_CHECK_OPERANDS(lane, {name, &output->values, KT_OUTPUT},
                                   {other_name, &other->values, KT_REUSABLE_INPUT});
}

bool kt_check_target(kt_lane *lane, const char *name, const ketla_block_tensor *a) {
    if (kt_check_pointer(lane, name, a) && kt_is_new_blocks(a)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s is new, and so has no legs: make it with ketla_block_tensor_alloc()", name);
    }
    return kt_ok(lane) && kt_check_blocks(lane, name, a, KT_OUTPUT);
}

bool kt_check_leg_number(kt_lane *lane, const char *name, int64_t leg, int64_t modes) {
    if (leg < 0 || leg >= modes) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s is %" PRId64 ", but a has no such leg: it has %" PRId64 ", counted from 0",
                name, leg, modes);
    }
    return kt_ok(lane);
}

uint64_t kt_read_leg_list(kt_lane *lane, int64_t count, const int32_t *legs, int64_t modes) {
    uint64_t listed = 0;
    kt_check_list(lane, "legs", legs, count);
    for (int64_t i = 0;
         i < count && kt_ok(lane) && kt_check_leg_number(lane, "an entry of legs", legs[i], modes);
         i++) {
        if ((listed >> legs[i] & 1U) != 0) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT, "legs lists leg %d twice", legs[i]);
        }
        listed |= UINT64_C(1) << legs[i];
    }
    return listed;
}

bool kt_check_operator(kt_lane *lane, const char *name, const kt_structure *a,
                       const int32_t *order) {
    int64_t half = a->modes / 2;
    if (a->modes % 2 != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s has %" PRId64 " legs, but an operator has an even number", name, a->modes);
    }
    for (int64_t i = 0; i < half && kt_ok(lane); i++) {
        char difference[KT_TEXT_SIZE];
        if (kt_legs_differ(a->symmetry, &a->legs[order[i]], &a->legs[order[half + i]], -1,
                           difference)) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT, "leg %d of %s does not pair with its leg %d: %s",
                    order[half + i], name, order[i], difference);
        }
    }
    if (kt_compare_charges(&a->total, &(kt_charge){{0}}) != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has the total charge %s, but an operator's is zero",
                name, kt_format_charge(a->symmetry, a->total.parts).text);
    }
    return kt_ok(lane);
}

bool kt_check_structure(kt_lane *lane, const char *name, const ketla_block_tensor *a,
                        const kt_structure *structure, ketla_dtype dtype,
                        const kt_network *network) {
    const kt_structure *own = kt_structure_of(a);
    kt_check_matrix(lane, name, &a->values, dtype, a->values.rows, a->values.cols);
    if (kt_symmetries_differ(structure->symmetry, own->symmetry)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has another symmetry", name);
    } else if (own->modes != structure->modes) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has %" PRId64 " legs, and must have %" PRId64, name,
                own->modes, structure->modes);
    }
    for (int64_t i = 0; i < own->modes && own != structure && kt_ok(lane); i++) {
        char difference[KT_TEXT_SIZE];
        if (kt_legs_differ(own->symmetry, &structure->legs[i], &own->legs[i], 1, difference)) {
            kt_fail(
                lane, KETLA_ERROR_ARGUMENT, "leg %" PRId64 " of %s%s%s does not match: %s", i, name,
                network != NULL ? " with label " : "",
                network != NULL
                    ? kt_label_name(network, kt_term_of(network, network->operands).labels[i]).text
                    : "",
                difference);
        }
    }
    if (kt_compare_charges(&own->total, &structure->total) != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has the total charge %s, and must have %s", name,
                kt_format_charge(own->symmetry, own->total.parts).text,
                kt_format_charge(structure->symmetry, structure->total.parts).text);
    }
    return kt_ok(lane);
}

void kt_free_blocks(kt_lane *lane, ketla_block_tensor a) {
    kt_deallocate(lane, a.values);
    kt_drop_layout(a.layout);
}
