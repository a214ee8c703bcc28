/* Factorisations and functions of block-sparse tensors, by the equations that define them. Half of
 * the trials are fermionic, and the reference contracts entry by entry. */
#include <stdio.h>

#include "tests/tensor/block_networks.h"

static const char *text_of(const char *format, const char *x, const char *y, const char *z) {
    char *text = case_allocate(64, 1);
    (void)snprintf(text, 64, format, x, y, z);
    return text;
}

static const char *part_of(const char *term, int64_t first, int64_t count) {
    return memcpy(case_allocate(count + 1, 1), term + first, (size_t)count);
}

static host_blocks product_of(const char *x_term, host_blocks x, const char *y_term, host_blocks y,
                              const char *result) {
    return host_contraction(text_of("%s,%s->%s", x_term, y_term, result),
                            (const host_blocks[]){x, y});
}

/* Returns the matrix of a tensor whose legs have been swapped into this order. */
static host_matrix matrix_of(host_blocks a, const char *term, const char *rows, const char *cols) {
    const char *order = text_of("%s%s%s", rows, cols, "");
    return unfolded(host_contraction(text_of("%s->%s%s", term, order, ""), &a).dense, order, rows,
                    cols);
}

static double bound_for(ketla_dtype dtype, host_blocks a) {
    return residual_bound(dtype, 8) * host_norm_frobenius(a.dense.values);
}

static void check_same(ketla_dtype dtype, host_blocks actual, host_blocks expected) {
    check_close("the entries", actual.dense.values, expected.dense.values,
                bound_for(dtype, expected));
}

/* The labels of a tensor, parted between two factors that have the bond x. */
typedef struct parting {
    const char *term, *sides[2], *factors[2];
} parting;

static parting sample_parting(int modes) {
    const char *mixed = shuffled(some_letters(modes));
    int64_t rows = sample_below(modes + 1);
    parting how = {some_letters(modes),
                   .sides = {part_of(mixed, 0, rows), part_of(mixed, rows, modes - rows)}};
    for (int k = 0; k < 2; k++) {
        how.factors[k] = shuffled(text_of("%s%s%s", how.sides[k], "x", ""));
    }
    return how;
}

static ketla_block_tensor *new_for(const char *term) {
    return new_blocks((int64_t)strlen(term));
}

static int64_t bond_in(const char *term) {
    return strchr(term, 'x') - term;
}

static ketla_ragged_options sample_bond(const ketla_symmetry *symmetry, ketla_bond_options *bond) {
    charge *total = case_allocate(1, sizeof *total);
    *total =
        charge_sum(symmetry, *total, 1, (const int64_t[]){sample_below(5) - 2, sample_below(2)});
    *bond = (ketla_bond_options){sizeof *bond, (int32_t)sample_below(3) - 1,
                                 .left_total = total->parts};
    return (ketla_ragged_options){sizeof(ketla_ragged_options), .bond = bond};
}

static void check_left_factor(const ketla_bond_options *bond, host_blocks left, const char *term) {
    const ketla_leg *leg = &left.legs[bond_in(term)];
    int64_t parts = left.symmetry->count;
    CHECK_EQUAL(leg->direction, bond->direction != 0 ? bond->direction : KETLA_LEG_OUT);
    CHECK(memcmp(left.total.parts, bond->left_total, sizeof left.total) == 0);
    for (int64_t k = 1; k < leg->sectors; k++) {
        const int64_t *own = leg->charges + k * parts;
        CHECK(own[-parts] < own[0] || (parts == 2 && own[-2] == own[0] && own[-1] < own[1]));
    }
}

static void check_isometry(ketla_dtype dtype, host_blocks a, const char *term, const char *rows) {
    host_matrix q = matrix_of(a, term, rows, "x");
    check_orthonormal("the factor", dtype, larger(q.rows, 1), q);
}

