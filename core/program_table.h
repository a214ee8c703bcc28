/* The part of a backend's table that runs programs; core/backend.h has the rules for all slots.
 *
 * A program is a run of stages, each a list of gathers or a list of products. Its records name
 * numbered buffers by offset, so it runs on any data. The stages run in order. Within one, no two
 * records write the same entry and none reads what any of them writes, so they may run at once.
 * Offsets and strides count elements and are not negative, and no record is empty. */
#ifndef KETLA_CORE_PROGRAM_TABLE_H
#define KETLA_CORE_PROGRAM_TABLE_H

#include "core/view.h"

typedef struct kt_lane kt_lane;

/* These flags say what becomes of a record's value v and of its target t:
 *
 *   neither             t = v
 *   KT_ACCUMULATES      t = v + t
 *   KT_TAKES_FACTORS    t = alpha v + beta t, with the run's factors; t is not read if beta is 0
 *   both                t = alpha v + t */
enum { KT_ACCUMULATES = 1, KT_TAKES_FACTORS = 2 };

/* A source is a window of its gather's shape, times a coefficient. */
typedef struct kt_source {
    int64_t offset;
    int32_t strides; /* where its strides start in the program's numbers */
    int16_t buffer;
    int16_t conjugated;
    ketla_scalar coefficient;
} kt_source;

/* A gather's value is the sum of its sources, of which there may be none. A lone source with the
 * coefficient 1 is copied exactly. The gather has from 1 to KETLA_MAX_MODES modes, and the target's
 * strides are positive and ascend. */
typedef struct kt_gather {
    int64_t offset;
    int32_t shape; /* where its extents start in the program's numbers; its strides follow them */
    int32_t first_source, sources;
    int16_t buffer;
    int8_t modes, update;
} kt_gather;

/* One stride of a factor is 1, and the other is at least the extent of that unit-stride mode. */
typedef struct kt_factor {
    int64_t offset, row_stride, col_stride;
    int32_t buffer, conjugated;
} kt_factor;

/* A product's value is coefficient a b. Its target c has a col_stride of 1, and is not conjugated.
 */
typedef struct kt_product {
    int64_t rows, cols, inner;
    kt_factor a, b, c;
    ketla_scalar coefficient;
    int32_t update;
} kt_product;

typedef struct kt_stage {
    bool multiplies; /* whether it lists products rather than gathers */
    int64_t first, count;
} kt_stage;

/* The arrays are in host memory. */
typedef struct kt_lists {
    ketla_dtype dtype;
    int32_t buffer_count;
    kt_stage *stages;
    kt_gather *gathers;
    kt_source *sources;
    kt_product *products;
    int64_t *numbers;
    int64_t stage_count, gather_count, source_count, product_count, number_count;
    /* Whether a factor that the stage before its product gathers is needed by nothing else, even
     * after the run. The backend may then leave it unwritten, and gather it while it multiplies. */
    bool spends_factors;
} kt_lists;

typedef struct kt_program_table {
    /* These three have defaults, all or none. None of them waits for the stream.
     *
     * prepare() keeps what it needs of lists that have at least one stage, and returns null only if
     * it fails. A lasting program serves any lane of the device whose work is ordered after this
     * call, also several at once, until release(). Any other program lives in the lane's workspace,
     * and is not released. Only that kind is prepared while the lane is capturing. */
    void *(*prepare)(kt_lane *lane, const kt_lists *lists, bool lasting);
    /* The buffers are aligned to the element size; one that no record names may be null. A run
     * uploads nothing but its arguments, and takes at most KT_SMALL_WORKSPACE, or does without if
     * it lacks the room. In single precision it keeps the accuracy that ketla/basic.h states for
     * long sums. */
    void (*run)(kt_lane *lane, const void *program, void *const *buffers, ketla_scalar alpha,
                ketla_scalar beta);
    /* Takes effect after the lane's work so far, and works on a lane that has failed. */
    void (*release)(kt_lane *lane, void *program);

    /* Has a default. Counts the entries that are not zero, NaN included, from offsets[i] up to
     * offsets[i + 1] of a plain column, for each i below `count`. The two arrays are in host
     * memory, so it waits. */
    void (*count_nonzeros)(kt_lane *lane, ketla_matrix values, const int64_t *offsets,
                           int64_t count, int64_t *nonzeros);
} kt_program_table;

static inline int64_t kt_bytes_of_lists(const kt_lists *lists) {
    return lists->stage_count * (int64_t)sizeof(kt_stage) +
           lists->gather_count * (int64_t)sizeof(kt_gather) +
           lists->source_count * (int64_t)sizeof(kt_source) +
           lists->product_count * (int64_t)sizeof(kt_product) +
           lists->number_count * (int64_t)sizeof(int64_t);
}

/* These two give the factors of a record's value and of its target, in a run. */
static inline ketla_scalar kt_scaled_coefficient(int32_t update, ketla_scalar alpha,
                                                 ketla_scalar own) {
    return (update & KT_TAKES_FACTORS) == 0 ? own
                                            : ketla_complex(alpha.re * own.re - alpha.im * own.im,
                                                            alpha.re * own.im + alpha.im * own.re);
}

static inline ketla_scalar kt_kept_share(int32_t update, ketla_scalar beta) {
    return update == KT_TAKES_FACTORS ? beta : ketla_real((update & KT_ACCUMULATES) != 0);
}

#endif
