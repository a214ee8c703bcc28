#include "tensor/program/builder.h"

#include <stdlib.h>

#include "core/primitives.h"

void kt_free_builder(kt_builder *builder) {
    free(builder->lists.stages);
    free(builder->lists.gathers);
    free(builder->lists.sources);
    free(builder->lists.products);
    free(builder->lists.numbers);
    *builder = kt_new_builder(builder->lists.dtype, builder->lists.buffer_count);
}

/* Returns the list with room for `more` items after its `count`, or as it was if the lane fails. */
static void *grow(kt_lane *lane, void *list, size_t size, int64_t count, int64_t more,
                  int64_t *room) {
    int64_t needed = kt_size_sum(count, more);
    if (needed <= *room || !kt_ok(lane)) {
        return list;
    }
    if (needed > INT32_MAX) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "the program would have more than 2^31 records");
        return list;
    }
    int64_t wanted = kt_min(kt_max(needed, 2 * *room), INT32_MAX);
    void *larger = realloc(list, (size_t)wanted * size);
    if (larger == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for the lists of a program");
        return list;
    }
    *room = wanted;
    return larger;
}

bool kt_make_room(kt_lane *lane, kt_builder *builder, int64_t gathers, int64_t sources,
                  int64_t products, int64_t numbers) {
    kt_lists *own = &builder->lists;
    own->stages =
        grow(lane, own->stages, sizeof *own->stages, own->stage_count, 1, &builder->stage_room);
    own->gathers = grow(lane, own->gathers, sizeof *own->gathers, own->gather_count, gathers,
                        &builder->gather_room);
    own->sources = grow(lane, own->sources, sizeof *own->sources, own->source_count, sources,
                        &builder->source_room);
    own->products = grow(lane, own->products, sizeof *own->products, own->product_count, products,
                         &builder->product_room);
    own->numbers = grow(lane, own->numbers, sizeof *own->numbers, own->number_count, numbers,
                        &builder->number_room);
    return kt_ok(lane);
}

void kt_end_stage(kt_lane *lane, kt_builder *builder, bool multiplies) {
    kt_lists *lists = &builder->lists;
    int64_t last = lists->stage_count - 1;
    while (last >= 0 && lists->stages[last].multiplies != multiplies) {
        last--;
    }
    int64_t first = last >= 0 ? lists->stages[last].first + lists->stages[last].count : 0;
    int64_t count = (multiplies ? lists->product_count : lists->gather_count) - first;
    if (count > 0 && kt_make_room(lane, builder, 0, 0, 0, 0)) {
        lists->stages[lists->stage_count++] = (kt_stage){multiplies, first, count};
    }
}

void kt_rewind(kt_builder *builder, const kt_lists *earlier) {
    builder->lists.stage_count = earlier->stage_count;
    builder->lists.gather_count = earlier->gather_count;
    builder->lists.source_count = earlier->source_count;
    builder->lists.product_count = earlier->product_count;
    builder->lists.number_count = earlier->number_count;
}

void *kt_prepare_program(kt_lane *lane, const kt_lists *lists, bool lasting) {
    if (!kt_ok(lane) || lists->stage_count == 0) {
        return NULL;
    }
    kt_mark mark = kt_scratch_mark(lane);
    void *program = kt_program_slots(lane)->prepare(lane, lists, lasting);
    if (lasting) {
        kt_scratch_release(lane, mark);
    }
    return program;
}

void kt_run_program(kt_lane *lane, const void *program, void *const *buffers, ketla_scalar alpha,
                    ketla_scalar beta) {
    KT_CALL_SLOT(lane, program != NULL,
                 kt_program_slots(lane)->run(lane, program, buffers, alpha, beta));
}

void kt_release_program(kt_lane *lane, void *program) {
    if (program != NULL) {
        kt_program_slots(lane)->release(lane, program);
    }
}