static void check_split(setting at, const leg_set *set, int trial) {
    const parting how = sample_parting(trial / 4 % 5);
    int kind = trial % 4; /* QR, LQ, the SVD, and the SVD with its values absorbed */
    host_blocks a = sample_blocks(at.dtype, set, how.term);
    ketla_bond_options bond;
    const ketla_ragged_options options = sample_bond(a.symmetry, &bond);
    const ketla_truncation rule = {sizeof rule,
                                   .absorb = kind == 3 ? 1 + (int32_t)sample_below(3) : 0};
    ketla_block_tensor *made[] = {new_for(how.factors[0]), new_for(how.factors[1])};
    const int32_t *labels[] = {labels_of(how.factors[0]), labels_of(how.factors[1])};
    ketla_tensor *s = new_tensor(1);
    bond.diagonal = kind == 2 ? new_blocks(2) : NULL;
    REQUIRE_OK(kind < 2 ? (kind == 0 ? ketla_block_tensor_qr : ketla_block_tensor_lq)(
                              suite_context(), block_input(at, a), labels_of(how.term), made[0],
                              labels[0], made[1], labels[1], &options, NULL)
                        : ketla_block_tensor_svd(suite_context(), block_input(at, a),
                                                 labels_of(how.term), &rule, made[0], labels[0], s,
                                                 made[1], labels[1], &options, NULL));
    host_blocks left = fetch_blocks(made[0]);
    host_blocks right = fetch_blocks(made[1]);
    check_left_factor(&bond, left, how.factors[0]);
    if (kind == 0 || kind == 2) {
        check_isometry(at.dtype, left, how.factors[0], how.sides[0]);
    }
    if (kind == 1 || kind == 2) {
        check_isometry(at.dtype, right, how.factors[1], how.sides[1]);
    }
    if (kind == 2) {
        char *renamed = (char *)part_of(how.factors[0], 0, left.dense.modes);
        renamed[bond_in(renamed)] = 'y';
        host_blocks scaled =
            product_of(renamed, left, "yx", fetch_blocks(bond.diagonal), how.factors[0]);
        left = scaled_blocks(left, bond_in(how.factors[0]), fetch_tensor(s).values);
        check_same(at.dtype, scaled, left);
    }
    host_blocks whole = product_of(how.factors[0], left, how.factors[1], right, how.term);
    CHECK(memcmp(&whole.total, &a.total, sizeof a.total) == 0);
    check_same(at.dtype, whole, a);
}

TEST(splits_reproduce_the_tensor_with_any_direction_and_totals) {
    run_block_trials(80, check_split);
}

TEST(each_sector_keeps_its_minimum_rank) {
    const leg_set set = spin_legs();
    for (setting at = {0}; each_type(&at);) {
        /* The charge -1 has the value 9, and the charge 1 has 2 and 1. */
        host_blocks a = blocks_with_total(at.dtype, &set, "aB", (charge){{0}});
        a.dense.values = host_from_rows(9, 1, (const double complex[]){9, 0, 0, 0, 0, 1, 0, 2, 0});
        const ketla_leg minima = {1, &(int64_t){1}, &(int64_t){5}, 0, 0};
        const double complex kept[] = {9, 2, 1};
        for (int64_t rank = 1; rank <= 3; rank++) {
            ketla_bond_options bond = {sizeof bond, .min_sector_rank = rank > 1,
                                       .min_ranks = rank > 2 ? &minima : NULL};
            const ketla_ragged_options options = {sizeof options, .bond = &bond};
            ketla_truncation rule = {sizeof rule, .atol = 5};
            ketla_tensor *s = new_tensor(1);
            const ketla_block_tensor *given = block_input(at, a);
            REQUIRE_OK(ketla_block_tensor_svd(suite_context(), given, labels_of("ab"), &rule,
                                              new_blocks(2), labels_of("ax"), s, NULL, NULL,
                                              &options, NULL));
            check_values(at.dtype, 3, fetch_tensor(s).values, host_from_rows(rank, 1, kept), 9);
            rule.max_rank = 2;
            if (rank == 3) {
                CHECK_REFUSED(ketla_block_tensor_svd(suite_context(), given, labels_of("ab"), &rule,
                                                     new_blocks(2), labels_of("ax"), NULL, NULL,
                                                     NULL, &options, NULL),
                              "min_ranks add up to 3");
            }
        }
    }
}

/* An operator on the legs a and b, or on a alone. Its column legs have the labels c and d. */
typedef struct sample_operator {
    const char *legs, *term, *rows, *cols;
} sample_operator;

static const sample_operator operators[] = {
    {"aA", "ac", "a", "c"},       {"Aa", "ca", "a", "c"},       {"abAB", "abcd", "ab", "cd"},
    {"aAbB", "acbd", "ab", "cd"}, {"AaBb", "cadb", "ab", "cd"}, {"", "", "", ""}};

