/* This bidiagonalisation by panels reads the trailing matrix once a step, where LAPACK's gebrd
 * reads it twice (Howell, Demmel, Fulton, Hammarling and Marmol, 2008).
 *
 * A step needs A^H v, which gives the row r that the right reflector u is made from, and then A u.
 * But u is r with its first entry changed, and each entry of r needs only its own column of A. So
 * A r is summed up in the same pass, while those columns are in cache. */
#include "backends/cpu/bidiagonal.h"

#include <complex.h>
#include <math.h>

#include "backends/cpu/lapack.h"
#include "backends/cpu/reflectors.h"
#include "backends/cpu/runs.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/vendor/turns.h"

enum { PANEL = 16, MAX_SHARES = 64, CACHED_BYTES = 192 << 10, SHARE_BYTES = 128 << 10 };

/* Within a panel, the matrix is a - p q^H: each reflector adds a column to p and to q. */
typedef struct reduction {
    kt_lane *lane;
    int threads;
    const kt_bidiagonal_form *form;
    ketla_matrix a, p, q;
    ketla_matrix small; /* a row of p or q, or a product with one of them */
    ketla_matrix sums;  /* each thread's share of A r */
    int64_t used;
} reduction;

static double complex first_entry(ketla_matrix a) {
    ketla_scalar value;
    cpu_loops_for(a.dtype)->read(1, 1.0, cpu_run_at(a, 0, 0), &value);
    /* The C library has CMPLX() for GCC alone. */
    return __builtin_complex(value.re, value.im);
}

static ketla_scalar scalar(double complex value) {
    return ketla_complex(creal(value), cimag(value));
}

/* The columns in use of p or q, from a row on. */
static ketla_matrix pending(const reduction *r, ketla_matrix factor, int64_t row) {
    return ketla_block(factor, row, 0, factor.rows - row, r->used);
}

static ketla_matrix next_column(const reduction *r, ketla_matrix factor, int64_t row) {
    return ketla_block(factor, row, r->used, factor.rows - row, 1);
}

/* y = y - left (the first row of right)^H. */
static void subtract_entries(const reduction *r, ketla_matrix left, ketla_matrix right,
                             ketla_matrix y) {
    if (r->used > 0) {
        ketla_matrix small = kt_rows(r->small, 0, r->used);
        cpu_copy(r->lane, KT_ALL, 1.0, ketla_adjoint(kt_rows(right, 0, 1)), small);
        cpu_product(ketla_real(-1), left, small, ketla_real(1), y);
    }
}

/* y = y + alpha left right^H x. */
static void add_product(const reduction *r, double complex alpha, ketla_matrix left,
                        ketla_matrix right, ketla_matrix x, ketla_matrix y) {
    if (r->used > 0) {
        ketla_matrix small = kt_rows(r->small, 0, r->used);
        cpu_product(ketla_real(1), ketla_adjoint(right), x, ketla_real(0), small);
        cpu_product(scalar(alpha), left, small, ketla_real(1), y);
    }
}

/* Turns the column into a reflector, copies that with its leading 1, and gives tau. */
static double complex reflect(const reduction *r, ketla_matrix column, ketla_matrix tau,
                              ketla_matrix copy) {
    cpu_make_reflector(column, tau);
    cpu_copy(r->lane, KT_ALL, 1.0, column, copy);
    cpu_fill(r->lane, ketla_real(1), kt_rows(copy, 0, 1));
    return first_entry(tau);
}

static void sweep_columns(ketla_matrix a, double complex tau, ketla_matrix v, ketla_matrix row,
                          ketla_matrix product) {
    int64_t width = kt_max(4, CACHED_BYTES / kt_bytes(a.dtype, a.rows, 1) / 4 * 4);
    int64_t last = (a.cols - 1) / width * width;
    for (int64_t done = 0; done < a.cols; done += width) {
        /* Every other step goes backwards, and so starts with the columns that are in cache. */
        int64_t j = a.rows % 2 == 0 ? done : last - done;
        ketla_matrix columns = kt_columns(a, j, kt_min(width, a.cols - j));
        ketla_matrix entries = kt_rows(row, j, columns.cols);
        cpu_product(scalar(-tau), ketla_adjoint(columns), v, ketla_real(1), entries);
        cpu_product(ketla_real(1), kt_rows(columns, 1, product.rows), entries, ketla_real(done > 0),
                    product);
    }
}

