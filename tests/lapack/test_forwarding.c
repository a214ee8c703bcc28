/* What libketla_lapack does not take over reaches the host's routine whole and unchanged, and the
 * program's threads, forks and floating-point state come to no harm. */
#include <fenv.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/lapack/requests.h"

enum { ORDER = 9, KIND_COUNT = 7 };

/* Between them, these have every routine, and every job that overwrites A. */
static request request_of(int kind, int bits, ketla_dtype dtype, host_matrix a) {
    static const char *const kinds[KIND_COUNT][2] = {
        {"gesdd", "O"}, {"gesvd", "SO"}, {"ev", "VL"},  {"evd", "VU"},
        {"evd", "NL"},  {"evr", "VAL"},  {"evr", "VVL"}};
    return (request){kinds[kind][0],
                     kinds[kind][1],
                     bits,
                     array_of(dtype, a),
                     .u = blank_array(dtype, ORDER, ORDER),
                     .vt = blank_array(dtype, ORDER, ORDER),
                     .low = -100,
                     .high = 100};
}

static void check_arrival(const request *call, host_matrix a) {
    const mock_record *host = host_record(call);
    CHECK(memcmp(host->words, call->words, (size_t)call->count * sizeof *call->words) == 0);
    for (size_t i = 0; i < strlen(call->letters); i++) {
        CHECK_EQUAL((intptr_t)host->words[(size_t)call->count + i], 1);
    }
    CHECK(host_equal(read_array(call->a, a.rows, a.cols), a));
}

static void check_forwarded(request call, host_matrix a) {
    begin_case("%s %s, %d bits", call.driver, call.letters, call.bits);
    prepare(&call);
    int before = host_record(&call)->calls;
    CHECK_EQUAL(send_request(&call), call.bits);
    CHECK_EQUAL(host_record(&call)->calls - before, 1);
    check_arrival(&call, a);
    end_case();
}

static double first_of_work(const request *call) {
    return is_single(call->a.dtype) ? *(float *)call->work : *(double *)call->work;
}

TEST(a_query_and_a_call_that_is_taken_over_both_give_the_hosts_best_length) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = sample_hermitian(at.dtype, ORDER);
        for (int i = 0; i < 2 * KIND_COUNT; i++) {
            request call = request_of(i / 2, 32 << i % 2, at.dtype, a), query = call;
            prepare(&query);
            memset(query.lwork, 0xff, sizeof(int64_t));
            CHECK_EQUAL(send_request(&query), 0);
            CHECK(first_of_work(&query) == MOCK_BEST_LENGTH);
            check_arrival(&query, a);
            prepare(&call);
            CHECK_EQUAL(send_request(&call), 0);
            CHECK(first_of_work(&call) == MOCK_BEST_LENGTH);
        }
    }
}

TEST(too_little_workspace_is_the_hosts_to_judge) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = sample_hermitian(at.dtype, ORDER);
        for (int i = 0; i < 3 * KIND_COUNT; i++) {
            request call = request_of(i / 3, 32 << i % 2, at.dtype, a);
            bool sized = strcmp(call.driver, "evd") == 0 || strcmp(call.driver, "evr") == 0;
            call.shortfall[i % 3] = 1;
            if (i % 3 == 0 || (sized && (i % 3 == 2 || ketla_dtype_is_complex(at.dtype)))) {
                check_forwarded(call, a);
            }
        }
    }
}

TEST(the_host_reports_an_illegal_argument_once) {
    host_matrix a = sample_hermitian(KETLA_F64, ORDER);
    request call = request_of(2, 32, KETLA_F64, a);
    call.letters = "XL";
    prepare(&call);
    int before = record()->refusals;
    CHECK_EQUAL(send_request(&call), -1);
    CHECK_EQUAL(record()->refusals - before, 1);
    CHECK(host_equal(read_array(call.a, ORDER, ORDER), a));
}

TEST(the_host_gets_nan_infinity_and_empty_matrices) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 2 * KIND_COUNT; i++) {
            host_matrix a = sample_hermitian(at.dtype, ORDER);
            AT(a, 4, 4) = i % 2 == 0 ? NAN : INFINITY;
            check_forwarded(request_of(i / 2, 32 << i % 2, at.dtype, a), a);
        }
        host_matrix empty = host_zeros(ORDER, 0);
        check_forwarded(request_of(0, 32, at.dtype, empty), empty);
    }
}

TEST(the_hosts_gesvd_finds_the_vectors_of_a_steeply_graded_matrix) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix plain = sample_gaussian(at.dtype, ORDER, ORDER);
        for (int i = 0; i < 4; i++) {
            /* A row of zeros is no grading. */
            host_matrix scales = host_constant(ORDER, 1, 1);
            scales.data[5] = i < 2 ? 0x1p-30 : 0;
            host_matrix a =
                i % 2 == 0 ? host_scaled_rows(scales, plain) : host_scaled_columns(plain, scales);
            request gesvd = request_of(1, 32, at.dtype, a), gesdd = request_of(0, 32, at.dtype, a);
            prepare(&gesvd);
            prepare(&gesdd);
            CHECK_EQUAL(send_request(&gesvd), i < 2 ? 32 : 0);
            CHECK_EQUAL(send_request(&gesdd), 0);
        }
    }
}

