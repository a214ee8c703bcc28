/* The legs, layouts and descriptors of block-sparse tensors, which ketla/block_tensor.h introduces.
 *
 * A layout says which blocks a tensor has and where they are. It never changes, holds no values,
 * and serves any context and any thread. It counts its owners, and lasts until the last one frees
 * it. A tensor that a call has allocated owns its layout, and a view does not. A new result that
 * has the legs and total of an input shares that input's layout. */
#ifndef KETLA_BLOCK_LAYOUT_H
#define KETLA_BLOCK_LAYOUT_H

#include "ketla/tensor.h"

enum { KETLA_MAX_CHARGES = 8 };
enum { KETLA_LEG_IN = 1, KETLA_LEG_OUT = -1 };

/* The arrays are in host memory. Sectors may repeat a charge. In a dense tensor, they follow one
 * another along the leg's mode. */
typedef struct ketla_leg {
    int64_t sectors;
    /* For each sector, one for each factor of the group; at most 2^40 in size. */
    const int64_t *charges;
    const int64_t *extents; /* for each sector; at least 1 */
    int32_t direction;      /* KETLA_LEG_IN or KETLA_LEG_OUT */
    int32_t reserved;       /* zero */
} ketla_leg;

typedef struct ketla_symmetry {
    int64_t count;                     /* of the group's factors, and so of a sector's charges */
    int64_t moduli[KETLA_MAX_CHARGES]; /* 0 for U(1), n for Z_n; zero past the count */
    __extension__ union {
        int64_t reserved[3]; /* zero, but for the first */
        /* This fills the union, since an initialiser need not zero the bytes beyond its member. */
        __extension__ struct {
            /* Bit i is set if factor i, whose modulus must be 0 or even, counts fermions. A charge
             * is odd if those parts add up to an odd number. */
            int64_t fermionic;
            int64_t unused[2]; /* zero */
        };
    };
} ketla_symmetry;

typedef struct ketla_block_tensor_layout ketla_block_tensor_layout;

/* Calls make these, and views come from the functions below. */
typedef struct ketla_block_tensor {
    const ketla_block_tensor_layout *layout;
    /* All stored entries as one column, for the calls on vectors: sums, products, norms, random
     * entries and the Krylov solvers. */
    ketla_matrix values;
    int64_t modes; /* the number of legs */
    uint32_t flags;
    uint32_t reserved[3]; /* zero */
} ketla_block_tensor;

/* An output that a call is to allocate, in the backend's memory. Its old value counts as zero, and
 * a failure leaves it new. Any other output must have the result's legs and total. */
KETLA_INLINE ketla_block_tensor ketla_block_tensor_new(int64_t modes) {
    ketla_block_tensor a = {NULL, ketla_vector(0, NULL, 0), modes, KETLA_FLAG_NEW, {0, 0, 0}};
    return a;
}

/* A view with a's legs over other values, which are adjacent and may be in either memory. It lasts
 * as long as a does. */
KETLA_INLINE ketla_block_tensor ketla_block_tensor_over(ketla_block_tensor a, ketla_matrix values) {
    a.values = values;
    a.values.flags &= ~(uint32_t)KETLA_FLAG_ALLOCATED;
    a.flags &= ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return a;
}

/* A view with conjugate entries, every direction reversed, and so the total negated. */
KETLA_INLINE ketla_block_tensor ketla_block_tensor_conjugate(ketla_block_tensor a) {
    a.flags ^= (uint32_t)KETLA_FLAG_CONJUGATE;
    return ketla_block_tensor_over(a, ketla_conjugate(a.values));
}

/* Makes a tensor of zeros in the backend's memory, with its own copy of the legs. A null symmetry
 * has no charges, and a null total is zero. It may have up to 2^24 blocks, and each leg's
 * sectors times the charges that the later legs can add up to may be 2^24 too; that also holds for
 * the legs that are fused into one, or that become a matrix's rows or columns. On failure *tensor
 * is zeroed. */
KETLA_API ketla_status ketla_block_tensor_alloc(ketla_context *context, ketla_dtype dtype,
                                                const ketla_symmetry *symmetry, int64_t modes,
                                                const ketla_leg *legs, const int64_t *total,
                                                ketla_block_tensor *tensor);

