/* The ragged slot that factors small blocks. It shares no code with LAPACK, and has the methods and
 * the blind spots of the CUDA kernels: a graded matrix loses its small eigenvalues, and a singular
 * value far below the rounding error is not resolved. */
#include <math.h>

#include "tests/strict/reference.h"

enum {
    MOST_BLOCK_BYTES = 16 << 10, /* an order of 45 in f64, so that small tests have both routes */
    TASK_BYTES = 80              /* the size of a list's item in backends/cuda/ragged/ */
};

/* Each matrix is a c128 copy, with room for as many entries as the block has. */
typedef struct block_job {
    kt_lane *inner;
    ketla_dtype dtype;
    int exponent; /* `a` is the block times 2^-exponent */
    ketla_matrix a, left, right, spare;
    double *values;
} block_job;

bool strict_takes_block(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                        int64_t cols) {
    (void)lane;
    EXPECT(rows > 0 && cols > 0 && (kind != KT_BLOCK_EIGH || rows == cols));
    return kt_bytes(dtype, rows, cols) <= MOST_BLOCK_BYTES;
}

static ketla_matrix reshaped(ketla_matrix room, int64_t rows, int64_t cols) {
    return ketla_col_major(KETLA_C128, room.data, rows, cols);
}

static ketla_matrix copied(const block_job *job, kt_part part, ketla_matrix a, ketla_matrix room) {
    room = reshaped(room, a.rows, a.cols);
    kt_cpu_backend.elements->copy(job->inner, part, 1, a, room);
    return room;
}

static bool fits(ketla_dtype dtype, double x) {
    return kt_is_single(dtype) ? isfinite((float)x) : isfinite(x);
}

/* Multiplies the numbers by 2^exponent, and returns whether all are then finite in that type. */
static bool rescale(ketla_dtype dtype, int exponent, double *numbers, int64_t count) {
    bool finite = true;
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = scalbn(numbers[i], exponent);
        finite = finite && fits(dtype, numbers[i]);
    }
    return finite;
}

/* Brings the largest entry near 1. Returns false for NaN or Inf. */
static bool normalize(block_job *job) {
    double *parts = job->a.data;
    int64_t count = 2 * job->a.rows * job->a.cols;
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        largest = fmax(largest, fabs(parts[i]));
    }
    job->exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
    return rescale(KETLA_F64, -job->exponent, parts, count);
}

static double negligible_square(const block_job *job) {
    return kt_is_single(job->dtype) ? 0x1p-70 : 0x1p-240;
}

static void swap_columns(ketla_matrix a, int64_t p, int64_t q) {
    for (int64_t i = 0; i < a.rows; i++) {
        double complex kept = strict_column(a, p)[i];
        strict_column(a, p)[i] = strict_column(a, q)[i];
        strict_column(a, q)[i] = kept;
    }
}

/* Sorts the values so that sign * value ascends, and the columns of x and y with them. */
static void sort_values(double *values, double sign, ketla_matrix x, ketla_matrix y) {
    for (int64_t j = 1; j < x.cols; j++) {
        for (int64_t k = j; k > 0 && sign * values[k - 1] > sign * values[k]; k--) {
            double kept = values[k];
            values[k] = values[k - 1];
            values[k - 1] = kept;
            swap_columns(x, k - 1, k);
            swap_columns(y, k - 1, k);
        }
    }
}

/* Applies the sign convention to the left vectors, and turns any right ones alike. */
static void align_vectors(const block_job *job) {
    ketla_matrix phases = reshaped(job->spare, job->left.cols, 1);
    kt_cpu_backend.elements->align_columns(job->inner, 1 - sqrt(kt_epsilon(job->dtype)), job->left,
                                           phases);
    if (!kt_is_empty(job->right)) {
        kt_cpu_backend.elements->scale_columns(job->inner, phases, job->right);
    }
}

static bool factor_qr(block_job *job) {
    strict_qr(job->a, job->left, job->right);
    return rescale(job->dtype, job->exponent, job->right.data,
                   2 * job->right.rows * job->right.cols);
}

/* Once shifted to be positive definite, A has its eigenvectors as right singular vectors. The
 * values are the Rayleigh quotients v^H A v, which do not carry the shift's rounding error. */
static bool factor_eigh(block_job *job) {
    int64_t n = job->a.rows;
    ketla_matrix image = copied(job, KT_ALL, job->a, job->spare);
    double norm = sqrt(creal(strict_dot(image.data, image.data, n * n)));
    for (int64_t j = 0; j < n; j++) {
        strict_column(image, j)[j] += norm > 0 ? 1.5 * norm : 1;
    }
    bool converged = strict_orthogonalize(image, job->left, negligible_square(job));
    kt_cpu_backend.blas->gemm(job->inner, ketla_real(1), job->a, job->left, ketla_real(0), image);
    for (int64_t j = 0; j < n; j++) {
        job->values[j] = creal(strict_dot(strict_column(job->left, j), strict_column(image, j), n));
    }
    sort_values(job->values, 1, job->left, image);
    align_vectors(job);
    return rescale(job->dtype, job->exponent, job->values, n) && converged;
}

