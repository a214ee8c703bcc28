/* A block-sparse tensor as matrices. With the legs of each side fused, it is the direct sum of one
 * matrix for each charge that the row legs bring in. */
#ifndef KETLA_TENSOR_BLOCKS_UNFOLDING_H
#define KETLA_TENSOR_BLOCKS_UNFOLDING_H

#include "tensor/blocks/copies.h"
#include "tensor/blocks/places.h"

enum { KT_ROWS, KT_COLUMNS };

/* Matrices that lie in one vector in scratch. */
typedef struct kt_matrix_set {
    ketla_matrix *matrices;
    int64_t *offsets; /* of their first entries */
    ketla_matrix store;
} kt_matrix_set;

/* Returns so many descriptors without memory. The caller sets their extents. */
kt_matrix_set kt_new_matrix_set(kt_lane *lane, int64_t count);

/* Gives each matrix its memory, by columns or by rows. */
void kt_place_matrices(kt_lane *lane, kt_matrix_set *set, int64_t count, ketla_dtype dtype,
                       bool by_rows);

/* The rows or columns of the matrices. */
typedef struct kt_matrix_side {
    kt_places places;
    int64_t *matrix_of; /* for each sum, the number of its matrix or -1 */
} kt_matrix_side;

/* An axis says which of a tensor's legs make up the rows or the columns, in row-major order. A null
 * side stands for a bond, whose sectors are whole sides of the matrices. */
typedef struct kt_axis {
    const kt_matrix_side *side;
    int64_t count;
    const int32_t *legs;
} kt_axis;

/* The folding of a tensor into matrices. Its entries get the signs of putting the legs in the axes'
 * order, and the further ones here. */
typedef struct kt_folding {
    kt_axis axes[2];
    kt_signs signs;
} kt_folding;

typedef struct kt_unfolding {
    kt_matrix_side sides[2];
    kt_folding folding; /* of the tensor itself */
    int64_t count;
    kt_sum *bond; /* for each matrix, its charge on the bond; the other fields are free */
    kt_matrix_set set;
} kt_unfolding;

typedef struct kt_unfolding_request {
    int64_t row_legs;
    const int32_t *order; /* the row legs and then the column legs; it must last */
    bool as_operator;     /* whether the matrices are to act as the tensor does in a contraction */
    bool all_rows;        /* whether a charge that has no columns gets a matrix too */
    /* The matrices ascend by their charge on a bond that enters the left factor, or leaves it. */
    bool bond_enters;
    kt_charge left_total;
} kt_unfolding_request;

/* Lays out uninitialised matrices for a tensor. The result points to itself. */
void kt_lay_out_unfolding(kt_lane *lane, const ketla_block_tensor *a,
                          const kt_unfolding_request *request, kt_unfolding *unfolding);

/* Does the same, and fills them from a tensor in either memory. */
void kt_unfold(kt_lane *lane, const ketla_block_tensor *a, const kt_unfolding_request *request,
               kt_unfolding *unfolding);

/* Fills matrices that have their memory from a tensor in either memory. It skips the blocks whose
 * charge has none. */
void kt_unfold_into(kt_lane *lane, const ketla_block_tensor *a, const kt_folding *folding,
                    const kt_matrix_set *set);

/* Fills a staged tensor from the matrices, and with zeros where a charge has none. It does nothing
 * for a tensor without a layout. */
void kt_fold(kt_lane *lane, const kt_matrix_set *set, const kt_folding *folding,
             const ketla_block_tensor *target);

#endif
