#include "tensor/blocks/results.h"

#include "core/primitives.h"
#include "core/staging.h"

static ketla_block_tensor stage(kt_lane *lane, const ketla_block_tensor *a, bool load) {
    ketla_matrix values = kt_as_column(a->values);
    ketla_matrix stored = kt_is_conjugated(values) ? ketla_conjugate(values) : values;
    if (!kt_is_resident(lane, stored) || !kt_is_ready(stored)) {
        ketla_matrix copy = kt_scratch(lane, stored.dtype, stored.rows, 1);
        if (load) {
            kt_load(lane, stored, copy);
        }
        values = kt_is_conjugated(values) ? ketla_conjugate(copy) : copy;
    }
    return ketla_block_tensor_over(*a, values);
}

ketla_block_tensor kt_stage_block_input(kt_lane *lane, const ketla_block_tensor *a) {
    return stage(lane, a, true);
}

bool kt_check_along_leg(kt_lane *lane, const char *name, const ketla_matrix *vector,
                        const ketla_block_tensor *a, int64_t leg) {
    ketla_dtype real = ketla_dtype_real(a->values.dtype);
    if (!KT_CHECK_OPERANDS(lane, {name, vector, KT_INPUT})) {
        return false;
    }
    kt_check_vector(lane, name, vector, vector->dtype == real ? real : a->values.dtype,
                    a->layout->shape[leg]);
    kt_blame(lane, "leg", leg);
    return kt_ok(lane);
}

ketla_matrix kt_stage_along_leg(kt_lane *lane, ketla_matrix vector, ketla_dtype dtype) {
    vector = kt_as_column(vector);
    if (vector.dtype == dtype && kt_is_resident(lane, vector) && kt_is_ready(vector)) {
        return vector;
    }
    ketla_matrix staged = kt_scratch(lane, dtype, vector.rows, 1);
    kt_load(lane, vector, staged);
    return staged;
}

ketla_block_tensor kt_allocate_blocks(kt_lane *lane, ketla_dtype dtype,
                                      const ketla_block_tensor_layout *layout) {
    ketla_block_tensor made = ketla_block_tensor_view(
        layout, kt_allocate(lane, dtype, ketla_block_layout_entries(layout), 1));
    made.flags = KETLA_FLAG_ALLOCATED;
    return made;
}

/* The model, if there is one, has the result's blocks. */
static const ketla_block_tensor_layout *layout_for(kt_lane *lane, const kt_structure *structure,
                                                   const ketla_block_tensor_layout *model) {
    if (model == NULL) {
        return kt_make_layout(lane, structure, true);
    }
    return structure == model->forms ? kt_share_layout(model)
                                     : kt_relabel_layout(lane, model, structure);
}

static kt_block_result open_result(kt_lane *lane, const char *name, ketla_block_tensor *given,
                                   const kt_structure *structure,
                                   const ketla_block_tensor_layout *model, ketla_dtype dtype) {
    kt_block_result result = {.given = given};
    if (given == NULL || !kt_ok(lane)) {
        return result;
    }
    if (given->modes != structure->modes) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has %" PRId64 " legs, and must have %" PRId64, name,
                given->modes, structure->modes);
    } else if (kt_is_new_blocks(given)) {
        result.work = result.made =
            kt_allocate_blocks(lane, dtype, layout_for(lane, structure, model));
    } else if (kt_check_structure(lane, name, given, structure, dtype, NULL)) {
        result.work = stage(lane, given, false);
    }
    return result;
}

kt_block_result kt_open_result(kt_lane *lane, const char *name, ketla_block_tensor *given,
                               const kt_structure *structure, ketla_dtype dtype) {
    return open_result(lane, name, given, structure, NULL, dtype);
}

kt_block_result kt_open_like(kt_lane *lane, const char *name, ketla_block_tensor *given,
                             const ketla_block_tensor *model, ketla_dtype dtype) {
    return open_result(lane, name, given, kt_structure_of(model), model->layout, dtype);
}

void kt_close_results(kt_lane *lane, const kt_block_result *results, int64_t count) {
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        if (results[i].given != NULL && results[i].made.layout == NULL) {
            kt_store(lane, results[i].work.values, kt_as_column(results[i].given->values));
        }
    }
    for (int64_t i = 0; i < count; i++) {
        if (!kt_ok(lane)) {
            kt_free_blocks(lane, results[i].made);
        } else if (results[i].given != NULL && results[i].made.layout != NULL) {
            *results[i].given = results[i].made;
        }
    }
}

kt_structure kt_replace_legs(const kt_structure *a, int64_t first, int64_t removed,
                             const ketla_leg *legs, int64_t added, ketla_leg *room) {
    kt_structure result = {a->symmetry, a->modes - removed + added, room, a->total};
    for (int64_t i = 0; i < result.modes; i++) {
        room[i] = i < first           ? a->legs[i]
                  : i < first + added ? legs[i - first]
                                      : a->legs[i - added + removed];
    }
    return result;
}
