#include "tensor/blocks/unfolding.h"

#include <stdlib.h>

#include "tensor/blocks/results.h"

/* Each matrix starts at a multiple of so many elements, as the vendors' products like. */
enum { ALIGNED_ELEMENTS = 4 };

kt_matrix_set kt_new_matrix_set(kt_lane *lane, int64_t count) {
    return (kt_matrix_set){kt_host_scratch(lane, count, sizeof(ketla_matrix)),
                           .offsets = kt_host_scratch(lane, count, sizeof(int64_t))};
}

static int64_t room_for(ketla_dtype dtype, ketla_matrix a, bool by_rows) {
    a = by_rows ? ketla_transpose(a) : a;
    int64_t elements = kt_size_product(a.rows, a.cols + kt_spare_columns(dtype, a.cols));
    return kt_size_sum(elements, ALIGNED_ELEMENTS - 1) / ALIGNED_ELEMENTS * ALIGNED_ELEMENTS;
}

void kt_place_matrices(kt_lane *lane, kt_matrix_set *set, int64_t count, ketla_dtype dtype,
                       bool by_rows) {
    int64_t elements = 0;
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        elements = kt_size_sum(elements, room_for(dtype, set->matrices[i], by_rows));
    }
    set->store = kt_scratch(lane, dtype, elements, 1);
    for (int64_t i = 0, first = 0; i < count && kt_ok(lane); i++) {
        ketla_matrix a = kt_rows(set->store, first, elements - first);
        a.rows = set->matrices[i].rows;
        a.cols = set->matrices[i].cols;
        a.row_stride = by_rows ? a.cols : 1;
        a.col_stride = by_rows ? 1 : a.rows;
        set->matrices[i] = a;
        set->offsets[i] = first;
        first += room_for(dtype, a, by_rows);
    }
}

/* A matrix before it has its number. */
typedef struct pairing {
    kt_charge bond;
    const kt_sum *sums[2];
} pairing;

static int by_bond(const void *x, const void *y) {
    return kt_compare_charges(&((const pairing *)x)->bond, &((const pairing *)y)->bond);
}

/* Lists the matrices in the order of the bond, and returns their number. */
static int64_t pair_sums(const kt_structure *a, const kt_unfolding_request *request,
                         const kt_matrix_side *sides, pairing *pairs) {
    const kt_sums *rows = &sides[KT_ROWS].places.sums;
    int64_t count = 0;
    bool sorted = true;
    for (int64_t i = 0; i < rows->lengths[0]; i++) {
        const kt_sum *own = &rows->tails[0][i];
        kt_charge rest = kt_add_charge(a->symmetry, a->total, -1, own->charge.parts);
        kt_charge excess = kt_add_charge(a->symmetry, own->charge, -1, request->left_total.parts);
        pairs[count] = (pairing){kt_add_charge(a->symmetry, (kt_charge){{0}},
                                               request->bond_enters ? -1 : 1, excess.parts),
                                 {own, kt_find_sum(&sides[KT_COLUMNS].places.sums, 0, &rest)}};
        if (pairs[count].sums[KT_COLUMNS] != NULL || request->all_rows) {
            sorted = sorted && (count == 0 || by_bond(&pairs[count - 1], &pairs[count]) < 0);
            count++;
        }
    }
    if (!sorted) {
        qsort(pairs, (size_t)count, sizeof *pairs, by_bond);
    }
    return count;
}

static void find_side(kt_lane *lane, const kt_structure *a, kt_axis axis, kt_matrix_side *side) {
    kt_find_places(lane, a->symmetry, a->legs, axis.count, axis.legs, 1, &side->places);
    side->matrix_of = kt_host_scratch(lane, side->places.sums.lengths[0], sizeof(int64_t));
    for (int64_t i = 0; i < side->places.sums.lengths[0] && kt_ok(lane); i++) {
        side->matrix_of[i] = -1;
    }
}

