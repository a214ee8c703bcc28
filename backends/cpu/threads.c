#include "backends/cpu/threads.h"

#include <omp.h>
#include <pthread.h>

#include "backends/cpu/vendor/vendor.h"

/* Below these, waking other threads costs more than they save. */
enum { PARALLEL_ENTRIES = 1 << 16 };
static const double parallel_work = 1e6;

/* On busy cores, a BLAS that never yields loses a slice of the scheduler's time at every step. Only
 * from so much work on does it gain enough on free cores to be worth that risk. */
static const double unyielding_work = 1e9;

/* libgomp's threads do not survive fork(), and a parallel region in the child waits for them. */
static bool forked;

static void note_fork(void) {
    forked = true;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

const char *cpu_threads_init(int threads) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return cpu_turns_prepare(threads);
}

static int threads_if(const kt_lane *lane, bool worthwhile) {
    const cpu_lane *state = lane->state;
    bool shared = worthwhile && state->threads > 1 && !forked && !omp_in_parallel() &&
                  omp_get_max_active_levels() > 0;
    return shared ? (int)kt_min(state->threads, omp_get_thread_limit()) : 1;
}

int cpu_loop_threads(const kt_lane *lane, int64_t entries) {
    return threads_if(lane, entries >= PARALLEL_ENTRIES);
}

/* MKL gives a small call few of its threads. Other libraries wake all of theirs at every step of a
 * factorisation, so the more threads, the larger it must be. */
cpu_team cpu_team_begin(const kt_lane *lane, double work) {
    const cpu_lane *state = lane->state;
    double pairs = cpu_vendor() == CPU_MKL ? 1 : state->threads / 2.0;
    bool repays =
        work >= parallel_work * pairs * pairs && (work >= unyielding_work || cpu_vendor_yields());
    return cpu_turn_begin(threads_if(lane, repays));
}

void cpu_team_end(cpu_team team) {
    cpu_turn_end(team);
}
