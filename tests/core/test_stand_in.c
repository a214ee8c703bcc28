/* The strict backend does what the other suites rely on it for. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/support/support.h"

/* The kernel refuses to read memory on which the process itself would fault. */
static bool is_readable(const void *address) {
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    bool readable = write(ends[1], address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return readable;
}

TEST(device_memory_cannot_be_touched_and_starts_as_nan) {
    for (setting at = {0}; each_type(&at);) {
        ketla_matrix a;
        double norm = 0;
        REQUIRE_OK(ketla_matrix_alloc(suite_context(), at.dtype, 3, 3, &a));
        CHECK(is_readable(&a) && !is_readable(a.data));
        ketla_matrix last = ketla_block(a, 2, 2, 1, 1);
        REQUIRE_OK(ketla_norm(suite_context(), KETLA_NORM_MAX, &last, &norm));
        CHECK(isnan(norm));
        REQUIRE_OK(ketla_matrix_free(suite_context(), &a));
    }
}

TEST(host_memory_described_as_the_devices_is_refused) {
    double data[4] = {0};
    ketla_matrix a = ketla_on_device(ketla_col_major(KETLA_F64, data, 2, 2), 0);
    CHECK_ERROR(ketla_fill(suite_context(), ketla_real(1), &a), KETLA_ERROR_ARGUMENT,
                "a is described as device memory");
}

TEST(host_operands_cross_once_each) {
    strict_counts *counts = &control_strict()->counts;
    setting at = {.dtype = KETLA_F64, .layout = ROW_MAJOR, .space = KETLA_HOST};
    const ketla_matrix *a = input(at, host_identity(4));
    const ketla_matrix *b = input(at, host_identity(4));
    const ketla_matrix *c = output(at, 4, 4);
    int64_t before = counts->transfers;
    REQUIRE_OK(ketla_gemm(suite_context(), ketla_real(1), a, b, ketla_real(0), c));
    CHECK_EQUAL(counts->transfers - before, 3);
}

TEST(a_destroyed_context_has_waited_and_holds_nothing) {
    strict_counts *counts = &control_strict()->counts;
    int64_t allocations = counts->live_allocations;
    int64_t lanes = counts->live_lanes;
    begin_case("on another context");
    use_context(NULL, NULL);
    setting at = {.dtype = KETLA_F64, .space = KETLA_HOST};
    REQUIRE_OK(
        ketla_qr(suite_context(), input(at, host_identity(4)), output(at, 4, 4), NULL, NULL, NULL));
    CHECK(counts->live_allocations > allocations && counts->live_lanes > lanes);
    int64_t waits = counts->waits;
    end_case();
    CHECK(counts->waits > waits);
    CHECK_EQUAL(counts->live_allocations, allocations);
    CHECK_EQUAL(counts->live_lanes, lanes);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_memory_cannot_be_touched_and_starts_as_nan),
        cmocka_unit_test(host_memory_described_as_the_devices_is_refused),
        cmocka_unit_test(host_operands_cross_once_each),
        cmocka_unit_test(a_destroyed_context_has_waited_and_holds_nothing),
    };
    return RUN_SUITE(argc, argv, tests);
}
