/* Sums and Kronecker products. */
#include "tests/sparse/checked.h"

TEST(random_sums_match_the_reference_in_every_form) {
    for (sparse_form form = {0}; each_form(&form);) {
        host_sparse a = sample_sparse(form.dtype, 21, 17, sample_below(200));
        host_sparse b = sample_sparse(form.dtype, 21, 17, sample_below(200));
        double complex alpha = sample_value(form.dtype);
        checked_add(alpha, form, a, sample_value(form.dtype), sample_form(form.dtype), b);
        checked_add(1, sample_form(form.dtype), a, alpha, form, b);
    }
}

TEST(a_sum_has_the_union_of_the_patterns_where_a_factor_is_zero_or_entries_cancel) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse a = sample_sparse(form.dtype, 9, 11, 30);
        host_sparse b = sample_sparse(form.dtype, 9, 11, 30);
        checked_add(0, form, a, 2, form, b);
        checked_add(2, form, a, 0, form, b);
        checked_add(0, form, a, 0, form, b);
        checked_add(1, form, a, -1, form, a);
    }
}

TEST(sums_with_empty_terms_are_ordinary) {
    const int64_t sizes[][4] = {{0, 0, 0, 0}, {0, 4, 0, 0}, {4, 0, 0, 0}, {5, 4, 0, 0},
                                {5, 4, 7, 0}, {5, 4, 0, 7}, {1, 1, 2, 2}, {900, 3, 2, 1}};
    for (sparse_form form = {0}; each_format(&form);) {
        for (int i = 0; i < COUNT_OF(sizes); i++) {
            host_sparse a = sample_sparse(form.dtype, sizes[i][0], sizes[i][1], sizes[i][2]);
            host_sparse b = sample_sparse(form.dtype, sizes[i][0], sizes[i][1], sizes[i][3]);
            checked_add(2, form, a, -3, sample_form(form.dtype), b);
        }
    }
}

TEST(large_sums_with_long_rows_match_the_reference) {
    for (setting at = {0}; each_type(&at);) {
        host_sparse a = sample_sparse(at.dtype, 4000, 9000, 15000);
        host_sparse b = sample_sparse(at.dtype, 4000, 9000, 10000);
        for (int k = 0; k < 12000; k++) {
            sparse_append(k % 2 == 0 ? &a : &b, k % 3 == 0 ? 3999 : 7 + k % 2 * (k % 5),
                          sample_below(9000), sample_value(at.dtype));
        }
        checked_add(0.5, plain_form(at.dtype, KETLA_CSR), a, -2, sample_form(at.dtype), b);
    }
}

TEST(a_matrix_plus_its_adjoint_view_is_its_hermitian_part) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse values = sample_sparse(form.dtype, 30, 30, 150);
        const ketla_sparse *a = sparse_input(form, values);
        ketla_sparse adjoint = ketla_sparse_adjoint(*a);
        ketla_sparse *c = new_output(form.format);
        ketla_scalar half = ketla_real(0.5);
        REQUIRE_OK(ketla_sparse_add(suite_context(), half, a, half, &adjoint, c));
        check_sparse(c, sparse_sum(0.5, values, 0.5, sparse_adjoint(values)));
    }
}

TEST(random_kronecker_products_match_the_reference_in_every_form) {
    for (sparse_form form = {0}; each_form(&form);) {
        host_sparse a = sample_sparse(form.dtype, 1 + sample_below(8), 1 + sample_below(8), 14);
        host_sparse b = sample_sparse(form.dtype, 1 + sample_below(8), 1 + sample_below(8), 11);
        checked_kron(form, a, sample_form(form.dtype), b);
        checked_kron(sample_form(form.dtype), a, form, b);
    }
}

TEST(kronecker_factors_may_have_any_shape) {
    const int64_t sizes[][3] = {{0, 0, 0}, {0, 3, 0},     {3, 0, 0},     {3, 4, 0},
                                {1, 1, 1}, {1, 200, 150}, {200, 1, 150}, {40, 30, 9}};
    for (int i = 0; i < COUNT_OF(sizes) * COUNT_OF(sizes); i++) {
        ketla_dtype dtype = KETLA_F32 + (ketla_dtype)sample_below(4);
        const int64_t *left = sizes[i / COUNT_OF(sizes)];
        const int64_t *right = sizes[i % COUNT_OF(sizes)];
        begin_case("pair %d", i);
        host_sparse a = sample_sparse(dtype, left[0], left[1], left[2]);
        host_sparse b = sample_sparse(dtype, right[0], right[1], right[2]);
        sparse_form form = sample_form(dtype);
        checked_kron(form, a, sample_form(dtype), b);
        end_case();
    }
}

