#include "bench/corpus.h"

#include "tools/formats/formats.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct corpus_file {
    char path[PATH_MAX];
    bool exists;
} corpus_file;

static corpus_file find_file(const char *folder, const char *name, const char *ending) {
    const char *corpus = getenv("KETLA_CORPUS");
    corpus_file file = {"", false};
    file.exists =
        corpus != NULL &&
        snprintf(file.path, PATH_MAX, "%s/%s/%s.%s", corpus, folder, name, ending) < PATH_MAX &&
        access(file.path, R_OK) == 0;
    return file;
}

bool has_theta(void) {
    return find_file("dmrg", "theta", "npy").exists;
}

static corpus_file find_theta_block(int64_t index) {
    char name[32];
    snprintf(name, sizeof name, "block%lld", (long long)index);
    return find_file("dmrg", name, "npy");
}

int64_t count_theta_blocks(void) {
    int64_t count = 0;
    while (find_theta_block(count).exists) {
        count++;
    }
    return count;
}

bool has_corpus_matrix(const char *name) {
    return find_file("sparse", name, "mtx").exists;
}

static void release_array(bench_rig *rig, void *object) {
    (void)rig;
    array_free(object);
}

static void release_triplets(bench_rig *rig, void *object) {
    (void)rig;
    triplets_free(object);
}

static ketla_matrix read_dense(bench_rig *rig, corpus_file file) {
    array *dense = rig_object(rig, sizeof *dense, release_array);
    failure why;
    if (!read_array(file.path, (read_options){.finite_only = true}, dense, &why)) {
        rig_fail(rig, "%s", why.message);
    }
    return dense->matrix;
}

ketla_matrix read_theta(bench_rig *rig) {
    return read_dense(rig, find_file("dmrg", "theta", "npy"));
}

ketla_matrix read_theta_block(bench_rig *rig, int64_t index) {
    return read_dense(rig, find_theta_block(index));
}

ketla_sparse read_corpus_matrix(bench_rig *rig, const char *name, ketla_dtype dtype) {
    corpus_file file = find_file("sparse", name, "mtx");
    triplets *list = rig_object(rig, sizeof *list, release_triplets);
    failure why;
    if (!read_triplets(file.path, (read_options){.finite_only = true}, list, &why)) {
        rig_fail(rig, "%s", why.message);
    }
    ketla_sparse coo = host_coo(rig, dtype, list->rows, list->cols, list->values.matrix.rows);
    for (int64_t p = 0; p < coo.count; p++) {
        ((int32_t *)coo.row_indices)[p] = (int32_t)list->row_indices[p];
        ((int32_t *)coo.col_indices)[p] = (int32_t)list->col_indices[p];
        set_value(dtype, coo.values, p, array_get(&list->values, p, 0));
    }
    return csr_from_coo(rig, coo);
}
