/* Writing the lists of a program, which core/program_table.h defines, and running them. */
#ifndef KETLA_TENSOR_PROGRAM_BUILDER_H
#define KETLA_TENSOR_PROGRAM_BUILDER_H

#include "core/lane.h"

/* The lists grow in memory from malloc(), so that they can outlive marks in scratch. */
typedef struct kt_builder {
    kt_lists lists;
    int64_t stage_room, gather_room, source_room, product_room, number_room;
} kt_builder;

static inline kt_builder kt_new_builder(ketla_dtype dtype, int32_t buffers) {
    return (kt_builder){.lists = {.dtype = dtype, .buffer_count = buffers}};
}

void kt_free_builder(kt_builder *builder);

/* Makes room for so many more of each, and for the stage that they end. Returns kt_ok(). The caller
 * then writes at the lists' ends, and raises their counts. */
bool kt_make_room(kt_lane *lane, kt_builder *builder, int64_t gathers, int64_t sources,
                  int64_t products, int64_t numbers);

/* Makes a stage of the gathers, or of the products, that no stage has yet, if there are any. */
void kt_end_stage(kt_lane *lane, kt_builder *builder, bool multiplies);

/* Drops all that has been written since the lists had these counts. */
void kt_rewind(kt_builder *builder, const kt_lists *earlier);

/* These call the slots. Lists without a stage give a null program, which the other two accept. */
void *kt_prepare_program(kt_lane *lane, const kt_lists *lists, bool lasting);
void kt_run_program(kt_lane *lane, const void *program, void *const *buffers, ketla_scalar alpha,
                    ketla_scalar beta);
void kt_release_program(kt_lane *lane, void *program);

#endif
