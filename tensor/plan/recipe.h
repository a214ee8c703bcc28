/* A recipe is a network as the compiler takes it: lists of blocks, with no charges. */
#ifndef KETLA_TENSOR_PLAN_RECIPE_H
#define KETLA_TENSOR_PLAN_RECIPE_H

#include "core/lane.h"

/* The buffers of a plan's program. The operands' come last, in their order. */
enum { KT_OUTPUT_BUFFER, KT_SCRATCH_BUFFER, KT_BOUND_BUFFER, KT_OPERAND_BUFFERS };

/* A wire has the sectors of one label. */
typedef struct kt_wire {
    int64_t sectors;
    const int64_t *extents;
    const bool *odd; /* by sector; null without fermions */
    int64_t length;  /* the sum of the extents */
} kt_wire;

/* A pattern says which blocks a tensor has. Each label is in it once. */
typedef struct kt_pattern {
    int32_t modes;
    int32_t labels[KETLA_MAX_MODES]; /* as a rule from the slowest in memory to the fastest */
    uint64_t outgoing;               /* a bit for each mode */
    int64_t count;
    int32_t width; /* of a key */
    int32_t *keys; /* a block's key starts with its sector on each mode */
} kt_pattern;

static inline const int32_t *kt_key_of(const kt_pattern *pattern, int64_t block) {
    return pattern->keys + block * pattern->width;
}

/* Places say where the blocks of a pattern are. */
typedef struct kt_places {
    int32_t buffer;
    bool conjugated;
    int64_t *offsets; /* -1 for a block that is not there */
    int64_t *strides; /* for each block and mode */
    bool *negated;    /* whether a block is stored with the opposite sign */
} kt_places;

/* A piece is an operand, an intermediate or the output. A sparse one has values in place of places.
 * Its pattern lists its nonzeros, and a key goes on with the index within each sector. */
typedef struct kt_piece {
    kt_pattern pattern;
    kt_places places;
    ketla_scalar *values;
    bool sparse;
    bool to_bind; /* whether it has yet to be copied to the bound buffer */
    bool odd;     /* whether its total charge is */
} kt_piece;

/* A holding is a set of allocations that are freed together. */
typedef struct kt_holding {
    struct kt_held *latest;
    int64_t bytes;
} kt_holding;

/* Returns uninitialised host memory, or null if the lane has failed. A null holding stands for the
 * lane's host scratch. */
void *kt_hold(kt_lane *lane, kt_holding *holding, int64_t count, size_t size);
void kt_free_holding(kt_holding *holding);

/* Returns places for a pattern's blocks. None of them is there yet, and none is negated. */
kt_places kt_new_places(kt_lane *lane, kt_holding *holding, const kt_pattern *pattern,
                        int32_t buffer);

/* Each label is on two leaves, or on one leaf and the output. At least one leaf is not sparse. */
typedef struct kt_recipe {
    ketla_dtype dtype;
    bool fermionic;
    int32_t operands, label_count, leaf_count;
    kt_wire *wires; /* by label */
    kt_piece *leaves, output;
    int32_t *order; /* as ketla_contract_options has it; the leaves past the operands go first */
    kt_holding memory;
} kt_recipe;

static inline int64_t kt_extent_of(const kt_wire *wires, const kt_pattern *pattern,
                                   const int32_t *key, int32_t mode) {
    return wires[pattern->labels[mode]].extents[key[mode]];
}

/* Returns the mode that has a label, or -1. */
static inline int32_t kt_mode_of(const kt_pattern *pattern, int32_t label) {
    int32_t mode = pattern->modes - 1;
    while (mode >= 0 && pattern->labels[mode] != label) {
        mode--;
    }
    return mode;
}

/* Returns the entries of all blocks, which saturate. */
int64_t kt_entries_in(const kt_wire *wires, const kt_pattern *pattern);

/* Lays the blocks out row-major, one after another from an offset. */
void kt_place_in_turn(const kt_wire *wires, const kt_pattern *pattern, int64_t offset,
                      const kt_places *places);

#endif
