/* The blocks of a joint factorisation, as the host lays them out and the kernels read them.
 * reduction.c has a map of the stages.
 *
 * A block is tall, and is worked on in double precision. An array of two entries has one for each
 * side: that of the rows and U, and that of the columns and V. A Hermitian block needs only V. */
#ifndef KETLA_BACKENDS_CUDA_JOINT_BLOCKS_H
#define KETLA_BACKENDS_CUDA_JOINT_BLOCKS_H

#include "backends/cuda/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { CUDA_ROWS, CUDA_COLS, CUDA_SIDES };

/* What the kernels find out about a block's size. It starts as zeros. */
typedef struct cuda_scales {
    unsigned long long largest; /* the bits of the input's largest part */
    int32_t exponent;           /* the bidiagonal matrix stands for the input times 2^-exponent */
    double shift;               /* for eigh: an eigenvalue is a singular value's square less this */
    double tolerance;           /* of deflation */
} cuda_scales;

typedef struct cuda_block {
    ketla_matrix a;
    bool conjugated, wide;       /* `wide` says that a is the adjoint of the task's matrix */
    int32_t extents[CUDA_SIDES]; /* a's */
    int32_t heights;             /* of its tree of merges */
    int64_t task;                /* its number in the slots' lists */
    void *outputs[CUDA_SIDES];
    double *values, *failed;

    /* These matrices have dense columns. Column j of `reflectors` is reflector j, with its zeros.
     */
    void *work, *reflectors[CUDA_SIDES], *taus[CUDA_SIDES];
    void *mail[CUDA_SIDES], *spill; /* see rounds.h */
    cuda_scales *scales;
    double *bidiagonal; /* the diagonal, and then the entries above it */
    void *tree;         /* see tree.cuh */

    /* These are set for the expansion. The matrices have dense rows, `pitch` entries apart. */
    int32_t rank, pitch;
    int32_t
        highest; /* so many first vectors are of the highest values, and the rest of the lowest */
    double
        *coefficients[CUDA_SIDES][2]; /* the merges of each height read one and write the other */
    void *vectors[CUDA_SIDES];
    void *triangles[CUDA_SIDES], *images[CUDA_SIDES][2]; /* see back_transform.c */
} cuda_block;

/* A tree has a position for each column and one more. It takes so many bytes for each position, and
 * so many more for each of its heights. */
enum { CUDA_TREE_BYTES = 96, CUDA_HEIGHT_BYTES = 88 };

/* A kernel cuts each block into tiles of one of these kinds, and has a thread block for each. */
typedef enum cuda_tile_kind {
    CUDA_WHOLE_BLOCKS,
    CUDA_INPUT_STRIPS,  /* of CUDA_STRIP columns */
    CUDA_POSITIONS,     /* CUDA_TILE_POSITIONS of them, with a thread for each */
    CUDA_ROOTS,         /* CUDA_TILE_ROOTS positions, with a warp for each */
    CUDA_PATCHES,       /* of the coefficients, with sides of CUDA_PATCH */
    CUDA_GROUPS,        /* of reflectors */
    CUDA_VECTOR_STRIPS, /* of CUDA_STRIP vectors */
    CUDA_TILE_KINDS
} cuda_tile_kind;

enum { CUDA_STRIP = 8, CUDA_TILE_POSITIONS = 256, CUDA_TILE_ROOTS = 8, CUDA_PATCH = 64 };

/* A group has so many reflectors if they are real, and half as many otherwise. */
enum { CUDA_REAL_GROUP = 64 };

typedef struct cuda_block_list {
    cuda_block *blocks;   /* the widest come first */
    int64_t *first_tiles; /* for each kind: one for each block, and then the number of tiles */
} cuda_block_list;

typedef struct cuda_batch {
    ketla_dtype dtype; /* of the inputs and outputs */
    bool hermitian;
    int64_t count;
    cuda_block_list on_host, on_device;
} cuda_batch;

static inline int32_t cuda_group_width(ketla_dtype dtype) {
    return CUDA_REAL_GROUP / (ketla_dtype_is_complex(dtype) ? 2 : 1);
}

static inline int cuda_first_side(const cuda_batch *batch) {
    return batch->hermitian ? CUDA_COLS : CUDA_ROWS;
}

/* The stages, in their order. cuda_reduce_in_rounds() returns false if the device cannot run a
 * team's thread blocks at once. */
void cuda_load_blocks(kt_lane *lane, const cuda_batch *batch);
bool cuda_reduce_in_rounds(kt_lane *lane, const cuda_batch *batch);
void cuda_merge_trees(kt_lane *lane, const cuda_batch *batch);
void cuda_descend_trees(kt_lane *lane, const cuda_batch *batch);
void cuda_embed_vectors(kt_lane *lane, const cuda_batch *batch);
void cuda_transform_back(kt_lane *lane, const cuda_batch *batch, void *reflectors, void *vectors);
void cuda_store_vectors(kt_lane *lane, const cuda_batch *batch);

/* Replaces the Gram matrix of each group of reflectors by the T of I - V T V^H. */
void cuda_form_triangles(kt_lane *lane, const cuda_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
