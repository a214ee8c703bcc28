/* How the modes of a product's matrices are ordered. Any order is right. A good one keeps the same
 * long mode adjacent in memory from stage to stage, so that no move has to transpose. */
#ifndef KETLA_TENSOR_PLAN_ARRANGEMENT_H
#define KETLA_TENSOR_PLAN_ARRANGEMENT_H

#include "tensor/plan/pairing.h"

typedef struct kt_product_facts {
    const kt_pattern *terms[2];
    bool packed_once[2];
    bool feeds_moves; /* whether scaled moves read the result */
    bool is_last;
} kt_product_facts;

/* Returns the two terms in the order in which they are to be multiplied. */
kt_pair kt_arrange_product(const kt_recipe *recipe, const kt_product_facts *facts);

/* Returns whether the matrices of one of those terms should be row-major. */
bool kt_is_row_major(const kt_wire *wires, const kt_pair *pair, int side);

#endif
