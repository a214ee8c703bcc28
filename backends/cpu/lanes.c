/* Opening a CPU lane. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/cpu/crew.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"
#include "backends/cpu/tuning.h"
#include "backends/cpu/vendor/library.h"
#include "system/memory.h"

static void read_processor_name(char name[KT_TEXT_SIZE]) {
    snprintf(name, KT_TEXT_SIZE, "an unnamed processor");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (file != NULL) {
        char line[KT_TEXT_SIZE];
        while (fgets(line, sizeof line, file) &&
               sscanf(line, "model name : %255[^\n]", name) != 1) {
        }
        fclose(file);
    }
}

static void open_lane(kt_lane *lane, const kt_lane_request *request, kt_device *device) {
    if (request->ordinal != 0) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE, "the cpu backend has no device %d",
                   request->ordinal);
        return;
    }
    if (cpu_library_fault() != NULL) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE, "%s", cpu_library_fault());
        return;
    }
    /* OpenMP ends the process if it cannot start the threads that it is asked for. */
    int wanted = request->threads > 0 ? request->threads : omp_get_max_threads();
    int threads = (int)kt_min(wanted, kt_max(omp_get_num_procs(), 64));
    const char *shortage = cpu_threads_init(threads);
    if (shortage != NULL) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of host memory: %s for each of %d threads",
                   shortage, threads);
        return;
    }
    cpu_lane *state = malloc(sizeof *state);
    if (state == NULL) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of host memory");
        return;
    }
    state->threads = threads;
    lane->state = state;
    *device = (kt_device){.space = KETLA_HOST,
                          .count = 1,
                          .threads = state->threads,
                          .memory_bytes = kt_total_host_bytes(),
                          .tuning = cpu_tuning(threads)};
    read_processor_name(device->name);
    snprintf(device->libraries, sizeof device->libraries, "%s", cpu_library_description());
}

static void close_lane(kt_lane *lane) {
    free(lane->state);
}

const kt_lane_table cpu_lanes = {
    .open = open_lane, .close = close_lane, .run_on_team = cpu_run_on_team};
