/* Vectors that are to replace A stay in the backend's memory until all has succeeded, because the
 * host's routine needs A after a failure. */
#include "lapack/drivers.h"

#include "ketla/basic.h"
#include "ketla/eigen.h"
#include "ketla/svd.h"
#include "lapack/graded.h"

static ketla_matrix values_of(const kt_lapack_call *call, int64_t count) {
    return ketla_vector(ketla_dtype_real(call->routine->dtype), call->arguments[KT_VALUES], count);
}

/* A copy fails only if the device does. A may then be lost, so this is LAPACK's own failure. */
static void replace_a(ketla_context *context, const kt_lapack_call *call,
                      const ketla_matrix *vectors) {
    ketla_matrix a = kt_array(call, KT_A, vectors->rows, vectors->cols);
    kt_set_integer(call, KT_INFO, 0, ketla_copy(context, vectors, &a) != KETLA_OK);
}

static ketla_status answer_svd(ketla_context *context, const kt_lapack_call *call,
                               ketla_matrix *held) {
    int64_t rows = kt_rows(call), cols = kt_integer(call, KT_N), order = kt_order(call);
    char left = kt_svd_job(call, KT_U), right = kt_svd_job(call, KT_VT);
    ketla_matrix a = kt_array(call, KT_A, rows, cols), s = values_of(call, order);
    ketla_matrix u = kt_array(call, KT_U, rows, left == 'A' ? rows : order);
    ketla_matrix vh = kt_array(call, KT_VT, right == 'A' ? cols : order, cols);
    ketla_matrix *replacement = left == 'O' ? &u : right == 'O' ? &vh : NULL;
    ketla_status status = KETLA_OK;
    if (replacement != NULL) {
        status = ketla_matrix_alloc(context, a.dtype, replacement->rows, replacement->cols, held);
        *replacement = *held;
    }
    if (status == KETLA_OK) {
        status = ketla_svd(context, &a, left != 'N' ? &u : NULL, &s, right != 'N' ? &vh : NULL,
                           NULL, NULL);
    }
    if (status == KETLA_OK && replacement != NULL) {
        replace_a(context, call, held);
    }
    return status;
}

static ketla_eigh_options options_of(const kt_lapack_call *call) {
    ketla_eigh_options options = KETLA_EIGH_OPTIONS_INIT;
    options.triangle = kt_letter(call, KT_UPLO) == 'U' ? KETLA_UPPER : KETLA_LOWER;
    if (kt_letter(call, KT_RANGE) == 'I') {
        options.subset = KETLA_SUBSET_INDEX;
        options.index_begin = kt_integer(call, KT_IL) - 1;
        options.index_end = kt_integer(call, KT_IU);
    } else if (kt_letter(call, KT_RANGE) == 'V') {
        options.subset = KETLA_SUBSET_RANGE;
        options.range_low = kt_real(call, KT_VL);
        options.range_high = kt_real(call, KT_VU);
    }
    return options;
}

/* Writes what syevr gives beyond the pairs. It has a support only for a full set of vectors. */
static void describe_subset(const kt_lapack_call *call, int64_t found) {
    int64_t order = kt_order(call);
    kt_set_integer(call, KT_FOUND, 0, found);
    if (kt_wants_vectors(call) && found == order && kt_letter(call, KT_RANGE) != 'V') {
        for (int64_t i = 0; i < 2 * found; i++) {
            kt_set_integer(call, KT_ISUPPZ, i, i % 2 == 0 ? 1 : order);
        }
    }
}

static ketla_status answer_eigh(ketla_context *context, const kt_lapack_call *call,
                                ketla_matrix *held) {
    ketla_eigh_options options = options_of(call);
    int64_t order = kt_order(call);
    int64_t most =
        options.subset == KETLA_SUBSET_INDEX ? options.index_end - options.index_begin : order;
    bool vectors = kt_wants_vectors(call), has_z = call->routine->driver == KT_EVR;
    /* For a range, Z need only have as many columns as turn out to be wanted. */
    bool holds = vectors && (!has_z || options.subset == KETLA_SUBSET_RANGE);
    ketla_matrix a = kt_array(call, KT_A, order, order), w = values_of(call, most);
    ketla_status status =
        holds ? ketla_matrix_alloc(context, a.dtype, order, most, held) : KETLA_OK;
    ketla_matrix v = has_z && !holds ? kt_array(call, KT_U, order, most) : *held;
    ketla_report report = KETLA_REPORT_INIT;
    if (status == KETLA_OK) {
        status = ketla_eigh(context, &a, &w, vectors ? &v : NULL, &options, &report);
    }
    if (status == KETLA_OK && holds && has_z) {
        ketla_matrix found = ketla_block(v, 0, 0, order, report.rank);
        ketla_matrix z = kt_array(call, KT_U, order, report.rank);
        status = ketla_copy(context, &found, &z);
    }
    if (status == KETLA_OK && has_z) {
        describe_subset(call, report.rank);
    } else if (status == KETLA_OK && vectors) {
        replace_a(context, call, held);
    }
    return status;
}

const char *kt_answer(ketla_context *context, const kt_lapack_call *call) {
    kt_driver driver = call->routine->driver;
    /* Along with the vectors, gesvd alone keeps values that lie below the largest one's rounding.
     */
    if (driver == KT_GESVD && kt_wants_vectors(call) &&
        kt_is_steeply_graded(kt_array(call, KT_A, kt_rows(call), kt_integer(call, KT_N)))) {
        return "gesvd is more accurate for the small values of a steeply graded matrix";
    }
    ketla_matrix held = {0};
    kt_set_integer(call, KT_INFO, 0, 0);
    ketla_status status = (driver <= KT_GESVD ? answer_svd : answer_eigh)(context, call, &held);
    ketla_matrix_free(context, &held);
    return status == KETLA_OK ? NULL : ketla_error_message(context);
}
