/* The tensor slots. A permutation goes tile by tile through a buffer in the cache, since the runs
 * of a tile itself, whose strides may be large powers of two, would evict one another. */
#include <omp.h>

#include "backends/cpu/lapack.h"
#include "backends/cpu/runs.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"

enum {
    TILE_BYTES = 128 << 10,
    LINE_BYTES = 64,
    SHORTEST_DIRECT_RUN = 16,
    LARGEST_DIRECT_MOVE = 2048,
    PRODUCT_RUN = 256,
    RUNS_AHEAD = 2,
    FETCHED_BYTES = 1024 /* of a run; the processor sees the rest coming */
};

/* Up to so many multiplications, a product runs no faster on several threads. */
static const double largest_serial_product = 1 << 22;

static cpu_run run_of(const kt_moves *how, const kt_mode *mode, char *const data[KT_SIDES],
                      int side) {
    return (cpu_run){data[side], mode->strides[side], how->conjugated[side]};
}

static void multiply_run(const kt_moves *how, const kt_mode *mode, char *const data[KT_SIDES]) {
    const cpu_loops *loops = cpu_loops_for(how->dtype);
    ketla_scalar buffer[PRODUCT_RUN];
    cpu_run products = {buffer, 1, false};
    char *at[KT_SIDES];
    for (int64_t done = 0; done < mode->extent; done += PRODUCT_RUN) {
        int64_t length = kt_min(PRODUCT_RUN, mode->extent - done);
        for (int side = 0; side < KT_SIDES; side++) {
            at[side] = data[side] + done * mode->strides[side] * ketla_dtype_size(how->dtype);
        }
        loops->copy(length, 1.0, run_of(how, mode, at, KT_A), products);
        loops->multiply(length, run_of(how, mode, at, KT_B), products);
        loops->axpby(length, how->alpha, products, how->beta, run_of(how, mode, at, KT_C));
    }
}

static void move_run(const kt_moves *how, const kt_mode *mode, char *const data[KT_SIDES]) {
    const cpu_loops *loops = cpu_loops_for(how->dtype);
    cpu_run source = run_of(how, mode, data, KT_A);
    cpu_run target = run_of(how, mode, data, KT_C);
    if (how->multiplies && !kt_is_zero(how->alpha)) {
        multiply_run(how, mode, data);
    } else if (how->alpha.re == 1 && how->alpha.im == 0 && kt_is_zero(how->beta)) {
        loops->copy(mode->extent, 1.0, source, target);
    } else {
        loops->axpby(mode->extent, how->alpha, source, how->beta, target);
    }
}

/* `far` is the side whose runs are worth fetching early, or KT_SIDES for none. */
static void walk(const kt_moves *how, const kt_mode *modes, int32_t count,
                 char *const data[KT_SIDES], int far) {
    if (count == 1) {
        move_run(how, modes, data);
        return;
    }
    const kt_mode *outer = &modes[count - 1];
    int64_t size = ketla_dtype_size(how->dtype);
    int64_t fetched = count == 2 && far != KT_SIDES && modes->strides[far] == 1
                          ? kt_min(modes->extent * size, FETCHED_BYTES)
                          : 0;
    char *at[KT_SIDES];
    for (int64_t i = 0; i < outer->extent; i++) {
        for (int side = 0; side < KT_SIDES; side++) {
            at[side] = data[side] + i * outer->strides[side] * size;
        }
        for (int64_t k = 0; k < fetched && i + RUNS_AHEAD < outer->extent; k += LINE_BYTES) {
            __builtin_prefetch(at[far] + RUNS_AHEAD * outer->strides[far] * size + k);
        }
        walk(how, modes, count - 1, at, far);
    }
}

/* The box has the move's modes, cut to the tile. */
static void move_through_buffer(const kt_moves *how, const kt_move *box, const kt_tile *tile,
                                char *buffer) {
    kt_mode in[KETLA_MAX_MODES];
    kt_mode out[KETLA_MAX_MODES];
    int64_t line = LINE_BYTES / ketla_dtype_size(how->dtype);
    int64_t strides[KETLA_MAX_MODES];
    int64_t stride = 1;
    int32_t count = 0;
    for (int32_t k = 0; k < box->count; k++) {
        kt_mode mode = box->modes[tile->by_source[k]];
        strides[tile->by_source[k]] = mode.strides[KT_C] = stride;
        in[count] = mode;
        count += mode.extent > 1;
        stride *= mode.extent;
        /* An odd number of lines spreads the runs over the cache's sets. */
        stride += k == 0 && stride % (2 * line) == 0 ? line : 0;
    }
    kt_moves copying = {.dtype = how->dtype, .alpha = ketla_real(1)};
    walk(&copying, in, (int32_t)kt_max(count, 1), (char *[]){box->data[KT_A], buffer, buffer},
         KT_A);
    count = 0;
    for (int32_t i = 0; i < box->count; i++) {
        out[count] = box->modes[i];
        out[count].strides[KT_A] = strides[i];
        count += box->modes[i].extent > 1;
    }
    walk(how, out, (int32_t)kt_max(count, 1), (char *[]){buffer, buffer, box->data[KT_C]}, KT_C);
}

