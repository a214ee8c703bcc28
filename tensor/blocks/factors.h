/* The legs that the factors of a block-sparse tensor have, and how they fold into its matrices. */
#ifndef KETLA_TENSOR_BLOCKS_FACTORS_H
#define KETLA_TENSOR_BLOCKS_FACTORS_H

#include "tensor/blocks/unfolding.h"
#include "tensor/split/labels.h"

/* A form points to itself, and to the unfolding and the factor that it was made from. */
typedef struct kt_factor_form {
    kt_structure structure;
    kt_folding folding;
    ketla_leg legs[KETLA_MAX_MODES];
    int32_t numbers[KETLA_MAX_MODES];
} kt_factor_form;

/* Writes a's legs to `order`: the left factor's, and then the right one's. Returns the request that
 * unfolds a so, for a bond of that direction on the left factor. */
kt_unfolding_request kt_request_split(const kt_split_factor *factors, int32_t direction,
                                      kt_charge left_total, int32_t *order);

/* Checks that the factors part an operator into its rows and its columns, in that order. */
bool kt_check_halves(kt_lane *lane, const kt_structure *a, const kt_split_factor *factors,
                     const int32_t *order);

/* Describes the factor on the side KT_ROWS or KT_COLUMNS. The bond is as the left factor has it. */
void kt_form_factor(const kt_structure *a, const kt_unfolding *unfolding,
                    const kt_split_factor *factor, int side, ketla_leg bond, kt_charge left_total,
                    kt_factor_form *form);

/* Writes an order that ends with the listed legs, and returns the request for those as columns. */
kt_unfolding_request kt_request_columns(kt_lane *lane, int64_t modes, int64_t count,
                                        const int32_t *legs, int32_t *order);

/* Describes the positive factor of a polar decomposition. It has twice the column legs. */
void kt_form_positive(const kt_structure *a, const kt_unfolding *unfolding, kt_factor_form *form);

#endif
