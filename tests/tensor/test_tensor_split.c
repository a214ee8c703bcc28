/* Factorisations of dense and block-sparse tensors, split by labels. The bond's label is x. */
#include <stdio.h>

#include "tests/support/faults.h"
#include "tests/tensor/block_operands.h"

typedef enum split_kind { QR, LQ, SVD, EIGH } split_kind;

typedef struct split {
    const char *labels;
    char sides[2][8];       /* in a's order */
    const char *factors[2]; /* in any order, with the bond */
} split;

static split split_by(const char *labels, int64_t left_modes) {
    split how = {.labels = labels};
    for (int i = 0; labels[i] != '\0'; i++) {
        char *side = how.sides[(left_modes >> i & 1) == 0];
        side[strlen(side)] = labels[i];
    }
    for (int k = 0; k < 2; k++) {
        char term[16];
        (void)snprintf(term, sizeof term, "%.7sx", how.sides[k]);
        how.factors[k] = shuffled(term);
    }
    return how;
}

static split sample_split(int modes) {
    return split_by(&"abcde"[5 - modes], sample_below(1 << modes));
}

static int64_t modes_of(const split *how, int k) {
    return (int64_t)strlen(how->factors[k]);
}

static host_matrix matrix_of(const split *how, host_tensor a) {
    return unfolded(a, how->labels, how->sides[0], how->sides[1]);
}

static host_matrix factor_of(const split *how, int k, host_tensor a) {
    return unfolded(a, how->factors[k], k == 0 ? how->sides[0] : "x", k == 0 ? "x" : how->sides[1]);
}

static ketla_status split_dense(split_kind kind, const ketla_tensor *a, const split *how,
                                const ketla_truncation *rule, ketla_tensor *const out[3],
                                ketla_report *report) {
    ketla_context *context = suite_context();
    const int32_t *labels = labels_of(how->labels);
    const int32_t *left = out[0] != NULL ? labels_of(how->factors[0]) : NULL;
    const int32_t *right = out[1] != NULL ? labels_of(how->factors[1]) : NULL;
    if (kind == SVD) {
        return ketla_tensor_svd(context, a, labels, rule, out[0], left, out[2], out[1], right, NULL,
                                report);
    }
    return kind == EIGH
               ? ketla_tensor_eigh(context, a, labels, rule, out[2], out[0], left, NULL, report)
               : (kind == QR ? ketla_tensor_qr : ketla_tensor_lq)(context, a, labels, out[0], left,
                                                                  out[1], right, NULL, report);
}

static ketla_status split_blocks(split_kind kind, const ketla_block_tensor *a, const split *how,
                                 const ketla_truncation *rule, ketla_block_tensor *const out[2],
                                 ketla_tensor *s, ketla_report *report) {
    const int32_t *labels = labels_of(how->labels);
    const int32_t *left = out[0] != NULL ? labels_of(how->factors[0]) : NULL;
    const int32_t *right = out[1] != NULL ? labels_of(how->factors[1]) : NULL;
    return kind == SVD ? ketla_block_tensor_svd(suite_context(), a, labels, rule, out[0], left, s,
                                                out[1], right, NULL, report)
                       : (kind == QR ? ketla_block_tensor_qr : ketla_block_tensor_lq)(
                             suite_context(), a, labels, out[0], left, out[1], right, NULL, report);
}

/* The left factor, the right one and the values, at a capacity. Gives the rank. */
static int64_t split_matrix(split_kind kind, setting at, host_matrix a,
                            const ketla_truncation *rule, int64_t capacity, host_matrix parts[3]) {
    ketla_context *context = suite_context();
    const ketla_matrix *given = input(at, a);
    const ketla_matrix *left = output(at, a.rows, capacity);
    const ketla_matrix *right = output(at, capacity, a.cols);
    const ketla_matrix *values = output(with_real_type(at), capacity, 1);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(kind == QR   ? ketla_qr(context, given, left, right, NULL, &report)
               : kind == LQ ? ketla_lq(context, given, left, right, NULL, &report)
               : kind == SVD
                   ? ketla_svd_truncated(context, given, rule, left, values, right, NULL, &report)
               : rule == NULL
                   ? ketla_eigh(context, given, values, left, NULL, &report)
                   : ketla_eigh_truncated(context, given, rule, values, left, NULL, &report));
    parts[0] = fetch(left);
    parts[1] = fetch(right);
    parts[2] = fetch(values);
    return report.rank;
}

