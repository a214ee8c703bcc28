/* The program slots. */
#include "backends/cpu/program/records.h"
#include "core/program_lists.h"

static void *prepare(kt_lane *lane, const kt_lists *lists, bool lasting) {
    return kt_keep_lists(lane, lists, sizeof *lists, lasting);
}

static void run(kt_lane *lane, const void *program, void *const *buffers, ketla_scalar alpha,
                ketla_scalar beta) {
    cpu_job job = {lane,  program, buffers,
                   alpha, beta,    lane->workspace(lane, KETLA_HOST, CPU_ROOM_BYTES)};
    for (int64_t s = 0; s < job.lists->stage_count && lane->status == KETLA_OK; s++) {
        const kt_stage *stage = &job.lists->stages[s];
        if (!stage->multiplies) {
            cpu_run_gathers(&job, stage->first, stage->first + stage->count);
        }
        for (int64_t i = 0; stage->multiplies && i < stage->count; i++) {
            cpu_run_product(&job, &job.lists->products[stage->first + i], (cpu_share){0, 1});
        }
    }
}

static void release(kt_lane *lane, void *program) {
    (void)lane;
    free(program);
}

const kt_program_table cpu_programs = {.prepare = prepare, .run = run, .release = release};
