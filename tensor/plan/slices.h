/* Compiling a recipe in slices, so that its intermediates take less memory. */
#ifndef KETLA_TENSOR_PLAN_SLICES_H
#define KETLA_TENSOR_PLAN_SLICES_H

#include "tensor/plan/compile.h"

/* Writes a whole program that takes at most so many entries of scratch, and returns the number of
 * its slices. `whole` is what the recipe needs in one piece, and `needs` gets the program's scratch
 * and multiplications. Fails for want of memory if no few thousand slices are small enough. */
int64_t kt_compile_in_slices(kt_lane *lane, const kt_recipe *recipe, const kt_needs *whole,
                             int64_t most, kt_builder *builder, kt_needs *needs);

#endif