static const ketla_truncation *sample_rule(void) {
    enum { BY = KETLA_TRUNCATE_BY_MODULUS }; /* the Hermitian samples are indefinite */
    static const ketla_truncation rules[] = {
        {sizeof *rules, .max_rank = 2, .by = BY},
        {sizeof *rules, .rtol = 0.4, .by = BY},
        {sizeof *rules, .max_rank = 5, .discard = 0.1, .by = BY},
        {sizeof *rules, .atol = 1000, .min_rank = -1, .by = BY}};
    int64_t choice = sample_below(COUNT_OF(rules) + 1);
    return choice < COUNT_OF(rules) ? &rules[choice] : NULL;
}

/* Each output is new, the caller's own, or at times not wanted. */
static void sample_outputs(split_kind kind, setting at, const split *how, const alphabet *letters,
                           ketla_tensor *out[3]) {
    int64_t absent = kind == EIGH ? 1 : sample_below(8);
    for (int k = 0; k < (kind >= SVD ? 3 : 2); k++) {
        const char *term = k < 2 ? how->factors[k] : "x";
        int64_t modes = (int64_t)strlen(term);
        out[k] = k == absent            ? NULL
                 : sample_below(2) == 0 ? new_tensor(modes)
                                        : tensor_output(scattered(k < 2 ? at : with_real_type(at)),
                                                        modes, shape_of(letters, term));
    }
}

static void check_dense(split_kind kind, setting at, const split *how, alphabet letters,
                        host_tensor a) {
    const ketla_truncation *rule = kind >= SVD ? sample_rule() : NULL;
    host_matrix matrix = matrix_of(how, a);
    int64_t order = larger(matrix.rows, matrix.cols);
    int64_t capacity = letters.extents['x'] = smaller(matrix.rows, matrix.cols);
    host_matrix expected[3];
    int64_t rank = split_matrix(kind, at, matrix, rule, capacity, expected);
    ketla_tensor *out[3] = {NULL};
    ketla_report report = KETLA_REPORT_INIT;
    sample_outputs(kind, at, how, &letters, out);
    REQUIRE_OK(split_dense(kind, tensor_input(scattered(at), a), how, rule, out, &report));
    CHECK_EQUAL(report.rank, rank);
    host_matrix found[3] = {{0}};
    for (int k = 0; k < 3; k++) {
        if (out[k] != NULL) {
            int64_t bond = out[k]->flags == KETLA_FLAG_ALLOCATED ? rank : capacity;
            host_tensor part = fetch_tensor(out[k]);
            found[k] = k < 2 ? factor_of(how, k, part) : part.values;
            check_close("a part", found[k],
                        host_block(expected[k], 0, 0, k == 0 ? matrix.rows : bond,
                                   k == 0 ? bond : expected[k].cols),
                        10 * sqrt(epsilon_of(at.dtype)));
        }
    }
    if (rule == NULL && out[0] != NULL && out[1] != NULL && (kind != SVD || out[2] != NULL)) {
        check_orthonormal("the isometry", at.dtype, order,
                          kind == LQ ? host_adjoint(found[1]) : found[0]);
        check_factors(at.dtype, matrix, found[0],
                      kind == SVD ? host_scaled_rows(found[2], found[1]) : found[1]);
    }
}

