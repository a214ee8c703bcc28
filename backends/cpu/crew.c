/* Helpers spin, since the steps of a reduction last a few microseconds, which is what a barrier of
 * OpenMP costs. Every parallel region has all of the context's threads: GCC's runtime ends those
 * that a smaller region leaves out, and has to start them again for the next. */
#include "backends/cpu/crew.h"

#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "backends/cpu/threads.h"

enum { CACHE_LINE = 64, SPINS_BEFORE_YIELDING = 4096, SPINS_BETWEEN_YIELDS = 256 };

/* Below so many multiplications, other threads cost more than they save. */
static const double least_shared_work = 1e6;

/* In a batch the helpers may never come, so a computation is cut less finely. */
static const double batch_work_per_thread = 2e6;

/* The loops that a crew posts are numbered from 1. A part's state is 2 n - 1 while it runs in loop
 * n, and 2 n afterwards, so a helper that is late for a loop can claim nothing. */
struct cpu_crew {
    _Alignas(CACHE_LINE) atomic_llong posted; /* the loop's number and its parts, in one word */
    cpu_part *run;
    void *job;
    atomic_llong computation; /* odd while the leader is in one */
    atomic_int members;
    int threads, most_threads; /* for this computation, and in a batch for any */
    _Atomic double work;
    cpu_crew *next; /* in a batch */
    struct {
        _Alignas(CACHE_LINE) atomic_llong state;
    } parts[CPU_MOST_PARTS];
};

enum { POSTING = CPU_MOST_PARTS + 1 };

/* The crew that this thread leads in a batch. */
static _Thread_local cpu_crew *batch_crew;