/* Returns the matrix by which an operator acts, as the contraction with each basis vector. Its
 * entries are those of the tensor, with some signs. */
static host_matrix action_of(const sample_operator *how, host_blocks a) {
    int64_t count = (int64_t)strlen(how->rows);
    ketla_leg legs[2];
    int64_t shape[2];
    int64_t order = 1;
    for (int64_t i = 0; i < count; i++) {
        int64_t number = strchr(how->term, how->rows[i]) - how->term;
        legs[i] = a.legs[number];
        order *= shape[i] = a.dense.shape[number];
    }
    host_matrix action = host_zeros(order, order);
    for (int64_t j = 0; j < order; j++) {
        host_blocks unit = {a.symmetry, legs, .dense = constant_tensor(0, count, shape)};
        unit.dense.values.data[j] = 1;
        host_set_block(action, 0, j,
                       product_of(how->term, a, how->cols, unit, how->rows).dense.values);
    }
    return action;
}

/* Returns an operator that acts as this matrix, which must conserve the charge. */
static host_blocks acting_as(const sample_operator *how, host_blocks a, host_matrix matrix) {
    a.dense = constant_tensor(0, a.dense.modes, a.dense.shape);
    for (int64_t k = 0; k < a.dense.values.rows; k++) {
        a.dense.values.data[k] = (double)(k + 1);
    }
    host_matrix places = action_of(how, a);
    for (int64_t k = 0; k < a.dense.values.rows; k++) {
        double place = creal(places.data[k]);
        a.dense.values.data[(int64_t)fabs(place) - 1] = copysign(1, place) * matrix.data[k];
    }
    return a;
}

static host_matrix sorted(host_matrix values, bool by_modulus) {
    values = host_copy(values);
    for (int64_t i = 1; i < values.rows; i++) {
        for (double complex *x = values.data + i;
             x > values.data && (by_modulus ? cabs(*x) > cabs(x[-1]) : creal(*x) > creal(x[-1]));
             x--) {
            double complex other = x[-1];
            x[-1] = *x;
            *x = other;
        }
    }
    return values;
}

static void check_eigh(setting at, const leg_set *set, int trial) {
    const sample_operator *how = &operators[trial / 3 % COUNT_OF(operators)];
    int kind = trial % 3; /* all values, a cut by value, and one by modulus */
    host_blocks a = blocks_with_total(at.dtype, set, how->legs, (charge){{0}});
    host_matrix h = action_of(how, a);
    h = kind == 1 ? host_product(h, host_adjoint(h)) : host_sum(1, h, 1, host_adjoint(h));
    h = host_rounded(h, at.dtype);
    const ketla_truncation rule = {sizeof rule, 1 + sample_below(h.rows), .by = kind == 2};
    const char *term = shuffled(text_of("%s%s%s", how->rows, "x", ""));
    ketla_bond_options bond;
    ketla_ragged_options options = sample_bond(a.symmetry, &bond);
    options.triangle = (ketla_triangle)sample_below(2);
    ketla_block_tensor *v = new_for(term);
    ketla_tensor *w = new_tensor(1);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_block_tensor_eigh(suite_context(), block_input(at, acting_as(how, a, h)),
                                       labels_of(how->term), kind > 0 ? &rule : NULL, w, v,
                                       labels_of(term), &options, &report));
    host_matrix values = fetch_tensor(w).values;
    host_matrix vectors = matrix_of(fetch_blocks(v), term, how->rows, "x");
    host_matrix expected = sorted(host_eigenvalues(h), kind == 2);
    double norm = host_norm_max(expected);
    CHECK_EQUAL(report.rank, kind > 0 ? rule.max_rank : h.rows);
    check_values(at.dtype, h.rows, sorted(values, kind == 2),
                 host_block(expected, 0, 0, report.rank, 1), norm);
    check_left_factor(&bond, fetch_blocks(v), term);
    check_orthonormal("v", at.dtype, h.rows, vectors);
    check_close("a v", host_product(h, vectors), host_scaled_columns(vectors, values),
                residual_bound(at.dtype, h.rows) * norm);
    const ketla_leg *leg = &describe_blocks(v).legs[bond_in(term)];
    for (int64_t k = 0, first = 0; k < leg->sectors && kind < 2; first += leg->extents[k++]) {
        (kind == 0 ? check_ascending
                   : check_descending)(host_block(values, first, 0, leg->extents[k], 1));
    }
}

