/* The slots that reduce columns. Long columns are cut at fixed places and the pieces added in
 * order, so that the bits do not depend on the number of threads. */
#include <math.h>

#include "backends/cpu/ranges.h"
#include "backends/cpu/runs.h"
#include "backends/cpu/slots.h"

enum { PIECE = 1 << 14 };

typedef struct reduction_job {
    ketla_matrix x, y; /* y is empty unless this is a dot product */
    kt_reduction reduction;
    double scale;
    ketla_matrix results;
    int64_t pieces;        /* of each column */
    ketla_scalar *partial; /* their results, if there are several */
} reduction_job;

static ketla_scalar reduce_piece(const reduction_job *job, int64_t piece, int64_t col) {
    const cpu_loops *loops = cpu_loops_for(job->x.dtype);
    int64_t row = piece * PIECE;
    int64_t length = kt_min(PIECE, job->x.rows - row);
    cpu_run x = cpu_run_at(job->x, row, col);
    if (kt_is_empty(job->y)) {
        return ketla_real(loops->reduce(length, job->reduction, job->scale, x));
    }
    return loops->dot(length, x, cpu_run_at(job->y, row, col));
}

static ketla_scalar combine(kt_reduction reduction, ketla_scalar a, ketla_scalar b) {
    if (reduction == KT_MAX_PART || reduction == KT_MAX_MODULUS) {
        return b.re > a.re || isnan(b.re) ? b : a;
    }
    return ketla_complex(a.re + b.re, a.im + b.im);
}

static void put_result(ketla_matrix results, int64_t col, ketla_scalar value) {
    cpu_loops_for(results.dtype)->write(1, &value, cpu_run_at(results, col, 0));
}

static void reduce_pieces(void *argument, cpu_range range) {
    const reduction_job *job = argument;
    for (int64_t index = range.first; index < range.end; index++) {
        ketla_scalar value = reduce_piece(job, index % job->pieces, index / job->pieces);
        if (job->partial != NULL) {
            job->partial[index] = value;
        } else {
            put_result(job->results, index, value);
        }
    }
}

static void reduce(kt_lane *lane, reduction_job *job) {
    int64_t cols = job->x.cols;
    int64_t pieces = job->pieces = (job->x.rows + PIECE - 1) / PIECE;
    if (pieces > 1) {
        job->partial = lane->workspace(lane, KETLA_DEVICE, kt_bytes(KETLA_C128, pieces, cols));
        if (job->partial == NULL) {
            return;
        }
    }
    cpu_for_ranges(cpu_loop_threads(lane, job->x.rows * cols), pieces * cols, kt_counting(),
                   reduce_pieces, job);
    for (int64_t col = 0; pieces > 1 && col < cols; col++) {
        ketla_scalar total = ketla_real(0);
        for (int64_t piece = 0; piece < pieces; piece++) {
            total = combine(job->reduction, total, job->partial[col * pieces + piece]);
        }
        put_result(job->results, col, total);
    }
}

void cpu_reduce_columns(kt_lane *lane, kt_reduction reduction, double scale, ketla_matrix a,
                        ketla_matrix results) {
    reduce(lane, &(reduction_job){a, .reduction = reduction, .scale = scale, .results = results});
}

void cpu_dot_columns(kt_lane *lane, ketla_matrix x, ketla_matrix y, ketla_matrix results) {
    reduce(lane, &(reduction_job){x, y, KT_SUM_SQUARES, .results = results});
}

static ketla_scalar align_column(kt_lane *lane, double threshold, ketla_matrix column) {
    const cpu_loops *loops = cpu_loops_for(column.dtype);
    cpu_run run = cpu_run_at(column, 0, 0);
    cpu_run leading = cpu_run_at(column, loops->search(column.rows, threshold, run), 0);

    ketla_scalar entry;
    loops->read(1, 1.0, leading, &entry);
    /* The modulus of a subnormal entry has too few digits to give a phase of size 1. */
    double boost = fmax(fabs(entry.re), fabs(entry.im)) < 0x1p-900 ? 0x1p200 : 1.0;
    double size = hypot(boost * entry.re, boost * entry.im);
    ketla_scalar phase = ketla_real(1);
    if (size > 0) {
        phase = ketla_complex(boost * entry.re / size, -boost * entry.im / size);
    }
    if (phase.re != 1 || phase.im != 0) {
        cpu_axpby(lane, phase, column, ketla_real(0), column);
    }
    entry = ketla_real(size / boost);
    loops->write(1, &entry, leading);
    return phase;
}

typedef struct alignment {
    kt_lane *lane;
    double share;
    ketla_matrix a, phases;
} alignment;

static void align_range(void *argument, cpu_range range) {
    const alignment *job = argument;
    for (int64_t col = range.first; col < range.end; col++) {
        ketla_matrix column = kt_columns(job->a, col, 1);
        double largest = cpu_loops_for(column.dtype)
                             ->reduce(column.rows, KT_MAX_MODULUS, 1.0, cpu_run_at(column, 0, 0));
        put_result(job->phases, col, align_column(job->lane, job->share * largest, column));
    }
}

void cpu_align_columns(kt_lane *lane, double share, ketla_matrix a, ketla_matrix phases) {
    int threads = cpu_loop_threads(lane, a.rows * a.cols);
    if (threads > 1 && a.cols == 1) {
        double largest = 0;
        cpu_reduce_columns(lane, KT_MAX_MODULUS, 1.0, a, ketla_vector(KETLA_F64, &largest, 1));
        put_result(phases, 0, align_column(lane, share * largest, a));
        return;
    }
    cpu_for_ranges(threads, a.cols, kt_counting(), align_range,
                   &(alignment){lane, share, a, phases});
}
