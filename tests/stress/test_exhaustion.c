/* A device that really has no memory left. */
#include <cuda_runtime_api.h>

#include "tests/dense/calls.h"
#include "tests/dense/checked.h"
#include "tests/sparse/calls.h"
#include "tests/stress/mixed.h"

enum { MOST_PIECES = 512 };

typedef struct ballast {
    ketla_matrix pieces[MOST_PIECES];
    int count;
} ballast;

static void drop(void *subject) {
    ballast *held = subject;
    while (held->count > 0) {
        CHECK_EQUAL(ketla_matrix_free(suite_shared_context(), &held->pieces[--held->count]),
                    KETLA_OK);
    }
    CHECK_EQUAL(ketla_context_trim(suite_shared_context()), KETLA_OK);
}

/* Takes all but less than so many bytes, until the case ends. */
static void fill_device(int64_t smallest_piece) {
    ballast *held = case_allocate(1, sizeof *held);
    at_end_of_case(drop, held);
    ketla_context *context = suite_shared_context();
    REQUIRE_OK(ketla_context_trim(context));
    for (int64_t bytes = INT64_C(1) << 36; bytes >= smallest_piece && held->count < MOST_PIECES;) {
        ketla_status status =
            ketla_matrix_alloc(context, KETLA_F32, bytes / 4, 1, &held->pieces[held->count]);
        CHECK(status == KETLA_OK || status == KETLA_ERROR_MEMORY);
        held->count += status == KETLA_OK;
        bytes /= status == KETLA_OK ? 1 : 2;
    }
}

static bool was_refused(ketla_status status) {
    CHECK_THAT(status == KETLA_OK || status == KETLA_ERROR_MEMORY, "got %s: %s",
               ketla_status_name(status), ketla_error_message(suite_context()));
    return status != KETLA_OK;
}

/* Gives how many were refused. */
static int try_every_call(const mixed_operands *operands) {
    begin_case("every call");
    int refusals = 0;
    for (call c = {0}; each_call(&c, (setting){.dtype = KETLA_C128, .space = KETLA_HOST}, 1e-9);) {
        refusals += was_refused(run_call(&c));
    }
    sparse_form form = plain_form(KETLA_F64, KETLA_COO);
    form.space = KETLA_HOST;
    for (sparse_call c = {0}; each_sparse_call(&c, form);) {
        if (was_refused(run_sparse_call(&c))) {
            refusals++;
        } else {
            check_sparse_call(&c);
        }
    }
    for (int i = 0; i < mixed_call_count; i++) {
        refusals += was_refused(mixed_calls[i].run(suite_context(), operands));
    }
    end_case();
    return refusals;
}

/* The first test finds few kernels loaded. With room for scratch, it is their loading that fails:
 * at once, or with a little more room, after some have been loaded. */
TEST(kernels_that_found_no_room_are_loaded_later) {
    static const int64_t free_mib[] = {4, 32, 66, 72, 100, 160, 280, 600, 1200};
    const mixed_operands *operands = make_mixed_operands(KETLA_F32);
    for (size_t i = 0; i < sizeof free_mib / sizeof *free_mib; i++) {
        begin_case("with %d MiB", (int)free_mib[i]);
        use_context(NULL, NULL);
        void *room = NULL;
        CHECK_EQUAL(cudaMalloc(&room, (size_t)free_mib[i] << 20), cudaSuccess);
        fill_device(1 << 16);
        CHECK_EQUAL(cudaFree(room), cudaSuccess);
        print_message("%d calls were refused\n", try_every_call(operands));
        ketla_context *another = NULL;
        ketla_status status = ketla_context_create(suite_backend(), NULL, &another);
        CHECK_THAT(status == KETLA_OK || status == KETLA_ERROR_MEMORY, "%s",
                   ketla_error_message(NULL));
        ketla_context_destroy(another);
        end_case();
    }
    CHECK_EQUAL(try_every_call(operands), 0);
}

TEST(every_call_is_refused_on_a_full_device_and_works_afterwards) {
    const mixed_operands *operands = make_mixed_operands(KETLA_F32);
    begin_case("with nothing");
    fill_device(256);
    CHECK(try_every_call(operands) > 0);
    end_case();
    CHECK_EQUAL(try_every_call(operands), 0);
    host_matrix a = sample_with_singular_values(KETLA_F64, 300, 200, graded_values(200, 1e-12));
    checked_svd(plain_setting(KETLA_F64), a, (request){.direct = true});
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_that_found_no_room_are_loaded_later),
        cmocka_unit_test(every_call_is_refused_on_a_full_device_and_works_afterwards),
    };
    return RUN_SUITE(argc, argv, tests);
}
