/* The default slots for what only the derivatives do entry by entry. No core slot divides or
 * searches, so the host does that. */
#include <math.h>

#include "core/defaults/defaults.h"
#include "core/primitives.h"
#include "core/staging.h"

/* The host works out about so many quotients at a time. */
enum { QUOTIENTS_AT_ONCE = 1 << 18 };

void kt_default_divide_by_differences(kt_lane *lane, kt_differences by, ketla_matrix a) {
    const double *x = kt_fetch_real(lane, by.x);
    const double *y = kt_fetch_real(lane, by.y);
    int64_t most = kt_min(a.cols, kt_max(1, QUOTIENTS_AT_ONCE / a.rows));
    double *table = kt_host_scratch(lane, a.rows * most, sizeof *table);
    for (int64_t first = 0; first < a.cols && kt_ok(lane); first += most) {
        int64_t count = kt_min(most, a.cols - first);
        for (int64_t j = 0; j < count; j++) {
            for (int64_t i = 0; i < a.rows; i++) {
                double d = y[first + j] - x[i];
                table[i + j * a.rows] = fabs(d) <= by.tie ? 0
                                        : by.width == 0   ? 1 / d
                                                          : 1 / (d + by.width * (by.width / d));
            }
        }
        kt_mark mark = kt_scratch_mark(lane);
        ketla_matrix entries = kt_columns(a, first, count);
        entries.cols *= entries.rows;
        entries.rows = entries.col_stride = 1;
        kt_scale_columns(lane, kt_stage_values(lane, table, entries.cols), entries);
        kt_scratch_release(lane, mark);
    }
}

static double squared_modulus(ketla_scalar x) {
    return x.re * x.re + x.im * x.im;
}

void kt_default_keep_leading(kt_lane *lane, double share, ketla_matrix a) {
    ketla_scalar *entries = kt_fetch_complex(lane, a);
    for (int64_t j = 0; j < a.cols && kt_ok(lane); j++) {
        ketla_scalar *column = entries + j * a.rows;
        double largest = 0;
        for (int64_t i = 0; i < a.rows; i++) {
            largest = fmax(largest, squared_modulus(column[i]));
        }
        bool found = false;
        for (int64_t i = 0; i < a.rows; i++) {
            bool leads = !found && squared_modulus(column[i]) >= share * share * largest;
            column[i] = leads ? column[i] : ketla_real(0);
            found = found || leads;
        }
    }
    kt_load(lane, ketla_col_major(KETLA_C128, entries, a.rows, a.cols), a);
}
