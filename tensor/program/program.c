/* The public programs. Each of a caller's stages goes through
 *
 *   kt_read_records    which checks each record, and brings together those that add up (records.c)
 *   kt_check_clashes   which checks that they can run at once (clashes.c)
 *   kt_write_sums      which writes them to the lists that the backend prepares (sums.c) */
#include "ketla/program.h"

#include <stdlib.h>

#include "core/call.h"
#include "core/primitives.h"
#include "core/staging.h"
#include "dense/ragged/checks.h"
#include "tensor/operands/descriptor.h"
#include "tensor/program/clashes.h"
#include "tensor/program/sums.h"

typedef struct buffer_use {
    int64_t length;
    int64_t first_stage; /* that names it, or -1 */
    int64_t overwritten; /* the entries that this stage sets without reading them */
    bool written;
} buffer_use;

/* The caller's buffers come first, then the scratch, and last one for partial sums. */
struct ketla_program {
    kt_home home;
    ketla_dtype dtype;
    void *prepared;
    int64_t given_count, count;
    bool takes_factors; /* whether any stage does */
    buffer_use buffers[];
};

static bool needs_contents(const buffer_use *use) {
    return use->overwritten < use->length;
}

static buffer_use *note_use(ketla_program *program, const kt_window *window, int64_t stage) {
    buffer_use *use = &program->buffers[window->buffer];
    use->first_stage = use->first_stage < 0 ? stage : use->first_stage;
    return use;
}

/* A stage's targets are disjoint, so their sizes tell whether they cover a buffer. */
static void note_uses(ketla_program *program, int64_t stage, bool takes_factors,
                      const kt_record *records, int64_t count) {
    for (int64_t first = 0, addends = 0; first < count; first += addends) {
        addends = kt_count_addends(records + first, count - first);
        const kt_window *target = &records[first].target;
        buffer_use *use = note_use(program, target, stage);
        use->written = true;
        if (use->first_stage == stage && !takes_factors &&
            !kt_sum_accumulates(records + first, addends)) {
            use->overwritten += kt_entries(target->modes, target->extents);
        }
    }
    for (int64_t i = 0; i < count; i++) {
        for (int32_t k = 0; k < records[i].input_count; k++) {
            note_use(program, &records[i].inputs[k], stage);
        }
    }
}

static void compile(kt_lane *lane, const kt_buffer_shapes *shapes, int64_t stage_count,
                    const ketla_program_stage *stages, ketla_program *program) {
    kt_builder builder = kt_new_builder(shapes->dtype, (int32_t)program->count);
    int64_t partial_entries = 0;
    for (int64_t s = 0; s < stage_count && kt_ok(lane); s++) {
        kt_mark mark = kt_scratch_mark(lane);
        bool takes_factors = stages[s].takes_factors != 0;
        program->takes_factors = program->takes_factors || takes_factors;
        int64_t count = 0;
        const kt_record *records = kt_read_records(lane, shapes, &stages[s], &count);
        if (kt_check_clashes(lane, records, count)) {
            note_uses(program, s, takes_factors, records, count);
            partial_entries = kt_max(partial_entries,
                                     kt_write_sums(lane, &builder, records, count, takes_factors));
        }
        kt_blame(lane, "stage", s);
        kt_scratch_release(lane, mark);
    }
    kt_check_extents(lane, "the scratch for sums of products", shapes->dtype, partial_entries, 1);
    program->buffers[shapes->count] =
        (buffer_use){partial_entries, partial_entries > 0 ? 0 : -1, partial_entries, true};
    program->prepared = kt_prepare_program(lane, &builder.lists, true);
    kt_free_builder(&builder);
}

static bool check_shapes(kt_lane *lane, const kt_buffer_shapes *shapes) {
    if (!kt_check_extents(lane, "the program", shapes->dtype, 0, 0) ||
        !kt_check_range(lane, "buffer_count", shapes->count, 0, KETLA_MAX_BUFFERS) ||
        !kt_check_list(lane, "lengths", shapes->lengths, shapes->count)) {
        return false;
    }
    for (int64_t i = 0; i < shapes->count && kt_ok(lane); i++) {
        kt_check_range(lane, "its length", shapes->lengths[i], 0, INT64_MAX);
        kt_check_extents(lane, "it", shapes->dtype, shapes->lengths[i], 1);
        kt_blame(lane, "buffer", i);
    }
    return kt_ok(lane);
}

static ketla_program *new_program(kt_lane *lane, const kt_buffer_shapes *shapes,
                                  int64_t scratch_buffers) {
    ketla_program *program =
        malloc(sizeof *program + (size_t)(shapes->count + 1) * sizeof(buffer_use));
    if (program == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a program");
        return NULL;
    }
    *program =
        (ketla_program){kt_home_of(lane),  shapes->dtype, NULL, shapes->count - scratch_buffers,
                        shapes->count + 1, false};
    for (int64_t i = 0; i < shapes->count; i++) {
        program->buffers[i] = (buffer_use){shapes->lengths[i], -1, 0, false};
    }
    return program;
}

static void destroy(kt_lane *lane, ketla_program *program) {
    kt_release_program(lane, program->prepared);
    free(program);
}

