#include "dense/ragged/schedule.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/primitives.h"

enum { MOST_LANES = 16, OWN_LANE = -1, FINE_PIECES_PER_LANE = 8 };

typedef struct crew {
    const kt_schedule *schedule;
    kt_lane *own, *forks[MOST_LANES];
    pthread_t caller;
    atomic_llong taken, done; /* pieces */
    atomic_bool stopped;
} crew;

typedef struct worker {
    crew *all;
    pthread_t thread;
    int32_t number;
    bool has_thread;
} worker;

static int by_falling_work(const void *x, const void *y) {
    const kt_piece *left = x;
    const kt_piece *right = y;
    if (left->work != right->work) {
        return left->work < right->work ? 1 : -1;
    }
    return (left->block > right->block) - (left->block < right->block);
}

/* Returns this lane's next piece, or a number past the last piece. */
static int64_t next_piece(crew *all, int32_t number, int64_t after) {
    const kt_schedule *schedule = all->schedule;
    bool any = schedule->is_light && number != OWN_LANE;
    int64_t i = after;
    do {
        i = any ? all->taken++ : i + 1;
    } while (i < schedule->count &&
             (any ? schedule->pieces[i].lane == OWN_LANE : schedule->pieces[i].lane != number));
    return i;
}

/* The calling thread reports for all, between its own pieces. */
static void run_pieces(kt_lane *lane, crew *all, int32_t number) {
    const kt_schedule *schedule = all->schedule;
    for (int64_t i = next_piece(all, number, -1);
         i < schedule->count && kt_ok(lane) && !all->stopped; i = next_piece(all, number, i)) {
        kt_mark mark = kt_scratch_mark(lane);
        kt_hold_progress(lane, true);
        schedule->run(lane, schedule->job, schedule->pieces[i].block);
        kt_hold_progress(lane, false);
        kt_scratch_release(lane, mark);
        kt_blame(lane, "block", schedule->pieces[i].block);
        double done = (double)++all->done;
        if (schedule->stage != NULL && pthread_equal(pthread_self(), all->caller) &&
            !kt_progress(all->own, schedule->stage, 0.9 * done / (double)schedule->count)) {
            all->stopped = true;
        }
    }
}

static void run_fork(void *argument, int32_t number) {
    crew *all = argument;
    kt_enter_fork(all->forks[number]);
    run_pieces(all->forks[number], all, number);
    kt_leave_fork(all->forks[number]);
}

static void *run_worker(void *argument) {
    worker *self = argument;
    run_fork(self->all, self->number);
    return NULL;
}

static void run_on_new_threads(crew *all, int32_t count) {
    worker workers[MOST_LANES];
    for (int32_t i = 0; i < count; i++) {
        workers[i] = (worker){all, .number = i};
        workers[i].has_thread =
            i > 0 && pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) == 0;
    }
    for (int32_t i = 0; i < count; i++) {
        if (workers[i].has_thread) {
            pthread_join(workers[i].thread, NULL);
        } else {
            run_fork(all, i);
        }
    }
}

/* A piece that is most of the work stays on the call's own lane, where even LAPACK has all threads.
 * Each of the rest, the largest first, goes to the lane that has least work, and the backend may
 * have threads that finish early help the others. For a light piece, that only marks it as shared.
 * Returns the number of lanes to fork. */
static int32_t assign_lanes(kt_lane *lane, const kt_schedule *schedule) {
    kt_piece *pieces = schedule->pieces;
    const kt_tuning *tuning = kt_tuning_of(lane);
    int64_t lanes = kt_min(kt_parallel_lanes(lane), MOST_LANES);
    double total = 0;
    double largest = 0;
    for (int64_t i = 0; i < schedule->count; i++) {
        pieces[i].lane = OWN_LANE;
        total += pieces[i].work;
        largest = fmax(largest, pieces[i].work);
    }
    int64_t least_shared =
        schedule->is_light ? tuning->products_shared_min_work : tuning->batch_shared_min_work;
    if (lanes < 2 || schedule->count < 2 || total < (double)least_shared) {
        return 0;
    }
    /* Neighbours often share an operand, and fine pieces even out in any order. */
    if (!schedule->is_light || largest * FINE_PIECES_PER_LANE * (double)lanes > total) {
        qsort(pieces, (size_t)schedule->count, sizeof *pieces, by_falling_work);
    }
    int64_t first = 0;
    while (first < schedule->count && pieces[first].work >= (double)tuning->block_alone_min_work &&
           pieces[first].work > 0.75 * total) {
        total -= pieces[first++].work;
    }
    lanes = kt_min(lanes, schedule->count - first);
    double loads[MOST_LANES] = {0};
    for (int64_t i = first; i < schedule->count && lanes > 1; i++) {
        int32_t least = 0;
        for (int32_t k = 1; k < lanes; k++) {
            least = loads[k] < loads[least] ? k : least;
        }
        pieces[i].lane = least;
        loads[least] += pieces[i].work;
    }
    return lanes > 1 ? (int32_t)lanes : 0;
}

void kt_run_schedule(kt_lane *lane, const kt_schedule *schedule) {
    if (!kt_ok(lane)) {
        return;
    }
    crew all = {schedule, lane, .caller = pthread_self()};
    int32_t count = kt_fork(lane, assign_lanes(lane, schedule), all.forks);
    if (schedule->start != NULL) {
        schedule->start(lane, schedule->job);
    }
    run_pieces(lane, &all, OWN_LANE);
    if (count > 0 && kt_ok(lane) && !kt_run_on_team(lane, count, run_fork, &all)) {
        run_on_new_threads(&all, count);
    }
    kt_join(lane, count, all.forks);
}
