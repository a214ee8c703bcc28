#include "derivatives/block_operands.h"

bool kt_check_block_operands(kt_lane *lane, const ketla_block_tensor *a,
                             const kt_block_operand *operands, int count,
                             const kt_operand *vectors) {
    if (!kt_check_blocks(lane, "a", a, KT_INPUT)) {
        return false;
    }
    kt_operand all[KT_MOST_BLOCK_OPERANDS + 3] = {{"a", &a->values, KT_INPUT}};
    size_t listed = 1;
    for (int i = 0; i < 2 && vectors != NULL; i++) {
        all[listed++] = vectors[i];
    }
    for (int i = 0; i < count && kt_ok(lane); i++) {
        const kt_block_operand *own = &operands[i];
        const ketla_block_tensor *given = own->output != NULL ? own->output : own->input;
        kt_role role = own->output != NULL ? KT_OPTIONAL_OUTPUT : KT_OPTIONAL_INPUT;
        bool has_values = given != NULL && kt_check_blocks(lane, own->name, given, role) &&
                          !kt_is_new_blocks(given);
        all[listed++] = (kt_operand){own->name, has_values ? &given->values : NULL, role};
        for (int j = 0; j < i && own->output != NULL; j++) {
            if (own->output == operands[j].output) {
                kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s and %s are the same tensor",
                        operands[j].name, own->name);
            }
        }
    }
    return kt_ok(lane) && kt_check_operand_list(lane, all, listed);
}

void kt_unfold_operand(kt_lane *lane, kt_block_operand *operand, const kt_structure *structure,
                       const kt_folding *folding, const kt_unfolding *unfolding,
                       const ketla_matrix *shapes) {
    const ketla_block_tensor *given = operand->output != NULL ? operand->output : operand->input;
    ketla_dtype dtype = unfolding->set.store.dtype;
    if (given == NULL || !kt_ok(lane) ||
        (!kt_is_new_blocks(given) &&
         !kt_check_structure(lane, operand->name, given, structure, dtype, NULL))) {
        return;
    }
    operand->structure = structure;
    operand->folding = folding;
    operand->set = kt_new_matrix_set(lane, unfolding->count);
    for (int64_t i = 0; i < unfolding->count && kt_ok(lane); i++) {
        operand->set.matrices[i] = shapes[i];
    }
    kt_place_matrices(lane, &operand->set, unfolding->count, dtype, false);
    if (operand->input != NULL) {
        kt_unfold_into(lane, operand->input, folding, &operand->set);
    }
}

void kt_deliver_operands(kt_lane *lane, const kt_block_operand *operands, int count,
                         ketla_dtype dtype) {
    kt_block_result results[KT_MOST_BLOCK_OPERANDS] = {0};
    for (int i = 0; i < count && kt_ok(lane); i++) {
        const kt_block_operand *own = &operands[i];
        if (own->output != NULL) {
            results[i] = kt_open_result(lane, own->name, own->output, own->structure, dtype);
            kt_fold(lane, &own->set, own->folding, &results[i].work);
        }
    }
    kt_close_results(lane, results, count);
}