TEST(eigh_gives_the_pairs_of_the_operator_that_a_contraction_applies) {
    run_block_trials(36, check_eigh);
}

TEST(sectors_that_are_reduced_together_give_the_same_factors) {
    require_strict();
    prefer_joint_reduction();
    device_costs before = costs_so_far();
    run_block_trials(18, check_eigh);
    run_block_trials(18, check_split);
    CHECK(costs_since(before).reduced_blocks > 0);
}

static void check_exponential(setting at, const leg_set *set, int trial) {
    const sample_operator *how = &operators[trial % COUNT_OF(operators)];
    host_blocks a = blocks_with_total(at.dtype, set, how->legs, (charge){{0}});
    double complex t = ketla_dtype_is_complex(at.dtype) ? 0.25 - 0.125 * I : -0.25;
    host_matrix action = action_of(how, a);
    host_matrix power = host_identity(action.rows);
    host_matrix sum = power;
    for (int k = 1; k < 30; k++) {
        power = host_scaled(t / k, host_product(action, power));
        sum = host_sum(1, sum, 1, power);
    }
    const char *letters = text_of("%s%s%s", how->rows, how->cols, "");
    int32_t order[4];
    for (int64_t i = 0; i < a.dense.modes; i++) {
        order[i] = (int32_t)(strchr(how->term, letters[i]) - how->term);
    }
    bool in_place = sample_below(3) == 0;
    ketla_block_tensor *b = in_place ? block_input_output(at, a) : new_or_given(at, a);
    REQUIRE_OK(ketla_block_tensor_expm(suite_context(), scalar_of(t),
                                       in_place ? b : block_input(at, a),
                                       strcmp(letters, how->term) == 0 ? NULL : order, b, NULL));
    check_close("the exponential", action_of(how, fetch_blocks(b)), sum,
                residual_bound(at.dtype, sum.rows) * host_norm_max(sum));
}

TEST(the_exponential_acts_as_the_series_of_contractions) {
    run_block_trials(18, check_exponential);
}

static int32_t *numbers_of(const parting *how, int side) {
    int32_t *numbers = case_allocate(4, sizeof *numbers);
    for (int i = 0; how->sides[side][i] != '\0'; i++) {
        numbers[i] = (int32_t)(strchr(how->term, how->sides[side][i]) - how->term);
    }
    return numbers;
}

static int64_t rank_of(host_matrix a) {
    host_matrix values = host_singular_values(a);
    int64_t rank = 0;
    while (rank < values.rows && creal(values.data[rank]) > 1e-9) {
        rank++;
    }
    return rank;
}

static void check_polar(setting at, const leg_set *set, int trial) {
    parting how = sample_parting(trial % 4);
    while (strlen(how.sides[1]) > 2) {
        how = sample_parting(trial % 4);
    }
    int64_t count = (int64_t)strlen(how.sides[1]);
    host_blocks a = sample_blocks(at.dtype, set, how.term);
    ketla_block_tensor *u = new_or_given(at, a);
    ketla_block_tensor *p = new_blocks(2 * count);
    const ketla_block_tensor *given = block_input(at, a);
    for (int call = 0; call < 1 + trial % 2; call++) {
        REQUIRE_OK(ketla_block_tensor_polar(suite_context(), given, count, numbers_of(&how, 1),
                                            call == 0 ? u : NULL, call == trial % 2 ? p : NULL,
                                            NULL, NULL));
    }
    const char *inner = part_of("xy", 0, count);
    char *renamed = (char *)part_of(how.term, 0, a.dense.modes);
    for (int64_t i = 0; i < count; i++) {
        renamed[numbers_of(&how, 1)[i]] = inner[i];
    }
    const char *term = text_of("%s%s%s", inner, how.sides[1], "");
    check_same(at.dtype, product_of(renamed, fetch_blocks(u), term, fetch_blocks(p), how.term), a);
    host_matrix matrix = matrix_of(a, how.term, how.sides[0], how.sides[1]);
    host_matrix ones =
        host_singular_values(matrix_of(fetch_blocks(u), how.term, how.sides[0], how.sides[1]));
    for (int64_t i = 0, rank = rank_of(matrix); i < ones.rows; i++) {
        CHECK_BOUND("the error of a singular value of u", cabs(ones.data[i] - (i < rank)),
                    residual_bound(at.dtype, 8));
    }
    host_matrix action =
        action_of(&(sample_operator){"", term, inner, how.sides[1]}, fetch_blocks(p));
    check_close("p", action, host_adjoint(action), bound_for(at.dtype, a));
    CHECK(creal(host_eigenvalues(action).data[0]) >= -bound_for(at.dtype, a));
}

