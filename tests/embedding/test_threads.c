/* Separate contexts run at once. Each has one CPU thread, because ThreadSanitizer cannot see the
 * synchronisation inside libgomp. */
#include <pthread.h>
#include <stdio.h>

#include "tests/embedding/host_view.h"
#include "tests/stress/mixed.h"

enum { THREAD_COUNT = 8, ROUNDS = 4, ROWS = 96, COLS = 40, MESSAGE_SIZE = 256 };

/* Vectors move by the rounding error over a gap in the spectrum; a race moves them by far more. */
static const double TOLERANCE = 1e-9;

typedef struct worker {
    int number;
    pthread_barrier_t *barrier; /* null for a serial run */
    ketla_dtype dtype;
    host_matrix a, gram, q, r, u, s, vh, w, v;
    const mixed_operands *operands; /* null to factorise a */
    ketla_status status;
    char message[MESSAGE_SIZE];
} worker;

static void meet(const worker *self) {
    if (self->barrier != NULL) {
        pthread_barrier_wait(self->barrier);
    }
}

/* Half of the workers take the library's own algorithms, and half the vendor's. */
static ketla_status factorise(ketla_context *context, const worker *self) {
    ketla_dtype dtype = self->dtype;
    ketla_matrix a = host_view(dtype, self->a), adjoint = ketla_adjoint(a);
    ketla_matrix q = host_view(dtype, self->q), r = host_view(dtype, self->r);
    ketla_matrix u = host_view(dtype, self->u), vh = host_view(dtype, self->vh);
    ketla_matrix gram = host_view(dtype, self->gram), v = host_view(dtype, self->v);
    ketla_matrix s = host_view(KETLA_F64, self->s), w = host_view(KETLA_F64, self->w);
    bool own = self->number % 4 < 2;
    ketla_qr_options qr_options = KETLA_QR_OPTIONS_INIT;
    qr_options.algorithm = own ? KETLA_ALGORITHM_CHOLESKY : KETLA_ALGORITHM_VENDOR;
    ketla_svd_options svd_options = KETLA_SVD_OPTIONS_INIT;
    svd_options.algorithm = own ? KETLA_ALGORITHM_GRAM : KETLA_ALGORITHM_VENDOR;

    ketla_status status = ketla_qr(context, &a, &q, &r, &qr_options, NULL);
    if (status == KETLA_OK) {
        status = ketla_svd(context, &a, &u, &s, &vh, &svd_options, NULL);
    }
    if (status == KETLA_OK) {
        status = ketla_gemm(context, ketla_real(1), &adjoint, &a, ketla_real(0), &gram);
    }
    return status == KETLA_OK ? ketla_eigh(context, &gram, &w, &v, NULL, NULL) : status;
}

/* The workers make each call at the same time, and a failure does not keep one from the barrier. */
static ketla_status make_mixed_calls(ketla_context *context, const worker *self) {
    ketla_status status = self->status;
    for (int i = 0; i < mixed_call_count; i++) {
        meet(self);
        status = status == KETLA_OK ? mixed_calls[i].run(context, self->operands) : status;
    }
    return status;
}

static void *work_on_own_context(void *subject) {
    worker *self = subject;
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.threads = 1;
    ketla_context *context = NULL;
    meet(self);
    self->status = ketla_context_create(suite_backend(), &options, &context);
    meet(self);
    if (self->operands != NULL) {
        self->status = make_mixed_calls(context, self);
    } else {
        for (int round = 0; round < ROUNDS && self->status == KETLA_OK; round++) {
            self->status = factorise(context, self);
        }
    }
    (void)snprintf(self->message, sizeof self->message, "%s", ketla_error_message(context));
    ketla_context_destroy(context);
    return NULL;
}

static void run_together(void *(*job)(void *), worker workers[THREAD_COUNT]) {
    pthread_barrier_t barrier;
    pthread_t threads[THREAD_COUNT];
    assert_int_equal(pthread_barrier_init(&barrier, NULL, THREAD_COUNT), 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        workers[i].number = i;
        workers[i].barrier = &barrier;
        assert_int_equal(pthread_create(&threads[i], NULL, job, &workers[i]), 0);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        workers[i].barrier = NULL;
    }
    pthread_barrier_destroy(&barrier);
}