static int64_t pieces_of(const kt_move *move, const kt_tile *tile, int32_t i) {
    return (move->modes[i].extent + tile->extents[i] - 1) / tile->extents[i];
}

static void move_tile(const kt_moves *how, const kt_move *move, const kt_tile *tile, int64_t number,
                      char *buffer) {
    kt_mode modes[KETLA_MAX_MODES];
    char *data[KT_SIDES] = {move->data[KT_A], move->data[KT_B], move->data[KT_C]};
    for (int32_t i = 0; i < move->count; i++) {
        int64_t first = number % pieces_of(move, tile, i) * tile->extents[i];
        number /= pieces_of(move, tile, i);
        modes[i] = move->modes[i];
        modes[i].extent = kt_min(tile->extents[i], modes[i].extent - first);
        for (int side = 0; side < KT_SIDES; side++) {
            data[side] += first * modes[i].strides[side] * ketla_dtype_size(how->dtype);
        }
    }
    bool aligned = tile->by_source[0] == 0 && move->modes[0].extent >= SHORTEST_DIRECT_RUN;
    if (aligned || how->multiplies || kt_is_zero(how->alpha) ||
        tile->entries <= LARGEST_DIRECT_MOVE) {
        walk(how, modes, move->count, data, KT_SIDES);
    } else {
        move_through_buffer(how, &(kt_move){{data[KT_A], NULL, data[KT_C]}, modes, move->count},
                            tile, buffer);
    }
}

/* The part of a move that is a thread's, of so many. */
static void move_share(const kt_moves *how, const kt_move *move, int thread, int threads,
                       char *buffer) {
    kt_tile tile;
    kt_choose_tile(move, TILE_BYTES / ketla_dtype_size(how->dtype), &tile);
    int64_t tiles = 1;
    for (int32_t i = 0; i < move->count; i++) {
        tiles *= pieces_of(move, &tile, i);
    }
    for (int64_t number = tiles * thread / threads; number < tiles * (thread + 1) / threads;
         number++) {
        move_tile(how, move, &tile, number, buffer);
    }
}

static void move(kt_lane *lane, const kt_moves *how) {
    enum { BUFFER_BYTES = 2 * TILE_BYTES };
    int64_t entries = 0;
    for (int64_t i = 0; i < how->count; i++) {
        entries += kt_entries_of(&how->list[i]);
    }
    int threads = cpu_loop_threads(lane, entries);
    char *buffers = lane->workspace(lane, KETLA_HOST, (int64_t)threads * BUFFER_BYTES);
    if (buffers == NULL) {
        return;
    }
#pragma omp parallel num_threads(threads) if (threads > 1)
    {
        int thread = omp_get_thread_num();
        int team = omp_get_num_threads();
        char *buffer = buffers + (int64_t)thread * BUFFER_BYTES;
        /* Small moves go whole to the threads in turn. */
        for (int64_t i = 0; i < how->count; i++) {
            const kt_move *one = &how->list[i];
            if (kt_bytes(how->dtype, kt_entries_of(one), 1) >= (int64_t)team * TILE_BYTES) {
                move_share(how, one, thread, team, buffer);
            } else if (i % team == thread) {
                move_share(how, one, 0, 1, buffer);
            }
        }
    }
}

static ketla_matrix member(ketla_matrix a, int64_t stride, int64_t index) {
    a.data = (char *)a.data + index * stride * ketla_dtype_size(a.dtype);
    return a;
}

typedef struct batch_job {
    ketla_scalar alpha, beta;
    ketla_matrix a, b, c;
    kt_mode batch;
    double work; /* of one product */
} batch_job;

static void multiply_share(kt_lane *lane, const batch_job *job, int thread, int threads) {
    const int64_t *strides = job->batch.strides;
    int64_t share = (job->batch.extent + threads - 1) / threads;
    cpu_team team = cpu_team_begin(lane, job->work);
    for (int64_t i = thread * share; i < kt_min((thread + 1) * share, job->batch.extent); i++) {
        cpu_safe_product(job->alpha, member(job->a, strides[KT_A], i),
                         member(job->b, strides[KT_B], i), job->beta,
                         member(job->c, strides[KT_C], i));
    }
    cpu_team_end(team);
}

/* Threads share the products, unless those are large and would not come out even. */
static void gemm_batch(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                       ketla_scalar beta, ketla_matrix c, kt_mode batch) {
    batch_job all = {alpha, beta, a, b, c, batch, (double)c.rows * (double)c.cols * (double)a.cols};
    int threads = cpu_loop_threads(
        lane, kt_size_product(batch.extent, (c.rows + c.cols) * a.cols + c.rows * c.cols));
    bool across = all.work <= largest_serial_product || batch.extent % threads == 0 ||
                  batch.extent >= 8 * (int64_t)threads;
    if (!cpu_takes(lane, a) || !cpu_takes(lane, b) || !cpu_takes(lane, c)) {
        return;
    }
    if (!across || threads == 1) {
        multiply_share(lane, &all, 0, 1);
        return;
    }
#pragma omp parallel num_threads(threads)
    multiply_share(lane, &all, omp_get_thread_num(), omp_get_num_threads());
}

const kt_tensor_table cpu_tensor = {.move = move, .gemm_batch = gemm_batch};