ketla_status ketla_prepare_program(ketla_context *context, ketla_dtype dtype, int64_t buffer_count,
                                   const int64_t *lengths, int64_t stage_count,
                                   const ketla_program_stage *stages, ketla_program **program,
                                   const ketla_program_options *options) {
    if (program != NULL) {
        *program = NULL;
    }
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    const kt_buffer_shapes shapes = {dtype, buffer_count, lengths};
    ketla_program_options own;
    ketla_program *made = NULL;
    if (kt_check_pointer(lane, "program", program) && check_shapes(lane, &shapes) &&
        kt_check_list(lane, "stages", stages, stage_count) &&
        kt_read_struct(lane, "options", options, &own, sizeof own) &&
        kt_check_range(lane, "scratch_buffers", own.scratch_buffers, 0, buffer_count)) {
        made = new_program(lane, &shapes, own.scratch_buffers);
    }
    if (made != NULL) {
        compile(lane, &shapes, stage_count, stages, made);
        if (kt_ok(lane)) {
            *program = made;
        } else {
            destroy(lane, made);
        }
    }
    return kt_call_end(lane);
}

static bool check_factors(kt_lane *lane, const ketla_program *program, ketla_scalar alpha,
                          ketla_scalar beta) {
    if (kt_check_scalar(lane, "alpha", alpha, program->dtype) &&
        kt_check_scalar(lane, "beta", beta, program->dtype) && !program->takes_factors &&
        !(alpha.re == 1 && alpha.im == 0 && kt_is_zero(beta))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "alpha must be 1 and beta 0, since no stage of the program has takes_factors set");
    }
    return kt_ok(lane);
}

/* Each buffer is listed as an output or as an input, and is empty in the other list. */
static bool check_buffers(kt_lane *lane, const ketla_program *program, int64_t count,
                          const ketla_matrix *buffers) {
    if (!kt_check_range(lane, "count", count, program->given_count, program->given_count) ||
        !kt_check_list(lane, "buffers", buffers, count)) {
        return false;
    }
    ketla_matrix *lists = kt_host_scratch(lane, 2 * count, sizeof *lists);
    if (!kt_ok(lane) || count == 0) {
        return kt_ok(lane);
    }
    for (int64_t i = 0; i < count; i++) {
        lists[i] = lists[count + i] = ketla_vector(program->dtype, NULL, 0);
        lists[program->buffers[i].written ? i : count + i] = buffers[i];
    }
    const kt_operand_array arrays[] = {
        {"buffer", "the vector", lists, count, sizeof *lists, true},
        {"buffer", "the vector", lists + count, count, sizeof *lists, false}};
    kt_check_arrays(lane, arrays, 2);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        kt_check_vector(lane, "it", &buffers[i], program->dtype, program->buffers[i].length);
        kt_blame(lane, "buffer", i);
    }
    return kt_ok(lane);
}

/* Returns the adjacent entries, in the backend's memory, that the records work on. */
static ketla_matrix open_buffer(kt_lane *lane, const ketla_program *program, int64_t i,
                                const ketla_matrix *buffers) {
    const buffer_use *use = &program->buffers[i];
    if (use->first_stage < 0) {
        return ketla_vector(program->dtype, NULL, 0);
    }
    if (i >= program->given_count) {
        ketla_matrix scratch = kt_scratch(lane, program->dtype, use->length, 1);
        if (needs_contents(use)) {
            kt_fill(lane, 0, scratch);
        }
        return scratch;
    }
    ketla_matrix given = kt_as_column(buffers[i]);
    ketla_matrix ready = kt_ready_output(lane, given);
    if (ready.data != given.data && needs_contents(use)) {
        kt_load(lane, given, ready);
    }
    return ready;
}

static void run(kt_lane *lane, const ketla_program *program, ketla_scalar alpha, ketla_scalar beta,
                const ketla_matrix *buffers) {
    ketla_matrix *opened = kt_host_scratch(lane, program->count, sizeof *opened);
    void **addresses = kt_host_scratch(lane, program->count, sizeof *addresses);
    for (int64_t i = 0; i < program->count && kt_ok(lane); i++) {
        opened[i] = open_buffer(lane, program, i, buffers);
        addresses[i] = opened[i].data;
    }
    kt_run_program(lane, program->prepared, addresses, alpha, beta);
    for (int64_t i = 0; i < program->given_count && kt_ok(lane); i++) {
        if (program->buffers[i].written) {
            kt_store(lane, opened[i], kt_as_column(buffers[i]));
        }
    }
}

ketla_status ketla_program_run(ketla_context *context, const ketla_program *program,
                               ketla_scalar alpha, ketla_scalar beta, int64_t count,
                               const ketla_matrix *buffers) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "program", program) &&
        kt_check_home(lane, "program", program->home) &&
        check_factors(lane, program, alpha, beta) && check_buffers(lane, program, count, buffers)) {
        run(lane, program, alpha, beta, buffers);
    }
    return kt_call_end(lane);
}

ketla_status ketla_program_free(ketla_context *context, ketla_program *program) {
    if (program == NULL) {
        return KETLA_OK;
    }
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_home(lane, "program", program->home)) {
        destroy(lane, program);
    }
    return kt_call_end(lane);
}