static alphabet sample_extents(void) {
    alphabet letters = {{0}};
    for (int label = 'a'; label <= 'e'; label++) {
        letters.extents[label] = sample_below(30) == 0 ? 0 : 1 + sample_below(4);
    }
    return letters;
}

TEST(dense_factors_are_those_of_the_matrix) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 108; trial++) {
            split how = sample_split(trial / 3 % 6);
            begin_case("trial %d, %s into %s and %s", trial, how.labels, how.factors[0],
                       how.factors[1]);
            alphabet letters = sample_extents();
            check_dense((split_kind)(trial % 3), at, &how, letters,
                        sample_term(at.dtype, &letters, how.labels));
            end_case();
        }
    }
}

TEST(eigenvectors_are_those_of_the_matrix) {
    static const struct {
        const char *labels;
        int left_modes;
    } cases[] = {{"abcd", 0x3}, {"acbd", 0x5}, {"cabd", 0x6}, {"cdab", 0xC}, {"ac", 0x2}, {"", 0}};
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 30; trial++) {
            split how = split_by(cases[trial % 6].labels, cases[trial % 6].left_modes);
            begin_case("trial %d, %s", trial, how.labels);
            alphabet letters = sample_extents();
            letters.extents['c'] = letters.extents['a'];
            letters.extents['d'] = letters.extents['b'];
            char equation[32];
            (void)snprintf(equation, sizeof equation, "%.7s%.7s->%.7s", how.sides[1], how.sides[0],
                           how.labels);
            host_tensor a = sample_term(at.dtype, &letters, how.labels);
            host_matrix matrix = sample_hermitian(at.dtype, matrix_of(&how, a).rows);
            a.shape = shape_of(&letters, a.modes == 4 ? "cdab" : how.labels);
            a.values.data = matrix.data;
            check_dense(EIGH, at, &how, letters, host_einsum(equation, &a));
            end_case();
        }
    }
}

TEST(a_bond_that_is_too_short_reports_the_rank) {
    setting at = plain_setting(KETLA_F64);
    const split how = {"abc", .factors = {"axc", "xb"}};
    const ketla_tensor *a = tensor_input(at, sample_tensor(at.dtype, SHAPE(2, 5, 3)));
    ketla_tensor *out[] = {new_tensor(3), tensor_output(at, SHAPE(4, 5)), new_tensor(1)};
    ketla_report report = KETLA_REPORT_INIT;
    CHECK_EQUAL(split_dense(SVD, a, &how, NULL, out, &report), KETLA_ERROR_CAPACITY);
    CHECK(report.rank == 5 && out[0]->flags == KETLA_FLAG_NEW && out[2]->flags == KETLA_FLAG_NEW);
    out[2] = NULL;
    CHECK_REFUSED(split_dense(QR, a, &how, NULL, out, NULL), "the bond has extent 4 in r");
}

static void check_bond(const split *how, int k, host_blocks factor, host_blocks a) {
    const charge total = k == 0 ? (charge){{0}} : a.total;
    CHECK(memcmp(&factor.total, &total, sizeof total) == 0);
    for (int i = 0; how->factors[k][i] != '\0'; i++) {
        const char *source = strchr(how->labels, how->factors[k][i]);
        const ketla_leg *leg = &factor.legs[i];
        if (source != NULL) {
            check_leg(a.symmetry, leg, &a.legs[source - how->labels]);
            continue;
        }
        CHECK_EQUAL(leg->direction, k == 0 ? KETLA_LEG_OUT : KETLA_LEG_IN);
        for (int64_t sector = 1; sector < leg->sectors && a.symmetry->count == 1; sector++) {
            CHECK(leg->charges[sector - 1] < leg->charges[sector]);
        }
    }
}

