/* Turning a recipe into the lists of a program. */
#ifndef KETLA_TENSOR_PLAN_COMPILE_H
#define KETLA_TENSOR_PLAN_COMPILE_H

#include "tensor/plan/recipe.h"
#include "tensor/program/builder.h"

typedef struct kt_needs {
    int64_t scratch, bound; /* the entries of those two buffers */
    double multiplications;
    int64_t largest_entries; /* of an intermediate */
    int32_t largest_step;    /* that gives it */
    kt_pattern bulkiest;     /* the labels of what takes the most scratch */
} kt_needs;

/* Appends the stages that write the result to the output, with this update. The leaves that are to
 * be bound are moved to the bound buffer: `binding` gets the gathers that fill it, and may be null
 * if there are no such leaves. */
kt_needs kt_compile(kt_lane *lane, const kt_recipe *recipe, int32_t update, kt_builder *builder,
                    kt_builder *binding);

#endif
