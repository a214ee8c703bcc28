/* The size of OpenBLAS's team, in builds of it that this machine need not have. The argument
 * "pthreads" chooses that build, and any other the one on OpenMP. */
#include "tests/support/suite.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/cpu/vendor/turns.h"
#include "tests/system/mock_openblas.h"

enum { HOST_THREADS = 5 };

static int team_size_for(int threads) {
    cpu_turn turn = cpu_turn_begin(threads);
    int size = mock_team_size();
    cpu_turn_end(turn);
    return size;
}

TEST(the_openmp_build_exceeds_the_count_that_it_saw_on_loading) {
    assert_int_equal(team_size_for(3), 3);
    assert_int_equal(team_size_for(2), 2);
    assert_int_equal(team_size_for(1), 1);
}

TEST(the_pthreads_build_follows_each_turn_and_gets_its_count_back) {
    for (int threads = 1; threads <= 3; threads++) {
        assert_int_equal(team_size_for(threads), threads);
        assert_int_equal(openblas_get_num_threads(), HOST_THREADS);
    }
}

/* Returns null unless a turn ran on another count than its own. */
static void *take_turns(void *unused) {
    (void)unused;
    for (int i = 0; i < 20000; i++) {
        int threads = i % 7 == 0 ? 3 : 1, size = team_size_for(threads);
        if (size != threads) {
            return &mock_threading;
        }
    }
    return NULL;
}

TEST(overlapping_turns_each_have_their_count_and_give_the_hosts_back) {
    pthread_t callers[4];
    for (int i = 0; i < 4; i++) {
        assert_int_equal(pthread_create(&callers[i], NULL, take_turns, NULL), 0);
    }
    for (int i = 0; i < 4; i++) {
        void *fault = NULL;
        pthread_join(callers[i], &fault);
        assert_null(fault);
    }
    assert_int_equal(openblas_get_num_threads(), HOST_THREADS);
}

static atomic_int has_begun, has_ended;

static void *take_long_turn(void *unused) {
    cpu_turn turn = cpu_turn_begin(3);
    has_begun = true;
    usleep(100000);
    has_ended = true;
    cpu_turn_end(turn);
    return unused;
}

TEST(a_fork_waits_until_the_librarys_threads_are_idle) {
    pthread_t caller;
    assert_int_equal(pthread_create(&caller, NULL, take_long_turn, NULL), 0);
    while (!has_begun) {
        usleep(100);
    }
    pid_t child = fork();
    if (child == 0) {
        _exit(has_ended && team_size_for(1) == 1 ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    pthread_join(caller, NULL);
    assert_int_equal(status, 0);
    assert_int_equal(team_size_for(2), 2);
}

int main(int argc, char **argv) {
    const struct CMUnitTest on_openmp[] = {
        cmocka_unit_test(the_openmp_build_exceeds_the_count_that_it_saw_on_loading)};
    const struct CMUnitTest on_pthreads[] = {
        cmocka_unit_test(the_pthreads_build_follows_each_turn_and_gets_its_count_back),
        cmocka_unit_test(overlapping_turns_each_have_their_count_and_give_the_hosts_back),
        cmocka_unit_test(a_fork_waits_until_the_librarys_threads_are_idle),
    };
    mock_threading = argc > 1 && strcmp(argv[1], "pthreads") == 0 ? MOCK_PTHREADS : MOCK_OPENMP;
    openblas_set_num_threads(HOST_THREADS);
    if (cpu_turns_prepare(3) != NULL) {
        return 1;
    }
    return mock_threading == MOCK_PTHREADS ? cmocka_run_group_tests(on_pthreads, NULL, NULL)
                                           : cmocka_run_group_tests(on_openmp, NULL, NULL);
}
