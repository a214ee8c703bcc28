/* The kernels for small matrices, in a batch and alone, at sizes that suit compute-sanitizer's
 * racecheck. */
#include "tests/ragged/checked.h"

TEST(each_kernel_keeps_the_bounds_in_a_batch) {
    const shape sizes[] = {{1, 1}, {5, 3}, {9, 14}, {19, 17}};
    for (setting at = {0}; each_type(&at);) {
        for (batch_kind kind = QR; kind < KIND_COUNT; kind++) {
            begin_case("%s", kind_name(kind));
            host_matrix *blocks = sample_block_list(kind, at.dtype, COUNT_OF(sizes), sizes);
            blocks[1] = host_constant(blocks[1].rows, blocks[1].cols, 2);
            batch all = make_inputs(kind, at, COUNT_OF(sizes), blocks, KETLA_LOWER);
            make_outputs(&all, NULL);
            run_checked(&all);
            end_case();
        }
    }
}

static void check_choice(factors result) {
    CHECK_EQUAL(result.report.algorithm == KETLA_ALGORITHM_RAGGED, suite_backend_is("cuda"));
}

TEST(auto_gives_them_a_single_small_matrix) {
    const ketla_truncation three = {sizeof three, .max_rank = 3};
    const request direct = {.direct = true};
    for (setting type = {0}; each_type(&type);) {
        setting at = mixed_setting(type.dtype);
        host_matrix a = sample_gaussian(at.dtype, type.step % 2 == 0 ? 6 : 11, 8);
        check_choice(checked_qr(at, a, direct));
        check_choice(checked_svd(at, a, direct));
        check_choice(checked_eigh(at, sample_hermitian(at.dtype, 7), direct));
        CHECK_EQUAL(checked_truncated_svd(at, a, three, direct).report.rank, 3);
    }
}

TEST(forced_on_what_they_cannot_do_they_fall_back) {
    setting at = plain_setting(KETLA_F64);
    const request full = {KETLA_ALGORITHM_RAGGED, .full = true};
    CHECK(checked_qr(at, sample_gaussian(at.dtype, 7, 3), full).report.fell_back);
    CHECK(checked_svd(at, sample_gaussian(at.dtype, 7, 3), full).report.fell_back);
    CHECK(checked_qr(at, sample_gaussian(at.dtype, 5000, 2),
                     (request){.algorithm = KETLA_ALGORITHM_RAGGED})
              .report.fell_back);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kernel_keeps_the_bounds_in_a_batch),
        cmocka_unit_test(auto_gives_them_a_single_small_matrix),
        cmocka_unit_test(forced_on_what_they_cannot_do_they_fall_back),
    };
    return RUN_SUITE(argc, argv, tests);
}
