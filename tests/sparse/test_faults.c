/* Faults that users of other sparse libraries have met. Those that take long are in test_heavy.c
 * and test_large.c. */
#include "tests/sparse/checked.h"

/* Kokkos Kernels: cuSPARSE crashed, or gave a wrong count and columns out of range. */
TEST(banded_matrices_with_unsorted_and_repeated_columns_are_squared) {
    for (setting at = {0}; each_type(&at);) {
        sparse_form form = plain_form(at.dtype, KETLA_CSR);
        for (int64_t order = 100; order <= 10000; order *= 100) {
            host_sparse a = sample_banded(at.dtype, order, order == 100 ? 20 : 5);
            check_spgemm_ways(form, form, product_of(a, a), 0);
        }
    }
}

static void check_identity(int64_t order) {
    begin_case("order %d", (int)order);
    sparse_form form = plain_form(KETLA_F32, KETLA_CSC);
    host_sparse identity = sparse_identity(order);
    checked_convert(sparse_input(form, identity), new_output(KETLA_CSR), identity);
    end_case();
}

/* CUDA.jl: one toolkit release shifted the column indices at some sizes. */
TEST(identities_of_every_order_convert_from_csc_to_csr) {
    for (int64_t order = 1; order <= 300; order++) {
        check_identity(order);
    }
    for (int64_t power = 512; power <= 1 << 20; power *= 2) {
        for (int64_t order = power - 1; order <= power + 1; order++) {
            check_identity(order);
        }
    }
}

/* cupy#6864: the result's count overflowed. */
TEST(a_plan_counts_over_two_billion_entries_and_small_outputs_are_refused) {
    enum { ORDER = 46500 };
    const int64_t entries = INT64_C(2162250000);
    sparse_form form = plain_form(KETLA_F32, KETLA_CSR);
    const ketla_sparse *a = sparse_input(form, arrow_matrix(ORDER));
    ketla_report report = KETLA_REPORT_INIT;
    const ketla_spgemm_plan *plan = planned(a, a, NULL, &report);
    CHECK_EQUAL(report.entries, entries);
    CHECK_EQUAL(report.products, entries + 4 * (ORDER - 1));

    ketla_sparse *c = new_output(KETLA_CSR);
    c->offset_bits = 32;
    CHECK_ERROR(ketla_spgemm_plan_run(suite_context(), plan, a, a, c, NULL), KETLA_ERROR_OVERFLOW,
                "2162250000");
    form.offset_bits = 64;
    c = own_output(form, ORDER, ORDER, 10);
    CHECK_ERROR(ketla_spgemm_plan_run(suite_context(), plan, a, a, c, NULL), KETLA_ERROR_CAPACITY,
                "2162250000");
    CHECK_EQUAL(c->count, entries);

    ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
    REQUIRE_OK(ketla_context_describe(suite_context(), &info));
    form.dtype = KETLA_C128;
    if (info.memory_bytes < entries * ketla_dtype_size(form.dtype)) {
        a = sparse_input(form, arrow_matrix(ORDER));
        CHECK_ERROR(ketla_spgemm_plan_run(suite_context(), plan, a, a, new_output(KETLA_CSR), NULL),
                    KETLA_ERROR_MEMORY, "bytes");
    }
}

static void check_every_sparse_result(sparse_form form, host_sparse a) {
    const ketla_sparse *source = sparse_input(form, a);
    for (ketla_sparse_format format = KETLA_CSR; format <= KETLA_COO; format++) {
        checked_convert(source, new_output(format), a);
    }
    host_sparse identity = sparse_identity(a.rows);
    checked_add(1, form, a, 1, form, sparse_empty(a.rows, a.cols));
    checked_add(1, form, identity, 1, form, a);
    checked_kron(form, a, form, sparse_identity(2));
    checked_kron(form, sparse_identity(2), form, a);
    check_spgemm_ways(form, form, product_of(a, identity), 0);
    check_spgemm_ways(form, form, product_of(identity, a), 0);
    check_spgemm_ways(form, form, product_of(a, a), 0);
}