/* Frees a tensor that a call has allocated, on any context of the same backend and device, and
 * zeroes *tensor. A null, zeroed or still new tensor is ignored; a view is an error. */
KETLA_API ketla_status ketla_block_tensor_free(ketla_context *context, ketla_block_tensor *tensor);

/* The arrays last as long as the tensor. Charges modulo n are from 0 to n - 1. */
typedef struct ketla_block_tensor_info {
    int64_t size;
    int64_t blocks;
    const ketla_symmetry *symmetry;
    const ketla_leg *legs;
    const int64_t *total;
    const int64_t *shape;   /* of the dense tensor */
    const int64_t *sectors; /* for each block, the number of its sector on each leg */
    const int64_t *offsets; /* where each block starts in the values, and then their end */
} ketla_block_tensor_info;
#define KETLA_BLOCK_TENSOR_INFO_INIT                                                               \
    { sizeof(ketla_block_tensor_info), 0, NULL, NULL, NULL, NULL, NULL, NULL }

KETLA_API ketla_status ketla_block_tensor_describe(ketla_context *context,
                                                   const ketla_block_tensor *a,
                                                   ketla_block_tensor_info *info);

/* Makes a view of the block that has these sectors, one number for each leg, and writes its
 * extents to `shape`, which the view points to. Sectors whose charges do not add up to the total
 * are an error. The block of a conjugate view is conjugated, but lacks the fermionic sign. */
KETLA_API ketla_status ketla_block_tensor_block(ketla_context *context, const ketla_block_tensor *a,
                                                const int64_t *sectors, int64_t *shape,
                                                ketla_tensor *block);

/* Makes the layout that ketla_block_tensor_alloc() would, with the caller as its owner. On failure
 * *layout is null. */
KETLA_API ketla_status ketla_block_layout_alloc(ketla_context *context,
                                                const ketla_symmetry *symmetry, int64_t modes,
                                                const ketla_leg *legs, const int64_t *total,
                                                const ketla_block_tensor_layout **layout);

/* The first adds an owner and returns the layout, and the second takes one away. Both take null. */
KETLA_API const ketla_block_tensor_layout *
ketla_block_layout_share(const ketla_block_tensor_layout *layout);
KETLA_API void ketla_block_layout_free(const ketla_block_tensor_layout *layout);

/* These return the number of legs and the number of stored entries, or 0 for a null layout. */
KETLA_API int64_t ketla_block_layout_modes(const ketla_block_tensor_layout *layout);
KETLA_API int64_t ketla_block_layout_entries(const ketla_block_tensor_layout *layout);

KETLA_API ketla_status ketla_block_layout_describe(ketla_context *context,
                                                   const ketla_block_tensor_layout *layout,
                                                   ketla_block_tensor_info *info);

/* A view of the caller's values, which are adjacent and may be in either memory. */
KETLA_INLINE ketla_block_tensor ketla_block_tensor_view(const ketla_block_tensor_layout *layout,
                                                        ketla_matrix values) {
    ketla_block_tensor a = {layout, values, ketla_block_layout_modes(layout), 0, {0, 0, 0}};
    return ketla_block_tensor_over(a, values);
}

/* Makes a tensor of zeros in the backend's memory, which shares the layout. On failure *tensor is
 * zeroed. */
KETLA_API ketla_status ketla_block_tensor_zeros(ketla_context *context, ketla_dtype dtype,
                                                const ketla_block_tensor_layout *layout,
                                                ketla_block_tensor *tensor);

/* These make a layout that has the same blocks in the same places, so that a view can give the same
 * values other labels. The caller owns it, and on failure *result is null. A flip reverses a leg's
 * direction and negates its charges. A shift adds a charge to each of a leg's sectors, and the
 * total follows. As no value changes, flipping both ends of a fermionic bond twists it. */
KETLA_API ketla_status ketla_block_layout_flip(ketla_context *context,
                                               const ketla_block_tensor_layout *layout, int64_t leg,
                                               const ketla_block_tensor_layout **result);
KETLA_API ketla_status ketla_block_layout_shift(ketla_context *context,
                                                const ketla_block_tensor_layout *layout,
                                                int64_t leg, const int64_t *charge,
                                                const ketla_block_tensor_layout **result);

#endif
