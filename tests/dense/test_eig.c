/* The general eigenproblem. */
#include "tests/dense/checked.h"

TEST(every_order_gives_pairs_whose_values_add_up_to_the_trace) {
    const int64_t orders[] = {0, 1, 2, 3, 20, 80};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(orders); i++) {
            host_matrix a = sample_gaussian(at.dtype, orders[i], orders[i]);
            host_matrix w = checked_eig(at, "Gaussian eig", a);
            double complex difference = 0;
            for (int64_t k = 0; k < a.rows; k++) {
                difference += AT(a, k, k) - w.data[k];
            }
            CHECK_BOUND("the error of the trace", cabs(difference),
                        residual_bound(at.dtype, a.rows) * host_norm_one(a));
        }
    }
}

TEST(every_layout_and_space_works) {
    for (setting at = {0}; each_setting(&at);) {
        checked_eig(at, "Gaussian eig", sample_gaussian(at.dtype, 7, 7));
    }
}

TEST(equal_moduli_go_by_real_and_then_imaginary_part) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix shift = host_zeros(6, 6);
        host_matrix roots = host_zeros(6, 1);
        const int sixths[] = {0, 1, -1, 2, -2, 3};
        for (int i = 0; i < 6; i++) {
            AT(shift, (i + 1) % 6, i) = 1;
            roots.data[i] = cexp(complex_of(0, M_PI * sixths[i] / 3));
        }
        double bound = residual_bound(at.dtype, 6);
        check_close("w", checked_eig(at, "a cyclic shift's eig", shift), roots, bound);
        const ketla_matrix *w = output(with_type(at, ketla_dtype_complex(at.dtype)), 6, 1);
        REQUIRE_OK(ketla_eig(suite_context(), input(at, shift), w, NULL, NULL, NULL));
        check_close("w alone", fetch(w), roots, bound);
    }
}

TEST(vectors_come_without_values) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix rotation = host_from_rows(2, 2, (double complex[]){0, -1, 1, 0});
        const ketla_matrix *v = output(with_type(at, ketla_dtype_complex(at.dtype)), 2, 2);
        ketla_eig_options options = {sizeof options, .algorithm = KETLA_ALGORITHM_VENDOR};
        REQUIRE_OK(ketla_eig(suite_context(), input(at, rotation), NULL, v, &options, NULL));
        double complex expected[] = {1, 1, complex_of(0, -1), complex_of(0, 1)};
        check_close("v", fetch(v), host_scaled(sqrt(0.5), host_from_rows(2, 2, expected)),
                    residual_bound(at.dtype, 2));
    }
}

TEST(defective_matrices_keep_the_residual_bound) {
    for (setting at = {0}; each_type(&at);) {
        for (int value = 0; value <= 2; value += 2) {
            host_matrix jordan = host_scaled(value, host_identity(8));
            for (int i = 0; i < 7; i++) {
                AT(jordan, i, i + 1) = 1;
            }
            host_matrix q = sample_with_singular_values(at.dtype, 8, 8, host_constant(8, 1, 1));
            checked_eig(at, "a Jordan block's eig", jordan);
            checked_eig(at, "a lower Jordan block's eig", host_adjoint(jordan));
            checked_eig(at, "a rotated Jordan block's eig",
                        host_product(q, host_product(jordan, host_adjoint(q))));
        }
        checked_eig(at, "zero's eig", host_zeros(5, 5));
        checked_eig(at, "the identity's eig", host_identity(5));
    }
}

/* Entries under the diagonal that are tiny beside those over it make balancing choose scales that
 * blow up the errors of the vectors. */
TEST(matrices_that_balancing_spoils_keep_the_residual_bound) {
    for (setting at = {0}; each_type(&at);) {
        for (int decades = 8; decades <= 32; decades += 8) {
            begin_case("a corner of 1e-%d", decades);
            double corner = pow(10, -decades);
            double complex entries[] = {1, 1, 0, 0, 0, 2, 1, 0, 0, 0, 3, 1, corner, 0, 0, 4};
            checked_eig(at, "eig", host_from_rows(4, 4, entries));
            entries[0] = entries[5] = 0;
            checked_eig(at, "eig", host_from_rows(4, 4, entries));
            host_matrix hessenberg =
                host_triangle(sample_gaussian(at.dtype, 16, 16), KETLA_UPPER, 0);
            for (int i = 0; i < 15; i++) {
                AT(hessenberg, i + 1, i) = pow(corner, 0.25);
            }
            checked_eig(at, "eig", hessenberg);
            end_case();
        }
    }
}

