/* The Hungarian method matches columns to rows at the least total of the costs c_ij = -log |a_ij|.
 * Its prices, with r_i + k_j <= c_ij and equality where matched, are the logarithms of the scales.
 * The matching does not depend on how the rows and columns were scaled before. */
#include "dense/solve/matching.h"

#include <math.h>

#include "core/staging.h"

/* Costs are whole, since ties shorten the searches. A factor of 2 is this many units. */
enum { UNITS = 8, NO_ENTRY = INT16_MAX, FREE = -1 };

typedef struct row_state {
    int64_t price;
    int64_t column; /* the one that it is matched to, or FREE */
    /* A search has reached the row at this distance, from the column of the row `previous`. */
    int64_t distance, previous;
    bool settled;
} row_state;

typedef struct matching {
    int64_t order;
    int16_t *costs; /* column by column */
    row_state *rows;
    int64_t *column_prices;
} matching;

static int16_t cost_of(ketla_scalar entry) {
    double size = fmax(fabs(entry.re), fabs(entry.im));
    return (int16_t)(size > 0 ? -lround(UNITS * log2(size)) : NO_ENTRY);
}

/* Each row starts at the price of its cheapest entry. */
static void set_costs(matching *m, const ketla_scalar *entries) {
    for (int64_t i = 0; i < m->order; i++) {
        m->rows[i] = (row_state){.price = NO_ENTRY, .column = FREE};
    }
    for (int64_t j = 0, k = 0; j < m->order; j++) {
        m->column_prices[j] = 0;
        for (int64_t i = 0; i < m->order; i++, k++) {
            m->costs[k] = cost_of(entries[k]);
            m->rows[i].price = kt_min(m->rows[i].price, m->costs[k]);
        }
    }
}

/* Extends the search through a column, which it has reached by the row `from`. Returns the nearest
 * row that is not settled, a free one if there is a tie, or FREE if none can be reached. */
static int64_t extend(matching *m, int64_t column, int64_t from) {
    const int16_t *costs = m->costs + column * m->order;
    int64_t offset = (from == FREE ? 0 : m->rows[from].distance) - m->column_prices[column];
    int64_t nearest = FREE;
    int64_t least = INT64_MAX;
    for (int64_t i = 0; i < m->order; i++) {
        row_state *row = &m->rows[i];
        if (row->settled) {
            continue;
        }
        if (costs[i] != NO_ENTRY && offset + costs[i] - row->price < row->distance) {
            row->distance = offset + costs[i] - row->price;
            row->previous = from;
        }
        if (row->distance < least ||
            (row->distance == least && nearest != FREE && row->column == FREE)) {
            nearest = i;
            least = row->distance;
        }
    }
    return nearest;
}

/* Matches one more column, along the shortest alternating path to a free row. */
static bool match_column(matching *m, int64_t column) {
    row_state *rows = m->rows;
    for (int64_t i = 0; i < m->order; i++) {
        rows[i].distance = INT64_MAX;
        rows[i].settled = false;
    }
    int64_t end = extend(m, column, FREE);
    while (end != FREE && rows[end].column != FREE) {
        rows[end].settled = true;
        end = extend(m, rows[end].column, end);
    }
    if (end == FREE) {
        return false;
    }
    m->column_prices[column] = rows[end].distance;
    for (int64_t i = 0; i < m->order; i++) {
        if (rows[i].settled) {
            int64_t slack = rows[end].distance - rows[i].distance;
            rows[i].price -= slack;
            m->column_prices[rows[i].column] += slack;
        }
    }
    for (int64_t i = end; i != FREE; i = rows[i].previous) {
        rows[i].column = rows[i].previous == FREE ? column : rows[rows[i].previous].column;
    }
    return true;
}

static int64_t apply_prices(const matching *m, ketla_scalar *entries) {
    int64_t growth = 0;
    for (int64_t j = 0, k = 0; j < m->order; j++) {
        growth += m->rows[j].price / UNITS + m->column_prices[j] / UNITS;
        for (int64_t i = 0; i < m->order; i++, k++) {
            int shift = (int)(m->rows[i].price / UNITS + m->column_prices[j] / UNITS);
            entries[k] = ketla_complex(ldexp(entries[k].re, shift), ldexp(entries[k].im, shift));
        }
    }
    return growth;
}

bool kt_scale_by_matching(kt_lane *lane, ketla_matrix a, ketla_matrix scaled, int64_t *growth) {
    kt_mark mark = kt_scratch_mark(lane);
    int64_t n = a.rows;
    ketla_scalar *entries = kt_fetch_complex(lane, a);
    matching m = {.order = n,
                  .costs = kt_host_scratch(lane, kt_size_product(n, n), sizeof *m.costs),
                  .rows = kt_host_scratch(lane, n, sizeof *m.rows),
                  .column_prices = kt_host_scratch(lane, n, sizeof *m.column_prices)};
    bool matched = kt_ok(lane);
    if (matched) {
        set_costs(&m, entries);
    }
    for (int64_t j = 0; j < n && matched; j++) {
        matched = match_column(&m, j);
    }
    if (matched) {
        *growth = apply_prices(&m, entries);
        ketla_matrix view = ketla_col_major(KETLA_C128, entries, n, n);
        kt_load(lane, ketla_dtype_is_complex(a.dtype) ? view : kt_real_parts(view), scaled);
    }
    kt_scratch_release(lane, mark);
    return matched;
}
