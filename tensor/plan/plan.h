/* A plan is a recipe with its prepared program and its copy of the bound operands. */
#ifndef KETLA_TENSOR_PLAN_PLAN_H
#define KETLA_TENSOR_PLAN_PLAN_H

#include "core/check.h"
#include "tensor/plan/compile.h"

typedef struct kt_compiled {
    void *program;
    kt_needs needs;
    int64_t slices;
    int64_t bytes; /* of its lists */
} kt_compiled;

typedef struct kt_plan {
    kt_recipe recipe;
    kt_home home;
    bool lasting; /* if not, it was made in a capture, and its program is in the call's scratch */
    kt_compiled whole;
    kt_compiled sliced; /* made by the first run that lacks memory; until then it has no slices */
    const kt_compiled *latest;
    ketla_matrix bound;
} kt_plan;

/* Compiles the recipe of a plan that is otherwise zero. `values` are, by operand, the caller's
 * columns of those that have a leaf to be bound, in either memory; it is null if there are none. */
void kt_finish_plan(kt_lane *lane, kt_plan *plan, const ketla_matrix *values);

/* output = alpha times the contraction + beta output. `values` are the caller's columns, by
 * operand, with the conjugation that their leaves have; a bound one is zeroed. They and the output
 * are in either memory. A real operand of a complex plan is converted. */
void kt_run_plan(kt_lane *lane, kt_plan *plan, ketla_scalar alpha, const ketla_matrix *values,
                 ketla_scalar beta, ketla_matrix output);

/* Returns the entries of scratch that a run may take, or at least as many as it wants. A share is
 * left for the backend's workspace. */
int64_t kt_room_for(kt_lane *lane, ketla_dtype dtype, int64_t wanted);

/* Returns the part of that room that slices should keep to. */
int64_t kt_room_for_slices(kt_lane *lane, int64_t room);

void kt_report_plan(const kt_plan *plan, ketla_report *report);

/* Frees what a plan holds, also on a lane that has failed. */
void kt_clear_plan(kt_lane *lane, kt_plan *plan);

#endif