/* The kept values are the largest of the dense matrix, and the error is the weight of the rest. */
static void check_cut(ketla_dtype dtype, host_matrix a, const host_matrix parts[3],
                      const ketla_truncation *rule, const ketla_report *report) {
    int64_t order = larger(a.rows, a.cols);
    int64_t rank = parts[2].rows;
    host_matrix all = host_singular_values(a);
    double norm = host_norm_frobenius(a);
    check_orthonormal("v", dtype, order, host_adjoint(parts[1]));
    check_values(dtype, order,
                 host_singular_values(host_scaled_rows(parts[2], host_identity(rank))),
                 host_block(all, 0, 0, rank, 1), norm);
    double rest = host_norm_frobenius(host_block(all, rank, 0, all.rows - rank, 1));
    host_matrix kept = host_product(parts[0], host_scaled_rows(parts[2], parts[1]));
    CHECK_BOUND("the error", host_norm_frobenius(host_difference(a, kept)),
                rest + residual_bound(dtype, order) * norm);
    CHECK_BOUND("the weight", fabs(report->discarded_weight * norm * norm - rest * rest),
                residual_bound(dtype, order) * norm * norm);
    if (rule != NULL && rule->rtol > 0 && rank > 0) {
        CHECK(creal(all.data[rank - 1]) > rule->rtol * creal(all.data[0]));
        CHECK(rank == all.rows || creal(all.data[rank]) <= rule->rtol * creal(all.data[0]));
    }
    CHECK(rule == NULL ? rest <= residual_bound(dtype, order) * norm
                       : rule->max_rank == 0 || rank <= rule->max_rank);
}

static void check_block_split(split_kind kind, setting at, const split *how, host_blocks a) {
    const ketla_truncation *rule = kind == SVD ? sample_rule() : NULL;
    const ketla_block_tensor *given = block_input(scattered(at), a);
    ketla_block_tensor *out[] = {new_blocks(modes_of(how, 0)), new_blocks(modes_of(how, 1))};
    ketla_tensor *s = new_tensor(1);
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(split_blocks(kind, given, how, rule, out, s, &report));
    host_matrix matrix = matrix_of(how, a.dense);
    host_matrix parts[3];
    for (int k = 0; k < 2; k++) {
        host_blocks factor = fetch_blocks(out[k]);
        check_bond(how, k, factor, a);
        parts[k] = factor_of(how, k, factor.dense);
    }
    CHECK_EQUAL(report.rank, parts[0].cols);
    check_orthonormal("the isometry", at.dtype, larger(matrix.rows, matrix.cols),
                      kind == LQ ? host_adjoint(parts[1]) : parts[0]);
    if (kind == SVD) {
        parts[2] = fetch_tensor(s).values;
        check_cut(at.dtype, matrix, parts, rule, &report);
    } else {
        check_factors(at.dtype, matrix, parts[0], parts[1]);
        ketla_block_tensor *product = block_output(at, a);
        REQUIRE_OK(ketla_block_tensor_contract(
            suite_context(), ketla_real(1), out[0], labels_of(how->factors[0]), out[1],
            labels_of(how->factors[1]), ketla_real(0), product, labels_of(how->labels)));
        a.dense.bulk = host_norm_frobenius(matrix);
        check_blocks(product, a);
    }
    int k = (int)sample_below(2);
    ketla_block_tensor *alone[2] = {NULL};
    alone[k] = new_blocks(modes_of(how, k));
    REQUIRE_OK(split_blocks(kind, given, how, rule, alone, NULL, NULL));
    check_close("a factor alone", download(alone[k]->values), download(out[k]->values),
                10 * sqrt(epsilon_of(at.dtype)));
}

TEST(block_factors_meet_the_bounds_with_one_cut_across_all_charges) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 100; trial++) {
            split how = sample_split(trial < 8 ? trial / 4 : 2 + trial % 3);
            begin_case("trial %d, %s into %s and %s", trial, how.labels, how.factors[0],
                       how.factors[1]);
            leg_set set = sample_legs(trial, 3, how.labels[0] == 'd' ? 7 : 2);
            check_block_split((split_kind)smaller(trial % 4, SVD), at, &how,
                              sample_blocks(at.dtype, &set, how.labels));
            end_case();
        }
    }
}

