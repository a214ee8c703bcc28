/* What ketla/program.h says a run computes, in plain loops. */
#include <inttypes.h>

#include "tests/program/drafts.h"

/* The size is the sum of the moduli of the terms. `stage` counts from 1, and is the last that has
 * written the entry; `sum` and `sum_size` collect what it adds. */
typedef struct entry {
    double complex value, sum;
    double size, sum_size;
    int64_t stage;
    bool accumulates;
} entry;

typedef struct machine {
    entry **buffers;
    int64_t stage;
} machine;

static double size_of(double complex value) {
    return fabs(creal(value)) + fabs(cimag(value));
}

static double complex value_of(ketla_scalar scalar) {
    return complex_of(scalar.re, scalar.im);
}

static void add_to(const machine *host, entry *target, double complex value, double size,
                   bool accumulates) {
    if (target->stage != host->stage) {
        *target = (entry){target->value, 0, target->size, 0, host->stage, true};
    }
    target->sum += value;
    target->sum_size += size;
    target->accumulates = target->accumulates && accumulates;
}

static void list_strides(const ketla_tensor_window *window, const ketla_program_move *move,
                         const int32_t *order, int64_t *by_source_mode) {
    for (int64_t i = move->modes - 1, dense = 1; i >= 0; i--) {
        int64_t mode = order != NULL ? order[i] : i;
        by_source_mode[mode] = window->strides != NULL ? window->strides[i] : dense;
        dense *= move->shape[mode];
    }
}

static void run_move(const machine *host, const ketla_program_move *move) {
    int64_t from[KETLA_MAX_MODES], to[KETLA_MAX_MODES], entries = 1;
    list_strides(&move->source, move, NULL, from);
    list_strides(&move->target, move, move->order, to);
    for (int64_t i = 0; i < move->modes; i++) {
        entries *= move->shape[i];
    }
    double complex coefficient = value_of(move->coefficient);
    for (int64_t number = 0; number < entries; number++) {
        int64_t source = move->source.offset, target = move->target.offset;
        for (int64_t i = move->modes - 1, rest = number; i >= 0; rest /= move->shape[i--]) {
            source += rest % move->shape[i] * from[i];
            target += rest % move->shape[i] * to[i];
        }
        entry x = coefficient != 0 ? host->buffers[move->source.buffer][source] : (entry){0};
        add_to(host, &host->buffers[move->target.buffer][target],
               coefficient * (move->source.flags != 0 ? conj(x.value) : x.value),
               size_of(coefficient) * x.size, move->accumulates != 0);
    }
}

/* Returns the real part, the imaginary part and the size of each entry, row by row. */
static const double *pack(const machine *host, const ketla_matrix_window *window, int64_t rows,
                          int64_t cols, bool transposed) {
    double *packed = case_allocate(3 * rows * cols + 1, sizeof *packed);
    for (int64_t k = 0; k < rows * cols; k++) {
        int64_t i = transposed ? k % cols : k / cols, j = transposed ? k / cols : k % cols;
        const entry *x = &host->buffers[window->buffer][window->offset + i * window->row_stride +
                                                        j * window->col_stride];
        packed[3 * k] = creal(x->value);
        packed[3 * k + 1] = window->flags != 0 ? -cimag(x->value) : cimag(x->value);
        packed[3 * k + 2] = x->size;
    }
    return packed;
}

static void run_product(const machine *host, const ketla_program_product *product) {
    double complex coefficient = value_of(product->coefficient);
    int64_t inner = coefficient != 0 ? product->inner : 0;
    const double *a = pack(host, &product->a, product->rows, inner, false);
    const double *b = pack(host, &product->b, product->cols, inner, true);
    const ketla_matrix_window *c = &product->c;
    for (int64_t i = 0; i < product->rows; i++) {
        for (int64_t j = 0; j < product->cols; j++) {
            const double *x = a + 3 * i * inner, *y = b + 3 * j * inner;
            double re = 0, im = 0, size = 0;
            for (int64_t k = 0; k < inner; k++, x += 3, y += 3) {
                re += x[0] * y[0] - x[1] * y[1];
                im += x[0] * y[1] + x[1] * y[0];
                size += x[2] * y[2];
            }
            /* The rounding errors of a long sum add up like a random walk. */
            size *= 1 + sqrt((double)inner) / 64;
            add_to(host,
                   &host->buffers[c->buffer][c->offset + i * c->row_stride + j * c->col_stride],
                   coefficient * complex_of(re, im), size_of(coefficient) * size,
                   product->accumulates != 0);
        }
    }
}

static void run_stage(const machine *host, const draft *own, const ketla_program_stage *stage,
                      double complex alpha, double complex beta) {
    for (int64_t i = 0; i < stage->move_count; i++) {
        run_move(host, &stage->moves[i]);
    }
    for (int64_t i = 0; i < stage->product_count; i++) {
        run_product(host, &stage->products[i]);
    }
    for (int64_t i = 0; i < own->buffer_count; i++) {
        for (entry *x = host->buffers[i]; x < host->buffers[i] + own->lengths[i]; x++) {
            if (x->stage == host->stage) {
                double complex kept = x->accumulates ? 1 : beta;
                x->value = alpha * x->sum + kept * x->value;
                x->size = size_of(alpha) * x->sum_size + size_of(kept) * x->size;
            }
        }
    }
}

static void check_buffer(int64_t number, host_matrix actual, const entry *expected,
                         double epsilon) {
    for (int64_t k = 0; k < actual.rows; k++) {
        double allowed = expected[k].stage > 0 ? 32 * epsilon * expected[k].size : 0;
        double error = size_of(actual.data[k] - expected[k].value);
        if (!(error <= allowed)) {
            CHECK_THAT(false,
                       "entry %" PRId64 " of buffer %" PRId64 ", which stage %" PRId64
                       " wrote last, is off by %g, and may be by %g",
                       k, number, expected[k].stage - 1, error, allowed);
            return;
        }
    }
}

void check_run(setting at, const draft *own, const ketla_program *program, ketla_scalar alpha,
               ketla_scalar beta) {
    begin_case("a run");
    const host_matrix *values = sample_buffers(own);
    machine host = {case_allocate(own->buffer_count, sizeof(entry *)), 0};
    for (int64_t i = 0; i < own->buffer_count; i++) {
        host.buffers[i] = case_allocate(own->lengths[i] + 1, sizeof(entry));
        for (int64_t k = 0; k < own->lengths[i]; k++) {
            host.buffers[i][k].value = values[i].data[k];
            host.buffers[i][k].size = size_of(values[i].data[k]);
        }
    }
    for (host.stage = 1; host.stage <= own->stage_count; host.stage++) {
        const ketla_program_stage *stage = &own->stages[host.stage - 1];
        run_stage(&host, own, stage, stage->takes_factors ? value_of(alpha) : 1,
                  stage->takes_factors ? value_of(beta) : 0);
    }
    const host_matrix *results = run_draft(at, own, program, alpha, beta, values);
    for (int64_t i = 0; i < own->buffer_count - own->scratch_buffers; i++) {
        check_buffer(i, results[i], host.buffers[i], epsilon_of(own->dtype));
    }
    end_case();
}
