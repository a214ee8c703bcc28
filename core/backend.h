/* The function table that a backend plugin fills. Private, and locked to one build of libketla.
 *
 * A slot is one of four kinds, and core/table.c checks them when it loads the plugin:
 *  - It belongs to the core, which every backend fills, unless its comment says otherwise.
 *  - "Has a default": if it is null, the loader puts in the function of core/defaults/.
 *  - "Optional": if it is null, shared code does without it, or takes another algorithm.
 *  - It is a sparse slot. Without those, a call with a sparse operand is unavailable.
 *
 * A slot reports failure through lane->fail(). Once a lane has failed, no computing slot is called
 * on it until the next public call. Matrices given to a slot are in the backend's memory, not
 * empty, aligned to their element size, and of one type unless the slot says otherwise. "Plain"
 * and "BLAS operand" are defined in view.h. Slots queue their work on the lane's stream; those that
 * return a value wait for it. */
#ifndef KETLA_CORE_BACKEND_H
#define KETLA_CORE_BACKEND_H

#include "core/eigen_table.h"
#include "core/program_table.h"
#include "core/ragged_table.h"
#include "core/sparse_table.h"
#include "core/tensor_table.h"
#include "core/tuning.h"
#include "core/view.h"
#include "ketla/basic.h"

/* Raise the low part with every change to this file, tuning.h, a _table.h or suitesparse.h. */
#define KT_TABLE_VERSION                                                                           \
    (((KETLA_VERSION_MAJOR * 100 + KETLA_VERSION_MINOR) * 100 + KETLA_VERSION_PATCH) * 100 + 26)

enum { KT_TEXT_SIZE = 256 };

/* open() gets this as one host device with one thread and kt_default_tuning, and changes what
 * differs. It must set memory_bytes, against which large problems are checked. */
typedef struct kt_device {
    ketla_space space;
    int32_t ordinal, count; /* this device's number, and how many the backend has */
    int32_t threads;
    int64_t memory_bytes;
    char name[KT_TEXT_SIZE];
    char libraries[KT_TEXT_SIZE];
    kt_tuning tuning;
} kt_device;

