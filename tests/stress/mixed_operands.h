/* What the files of the mixed calls share. */
#ifndef KETLA_TESTS_STRESS_MIXED_OPERANDS_H
#define KETLA_TESTS_STRESS_MIXED_OPERANDS_H

#include "tests/stress/mixed.h"
#include "tests/tensor/block_operands.h"

enum { ORDER = 12, BLOCK_COUNT = 3, PAIR = 2, LONG_SIDE = 72, LOW_RANK = 4, KEPT = 2 };

/* Room for the factors of each of the definite matrices, or for their changes. */
typedef struct mixed_factors {
    ketla_matrix left[PAIR], values[PAIR], right[PAIR];
} mixed_factors;

struct mixed_operands {
    const ketla_matrix *hermitian, *x, *d, *e, *along_leg;
    const ketla_matrix *tall, *gram; /* LONG_SIDE x LOW_RANK, and that times its adjoint */
    ketla_matrix blocks[BLOCK_COUNT], definite[PAIR];
    const ketla_sparse *sparse;
    const ketla_tensor *tensors, *dense_ket;
    const ketla_block_tensor *ket, *block_operator;
    host_blocks layout, operator_layout;
    const ketla_contract_plan *pairwise; /* of the two tensors */

    /* The rest are outputs. */
    const ketla_matrix *square, *y, *w, *few_left, *few_values, *few_right;
    ketla_matrix values[BLOCK_COUNT];
    mixed_factors factors, changes;
    const ketla_block_tensor *block_target;
};

/* Freeing never fails, and leaves the message of the failure before it. */
ketla_status after_freeing(ketla_status status, ketla_status freed);

/* Frees a call's output, and returns the call's status. */
ketla_status discard(ketla_context *context, ketla_block_tensor *made, ketla_status status);

/* Keeps the next call from living on the scratch of the last, where its allocations are to fail. */
void drop_scratch(ketla_context *context);

/* Makes the call unless the status is a failure already. */
#define THEN(status, context, call)                                                                \
    ((status) = (status) == KETLA_OK ? (drop_scratch(context), (call)) : (status))

typedef ketla_status mixed_function(ketla_context *context, const mixed_operands *on);

/* mixed_plans.c */
mixed_function share_plan, bind_dense_plan, bind_block_plan, contract_block_network, truncate_maps,
    iterate_subspace, start_warm, cut_batch_finally;

/* mixed_derivatives.c */
mixed_function differentiate_svd, differentiate_eigh, differentiate_qr, differentiate_functions,
    differentiate_solves, differentiate_ragged_spectra, differentiate_ragged_qr,
    differentiate_block_svd, differentiate_block_eigh, differentiate_block_qr,
    differentiate_block_lq, differentiate_block_functions;

#endif
