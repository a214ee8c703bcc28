/* Copying many windows, each with a sign, from one vector to another as one program. */
#ifndef KETLA_TENSOR_BLOCKS_COPIES_H
#define KETLA_TENSOR_BLOCKS_COPIES_H

#include "tensor/blocks/layout.h"
#include "tensor/blocks/signs.h"
#include "tensor/permute/moves.h"
#include "tensor/program/builder.h"

/* A window lies in a vector. Its strides are not negative, and positive in a target. */
typedef struct kt_window {
    int64_t offset;
    int64_t strides[KETLA_MAX_MODES];
} kt_window;

/* Writes a block's extents, and its window in the tensor's values. */
void kt_window_of_block(const ketla_block_tensor_layout *layout, int64_t block, int64_t *shape,
                        kt_window *window);

/* Returns a view that points to the shape and to the window's strides. */
ketla_tensor kt_window_as_tensor(ketla_matrix vector, int64_t modes, const int64_t *shape,
                                 const kt_window *window);

static inline uint64_t kt_odd_legs_of_block(const ketla_block_tensor_layout *layout,
                                            int64_t block) {
    return kt_odd_legs(&layout->symmetry, layout->forms->modes, layout->forms->legs,
                       kt_sectors_of(layout, block));
}

/* Returns whether a block's entries are the negatives of its values, which can only be so in a
 * fermionic conjugate view. */
static inline bool kt_is_negated(const ketla_block_tensor *a, int64_t block) {
    return (a->flags & KETLA_FLAG_CONJUGATE) != 0 &&
           (__builtin_popcountll(kt_odd_legs_of_block(a->layout, block)) & 2) != 0;
}

/* Adds the signs of a contraction over these legs, with a tensor that follows and lists them in the
 * same order: those of reversing them, and of twisting the ones that have this direction. */
void kt_sign_pairing(kt_signs *signs, const ketla_leg *legs, int64_t count, const int32_t *numbers,
                     int32_t twisted);

typedef struct kt_copies {
    kt_builder builder;
    ketla_matrix source, target;
} kt_copies;

/* The two vectors have one type, are aligned and apart in the backend's memory, and may be
 * conjugated. */
kt_copies kt_new_copies(ketla_matrix source, ketla_matrix target);

/* Lists a copy that is not empty. A null source writes zeros. */
void kt_list_copy(kt_lane *lane, kt_copies *copies, int64_t modes, const int64_t *shape,
                  const kt_window *source, const kt_window *target, bool negative);

/* Runs the list and frees it. It must be called even if the lane has failed. */
void kt_run_copies(kt_lane *lane, kt_copies *copies);

/* Moves serve what a program cannot: any strides, products entry by entry, and work in place. The
 * second list has the factor -1. */
typedef struct kt_signed_moves {
    kt_moves lists[2];
} kt_signed_moves;

kt_signed_moves kt_new_signed_moves(kt_lane *lane, ketla_dtype dtype, int64_t most);
void kt_run_signed_moves(kt_lane *lane, const kt_signed_moves *moves);

/* Copies between two staged tensors that have the same blocks, and twists a set of legs on the way.
 * The types may differ, and the values may be the very same view. */
void kt_copy_blocks(kt_lane *lane, const ketla_block_tensor *source, uint64_t twisted,
                    const ketla_block_tensor *target);

#endif