TEST(the_host_gets_a_whole_after_any_allocation_fails) {
    strict_controls *strict = require_strict();
    host_matrix a = sample_hermitian(KETLA_C128, ORDER), spoilt = host_constant(ORDER, ORDER, NAN);
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        int failures = 0;
        for (int number = 1, reached = true; reached; number++) {
            /* A failure makes the context give up its scratch. */
            check_forwarded(request_of(kind, 32, KETLA_C128, spoilt), spoilt);
            request call = request_of(kind, 32, KETLA_C128, a);
            prepare(&call);
            strict->settings.failing_allocation = strict->counts.allocations + number;
            int64_t info = send_request(&call);
            reached = strict->counts.allocations >= strict->settings.failing_allocation;
            strict->settings.failing_allocation = 0;
            if (info != 0 && CHECK_EQUAL(info, 32)) {
                check_arrival(&call, a);
                failures++;
            }
        }
        CHECK(failures > 0);
    }
}

TEST(the_host_gets_a_whole_if_nothing_converges) {
    require_strict()->settings.faults =
        STRICT_FIRST_EIGH_DIVERGES | STRICT_SECOND_EIGH_DIVERGES | STRICT_FIRST_SVD_DIVERGES |
        STRICT_SECOND_SVD_DIVERGES | STRICT_FIRST_DIVIDE_DIVERGES | STRICT_SECOND_DIVIDE_DIVERGES |
        STRICT_REDUCTION_DECLINES | STRICT_EVERY_BLOCK_GIVES_UP;
    host_matrix a = sample_hermitian(KETLA_F64, ORDER);
    check_forwarded(request_of(0, 32, KETLA_F64, a), a);
}

static void *send_often(void *call) {
    intptr_t failures = 0;
    for (int i = 0; i < 20; i++) {
        failures += send_request(call) != 0;
    }
    return (void *)failures;
}

TEST(more_threads_than_contexts_all_get_their_own_answers) {
    enum { THREADS = 9 };
    pthread_t threads[THREADS];
    request calls[THREADS];
    host_matrix inputs[THREADS];
    for (int i = 0; i < THREADS; i++) {
        inputs[i] = sample_hermitian(KETLA_F64, ORDER);
        calls[i] = request_of(5, 32 << i % 2, KETLA_F64, inputs[i]);
        prepare(&calls[i]);
        CHECK_EQUAL(pthread_create(&threads[i], NULL, send_often, &calls[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        void *failures = NULL;
        pthread_join(threads[i], &failures);
        CHECK(failures == NULL);
        host_matrix v = read_array(calls[i].u, ORDER, ORDER),
                    w = read_array(calls[i].values, ORDER, 1);
        check_factors(KETLA_F64, inputs[i], v, host_scaled_rows(w, host_adjoint(v)));
    }
}

static _Atomic bool has_forked_enough;

static void *send_until_the_last_fork(void *call) {
    void *failures = NULL;
    while (failures == NULL && !has_forked_enough) {
        failures = send_often(call);
    }
    return failures;
}

/* The other thread's calls are small, so that many forks find it inside the loader. */
TEST(a_child_that_is_forked_amid_calls_uses_the_host) {
    request call = request_of(5, 32, KETLA_F64, sample_hermitian(KETLA_F64, 1)), own = call;
    prepare(&call);
    prepare(&own);
    CHECK_EQUAL(send_request(&call), 0);
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, send_until_the_last_fork, &call), 0);
    bool reached_host = true;
    int forks = suite_backend_is("cuda") ? 3 : 200; /* A process with CUDA is slow to fork. */
    for (int i = 0; i < forks && reached_host; i++) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit((int)send_request(&own));
        }
        int status = 0;
        reached_host =
            waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 32;
    }
    has_forked_enough = true;
    void *failures = NULL;
    pthread_join(thread, &failures);
    CHECK(reached_host && failures == NULL);
}

TEST(the_callers_floating_point_state_is_neither_used_nor_changed) {
    host_matrix a = sample_hermitian(KETLA_F64, ORDER);
    request plain = request_of(4, 32, KETLA_F64, a), upward = plain;
    prepare(&plain);
    prepare(&upward);
    CHECK_EQUAL(send_request(&plain), 0);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    int64_t info = send_request(&upward);
    int raised = fetestexcept(FE_ALL_EXCEPT), rounding = fegetround();
    fesetround(FE_TONEAREST);
    CHECK(info == 0 && raised == 0 && rounding == FE_UPWARD);
    CHECK(host_equal(read_array(plain.values, ORDER, 1), read_array(upward.values, ORDER, 1)));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_query_and_a_call_that_is_taken_over_both_give_the_hosts_best_length),
        cmocka_unit_test(too_little_workspace_is_the_hosts_to_judge),
        cmocka_unit_test(the_host_reports_an_illegal_argument_once),
        cmocka_unit_test(the_host_gets_nan_infinity_and_empty_matrices),
        cmocka_unit_test(the_hosts_gesvd_finds_the_vectors_of_a_steeply_graded_matrix),
        cmocka_unit_test(the_host_gets_a_whole_after_any_allocation_fails),
        cmocka_unit_test(the_host_gets_a_whole_if_nothing_converges),
        cmocka_unit_test(more_threads_than_contexts_all_get_their_own_answers),
        cmocka_unit_test(a_child_that_is_forked_amid_calls_uses_the_host),
        cmocka_unit_test(the_callers_floating_point_state_is_neither_used_nor_changed)};
    take_all_calls(argc, argv);
    return RUN_SUITE(argc, argv, tests);
}
