#include "tensor/plan/plan.h"

#include "core/primitives.h"
#include "core/staging.h"
#include "tensor/plan/slices.h"

/* Returns the address of a column's stored entries in the backend's memory, in the plan's type. */
static void *stage_values(kt_lane *lane, ketla_dtype dtype, ketla_matrix values) {
    values = kt_as_column(values);
    values.flags = 0;
    if (values.dtype == dtype && kt_is_resident(lane, values) && kt_is_ready(values)) {
        return values.data;
    }
    ketla_matrix copy = kt_scratch(lane, dtype, values.rows, 1);
    kt_load(lane, values, copy);
    return copy.data;
}

static void **stage_operands(kt_lane *lane, const kt_plan *plan, const ketla_matrix *values) {
    const kt_recipe *recipe = &plan->recipe;
    void **buffers = kt_host_scratch(lane, KT_OPERAND_BUFFERS + recipe->operands, sizeof *buffers);
    if (buffers == NULL) {
        return NULL;
    }
    buffers[KT_OUTPUT_BUFFER] = buffers[KT_SCRATCH_BUFFER] = NULL;
    buffers[KT_BOUND_BUFFER] = plan->bound.data;
    for (int32_t t = 0; t < recipe->operands; t++) {
        buffers[KT_OPERAND_BUFFERS + t] =
            kt_is_empty(values[t]) ? NULL : stage_values(lane, recipe->dtype, values[t]);
    }
    return buffers;
}

static kt_builder new_builder(const kt_recipe *recipe) {
    return kt_new_builder(recipe->dtype, KT_OPERAND_BUFFERS + recipe->operands);
}

static void prepare(kt_lane *lane, kt_builder *builder, kt_compiled *compiled) {
    compiled->program = kt_prepare_program(lane, &builder->lists, !lane->capturing);
    compiled->bytes = kt_bytes_of_lists(&builder->lists);
    kt_free_builder(builder);
}

void kt_finish_plan(kt_lane *lane, kt_plan *plan, const ketla_matrix *values) {
    if (!kt_ok(lane)) {
        return;
    }
    kt_builder builder = new_builder(&plan->recipe);
    kt_builder binding = new_builder(&plan->recipe);
    plan->home = kt_home_of(lane);
    plan->lasting = !lane->capturing;
    plan->latest = &plan->whole;
    plan->whole.slices = 1;
    plan->whole.needs = kt_compile(lane, &plan->recipe, KT_TAKES_FACTORS, &builder, &binding);
    if (plan->whole.needs.bound > 0) {
        kt_mark mark = kt_scratch_mark(lane);
        plan->bound = kt_allocate(lane, plan->recipe.dtype, plan->whole.needs.bound, 1);
        kt_end_stage(lane, &binding, false);
        void *const *buffers = stage_operands(lane, plan, values);
        kt_run_program(lane, kt_prepare_program(lane, &binding.lists, false), buffers,
                       ketla_real(1), ketla_real(0));
        kt_scratch_release(lane, mark);
    }
    kt_free_builder(&binding);
    prepare(lane, &builder, &plan->whole);
}

int64_t kt_room_for(kt_lane *lane, ketla_dtype dtype, int64_t wanted) {
    int64_t bytes = kt_bytes(dtype, wanted, 1);
    int64_t room = kt_scratch_available(lane, kt_size_sum(bytes, KT_SMALL_WORKSPACE));
    return kt_max(room - kt_min(room / 8, KT_SMALL_WORKSPACE) - 256, 0) /
           kt_max(ketla_dtype_size(dtype), 1);
}

/* Free memory is seldom all in one piece. */
int64_t kt_room_for_slices(kt_lane *lane, int64_t room) {
    return kt_scratch_room(lane) < kt_device_of(lane)->memory_bytes ? room : room / 4 * 3;
}

/* Returns a program whose intermediates fit. A graph may have captured the whole one, so that one
 * is always kept, and the sliced one, which may be replaced, is never captured. */
static const kt_compiled *choose_program(kt_lane *lane, kt_plan *plan, kt_compiled *passing) {
    ketla_dtype dtype = plan->recipe.dtype;
    int64_t room = kt_room_for(lane, dtype, plan->whole.needs.scratch);
    if (plan->whole.needs.scratch <= room) {
        return &plan->whole;
    }
    kt_compiled *sliced = lane->capturing ? passing : &plan->sliced;
    if (sliced->slices > 0 &&
        sliced->needs.scratch <= kt_room_for(lane, dtype, sliced->needs.scratch)) {
        return sliced;
    }
    kt_release_program(lane, sliced->program);
    room = kt_room_for_slices(lane, room);
    kt_builder builder = new_builder(&plan->recipe);
    sliced->slices = kt_compile_in_slices(lane, &plan->recipe, &plan->whole.needs, room, &builder,
                                          &sliced->needs);
    prepare(lane, &builder, sliced);
    sliced->slices = kt_ok(lane) ? sliced->slices : 0;
    return sliced;
}

void kt_run_plan(kt_lane *lane, kt_plan *plan, ketla_scalar alpha, const ketla_matrix *values,
                 ketla_scalar beta, ketla_matrix output) {
    output = kt_as_column(output);
    if (!kt_ok(lane) || kt_is_empty(output)) {
        return;
    }
    ketla_matrix work = kt_is_resident(lane, output) && kt_is_ready(output)
                            ? output
                            : kt_scratch(lane, output.dtype, output.rows, 1);
    void **buffers = kt_is_zero(alpha) ? NULL : stage_operands(lane, plan, values);
    kt_compiled passing = {0};
    const kt_compiled *compiled =
        buffers != NULL && kt_ok(lane) ? choose_program(lane, plan, &passing) : NULL;
    if (work.data != output.data && !kt_is_zero(beta)) {
        kt_load(lane, output, work);
    }
    if (compiled == NULL) {
        kt_axpby(lane, alpha, work, beta, work);
    } else {
        plan->latest = compiled != &passing && kt_ok(lane) ? compiled : &plan->whole;
        buffers[KT_OUTPUT_BUFFER] = work.data;
        buffers[KT_SCRATCH_BUFFER] =
            kt_scratch(lane, output.dtype, compiled->needs.scratch, 1).data;
        kt_run_program(lane, compiled->program, buffers, alpha, beta);
    }
    kt_store(lane, work, output);
}

void kt_report_plan(const kt_plan *plan, ketla_report *report) {
    double multiplications = plan->latest->needs.multiplications;
    report->algorithm = KETLA_ALGORITHM_RAGGED;
    report->entries = plan->whole.needs.largest_entries;
    report->products = multiplications < (double)INT64_MAX ? (int64_t)multiplications : INT64_MAX;
}

void kt_clear_plan(kt_lane *lane, kt_plan *plan) {
    if (plan->lasting) {
        kt_release_program(lane, plan->whole.program);
        kt_release_program(lane, plan->sliced.program);
    }
    kt_deallocate(lane, plan->bound);
    kt_free_holding(&plan->recipe.memory);
}
