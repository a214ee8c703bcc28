/* Block-sparse tensors with abelian charges: U(1), Z_n and their products.
 *
 * Each leg is a list of sectors, each with a charge and an extent. A block is a choice of one
 * sector on each leg, and a tensor stores every block whose charges, each times its leg's
 * direction, add up to the tensor's total. Blocks are row-major, and follow one another in the
 * row-major order of their sectors, so tensors with the same legs and total have the same layout.
 * With no charges and one sector on each leg, a tensor is dense, and takes the dense tensors'
 * paths.
 *
 * A symmetry may be fermionic, and every call then applies these signs:
 *  - Swapping two neighbouring legs gives -1 where both are odd.
 *  - A contraction starts from the legs of all operands in one row, in the order given. Swaps bring
 *    the two legs of each label together, with the outgoing one first, and the other legs into the
 *    output's order. So the order of the steps does not matter.
 *  - Conjugation reverses the legs. A conjugate view keeps their order, and so it has the signs of
 *    swapping them back: -1 for a block with 2 or 3 odd legs, modulo 4. Its `values` lack them.
 *
 * Permutations, contractions, fusing and conversions wait on the stream only if an input or the
 * output is in host memory, however many blocks there are, or to check a finite tolerance. */
#ifndef KETLA_BLOCK_TENSOR_H
#define KETLA_BLOCK_TENSOR_H

#include "ketla/contract.h"
#include "ketla/ragged.h"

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
    union {
        int64_t reserved[3]; /* zero, but for the first */
        /* Bit i is set if factor i, whose modulus must be 0 or even, counts fermions. A charge is
         * odd if those parts add up to an odd number. */
        int64_t fermionic;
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
static inline ketla_block_tensor ketla_block_tensor_new(int64_t modes) {
    ketla_block_tensor a = {NULL, ketla_vector(0, NULL, 0), modes, KETLA_FLAG_NEW, {0, 0, 0}};
    return a;
}

/* A view with a's legs over other values, which are adjacent and may be in either memory. It lasts
 * as long as a does. */
static inline ketla_block_tensor ketla_block_tensor_over(ketla_block_tensor a,
                                                         ketla_matrix values) {
    a.values = values;
    a.values.flags &= ~(uint32_t)KETLA_FLAG_ALLOCATED;
    a.flags &= ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return a;
}

/* A view with conjugate entries, every direction reversed, and so the total negated. */
static inline ketla_block_tensor ketla_block_tensor_conjugate(ketla_block_tensor a) {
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

/* Fills the blocks of a target that is not new. An entry outside them whose modulus is above the
 * tolerance, or NaN, is an error that names it; an infinite tolerance drops them unseen. */
KETLA_API ketla_status ketla_block_tensor_from_dense(ketla_context *context,
                                                     const ketla_tensor *source, double tolerance,
                                                     ketla_block_tensor *target);

KETLA_API ketla_status ketla_block_tensor_to_dense(ketla_context *context,
                                                   const ketla_block_tensor *source,
                                                   ketla_tensor *target);

/* As ketla_tensor_permute(). With a null order it is a copy or a sum that checks the legs. */
KETLA_API ketla_status ketla_block_tensor_permute(ketla_context *context, ketla_scalar alpha,
                                                  const ketla_block_tensor *a, const int32_t *order,
                                                  ketla_scalar beta, ketla_block_tensor *b);

/* ketla_dot() of the values of two tensors with the same legs and total. */
KETLA_API ketla_status ketla_block_tensor_dot(ketla_context *context, const ketla_block_tensor *x,
                                              const ketla_block_tensor *y, ketla_scalar *result);

/* As ketla_contract() and ketla_einsum(), but a label is either on one operand and the output, or
 * on two legs that have the same sectors and opposite directions. If those are of one operand, it
 * is a trace. Real operands may stand beside complex ones of the same precision. The order, the
 * report and max_entries go by what is stored and multiplied. The context keeps the plans of its
 * latest contractions and permutations, up to 64 MiB; ketla/block_plan.h offers more. */
KETLA_API ketla_status ketla_block_tensor_contract(ketla_context *context, ketla_scalar alpha,
                                                   const ketla_block_tensor *a,
                                                   const int32_t *a_labels,
                                                   const ketla_block_tensor *b,
                                                   const int32_t *b_labels, ketla_scalar beta,
                                                   ketla_block_tensor *c, const int32_t *c_labels);
KETLA_API ketla_status ketla_block_tensor_einsum(ketla_context *context, const char *equation,
                                                 int64_t count, const ketla_block_tensor *tensors,
                                                 ketla_block_tensor *c,
                                                 const ketla_contract_options *options,
                                                 ketla_report *report);

/* c = alpha times the contraction + beta c, where labels[i] are those of tensors[i]. */
KETLA_API ketla_status ketla_block_tensor_network(ketla_context *context, ketla_scalar alpha,
                                                  int64_t count, const ketla_block_tensor *tensors,
                                                  const int32_t *const *labels, ketla_scalar beta,
                                                  ketla_block_tensor *c, const int32_t *c_labels,
                                                  const ketla_contract_options *options,
                                                  ketla_report *report);

/* b has one leg in place of a's `count` legs from number `first`, with the first one's direction.
 * Its sectors are the different charges that they add up to, ascending. Within one, the choices of
 * old sectors follow one another in row-major order, each row-major itself. */
KETLA_API ketla_status ketla_block_tensor_fuse(ketla_context *context, const ketla_block_tensor *a,
                                               int64_t first, int64_t count, ketla_block_tensor *b);

/* The reverse: b has these legs in place of a's leg number `first`, which they must fuse to. */
KETLA_API ketla_status ketla_block_tensor_unfuse(ketla_context *context,
                                                 const ketla_block_tensor *a, int64_t first,
                                                 int64_t count, const ketla_leg *legs,
                                                 ketla_block_tensor *b);

/* Factorisations, split by labels as in ketla/tensor_split.h, as one ragged batch of a matrix for
 * each charge. All outputs are new or null. The bond has a sector for each charge that keeps any
 * rank, ascending. It goes out of the left factor, whose total is zero, and into the right one,
 * which has a's total. The options have no weights or minima. */
KETLA_API ketla_status ketla_block_tensor_qr(ketla_context *context, const ketla_block_tensor *a,
                                             const int32_t *a_labels, ketla_block_tensor *q,
                                             const int32_t *q_labels, ketla_block_tensor *r,
                                             const int32_t *r_labels,
                                             const ketla_ragged_options *options,
                                             ketla_report *report);
KETLA_API ketla_status ketla_block_tensor_lq(ketla_context *context, const ketla_block_tensor *a,
                                             const int32_t *a_labels, ketla_block_tensor *l,
                                             const int32_t *l_labels, ketla_block_tensor *q,
                                             const int32_t *q_labels,
                                             const ketla_ragged_options *options,
                                             ketla_report *report);

/* With one cut across all charges. s has one mode, along the bond: it descends within each sector.
 * A truncation's spectrum has min(m, n) values for each charge's matrix, so it may be shorter than
 * the dense tensor's. */
KETLA_API ketla_status ketla_block_tensor_svd(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, ketla_block_tensor *u, const int32_t *u_labels,
    ketla_tensor *s, ketla_block_tensor *vh, const int32_t *vh_labels,
    const ketla_ragged_options *options, ketla_report *report);

#endif