TEST(polar_gives_an_isometry_and_a_positive_operator) {
    run_block_trials(32, check_polar);
}

static void check_null_space(setting at, const leg_set *set, int trial) {
    const parting how = sample_parting(trial / 3 % 4);
    const double rtol = (const double[]){-1, 0, 100 * epsilon_of(at.dtype)}[trial % 3];
    host_blocks a = sample_blocks(at.dtype, set, how.term);
    if (rtol > 0 && a.dense.modes > 0) {
        host_matrix mask = host_constant(a.dense.shape[0], 1, 1);
        mask.data[0] = 0;
        a = scaled_blocks(a, 0, mask);
    }
    ketla_bond_options bond;
    const ketla_ragged_options options = sample_bond(a.symmetry, &bond);
    ketla_block_tensor *n = new_for(how.factors[0]);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_block_tensor_null_space(suite_context(), block_input(at, a),
                                             labels_of(how.term), rtol, n,
                                             labels_of(how.factors[0]), &options, &report));
    host_matrix matrix = matrix_of(a, how.term, how.sides[0], how.sides[1]);
    host_matrix basis = matrix_of(fetch_blocks(n), how.factors[0], how.sides[0], "x");
    CHECK_EQUAL(basis.cols, matrix.rows - rank_of(matrix));
    CHECK_EQUAL(report.rank, basis.cols);
    check_left_factor(&bond, fetch_blocks(n), how.factors[0]);
    check_orthonormal("n", at.dtype, basis.rows, basis);
    check_close("the overlaps", host_product(host_adjoint(basis), matrix),
                host_zeros(basis.cols, matrix.cols), bound_for(at.dtype, a));
}

TEST(the_null_space_completes_the_range_in_every_charge) {
    run_block_trials(36, check_null_space);
}

static void check_random_isometry(setting at, const leg_set *set, int trial) {
    const parting how = sample_parting(2 + trial % 3);
    host_blocks a = sample_blocks(at.dtype, set, how.term);
    host_matrix generic = matrix_of(a, how.term, how.sides[0], how.sides[1]);
    host_matrix drawn[3];
    for (int i = 0; i < COUNT_OF(drawn); i++) {
        ketla_block_tensor *q = block_output(at, a);
        ketla_status status = ketla_block_tensor_random_isometry(suite_context(), (uint64_t)i / 2,
                                                                 (int64_t)strlen(how.sides[1]),
                                                                 numbers_of(&how, 1), q);
        if (rank_of(generic) < generic.cols) {
            CHECK_REFUSED(status, "bring in the charge");
            return;
        }
        REQUIRE_OK(status);
        drawn[i] = matrix_of(fetch_blocks(q), how.term, how.sides[0], how.sides[1]);
        check_orthonormal("a", at.dtype, generic.rows, drawn[i]);
    }
    check_close("the same seed", drawn[1], drawn[0], residual_bound(at.dtype, generic.rows));
    CHECK(stored_values(a).rows == generic.cols || !host_equal(drawn[2], drawn[0]));
}

TEST(a_random_isometry_is_one_and_follows_its_seed) {
    run_block_trials(36, check_random_isometry);
}

