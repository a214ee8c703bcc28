#include "bench/stages.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

int note_stage(void *user, const char *stage, double fraction) {
    stage_log *log = user;
    double now = now_ms();
    bool is_new = log->count == 0 ||
                  strncmp(log->stages[log->count - 1].name, stage, STAGE_NAME_SIZE - 1) != 0;
    if (is_new && log->count < MAX_STAGES) {
        stage_time *next = &log->stages[log->count++];
        *next = (stage_time){.begin_ms = now, .first_fraction = fraction};
        snprintf(next->name, sizeof next->name, "%s", stage);
    }
    log->stages[log->count - 1].last_ms = now;
    log->stages[log->count - 1].last_fraction = fraction;
    return 0;
}

void print_stages(const stage_log *log) {
    for (int i = 0; i < log->count; i++) {
        const stage_time *stage = &log->stages[i];
        double end_ms = i + 1 < log->count ? stage[1].begin_ms : log->end_ms;
        printf("  %-36s %9.5g ms  (reports from %.3f at %.5g ms to %.3f at %.5g ms)\n", stage->name,
               end_ms - stage->begin_ms, stage->first_fraction, stage->begin_ms - log->start_ms,
               stage->last_fraction, stage->last_ms - log->start_ms);
    }
    fflush(stdout);
}