TEST(kronecker_columns_may_pass_32_bits_where_the_factors_do_not) {
    for (setting at = {0}; each_type(&at);) {
        host_sparse a = sample_sparse(at.dtype, 3, 1 << 20, 10);
        host_sparse b = sample_sparse(at.dtype, 4, 1 << 21, 10);
        sparse_form form = plain_form(at.dtype, KETLA_CSR);
        ketla_sparse *c = new_output(KETLA_CSR);
        REQUIRE_OK(
            ketla_sparse_kron(suite_context(), sparse_input(form, a), sparse_input(form, b), c));
        check_sparse(c, sparse_kron(a, b));
        CHECK_EQUAL(c->index_bits, 64);
        CHECK_EQUAL(c->offset_bits, 32);
    }
}

static const ketla_sparse *kron(const ketla_sparse *a, const ketla_sparse *b) {
    ketla_sparse *c = new_output(KETLA_CSR);
    REQUIRE_OK(ketla_sparse_kron(suite_context(), a, b, c));
    return c;
}

static const ketla_sparse *plus(const ketla_sparse *a, const ketla_sparse *b) {
    ketla_sparse *c = new_output(KETLA_CSR);
    REQUIRE_OK(ketla_sparse_add(suite_context(), ketla_real(1), a, ketla_real(1), b, c));
    return c;
}

/* On basis states, S_i S_(i+1) gives 1/4 for equal spins, and else -1/4 and half the swap. */
static host_sparse heisenberg_chain(int sites) {
    host_sparse h = sparse_empty(1 << sites, 1 << sites);
    for (int64_t spins = 0; spins < h.rows; spins++) {
        for (int i = 0; i + 1 < sites; i++) {
            bool equal = (spins >> i & 1) == (spins >> (i + 1) & 1);
            sparse_append(&h, spins, spins, equal ? 0.25 : -0.25);
            sparse_append(&h, spins, spins ^ 3 << i, equal ? 0 : 0.5);
        }
    }
    return sparse_exact(sparse_canonical(h));
}

TEST(a_heisenberg_chain_is_built_from_spin_matrices) {
    enum { SITES = 10 };
    const double complex spins[3][4] = {
        {0, 0.5, 0.5, 0}, {0, -0.5 * I, 0.5 * I, 0}, {0.5, 0, 0, -0.5}};
    for (ketla_dtype dtype = KETLA_C64; dtype <= KETLA_C128; dtype++) {
        const ketla_sparse *bond = sparse_input(sample_form(dtype), sparse_empty(4, 4));
        for (int axis = 0; axis < COUNT_OF(spins); axis++) {
            host_sparse spin = sparse_of_dense(host_from_rows(2, 2, spins[axis]));
            const ketla_sparse *s = sparse_input(sample_form(dtype), spin);
            bond = plus(bond, kron(s, s));
        }
        const ketla_sparse *h = bond;
        for (int sites = 3; sites <= SITES; sites++) {
            const ketla_sparse *last = sparse_input(sample_form(dtype), sparse_identity(2));
            const ketla_sparse *rest =
                sparse_input(sample_form(dtype), sparse_identity(1 << (sites - 2)));
            h = plus(kron(h, last), kron(rest, bond));
        }
        check_sparse(h, heisenberg_chain(SITES));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_sums_match_the_reference_in_every_form),
        cmocka_unit_test(
            a_sum_has_the_union_of_the_patterns_where_a_factor_is_zero_or_entries_cancel),
        cmocka_unit_test(sums_with_empty_terms_are_ordinary),
        cmocka_unit_test(large_sums_with_long_rows_match_the_reference),
        cmocka_unit_test(a_matrix_plus_its_adjoint_view_is_its_hermitian_part),
        cmocka_unit_test(random_kronecker_products_match_the_reference_in_every_form),
        cmocka_unit_test(kronecker_factors_may_have_any_shape),
        cmocka_unit_test(kronecker_columns_may_pass_32_bits_where_the_factors_do_not),
        cmocka_unit_test(a_heisenberg_chain_is_built_from_spin_matrices),
    };
    return RUN_SUITE(argc, argv, tests);
}