void kt_lay_out_unfolding(kt_lane *lane, const ketla_block_tensor *a,
                          const kt_unfolding_request *request, kt_unfolding *unfolding) {
    const kt_structure *form = kt_structure_of(a);
    kt_matrix_side *sides = unfolding->sides;
    kt_axis columns = {&sides[KT_COLUMNS], a->modes - request->row_legs,
                       request->order + request->row_legs};
    unfolding->folding =
        (kt_folding){.axes = {{&sides[KT_ROWS], request->row_legs, request->order}, columns}};
    if (request->as_operator) {
        kt_sign_pairing(&unfolding->folding.signs, form->legs, columns.count, columns.legs,
                        KETLA_LEG_IN);
    }
    find_side(lane, form, unfolding->folding.axes[KT_ROWS], &sides[KT_ROWS]);
    find_side(lane, form, columns, &sides[KT_COLUMNS]);
    pairing *pairs = kt_host_scratch(lane, sides[KT_ROWS].places.sums.lengths[0], sizeof *pairs);
    unfolding->count = kt_ok(lane) ? pair_sums(form, request, sides, pairs) : 0;
    unfolding->bond = kt_host_scratch(lane, unfolding->count, sizeof *unfolding->bond);
    unfolding->set = kt_new_matrix_set(lane, unfolding->count);
    for (int64_t i = 0; i < unfolding->count && kt_ok(lane); i++) {
        int64_t extents[2] = {0, 0};
        for (int k = KT_ROWS; k <= KT_COLUMNS && pairs[i].sums[k] != NULL; k++) {
            sides[k].matrix_of[pairs[i].sums[k] - sides[k].places.sums.tails[0]] = i;
            extents[k] = pairs[i].sums[k]->entries;
        }
        unfolding->bond[i] = (kt_sum){.charge = pairs[i].bond};
        unfolding->set.matrices[i] = (ketla_matrix){.rows = extents[0], .cols = extents[1]};
    }
    kt_place_matrices(lane, &unfolding->set, unfolding->count, a->values.dtype, false);
}

/* Writes the window that a block has in the store. Returns false if its charge has no matrix. */
static bool find_window(const kt_matrix_set *set, const kt_folding *folding, const int64_t *sectors,
                        const int64_t *shape, kt_window *window) {
    int64_t number = -1;
    int64_t starts[2] = {0, 0};
    for (int k = KT_ROWS; k <= KT_COLUMNS; k++) {
        const kt_axis *axis = &folding->axes[k];
        if (axis->side != NULL) {
            kt_place place = kt_place_of(&axis->side->places, sectors, axis->legs);
            number = axis->side->matrix_of[place.sum];
            starts[k] = place.start;
        }
    }
    if (number < 0) {
        return false;
    }
    const ketla_matrix *matrix = &set->matrices[number];
    window->offset = set->offsets[number];
    for (int k = KT_ROWS; k <= KT_COLUMNS; k++) {
        const kt_axis *axis = &folding->axes[k];
        int64_t stride = k == KT_ROWS ? matrix->row_stride : matrix->col_stride;
        window->offset += starts[k] * stride;
        for (int64_t i = axis->count - 1; i >= 0; i--) {
            window->strides[axis->legs[i]] = stride;
            stride *= shape[axis->legs[i]];
        }
    }
    return true;
}

static kt_signs all_signs(const kt_folding *folding) {
    kt_signs signs = folding->signs;
    int32_t order[KETLA_MAX_MODES];
    int64_t count = 0;
    for (int k = KT_ROWS; k <= KT_COLUMNS; k++) {
        for (int64_t i = 0; i < folding->axes[k].count; i++) {
            order[count++] = folding->axes[k].legs[i];
        }
    }
    kt_sign_permutation(&signs, count, order);
    return signs;
}

static void copy_blocks(kt_lane *lane, bool unfolds, const ketla_block_tensor *a,
                        const kt_folding *folding, const kt_matrix_set *set) {
    if (!kt_ok(lane) || a->layout == NULL) {
        return;
    }
    kt_signs signs = all_signs(folding);
    kt_copies copies =
        kt_new_copies(unfolds ? a->values : set->store, unfolds ? set->store : a->values);
    for (int64_t block = 0; block < a->layout->count && kt_ok(lane); block++) {
        int64_t shape[KETLA_MAX_MODES];
        kt_window own;
        kt_window part;
        kt_window_of_block(a->layout, block, shape, &own);
        bool found = find_window(set, folding, kt_sectors_of(a->layout, block), shape, &part);
        bool negative = kt_is_negative(&signs, kt_odd_legs_of_block(a->layout, block)) !=
                        kt_is_negated(a, block);
        if (found && unfolds) {
            kt_list_copy(lane, &copies, a->modes, shape, &own, &part, negative);
        } else if (!unfolds) {
            kt_list_copy(lane, &copies, a->modes, shape, found ? &part : NULL, &own, negative);
        }
    }
    kt_run_copies(lane, &copies);
}

void kt_unfold_into(kt_lane *lane, const ketla_block_tensor *a, const kt_folding *folding,
                    const kt_matrix_set *set) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_block_tensor staged = kt_stage_block_input(lane, a);
    copy_blocks(lane, true, &staged, folding, set);
    kt_scratch_release(lane, mark);
}

void kt_unfold(kt_lane *lane, const ketla_block_tensor *a, const kt_unfolding_request *request,
               kt_unfolding *unfolding) {
    kt_lay_out_unfolding(lane, a, request, unfolding);
    kt_unfold_into(lane, a, &unfolding->folding, &unfolding->set);
}

void kt_fold(kt_lane *lane, const kt_matrix_set *set, const kt_folding *folding,
             const ketla_block_tensor *target) {
    copy_blocks(lane, false, target, folding, set);
}
