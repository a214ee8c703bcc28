/* These are LAPACK's right-looking algorithms: factor a panel of columns, and apply it to the
 * columns on its right. The parts share those columns. The first part takes only the next panel and
 * factors it at once, so that this serial work runs beside the others' products. */
#include "backends/cpu/blocked.h"

#include "backends/cpu/crew.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/vendor/vendor.h"

/* A matrix has about PANELS panels, within these widths. */
enum { PANELS = 32, LEAST_WIDTH = 32, MOST_WIDTH = 128, WIDTH_GRAIN = 16 };

/* The parts are unequal, so each thread gets several, and may take another's. */
enum { PARTS_PER_THREAD = 3, COLUMN_GRAIN = 8 };

typedef struct factorisation factorisation;
struct factorisation {
    kt_lane *lane;
    ketla_matrix a;
    int64_t length, width; /* the columns that the panels cover, and those of one panel */
    void (*factor)(factorisation *job, cpu_span panel);
    void (*apply)(const factorisation *job, cpu_span columns);
    cpu_span panel; /* the one that is being applied */
    lapack_int info;

    ketla_matrix b;
    lapack_int *pivots;

    ketla_matrix tau;
    ketla_matrix triangles; /* each panel's t in 1 - v t v^H, side by side */
    ketla_matrix work;      /* `width` entries for each column of a */
    bool expanding;
};

bool cpu_prefers_blocked(const kt_lane *lane, double work) {
    return !cpu_vendor_yields() && cpu_crew_threads(lane, work) > 1;
}

static int64_t width_for(int64_t length) {
    int64_t even = length / PANELS / WIDTH_GRAIN * WIDTH_GRAIN;
    return kt_min(length, kt_max(LEAST_WIDTH, kt_min(MOST_WIDTH, even)));
}

static factorisation new_job(kt_lane *lane, ketla_matrix a, int64_t length) {
    return (factorisation){lane, a, length, .width = width_for(length)};
}

static cpu_span panel_at(const factorisation *job, int64_t first) {
    return (cpu_span){first, kt_min(job->width, job->length - first)};
}

/* Returns some columns of a, from a row down. */
static ketla_matrix from_row(const factorisation *job, int64_t row, cpu_span columns) {
    return ketla_block(job->a, row, columns.first, job->a.rows - row, columns.count);
}

static ketla_matrix after_rows(ketla_matrix a, int64_t count) {
    return kt_rows(a, count, a.rows - count);
}

static void form_panel(const factorisation *job, cpu_span panel);

static void apply_part(void *argument, int part, int parts) {
    factorisation *job = argument;
    cpu_span next = panel_at(job, job->panel.first + job->panel.count);
    if (part > 0) {
        int64_t first = next.first + next.count;
        cpu_span own = cpu_span_of(job->a.cols - first, COLUMN_GRAIN, part - 1, parts - 1);
        if (own.count > 0) {
            job->apply(job, (cpu_span){first + own.first, own.count});
        }
    } else if (next.count > 0 && job->expanding) {
        form_panel(job, next);
        job->apply(job, next);
    } else if (next.count > 0) {
        job->apply(job, next);
        job->factor(job, next);
    }
}

static void apply_panel(cpu_crew *crew, factorisation *job, int64_t first) {
    job->panel = panel_at(job, first);
    int threads = cpu_parts(crew, job->a.cols - first, PARTS_PER_THREAD * job->width);
    cpu_share(crew, (int)kt_min(1 + PARTS_PER_THREAD * threads, CPU_MOST_PARTS), apply_part, job);
}

static void factor_panels(cpu_crew *crew, void *argument) {
    factorisation *job = argument;
    job->factor(job, panel_at(job, 0));
    for (int64_t first = 0; first < job->length; first += job->width) {
        apply_panel(crew, job, first);
    }
}

/* Keeps the first info that is not 0, as a column of the whole matrix. */
static void note_info(factorisation *job, cpu_span panel, lapack_int info) {
    if (job->info == 0) {
        job->info = info > 0 ? info + (lapack_int)panel.first : info;
    }
}

/* A11 = L11 L11^H, and L21 = A21 L11^-H. */
static void factor_cholesky(factorisation *job, cpu_span panel) {
    ketla_matrix l = from_row(job, panel.first, panel), top = kt_rows(l, 0, panel.count);
    note_info(job, panel, LAPACK_ANY(l.dtype, potrf, 'L', ROWS(top), STORAGE(top)));
    cpu_substitute_alone(KT_RIGHT, KETLA_UPPER, false, ketla_adjoint(top), after_rows(l, top.rows));
}