/* At these sizes, a wide and a tall sector have their vectors formed after the cut. */
TEST(large_sectors_meet_the_bounds_and_follow_the_sign_convention) {
    static const int64_t charges[] = {-1, 0, 1}, rows[] = {162, 3, 175}, cols[] = {160, 2, 171};
    const split how = {"ab", {"a", "b"}, {"ax", "xb"}};
    leg_set set = spin_legs();
    set.legs[0] = (ketla_leg){3, charges, rows, KETLA_LEG_IN, 0};
    set.legs[1] = (ketla_leg){3, charges, cols, KETLA_LEG_IN, 0};
    for (setting at = {0}; each_type(&at);) {
        const ketla_truncation rule = {sizeof rule, .max_rank = 90};
        host_blocks a = blocks_with_total(at.dtype, &set, "ab", (charge){{0}});
        ketla_block_tensor *out[] = {new_blocks(2), new_blocks(2)};
        ketla_tensor *s = new_tensor(1);
        ketla_report report = KETLA_REPORT_INIT;
        REQUIRE_OK(split_blocks(SVD, block_input(at, a), &how, &rule, out, s, &report));
        const host_matrix parts[] = {factor_of(&how, 0, fetch_blocks(out[0]).dense),
                                     factor_of(&how, 1, fetch_blocks(out[1]).dense),
                                     fetch_tensor(s).values};
        CHECK(report.rank == rule.max_rank && !report.fell_back);
        check_orthonormal("u", at.dtype, rows[2], parts[0]);
        check_phases("u", at.dtype, parts[0]);
        check_cut(at.dtype, matrix_of(&how, a.dense), parts, &rule, &report);
    }
}

TEST(block_values_are_renormalised_absorbed_and_listed_as_dense_ones_are) {
    const split how = {"ab", {"a", "b"}, {"ax", "xb"}};
    for (setting at = {0}; each_type(&at);) {
        for (int64_t sectors = 1; sectors <= 2; sectors++) {
            const ketla_leg leg = {sectors, (const int64_t[]){0, 1}, (const int64_t[]){4, 3},
                                   KETLA_LEG_IN, 0};
            const leg_set set = {&(const ketla_symmetry){.count = 1}, {leg}};
            host_blocks a = blocks_with_total(at.dtype, &set, "aA", (charge){{0}});
            host_matrix all = host_singular_values(matrix_of(&how, a.dense));
            const ketla_truncation rule = {sizeof rule, 3, .renormalize = KETLA_RENORMALIZE_UNIT,
                                           KETLA_ABSORB_RIGHT,
                                           output(with_real_type(at), all.rows, 1)};
            ketla_block_tensor *out[] = {new_blocks(2), new_blocks(2)};
            ketla_tensor *s = new_tensor(1);
            REQUIRE_OK(split_blocks(SVD, block_input(at, a), &how, &rule, out, s, NULL));
            host_matrix vh = factor_of(&how, 1, fetch_blocks(out[1]).dense);
            host_matrix values = fetch_tensor(s).values;
            check_close("s^2", host_product(vh, host_adjoint(vh)),
                        host_scaled_rows(values, host_scaled_rows(values, host_identity(3))),
                        residual_bound(at.dtype, 7));
            CHECK_BOUND("s", fabs(host_norm_frobenius(values) - 1), residual_bound(at.dtype, 7));
            check_values(at.dtype, 7, fetch(rule.spectrum), all, creal(all.data[0]));
        }
    }
}