/* The values are the roots of the corner, which a change of epsilon would move to 0.16 or more. */
TEST(values_that_only_balancing_can_find_are_kept) {
    enum { ORDER = 20 };
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 4; i++) {
            /* A stride of 7 shuffles the rows and columns. */
            int stride = i % 2 == 0 ? 1 : 7;
            host_matrix a = host_zeros(ORDER, ORDER);
            for (int k = 0; k < ORDER; k++) {
                AT(a, k * stride % ORDER, (k + 1) * stride % ORDER) = k + 1 < ORDER ? 1 : 1e-20;
            }
            host_matrix w = checked_eig(at, "a shift's eig", i < 2 ? a : host_adjoint(a));
            for (int k = 0; k < ORDER; k++) {
                CHECK_BOUND("a modulus's relative error", fabs(cabs(w.data[k]) / 0.1 - 1),
                            is_single(at.dtype) ? 1e-6 : 1e-8);
            }
        }
    }
}

/* Each row of a long cycle is soon about as long as its column, while the whole is far from it. */
TEST(a_long_cycle_gives_the_roots_of_its_corner) {
    enum { ORDER = 60 };
    for (setting at = {0}; each_type(&at);) {
        for (int center = 0; center <= 3; center += 3) {
            host_matrix a = host_scaled(center, host_identity(ORDER));
            for (int k = 0; k < ORDER; k++) {
                AT(a, k, (k + 1) % ORDER) = k + 1 < ORDER ? 1 : 0x1p-120;
            }
            host_matrix w = checked_eig(at, "a shift's eig", a);
            for (int k = 0; k < ORDER; k++) {
                CHECK_BOUND("a root's error", fabs(cabs(w.data[k] - center) - 0.25),
                            residual_bound(at.dtype, ORDER));
            }
        }
    }
}

/* Hatano and Nelson's open chain is similar to the one that hops by 1 both ways. One more site,
 * which only feeds the chain, is set apart by the permutation. */
TEST(a_chain_with_unequal_hopping_has_its_real_values) {
    enum { SITES = 100 };
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = host_zeros(SITES + 1, SITES + 1), expected = host_zeros(SITES + 1, 1);
        double complex hop = ketla_dtype_is_complex(at.dtype) ? 2 * I : 2;
        AT(a, SITES, SITES) = expected.data[0] = 5;
        for (int k = 0; k < SITES; k++) {
            AT(a, k, k + 1) = hop;
            AT(a, k + 1, k) = k + 1 < SITES ? 1 / hop : 0;
            expected.data[k + 1] = (k % 2 == 0 ? 2 : -2) * cos(M_PI * ((k >> 1) + 1) / (SITES + 1));
        }
        check_close("w", checked_eig(at, "a chain's eig", a), expected,
                    residual_bound(at.dtype, SITES));
    }
}

TEST(entries_at_both_ends_of_the_range_are_balanced) {
    for (setting at = {0}; each_type(&at);) {
        double large = is_single(at.dtype) ? 0x1p120 : 0x1p900;
        host_matrix a = host_from_rows(2, 2, (double complex[]){0, large, 1 / large, 0});
        check_close("w", checked_eig(at, "eig", a), host_from_rows(2, 1, (double complex[]){1, -1}),
                    residual_bound(at.dtype, 2));
    }
}

TEST(entries_near_overflow_and_underflow_are_scaled) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix a = sample_gaussian(at.dtype, 12, 12);
        checked_eig(at, "huge eig", host_scaled(huge_scale(at.dtype), a));
        checked_eig(at, "tiny eig", host_scaled(tiny_scale(at.dtype), a));
    }
}

TEST(a_matrix_of_several_blocks_gives_all_pairs) {
    checked_eig(plain_setting(KETLA_F64), "f64 eig", sample_gaussian(KETLA_F64, 300, 300));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_gives_pairs_whose_values_add_up_to_the_trace),
        cmocka_unit_test(every_layout_and_space_works),
        cmocka_unit_test(equal_moduli_go_by_real_and_then_imaginary_part),
        cmocka_unit_test(vectors_come_without_values),
        cmocka_unit_test(defective_matrices_keep_the_residual_bound),
        cmocka_unit_test(matrices_that_balancing_spoils_keep_the_residual_bound),
        cmocka_unit_test(values_that_only_balancing_can_find_are_kept),
        cmocka_unit_test(a_long_cycle_gives_the_roots_of_its_corner),
        cmocka_unit_test(a_chain_with_unequal_hopping_has_its_real_values),
        cmocka_unit_test(entries_at_both_ends_of_the_range_are_balanced),
        cmocka_unit_test(entries_near_overflow_and_underflow_are_scaled),
        cmocka_unit_test(a_matrix_of_several_blocks_gives_all_pairs),
    };
    return RUN_SUITE(argc, argv, tests);
}
