#include "core/table.h"

#include <pthread.h>

#include "core/defaults/defaults.h"
#include "core/lane.h"

enum { MOST_TABLES = 64 };

/* A copy of a plugin's table, in which a part that the plugin lacks has only null slots. */
typedef struct table_copy {
    const kt_backend *given;
    kt_backend whole;
    kt_lane_table lanes;
    kt_memory_table memory;
    kt_element_table elements;
    kt_blas_table blas;
    kt_factor_table factors;
    kt_eigen_table eigen;
    kt_sparse_table sparse;
    kt_tensor_table tensor;
    kt_ragged_table ragged;
    kt_program_table program;
} table_copy;

static table_copy copy_table(const kt_backend *given) {
    table_copy copy = {.given = given, .whole = *given};
#define COPY(part) (copy.part = given->part != NULL ? *given->part : copy.part)
    COPY(lanes);
    COPY(memory);
    COPY(elements);
    COPY(blas);
    COPY(factors);
    COPY(eigen);
    COPY(sparse);
    COPY(tensor);
    COPY(ragged);
    COPY(program);
#undef COPY
    return copy;
}

typedef struct slot {
    const char *name; /* null at the end of a list */
    bool filled;
} slot;

#define SLOT(part, name) ((slot){#part "." #name, table->part.name != NULL})
#define SLOTS(...) ((const slot[]){__VA_ARGS__, {NULL, false}})

/* Returns the name of the first slot that is filled, or of the first that is not; else null. */
static const char *find_slot(const slot *slots, bool filled) {
    while (slots->name != NULL && slots->filled != filled) {
        slots++;
    }
    return slots->name;
}

static void require(kt_lane *lane, const char *backend, const char *who, const slot *slots) {
    const char *missing = find_slot(slots, false);
    if (missing != NULL) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE, "backend \"%s\" lacks the slot %s, which %s needs",
                backend, missing, who);
    }
}

static void require_all_or_none(kt_lane *lane, const char *backend, const slot *slots) {
    const char *filled = find_slot(slots, true);
    if (filled != NULL) {
        require(lane, backend, filled, slots);
    }
}

static void check_core(kt_lane *lane, const char *name, const table_copy *table) {
    require(lane, name, "every backend",
            SLOTS(SLOT(lanes, open), SLOT(lanes, close), SLOT(memory, allocate),
                  SLOT(memory, release), SLOT(elements, copy), SLOT(elements, axpby),
                  SLOT(elements, fill), SLOT(elements, random), SLOT(elements, scale_columns),
                  SLOT(elements, reduce_columns), SLOT(elements, dot_columns),
                  SLOT(elements, align_columns), SLOT(blas, gemm), SLOT(blas, solve_triangular),
                  SLOT(factors, cholesky), SLOT(factors, solve), SLOT(factors, reflect),
                  SLOT(factors, expand_reflectors), SLOT(factors, eigh), SLOT(factors, svd),
                  SLOT(factors, eig)));
}

static void check_groups(kt_lane *lane, const char *name, const table_copy *table) {
    require_all_or_none(lane, name, SLOTS(SLOT(lanes, enter), SLOT(lanes, leave)));
    require_all_or_none(lane, name, SLOTS(SLOT(lanes, wait), SLOT(lanes, order_after)));
    require_all_or_none(lane, name,
                        SLOTS(SLOT(factors, bidiagonal_svd), SLOT(factors, apply_bidiagonal),
                              SLOT(factors, bidiagonal_workspace)));
    require_all_or_none(lane, name, SLOTS(SLOT(eigen, divide), SLOT(eigen, divide_workspace)));
    require_all_or_none(lane, name, SLOTS(SLOT(eigen, chase), SLOT(eigen, apply_chase)));
    require_all_or_none(lane, name,
                        SLOTS(SLOT(ragged, takes), SLOT(ragged, factor), SLOT(ragged, copy)));
    require_all_or_none(
        lane, name,
        SLOTS(SLOT(ragged, reduction_bytes), SLOT(ragged, reduce), SLOT(ragged, expand)));
    require_all_or_none(lane, name,
                        SLOTS(SLOT(program, prepare), SLOT(program, run), SLOT(program, release)));
    require_all_or_none(
        lane, name,
        SLOTS(SLOT(sparse, inspect), SLOT(sparse, checksum), SLOT(sparse, gather_indices),
              SLOT(sparse, rank_indices), SLOT(sparse, sort), SLOT(sparse, transpose),
              SLOT(sparse, count_kept), SLOT(sparse, gather_kept), SLOT(sparse, scatter),
              SLOT(sparse, count_sum), SLOT(sparse, add), SLOT(sparse, kron),
              SLOT(sparse, multiply_rows), SLOT(sparse, multiply_scattered),
              SLOT(sparse, count_products), SLOT(sparse, analyze_product), SLOT(sparse, product),
              SLOT(sparse, substitute), SLOT(sparse, residual)));
    if (table->whole.can_capture) {
        require(lane, name, "a backend that can capture",
                SLOTS(SLOT(lanes, enter), SLOT(lanes, wait)));
    }
}

