/* The program slots. A stage's cost is cut into parts, which the threads take in turn. They
 * shrink towards the end, where a thread's last part keeps the others waiting. A
 * costly record is shared among the parts that it spans, and any other goes to the part in which it
 * begins. The few records that want the whole team come afterwards, one by one. */
#include <omp.h>

#include "backends/cpu/program/feeds.h"
#include "backends/cpu/threads.h"
#include "core/program_lists.h"

enum { PARTS_PER_THREAD = 6, LEAST_SHARED_COST = 1 << 15, LEAST_PART_COST = 1 << 14 };

/* A product that is less than this part of its stage leaves enough for other threads to do. */
static const double least_team_share = 1.0 / 16;

/* Stage s has count + 1 sums of costs, which follow those of the stages before it: the cost before
 * each record, and then all of it. A record that wants the team counts as 0. The feeds lie behind
 * the sums. */
typedef struct cpu_program {
    kt_lists lists;
    const cpu_feed *feeds;
    bool needs_room;
    double costs[];
} cpu_program;

static void weigh_stage(kt_lane *lane, cpu_program *program, const kt_stage *stage,
                        double *before) {
    const kt_lists *lists = &program->lists;
    double total = 0;
    for (int64_t i = 0; i < stage->count; i++) {
        cpu_demand demand =
            stage->multiplies
                ? cpu_demand_of_product(lane, lists->dtype, &lists->products[stage->first + i])
                : cpu_demand_of_gather(lists, &lists->gathers[stage->first + i]);
        const cpu_feed *feed =
            stage->multiplies ? cpu_feed_of(program->feeds, stage->first + i) : NULL;
        if (feed != NULL) {
            demand = (cpu_demand){demand.cost + feed->cost, .needs_room = true};
        }
        program->needs_room = program->needs_room || demand.needs_room;
        before[i + 1] = demand.wants_team ? -demand.cost : demand.cost;
        total += demand.cost;
    }
    before[0] = 0;
    for (int64_t i = 0; i < stage->count; i++) {
        double cost = before[i + 1];
        bool takes_team = -cost >= (stage->multiplies ? least_team_share * total : 0);
        before[i + 1] = before[i] + (takes_team ? 0 : cost < 0 ? -cost : cost);
    }
}

static void *prepare(kt_lane *lane, const kt_lists *lists, bool lasting) {
    int64_t sums = 0;
    for (int64_t s = 0; s < lists->stage_count; s++) {
        sums += lists->stages[s].count + 1;
    }
    int64_t bytes = (int64_t)sizeof(cpu_program) + sums * (int64_t)sizeof(double);
    cpu_program *program = kt_keep_lists(lane, lists, bytes + cpu_feed_bytes(lists), lasting);
    if (program == NULL) {
        return NULL;
    }
    program->feeds = cpu_find_feeds(lane, &program->lists, program->costs + sums);
    lists = &program->lists;
    program->needs_room = false;
    double *before = program->costs;
    for (int64_t s = 0; s < lists->stage_count; before += lists->stages[s++].count + 1) {
        weigh_stage(lane, program, &lists->stages[s], before);
    }
    if (lane->status != KETLA_OK) {
        free(lasting ? program : NULL);
        return NULL;
    }
    return program;
}

static void run_record(const cpu_job *job, const kt_stage *stage, int64_t i, cpu_share share) {
    if (stage->multiplies) {
        cpu_run_product(job, &job->lists->products[stage->first + i], share);
    } else {
        cpu_run_gather(job, &job->lists->gathers[stage->first + i], share);
    }
}

/* Runs what lies between two sums of costs. Neighbouring parts compute the same fractions. */
static void run_part(const cpu_job *job, const kt_stage *stage, const double *before, double low,
                     double high) {
    int64_t first = 0;
    for (int64_t end = stage->count; end - first > 1;) {
        int64_t middle = first + (end - first) / 2;
        *(before[middle] <= low ? &first : &end) = middle;
    }
    for (int64_t i = first; i < stage->count && before[i] < high; i++) {
        double cost = before[i + 1] - before[i];
        if (cost >= LEAST_SHARED_COST) {
            run_record(job, stage, i,
                       (cpu_share){before[i] < low ? (low - before[i]) / cost : 0,
                                   before[i + 1] > high ? (high - before[i]) / cost : 1});
        } else if (cost > 0 && before[i] >= low) {
            run_record(job, stage, i, (cpu_share){0, 1});
        }
    }
}

static int threads_for(const cpu_job *job, double cost) {
    int64_t capped = cost < INT32_MAX ? (int64_t)cost : INT32_MAX;
    return (int)kt_min(cpu_loop_threads(job->lane, capped), 1 + capped / LEAST_PART_COST);
}

static double cost_before(double total, int part, int parts) {
    double left = (double)(parts - part) / parts;
    return total * (1 - left * left);
}

/* The region has all threads, for the reason that crew.c gives, and few parts keep some idle. */
static void share_stage(const cpu_job *job, const kt_stage *stage, const double *before,
                        int threads) {
    double total = before[stage->count];
    int parts = threads * PARTS_PER_THREAD;
#pragma omp parallel for num_threads(job->threads) schedule(dynamic, 1)
    for (int part = 0; part < parts; part++) {
        cpu_job own = *job;
        own.threads = 1;
        own.room =
            own.room != NULL ? own.room + (int64_t)omp_get_thread_num() * CPU_ROOM_BYTES : NULL;
        run_part(&own, stage, before, cost_before(total, part, parts),
                 cost_before(total, part + 1, parts));
    }
}

static void run_stage(const cpu_job *job, const kt_stage *stage, const double *before) {
    int threads = job->threads > 1 ? threads_for(job, before[stage->count]) : 1;
    cpu_job alone = *job;
    alone.threads = 1;
    if (threads > 1) {
        share_stage(job, stage, before, threads);
    }
    for (int64_t i = 0; i < stage->count; i++) {
        bool takes_team = job->threads > 1 && before[i + 1] == before[i];
        if (takes_team || threads == 1) {
            run_record(takes_team ? job : &alone, stage, i, (cpu_share){0, 1});
        }
    }
}

static void run(kt_lane *lane, const void *prepared, void *const *buffers, ketla_scalar alpha,
                ketla_scalar beta) {
    const cpu_program *program = prepared;
    const kt_lists *lists = &program->lists;
    int threads = cpu_loop_threads(lane, INT64_MAX);
    const cpu_job job = {
        .lane = lane,
        .lists = lists,
        .buffers = buffers,
        .alpha = alpha,
        .beta = beta,
        .element_size = ketla_dtype_size(lists->dtype),
        .add_rows = cpu_row_adder(lists->dtype),
        .threads = threads,
        .feeds = program->feeds,
        .room = program->needs_room
                    ? lane->workspace(lane, KETLA_HOST, (int64_t)threads * CPU_ROOM_BYTES)
                    : NULL};
    const double *before = program->costs;
    for (int64_t s = 0; s < lists->stage_count && lane->status == KETLA_OK; s++) {
        run_stage(&job, &lists->stages[s], before);
        before += lists->stages[s].count + 1;
    }
}

static void release(kt_lane *lane, void *program) {
    (void)lane;
    free(program);
}

const kt_program_table cpu_programs = {
    .prepare = prepare, .run = run, .release = release, .count_nonzeros = cpu_count_nonzeros};
