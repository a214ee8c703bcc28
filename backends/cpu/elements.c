/* The element-wise slots: each cuts its target into runs, tile by tile, and shares them out. */
#include "backends/cpu/runs.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/threads.h"
#include "core/random.h"

/* Square tiles keep an operand that lies the other way in cache; others take long runs. */
enum { SQUARE_TILE = 32, LONG_RUN = 4096, BUFFER = 128 };

typedef struct element_job element_job;
struct element_job {
    void (*visit)(const element_job *job, int64_t row, int64_t col, int64_t length);
    ketla_matrix source, target;
    bool crosswise; /* something is read along rows */
    const cpu_loops *loops;
    kt_part part;
    ketla_scalar alpha, beta;
    ketla_distribution distribution;
    uint64_t seed;
};

static void visit_tile(const element_job *job, int64_t height, int64_t width, int64_t tile) {
    ketla_matrix target = job->target;
    int64_t down = (target.rows + height - 1) / height;
    int64_t row = tile % down * height;
    int64_t first = tile / down * width;
    for (int64_t col = first; col < kt_min(first + width, target.cols); col++) {
        job->visit(job, row, col, kt_min(height, target.rows - row));
    }
}

static void visit_runs(kt_lane *lane, element_job *job) {
    ketla_matrix target = job->target;
    job->loops = cpu_loops_for(target.dtype);
    bool square = job->crosswise || kt_prefers_rows(target);
    int64_t height = square ? SQUARE_TILE : LONG_RUN;
    int64_t width = square ? SQUARE_TILE : kt_max(1, LONG_RUN / target.rows);
    int64_t tiles = ((target.rows + height - 1) / height) * ((target.cols + width - 1) / width);
    int threads = cpu_loop_threads(lane, target.rows * target.cols);
    if (threads == 1) {
        for (int64_t tile = 0; tile < tiles; tile++) {
            visit_tile(job, height, width, tile);
        }
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t tile = 0; tile < tiles; tile++) {
        visit_tile(job, height, width, tile);
    }
}

static void fill_run(const element_job *job, ketla_scalar value, int64_t row, int64_t col,
                     int64_t length) {
    if (length > 0) {
        cpu_run first = cpu_run_at(job->target, row, col);
        job->loops->write(1, &value, first);
        cpu_run repeated = {first.data, 0, first.conjugated};
        job->loops->copy(length, 1.0, repeated, first);
    }
}

static void copy_run(const element_job *job, ketla_matrix source, int64_t row, int64_t col,
                     int64_t length) {
    if (length > 0 && source.dtype == job->target.dtype) {
        job->loops->copy(length, job->alpha.re, cpu_run_at(source, row, col),
                         cpu_run_at(job->target, row, col));
        return;
    }
    ketla_scalar buffer[BUFFER];
    for (int64_t i = row; i < row + length; i += BUFFER) {
        int64_t count = kt_min(BUFFER, row + length - i);
        cpu_loops_for(source.dtype)->read(count, job->alpha.re, cpu_run_at(source, i, col), buffer);
        job->loops->write(count, buffer, cpu_run_at(job->target, i, col));
    }
}

static bool is_hermitian(kt_part part) {
    return part == KT_HERMITIAN_UPPER || part == KT_HERMITIAN_LOWER;
}

/* A run that is wholly above the diagonal, or wholly below it. */
static void copy_side(const element_job *job, bool above, int64_t row, int64_t col,
                      int64_t length) {
    kt_part part = job->part;
    bool upper = part == KT_UPPER || part == KT_STRICT_UPPER || part == KT_HERMITIAN_UPPER;
    if (upper == above) {
        copy_run(job, job->source, row, col, length);
    } else if (is_hermitian(part)) {
        copy_run(job, ketla_adjoint(job->source), row, col, length);
    } else {
        fill_run(job, ketla_real(0), row, col, length);
    }
}

static void copy_diagonal(const element_job *job, int64_t index) {
    ketla_scalar value = ketla_real(0);
    if (job->part != KT_STRICT_UPPER && job->part != KT_STRICT_LOWER) {
        cpu_loops_for(job->source.dtype)
            ->read(1, job->alpha.re, cpu_run_at(job->source, index, index), &value);
    }
    value.im = is_hermitian(job->part) ? 0 : value.im;
    job->loops->write(1, &value, cpu_run_at(job->target, index, index));
}

static void visit_copy(const element_job *job, int64_t row, int64_t col, int64_t length) {
    if (job->part == KT_ALL) {
        copy_run(job, job->source, row, col, length);
        return;
    }
    int64_t end = row + length;
    int64_t below = kt_max(row, col + 1);
    copy_side(job, true, row, col, kt_min(end, col) - row);
    if (row <= col && col < end) {
        copy_diagonal(job, col);
    }
    copy_side(job, false, below, col, end - below);
}

void cpu_copy(kt_lane *lane, kt_part part, double scale, ketla_matrix source, ketla_matrix target) {
    visit_runs(lane, &(element_job){.visit = visit_copy,
                                    .source = source,
                                    .target = target,
                                    .crosswise = kt_prefers_rows(source) || is_hermitian(part),
                                    .part = part,
                                    .alpha = ketla_real(scale)});
}

static void visit_axpby(const element_job *job, int64_t row, int64_t col, int64_t length) {
    job->loops->axpby(length, job->alpha, cpu_run_at(job->source, row, col), job->beta,
                      cpu_run_at(job->target, row, col));
}

void cpu_axpby(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta,
               ketla_matrix y) {
    visit_runs(lane, &(element_job){.visit = visit_axpby,
                                    .source = x,
                                    .target = y,
                                    .crosswise = kt_prefers_rows(x),
                                    .alpha = alpha,
                                    .beta = beta});
}

static void visit_fill(const element_job *job, int64_t row, int64_t col, int64_t length) {
    fill_run(job, job->alpha, row, col, length);
}

void cpu_fill(kt_lane *lane, ketla_scalar value, ketla_matrix a) {
    visit_runs(lane, &(element_job){.visit = visit_fill, .target = a, .alpha = value});
}

static void visit_random(const element_job *job, int64_t row, int64_t col, int64_t length) {
    for (int64_t i = row; i < row + length; i++) {
        ketla_scalar entry =
            kt_random_entry(job->distribution, job->target.dtype, job->seed, i, col);
        job->loops->write(1, &entry, cpu_run_at(job->target, i, col));
    }
}

void cpu_random(kt_lane *lane, ketla_distribution distribution, uint64_t seed, ketla_matrix a) {
    visit_runs(lane,
               &(element_job){
                   .visit = visit_random, .target = a, .distribution = distribution, .seed = seed});
}

static void visit_multiply(const element_job *job, int64_t row, int64_t col, int64_t length) {
    job->loops->multiply(length, cpu_run_at(job->source, row, col),
                         cpu_run_at(job->target, row, col));
}

void cpu_scale_columns(kt_lane *lane, ketla_matrix factors, ketla_matrix a) {
    ketla_matrix repeated = ketla_transpose(factors);
    repeated.row_stride = 0;
    bool flip = kt_prefers_rows(a);
    visit_runs(lane, &(element_job){.visit = visit_multiply,
                                    .source = flip ? ketla_transpose(repeated) : repeated,
                                    .target = flip ? ketla_transpose(a) : a});
}
