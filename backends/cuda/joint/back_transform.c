/* Z = Q Z for the reflectors of all blocks and sides, as two programs of products. Q is a product
 * of groups I - V T V^H, of which the last acts first:
 *
 *   once, for all groups  S = V^H V, which cuda_form_triangles() turns into T
 *   for each group        Y = V^H Z;  X = T Y;  Z = Z - V X
 *
 * A block's `triangles` have the groups' T one under another, and its `images` are Y and X. */
#include "backends/cuda/joint/blocks.h"
#include "backends/cuda/program/slots.h"

enum { REFLECTORS, VECTORS, BUFFERS };

typedef enum product_kind { GRAM, PROJECT, WEIGH, SUBTRACT } product_kind;

enum { STAGES_PER_GROUP = 3 };

typedef struct transform {
    const cuda_batch *batch;
    void *buffers[BUFFERS];
    kt_lists lists;
    int64_t width; /* of a group */
} transform;

static int64_t offset_of(const transform *job, int32_t buffer, const void *address) {
    return ((const char *)address - (const char *)job->buffers[buffer]) /
           ketla_dtype_size(job->lists.dtype);
}

static kt_factor rows_from(const transform *job, const void *matrix, int64_t row, int64_t pitch) {
    return (kt_factor){offset_of(job, VECTORS, matrix) + row * pitch, pitch, 1, VECTORS, false};
}

static kt_product product_for(const transform *job, product_kind kind, const cuda_block *block,
                              int side, int64_t first) {
    int64_t extent = block->extents[side], rows = extent - first;
    int64_t count = kt_min(block->extents[CUDA_COLS] - first, job->width);
    int64_t corner = offset_of(job, REFLECTORS, block->reflectors[side]) + first * (extent + 1);
    kt_factor v = {corner, 1, extent, REFLECTORS, false};
    kt_factor adjoint = {corner, extent, 1, REFLECTORS, ketla_dtype_is_complex(job->lists.dtype)};
    kt_factor t = rows_from(job, block->triangles[side], first, job->width);
    kt_factor z = rows_from(job, block->vectors[side], first, block->pitch);
    kt_factor y = rows_from(job, block->images[side][0], 0, block->pitch);
    kt_factor x = rows_from(job, block->images[side][1], 0, block->pitch);
    switch (kind) {
    case GRAM:
        return (kt_product){count, count, rows, adjoint, v, t, ketla_real(1), 0};
    case PROJECT:
        return (kt_product){count, block->rank, rows, adjoint, z, y, ketla_real(1), 0};
    case WEIGH:
        return (kt_product){count, block->rank, count, t, y, x, ketla_real(1), 0};
    default:
        return (kt_product){rows, block->rank, count, v, x, z, ketla_real(-1), KT_ACCUMULATES};
    }
}

/* Adds a stage with the products of one kind, for the groups that start from column `first` up to
 * `end`. */
static void add_stage(transform *job, product_kind kind, int64_t first, int64_t end) {
    const cuda_batch *batch = job->batch;
    kt_lists *lists = &job->lists;
    int64_t start = lists->product_count;
    for (int64_t i = 0; i < batch->count; i++) {
        const cuda_block *block = &batch->on_host.blocks[i];
        int64_t stop = block->rank > 0 ? kt_min(end, block->extents[CUDA_COLS]) : 0;
        for (int64_t column = first; column < stop; column += job->width) {
            for (int side = cuda_first_side(batch); side < CUDA_SIDES; side++) {
                lists->products[lists->product_count++] =
                    product_for(job, kind, block, side, column);
            }
        }
    }
    if (lists->product_count > start) {
        lists->stages[lists->stage_count++] = (kt_stage){true, start, lists->product_count - start};
    }
}

static void run_stages(kt_lane *lane, transform *job) {
    if (job->lists.stage_count > 0 && lane->status == KETLA_OK) {
        const void *program = cuda_prepare_program(lane, &job->lists, false);
        if (program != NULL) {
            cuda_run_program(lane, program, job->buffers, ketla_real(1), ketla_real(0));
        }
    }
    job->lists.stage_count = job->lists.product_count = 0;
}

void cuda_transform_back(kt_lane *lane, const cuda_batch *batch, void *reflectors, void *vectors) {
    transform job = {batch,
                     {reflectors, vectors},
                     {.dtype = kt_double_of(batch->dtype), .buffer_count = BUFFERS},
                     cuda_group_width(batch->dtype)};
    int64_t widest = batch->on_host.blocks[0].extents[CUDA_COLS];
    int64_t last = (widest - 1) / job.width;
    int64_t groups = batch->on_host.first_tiles[CUDA_GROUPS * (batch->count + 1) + batch->count];
    job.lists.stages = lane->workspace(lane, KETLA_HOST,
                                       STAGES_PER_GROUP * (last + 1) * (int64_t)sizeof(kt_stage));
    job.lists.products = lane->workspace(
        lane, KETLA_HOST, STAGES_PER_GROUP * CUDA_SIDES * groups * (int64_t)sizeof(kt_product));
    if (lane->status != KETLA_OK) {
        return;
    }
    add_stage(&job, GRAM, 0, widest);
    run_stages(lane, &job);
    cuda_form_triangles(lane, batch);
    for (int64_t first = last * job.width; first >= 0; first -= job.width) {
        for (product_kind kind = PROJECT; kind <= SUBTRACT; kind++) {
            add_stage(&job, kind, first, first + 1);
        }
    }
    run_stages(lane, &job);
}
