#include "backends/cpu/threads.h"

#include <omp.h>
#include <pthread.h>
#include <semaphore.h>

/* Below these, waking other threads costs more than they save. */
enum { PARALLEL_ENTRIES = 1 << 16 };
static const double parallel_work = 1e6;

/* OpenBLAS has a fixed pool of buffers, and ends the process when more callers than that are inside
 * it. */
enum { MAX_CALLERS = 48 };
static sem_t callers;

/* It also has one team, whose size is global and whose buffers a change of size frees. */
static pthread_mutex_t team_lock = PTHREAD_MUTEX_INITIALIZER;

/* libgomp's threads do not survive fork(), and a parallel region in the child waits for them. */
static bool forked;

static void reset_in_child(void) {
    forked = true;
    sem_init(&callers, 0, MAX_CALLERS);
}

static void init_once(void) {
    sem_init(&callers, 0, MAX_CALLERS);
    pthread_atfork(NULL, NULL, reset_in_child);
}

void cpu_threads_init(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init_once);
}

static int threads_if(const kt_lane *lane, bool worthwhile) {
    const cpu_lane *state = lane->state;
    bool possible = !forked && !omp_in_parallel() && omp_get_max_active_levels() > 0;
    return worthwhile && possible ? (int)kt_min(state->threads, omp_get_thread_limit()) : 1;
}

int cpu_loop_threads(const kt_lane *lane, int64_t entries) {
    return threads_if(lane, entries >= PARALLEL_ENTRIES);
}

cpu_team cpu_team_begin(const kt_lane *lane, double work) {
    cpu_team team = {threads_if(lane, work >= parallel_work), omp_get_max_threads(),
                     omp_get_dynamic()};
    if (team.threads > 1) {
        pthread_mutex_lock(&team_lock);
    }
    while (sem_wait(&callers) != 0) {
        /* interrupted by a signal */
    }
    /* The OpenMP build of OpenBLAS follows these settings, which are the calling thread's alone.
     * Its threads wait for one another for ever if OpenMP starts fewer than it asked for. */
    omp_set_dynamic(0);
    omp_set_num_threads(team.threads);
    return team;
}

void cpu_team_end(cpu_team team) {
    omp_set_num_threads(team.host_threads);
    omp_set_dynamic(team.host_dynamic);
    sem_post(&callers);
    if (team.threads > 1) {
        pthread_mutex_unlock(&team_lock);
    }
}