TEST(a_bad_split_is_refused_by_label) {
    static const char *const cases[][4] = {
        {"aac", "ax", "xc", "('a') of a is there twice"},
        {"abc", "aax", "xc", "is there twice"},
        {"abc", "abx", "xbc", "('b') of a is in both"},
        {"abc", "ax", "xc", "('b') of a is in neither"},
        {"abc", "ab", "xc", "has no bond"},
        {"abc", "axy", "xbc", "('y')"},
        {"abc", "ax", "ybc", "('y')"},
    };
    setting at = plain_setting(KETLA_F64);
    leg_set set = sample_legs(4, 2, 2);
    host_tensor values = sample_tensor(at.dtype, SHAPE(2, 3, 4));
    ketla_tensor *a = tensor_input_output(at, values);
    const ketla_block_tensor *blocks = block_input(at, sample_blocks(at.dtype, &set, "abc"));
    for (int i = 0; i < 3 * COUNT_OF(cases); i++) {
        const char *const *row = cases[i / 3];
        const split how = {row[0], .factors = {row[1], row[2]}};
        ketla_tensor *out[] = {new_tensor(modes_of(&how, 0)), new_tensor(modes_of(&how, 1)), NULL};
        ketla_block_tensor *parts[] = {new_blocks(out[0]->modes), new_blocks(out[1]->modes)};
        CHECK_REFUSED(split_dense((split_kind)(i % 3), a, &how, NULL, out, NULL), row[3]);
        CHECK_REFUSED(split_blocks((split_kind)(i % 3), blocks, &how, NULL, parts, NULL, NULL),
                      row[3]);
    }
    const split how = {"abc", .factors = {"abx", "xc"}};
    ketla_tensor *out[3] = {NULL};
    CHECK_REFUSED(split_dense(QR, a, &how, NULL, out, NULL), "both null");
    out[0] = a;
    CHECK_REFUSED(split_dense(QR, a, &how, NULL, out, NULL), "q overlaps a");
    out[0] = tensor_output(at, SHAPE(2, 2, 4));
    CHECK_REFUSED(split_dense(QR, a, &how, NULL, out, NULL), "('b') has extent 3 in a");
    out[0] = new_tensor(3);
    CHECK_REFUSED(split_dense(EIGH, a, &how, NULL, out, NULL), "half");
    CHECK_REFUSED(ketla_tensor_qr(suite_context(), a, KETLA_LABELS("ab"), out[0],
                                  KETLA_LABELS("abx"), NULL, NULL, NULL, NULL),
                  "a has 3 modes, but 2 labels");
    CHECK_REFUSED(ketla_tensor_qr(suite_context(), a, KETLA_LABELS("abc"), out[0],
                                  KETLA_LABELS("axbc"), NULL, NULL, NULL, NULL),
                  "q has 3 modes, but 4 labels");
    out[0]->reserved[1] = 1;
    CHECK_REFUSED(split_dense(QR, a, &how, NULL, out, NULL), "reserved");
    out[0]->reserved[1] = 0;
    CHECK_REFUSED(split_dense(EIGH, tensor_input(at, sample_tensor(at.dtype, SHAPE(2, 3, 3, 2))),
                              &(split){"abcd", .factors = {"abx"}}, NULL, out, NULL),
                  "('c'), which faces it");
    values.values.data[5] = NAN;
    CHECK_EQUAL(split_dense(SVD, tensor_input(at, values), &how, NULL, out, NULL),
                KETLA_ERROR_NONFINITE);
    CHECK_EQUAL(out[0]->flags, KETLA_FLAG_NEW);
    ketla_block_tensor *parts[] = {block_output(at, fetch_blocks(blocks)), NULL};
    CHECK_REFUSED(split_blocks(QR, blocks, &how, NULL, parts, NULL, NULL), "q must be a new");
    parts[0] = new_blocks(3);
    CHECK_REFUSED(split_blocks(SVD, blocks, &how, NULL, parts, new_tensor(2), NULL), "s must");
    CHECK_EQUAL(
        split_blocks(SVD, block_output(at, fetch_blocks(blocks)), &how, NULL, parts, NULL, NULL),
        KETLA_ERROR_NONFINITE);
}