/* A thread that did nothing but yield would slow down the other thread of its core. */
static void relax(int *spins) {
    if (++*spins >= SPINS_BEFORE_YIELDING) {
        *spins -= SPINS_BETWEEN_YIELDS;
        sched_yield();
    }
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static void try_part(cpu_crew *crew, long long posted, int part) {
    long long running = 2 * (posted / POSTING) - 1;
    atomic_llong *state = &crew->parts[part].state;
    long long seen = atomic_load_explicit(state, memory_order_relaxed);
    if (seen < running && atomic_compare_exchange_strong(state, &seen, running)) {
        crew->run(crew->job, part, (int)(posted % POSTING));
        atomic_store_explicit(state, running + 1, memory_order_release);
    }
}

/* Each seat has a run of the parts, and afterwards looks for those that others have not reached. */
static void take_parts(cpu_crew *crew, long long posted, int seat) {
    int parts = (int)(posted % POSTING);
    int members = (int)kt_max(crew->members, seat + 1);
    int first = (parts * seat + members - 1) / members;
    int end = (parts * (seat + 1) + members - 1) / members;
    for (int part = first; part < end; part++) {
        try_part(crew, posted, part);
    }
    for (int i = 1; i <= parts - (end - first) && (seat == 0 || parts > members); i++) {
        try_part(crew, posted, (first + parts - i) % parts);
    }
}

void cpu_share(cpu_crew *crew, int parts, cpu_part *run, void *job) {
    if (crew == NULL || parts == 1 || crew->members == 1) {
        for (int part = 0; part < parts; part++) {
            run(job, part, parts);
        }
        return;
    }
    long long number = crew->posted / POSTING + 1;
    crew->run = run;
    crew->job = job;
    atomic_store_explicit(&crew->posted, number * POSTING + parts, memory_order_release);
    take_parts(crew, number * POSTING + parts, 0);
    for (int part = 0, spins = 0; part < parts; part++) {
        while (crew->parts[part].state != 2 * number) {
            relax(&spins);
        }
    }
}

int cpu_parts(const cpu_crew *crew, int64_t amount, int64_t least) {
    return crew == NULL ? 1 : (int)kt_max(1, kt_min(amount / least, crew->threads));
}

static void help(const kt_lane *lane, cpu_crew *crew, long long computation, int seat) {
    cpu_team team = cpu_team_begin(lane, 0);
    long long seen = 0;
    for (int spins = 0; crew->computation == computation; relax(&spins)) {
        long long posted = crew->posted;
        if (posted != seen) {
            take_parts(crew, seen = posted, seat);
            spins = 0;
        }
    }
    cpu_team_end(team);
}

static void run_leader(kt_lane *lane, cpu_crew *crew, void (*lead)(cpu_crew *, void *), void *job) {
    cpu_team team = cpu_team_begin(lane, 0);
    if (crew != NULL) {
        crew->computation++;
    }
    lead(crew, job);
    if (crew != NULL) {
        crew->computation++;
    }
    cpu_team_end(team);
}

int cpu_crew_threads(const kt_lane *lane, double work) {
    if (work < least_shared_work) {
        return 1;
    }
    if (batch_crew != NULL) {
        return (int)fmin(1 + work / batch_work_per_thread, batch_crew->most_threads);
    }
    return (int)kt_min(cpu_loop_threads(lane, INT64_MAX), CPU_MOST_PARTS);
}

/* Helpers begin their teams only after the leader has, so they cannot keep it out of BLAS. */
static void lead_new_crew(kt_lane *lane, int threads, void (*lead)(cpu_crew *, void *), void *job) {
    cpu_crew crew = {.members = threads, .threads = threads};
#pragma omp parallel num_threads(cpu_loop_threads(lane, INT64_MAX))
    {
        int seat = omp_get_thread_num();
        if (seat == 0) {
            run_leader(lane, &crew, lead, job);
        } else if (seat < threads) {
            for (int spins = 0; crew.computation == 0;) {
                relax(&spins);
            }
            help(lane, &crew, 1, seat);
        }
    }
}

void cpu_lead(kt_lane *lane, double work, void (*lead)(cpu_crew *crew, void *job), void *job) {
    int threads = cpu_crew_threads(lane, work);
    if (threads == 1) {
        run_leader(lane, NULL, lead, job);
    } else if (batch_crew == NULL) {
        lead_new_crew(lane, threads, lead, job);
    } else {
        batch_crew->threads = threads;
        batch_crew->work = work;
        batch_crew->members = 1;
        run_leader(lane, batch_crew, lead, job);
    }
}

/* Joins the computation that has the most work for each member, until it ends. */
static bool help_neediest(const kt_lane *lane, cpu_crew *crews) {
    cpu_crew *neediest = NULL;
    double most = 0;
    for (cpu_crew *crew = crews; crew != NULL; crew = crew->next) {
        double share = crew->computation % 2 == 1 ? crew->work / crew->members : 0;
        if (share > most) {
            most = share;
            neediest = crew;
        }
    }
    long long computation = neediest != NULL ? neediest->computation : 0;
    if (computation % 2 == 1) {
        help(lane, neediest, computation, neediest->members++);
    }
    return neediest != NULL;
}

/* New threads would have to share the cores with OpenMP's, which spin while they are idle. */
void cpu_run_on_team(kt_lane *lane, int32_t count, void (*work)(void *job, int32_t i), void *job) {
    int threads = cpu_loop_threads(lane, INT64_MAX);
    _Atomic(cpu_crew *) crews = NULL;
    atomic_int unfinished = count;
#pragma omp parallel num_threads(threads)
    {
        cpu_crew own = {.members = 1, .most_threads = (int)kt_min(threads, CPU_MOST_PARTS)};
        cpu_crew *outer = batch_crew;
        int first = omp_get_thread_num();
        while (first < count && !atomic_compare_exchange_weak(&crews, &own.next, &own)) {
        }
        batch_crew = &own;
        for (int32_t i = first; i < count; i += omp_get_num_threads()) {
            work(job, i);
            unfinished--;
        }
        batch_crew = outer;
        for (int spins = 0; atomic_load(&unfinished) > 0; relax(&spins)) {
            spins = help_neediest(lane, crews) ? 0 : spins;
        }
        /* Others may still be looking at this thread's crew. */
#pragma omp barrier
    }
}
