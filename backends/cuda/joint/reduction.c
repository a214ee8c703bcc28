/* The SVD or eigh of all blocks of a batch at once. Each stage is a few launches for the whole
 * list:
 *
 *   cuda_load_blocks       copies the blocks to double precision, and measures them (strips.cu)
 *   cuda_reduce_in_rounds  A = Q B P^H, with B bidiagonal (rounds.c, bidiagonalize.cu)
 *   cuda_merge_trees       finds B's singular values (merges.cu)
 *
 * The caller then cuts the values, and only the vectors that it keeps are formed:
 *
 *   cuda_descend_trees     finds those singular vectors of B (descent.cu)
 *   cuda_transform_back    multiplies them by Q and P (back_transform.c)
 *   cuda_store_vectors     fixes their signs, and writes them (strips.cu)
 *
 * A Hermitian block becomes tridiagonal, and its B is a Cholesky factor of that after a shift. This
 * file lays out the workspace. */
#include <stdlib.h>

#include "backends/cuda/joint/rounds.h"
#include "backends/cuda/joint/slots.h"

enum { PIECE_ALIGNMENT = 32 };

/* The lists on the device take at most so many bytes for each block and for each of its groups. */
enum { BLOCK_LIST_BYTES = 1024, GROUP_LIST_BYTES = 2048 };

/* Each region is one piece of workspace. The first starts as zeros, and the last is taken only for
 * the expansion. */
enum { ZEROED, WORKING, EXPANDED, REGIONS };

/* The regions are measured in a first pass, in which they have no memory. */
typedef struct region {
    char *memory;
    int64_t bytes;
} region;

typedef struct joint_reduction {
    cuda_batch batch;
    region regions[REGIONS];
} joint_reduction;

static int64_t pieces(int64_t extent, int64_t piece) {
    return (extent + piece - 1) / piece;
}

static void *take(region *from, int64_t bytes) {
    int64_t start = from->bytes;
    from->bytes += pieces(bytes, PIECE_ALIGNMENT) * PIECE_ALIGNMENT;
    return from->memory != NULL ? from->memory + start : NULL;
}

static void place_reduction(kt_lane *lane, joint_reduction *job, cuda_block *block) {
    ketla_dtype dtype = kt_double_of(job->batch.dtype);
    int64_t rows = block->extents[CUDA_ROWS], cols = block->extents[CUDA_COLS];
    cuda_round_needs needs = cuda_needs_of_rounds(lane, dtype, rows, cols);
    region *zeroed = &job->regions[ZEROED], *working = &job->regions[WORKING];
    for (int side = cuda_first_side(&job->batch); side < CUDA_SIDES; side++) {
        block->reflectors[side] = take(zeroed, kt_bytes(dtype, block->extents[side], cols));
        block->taus[side] = take(zeroed, kt_bytes(dtype, cols, 1));
    }
    for (int side = 0; side < CUDA_SIDES; side++) {
        block->mail[side] = take(zeroed, needs.mail_bytes[side]);
    }
    block->scales = take(zeroed, sizeof *block->scales);
    block->bidiagonal = take(zeroed, kt_bytes(KETLA_F64, cols, 2));
    block->work = take(working, kt_bytes(dtype, rows, cols));
    block->spill = take(working, needs.spill_bytes);
    block->tree =
        take(working, (cols + 1) * (CUDA_TREE_BYTES + block->heights * CUDA_HEIGHT_BYTES));
}

static void place_expansion(kt_lane *lane, joint_reduction *job, cuda_block *block) {
    (void)lane;
    ketla_dtype dtype = kt_double_of(job->batch.dtype);
    int64_t cols = block->extents[CUDA_COLS], width = cuda_group_width(dtype);
    region *expanded = &job->regions[EXPANDED];
    block->pitch = (int32_t)pieces(block->rank, 4) * 4;
    for (int side = cuda_first_side(&job->batch); side < CUDA_SIDES && block->rank > 0; side++) {
        block->vectors[side] = take(expanded, kt_bytes(dtype, block->extents[side], block->pitch));
        block->triangles[side] = take(expanded, kt_bytes(dtype, cols, width));
        for (int i = 0; i < 2; i++) {
            block->coefficients[side][i] =
                take(expanded, kt_bytes(KETLA_F64, cols + 1, block->pitch));
            block->images[side][i] =
                take(expanded, kt_bytes(dtype, kt_min(cols, width), block->pitch));
        }
    }
}

static int64_t tiles_of(const cuda_batch *batch, const cuda_block *block, cuda_tile_kind kind) {
    int64_t cols = block->extents[CUDA_COLS];
    switch (kind) {
    case CUDA_INPUT_STRIPS:
        return pieces(cols, CUDA_STRIP);
    case CUDA_POSITIONS:
        return pieces(cols + 1, CUDA_TILE_POSITIONS);
    case CUDA_ROOTS:
        return pieces(cols + 1, CUDA_TILE_ROOTS);
    case CUDA_PATCHES:
        return pieces(cols + 1, CUDA_PATCH) * pieces(block->rank, CUDA_PATCH);
    case CUDA_GROUPS:
        return block->rank > 0 ? pieces(cols, cuda_group_width(batch->dtype)) : 0;
    case CUDA_VECTOR_STRIPS:
        return pieces(block->rank, CUDA_STRIP);
    default:
        return 1;
    }
}

static int64_t list_bytes(int64_t count) {
    return count * (int64_t)sizeof(cuda_block) +
           CUDA_TILE_KINDS * (count + 1) * (int64_t)sizeof(int64_t);
}

static cuda_block_list take_list(kt_lane *lane, ketla_space space, int64_t count) {
    cuda_block *blocks = lane->workspace(lane, space, list_bytes(count));
    return (cuda_block_list){blocks, blocks != NULL ? (int64_t *)(blocks + count) : NULL};
}

