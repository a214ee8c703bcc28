/* A job may last only microseconds, so the members spin between jobs, and each keeps to its own
 * part and so to its own cache. The caller takes back what a member has not begun. It therefore
 * waits for no thread that is asleep, lacks a core or could not be made. */
#include "lapack/crew.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "lapack/tally.h"

enum { MOST_PARTS = 8, CACHE_LINE_PAIR = 128, SPINS_PER_LOOK = 256 };

/* A member goes to sleep after so long without a job. */
static const double idle_seconds = 500e-6;

enum { DONE, OFFERED, BEGUN };

typedef struct member {
    _Alignas(CACHE_LINE_PAIR) _Atomic int state; /* of its part */
    _Atomic bool sleeps;
    kt_task *task;
    const void *job;
    sem_t alarm;
} member;

/* The first member is the thread that has the crew. */
static member members[MOST_PARTS];
static int member_count; /* 0 until the first job */
static atomic_flag is_engaged = ATOMIC_FLAG_INIT;

static void dismiss_in_child(void) {
    memset(members, 0, sizeof members);
    member_count = 0;
    atomic_flag_clear(&is_engaged);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, dismiss_in_child);
}

static void relax(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static bool try_part(member *owner) {
    int offered = OFFERED;
    if (owner->state != OFFERED ||
        !atomic_compare_exchange_strong(&owner->state, &offered, BEGUN)) {
        return false;
    }
    owner->task(owner->job, (int)(owner - members), member_count);
    atomic_store_explicit(&owner->state, DONE, memory_order_release);
    return true;
}

static bool works_soon(member *self) {
    for (int i = 0; i < SPINS_PER_LOOK; i++) {
        if (try_part(self)) {
            return true;
        }
        relax();
    }
    /* It may have been woken on the core of the very thread that it waits for. */
    sched_yield();
    return false;
}

static void *serve(void *data) {
    member *self = data;
    for (;;) {
        for (double busy = kt_seconds(); kt_seconds() < busy + idle_seconds;) {
            busy = works_soon(self) ? kt_seconds() : busy;
        }
        self->sleeps = true;
        if (!try_part(self)) {
            sem_wait(&self->alarm);
        }
    }
    return NULL;
}

static int allowed_threads(void) {
    cpu_set_t cores;
    long count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    const char *text = getenv("OMP_NUM_THREADS");
    long chosen = text != NULL ? strtol(text, NULL, 10) : 0;
    count = chosen > 0 && chosen < count ? chosen : count;
    return count < MOST_PARTS ? (int)count : MOST_PARTS;
}

/* The members take none of the program's signals, except for the faults of their own accesses. */
static void hire(void) {
    sigset_t blocked, callers;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &callers);
    int wanted = allowed_threads();
    for (member_count = 1; member_count < wanted; member_count++) {
        member *hired = &members[member_count];
        pthread_t thread;
        sem_init(&hired->alarm, 0, 0);
        if (pthread_create(&thread, NULL, serve, hired) != 0) {
            break;
        }
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
}

bool kt_start_crew(kt_task *task, const void *job) {
    if (atomic_flag_test_and_set(&is_engaged)) {
        return false;
    }
    if (member_count == 0) {
        hire();
    }
    if (member_count == 1) {
        atomic_flag_clear(&is_engaged);
        return false;
    }
    for (int i = 0; i < member_count; i++) {
        members[i].task = task;
        members[i].job = job;
        atomic_store_explicit(&members[i].state, OFFERED, memory_order_release);
    }
    for (int i = 1; i < member_count; i++) {
        if (members[i].sleeps && atomic_exchange(&members[i].sleeps, false)) {
            sem_post(&members[i].alarm);
        }
    }
    return true;
}

void kt_join_crew(void) {
    for (int i = 0; i < member_count; i++) {
        try_part(&members[i]);
    }
    for (int i = 1; i < member_count; i++) {
        for (unsigned spins = 1; members[i].state != DONE; spins++) {
            if (spins % (16 * SPINS_PER_LOOK) == 0) {
                sched_yield();
            }
            relax();
        }
    }
    atomic_flag_clear(&is_engaged);
}