TEST(what_is_no_operator_and_wrong_options_are_refused) {
    ketla_context *context = suite_context();
    const setting at = plain_setting(KETLA_F64);
    const leg_set set = spin_legs();
    host_blocks good = blocks_with_total(at.dtype, &set, "aB", (charge){{0}});
    const ketla_block_tensor *a = block_input(at, good);
    const ketla_block_tensor *unpaired =
        block_input(at, blocks_with_total(at.dtype, &set, "ab", (charge){{0}}));
    const int32_t *ab = labels_of("ab"), *ax = labels_of("ax");
    ketla_block_tensor *v = new_blocks(2);
    CHECK_REFUSED(ketla_block_tensor_eigh(context, unpaired, ab, NULL, NULL, v, ax, NULL, NULL),
                  "leg 1 of a does not pair with its leg 0: its direction is in");
    CHECK_REFUSED(ketla_block_tensor_eigh(context, a, ab, NULL, NULL, new_blocks(3),
                                          labels_of("abx"), NULL, NULL),
                  "must have half");
    CHECK_REFUSED(ketla_block_tensor_eigh(context, a, ab, NULL, NULL, NULL, NULL, NULL, NULL),
                  "v is null");
    CHECK_REFUSED(ketla_block_tensor_expm(context, ketla_real(1), unpaired, NULL, v, NULL), "pair");
    CHECK_REFUSED(ketla_block_tensor_null_space(context, a, ab, NAN, v, ax, NULL, NULL), "rtol");
    CHECK_REFUSED(
        ketla_block_tensor_polar(context, a, 1, (const int32_t[]){2}, v, NULL, NULL, NULL),
        "an entry of legs is 2");
    ketla_bond_options bond = {sizeof bond, .diagonal = v};
    const ketla_ragged_options options = {sizeof options, .bond = &bond};
    CHECK_REFUSED(
        ketla_block_tensor_svd(context, a, ab, NULL, v, ax, NULL, NULL, NULL, &options, NULL),
        "of its own");
    CHECK_REFUSED(
        ketla_block_tensor_qr(context, a, ab, new_blocks(2), ax, NULL, NULL, &options, NULL),
        "for the SVD and eigh");
    CHECK_REFUSED(ketla_block_tensor_polar(context, a, 0, NULL, v, NULL, &options, NULL), "a bond");
    bond = (ketla_bond_options){sizeof bond, .start = a, .start_labels = labels_of("xb")};
    const ketla_truncation cut = {sizeof cut, .max_rank = 1};
    CHECK_REFUSED(ketla_block_tensor_qr(context, a, ab, v, ax, NULL, NULL, &options, NULL),
                  "for the SVD and truncated eigh");
    CHECK_REFUSED(ketla_block_tensor_eigh(context, a, ab, &cut, NULL, v, ax, &options, NULL),
                  "start must have the labels that v has");
    bond.start_labels = ab;
    CHECK_REFUSED(ketla_block_tensor_eigh(context, a, ab, &cut, NULL, v, ax, &options, NULL),
                  "start has no bond");
    bond = (ketla_bond_options){sizeof bond, .direction = 2};
    CHECK_REFUSED(ketla_block_tensor_qr(context, a, ab, v, ax, NULL, NULL, &options, NULL),
                  "the bond's direction is 2");
    good.dense.values =
        host_from_rows(9, 1, (const double complex[]){1, 0, 0, 0, -2, 0, 0, 0, 1e4});
    CHECK_ERROR(
        ketla_block_tensor_expm(context, ketla_real(1), block_input(at, good), NULL, v, NULL),
        KETLA_ERROR_OVERFLOW, "the matrix of charge (1)");
    CHECK_ERROR(
        ketla_block_tensor_eigh(context, block_input(at, good), ab,
                                &(ketla_truncation){sizeof(ketla_truncation), .max_rank = 2}, NULL,
                                v, ax, NULL, NULL),
        KETLA_ERROR_NOT_DEFINITE, "negative eigenvalue");
    CHECK(v->flags == KETLA_FLAG_NEW);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_reproduce_the_tensor_with_any_direction_and_totals),
        cmocka_unit_test(each_sector_keeps_its_minimum_rank),
        cmocka_unit_test(eigh_gives_the_pairs_of_the_operator_that_a_contraction_applies),
        cmocka_unit_test(sectors_that_are_reduced_together_give_the_same_factors),
        cmocka_unit_test(the_exponential_acts_as_the_series_of_contractions),
        cmocka_unit_test(polar_gives_an_isometry_and_a_positive_operator),
        cmocka_unit_test(the_null_space_completes_the_range_in_every_charge),
        cmocka_unit_test(a_random_isometry_is_one_and_follows_its_seed),
        cmocka_unit_test(what_is_no_operator_and_wrong_options_are_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}
