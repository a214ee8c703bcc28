/* More callers than OpenBLAS has buffers for, in a host that has OpenMP settings of its own. */
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/embedding/host_view.h"

enum { THREAD_COUNT = 256, ROUNDS = 4, ORDER = 50, HOST_THREADS = 5, HOST_LEVELS = 3 };
enum { WATCHDOG_SECONDS = 180 };

static void choose_host_settings(void) {
    omp_set_num_threads(HOST_THREADS);
    omp_set_max_active_levels(HOST_LEVELS);
    omp_set_dynamic(1);
}

static bool has_host_settings(void) {
    return omp_get_max_threads() == HOST_THREADS && omp_get_max_active_levels() == HOST_LEVELS &&
           omp_get_dynamic() != 0;
}

typedef struct caller {
    pthread_t thread;
    pthread_barrier_t *barrier;
    int32_t context_threads;
    host_matrix a, u, s, vh;
    ketla_status status;
    bool settings_kept;
} caller;

static void *factorise(void *subject) {
    caller *self = subject;
    choose_host_settings();
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.threads = self->context_threads;
    ketla_context *context = NULL;
    self->status = ketla_context_create(suite_backend(), &options, &context);
    ketla_matrix a = host_view(KETLA_F64, self->a), u = host_view(KETLA_F64, self->u);
    ketla_matrix s = host_view(KETLA_F64, self->s), vh = host_view(KETLA_F64, self->vh);
    pthread_barrier_wait(self->barrier);
    for (int round = 0; round < ROUNDS && self->status == KETLA_OK; round++) {
        self->status = ketla_svd(context, &a, &u, &s, &vh, NULL, NULL);
    }
    ketla_context_destroy(context);
    self->settings_kept = has_host_settings();
    return NULL;
}

TEST(a_crowd_of_threads_each_gets_its_svd) {
    caller *callers = case_allocate(THREAD_COUNT, sizeof *callers);
    pthread_barrier_t barrier;
    assert_int_equal(pthread_barrier_init(&barrier, NULL, THREAD_COUNT), 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        callers[i] = (caller){.barrier = &barrier,
                              .context_threads = i % 3,
                              .a = sample_gaussian(KETLA_F64, ORDER, ORDER),
                              .u = host_zeros(ORDER, ORDER),
                              .s = host_zeros(ORDER, 1),
                              .vh = host_zeros(ORDER, ORDER)};
        assert_int_equal(pthread_create(&callers[i].thread, NULL, factorise, &callers[i]), 0);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_join(callers[i].thread, NULL), 0);
    }
    pthread_barrier_destroy(&barrier);
    for (int i = 0; i < THREAD_COUNT; i++) {
        const caller *done = &callers[i];
        begin_case("thread %d", i);
        CHECK_EQUAL(done->status, KETLA_OK);
        CHECK(done->settings_kept);
        check_factors(KETLA_F64, done->a, done->u, host_scaled_rows(done->s, done->vh));
        check_orthonormal("u", KETLA_F64, ORDER, done->u);
        end_case();
    }
}

TEST(threaded_and_failed_calls_leave_the_host_settings_alone) {
    enum { LARGE_ORDER = 300 };
    choose_host_settings();
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    /* Under the host's dynamic setting, a team larger than the machine is sure to come out short,
     * and OpenBLAS would wait for its missing threads for ever. */
    options.threads = omp_get_num_procs() + 1;
    ketla_context *context = use_context(NULL, &options);
    CHECK(has_host_settings());

    setting at = plain_setting(KETLA_F64);
    host_matrix a = sample_gaussian(KETLA_F64, LARGE_ORDER, LARGE_ORDER);
    const ketla_matrix *q = output(at, LARGE_ORDER, LARGE_ORDER);
    const ketla_matrix *r = output(at, LARGE_ORDER, LARGE_ORDER);
    REQUIRE_OK(ketla_qr(context, input(at, a), q, r, NULL, NULL));
    CHECK(has_host_settings());
    check_factors(KETLA_F64, a, fetch(q), fetch(r));

    AT(a, 1, 2) = NAN;
    CHECK_EQUAL(ketla_qr(context, input(at, a), q, r, NULL, NULL), KETLA_ERROR_NONFINITE);
    CHECK(has_host_settings());
}

/* MKL's LU is wrong at some orders if its team comes out short. */
TEST(a_solve_is_right_under_the_hosts_dynamic_setting) {
    choose_host_settings();
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.threads = omp_get_num_procs() + 2;
    ketla_context *context = use_context(NULL, &options);
    setting at = plain_setting(KETLA_F64);
    for (int order = 120; order <= 280; order += 80) {
        host_matrix a = sample_gaussian(KETLA_F64, order, order);
        const ketla_matrix *x = output(at, order, order);
        REQUIRE_OK(ketla_solve(context, input(at, a), input(at, a), x, NULL, NULL));
        check_factors(KETLA_F64, a, a, fetch(x));
        CHECK(has_host_settings());
    }
}

int main(int argc, char **argv) {
    alarm(WATCHDOG_SECONDS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_of_threads_each_gets_its_svd),
        cmocka_unit_test(threaded_and_failed_calls_leave_the_host_settings_alone),
        cmocka_unit_test(a_solve_is_right_under_the_hosts_dynamic_setting),
    };
    return RUN_SUITE(argc, argv, tests);
}
