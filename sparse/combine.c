/* Sums and Kronecker products. */
#include "core/call.h"
#include "core/primitives.h"
#include "sparse/descriptor.h"
#include "sparse/forms.h"
#include "sparse/input.h"
#include "sparse/output.h"
#include "sparse/storage.h"

static bool check_operands(kt_lane *lane, const ketla_sparse *a, const ketla_sparse *b,
                           const ketla_sparse *c) {
    return KT_CHECK_SPARSE(lane, {"a", KT_INPUT, .sparse = a}, {"b", KT_INPUT, .sparse = b},
                           {"c", KT_OUTPUT, .sparse = c});
}

/* Both operations commute with transposition. */
static ketla_sparse load_rows(kt_lane *lane, const char *name, const ketla_sparse *a,
                              const kt_output *output) {
    return kt_sparse_rows(lane,
                          kt_transposed_if(output->transposed, kt_sparse_input(lane, name, *a)));
}

static void add(kt_lane *lane, ketla_scalar alpha, ketla_sparse a, ketla_scalar beta,
                ketla_sparse b, kt_output *output) {
    const kt_sparse_table *slots = kt_sparse_slots(lane);
    if (a.count == 0 && b.count == 0) {
        kt_write_nothing(lane, output);
        return;
    }
    int64_t *notes = kt_index_scratch(lane, 64, 0, kt_max(b.rows, b.count) + 1).data;
    int64_t count = 0;
    KT_CALL_SLOT(lane, true, count = slots->count_sum(lane, a, b, notes));
    kt_reserve_output(lane, output, count);
    ketla_sparse c = kt_output_rows(lane, output);
    KT_CALL_SLOT(lane, true, slots->add(lane, alpha, a, beta, b, notes, c));
    kt_close_output(lane, output, c);
}

ketla_status ketla_sparse_add(ketla_context *context, ketla_scalar alpha, const ketla_sparse *a,
                              ketla_scalar beta, const ketla_sparse *b, ketla_sparse *c) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    kt_output output;
    if (check_operands(lane, a, b, c) &&
        kt_check_sparse_shape(lane, "b", b, a->dtype, a->rows, a->cols) &&
        kt_check_scalar(lane, "alpha", alpha, a->dtype) &&
        kt_check_scalar(lane, "beta", beta, a->dtype) &&
        kt_open_output(lane, &output, "c", c, a->dtype, a->rows, a->cols)) {
        ketla_sparse left = load_rows(lane, "a", a, &output);
        add(lane, alpha, left, beta, load_rows(lane, "b", b, &output), &output);
    }
    return kt_call_end(lane);
}

static void kron(kt_lane *lane, ketla_sparse a, ketla_sparse b, kt_output *output) {
    if (a.count == 0 || b.count == 0) {
        kt_write_nothing(lane, output);
        return;
    }
    kt_reserve_output(lane, output, kt_size_product(a.count, b.count));
    ketla_sparse c = kt_output_rows(lane, output);
    KT_CALL_SLOT(lane, true, kt_sparse_slots(lane)->kron(lane, a, b, c));
    kt_close_output(lane, output, c);
}

ketla_status ketla_sparse_kron(ketla_context *context, const ketla_sparse *a, const ketla_sparse *b,
                               ketla_sparse *c) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    kt_output output;
    if (check_operands(lane, a, b, c) &&
        kt_check_sparse_shape(lane, "b", b, a->dtype, b->rows, b->cols) &&
        kt_open_output(lane, &output, "c", c, a->dtype, kt_size_product(a->rows, b->rows),
                       kt_size_product(a->cols, b->cols))) {
        ketla_sparse left = load_rows(lane, "a", a, &output);
        kron(lane, left, load_rows(lane, "b", b, &output), &output);
    }
    return kt_call_end(lane);
}
