/* A sparse result past 32-bit counts. It is made and checked in the backend's memory. */
#include "tests/sparse/checked.h"

enum { ORDER = 46500 };

/* The arrow's square is all ones, but for a first row, column and diagonal of 2 and ORDER in the
 * corner. */
static host_sparse row_of_square(int64_t row) {
    host_matrix entries = host_constant(1, ORDER, row == 0 ? 2 : 1);
    entries.data[row] = 2;
    entries.data[0] = row == 0 ? ORDER : 2;
    return sparse_of_dense(entries);
}

static void check_row(const ketla_sparse *c, int64_t row) {
    begin_case("row %d", (int)row);
    ketla_sparse slice = *c;
    slice.values = (float *)c->values + row * ORDER;
    slice.col_indices = (int32_t *)c->col_indices + row * ORDER;
    slice.rows = 1;
    slice.count = ORDER;
    slice = fetch_sparse(&slice);
    int64_t offsets[] = {0, ORDER};
    slice.offsets = offsets;
    slice.offset_bits = 64;
    check_arrays(slice, row_of_square(row), 1);
    end_case();
}

static void check_square(const ketla_sparse *c, host_sparse a) {
    if (!CHECK_EQUAL(c->count, (int64_t)ORDER * ORDER) || !CHECK_EQUAL(c->offset_bits, 64) ||
        !CHECK_EQUAL(c->index_bits, 32)) {
        return;
    }
    const int64_t rows[] = {0, 1, ORDER / 2, INT32_MAX / ORDER, ORDER - 1};
    for (int i = 0; i < COUNT_OF(rows); i++) {
        check_row(c, rows[i]);
    }
    ketla_sparse inspected = *c;
    REQUIRE_OK(ketla_sparse_check(suite_context(), &inspected));
    CHECK((inspected.flags & KETLA_FLAG_CANONICAL) != 0);

    setting at = plain_setting(KETLA_F32);
    host_matrix x = sample_integer_matrix(at.dtype, ORDER, 1);
    const ketla_matrix *y = output(at, ORDER, 1);
    REQUIRE_OK(ketla_spmv(suite_context(), ketla_real(1), c, input(at, x), ketla_real(0), y, NULL));
    check_close("c x", fetch(y), sparse_times_dense(a, sparse_times_dense(a, x)), 0);
}

/* cupy#6864 */
TEST(a_square_of_over_two_billion_entries_is_right_or_refused_for_memory) {
    host_sparse values = arrow_matrix(ORDER);
    const ketla_sparse *a = sparse_input(plain_form(KETLA_F32, KETLA_CSR), values);
    for (int way = 0; way < FIRST_OWN_WAY; way++) {
        begin_case("%s", ketla_algorithm_name(spgemm_ways[way].algorithm));
        ketla_sparse *c = new_output(KETLA_CSR);
        ketla_status status = ketla_spgemm(suite_context(), a, a, c, &spgemm_ways[way], NULL);
        if (status == KETLA_ERROR_MEMORY) {
            CHECK_ERROR(status, KETLA_ERROR_MEMORY, "bytes");
            CHECK(c->values == NULL && (c->flags & KETLA_FLAG_NEW) != 0);
            skip_because("the refusal is clear: %s", ketla_error_message(suite_context()));
        }
        REQUIRE_OK(status);
        check_square(c, values);
        end_case();
        REQUIRE_OK(ketla_context_trim(suite_context()));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_square_of_over_two_billion_entries_is_right_or_refused_for_memory),
    };
    return RUN_SUITE(argc, argv, tests);
}
