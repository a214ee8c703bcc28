/* Runs a program record by record, over the move and gemm slots. */
#include <stdlib.h>

#include "core/defaults/defaults.h"
#include "core/primitives.h"
#include "core/program_lists.h"
#include "core/staging.h"

void *kt_default_prepare(kt_lane *lane, const kt_lists *lists, bool lasting) {
    return kt_keep_lists(lane, lists, sizeof *lists, lasting);
}

void kt_default_release(kt_lane *lane, void *program) {
    (void)lane;
    free(program);
}

typedef struct run {
    const kt_lists *lists;
    void *const *buffers;
    ketla_scalar alpha, beta;
} run;

static void *address_of(const run *job, int32_t buffer, int64_t offset) {
    return (char *)job->buffers[buffer] + offset * ketla_dtype_size(job->lists->dtype);
}

static void run_gather(kt_lane *lane, const run *job, const kt_gather *gather) {
    const int64_t *numbers = job->lists->numbers;
    void *target = address_of(job, gather->buffer, gather->offset);
    kt_mode modes[KETLA_MAX_MODES];
    kt_move move = {{target, target, target}, modes, gather->modes};
    kt_moves moves = {&move, 1, job->lists->dtype,
                      .beta = kt_kept_share(gather->update, job->beta)};
    for (int32_t k = 0; k < kt_max(gather->sources, 1); k++, moves.beta = ketla_real(1)) {
        const int64_t *strides = numbers + gather->shape + gather->modes;
        const int64_t *source_strides = strides;
        if (gather->sources > 0) {
            const kt_source *source = &job->lists->sources[gather->first_source + k];
            source_strides = numbers + source->strides;
            move.data[KT_A] = address_of(job, source->buffer, source->offset);
            moves.alpha = kt_scaled_coefficient(gather->update, job->alpha, source->coefficient);
            moves.conjugated[KT_A] = source->conjugated != 0;
        }
        for (int32_t i = 0; i < gather->modes; i++) {
            modes[i] = (kt_mode){numbers[gather->shape + i], {source_strides[i], 0, strides[i]}};
        }
        KT_CALL_SLOT(lane, true, kt_tensor_slots(lane)->move(lane, &moves));
    }
}

static ketla_matrix view_of(kt_lane *lane, const run *job, const kt_factor *factor, int64_t rows,
                            int64_t cols) {
    ketla_matrix view =
        ketla_strided(job->lists->dtype, address_of(job, factor->buffer, factor->offset), rows,
                      cols, factor->row_stride, factor->col_stride);
    view.space = kt_device_of(lane)->space;
    view.device = kt_device_of(lane)->ordinal;
    return factor->conjugated != 0 ? ketla_conjugate(view) : view;
}

static void run_product(kt_lane *lane, const run *job, const kt_product *product) {
    kt_gemm(lane, kt_scaled_coefficient(product->update, job->alpha, product->coefficient),
            view_of(lane, job, &product->a, product->rows, product->inner),
            view_of(lane, job, &product->b, product->inner, product->cols),
            kt_kept_share(product->update, job->beta),
            view_of(lane, job, &product->c, product->rows, product->cols));
}

void kt_default_run(kt_lane *lane, const void *program, void *const *buffers, ketla_scalar alpha,
                    ketla_scalar beta) {
    const run job = {program, buffers, alpha, beta};
    for (int64_t s = 0; s < job.lists->stage_count; s++) {
        const kt_stage *stage = &job.lists->stages[s];
        for (int64_t i = stage->first; i < stage->first + stage->count && kt_ok(lane); i++) {
            if (stage->multiplies) {
                run_product(lane, &job, &job.lists->products[i]);
            } else {
                run_gather(lane, &job, &job.lists->gathers[i]);
            }
        }
    }
}

static int64_t count_on_host(ketla_dtype dtype, const void *data, int64_t first, int64_t end) {
    const float *singles = data;
    const double *doubles = data;
    int64_t count = 0;
    for (int64_t i = first; i < end; i++) {
        count += dtype == KETLA_F64    ? doubles[i] != 0
                 : dtype == KETLA_F32  ? singles[i] != 0
                 : dtype == KETLA_C128 ? doubles[2 * i] != 0 || doubles[2 * i + 1] != 0
                                       : singles[2 * i] != 0 || singles[2 * i + 1] != 0;
    }
    return count;
}

void kt_default_count_nonzeros(kt_lane *lane, ketla_matrix values, const int64_t *offsets,
                               int64_t count, int64_t *nonzeros) {
    if (values.space != KETLA_HOST) {
        void *copy = kt_host_scratch(lane, values.rows, ketla_dtype_size(values.dtype));
        kt_store(lane, values, ketla_vector(values.dtype, copy, values.rows));
        values.data = copy;
    }
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        nonzeros[i] = count_on_host(values.dtype, values.data, offsets[i], offsets[i + 1]);
    }
}
