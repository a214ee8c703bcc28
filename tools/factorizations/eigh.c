/* eigh and eigsh: a Hermitian matrix's eigenpairs, directly or by Lanczos. */
#include <inttypes.h>

#include "tools/factorizations/hermitian.h"
#include "tools/factorizations/spectrum.h"
#include "tools/load.h"

static bool prepare(const options *call, stored_matrix *a, failure *why) {
    return make_hermitian("eigh", call->operands[0], a, why) &&
           check_subset(call, a->dense.matrix.rows, why);
}

static ketla_status run(ketla_context *context, const options *call, const operand *a,
                        const ketla_matrix *factors, ketla_report *report) {
    ketla_eigh_options settings = subset_settings(call, a->dense.rows);
    return ketla_eigh(context, &a->dense, &factors[W], wanted_vectors(factors), &settings, report);
}

/* A V - V diag(w). */
static ketla_status subtract(ketla_context *context, const operand *a, const ketla_matrix *factors,
                             ketla_matrix *difference) {
    ketla_status status = scale_vectors(context, factors, difference);
    if (status == KETLA_OK) {
        status = operand_apply(context, a, &factors[V], -1, difference);
    }
    return status;
}

const factorization eigh_factorization = {
    .factor_count = 2,
    .factors = {[W] = {"w", FACTOR_VALUES, false}, [V] = {"v", FACTOR_COLUMNS, true}},
    .overwrites = true,
    .norm = KETLA_NORM_ONE,
    .prepare = prepare,
    .room = spectrum_room,
    .run = run,
    .values = spectrum_values,
    .subtract = subtract,
    .compare = compare_spectra,
};

/* A long basis saves steps on a hard matrix, so it grows while it has no more entries than this. */
enum { BASIS_ENTRIES = 1 << 22, SHORT_BASIS = 24, LONG_BASIS = 96 };

static int64_t basis_for(int64_t order, int64_t count) {
    int64_t basis = order > BASIS_ENTRIES / LONG_BASIS ? BASIS_ENTRIES / order : LONG_BASIS;
    return 2 * count + (basis > SHORT_BASIS ? basis : SHORT_BASIS);
}

static bool load_as_stored(const options *call, stored_matrix *a, failure *why) {
    if (!has_flag(call, FLAG_PAIRS)) {
        return FAIL_CALL(why, "eigsh needs -k, the number of eigenvalues");
    }
    if (call->algorithm != KETLA_ALGORITHM_AUTO && call->algorithm != KETLA_ALGORITHM_LANCZOS) {
        return FAIL_CALL(why, "the algorithm of eigsh is auto or lanczos");
    }
    return load_matrix(call, 0, true, a, why);
}

static bool prepare_lowest(const options *call, stored_matrix *a, failure *why) {
    const char *path = call->operands[0];
    if (!make_hermitian("eigsh", path, a, why)) {
        return false;
    }
    operand made = operand_borrow(a);
    ketla_matrix shape = operand_shape(&made);
    if (call->pairs > shape.rows) {
        return FAIL(why, "%s: -k goes past the matrix's %" PRId64 " eigenvalues", path, shape.rows);
    }
    /* A sparse file may have few entries and a huge order. */
    return array_check_size(path, shape.dtype, shape.rows, call->pairs, why);
}

static factor_room room_for_lowest(const options *call, const ketla_matrix *shape, bool thorough) {
    (void)shape;
    (void)thorough;
    return (factor_room){call->pairs, false};
}

static ketla_status find_lowest(ketla_context *context, const options *call, const operand *a,
                                const ketla_matrix *factors, ketla_report *report) {
    ketla_operator matrix =
        operand_is_sparse(a) ? ketla_sparse_operator(&a->sparse) : ketla_dense_operator(&a->dense);
    ketla_krylov_options settings = KETLA_KRYLOV_OPTIONS_INIT;
    settings.basis = basis_for(factors[V].rows, call->pairs);
    return ketla_lanczos(context, &matrix, &factors[W], &factors[V], &settings, report);
}

const factorization eigsh_factorization = {
    .factor_count = 2,
    .factors = {[W] = {"w", FACTOR_VALUES, false}, [V] = {"v", FACTOR_COLUMNS, true}},
    .norm = KETLA_NORM_ONE,
    .load = load_as_stored,
    .prepare = prepare_lowest,
    .room = room_for_lowest,
    .run = find_lowest,
    .values = spectrum_values,
    .subtract = subtract,
    .compare = compare_spectra,
};
