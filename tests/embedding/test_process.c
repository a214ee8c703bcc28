/* What loading the library does to a process, and what a forked child can still do. */
#include <dirent.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/embedding/host_view.h"

/* The order is large enough for OpenBLAS to start its threads. */
enum { ORDER = 320, WATCHDOG_SECONDS = 60, EXIT_WRONG = 3, EXIT_SILENT = 4 };

static int threads_at_start, libraries_at_start;

static int count_threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    if (tasks == NULL) {
        return -1;
    }
    for (struct dirent *entry = readdir(tasks); entry != NULL; entry = readdir(tasks)) {
        count += entry->d_name[0] != '.';
    }
    closedir(tasks);
    return count;
}

static int count_if_heavy(struct dl_phdr_info *library, size_t size, void *count) {
    static const char *const names[] = {"/ketla-backend-", "/libgomp", "/libopenblas", "/libcuda"};
    (void)size;
    for (int i = 0; i < COUNT_OF(names); i++) {
        *(int *)count += strstr(library->dlpi_name, names[i]) != NULL;
    }
    return 0;
}

static int count_heavy_libraries(void) {
    int count = 0;
    dl_iterate_phdr(count_if_heavy, &count);
    return count;
}

TEST(nothing_starts_before_the_first_context) {
    CHECK_EQUAL(threads_at_start, 1);
    CHECK_EQUAL(libraries_at_start, 0);
    CHECK(count_heavy_libraries() > 0);
}

typedef struct square_job {
    host_matrix a, square, expected;
} square_job;

static ketla_status compute_square(ketla_context *context, const square_job *job) {
    ketla_matrix a = host_view(KETLA_F64, job->a), square = host_view(KETLA_F64, job->square);
    memset(job->square.data, 0, sizeof *job->square.data * ORDER * ORDER);
    return ketla_gemm(context, ketla_real(1), &a, &a, ketla_real(0), &square);
}

static bool is_right(const square_job *job) {
    double norm = host_norm_one(job->a);
    return host_norm_one(host_difference(job->square, job->expected)) <=
           residual_bound(KETLA_F64, ORDER) * norm * norm;
}

/* The exit status: success for the right answer, and for an error that comes with a message. */
static int run_child(const square_job *job, const ketla_context_options *options, bool inherit) {
    /* cmocka's handlers would carry a crashed child on into the remaining tests. */
    static const int caught[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS, SIGALRM};
    for (int i = 0; i < COUNT_OF(caught); i++) {
        (void)signal(caught[i], SIG_DFL);
    }
    alarm(WATCHDOG_SECONDS);
    ketla_context *context = inherit ? suite_context() : NULL;
    ketla_status status =
        inherit ? KETLA_OK : ketla_context_create(suite_backend(), options, &context);
    if (status == KETLA_OK) {
        status = compute_square(context, job);
    }
    if (status != KETLA_OK) {
        return ketla_error_message(context)[0] != '\0' ? EXIT_SUCCESS : EXIT_SILENT;
    }
    return is_right(job) ? EXIT_SUCCESS : EXIT_WRONG;
}

static void check_fork_between_products(bool inherit) {
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.threads = 2;
    ketla_context *context = use_context(NULL, &options);
    square_job job = {.a = sample_gaussian(KETLA_F64, ORDER, ORDER)};
    job.square = host_zeros(ORDER, ORDER);
    job.expected = host_product(job.a, job.a);
    REQUIRE_OK(compute_square(context, &job));
    CHECK(is_right(&job));

    pid_t child = fork();
    if (child == 0) {
        _exit(run_child(&job, &options, inherit));
    }
    assert_true(child > 0);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    CHECK_THAT(!WIFSIGNALED(status), "the child %s",
               WTERMSIG(status) == SIGALRM ? "hung" : "crashed");
    CHECK_EQUAL(WEXITSTATUS(status), EXIT_SUCCESS);

    REQUIRE_OK(compute_square(context, &job));
    CHECK(is_right(&job));
}

TEST(a_forked_child_finishes_or_fails_on_an_inherited_context) {
    check_fork_between_products(true);
}

TEST(a_forked_child_finishes_or_fails_on_a_new_context) {
    check_fork_between_products(false);
}

int main(int argc, char **argv) {
    /* Listing the backends must not load them either. */
    (void)ketla_backend_name(0);
    threads_at_start = count_threads();
    libraries_at_start = count_heavy_libraries();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_starts_before_the_first_context),
        cmocka_unit_test(a_forked_child_finishes_or_fails_on_an_inherited_context),
        cmocka_unit_test(a_forked_child_finishes_or_fails_on_a_new_context),
    };
    return RUN_SUITE(argc, argv, tests);
}
