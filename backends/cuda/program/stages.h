/* A program's stages, as the host schedules them and the kernels read them.
 *
 * Each record is cut into tiles, which are numbered through the stage. The host lists only where
 * each record's tiles start, and a kernel searches that list. A few very large records are "lone":
 * they have no tiles, and get a call of their own. */
#ifndef KETLA_BACKENDS_CUDA_PROGRAM_STAGES_H
#define KETLA_BACKENDS_CUDA_PROGRAM_STAGES_H

#include "backends/cuda/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The table of so many buffers travels with each launch, which spares a copy. */
enum { CUDA_NEAR_BUFFERS = 32 };

typedef struct cuda_arguments {
    ketla_scalar alpha, beta;
    void *const *far_buffers; /* in device memory, or null if the near ones are all */
    void *near_buffers[CUDA_NEAR_BUFFERS];
} cuda_arguments;

static inline int64_t cuda_pieces(int64_t extent, int64_t piece) {
    return (extent + piece - 1) / piece;
}

/* ---- Gathers ---- */

/* A warp takes a tile. If a gather's `turn` is 0, that is a run of entries in the target's order.
 * Otherwise some source lies along the mode of that number. The modes before it then count as the
 * rows of a matrix and the others as its columns, and a tile is a square of that matrix. */
enum { CUDA_GATHER_SIDE = 16, CUDA_GATHER_ENTRIES = CUDA_GATHER_SIDE * CUDA_GATHER_SIDE };

typedef struct cuda_gathers {
    const kt_gather *gathers;
    const kt_source *sources;
    const int64_t *numbers;
    const int64_t *first_tiles; /* one for each gather, and then the number of tiles */
    const int8_t *turns;
    int64_t count, tiles;
    int32_t most_sources;
} cuda_gathers;

typedef struct cuda_lone_gather {
    kt_gather gather;
    kt_source source;
    kt_mode modes[KETLA_MAX_MODES];
} cuda_lone_gather;

/* Fills the host's copies of two of the stage's lists, and its counts. Returns how many lone
 * gathers it has written, which is at most CUDA_MAX_LONE_GATHERS. */
int32_t cuda_schedule_gathers(const kt_lists *lists, const kt_stage *given, int64_t *first_tiles,
                              int8_t *turns, cuda_lone_gather *lone, cuda_gathers *stage);

void cuda_launch_gathers(kt_lane *lane, ketla_dtype dtype, const cuda_gathers *stage,
                         const cuda_arguments *arguments);

/* ---- Products ---- */

/* A thread block takes a tile of a target through the inner length, in steps of this many terms. */
enum { CUDA_STEP_TERMS = 16 };

/* All tiles of a stage have one shape. A type's shapes are numbered from the smallest. */
typedef struct cuda_tile_shape {
    int32_t rows, cols;
    int32_t resident;    /* how many thread blocks a multiprocessor runs at once */
    int32_t step_clocks; /* how long a step takes a busy multiprocessor */
    int64_t shared_bytes;
} cuda_tile_shape;

/* Returns false if the type has no shape of that number. */
bool cuda_find_tile_shape(ketla_dtype dtype, int32_t number, cuda_tile_shape *shape);

/* A product with few tiles and a long inner length is cut into parts along that length. Their
 * results go to workspace, and a second kernel adds them in order. A run that has no room for them
 * lets the first part take all terms. */
typedef struct cuda_product {
    kt_product given;
    int64_t parts, part_terms;
    int64_t first_partial;
} cuda_product;

typedef struct cuda_products {
    const cuda_product *products; /* those with the longest tiles come first */
    const int64_t *first_tiles;
    int64_t count, tiles;
    int32_t shape;
    int64_t cut_count; /* no later product has several parts */
    int64_t partials, largest_cut_target;
} cuda_products;

/* As for gathers. It writes at most CUDA_MAX_LONE_PRODUCTS lone products. */
int32_t cuda_schedule_products(kt_lane *lane, const kt_lists *lists, const kt_stage *given,
                               int64_t *first_tiles, cuda_product *products, kt_product *lone,
                               cuda_products *stage);

void cuda_launch_products(kt_lane *lane, ketla_dtype dtype, const cuda_products *stage,
                          const cuda_arguments *arguments, void *partials);

#ifdef __cplusplus
}
#endif

#endif
