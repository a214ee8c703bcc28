#include "tensor/blocks/factors.h"

#include "tensor/blocks/operand.h"

kt_unfolding_request kt_request_split(const kt_split_factor *factors, int32_t direction,
                                      kt_charge left_total, int32_t *order) {
    for (int k = KT_ROWS, next = 0; k <= KT_COLUMNS; k++) {
        for (int32_t i = 0; i < factors[k].count; i++) {
            order[next++] = factors[k].side[i];
        }
    }
    return (kt_unfolding_request){factors[KT_ROWS].count, order,
                                  .bond_enters = direction == KETLA_LEG_IN,
                                  .left_total = left_total};
}

bool kt_check_halves(kt_lane *lane, const kt_structure *a, const kt_split_factor *factors,
                     const int32_t *order) {
    if (factors[KT_ROWS].count != factors[KT_COLUMNS].count) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "v has %d of a's %" PRId64 " labels, and must have half", factors[KT_ROWS].count,
                a->modes);
    }
    return kt_check_operator(lane, "a", a, order);
}

void kt_form_factor(const kt_structure *a, const kt_unfolding *unfolding,
                    const kt_split_factor *factor, int side, ketla_leg bond, kt_charge left_total,
                    kt_factor_form *form) {
    int32_t places[KETLA_MAX_MODES]; /* in the factor, of a's legs */
    for (int32_t i = 0; i < factor->modes; i++) {
        if (i == factor->bond) {
            form->legs[i] = bond;
            form->legs[i].direction *= side == KT_ROWS ? 1 : -1;
        } else {
            form->legs[i] = a->legs[factor->sources[i]];
            places[factor->sources[i]] = i;
        }
    }
    for (int32_t i = 0; i < factor->count; i++) {
        form->numbers[i] = places[factor->side[i]];
    }
    form->folding = (kt_folding){0};
    form->folding.axes[side] = (kt_axis){&unfolding->sides[side], factor->count, form->numbers};
    form->folding.axes[!side] = (kt_axis){NULL, 1, &factor->bond};
    if (side == KT_COLUMNS && bond.direction == KETLA_LEG_IN) {
        kt_sign_twist(&form->folding.signs, factor->bond);
    }
    kt_charge total =
        side == KT_ROWS ? left_total : kt_add_charge(a->symmetry, a->total, -1, left_total.parts);
    form->structure = (kt_structure){a->symmetry, factor->modes, form->legs, total};
}

kt_unfolding_request kt_request_columns(kt_lane *lane, int64_t modes, int64_t count,
                                        const int32_t *legs, int32_t *order) {
    uint64_t listed = kt_read_leg_list(lane, count, legs, modes);
    for (int32_t i = 0, next = 0; i < modes; i++) {
        if ((listed >> i & 1U) == 0) {
            order[next++] = i;
        }
    }
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        order[modes - count + i] = legs[i];
    }
    return (kt_unfolding_request){modes - count, .order = order};
}

void kt_form_positive(const kt_structure *a, const kt_unfolding *unfolding, kt_factor_form *form) {
    const kt_axis *columns = &unfolding->folding.axes[KT_COLUMNS];
    int64_t count = columns->count;
    for (int32_t i = 0; i < 2 * count; i++) {
        form->numbers[i] = i;
        form->legs[i] = a->legs[columns->legs[i % count]];
        form->legs[i].direction *= i < count ? -1 : 1;
    }
    form->folding = (kt_folding){.axes = {{columns->side, count, form->numbers},
                                          {columns->side, count, form->numbers + count}}};
    kt_sign_pairing(&form->folding.signs, form->legs, count, form->numbers, KETLA_LEG_OUT);
    form->structure = (kt_structure){a->symmetry, 2 * count, .legs = form->legs};
}
