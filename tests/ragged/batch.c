#include "tests/ragged/batch.h"

const char *kind_name(batch_kind kind) {
    static const char *const names[KIND_COUNT] = {"qr", "lq", "eigh", "svd"};
    return names[kind];
}

setting mixed_setting(ketla_dtype dtype) {
    return (setting){.dtype = dtype, .space = suite_space(), .mixed = true};
}

setting host_setting(ketla_dtype dtype) {
    return (setting){.dtype = dtype, .space = KETLA_HOST, .mixed = true};
}

operand_list make_list(int64_t count) {
    return (operand_list){case_allocate(count, sizeof(ketla_matrix)),
                          case_allocate(count, sizeof(const ketla_matrix *))};
}

void set_operand(operand_list list, int64_t index, const ketla_matrix *operand) {
    list.stored[index] = operand;
    list.views[index] = *operand;
}

host_matrix sample_block(batch_kind kind, ketla_dtype dtype, shape size) {
    return kind == EIGH ? sample_hermitian(dtype, smaller(size.rows, size.cols))
                        : sample_gaussian(dtype, size.rows, size.cols);
}

host_matrix *sample_block_list(batch_kind kind, ketla_dtype dtype, int64_t count,
                               const shape *sizes) {
    host_matrix *blocks = case_allocate(count, sizeof *blocks);
    for (int64_t i = 0; i < count; i++) {
        blocks[i] = sample_block(kind, dtype, sizes[i]);
    }
    return blocks;
}

batch make_inputs(batch_kind kind, setting at, int64_t count, const host_matrix *blocks,
                  ketla_triangle triangle) {
    batch self = {.kind = kind,
                  .at = at,
                  .count = count,
                  .blocks = case_allocate(count, sizeof(host_matrix)),
                  .a = make_list(count),
                  .options = {sizeof(ketla_ragged_options), .triangle = triangle},
                  .report = KETLA_REPORT_INIT};
    for (int64_t i = 0; i < count; i++) {
        host_matrix a = self.blocks[i] = host_rounded(blocks[i], at.dtype);
        set_operand(self.a, i, input(at, kind == EIGH ? readable_part(a, triangle) : a));
    }
    return self;
}

void make_outputs(batch *self, const int64_t *ranks) {
    bool has_values = self->kind == EIGH || self->kind == SVD;
    bool has_right = self->kind != EIGH;
    operand_list left = make_list(self->count);
    operand_list values = has_values ? make_list(self->count) : (operand_list){0};
    operand_list right = has_right ? make_list(self->count) : (operand_list){0};
    for (int64_t i = 0; i < self->count; i++) {
        host_matrix a = self->blocks[i];
        int64_t rank = ranks != NULL ? ranks[i] : smaller(a.rows, a.cols);
        set_operand(left, i, output(self->at, a.rows, rank));
        if (has_values) {
            set_operand(values, i, output(with_real_type(self->at), rank, 1));
        }
        if (has_right) {
            set_operand(right, i, output(self->at, rank, a.cols));
        }
    }
    self->parts[LEFT] = left;
    self->parts[VALUES] = values;
    self->parts[RIGHT] = right;
}

batch sample_batch(batch_kind kind, setting at, int64_t count, const shape *sizes) {
    host_matrix *blocks = sample_block_list(kind, at.dtype, count, sizes);
    batch self = make_inputs(kind, at, count, blocks, KETLA_LOWER);
    make_outputs(&self, NULL);
    return self;
}

ketla_status run_batch(batch *self) {
    ketla_context *context = suite_context();
    const ketla_matrix *a = self->a.views;
    const ketla_matrix *left = self->parts[LEFT].views;
    const ketla_matrix *values = self->parts[VALUES].views;
    const ketla_matrix *right = self->parts[RIGHT].views;
    const ketla_ragged_options *options = &self->options;
    switch (self->kind) {
    case QR:
        return ketla_ragged_qr(context, self->count, a, left, right, options, &self->report);
    case LQ:
        return ketla_ragged_lq(context, self->count, a, left, right, options, &self->report);
    case EIGH:
        return ketla_ragged_eigh(context, self->count, a, values, left, options, &self->report);
    default:
        return ketla_ragged_svd(context, self->count, a, left, values, right, options,
                                &self->report);
    }
}

static void free_plan(void *plan) {
    CHECK_EQUAL(ketla_ragged_plan_free(suite_context(), plan), KETLA_OK);
}

ketla_status plan_batch(batch *self, const ketla_truncation *rule, ketla_ragged_plan **plan,
                        int64_t *ranks) {
    ketla_status status = (self->kind == EIGH ? ketla_plan_ragged_eigh : ketla_plan_ragged_svd)(
        suite_context(), self->count, self->a.views, rule, plan, ranks, &self->options,
        &self->report);
    if (status == KETLA_OK) {
        at_end_of_case(free_plan, *plan);
    } else {
        CHECK_THAT(*plan == NULL, "a failed call left a plan");
    }
    return status;
}

ketla_status extract_batch(const batch *self, const ketla_ragged_plan *plan) {
    return ketla_ragged_plan_extract(suite_context(), plan, self->parts[LEFT].views,
                                     self->parts[VALUES].views, self->parts[RIGHT].views);
}

host_matrix fetch_part(const batch *self, batch_part part, int64_t index) {
    operand_list list = self->parts[part];
    return list.views != NULL ? fetch(list.stored[index]) : host_zeros(0, 0);
}