/* A22 = A22 - L21 L21^H, in the lower triangle. */
static void apply_cholesky(const factorisation *job, cpu_span columns) {
    ketla_matrix l = from_row(job, columns.first, job->panel), top = kt_rows(l, 0, columns.count);
    ketla_matrix c = from_row(job, columns.first, columns);
#define ARGUMENTS                                                                                  \
    CblasColMajor, CblasLower, CblasNoTrans, COLS(c), COLS(l), -1, STORAGE(l), 1, STORAGE(c)
    if (ketla_dtype_is_complex(c.dtype)) {
        BY_PRECISION(c.dtype, cblas_cherk, cblas_zherk, ARGUMENTS);
    } else {
        BY_PRECISION(c.dtype, cblas_ssyrk, cblas_dsyrk, ARGUMENTS);
    }
#undef ARGUMENTS
    if (c.rows > c.cols) {
        cpu_multiply(ketla_real(-1), after_rows(l, c.cols), ketla_adjoint(top), ketla_real(1),
                     after_rows(c, c.cols));
    }
}

lapack_int cpu_blocked_cholesky(kt_lane *lane, double work, ketla_matrix a) {
    factorisation job = new_job(lane, a, a.rows);
    job.factor = factor_cholesky;
    job.apply = apply_cholesky;
    cpu_lead(lane, work, factor_panels, &job);
    return job.info;
}

static void factor_lu(factorisation *job, cpu_span panel) {
    ketla_matrix lu = from_row(job, panel.first, panel);
    lapack_int *pivots = job->pivots + panel.first;
    note_info(job, panel, LAPACK_ANY(lu.dtype, getrf, ROWS(lu), COLS(lu), STORAGE(lu), pivots));
    for (int64_t i = 0; i < panel.count; i++) {
        pivots[i] += (lapack_int)panel.first;
    }
}

static void swap_rows(const factorisation *job, cpu_span rows, cpu_span columns) {
    ketla_matrix c = from_row(job, 0, columns);
    (void)LAPACK_ANY(c.dtype, laswp, COLS(c), STORAGE(c), (lapack_int)(rows.first + 1),
                     (lapack_int)(rows.first + rows.count), job->pivots, 1);
}

/* U12 = L11^-1 A12 and A22 = A22 - L21 U12, after the panel's swaps. */
static void apply_lu(const factorisation *job, cpu_span columns) {
    ketla_matrix l = from_row(job, job->panel.first, job->panel);
    ketla_matrix c = from_row(job, job->panel.first, columns), u = kt_rows(c, 0, l.cols);
    swap_rows(job, job->panel, columns);
    cpu_substitute_alone(KT_LEFT, KETLA_LOWER, true, kt_rows(l, 0, l.cols), u);
    cpu_multiply(ketla_real(-1), after_rows(l, l.cols), u, ketla_real(1), after_rows(c, l.cols));
}

/* Gives each panel of L the swaps of the later ones. */
static void swap_behind(void *argument, int part, int parts) {
    const factorisation *job = argument;
    for (int64_t end = (part + 1) * job->width; end < job->length; end += parts * job->width) {
        swap_rows(job, (cpu_span){end, job->length - end}, panel_at(job, end - job->width));
    }
}

static void solve_columns(void *argument, int part, int parts) {
    const factorisation *job = argument;
    cpu_span own = cpu_span_of(job->b.cols, COLUMN_GRAIN, part, parts);
    ketla_matrix a = job->a, b = kt_columns(job->b, own.first, own.count);
    (void)LAPACK_ANY(a.dtype, getrs, 'N', ROWS(a), COLS(b), STORAGE(a), job->pivots, STORAGE(b));
}

static void factor_and_solve(cpu_crew *crew, void *argument) {
    factorisation *job = argument;
    factor_panels(crew, job);
    cpu_share(crew, cpu_parts(crew, job->length, job->width), swap_behind, job);
    if (job->info == 0 && job->b.cols > 0) {
        cpu_share(crew, cpu_parts(crew, job->b.cols, COLUMN_GRAIN), solve_columns, job);
    }
}

lapack_int cpu_blocked_solve(kt_lane *lane, double work, ketla_matrix a, ketla_matrix b,
                             lapack_int *pivots) {
    factorisation job = new_job(lane, a, a.rows);
    job.factor = factor_lu;
    job.apply = apply_lu;
    job.b = b;
    job.pivots = pivots;
    cpu_lead(lane, work, factor_and_solve, &job);
    return job.info;
}

