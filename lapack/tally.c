#include "lapack/tally.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { ROW_COUNT = KT_DRIVER_COUNT * KETLA_C128, REASON_SIZE = 256, REPORT_SIZE = 4096 };

typedef struct row {
    _Atomic(const char *) name; /* null until the first call */
    _Atomic int64_t calls[KT_OUTCOME_COUNT], nanoseconds[KT_OUTCOME_COUNT];
} row;

static row rows[ROW_COUNT];
static _Atomic(const char *) backend = "Ketla";
static bool wanted;

static char reason[REASON_SIZE];
enum { NO_REASON, WRITING_REASON, HAS_REASON };
static _Atomic int reason_state;

static void read_wish(void) {
    const char *text = getenv("KETLA_LAPACK_REPORT");
    wanted = text != NULL && text[0] != '\0' && strcmp(text, "0") != 0;
}

double kt_seconds(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double kt_tally_clock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_wish);
    return wanted ? kt_seconds() : 0;
}

void kt_tally(const kt_routine *routine, kt_outcome outcome, double start) {
    if (wanted) {
        row *counts = &rows[(int)routine->driver * KETLA_C128 + routine->dtype - KETLA_F32];
        counts->name = routine->name;
        counts->calls[outcome]++;
        counts->nanoseconds[outcome] += (int64_t)(1e9 * (kt_tally_clock() - start));
    }
}

void kt_note_backend(const char *name) {
    backend = name;
}

void kt_note_refusal(const char *text) {
    if (atomic_compare_exchange_strong(&reason_state, &(int){NO_REASON}, WRITING_REASON)) {
        (void)snprintf(reason, sizeof reason, "%s", text);
        reason_state = HAS_REASON;
    }
}

void kt_restart_tally(void) {
    memset(rows, 0, sizeof rows);
    reason_state = NO_REASON;
}

static bool print_report(FILE *report) {
    bool any = false, declined = false;
    (void)fprintf(report, "libketla_lapack: calls of %.64s (process %d) that %s took over\n",
                  program_invocation_short_name, (int)getpid(), backend);
    (void)fprintf(report, "%-7s %9s %9s %9s %9s %9s %9s\n", "routine", "taken", "seconds", "left",
                  "seconds", "declined", "seconds");
    for (row *counts = rows; counts < rows + ROW_COUNT; counts++) {
        if (counts->name != NULL) {
            (void)fprintf(report, "%-7s", counts->name);
            for (int i = 0; i < KT_OUTCOME_COUNT; i++) {
                (void)fprintf(report, " %9" PRId64 " %9.3f", counts->calls[i],
                              1e-9 * (double)counts->nanoseconds[i]);
            }
            (void)fputc('\n', report);
            any = true;
            declined = declined || counts->calls[KT_DECLINED] > 0;
        }
    }
    if (declined && reason_state == HAS_REASON) {
        (void)fprintf(report, "first reason to decline: %s\n", reason);
    }
    return any;
}

/* It is one write, so that the reports of several ranks do not mix. A process that made no call,
 * such as a shell that inherited the variables, prints nothing. */
__attribute__((destructor)) static void report_at_exit(void) {
    char text[REPORT_SIZE] = "";
    FILE *report = wanted ? fmemopen(text, sizeof text - 1, "w") : NULL;
    if (report != NULL) {
        bool any = print_report(report);
        if (fclose(report) == 0 && any) {
            (void)fputs(text, stderr);
        }
    }
}