static void fill_defaults(table_copy *table) {
#define DEFAULT(part, name)                                                                        \
    table->part.name = table->part.name != NULL ? table->part.name : kt_default_##name
    DEFAULT(elements, keep_leading);
    DEFAULT(elements, divide_by_differences);
    DEFAULT(blas, gram);
    DEFAULT(blas, multiply_triangular);
    DEFAULT(factors, qr_workspace);
    DEFAULT(factors, cholesky_workspace);
    DEFAULT(factors, eigh_workspace);
    DEFAULT(factors, svd_workspace);
    DEFAULT(eigen, count);
    DEFAULT(eigen, bisect);
    DEFAULT(eigen, divide);
    DEFAULT(eigen, divide_workspace);
    DEFAULT(eigen, solve_shifted);
    DEFAULT(eigen, reflect_hermitian);
    DEFAULT(tensor, move);
    DEFAULT(tensor, gemm_batch);
    DEFAULT(program, prepare);
    DEFAULT(program, run);
    DEFAULT(program, release);
    DEFAULT(program, count_nonzeros);
#undef DEFAULT
}

static void point_to_own_parts(table_copy *table) {
    table->whole.lanes = &table->lanes;
    table->whole.memory = &table->memory;
    table->whole.elements = &table->elements;
    table->whole.blas = &table->blas;
    table->whole.factors = &table->factors;
    table->whole.eigen = &table->eigen;
    table->whole.sparse = &table->sparse;
    table->whole.tensor = &table->tensor;
    table->whole.program = &table->program;
    table->whole.ragged = table->ragged.takes != NULL ? &table->ragged : NULL;
}

/* All contexts of a backend share one table, as its address tells where an object was made. */
static const kt_backend *keep(const table_copy *table) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static table_copy kept[MOST_TABLES];
    pthread_mutex_lock(&lock);
    int i = 0;
    while (i < MOST_TABLES && kept[i].given != NULL && kept[i].given != table->given) {
        i++;
    }
    if (i < MOST_TABLES && kept[i].given == NULL) {
        kept[i] = *table;
        point_to_own_parts(&kept[i]);
    }
    pthread_mutex_unlock(&lock);
    return i < MOST_TABLES ? &kept[i].whole : NULL;
}

const kt_backend *kt_complete_table(kt_lane *lane, const char *name, const kt_backend *given) {
    table_copy table = copy_table(given);
    check_core(lane, name, &table);
    check_groups(lane, name, &table);
    fill_defaults(&table);
    const kt_backend *complete = kt_ok(lane) ? keep(&table) : NULL;
    if (complete == NULL) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE,
                "backend \"%s\" cannot be loaded: a process may have only %d", name, MOST_TABLES);
    }
    return complete;
}

bool kt_check_device_slots(kt_lane *lane, const char *name, const kt_backend *table) {
    require(lane, name, "a device", SLOTS({"memory.transfer", table->memory->transfer != NULL}));
    if (kt_has_sparse(table)) {
        require(lane, name, "a device with sparse slots",
                SLOTS({"sparse.vendor_product", table->sparse->vendor_product != NULL}));
    }
    return kt_ok(lane);
}