static ketla_matrix triangle_of(const factorisation *job, cpu_span panel) {
    return ketla_block(job->triangles, 0, panel.first, panel.count, panel.count);
}

/* The recursive routine spends its time in products, and leaves tau on the diagonal of t. */
static void factor_qr(factorisation *job, cpu_span panel) {
    ketla_matrix v = from_row(job, panel.first, panel), t = triangle_of(job, panel);
    (void)LAPACK_ANY(v.dtype, geqrt3, ROWS(v), COLS(v), STORAGE(v), STORAGE(t));
    cpu_copy(job->lane, KT_ALL, 1.0, ketla_diagonal(t),
             kt_rows(job->tau, panel.first, panel.count));
}

/* C = H^H C for the panel's H = 1 - v t v^H, or C = H C while expanding. */
static void apply_reflectors(const factorisation *job, cpu_span columns) {
    ketla_matrix v = from_row(job, job->panel.first, job->panel), t = triangle_of(job, job->panel);
    ketla_matrix c = from_row(job, job->panel.first, columns);
    char operation = job->expanding ? 'N' : ketla_dtype_is_complex(c.dtype) ? 'C' : 'T';
    (void)LAPACK_ANY(c.dtype, larfb, 'L', operation, 'F', 'C', ROWS(c), COLS(c), COLS(v),
                     STORAGE(v), STORAGE(t), STORAGE(c),
                     kt_columns(job->work, columns.first, c.cols).data, COLS(c));
}

static void find_triangles(void *argument, int part, int parts) {
    const factorisation *job = argument;
    for (int64_t first = part * job->width; first < job->length; first += parts * job->width) {
        cpu_span panel = panel_at(job, first);
        ketla_matrix v = from_row(job, first, panel), t = triangle_of(job, panel);
        (void)LAPACK_ANY(v.dtype, larft, 'F', 'C', ROWS(v), COLS(v), STORAGE(v),
                         kt_rows(job->tau, first, v.cols).data, STORAGE(t));
    }
}

/* Replaces a panel's reflectors by the same columns of their product. */
static void form_panel(const factorisation *job, cpu_span panel) {
    ketla_matrix v = from_row(job, panel.first, panel);
    (void)LAPACK_EITHER(v.dtype, orgqr, ungqr, ROWS(v), COLS(v), COLS(v), STORAGE(v),
                        kt_rows(job->tau, panel.first, v.cols).data,
                        kt_columns(job->work, panel.first, v.cols).data, COLS(v));
    if (panel.first > 0) {
        cpu_fill(job->lane, ketla_real(0), kt_rows(from_row(job, 0, panel), 0, panel.first));
    }
}

/* Q = H_0 H_1 ... grows from its last panel to its first. */
static void expand_panels(cpu_crew *crew, void *argument) {
    factorisation *job = argument;
    cpu_span rest = {job->length, job->a.cols - job->length};
    if (rest.count > 0) {
        cpu_fill(job->lane, ketla_real(0), from_row(job, 0, rest));
        cpu_fill(job->lane, ketla_real(1), ketla_diagonal(from_row(job, rest.first, rest)));
    }
    cpu_share(crew, cpu_parts(crew, job->length, job->width), find_triangles, job);
    for (int64_t k = (job->length - 1) / job->width; k >= 0; k--) {
        apply_panel(crew, job, k * job->width);
    }
    form_panel(job, panel_at(job, 0));
}

int64_t cpu_blocked_qr_elements(int64_t rows, int64_t cols) {
    bool is_used = !cpu_vendor_yields() || cpu_vendor() == CPU_OPENBLAS;
    return !is_used ? 0 : kt_size_product(2 * width_for(kt_min(rows, cols)), cols);
}

static void run_on_reflectors(kt_lane *lane, bool expanding, ketla_matrix a, ketla_matrix tau) {
    factorisation job = new_job(lane, a, expanding ? tau.rows : kt_min(a.rows, a.cols));
    job.factor = factor_qr;
    job.apply = apply_reflectors;
    job.tau = tau;
    job.triangles = cpu_work_matrix(lane, a.dtype, job.width, job.length);
    job.work = cpu_work_matrix(lane, a.dtype, job.width, a.cols);
    job.expanding = expanding;
    if (lane->status == KETLA_OK) {
        cpu_lead(lane, cpu_cubic_work(a), expanding ? expand_panels : factor_panels, &job);
    }
}

void cpu_blocked_reflect(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    run_on_reflectors(lane, false, a, tau);
}

void cpu_blocked_expand(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    run_on_reflectors(lane, true, a, tau);
}
