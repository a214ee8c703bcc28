/* A step between two dense terms is one product c = a b for each charge on the contracted legs.
 *
 * The sectors that a block has on the free modes of the first term, on the inner modes, or on the
 * free modes of the second are a tuple of that axis. A block links two tuples, and each connected
 * set of tuples gives one product. So no charge is ever added here, and a charge whose blocks fall
 * apart, because some were dropped, gives several smaller products. */
#ifndef KETLA_TENSOR_PLAN_MATRICES_H
#define KETLA_TENSOR_PLAN_MATRICES_H

#include "tensor/plan/gathers.h"
#include "tensor/plan/pairing.h"

enum { KT_ROW_AXIS, KT_INNER_AXIS, KT_COLUMN_AXIS, KT_AXES };

typedef struct kt_axis {
    kt_tuples tuples;
    int32_t *product;  /* by tuple; -1 if it meets nothing */
    int64_t *start;    /* by tuple: where it lies along its product's axis */
    int64_t *extent;   /* by tuple */
    int32_t *rank;     /* by tuple: how many of its product's come before it */
    kt_groups members; /* the tuples, by product */
    int64_t *length;   /* by product */
} kt_axis;

/* A face is one of a, b and c: its blocks, along its two axes. */
typedef struct kt_face {
    const kt_pattern *pattern;
    const kt_axis *axes[2];
    kt_choice modes[2];
    int32_t *tuples[2]; /* by block */
    kt_factor *factors; /* by product; a buffer of -1 says that it has no place yet */
} kt_face;

/* The arrays are in host scratch, but for the result's keys. */
typedef struct kt_product_step {
    kt_axis axes[KT_AXES];
    kt_face faces[KT_SIDES];
    kt_pattern result;
    int32_t count;
    int32_t *updates; /* by product */
    bool *negative;   /* by product */
} kt_product_step;

void kt_start_products(kt_lane *lane, const kt_wire *wires, const kt_pair *pair,
                       kt_holding *holding, kt_product_step *step);

/* Uses a block where it lies, if it is the whole matrix of its product and GEMM can take it.
 * `negated` is null or has further signs, by block. Returns whether it has used any. */
bool kt_use_in_place(const kt_wire *wires, kt_product_step *step, int side, const kt_places *places,
                     const bool *negated, int32_t update);

/* Gives a place to each matrix that has none, one after another from offset 0, with the second axis
 * adjacent if `row_major`. Returns their entries, which saturate. */
int64_t kt_lay_out_matrices(const kt_product_step *step, int side, ketla_dtype dtype,
                            bool row_major);

/* Moves those matrices to an offset in the target's buffer, and writes the places of their blocks.
 * For a and b, it clears the windows that no block fills. */
void kt_settle_matrices(kt_lane *lane, const kt_wire *wires, const kt_product_step *step, int side,
                        int64_t offset, const kt_target *target);

/* Returns the entries of all c, which saturate. */
int64_t kt_entries_of_results(const kt_product_step *step);

/* Writes the stage, and returns its multiplications. */
double kt_write_products(kt_lane *lane, const kt_product_step *step, kt_builder *builder);

#endif
