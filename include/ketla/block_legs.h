/* Operations on the legs of a block-sparse tensor. Legs are numbered from 0, and so are a leg's
 * indices, which run through its sectors in turn. Each call is a few launches, however many blocks
 * there are, and waits on the stream only if a tensor is in host memory or the call says so. */
#ifndef KETLA_BLOCK_LEGS_H
#define KETLA_BLOCK_LEGS_H

#include "ketla/block_layout.h"

/* b has one leg in place of a's `count` legs from number `first`, with the first one's direction.
 * Its sectors are the different charges that they add up to, ascending. Within one, the choices of
 * old sectors follow one another in row-major order, each row-major itself.
 * Fermionic legs that were fused alike on two tensors contract as they did apart. For that, if the
 * first leg goes out, a block takes the signs of reversing them and of twisting those that come in.
 */
KETLA_API ketla_status ketla_block_tensor_fuse(ketla_context *context, const ketla_block_tensor *a,
                                               int64_t first, int64_t count, ketla_block_tensor *b);

/* The reverse: b has these legs in place of a's leg number `first`, which they must fuse to. */
KETLA_API ketla_status ketla_block_tensor_unfuse(ketla_context *context,
                                                 const ketla_block_tensor *a, int64_t first,
                                                 int64_t count, const ketla_leg *legs,
                                                 ketla_block_tensor *b);

/* c is the direct sum of `count` tensors along the listed legs, of which there is at least one: a
 * concatenation along one, and block diagonal along several. The tensors have one type and total,
 * their listed legs have the same directions, and their other legs are equal. A listed leg of c has
 * the sectors of each tensor in turn. If `merge` is nonzero, it then is fused alone, and so has one
 * sector for each charge, ascending. */
KETLA_API ketla_status ketla_block_tensor_direct_sum(ketla_context *context, int64_t count,
                                                     const ketla_block_tensor *tensors,
                                                     int64_t leg_count, const int32_t *legs,
                                                     int32_t merge, ketla_block_tensor *c);

/* b has the leg `padded` in place of a's leg of that number, and zeros in what it gains. Each old
 * sector becomes the leading part of a new one with its charge, which must exist and be no
 * smaller. Sectors that repeat a charge are matched in their order. */
KETLA_API ketla_status ketla_block_tensor_pad(ketla_context *context, const ketla_block_tensor *a,
                                              int64_t leg, const ketla_leg *padded,
                                              ketla_block_tensor *b);

/* b keeps the leading extents[i] indices of each sector i of a leg, or the indices at which the
 * mask is nonzero. Both arrays are in host memory. A sector that keeps nothing is dropped. */
KETLA_API ketla_status ketla_block_tensor_project(ketla_context *context,
                                                  const ketla_block_tensor *a, int64_t leg,
                                                  const int64_t *extents, ketla_block_tensor *b);
KETLA_API ketla_status ketla_block_tensor_mask(ketla_context *context, const ketla_block_tensor *a,
                                               int64_t leg, const uint8_t *mask,
                                               ketla_block_tensor *b);

/* b has the leg `taken`, with the same direction, in place of a's leg of that number. Its index i
 * is a's index indices[i], which must have the same charge, or holds zeros if that is -1. So this
 * sorts, regroups, repeats or spreads out a leg. The indices are in host memory. */
KETLA_API ketla_status ketla_block_tensor_take(ketla_context *context, const ketla_block_tensor *a,
                                               int64_t leg, const ketla_leg *taken,
                                               const int64_t *indices, ketla_block_tensor *b);

/* b is a, times factors[i] at index i of a leg. The vector has a's type or its real type. b may be
 * the very view a, here and in the next two calls. */
KETLA_API ketla_status ketla_block_tensor_scale(ketla_context *context, const ketla_block_tensor *a,
                                                int64_t leg, const ketla_matrix *factors,
                                                ketla_block_tensor *b);

/* This scales by the vector's pseudo-inverse. A divisor gives zeros if its modulus is at most rtol
 * times the largest, or so small that its inverse does not fit the type. The call refuses NaN and
 * Inf among the divisors, and waits on the stream. */
KETLA_API ketla_status ketla_block_tensor_divide(ketla_context *context,
                                                 const ketla_block_tensor *a, int64_t leg,
                                                 const ketla_matrix *divisors, double rtol,
                                                 ketla_block_tensor *b);

/* b is a, times -1 for each of the listed legs on which a block is odd. Without fermions it is a
 * copy. */
KETLA_API ketla_status ketla_block_tensor_twist(ketla_context *context, const ketla_block_tensor *a,
                                                int64_t count, const int32_t *legs,
                                                ketla_block_tensor *b);

#endif