/* Takes the regions from `first` up to `end`, places the blocks in them, and uploads the list.
 * Returns whether the lane is still good. */
static bool lay_out(kt_lane *lane, joint_reduction *job, int first, int end,
                    void (*place)(kt_lane *, joint_reduction *, cuda_block *)) {
    const cuda_batch *batch = &job->batch;
    cuda_block *blocks = batch->on_host.blocks;
    for (int64_t i = 0; i < batch->count; i++) {
        place(lane, job, &blocks[i]);
    }
    for (region *own = job->regions + first; own < job->regions + end; own++) {
        *own = (region){lane->workspace(lane, KETLA_DEVICE, own->bytes), 0};
    }
    for (int64_t i = 0; i < batch->count; i++) {
        place(lane, job, &blocks[i]);
    }
    for (cuda_tile_kind kind = 0; kind < CUDA_TILE_KINDS; kind++) {
        int64_t *first_tiles = batch->on_host.first_tiles + kind * (batch->count + 1);
        first_tiles[0] = 0;
        for (int64_t i = 0; i < batch->count; i++) {
            first_tiles[i + 1] = first_tiles[i] + tiles_of(batch, &blocks[i], kind);
        }
    }
    cuda_upload_list(lane, batch->on_device.blocks, blocks, list_bytes(batch->count));
    return lane->status == KETLA_OK;
}

static cuda_block block_of_shape(int64_t rows, int64_t cols) {
    cuda_block block = {.wide = rows < cols,
                        .extents = {(int32_t)kt_max(rows, cols), (int32_t)kt_min(rows, cols)}};
    while (block.extents[CUDA_COLS] >> block.heights > 0) {
        block.heights++;
    }
    return block;
}

int64_t cuda_reduction_bytes(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                             int64_t cols) {
    if (!cuda_needs_of_rounds(lane, dtype, kt_max(rows, cols), kt_min(rows, cols)).fits) {
        return -1;
    }
    joint_reduction job = {.batch = {.dtype = dtype, .hermitian = kind == KT_BLOCK_EIGH}};
    cuda_block block = block_of_shape(rows, cols);
    block.rank = block.extents[CUDA_COLS];
    place_reduction(lane, &job, &block);
    place_expansion(lane, &job, &block);
    return job.regions[ZEROED].bytes + job.regions[WORKING].bytes + job.regions[EXPANDED].bytes +
           BLOCK_LIST_BYTES + GROUP_LIST_BYTES * tiles_of(&job.batch, &block, CUDA_GROUPS);
}

static int by_falling_width(const void *x, const void *y) {
    const cuda_block *left = x;
    const cuda_block *right = y;
    int difference = right->extents[CUDA_COLS] - left->extents[CUDA_COLS];
    return difference != 0 ? difference : (left->task > right->task) - (left->task < right->task);
}

static cuda_block block_for(const kt_block_task *tasks, int64_t i, bool hermitian) {
    const kt_block_task *task = &tasks[i];
    cuda_block block = block_of_shape(task->a.rows, task->a.cols);
    bool swapped = block.wide || hermitian;
    block.a = block.wide ? ketla_adjoint(task->a) : task->a;
    block.conjugated = kt_is_conjugated(block.a);
    block.task = i;
    block.outputs[CUDA_ROWS] = swapped ? task->right : task->left;
    block.outputs[CUDA_COLS] = swapped ? task->left : task->right;
    block.values = task->values;
    block.failed = task->failed;
    return block;
}

void *cuda_reduce_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                         int64_t count) {
    joint_reduction *job = lane->workspace(lane, KETLA_HOST, sizeof *job);
    const cuda_batch batch = {tasks[0].a.dtype, kind == KT_BLOCK_EIGH, count,
                              take_list(lane, KETLA_HOST, count),
                              take_list(lane, KETLA_DEVICE, count)};
    if (lane->status != KETLA_OK || count > INT32_MAX) {
        return NULL;
    }
    *job = (joint_reduction){.batch = batch};
    for (int64_t i = 0; i < count; i++) {
        batch.on_host.blocks[i] = block_for(tasks, i, batch.hermitian);
    }
    qsort(batch.on_host.blocks, (size_t)count, sizeof(cuda_block), by_falling_width);
    const region *zeroed = &job->regions[ZEROED];
    if (!lay_out(lane, job, ZEROED, EXPANDED, place_reduction) ||
        !cuda_check(lane, "cudaMemsetAsync",
                    cudaMemsetAsync(zeroed->memory, 0, (size_t)zeroed->bytes, lane->stream))) {
        return NULL;
    }
    cuda_load_blocks(lane, &batch);
    if (!cuda_reduce_in_rounds(lane, &batch)) {
        return NULL;
    }
    cuda_merge_trees(lane, &batch);
    return lane->status == KETLA_OK ? job : NULL;
}

void cuda_expand_blocks(kt_lane *lane, void *reduction, const kt_wanted_vectors *wanted) {
    joint_reduction *job = reduction;
    const cuda_batch *batch = &job->batch;
    int64_t kept = 0;
    for (int64_t i = 0; i < batch->count; i++) {
        cuda_block *block = &batch->on_host.blocks[i];
        block->highest = (int32_t)wanted[block->task].highest;
        kept += block->rank = block->highest + (int32_t)wanted[block->task].lowest;
    }
    if (kept > 0 && lay_out(lane, job, EXPANDED, REGIONS, place_expansion)) {
        cuda_descend_trees(lane, batch);
        cuda_embed_vectors(lane, batch);
        cuda_transform_back(lane, batch, job->regions[ZEROED].memory,
                            job->regions[EXPANDED].memory);
        cuda_store_vectors(lane, batch);
    }
}