/* Rotations give A V = U Sigma for a tall A. A QR of that completes U where the values vanish. */
static bool factor_svd(block_job *job) {
    bool wide = job->a.rows < job->a.cols;
    ketla_matrix image = copied(job, KT_ALL, wide ? ketla_adjoint(job->a) : job->a, job->spare);
    ketla_matrix u = wide ? job->right : job->left;
    ketla_matrix v = wide ? job->left : job->right;
    bool converged = strict_orthogonalize(image, v, negligible_square(job));
    for (int64_t j = 0; j < v.cols; j++) {
        const double complex *column = strict_column(image, j);
        job->values[j] = sqrt(creal(strict_dot(column, column, image.rows)));
    }
    sort_values(job->values, -1, image, v);
    strict_qr(image, u, reshaped(job->a, v.cols, v.cols));
    align_vectors(job);
    return rescale(job->dtype, job->exponent, job->values, v.cols) && converged;
}

/* Returns an output that is filled with NaN, as it stays if the block gives up. */
static ketla_matrix usable_output(ketla_dtype dtype, void *data, int64_t rows, int64_t cols) {
    ketla_matrix output = ketla_on_device(ketla_col_major(dtype, data, rows, cols), 0);
    output = USABLE(STRICT_PLAIN_OR_UNWANTED, output);
    strict_spoil(output);
    return output;
}

static bool must_give_up(void) {
    strict_controls *controls = ketla_strict_controls();
    bool wanted = ++controls->counts.factored_blocks == controls->settings.failing_block;
    controls->counts.injected_faults += wanted;
    return wanted || strict_inject(STRICT_EVERY_BLOCK_GIVES_UP);
}

/* The outputs are spoiled before the input is read, since CUDA's kernels read it again later. */
static void factor_block(block_job job, kt_block_kind kind, const kt_block_task *task) {
    ketla_matrix a = USABLE(STRICT_STRIDED, task->a);
    int64_t k = kt_min(a.rows, a.cols);
    ketla_matrix left = usable_output(a.dtype, task->left, a.rows, k);
    ketla_matrix right = kind == KT_BLOCK_QR ? usable_output(a.dtype, task->right, k, a.cols)
                                             : usable_output(a.dtype, task->right, a.cols,
                                                             kind == KT_BLOCK_SVD ? k : 0);
    ketla_matrix values = usable_output(KETLA_F64, task->values, k, kind != KT_BLOCK_QR);
    double *failed = usable_output(KETLA_F64, task->failed, 1, 1).data;
    job.a = copied(&job, kind == KT_BLOCK_EIGH ? KT_HERMITIAN_LOWER : KT_ALL, a, job.a);
    job.left = reshaped(job.left, left.rows, left.cols);
    job.right = reshaped(job.right, right.rows, right.cols);
    job.values = values.data;
    bool good = !must_give_up() && normalize(&job) &&
                (kind == KT_BLOCK_QR     ? factor_qr(&job)
                 : kind == KT_BLOCK_EIGH ? factor_eigh(&job)
                                         : factor_svd(&job));
    *failed = !good;
    if (good) {
        strict_narrow(job.inner, job.left, left);
    }
    if (good && kind != KT_BLOCK_EIGH) {
        strict_narrow(job.inner, job.right, right);
    }
}

void strict_factor_any_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                              int64_t count) {
    EXPECT(count > 0);
    block_job job = {strict_begin(lane), .dtype = tasks[0].a.dtype};
    int64_t entries = 0;
    for (int64_t i = 0; i < count; i++) {
        ketla_matrix a = tasks[i].a;
        EXPECT(a.dtype == job.dtype);
        entries = kt_max(entries, a.rows * a.cols);
    }
    ketla_matrix *rooms[] = {&job.a, &job.left, &job.right, &job.spare};
    for (size_t i = 0; i < sizeof rooms / sizeof(ketla_matrix *); i++) {
        rooms[i]->data = lane->workspace(lane, KETLA_HOST, kt_bytes(KETLA_C128, entries, 1));
    }
    strict_upload_list(lane, count * TASK_BYTES);
    for (int64_t i = 0; i < count && lane->status == KETLA_OK; i++) {
        factor_block(job, kind, &tasks[i]);
    }
}

void strict_factor_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                          int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        EXPECT(strict_takes_block(lane, kind, tasks[i].a.dtype, tasks[i].a.rows, tasks[i].a.cols));
    }
    strict_factor_any_blocks(lane, kind, tasks, count);
}
