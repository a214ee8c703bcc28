/* The U(1) blocks of a DMRG wave function from $KETLA_CORPUS, against its dense form. */
#include <stdlib.h>

#include "tests/ragged/checked.h"
#include "tests/support/corpus.h"

enum { BLOCKS = 7, THETA_ORDER = 512 };

static const setting on_host = {.dtype = KETLA_F64, .layout = ROW_MAJOR, .space = KETLA_HOST};

static host_matrix read_square(const char *name, int order) {
    FILE *file = open_file(corpus_path(name));
    char header[129] = {0};
    char expected[80];
    (void)snprintf(expected, sizeof expected, "'<f8', 'fortran_order': False, 'shape': (%d, %d)",
                   order, order);
    double *entries = case_allocate(order * order, sizeof(double));
    if (fread(header, 128, 1, file) != 1 || strstr(header + 10, expected) == NULL ||
        fread(entries, order * order * sizeof(double), 1, file) != 1) {
        STOP("%s is not a row-major matrix of f64 of order %d", name, order);
    }
    host_matrix a = host_zeros(order, order);
    for (int i = 0; i < order * order; i++) {
        AT(a, i / order, i % order) = entries[i];
    }
    return a;
}

static batch read_blocks(ketla_dtype dtype) {
    const int orders[BLOCKS] = {10, 52, 118, 152, 118, 52, 10};
    host_matrix blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "dmrg/block%d.npy", i);
        blocks[i] = read_square(name, orders[i]);
    }
    return make_inputs(SVD, with_type(on_host, dtype), BLOCKS, blocks, KETLA_LOWER);
}

static int descending(const void *first, const void *second) {
    double x = creal(*(const double complex *)first);
    double y = creal(*(const double complex *)second);
    return (x < y) - (x > y);
}

/* Checks each block's triplets, and gives all the kept values, descending. */
static host_matrix kept_values(batch *all, const ketla_truncation *rule) {
    ketla_ragged_plan *plan = NULL;
    int64_t ranks[BLOCKS];
    REQUIRE_OK(plan_batch(all, rule, &plan, ranks));
    make_outputs(all, ranks);
    REQUIRE_OK(extract_batch(all, plan));
    host_matrix values = host_zeros(THETA_ORDER, 1);
    int64_t count = 0;
    for (int i = 0; i < BLOCKS; i++) {
        factors kept = {fetch_part(all, LEFT, i), fetch_part(all, VALUES, i),
                        fetch_part(all, RIGHT, i), all->report};
        check_kept_vectors(SVD, all->at.dtype, all->blocks[i], kept);
        host_set_block(values, count, 0, kept.values);
        count += ranks[i];
    }
    CHECK_EQUAL(all->report.rank, count);
    qsort(values.data, count, sizeof *values.data, descending);
    return host_block(values, 0, 0, count, 1);
}

TEST(the_blocks_keep_what_the_dense_wave_function_keeps) {
    const ketla_matrix *theta = input(on_host, read_square("dmrg/theta.npy", THETA_ORDER));
    const ketla_matrix *s = output(on_host, THETA_ORDER, 1);
    ketla_svd_options vendor = {sizeof vendor, .algorithm = KETLA_ALGORITHM_VENDOR};
    REQUIRE_OK(ketla_svd(suite_context(), theta, NULL, s, NULL, &vendor, NULL));
    host_matrix sigma = fetch(s);
    batch all = read_blocks(KETLA_F64);
    for (int rank = 16; rank <= 256; rank *= 4) {
        begin_case("max_rank %d", rank);
        ketla_truncation rule = {sizeof rule, .max_rank = rank};
        check_values(KETLA_F64, THETA_ORDER, kept_values(&all, &rule),
                     host_block(sigma, 0, 0, rank, 1), host_norm_max(sigma));
        double rest = host_norm_frobenius(host_block(sigma, rank, 0, THETA_ORDER - rank, 1));
        double weight = pow(rest / host_norm_frobenius(sigma), 2);
        CHECK_BOUND("the error of the discarded weight", fabs(all.report.discarded_weight - weight),
                    weight_bound(KETLA_F64, THETA_ORDER, weight));
        end_case();
    }
    CHECK_BOUND("the error of the known weight", fabs(all.report.discarded_weight - 2.958e-16),
                0.5e-19);
}

TEST(degeneracy_keeps_the_triplet_whole_across_its_blocks) {
    batch all = read_blocks(KETLA_F64);
    for (int rank = 2; rank <= 4; rank++) {
        begin_case("max_rank %d", rank);
        ketla_truncation rule = {sizeof rule, .max_rank = rank, .degeneracy = 1e-6};
        CHECK_EQUAL(kept_values(&all, &rule).rows, rank < 4 ? 1 : 4);
        end_case();
    }
}

/* Most of these values are under the bound on their error in f32, and still far from one another.
 */
TEST(single_precision_keeps_the_same_sectors) {
    const int64_t expected[BLOCKS] = {1, 10, 31, 43, 32, 10, 1};
    const ketla_truncation rule = {sizeof rule, .max_rank = 128};
    batch all = read_blocks(KETLA_F32);
    ketla_ragged_plan *plan = NULL;
    int64_t ranks[BLOCKS];
    REQUIRE_OK(plan_batch(&all, &rule, &plan, ranks));
    for (int i = 0; i < BLOCKS; i++) {
        CHECK_BOUND("the error of a rank", fabs((double)(ranks[i] - expected[i])), 2);
    }
    CHECK_BOUND("the discarded weight", all.report.discarded_weight, 5e-11);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_blocks_keep_what_the_dense_wave_function_keeps),
        cmocka_unit_test(degeneracy_keeps_the_triplet_whole_across_its_blocks),
        cmocka_unit_test(single_precision_keeps_the_same_sectors),
    };
    return RUN_SUITE(argc, argv, tests);
}
