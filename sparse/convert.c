/* Conversions among the sparse formats and to and from dense; checking and freeing. */
#include "core/call.h"
#include "core/primitives.h"
#include "core/staging.h"
#include "sparse/descriptor.h"
#include "sparse/forms.h"
#include "sparse/input.h"
#include "sparse/output.h"
#include "sparse/storage.h"

ketla_status ketla_sparse_free(ketla_context *context, ketla_sparse *a) {
    if (a == NULL ||
        (a->values == NULL && a->offsets == NULL && (a->format == 0 || kt_is_new(a)))) {
        return KETLA_OK;
    }
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_owner(lane, "a", a->flags, a->space) &&
        KT_CHECK_SPARSE(lane, {"a", KT_OUTPUT, .sparse = a})) {
        kt_sparse_deallocate(lane, *a);
        *a = (ketla_sparse){0};
    }
    return kt_call_end(lane);
}

ketla_status ketla_sparse_check(ketla_context *context, ketla_sparse *a) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (KT_CHECK_SPARSE(lane, {"a", KT_INPUT, .sparse = a})) {
        a->flags &= ~(uint32_t)KETLA_FLAG_CANONICAL;
        bool canonical = kt_is_canonical(kt_sparse_input(lane, "a", *a));
        a->flags |= canonical && kt_ok(lane) ? KETLA_FLAG_CANONICAL : 0;
    }
    return kt_call_end(lane);
}

ketla_status ketla_sparse_convert(ketla_context *context, const ketla_sparse *source,
                                  ketla_sparse *target) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (KT_CHECK_SPARSE(lane, {"source", KT_INPUT, .sparse = source},
                        {"target", KT_OUTPUT, .sparse = target})) {
        ketla_dtype dtype = target->dtype != 0 ? target->dtype : source->dtype;
        if (ketla_dtype_is_complex(source->dtype) && !ketla_dtype_is_complex(dtype)) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "source is complex, but target has the real type %s", ketla_dtype_name(dtype));
        }
        kt_output output;
        if (kt_open_output(lane, &output, "target", target, dtype, source->rows, source->cols)) {
            kt_convert(lane, kt_sparse_input(lane, "source", *source), &output);
        }
    }
    return kt_call_end(lane);
}

static void compress(kt_lane *lane, ketla_matrix a, double threshold, kt_output *output) {
    const kt_sparse_table *slots = kt_sparse_slots(lane);
    a = output->transposed ? ketla_transpose(a) : a;
    if (kt_is_empty(a)) {
        kt_write_nothing(lane, output);
        return;
    }
    kt_indices offsets = kt_index_scratch(lane, 64, 0, a.rows + 1);
    int64_t count = 0;
    KT_CALL_SLOT(lane, true, count = slots->count_kept(lane, a, threshold, offsets.data));
    kt_reserve_output(lane, output, count);
    ketla_sparse rows = kt_output_rows(lane, output);
    kt_copy_indices(lane, offsets, a.rows + 1, kt_offsets(rows));
    KT_CALL_SLOT(lane, count > 0, slots->gather_kept(lane, a, threshold, rows));
    kt_close_output(lane, output, rows);
}

ketla_status ketla_sparse_from_dense(ketla_context *context, const ketla_matrix *source,
                                     double threshold, ketla_sparse *target) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (!(threshold >= 0)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "threshold is %g, and must be at least 0", threshold);
    }
    kt_output output;
    if (KT_CHECK_SPARSE(lane, {"source", KT_INPUT, .dense = source},
                        {"target", KT_OUTPUT, .sparse = target}) &&
        kt_open_output(lane, &output, "target", target, source->dtype, source->rows,
                       source->cols)) {
        compress(lane, kt_stage_input(lane, *source), threshold, &output);
    }
    return kt_call_end(lane);
}

ketla_status ketla_sparse_to_dense(ketla_context *context, const ketla_sparse *source,
                                   const ketla_matrix *target) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (KT_CHECK_SPARSE(lane, {"source", KT_INPUT, .sparse = source},
                        {"target", KT_OUTPUT, .dense = target}) &&
        kt_check_matrix(lane, "target", target, source->dtype, source->rows, source->cols)) {
        bool by_columns = source->format == KETLA_CSC;
        ketla_sparse a = kt_transposed_if(by_columns, kt_sparse_input(lane, "source", *source));
        a = kt_transposed_if(by_columns, kt_sparse_expanded(lane, kt_sparse_sorted(lane, a)));
        ketla_matrix staged = kt_stage_output(lane, *target);
        kt_fill(lane, 0.0, staged);
        KT_CALL_SLOT(lane, a.count > 0, kt_sparse_slots(lane)->scatter(lane, a, staged));
        kt_store(lane, staged, *target);
    }
    return kt_call_end(lane);
}
