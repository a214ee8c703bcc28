/* Application matrices from $KETLA_CORPUS. */
#include <glob.h>

#include "tests/sparse/checked.h"
#include "tools/formats/formats.h"

typedef struct corpus_matrix {
    ketla_dtype dtype; /* f64 or c128 */
    host_sparse values;
} corpus_matrix;

static corpus_matrix read_corpus_matrix(const char *path) {
    triplets list = {0};
    failure why;
    if (!read_triplets(path, (read_options){0}, &list, &why)) {
        STOP("%s", why.message);
    }
    ketla_sparse coo = triplets_describe(&list);
    corpus_matrix a = {coo.dtype, sparse_empty(coo.rows, coo.cols)};
    for (int64_t k = 0; k < coo.count; k++) {
        sparse_append(&a.values, list.row_indices[k], list.col_indices[k],
                      coo.dtype == KETLA_C128 ? ((const double complex *)coo.values)[k]
                                              : ((const double *)coo.values)[k]);
    }
    triplets_free(&list);
    return a;
}

static void free_paths(void *paths) {
    globfree(paths);
}

TEST(each_matrix_times_its_adjoint_has_the_pattern_and_values_of_the_reference) {
    glob_t *paths = case_allocate(1, sizeof *paths);
    at_end_of_case(free_paths, paths);
    CHECK_EQUAL(glob(corpus_path("sparse/*.mtx"), 0, NULL, paths), 0);
    for (size_t i = 0; i < paths->gl_pathc; i++) {
        const char *name = strrchr(paths->gl_pathv[i], '/') + 1;
        if (strcmp(name, "arrow.mtx") == 0) {
            continue;
        }
        begin_case("%s", name);
        corpus_matrix file = read_corpus_matrix(paths->gl_pathv[i]);
        known_product known = product_of(file.values, sparse_adjoint(file.values));
        ketla_sparse *a = new_output(KETLA_CSR);
        checked_convert(sparse_input(plain_form(file.dtype, KETLA_COO), file.values), a,
                        file.values);
        ketla_sparse adjoint = ketla_sparse_adjoint(*a);
        /* The strict backend's vendor routine takes too little at a time for these. */
        for (int way = suite_backend_is("strict") ? FIRST_OWN_WAY : 0; way < SPGEMM_WAY_COUNT;
             way++) {
            checked_spgemm(a, &adjoint, new_output(KETLA_CSR), &spgemm_ways[way], known);
        }
        end_case();
    }
}

/* kokkos-kernels#1220 */
TEST(a_graph_with_many_empty_rows_is_squared) {
    corpus_matrix file = read_corpus_matrix(corpus_path("sparse/GD98_a.mtx"));
    for (sparse_form form = {0}; each_format(&form);) {
        check_spgemm_ways(form, form, product_of(file.values, file.values), 0);
    }
}

/* cupy#6864 */
TEST(the_plan_of_the_arrow_matrix_has_its_count) {
    corpus_matrix file = read_corpus_matrix(corpus_path("sparse/arrow.mtx"));
    const ketla_sparse *a = sparse_input(plain_form(file.dtype, KETLA_COO), file.values);
    ketla_report report = KETLA_REPORT_INIT;
    planned(a, a, NULL, &report);
    CHECK_EQUAL(report.entries, INT64_C(2162250000));
}

TEST(the_regular_matrices_are_solved) {
    const struct {
        const char *name;
        ketla_algorithm algorithm;
    } systems[] = {{"sparse/1138_bus.mtx", KETLA_ALGORITHM_CHOLESKY},
                   {"sparse/494_bus.mtx", KETLA_ALGORITHM_CHOLESKY},
                   {"sparse/bcsstk13.mtx", KETLA_ALGORITHM_CHOLESKY},
                   {"sparse/mhd1280b.mtx", KETLA_ALGORITHM_CHOLESKY},
                   {"sparse/pts5ldd03.mtx", KETLA_ALGORITHM_CHOLESKY},
                   {"sparse/ani4.mtx", KETLA_ALGORITHM_CHOLESKY},
                   {"sparse/adder_dcop_05.mtx", KETLA_ALGORITHM_LU},
                   {"sparse/arrow.mtx", KETLA_ALGORITHM_LU},
                   {"sparse/bayer10.mtx", KETLA_ALGORITHM_LU},
                   {"sparse/west0479.mtx", KETLA_ALGORITHM_LU},
                   {"sparse/young1c.mtx", KETLA_ALGORITHM_LU}};
    for (int i = 0; i < COUNT_OF(systems); i++) {
        begin_case("%s", systems[i].name);
        corpus_matrix file = read_corpus_matrix(corpus_path(systems[i].name));
        const ketla_sparse *a = sparse_input(plain_form(file.dtype, KETLA_COO), file.values);
        ketla_report report = KETLA_REPORT_INIT;
        checked_solve(file.dtype, factored(a, KETLA_ALGORITHM_AUTO, &report), file.values, 2);
        CHECK_EQUAL(report.algorithm, systems[i].algorithm);
        end_case();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_matrix_times_its_adjoint_has_the_pattern_and_values_of_the_reference),
        cmocka_unit_test(a_graph_with_many_empty_rows_is_squared),
        cmocka_unit_test(the_plan_of_the_arrow_matrix_has_its_count),
        cmocka_unit_test(the_regular_matrices_are_solved),
    };
    return RUN_SUITE(argc, argv, tests);
}
