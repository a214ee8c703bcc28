/* Runs a program record by record, over the move and gemm slots. */
#include <stdlib.h>

#include "core/defaults/defaults.h"
#include "core/long_sums.h"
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

/* A place is a window of a gather's shape. */
typedef struct place {
    void *data;
    const int64_t *strides;
    bool conjugated;
} place;

typedef struct gathering {
    const run *job;
    const kt_gather *gather;
    const int64_t *dense_strides;
} gathering;

static void move_between(kt_lane *lane, const gathering *own, ketla_scalar alpha, place from,
                         ketla_scalar beta, place to) {
    const kt_lists *lists = own->job->lists;
    kt_mode modes[KETLA_MAX_MODES];
    for (int32_t i = 0; i < own->gather->modes; i++) {
        modes[i] =
            (kt_mode){lists->numbers[own->gather->shape + i], {from.strides[i], 0, to.strides[i]}};
    }
    kt_move move = {{from.data, to.data, to.data}, modes, own->gather->modes};
    kt_moves moves = {&move, 1, lists->dtype, alpha, beta, .conjugated = {from.conjugated}};
    KT_CALL_SLOT(lane, true, kt_tensor_slots(lane)->move(lane, &moves));
}

static void add_source(kt_lane *lane, const gathering *own, int64_t number, ketla_scalar beta,
                       place to) {
    const kt_source *source = &own->job->lists->sources[own->gather->first_source + number];
    place from = {address_of(own->job, source->buffer, source->offset),
                  own->job->lists->numbers + source->strides, source->conjugated != 0};
    move_between(lane, own,
                 kt_scaled_coefficient(own->gather->update, own->job->alpha, source->coefficient),
                 from, beta, to);
}

static void add_term(kt_lane *lane, const void *job, int64_t term, ketla_scalar beta, kt_stack c) {
    const gathering *own = job;
    add_source(lane, own, term, beta, (place){c.first.data, own->dense_strides, false});
}

/* More sources than may be added in turn are summed as a tree, in scratch of the target's size. */
static void add_many_sources(kt_lane *lane, gathering own, ketla_scalar beta, place target) {
    int64_t strides[KETLA_MAX_MODES];
    int64_t entries = 1;
    for (int32_t i = 0; i < own.gather->modes; i++) {
        strides[i] = entries;
        entries *= own.job->lists->numbers[own.gather->shape + i];
    }
    own.dense_strides = strides;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix sum = kt_scratch(lane, own.job->lists->dtype, entries, 1);
    kt_add_terms(lane, add_term, &own, own.gather->sources, ketla_real(0), kt_stack_of_one(sum));
    move_between(lane, &own, ketla_real(1), (place){sum.data, strides, false}, beta, target);
    kt_scratch_release(lane, mark);
}

static void run_gather(kt_lane *lane, const run *job, const kt_gather *gather) {
    const gathering own = {job, gather, NULL};
    place target = {address_of(job, gather->buffer, gather->offset),
                    job->lists->numbers + gather->shape + gather->modes, false};
    ketla_scalar beta = kt_kept_share(gather->update, job->beta);
    if (gather->sources == 0) {
        move_between(lane, &own, ketla_real(0), target, beta, target);
    } else if (gather->sources > kt_longest_run(job->lists->dtype)) {
        add_many_sources(lane, own, beta, target);
    } else {
        for (int32_t k = 0; k < gather->sources; k++) {
            add_source(lane, &own, k, k == 0 ? beta : ketla_real(1), target);
        }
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
