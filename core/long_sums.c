#include "core/long_sums.h"

#include "core/primitives.h"
#include "core/state.h"

/* In single precision, at most so many terms are added into one matrix. */
enum { GROUP_TERMS = 64 };

/* A small product does not fill the machine, so its runs are multiplied side by side, in rounds.
 * These limit a round's runs, and the entries of all their products. */
enum { FEWEST_ROUND_RUNS = 5, MOST_ROUND_RUNS = 2048, MOST_ROUND_ENTRIES = 1 << 22 };

static ketla_matrix member_of(kt_stack stack, int64_t index) {
    ketla_matrix a = stack.first;
    a.data = (char *)a.data + index * stack.stride * ketla_dtype_size(a.dtype);
    return a;
}

static kt_stack scratch_stack(kt_lane *lane, ketla_matrix form, int64_t count) {
    ketla_matrix all = kt_scratch(lane, form.dtype, form.rows, form.cols * count);
    return (kt_stack){kt_columns(all, 0, form.cols), count, form.rows * form.cols};
}

/* Returns the matrix that has one column of each member. */
static ketla_matrix slice_of(kt_stack stack, int64_t col) {
    ketla_matrix slice = kt_columns(stack.first, col, 1);
    slice.cols = stack.count;
    slice.col_stride = stack.stride;
    return slice;
}

/* Sets y = x + beta y, by members or by slices, whichever are fewer. */
static void add_stack(kt_lane *lane, kt_stack x, ketla_scalar beta, kt_stack y) {
    bool by_members = y.count <= y.first.cols;
    for (int64_t i = 0; i < kt_min(y.count, y.first.cols) && kt_ok(lane); i++) {
        kt_axpby(lane, ketla_real(1), by_members ? member_of(x, i) : slice_of(x, i), beta,
                 by_members ? member_of(y, i) : slice_of(y, i));
    }
}

static void add_range(kt_lane *lane, kt_term_adder *add_term, const void *job, int64_t first,
                      int64_t end, ketla_scalar beta, kt_stack c) {
    int64_t step = 1;
    while (kt_is_single(c.first.dtype) && end - first > step * GROUP_TERMS) {
        step *= GROUP_TERMS;
    }
    kt_mark mark = kt_scratch_mark(lane);
    kt_stack part = step > 1 ? scratch_stack(lane, c.first, c.count) : c;
    for (int64_t term = first; term < end && kt_ok(lane); term += step, beta = ketla_real(1)) {
        if (step == 1) {
            add_term(lane, job, term, beta, c);
        } else {
            add_range(lane, add_term, job, term, kt_min(term + step, end), ketla_real(0), part);
            add_stack(lane, part, beta, c);
        }
    }
    kt_scratch_release(lane, mark);
}

void kt_add_terms(kt_lane *lane, kt_term_adder *add_term, const void *job, int64_t count,
                  ketla_scalar beta, kt_stack c) {
    add_range(lane, add_term, job, 0, count, beta, c);
}

static void call_gemm(kt_lane *lane, ketla_scalar alpha, kt_stack a, kt_stack b, ketla_scalar beta,
                      kt_stack c) {
    const kt_backend *table = kt_table(lane);
    KT_CALL_SLOT(lane, c.count == 1,
                 table->blas->gemm(lane, alpha, a.first, b.first, beta, c.first));
    KT_CALL_SLOT(lane, c.count > 1,
                 table->tensor->gemm_batch(lane, alpha, a.first, b.first, beta, c.first,
                                           (kt_mode){c.count, {a.stride, b.stride, c.stride}}));
}

typedef struct long_product {
    ketla_scalar alpha;
    kt_stack a, b;
    int64_t run, whole_runs; /* a shorter run may follow the whole ones */
    int64_t round_runs;
} long_product;

static int64_t count_runs(const long_product *product) {
    return product->whole_runs + (product->a.first.cols % product->run != 0);
}

static long_product run_of(long_product product, int64_t number) {
    int64_t start = number * product.run;
    int64_t length = kt_min(product.run, product.a.first.cols - start);
    product.a.first = kt_columns(product.a.first, start, length);
    product.b.first = kt_rows(product.b.first, start, length);
    return product;
}

static void add_run(kt_lane *lane, const void *job, int64_t number, ketla_scalar beta, kt_stack c) {
    long_product part = run_of(*(const long_product *)job, number);
    call_gemm(lane, part.alpha, part.a, part.b, beta, c);
}

/* Returns the matrix whose columns are the members of a stack without gaps, as real numbers. A
 * product with complex ones would turn an infinite part into NaN. */
static kt_stack as_real_columns(kt_stack stack) {
    ketla_matrix a = stack.first;
    a.rows = stack.stride * (ketla_dtype_is_complex(a.dtype) ? 2 : 1);
    a.cols = stack.count;
    a.col_stride = a.rows;
    a.dtype = ketla_dtype_real(a.dtype);
    return kt_stack_of_one(a);
}

/* A round multiplies its runs as one batch, and adds the products by a product with ones. The short
 * run at the end, if there is one, is a round of its own. */
static void add_round(kt_lane *lane, const void *job, int64_t number, ketla_scalar beta,
                      kt_stack c) {
    const long_product *product = job;
    int64_t runs = kt_min(product->round_runs, product->whole_runs - number * product->round_runs);
    if (runs <= 0) {
        add_run(lane, job, product->whole_runs, beta, c);
        return;
    }
    long_product part = run_of(*product, number * product->round_runs);
    part.a = (kt_stack){part.a.first, runs, part.run * part.a.first.col_stride};
    part.b = (kt_stack){part.b.first, runs, part.run * part.b.first.row_stride};

    kt_mark mark = kt_scratch_mark(lane);
    kt_stack products = scratch_stack(lane, c.first, runs);
    kt_stack sum = scratch_stack(lane, c.first, 1);
    ketla_matrix ones = kt_scratch(lane, ketla_dtype_real(c.first.dtype), runs, 1);
    kt_fill(lane, 1.0, ones);
    call_gemm(lane, part.alpha, part.a, part.b, ketla_real(0), products);
    call_gemm(lane, ketla_real(1), as_real_columns(products), kt_stack_of_one(ones), ketla_real(0),
              as_real_columns(sum));
    add_stack(lane, sum, beta, c);
    kt_scratch_release(lane, mark);
}

