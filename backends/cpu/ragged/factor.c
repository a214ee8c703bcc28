/* A tiny block is factored on the stack and in double precision: by reflectors for QR, and by
 * Jacobi rotations for eigh and the SVD. These leave orthonormal vectors for any input, so need no
 * check.
 */
#include <complex.h>
#include <math.h>

#include "backends/cpu/ragged/slots.h"
#include "backends/cpu/ranges.h"

/* A block is scaled so that its largest entry has this exponent, and is given up if another is then
 * below `smallest_entry`. So the fourth powers of all that counts stay within range. */
enum { SCALED_EXPONENT = 200, MOST_EXPONENT = 1000, MOST_SWEEPS = 60 };
static const double smallest_entry = 0x1p-100;
static const double negligible_square = 0x1p-400;

/* Two columns count as orthogonal at this cosine. */
static const double orthogonal = 3 * DBL_EPSILON;

enum { MOST_ENTRIES = CPU_TINY_LENGTH * CPU_TINY_QR, COST_OF_A_BLOCK = 100, COST_PER_ENTRY = 16 };

static inline double read_part(const void *data, bool single, int64_t index) {
    return single ? ((const float *)data)[index] : ((const double *)data)[index];
}

/* Returns whether the value fits. */
static inline bool write_part(void *data, bool single, int64_t index, double value) {
    if (single) {
        ((float *)data)[index] = (float)value;
    } else {
        ((double *)data)[index] = value;
    }
    return fabs(value) <= (single ? (double)FLT_MAX : DBL_MAX);
}

/* Lists the indices in the order of descending keys, and equal ones as they come. */
static void sort_indices(const double *keys, int count, int *order) {
    for (int i = 0; i < count; i++) {
        int place = i;
        for (; place > 0 && keys[order[place - 1]] < keys[i]; place--) {
            order[place] = order[place - 1];
        }
        order[place] = i;
    }
}

#define ENTRY double
#define PARTS 1
#define MAKE(re, im) (re)
#define CONJUGATE(x) (x)
#define TIMES(x, y) ((x) * (y))
#define TYPED(name) name##_real
#include "backends/cpu/ragged/factor_template.h"

/* C's own product checks for infinities. */
static inline double complex multiply(double complex x, double complex y) {
    return __builtin_complex(creal(x) * creal(y) - cimag(x) * cimag(y),
                             creal(x) * cimag(y) + cimag(x) * creal(y));
}

#define ENTRY double complex
#define PARTS 2
#define MAKE(re, im) __builtin_complex((double)(re), (double)(im))
#define CONJUGATE(x) conj(x)
#define TIMES(x, y) multiply(x, y)
#define TYPED(name) name##_complex
#include "backends/cpu/ragged/factor_template.h"

bool cpu_takes_block(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                     int64_t cols) {
    (void)lane;
    (void)dtype;
    const int64_t largest[] = {[KT_BLOCK_QR] = CPU_TINY_QR,
                               [KT_BLOCK_EIGH] = CPU_TINY_EIGH,
                               [KT_BLOCK_SVD] = CPU_TINY_SVD};
    return kt_min(rows, cols) <= largest[kind] && kt_max(rows, cols) <= CPU_TINY_LENGTH;
}

typedef struct task_list {
    kt_block_kind kind;
    const kt_block_task *tasks;
} task_list;

static void factor_range(void *job, cpu_range range) {
    const task_list *list = job;
    for (const kt_block_task *task = list->tasks + range.first; task < list->tasks + range.end;
         task++) {
        bool is_complex = ketla_dtype_is_complex(task->a.dtype);
        *task->failed = !(is_complex ? factor_complex : factor_real)(list->kind, task);
    }
}

/* A list that takes less than about half a millisecond stays on one thread. A long stack comes as
 * hundreds of those, and on busy cores each would wait for the slowest thread. */
void cpu_factor_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                       int64_t count) {
    int64_t cost = 0;
    for (int64_t i = 0; i < count; i++) {
        ketla_matrix a = tasks[i].a;
        cost += COST_OF_A_BLOCK +
                a.rows * a.cols * kt_min(a.rows, a.cols) * (kind == KT_BLOCK_QR ? 2 : 16);
    }
    cpu_for_ranges(cpu_loop_threads(lane, cost / COST_PER_ENTRY), count, kt_counting(),
                   factor_range, &(task_list){kind, tasks});
}
