#include "bench/timing.h"

#include "bench/vendor.h"

#include <stdlib.h>

enum { MAX_ROUNDS = 1001, MAX_LONG_RUNS = 3 };
static const double BUDGET_MS[] = {
    [EFFORT_GLANCE] = 8, [EFFORT_QUICK] = 40, [EFFORT_BRIEF] = 200, [EFFORT_FULL] = 700};
/* Rounds this long vary little, and a third would dominate the whole run. */
static const double LONG_ROUND_MS = 1200;
static const double LONG_BUDGET_MS = 2000;

double time_once(bench_rig *rig, const contender *side) {
    if (side->before != NULL) {
        side->before(rig, side->state);
    }
    rig->vendor->wait(rig);
    double start = now_ms();
    rig->running_stages = (stage_log){.start_ms = start};
    side->run(rig, side->state);
    rig->vendor->wait(rig);
    double elapsed = now_ms() - start;
    if (rig->running_stages.count > 0) {
        rig->stages = rig->running_stages;
        rig->stages.end_ms = start + elapsed;
    }
    if (side->after != NULL) {
        side->after(rig, side->state);
    }
    return elapsed;
}

static bool is_enough(int rounds, double elapsed_ms, timing_effort effort) {
    if (rounds == MAX_ROUNDS) {
        return true;
    }
    if (elapsed_ms < BUDGET_MS[effort]) {
        return false;
    }
    return effort <= EFFORT_QUICK || rounds >= (elapsed_ms >= rounds * LONG_ROUND_MS ? 2 : 3);
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *samples, int count) {
    qsort(samples, count, sizeof *samples, compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

void time_in_turn(bench_rig *rig, contender *contenders, int count, timing_effort effort) {
    double(*samples)[MAX_ROUNDS] = rig_host(rig, count * (int64_t)sizeof *samples);
    for (int i = 0; i < count; i++) {
        time_once(rig, &contenders[i]);
    }
    int rounds = 0;
    double start = now_ms();
    do {
        for (int i = 0; i < count; i++) {
            samples[i][rounds] = time_once(rig, &contenders[i]);
        }
        rounds++;
    } while (!is_enough(rounds, now_ms() - start, effort));
    for (int i = 0; i < count; i++) {
        contenders[i].ms = median(samples[i], rounds);
    }
}

double time_long_job(bench_rig *rig, const contender *side, timing_effort effort) {
    double samples[MAX_LONG_RUNS], elapsed = 0;
    int runs = 0;
    do {
        samples[runs] = time_once(rig, side);
        elapsed += samples[runs++];
    } while (effort != EFFORT_QUICK && runs < MAX_LONG_RUNS && elapsed < LONG_BUDGET_MS);
    return median(samples, runs);
}