static void check_every_dense_result(sparse_form form, host_sparse a) {
    setting at = plain_setting(form.dtype);
    checked_spmm(form, a, at, at, 1, false);
    checked_spmm(form, a, at, at, 5, true);
    const ketla_matrix *dense = output(at, a.rows, a.cols);
    REQUIRE_OK(ketla_sparse_to_dense(suite_context(), sparse_input(form, a), dense));
    check_close("the dense form", fetch(dense), dense_of_sparse(a), 0);
}

/* kokkos-kernels#1220: the row pointers were left unwritten. */
TEST(empty_rows_at_the_end_get_valid_offsets) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse a = sparse_empty(70, 70);
        check_every_sparse_result(form, a);
        sparse_append(&a, 0, 3, 2);
        sparse_append(&a, 0, 0, 5);
        check_every_sparse_result(form, a);
        check_every_dense_result(form, a);
    }
}

/* CUDA.jl#2185: one operation summed repeats, and another did not. */
TEST(repeats_give_their_sum_and_a_stored_zero_everywhere) {
    host_sparse a = sparse_empty(2, 2);
    sparse_append(&a, 0, 0, 2);
    sparse_append(&a, 0, 1, 1);
    sparse_append(&a, 1, 1, 3);
    sparse_append(&a, 0, 0, 5);
    sparse_append(&a, 0, 1, -1);
    host_sparse summed = sparse_empty(2, 2);
    sparse_append(&summed, 0, 0, 7);
    sparse_append(&summed, 0, 1, 0);
    sparse_append(&summed, 1, 1, 3);
    for (sparse_form form = {0}; each_format(&form);) {
        checked_convert(sparse_input(form, a), new_output(form.format), summed);
        check_every_sparse_result(form, a);
        check_every_dense_result(form, a);
        checked_solve(form.dtype, factored(sparse_input(form, a), KETLA_ALGORITHM_AUTO, NULL),
                      summed, 1);
    }
}

/* CUDA 13.0: cuSPARSE needs 16-byte alignment, and converts and sorts with 32 bits only. */
TEST(arrays_offset_by_one_element_and_64_bit_indices_work) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse a =
            with_values(sample_banded(form.dtype, 50, 4), form.dtype, sample_small_integer);
        known_product square = product_of(a, a);
        for (int variant = 0; variant < 3; variant++) {
            form.shift = variant == 1 ? 2 : 1;
            form.offset_bits = form.index_bits = variant == 2 ? 64 : 32;
            form.vouched = variant == 0;
            check_every_sparse_result(form, a);
            check_every_dense_result(form, a);
            const ketla_sparse *source = sparse_input(form, a);
            for (int way = 0; way < SPGEMM_WAY_COUNT; way++) {
                checked_spgemm(source, source, own_output(form, 50, 50, square.c.count),
                               &spgemm_ways[way], square);
            }
        }
    }
}

/* cupy#9862: the result was zeros. */
TEST(over_a_million_dense_columns_are_multiplied) {
    host_sparse a = sparse_of_dense(host_from_rows(2, 2, (const double complex[]){2, -1, 0, 3}));
    for (ketla_sparse_format format = KETLA_CSR; format <= KETLA_COO; format++) {
        setting at = plain_setting(KETLA_F32);
        at.layout = format == KETLA_CSC ? ROW_MAJOR : COLUMN_MAJOR;
        checked_spmm(plain_form(at.dtype, format), a, at, at, 1100000, false);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(banded_matrices_with_unsorted_and_repeated_columns_are_squared),
        cmocka_unit_test(identities_of_every_order_convert_from_csc_to_csr),
        cmocka_unit_test(a_plan_counts_over_two_billion_entries_and_small_outputs_are_refused),
        cmocka_unit_test(empty_rows_at_the_end_get_valid_offsets),
        cmocka_unit_test(repeats_give_their_sum_and_a_stored_zero_everywhere),
        cmocka_unit_test(arrays_offset_by_one_element_and_64_bit_indices_work),
        cmocka_unit_test(over_a_million_dense_columns_are_multiplied),
    };
    return RUN_SUITE(argc, argv, tests);
}