/* Returns how many runs a round may have, or 0 if they are better taken one by one. */
static int64_t runs_in_a_round(kt_lane *lane, int64_t whole_runs, ketla_matrix c) {
    /* Each piece of scratch is padded, and the sum and its groups need room too. */
    enum { PADDING_BYTES = 1024, ROOM_DIVISOR = 4 };
    int64_t bytes = kt_bytes(c.dtype, c.rows, c.cols) + PADDING_BYTES;
    int64_t runs = kt_min(kt_min(whole_runs, MOST_ROUND_RUNS),
                          kt_min(MOST_ROUND_ENTRIES / (c.rows * c.cols),
                                 kt_scratch_room(lane) / ROOM_DIVISOR / bytes));
    return runs >= FEWEST_ROUND_RUNS ? runs : 0;
}

/* BLAS is slow at batches of dot products. The element slot is not, and sums in double precision.
 */
static void multiply_as_dots(kt_lane *lane, ketla_scalar alpha, kt_stack a, kt_stack b,
                             ketla_scalar beta, kt_stack c) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix sums = kt_scratch(lane, KETLA_C128, c.count, 1);
    ketla_matrix rounded = kt_scratch(lane, c.first.dtype, c.count, 1);
    a.first = ketla_adjoint(a.first);
    KT_CALL_SLOT(lane, true,
                 kt_table(lane)->elements->dot_columns(lane, slice_of(a, 0), slice_of(b, 0), sums));
    kt_copy(lane, ketla_dtype_is_complex(rounded.dtype) ? sums : kt_real_parts(sums), rounded);
    kt_axpby(lane, alpha, ketla_transpose(rounded), beta, slice_of(c, 0));
    kt_scratch_release(lane, mark);
}

void kt_multiply_stacks(kt_lane *lane, ketla_scalar alpha, kt_stack a, kt_stack b,
                        ketla_scalar beta, kt_stack c) {
    int64_t run = kt_longest_run(c.first.dtype);
    if (a.first.cols <= run) {
        call_gemm(lane, alpha, a, b, beta, c);
        return;
    }
    if (c.first.rows == 1 && c.first.cols == 1 &&
        kt_scratch_room(lane) > KT_SMALL_WORKSPACE + kt_bytes(KETLA_C128, c.count, 2)) {
        multiply_as_dots(lane, alpha, a, b, beta, c);
        return;
    }
    long_product product = {alpha, a, b, run, a.first.cols / run, 0};
    product.round_runs = runs_in_a_round(lane, product.whole_runs, c.first);
    /* A batch can go across the members or across the runs, and takes the more numerous. */
    if (product.round_runs <= c.count) {
        kt_add_terms(lane, add_run, &product, count_runs(&product), beta, c);
        return;
    }
    int64_t rounds = (product.whole_runs + product.round_runs - 1) / product.round_runs +
                     count_runs(&product) - product.whole_runs;
    for (int64_t i = 0; i < c.count && kt_ok(lane); i++) {
        product.a = kt_stack_of_one(member_of(a, i));
        product.b = kt_stack_of_one(member_of(b, i));
        kt_add_terms(lane, add_round, &product, rounds, beta, kt_stack_of_one(member_of(c, i)));
    }
}

int64_t kt_all_runs_matrices(ketla_dtype dtype, int64_t inner) {
    int64_t runs = inner / kt_longest_run(dtype);
    /* Their sum is one more, and the padding and the ones are less than another. */
    return runs >= FEWEST_ROUND_RUNS ? runs + 2 : 0;
}

void kt_multiply_all_runs(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix c) {
    if (kt_all_runs_matrices(c.dtype, a.cols) == 0) {
        kt_multiply(lane, a, b, c);
        return;
    }
    int64_t run = kt_longest_run(c.dtype), runs = a.cols / run;
    long_product product = {ketla_real(1), kt_stack_of_one(a), kt_stack_of_one(b), run, runs, runs};
    kt_add_terms(lane, add_round, &product, 1 + count_runs(&product) - runs, ketla_real(0),
                 kt_stack_of_one(c));
}

static void add_gram_run(kt_lane *lane, const void *job, int64_t number, ketla_scalar beta,
                         kt_stack g) {
    long_product part = run_of(*(const long_product *)job, number);
    KT_CALL_SLOT(lane, true,
                 kt_table(lane)->blas->gram(lane, part.alpha.re, part.b.first, beta.re, g.first));
}

void kt_long_gram(kt_lane *lane, double alpha, ketla_matrix a, ketla_matrix g) {
    int64_t run = kt_longest_run(a.dtype);
    long_product product = {ketla_real(alpha),  kt_stack_of_one(ketla_adjoint(a)),
                            kt_stack_of_one(a), run,
                            a.rows / run,       0};
    if (kt_tuning_of(lane)->long_gram_in_batches &&
        runs_in_a_round(lane, product.whole_runs, g) > 0) {
        kt_multiply_stacks(lane, product.alpha, product.a, product.b, ketla_real(0),
                           kt_stack_of_one(g));
    } else {
        kt_add_terms(lane, add_gram_run, &product, count_runs(&product), ketla_real(0),
                     kt_stack_of_one(g));
    }
}
