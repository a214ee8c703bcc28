#include "tools/progress.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 24, STAGE_WIDTH = 32, LINE_WIDTH = BAR_WIDTH + STAGE_WIDTH + 8 };

int progress_draw(void *user, const char *stage, double fraction) {
    (void)user;
    if (isatty(STDERR_FILENO)) {
        fraction = fmin(fmax(fraction, 0), 1);
        char bar[BAR_WIDTH + 1] = "";
        for (int index = 0; index < BAR_WIDTH; index++) {
            bar[index] = index < fraction * BAR_WIDTH ? '#' : '.';
        }
        (void)fprintf(stderr, "\r[%s] %3.0f%% %-*.*s", bar, 100 * fraction, STAGE_WIDTH,
                      STAGE_WIDTH, stage);
    }
    return 0;
}

void progress_erase(void) {
    if (isatty(STDERR_FILENO)) {
        (void)fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    }
}

double seconds_now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