/* row = row - tau a^H v, and then product = (a without its first row) row. */
static void sweep(const reduction *r, ketla_matrix a, double complex tau, ketla_matrix v,
                  ketla_matrix row, ketla_matrix product) {
    int64_t groups = (a.cols + 3) / 4;
    int64_t useful = kt_min(groups, 1 + kt_bytes(a.dtype, a.rows, a.cols) / SHARE_BYTES);
    int shares = (int)kt_min(kt_min(r->threads, MAX_SHARES), useful);
    if (shares == 1) {
        /* Inside a parallel region of one thread, OpenBLAS would start new threads at each call. */
        sweep_columns(a, tau, v, row, product);
        return;
    }
    cpu_turn_split();
#pragma omp parallel for num_threads(r->threads) schedule(static, 1)
    for (int share = 0; share < shares; share++) {
        int64_t first = groups * share / shares * 4;
        int64_t count = kt_min(a.cols, groups * (share + 1) / shares * 4) - first;
        sweep_columns(kt_columns(a, first, count), tau, v, kt_rows(row, first, count),
                      share == 0 ? product : ketla_block(r->sums, 0, share, product.rows, 1));
    }
    cpu_turn_join(r->threads);
    for (int share = 1; share < shares; share++) {
        cpu_axpby(r->lane, ketla_real(1), ketla_block(r->sums, 0, share, product.rows, 1),
                  ketla_real(1), product);
    }
}

static void reduce_step(reduction *r, int64_t i) {
    ketla_matrix a = r->a;
    ketla_matrix column = ketla_block(a, i, i, a.rows - i, 1);
    ketla_matrix v = next_column(r, r->p, i);
    subtract_entries(r, pending(r, r->p, i), pending(r, r->q, i), column);
    double complex tau = reflect(r, column, kt_rows(r->form->left_tau, i, 1), v);
    int64_t rest = a.cols - i - 1;
    if (rest == 0) {
        return;
    }

    /* The left reflector subtracts v y^H, so y is what it takes from the conjugated row. */
    ketla_matrix trailing = ketla_block(a, i, i + 1, a.rows - i, rest);
    ketla_matrix row = ketla_block(r->form->right, i, i, rest, 1);
    ketla_matrix y = next_column(r, r->q, i + 1);
    ketla_matrix x = ketla_block(r->p, i + 1, r->used + 1, a.rows - i - 1, 1);
    cpu_copy(r->lane, KT_ALL, 1.0, ketla_adjoint(kt_rows(trailing, 0, 1)), y);
    subtract_entries(r, pending(r, r->q, i + 1), pending(r, r->p, i), y);
    cpu_copy(r->lane, KT_ALL, 1.0, y, row);
    add_product(r, tau, pending(r, r->q, i + 1), pending(r, r->p, i), v, row);
    sweep(r, trailing, tau, v, row, x);
    cpu_axpby(r->lane, ketla_real(-1), row, ketla_real(1), y);
    r->used++;

    /* The right reflector subtracts x u^H, with u = (row - beta e_1) / (row_1 - beta). */
    ketla_matrix u = next_column(r, r->q, i + 1);
    ketla_matrix below = kt_rows(trailing, 1, x.rows);
    double complex leading = first_entry(row);
    tau = reflect(r, row, kt_rows(r->form->right_tau, i, 1), u);
    double beta = creal(first_entry(row));
    if (tau != 0 && fabs(beta) > sqrt(kt_is_single(a.dtype) ? (double)FLT_MIN : DBL_MIN)) {
        double complex factor = tau / (leading - beta);
        cpu_axpby(r->lane, scalar(-beta * factor), kt_columns(below, 0, 1), scalar(factor), x);
    } else {
        /* The product with so small a row has lost digits to underflow. */
        cpu_product(ketla_real(1), below, u, ketla_real(0), x);
        cpu_axpby(r->lane, ketla_real(0), x, scalar(tau), x);
    }
    add_product(r, -tau, pending(r, r->p, i + 1), pending(r, r->q, i + 1), u, x);
    r->used++;
}

int64_t cpu_bidiagonal_elements(int64_t rows, int64_t cols) {
    int64_t width = 2 * kt_min(PANEL, cols);
    return kt_size_sum(kt_size_product(rows + cols + 1, width),
                       kt_size_product(rows, kt_min(MAX_SHARES, (cols + 3) / 4)));
}

void cpu_bidiagonalize(kt_lane *lane, int threads, const kt_bidiagonal_form *form) {
    ketla_matrix a = form->left;
    int64_t width = 2 * kt_min(PANEL, a.cols);
    int64_t shares = kt_min(kt_min(threads, MAX_SHARES), (a.cols + 3) / 4);
    reduction r = {.lane = lane, .threads = threads, .form = form, .a = a};
    r.p = cpu_work_matrix(lane, a.dtype, a.rows, width);
    r.q = cpu_work_matrix(lane, a.dtype, a.cols, width);
    r.small = cpu_work_matrix(lane, a.dtype, width, 1);
    r.sums = cpu_work_matrix(lane, a.dtype, a.rows, shares);
    for (int64_t i = 0; i < a.cols && lane->status == KETLA_OK; i++) {
        reduce_step(&r, i);
        int64_t next = i + 1;
        if (r.used == width && next < a.cols) {
            cpu_product(ketla_real(-1), pending(&r, r.p, next),
                        ketla_adjoint(pending(&r, r.q, next)), ketla_real(1),
                        ketla_block(a, next, next, a.rows - next, a.cols - next));
            r.used = 0;
        }
    }
}