static worker new_worker(int number, ketla_dtype dtype, host_matrix a) {
    return (worker){.number = number,
                    .dtype = dtype,
                    .a = a,
                    .gram = host_zeros(COLS, COLS),
                    .q = host_zeros(ROWS, COLS),
                    .r = host_zeros(COLS, COLS),
                    .u = host_zeros(ROWS, COLS),
                    .s = host_zeros(COLS, 1),
                    .vh = host_zeros(COLS, COLS),
                    .w = host_zeros(COLS, 1),
                    .v = host_zeros(COLS, COLS)};
}

static void check_against_serial_run(const worker *threaded) {
    CHECK_THAT(threaded->status == KETLA_OK, "%s", threaded->message);
    check_factors(threaded->dtype, threaded->a, threaded->q, threaded->r);
    check_factors(threaded->dtype, threaded->a, threaded->u,
                  host_scaled_rows(threaded->s, threaded->vh));

    worker serial = new_worker(threaded->number, threaded->dtype, threaded->a);
    work_on_own_context(&serial);
    CHECK_THAT(serial.status == KETLA_OK, "%s", serial.message);
    check_close("q", threaded->q, serial.q, TOLERANCE);
    check_close("u", threaded->u, serial.u, TOLERANCE);
    check_close("s", threaded->s, serial.s, TOLERANCE);
    check_close("w", threaded->w, serial.w, TOLERANCE);
    check_close("v", threaded->v, serial.v, TOLERANCE);
}

TEST(eight_threads_with_a_context_each_give_the_serial_answers) {
    worker workers[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        ketla_dtype dtype = i % 2 == 0 ? KETLA_F64 : KETLA_C128;
        workers[i] = new_worker(i, dtype, sample_gaussian(dtype, ROWS, COLS));
    }
    run_together(work_on_own_context, workers);
    for (int i = 0; i < THREAD_COUNT; i++) {
        begin_case("thread %d", i);
        check_against_serial_run(&workers[i]);
        end_case();
    }
}

TEST(eight_threads_share_inputs_layouts_and_a_plan_in_every_kind_of_call) {
    const mixed_operands *shared[] = {make_mixed_operands(KETLA_F32),
                                      make_mixed_operands(KETLA_C128)};
    worker workers[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        workers[i] = (worker){.operands = with_other_outputs(shared[i % 2])};
    }
    run_together(work_on_own_context, workers);
    for (int i = 0; i < THREAD_COUNT; i++) {
        CHECK_THAT(workers[i].status == KETLA_OK, "thread %d: %s", i, workers[i].message);
    }
}

static void absent_backend(int number, char name[MESSAGE_SIZE]) {
    (void)snprintf(name, MESSAGE_SIZE, "absent%d", number);
}

static void *ask_for_absent_backend(void *subject) {
    worker *self = subject;
    char name[MESSAGE_SIZE];
    absent_backend(self->number, name);
    ketla_context *context = NULL;
    self->status = ketla_context_create(name, NULL, &context);
    meet(self);
    (void)snprintf(self->message, sizeof self->message, "%s", ketla_error_message(NULL));
    return NULL;
}

TEST(each_thread_reads_its_own_failure) {
    worker workers[THREAD_COUNT] = {{0}};
    run_together(ask_for_absent_backend, workers);
    for (int i = 0; i < THREAD_COUNT; i++) {
        char name[MESSAGE_SIZE];
        absent_backend(i, name);
        CHECK_EQUAL(workers[i].status, KETLA_ERROR_UNAVAILABLE);
        CHECK_THAT(strstr(workers[i].message, name) != NULL, "thread %d read \"%s\"", i,
                   workers[i].message);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_threads_with_a_context_each_give_the_serial_answers),
        cmocka_unit_test(eight_threads_share_inputs_layouts_and_a_plan_in_every_kind_of_call),
        cmocka_unit_test(each_thread_reads_its_own_failure),
    };
    return RUN_SUITE(argc, argv, tests);
}
