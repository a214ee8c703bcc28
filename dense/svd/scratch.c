/* Bounds on the SVD's scratch. They mirror the allocations of the algorithms, stage by stage. */
#include "dense/svd/scratch.h"

#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "dense/eigh/one_stage.h"
#include "dense/eigh/two_stage.h"
#include "dense/svd/rotation.h"
#include "ketla/svd.h"

/* An SVD promises to take no more scratch than so many times the matrix, plus a constant. */
enum { PROMISED_MATRICES = 16, PROMISED_CONSTANT = 64 << 20 };

/* Bytes are counted in doubles, which cannot overflow, and are exact for any size that could be
 * allocated. */
typedef struct sizes {
    ketla_dtype dtype;
    int64_t rows, cols;
    double tall, square; /* rows x cols, and cols x cols */
} sizes;

static sizes sizes_of(ketla_dtype dtype, int64_t rows, int64_t cols) {
    double row = (double)(cols + kt_spare_columns(dtype, cols)) * (double)ketla_dtype_size(dtype);
    return (sizes){dtype, rows, cols, (double)rows * row, (double)cols * row};
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

/* Returns the bytes for vectors, for alignment, and for what the element and BLAS slots may
 * take. */
static double sundries(sizes s) {
    return KT_SMALL_WORKSPACE + (1 << 20) + s.tall / 4 + 2048 * (double)s.cols;
}

/* Returns the sizes in the type that the vendor's routine is given. */
static sizes as_vendor_takes(kt_lane *lane, sizes s) {
    return kt_is_too_tall(lane, s.dtype, s.rows) ? sizes_of(kt_double_of(s.dtype), s.rows, s.cols)
                                                 : s;
}

/* Returns the bytes that kt_orthonormalize() takes for a Q of so many columns. */
static double qr_bytes(kt_lane *lane, sizes s, int64_t q_cols) {
    const kt_factor_table *slots = kt_factor_slots(lane);
    sizes q = sizes_of(s.dtype, s.rows, q_cols);
    sizes panel = sizes_of(s.dtype, s.rows, kt_min(s.cols, kt_tuning_of(lane)->householder_group));
    double cholesky =
        2 * s.square + larger(s.tall, (double)slots->cholesky_workspace(lane, s.dtype, s.cols));
    double expansion = panel.tall + panel.square + panel.tall * (double)q_cols / (double)s.rows;
    sizes given = as_vendor_takes(lane, q);
    double householder =
        larger(expansion, (double)slots->qr_workspace(lane, given.dtype, s.rows, q_cols) +
                              (given.dtype != s.dtype ? given.tall : 0));
    return q.square * (double)s.cols / (double)q_cols + larger(cholesky, householder);
}

/* Staging for host operands never adds to the peak of a thin SVD: it is one matrix at a time. */
static double gram_bytes(kt_lane *lane, sizes s, bool full) {
    double eigh = (double)kt_factor_slots(lane)->eigh_workspace(lane, s.dtype, s.cols);
    if (kt_two_stage_wins(lane, s.dtype, s.cols, s.cols)) {
        eigh = larger(eigh, (double)kt_two_stage_bytes(lane, s.dtype, s.cols, s.cols));
    }
    /* A later level of any SVD may be small enough for the one-stage reduction. */
    int64_t order = kt_min(s.cols, kt_largest_one_stage(lane, s.dtype));
    eigh = larger(eigh, (double)kt_one_stage_bytes(lane, s.dtype, order, order));
    double compression = kt_compression_squares * s.square +
                         (double)kt_factor_slots(lane)->qr_workspace(lane, s.dtype, s.cols, s.cols);
    bool compresses =
        kt_tuning_of(lane)->gram_compression_min_order != KT_NEVER && !kt_is_single(s.dtype);
    double level = s.square + larger(larger(eigh, s.tall), compresses ? compression : 0);
    double u = sizes_of(s.dtype, s.rows, full ? s.rows : s.cols).tall;
    double left = u + larger(u, qr_bytes(lane, s, full ? s.rows : s.cols));
    return s.tall + s.square + larger(level, left);
}

static double vendor_bytes(kt_lane *lane, sizes s, bool full) {
    double u = sizes_of(s.dtype, s.rows, full ? s.rows : s.cols).tall;
    const kt_factor_table *slots = kt_factor_slots(lane);
    sizes given = as_vendor_takes(lane, s);
    double work = (double)slots->svd_workspace(lane, given.dtype, s.rows, s.cols, full) +
                  (given.dtype != s.dtype ? 2 * (s.tall + u + s.square) : 0);
    if (slots->bidiagonal_svd != NULL) {
        work = larger(work, (double)slots->bidiagonal_workspace(lane, s.dtype, s.rows, s.cols));
    }
    return s.tall + u + s.square + larger(work, u);
}

static double exact_bytes(kt_lane *lane, sizes s, bool full) {
    return larger(gram_bytes(lane, s, full), vendor_bytes(lane, s, full));
}

static double randomized_bytes(kt_lane *lane, sizes s) {
    double sampling = s.tall + qr_bytes(lane, s, s.cols);
    double inner = exact_bytes(lane, sizes_of(s.dtype, s.cols, s.cols), false);
    return 2 * s.tall + s.square + larger(sampling, inner + s.tall);
}

ketla_dtype kt_gram_dtype(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    if (!kt_is_single(dtype) || !kt_tuning_of(lane)->fast_double || !kt_ok(lane)) {
        return dtype;
    }
    sizes wide = sizes_of(kt_double_of(dtype), rows, cols);
    double promised = PROMISED_MATRICES * sizes_of(dtype, rows, cols).tall + PROMISED_CONSTANT;
    return gram_bytes(lane, wide, false) + sundries(wide) <= promised ? wide.dtype : dtype;
}

/* The matrix, the start, the block and its Ritz vectors last throughout. */
static double subspace_bytes(kt_lane *lane, sizes s, int64_t width) {
    sizes left = sizes_of(s.dtype, s.rows, width);
    sizes right = sizes_of(s.dtype, s.cols, width);
    sizes small = sizes_of(kt_gram_dtype(lane, s.dtype, width, width), width, width);
    double basis = left.tall + qr_bytes(lane, left, width);
    double ritz = left.tall + 4 * left.square + exact_bytes(lane, small, false);
    double proof = right.tall + s.tall + s.square +
                   (double)kt_factor_slots(lane)->cholesky_workspace(lane, s.dtype, s.cols);
    return s.tall + 5 * left.tall + 3 * right.tall + larger(larger(basis, ritz), proof) +
           sundries(s);
}

int64_t kt_subspace_bytes(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols,
                          int64_t width) {
    double bytes = subspace_bytes(lane, sizes_of(dtype, rows, cols), width);
    return bytes < 0x1p63 ? (int64_t)bytes : INT64_MAX;
}

static double any_svd_bytes(kt_lane *lane, sizes s, bool full) {
    sizes working = sizes_of(kt_gram_dtype(lane, s.dtype, s.rows, s.cols), s.rows, s.cols);
    double bytes = larger(exact_bytes(lane, s, false), randomized_bytes(lane, s)) + sundries(s);
    bytes = larger(bytes, gram_bytes(lane, working, false) + sundries(working));
    bytes = larger(bytes, subspace_bytes(lane, s, kt_max(s.cols / KT_LEAST_ORDER_PER_VECTOR, 1)));
    if (full) {
        bytes =
            larger(bytes, exact_bytes(lane, s, true) + sundries(sizes_of(s.dtype, s.rows, s.rows)));
    }
    return bytes;
}

ketla_status ketla_svd_scratch(ketla_context *context, ketla_dtype dtype, int64_t rows,
                               int64_t cols, int32_t full, int64_t *bytes) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    int64_t longer = kt_max(rows, cols);
    if (kt_check_pointer(lane, "bytes", bytes) && kt_check_extents(lane, "a", dtype, rows, cols) &&
        kt_check_extents(lane, "the full factor", dtype, longer, full != 0 ? longer : 0)) {
        /* An empty matrix needs no more than one with a single column. */
        sizes s = sizes_of(dtype, kt_max(longer, 1), kt_max(kt_min(rows, cols), 1));
        bool nothing = (rows == 0 || cols == 0) && full == 0;
        double needed = nothing ? 1.0 : any_svd_bytes(lane, s, full != 0 && rows != cols);
        if (needed >= 0x1p63) {
            kt_fail(lane, KETLA_ERROR_OVERFLOW, "the number of bytes overflows");
        }
        *bytes = kt_ok(lane) ? (int64_t)needed : 0;
    }
    return kt_call_end(lane);
}