TEST(a_spectrum_may_not_overlap_an_operand) {
    setting at = plain_setting(KETLA_F64);
    const split how = {"abcd", .factors = {"acx", "xbd"}};
    leg_set set = sample_legs(4, 1, 1);
    ketla_tensor *a = tensor_input_output(at, sample_tensor(at.dtype, SHAPE(2, 2, 2, 2)));
    ketla_tensor *out[] = {new_tensor(3), NULL, tensor_output(at, SHAPE(4))};
    ketla_matrix spectrum = ketla_tensor_values(*out[2]);
    const ketla_truncation rule = {sizeof rule, .spectrum = &spectrum};
    const ketla_eigh_options options = {sizeof options, .spectrum = &spectrum};
    CHECK_REFUSED(split_dense(SVD, a, &how, &rule, out, NULL), "spectrum overlaps s");
    spectrum.data = a->data;
    CHECK_REFUSED(split_dense(SVD, a, &how, &rule, out, NULL), "spectrum overlaps a");
    CHECK_REFUSED(ketla_tensor_eigh(suite_context(), a, KETLA_LABELS("abcd"), NULL, NULL, out[0],
                                    KETLA_LABELS("acx"), &options, NULL),
                  "spectrum overlaps a");
    ketla_block_tensor *blocks = block_input_output(at, sample_blocks(at.dtype, &set, "abcd"));
    ketla_block_tensor *parts[] = {new_blocks(3), NULL};
    spectrum = blocks->values;
    CHECK_REFUSED(split_blocks(SVD, blocks, &how, &rule, parts, NULL, NULL), "overlaps");
}

TEST(each_allocation_may_fail_without_a_leak) {
    setting at = {.dtype = KETLA_F64, .space = KETLA_HOST};
    leg_set set = sample_legs(1, 3, 2);
    const split how = {"abcd", .factors = {"axc", "xbd"}};
    host_blocks a = sample_blocks(at.dtype, &set, "abBA");
    const ketla_block_tensor *blocks = block_input(at, a);
    const ketla_tensor *dense = tensor_input(at, sample_tensor(at.dtype, SHAPE(3, 3, 3, 3)));
    for (split_kind kind = QR; kind <= EIGH; kind++) {
        for (fault f = {0}; each_fault(&f);) {
            ketla_tensor *out[] = {new_tensor(3), new_tensor(3), new_tensor(1)};
            arm_fault(&f);
            bool done = survives(&f, split_dense(kind, dense, &how, NULL, out, NULL));
            CHECK((out[0]->flags != KETLA_FLAG_NEW) == done);
            CHECK((out[1]->flags != KETLA_FLAG_NEW) == (done && kind != EIGH));
            CHECK((out[2]->flags != KETLA_FLAG_NEW) == (done && kind >= SVD));
        }
        for (fault f = {0}; kind != EIGH && each_fault(&f);) {
            ketla_block_tensor *out[] = {new_blocks(3), new_blocks(3)};
            ketla_tensor *s = new_tensor(1);
            arm_fault(&f);
            bool done = survives(&f, split_blocks(kind, blocks, &how, NULL, out, s, NULL));
            CHECK((out[0]->flags != KETLA_FLAG_NEW) == done && out[1]->flags == out[0]->flags);
            CHECK((s->flags != KETLA_FLAG_NEW) == (done && kind == SVD));
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_factors_are_those_of_the_matrix),
        cmocka_unit_test(eigenvectors_are_those_of_the_matrix),
        cmocka_unit_test(a_bond_that_is_too_short_reports_the_rank),
        cmocka_unit_test(block_factors_meet_the_bounds_with_one_cut_across_all_charges),
        cmocka_unit_test(large_sectors_meet_the_bounds_and_follow_the_sign_convention),
        cmocka_unit_test(block_values_are_renormalised_absorbed_and_listed_as_dense_ones_are),
        cmocka_unit_test(a_bad_split_is_refused_by_label),
        cmocka_unit_test(a_spectrum_may_not_overlap_an_operand),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
    };
    return RUN_SUITE(argc, argv, tests);
}
