/* Numbering and grouping the keys of patterns by some of their columns, in linear time. All arrays
 * are in host scratch, and are null if the lane has failed. */
#ifndef KETLA_TENSOR_PLAN_TUPLES_H
#define KETLA_TENSOR_PLAN_TUPLES_H

#include "tensor/plan/recipe.h"

/* A choice of a pattern's modes, or of the columns of its keys. */
typedef struct kt_choice {
    int32_t count;
    int32_t of[2 * KETLA_MAX_MODES];
} kt_choice;

/* A hash table that numbers the different tuples from 0, as they come. */
typedef struct kt_tuples {
    int32_t width, count;
    int32_t *parts; /* by number */
    int32_t *slots;
    int shift;
} kt_tuples;

kt_tuples kt_new_tuples(kt_lane *lane, int32_t width, int64_t most);

static inline const int32_t *kt_tuple(const kt_tuples *tuples, int64_t number) {
    return tuples->parts + number * tuples->width;
}

/* Returns a tuple's number. One that is new gets the next number if `adds`, and else -1. */
int32_t kt_number_tuple(kt_tuples *tuples, const int32_t *parts, bool adds);

/* Does that for the chosen columns of each key. If `wanted` is not null, a key whose entry there is
 * negative is passed over, and gets -1. */
int32_t *kt_number_keys(kt_lane *lane, kt_tuples *tuples, const kt_pattern *pattern,
                        const kt_choice *columns, const int32_t *wanted, bool adds);

/* The members of group g are members[starts[g]] up to members[starts[g + 1]], and they ascend. */
typedef struct kt_groups {
    int32_t *starts, *members;
} kt_groups;

/* Sorts `count` items into groups, by their numbers. An item whose number is -1 is left out. */
kt_groups kt_group_by(kt_lane *lane, const int32_t *numbers, int64_t count, int64_t groups);

/* Returns so many copies of -1. */
int32_t *kt_unnumbered(kt_lane *lane, int64_t count);

#endif
