/* The reduction to bidiagonal form runs in rounds, each of which is one launch.
 *
 * In a round, a team of thread blocks takes some steps on each of some blocks. The team is a grid,
 * and deals out what remains of the rows and of the columns in turn. Each member keeps its tile of
 * the block in shared memory, and the columns that do not fit there in the block's `spill`. Members
 * in one column or row of the grid are peers, and exchange sums through the block's `mail`. */
#ifndef KETLA_BACKENDS_CUDA_JOINT_ROUNDS_H
#define KETLA_BACKENDS_CUDA_JOINT_ROUNDS_H

#include "backends/cuda/joint/blocks.h"

#ifdef __cplusplus
extern "C" {
#endif

/* So many warps may share the sum along a row. A message carries one real number. */
enum { CUDA_ROW_PARTS = 8, CUDA_MESSAGE_BYTES = 16 };

typedef struct cuda_team {
    int64_t first_tile; /* the number of its first thread block */
    int32_t block;
    int32_t first, end;         /* of its steps */
    int32_t peers[CUDA_SIDES];  /* among which the rows, and the columns, are dealt out */
    int32_t shares[CUDA_SIDES]; /* the most rows and columns that a member gets */
    int32_t spilled;            /* so many of a tile's first columns are not in shared memory */
    int32_t tile_start;         /* the entries of shared memory that come before the tile */
} cuda_team;

/* What the rounds need for a block, beside the matrix and its reflectors. */
typedef struct cuda_round_needs {
    bool fits; /* whether any team can take it */
    int64_t mail_bytes[CUDA_SIDES], spill_bytes;
} cuda_round_needs;

cuda_round_needs cuda_needs_of_rounds(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);

typedef struct cuda_round {
    const cuda_team *teams; /* on the device */
    int64_t count, members, shared_bytes;
} cuda_round;

/* Returns false if the members of a team cannot run at once. */
bool cuda_launch_round(kt_lane *lane, const cuda_batch *batch, const cuda_round *round);

#ifdef __cplusplus
}
#endif

#endif
