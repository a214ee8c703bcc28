#include "tensor/blocks/start.h"

#include <string.h>

#include "tensor/blocks/operand.h"

static bool has_same_legs(const kt_split_factor *x, const kt_split_factor *y) {
    return x->count == y->count && memcmp(x->side, y->side, x->count * sizeof *x->side) == 0;
}

bool kt_read_start(kt_lane *lane, const ketla_block_tensor *a, const int32_t *a_labels,
                   const kt_split_factor *factors, const ketla_bond_options *bond,
                   kt_block_start *start) {
    const ketla_block_tensor *given = bond->start;
    if (!kt_check_blocks(lane, "start", given, KT_INPUT)) {
        return false;
    }
    kt_split_factor parts[2] = {{"start", true, given->modes, .labels = bond->start_labels}};
    const kt_split_factor *own = &parts[0];
    if (!kt_read_split(lane, a->modes, &a_labels, parts)) {
        return false;
    }
    *start = (kt_block_start){given, .side = has_same_legs(own, factors) ? KT_ROWS : KT_COLUMNS};
    if (!has_same_legs(own, &factors[start->side])) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "start must have the labels that one factor has of a's, and one for its bond");
        return false;
    }
    kt_structure wanted = *kt_structure_of(given);
    ketla_leg legs[KETLA_MAX_MODES];
    int32_t places[KETLA_MAX_MODES]; /* in the start, of a's legs */
    for (int32_t i = 0; i < own->modes; i++) {
        legs[i] = i == own->bond ? wanted.legs[i] : kt_structure_of(a)->legs[own->sources[i]];
        if (i != own->bond) {
            places[own->sources[i]] = i;
        }
    }
    start->order[start->side == KT_ROWS ? own->count : 0] = own->bond;
    for (int32_t i = 0; i < own->count; i++) {
        start->order[i + (start->side == KT_COLUMNS)] = places[own->side[i]];
    }
    wanted.symmetry = kt_structure_of(a)->symmetry;
    wanted.legs = legs;
    return kt_check_structure(lane, "start", given, &wanted, a->values.dtype, NULL);
}

/* The two unfoldings fuse the same legs on the start's side, and so list the same sums there. */
void kt_unfold_start(kt_lane *lane, const kt_block_start *start, const kt_unfolding *unfolding,
                     ketla_ragged_options *options) {
    if (start->tensor == NULL || !kt_ok(lane)) {
        return;
    }
    kt_unfolding own;
    kt_unfolding_request request = {start->side == KT_ROWS ? start->tensor->modes - 1 : 1,
                                    .order = start->order};
    kt_unfold(lane, start->tensor, &request, &own);
    ketla_matrix *starts = kt_host_scratch(lane, unfolding->count, sizeof *starts);
    const kt_matrix_side *side = &unfolding->sides[start->side];
    for (int64_t sum = 0; sum < side->places.sums.lengths[0] && kt_ok(lane); sum++) {
        int64_t number = own.sides[start->side].matrix_of[sum];
        if (side->matrix_of[sum] >= 0) {
            starts[side->matrix_of[sum]] =
                number >= 0 ? own.set.matrices[number] : (ketla_matrix){0};
        }
    }
    options->starts = starts;
    options->start_side = start->side == KT_ROWS ? KETLA_START_LEFT : KETLA_START_RIGHT;
}
