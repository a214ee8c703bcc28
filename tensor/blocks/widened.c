/* A complex plan takes a complex operand as it is. A real plan is linear in each operand, so
 *
 *     plan(x + i y) = plan(x) + i plan(y),
 *
 * and with k complex operands it runs once for each of the 2^k choices of their parts. */
#include "tensor/blocks/widened.h"

#include "core/primitives.h"
#include "core/staging.h"

/* Up to two cost no more than complex products do, and four cost four times as much. */
enum { MOST_SPLIT_OPERANDS = 4 };

int kt_count_split_operands(kt_lane *lane, const ketla_block_plan *plan,
                            const ketla_block_tensor *tensors) {
    int count = 0;
    for (int32_t t = 0; t < plan->plan.recipe.operands; t++) {
        count += kt_is_widened(plan->plan.recipe.dtype, tensors[t].values.dtype);
    }
    if (count > MOST_SPLIT_OPERANDS) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%d operands are complex, but a plan that was made with real ones takes at most "
                "%d: make it with a complex operand",
                count, MOST_SPLIT_OPERANDS);
        return 0;
    }
    return count;
}

static ketla_matrix part_of(ketla_matrix a, bool imaginary) {
    ketla_matrix part = kt_real_parts(a);
    if (imaginary && !kt_is_empty(a)) {
        part.data = (char *)part.data + ketla_dtype_size(part.dtype);
    }
    return part;
}

/* Bit j of a choice picks the imaginary part of the j-th complex operand. */
static void sum_over_parts(kt_lane *lane, kt_plan *plan, const ketla_matrix *values,
                           ketla_matrix sum) {
    const kt_recipe *recipe = &plan->recipe;
    ketla_matrix *parts = kt_host_scratch(lane, recipe->operands, sizeof *parts);
    unsigned choices = 1;
    for (int32_t t = 0; t < recipe->operands; t++) {
        choices <<= kt_is_widened(recipe->dtype, values[t].dtype);
    }
    for (unsigned choice = 0; choice < choices && kt_ok(lane); choice++) {
        unsigned split = 0;
        unsigned power_of_i = 0;
        for (int32_t t = 0; t < recipe->operands; t++) {
            parts[t] = values[t];
            if (kt_is_widened(recipe->dtype, values[t].dtype)) {
                bool imaginary = (choice >> split++ & 1) != 0;
                parts[t] = part_of(values[t], imaginary);
                power_of_i += imaginary;
            }
        }
        /* The first two choices are the first to write the real and the imaginary parts. */
        kt_mark mark = kt_scratch_mark(lane);
        kt_run_plan(lane, plan, ketla_real(power_of_i % 4 < 2 ? 1 : -1), parts,
                    ketla_real(choice >= 2), part_of(sum, power_of_i % 2 == 1));
        kt_scratch_release(lane, mark);
    }
}

void kt_run_widened_plan(kt_lane *lane, ketla_block_plan *plan, ketla_scalar alpha,
                         ketla_matrix *values, ketla_scalar beta, ketla_matrix output) {
    const kt_recipe *recipe = &plan->plan.recipe;
    /* The plan conjugates no operand that it has seen as real. */
    for (int32_t t = 0; t < recipe->operands && kt_ok(lane) && !kt_is_zero(alpha); t++) {
        if (kt_is_widened(plan->tensors[t].values.dtype, values[t].dtype)) {
            values[t] = kt_make_ready(lane, kt_stage_input(lane, kt_as_column(values[t])));
        }
    }
    if (!kt_ok(lane) || output.dtype == recipe->dtype) {
        kt_run_plan(lane, &plan->plan, alpha, values, beta, output);
        return;
    }
    output = kt_as_column(output);
    ketla_matrix sum = kt_scratch(lane, output.dtype, output.rows, 1);
    if (!kt_is_zero(alpha)) {
        sum_over_parts(lane, &plan->plan, values, sum);
    }
    ketla_matrix work = kt_stage_scaled(lane, beta, output);
    kt_axpby(lane, alpha, sum, beta, work);
    kt_store(lane, work, output);
}