/* A backend's side of a lane: one stream with its handles, and the core's services. */
struct kt_lane {
    void *state;  /* the backend's own, set by open() */
    void *stream; /* set by open() */
    ketla_status status;
    /* enter() sets this while the stream records a graph instead of running its work. The core
     * then calls no slot that waits or transfers, and takes each piece of workspace from
     * allocate(), whose memory must belong to the graph. */
    bool capturing;
    /* Workspace that lasts until the slot returns, aligned to 256 bytes. KETLA_DEVICE means the
     * backend's memory. Gives null, and fails the lane, if there is none. */
    void *(*workspace)(kt_lane *lane, ketla_space space, int64_t bytes);
    /* The most workspace in the backend's memory that the scratch limit still allows. */
    int64_t (*room)(kt_lane *lane);
    /* Records a failure, unless there is one already. */
    void (*fail)(kt_lane *lane, ketla_status status, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
};

typedef struct kt_lane_request {
    int32_t ordinal;
    int32_t threads; /* 0 for the default */
    bool borrow_stream;
    void *stream;
} kt_lane_request;

typedef struct kt_lane_table {
    /* Fails as unavailable for an ordinal that the backend lacks, and leaves nothing to close if it
     * fails. Neither it nor close() needs enter(). */
    void (*open)(kt_lane *lane, const kt_lane_request *request, kt_device *device);
    void (*close)(kt_lane *lane);
    /* Optional, both or neither: these bracket each public call, failed or not. */
    void (*enter)(kt_lane *lane);
    void (*leave)(kt_lane *lane);
    /* Optional, both or neither: a backend has these if its slots queue work on a stream. The
     * second orders the lane's later work after all that is queued on `leader`, without a host
     * wait. */
    void (*wait)(kt_lane *lane);
    void (*order_after)(kt_lane *lane, kt_lane *leader);
    /* Optional: runs work(job, i) for each i below `count` on the backend's own threads, 0 on the
     * caller's. */
    void (*run_on_team)(kt_lane *lane, int32_t count, void (*work)(void *job, int32_t i),
                        void *job);
} kt_lane_table;

typedef struct kt_memory_table {
    /* Aligned to 256 bytes. Gives null without failing the lane. */
    void *(*allocate)(kt_lane *lane, int64_t bytes);
    void (*release)(kt_lane *lane, void *memory);
    /* Device backends only. Copies between a host and a device matrix that both have dense
     * columns, whatever their alignment, and is done with the host's memory when it returns. */
    void (*transfer)(kt_lane *lane, ketla_matrix source, ketla_matrix target);
    /* Optional: whether an address can be used as memory of that space on this lane. */
    bool (*resides)(kt_lane *lane, const void *address, ketla_space space);
    /* Optional: the bytes that can be had now. allocate() may promise more. */
    int64_t (*available)(kt_lane *lane);
    /* Optional: gives back what release() has kept for later, once the stream has got there. */
    void (*trim)(kt_lane *lane);
    /* Optional: is shown each piece of scratch as it is handed out. */
    void (*poison)(kt_lane *lane, void *memory, int64_t bytes);
} kt_memory_table;

/* The part of the source that a copy reads. Any other entry of the target becomes zero, except
 * that the Hermitian forms mirror their triangle and drop the diagonal's imaginary parts. */
typedef enum kt_part {
    KT_ALL,
    KT_UPPER,
    KT_LOWER,
    KT_STRICT_UPPER,
    KT_STRICT_LOWER,
    KT_HERMITIAN_UPPER,
    KT_HERMITIAN_LOWER
} kt_part;

typedef enum kt_reduction {
    KT_MAX_PART,    /* the largest |re| or |im|: cheap, and never overflows */
    KT_MAX_MODULUS, /* both maxima are NaN if any entry is */
    KT_SUM_MODULI,
    KT_SUM_SQUARES
} kt_reduction;

/* The differences d = y[j] - x[i] of two f64 columns. The inverse of one is d / (d^2 + width^2), or
 * zero if |d| is infinite or at most `tie`. */
typedef struct kt_differences {
    ketla_matrix x, y;
    double width, tie;
} kt_differences;

/* These take any strides and conjugation, and need alignment to the real type only. */
typedef struct kt_element_table {
    /* target = scale * part(source), from any type to any other but complex to real. The two may
     * be the same view; with a Hermitian part, the scale is then 1. */
    void (*copy)(kt_lane *lane, kt_part part, double scale, ketla_matrix source,
                 ketla_matrix target);
    /* y = alpha x + beta y; an operand with a zero factor is not read. */
    void (*axpby)(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta,
                  ketla_matrix y);
    void (*fill)(kt_lane *lane, ketla_scalar value, ketla_matrix a);
    /* Fills a with kt_random_entry() of core/random.h. */
    void (*random)(kt_lane *lane, ketla_distribution distribution, uint64_t seed, ketla_matrix a);
    /* a = a diag(factors), for a column of a's type. */
    void (*scale_columns)(kt_lane *lane, ketla_matrix factors, ketla_matrix a);
    /* results[j] = the reduction of scale * column j, into a plain f64 column. */
    void (*reduce_columns)(kt_lane *lane, kt_reduction reduction, double scale, ketla_matrix a,
                           ketla_matrix results);
    /* results[j] = (column j of x)^H (column j of y), into a plain c128 column. */
    void (*dot_columns)(kt_lane *lane, ketla_matrix x, ketla_matrix y, ketla_matrix results);
    /* In each column, finds the first entry whose modulus is at least `share` of the largest, and
     * multiplies the column by the phase that makes this entry exactly real and positive (1 for a
     * zero column). The phases go to a plain column of a's type. */
    void (*align_columns)(kt_lane *lane, double share, ketla_matrix a, ketla_matrix phases);
    /* Has a default: zeroes all but that entry in each column of complex a, whose entries are of
     * moderate size. */
    void (*keep_leading)(kt_lane *lane, double share, ketla_matrix a);
    /* Has a default: multiplies entry (i, j) by the inverse of its difference. a is plain, with no
     * gaps between its columns. */
    void (*divide_by_differences)(kt_lane *lane, kt_differences by, ketla_matrix a);
} kt_element_table;

typedef enum kt_side { KT_LEFT, KT_RIGHT } kt_side;

/* Returns how many products may be added one after another. In single precision, the error of that
 * many stays below 1e-4 even if they are all equal. A complex product has two terms in each part.
 */
static inline int64_t kt_longest_run(ketla_dtype dtype) {
    return dtype == KETLA_F32 ? 4096 : dtype == KETLA_C64 ? 2048 : INT64_MAX;
}

/* The first two slots get no longer run than that, and add it to the output in a few parts at most,
 * so that core/long_sums.h can add up many runs there. */
typedef struct kt_blas_table {
    /* c = alpha a b + beta c, for BLAS operands a and b, and plain c. */
    void (*gemm)(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                 ketla_scalar beta, ketla_matrix c);
    /* Has a default: the lower triangle of g = alpha a^H a + beta g; the other may be overwritten.
     * Both are plain. */
    void (*gram)(kt_lane *lane, double alpha, ketla_matrix a, double beta, ketla_matrix g);
    /* b = t^-1 b or b t^-1, for a BLAS operand t of which that triangle is read, and plain b. */
    void (*solve_triangular)(kt_lane *lane, kt_side side, ketla_triangle triangle, ketla_matrix t,
                             ketla_matrix b);
    /* Has a default: c = a t, for plain a, c and t. t is upper triangular, with its zeros stored.
     */
    void (*multiply_triangular)(kt_lane *lane, ketla_matrix a, ketla_matrix t, ketla_matrix c);
} kt_blas_table;

/* a = Q B P^H for plain m x n a, m >= n. B is real. All members are plain. */
typedef struct kt_bidiagonal_form {
    ketla_matrix left;                /* a, and then Q's reflectors under B's diagonal */
    ketla_matrix right;               /* order n - 1: those of P under B's superdiagonal */
    ketla_matrix left_tau, right_tau; /* n and n - 1 entries */
} kt_bidiagonal_form;

/* All matrices are plain, and `a` is overwritten. A matrix with no columns is not wanted. If the
 * first `routine` fails, a slot is asked for the second, which should be another algorithm. */
typedef struct kt_factor_table {
    /* The lower triangle becomes L. Gives 0, or the order of the first minor that is not positive.
     */
    int64_t (*cholesky)(kt_lane *lane, ketla_matrix a);
    /* a becomes its LU factors and b the solution. Gives the number (from 1) of the first zero
     * pivot; if there is none, 0, or where b is not wanted, minus the number of row swaps. */
    int64_t (*solve)(kt_lane *lane, ketla_matrix a, ketla_matrix b);
    /* LAPACK's geqrf. */
    void (*reflect)(kt_lane *lane, ketla_matrix a, ketla_matrix tau);
    /* LAPACK's orgqr, with as many reflectors as tau has entries. May decline, by giving false. */
    bool (*expand_reflectors)(kt_lane *lane, ketla_matrix a, ketla_matrix tau);
    /* From the lower triangle: all eigenvalues, ascending, and at least the eigenvectors numbered
     * first to first + count - 1, in those columns of a. Gives whether it converged. */
    bool (*eigh)(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix w, int64_t first,
                 int64_t count);
    /* For m >= n: u is m x n or m x m, and vh is n x n; both are wanted or neither. */
    bool (*svd)(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix u, ketla_matrix s,
                ketla_matrix vh);
    /* LAPACK's geev: complex w, and right vectors of a's type, conjugate pairs packed. */
    bool (*eig)(kt_lane *lane, ketla_matrix a, ketla_matrix w, ketla_matrix v);
    /* Each has a default, which allows for LAPACK's routines: the most workspace, in the backend's
     * memory, that the slots above take for these extents. They are for reflect and
     * expand_reflectors; cholesky; either eigh; and either svd. */
    int64_t (*qr_workspace)(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);
    int64_t (*cholesky_workspace)(kt_lane *lane, ketla_dtype dtype, int64_t order);
    int64_t (*eigh_workspace)(kt_lane *lane, ketla_dtype dtype, int64_t order);
    int64_t (*svd_workspace)(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols,
                             bool full);
    /* Optional, all three or none: an SVD in two steps. The first reduces form->left, and finds all
     * values and the k leading vectors of B that u (m x k) and v (n x k) have room for, with zeros
     * below them in u. It gives whether it converged. The second may follow once, and turns any
     * number of those columns into Q u and P v. The workspace is that of either, and of the form's
     * other three matrices. */
    bool (*bidiagonal_svd)(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                           ketla_matrix s, ketla_matrix v);
    void (*apply_bidiagonal)(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                             ketla_matrix v);
    int64_t (*bidiagonal_workspace)(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);
} kt_factor_table;

/* What an element or BLAS slot may take as workspace, beyond a quarter of its largest operand. */
enum { KT_SMALL_WORKSPACE = 16 << 20 };

/* Some of DLPack's device types, which its ABI fixes. */
enum { KT_DLPACK_CPU = 1, KT_DLPACK_CUDA = 2, KT_DLPACK_OTHER_DEVICE = 12 };

typedef struct kt_backend {
    int64_t version; /* KT_TABLE_VERSION */
    /* The DLDeviceType of a device's memory. 0 stands for KT_DLPACK_OTHER_DEVICE. */
    int32_t dlpack_device_type;
    bool can_capture; /* whether enter() may find that the stream is recording a graph */
    const kt_lane_table *lanes;
    const kt_memory_table *memory;
    const kt_element_table *elements;
    const kt_blas_table *blas;
    const kt_factor_table *factors;
    /* A plugin may leave each of these null. */
    const kt_eigen_table *eigen;
    const kt_sparse_table *sparse;
    const kt_tensor_table *tensor;
    const kt_ragged_table *ragged;
    const kt_program_table *program;
} kt_backend;

/* The one symbol that ketla-backend-NAME.so exports. */
KETLA_API const kt_backend *ketla_backend_table(void);

#endif
