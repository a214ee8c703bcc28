/* Known faults that come from the process: its threads, its children and its other libraries. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/selftest/probe.h"

enum { ORDER = 50, PRODUCT_ORDER = 400, PATIENCE_SECONDS = 20 };

typedef struct worker {
    pthread_t thread;
    const char *spec;
    const ketla_matrix *a;
    double values[ORDER];
    ketla_status status;
} worker;

static void *find_values(void *subject) {
    worker *self = subject;
    ketla_context *context = NULL;
    ketla_context_options one_thread = {sizeof one_thread, .threads = 1};
    ketla_matrix s = ketla_vector(KETLA_F64, self->values, ORDER);
    self->status = ketla_context_create(self->spec, &one_thread, &context);
    if (self->status == KETLA_OK) {
        self->status = ketla_svd(context, self->a, NULL, &s, NULL, NULL, NULL);
    }
    ketla_context_destroy(context);
    return NULL;
}

/* OpenBLAS has buffers for fewer than 256. A device's contexts cost more, and share no pool. */
static void try_threads(probe *self) {
    int count = self->where->info.space == KETLA_HOST ? 256 : 8, started = 0;
    ketla_matrix a = probe_random(self, KETLA_F64, ORDER, ORDER);
    worker alone = {.spec = self->where->name, .a = &a};
    worker *workers = probe_allocate(self, count, sizeof *workers);
    find_values(&alone);
    for (; started < count; started++) {
        workers[started] = (worker){.spec = alone.spec, .a = &a};
        if (pthread_create(&workers[started].thread, NULL, find_values, &workers[started]) != 0) {
            break;
        }
    }
    for (int i = 0; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
    }
    for (int i = 0; i < count; i++) {
        if (i == started || workers[i].status == KETLA_ERROR_MEMORY) {
            probe_end(self, VERDICT_SKIPPED, "there is no room for %d threads", count);
        }
        expect_that(self, workers[i].status == KETLA_OK, ketla_status_name(workers[i].status));
        for (int k = 0; k < ORDER; k++) {
            expect_that(self, workers[i].values[k] == alone.values[k], "a thread's values differ");
        }
    }
}

static void try_fork(probe *self) {
    ketla_matrix a = probe_random(self, KETLA_F64, PRODUCT_ORDER, PRODUCT_ORDER);
    ketla_matrix c = probe_matrix(self, KETLA_F64, PRODUCT_ORDER, PRODUCT_ORDER);
    expect_ok(self, ketla_gemm(self->context, ketla_real(1), &a, &a, ketla_real(0), &c));
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        ketla_status status = ketla_gemm(self->context, ketla_real(1), &a, &a, ketla_real(0), &c);
        _exit(status != KETLA_OK && status != KETLA_ERROR_UNAVAILABLE);
    }
    int ending = 0;
    if (child < 0 || waitpid(child, &ending, 0) != child) {
        probe_end(self, VERDICT_SKIPPED, "no child could be started");
    }
    expect_that(self, WIFEXITED(ending) && WEXITSTATUS(ending) == 0, "the child hung or failed");
}

/* CHOLMOD brings the system's BLAS into the process. Pivots show a clash of integer widths. */
static void try_second_blas(probe *self) {
    enum { SIZE = 200 };
    ketla_matrix dense = probe_matrix(self, KETLA_F64, SIZE, SIZE),
                 b = probe_random(self, KETLA_F64, SIZE, 1);
    ketla_matrix x = probe_matrix(self, KETLA_F64, SIZE, 1);
    for (int64_t i = 0; i < SIZE * SIZE; i++) {
        set_entry(dense, i % SIZE, i / SIZE, i % (SIZE + 1) == 0 ? SIZE : 0.5);
    }
    ketla_sparse a = ketla_sparse_new(KETLA_CSR);
    ketla_sparse_factors *factors = NULL;
    expect_ok(self, ketla_sparse_from_dense(self->context, &dense, 0, &a));
    ketla_status status = ketla_sparse_factor(self->context, &a, &factors, NULL, NULL);
    status = status != KETLA_OK ? status
                                : ketla_sparse_solve(self->context, factors, &b, &x, NULL, NULL);
    ketla_sparse_factors_free(self->context, factors);
    ketla_sparse_free(self->context, &a);
    if (status == KETLA_ERROR_UNAVAILABLE) {
        probe_end(self, VERDICT_SKIPPED, "%s", ketla_error_message(self->context));
    }
    expect_ok(self, status);
    expect_product(self, b, dense, NULL, x);

    ketla_matrix reversed =
        ketla_strided(KETLA_F64, (double *)dense.data + SIZE - 1, SIZE, SIZE, -1, SIZE);
    expect_ok(self, ketla_solve(self->context, &reversed, &b, &x, NULL, NULL));
    expect_product(self, b, reversed, NULL, x);
}

const known_fault process_faults[] = {
    {"threads", "Threads share a handle, or are too many", try_threads, false},
    {"fork", "A forked child hangs in GEMM", try_fork, false},
    {"second-blas", "32- and 64-bit BLAS corrupt each other", try_second_blas, false},
    {NULL, NULL, NULL, false}};
